//! What a session's last request was made of, so that the next one begins with it unchanged.
//!
//! The file lives under `cache/`, which a purge empties. Losing it costs one miss of the provider's
//! cache.

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3;

use super::fit::Limits;
use crate::base::error::Result;
use crate::base::json::to_json;
use crate::base::name::Name;
use crate::base::text::CONTEXT_OPEN;
use crate::clients::chat::Message;
use crate::memory::view::View;
use crate::storage::layout::FileKind;
use crate::storage::workspace::Workspace;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Sent {
    /// For the system text.
    pub briefing: Option<String>,
    pub notes: Vec<Note>,
    pub cut: Option<Cut>,
    /// The signed thinking of this many first messages was made after another history.
    pub unsigned: usize,
    /// The last list that was given out, with the briefing.
    pub request: Option<Prefix>,
}

/// What was recalled for one of the user's messages. An empty text says that nothing was.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Note {
    /// The caller's list up to and including that message.
    pub after: Prefix,
    pub text: String,
}

/// The last compaction, for a caller that goes on with its own list.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Cut {
    pub of: Prefix,
    pub limits: Limits,
    pub may_store: bool,
    /// The budget as the caller gave it.
    pub budget: usize,
}

/// The start of a list.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Prefix {
    pub length: usize,
    digest: u64,
}

/// Every start of one list.
pub struct Prefixes(Vec<u64>);

impl Prefixes {
    pub fn of(system: &str, messages: &[Message]) -> Self {
        let mut hash = Xxh3::new();
        hash.update(system.as_bytes());
        let mut digests = vec![hash.digest()];
        for message in messages {
            hash.update(&[0xff, message.role as u8]);
            for text in message.content() {
                hash.update(text.as_bytes());
            }
            digests.push(hash.digest());
        }
        Self(digests)
    }

    pub fn first(&self, length: usize) -> Prefix {
        let digest = self.0[length];
        Prefix { length, digest }
    }

    pub fn whole(&self) -> Prefix {
        self.first(self.0.len() - 1)
    }

    pub fn has(&self, prefix: Prefix) -> bool {
        self.0.get(prefix.length) == Some(&prefix.digest)
    }
}

impl Sent {
    pub fn load(ws: &Workspace, session: &Name) -> Self {
        ws.read_cache(&ws.scope.last_request(session))
            .unwrap_or_default()
    }

    /// Leaves out the lines that somebody has since asked to forget.
    pub fn without_forgotten(mut self, ws: &Workspace) -> Result<Self> {
        let notes = self.notes.iter_mut().map(|note| &mut note.text);
        let mut texts: Vec<&mut String> = notes.chain(&mut self.briefing).collect();
        texts.retain(|text| text.starts_with(CONTEXT_OPEN));
        if texts.is_empty() {
            return Ok(self);
        }
        for scope in ws.scopes() {
            let view = View::of_record(ws, scope)?;
            let is_left = |line: &&str| {
                let item = line.trim_start_matches("- ").trim_end();
                !view.cites_retired(line)
                    && view.text(FileKind::Session, item).as_deref() == Some(item)
            };
            for text in &mut texts {
                **text = text.split_inclusive('\n').filter(is_left).collect();
            }
        }
        Ok(self)
    }

    /// Saves this record. Call with the write lock held, and only if nothing was forgotten since
    /// loading.
    pub fn save(&self, ws: &Workspace, session: &Name) {
        ws.put_cache(&ws.scope.last_request(session), to_json(self).as_bytes());
    }
}
