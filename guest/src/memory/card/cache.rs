//! What `cache/` keeps of the cards: the newest ones whole in one file, which is all that a briefing
//! reads, and a few figures of every older session in another.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Card;
use crate::base::json::to_json;
use crate::storage::layout::Scope;
use crate::storage::workspace::Workspace;

/// Version of the cache's format. Raise it when a card changes what it keeps.
const LAYOUT: u32 = 7;

/// What is known of one session's file.
#[derive(Default)]
pub(super) struct Known {
    /// A hash of the file's version when it was read.
    pub version: u64,
    pub bytes: u64,
    pub digest: u64,
    pub ended: i64,
    pub has_card: bool,
    pub parent: Option<String>,
    pub whole: Option<Box<Whole>>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Whole {
    pub lineage: String,
    pub lines: u64,
    pub card: Card,
}

/// A session's stem and its [`Known`], without the names of the fields.
type Row<Text, Card> = (Text, u64, u64, u64, i64, bool, Option<Text>, Option<Card>);

#[derive(Default)]
pub(super) struct Cache {
    pub sessions: BTreeMap<String, Known>,
    /// Number of cards of the older sessions, while those are not loaded into `sessions`.
    pub unloaded: Option<usize>,
    /// Whether every session had been read when the cache was saved.
    pub is_complete: bool,
    had_older: bool,
}

#[derive(Serialize, Deserialize)]
struct File<R> {
    layout: u32,
    is_complete: bool,
    older_cards: usize,
    rows: Vec<R>,
}

fn read(ws: &Workspace, path: &str) -> Option<(bool, usize, BTreeMap<String, Known>)> {
    let file: File<Row<String, Box<Whole>>> = ws.read_cache(path)?;
    let known = |(stem, version, bytes, digest, ended, has_card, parent, whole)| {
        (
            stem,
            Known {
                version,
                bytes,
                digest,
                ended,
                has_card,
                parent,
                whole,
            },
        )
    };
    let sessions = file.rows.into_iter().map(known).collect();
    (file.layout == LAYOUT).then_some((file.is_complete, file.older_cards, sessions))
}

impl Cache {
    pub fn load_newest(ws: &Workspace, scope: &Scope) -> Self {
        let (is_complete, older_cards, sessions) = read(ws, &scope.cards()).unwrap_or_default();
        Self {
            sessions,
            unloaded: Some(older_cards),
            had_older: false,
            is_complete,
        }
    }

    pub fn load_older(&mut self, ws: &Workspace, scope: &Scope) {
        let (is_complete, _, mut all) = read(ws, &scope.older_cards()).unwrap_or_default();
        self.is_complete &= is_complete || self.unloaded == Some(0);
        self.had_older = !all.is_empty();
        all.append(&mut self.sessions);
        self.sessions = all;
        self.unloaded = None;
    }

    pub fn save(&self, ws: &Workspace) {
        let sessions = self.sessions.iter();
        let (newest, older): (Vec<_>, Vec<_>) =
            sessions.partition(|(_, known)| known.whole.is_some() || self.unloaded.is_some());
        let older_cards = self
            .unloaded
            .unwrap_or_else(|| older.iter().filter(|(_, known)| known.has_card).count());
        let write = |path: &str, sessions: &[(&String, &Known)]| {
            let rows = sessions.iter().map(|(stem, it)| -> Row<&String, &Whole> {
                (
                    stem,
                    it.version,
                    it.bytes,
                    it.digest,
                    it.ended,
                    it.has_card,
                    it.parent.as_ref(),
                    it.whole.as_deref(),
                )
            });
            let file = File {
                layout: LAYOUT,
                is_complete: self.is_complete,
                older_cards,
                rows: rows.collect(),
            };
            ws.put_cache(path, to_json(&file).as_bytes());
        };
        if self.unloaded.is_none() && (!older.is_empty() || self.had_older) {
            write(&ws.scope.older_cards(), &older);
        }
        write(&ws.scope.cards(), &newest);
    }
}
