//! The thread that makes running components look at their time limit. It sleeps when none runs.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread::{self, Thread};
use std::time::Duration;

use wasmtime::Engine;

use crate::{Error, ErrorKind, Result};

const TICK: Duration = Duration::from_millis(50);

static RUNNING: AtomicUsize = AtomicUsize::new(0);

/// Keeps the epoch advancing while it lives.
pub struct Ticking(());

/// `engine` is the process's one engine.
pub fn start(engine: &Engine) -> Result<Ticking> {
    static THREAD: OnceLock<Result<Thread>> = OnceLock::new();
    let thread = THREAD.get_or_init(|| {
        let engine = engine.clone();
        let spawned = thread::Builder::new()
            .name("memwit-ticker".into())
            .spawn(move || tick(&engine));
        let failed =
            |error| Error::new(ErrorKind::Other, format!("cannot start a thread: {error}"));
        spawned
            .map(|handle| handle.thread().clone())
            .map_err(failed)
    });
    let thread = thread.as_ref().map_err(Error::clone)?;
    if RUNNING.fetch_add(1, Ordering::SeqCst) == 0 {
        thread.unpark();
    }
    Ok(Ticking(()))
}

fn tick(engine: &Engine) {
    loop {
        thread::sleep(TICK);
        engine.increment_epoch();
        if RUNNING.load(Ordering::SeqCst) == 0 {
            thread::park();
        }
    }
}

impl Drop for Ticking {
    fn drop(&mut self) {
        RUNNING.fetch_sub(1, Ordering::SeqCst);
    }
}
