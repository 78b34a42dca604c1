//! The state of one instance: what it was granted, and what it has used.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use wasmtime::ResourceLimiter;

use crate::clock::Clock;
use crate::limits::{Limit, Limits};
use crate::model::Model;
use crate::store::{Directory, Files, LockName, Store};
use crate::{Error, ErrorKind, Result};

/// This is the most that one step may wait for locks, however often it asks.
const LOCK_WAIT: Duration = Duration::from_secs(120);
const MAX_TABLE_ELEMENTS: usize = 100_000;

/// This is everything that a component can reach.
#[derive(Clone)]
pub struct Grants {
    pub store: Arc<dyn Store>,
    /// This is the folder of the packed meaning model, which can only be read.
    pub meaning: Option<Directory>,
    pub clock: Arc<dyn Clock>,
    pub model: Option<Arc<dyn Model>>,
    pub limits: Limits,
    pub read_only: bool,
}

/// This is what a job has used, carried from step to step.
#[derive(Clone, Copy, Default)]
pub struct Usage {
    pub written_bytes: u64,
    pub model_calls: u32,
}

pub struct Sandbox {
    pub grants: Grants,
    pub files: Box<dyn Files>,
    /// This is opened on its first use.
    pub meaning_files: Option<Box<dyn Files>>,
    pub usage: Usage,
    pub locks: HashSet<LockName>,
    pub lock_wait_left: Duration,
    began: Instant,
    waited: Duration,
    memory_bytes: u64,
}

impl Sandbox {
    pub fn new(grants: &Grants, usage: Usage) -> Result<Self> {
        Ok(Self {
            files: grants.store.begin()?,
            meaning_files: None,
            grants: grants.clone(),
            usage,
            locks: HashSet::new(),
            lock_wait_left: LOCK_WAIT,
            began: Instant::now(),
            waited: Duration::ZERO,
            memory_bytes: 0,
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
