//! Fitting the sources into a byte budget, so that none starves the others and nothing is said twice.

use std::collections::{BTreeMap, BTreeSet};

use crate::base::id::split_citations;
use crate::base::markdown::{Kind, bullet, inline};
use crate::base::text::{CONTEXT_CLOSE, CONTEXT_OPEN, ELLIPSIS, Excerpt, shorten_at_word};

/// A shorter piece of another item may be chance.
const DISTINCTIVE_BYTES: usize = 24;
/// How many of the items shown are searched for a piece that was cut from one.
const SEARCHED: usize = 256;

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
        // A stored summary writes `path: ` before a file, and one made on the spot does not.
        let excerpt = Excerpt::of(plain.strip_prefix("path: ").unwrap_or(&plain), false);
        let key = excerpt.wording;
        let heading = heading.map(|heading| format!("### {}\n", inline(&shorten_at_word(heading, 80))));
        let is_cut = (plain.starts_with(ELLIPSIS) || excerpt.is_cut) && key.len() >= DISTINCTIVE_BYTES;
        Self { heading, lines, key, is_cut }
    }

    pub fn item(heading: Option<&str>, text: &str) -> Self {
        Self::new(heading, Kind::Item, text)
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

/// One source's part of the page.
struct Part<'a> {
    source: &'a Source,
    /// Places in `source.candidates`.
    waiting: Vec<usize>,
    shown: BTreeSet<usize>,
    headings: BTreeSet<&'a str>,
    /// Without the line about the rest.
    bytes: usize,
}

impl Part<'_> {
    fn rest_bytes(&self) -> usize {
        self.source.rest_line(self.source.candidates.len()).len()
    }

    fn size(&self) -> usize {
        self.bytes + if self.shown.is_empty() || self.waiting.is_empty() { 0 } else { self.rest_bytes() }
    }

    /// Its items under their headings, which come in order of their first item.
    fn render(&self) -> String {
        if self.shown.is_empty() {
            return String::new();
        }
        let mut groups = vec![self.source.title_line()];
        let mut places = BTreeMap::new();
        for candidate in self.shown.iter().map(|&index| &self.source.candidates[index]) {
            let place = candidate.heading.as_ref().map_or(0, |heading| {
                *places.entry(heading).or_insert_with(|| {
                    groups.push(heading.clone());
                    groups.len() - 1
                })
            });
            groups[place].push_str(&candidate.lines);
        }
        groups.extend((!self.waiting.is_empty()).then(|| self.source.rest_line(self.waiting.len())));
        groups.concat()
    }
}

struct Page<'a> {
    parts: Vec<Part<'a>>,
    /// The key of each item shown, and of each of its sentences.
    said: BTreeSet<&'a str>,
}

impl<'a> Page<'a> {
    fn new(sources: &'a [Source]) -> Self {
        let part = |source: &'a Source| Part {
            source,
            waiting: (0..source.candidates.len()).collect(),
            shown: BTreeSet::new(),
            headings: BTreeSet::new(),
            bytes: 0,
        };
        Self { parts: sources.iter().map(part).collect(), said: BTreeSet::new() }
    }

    fn size(&self) -> usize {
        self.parts.iter().map(Part::size).sum()
    }

    /// Shows more of a source, growing by at most `share` bytes. An item that is too large is passed
    /// over for smaller ones.
    fn fill(&mut self, place: usize, share: usize) {
        let Self { parts, said } = self;
        let part = &mut parts[place];
        let allowance = part.size().saturating_add(share);
        let rest_bytes = part.rest_bytes();
        let title_bytes = part.source.title_line().len();
        let mut left = part.waiting.len();
        part.waiting.retain(|&index| {
            let candidate: &'a Candidate = &part.source.candidates[index];
            let heading = candidate.heading.as_deref().filter(|heading| !part.headings.contains(heading));
            let bytes = part.bytes.max(title_bytes) + heading.map_or(0, str::len) + candidate.lines.len();
            let fits = bytes + if left > 1 { rest_bytes } else { 0 } <= allowance;
            let is_piece =
                || candidate.is_cut && said.iter().take(SEARCHED).any(|key| key.contains(&candidate.key));
            let is_repeat = said.contains(&*candidate.key) || (fits && is_piece());
            if fits && !is_repeat {
                part.bytes = bytes;
                part.shown.insert(index);
                part.headings.extend(heading);
                said.insert(&candidate.key);
                said.extend(candidate.key.split(". ").filter(|sentence| sentence.len() >= DISTINCTIVE_BYTES));
            }
            left -= usize::from(fits || is_repeat);
            !(fits || is_repeat)
        });
    }
}

/// A copy that was cut short gives way to the whole, if that is no longer than `bytes`.
fn drop_cut_copies(sources: &mut [Source], bytes: usize) {
    let candidates = sources.iter().flat_map(|source| &source.candidates);
    let whole = candidates.filter(|candidate| !candidate.is_cut && candidate.lines.len() <= bytes);
    let whole: BTreeSet<String> = whole.map(|candidate| candidate.key.clone()).collect();
    let has_whole =
        |key: &String| whole.range::<String, _>(key..).next().is_some_and(|whole| whole.starts_with(key));
    for source in sources {
        source.candidates.retain(|candidate| !(candidate.is_cut && has_whole(&candidate.key)));
    }
}

/// The framed text of at most `budget` bytes, and the number of items left out.
pub(super) fn lay_out(mut sources: Vec<Source>, budget: usize) -> (String, usize) {
    const SHARED_ROUNDS: usize = 3;
    drop_cut_copies(&mut sources, budget / 16);
    let room = budget.saturating_sub(CONTEXT_OPEN.len() + CONTEXT_CLOSE.len() + 3);
    // If all of it fits, each source is as it would be without the later ones, and prompt caches hit.
    let mut page = Page::new(&sources);
    (0..sources.len()).for_each(|place| page.fill(place, room - page.size()));
    // Otherwise what is left is shared out by weight, again and again, and at last to whoever can use it.
    if page.parts.iter().any(|part| !part.waiting.is_empty()) {
        page = Page::new(&sources);
        for round in 0..=SHARED_ROUNDS {
            let hungry: Vec<usize> =
                (0..sources.len()).filter(|&place| !page.parts[place].waiting.is_empty()).collect();
            let left = room - page.size();
            let weights = hungry.iter().map(|&place| sources[place].weight).sum::<usize>();
            for place in hungry {
                let share = if round < SHARED_ROUNDS {
                    left * sources[place].weight / weights
                } else {
                    room - page.size()
                };
                page.fill(place, share);
            }
        }
    }
    let text: String = page.parts.iter().map(Part::render).collect();
    let omitted = page.parts.iter().map(|part| part.waiting.len()).sum();
    (if text.is_empty() { text } else { format!("{CONTEXT_OPEN}\n{text}\n{CONTEXT_CLOSE}\n") }, omitted)
}
