//! Keeps what was forgotten or replaced out of whatever memwit hands back or summarises.

pub mod copies;

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::ops::Range;

use copies::{Bounds, Searched};
use serde::{Deserialize, Serialize};
use unicode_segmentation::UnicodeSegmentation;

use crate::base::error::Result;
use crate::base::id::{Id, split_citations};
use crate::base::text::{self, Excerpt, Words, comparable, holds_words};
use crate::base::time::Timestamp;
use crate::memory::fact::Origin;
use crate::memory::log::{Log, LogLine, Op, Standing};
use crate::storage::layout::{FileKind, Scope};
use crate::storage::workspace::Workspace;

/// Stands where a purge has erased a part of a text.
pub const ERASED: &str = "[purged]";
/// Length from which a value cannot be part of an ordinary word. That much of a longer value gives
/// it away.
pub const UNMISTAKABLE_BYTES: usize = 12;
/// Most sentences that a statement may have and still be found by its ID alone.
pub const MOST_SENTENCES: usize = 4;

/// How much else is hidden with a retired item. A `forget` line of the log stores it as its
/// `source`.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display, strum::EnumString,
)]
#[strum(serialize_all = "lowercase")]
pub enum Extent {
    /// An event or a summary's line goes alone.
    Item,
    /// A fact or a note takes with it the sentences that say just the same.
    Statement,
    /// Every sentence that holds its words is hidden. That is how memwit 1.0 forgot. It also serves
    /// where no file is edited: for an overruled fact, and for a user who hides a shared item.
    Words,
    /// The line stands for no item. It tells the jobs under way that their input has changed.
    Nothing,
}

impl Extent {
    /// Returns whether a sentence with this [`copies::wording`] is a copy of the item. A short
    /// prompt, such as "run the tests", is said again by chance.
    pub fn takes_copies_of(self, wording: &str) -> bool {
        let words = wording.split(' ').count();
        match self {
            Self::Item => words >= 6 || wording.len() >= 40,
            Self::Statement | Self::Words => wording.len() >= if words > 1 { 6 } else { 12 },
            Self::Nothing => false,
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Retired {
    pub id: Id,
    pub extent: Extent,
    /// What is said after this time is said anew, and stays.
    pub at: Timestamp,
    pub is_purged: bool,
    /// Whether somebody asked to forget the item, as opposed to saying something else.
    pub is_forgotten: bool,
    /// The item's text in comparable form; empty if purged.
    text: String,
    /// The wordings of the item's text and of the words that it was made from.
    wordings: Vec<String>,
    /// The text that replaced the item.
    successor: Option<String>,
    #[serde(skip)]
    words: OnceCell<Words>,
}

impl Retired {
    /// Returns whether a text has this item's words, and not those of what replaced it.
    fn is_repeated_in(&self, text: &Searched) -> bool {
        let has_successor = |successor: &String| text.holds(&copies::wording(successor));
        self.wordings.iter().any(|wording| text.holds(wording))
            && !self.successor.as_ref().is_some_and(has_successor)
    }

    /// Builds a retired item from its text and the lines of the log that are about it.
    pub fn new(
        id: Id,
        extent: Extent,
        text: &str,
        lines: &[LogLine],
        successor: Option<&str>,
    ) -> Self {
        let quotes = lines
            .iter()
            .filter(|line| line.id == id && line.op == Op::Add)
            .filter_map(|line| line.provenance.quote.as_deref());
        let mut wordings: Vec<String> = quotes.chain([text]).map(copies::wording).collect();
        wordings.retain(|wording| extent != Extent::Item && extent.takes_copies_of(wording));
        Self {
            id,
            extent,
            at: Timestamp::default(),
            is_purged: false,
            is_forgotten: successor.is_none(),
            text: comparable(text),
            wordings,
            successor: successor.map(str::to_owned),
            words: OnceCell::new(),
        }
    }

    /// Builds the retired item from the lines about `id`, or returns `None` if they leave it in
    /// force.
    fn of_lines(id: &Id, mut lines: Vec<LogLine>) -> Option<Self> {
        let Standing::Retired { text, successor } = Standing::of(id, lines.clone()) else {
            return None;
        };
        lines.sort_by_key(|line| line.at);
        let last = lines.last()?;
        let is_overruled = last.id != *id || last.provenance.origin.is_some();
        let extent = match last.provenance.origin {
            Some(Origin::Inferred | Origin::Curated) => Extent::Words,
            _ if last.id != *id => Extent::Statement,
            _ => last
                .source
                .as_deref()
                .and_then(|source| source.parse().ok())
                .unwrap_or(Extent::Words),
        };
        // A merge may have brought a line with the text back, so it is the tombstone that tells.
        let own = lines.iter().rfind(|line| line.id == *id);
        Some(Self {
            at: last.at,
            is_purged: own.is_some_and(|line| line.op == Op::Forget && line.text.is_empty()),
            is_forgotten: !is_overruled,
            ..Self::new(id.clone(), extent, &text, &lines, successor.as_deref())
        })
    }

    fn covers(&self, said_at: Option<Timestamp>) -> bool {
        said_at.is_none_or(|said_at| said_at <= self.at)
    }

    /// Returns whether a line is a cut copy of the item, or with [`Extent::Words`] any restatement.
    fn gave(&self, excerpt: &Excerpt) -> bool {
        let is_from = |whole: &Words| match self.extent {
            Extent::Words => excerpt.is_from(whole),
            _ => excerpt.is_cut_from(whole),
        };
        let is_from_successor = |successor: &String| is_from(&Words::of(successor));
        is_from(self.words.get_or_init(|| Words::of(&self.text)))
            && !self.successor.as_ref().is_some_and(is_from_successor)
    }
}

/// What is retired, as seen from the items of one scope.
#[derive(Clone, Debug)]
pub struct Forgotten {
    scope: Scope,
    ids: BTreeSet<Id>,
    /// Sorted by ID, and then by time.
    retired: Vec<Retired>,
}

impl Forgotten {
    /// Loads what is retired for the items in `scope`. A user can also forget a shared item, for
    /// themselves alone.
    pub(super) fn load(ws: &Workspace, log: &Log) -> Result<Self> {
        let scope = &log.scope;
        let mut retired = retired_in(log)?;
        if *scope != ws.scope {
            retired.extend(retired_in(&Log::open(ws)?)?);
        }
        Ok(Self::new(scope.clone(), retired))
    }

    pub fn new(scope: Scope, mut retired: Vec<Retired>) -> Self {
        retired.sort_by(|a, b| (&a.id, a.at).cmp(&(&b.id, b.at)));
        Self {
            scope,
            ids: retired.iter().map(|item| item.id.clone()).collect(),
            retired,
        }
    }

    /// Leaves out what was only overruled.
    pub fn on_request(mut self) -> Self {
        self.retired
            .retain(|item| item.is_forgotten || item.is_purged);
        Self::new(self.scope, self.retired)
    }

    pub fn is_empty(&self) -> bool {
        self.ids.is_empty()
    }

    pub fn ids(&self) -> &BTreeSet<Id> {
        &self.ids
    }

    /// Finds the retired item with this ID, unless `said_at` is after it was retired.
    pub fn find(&self, id: &Id, said_at: Option<Timestamp>) -> Option<&Retired> {
        let end = self.retired.partition_point(|item| item.id <= *id);
        self.retired[..end]
            .last()
            .filter(|item| item.id == *id && item.covers(said_at))
    }

    /// Returns whether one of `statements` has the words of something that was retired since
    /// `said_at`, or is a part of them.
    pub fn overlaps<'s>(
        &self,
        mut statements: impl Iterator<Item = &'s String>,
        said_at: Option<Timestamp>,
    ) -> bool {
        let covering = self.retired.iter().filter(|item| item.covers(said_at));
        let retired: Vec<&String> = covering.flat_map(|item| &item.wordings).collect();
        !retired.is_empty()
            && statements.any(|statement| {
                let own = copies::wording(statement);
                retired
                    .iter()
                    .any(|it| text::contains(it, &own) || text::contains(&own, it))
            })
    }

    /// Erases from `text` its copies of what was purged after it was said. Returns `None` if the
    /// whole text is such a copy.
    pub fn without_purged(&self, text: &str, said_at: Option<Timestamp>) -> Option<String> {
        let purged = |id: &Id| self.find(id, said_at).filter(|item| item.is_purged);
        if !self
            .retired
            .iter()
            .any(|item| item.is_purged && item.covers(said_at))
        {
            return Some(text.to_owned());
        }
        if purged(&self.scope.id(text)).is_some() {
            return None;
        }
        let is_copy = |id: &Id, words: &str| {
            purged(id).is_some_and(|item| item.extent.takes_copies_of(&copies::wording(words)))
        };
        let found = copies::copies_by_id(
            &self.scope,
            text,
            Bounds::Quotation,
            MOST_SENTENCES,
            is_copy,
        );
        Some(copies::replaced(text, found, ERASED))
    }

    /// Returns what may be shown of an item that was said at this time, if that is known: all of
    /// it, nothing, or the sentences that do not repeat a forgotten item. What a person or an agent
    /// chose to write down goes only if it is that very item, or was purged.
    pub fn filter(&self, kind: FileKind, text: &str, said_at: Option<Timestamp>) -> Option<String> {
        if self.is_empty() {
            return Some(text.to_owned());
        }
        let (plain, cited) = split_citations(text);
        let is_retired = |id: &Id| self.find(id, said_at).is_some();
        if is_retired(&self.scope.id(text))
            || (plain != text && is_retired(&self.scope.id(&plain)))
            || (kind.is_derived() && cited.iter().any(is_retired))
        {
            return None;
        }
        let covering: Vec<&Retired> = self
            .retired
            .iter()
            .filter(|item| item.covers(said_at))
            .collect();
        if covering.is_empty() {
            return Some(text.to_owned());
        }
        if kind.is_derived() || kind == FileKind::Agent {
            let excerpt = Excerpt::of(&plain, kind.is_derived());
            if covering.iter().any(|item| item.gave(&excerpt)) {
                return None;
            }
        }
        let body = if kind.is_derived() {
            copies::unlabelled(text)
        } else {
            text
        };
        let mut found = self.purged_copies(body, &covering, said_at);
        let mut loose = Vec::new();
        let is_chosen = matches!(kind, FileKind::Log | FileKind::Notes | FileKind::Agent);
        if !is_chosen {
            let searched = Searched::new(body);
            for item in covering
                .into_iter()
                .filter(|item| item.is_repeated_in(&searched))
            {
                let held = item
                    .wordings
                    .iter()
                    .filter(|wording| searched.holds(wording));
                found.extend(held.flat_map(|wording| searched.copies(wording, Bounds::Sentence)));
                if item.extent == Extent::Words {
                    loose.push(item);
                }
            }
        }
        if found.is_empty() && loose.is_empty() {
            return Some(text.to_owned());
        }
        let kept = without_words(copies::replaced(body, found, ""), &loose)?;
        let label = &text[..text.len() - body.len()];
        let kept = kept.trim();
        let has_words = split_citations(kept).0.contains(char::is_alphanumeric);
        has_words.then(|| format!("{label}{kept}"))
    }

    /// Finds the sentences and quotations in `text` that have the ID of something purged. Its words
    /// are gone, so nothing else can be compared.
    fn purged_copies(
        &self,
        text: &str,
        covering: &[&Retired],
        said_at: Option<Timestamp>,
    ) -> Vec<Range<usize>> {
        if !covering
            .iter()
            .any(|item| item.is_purged && item.extent != Extent::Item)
        {
            return Vec::new();
        }
        let is_purged = |id: &Id, said: &str| {
            self.find(id, said_at).is_some_and(|item| {
                item.is_purged && item.extent.takes_copies_of(&copies::wording(said))
            })
        };
        let quoted = text.contains(['"', '“']).then_some(Bounds::Quotation);
        let bounds = quoted.into_iter().chain([Bounds::Sentence]);
        bounds
            .flat_map(|bounds| copies::copies_by_id(&self.scope, text, bounds, 1, is_purged))
            .collect()
    }
}

/// Takes out the sentences that hold the words of any of `items`.
fn without_words(text: String, items: &[&Retired]) -> Option<String> {
    let held_in = |text: &str| {
        let wording = comparable(text);
        let held = items
            .iter()
            .filter(|item| holds_words(&wording, &item.text));
        held.map(|item| &item.text).collect::<Vec<_>>()
    };
    let held = held_in(&text);
    let is_free = |sentence: &&str| {
        let sentence = comparable(sentence);
        sentence.is_empty()
            || !held
                .iter()
                .any(|words| sentence.contains(*words) || words.contains(&sentence))
    };
    let kept: String = text.split_sentence_bounds().filter(is_free).collect();
    held_in(&kept).is_empty().then_some(kept)
}

/// Picks from the lines about a retired item the one that can bring it back: a fact's last, or a
/// note's tombstone.
pub fn restorable<'l>(id: &Id, lines: &'l [LogLine]) -> Option<&'l LogLine> {
    let is_note = |line: &LogLine| line.source == Some(Extent::Statement.to_string());
    let own = lines
        .iter()
        .filter(|line| line.id == *id && !line.text.is_empty());
    own.max_by_key(|line| (line.op == Op::Add, line.at))
        .filter(|line| line.op == Op::Add || is_note(line))
}

/// Lists what a log has retired and not brought back.
pub fn retired_in(log: &Log) -> Result<Vec<Retired>> {
    let ids = &log.file.state().retired;
    if ids.is_empty() {
        return Ok(Vec::new());
    }
    log.cached("retired", "reach", || {
        let mut retired = Vec::new();
        for id in ids {
            retired.extend(Retired::of_lines(id, log.lines_about(id)?));
        }
        retired.retain(|item| item.extent != Extent::Nothing);
        Ok(retired)
    })
}
