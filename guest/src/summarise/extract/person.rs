//! What each sentence that a person typed is for.

use super::condense::{ITEM, capitalised, squeezed, trimmed, whole, without_lead};
use super::cues;
use super::cues::{Wording, after_cue, length, particulars};
use super::prose::{Sentence, sentences};
use crate::base::text::significant_words;

/// A longer message is a brief for one task, and its rules end with it.
const CHAT_BYTES: usize = 800;
const SUBJECT_WORDS: usize = 10;
const LASTING_PER_MESSAGE: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// How things are to be done from here on.
    Rule,
    /// How things are.
    Fact,
    /// How the work in hand is to be done.
    Choice,
    Request,
    Question,
}

#[derive(Debug)]
pub struct Remark {
    pub purpose: Purpose,
    pub text: String,
    /// Whether it will still hold, and make sense, in another session.
    pub lasts: bool,
    /// Whether it names anything in particular.
    pub is_particular: bool,
    /// Whether it is plainly an order or a wish.
    pub is_order: bool,
    /// Whether it starts as a correction.
    corrects: bool,
}

pub fn remarks(message: &str) -> Vec<Remark> {
    let is_chat = message.len() <= CHAT_BYTES;
    let sentences = sentences(message);
    let mut follows_objection = false;
    let remark = |(place, sentence): (usize, &Sentence)| {
        let is_objection = Wording::of(&sentence.text).is_only(cues::OBJECTION);
        let lead = sentence.under.filter(|_| sentence.is_listed).map(|above| &sentences[above].text);
        let is_required = lead.is_some_and(|lead| Wording::of(lead).has(cues::REQUIRING));
        let follows_objection = std::mem::replace(&mut follows_objection, is_objection);
        let leads_list =
            sentences.get(place + 1).is_some_and(|next| next.is_listed && next.under == Some(place));
        judge(&sentence.text, is_chat, follows_objection, is_required)
            .filter(|remark| !leads_list || remark.is_particular || remark.is_order || remark.lasts)
    };
    let said =
        sentences.iter().enumerate().filter(|(_, sentence)| !sentence.is_heading || sentences.len() == 1);
    said.filter_map(remark).collect()
}

/// The rules and facts in a person's message that deserve the log.
pub fn lasting(message: &str) -> Vec<String> {
    let lasting = remarks(message).into_iter().filter(|remark| remark.lasts);
    lasting.take(LASTING_PER_MESSAGE).map(|remark| remark.text).collect()
}

/// Whether the message begins by agreeing to what was proposed.
pub fn agrees(message: &str) -> bool {
    let first = message.split([',', '.', '!', '\n', '，', '。', '、']).next().unwrap_or_default();
    let is_alone = first.len() + 2 >= message.len();
    let wording = Wording::of(first);
    first.contains(char::is_alphabetic)
        && wording.is_only(cues::ASSENT)
        && (is_alone || wording.starts_with("yes|yeah|yep|sure"))
}

fn judge(sentence: &str, is_chat: bool, follows_objection: bool, is_required: bool) -> Option<Remark> {
    let said = Wording::of(sentence);
    // People leave out the comma after "no".
    let corrected = after_cue(sentence, "no|nope").map(str::trim_start);
    let corrected =
        corrected.filter(|rest| after_cue(rest, "use|don't|do not|please|just|i|we|keep").is_some());
    let text = without_lead(trimmed(corrected.unwrap_or(sentence)));
    let asked =
        after_cue(text, cues::ASKING).map(|rest| without_lead(rest.trim_start()).trim_end_matches('?'));
    let wording = Wording::of(text);
    let count = length(text);
    let is_particular = particulars(text) > 0;
    let is_small_talk = wording.is_only(cues::ASSENT)
        || (said.starts_with(cues::THANKS) && !trimmed(sentence).contains([',', ';', '—']))
        || (!is_particular && count <= 8 && wording.has(cues::PRAISE) && !wording.has("not|isn't|but"))
        || (!is_particular && count <= 6 && wording.has(cues::PLEASANTRY))
        || (!is_particular
            && count <= 4
            && wording.starts_with("it|it's|that|that's|this|try again|go on|carry on|keep going|continue"));
    if count < 2 - usize::from(is_particular && text.len() > 3) || is_small_talk {
        return None;
    }
    let is_command = wording.starts_with(cues::COMMANDS);
    let is_polite = asked.is_some() || wording.has(cues::POLITE);
    let is_order = is_polite
        || is_command
        || is_required
        || said.has("i want to|i'd love|let's|we need to|please|bitte|请|ください");
    let objects = follows_objection
        || corrected.is_some()
        || after_cue(sentence, cues::OBJECTION)
            .is_some_and(|rest| rest.trim_start().starts_with([',', '，', '、', '-', '—', ':']));
    let leans = wording.starts_with(cues::LEANING);
    let is_trouble = wording.has(cues::TROUBLE);
    let is_use = wording.starts_with(cues::USE) && !wording.has("it|this|that|these|them|here|for now");
    let is_passing = text.starts_with('(') || wording.has("is running|are running");
    let (purpose, lasts) = if text.ends_with(['?', '？', '؟']) && !is_polite {
        (Purpose::Question, false)
    } else if said.has(cues::KEEP) {
        (Purpose::Rule, count >= 2)
    } else if wording.has(cues::RULE) || wording.has(cues::SETTLED) || (is_use && (count <= 8 || objects)) {
        (
            Purpose::Rule,
            is_chat
                && !wording.has("for now|this time|yet|here")
                && !wording.starts_with("it|this|that|they"),
        )
    } else if !is_order && !is_trouble && !said.has(cues::HEDGE) && states(text, is_particular, leans) {
        (Purpose::Fact, is_chat && is_particular && !leans && !is_passing && count >= 4)
    } else if is_use || (objects && !is_trouble && !is_polite) || (wording.has(cues::CHOICE) && !is_command) {
        (Purpose::Choice, false)
    } else {
        (Purpose::Request, false)
    };
    let text = match after_cue(text, "let's do").filter(|_| count <= 4) {
        Some(choice) => format!("Go with{choice}"),
        None if purpose == Purpose::Request => asked.unwrap_or(text).trim_end_matches('?').to_owned(),
        None if is_polite => capitalised(asked.unwrap_or(text).trim_end_matches('?')),
        None => capitalised(text),
    };
    let corrects = objects || said.starts_with(cues::APOLOGY);
    Some(Remark { purpose, text: without_lead(&text).to_owned(), lasts, is_particular, is_order, corrects })
}

/// Whether it has a subject, and soon after that a verb of being.
fn states(text: &str, is_particular: bool, leans: bool) -> bool {
    let opening = text.match_indices(' ').nth(SUBJECT_WORDS).map_or(text, |(end, _)| &text[..end]);
    // In "show how many are left" the verb is another clause's.
    let clause = [" what ", " how ", " why ", " whether "].iter().filter_map(|word| opening.find(word)).min();
    let opening = &opening[..clause.unwrap_or(opening.len())];
    let wording = Wording::of(text);
    let opening = Wording::of(opening);
    (opening.has(cues::STATIVE)
        || opening.starts_with("our|we deploy|we run|we host|we store|we release|we target"))
        && !opening.starts_with("have|let me|what|why|how|where|when|if|once|you|you're|here|here's|is|are")
        && !wording.has(cues::POINT)
        && (is_particular || (!leans && length(text) >= 4))
}

impl Remark {
    /// As the reason for a change, if it is an order that makes sense by itself.
    pub fn reason(&self) -> Option<&str> {
        let is_clear = self.is_particular
            || length(&self.text) >= 4
            || !Wording::of(&self.text).has("this|that|these|those|them");
        (self.is_order && is_clear && length(&self.text) >= 2).then(|| point(&self.text, ITEM / 2))
    }

    /// A test for the earlier decisions that it overrules, if it can overrule any: the choice of what it
    /// turns down, or the statement that it corrects in one word. In doubt, both stand.
    pub fn overruling(&self) -> Option<impl Fn(&str) -> bool> {
        if matches!(self.purpose, Purpose::Question | Purpose::Request) {
            return None;
        }
        let rejected = from_each_word(&self.text).find_map(|rest| after_cue(rest, cues::REJECTING));
        let rejected = rejected.and_then(|rest| rest.split([',', ';']).next()).map(significant_words);
        let rejected = rejected.filter(|words| !words.is_empty());
        let own = self.text.to_lowercase();
        (rejected.is_some() || self.corrects).then_some(move |earlier: &str| {
            let is_rejected = rejected.as_ref().is_some_and(|words| {
                let wording = Wording::of(earlier);
                wording.starts_with("use|we use|go with|i'll use|we'll use|always use")
                    && !wording.has(cues::REJECTING)
                    && !wording.has("and")
                    && words.is_subset(&significant_words(earlier))
            });
            let earlier = earlier.to_lowercase();
            let count = own.split(' ').count();
            let differing = own.split(' ').zip(earlier.split(' ')).filter(|(new, old)| new != old).count();
            is_rejected
                || (self.corrects && count >= 4 && count == earlier.split(' ').count() && differing == 1)
        })
    }

    /// How much it says.
    pub fn weight(&self) -> usize {
        let is_vague = Wording::of(&self.text).starts_with(cues::LEANING);
        8 * usize::from(self.is_order)
            + 2 * usize::from(self.is_particular)
            + 2 * usize::from(!is_vague)
            + length(&self.text).min(12) / 3
    }

    /// As items: a rule or a fact whole, and of anything else its point.
    pub fn items(&self, label: &str) -> Vec<String> {
        match self.purpose {
            Purpose::Rule | Purpose::Fact => whole(label, &self.text, 3),
            _ => {
                let point = point(&self.text, ITEM - label.len());
                let point = if label.is_empty() { capitalised(point) } else { point.to_owned() };
                whole(label, &squeezed(&point, ITEM - label.len()), 2)
            }
        }
    }
}

/// Of a sentence that is too long, the part from where it says what is wanted.
fn point(text: &str, width: usize) -> &str {
    if text.chars().count() <= width || Wording::of(text).starts_with(cues::COMMANDS) {
        return text;
    }
    let mut wishes = from_each_word(text).filter(|rest| after_cue(rest, cues::POINT).is_some());
    let Some(wish) = wishes.find(|wish| length(wish) >= 6) else { return text };
    without_lead(after_cue(wish, cues::ASKING).map_or(wish, str::trim_start))
}

/// `text` from each of its words on.
fn from_each_word(text: &str) -> impl Iterator<Item = &str> {
    [0].into_iter().chain(text.match_indices(' ').map(|(at, _)| at + 1)).map(|at| &text[at..])
}
