//! The memory loop's commands through the real binary, with the JSON that programs rely on.

use std::fs;

use serde_json::{Value, json};

use crate::support::{Project, assert_contains, write_file};

const NOW: &str = "--now=2026-03-14T09:26:53+01:00";
const EVENTS: &str = r#"{"kind": "goal", "text": "Ship the new checkout", "id": "1"}
{"kind": "decision", "text": "Use pnpm, not npm", "importance": 9, "id": "2"}
{"kind": "file", "text": "src/till.ts", "detail": "added refunds", "id": "3"}
{"kind": "question", "text": "Who signs off refunds?", "id": "4"}
"#;

fn with_session() -> Project {
    let project = Project::new();
    assert_eq!(
        project.json_with(&["record", "--session", "monday", NOW], EVENTS)["recorded"],
        4
    );
    project
}

fn text(value: &Value) -> &str {
    value
        .as_str()
        .unwrap_or_else(|| panic!("{value} is not a string"))
}

#[test]
fn init_is_safe_to_repeat_and_dates_are_local() {
    let project = Project::empty();
    let late = "--now=2026-03-14T23:30:00-08:00";
    assert_contains(
        &project.run(&["init", late]).ok().stdout,
        "Set up the workspace",
    );
    assert!(
        project
            .read("memory/2026-03-14.md")
            .starts_with("# Daily Memory: 2026-03-14")
    );
    project.write("MEMORY.md", "- mine\n");
    let before = project.files();
    assert_contains(&project.run(&["init", late]).ok().stdout, "already set up");
    assert_eq!(project.files(), before);
}

#[test]
fn a_retried_record_stores_nothing_twice() {
    let project = with_session();
    assert_eq!(
        project
            .run_with(&["record", "--session", "monday"], EVENTS)
            .ok()
            .stdout,
        "Recorded 0 events; skipped 4.\n"
    );
    assert_eq!(project.read("sessions/monday.jsonl").lines().count(), 4);
}

#[test]
fn should_flush_names_each_trigger_and_a_flush_resets_them() {
    let project = with_session();
    let ask = |args: &[&str]| {
        let report = project.json(&[&["should-flush", "--session", "monday"], args].concat());
        assert_eq!(report["needed"], report["reasons"] != json!([]));
        report["reasons"].clone()
    };
    let later = "--now=2026-03-14T09:56:53+01:00";
    let full = "--tokens=176000";
    assert_eq!(
        ask(&[NOW, "--tokens", "175999", "--window", "200000"]),
        json!([])
    );
    assert_eq!(
        ask(&[NOW, "--tokens", "-1", "--window", "200000"]),
        json!([])
    );
    assert_eq!(ask(&[NOW, full, "--window", "200000"]), json!(["tokens"]));
    assert_eq!(ask(&[later]), json!(["minutes"]));
    project
        .run_with(
            &["record", "--session", "monday", NOW],
            "{\"kind\": \"tool\", \"text\": \"ls\"}\n".repeat(46),
        )
        .ok();
    assert_eq!(ask(&[NOW]), json!(["events"]));
    assert_contains(
        &project
            .run(&["should-flush", "--session", "monday", NOW])
            .ok()
            .stdout,
        "events: 50 of 50",
    );
    project
        .run(&["flush", "--session", "monday", later, full])
        .ok();
    assert_eq!(ask(&[later, full, "--window", "200000"]), json!([]));
}

#[test]
fn snapshots_are_written_listed_and_shown() {
    let project = with_session();
    let flush = || project.json(&["flush", "--session", "monday", NOW])["path"].clone();
    let first = flush();
    let second = flush();
    assert_eq!(first, "flushes/flush_20260314_092653.md");
    let listed = project.json(&["flushes", "list"])["flushes"].clone();
    assert_eq!([&listed[0]["path"], &listed[1]["path"]], [&second, &first]);

    let snapshot = project.read(text(&first));
    for part in ["shop`", "Use pnpm, not npm", "- Who signs off refunds?"] {
        assert_contains(&snapshot, part);
    }
    assert_eq!(
        project
            .run(&["flushes", "show", text(&listed[1]["name"])])
            .ok()
            .stdout,
        snapshot
    );
    assert_eq!(
        project.json(&["flushes", "show"])["content"],
        project.read(text(&second))
    );
}

#[test]
fn learnings_go_to_their_sections() {
    let project = Project::new();
    let section = |args: &[&str]| {
        project.json(&[&["learn", "Code Reviewer"], args].concat())["section"].clone()
    };
    assert_eq!(
        section(&["Never mock the till", "--type", "mistake"]),
        "Common Mistakes to Avoid"
    );
    assert_eq!(section(&["Ask Ana first", "--section", "People"]), "People");
    assert_eq!(section(&["Reviews take a day"]), "Recent Learnings");
    let content = project.run(&["agent", "Code Reviewer"]).ok().stdout;
    assert_eq!(
        project.json(&["agent", "Code Reviewer"])["content"],
        content
    );
    assert_contains(
        &content,
        "## Common Mistakes to Avoid (Max: 15 items)\n- Never mock the till\n",
    );
}

#[test]
fn compress_summarises_once_and_skips_are_not_failures() {
    let nowhere = Project::empty();
    assert_eq!(nowhere.json(&["compress"])["reason"], "no-context-dir");
    assert!(!nowhere.workspace().exists());

    let project = with_session();
    let report = project.json(&["compress", NOW]);
    assert_eq!(
        (text(&report["action"]), text(&report["path"])),
        ("compressed", "sessions/today-2026-03-14.md")
    );
    assert_contains(
        &project.read("sessions/today-2026-03-14.md"),
        "- path: src/till.ts — added refunds",
    );
    assert_eq!(
        project.run(&["compress", NOW]).ok().stdout,
        "Skipped compression: nothing is waiting.\n"
    );
}

#[cfg(unix)]
#[test]
fn a_job_that_fails_prints_its_report_and_exits_1() {
    let project = with_session();
    let report = project
        .run(&["compress", "--json", "--model", "command:exit 3"])
        .exits(1)
        .json();
    assert_eq!(
        (text(&report["action"]), text(&report["error"]["kind"])),
        ("error", "model")
    );
    let flushed = project
        .run(&["flush", "--session", "monday", "--model", "command:exit 3"])
        .exits(1);
    assert!(
        flushed.stdout.contains("Wrote flushes/") && flushed.stderr.contains("error: "),
        "{flushed:?}"
    );
    assert_eq!(
        project.json(&["compress", "--force"])["action"],
        "compressed"
    );
}

#[test]
fn the_log_is_appended_to_compacted_and_handed_back() {
    let project = with_session();
    let first = project.json(&["remember", "The API is on port 8443", "--source", "ops"]);
    assert_eq!(
        (first["seq"].as_u64(), text(&first["id"]).len()),
        (Some(2), 11)
    );
    assert_eq!(
        project.json(&["remember", "The API is on port 8443"])["id"],
        first["id"]
    );
    project
        .run(&[
            "remember",
            "The API is on port 443",
            "--replaces",
            text(&first["id"]),
        ])
        .ok();
    let many = project.json_with(
        &["remember", "--jsonl"],
        "{\"text\": \"Tills run Debian\"}\n{\"text\": \"Refunds need a PIN\"}",
    );
    assert_eq!(many["remembered"], 2);

    let compacted = project.json(&["compact"]);
    assert_eq!(
        (text(&compacted["action"]), &compacted["through_seq"]),
        ("compacted", &many["seq"])
    );
    assert_eq!(project.json(&["compact"])["action"], "skipped");
    let context = project.run(&["context", "--session", "monday"]).ok().stdout;
    for part in ["port 443", "Refunds need a PIN", "Ship the new checkout"] {
        assert_contains(&context, part);
    }
    assert!(!context.contains("8443"), "{context}");
    assert!(text(&project.json(&["context", "--budget", "400"])["content"]).len() <= 400);
}

#[test]
fn status_tells_people_and_programs_the_same() {
    let project = with_session();
    project
        .run(&["flush", "--session", "monday", "--tokens", "176000", NOW])
        .ok();
    project.run(&["remember", "Tills run Debian"]).ok();
    let report = project.json(&["status", NOW]);
    let said = project.run(&["status", NOW]).ok().stdout;
    assert_eq!(
        (
            &report["flush"]["last"]["tokens"],
            &report["log"]["since_compaction"]
        ),
        (&json!(176000), &json!(2))
    );
    for part in [
        "session monday, at 176000 tokens",
        "2 since the last compaction",
        "4 events waiting",
        "memory/2026-03-14.md",
    ] {
        assert_contains(&said, part);
    }
}

#[test]
fn maintain_does_what_is_due() {
    let project = with_session();
    let facts: String = (0..16)
        .map(|n| format!("{{\"text\": \"Shelf {n} is metal\"}}\n"))
        .collect();
    project.run_with(&["remember", "--jsonl"], facts).ok();
    let said = project.run(&["maintain"]).ok().stdout;
    assert!(
        said.contains("Compressed into sessions/today-") && said.contains("through memory 17"),
        "{said}"
    );
}

#[test]
fn replay_creates_the_workspace_from_a_file_or_a_pipe() {
    let project = Project::empty();
    write_file(&project.outside("monday.jsonl"), EVENTS);
    assert_contains(
        &project.run(&["replay", "../monday.jsonl"]).ok().stdout,
        "Use pnpm, not npm",
    );
    assert_eq!(project.json(&["replay", "../monday.jsonl"])["recorded"], 0);
    assert_eq!(
        project.json_with(&["replay", "-", "--session", "piped"], EVENTS)["recorded"],
        4
    );
}

#[test]
fn the_component_that_is_written_out_is_the_one_inside() {
    let project = Project::new();
    project.run(&["component", "../memwit.wasm"]).ok();
    assert!(fs::read(project.outside("memwit.wasm")).unwrap() == memwit::COMPONENT);
    assert_eq!(
        project.json(&["remember", "From a file", "--component", "../memwit.wasm"])["seq"],
        1
    );
}

#[test]
fn bad_input_names_its_cause_and_changes_nothing() {
    let project = with_session();
    let before = project.files();
    let torn = "{\"kind\": \"fact\", \"text\": \"fine\"}\n\n{\"kind\": \"fact\", \"text\": \n";
    for args in [
        &["--json", "record", "--session", "monday"][..],
        &["--json", "remember", "--jsonl"],
    ] {
        assert_contains(
            &project.run_with(args, torn).error("invalid-input"),
            "line 3",
        );
    }
    let cases: [(&[&str], &str, &str); 8] = [
        (&["record", "--session", ""], "invalid-input", "session"),
        (&["learn", " ", "text"], "invalid-input", "agent"),
        (
            &["remember", "text", "--user", " "],
            "invalid-input",
            "user",
        ),
        (&["remember", " "], "invalid-input", "text"),
        (&["forget", "#P-AAAAAAAA"], "not-found", "#P-AAAAAAAA"),
        (
            &["replay", "missing.jsonl"],
            "invalid-input",
            "missing.jsonl",
        ),
        (&["replay", "."], "invalid-input", "not a regular file"),
        (&["import", "missing"], "invalid-input", "missing"),
    ];
    for (args, kind, cause) in cases {
        assert_contains(&project.error(kind, args), cause);
    }
    assert_contains(
        &project.run(&["compress", "--model", "gpt"]).exits(2).stderr,
        "openai:NAME",
    );
    assert_eq!(
        project
            .run(&["flushes", "show", "../MEMORY.md"])
            .exits(1)
            .stdout,
        ""
    );
    assert_eq!(project.files(), before);
}

#[test]
fn a_bad_config_value_is_named_and_changes_nothing() {
    let project = with_session();
    project.write("config.toml", "[flush]\nwindow_tokens = \"lots\"\n");
    let before = project.files();
    assert_contains(
        &project.error("invalid-config", &["flush", "--session", "monday"]),
        "window_tokens",
    );
    assert_eq!(project.files(), before);
}

#[test]
fn a_write_with_no_workspace_points_to_init() {
    let project = Project::empty();
    assert_contains(
        &project.error("no-workspace", &["remember", "Too early"]),
        "init",
    );
    assert!(!project.workspace().exists());
}

#[test]
#[ignore = "needs MEMWIT_SAMPLES"]
fn a_snapshot_is_the_same_as_claude_memory_agents() {
    let samples =
        std::path::PathBuf::from(std::env::var_os("MEMWIT_SAMPLES").expect("set MEMWIT_SAMPLES"));
    let read = |path: &str| {
        fs::read_to_string(samples.join("formats/claude-memory-agent").join(path)).unwrap()
    };
    let project = Project::new();
    let session = "7f3c2a91-checkout";
    project.json_with(&["record", "--session", session], read("events.jsonl"));
    let flushed = project.json(&[
        "--now",
        "2026-11-16T09:50:00Z",
        "flush",
        "--session",
        session,
    ]);
    let comparable = |text: &str| {
        let lines = text
            .lines()
            .filter(|line| !line.starts_with("Project: ") && !line.starts_with("*Generated at "));
        lines.map(str::to_owned).collect::<Vec<_>>()
    };
    let ours = project.read(flushed["path"].as_str().unwrap());
    assert_eq!(
        comparable(&ours),
        comparable(&read(".claude/memory/flush_20261116_095000.md"))
    );
}
