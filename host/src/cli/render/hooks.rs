//! When each hook last ran and what failed, as `status` and `doctor` show it.

use std::collections::BTreeMap;

use serde::Deserialize;

#[derive(Deserialize)]
pub struct Activity {
    last_ran: BTreeMap<String, BTreeMap<String, String>>,
    failures: Vec<Failure>,
}

#[derive(Deserialize)]
struct Failure {
    at: String,
    client: String,
    event: String,
    message: String,
}

impl Activity {
    pub fn lines(&self) -> Vec<String> {
        let mut lines = Vec::new();
        for (client, events) in &self.last_ran {
            lines.extend(
                events
                    .iter()
                    .map(|(event, at)| format!("{client} {event} last ran {at}")),
            );
        }
        for Failure {
            at,
            client,
            event,
            message,
        } in &self.failures
        {
            lines.push(format!("{client} {event} failed {at}: {message}"));
        }
        lines
    }
}
