//! From what a caller named to all that goes with it.

use std::collections::{BTreeMap, BTreeSet};

use super::candidates::{CandidateFiles, Clue};
use super::origin::{Source, words_of_event};
use crate::base::error::Result;
use crate::base::id::{Id, split_citations};
use crate::base::text::{ELLIPSIS, Likeness, UNMARKED_CUT_CHARS, Words, normalise};
use crate::base::time::Timestamp;
use crate::memory::derived;
use crate::memory::event::Event;
use crate::memory::fact::Origin;
use crate::memory::log::{Log, LogLine, Op, Standing};
use crate::memory::retired::Extent;
use crate::memory::retired::copies::{self, Bounds, Searched, Wordings};
use crate::recall::locate::{self, Located};
use crate::storage::jsonl::{self, Position};
use crate::storage::layout::{FileKind, Scope};
use crate::storage::workspace::Workspace;

/// A shorter text that was cut may be the beginning of other facts too.
const SURE_CUT_BYTES: usize = 40;

#[derive(Clone, Debug)]
pub struct Taken {
    /// Empty if only the item's ID is known.
    pub text: String,
    pub extent: Extent,
    /// What was said after this stays. A caller's own request takes all there is.
    pub until: Option<Timestamp>,
}

impl Taken {
    pub fn covers(&self, said_at: Option<Timestamp>) -> bool {
        self.until
            .zip(said_at)
            .is_none_or(|(until, at)| at <= until)
    }
}

pub struct Selection<'w> {
    ws: &'w Workspace<'w>,
    pub purges: bool,
    pub items: BTreeMap<Id, Taken>,
    /// The items that the caller named, in the order given.
    pub named: Vec<Id>,
    /// The files of the sessions that go whole.
    pub sessions: BTreeSet<String>,
    /// The words in events that the items were made from.
    pub sources: Vec<Source>,
    /// The log lines, by ID and time, that quote an event being forgotten.
    pub quoting: BTreeSet<(Id, Timestamp)>,
    pub value: Option<String>,
    /// All the lines of the log, by ID.
    pub lines: BTreeMap<Id, Vec<LogLine>>,
}

impl<'w> Selection<'w> {
    pub fn new(ws: &'w Workspace<'w>, purges: bool) -> Result<Self> {
        let mut lines = BTreeMap::<Id, Vec<LogLine>>::new();
        Log::open(ws)?.file.each(|line, _| {
            lines.entry(line.id.clone()).or_default().push(line);
            Ok(true)
        })?;
        Ok(Self {
            ws,
            purges,
            items: BTreeMap::new(),
            named: Vec::new(),
            sessions: BTreeSet::new(),
            sources: Vec::new(),
            quoting: BTreeSet::new(),
            value: None,
            lines,
        })
    }

    pub fn lines_of(&self, id: &Id) -> &[LogLine] {
        self.lines.get(id).map_or(&[], Vec::as_slice)
    }

    /// Finds the selected item that has this text, if any.
    pub fn item_with(&self, text: &str, said_at: Option<Timestamp>) -> Option<(&Id, &Taken)> {
        if text.is_empty() {
            return None;
        }
        let find = |text: &str| self.items.get_key_value(&self.ws.scope.id(text));
        let without_citations = || text.contains('#').then(|| find(&split_citations(text).0))?;
        find(text)
            .or_else(without_citations)
            .filter(|(_, item)| item.covers(said_at))
    }

    /// Finds an item. The log has been read already, which spares a search for each of many facts.
    pub fn locate(&self, typed: &str) -> Result<Located> {
        let logged = Id::parse(typed).ok().and_then(|id| {
            let line = self
                .lines_of(&id)
                .iter()
                .find(|line| !line.text.is_empty())?;
            Some(Located {
                text: line.text.clone(),
                path: self.ws.scope.log_file(),
                line: 0,
                id,
            })
        });
        // A user's log also has the shared items that the user has hidden.
        let logged = logged.filter(|_| self.ws.scope.user().is_none());
        logged.map_or_else(|| locate::item(self.ws, typed), Ok)
    }

    /// Takes an item that a caller named.
    pub fn name(&mut self, item: &Located) -> Result<()> {
        let kind = FileKind::of(&item.path);
        let lines = self.lines_of(&item.id);
        let earlier = lines.iter().rev().find(|line| line.op == Op::Forget);
        let extent = match kind {
            _ if Scope::of_path(&item.path) != self.ws.scope => Extent::Words,
            _ if lines.iter().any(|line| line.op == Op::Add) => Extent::Statement,
            Some(FileKind::Log) => earlier
                .and_then(|line| line.source.as_ref()?.parse().ok())
                .unwrap_or(Extent::Words),
            Some(FileKind::Notes | FileKind::Agent | FileKind::Scratch) => Extent::Statement,
            _ => Extent::Item,
        };
        self.take(&item.id, &item.text, extent, None);
        if !self.named.contains(&item.id) {
            self.named.push(item.id.clone());
        }
        match kind {
            Some(kind) if kind.is_derived() && self.purges && extent == Extent::Item => {
                self.take_origin_of(kind, item)
            }
            _ => Ok(()),
        }
    }

    pub fn take(&mut self, id: &Id, text: &str, extent: Extent, until: Option<Timestamp>) {
        let logged = self.lines_of(id).iter().find(|line| !line.text.is_empty());
        let text = logged.map_or(text, |line| &line.text).to_owned();
        self.items.entry(id.clone()).or_insert(Taken {
            text,
            extent,
            until,
        });
    }

    /// Takes the words of its session that a line of a snapshot or a summary repeats.
    fn take_origin_of(&mut self, kind: FileKind, item: &Located) -> Result<()> {
        let ws = self.ws;
        let file = ws.read_text(&item.path)?;
        let above = file
            .text()
            .split_inclusive('\n')
            .take(item.line.saturating_sub(1) as usize);
        let offset: usize = above.map(str::len).sum();
        let parts = derived::parts(&ws.scope, kind, file.text());
        let Some((_, path)) = parts.iter().find(|(range, _)| range.contains(&offset)) else {
            return Ok(());
        };
        let plain = split_citations(&item.text).0;
        let line = Words::of(copies::unlabelled(&plain));
        let may_be_cut = kind == FileKind::Snapshot && plain.chars().count() >= UNMARKED_CUT_CHARS;
        let mut found = Vec::new();
        each_event(ws, path, |event| {
            let texts = words_of_event(&event.text, event.detail.as_deref());
            let likeness = match texts.map(|text| line.likeness(&text)).max() {
                Some(Likeness::Beginning) if !may_be_cut => Likeness::Part,
                likeness => likeness.unwrap_or(Likeness::None),
            };
            found.extend((likeness >= Likeness::Part).then_some((likeness, event)));
        })?;
        let closest = found.iter().map(|(likeness, _)| *likeness).max();
        found.retain(|(likeness, _)| Some(*likeness) == closest);
        for (likeness, event) in found {
            if likeness == Likeness::Part {
                self.sources.push(Source {
                    path: Some(path.clone()),
                    kind: None,
                    at: event.at,
                    words: copies::unlabelled(&plain).to_owned(),
                });
            } else {
                self.take(&ws.scope.id(&event.text), &event.text, Extent::Item, None);
            }
        }
        Ok(())
    }

    /// Takes all that goes with what was named.
    pub fn follow(&mut self, candidates: &CandidateFiles) -> Result<()> {
        self.take_twins();
        self.take_what_was_made(candidates)?;
        // What a session's facts replaced was said in other sessions.
        if self.purges && !self.named.is_empty() {
            self.take_earlier_values()?;
        }
        self.take_sources();
        Ok(())
    }

    /// Takes the facts that are the same statement under another ID, as with a full stop.
    fn take_twins(&mut self) {
        let key = |text: &str| {
            let plain = split_citations(copies::unlabelled(text)).0;
            if self.purges {
                copies::wording(&plain)
            } else {
                normalise(plain.trim_end_matches(['.', '。']))
            }
        };
        let texts = || self.items.values().map(|item| &item.text);
        let keys: BTreeSet<String> = texts().map(|text| key(text)).collect();
        let words = |text: &str| Words::of(&copies::wording(text));
        let starts = texts().filter_map(|text| text.strip_suffix(ELLIPSIS));
        let starts = Vec::from_iter(starts.filter(|it| it.len() >= SURE_CUT_BYTES).map(words));
        let was_cut = |text: &str| {
            let whole = words(text);
            let mut likenesses = starts.iter().map(|start| start.likeness(&whole));
            likenesses.any(|likeness| likeness >= Likeness::Beginning)
        };
        let is_twin = |line: &&LogLine| {
            line.op == Op::Add
                && (keys.contains(&key(&line.text)) || (!starts.is_empty() && was_cut(&line.text)))
        };
        let twins = self.lines.values().flatten().filter(is_twin);
        for id in twins.map(|line| line.id.clone()).collect::<Vec<_>>() {
            self.take(&id, "", Extent::Statement, None);
        }
    }

    /// Takes the values that the items replaced, unless one is in force again.
    fn take_earlier_values(&mut self) -> Result<()> {
        let log = Log::open(self.ws)?;
        let mut waiting: Vec<Id> = self.items.keys().cloned().collect();
        while let Some(id) = waiting.pop() {
            let lines = self.lines_of(&id).iter();
            for old in lines
                .filter_map(|line| line.replaces.clone())
                .collect::<Vec<_>>()
            {
                if !self.items.contains_key(&old)
                    && matches!(log.standing(&old)?, Standing::Retired { .. })
                {
                    self.take(&old, "", Extent::Statement, None);
                    waiting.push(old);
                }
            }
        }
        Ok(())
    }

    /// Takes the facts that were made from the events that go, and a model's rewordings of the facts.
    pub fn take_what_was_made(&mut self, candidates: &CandidateFiles) -> Result<()> {
        let ws = self.ws;
        let mut by_time = BTreeMap::<Timestamp, Vec<(&LogLine, Source)>>::new();
        let mut made = BTreeMap::<Id, Option<Timestamp>>::new();
        let mut quoting = BTreeSet::new();
        for line in self.lines.values().flatten() {
            let Some(source) = Source::of(&ws.scope, line) else {
                continue;
            };
            let reworded = line.replaces.as_ref().and_then(|old| self.items.get(old));
            let reworded = reworded.filter(|old| {
                line.origin() == Some(Origin::Curated)
                    && Searched::new(&old.text).holds(&copies::wording(&source.words))
            });
            if reworded.is_some()
                || source
                    .path
                    .as_ref()
                    .is_some_and(|path| self.sessions.contains(path))
            {
                quoting.insert((line.id.clone(), line.at));
                made.extend((line.op == Op::Add).then(|| (line.id.clone(), None)));
            } else {
                by_time.entry(line.at).or_default().push((line, source));
            }
        }
        let mut session_files = BTreeSet::new();
        if !by_time.is_empty() {
            session_files =
                candidates.sessions_with(self.items.values().map(|item| Clue::of(&item.text)))?;
            session_files.extend(self.sessions.iter().cloned());
        }
        for path in &session_files {
            each_event(ws, path, |event| {
                let Some(lines) = by_time.get(&event.at) else {
                    return;
                };
                let item = self.item_with(&event.text, Some(event.at));
                if item.is_none() && !self.sessions.contains(path) {
                    return;
                }
                for (line, _) in lines.iter().filter(|(_, source)| source.is(path, &event)) {
                    let until = item.and_then(|(_, item)| item.until);
                    quoting.insert((line.id.clone(), line.at));
                    made.extend((line.op == Op::Add).then(|| (line.id.clone(), until)));
                }
            })?;
        }
        made.retain(|id, _| !self.items.contains_key(id));
        let kept = self.said_elsewhere(made.keys(), candidates)?;
        for (id, until) in made {
            if kept.contains(&id) {
                ws.warn(format!(
                    "the fact {id} stays, since it was also said elsewhere; name it to forget it too"
                ));
            } else {
                self.take(&id, "", Extent::Statement, until);
            }
        }
        self.quoting = quoting;
        Ok(())
    }

    /// Finds those of `facts` that somebody saved on purpose, or said in an event that stays.
    fn said_elsewhere<'i>(
        &self,
        facts: impl Iterator<Item = &'i Id>,
        candidates: &CandidateFiles,
    ) -> Result<BTreeSet<Id>> {
        let mut kept = BTreeSet::new();
        let mut wordings = Vec::new();
        for id in facts {
            let lines = self.lines_of(id).iter().filter(|line| line.op == Op::Add);
            for line in lines {
                let is_saved = line.provenance.session.is_none()
                    && matches!(line.origin(), Some(Origin::Stated | Origin::Agent))
                    && (line.source.is_none()
                        || line.pinned.is_some() && line.provenance.origin.is_some());
                kept.extend(is_saved.then(|| id.clone()));
                wordings.push((id, copies::wording(&line.text)));
            }
        }
        let (ids, wordings): (Vec<&Id>, Vec<String>) = wordings.into_iter().unzip();
        let having = candidates.sessions_with(wordings.iter().map(|wording| Clue::of(wording)))?;
        let wordings = Wordings::new(wordings);
        for path in having
            .difference(&self.sessions)
            .filter(|_| !ids.is_empty())
        {
            each_event(self.ws, path, |event| {
                if !crate::jobs::promote::may_claim(&event)
                    || self.item_with(&event.text, Some(event.at)).is_some()
                {
                    return;
                }
                let said = wordings.copies(&Searched::new(&event.text), Bounds::Sentence);
                kept.extend(said.into_iter().map(|(fact, _)| ids[fact].clone()));
            })?;
        }
        Ok(kept)
    }

    /// Lists the files that forgetting the selection may change, or that its plan needs to see.
    pub fn paths(&self, candidates: &CandidateFiles) -> Result<Vec<String>> {
        let mut clues = BTreeSet::from_iter(self.value.as_deref().map(Clue::of_value));
        for (id, item) in &self.items {
            clues.extend([Clue::of(&item.text), Clue::Cites(id.clone())]);
            let quotes = self
                .lines_of(id)
                .iter()
                .filter_map(|line| line.provenance.quote.as_deref());
            clues.extend(quotes.map(Clue::of));
        }
        let mut known = self.sessions.clone();
        for source in &self.sources {
            match &source.path {
                Some(path) => _ = known.insert(path.clone()),
                // The event may have a rule's lead-in elsewhere.
                None => clues.extend(source.words.rsplit(": ").next().map(Clue::of)),
            }
        }
        let is_loose = self.items.values().any(|item| item.extent == Extent::Words);
        candidates.paths(clues, known, is_loose)
    }

    /// Notes where each fact that goes was made from.
    pub fn take_sources(&mut self) {
        let lines = self.items.keys().flat_map(|id| self.lines_of(id));
        let sources: Vec<Source> = lines
            .filter(|line| line.op == Op::Add)
            .filter_map(|line| Source::of(&self.ws.scope, line))
            .collect();
        self.sources.extend(sources);
    }
}

/// Reads the events as they are stored, the forgotten ones too.
fn each_event(ws: &Workspace, path: &str, mut each: impl FnMut(Event)) -> Result<()> {
    jsonl::scan_all(ws, path, Position::default(), u64::MAX, |line| {
        line.parse().into_iter().for_each(&mut each);
    })
}
