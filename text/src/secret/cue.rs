//! Secrets that go with a telling name or word: in an assignment, after a flag or in a sentence.

use std::ops::Range;

use super::rules::{
    CUE_ENDINGS, CUES, CUES_IN_OTHER_SCRIPTS, Cue, DESCRIBING, LINKS, Look, OTHER_MEANINGS,
    SECRET_KEYS, SETTING, Tie, WEAK_ALONE, look_needed,
};
use super::scan::{
    ends_with, is_among, line_before, parts, place, quoted, run, whole, within_reach,
};
use super::value::{has_look, is_random};
use super::{Rule, Secret};

/// Number of words of a sentence that are read after its cue.
const WORDS: usize = 14;
const LONGEST_NAME: usize = 64;

/// A name or a word with a cue in it.
struct Name<'t> {
    text: &'t str,
    cue: Cue,
    /// Whether the cue is the name's last part, as in `DB_PASSWORD` but not `PASSWORD_MODE`.
    ends_in_cue: bool,
    /// The part of the line before the name.
    before: &'t str,
}

/// Finds the secret that goes with `word`, if that is a cue.
pub fn at(text: &str, word: &Range<usize>) -> Option<Secret> {
    let name = Name::read(text, word)?;
    let near = within_reach(text, word.end);
    let after = &near[word.end..];
    let range = match name
        .assigned(after)
        .or_else(|| name.passed(after))
        .or_else(|| name.said(after))
    {
        Some(value) => whole(text, near, value),
        None => place(text, name.said_before()?),
    };
    Some(rule_of(name.cue).at(range))
}

/// Finds the secrets that follow a cue in another script: each is the next word in ASCII.
pub fn in_other_scripts(text: &str) -> Vec<Secret> {
    let mut found = Vec::new();
    // Dashes, quotes and arrows, which English has too, all start with this byte.
    if !text.bytes().any(|byte| byte >= 0xc3 && byte != 0xe2) {
        return found;
    }
    for (cue, words) in CUES_IN_OTHER_SCRIPTS {
        for (at, word) in words
            .iter()
            .filter(|word| text.contains(**word))
            .flat_map(|word| text.match_indices(word))
        {
            let near = within_reach(text, at + word.len());
            let sentence = near[at + word.len()..].split(['。', '\n']).next();
            let tokens = sentence
                .unwrap_or_default()
                .split(|c: char| !c.is_ascii_graphic())
                .map(bare)
                .filter(|token| token.len() > 3);
            let value = tokens.take(2).find(|token| fits(token, *cue, Tie::Said));
            found.extend(value.map(|value| rule_of(*cue).at(whole(text, near, value))));
        }
    }
    found
}

fn rule_of(cue: Cue) -> Rule {
    match cue {
        Cue::Password => Rule::Password,
        Cue::Token | Cue::Weak => Rule::Token,
    }
}

fn fits(value: &str, cue: Cue, tie: Tie) -> bool {
    look_needed(cue, tie).is_some_and(|look| has_look(value, look))
}

/// For each second-to-last byte of a cue, a bit set of the last bytes that follow it. Rules out
/// most words at once.
const LAST_PAIRS: [u32; 32] = with_last_pairs(with_last_pairs([0; 32], CUES), CUE_ENDINGS);

const fn with_last_pairs(mut pairs: [u32; 32], table: &[(Cue, &[&str])]) -> [u32; 32] {
    let mut rows = table;
    while let [(_, row), later_rows @ ..] = rows {
        let mut words = *row;
        while let [word, later_words @ ..] = words {
            if let [.., before, last] = word.as_bytes() {
                pairs[*before as usize % 32] |= 1 << (*last % 32);
            }
            words = later_words;
        }
        rows = later_rows;
    }
    pairs
}

fn cue_of(part: &str) -> Option<Cue> {
    let [.., before, last] = part.as_bytes() else {
        return None;
    };
    if LAST_PAIRS[usize::from(before % 32)] & 1 << (last % 32) == 0 {
        return None;
    }
    let whole = CUES.iter().find(|(_, words)| is_among(part, words));
    let ending = || {
        let is_ending = |words: &[&str]| words.iter().any(|word| ends_with(part, word));
        CUE_ENDINGS.iter().find(|(_, words)| is_ending(words))
    };
    whole.or_else(ending).map(|(cue, _)| *cue)
}

/// Strips the punctuation around a word of a sentence.
fn bare(token: &str) -> &str {
    let token = token.trim_start_matches(['(', '"', '\'', '`', ':', '=', '\\', '“', '‘']);
    let token = token.trim_start_matches("**");
    let marks = ['.', ',', ';', ':', ')', '"', '\'', '`', '\\', '”', '’'];
    token.trim_end_matches(marks).trim_end_matches("**")
}

/// Returns whether `line` has a word that starts with one of `starts`.
fn has_word(line: &str, starts: &[&str]) -> bool {
    let is_start = |word: &str, start: &str| {
        word.get(..start.len())
            .is_some_and(|head| head.eq_ignore_ascii_case(start))
    };
    line.split(' ')
        .any(|word| starts.iter().any(|start| is_start(word, start)))
}

/// Returns whether a word of a sentence is a call, a literal or another name's assignment.
fn is_code(word: &str) -> bool {
    word.trim_end_matches('=').contains(['(', '{', '='])
}

impl<'t> Name<'t> {
    fn read(text: &'t str, word: &Range<usize>) -> Option<Self> {
        let name = Some(&text[word.clone()]).filter(|name| name.len() <= LONGEST_NAME)?;
        let cues = parts(name).filter_map(|part| Some((part, cue_of(part)?)));
        let (part, mut cue) = cues.last()?;
        let Range { start, end } = place(name, part);
        let before = line_before(text, word.start);
        let is_alone = name.trim_start_matches('_') == part;
        let previous = match is_alone {
            true => before
                .strip_suffix(' ')
                .and_then(|line| line.rsplit(' ').next()),
            false => parts(&name[..start]).last(),
        };
        let previous = previous
            .unwrap_or_default()
            .rsplit([':', '='])
            .next()
            .map_or("", bare);
        if part.eq_ignore_ascii_case("key") && is_among(previous, SECRET_KEYS) {
            cue = Cue::Token;
        } else if is_alone && is_among(part, WEAK_ALONE) && !has_word(before, &["user", "login"]) {
            cue = Cue::Weak;
        }
        let has_other_meaning = cue != Cue::Password && is_among(previous, OTHER_MEANINGS);
        let is_described = parts(&name[end..]).any(|part| is_among(part, DESCRIBING));
        if has_other_meaning || is_described {
            return None;
        }
        Some(Self {
            text: name,
            cue,
            ends_in_cue: end == name.len(),
            before,
        })
    }

    fn is_shouted(&self) -> bool {
        !self.text.contains(|c: char| c.is_ascii_lowercase())
    }

    fn starts_line(&self) -> bool {
        self.before.trim_matches([' ', '\t', '-', '*']).is_empty()
    }

    /// Returns whether the name is a plain word in the middle of a sentence.
    fn is_prose(&self) -> bool {
        parts(self.text).count() == 1 && self.before.ends_with(' ') && !self.starts_line()
    }

    fn accepts(&self, value: &str, tie: Tie) -> bool {
        let tie = match tie {
            Tie::Literal if !self.ends_in_cue => Tie::Assigned,
            tie => tie,
        };
        // In the environment a token may be plain words: `JWT_SECRET=opensesame`.
        let is_variable = tie == Tie::Literal && self.cue == Cue::Token && self.is_shouted();
        let is_plain = value.len() >= 8 && value.bytes().all(|byte| byte.is_ascii_alphanumeric());
        let is_number = value.bytes().all(|byte| byte.is_ascii_digit());
        fits(value, self.cue, tie)
            || (is_variable && is_plain && !is_number && has_look(value, Look::Anything))
    }

    /// Returns what follows the sign that assigns to this name, and whether that sign leaves no
    /// doubt that a literal follows.
    fn after_sign(&self, after: &'t str) -> Option<(&'t str, Tie)> {
        let closed = after.trim_start_matches(['"', '\'', '\\', '`', '*', ']']);
        let gap = closed.trim_start_matches([' ', '\t']);
        // Kubernetes and .NET give the name and the value a field each.
        let next_field = closed.trim_start_matches([' ', '\n', ',', '"']);
        let gap = match next_field.strip_prefix("value") {
            Some(rest) if rest.starts_with([':', '=', '"']) => rest.trim_start_matches('"'),
            _ => gap,
        };
        if let Some(value) = after
            .strip_prefix('>')
            .filter(|_| self.before.ends_with('<'))
        {
            return Some((value.split('<').next()?, Tie::Literal));
        }
        let signed = ["=>", ":=", "=", ":"]
            .into_iter()
            .find_map(|sign| Some((sign, gap.strip_prefix(sign)?)));
        let Some((sign, rest)) = signed else {
            let is_flag = self.text.starts_with('-') && after.starts_with(' ');
            let is_named = [" the ", " a ", " and ", " or "]
                .iter()
                .any(|word| ends_with(self.before, word));
            return is_flag.then_some((gap, if is_named { Tie::Said } else { Tie::Literal }));
        };
        if rest.starts_with(['=', ':']) {
            return None;
        }
        let value = rest
            .trim_start_matches("** ")
            .trim_start_matches([' ', '\t']);
        let is_tight = sign == "=" && after.len() == value.len() + 1;
        let line = value.lines().next().unwrap_or_default().trim_end();
        let is_setting = sign == ":" && self.starts_line() && !line.contains([' ', '.', ',', ';']);
        let tie = match sign {
            _ if is_tight || is_setting => Tie::Literal,
            ":" if self.is_prose() => Tie::Said,
            _ => Tie::Assigned,
        };
        Some((value, tie))
    }

    fn assigned(&self, after: &'t str) -> Option<&'t str> {
        let (rest, tie) = self.after_sign(after)?;
        if let Some(value) = quoted(rest).filter(|_| !rest.starts_with('`')) {
            return Some(value).filter(|value| self.accepts(value, Tie::Literal));
        }
        // OpenSSL's flags say where the password is.
        if rest.starts_with("env:") || rest.starts_with("file:") {
            return None;
        }
        let rest = rest.strip_prefix("pass:").unwrap_or(rest);
        let ends_at_ampersand = self.cue != Cue::Password || self.before.ends_with(['?', '&']);
        let length = run(rest, 0, |byte| {
            let is_end = b"\"'`,;\\".contains(&byte) || (byte == b'&' && ends_at_ampersand);
            byte > b' ' && !is_end
        });
        let value = rest[..length].trim_end_matches(['.', ':', ')', '}']);
        let called = value.split(['(', '[', '<', '{']).next()?;
        let is_code = called.len() < value.len() && !(tie == Tie::Literal && is_random(value));
        (!is_code && self.accepts(value, tie)).then_some(value)
    }

    /// Finds the value in `setApiKey("X")` and `define('DB_PASSWORD', 'X')`.
    fn passed(&self, after: &'t str) -> Option<&'t str> {
        let is_first_argument = self.before.ends_with("('") || self.before.ends_with("(\"");
        let rest = match after.strip_prefix('(') {
            Some(rest) => rest,
            None => after
                .get(1..)
                .filter(|_| is_first_argument)?
                .strip_prefix(',')?,
        };
        quoted(rest.trim_start())
            .filter(|value| self.ends_in_cue && fits(value, self.cue, Tie::Said))
    }

    /// Finds the value in the rest of the sentence.
    fn said(&self, after: &'t str) -> Option<&'t str> {
        let after = after.strip_prefix("'s").unwrap_or(after);
        // A cue that is a line of its own labels the next line.
        if self.starts_line()
            && let Some(next) = after.strip_prefix('\n')
        {
            return next
                .lines()
                .next()
                .map(str::trim)
                .filter(|line| fits(line, self.cue, Tie::Near));
        }
        if !self.ends_in_cue
            || !after.starts_with([' ', ':', ',', '`', '*'])
            || after.starts_with(" :=")
        {
            return None;
        }
        let mut is_linked = true;
        let mut is_described = false;
        let mut end = 0;
        let mut previous = "";
        for token in after.split_whitespace().take(WORDS) {
            let start = place(after, token).start;
            if after[end..start].contains('\n') && !previous.ends_with(':') {
                return None;
            }
            let word = bare(token);
            let is_first = previous.is_empty();
            let is_given = is_among(previous, &["is", "was", "is:"])
                || (is_first && (self.is_shouted() || self.before.ends_with(" with ")));
            let in_quotes = quoted(&after[start..]).filter(|_| is_given && !token.starts_with('`'));
            if let Some(value) = in_quotes.filter(|_| self.cue == Cue::Password && !is_described)
                && has_look(value, Look::Anything)
            {
                return Some(value);
            }
            let tie = if is_linked { Tie::Said } else { Tie::Near };
            if !is_described && !is_code(word) && fits(word, self.cue, tie) {
                return Some(word);
            }
            if token.ends_with(['.', '!', '?', ';']) || token.contains(super::MASK) {
                return None;
            }
            let is_link = (word == "to" && has_word(self.before, SETTING))
                || is_among(word, LINKS)
                || is_among(token, LINKS)
                || word.is_empty();
            if !is_link {
                is_described = is_among(word, DESCRIBING);
            }
            if is_described && is_first {
                return None;
            }
            is_linked = is_link || token.ends_with(':');
            previous = token;
            end = start + token.len();
        }
        None
    }

    /// Finds the value in "X is the wifi password" and "use X as the API key".
    fn said_before(&self) -> Option<&'t str> {
        let mut words = self.before.split_whitespace().rev().take(6);
        words
            .find(|word| is_among(word, &["is", "as"]) || word.ends_with('.'))
            .filter(|link| self.ends_in_cue && !link.ends_with('.'))?;
        let value = bare(words.next()?);
        (!is_code(value) && fits(value, self.cue, Tie::Said)).then_some(value)
    }
}
