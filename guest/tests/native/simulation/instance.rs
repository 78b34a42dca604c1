//! One instance's view of the shared store: each import call can be delayed, fail, or be its last.

use std::cell::{Cell, RefCell};

use corosensei::Yielder;

use super::model::tokens_in;
use crate::base::host::*;
use crate::tests::support::{Memory, failure, reply};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// The call fails and does nothing.
    Fail,
    /// The operation takes effect, but reports failure.
    FailAfter,
    /// An append stores half of its bytes and fails.
    Tear,
    /// The process dies just before it.
    Crash,
    /// The process dies in the middle of an append.
    CrashTorn,
    /// The model's reply is garbage.
    Babble,
}

pub const FAULTS: [Fault; 6] = [
    Fault::Fail,
    Fault::FailAfter,
    Fault::Tear,
    Fault::Crash,
    Fault::CrashTorn,
    Fault::Babble,
];

/// What a crashed instance unwinds with.
pub struct Crashed;

pub struct Instance<'a> {
    pub store: &'a Memory,
    /// Lets the scheduler run another instance.
    pub scheduler: Option<&'a Yielder<(), ()>>,
    /// At which call, counting from 0, what goes wrong.
    pub fault: Option<(usize, Fault)>,
    /// Drops every write to the journal: the variant that the sweep must catch.
    pub without_journal: bool,
    pub has_model: bool,
    /// While this is set, the meaning folder has the toy model.
    pub has_meaning: Cell<bool>,
    /// While this is set, somebody else seems to hold the write lock.
    pub is_locked_out: Cell<bool>,
    pub calls: Cell<usize>,
    /// Whether the fault was one that the call at its place could have.
    pub struck: Cell<bool>,
    held: RefCell<Vec<(Area, String)>>,
}

impl<'a> Instance<'a> {
    pub fn new(store: &'a Memory, fault: Option<(usize, Fault)>) -> Self {
        Self {
            store,
            scheduler: None,
            fault,
            without_journal: false,
            has_model: true,
            has_meaning: Cell::new(false),
            is_locked_out: Cell::new(false),
            calls: Cell::new(0),
            struck: Cell::new(false),
            held: RefCell::default(),
        }
    }

    fn pause(&self) {
        if let Some(scheduler) = self.scheduler {
            scheduler.suspend(());
        }
    }

    /// The fault of the call that is about to be made, if it is one of `possible`.
    fn begin(&self, possible: &[Fault]) -> Option<Fault> {
        self.pause();
        let call = self.calls.replace(self.calls.get() + 1);
        let (_, fault) = self.fault.filter(|(at, fault)| {
            *at == call && (possible.contains(fault) || matches!(fault, Fault::Fail | Fault::Crash))
        })?;
        self.struck.set(true);
        if fault == Fault::Crash {
            crash();
        }
        Some(fault)
    }

    fn read<T>(&self, call: impl FnOnce() -> FileResult<T>) -> FileResult<T> {
        self.begin(&[])
            .map_or_else(call, |_| failure(FileFailureKind::Other))
    }

    /// Looks at the store, or at the meaning folder.
    fn look<T>(&self, area: Area, call: impl FnOnce(&Memory) -> FileResult<T>) -> FileResult<T> {
        thread_local!(static MEANING: Memory = crate::tests::meaning::with_model());
        if self.has_meaning.get() && area == Area::Meaning {
            return self.read(|| MEANING.with(call));
        }
        self.read(|| call(self.store))
    }

    fn write<T>(&self, call: impl FnOnce() -> FileResult<T>) -> FileResult<T> {
        match self.begin(&[Fault::FailAfter]) {
            None => call(),
            Some(Fault::FailAfter) => call().and_then(|_| failure(FileFailureKind::Other)),
            Some(_) => failure(FileFailureKind::NoSpace),
        }
    }
}

/// Unwinding releases the locks and writes nothing, as the end of a process does.
fn crash() -> ! {
    std::panic::resume_unwind(Box::new(Crashed))
}

impl Drop for Instance<'_> {
    fn drop(&mut self) {
        assert!(
            std::thread::panicking() || self.held.borrow().is_empty(),
            "a lock outlived its call"
        );
    }
}

impl Files for Instance<'_> {
    fn describe(&self) -> StoreInfo {
        StoreInfo {
            meaning: true,
            ..self.store.describe()
        }
    }

    fn folder_version(&self, area: Area, folder: &str) -> FileResult<Option<String>> {
        self.read(|| self.store.folder_version(area, folder))
    }

    fn stat(&self, area: Area, path: &str) -> FileResult<Option<FileInfo>> {
        self.look(area, |store| store.stat(area, path))
    }

    fn list(&self, area: Area, folder: &str, recursive: bool) -> FileResult<Vec<FileInfo>> {
        self.read(|| self.store.list(area, folder, recursive))
    }

    fn read(
        &self,
        area: Area,
        path: &str,
        offset: u64,
        length: u64,
    ) -> FileResult<(Vec<u8>, FileInfo)> {
        self.look(area, |store| store.read(area, path, offset, length))
    }

    fn put(&self, area: Area, path: &str, data: &[u8], only_if: &Condition) -> FileResult<Written> {
        let path = if self.without_journal && path == "state/journal" {
            "cache/lost"
        } else {
            path
        };
        self.write(|| self.store.put(area, path, data, only_if))
    }

    fn append(
        &self,
        area: Area,
        path: &str,
        data: &[u8],
        only_if: &Condition,
    ) -> FileResult<Written> {
        let Some(fault) = self.begin(&[Fault::FailAfter, Fault::Tear, Fault::CrashTorn]) else {
            return self.store.append(area, path, data, only_if);
        };
        match fault {
            Fault::Fail => {}
            Fault::FailAfter => drop(self.store.append(area, path, data, only_if)),
            _ => drop(
                self.store
                    .append(area, path, &data[..data.len() / 2], only_if),
            ),
        }
        if fault == Fault::CrashTorn {
            crash();
        }
        failure(FileFailureKind::NoSpace)
    }

    fn rename(
        &self,
        area: Area,
        path: &str,
        target_area: Area,
        target: &str,
        only_if: &Condition,
    ) -> FileResult<()> {
        self.write(|| self.store.rename(area, path, target_area, target, only_if))
    }

    fn remove(&self, area: Area, path: &str, only_if: &Condition) -> FileResult<()> {
        self.write(|| self.store.remove(area, path, only_if))
    }

    fn lock(&self, area: Area, name: &str, wait_ms: u32) -> FileResult<bool> {
        assert!(
            !self
                .held
                .borrow()
                .iter()
                .any(|held| *held == (area, name.to_owned())),
            "{name} was taken twice"
        );
        Self::read(self, || {
            let is_patient = wait_ms >= 1000;
            for _ in 0..if is_patient {
                1_000_000
            } else {
                1 + wait_ms / 100
            } {
                if !(self.is_locked_out.get() && name == "write")
                    && self.store.lock(area, name, 0)?
                {
                    self.held.borrow_mut().push((area, name.to_owned()));
                    return Ok(true);
                }
                self.pause();
            }
            assert!(!is_patient, "a deadlock on {name}");
            Ok(false)
        })
    }

    fn unlock(&self, area: Area, name: &str) {
        self.held
            .borrow_mut()
            .retain(|held| *held != (area, name.to_owned()));
        self.store.unlock(area, name);
    }
}

impl Clock for Instance<'_> {
    fn now(&self) -> i64 {
        self.store.now()
    }

    fn utc_offset(&self, at: i64) -> i32 {
        self.store.utc_offset(at)
    }
}

impl Llm for Instance<'_> {
    fn model(&self) -> Option<ModelInfo> {
        self.has_model.then(|| ModelInfo {
            id: "simulated".into(),
            context_tokens: 100_000,
        })
    }

    /// A faithful model: it repeats each token of its input once.
    fn complete(&self, request: &Request) -> Result<Reply, ModelFailure> {
        assert!(
            !self.held.borrow().iter().any(|(_, name)| name == "write"),
            "the write lock is held across a model call"
        );
        let fault = self.begin(&[Fault::Babble]);
        (0..20).for_each(|_| self.pause());
        let ending = if request.job == JobName::Compact {
            " matters"
        } else {
            ""
        };
        let items: String = tokens_in(&request.user)
            .iter()
            .map(|token| format!("- {token}{ending}\n"))
            .collect();
        match fault {
            None if request.job == JobName::Curate => {
                let add = |token: &&str| {
                    format!(r#"{{"op": "add", "text": "{token} lasts", "quote": "mind {token}"}}"#)
                };
                let said = request.user.split("Session:").last().unwrap();
                Ok(reply(&format!(
                    "{}NO_CHANGE",
                    tokens_in(said)
                        .iter()
                        .filter(|token| said.contains(&format!("mind {token}")))
                        .map(add)
                        .collect::<String>()
                )))
            }
            None => Ok(reply(&format!("## Decisions\n{items}- Work goes on"))),
            Some(Fault::Babble) => Ok(reply("Ready when you are!")),
            Some(_) => Err(ModelFailure {
                kind: ModelFailureKind::Unavailable,
                message: "down".into(),
            }),
        }
    }
}
