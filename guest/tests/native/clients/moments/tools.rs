//! What a tool call gets.

use serde_json::json;

use super::{DAY, hook, start};
use crate::tests::support::{Memory, event};

pub const ERROR: &str = "Error: Cannot find module '.prisma/client' at line 12";

fn fail(host: &Memory, session: &str, command: &str, error: &str) -> String {
    host.wait(1);
    let fields = json!({"tool_name": "Bash", "tool_input": {"command": command}, "error": error});
    hook(host, session, "PostToolUseFailure", fields)
}

fn run(host: &Memory, session: &str, command: &str) -> String {
    host.wait(1);
    hook(
        host,
        session,
        "PostToolUse",
        json!({"tool_name": "Bash", "tool_input": {"command": command}}),
    )
}

fn read(host: &Memory, session: &str, path: &str) -> String {
    let input = json!({"file_path": format!("/home/dev/shop/{path}")});
    hook(
        host,
        session,
        "PostToolUse",
        json!({"tool_name": "Read", "tool_input": input}),
    )
}

pub fn mend(host: &Memory, session: &str) {
    fail(host, session, "pnpm test", ERROR);
    host.record(
        session,
        [event(
            "assistant",
            "The problem was a stale generated client.",
        )],
    );
    run(host, session, "pnpm prisma generate");
    run(host, session, "pnpm test");
    host.wait(DAY);
}

#[test]
fn a_failure_that_was_seen_before_gets_its_mend_once() {
    let host = Memory::new();
    mend(&host, "before");
    let again = ERROR.replace("12", "407");
    let text = fail(&host, "now", "pnpm test orders", &again);
    let line = "- 2026-03-14, session before: `pnpm test` passed after `pnpm prisma generate` was run. The agent said: \"The problem was a stale generated client.\" (#P-";
    assert!(text.contains(line) && text.len() <= 500, "{text}");
    assert_eq!(fail(&host, "now", "pnpm test", ERROR), "");
    assert_eq!(
        fail(
            &host,
            "other",
            "pnpm test",
            "Error: Cannot find module 'left-pad' at line 12"
        ),
        ""
    );
}

#[test]
fn a_vague_failure_a_mere_retry_and_a_failure_of_git_teach_nothing() {
    let cases = [
        ("just lint", "[lint] ERROR task failed", Some("just fmt")),
        ("just test", "Error: connection reset by the registry", None),
        (
            "git stash pop",
            "error: Your local changes would be overwritten by merge",
            Some("git stash drop"),
        ),
    ];
    for (command, error, between) in cases {
        let host = Memory::new();
        fail(&host, "before", command, error);
        between.inspect(|between| _ = run(&host, "before", between));
        run(&host, "before", command);
        assert!(
            host.text("sessions/before.jsonl").contains("solved"),
            "{command}"
        );
        assert_eq!(fail(&host, "now", command, error), "", "{command}");
    }
}

#[test]
fn what_ran_before_a_changed_command_passed_is_no_mend() {
    let host = Memory::new();
    fail(&host, "before", "zork ask --shop=guess", ERROR);
    run(&host, "before", "zork shop name");
    run(&host, "before", "zork ask --shop=harbour");
    assert!(host.text("sessions/before.jsonl").contains("solved"));
    assert_eq!(fail(&host, "now", "zork ask --shop=guess", ERROR), "");
}

#[test]
fn an_edit_is_told_as_a_mend_only_with_its_cause() {
    for (said, is_told) in [("The bug was a stale path.", true), ("I mend it.", false)] {
        let host = Memory::new();
        fail(&host, "before", "pnpm test", ERROR);
        host.record("before", [event("assistant", said), event("file", "db.ts")]);
        run(&host, "before", "pnpm test");
        let told = fail(&host, "now", "pnpm test", ERROR);
        assert_eq!(
            told.contains("`pnpm test` passed after db.ts was edited."),
            is_told
        );
    }
}

#[test]
fn a_callers_own_solved_error_comes_back() {
    let host = Memory::new();
    let error = "Payment gateway refused the idempotency header";
    host.record("before", [json!({"kind": "error", "text": error, "status": "solved", "detail": "Send a fresh UUID"})]);
    let text = host.context_for(
        "{}",
        json!({"session": "now", "moment": "failure", "query": error}),
    );
    assert!(
        text.contains("It was solved so: \"Send a fresh UUID\""),
        "{text}"
    );
}

#[test]
fn a_files_first_touch_gets_the_facts_that_name_it() {
    let host = Memory::new();
    host.remember("Never edit `api/schema.ts` by hand.");
    host.remember("All of src/legacy/ is frozen until May");
    host.remember("The Makefile needs GNU make");
    host.write("MEMORY.md", "- pricing.py rounds half up\n");
    for other in [
        "web/schema.ts",
        "src/api/schema.tsx",
        "src/legacy.rs",
        "old_pricing.py",
    ] {
        assert_eq!(read(&host, "now", other), "", "{other}");
    }
    assert!(read(&host, "now", "src/api/schema.ts").contains("by hand. (user, 2026-03-14, #P-"));
    assert_eq!(read(&host, "now", "src/api/schema.ts"), "");
    assert!(read(&host, "now", "src/legacy/cart/total.c").contains("frozen"));
    assert!(read(&host, "now", "Makefile").contains("GNU"));
    assert!(run(&host, "now", "sed -n 1,40p shop/pricing.py").contains("half up (MEMORY.md, #P-"));
}

#[test]
fn a_fact_in_the_briefing_is_not_told_again_but_a_subagent_has_its_own_context() {
    let host = Memory::new();
    host.remember("Never edit schema.ts by hand");
    host.write("MEMORY.md", "- schema.ts is generated from the database\n");
    start(&host, "now", "startup");
    assert_eq!(read(&host, "now", "schema.ts"), "");
    let fields = json!({"tool_name": "Read", "tool_input": {"file_path": "schema.ts"}, "agent_id": "a1", "agent_type": "helper"});
    assert!(hook(&host, "now", "PostToolUse", fields).contains("by hand"));
}

#[test]
fn a_fact_far_down_a_long_log_is_found_by_its_file() {
    let host = Memory::new();
    host.remember("rates.csv is overwritten every night");
    let many: String = (0..400)
        .map(|number| {
            format!(
                "{}\n",
                json!({"text": format!("Always ship parcel {number} by rail")})
            )
        })
        .collect();
    host.call(|ws| crate::tests::support::api::remember_many(ws, many.as_bytes()))
        .unwrap();
    assert!(!start(&host, "now", "startup").contains("rates.csv"));
    assert!(read(&host, "now", "data/rates.csv").contains("every night"));
}
