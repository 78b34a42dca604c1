//! One call's view of the workspace: the caller, the config, the files and the locks.

mod ahead;
mod catalogue;
mod files;
mod journal;
mod lineage;
mod listing;
mod lock;
mod notices;
mod options;
mod progress;
mod roster;
mod sharing;
mod transaction;

use std::cell::{Cell, RefCell};
use std::rc::Rc;

pub use files::TextFile;
pub use lineage::lineage;
pub use listing::Look;
pub use lock::{Lock, WRITE_WAIT_MS};
pub use notices::{Change, ChangeKind, Notices};
pub use options::{GlobalFact, Options, Profile};
pub use roster::{Awake, ROSTER_FROM, Roster};
pub use transaction::Transaction;

use crate::base::advice;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::host::Host;
use crate::base::json::json_argument;
use crate::base::name::Name;
use crate::base::text::{begin_call, clean, one_line, take_alterations};
use crate::base::time::Timestamp;
use crate::storage::config::Config;
use crate::storage::layout::{CONFIG, Folder, Scope};
use crate::storage::{config, layout};

#[derive(Clone)]
pub struct Workspace<'h> {
    host: &'h dyn Host,
    pub options: Options,
    pub config: Config,
    /// This says where this call writes.
    pub scope: Scope,
    /// This is the caller's agent, if it named one.
    pub agent: Option<Name>,
    call: Rc<CallState>,
}

#[derive(Default)]
struct CallState {
    notices: RefCell<Notices>,
    locks: RefCell<Vec<String>>,
    now: Cell<Option<i64>>,
    exists: Cell<bool>,
    is_guarded: Cell<bool>,
    /// This is how long the call waits for the write lock, if it is in a hurry.
    patience_ms: Cell<Option<u32>>,
}

impl<'h> Workspace<'h> {
    /// Reads the options and the config, and finishes whatever a crash left undone. It creates
    /// nothing.
    pub fn open(host: &'h dyn Host, options: &str) -> Result<Self> {
        Self::open_within(host, options, WRITE_WAIT_MS)
    }

    /// Does the same, but waits only so long for a change that another has begun.
    pub fn open_within(host: &'h dyn Host, options: &str, wait_ms: u32) -> Result<Self> {
        let mut ws = Self::unconfigured(host, options)?;
        for path in [CONFIG, &ws.scope.journal(), &ws.scope.roster()] {
            ws.expect(path);
        }
        ws.expect_listing(&ws.scope.folder(Folder::Inbox), false);
        if let Some(file) = ws.read_existing(CONFIG)? {
            let (config, warnings) = config::parse(file.text())?;
            ws.config = config;
            warnings
                .into_iter()
                .for_each(|warning| ws.warn(Error::from(warning).message));
            ws.call.exists.set(true);
        }
        ws.guard_bookkeeping();
        // A reader can go on without it. A writer meets the same failure when it takes the lock.
        if ws.stat(&ws.scope.journal())?.is_some()
            && let Err(error) = ws.lock_within(wait_ms)
        {
            ws.warn(format!("an earlier change is unfinished: {error}"));
        }
        Ok(ws)
    }

    /// Opens it with the default config and no recovery, for looking at a workspace that will not
    /// open.
    pub fn unconfigured(host: &'h dyn Host, options: &str) -> Result<Self> {
        let options: Options = json_argument("options", options)?;
        begin_call(&options.secret_patterns).map_err(Error::input)?;
        let agent = options
            .agent
            .as_deref()
            .map(|name| Name::new("agent", name))
            .transpose()?;
        let user = options
            .user
            .as_deref()
            .map(|name| Name::new("user", name))
            .transpose()?;
        let ws = Self {
            host,
            options,
            config: Config::default(),
            scope: Scope::SHARED,
            agent,
            call: Rc::default(),
        };
        match user {
            Some(user) => ws.for_user(user),
            None => Ok(ws),
        }
    }

    /// Gives the same call, writing in `user`'s folder.
    pub fn for_user(&self, user: Name) -> Result<Self> {
        // Another tool's folder, used in place, is named by the ID as it stands. Only the listing
        // of its parent shows its true case, and an ID with `+` or `%` could be somebody else's
        // stem.
        let literal = Scope::of_user(user.clone(), user.as_str());
        let is_in_use = user.as_str() != user.stem()
            && !user.as_str().contains(['+', '%'])
            && self
                .list(&literal.folder(Folder::Notes), false)
                .is_ok_and(|files| !files.is_empty())
            && self
                .list(layout::USERS, true)?
                .iter()
                .any(|entry| literal.owns(&entry.path));
        let scope = if is_in_use {
            literal
        } else {
            Scope::of_user(user.clone(), user.stem())
        };
        Ok(Self {
            scope,
            ..self.clone()
        })
    }

    /// Gives the same call, writing in shared memory.
    pub fn shared(&self) -> Self {
        Self {
            scope: Scope::SHARED,
            ..self.clone()
        }
    }

    /// Gives what this call may read: shared memory, then the user's own.
    pub fn scopes(&self) -> Vec<Scope> {
        let mut scopes = vec![Scope::SHARED, self.scope.clone()];
        scopes.dedup();
        scopes
    }

    pub fn host(&self) -> &'h dyn Host {
        self.host
    }

    pub fn exists(&self) -> Result<bool> {
        if !self.call.exists.get() {
            self.call
                .exists
                .set(!self.list("", false)?.is_empty() || !self.list("", true)?.is_empty());
        }
        Ok(self.call.exists.get())
    }

    /// Says whether the caller is a user of whom nothing is stored. A job that finds so under its lock
    /// must write nothing, since the user may have been erased after its last step.
    pub fn is_erased(&self) -> Result<bool> {
        Ok(self.scope.user().is_some() && self.list(self.scope.root(), true)?.is_empty())
    }

    /// Fails if the host has said that every call is for a user, and this one names none.
    pub fn require_user(&self) -> Result<()> {
        if self.options.require_user && self.scope.user().is_none() {
            return Err(Error::input(
                "this call names no user, and require_user is on; give the user's ID in the options",
            ));
        }
        Ok(())
    }

    /// Notes that this call has brought the workspace into being.
    pub fn mark_exists(&self) {
        self.call.exists.set(true);
    }

    pub fn require(&self) -> Result<()> {
        if self.exists()? {
            return Ok(());
        }
        Err(Error::new(
            ErrorKind::NoWorkspace,
            "there is no workspace here; create one with `memwit init`",
        ))
    }

    pub fn now(&self) -> Timestamp {
        self.local(self.call.now.get().unwrap_or_else(|| self.host.now()))
    }

    /// Pins the clock for the rest of the call, as a replay does; None frees it.
    pub fn set_now(&self, now: Option<Timestamp>) {
        self.call.now.set(now.map(Timestamp::millis));
    }

    pub fn local(&self, millis: i64) -> Timestamp {
        Timestamp::local(self.host, millis)
    }

    /// Gives the project's name for titles.
    pub fn project_name(&self) -> String {
        let root = self.options.project_root.as_deref();
        let folder = root.and_then(|root| root.rsplit(['/', '\\']).find(|part| !part.is_empty()));
        one_line(&clean(
            self.options
                .project_name
                .as_deref()
                .or(folder)
                .unwrap_or("project"),
        ))
    }

    pub fn warn(&self, warning: impl Into<String>) {
        let mut warning = warning.into();
        if !self.options.command_line {
            warning = advice::for_library(&warning);
        }
        self.call.notices.borrow_mut().warn(warning);
    }

    pub fn changed(&self, change: Change) {
        self.call.notices.borrow_mut().changed(change);
    }

    pub fn take_notices(&self) -> Notices {
        for alteration in take_alterations() {
            self.warn(alteration.to_string());
        }
        self.call.notices.take()
    }
}
