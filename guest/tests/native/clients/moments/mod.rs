//! What arrives unasked after a session has started.

mod prompts;
mod tools;

use serde_json::{Value, json};

use super::{ROOT, fed};
use crate::base::error::ErrorKind;
use crate::storage::call::Feed;
use crate::storage::workspace::Workspace;
use crate::tests::support::api;
use crate::tests::support::{Memory, event};

const DAY: i64 = 86_400;

fn hook_of(host: &Memory, client: &str, session: &str, name: &str, mut fields: Value) -> Value {
    fields["hook_event_name"] = json!(name);
    fields["session_id"] = json!(session);
    fields["cwd"] = json!(ROOT);
    let payload = fields.to_string();
    let step =
        |ws: &Workspace, job: &mut _, feed: &Feed| api::hook(ws, job, client, &payload, feed);
    fed(host, None, step).unwrap().0
}

fn injected(report: &Value) -> String {
    let output: Value =
        serde_json::from_str(report["output"].as_str().unwrap()).unwrap_or_default();
    let text = output["hookSpecificOutput"]["additionalContext"].as_str();
    text.unwrap_or_default().to_owned()
}

fn hook(host: &Memory, session: &str, name: &str, fields: Value) -> String {
    injected(&hook_of(host, "claude-code", session, name, fields))
}

fn start(host: &Memory, session: &str, source: &str) -> String {
    hook(host, session, "SessionStart", json!({"source": source}))
}

fn prompt(host: &Memory, session: &str, text: &str) -> String {
    hook(host, session, "UserPromptSubmit", json!({"prompt": text}))
}

/// Records a conversation in which a person and the agent take turns, and lets a day pass.
fn converse(host: &Memory, session: &str, turns: &[&str]) {
    let speakers = ["user", "assistant"].into_iter().cycle();
    host.record(
        session,
        speakers
            .zip(turns)
            .map(|(speaker, text)| event(speaker, text)),
    );
    host.wait(DAY);
}

/// Builds a workspace with a few days of work, the first of which settled the changelog's format.
fn shop() -> Memory {
    let host = Memory::new();
    converse(
        &host,
        "format",
        &[
            "We need a changelog. What format should it have?",
            "Let me look at what is there. I suggest one paragraph for each release.",
            "No, group the changelog entries under Added and Fixed, with ISO dates.",
            "The changelog now groups its entries under Added and Fixed. Each release has an ISO date.",
        ],
    );
    converse(
        &host,
        "basket",
        &[
            "Round the basket total to whole cents.",
            "The basket total is rounded once, after tax.",
        ],
    );
    converse(
        &host,
        "login",
        &[
            "Why does login redirect twice?",
            "The login form posted to a URL with no trailing slash.",
        ],
    );
    host
}

const CHANGELOG: &str = "Write the changelog entries for this release";

#[test]
fn a_resumed_context_gets_only_what_is_new() {
    let host = shop();
    host.remember("Use pnpm, not npm");
    assert!(start(&host, "now", "startup").contains("pnpm"));
    assert!(prompt(&host, "now", CHANGELOG).contains("ISO"));
    assert_eq!(start(&host, "now", "resume"), "");
    assert_eq!(prompt(&host, "now", CHANGELOG), "");

    host.remember("Never deploy on Fridays");
    let news = start(&host, "now", "resume");
    assert!(
        news.contains("Fridays") && !news.contains("pnpm") && !news.contains("basket"),
        "{news}"
    );
    assert_eq!(start(&host, "now", "resume"), "");
}

#[test]
fn a_session_that_was_never_briefed_or_has_lost_its_notes_gets_all_on_resuming() {
    let host = shop();
    assert!(start(&host, "old", "resume").contains("basket"));
    for source in ["startup", "resume"] {
        let report = hook_of(
            &host,
            "gemini",
            "other",
            "SessionStart",
            json!({"source": source}),
        );
        assert!(injected(&report).contains("basket"), "{source}");
    }
}

#[test]
fn a_compaction_begins_a_new_context() {
    let host = shop();
    assert!(prompt(&host, "now", CHANGELOG).contains("ISO"));
    let told = start(&host, "now", "compact");
    assert!(
        told.contains(CHANGELOG) && !told.contains("basket"),
        "{told}"
    );
    assert!(
        prompt(
            &host,
            "now",
            "Group the changelog entries of this release by ISO date"
        )
        .contains("Added and Fixed")
    );
}

#[test]
fn each_moment_can_be_turned_off() {
    let host = shop();
    host.remember("Never edit src/schema.ts by hand");
    tools::mend(&host, "before");
    let tell = |moment: &str, query: &str| {
        host.wait(1);
        let session = format!("s{}", host.now.get());
        host.context_for(
            "{}",
            json!({"session": session, "moment": moment, "query": query}),
        )
    };
    let moments = [
        ("start", "basket"),
        ("prompt", CHANGELOG),
        ("failure", tools::ERROR),
        ("file", "src/schema.ts"),
    ];
    for (off, _) in moments {
        host.write("config.toml", format!("[context]\nat_{off} = false\n"));
        for (moment, query) in moments {
            assert_eq!(
                tell(moment, query).is_empty(),
                moment == off,
                "{moment} with {off} off"
            );
        }
    }
}

#[test]
fn what_was_injected_is_noted_by_name_and_without_its_words() {
    let host = shop();
    let text = prompt(&host, "now", CHANGELOG);
    let note = host.json("state/injected/now.jsonl");
    assert_eq!(
        (&note["moment"], &note["ids"], &note["bytes"]),
        (&json!("prompt"), &json!(["format"]), &json!(text.len()))
    );
}

#[test]
fn a_wrong_moment_is_an_error_that_names_the_fix() {
    let host = shop();
    for (request, fix) in [
        (
            json!({"moment": "lunch", "session": "s"}),
            "use start, resume",
        ),
        (json!({"moment": "start"}), "needs a session"),
        (
            json!({"moment": "prompt", "session": "s"}),
            "give it as the query",
        ),
    ] {
        let error = host
            .call(|ws| api::context(ws, &api::read(&request.to_string())?))
            .unwrap_err();
        assert_eq!(error.kind, ErrorKind::InvalidInput);
        assert!(error.message.contains(fix), "{}", error.message);
    }
}
