//! The note of what a session has been told, which keeps anything from arriving twice.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::Moment;
use crate::base::error::Result;
use crate::base::host::Condition;
use crate::base::json::to_json;
use crate::base::name::Name;
use crate::base::time::Timestamp;
use crate::storage::jsonl::{self, Position};
use crate::storage::layout::Scope;
use crate::storage::workspace::Workspace;

/// One injection. It holds names and no text, so a purge has nothing to erase in it.
#[derive(Serialize, Deserialize)]
pub struct Injection {
    pub at: Timestamp,
    pub moment: Moment,
    /// A subagent has a context of its own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    subagent: Option<String>,
    /// Item IDs, session names and commit hashes.
    pub ids: Vec<String>,
    pub bytes: usize,
}

/// Reads everything that a session and its subagents have been told, oldest first.
pub fn injections(ws: &Workspace, scope: &Scope, session: &Name) -> Result<Vec<Injection>> {
    let path = scope.injections(session);
    let mut injections = Vec::new();
    let size = ws.stat(&path)?.map_or(0, |file| file.size);
    jsonl::scan(ws, &path, Position::default(), size, |line| {
        injections.extend(line.parse::<Injection>().ok());
        Ok(true)
    })?;
    Ok(injections)
}

/// What one context has been told since it began.
pub struct Told<'a> {
    ws: &'a Workspace<'a>,
    path: String,
    subagent: Option<&'a str>,
    injections: Vec<Injection>,
    has_past: bool,
}

impl<'a> Told<'a> {
    pub fn open(ws: &'a Workspace<'a>, session: &Name, subagent: Option<&'a str>) -> Result<Self> {
        let mut injections = injections(ws, &ws.scope, session)?;
        injections.retain(|injection| injection.subagent.as_deref() == subagent);
        let start = injections
            .iter()
            .rposition(|injection| injection.moment == Moment::Start);
        injections.drain(..start.unwrap_or(0));
        Ok(Self {
            ws,
            path: ws.scope.injections(session),
            subagent,
            has_past: !injections.is_empty(),
            injections,
        })
    }

    /// Whether the context has had its briefing.
    pub fn is_briefed(&self) -> bool {
        self.injections.iter().any(|injection| {
            matches!(injection.moment, Moment::Start | Moment::Resume) && injection.bytes > 0
        })
    }

    pub fn ids(&self) -> BTreeSet<String> {
        let ids = self.injections.iter().flat_map(|injection| &injection.ids);
        ids.cloned().collect()
    }

    /// Whether `id` was injected at this kind of moment.
    pub fn came_at(&self, moment: Moment, id: &str) -> bool {
        let mut injections = self.at(moment);
        injections.any(|injection| injection.ids.iter().any(|other| other == id))
    }

    pub fn at(&self, moment: Moment) -> impl Iterator<Item = &Injection> {
        let all = self.injections.iter();
        all.filter(move |injection| injection.moment == moment)
    }

    /// Records an injection, and returns whether it did. An empty one matters only if it begins the
    /// context anew.
    pub fn note(&self, moment: Moment, ids: &[String], bytes: usize) -> bool {
        if bytes == 0 && !(moment == Moment::Start && self.has_past) {
            return false;
        }
        let injection = Injection {
            at: self.ws.now(),
            moment,
            subagent: self.subagent.map(str::to_owned),
            ids: ids.to_vec(),
            bytes,
        };
        let line = to_json(&injection) + "\n";
        if let Err(failure) = self
            .ws
            .host()
            .append(&self.path, line.as_bytes(), &Condition::Always)
        {
            self.ws.warn(format!(
                "{} cannot be written, so this may be told again: {}",
                self.path, failure.message
            ));
            return false;
        }
        true
    }
}
