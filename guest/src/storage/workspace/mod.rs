//! One call's view of the workspace: the caller, the config, the files and the locks.

mod apart;
mod changes;
mod files;
mod global_fact;
mod journal;
mod listing;
mod lock;
mod notices;
mod prefetch;
mod progress;
mod settings;
mod sharing;
mod transaction;

use std::cell::{Cell, RefCell};
use std::rc::Rc;

pub use changes::{ActiveFiles, SURVEY_FROM, Stamp, Survey};
pub use files::TextFile;
pub use global_fact::GlobalFact;
pub use lock::{EMBED_LOCK, Lock, WRITE_WAIT_MS};
pub use memwit_types::{Options, Profile};
pub use notices::ChangeKind;
pub use transaction::Transaction;

use memwit_types::Notices;

use crate::base::advice::{self, INIT};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::host::{Area, Host, ModelInfo, WASI_MARKER};
use crate::base::name::Name;
use crate::base::text::{begin_call, clean, one_line, take_alterations};
use crate::base::time::Timestamp;
use crate::storage::areas::Areas;
use crate::storage::config::Config;
use crate::storage::layout;
use crate::storage::layout::{CONFIG, Folder, Scope};

#[derive(Clone)]
pub struct Workspace<'h> {
    host: Rc<Areas<'h>>,
    pub options: Options,
    pub config: Config,
    /// Where this call writes.
    pub scope: Scope,
    /// The caller's agent, if it named one.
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
    /// What is wrong with the settings. Their defaults are in force instead.
    flaw: RefCell<Option<Error>>,
    /// What the person must hear of, even through a hook.
    alerts: RefCell<Vec<String>>,
    /// Whether files that a write would have to see are still in the project's folder.
    is_unmoved: Cell<bool>,
    /// How long the call waits for the write lock, if it is in a hurry.
    patience_ms: Cell<Option<u32>>,
}

impl<'h> Workspace<'h> {
    /// Reads the options and the settings. It creates nothing, and leaves a flaw in the settings for
    /// [`Self::require_settings`] to report.
    pub fn open(host: &'h dyn Host, options: &Options) -> Result<Self> {
        let mut ws = Self::unconfigured(host, options)?;
        for path in [CONFIG, &ws.scope.journal(), &ws.scope.changes()] {
            ws.prefetch(path);
        }
        ws.prefetch_listing(&ws.scope.folder(Folder::Inbox), false);
        ws.load_settings()?;
        ws.guard_bookkeeping();
        Ok(ws)
    }

    /// Finishes whatever a crash left undone, but waits only so long for a change that another has
    /// begun. A reader can go on without it, and a writer meets the same failure at the lock.
    pub fn recover(&self, wait_ms: u32) -> Result<()> {
        if journal::is_waiting(self)?
            && let Err(error) = self.lock_within(wait_ms)
        {
            self.warn(format!("an earlier change is unfinished: {error}"));
        }
        Ok(())
    }

    /// Opens the workspace with the default config and no recovery, for looking at a workspace that
    /// will not open.
    pub fn unconfigured(host: &'h dyn Host, options: &Options) -> Result<Self> {
        advice::address(options.command_line, false);
        GlobalFact::among(options)?;
        let flaw = begin_call(&options.secret_patterns).err().map(Error::input);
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
            host: Rc::new(Areas::new(host)),
            options: options.clone(),
            config: Config::default(),
            scope: Scope::SHARED,
            agent,
            call: Rc::default(),
        };
        ws.refuse_if_wasis()?;
        ws.call.flaw.replace(flaw);
        ws.call.exists.set(ws.is_split());
        match user {
            Some(user) => ws.for_user(user),
            None => Ok(ws),
        }
    }

    /// Fails if the workspace has the WASI command's marker. Only a plain folder can have it.
    fn refuse_if_wasis(&self) -> Result<()> {
        let is_plain = !self.is_split() && !self.reads_ahead();
        if is_plain && matches!(self.host.stat(WASI_MARKER), Ok(Some(_))) {
            let message = "this workspace is memwit-wasi.wasm's, whose locks no other host can see; \
                the command converts it, with: memwit copy FROM TO";
            return Err(Error::new(ErrorKind::Storage, message));
        }
        Ok(())
    }

    /// Returns a view of the same call that writes in `user`'s folder.
    pub fn for_user(&self, user: Name) -> Result<Self> {
        // Another tool's folder, used in place, is named by the ID as it stands. An ID with `+` or
        // `%` could be somebody else's stem.
        let literal = Scope::of_user(user.clone(), user.as_str());
        let is_in_use = user.as_str() != user.stem()
            && !user.as_str().contains(['+', '%'])
            && self.has_folder_in_this_case(&literal)?;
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

    /// Only a file system that ignores case needs the users listed, to show a folder's true name.
    fn has_folder_in_this_case(&self, scope: &Scope) -> Result<bool> {
        let files = self.list(scope.root(), false).unwrap_or_default();
        let Some(file) = files.first() else {
            return Ok(false);
        };
        let in_capitals = file.path.replacen("/users/", "/USERS/", 1);
        if self.stat(&in_capitals)?.is_none() {
            return Ok(true);
        }
        let all = self.list(layout::USERS, true)?;
        Ok(all.iter().any(|entry| scope.owns(&entry.path)))
    }

    /// Returns a view of the same call that writes in shared memory.
    pub fn shared(&self) -> Self {
        Self {
            scope: Scope::SHARED,
            ..self.clone()
        }
    }

    /// Opens one of the host's other areas by itself, with no options and the default settings.
    pub fn in_area(&self, area: Area) -> Self {
        Self {
            host: Rc::new(self.host.alone(area)),
            options: Options::default(),
            config: Config::default(),
            scope: Scope::SHARED,
            agent: None,
            call: Rc::default(),
        }
    }

    /// Returns whether the call is for no user, whichever scope it writes in at the moment.
    pub fn is_owners(&self) -> bool {
        self.options.user.is_none() && self.scope.user().is_none()
    }

    /// Lists the scopes that this call may read: shared memory, then the user's own.
    pub fn scopes(&self) -> Vec<Scope> {
        let mut scopes = vec![Scope::SHARED, self.scope.clone()];
        scopes.dedup();
        scopes
    }

    pub fn host(&self) -> &Areas<'h> {
        &self.host
    }

    /// Returns the host's model if any text may go to it, which is not so of the clients' own.
    pub fn general_model(&self) -> Option<ModelInfo> {
        self.host().model().filter(|model| !model.is_clients())
    }

    pub fn exists(&self) -> Result<bool> {
        if !self.call.exists.get() {
            let has_files = !self.list("", false)?.is_empty()
                || !self
                    .list(&Scope::SHARED.folder(Folder::Notes), false)?
                    .is_empty()
                || !self.list(self.scope.root(), true)?.is_empty();
            self.call.exists.set(has_files);
        }
        Ok(self.call.exists.get())
    }

    /// Returns whether the caller is a user of whom nothing is stored. A job that finds so under
    /// its lock must write nothing, since the user may have been erased after its last step.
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
            format!("there is no workspace here; create one with {INIT}"),
        ))
    }

    pub fn now(&self) -> Timestamp {
        self.local(self.call.now.get().unwrap_or_else(|| self.host.now()))
    }

    /// Pins the clock for the rest of the call, as a replay does; `None` frees it.
    pub fn set_now(&self, now: Option<Timestamp>) {
        self.call.now.set(now.map(Timestamp::millis));
    }

    pub fn local(&self, millis: i64) -> Timestamp {
        Timestamp::local(self.host(), millis)
    }

    /// Returns the project's name for titles.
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
        notices::add(&mut self.call.notices.borrow_mut().warnings, warning.into());
    }

    /// Warns of something that a hook, which shows no warnings, must tell the person too.
    pub fn alert(&self, alert: impl Into<String>) {
        let alert = alert.into();
        self.warn(&alert);
        let mut alerts = self.call.alerts.borrow_mut();
        if !alerts.contains(&alert) {
            alerts.push(alert);
        }
    }

    pub fn take_alerts(&self) -> Vec<String> {
        self.call.alerts.take()
    }

    /// Returns the warnings so far, which the report will have too.
    pub fn warnings(&self) -> Vec<String> {
        self.warn_of_alterations();
        self.call.notices.borrow().warnings.clone()
    }

    pub fn take_notices(&self) -> Notices {
        self.warn_of_alterations();
        self.call.notices.take()
    }

    fn warn_of_alterations(&self) {
        for alteration in take_alterations() {
            self.warn(alteration.to_string());
        }
    }
}
