//! Finding and repairing damage.

use serde_json::{Value, json};

use crate::base::error::ErrorKind;
use crate::tests::support::api;
use crate::tests::support::{Memory, TODAY, event};

const LOG: &str = "log/memories.jsonl";

fn examine(host: &Memory, fix: bool) -> Value {
    api::report(&api::doctor(host, "{}", fix).unwrap())
}

/// Each problem's kind, path and line.
fn places(report: &Value) -> Value {
    report["problems"]
        .as_array()
        .unwrap()
        .iter()
        .map(|problem| json!([problem["kind"], problem["path"], problem["line"]]))
        .collect()
}

#[test]
fn it_names_the_damage_and_repairs_it_keeping_a_copy() {
    let host = Memory::new();
    host.remember("first");
    host.compact();
    host.remember("second");
    assert_eq!(examine(&host, false)["healthy"], true);
    let log = host.text(LOG);
    let (first, second) = log.split_once('\n').unwrap();
    host.write(
        LOG,
        format!("<<<<<<< HEAD\n{first}\n=======\n{second}>>>>>>> other\nprecious scrap\n"),
    );
    host.write(
        "agents/qa_agent.md",
        "## Recent Learnings\r\n<<<<<<< HEAD\r\n- ours\r\n=======\r\n- theirs\r\n>>>>>>> other\r\n",
    );
    host.write("log/compaction_1.json", "{");
    host.write("state/spend.json", "\n[");
    let before = host.durable();
    assert_eq!(
        places(&examine(&host, false)),
        json!([
            ["merge-markers", "agents/qa_agent.md", 2],
            ["bad-json", "log/compaction_1.json", null],
            ["merge-markers", LOG, 1],
            ["bad-line", LOG, 6],
            ["bad-json", "state/spend.json", 2],
        ])
    );
    assert_eq!(host.durable(), before);
    assert_eq!(examine(&host, true)["healthy"], true);
    assert_eq!(places(&examine(&host, false)), json!([]));
    assert_eq!(
        (host.text(LOG), host.text("agents/qa_agent.md")),
        (log, "## Recent Learnings\r\n- ours\r\n- theirs\r\n".into())
    );
    assert_eq!(
        host.holding("precious scrap"),
        ["state/set-aside/log/memories.jsonl_20260314_092653.bak"]
    );
}

#[test]
fn repairing_a_session_neither_skips_nor_repeats_an_event() {
    let host = Memory::new();
    host.write("sessions/s.jsonl", "{\"torn");
    host.record("s", [event("decision", "Use ULIDs")]);
    host.compress(false);
    host.wait(60);
    host.record("s", [event("decision", "Round VAT")]);
    assert_eq!(
        places(&examine(&host, true)),
        json!([["bad-line", "sessions/s.jsonl", 1]])
    );
    host.compress(false);
    assert_eq!(
        ["ULIDs", "VAT"].map(|word| host.text(TODAY).matches(word).count()),
        [1, 1]
    );
}

#[test]
fn an_unfinished_change_is_finished_and_a_damaged_one_set_aside() {
    let host = Memory::new();
    host.write(
        "state/journal",
        "[{\"path\":\"MEMORY.md\",\"op\":\"put\",\"length\":4}]\n- a\n",
    );
    assert_eq!(
        places(&examine(&host, false)),
        json!([["unfinished-operation", "state/journal", null]])
    );
    assert!(examine(&host, true)["healthy"] == true && host.text("MEMORY.md") == "- a\n");
    for journal in [
        "[{\"path\":",
        "[{\"path\":\"memory/users/ana/MEMORY.md\",\"op\":\"put\",\"length\":0}]\n",
    ] {
        host.write("state/journal", journal);
        assert!(
            host.call(|ws| api::remember(ws, "new", None, None))
                .unwrap_err()
                .message
                .contains("doctor --fix")
        );
        assert_eq!(
            host.context().matches("- a\n").count(),
            1,
            "reading goes on"
        );
        assert_eq!(
            places(&examine(&host, true)),
            json!([["bad-journal", "state/journal", null]])
        );
    }
    host.remember("new");
    assert!(host.bytes("memory/users/ana/MEMORY.md").is_none());
}

#[test]
fn a_newer_format_is_refused_and_not_rewritten() {
    let host = Memory::with_config("format = 2\n[flush]\nevents = \"many\"\n");
    host.write(LOG, "a line of the future\n");
    let before = host.durable();
    assert_eq!(
        host.call(api::init).unwrap_err().kind,
        ErrorKind::NewerFormat
    );
    let report = examine(&host, true);
    assert!(report["healthy"] == false && report["problems"][0]["kind"] == "newer-format");
    assert_eq!(host.durable(), before);
}

#[test]
fn an_unusable_index_is_found_and_removed() {
    let host = Memory::new();
    (0..300)
        .for_each(|n| drop(host.remember(&format!("Service svc{n} has a memory of some length"))));
    host.call(|ws| api::recall(ws, "svc7", "")).unwrap();
    let segment = host
        .files
        .borrow()
        .keys()
        .find(|path| path.starts_with("cache/search/"))
        .unwrap()
        .clone();
    host.write(&segment, "rubbish");
    assert_eq!(
        places(&examine(&host, true)),
        json!([["stale-index", segment, null]])
    );
    assert!(host.bytes(&segment).is_none());
}

#[test]
fn a_bad_config_is_named_by_its_line() {
    let host = Memory::with_config("[flush]\nevents = -1\n");
    assert_eq!(
        places(&examine(&host, true)),
        json!([["bad-config", "config.toml", 2]])
    );
}
