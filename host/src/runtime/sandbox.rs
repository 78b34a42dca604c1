//! The state of one instance: what it was granted, and what it has used.

use std::sync::Arc;
use std::time::{Duration, Instant};

use wasmtime::ResourceLimiter;

use super::bindings::files::Area;
use super::confinement::Confinement;
use crate::clock::Clock;
use crate::limits::{Limit, Limits};
use crate::model::Model;
use crate::store::{Directory, Failure, FailureKind, Files, LockName, Store};
use crate::{Error, ErrorKind, Result};

/// The longest that one step may wait for locks in all, however often it asks.
const LOCK_WAIT: Duration = Duration::from_secs(120);
const MAX_TABLE_ELEMENTS: usize = 100_000;

/// Everything that a component can reach.
#[derive(Clone)]
pub struct Grants {
    pub store: Arc<dyn Store>,
    /// The folder of the packed meaning model; read-only.
    pub meaning: Option<Directory>,
    /// The person's workspace for all projects, which can only be read.
    pub global: Option<Directory>,
    pub clock: Arc<dyn Clock>,
    pub model: Option<Arc<dyn Model>>,
    pub limits: Limits,
    pub read_only: bool,
    /// The `user` of the caller's options.
    pub user: Option<String>,
    pub confine_to_user: bool,
}

impl Grants {
    /// Returns the global area if it is offered. A user is somebody other than its owner.
    pub(super) fn global(&self) -> Option<&Directory> {
        self.global.as_ref().filter(|_| self.user.is_none())
    }

    fn begin(&self, area: Area) -> Result<Box<dyn Files>, Failure> {
        let files = match area {
            Area::Own => Some(self.store.begin()),
            Area::Shared => self.store.split().map(|split| Ok(split.begin_shared())),
            Area::Meaning => self.meaning.as_ref().map(Store::begin),
            Area::Global => self.global().map(Store::begin),
        };
        files
            .ok_or_else(|| Failure::new(FailureKind::Denied, "the host does not offer that area"))?
    }
}

/// What a job has used, carried from step to step.
#[derive(Clone, Copy, Default)]
pub struct Usage {
    pub written_bytes: u64,
    pub model_calls: u32,
}

pub struct Sandbox {
    pub grants: Grants,
    pub confinement: Option<Confinement>,
    /// By [`Area`]. All but the first are opened on their first use.
    areas: [Option<Box<dyn Files>>; 4],
    pub usage: Usage,
    pub locks: Vec<(Area, LockName)>,
    pub lock_wait_left: Duration,
    began: Instant,
    waited: Duration,
    memory_bytes: u64,
}

impl Sandbox {
    pub fn new(grants: &Grants, usage: Usage) -> Result<Self> {
        let confined = grants.user.as_deref().filter(|_| grants.confine_to_user);
        Ok(Self {
            confinement: confined.map(Confinement::to),
            areas: [Some(grants.begin(Area::Own)?), None, None, None],
            grants: grants.clone(),
            usage,
            locks: Vec::new(),
            lock_wait_left: LOCK_WAIT,
            began: Instant::now(),
            waited: Duration::ZERO,
            memory_bytes: 0,
        })
    }

    pub fn files(&mut self, area: Area) -> Result<&mut dyn Files, Failure> {
        Ok(match &mut self.areas[area as usize] {
            Some(files) => &mut **files,
            closed => &mut **closed.insert(self.grants.begin(area)?),
        })
    }

    /// Traps, naming `limit`, unless `within`.
    pub fn require(&self, within: bool, limit: Limit) -> wasmtime::Result<()> {
        if within {
            Ok(())
        } else {
            Err(self.grants.limits.passed(limit).into())
        }
    }

    pub fn check_time(&self) -> wasmtime::Result<()> {
        self.require(
            self.began.elapsed().saturating_sub(self.waited) <= self.grants.limits.time,
            Limit::Time,
        )
    }

    /// Takes a wait for somebody else off the component's own time.
    pub fn excuse(&mut self, waited: Duration) {
        self.waited += waited;
    }
}

impl ResourceLimiter for Sandbox {
    fn memory_growing(
        &mut self,
        current: usize,
        desired: usize,
        _: Option<usize>,
    ) -> wasmtime::Result<bool> {
        // One budget for all of the instance's memories.
        self.memory_bytes = self
            .memory_bytes
            .saturating_add(desired.saturating_sub(current) as u64);
        self.require(
            self.memory_bytes <= self.grants.limits.memory_bytes,
            Limit::Memory,
        )
        .map(|()| true)
    }

    fn table_growing(
        &mut self,
        _: usize,
        desired: usize,
        _: Option<usize>,
    ) -> wasmtime::Result<bool> {
        if desired > MAX_TABLE_ELEMENTS {
            let message =
                format!("the component passed its table limit of {MAX_TABLE_ELEMENTS} elements");
            return Err(Error::new(ErrorKind::Limit, message).into());
        }
        Ok(true)
    }

    fn instances(&self) -> usize {
        32
    }

    fn tables(&self) -> usize {
        16
    }

    fn memories(&self) -> usize {
        4
    }
}
