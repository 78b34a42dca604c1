//! The library as another program embeds it.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, Mutex};
use std::thread;

use memwit::clock::FixedClock;
use memwit::model::{self, Info, Model, Reply, Request};
use memwit::store::{Directory, Failure, FailureKind, Files, Store};
use memwit::{ContextRequest, ErrorKind, Memwit, Options, Placement, RecallRequest};
use serde_json::json;

use crate::support::{Project, assert_contains, cache_dir, exports};

const EVENT: &str = r#"{"kind": "decision", "text": "Use pnpm, not npm"}"#;

#[derive(Default)]
struct Scripted(Mutex<Vec<Request>>);

impl Model for Scripted {
    fn info(&self) -> Info {
        Info {
            id: "scripted".into(),
            context_tokens: 32_000,
        }
    }

    fn complete(&self, request: &Request) -> Result<Reply, model::Failure> {
        self.0.lock().unwrap().push(request.clone());
        Ok(Reply::new(
            "## Decisions\n- Packages come from pnpm, not npm\n",
        ))
    }
}

/// A store of the program's own, which goes away after so many calls.
struct Rationed(Directory, AtomicUsize);

impl Store for Rationed {
    fn begin(&self) -> Result<Box<dyn Files>, Failure> {
        let left = self
            .1
            .fetch_update(SeqCst, SeqCst, |left| left.checked_sub(1));
        left.map_err(|_| Failure::new(FailureKind::Other, "out of calls"))?;
        self.0.begin()
    }
}

#[test]
fn a_program_brings_its_own_clock_and_model() {
    let project = Project::new();
    let model = Arc::new(Scripted::default());
    let clock: FixedClock = "2031-01-01T00:30:00+09:00".parse().unwrap();
    let memory = project
        .library()
        .clock(clock)
        .model(model.clone())
        .build()
        .unwrap();
    assert_eq!(memory.record("s", EVENT).unwrap().recorded, 1);
    let compressed = memory.compress(false).unwrap();
    assert_eq!(
        compressed.path.as_deref(),
        Some("sessions/today-2031-01-01.md")
    );
    assert_eq!(
        (&compressed.report["model_id"], compressed.report.error()),
        (&json!("scripted"), None)
    );
    assert_contains(&model.0.lock().unwrap()[0].user, "Use pnpm, not npm");
    assert_contains(
        &memory.context(&ContextRequest::new()).unwrap().content,
        "Packages come from pnpm",
    );
}

#[test]
fn a_program_brings_its_own_store() {
    let project = Project::empty();
    let store = Rationed(Directory::new(project.workspace()), AtomicUsize::new(1));
    let memory = Memwit::builder(store)
        .cache_dir(cache_dir())
        .build()
        .unwrap();
    assert!(
        memory
            .init()
            .unwrap()
            .changes()
            .iter()
            .any(|change| change.kind == "created" && change.path == "MEMORY.md")
    );
    let error = memory.status().unwrap_err();
    assert_eq!(
        (error.kind, error.message.as_str()),
        (ErrorKind::Storage, "out of calls")
    );
}

#[test]
fn typed_answers_agree_with_their_reports() {
    let project = Project::new();
    let memory = project
        .library()
        .build()
        .unwrap()
        .with_options(Options::new().user("ana"));
    let learned = memory
        .learn(
            "qa",
            "Never mock the till",
            Some(Placement::Section("Tills")),
        )
        .unwrap();
    assert_eq!(learned.report["section"], learned.section.unwrap());
    assert_eq!(
        memory.read_agent("qa").unwrap().path,
        "memory/users/ana/agents/qa_agent.md"
    );
    memory
        .remember_many(r#"{"text": "Refunds need a PIN", "ref": "D1"}"#)
        .unwrap();
    let found = memory
        .recall("refund", &RecallRequest::new().limit(1))
        .unwrap();
    assert_eq!(found.hits[0].reference.as_deref(), Some("D1"));
    assert_eq!(
        memory.show(&found.hits[0].id).unwrap()["text"],
        found.report["hits"][0]["text"]
    );
}

#[test]
fn threads_and_separate_values_lose_nothing() {
    let project = Project::new();
    let shared = project.library().build().unwrap();
    thread::scope(|scope| {
        for writer in 0..8 {
            let memory = if writer % 2 == 0 {
                shared.clone()
            } else {
                project.library().build().unwrap()
            };
            scope.spawn(move || {
                (0..20).for_each(|n| {
                    drop(
                        memory
                            .remember(&format!("{writer} {n}"), None, None)
                            .unwrap(),
                    )
                })
            });
        }
    });
    assert_eq!(shared.remember("The last", None, None).unwrap().seq, 161);
}

#[test]
fn every_export_of_the_wit_can_be_called_by_name() {
    let project = Project::empty();
    let memory = project.library().build().unwrap();
    let mut uncalled = exports();
    let mut call = |export: &str, arguments| {
        uncalled.retain(|name| name != export);
        memory
            .call(export, &arguments)
            .unwrap_or_else(|error| panic!("{export}: {error}"))
    };

    for export in [
        "init",
        "status",
        "doctor",
        "maintain",
        "list-flushes",
        "compress",
        "compact",
        "curate",
    ] {
        call(export, json!({}));
    }
    assert_eq!(
        call("install-meaning", json!({"dry-run": true}))["installed"],
        false
    );
    assert_eq!(
        call(
            "record",
            json!({"session": "s", "events": [{"kind": "goal", "text": "Ship"}]})
        )["recorded"],
        1
    );
    assert_eq!(
        call(
            "should-flush",
            json!({"session": "s", "usage": {"tokens": 99_000, "window": 100_000}})
        )["needed"],
        true
    );
    call("turn-prompts", json!({"session": "s"}));
    assert_eq!(
        call("turn-done", json!({"session": "s", "reply": "NO_REPLY"}))["turn"],
        "nothing"
    );
    assert_eq!(
        call("flush", json!({"session": "s"}))["path"],
        call("read-flush", json!({}))["path"]
    );
    call(
        "learn",
        json!({"agent": "qa", "text": "Mock less", "placement": {"learning-type": "mistake"}}),
    );
    call("read-agent", json!({"agent": "qa"}));
    assert_contains(
        &call("context", json!({"options": {"agent": "qa"}})).to_string(),
        "Mock less",
    );
    call(
        "remember-many",
        json!({"memories": "{\"text\": \"Tills run Debian\"}"}),
    );
    let id = call("remember", json!({"text": "Refunds need a PIN"}))["id"].clone();
    assert_eq!(
        call(
            "recall",
            json!({"query": "refunds", "request": {"limit": 1}})
        )["hits"][0]["id"],
        id
    );
    call("show", json!({"id": id}));
    call("pin", json!({"id": id, "pinned": true}));
    assert_eq!(
        call("list", json!({"request": {"limit": 1}}))["items"][0]["pinned"],
        true
    );
    let request = json!({"ids": [id], "dry_run": true});
    assert_eq!(
        call("share", json!({"request": request}))["items"][0]["id"],
        id
    );
    assert_eq!(call("forget", json!({"request": request}))["ids"][0], id);
    call("forget", json!({"id": id}));
    assert_eq!(
        call("restore", json!({"request": {"ids": [id]}}))["ids"][0],
        id
    );
    call("forget", json!({"id": id, "purge": true}));
    let fact = json!({"text": "Scales are checked weekly", "tags": ["ops"]});
    assert_eq!(call("remember", json!({"request": fact}))["added"], true);
    let messages = json!([{"role": "user", "content": "Hello there"}]);
    let fitted = call(
        "compact-messages",
        json!({"session": "chat", "messages": messages, "request": {"budget": 99}}),
    );
    assert_eq!(fitted["messages"], messages);
    assert_eq!(call("read-session", json!({"session": "chat"}))["total"], 1);
    assert_eq!(
        call("documents", json!({}))["documents"][0]["path"],
        "MEMORY.md"
    );
    assert_eq!(
        call("read-document", json!({"path": "MEMORY.md"}))["path"],
        "MEMORY.md"
    );
    assert_eq!(
        call("statistics", json!({"request": {"days": 1}}))["days"][0]["sessions"]
            .as_u64()
            .map(|count| count > 0),
        Some(true)
    );
    assert_eq!(
        call("pause", json!({"paused": false}))["paused"],
        json!(null)
    );
    assert_eq!(
        call("gc", json!({"request": {"days": 9, "dry_run": true}}))["days"],
        9
    );
    assert_eq!(
        call("export-memory", json!({}))["facts"][0]["tags"],
        json!(["ops"])
    );
    assert_eq!(call("erase-user", json!({"user": "nobody"}))["files"], 0);
    let users = call("list-users", json!({}))["users"]
        .as_array()
        .unwrap()
        .len();
    assert_eq!(call("maintain-all", json!({}))["users"], users);
    assert_eq!(
        call(
            "replay",
            json!({"sources": [{"name": "old.jsonl", "content": EVENT}]})
        )["recorded"],
        1
    );
    let commit = json!({"hash": "a1b2c3d", "at": "2026-03-01T10:00:00Z", "message": "Add tills"});
    assert_eq!(
        call("record-commits", json!({"commits": commit}))["commits"],
        1
    );
    let sources = json!([{"name": "old.jsonl", "content": EVENT}]);
    assert_eq!(
        call("backfill", json!({"sources": sources}))["left"][0]["path"],
        "old.jsonl"
    );
    let notes = json!([{"name": "MEMORY.md", "content": "- Shelves are metal\n"}]);
    assert_eq!(
        call("import-memory", json!({"dry-run": true, "sources": notes}))["items"],
        1
    );
    let payload =
        json!({"session_id": "h", "hook_event_name": "SessionStart", "source": "startup"});
    assert_contains(
        &call("hook", json!({"client": "codex", "payload": payload})).to_string(),
        "Tills run Debian",
    );
    assert_eq!(
        call("list-tools", json!({}))["tools"][0]["name"],
        "remember"
    );
    let search = json!({"name": "recall", "arguments": {"query": "tills"}});
    assert_contains(&call("call-tool", search).to_string(), "Tills run Debian");
    assert_eq!(uncalled, [] as [String; 0]);
}

#[test]
fn a_wrong_dynamic_call_runs_nothing() {
    let project = Project::new();
    let memory = project.library().build().unwrap();
    let before = project.files();
    for (export, arguments, cause) in [
        ("remembr", json!({}), "no export `remembr`"),
        ("remember", json!(["text"]), "JSON object"),
        ("remember", json!({}), "missing field `text`"),
        ("remember", json!({"text": 5}), "`request.text`"),
        (
            "remember",
            json!({"text": "x", "sorce": "y"}),
            "unknown field `sorce`",
        ),
    ] {
        let error = memory.call(export, &arguments).unwrap_err();
        assert!(
            error.kind == ErrorKind::InvalidInput && error.message.contains(cause),
            "{error}"
        );
    }
    assert_eq!(project.files(), before);
}

#[test]
fn typed_events_are_stored_as_their_json_would_be() {
    let project = Project::new();
    let memory = project.library().build().unwrap();
    let event = memwit::types::SessionEvent {
        kind: "user".into(),
        text: "Ship on Fridays".into(),
        at: Some("2026-03-14 09:00 UTC".into()),
        reference: Some("m1".into()),
        ..Default::default()
    };
    let receipt = memory.record_events("typed", vec![event]).unwrap();
    assert_eq!((receipt.recorded, receipt.warnings()), (1, vec![]));
    let line =
        r#"{"kind": "user", "text": "Ship on Fridays", "at": "2026-03-14T09:00:00Z", "ref": "m1"}"#;
    memory.record("json", line).unwrap();
    assert_eq!(
        project.read("sessions/typed.jsonl"),
        project.read("sessions/json.jsonl")
    );
}

#[test]
fn a_wrong_name_or_value_is_refused_by_name() {
    let memory = Project::empty().library().build().unwrap();
    for (export, arguments, cause) in [
        (
            "init",
            json!({"options": {"keep_privat": true}}),
            "unknown field `keep_privat`",
        ),
        (
            "init",
            json!({"options": {"profile": "chat"}}),
            "use coding or conversation",
        ),
        ("gc", json!({"dryrun": true}), "unknown field `dryrun`"),
        (
            "recall",
            json!({"query": "x", "limit": -1}),
            "`request.limit`",
        ),
        ("recall", json!({}), "`query` is missing"),
        (
            "show",
            json!({"id": "x", "sources": []}),
            "show has no argument `sources`",
        ),
    ] {
        let error = memory.call(export, &arguments).unwrap_err();
        assert_eq!(error.kind, ErrorKind::InvalidInput);
        assert_contains(&error.message, cause);
    }
}
