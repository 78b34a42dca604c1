//! The real guest logic on a simulated host. What was acknowledged must survive any failure, crash
//! and interleaving exactly once, every file must parse, and the next call must succeed.

pub mod instance;
mod model;
mod ops;
mod schedules;
mod sweep;

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use instance::{Crashed, Instance};
use model::Model;
use ops::Op;

use crate::tests::support::Memory;

/// None if the instance crashed.
fn attempt(op: &Op, instance: &Instance) -> Option<crate::base::error::Result<serde_json::Value>> {
    survive(|| op.run(instance))
}

fn survive<T>(call: impl FnOnce() -> T) -> Option<T> {
    match catch_unwind(AssertUnwindSafe(call)) {
        Ok(result) => Some(result),
        Err(panic) if panic.is::<Crashed>() => None,
        Err(panic) => resume_unwind(panic),
    }
}

fn must_succeed(store: &Memory, model: &mut Model, op: &Op) -> Result<(), String> {
    op.run(&Instance::new(store, None))
        .map_err(|error| format!("{op:?} failed with no fault: {error}"))?;
    model.note(op, true);
    Ok(())
}
