//! The `remember` exports.

use std::collections::BTreeSet;

use memwit_types::{NewFact, Pinned, Remembered, RememberedMany};

use crate::base::advice::{LIST, REMEMBER};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::id::Id;
use crate::base::time::Timestamp;
use crate::jobs::forget;
use crate::memory::fact::{Provenance, objection, trigger};
use crate::memory::log::{self, Log, NewMemory, Side};
use crate::memory::view::View;
use crate::recall::{list, locate};
use crate::storage::input;
use crate::storage::workspace::Workspace;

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

pub fn remember(ws: &Workspace, fact: NewFact) -> Result<Remembered> {
    let text = input::text("the text", &fact.text)?;
    if text.is_empty() {
        return Err(Error::input(
            "there is nothing to remember: the text is empty, or all of it is private",
        ));
    }
    let replaces = fact.replaces.as_deref().map(Id::parse).transpose()?;
    let memory = NewMemory {
        provenance: provenance(ws, &fact, &text)?,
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
    if fact.only_new && is_a_fact(ws, &memory.text)? {
        return Err(Error::input(
            "the memory holds that fact already, so nothing was changed",
        ));
    }
    let added = match &memory.replaces {
        Some(old) if *old != ws.scope.id(&memory.text) => forget::replace(ws, old, memory.clone()),
        _ => ws.write(|| {
            let mut log = Log::open(ws)?;
            let mut memory = memory.clone();
            // Such a line corrects only the labels, and so is as private as the fact.
            if let Some(own) = &memory.replaces
                && !log.is_shared(own)?
            {
                memory.side = Side::Private;
            }
            let remembered = log.add(memory)?;
            log.commit().map(|()| remembered)
        }),
    }?;
    Ok(Remembered {
        id: added.id.into(),
        seq: added.seq,
        added: added.added,
    })
}

fn is_a_fact(ws: &Workspace, text: &str) -> Result<bool> {
    let id = ws.scope.id(text);
    let facts = list::facts(&[View::open(ws)?])?;
    Ok(facts.iter().any(|fact| fact.id == id.as_str()))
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
            let log::Remembered { id, seq, added } = log.add(memory)?;
            totals.remembered += u64::from(added);
            totals.duplicates += u64::from(!added);
            totals.id = Some(id.into());
            totals.seq = Some(seq);
        }
        Ok(())
    })?;
    log.commit().map(|()| totals)
}

/// Pins facts, so that they never drop out of the briefing, or unpins them. If one is no fact, nothing changes.
pub fn pin(ws: &Workspace, ids: &[String], pinned: bool) -> Result<Pinned> {
    let last = ids
        .last()
        .ok_or_else(|| Error::input("nothing was named; give the ID of a fact"))?;
    let id = Id::parse(last)?.into();
    let ids = ids
        .iter()
        .map(|id| Id::parse(id))
        .collect::<Result<Vec<_>>>()?;
    ws.require()?;
    let _lock = ws.lock()?;
    let mut log = Log::open(ws)?;
    for id in &ids {
        if !log.pin(id, pinned)? {
            locate::refuse_global(ws, id)?;
            let message = format!(
                "the log has no fact in force with the ID {id}; {LIST} shows them, and {REMEMBER} adds one"
            );
            return Err(Error::new(ErrorKind::NotFound, message));
        }
    }
    let ids = ids.into_iter().map(Into::into).collect();
    log.commit().map(|()| Pinned { id, ids, pinned })
}
