//! Where things live: in shared memory at the root, or in one user's folder.

use crate::host::Entry;
use crate::id::Id;
use crate::names::Name;
use crate::{Result, Workspace};

const USERS: &str = "memory/users";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Scope {
    user: Option<Name>,
    /// Empty, or the user's folder and a slash.
    prefix: String,
}

impl Scope {
    pub const SHARED: Self = Self { user: None, prefix: String::new() };

    pub(super) fn of_user(ws: &Workspace, user: Name) -> Result<Self> {
        let mut prefix = format!("{USERS}/{}/", user.stem());
        // Another tool's folder, used in place, is named by the ID as it stands. Only the listing of
        // its parent shows its true case, and an ID with `+` or `%` could be somebody else's stem.
        let literal = format!("{USERS}/{user}/");
        if literal != prefix
            && !literal.contains(['+', '%'])
            && ws.list(literal.trim_end_matches('/'), false).is_ok_and(|files| !files.is_empty())
            && ws.list(USERS, true)?.iter().any(|entry| entry.path.starts_with(&literal))
        {
            prefix = literal;
        }
        Ok(Self { user: Some(user), prefix })
    }

    /// The scope that `path` lies in.
    pub fn of_path(path: &str) -> Self {
        let inside = path.strip_prefix(USERS).and_then(|rest| rest.strip_prefix('/'));
        inside.and_then(|rest| rest.split_once('/')).map_or(Self::SHARED, |(stem, _)| Self {
            user: Some(Name::from_stem(stem)),
            prefix: format!("{USERS}/{stem}/"),
        })
    }

    pub fn user(&self) -> Option<&Name> {
        self.user.as_ref()
    }

    pub fn id(&self, text: &str) -> Id {
        Id::of(self.user(), text)
    }

    pub fn path(&self, relative: &str) -> String {
        format!("{}{relative}", self.prefix)
    }

    /// The inverse of [`Self::path`].
    pub fn relative<'a>(&self, path: &'a str) -> &'a str {
        path.strip_prefix(&self.prefix).unwrap_or(path)
    }

    pub fn main_notes(&self) -> String {
        self.path("MEMORY.md")
    }

    /// The folder of the daily notes.
    pub fn notes_folder(&self) -> &str {
        if self.user.is_some() { self.prefix.trim_end_matches('/') } else { "memory" }
    }

    pub fn daily_notes(&self, date: &str) -> String {
        format!("{}/{date}.md", self.notes_folder())
    }

    pub fn agent_file(&self, agent: &Name) -> String {
        self.path(&format!("agents/{}_agent.md", agent.stem()))
    }

    pub fn session_file(&self, session: &Name) -> String {
        self.path(&format!("sessions/{}.jsonl", session.stem()))
    }

    pub fn log_file(&self) -> String {
        self.path("log/memories.jsonl")
    }

    /// Every file of this scope that can hold a memory, in path order: all but config, state and caches.
    pub fn memory_files(&self, ws: &Workspace) -> Result<Vec<Entry>> {
        let mut files = Vec::new();
        if self.user.is_some() {
            files = ws.list(self.notes_folder(), true)?;
            files.retain(|entry| {
                !["state/", "cache/"].iter().any(|folder| self.relative(&entry.path).starts_with(folder))
            });
        } else {
            files.extend(ws.stat(&self.main_notes())?);
            for folder in ["agents", "flushes", "log", "memory", "sessions"] {
                files.extend(ws.list(folder, true)?);
            }
            files.retain(|entry| Self::of_path(&entry.path).user.is_none());
        }
        files.retain(|entry| self.relative(&entry.path) != "agents/README.md");
        Ok(files)
    }
}
