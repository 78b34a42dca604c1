//! Turns that end without a reply, and sessions that begin as a copy of another.

use serde_json::{Value, json};

use super::hooks::call;
use super::newer::{knowing, printed};
use super::{Claude, ROOT, told};
use crate::tests::support::Memory;

#[test]
fn a_turn_that_is_cut_short_keeps_its_transcript_and_gets_no_reply() {
    let transcript = Claude::default()
        .user("Build it")
        .says("The linker is at fault.", 900)
        .text();
    for (event, fields) in [
        ("Interrupt", json!({"source": "user", "reason": "stop"})),
        (
            "StopFailure",
            json!({"error": "rate_limit", "last_assistant_message": "API Error: 429"}),
        ),
    ] {
        let host = Memory::new();
        call(
            &host,
            "claude-code",
            "UserPromptSubmit",
            json!({"prompt": "Build it"}),
            "",
        );
        assert_eq!(
            call(&host, "claude-code", event, fields, &transcript)["output"],
            ""
        );
        assert_eq!(
            told(&host),
            ["user: Build it", "assistant: The linker is at fault."]
        );
    }
}

#[test]
fn a_fork_is_told_only_what_its_parent_was_not() {
    let host = knowing("Tills run Debian");
    let claude = |event, fields| call(&host, "claude-code", event, fields, "");
    claude("SessionStart", json!({"source": "startup"}));
    claude("Stop", json!({"last_assistant_message": "Hello."}));
    host.record(
        "later",
        [json!({"kind": "fact", "text": "Receipts are in UTC"})],
    );
    let fork = |session: &str, seconds: u32| -> Value {
        let start = json!({"hook_event_name": "SessionStart", "session_id": session, "cwd": ROOT,
            "source": "fork", "seconds_since_last_response": seconds});
        printed(&host, "claude-code", &start, "")
    };
    let news = fork("of-s", 0).to_string();
    assert!(news.contains("UTC") && !news.contains("Debian"), "{news}");
    assert!(fork("of-another", 600).to_string().contains("Debian"));
}
