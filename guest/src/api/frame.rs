//! What every export does first. It finishes a move and whatever a crash left undone, and records what
//! hooks have left in the inbox, so no call reads past those events.

use memwit_types::{Notices, Options};

use crate::base::error::Result;
use crate::base::host::Host;
use crate::jobs::record::deliver;
use crate::legacy::move_private;
use crate::storage::call::{self, Job, Progress, Step};
use crate::storage::workspace::{WRITE_WAIT_MS, Workspace};

pub fn run<T>(
    host: &dyn Host,
    options: &Options,
    export: impl FnOnce(&Workspace) -> Result<T>,
) -> Result<(T, Notices)> {
    run_for_anybody(host, options, |ws| {
        ws.require_user().and_then(|()| export(ws))
    })
}

/// Runs an export that is about the whole workspace, and so needs no user where others do.
pub fn run_for_anybody<T>(
    host: &dyn Host,
    options: &Options,
    export: impl FnOnce(&Workspace) -> Result<T>,
) -> Result<(T, Notices)> {
    call::run(host, options, |ws| {
        ws.require_settings()?;
        settle(ws)?;
        deliver(ws);
        export(ws)
    })
}

/// Runs an export that records events, which a flaw in the settings must not cost.
pub fn run_recording<T>(
    host: &dyn Host,
    options: &Options,
    export: impl FnOnce(&Workspace) -> Result<T>,
) -> Result<(T, Notices)> {
    call::run(host, options, |ws| {
        ws.require_user()?;
        report_flaw(ws);
        settle(ws)?;
        export(ws)
    })
}

pub fn run_step<J: Job>(
    host: &dyn Host,
    options: &Options,
    cursor: Option<&str>,
    step: impl FnOnce(&Workspace, &mut J) -> Result<Progress>,
) -> Result<(J::Outcome, Step)> {
    call::run_step(host, options, cursor, |ws, job| {
        if J::IS_HOOK {
            report_flaw(ws);
            move_private::for_hook(ws);
            ws.recover(0)?;
        } else {
            ws.require_settings()?;
            settle(ws)?;
        }
        if cursor.is_none() {
            deliver(ws);
        }
        step(ws, job)
    })
}

pub(super) fn settle(ws: &Workspace) -> Result<()> {
    move_private::finish(ws)?;
    ws.recover(WRITE_WAIT_MS)
}

fn report_flaw(ws: &Workspace) {
    if let Some(flaw) = ws.flaw() {
        ws.alert(format!(
            "{flaw}. Until then, memwit records with the defaults"
        ));
    }
}
