//! What a hook tells the person, and what it does when several settings run it.

use serde_json::{Value, json};

use super::hooks::call;
use super::told;
use crate::tests::support::{Memory, api};

const RULE: &str = "From now on always round fines down.";

fn printed(host: &Memory, client: &str, event: &str, fields: Value) -> Value {
    let report = call(host, client, event, fields, "");
    serde_json::from_str(report["output"].as_str().unwrap()).unwrap_or_default()
}

#[test]
fn the_person_hears_of_a_kept_fact_and_of_loaded_memory_unless_that_is_turned_off() {
    for is_on in [true, false] {
        let host = Memory::with_config(&format!("[context]\nnotices = {is_on}\n"));
        let said =
            |event, fields| printed(&host, "claude-code", event, fields)["systemMessage"].clone();
        let fact = json!({"text": "Tills run Debian"});
        let saving = json!({"tool_name": "mcp__memwit__remember", "tool_input": fact, "tool_response": "Fine"});
        let saved = |seconds| {
            host.call(|ws| api::call_tool(ws, "remember", &fact.to_string()))
                .unwrap();
            host.wait(seconds);
            said("PostToolUse", saving.clone())
        };
        let heard = [
            said("SessionStart", json!({})),
            said("UserPromptSubmit", json!({"prompt": "Open the till"})),
            said("UserPromptSubmit", json!({"prompt": RULE})),
            // The call has failed, then it saves the fact, and later it finds the fact there.
            said("PostToolUse", saving.clone()),
            saved(1),
            saved(60),
            said("SessionStart", json!({"source": "clear"})),
        ];
        let heard: Vec<&str> = heard.iter().filter_map(Value::as_str).collect();
        if !is_on {
            assert_eq!(heard, [""; 0]);
            continue;
        }
        let id = &host.remember("Tills run Debian")[1..];
        assert_eq!(
            heard[..2],
            [
                format!("memwit kept \"{RULE}\" (undo: memwit forget P-CV6C34AE)"),
                format!("memwit kept \"Tills run Debian\" (undo: memwit forget {id})"),
            ]
        );
        assert!(
            heard.len() == 3 && heard[2].starts_with("memwit loaded "),
            "{heard:?}"
        );
    }
}

#[test]
fn an_event_that_two_settings_send_is_told_once_and_a_true_repeat_again() {
    let host = Memory::new();
    host.record(
        "earlier",
        [json!({"kind": "fact", "text": "Tills run Debian"})],
    );
    let is_told = |place: &str| {
        let client = format!("claude-code@{place}");
        !printed(&host, &client, "SessionStart", json!({"source": "startup"})).is_null()
    };
    assert_eq!(
        ["plugin", "project", "project", "plugin"].map(is_told),
        [true, false, false, true]
    );
    host.wait(31);
    assert!(is_told("project"), "the plugin may have been removed");
    for client in ["claude-code@plugin", "claude-code@project"] {
        printed(
            &host,
            client,
            "UserPromptSubmit",
            json!({"prompt": "Go on"}),
        );
        printed(
            &host,
            client,
            "Stop",
            json!({"last_assistant_message": "Done."}),
        );
    }
    assert_eq!(told(&host), ["user: Go on", "assistant: Done."]);
}

#[test]
fn only_copilot_gets_its_notice_as_a_line_of_progress() {
    for client in ["copilot", "claude-code"] {
        let report = call(
            &Memory::new(),
            client,
            "UserPromptSubmit",
            json!({"prompt": RULE}),
            "",
        );
        let line = json!({"type": "progress", "message": report["notice"].as_str().unwrap()});
        let expected = (client == "copilot").then(|| line.to_string());
        assert_eq!(report["progress"].as_str(), expected.as_deref());
    }
}
