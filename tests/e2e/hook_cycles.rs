//! Each client's whole life cycle through `memwit hook`, with payloads as the client sends them.

use std::thread;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::support::{Project, assert_contains};

const FACT: &str = "staging database is called orion-7 and listens on 6543";

struct Session<'p> {
    project: &'p Project,
    client: &'static str,
    id: &'static str,
}

impl Session<'_> {
    fn call(&self, event: &str, mut payload: Value) -> String {
        payload["hook_event_name"] = json!(event);
        payload["session_id"] = json!(self.id);
        // A client names its transcript before it has written to it.
        payload["cwd"] = json!(self.project.root());
        payload["transcript_path"] = json!(self.project.outside("none"));
        let run = self
            .project
            .run_with(&["hook", self.client], payload.to_string())
            .ok();
        assert_eq!(run.stderr, "");
        run.stdout.trim().to_owned()
    }

    #[track_caller]
    fn quietly(&self, event: &str, payload: Value) {
        assert_eq!(
            self.call(event, payload),
            if self.client == "gemini" { "{}" } else { "" },
            "{event}"
        );
    }

    #[track_caller]
    fn context(&self, event: &str, payload: Value) -> String {
        let mut output: Value = serde_json::from_str(&self.call(event, payload)).unwrap();
        let notice = output.as_object_mut().unwrap().remove("systemMessage");
        let context = output["hookSpecificOutput"]["additionalContext"]
            .as_str()
            .unwrap();
        // An empty memory has nothing to announce, and a subagent's start is no news.
        let is_news = context.contains("\n- ") && event != "SubagentStart";
        let is_announced = notice.is_some_and(|it| it.to_string().contains("memwit loaded"));
        assert_eq!(is_announced, is_news, "{context}");
        assert_eq!(
            output,
            json!({"hookSpecificOutput": {"hookEventName": event, "additionalContext": context}})
        );
        context.to_owned()
    }

    fn snapshots(&self) -> usize {
        self.project.json(&["flushes", "list"])["flushes"]
            .as_array()
            .unwrap()
            .len()
    }

    /// The summary that the detached process writes.
    fn summary(&self) -> String {
        let deadline = Instant::now() + Duration::from_secs(120);
        while self.project.json(&["status"])["sessions"]["waiting"] != 0 {
            assert!(Instant::now() < deadline, "nothing was compressed");
            thread::sleep(Duration::from_millis(100));
        }
        let files = self.project.files().into_iter();
        files
            .filter(|(path, _)| path.starts_with("sessions/today-"))
            .map(|(_, text)| text)
            .collect()
    }

    /// Ends the session, and checks what the next one gets.
    fn end(&self, file: &str) {
        self.quietly("SessionEnd", json!({"reason": "other"}));
        let summary = self.summary();
        assert_contains(&summary, FACT);
        assert_contains(&summary, &format!("- path: {file} — "));
        let next = Session {
            id: "next",
            ..*self
        }
        .context("SessionStart", json!({"source": "startup"}));
        assert_contains(&next, FACT);
        assert_contains(&next, file);
        let hooks = &self.project.json(&["status"])["hooks"];
        assert!(
            hooks["last_ran"][self.client]["SessionEnd"].is_string(),
            "{hooks}"
        );
        assert_eq!(hooks["failures"], json!([]));
        assert_eq!(
            &self.project.json(&["doctor"])["hooks"]["last_ran"],
            &hooks["last_ran"]
        );
    }
}

fn prompt() -> Value {
    json!({"prompt": format!("Fix the cart total. The {FACT}.")})
}

#[test]
fn claude_code() {
    let project = Project::new();
    let session = Session {
        project: &project,
        client: "claude-code",
        id: "first",
    };
    assert_contains(
        &session.context("SessionStart", json!({"source": "startup"})),
        "memwit's `remember`",
    );
    session.quietly("UserPromptSubmit", prompt());
    let test = json!({"command": "pnpm test"});
    let error = "Exit code 1\nTypeError: total is not a function";
    session.quietly(
        "PostToolUseFailure",
        json!({"tool_name": "Bash", "tool_input": test, "tool_use_id": "1", "error": error}),
    );
    let edit = json!({"file_path": project.root().join("src/cart.ts")});
    session.quietly(
        "PostToolUse",
        json!({"tool_name": "Edit", "tool_input": edit, "tool_use_id": "2"}),
    );
    session.quietly(
        "PostToolUse",
        json!({"tool_name": "Bash", "tool_input": test, "tool_use_id": "3"}),
    );
    session.quietly(
        "Stop",
        json!({"last_assistant_message": "The total is right now."}),
    );
    session.quietly("PreCompact", json!({"trigger": "auto"}));
    assert_eq!(session.snapshots(), 1);
    assert_contains(
        &project.run(&["flushes", "show"]).ok().stdout,
        "**Solution**: edited cart.ts",
    );
    assert_contains(
        &session.context("SessionStart", json!({"source": "compact"})),
        FACT,
    );
    session.quietly(
        "PostCompact",
        json!({"compact_summary": "<summary>We mended the walrus.</summary>"}),
    );
    assert_contains(
        &project.read("sessions/first.jsonl"),
        "\"text\":\"We mended the walrus.\"",
    );
    project
        .run(&["learn", "reviewer", "Read the migrations first"])
        .ok();
    assert_contains(
        &session.context("SubagentStart", json!({"agent_type": "reviewer"})),
        "Read the migrations first",
    );
    session.end("src/cart.ts");
}

#[test]
fn codex() {
    let project = Project::new();
    let session = Session {
        project: &project,
        client: "codex",
        id: "first",
    };
    assert_contains(
        &session.context("SessionStart", json!({"source": "startup"})),
        "memwit's `remember`",
    );
    session.quietly("UserPromptSubmit", prompt());
    let patch =
        json!({"command": "*** Begin Patch\n*** Add File: src/cart.rs\n+\n*** End Patch\n"});
    session.quietly(
        "PostToolUse",
        json!({"tool_name": "apply_patch", "tool_input": patch, "tool_response": "Exit code: 0"}),
    );
    session.quietly("PreCompact", json!({"trigger": "auto"}));
    assert_eq!(session.snapshots(), 1);
    session.quietly("PostCompact", json!({"trigger": "auto"}));
    assert_contains(
        &session.context("SessionStart", json!({"source": "compact"})),
        FACT,
    );
    assert_eq!(
        project
            .read("sessions/first.jsonl")
            .matches("\"kind\":\"compaction\"")
            .count(),
        1
    );
    session.quietly("Stop", json!({"last_assistant_message": null}));
    session.end("src/cart.rs");
}

#[test]
fn gemini() {
    let project = Project::new();
    let session = Session {
        project: &project,
        client: "gemini",
        id: "first",
    };
    assert_contains(
        &session.context("SessionStart", json!({"source": "startup"})),
        "memwit's `remember`",
    );
    session.quietly("BeforeAgent", prompt());
    let input = json!({"file_path": "cart.py"});
    let response = json!({"llmContent": "Successfully created"});
    session.quietly(
        "AfterTool",
        json!({"tool_name": "write_file", "tool_input": input, "tool_response": response}),
    );
    session.quietly(
        "AfterAgent",
        json!({"prompt": prompt()["prompt"], "prompt_response": "The total is right now."}),
    );
    session.quietly("PreCompress", json!({"trigger": "manual"}));
    assert_eq!(session.snapshots(), 1);
    assert_contains(
        &session.context("BeforeAgent", json!({"prompt": "Go on"})),
        FACT,
    );
    session.quietly("BeforeAgent", json!({"prompt": "And again"}));
    assert_eq!(
        project.read("sessions/first.jsonl").matches(FACT).count(),
        1
    );
    session.end("cart.py");
}

#[test]
fn what_killed_sessions_left_is_picked_up_at_the_next_start_and_they_do_not_mix() {
    let project = Project::new();
    project.write("config.toml", "[context]\nat_prompt = false\n");
    let session = |id| Session {
        project: &project,
        client: "claude-code",
        id,
    };
    thread::scope(|scope| {
        for id in ["left", "right"] {
            scope.spawn(move || {
                (0..5).for_each(|n| {
                    session(id).quietly(
                        "UserPromptSubmit",
                        json!({"prompt": format!("Paint {id} wall {n}")}),
                    )
                });
            });
        }
    });
    let left = project.read("sessions/left.jsonl");
    assert_eq!(
        (left.lines().count(), left.matches("left wall").count()),
        (5, 5)
    );
    assert_contains(
        &session("next").context("SessionStart", json!({"source": "startup"})),
        "Paint right wall 4",
    );
    assert_contains(&session("next").summary(), "Paint left wall 4");
}

#[test]
fn copilots_last_reply_is_recorded_although_its_transcript_is_late() {
    let project = Project::new();
    let transcript = project.outside("events.jsonl");
    std::fs::write(&transcript, "").unwrap();
    let payload = json!({"hook_event_name": "Stop", "session_id": "late", "cwd": project.root(),
        "timestamp": "2026-03-14T09:00:00Z", "transcript_path": transcript});
    // A busy machine can hide the wait below, but it cannot shorten this one.
    let began = Instant::now();
    project
        .run_with(&["hook", "copilot"], payload.to_string())
        .ok();
    assert!(began.elapsed() >= Duration::from_secs(1));
    let reply =
        json!({"type": "assistant.message", "id": "1", "data": {"content": "The till is open."}});
    let stop =
        json!({"type": "hook.start", "id": "2", "timestamp": "2026-03-14T09:00:00Z", "data": {}});
    thread::scope(|scope| {
        scope.spawn(|| {
            project
                .run_with(&["hook", "copilot"], payload.to_string())
                .ok()
        });
        thread::sleep(Duration::from_millis(150));
        std::fs::write(&transcript, format!("{reply}\n{stop}\n")).unwrap();
    });
    assert_contains(&project.read("sessions/late.jsonl"), "The till is open.");
}
