//! When each hook last ran and what failed, as `status` and `doctor` show it.

use memwit::types::{HookActivity, HookFailure};

pub fn lines(activity: &HookActivity) -> Vec<String> {
    let mut lines = Vec::new();
    for (client, events) in &activity.last_ran {
        for (event, at) in events {
            lines.push(format!("{client} {event} last ran {at}"));
        }
    }
    for HookFailure {
        at,
        client,
        event,
        message,
    } in &activity.failures
    {
        lines.push(format!("{client} {event} failed {at}: {message}"));
    }
    lines
}
