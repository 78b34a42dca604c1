//! The exports that look into a memory and look after it: `inspection`, `upkeep` and `users`.

use crate::runtime::bindings::types;
use crate::{GcRequest, Memwit, PageRequest, Report, Result, SessionRequest};

impl Memwit {
    /// Reads one page of a session's events back.
    pub fn read_session(&self, session: &str, request: &SessionRequest) -> Result<Report> {
        self.report(
            ("inspection", "read-session"),
            (self.caller(), session, request.to_json()),
        )
    }

    /// Lists the notes, agents' files and summaries, or reads the one at `path`.
    pub fn documents(&self, path: Option<&str>) -> Result<Report> {
        let request = serde_json::json!({ "path": path }).to_string();
        self.report(("inspection", "documents"), (self.caller(), request))
    }

    /// Counts what the memory holds, and what happened on each of the last `days` (30).
    pub fn statistics(&self, days: Option<u32>) -> Result<Report> {
        let request = serde_json::json!({ "days": days }).to_string();
        self.report(("inspection", "statistics"), (self.caller(), request))
    }

    /// Pauses recording, or resumes it.
    pub fn pause(&self, paused: bool) -> Result<Report> {
        self.report(("upkeep", "pause"), (self.caller(), paused))
    }

    /// Removes old sessions, and never a fact.
    pub fn gc(&self, request: &GcRequest) -> Result<Report> {
        let job = self.drive::<types::Step>(&[], |usage, _, cursor| {
            self.step(
                usage,
                ("upkeep", "gc"),
                (self.caller(), request.to_json(), cursor),
            )
        });
        Ok(job?.1)
    }

    pub fn list_users(&self, request: &PageRequest) -> Result<Report> {
        self.report(("users", "list-users"), (self.caller(), request.to_json()))
    }

    /// Removes all of a user's files, once their model jobs have ended.
    pub fn erase_user(&self, user: &str) -> Result<Report> {
        self.report(("users", "erase-user"), (self.caller(), user))
    }

    /// Runs [`maintain`](Self::maintain) for shared memory, and for each user who has work due.
    pub fn maintain_all(&self) -> Result<Report> {
        let job = self.drive::<types::Step>(&[], |usage, _, cursor| {
            self.step(usage, ("users", "maintain-all"), (self.caller(), cursor))
        });
        Ok(job?.1)
    }

    /// Gives one page of all that the caller's scope holds.
    pub fn export_memory(&self, request: &PageRequest) -> Result<Report> {
        self.report(
            ("users", "export-memory"),
            (self.caller(), request.to_json()),
        )
    }
}
