//! The guest's side of the hooks. `tests/e2e/hook_cycles.rs` runs whole sessions.

use serde_json::{Value, json};

use super::{Claude, ROOT, codex, fed, lines, replay, time, told};
use crate::base::error::{ErrorKind, Result};
use crate::base::text;
use crate::storage::call::{Feed, Source, Span};
use crate::storage::workspace::Workspace;
use crate::tests::support::api;
use crate::tests::support::{Memory, OPTIONS, job_as};

pub fn try_call(host: &Memory, client: &str, payload: &str, transcript: &str) -> Result<Value> {
    let file = (!transcript.is_empty()).then_some(("transcript_path", transcript.as_bytes()));
    let step = |ws: &Workspace, job: &mut _, feed: &Feed| api::hook(ws, job, client, payload, feed);
    Ok(fed(host, file, step)?.0)
}

pub fn call(
    host: &Memory,
    client: &str,
    event: &str,
    mut fields: Value,
    transcript: &str,
) -> Value {
    fields["hook_event_name"] = json!(event);
    fields["session_id"] = json!("s");
    fields["cwd"] = json!(ROOT);
    try_call(host, client, &fields.to_string(), transcript).unwrap()
}

fn claude(host: &Memory, event: &str, fields: Value, transcript: &str) -> Value {
    call(host, "claude-code", event, fields, transcript)
}

fn injected(report: &Value) -> String {
    let output: Value =
        serde_json::from_str(report["output"].as_str().unwrap()).unwrap_or_default();
    output["hookSpecificOutput"]["additionalContext"]
        .as_str()
        .unwrap_or_default()
        .to_owned()
}

fn snapshots(host: &Memory) -> usize {
    host.durable()
        .keys()
        .filter(|path| path.starts_with("flushes/"))
        .count()
}

#[test]
fn a_call_that_comes_twice_is_recorded_once_and_a_true_repeat_twice() {
    let host = Memory::new();
    let tool =
        |id| json!({"tool_name": "Bash", "tool_input": {"command": "make"}, "tool_use_id": id});
    let calls = [
        (
            "UserPromptSubmit",
            json!({"prompt": "go on", "prompt_id": "1"}),
        ),
        ("PostToolUse", tool("a")),
        ("PostToolUse", tool("b")),
        (
            "UserPromptSubmit",
            json!({"prompt": "go on", "prompt_id": "2"}),
        ),
        ("Stop", json!({"last_assistant_message": "Built."})),
        ("UserPromptSubmit", json!({"prompt": "go on"})),
    ];
    for (event, fields) in calls.iter().flat_map(|call| [call, call]) {
        assert_eq!(claude(&host, event, fields.clone(), "")["output"], "");
    }
    let [go, make] = ["user: go on", "tool [ok]: make"];
    assert_eq!(told(&host), [go, make, make, go, "assistant: Built.", go]);
}

#[test]
fn the_transcript_adds_only_what_no_payload_told_and_a_later_replay_nothing() {
    let refusal = "The user doesn't want to proceed. The user provided the following reason for the rejection: use pnpm";
    let transcript = Claude::default()
        .user("Install it")
        .bash("npm i", Err(refusal))
        .bash("pnpm i", Ok(""))
        .says("Installed.", 900)
        .text();
    let host = Memory::new();
    claude(
        &host,
        "UserPromptSubmit",
        json!({"prompt": "Install it"}),
        "",
    );
    claude(
        &host,
        "PostToolUse",
        json!({"tool_name": "Bash", "tool_input": {"command": "pnpm i"}}),
        &transcript,
    );
    claude(
        &host,
        "Stop",
        json!({"last_assistant_message": "Installed."}),
        &transcript,
    );
    assert_eq!(
        claude(&host, "SessionEnd", json!({}), &transcript)["maintain"],
        true
    );
    assert_eq!(
        told(&host),
        [
            "user: Install it",
            "tool [ok]: pnpm i",
            "user: use pnpm",
            "assistant: Installed."
        ]
    );
    assert_eq!(replay(&host, &transcript)["recorded"], 0);
}

#[test]
fn a_forked_session_does_not_record_its_parents_past_again() {
    let past = Claude::default().line(
        json!({"type": "user", "timestamp": "2020-01-01T00:00:00Z", "message": {"content": "Old"}}),
    );
    let host = Memory::new();
    claude(
        &host,
        "UserPromptSubmit",
        json!({"prompt": "New"}),
        &past.text(),
    );
    claude(
        &host,
        "Stop",
        json!({}),
        &past.user("New").says("Answer", 900).text(),
    );
    assert_eq!(told(&host), ["user: New", "assistant: Answer"]);
}

#[test]
fn codex_exit_codes_come_from_the_transcript() {
    let host = Memory::new();
    let run = |id: &str, code: u8, output: &str| {
        let fields = json!({"tool_name": "Bash", "tool_input": {"command": "make"}, "tool_use_id": id, "tool_response": output});
        call(&host, "codex", "PostToolUse", fields, "");
        let item = json!({"type": "CommandExecution", "id": id, "command": "make", "exit_code": code, "aggregated_output": output});
        ("event_msg", json!({"type": "item_completed", "item": item}))
    };
    let rollout = codex(&[run("a", 2, "no such target"), run("b", 0, "")]);
    call(
        &host,
        "codex",
        "Stop",
        json!({"last_assistant_message": null}),
        &rollout,
    );
    call(&host, "codex", "SessionEnd", json!({}), &rollout);
    let solved = "error [solved]: `make` failed: no such target (passed when run again)";
    assert_eq!(
        told(&host),
        [
            "tool: make",
            "tool: make",
            "error: `make` failed: no such target",
            solved
        ]
    );
}

#[test]
fn each_clients_token_count_brings_one_snapshot() {
    let count = |tokens: u64| json!({"type": "token_count", "info": {"last_token_usage": {"total_tokens": tokens}, "model_context_window": 100_000}});
    let chat = |tokens: u64| {
        format!(
            "{:#}",
            json!({"sessionId": "g", "messages": [{"type": "gemini", "tokens": {"total": tokens}}]})
        )
    };
    let cases = [
        (
            "claude-code",
            "PostToolUse",
            [170_000, 177_000].map(|tokens| Claude::default().says("a", tokens).user("b").text()),
        ),
        (
            "codex",
            "PostToolUse",
            [70_000, 77_000].map(|tokens| codex(&[("event_msg", count(tokens))])),
        ),
        ("gemini", "AfterTool", [170_000, 177_000].map(chat)),
    ];
    for (client, event, [below, above]) in cases {
        // With a model the token trigger keeps firing until the background has run the turn.
        for model in [None, Some(100_000)] {
            let host = Memory::new();
            host.model_tokens.set(model);
            let seen = [&below, &above, &above].map(|transcript| {
                let report = call(
                    &host,
                    client,
                    event,
                    json!({"tool_name": "Read"}),
                    transcript,
                );
                (snapshots(&host), report["maintain"] == true)
            });
            assert_eq!(
                seen,
                [(0, false), (1, model.is_some()), (1, false)],
                "{client}"
            );
            assert!(host.requests.borrow().is_empty());
        }
    }
}

#[test]
fn a_window_in_the_payload_counts() {
    let host = Memory::new();
    let fields = json!({"tool_name": "Read", "context_window": {"context_window_size": 1_000_000}});
    claude(
        &host,
        "PostToolUse",
        fields,
        &Claude::default().says("a", 190_000).text(),
    );
    assert_eq!(snapshots(&host), 0);
}

#[test]
fn geminis_call_before_every_request_is_not_taken_for_a_compression() {
    let host = Memory::new();
    let mut second = 0;
    let mut turn = |tokens: u64| {
        second += 1;
        let chat = lines(&[
            json!({"$set": {}}),
            json!({"id": "m", "type": "gemini", "tokens": {"total": tokens}}),
        ]);
        let prompt =
            json!({"prompt": format!("Port {second} is for Redis"), "timestamp": time(second)});
        let has_context =
            !injected(&call(&host, "gemini", "BeforeAgent", prompt, &chat)).is_empty();
        assert_eq!(
            call(
                &host,
                "gemini",
                "PreCompress",
                json!({"trigger": "auto"}),
                &chat
            )["output"],
            "{}"
        );
        (has_context, snapshots(&host))
    };
    let seen = [0, 5_000, 6_000, 530_000, 90_000, 91_000].map(&mut turn);
    assert_eq!(
        seen,
        [
            (false, 0),
            (false, 1),
            (false, 1),
            (false, 2),
            (true, 2),
            (false, 2)
        ]
    );
}

#[test]
fn injected_context_fits_the_cap_and_is_never_recorded() {
    let host = Memory::with_config("[context]\nbudget_bytes = 50000\n");
    host.write(
        "MEMORY.md",
        (0..900)
            .map(|n| format!("- \"{n}\" \\ 日本語のメモ\n"))
            .collect::<String>(),
    );
    let report = claude(&host, "SessionStart", json!({"source": "startup"}), "");
    assert!((8_000..10_000).contains(&report["output"].as_str().unwrap().len()));
    let context = injected(&report);
    assert!(context.starts_with(text::CONTEXT_OPEN));
    claude(
        &host,
        "UserPromptSubmit",
        json!({"prompt": format!("{context}\nHello <private>pin 9911</private>")}),
        "",
    );
    let recall = json!({"tool_name": "mcp__memwit__recall", "tool_input": {"query": "x"}, "tool_response": "メモ"});
    claude(&host, "PostToolUse", recall, "");
    let failure = json!({"tool_name": "Bash", "tool_input": {"command": "make <private>9911</private>"},
        "error": "Exit code 1\n<private>\nerror: 9911\n</private>"});
    claude(&host, "PostToolUseFailure", failure, "");
    assert_eq!(told(&host)[0], "user: Hello");
    assert_eq!(host.holding("9911"), [""; 0]);
}

#[test]
fn a_subagent_starts_with_its_own_memory() {
    let host = Memory::new();
    for (agent, text) in [
        ("plug:reviewer", "Check the migrations"),
        ("qa", "Seed the clock"),
    ] {
        host.call(|ws| api::learn(ws, agent, text, None)).unwrap();
    }
    let context = injected(&claude(
        &host,
        "SubagentStart",
        json!({"agent_type": "plug:reviewer"}),
        "",
    ));
    assert!(
        context.contains("Check the migrations") && !context.contains("Seed the clock"),
        "{context}"
    );
    claude(
        &host,
        "SubagentStop",
        json!({"agent_type": "", "last_assistant_message": "A summary"}),
        "",
    );
    claude(
        &host,
        "SubagentStop",
        json!({"agent_type": "qa", "last_assistant_message": "All green"}),
        "",
    );
    assert_eq!(host.json("sessions/s.jsonl")["agent"], "qa");
}

#[test]
fn odd_calls_do_no_harm() {
    let nowhere = Memory::default();
    assert_eq!(
        call(
            &nowhere,
            "gemini",
            "BeforeAgent",
            json!({"prompt": "Hello"}),
            ""
        )["output"],
        "{}"
    );
    assert!(nowhere.files.borrow().is_empty());
    let host = Memory::new();
    for (client, payload) in [
        ("codex", "{"),
        ("codex", "[]"),
        ("abacus", r#"{"hook_event_name": "Stop"}"#),
    ] {
        assert_eq!(
            try_call(&host, client, payload, "").unwrap_err().kind,
            ErrorKind::InvalidInput
        );
    }
    let before = host.durable();
    claude(&host, "Notification", json!({}), "");
    claude(&host, "PreCompact", json!({}), "\u{0}garbage");
    assert_eq!(host.durable(), before);
    let escaping = json!({"hook_event_name": "UserPromptSubmit", "session_id": "../../x", "prompt": "Hello there"});
    try_call(&host, "codex", &escaping.to_string(), "").unwrap();
    assert!(
        matches!(&host.holding("Hello there")[..], [path] if path.starts_with("sessions/") && !path.contains(".."))
    );
}

#[test]
fn activity_tells_when_each_hook_ran_and_what_failed() {
    let host = Memory::new();
    call(&host, "codex", "Stop", json!({}), "");
    let failure = |n: usize| json!({"at": time(n), "client": "codex", "event": "Stop", "message": format!("\x1b[31mfault {n}")});
    host.write(
        "state/hook-failures.jsonl",
        lines(&(0..12).map(failure).collect::<Vec<_>>()) + "{\"at",
    );
    let activity = host.call(api::status).unwrap()["hooks"].clone();
    assert_eq!(
        activity["last_ran"]["codex"]
            .as_object()
            .unwrap()
            .keys()
            .collect::<Vec<_>>(),
        ["Stop"]
    );
    assert_eq!(
        (
            &activity["failures"][0]["message"],
            &activity["failures"][10]
        ),
        (&json!("fault 11"), &Value::Null)
    );
}

#[test]
fn a_hook_notes_that_it_ran_once_a_minute() {
    let host = Memory::new();
    let noted_after = |seconds| {
        host.wait(seconds);
        call(&host, "codex", "Stop", json!({}), "");
        host.call(api::status).unwrap()["hooks"]["last_ran"]["codex"]["Stop"].clone()
    };
    let first = noted_after(0);
    assert_eq!(noted_after(59), first);
    assert_eq!(noted_after(1), "2026-03-14T09:27:53+01:00");
    assert_eq!(noted_after(-60), first, "the clock was set back");
}

#[test]
fn what_the_agent_said_early_in_a_long_turn_is_kept_at_compaction() {
    let host = Memory::new();
    let begun = Claude::default()
        .user("Sort out the queue")
        .says("I decided to use advisory locks.", 900);
    let transcript = (0..10).fold(begun, |so_far, n| {
        so_far.bash(&format!("make part{n}"), Ok(&"x ".repeat(20_000)))
    });
    claude(
        &host,
        "UserPromptSubmit",
        json!({"prompt": "Sort out the queue"}),
        "",
    );
    claude(
        &host,
        "PreCompact",
        json!({"trigger": "auto"}),
        &transcript.text(),
    );
    assert!(
        host.holding("advisory locks")
            .iter()
            .any(|path| path.ends_with(".jsonl"))
    );
}

#[test]
fn the_agent_is_given_the_silent_turn_once_and_only_if_the_user_asked_for_that() {
    for is_on in [true, false] {
        let host = Memory::with_config("[flush]\nevents = 3\n");
        let stop = |reply: &str, is_extra: bool| {
            let payload = json!({"hook_event_name": "Stop", "session_id": "s", "last_assistant_message": reply, "stop_hook_active": is_extra});
            let step = |ws: &Workspace, job: &mut _| {
                api::hook(
                    ws,
                    job,
                    "claude-code",
                    &payload.to_string(),
                    &Feed::default(),
                )
            };
            job_as(&host, &json!({"agent_turn": is_on}).to_string(), step).unwrap()["output"]
                .to_string()
        };
        host.record(
            "s",
            (0..3).map(|n| json!({"kind": "user", "text": format!("Do step {n}")})),
        );
        assert_eq!(stop("Done.", false).contains("block"), is_on);
        assert!(!stop("- The cart needs a warm cache", true).contains("block"));
        assert!(!stop("Done again.", false).contains("block"));
        assert_eq!(
            host.holding("warm cache")
                .iter()
                .any(|path| path.starts_with("memory/")),
            is_on
        );
    }
}

#[test]
fn copilots_stop_waits_a_second_at_most_for_its_transcript() {
    let stop =
        json!({"hook_event_name": "Stop", "session_id": "s", "cwd": ROOT, "timestamp": time(5)});
    let whole = lines(&[
        json!({"type": "assistant.message", "id": "1", "data": {"content": "The till is open."}}),
        json!({"type": "hook.start", "id": "2", "timestamp": time(5), "data": {}}),
    ]);
    for (written_after, expected_wait) in [(0, 0), (100, 100), (5_000, 1_000)] {
        let host = Memory::new();
        let (mut waited, mut wants, mut cursor) = (0, Vec::new(), None::<String>);
        loop {
            let file = if waited >= written_after {
                whole.as_bytes()
            } else {
                b""
            };
            let piece = |span: &Span| file[span.offset as usize..].to_vec();
            let feed = Feed {
                sources: vec![Source {
                    name: "transcript_path".into(),
                    size: file.len() as u64,
                    modified: 0,
                }],
                pieces: wants.iter().map(piece).collect(),
            };
            let hook = |ws: &Workspace, job: &mut _| {
                api::hook(ws, job, "copilot", &stop.to_string(), &feed)
            };
            let (_, step) = api::run_step(&host, OPTIONS, cursor.as_deref(), hook).unwrap();
            (waited, wants, cursor) = (waited + step.wait_ms, step.wants, step.cursor);
            if cursor.is_none() {
                break;
            }
        }
        assert_eq!(waited, expected_wait);
        assert_eq!(
            host.holding("The till is open.").is_empty(),
            waited < written_after
        );
    }
}
