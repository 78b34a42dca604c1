//! What the agent gets to read after other sessions have come and gone.

mod cards;
mod curate;
mod facts;
mod lessons;

use serde_json::{Value, json};

use super::{Claude, fed};
use crate::storage::call::Feed;
use crate::storage::workspace::Workspace;
use crate::tests::support::api;
use crate::tests::support::{Memory, event};

const DAY: i64 = 86_400;

/// Records a person saying `text` in a new session, a day after the last.
fn say(host: &Memory, text: &str) {
    host.wait(DAY);
    host.record(&format!("said{}", host.now.get()), [event("user", text)]);
}

fn list(host: &Memory, request: &Value) -> Vec<Value> {
    host.call(|ws| api::list(ws, &request.to_string())).unwrap()["items"]
        .as_array()
        .unwrap()
        .clone()
}

/// Lists the texts of the facts in force, newest first.
fn facts(host: &Memory) -> Vec<String> {
    list(host, &json!({}))
        .iter()
        .map(|fact| fact["text"].as_str().unwrap().to_owned())
        .collect()
}

fn replay_as(host: &Memory, session: &str, transcript: &Claude) {
    host.now.set(
        "2027-01-06T00:00:00Z"
            .parse::<chrono::DateTime<chrono::Utc>>()
            .unwrap()
            .timestamp_millis(),
    );
    let step = |ws: &Workspace, job: &mut _, feed: &Feed| api::replay(ws, job, Some(session), feed);
    fed(
        host,
        Some(("file.jsonl", transcript.text().as_bytes())),
        step,
    )
    .unwrap();
}
