//! When each hook last ran, and what went wrong, for `status` and `doctor`.

use std::collections::BTreeMap;

use memwit_types::{HookActivity, HookFailure};

use crate::base::text::{clean, one_line};
use crate::base::time::Timestamp;
use crate::storage::layout::HOOK_FAILURES;
use crate::storage::workspace::Workspace;

const FAILURES_SHOWN: usize = 10;
const FAILURE_BYTES: u64 = 64 << 10;

pub fn path_of(ws: &Workspace, client: &str, event: &str) -> String {
    format!("{}/{client}.{event}", ws.scope.hook_runs())
}

/// Notes the run to the minute, since tool calls come in bursts and replacing a file is a tenth of
/// a hook's time.
pub fn note(ws: &Workspace, client: &str, event: &str) {
    let path = path_of(ws, client, event);
    let now = ws.now();
    let age = ws
        .read_cache::<Timestamp>(&path)
        .map(|noted| now.millis() - noted.millis());
    if !age.is_some_and(|age| (0..60_000).contains(&age)) {
        ws.put_cache(&path, format!("\"{}\"", now.to_seconds()).as_bytes());
    }
}

pub fn activity(ws: &Workspace) -> HookActivity {
    let mut last_ran = BTreeMap::<String, Vec<(String, String)>>::new();
    let plain = |text: &str| one_line(&clean(text));
    for entry in ws.list(&ws.scope.hook_runs(), false).unwrap_or_default() {
        if let (Some((client, event)), Some(at)) = (
            entry.file_name().split_once('.'),
            ws.read_cache::<Timestamp>(&entry.path),
        ) {
            let runs = last_ran.entry(plain(client)).or_default();
            runs.push((plain(event), at.into()));
        }
    }
    // What cannot be read here must not keep `doctor` from running.
    let size = ws
        .stat(HOOK_FAILURES)
        .ok()
        .flatten()
        .map_or(0, |entry| entry.size);
    let read = ws.read_range(
        HOOK_FAILURES,
        size.saturating_sub(FAILURE_BYTES),
        FAILURE_BYTES,
    );
    let bytes = read
        .ok()
        .flatten()
        .map(|(bytes, _)| bytes)
        .unwrap_or_default();
    let failures = bytes
        .rsplit(|&byte| byte == b'\n')
        .filter_map(|line| serde_json::from_slice(line).ok());
    let cleaned = |failure: HookFailure| {
        Some(HookFailure {
            at: Timestamp::from_rfc3339(&failure.at)?.into(),
            client: plain(&failure.client),
            event: plain(&failure.event),
            message: plain(&failure.message),
        })
    };
    HookActivity {
        last_ran: last_ran.into_iter().collect(),
        failures: failures.filter_map(cleaned).take(FAILURES_SHOWN).collect(),
    }
}
