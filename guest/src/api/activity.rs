//! When each hook last ran, and what went wrong, for `status` and `doctor`.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::base::text::{clean, one_line};
use crate::base::time::Timestamp;
use crate::storage::layout::HOOK_FAILURES;
use crate::storage::workspace::Workspace;

const FAILURES_SHOWN: usize = 10;
const FAILURE_BYTES: u64 = 64 << 10;

#[derive(Debug, Default, Serialize)]
pub struct Activity {
    /// This is keyed by client, then by event.
    pub last_ran: BTreeMap<String, BTreeMap<String, Timestamp>>,
    /// The newest comes first.
    pub failures: Vec<Failure>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Failure {
    pub at: Timestamp,
    pub client: String,
    pub event: String,
    pub message: String,
}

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

pub fn activity(ws: &Workspace) -> Activity {
    let mut activity = Activity::default();
    let plain = |text: &str| one_line(&clean(text));
    for entry in ws.list(&ws.scope.hook_runs(), false).unwrap_or_default() {
        if let (Some((client, event)), Some(at)) = (
            entry.file_name().split_once('.'),
            ws.read_cache(&entry.path),
        ) {
            activity
                .last_ran
                .entry(plain(client))
                .or_default()
                .insert(plain(event), at);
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
    activity.failures.extend(failures.take(FAILURES_SHOWN).map(
        |Failure {
             at,
             client,
             event,
             message,
         }| {
            Failure {
                at,
                client: plain(&client),
                event: plain(&event),
                message: plain(&message),
            }
        },
    ));
    activity
}
