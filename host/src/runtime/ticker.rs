//! The thread that makes running components look at their time limit. It ends when none runs.
//!
//! The ticker takes no lock and is tied to its process ID, so a forked child starts one of its own.

use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering::SeqCst};
use std::time::Duration;
use std::{process, thread};

use wasmtime::Engine;

use crate::{Error, ErrorKind, Result};

const TICK: Duration = Duration::from_millis(50);
const NOBODY: u32 = 0;

static RUNNING: AtomicUsize = AtomicUsize::new(0);
/// The process in which the thread runs.
static OWNER: AtomicU32 = AtomicU32::new(NOBODY);

/// Keeps the epoch advancing while it lives.
pub struct Ticking(());

/// `engine` is the process's one engine.
pub fn start(engine: &Engine) -> Result<Ticking> {
    RUNNING.fetch_add(1, SeqCst);
    let ticking = Ticking(());
    if claim() {
        let engine = engine.clone();
        let thread = thread::Builder::new().name("memwit-ticker".into());
        thread.spawn(move || tick(&engine)).map_err(|error| {
            OWNER.store(NOBODY, SeqCst);
            Error::new(ErrorKind::Other, format!("cannot start a thread: {error}"))
        })?;
    }
    Ok(ticking)
}

/// Claims the ticker for this process. Returns true if the process had no ticker thread, in which
/// case the caller must be or start one.
fn claim() -> bool {
    let process = process::id();
    OWNER.swap(process, SeqCst) != process
}

fn tick(engine: &Engine) {
    loop {
        thread::sleep(TICK);
        engine.increment_epoch();
        if RUNNING.load(SeqCst) == 0 {
            OWNER.store(NOBODY, SeqCst);
            // A call that began since the first look may have counted on this thread.
            if RUNNING.load(SeqCst) == 0 || !claim() {
                return;
            }
        }
    }
}

impl Drop for Ticking {
    fn drop(&mut self) {
        RUNNING.fetch_sub(1, SeqCst);
    }
}
