//! Fitting a sentence into items, at the joints between its clauses.

use super::cues;
use super::cues::{Wording, after_cue, length, particulars};
use crate::base::id::split_citations;
use crate::base::text::{ELLIPSIS, cut, one_line};

/// The characters in an item of a summary.
pub const ITEM: usize = 80;
/// What a citation takes of them.
const CITATION: usize = 14;

/// Where one clause ends and the next begins.
const JOINTS: [&str; 21] = [
    "; ",
    " — ",
    " – ",
    " - ",
    ": ",
    ", ",
    " because ",
    " so that ",
    " so ",
    " but ",
    " and ",
    " which ",
    " since ",
    " und ",
    " et ",
    " y ",
    " и ",
    "，",
    "、",
    "；",
    "：",
];
/// Where a clause can be cut with the least harm.
const SEAMS: [&str; 12] = [
    " that ", " with ", " for ", " to ", " in ", " on ", " by ", " from ", " when ", " using ", " as ",
    " or ",
];

fn fits(text: &str, width: usize) -> bool {
    text.chars().nth(width).is_none()
}

pub fn trimmed(text: &str) -> &str {
    text.trim_end_matches(['.', '!', ':', ',', ';', ' ', '。', '！', '，', '、', '：', '；']).trim_start()
}

/// Without the small words that a cut, or a list that is not there, leaves hanging.
fn rounded(text: &str) -> &str {
    let mut text = trimmed(text);
    while let Some((start, _)) =
        text.rsplit_once(' ').filter(|(_, last)| cues::HANGING.split('|').any(|word| word == *last))
    {
        text = trimmed(start);
    }
    text
}

/// Without the words that people say before they begin.
pub fn without_lead(mut text: &str) -> &str {
    let pauses = [',', ':', '!', '—', '-', '，', '、', '：'];
    loop {
        let interjection =
            after_cue(text, cues::INTERJECTION).filter(|rest| rest.trim_start().starts_with(pauses));
        let Some(rest) = interjection.or_else(|| after_cue(text, cues::LEAD)) else { return text };
        let rest = rest.trim_start_matches([',', ':', '!', '.', '，', '、', '：']).trim_start();
        text = rest.strip_prefix("- ").or(rest.strip_prefix('—')).unwrap_or(rest).trim_start();
    }
}

/// "I have removed it" as "Removed it".
pub fn impersonal(text: &str) -> String {
    let deed =
        after_cue(text, "i have|i've|i").map(|rest| rest.trim_start().trim_start_matches("successfully "));
    match deed.filter(|deed| deed.is_char_boundary(1)) {
        Some(deed) if deed.split(' ').next().is_some_and(|verb| verb.ends_with("ed") && verb != "need") => {
            deed[..1].to_uppercase() + &deed[1..]
        }
        _ => capitalised(text),
    }
}

/// With a capital, unless it starts with a name in code.
pub fn capitalised(text: &str) -> String {
    let starts =
        [cues::COMMANDS, cues::LEANING, cues::USE, "the|we|we're|we'll|our|my|always|never|don't|do|keep|go"];
    let mut chars = text.chars();
    match chars.next() {
        Some(first) if starts.iter().any(|cues| after_cue(text, cues).is_some()) => {
            first.to_uppercase().chain(chars).collect()
        }
        _ => text.to_owned(),
    }
}

/// `label` and the part of `text` that matters most, in one item.
pub fn gist(label: &str, text: &str) -> String {
    cited(text, |words, width| {
        format!("{label}{}", best_part(words, width - label.chars().count().min(width / 2)))
    })
}

/// `label` and all of `text`, in at most `most` items. An item that continues another starts with `...`.
pub fn whole(label: &str, text: &str, most: usize) -> Vec<String> {
    let (words, ids) = split_citations(&one_line(text));
    let text = format!("{label}{}", trimmed(&words));
    let mut items = Vec::new();
    let mut rest = &*text;
    let mut lead = "";
    while !rest.is_empty() && items.len() < most {
        let citations = if items.is_empty() { ids.len().min(2) } else { 0 };
        let width = ITEM - citations * CITATION - lead.len();
        let after = (most - items.len() - 1) * (ITEM - 2 * ELLIPSIS.len());
        if fits(rest, width) || after == 0 {
            items.push(format!("{lead}{}", first_part(rest, width)));
            break;
        }
        // No earlier than leaves room for the rest.
        let least = rest.chars().count().saturating_sub(after).clamp(width / 3, width * 2 / 3);
        let balanced = (width - ELLIPSIS.len()).min(rest.chars().count() * 2 / 3);
        let end = last_break(rest, &JOINTS, least, width - ELLIPSIS.len())
            .or_else(|| last_break(rest, &SEAMS, least.max(width / 2), width - ELLIPSIS.len()))
            .or_else(|| last_break(rest, &[" "], least, balanced))
            .unwrap_or_else(|| cut(rest, width - ELLIPSIS.len()).len());
        let next = rest[end..].trim_start_matches([',', ';', ':', ' ', '—', '–', '，', '、', '；', '：']);
        let stands_alone = rest[end..].starts_with([';', '；']);
        items.push(format!("{lead}{}{}", trimmed(&rest[..end]), if stands_alone { "" } else { ELLIPSIS }));
        rest = next.strip_prefix("- ").unwrap_or(next);
        lead = if stands_alone { "" } else { ELLIPSIS };
    }
    if let Some(first) = items.first_mut() {
        ids.iter().for_each(|id| first.extend([" ", id.as_str()]));
    }
    items
}

fn cited(text: &str, fit: impl FnOnce(&str, usize) -> String) -> String {
    let (words, ids) = split_citations(&one_line(text));
    let mut item = fit(trimmed(&words), ITEM - ids.len().min(2) * CITATION);
    ids.iter().for_each(|id| item.extend([" ", id.as_str()]));
    item
}

/// Without asides, padding and the folders of long paths, as far as it takes to fit.
pub fn squeezed(text: &str, width: usize) -> String {
    if fits(text, width) {
        return text.to_owned();
    }
    let mut bare = String::new();
    let mut rest = text;
    while let Some((before, after)) =
        rest.split_once(" (").and_then(|(before, aside)| Some((before, aside.split_once(')')?.1)))
    {
        bare.push_str(before);
        rest = after;
    }
    bare.push_str(rest);
    if fits(&bare, width) {
        return bare;
    }
    let words = bare.split(' ').filter(|word| !cues::PADDING.split('|').any(|padding| padding == *word));
    let short = |word: &str| match word.rsplit_once('/') {
        Some((folders, name))
            if folders.contains('/') && name.trim_end_matches('.').contains('.') && !word.contains("//") =>
        {
            format!("{}{name}", if word.starts_with('`') { "`" } else { "" })
        }
        _ => word.to_owned(),
    };
    let words: Vec<String> = words.map(short).collect();
    let plain = words.join(" ");
    if fits(&plain, width) {
        return plain;
    }
    // Only where that saves it from being cut.
    let terse = words.iter().filter(|word| !cues::ARTICLES.split('|').any(|article| article == *word));
    Some(terse.cloned().collect::<Vec<_>>().join(" ")).filter(|terse| fits(terse, width)).unwrap_or(plain)
}

/// The run of clauses that says most. A later one must be clearly better than the first, and whole.
pub fn best_part(text: &str, width: usize) -> String {
    let text = squeezed(text, width);
    if fits(&text, width) {
        return text;
    }
    if let Some((_, labelled)) =
        text.split_once(": ").filter(|(label, rest)| length(label) <= 4 && length(rest) > 6)
    {
        let is_prose = !text.starts_with('`') && !Wording::of(labelled).starts_with(cues::LEANING);
        if is_prose && particulars(&text[..text.len() - labelled.len()]) <= 1 {
            return capitalised(&first_part(&squeezed(labelled, width), width));
        }
    }
    let worth = |part: &str| 2 * particulars(part).min(4) + length(part).min(10);
    let mut best = first_part(&text, width);
    let mut most = worth(&best) + 4;
    let is_conditional = Wording::of(&text).starts_with(cues::CONDITION);
    let starts = ["; ", " — ", ": ", ", but ", ", so "]
        .into_iter()
        .filter_map(|joint| Some(text.split_once(joint)?.1));
    for rest in starts.filter(|rest| !is_conditional && !Wording::of(rest).starts_with(cues::LEANING)) {
        let part = first_part(rest, width);
        if worth(&part) > most && !part.ends_with(ELLIPSIS) {
            most = worth(&part);
            best = capitalised(&part);
        }
    }
    best
}

/// As many leading clauses as fit; `...` marks a cut inside a clause or a list.
fn first_part(text: &str, width: usize) -> String {
    if fits(text, width) {
        return text.to_owned();
    }
    let is_conditional = Wording::of(text).starts_with(cues::CONDITION);
    let mut most = width;
    while let Some(end) = last_break(text, &JOINTS, width * 2 / 5, most).filter(|_| !is_conditional) {
        if ends_a_statement(&text[..end], &text[end..]) {
            return trimmed(&text[..end]).to_owned();
        }
        most = text[..end].chars().count().saturating_sub(1);
    }
    let room = width - ELLIPSIS.len();
    let end = last_break(text, &SEAMS, width * 3 / 4, room)
        .or_else(|| last_break(text, &[" "], width * 2 / 3, room));
    format!("{}{ELLIPSIS}", rounded(&text[..end.unwrap_or_else(|| cut(text, room).len())]))
}

/// Whether what follows a joint is a clause of its own, rather than the rest of a list.
fn ends_a_statement(before: &str, after: &str) -> bool {
    let next = after.trim_start_matches([',', ' ']);
    let opens_clause =
        |rest: &str| after_cue(rest, "i|we|it|they|you|this|that|then|now|all|there").is_some();
    after.starts_with([';', '；', '，'])
        || next.starts_with(['—', '–', '-'])
        || (after.starts_with(',') && next.split(' ').next().is_some_and(|word| word.ends_with("ing")))
        || after_cue(next, "but|so|which|because|since|including|making|with|as").is_some()
        || opens_clause(next.strip_prefix("and ").unwrap_or(next))
        || (after.starts_with(", and ") && !before.contains(", "))
}

/// The last of `marks` between `least` and `most` characters in, outside code and brackets.
fn last_break(text: &str, marks: &[&str], least: usize, most: usize) -> Option<usize> {
    let mut found = None;
    let mut is_quoted = false;
    let mut depth = 0i32;
    for (place, (at, c)) in text.char_indices().enumerate().take(most + 1) {
        is_quoted ^= c == '`' || c == '"';
        depth += i32::from(c == '(') - i32::from(c == ')');
        let is_free = (!is_quoted && depth <= 0) || marks == [" "];
        let follows_joint = found.is_some() && text[..at].ends_with([',', ';']);
        if place >= least
            && is_free
            && !follows_joint
            && marks.iter().any(|mark| text[at..].starts_with(mark))
        {
            found = Some(at);
        }
    }
    found
}
