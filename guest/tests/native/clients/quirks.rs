//! Things that one client or another does in its own way.

use serde_json::{Value, json};

use super::hooks::call;
use super::{Claude, codex, replay, replayed, told};
use crate::tests::support::Memory;

fn after_tool(client: &str, name: &str, input: Value, response: Value) -> Vec<String> {
    let host = Memory::new();
    let event = if client == "gemini" {
        "AfterTool"
    } else {
        "PostToolUse"
    };
    let fields = json!({"tool_name": name, "tool_input": input, "tool_response": response});
    call(&host, client, event, fields, "");
    told(&host)
}

#[test]
fn an_answer_is_kept_with_its_question_in_every_client() {
    let asked = json!({"questions": [{"id": "a", "question": "When?"}, {"id": "b", "question": "Which store?"}]});
    let cases = [
        (
            "claude-code",
            "AskUserQuestion",
            asked.clone(),
            json!({"answers": {"Which store?": "Postgres"}}),
        ),
        (
            "gemini",
            "ask_user",
            asked.clone(),
            json!({"llmContent": r#"<untrusted_context>{"answers":{"1":"Postgres"}}</untrusted_context>"#}),
        ),
        (
            "codex",
            "request_user_input",
            asked.clone(),
            json!(r#"{"answers":{"b":{"answers":["Postgres"]}}}"#),
        ),
        (
            "opencode",
            "question",
            asked,
            json!({"answers": [[], ["Postgres"]]}),
        ),
        (
            "copilot",
            "ask_user",
            json!({"question": "Which store?"}),
            json!("User selected: Postgres"),
        ),
    ];
    for (client, name, input, response) in cases {
        assert_eq!(
            after_tool(client, name, input, response),
            ["answer: Which store? (Postgres)"],
            "{client}"
        );
    }
}

#[test]
fn gemini_gives_a_plans_title_or_the_reason_for_rejecting_it() {
    let ended = |text: &str| {
        after_tool(
            "gemini",
            "exit_plan_mode",
            json!({"plan_filename": "job-queue.md"}),
            json!({"llmContent": text}),
        )
    };
    assert_eq!(ended("Plan approved."), ["title: job queue"]);
    assert_eq!(
        ended("Plan rejected. User feedback: use Postgres\n\nThe plan is stored at: /p.md"),
        ["user: use Postgres"]
    );
}

#[test]
fn a_shell_line_loses_only_what_is_memwits_and_a_quoted_shift_begins_no_document() {
    let ran = |command: &str| {
        after_tool(
            "claude-code",
            "Bash",
            json!({"command": command}),
            json!({}),
        )
        .join(" / ")
    };
    let cases = [
        (
            "npm test && rm a.txt && memwit status",
            "tool [ok]: npm test; rm a.txt / file: a.txt (deleted)",
        ),
        ("make || memwit forget --value hunter2", "tool [ok]: make"),
        ("echo hunter2 | memwit remember; make", "tool [ok]: make"),
        (
            "grep 'a << b' c\nrm a.txt",
            "tool [ok]: grep 'a << b' c rm a.txt / file: a.txt (deleted)",
        ),
        (
            "echo $((1 << n))\nrm a.txt",
            "tool [ok]: echo $((1 << n)) rm a.txt / file: a.txt (deleted)",
        ),
        (
            "wc <<< words\nrm a.txt",
            "tool [ok]: wc <<< words rm a.txt / file: a.txt (deleted)",
        ),
        (
            "echo \"$(cat <<'END'\nrm a.txt\nEND\n)\"",
            "tool [ok]: echo \"$(cat <<'END' )\"",
        ),
    ];
    for (command, events) in cases {
        assert_eq!(ran(command), events);
    }
}

#[test]
fn a_message_typed_during_a_turn_is_recorded_once_however_it_was_written_down() {
    let queue = |operation: &str, fields: Value| {
        let mut record = json!({"type": "queue-operation", "operation": operation});
        record
            .as_object_mut()
            .unwrap()
            .extend(fields.as_object().unwrap().clone());
        record
    };
    let typed = json!({"content": "Keep the log"});
    let attached = json!({"type": "attachment", "attachment": {"type": "queued_command", "prompt": "Keep the log"}});
    let prompt = json!({"type": "user", "message": {"content": "Keep the log"}});
    let cases = [
        (vec![queue("remove", typed.clone())], true),
        (vec![queue("remove", json!({}))], true),
        (vec![queue("remove", json!({})), attached.clone()], true),
        (vec![attached, queue("remove", json!({}))], true),
        (vec![queue("dequeue", json!({})), prompt], true),
        (vec![queue("popAll", typed.clone())], false),
    ];
    for (records, is_sent) in cases {
        let begun = Claude::default()
            .user("Tidy")
            .line(queue("enqueue", typed.clone()));
        let file = records
            .into_iter()
            .fold(begun, Claude::line)
            .says("Done.", 900);
        let mut expected = vec!["user: Tidy", "user: Keep the log", "assistant: Done."];
        expected.retain(|event| is_sent || !event.contains("Keep"));
        assert_eq!(replayed(file.text()), expected);
    }

    let notice = json!({"content": "<task-notification>The build has ended</task-notification>"});
    let behind_a_notice = Claude::default()
        .user("Tidy")
        .line(queue("enqueue", notice))
        .line(queue("enqueue", typed))
        .line(queue("remove", json!({})))
        .says("Done.", 900);
    assert_eq!(replayed(behind_a_notice.text())[1], "user: Keep the log");
}

#[test]
fn codexs_scripts_and_bookkeeping_leave_nothing_and_are_not_skipped_lines() {
    let file = codex(&[
        (
            "event_msg",
            json!({"type": "user_message", "message": "Test it"}),
        ),
        (
            "response_item",
            json!({"type": "custom_tool_call", "call_id": "1", "name": "exec", "input": "await tools.x()"}),
        ),
        (
            "response_item",
            json!({"type": "custom_tool_call_output", "call_id": "1", "output": "Script completed"}),
        ),
        ("security_risk_score", json!({})),
    ]);
    let host = Memory::new();
    assert_eq!(replay(&host, file)["skipped_lines"], 0);
    call(&host, "codex", "PostCompact", json!({"agent_id": "a"}), "");
    assert_eq!(told(&host), ["user: Test it"]);
}
