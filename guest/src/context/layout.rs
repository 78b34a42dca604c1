//! Fitting the sources into a byte budget, so that none starves the others and nothing is said twice.

use crate::id::split_citations;
use crate::markdown::{Kind, bullet, inline};
use crate::text::{CONTEXT_CLOSE, CONTEXT_OPEN, ELLIPSIS, normalise, shorten_at_word};

/// A shorter item inside another one may be chance.
const DISTINCTIVE_BYTES: usize = 24;

pub(super) struct Candidate {
    heading: Option<String>,
    /// Rendered, with its line ending.
    lines: String,
    /// What it says, in a form to compare.
    key: String,
    is_cut: bool,
}

impl Candidate {
    pub fn new(heading: Option<&str>, kind: Kind, text: &str) -> Self {
        let lines = match kind {
            // Inside a list item, so that even an unclosed fence ends with it.
            Kind::Code | Kind::Table => format!("- {}\n", text.trim().replace('\n', "\n  ")),
            _ => bullet(text),
        };
        let plain = split_citations(text).0;
        let key = normalise(&plain).to_lowercase().trim_end_matches(['.', ' ']).to_owned();
        let heading = heading.map(|heading| format!("### {}\n", inline(&shorten_at_word(heading, 80))));
        Self { heading, lines, key, is_cut: plain.ends_with(ELLIPSIS) }
    }

    pub fn item(heading: Option<&str>, text: &str) -> Self {
        Self::new(heading, Kind::Item, text)
    }

    fn is_said_by(&self, other: &Self) -> bool {
        self.key == other.key || (self.key.len() >= DISTINCTIVE_BYTES && other.key.contains(&self.key))
    }
}

pub(super) struct Source {
    pub title: String,
    /// Its claim on the budget beside the others.
    pub weight: usize,
    /// The most valuable first.
    pub candidates: Vec<Candidate>,
    /// How to get what does not fit.
    pub rest: String,
}

impl Source {
    fn title_line(&self) -> String {
        format!("\n## {}\n", self.title)
    }

    fn rest_line(&self, count: usize) -> String {
        format!("\n({count} more: {})\n", self.rest)
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Fate {
    Waiting,
    Shown,
    Repeat,
}

struct Page<'a> {
    sources: &'a [Source],
    fates: Vec<Vec<Fate>>,
    shown: Vec<&'a Candidate>,
    /// What each source takes, with room for its last line kept while it may need one.
    used: Vec<usize>,
}

impl<'a> Page<'a> {
    /// Shows a source's next candidates while it stays within `allowance`. One that is too large is
    /// passed over for smaller ones.
    fn fill(&mut self, place: usize, allowance: usize) {
        let source: &'a Source = &self.sources[place];
        let last_line = source.rest_line(source.candidates.len()).len();
        let mut waiting = self.fates[place].iter().filter(|fate| **fate == Fate::Waiting).count();
        for (index, candidate) in source.candidates.iter().enumerate() {
            if self.fates[place][index] != Fate::Waiting {
                continue;
            }
            let is_repeat = self.shown.iter().any(|shown| candidate.is_said_by(shown));
            let shown =
                || source.candidates.iter().zip(&self.fates[place]).filter(|(_, fate)| **fate == Fate::Shown);
            let heading = candidate
                .heading
                .as_ref()
                .filter(|_| !shown().any(|(other, _)| other.heading == candidate.heading));
            let frame = if self.used[place] == 0 { source.title_line().len() + last_line } else { 0 };
            let mut used = self.used[place]
                + if is_repeat { 0 } else { frame + heading.map_or(0, String::len) + candidate.lines.len() };
            if waiting == 1 {
                used = used.saturating_sub(last_line);
            }
            if is_repeat || used <= allowance {
                (self.used[place], waiting) = (used, waiting - 1);
                self.fates[place][index] = if is_repeat { Fate::Repeat } else { Fate::Shown };
                self.shown.extend((!is_repeat).then_some(candidate));
            }
        }
    }

    fn render(&self) -> (String, usize) {
        let (mut text, mut omitted) = (String::new(), 0);
        for (source, fates) in self.sources.iter().zip(&self.fates) {
            let mut shown: Vec<&Candidate> = source
                .candidates
                .iter()
                .zip(fates)
                .filter(|(_, fate)| **fate == Fate::Shown)
                .map(|(shown, _)| shown)
                .collect();
            let left_out = fates.iter().filter(|fate| **fate == Fate::Waiting).count();
            omitted += left_out;
            if shown.is_empty() {
                continue;
            }
            let headings: Vec<&Option<String>> = shown.iter().map(|candidate| &candidate.heading).collect();
            shown.sort_by_cached_key(|candidate| {
                candidate
                    .heading
                    .as_ref()
                    .map(|_| headings.iter().position(|heading| **heading == candidate.heading))
            });
            text.push_str(&source.title_line());
            let mut heading = &None;
            for candidate in shown {
                if std::mem::replace(&mut heading, &candidate.heading) != &candidate.heading {
                    text.push_str(candidate.heading.as_deref().unwrap_or_default());
                }
                text.push_str(&candidate.lines);
            }
            if left_out > 0 {
                text.push_str(&source.rest_line(left_out));
            }
        }
        (text, omitted)
    }
}

/// The framed text of at most `budget` bytes, and the number of items left out.
pub(super) fn lay_out(mut sources: Vec<Source>, budget: usize) -> (String, usize) {
    // A copy that was cut short gives way to the whole, which says the same and more.
    let whole: Vec<String> = sources
        .iter()
        .flat_map(|source| &source.candidates)
        .filter(|candidate| !candidate.is_cut && candidate.lines.len() <= budget / 16)
        .map(|candidate| candidate.key.clone())
        .collect();
    for source in &mut sources {
        source.candidates.retain(|candidate| {
            !(candidate.is_cut
                && candidate.key.len() >= DISTINCTIVE_BYTES
                && whole.iter().any(|key| key.starts_with(&candidate.key)))
        });
    }
    sources.retain(|source| !source.candidates.is_empty());
    let room = budget.saturating_sub(CONTEXT_OPEN.len() + CONTEXT_CLOSE.len() + 3);
    let fates = sources.iter().map(|source| vec![Fate::Waiting; source.candidates.len()]).collect();
    let mut page = Page { sources: &sources, fates, shown: Vec::new(), used: vec![0; sources.len()] };
    let is_hungry = |page: &Page, place: usize| page.fates[place].contains(&Fate::Waiting);

    // If all of it fits, each source is as it would be without the later ones, and prompt caches hit.
    let size =
        |candidate: &Candidate| candidate.lines.len() + candidate.heading.as_ref().map_or(0, String::len) / 2;
    if sources.iter().flat_map(|source| &source.candidates).map(size).sum::<usize>() <= 2 * room {
        let mut trial =
            Page { fates: page.fates.clone(), shown: Vec::new(), used: page.used.clone(), ..page };
        (0..sources.len()).for_each(|place| trial.fill(place, usize::MAX));
        if trial.used.iter().sum::<usize>() <= room {
            page = trial;
        }
    }
    // Otherwise what is left is shared out by weight, again and again, and at last to whoever can use it.
    for round in 0..4 {
        let hungry: Vec<usize> = (0..sources.len()).filter(|&place| is_hungry(&page, place)).collect();
        let (left, weights) = (
            room - page.used.iter().sum::<usize>(),
            hungry.iter().map(|&place| sources[place].weight).sum::<usize>(),
        );
        for place in hungry {
            let share = if round < 3 {
                left * sources[place].weight / weights
            } else {
                room - page.used.iter().sum::<usize>()
            };
            page.fill(place, page.used[place] + share);
        }
    }
    let (text, omitted) = page.render();
    (if text.is_empty() { text } else { format!("{CONTEXT_OPEN}\n{text}\n{CONTEXT_CLOSE}\n") }, omitted)
}
