//! The rules of an agent's bounded file.

use memwit_types::Placement;
use serde_json::{Value, json};

use crate::memory::agent_file::sections;
use crate::tests::support::Memory;
use crate::tests::support::api;

const FILE: &str = "agents/qa_agent.md";
const LOG: &str = "log/memories.jsonl";

fn learn(host: &Memory, text: &str, placement: Option<Placement>) -> Value {
    host.call(|ws| api::learn(ws, "qa", text, placement))
        .unwrap()
}

fn typed(name: &str) -> Option<Placement> {
    Some(Placement::LearningType(name.into()))
}

fn named(name: &str) -> Option<Placement> {
    Some(Placement::Section(name.into()))
}

fn headings(text: &str) -> Vec<&str> {
    text.lines()
        .filter_map(|line| line.strip_prefix("## "))
        .map(sections::section_name)
        .collect()
}

fn items(host: &Memory, section: &str) -> Vec<String> {
    let text = host.text(FILE);
    let body = text
        .split("\n## ")
        .find(|part| part.starts_with(section))
        .unwrap();
    body.lines()
        .filter_map(|line| line.strip_prefix("- "))
        .map(str::to_owned)
        .collect()
}

#[test]
fn a_new_file_has_the_frame_and_no_facts() {
    let host = Memory::new();
    host.call(|ws| api::read_agent(ws, "code_review_agent"))
        .unwrap();
    let text = host.text("agents/code_review_agent_agent.md");
    assert!(text.starts_with(
        "# Code Review Agent Memory - shop\n\n<!-- MEMORY LIMITS: 8KB max | 10 sections max | 15 items per section -->\n\
         <!-- Last Updated: 2026-03-14 09:26:53 | Auto-updated by: system -->\n\n## Project Architecture (Max: 15 items)\n"
    ));
    assert!(headings(&text).len() == 10 && !text.contains("\n- "));
}

#[test]
fn each_type_has_its_section() {
    let host = Memory::new();
    let types = [
        "architecture",
        "pattern",
        "guideline",
        "domain",
        "strategy",
        "Mistake",
        "integration",
        "performance",
        "context",
        "other",
    ];
    let sections = types.map(|name| {
        learn(&host, name, typed(name))["section"]
            .as_str()
            .unwrap()
            .to_owned()
    });
    assert_eq!(sections.to_vec(), headings(&host.text(FILE)));
    assert_eq!(
        (&*sections[5], &*sections[9]),
        ("Common Mistakes to Avoid", "Recent Learnings")
    );
    assert!(
        types
            .iter()
            .zip(&sections)
            .all(|(name, section)| items(&host, section) == [*name])
    );
}

#[test]
fn the_oldest_item_leaves_for_the_log() {
    let host = Memory::new();
    let reports: Vec<Value> = (0..16)
        .map(|n| learn(&host, &format!("item {n}"), typed("pattern")))
        .collect();
    assert_eq!(
        items(&host, "Coding Patterns"),
        (1..16)
            .rev()
            .map(|n| format!("item {n}"))
            .collect::<Vec<_>>()
    );
    assert_eq!(reports[15]["evicted"], json!([reports[0]["id"]]));
    assert!(
        reports[15]["changes"]
            .as_array()
            .unwrap()
            .contains(&json!({"kind": "evicted", "path": FILE, "id": reports[0]["id"]}))
    );
    assert!(
        host.text(LOG).contains(r#""text":"item 0""#)
            && host.text(LOG).contains(r#""source":"agent:qa""#)
    );
}

#[test]
fn a_long_item_is_shortened_and_logged_whole_once() {
    let host = Memory::new();
    let long = "ü".repeat(121);
    learn(&host, &"ü".repeat(120), None);
    assert!(host.bytes(LOG).is_none());
    let id = learn(&host, &long, typed("pattern"))["id"].clone();
    assert_eq!(items(&host, "Coding Patterns"), ["ü".repeat(117) + "..."]);
    let last = (0..15)
        .map(|n| learn(&host, &format!("item {n}"), typed("pattern")))
        .last()
        .unwrap();
    assert_eq!(last["evicted"], json!([id]));
    assert!(host.text(LOG).lines().count() == 1 && host.text(LOG).contains(&long));
}

#[test]
fn a_repeat_moves_up() {
    let host = Memory::new();
    for text in ["first", "second"] {
        learn(&host, text, typed("pattern"));
    }
    assert_eq!(learn(&host, " first ", None)["action"], "moved");
    assert_eq!(items(&host, "Coding Patterns"), ["first", "second"]);
    learn(&host, "second", typed("mistake"));
    assert_eq!(host.text(FILE).matches("second").count(), 1);
}

#[test]
fn a_required_section_is_restored_on_load_and_saved_with_the_next_change() {
    let host = Memory::new();
    let original = "# Qa\n\n## Recent Learnings\n- old\n";
    host.write(FILE, original);
    let required = [
        "Project Architecture",
        "Implementation Guidelines",
        "Common Mistakes to Avoid",
        "Current Technical Context",
        "Recent Learnings",
    ];
    assert_eq!(
        headings(
            host.call(|ws| api::read_agent(ws, "qa")).unwrap()["content"]
                .as_str()
                .unwrap()
        ),
        required
    );
    assert_eq!(host.text(FILE), original);
    learn(&host, "new", None);
    assert_eq!(headings(&host.text(FILE)), required);
}

#[test]
fn a_named_section_takes_an_empty_ones_place_until_the_limit() {
    let host = Memory::new();
    for name in ["Project", "B", "C", "D", "E"] {
        assert_eq!(
            learn(&host, &format!("in {name}"), named(name))["section"],
            name,
            "names match whole"
        );
    }
    assert_eq!(
        learn(&host, "one too many", named("F"))["section"],
        "Recent Learnings"
    );
    assert_eq!(learn(&host, "again", named("b"))["section"], "B");
    assert_eq!(
        headings(&host.text(FILE))[4..],
        ["Project", "B", "C", "D", "E", "Recent Learnings"]
    );
}

#[test]
fn over_the_size_recent_learnings_go_first_then_from_the_bottom_up() {
    let host = Memory::with_config("[agents.qa]\nsize_kb = 2\n");
    let item = |name: &str, n: usize| format!("{name} {n:02} {}", "x".repeat(100));
    learn(&host, &item("recent", 0), None);
    (0..3).for_each(|n| drop(learn(&host, &item("context", n), typed("context"))));
    let mut evicted = 0;
    for n in 0..15 {
        evicted += learn(&host, &item("top", n), typed("architecture"))["evicted"]
            .as_array()
            .unwrap()
            .len();
        assert!(host.text(FILE).len() <= 2048 && host.text(FILE).contains(&item("top", n)));
    }
    let log = host.text(LOG);
    let order: Vec<&str> = log
        .lines()
        .map(|line| &line.split("\"text\":\"").nth(1).unwrap()[..10])
        .collect();
    assert_eq!(
        order[..5],
        [
            "recent 00 ",
            "context 00",
            "context 01",
            "context 02",
            "top 00 xxx"
        ]
    );
    assert_eq!(order.len(), evicted);
    assert!(host.text(FILE).contains("MEMORY LIMITS: 2KB max"));
}

#[test]
fn prose_is_never_cut_to_make_room() {
    let host = Memory::new();
    let prose = "A person wrote this. ".repeat(500);
    host.write(FILE, format!("## Recent Learnings\n\n{prose}\n"));
    let report = learn(&host, "new", None);
    assert!(host.text(FILE).contains(&prose) && host.text(FILE).contains("- new\n"));
    assert!(report["warnings"][0].as_str().unwrap().contains("prose"));
}

#[test]
fn a_file_that_cannot_be_read_is_never_replaced() {
    let host = Memory::new();
    let binary = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR";
    host.write(FILE, binary);
    assert!(
        host.call(|ws| api::learn(ws, "qa", "new", None))
            .unwrap_err()
            .message
            .contains(FILE)
    );
    assert_eq!(host.bytes(FILE).unwrap(), binary);
}

#[test]
fn the_stated_figures_are_the_limits_in_force() {
    let host = Memory::new();
    (0..5).for_each(|n| drop(learn(&host, &format!("item {n}"), None)));
    host.write("config.toml", "[agents]\nitems_per_section = 3\n");
    learn(&host, "new", None);
    assert_eq!(
        items(&host, "Recent Learnings (Max: 3 items)"),
        ["new", "item 4", "item 3"]
    );
    assert!(host.text(FILE).contains("| 3 items per section") && !host.text(FILE).contains("15"));
}

#[test]
fn when_disabled_learn_skips_and_context_omits_the_file() {
    let host = Memory::new();
    learn(&host, "known before", None);
    assert!(
        host.context_as(r#"{"agent": "qa"}"#)
            .contains("known before")
    );
    host.write("config.toml", "[agents]\nenabled = false\n");
    assert_eq!(learn(&host, "new", None)["action"], "skipped");
    assert!(
        !host.text(FILE).contains("- new")
            && !host
                .context_as(r#"{"agent": "qa"}"#)
                .contains("known before")
    );
}

#[test]
fn auto_learning_is_off_until_asked_for_and_then_typed_per_agent() {
    let host = Memory::new();
    host.record("s", [
        json!({"kind": "error", "text": "Flaky spec", "status": "solved", "detail": "freeze the clock", "agent": "qa"}),
        json!({"kind": "decision", "text": "One database per tenant", "importance": 9, "agent": "qa"}),
        json!({"kind": "decision", "text": "Tabs everywhere", "agent": "dev"}),
    ]);
    host.job(|ws, job| api::flush(ws, job, "s", None)).unwrap();
    assert!(host.bytes(FILE).is_none());
    host.write("config.toml", "[agents.qa]\nauto_learning = true\n");
    host.job(|ws, job| api::flush(ws, job, "s", None)).unwrap();
    assert_eq!(
        items(&host, "Common Mistakes"),
        ["Flaky spec: freeze the clock"]
    );
    assert_eq!(
        items(&host, "Project Architecture"),
        ["One database per tenant"]
    );
    host.record(
        "s",
        [json!({"kind": "fact", "text": "Coupons are upper case", "agent": "qa"})],
    );
    host.job(|ws, job| api::compress(ws, job, false)).unwrap();
    assert_eq!(items(&host, "Domain-Specific"), ["Coupons are upper case"]);
    assert!(
        host.text(FILE).matches("\n- ").count() == 3 && host.bytes("agents/dev_agent.md").is_none()
    );
}
