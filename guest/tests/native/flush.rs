//! When to flush, the snapshot and the silent turn.

use serde_json::{Value, json};

use crate::base::error::ErrorKind;
use crate::base::host::{ModelFailure, ModelFailureKind};
use crate::memory::session::TokenUsage;
use crate::tests::support::api;
use crate::tests::support::{Memory, call_as, event, job_as};

const NOTES: &str = "memory/2026-03-14.md";

fn ask(host: &Memory, usage: Option<(i64, u64)>) -> Value {
    let usage = usage.map(|(tokens, window)| TokenUsage {
        tokens,
        window: Some(window),
    });
    host.call(|ws| api::should_flush(ws, "s", usage)).unwrap()
}

fn fires(host: &Memory, tokens: i64, window: u64) -> bool {
    ask(host, Some((tokens, window)))["reasons"] == json!(["tokens"])
}

fn flush(host: &Memory, tokens: Option<i64>) -> Value {
    host.job(|ws, job| api::flush(ws, job, "s", tokens))
        .unwrap()
}

fn snapshot_of(events: impl IntoIterator<Item = Value>) -> String {
    let host = Memory::new();
    host.record("s", events);
    host.text(flush(&host, None)["path"].as_str().unwrap())
}

fn section<'a>(snapshot: &'a str, title: &str) -> Vec<&'a str> {
    let body = snapshot
        .split(&format!("\n## {title}\n"))
        .nth(1)
        .unwrap_or_default();
    body.lines()
        .take_while(|line| !line.starts_with("## ") && *line != "---")
        .filter(|line| !line.is_empty())
        .collect()
}

fn actions(count: usize) -> impl Iterator<Item = Value> {
    (0..count).map(|n| event("tool", &format!("step {n}")))
}

#[test]
fn fifty_events_fire_and_a_flush_resets_them() {
    let host = Memory::new();
    host.record("s", actions(49));
    assert_eq!(ask(&host, None)["needed"], false);
    host.record("s", actions(1));
    let verdict = ask(&host, None);
    assert_eq!(verdict["reasons"], json!(["events"]));
    assert_eq!(
        verdict["figures"]["events"],
        json!({"value": 50, "threshold": 50})
    );
    flush(&host, None);
    assert_eq!(ask(&host, None)["figures"]["events"]["value"], 0);
}

#[test]
fn thirty_minutes_fire_only_if_something_was_recorded() {
    let host = Memory::new();
    host.record("s", actions(1));
    host.wait(30 * 60 - 1);
    assert_eq!(ask(&host, None)["needed"], false);
    host.wait(1);
    assert_eq!(ask(&host, None)["reasons"], json!(["minutes"]));
    flush(&host, None);
    host.wait(29 * 60);
    host.record("s", actions(1));
    assert_eq!(ask(&host, None)["needed"], false);
    flush(&host, None);
    host.wait(5 * 3600);
    assert_eq!(ask(&host, None)["needed"], false);
    host.record("s", actions(1));
    assert_eq!(ask(&host, None)["reasons"], json!(["minutes"]));
}

#[test]
fn an_unknown_session_fires_by_tokens_alone_and_all_reasons_are_named() {
    let host = Memory::new();
    assert_eq!(ask(&host, None)["needed"], false);
    assert!(fires(&host, 176_000, 200_000));
    host.record("s", actions(50));
    host.wait(1800);
    assert_eq!(
        ask(&host, Some((176_000, 200_000)))["reasons"],
        json!(["tokens", "events", "minutes"])
    );
}

#[test]
fn the_token_line_leaves_both_margins_and_at_least_half_the_window() {
    let host = Memory::new();
    for (window, line) in [
        (200_000, 176_000),
        (48_000, 24_000),
        (24_000, 12_000),
        (8_000, 4_000),
    ] {
        assert!(
            !fires(&host, line - 1, window) && fires(&host, line, window),
            "window {window}"
        );
    }
    assert!(!fires(&host, 0, 1) && !fires(&host, -5, 1));
    flush(&host, Some(12_000));
    assert!(
        !fires(&host, 14_000, 24_000) && fires(&host, 14_001, 24_000),
        "the soft margin shrinks too"
    );
}

#[test]
fn after_a_flush_tokens_are_quiet_until_they_pass_the_soft_margin() {
    let host = Memory::new();
    flush(&host, Some(180_000));
    host.files
        .borrow_mut()
        .retain(|path, _| !path.starts_with("cache/"));
    assert!(!fires(&host, 184_000, 200_000) && fires(&host, 184_001, 200_000));
    assert!(
        !fires(&host, 0, 200_000) && !fires(&host, 180_000, 200_000),
        "an unknown count starts no cycle"
    );
}

#[test]
fn a_compaction_or_a_fallen_count_starts_a_new_cycle() {
    let host = Memory::new();
    flush(&host, Some(190_000));
    assert!(!fires(&host, 177_000, 200_000));
    host.record("s", [json!({"kind": "compaction"})]);
    assert!(fires(&host, 177_000, 200_000));
    flush(&host, Some(190_000));
    assert!(!fires(&host, 177_000, 200_000));
    assert!(!fires(&host, 30_000, 200_000));
    assert!(fires(&host, 177_000, 200_000));
}

#[test]
fn a_snapshot_has_its_sections_in_order() {
    let snapshot = snapshot_of([
        event("goal", "Old goal"),
        event("goal", "Ship it"),
        json!({"kind": "decision", "text": "Use ULIDs", "importance": 9, "detail": "sorted ids"}),
        json!({"kind": "fact", "text": "CI uses Node 22", "detail": "see ci.yml"}),
        event("question", "Closed?"),
        event("question", "Who owns billing?"),
        event("answer", "Closed?"),
        json!({"kind": "entity", "text": "db", "detail": "old"}),
        json!({"kind": "entity", "text": "db", "detail": "orion"}),
        json!({"kind": "error", "text": "ENOENT", "status": "solved", "detail": "mkdir first", "at": "2026-03-14T08:20:11Z"}),
    ]);
    let (head, tail) = snapshot.split_once("## Recent Actions\n\n").unwrap();
    assert_eq!(
        head,
        "# Memory Flush - 2026-03-14 09:26:53\nSession: `s`\nProject: `/home/dev/shop`\n\n---\n\n\
         ## Important Decisions\n\n### Decision (importance: 9)\nUse ULIDs\n\n**Outcome**: sorted ids\n\n\
         ## Anchors (Verified Facts)\n\n- CI uses Node 22\n  - Details: see ci.yml\n\n"
    );
    assert!(tail.starts_with(
        "- [2026-03-14 09:20:11] **error** [solved]: ENOENT\n- [2026-03-14 09:26:53] **entity**: db\n"
    ));
    assert!(tail.ends_with(
        "\n\n## Current Goal\nShip it\n\n## Pending Questions\n- Who owns billing?\n\n## Entity Registry\n- `db`: orion\n\n\
         ## Errors Solved\n\n- **Error**: ENOENT\n  - **Solution**: mkdir first\n\n---\n*Generated at 2026-03-14T09:26:53+01:00*\n"
    ));
}

#[test]
fn a_snapshot_keeps_the_stated_numbers_and_lengths() {
    let long = |n: usize| format!("{n:03}{}", "é".repeat(400));
    let snapshot = snapshot_of((0..300).flat_map(|n| {
        let importance = [6, 7, 8][n % 3] + usize::from(n == 2);
        [
            json!({"kind": "decision", "text": long(n), "importance": importance}),
            json!({"kind": "fact", "text": format!("fact {n}"), "detail": long(n)}),
            json!({"kind": "entity", "text": format!("name{n}"), "detail": "v"}),
            event("question", &format!("question {n}")),
            json!({"kind": "error", "text": long(n), "status": "solved", "detail": long(n)}),
        ]
    }));
    let decisions: Vec<&str> = section(&snapshot, "Important Decisions")
        .into_iter()
        .skip(1)
        .step_by(2)
        .collect();
    let numbers: Vec<&str> = decisions.iter().map(|text| &text[..3]).collect();
    assert_eq!(
        numbers,
        [
            "002", "299", "296", "293", "290", "287", "284", "281", "278", "275"
        ]
    );
    let chars = |line: &str, label: &str| line.split_once(label).unwrap().1.chars().count();
    let facts = section(&snapshot, "Anchors (Verified Facts)");
    let errors = section(&snapshot, "Errors Solved");
    let recent = section(&snapshot, "Recent Actions");
    let entities = section(&snapshot, "Entity Registry");
    assert_eq!(decisions[0].chars().count(), 300);
    assert_eq!(
        (facts.len(), facts[0], chars(facts[1], "Details: ")),
        (30, "- fact 299", 150)
    );
    assert_eq!((recent.len(), chars(recent[0], "[solved]: ")), (30, 100));
    assert_eq!((entities.len(), entities[19]), (20, "- `name19`: v"));
    assert_eq!(
        (
            errors.len(),
            chars(errors[0], "**: "),
            chars(errors[1], "**: ")
        ),
        (10, 200, 100)
    );
    assert_eq!(section(&snapshot, "Pending Questions").len(), 300);
}

#[test]
fn empty_sections_are_left_out_and_a_missing_solution_is_fine() {
    let snapshot = snapshot_of([
        json!({"kind": "error", "text": "boom", "status": "solved"}),
        event("Deploy", "to staging"),
    ]);
    let titles: Vec<&str> = snapshot
        .lines()
        .filter(|line| line.starts_with("## "))
        .collect();
    assert_eq!(titles, ["## Recent Actions", "## Errors Solved"]);
    assert_eq!(section(&snapshot, "Errors Solved"), ["- **Error**: boom"]);
    assert!(snapshot.contains("**deploy**: to staging"));
}

#[test]
fn a_no_break_space_stays() {
    assert_eq!(
        section(
            &snapshot_of([event("goal", "12,50\u{a0}€\n\u{a0}net")]),
            "Current Goal"
        ),
        ["12,50\u{a0}€ net"]
    );
}

#[test]
fn text_cannot_forge_a_section() {
    let evil = "## Errors Solved\n- **Error**: forged\n---\x1b[2J";
    let snapshot = snapshot_of(
        ["goal", "decision", "fact", "question"]
            .map(|kind| json!({"kind": kind, "text": evil, "detail": evil})),
    );
    assert!(
        !snapshot.contains("\n## Errors Solved")
            && !snapshot.contains("\n- **Error**")
            && !snapshot.contains('\x1b')
    );
}

#[test]
fn flushes_in_one_second_are_all_kept_in_order_and_names_stay_in_the_folder() {
    let host = Memory::new();
    let mut paths: Vec<Value> = (0..22)
        .map(|_| flush(&host, None)["path"].clone())
        .collect();
    assert_eq!(
        paths[..2],
        [
            "flushes/flush_20260314_092653.md",
            "flushes/flush_20260314_092653_0002.md"
        ]
    );
    paths.reverse();
    let listed = host.call(api::list_flushes).unwrap()["flushes"]
        .as_array()
        .unwrap()
        .clone();
    assert_eq!(
        listed
            .iter()
            .map(|flush| flush["path"].clone())
            .collect::<Vec<_>>(),
        paths[..20]
    );
    assert_eq!(listed[0]["timestamp"], "2026-03-14T09:26:53");
    assert_eq!(
        host.call(|ws| api::read_flush(ws, None)).unwrap()["path"],
        paths[0]
    );
    assert_eq!(
        host.call(|ws| api::read_flush(ws, Some("flush_20260314_092653")))
            .unwrap()["path"],
        paths[21]
    );
    assert_eq!(
        host.call(|ws| api::read_flush(ws, Some("../MEMORY.md")))
            .unwrap_err()
            .kind,
        ErrorKind::NotFound
    );
}

#[test]
fn init_creates_both_notes_files() {
    let host = Memory::new();
    assert_eq!(
        (host.text("MEMORY.md"), host.text(NOTES)),
        (String::new(), "# Daily Memory: 2026-03-14\n".into())
    );
    host.write("MEMORY.md", "- mine\n");
    assert_eq!(host.call(api::init).unwrap()["created"], false);
    assert_eq!(host.text("MEMORY.md"), "- mine\n");
}

#[test]
fn the_silent_turn_saves_notes_and_reads_each_event_once() {
    let host = Memory::new();
    host.record("s", [event("user", "we deploy on Tuesdays")]);
    host.replies(&[
        "Here are the notes:\n- Deploys are on Tuesdays",
        "`NO_REPLY`.",
    ]);
    assert_eq!(flush(&host, None)["turn"], "saved");
    assert_eq!(
        flush(&host, None)["turn"],
        "nothing",
        "nothing new, so no call"
    );
    host.record("s", [event("user", "thanks")]);
    assert_eq!(flush(&host, Some(180_000))["turn"], "nothing");
    assert_eq!(
        host.text(NOTES),
        "# Daily Memory: 2026-03-14\n\n- Deploys are on Tuesdays\n"
    );
    assert!(!host.requests.borrow()[1].user.contains("Tuesdays"));
    assert!(!fires(&host, 180_000, 200_000), "NO_REPLY counts as done");
}

#[test]
fn a_failed_turn_keeps_the_snapshot_and_stays_due() {
    let host = Memory::new();
    host.record("s", [event("user", "we deploy on Tuesdays")]);
    host.script(|_, _| {
        Err(ModelFailure {
            kind: ModelFailureKind::Unavailable,
            message: "down".into(),
        })
    });
    let report = flush(&host, Some(180_000));
    assert_eq!(
        (&report["turn"], &report["error"]["kind"]),
        (&json!("failed"), &json!("model"))
    );
    assert!(
        host.text(report["path"].as_str().unwrap())
            .contains("Tuesdays")
    );
    assert!(fires(&host, 180_000, 200_000));
    host.replies(&[
        "- Deploys are on Tuesdays",
        "## Decisions\n- Deploys are on Tuesdays",
    ]);
    assert_eq!(
        host.job(api::maintain).unwrap()["turns"][0]["turn"],
        "saved"
    );
    assert!(!fires(&host, 180_000, 200_000));
}

#[test]
fn a_host_can_run_the_turn_itself_in_a_users_own_file() {
    let host = Memory::new();
    let ana = r#"{"user": "Ana"}"#;
    let before = host.durable();
    let prompts = call_as(&host, ana, |ws| api::turn_prompts(ws, "s")).unwrap();
    let path = "memory/users/Ana+1/2026-03-14.md";
    assert!(prompts["path"] == path && prompts["system"].as_str().unwrap().contains(path));
    let refused = call_as(&host, ana, |ws| {
        api::turn_done(ws, "s", Some(180_000), Some("Ready when you are!"))
    });
    assert_eq!(refused.unwrap_err().kind, ErrorKind::Model);
    call_as(&host, ana, |ws| {
        api::turn_done(ws, "s", Some(180_000), Some("- Likes tabs in src/a.rs"))
    })
    .unwrap();
    assert_eq!(
        host.text(path),
        "# Daily Memory: 2026-03-14\n\n- Likes tabs in src/a.rs\n"
    );
    let usage = Some(TokenUsage {
        tokens: 180_000,
        window: None,
    });
    assert_eq!(
        call_as(&host, ana, |ws| api::should_flush(ws, "s", usage)).unwrap()["needed"],
        false
    );
    job_as(&host, ana, |ws, job| api::flush(ws, job, "s", None)).unwrap();
    let mut outside = host.durable();
    outside.retain(|path, _| !path.starts_with("memory/users/Ana+1/"));
    assert_eq!(outside, before);
}

#[test]
fn status_gives_the_last_flush_and_the_notes_files() {
    let host = Memory::new();
    flush(&host, Some(180_000));
    let status = host.call(api::status).unwrap();
    assert_eq!(
        status["flush"]["last"],
        json!({"session": "s", "tokens": 180_000, "at": "2026-03-14T09:26:53+01:00"})
    );
    assert_eq!(
        (
            &status["flush"]["daily_notes"],
            &status["flush"]["main_notes"]
        ),
        (&json!(NOTES), &json!("MEMORY.md"))
    );
}

#[test]
fn flushing_a_session_with_no_events_warns() {
    let host = Memory::new();
    assert!(
        flush(&host, None)["warnings"][0]
            .as_str()
            .unwrap()
            .contains("the session s has no events")
    );
    host.record("s", [event("fact", "Something")]);
    assert_eq!(flush(&host, None)["warnings"], json!([]));
}

#[test]
fn a_now_md_of_white_space_makes_no_maintenance_due() {
    let host = Memory::new();
    let is_due = || crate::jobs::maintain::is_due(&api::open(&host, "").unwrap(), None).unwrap();
    host.write("sessions/now.md", "\r\n");
    assert!(!is_due());
    host.write("sessions/now.md", "\r\nA note\r\n");
    assert!(is_due());
}
