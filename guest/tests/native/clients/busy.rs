//! Hooks while another process holds the write lock.

use serde_json::{Value, json};

use super::{fed, lines, time, told};
use crate::tests::support::Memory;
use crate::tests::support::api;

const KEY: &str = "ghp_abcdefghijklmnopqrstuvwxyz0123456789";

fn hook(host: &Memory, event: &str, mut fields: Value, transcript: &str) -> Value {
    fields["session_id"] = json!("s");
    fields["hook_event_name"] = json!(event);
    let file = Some(("transcript_path", transcript.as_bytes()));
    let payload = fields.to_string();
    fed(host, file, |ws, job, feed| {
        api::hook(ws, job, "claude-code", &payload, feed)
    })
    .unwrap()
    .0
}

/// One turn, in which the hooks at the places in `busy` find the lock taken. Each hook runs twice, as
/// when it is installed twice.
fn turn(busy: u32) -> Memory {
    let host = Memory::new();
    let prompt = format!("From now on, always run the linter before a commit. My key is {KEY}");
    let said = |role: &str, text: &str, second| {
        json!({"type": role, "sessionId": "s", "uuid": format!("u{second}"), "timestamp": time(second),
            "message": {"role": role, "content": [{"type": "text", "text": text}]}})
    };
    let transcript = lines(&[
        said("user", &prompt, 1),
        said("assistant", "The lock file is stale.", 2),
        said("assistant", "Done.", 3),
    ]);
    let run = |id: &str| json!({"tool_use_id": id, "tool_name": "Bash", "tool_input": {"command": "cargo test"}, "tool_response": {}});
    let mut failure = run("1");
    failure["error"] = json!("Exit code 101\nerror[E0425]: cannot find value x");
    let calls = [
        ("UserPromptSubmit", json!({"prompt": prompt}), ""),
        ("PostToolUseFailure", failure, ""),
        ("PostToolUse", run("2"), ""),
        (
            "Stop",
            json!({"last_assistant_message": "Done."}),
            &transcript,
        ),
        ("SessionEnd", json!({}), &transcript),
    ];
    for (place, (event, fields, transcript)) in calls.into_iter().enumerate() {
        host.locks
            .borrow_mut()
            .extend((busy >> place & 1 == 1).then(|| "write".to_owned()));
        for _ in 0..2 {
            hook(&host, event, fields.clone(), transcript);
        }
        assert_eq!(host.holding(KEY), [""; 0]);
        host.locks.take();
    }
    host
}

#[test]
fn a_turn_is_recorded_the_same_whichever_hooks_find_the_lock_taken() {
    let free = turn(0);
    assert_eq!(told(&free).len(), 7, "{:?}", told(&free));
    let facts = |host: &Memory| host.call(|ws| api::list(ws, "")).unwrap()["items"].take();
    assert_eq!(facts(&free).as_array().unwrap().len(), 1);
    for busy in 1..32 {
        let host = turn(busy);
        assert_eq!(facts(&host), facts(&free), "{busy:05b}");
        assert_eq!(told(&host), told(&free), "{busy:05b}");
        assert!(host.durable().keys().all(|path| !path.contains("inbox")));
    }
}

#[test]
fn memory_still_arrives_and_a_pause_still_holds() {
    let host = Memory::new();
    host.remember("Invoices are numbered without gaps");
    host.call(|ws| api::pause(ws, true)).unwrap();
    host.locks.borrow_mut().insert("write".to_owned());
    let start = hook(&host, "SessionStart", json!({"source": "startup"}), "");
    assert!(start["output"].as_str().unwrap().contains("without gaps"));
    hook(
        &host,
        "UserPromptSubmit",
        json!({"prompt": "Off the record"}),
        "",
    );
    assert_eq!(host.holding("Off the record"), [""; 0]);
}

#[test]
fn a_damaged_parcel_holds_up_no_other() {
    let host = Memory::new();
    host.write("state/inbox/00000001-a.json", "{\"torn");
    host.locks.borrow_mut().insert("write".to_owned());
    hook(
        &host,
        "UserPromptSubmit",
        json!({"prompt": "Mend the till"}),
        "",
    );
    host.locks.take();
    let status = host.call(api::status).unwrap();
    assert!(
        status["warnings"]
            .to_string()
            .contains("00000001-a.json is damaged")
    );
    assert_eq!(told(&host), ["user: Mend the till"]);
    api::doctor(&host, "{}", true).unwrap();
    assert_eq!(host.call(api::status).unwrap()["warnings"], json!([]));
}
