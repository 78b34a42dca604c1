//! Turning files into the items of a new segment.

use std::ops::Range;

use memwit_index::codec::put_bytes;
use memwit_index::{Builder, Part, Row};

use super::class::ItemClass;
use super::key::Key;
use super::source::{Size, Source, session_hash};
use crate::base::error::Result;
use crate::base::id::Id;
use crate::base::json::to_json;
use crate::base::time::Timestamp;
use crate::memory::card::StoredCard;
use crate::memory::derived;
use crate::memory::event::{Event, EventKind};
use crate::recall::search::record::Record;
use crate::recall::search::terms::{self, TermKind, WordMap};
use crate::storage::jsonl;
use crate::storage::layout::FileKind;
use crate::storage::workspace::Workspace;

/// The time of an item that is as old as its file.
pub const UNDATED: i64 = i64::MIN;
/// A batch is full at this many bytes of text, or this many terms. That bounds its memory.
const FULL: (u64, usize) = (8 << 20, 130_000);
/// A longer run is seldom seen twice.
const REMEMBERED_RUN_BYTES: usize = 32;

#[derive(Default)]
pub struct Batch {
    builder: Builder,
    /// The number that its segment will have.
    segment: u32,
    bytes: u64,
    /// Each run's terms, as a range of `run_terms`, and its length in words. Stemming is most of the
    /// work, so it is done once.
    runs: WordMap<Box<str>, (Range<u32>, u32)>,
    run_terms: Vec<u32>,
}

impl Batch {
    pub fn new(segment: usize) -> Self {
        Self {
            segment: segment as u32,
            ..Self::default()
        }
    }

    pub fn is_full(&self) -> bool {
        self.bytes >= FULL.0 || self.builder.terms().max(self.runs.len()) >= FULL.1
    }

    pub fn finish(self) -> Vec<u8> {
        drop(self.runs);
        self.builder.finish()
    }

    /// Adds the lines that the index lacks, until the batch is full. `card` is a session's so far.
    pub fn add_lines(
        &mut self,
        ws: &Workspace,
        source: &mut Source,
        mut card: Option<StoredCard>,
    ) -> Result<()> {
        let first = self.builder.items();
        let (path, from) = (source.path.clone(), source.content.coverage.end);
        let read = jsonl::scan(ws, &path, from, source.size, |line| {
            source.content.coverage.add(&line);
            self.bytes += line.end.offset - line.start.offset;
            let event = card.as_ref().and_then(|_| line.parse::<Event>().ok());
            let record = match &event {
                Some(event) => Record::of_event(event.clone(), &line),
                None => Record::of_line(source.kind, &line),
            };
            let id = record.map(|it| self.add(source, &it, line.start.offset as u32, Vec::new()));
            if let Some((card, event)) = card.as_mut().zip(event) {
                card.add(event, id.as_ref(), ws.options.project_root.as_deref());
            }
            Ok(!self.is_full())
        });
        if let Some(StoredCard { card, .. }) = &card {
            source.content.ended = card.ended.millis();
            source.content.has_card = card.has_content() && card.parent.is_none();
            source.content.parent = card.parent.as_deref().map(session_hash);
        }
        let stored = card.as_ref().map(to_json).unwrap_or_default();
        self.end_part(source, first, stored.as_bytes());
        read
    }

    /// Adds all of a file that is not JSONL.
    pub fn add_text(&mut self, ws: &Workspace, source: &mut Source) -> Result<()> {
        let file = ws.read_text(&source.path)?;
        let coverage = &mut source.content.coverage;
        coverage.end.offset = source.size;
        coverage.digest = file.digest().unwrap_or_default();
        coverage.is_closed = true;
        self.bytes += source.size;
        let parts = derived::parts(&source.scope, source.kind, file.text());
        if let (FileKind::Snapshot, [(_, path)]) = (source.kind, &parts[..]) {
            source.content.made_from = Some(session_hash(path));
        }
        let origins = Vec::from_iter(parts.into_iter().map(|(_, path)| Key::MadeFrom(path)));
        self.add_records(source, &source.records(&file), origins);
        Ok(())
    }

    /// Adds records and stores their texts. The first one also gets `keys`.
    pub fn add_records(&mut self, source: &mut Source, records: &[Record], mut keys: Vec<Key>) {
        let first = self.builder.items();
        let mut stored = Vec::new();
        for record in records {
            self.add(
                source,
                record,
                stored.len() as u32,
                std::mem::take(&mut keys),
            );
            let id = record.id.as_ref().map(Id::as_str);
            for text in [Some(&*record.text), record.detail.as_deref(), id] {
                put_bytes(&mut stored, text.unwrap_or_default().as_bytes());
            }
        }
        self.end_part(source, first, &stored);
    }

    fn end_part(&mut self, source: &mut Source, first: u32, stored: &[u8]) {
        source.content.parts.push(Part {
            segment: self.segment,
            items: first..self.builder.items(),
            stored: self.builder.store(stored),
        });
    }

    /// Adds one item, which is at `offset` in its file or in its part's stored bytes.
    fn add(&mut self, source: &mut Source, record: &Record, offset: u32, more: Vec<Key>) -> Id {
        let detail = record.detail.as_deref().unwrap_or_default();
        // The session has its start already, so it is found by its ID alone.
        let words = match record.kind {
            Some(EventKind::Cleared) => 0,
            _ => self.add_words(&record.text, 1) + self.add_words(detail, 1),
        };
        self.add_words(record.heading.as_deref().unwrap_or_default(), 0);
        let id = record.id(&source.scope);
        for key in Key::of(source, record, &id).into_iter().chain(more) {
            let term = self.builder.term(&key.term());
            self.builder.count(term, 1);
        }
        let time = record.at.map(Timestamp::millis);
        let row = Row {
            time: time.unwrap_or(UNDATED),
            offset,
            line: record.line as u32,
            hash: record.fingerprint(),
        };
        let class = ItemClass::new(words, record.voice(), record.asks());
        self.builder.finish_item(class.0, row);

        let content = &mut source.content;
        content.sizes[record.voice() as usize].add(Size { items: 1, words });
        if let Some(time) = time {
            let (first, last) = content.times.unwrap_or((time, time));
            content.times = Some((first.min(time), last.max(time)));
        }
        id
    }

    /// Counts each term of `text` so many times, and returns the text's length in words.
    fn add_words(&mut self, text: &str, times: u8) -> u32 {
        let mut length = 0;
        for (_, run) in terms::runs(text) {
            let known = self.runs.get(run).cloned();
            let (terms, words) = known.unwrap_or_else(|| self.take_apart(run));
            for place in terms.clone() {
                self.builder.count(self.run_terms[place as usize], times);
            }
            if run.len() > REMEMBERED_RUN_BYTES {
                self.run_terms.truncate(terms.start as usize);
            }
            length += words;
        }
        length
    }

    fn take_apart(&mut self, run: &str) -> (Range<u32>, u32) {
        let start = self.run_terms.len() as u32;
        let mut words = 0;
        terms::of_run(run, &mut |term, sort| {
            self.run_terms.push(self.builder.term(term));
            words += u32::from(sort == TermKind::Word);
        });
        let found = (start..self.run_terms.len() as u32, words);
        if run.len() <= REMEMBERED_RUN_BYTES {
            self.runs.insert(run.into(), found.clone());
        }
        found
    }
}
