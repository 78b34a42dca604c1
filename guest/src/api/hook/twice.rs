//! A client runs the hooks of all its settings and plugins, so one event can arrive from several
//! places. Recording is safe to repeat, but the agent should be told only once.

use serde::{Deserialize, Serialize};

use crate::base::json::to_json;
use crate::base::text::digest;
use crate::base::time::Timestamp;
use crate::clients::Payload;
use crate::storage::workspace::Workspace;

const LOCK: &str = "hook-calls";
const LOCK_WAIT_MS: u32 = 200;
/// A hook has timed out by then.
const SAME_EVENT_MS: i64 = 30_000;
const CALLS_KEPT: usize = 32;

#[derive(Serialize, Deserialize)]
struct Call {
    event: String,
    place: String,
    at: Timestamp,
}

/// Whether a hook installed in another `place` has just claimed this event; if not, claims it. If
/// the claim cannot be stored, the event is better handled twice than never.
pub fn is_taken(ws: &Workspace, payload: &Payload, place: &str) -> bool {
    let path = format!("{}/calls", ws.scope.hook_runs());
    ws.prefetch(&path);
    let Ok(Some(_lock)) = ws.try_lock(LOCK, LOCK_WAIT_MS) else {
        return false;
    };
    let own = Call {
        event: digest(&[&payload.fingerprint(), payload.session.as_str()]),
        place: place.to_owned(),
        at: ws.now(),
    };
    let mut calls: Vec<Call> = ws.read_cache(&path).unwrap_or_default();
    calls.retain(|call| (own.at.millis() - call.at.millis()).abs() < SAME_EVENT_MS);
    if calls
        .iter()
        .any(|call| call.event == own.event && call.place != own.place)
    {
        return true;
    }
    calls.insert(0, own);
    calls.truncate(CALLS_KEPT);
    ws.put_cache(&path, to_json(&calls).as_bytes());
    false
}
