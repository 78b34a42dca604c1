//! Setting up a [`Memwit`].

use std::fmt;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::clock::{Clock, SystemClock};
use crate::model::Model;
use crate::progress::OnProgress;
use crate::runtime::{Grants, Runtime};
use crate::store::{Directory, Store};
use crate::{Limits, Options, Progress, Result};

/// One workspace, with a method for each export. It is cheap to clone and can be shared between
/// threads. Methods block; every call runs in a fresh sandbox, so a failed one harms no later one.
#[derive(Clone)]
pub struct Memwit {
    pub(crate) runtime: Runtime,
    pub(crate) grants: Grants,
    pub(crate) options: Options,
    pub(crate) on_progress: Option<Arc<OnProgress>>,
}

impl Memwit {
    /// Opens the workspace in the folder `dir`, with the system's clock and no model. The project
    /// is the folder's parent. Nothing is created until [`init`](Self::init).
    pub fn open(dir: impl AsRef<Path>) -> Result<Self> {
        let store = Directory::new(dir);
        let options = store
            .path()
            .parent()
            .map(|root| Options::new().project(root))
            .unwrap_or_default();
        Self::builder(store).options(options).build()
    }

    pub fn builder(store: impl Store + 'static) -> Builder {
        let grants = Grants {
            store: Arc::new(store),
            meaning: usual_meaning_dir().map(Directory::new),
            global: None,
            clock: Arc::new(SystemClock),
            model: None,
            limits: Limits::default(),
            read_only: false,
            user: None,
            confine_to_user: false,
        };
        Builder {
            grants,
            options: Options::new(),
            component: None,
            cache_dir: None,
        }
    }

    /// Returns a handle to the same workspace for another caller. Fields that `options` leaves out
    /// keep their values.
    #[must_use]
    pub fn with_options(&self, options: Options) -> Self {
        let mut other = self.clone();
        other.options.0.extend(options.0);
        other.granted_to_user()
    }

    /// Tells the sandbox who is calling. It must follow every change to the options.
    fn granted_to_user(mut self) -> Self {
        self.grants.user = self.user().map(str::to_owned);
        self
    }

    /// Returns the same workspace, with the facts that the workspace in `dir` keeps for all of a
    /// person's projects. That folder is only read, and never by a call with a `user`.
    #[must_use]
    pub fn with_global_dir(&self, dir: impl AsRef<Path>) -> Self {
        let mut other = self.clone();
        other.grants.global = Some(Directory::alone(dir));
        other
    }

    pub fn has_model(&self) -> bool {
        self.grants.model.is_some()
    }

    /// Returns the user on whose behalf calls are made, if any.
    pub fn user(&self) -> Option<&str> {
        self.options.0.get("user")?.as_str()
    }

    /// Opens another workspace with the same settings, without loading the component again.
    #[must_use]
    pub fn with_store(&self, store: impl Store + 'static) -> Self {
        let mut other = self.clone();
        other.grants.store = Arc::new(store);
        other
    }

    /// Returns a handle to the same workspace that calls `on_progress` between the steps of long
    /// jobs. `Break` cancels the job, which keeps what it has done; see
    /// [`Report::cancelled`](crate::Report::cancelled).
    #[must_use]
    pub fn with_progress(
        &self,
        on_progress: impl Fn(Progress) -> ControlFlow<()> + Send + Sync + 'static,
    ) -> Self {
        Self {
            on_progress: Some(Arc::new(on_progress)),
            ..self.clone()
        }
    }
}

fn usual_meaning_dir() -> Option<PathBuf> {
    let named = std::env::var_os("MEMWIT_MEANING_DIR").filter(|dir| !dir.is_empty());
    named.map(PathBuf::from).or_else(|| {
        let folders = directories::BaseDirs::new()?;
        Some(folders.data_local_dir().join("memwit").join("meaning"))
    })
}

impl fmt::Debug for Memwit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Memwit")
            .field("options", &self.options)
            .finish_non_exhaustive()
    }
}

/// Chooses what a [`Memwit`] runs and what it may reach.
#[must_use]
pub struct Builder {
    grants: Grants,
    options: Options,
    component: Option<Vec<u8>>,
    cache_dir: Option<PathBuf>,
}

impl Builder {
    /// Uses this clock instead of the system's.
    pub fn clock(mut self, clock: impl Clock + 'static) -> Self {
        self.grants.clock = Arc::new(clock);
        self
    }

    /// Without one, summaries are made by extraction.
    pub fn model(mut self, model: impl Model + 'static) -> Self {
        self.grants.model = Some(Arc::new(model));
        self
    }

    pub fn options(mut self, options: Options) -> Self {
        self.options = options;
        self
    }

    pub fn limits(mut self, limits: Limits) -> Self {
        self.grants.limits = limits;
        self
    }

    /// Refuses every change to the store, its caches and locks included.
    pub fn read_only(mut self, read_only: bool) -> Self {
        self.grants.read_only = read_only;
        self
    }

    /// Makes the host itself confine each call with a `user` to that user, whatever the component
    /// tries. Such a call then changes only that user's folder and the count of all users' model
    /// calls, and reads no other user's folder. A call with no `user` is not confined, and must
    /// create the workspace.
    pub fn confine_to_user(mut self, confine: bool) -> Self {
        self.grants.confine_to_user = confine;
        self
    }

    /// Runs this component, in binary form, instead of [`COMPONENT`](crate::COMPONENT).
    pub fn component(mut self, wasm: impl Into<Vec<u8>>) -> Self {
        self.component = Some(wasm.into());
        self
    }

    /// Sets where compiled components are kept, instead of `MEMWIT_CACHE_DIR` or the user's cache
    /// folder. They are native code: never choose a folder that came from somebody else.
    pub fn cache_dir(mut self, dir: impl Into<PathBuf>) -> Self {
        self.cache_dir = Some(dir.into());
        self
    }

    /// Sets where the model of search by meaning is kept, instead of `MEMWIT_MEANING_DIR` or the
    /// user's data folder. With no model there, memory is searched by its words alone.
    pub fn meaning_dir(mut self, dir: impl AsRef<Path>) -> Self {
        self.grants.meaning = Some(Directory::new(dir));
        self
    }

    /// Loads the component, compiling it if the cache does not hold it. The store is not touched.
    pub fn build(self) -> Result<Memwit> {
        let cache_dir = self.cache_dir.as_deref();
        let runtime = match &self.component {
            Some(wasm) => Runtime::new(wasm, cache_dir)?,
            None => Runtime::embedded(cache_dir)?,
        };
        let memwit = Memwit {
            runtime,
            grants: self.grants,
            options: self.options,
            on_progress: None,
        };
        Ok(memwit.granted_to_user())
    }
}
