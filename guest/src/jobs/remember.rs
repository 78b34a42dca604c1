//! The `remember` exports.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::base::error::{Error, ErrorKind, Result};
use crate::base::id::Id;
use crate::base::json::json_argument;
use crate::base::time::Timestamp;
use crate::jobs::forget;
use crate::memory::fact::{Provenance, objection, trigger};
use crate::memory::log::{Log, NewMemory, Remembered, Side};
use crate::recall::locate;
use crate::storage::input;
use crate::storage::workspace::Workspace;

#[derive(Debug, Default, Serialize)]
pub struct RememberedMany {
    pub remembered: u64,
    pub duplicates: u64,
    /// This belongs to the last one.
    pub id: Option<Id>,
    pub seq: Option<u64>,
}

/// A misspelt `private` or `expires` must not go unnoticed, so an unknown field is refused.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct NewFact {
    text: String,
    source: Option<String>,
    replaces: Option<String>,
    tags: Vec<String>,
    triggers: Vec<String>,
    expires: Option<String>,
    private: bool,
    /// Whether to fail, and not to keep it private, if it may not go to git.
    shared: bool,
}

pub fn remember(
    ws: &Workspace,
    text: &str,
    source: Option<&str>,
    replaces: Option<&str>,
) -> Result<Remembered> {
    let fact = NewFact {
        text: text.to_owned(),
        source: source.map(str::to_owned),
        replaces: replaces.map(str::to_owned),
        ..NewFact::default()
    };
    add(ws, &fact)
}

pub fn add_fact(ws: &Workspace, fact: &str) -> Result<Remembered> {
    add(ws, &json_argument("fact", fact)?)
}

fn provenance(ws: &Workspace, fact: &NewFact, text: &str) -> Result<Provenance> {
    let mut tags = BTreeSet::new();
    for tag in &fact.tags {
        tags.extend(input::label("a tag", Some(tag))?);
    }
    trigger::check(&fact.triggers)?;
    let mut triggers = Vec::new();
    for trigger in &fact.triggers {
        triggers.extend(input::label("a trigger", Some(trigger))?);
    }
    let expires = fact
        .expires
        .as_deref()
        .map(|typed| Timestamp::parse(ws.host(), typed));
    let provenance = Provenance {
        tags: tags.into_iter().collect(),
        triggers,
        expires: expires.transpose().map_err(|error| error.at("expires"))?,
        ..Provenance::of_caller(ws, text)
    };
    if provenance.has_expired(ws.now()) {
        return Err(Error::input(
            "the expiry has passed already; give a later date",
        ));
    }
    Ok(provenance)
}

fn add(ws: &Workspace, fact: &NewFact) -> Result<Remembered> {
    let text = input::text("the text", &fact.text)?;
    if text.is_empty() {
        return Err(Error::input(
            "there is nothing to remember: the text is empty, or all of it is private",
        ));
    }
    let replaces = fact.replaces.as_deref().map(Id::parse).transpose()?;
    let memory = NewMemory {
        provenance: provenance(ws, fact, &text)?,
        text,
        source: input::label("the source", fact.source.as_deref())?,
        side: if fact.private {
            Side::Private
        } else {
            Side::Shared
        },
        replaces,
        revive: true,
        may_restate: true,
        ..NewMemory::default()
    };
    if fact.shared {
        let labels = memory.source.iter();
        if let Some(why) = objection(ws, &memory.text, &memory.provenance, labels) {
            return Err(Error::input(format!(
                "nothing was saved, since {why}; reword it, or keep it private"
            )));
        }
    }
    ws.require()?;
    match &memory.replaces {
        Some(old) if *old != ws.scope.id(&memory.text) => forget::replace(ws, old, memory.clone()),
        _ => ws.write(|| {
            let mut log = Log::open(ws)?;
            let mut memory = memory.clone();
            // It corrects only the labels, and so is as private as the fact.
            if let Some(own) = &memory.replaces
                && !log.is_shared(own)?
            {
                memory.side = Side::Private;
            }
            let remembered = log.add(memory)?;
            log.commit().map(|()| remembered)
        }),
    }
}

pub fn remember_many(ws: &Workspace, memories: &[u8]) -> Result<RememberedMany> {
    ws.require()?;
    let _lock = ws.lock()?;
    let mut log = Log::open(ws)?;
    let mut totals = RememberedMany::default();
    input::each_object(ws, memories, |mut fields| {
        let text = fields.raw("text")?.ok_or_else(|| fields.missing("text"))?;
        let memory = NewMemory {
            text: input::text("\"text\"", &text)?,
            at: fields.instant(ws, "at")?,
            source: input::label("\"source\"", fields.raw("source")?.as_deref())?,
            reference: input::label("\"ref\"", fields.raw("ref")?.as_deref())?,
            provenance: Provenance::of_caller(ws, &text),
            revive: true,
            ..NewMemory::default()
        };
        fields.finish(ws, &["text", "at", "source", "ref"]);
        if !memory.text.is_empty() {
            let Remembered { id, seq, added } = log.add(memory)?;
            totals.remembered += u64::from(added);
            totals.duplicates += u64::from(!added);
            totals.id = Some(id);
            totals.seq = Some(seq);
        }
        Ok(())
    })?;
    log.commit().map(|()| totals)
}

#[derive(Debug, Serialize)]
pub struct Pinned {
    /// The last of them.
    pub id: Id,
    pub ids: Vec<Id>,
    pub pinned: bool,
}

/// Pins facts, so that they never drop out of the briefing, or unpins them. `ids` has spaces between
/// them, and if one is no fact, nothing changes.
pub fn pin(ws: &Workspace, ids: &str, pinned: bool) -> Result<Pinned> {
    let id = Id::parse(ids.split_whitespace().next_back().unwrap_or(ids))?;
    let ids = ids
        .split_whitespace()
        .map(Id::parse)
        .collect::<Result<Vec<_>>>()?;
    ws.require()?;
    let _lock = ws.lock()?;
    let mut log = Log::open(ws)?;
    for id in &ids {
        if !log.pin(id, pinned)? {
            locate::refuse_global(ws, id)?;
            let message = format!(
                "the log has no fact in force with the ID {id}; `memwit list` shows them, and `memwit remember` adds one"
            );
            return Err(Error::new(ErrorKind::NotFound, message));
        }
    }
    log.commit().map(|()| Pinned { id, ids, pinned })
}
