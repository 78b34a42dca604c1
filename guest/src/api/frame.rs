//! Every export first records what hooks have left in the inbox, so no call reads past those events.

use crate::base::error::Result;
use crate::base::host::Host;
use crate::jobs::record::deliver;
use crate::storage::call::{self, Answer, Job, Progress, Step};
use crate::storage::workspace::Workspace;

pub fn run<T>(
    host: &dyn Host,
    options: &str,
    export: impl FnOnce(&Workspace) -> Result<T>,
) -> Result<Answer<T>> {
    run_for_anybody(host, options, |ws| {
        ws.require_user().and_then(|()| export(ws))
    })
}

/// Runs an export that is about the whole workspace, and so needs no user where others do.
pub fn run_for_anybody<T>(
    host: &dyn Host,
    options: &str,
    export: impl FnOnce(&Workspace) -> Result<T>,
) -> Result<Answer<T>> {
    call::run(host, options, |ws| {
        deliver(ws);
        export(ws)
    })
}

pub fn run_step<J: Job>(
    host: &dyn Host,
    options: &str,
    cursor: Option<&str>,
    step: impl FnOnce(&Workspace, &mut J) -> Result<Progress>,
) -> Result<Step<J::Outcome>> {
    call::run_step(host, options, cursor, |ws, job| {
        if cursor.is_none() {
            deliver(ws);
        }
        step(ws, job)
    })
}
