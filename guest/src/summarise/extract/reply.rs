//! What is worth keeping of an agent's words.

use super::condense::{trimmed, without_lead};
use super::cues;
use super::cues::{Wording, after_cue, length, particulars};
use super::prose::{Sentence, sentences};

pub struct Reply {
    sentences: Vec<(Sentence, Wording)>,
}

impl Reply {
    pub fn new(text: &str) -> Self {
        let read = |mut sentence: Sentence| {
            sentence.text = without_lead(&sentence.text).to_owned();
            let wording = Wording::of(&sentence.text);
            (sentence, wording)
        };
        let mut sentences = sentences(text);
        // "Changed it so that it now:" is finished by the first item of its list.
        for place in 1..sentences.len() {
            let lead = &sentences[place - 1].text;
            let item = &sentences[place];
            let last_word = lead.strip_suffix(':').and_then(|lead| lead.rsplit(' ').next());
            if item.is_listed
                && matches!(last_word, Some("by" | "to" | "now" | "that" | "with" | "either" | "because"))
            {
                let is_word = item
                    .text
                    .split(' ')
                    .next()
                    .is_some_and(|word| word.bytes().skip(1).all(|byte| byte.is_ascii_lowercase()));
                let mut rest = item.text.clone();
                rest.get_mut(..usize::from(is_word)).into_iter().for_each(str::make_ascii_lowercase);
                sentences[place - 1].text = format!("{} {rest}", trimmed(lead));
            }
        }
        Self { sentences: sentences.into_iter().map(read).collect() }
    }

    /// The sentences that state something, rather than announce, ask or introduce it.
    fn statements(&self) -> impl DoubleEndedIterator<Item = (&Sentence, &Wording)> {
        let states = |(sentence, wording): &(&Sentence, &Wording)| {
            !sentence.is_heading
                && !sentence.text.ends_with(['?', '？'])
                && length(&sentence.text) >= 3
                && !wording.has(cues::PLEASANTRY)
        };
        self.sentences.iter().map(|(sentence, wording)| (sentence, wording)).filter(states)
    }

    /// What came of the turn: the opening sentence, and if `in_full`, two more that name things.
    pub fn outcome(&self, in_full: bool) -> Vec<&str> {
        let reports = |(sentence, wording): &(&Sentence, &Wording)| {
            let is_opening = sentence.line == 0;
            let is_particular = particulars(&sentence.text) > 0;
            let leans = wording.starts_with("this|that|that's|these|they|it|it's|you|you're|there are");
            let introduces = sentence.text.ends_with([':', '：']);
            let is_telling = match is_opening {
                true => (!leans && !introduces) || (is_particular && length(&sentence.text) >= 6),
                false => in_full && is_particular && !leans && !introduces && length(&sentence.text) >= 5,
            };
            is_telling
                && !sentence.is_listed
                && !wording.starts_with(cues::NARRATION)
                && !wording.starts_with(cues::COMMANDS)
                && !wording.has("if|should|you can")
        };
        let told = self.statements().filter(reports).take(if in_full { 3 } else { 1 });
        told.map(|(sentence, _)| &*sentence.text).collect()
    }

    /// Choices that it made, and causes that it found.
    pub fn findings(&self) -> impl Iterator<Item = &str> {
        let found = |(sentence, wording): &(&Sentence, &Wording)| {
            (wording.has(cues::FINDING)
                || (wording.has("instead of|rather than") && wording.starts_with("i|i've|we|used|switched")))
                && length(&sentence.text) >= 5
                && !sentence.text.ends_with(':')
                && !wording.starts_with("let me|if|you|this|that|it|they|i need|i should|i can")
                && !wording.has("likely|might|maybe|probably|seems")
        };
        self.statements().filter(found).map(|(sentence, _)| &*sentence.text)
    }

    /// What it says is left to do.
    pub fn unfinished(&self) -> impl Iterator<Item = &str> {
        let is_left = |(sentence, wording): &(&Sentence, &Wording)| {
            let is_in_list = sentence.is_listed
                && sentence.starts_line
                && sentence.under.is_some_and(|above| self.sentences[above].1.has(cues::UNFINISHED));
            !sentence.text.ends_with(':') && (is_in_list || wording.has(cues::UNFINISHED))
        };
        self.statements().filter(is_left).map(|(sentence, _)| &*sentence.text)
    }

    /// The questions that it puts to the person.
    pub fn questions(&self) -> impl DoubleEndedIterator<Item = &str> {
        let asks = |(sentence, wording): &&(Sentence, Wording)| {
            sentence.text.ends_with(['?', '？', '؟'])
                && !sentence.is_heading
                && !wording.has(cues::PLEASANTRY)
                && (length(&sentence.text) >= 5 || particulars(&sentence.text) > 0)
        };
        self.sentences.iter().filter(asks).map(|(sentence, _)| &*sentence.text)
    }

    /// What a "yes" to it asks for.
    pub fn offer(&self) -> Option<&str> {
        let offered = after_cue(self.questions().next_back()?, cues::OFFER)?.trim().trim_end_matches('?');
        let is_vague =
            particulars(offered) == 0 && Wording::of(offered).has("this|that|these|those|it|proceed");
        (length(offered) >= 3 && !offered.contains(" or ") && !is_vague).then_some(offered)
    }

    /// The change that it says, as its last word, that it is about to make.
    pub fn intent(&self) -> Option<&str> {
        deed(trimmed(&self.sentences.last()?.0.text))
    }

    /// For each file that it speaks of: the name as written, what was done, and whether that comes from
    /// a list of changes rather than from a remark in passing.
    pub fn changes(&self) -> impl Iterator<Item = (&str, &str, bool)> {
        self.sentences.iter().flat_map(|(sentence, _)| {
            let text = trimmed(&sentence.text);
            let (first, rest) = text.split_once(' ').unwrap_or((text, ""));
            let described = if first.ends_with(':') {
                Some(rest)
            } else {
                ["- ", "— ", "– "].iter().find_map(|dash| rest.strip_prefix(dash))
            };
            let listed =
                described.filter(|_| sentence.starts_line).map(|done| (file_name(first), done, true));
            let deed = deed(text).filter(|_| listed.is_none()).unwrap_or_default();
            let words = deed.split(' ');
            listed
                .into_iter()
                .chain(words.map(move |word| (file_name(word), deed, false)))
                .filter(|(name, ..)| name.contains(['.', '/']))
        })
    }
}

/// The change that a sentence announces or reports, from its verb on, unless that is too vague.
fn deed(sentence: &str) -> Option<&str> {
    let subject = after_cue(sentence, "i need to|i'll|i will|i should|let me|let's|i've|i have|i");
    let deed = without_lead(subject.map_or(sentence, str::trim_start));
    let object = after_cue(deed, cues::EDITS)?;
    let is_vague = Wording::of(object).starts_with("this|that|these|those|it|them") || length(deed) < 5;
    (!is_vague).then_some(deed)
}

/// A word without the quotes, punctuation and line number around a file's name.
fn file_name(word: &str) -> &str {
    let word = word.trim_start_matches(['`', '"', '(', '\'']).trim_start_matches("./");
    word.split([':', '`', '"', ')', ',', '\'']).next().unwrap_or(word).trim_end_matches('.')
}
