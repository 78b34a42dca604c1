//! When each hook last ran and what failed, as `status` and `doctor` show it.

use serde_json::Value;

use super::{items, text};

pub fn describe(hooks: &Value) -> Vec<String> {
    let mut lines = Vec::new();
    for (client, events) in hooks["last_ran"].as_object().into_iter().flatten() {
        let ran = |(event, at)| format!("{client} {event} last ran {}", text(at));
        lines.extend(events.as_object().into_iter().flatten().map(ran));
    }
    for failure in items(&hooks["failures"]) {
        let [client, event, at, message] =
            ["client", "event", "at", "message"].map(|key| text(&failure[key]));
        lines.push(format!("{client} {event} failed {at}: {message}"));
    }
    lines
}
