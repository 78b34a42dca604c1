//! Fitting the sources into a byte budget, so that none starves the others and nothing is said
//! twice.

use std::collections::{BTreeMap, BTreeSet};

use memwit_types::{Author, BriefingItem};

use super::explain::Sort;
use crate::base::id::split_citations;
use crate::base::markdown::{Kind, bullet, inline};
use crate::base::text::{CONTEXT_CLOSE, CONTEXT_OPEN, comparable, shorten_at_word};

use crate::storage::layout::Scope;

/// What is left is shared out by weight this often, and at last goes to whoever can use it.
const SHARED_ROUNDS: usize = 3;

/// The repository's sources are sure of one in this many bytes.
const REPOSITORY_PART: usize = 4;

pub(super) struct Candidate {
    heading: Option<String>,
    /// The rendered text, with its line ending.
    lines: String,
    /// A fact's ID or a session's name. Any other candidate is known by its words.
    name: Option<String>,
    words: String,
    /// Two candidates with the same key say the same.
    key: String,
    /// The keys of the candidate's sentences, each of which it also says.
    parts: Vec<String>,
    /// A source shows its candidates in this order, whatever their priority.
    place: i64,
    /// This and the next two fields are `None` where the source's own values apply.
    speaker: Option<Author>,
    why: Option<&'static str>,
    path: Option<String>,
}

impl Candidate {
    pub fn new(heading: Option<&str>, kind: Kind, text: &str) -> Self {
        let lines = match kind {
            // Nest the block in a list item, so that even an unclosed fence ends with the item.
            Kind::Code | Kind::Table => format!("- {}\n", text.trim().replace('\n', "\n  ")),
            _ => bullet(text),
        };
        let heading =
            heading.map(|heading| format!("### {}\n", inline(&shorten_at_word(heading, 120))));
        let words = split_citations(text).0;
        let parts = if words.contains(". ") {
            words.split(". ").map(comparable).collect()
        } else {
            Vec::new()
        };
        Self {
            heading,
            lines,
            name: None,
            key: comparable(&words),
            words: words.to_string(),
            parts,
            place: 0,
            speaker: None,
            why: None,
            path: None,
        }
    }

    pub fn item(heading: Option<&str>, text: &str) -> Self {
        Self::new(heading, Kind::Item, text)
    }

    /// Makes an item that says `text`, and is shown as `line`, which also says where it is from.
    pub fn labelled(text: &str, line: &str) -> Self {
        Self {
            lines: bullet(line),
            ..Self::item(None, text)
        }
    }

    pub fn named(self, name: &str) -> Self {
        Self {
            name: Some(name.to_owned()),
            ..self
        }
    }

    /// Returns the ID under which the candidate's injection is recorded.
    pub fn id(&self, scope: &Scope) -> String {
        self.name
            .clone()
            .unwrap_or_else(|| scope.id(&self.words).to_string())
    }

    /// Whether a [`comparable`] text contains the candidate's words.
    pub fn is_in(&self, text: &str) -> bool {
        text.contains(&self.key)
    }

    pub fn at(self, place: i64) -> Self {
        Self { place, ..self }
    }

    pub fn said_by(self, speaker: Author) -> Self {
        Self {
            speaker: Some(speaker),
            ..self
        }
    }

    pub fn because(self, why: &'static str) -> Self {
        Self {
            why: Some(why),
            ..self
        }
    }

    pub fn found_in(self, path: String) -> Self {
        Self {
            path: Some(path),
            ..self
        }
    }

    fn explained(&self, source: &Source) -> BriefingItem {
        BriefingItem {
            id: self.id(&source.scope),
            text: self.words.clone(),
            section: source.title.clone(),
            source: source.sort.source(),
            speaker: self.speaker.unwrap_or(source.speaker),
            why: self.why.unwrap_or(source.sort.why()).to_owned(),
            path: self.path.clone().or_else(|| source.path.clone()),
        }
    }
}

/// The part of the budget that a source draws on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Claim {
    /// Served before all others.
    First,
    /// Shares the whole budget, with this weight.
    Whole(usize),
    /// memwit picked it, so it shares the smaller room of all such sources, with this weight.
    Automatic(usize),
    /// Came through git. Together, such sources are guaranteed a small part of the budget, and get
    /// more only if the others leave it.
    Repository,
}

pub(super) struct Source {
    pub sort: Sort,
    pub speaker: Author,
    pub path: Option<String>,
    /// Sources that follow each other under one title are shown as one.
    pub title: String,
    pub scope: Scope,
    pub claim: Claim,
    /// The most valuable comes first.
    pub candidates: Vec<Candidate>,
    /// How many items the source holds besides its candidates.
    pub beyond: usize,
    /// What the source's items are called in the line that counts those left out.
    pub noun: String,
}

impl Source {
    /// The most bytes that the source could use.
    fn bytes(&self) -> usize {
        let item =
            |item: &Candidate| item.lines.len() + item.heading.as_ref().map_or(0, String::len);
        let items: usize = self.candidates.iter().map(item).sum();
        if items == 0 {
            0
        } else {
            items + self.title.len() + "## \n".len()
        }
    }

    /// Marks the source as one that anybody who can commit to the repository may have written.
    pub fn of_repository(self) -> Self {
        let claim = match self.claim {
            Claim::Automatic(_) => self.claim,
            _ => Claim::Repository,
        };
        Self {
            title: format!("{} (from the repository)", self.title),
            speaker: Author::Repository,
            claim,
            ..self
        }
    }
}

/// One source's part of the page.
struct Part<'a> {
    source: &'a Source,
    waiting: Vec<&'a Candidate>,
    shown: Vec<&'a Candidate>,
    bytes: usize,
}

impl<'a> Part<'a> {
    /// Shows more of the source, growing by at most `share` bytes. An item that is too large is
    /// passed over for smaller ones.
    fn fill(&mut self, share: usize, said: &mut BTreeSet<&'a str>) {
        let allowance = self.bytes.saturating_add(share);
        let mut headings: BTreeSet<&String> =
            self.shown.iter().flat_map(|shown| &shown.heading).collect();
        self.waiting.retain(|&candidate| {
            let heading = candidate
                .heading
                .as_ref()
                .filter(|heading| !headings.contains(heading));
            let title = self.source.title.len() + "## \n".len();
            let bytes =
                self.bytes.max(title) + heading.map_or(0, String::len) + candidate.lines.len();
            if said.contains(&*candidate.key) {
                return false;
            }
            if bytes <= allowance {
                self.bytes = bytes;
                self.shown.push(candidate);
                headings.extend(heading);
                said.extend(
                    candidate
                        .parts
                        .iter()
                        .chain([&candidate.key])
                        .map(String::as_str),
                );
            }
            bytes > allowance
        });
    }

    /// Returns the shown items in page order: grouped by heading, the headings ordered by their
    /// first item.
    fn in_order(&self) -> Vec<&'a Candidate> {
        let mut shown = self.shown.clone();
        shown.sort_by_key(|candidate| (candidate.place, std::ptr::from_ref(*candidate)));
        let mut groups = BTreeMap::from([(None, 0)]);
        for candidate in &shown {
            let next = groups.len();
            groups.entry(candidate.heading.as_ref()).or_insert(next);
        }
        shown.sort_by_key(|candidate| groups[&candidate.heading.as_ref()]);
        shown
    }

    fn render(&self) -> String {
        let mut text = String::new();
        let mut heading = None;
        for candidate in self.in_order() {
            if heading != candidate.heading.as_deref() {
                heading = candidate.heading.as_deref();
                text.extend(heading);
            }
            text.push_str(&candidate.lines);
        }
        text
    }

    fn left_out(&self) -> impl Iterator<Item = BriefingItem> {
        let why = match self.source.claim {
            Claim::Automatic(_) => {
                "The room for what memwit picks (context.earned_bytes) was full."
            }
            Claim::Repository => "The repository's share of the briefing was full.",
            Claim::First | Claim::Whole(_) => "The briefing (context.budget_bytes) was full.",
        };
        self.waiting.iter().map(move |candidate| BriefingItem {
            why: why.to_owned(),
            ..candidate.explained(self.source)
        })
    }
}

/// The space available to a briefing, in bytes.
pub(super) struct Room {
    pub budget: usize,
    pub earned: usize,
    /// Whether the reader can search for what does not fit.
    pub has_recall: bool,
}

/// Gives each source its share of the room: first those with a first claim, then the others by
/// weight, and last the repository's.
fn share_out<'a>(sources: &'a [Source], room: &Room) -> Vec<Part<'a>> {
    let mut shares = Shares::new(sources, room);
    for place in shares.places_of(Claim::First) {
        shares.fill(place, shares.left(Claim::First));
    }
    for _ in 0..SHARED_ROUNDS {
        for (place, share) in shares.by_weight().into_iter().enumerate() {
            shares.fill(place, share);
        }
    }
    for (place, source) in sources.iter().enumerate() {
        // With no share, the repository's sources only drop what has been said.
        let is_served = source.claim != Claim::Repository;
        let share = if is_served {
            shares.left(source.claim)
        } else {
            0
        };
        shares.fill(place, share);
    }
    let committed = shares.places_of(Claim::Repository);
    for (served, &place) in committed.iter().enumerate() {
        let is_waiting = |other: &&usize| !shares.parts[**other].waiting.is_empty();
        let rivals = committed[served..].iter().filter(is_waiting).count();
        shares.fill(place, shares.left(Claim::Repository) / rivals.max(1));
    }
    for place in committed {
        shares.fill(place, shares.left(Claim::Repository));
    }
    shares.parts
}

/// The room while it is being shared out.
struct Shares<'a, 'r> {
    room: &'r Room,
    parts: Vec<Part<'a>>,
    /// The bytes that only the repository's sources may use.
    reserved: usize,
    /// The keys of all that is shown.
    said: BTreeSet<&'a str>,
}

impl<'a, 'r> Shares<'a, 'r> {
    fn new(sources: &'a [Source], room: &'r Room) -> Self {
        let part = |source: &'a Source| Part {
            source,
            waiting: source.candidates.iter().collect(),
            shown: Vec::new(),
            bytes: 0,
        };
        let committed = sources.iter().filter(|it| it.claim == Claim::Repository);
        let wanted: usize = committed.map(Source::bytes).sum();
        Self {
            room,
            parts: sources.iter().map(part).collect(),
            reserved: wanted.min(room.budget / REPOSITORY_PART),
            said: BTreeSet::new(),
        }
    }

    fn places_of(&self, claim: Claim) -> Vec<usize> {
        let places = 0..self.parts.len();
        places
            .filter(|&place| self.parts[place].source.claim == claim)
            .collect()
    }

    fn fill(&mut self, place: usize, share: usize) {
        self.parts[place].fill(share, &mut self.said);
    }

    fn automatic(&self) -> impl Iterator<Item = &Part<'a>> {
        self.parts
            .iter()
            .filter(|part| matches!(part.source.claim, Claim::Automatic(_)))
    }

    /// Returns the bytes that a source with this claim could still take.
    fn left(&self, claim: Claim) -> usize {
        let used = self.parts.iter().map(|part| part.bytes).sum();
        let all = self.room.budget.saturating_sub(used);
        let unreserved = all.saturating_sub(self.reserved);
        match claim {
            Claim::Repository => all,
            Claim::First | Claim::Whole(_) => unreserved,
            Claim::Automatic(_) => {
                let earned = self.automatic().map(|part| part.bytes).sum();
                unreserved.min(self.room.earned.saturating_sub(earned))
            }
        }
    }

    /// Divides what is left among the parts that still wait, and returns each part's share.
    fn by_weight(&self) -> Vec<usize> {
        let weight = |part: &Part| match part.source.claim {
            Claim::Whole(weight) | Claim::Automatic(weight) if !part.waiting.is_empty() => weight,
            _ => 0,
        };
        let all = self.parts.iter().map(weight).sum::<usize>().max(1);
        let automatic = self.automatic().map(weight).sum::<usize>().max(1);
        let share = |part: &Part| {
            let of_budget = self.left(Claim::First) * weight(part) / all;
            match part.source.claim {
                claim @ Claim::Automatic(_) => {
                    of_budget.min(self.left(claim) * weight(part) / automatic)
                }
                _ => of_budget,
            }
        };
        self.parts.iter().map(share).collect()
    }
}

/// Formats the line that says how many more items there are of each kind.
fn rest_line<'a>(room: &Room, counts: impl Iterator<Item = (&'a Source, usize)>) -> String {
    let mut rest: Vec<(&str, usize)> = Vec::new();
    for (source, count) in counts.filter(|(_, count)| *count > 0) {
        match rest.iter_mut().find(|(noun, _)| *noun == source.noun) {
            Some((_, sum)) => *sum += count,
            None => rest.push((&source.noun, count)),
        }
    }
    let rest: Vec<String> = rest
        .iter()
        .map(|(noun, count)| match count {
            1 => format!("1 more {}", singular(noun)),
            _ => format!("{count} more {noun}"),
        })
        .collect();
    if rest.is_empty() {
        String::new()
    } else if room.has_recall {
        format!("`recall` finds what is not shown: {}.\n", rest.join(", "))
    } else {
        format!("Not shown: {}.\n", rest.join(", "))
    }
}

/// Makes "line of summaries" of "lines of summaries".
fn singular(noun: &str) -> String {
    let (head, rest) = noun.split_at(noun.find(' ').unwrap_or(noun.len()));
    format!("{}{rest}", head.trim_end_matches('s'))
}

pub(super) struct Page {
    pub text: String,
    /// The number of items left out.
    pub omitted: usize,
    pub items: Vec<BriefingItem>,
    /// The first few candidates that did not fit.
    pub left_out: Vec<BriefingItem>,
}

/// Lays out the framed text, which ends with `closing` if there is room.
pub(super) fn lay_out(sources: &[Source], room: &Room, closing: &str) -> Page {
    const ROOM_FOR_CLOSING: usize = 1_500;
    const MOST_LEFT_OUT: usize = 200;
    let closing = if room.budget >= ROOM_FOR_CLOSING {
        closing
    } else {
        ""
    };
    let longest_rest = rest_line(
        room,
        sources
            .iter()
            .map(|source| (source, source.candidates.len() + source.beyond)),
    );
    let frame = CONTEXT_OPEN.len() + CONTEXT_CLOSE.len() + 3 + closing.len();
    let within = |frame: usize| {
        share_out(
            sources,
            &Room {
                budget: room.budget.saturating_sub(frame),
                earned: room.earned.saturating_sub(frame),
                ..*room
            },
        )
    };
    let mut parts = within(frame);
    if parts
        .iter()
        .any(|part| part.waiting.len() + part.source.beyond > 0)
    {
        parts = within(frame + longest_rest.len());
    }
    let mut text = String::new();
    let mut title = "";
    for part in parts.iter().filter(|part| !part.shown.is_empty()) {
        if title != part.source.title {
            title = &part.source.title;
            text.extend(["## ", title, "\n"]);
        }
        text.push_str(&part.render());
    }
    let counts = || {
        parts
            .iter()
            .map(|part| (part.source, part.waiting.len() + part.source.beyond))
    };
    let omitted = counts().map(|(_, count)| count).sum();
    if !text.is_empty() || (omitted > 0 && frame + longest_rest.len() <= room.budget) {
        text = format!(
            "{CONTEXT_OPEN}\n{text}{}{closing}{CONTEXT_CLOSE}\n",
            rest_line(room, counts())
        );
    }
    let items = parts.iter().flat_map(|part| {
        let shown = part.in_order().into_iter();
        shown.map(|shown| shown.explained(part.source))
    });
    Page {
        text,
        omitted,
        items: items.collect(),
        left_out: parts
            .iter()
            .flat_map(Part::left_out)
            .take(MOST_LEFT_OUT)
            .collect(),
    }
}
