//! VS Code's agent, by the payloads and the transcript that its source code writes.

use serde_json::{Value, json};

use super::newer::{knowing, printed, with};
use super::{ROOT, lines, replay, time, told};
use crate::tests::support::Memory;

const TRANSCRIPT: &str =
    r"c:\Users\ana\Code\User\workspaceStorage\1\GitHub.copilot-chat\transcripts\s.jsonl";

fn event(second: usize, name: &str, fields: Value) -> Value {
    let common = json!({"hook_event_name": name, "session_id": "s", "timestamp": time(second), "cwd": ROOT, "transcript_path": TRANSCRIPT});
    with(common, fields)
}

fn tool(second: usize, name: &str, input: Value, response: &str) -> Value {
    let id = format!("call__vscode-{second}");
    let call = json!({"tool_name": name, "tool_input": input, "tool_response": response, "tool_use_id": id});
    event(second, "PostToolUse", call)
}

fn transcript() -> String {
    let records = [
        (
            "session.start",
            json!({"sessionId": "s", "vscodeVersion": "1.120.0", "context": {"cwd": ROOT}}),
        ),
        ("user.message", json!({"content": "Build it"})),
        (
            "tool.execution_start",
            json!({"toolCallId": "1", "toolName": "run_in_terminal", "arguments": {"command": "make"}}),
        ),
        (
            "tool.execution_complete",
            json!({"toolCallId": "1", "success": true}),
        ),
        ("assistant.message", json!({"content": "It builds."})),
        ("assistant.turn_end", json!({"turnId": "0"})),
    ];
    let line = |(n, (kind, data)): (usize, (&str, Value))| json!({"type": kind, "data": data, "id": n.to_string(), "timestamp": time(n)});
    lines(&Vec::from_iter(records.into_iter().enumerate().map(line)))
}

#[test]
fn it_is_briefed_in_its_own_form_and_read_once_through_any_hook() {
    let host = knowing("Tills run Debian");
    let make = json!({"command": "make", "explanation": "Build"});
    let path = |name: &str| json!({"filePath": format!("{ROOT}/{name}")});
    let steps = json!([{"id": 1, "title": "Ship", "status": "not-started"}, {"id": 2, "title": "Build", "status": "completed"}]);
    let payloads = [
        event(1, "SessionStart", json!({"source": "new"})),
        event(2, "UserPromptSubmit", json!({"prompt": "Build it"})),
        tool(
            3,
            "run_in_terminal",
            make.clone(),
            "No target\n\nCommand exited with code 2",
        ),
        tool(
            4,
            "run_in_terminal",
            json!({"command": "make", "isBackground": true}),
            "Started",
        ),
        tool(
            5,
            "run_in_terminal",
            make.clone(),
            "Note: Command timed out after 10ms.\n\ncc a.c",
        ),
        tool(6, "create_file", path("a.c"), ""),
        tool(
            7,
            "multi_replace_string_in_file",
            json!({"replacements": [path("b.c"), path("c.c"), path("b.c")]}),
            "",
        ),
        tool(8, "run_in_terminal", make, "Command produced no output"),
        tool(9, "manage_todo_list", json!({"todoList": steps}), ""),
        tool(10, "manage_todo_list", json!({"operation": "read"}), ""),
        event(11, "Stop", json!({"stop_hook_active": false})),
    ];
    let mut outputs = Vec::new();
    for payload in &payloads {
        for hook in ["copilot@1", "vscode@2", "claude-code@3"] {
            outputs.push(printed(&host, hook, payload, &transcript()));
        }
    }
    outputs.retain(|output| !output.is_null());
    let [briefing] = &outputs[..] else {
        panic!("{outputs:?}")
    };
    let briefing = &briefing["hookSpecificOutput"];
    assert_eq!(briefing["hookEventName"], "SessionStart");
    assert!(briefing["additionalContext"].to_string().contains("Debian"));
    assert_eq!(
        told(&host),
        [
            "user: Build it",
            "tool [failed]: make",
            "error: `make` failed: No target",
            "tool: make",
            "tool: make",
            "file: a.c (written)",
            "file: b.c (edited)",
            "file: c.c (edited)",
            "tool [ok]: make",
            "error [solved]: `make` failed: No target (edited a.c, b.c, c.c)",
            "plan [open]: Ship",
            "assistant: It builds.",
        ]
    );
    assert_eq!(replay(&host, transcript())["recorded"], 0);
}

#[test]
fn its_transcript_does_not_make_a_command_a_pass() {
    let host = Memory::new();
    assert_eq!(replay(&host, transcript())["format"], "vscode");
    assert_eq!(
        told(&host),
        ["user: Build it", "tool: make", "assistant: It builds."]
    );
}

#[test]
fn a_subagents_order_is_no_rule_with_or_without_a_transcript() {
    for path in [json!(TRANSCRIPT), Value::Null] {
        let host = knowing("Tills run Debian");
        let send = |name, fields| {
            let fields = with(json!({"transcript_path": path}), fields);
            printed(&host, "copilot", &event(1, name, fields), "")
        };
        send(
            "UserPromptSubmit",
            json!({"prompt": "From now on always round fines down."}),
        );
        let briefing = send(
            "SubagentStart",
            json!({"agent_id": "a", "agent_type": "Plan"}),
        );
        assert!(
            briefing["hookSpecificOutput"]
                .to_string()
                .contains("Debian")
        );
        send(
            "UserPromptSubmit",
            json!({"prompt": "From now on never edit any files."}),
        );
        assert!(
            host.holding("round fines")
                .iter()
                .any(|path| path.starts_with("log/"))
        );
        assert_eq!(host.holding("never edit"), ["sessions/s.jsonl"]);
    }
}
