//! Looking into a memory and steering it: reasons, undo, pauses and retention.

use serde_json::{Value, json};

use crate::base::error::ErrorKind;
use crate::base::host::Area;
use crate::tests::support::api;
use crate::tests::support::{Memory, OPTIONS, call_as, event, key};

const DAY: i64 = 86_400;
const RULE: &str = "Always round fines down.";

fn listed(host: &Memory, request: &Value) -> Value {
    host.call(|ws| api::list(ws, &request.to_string())).unwrap()
}

fn field(listing: &Value, name: &str) -> Value {
    listing["items"]
        .as_array()
        .unwrap()
        .iter()
        .map(|item| item[name].clone())
        .collect()
}

fn work(host: &Memory, name: &str, file: &str) {
    let asked = json!({"kind": "user", "text": format!("Tidy the code in {name}"), "branch": file});
    host.record(name, [asked, event("file", file)]);
}

#[test]
fn every_line_of_a_briefing_has_its_reason_and_so_has_what_was_left_out() {
    let host = Memory::new();
    host.record("monday", [event("user", RULE)]);
    let pinned = host.remember("Tills run Debian");
    host.call(|ws| api::pin(ws, &pinned, true)).unwrap();
    host.write(
        "MEMORY.md",
        format!("- A short note\n- {}\n", "A long note. ".repeat(200)),
    );
    let request = serde_json::from_value(json!({"explain": true, "budget": 900})).unwrap();
    let report = host.call(|ws| api::context(ws, &request)).unwrap();
    assert_eq!(
        field(&report, "source"),
        json!(["notes", "facts", "facts", "cards"])
    );
    assert_eq!(
        report["content"].as_str().unwrap().matches("\n- ").count(),
        4
    );
    assert_eq!(report["items"][1]["why"], "It is pinned.");
    assert_eq!(report["items"][2]["path"], "log/private.jsonl");
    assert!(
        report["left_out"][0]["why"]
            .as_str()
            .unwrap()
            .contains("budget_bytes")
    );
}

#[test]
fn an_edit_a_share_and_a_forget_can_each_be_undone() {
    let host = Memory::new();
    host.record(
        "monday",
        [json!({"kind": "user", "text": "Always use tabs in this package.", "folder": "web"})],
    );
    let id = listed(&host, &json!({}))["items"][0]["id"].take();
    host.call(|ws| api::pin(ws, id.as_str().unwrap(), true))
        .unwrap();
    let state = || {
        let facts = listed(&host, &json!({}));
        json!(["text", "folder", "pinned", "shared"].map(|name| field(&facts, name)))
    };
    let before = state();
    let edit = |text: &str, old: &Value| {
        host.wait(1);
        let fact = json!({"text": text, "replaces": old, "private": true});
        host.call(|ws| api::add_fact(ws, &fact.to_string()))
            .unwrap()["id"]
            .take()
    };
    let edited = edit("Always use spaces.", &id);
    assert_eq!(
        state(),
        json!([["Always use spaces."], ["web"], [true], [false]])
    );
    edit("Always use tabs in this package.", &edited);
    assert_eq!(state(), before);

    let ids = json!({"ids": [id]}).to_string();
    host.call(|ws| api::share(ws, &ids)).unwrap();
    let shared = state();
    host.call(|ws| api::forget_many(ws, &ids)).unwrap();
    host.wait(1);
    host.call(|ws| api::restore(ws, &ids)).unwrap();
    assert_eq!(state(), shared);
    host.call(|ws| api::share(ws, &json!({"ids": [id], "undo": true}).to_string()))
        .unwrap();
    assert_eq!(
        (state(), host.text("log/memories.jsonl")),
        (before, String::new())
    );

    host.call(|ws| api::forget(ws, id.as_str().unwrap(), true))
        .unwrap();
    assert_eq!(
        host.call(|ws| api::restore(ws, &ids)).unwrap_err().kind,
        ErrorKind::NotFound
    );
}

#[test]
fn a_session_is_read_back_in_pages_with_its_quote_snapshots_and_injections() {
    let host = Memory::new();
    let fact = host.remember("Tills run Debian");
    host.context_for(OPTIONS, json!({"session": "monday", "moment": "start"}));
    host.record(
        "monday",
        (0..30).map(|n| event("assistant", &format!("Step {n}"))),
    );
    host.record(
        "monday",
        [
            event("user", &format!("Good. {RULE}")),
            event("user", "My PIN is on a note"),
        ],
    );
    host.record(
        "helper",
        [json!({"kind": "user", "text": "Look around", "parent": "monday"})],
    );
    for session in ["monday", "helper"] {
        host.job(|ws, job| api::flush(ws, job, session, None))
            .unwrap();
    }
    let read = |request: Value| {
        host.call(|ws| api::read_session(ws, "monday", &request.to_string()))
            .unwrap()
    };
    let last = read(json!({"from": 31}))["events"][0]["id"].take();
    host.call(|ws| api::forget(ws, last.as_str().unwrap(), false))
        .unwrap();

    let first = read(json!({"limit": 20}));
    assert_eq!(
        json!([first["total"], first["next"], first["subagents"]]),
        json!([32, 20, ["helper"]])
    );
    assert_eq!(first["snapshots"].as_array().unwrap().len(), 1);
    assert_eq!(
        first["injections"][0]["items"],
        json!([{"id": fact, "text": "Tills run Debian"}])
    );
    let rest = read(json!({"from": first["next"]}));
    assert_eq!(
        json!([rest["events"][0]["line"], rest["next"]]),
        json!([21, null])
    );
    assert!(!rest.to_string().contains("PIN"));
    let rule = listed(&host, &json!({"origin": "inferred"}))["items"][0]["id"].take();
    assert_eq!(read(json!({"around": rule}))["quoted"], 31);
}

#[test]
fn sessions_are_listed_by_day_branch_file_and_words_however_old() {
    let host = Memory::new();
    for n in 0..130 {
        work(
            &host,
            &format!("s{n}"),
            ["src/a.rs", "src/b.rs"][usize::from(n % 65 != 1)],
        );
        host.wait(DAY);
    }
    let names = |mut request: Value| {
        request["kind"] = json!("session");
        field(&listed(&host, &request), "id")
    };
    assert_eq!(names(json!({"cursor": "128"})), json!(["s1", "s0"]));
    assert_eq!(names(json!({"file": "a.rs"})), json!(["s66", "s1"]));
    assert_eq!(
        names(json!({"branch": "src/a.rs", "until": "2026-03-20"})),
        json!(["s1"])
    );
    assert_eq!(names(json!({"text": "tidy s3"})), json!(["s3"]));
    assert_eq!(
        listed(&host, &json!({"kind": "session", "limit": 1}))["total"],
        130
    );
    let figures = host
        .call(|ws| api::statistics(ws, r#"{"days": 2}"#))
        .unwrap();
    assert_eq!(
        json!([
            figures["sessions"],
            figures["days"][0]["sessions"],
            figures["days"][1]["sessions"]
        ]),
        json!([130, 1, 0])
    );
}

#[test]
fn documents_are_only_notes_agent_files_and_summaries() {
    let host = Memory::new();
    host.write(
        "MEMORY.md",
        "# Shop\n- Opens at nine\n- <private>The safe is in the cellar</private>\n",
    );
    let read = |path: &str| host.call(|ws| api::read_document(ws, path.to_owned()));
    let notes = read("MEMORY.md").unwrap();
    assert!(
        field(&notes, "text") == json!(["Opens at nine"]) && !notes.to_string().contains("cellar")
    );
    call_as(&host, r#"{"user": "ana"}"#, api::init).unwrap();
    for path in ["config.toml", "memory/users/ana/MEMORY.md", "../MEMORY.md"] {
        assert_eq!(read(path).unwrap_err().kind, ErrorKind::NotFound);
    }
}

#[test]
fn what_happens_in_a_pause_is_never_recorded() {
    let host = Memory::new();
    host.call(|ws| api::pause(ws, true)).unwrap();
    host.wait(60);
    let during = host.call(|ws| Ok(json!({"at": ws.now()}))).unwrap()["at"].take();
    let said = json!({"kind": "user", "text": RULE, "at": during});
    let report = host.record("s", [said.clone()]);
    assert!(report["recorded"] == 0 && report["warnings"].to_string().contains("paused"));
    assert!(host.call(api::status).unwrap()["paused"].is_string());
    host.wait(60);
    host.call(|ws| api::pause(ws, false)).unwrap();
    assert_eq!(
        host.record("s", [said, event("user", "Carry on")])["recorded"],
        1
    );
    assert_eq!(host.holding("round fines"), [""; 0]);
}

#[test]
fn old_sessions_go_only_when_asked_and_their_facts_stay() {
    let host = Memory::new();
    host.record(
        "old",
        [
            event("user", RULE),
            event("user", "The walrus is in the lobby"),
        ],
    );
    host.job(|ws, job| api::flush(ws, job, "old", None))
        .unwrap();
    host.compress(true);
    host.write("memory/2026-03-14.md", "- A note of that day\n");
    host.wait(40 * DAY);
    work(&host, "new", "src/a.rs");
    host.job(api::maintain).unwrap();
    let gc = |request: Value| {
        host.job(|ws, job| api::gc(ws, job, &request.to_string()))
            .unwrap()
    };
    let before = host.durable();
    assert_eq!(gc(json!({}))["days"], Value::Null);
    assert_eq!(gc(json!({"days": 50}))["files"], 0);
    assert_eq!(gc(json!({"days": 30, "dry_run": true}))["sessions"], 1);
    assert_eq!(host.durable(), before);

    host.write("config.toml", "[retention]\ndays = 30\n");
    host.job(api::maintain).unwrap();
    assert!(
        host.durable()
            .values()
            .all(|bytes| !String::from_utf8_lossy(bytes).contains("walrus"))
    );
    assert_eq!(
        field(&listed(&host, &json!({"kind": "session"})), "id"),
        json!(["new"])
    );
    assert!(host.context().contains(RULE) && host.bytes("memory/2026-03-14.md").is_some());
}

#[test]
fn the_global_area_gives_its_facts_to_the_owner_and_to_no_user() {
    let global = Memory::new();
    let me = r#"{"user": "me"}"#;
    for text in ["Answer in British English", "Indent with tabs"] {
        let line = json!({"text": text}).to_string();
        call_as(&global, me, |ws| api::remember_many(ws, line.as_bytes())).unwrap();
    }
    let found = call_as(&global, me, |ws| api::recall(ws, "tabs", "")).unwrap();
    let retired = json!({"ids": [found["hits"][0]["id"]]}).to_string();
    call_as(&global, me, |ws| api::forget_many(ws, &retired)).unwrap();
    global.write("memory/users/me/MEMORY.md", "- Keep answers short\n");
    global.write("memory/users/ana/MEMORY.md", "- Ana likes tea\n");

    let host = Memory::new();
    for (path, bytes) in global.durable() {
        host.write(&key(Area::Global, &path), bytes);
    }
    let briefing = host.context();
    assert!(briefing.contains("British English (user, all projects, 2026-03-14,"));
    assert!(briefing.contains("Keep answers short"));
    assert!(!briefing.contains("tabs") && !briefing.contains("Ana likes"));
    for user in [me, r#"{"user": "ana"}"#] {
        assert!(!host.context_as(user).contains("British"));
    }

    host.write(&key(Area::Global, "config.toml"), "[broken");
    assert!(!host.context().contains("British"));
}

#[test]
fn a_persons_own_facts_are_labelled_and_cannot_be_changed_or_shared_here() {
    let host = Memory::new();
    let id = "#P-7K2M9QXA";
    let options = json!({"global_facts": [{"id": id, "text": "Answer in British English", "at": "2026-01-02T10:00:00Z"}]}).to_string();
    assert!(
        host.context_as(&options)
            .contains("British English (user, all projects, 2026-01-02,")
    );
    let found = call_as(&host, &options, |ws| api::recall(ws, "which English", "")).unwrap();
    assert_eq!(found["hits"][0]["id"], id);
    assert_eq!(
        call_as(&host, &options, |ws| api::show(ws, id)).unwrap()["path"],
        "all projects"
    );
    let request = json!({"ids": [id]}).to_string();
    for refused in [
        call_as(&host, &options, |ws| api::share(ws, &request)),
        call_as(&host, &options, |ws| api::forget_many(ws, &request)),
    ] {
        assert!(refused.unwrap_err().message.contains("all projects"));
    }
    assert_eq!(host.holding("British"), [""; 0]);
}

#[test]
fn a_listing_keeps_to_the_ids_that_it_is_given() {
    let host = Memory::new();
    for text in [RULE, "Loans last three weeks"] {
        host.call(|ws| api::remember(ws, text, None, None)).unwrap();
    }
    let oldest = field(&listed(&host, &json!({})), "id")[1].clone();
    let typed = oldest.as_str().unwrap()[1..].to_lowercase();
    let only = listed(&host, &json!({"ids": [typed]}));
    assert_eq!(field(&only, "text"), json!([RULE]));
    assert_eq!(listed(&host, &json!({"ids": []}))["total"], 0);
}

#[test]
fn a_lesson_that_came_as_an_event_can_be_restored() {
    const LESSON: &str = "Lock loan rows in id order";
    let host = Memory::new();
    host.record(
        "s",
        [json!({"kind": "learning", "text": LESSON, "agent": "backend"})],
    );
    let ids = json!({"ids": [crate::base::id::Id::of(None, LESSON)]}).to_string();
    host.call(|ws| api::forget_many(ws, &ids)).unwrap();
    host.wait(1);
    host.call(|ws| api::restore(ws, &ids)).unwrap();
    assert_eq!(field(&listed(&host, &json!({})), "text"), json!([LESSON]));
}
