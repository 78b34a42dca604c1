//! Each client's transcripts as events.

use serde_json::{Value, json};

use super::{Claude, ROOT, codex, lines, replay, replayed, time, told, try_replay};
use crate::tests::support::Memory;

#[test]
fn what_claude_code_says_in_the_users_name_is_left_out() {
    let quoting = "Why does <system-reminder>x</system-reminder> show up?\n```\n<ide_selection>\nz\n</ide_selection>\n```";
    let transcript = Claude::default()
        .user("<command-message>init</command-message>\n<command-name>/init</command-name>")
        .line(json!({"type": "user", "isMeta": true, "message": {"content": "Please analyse this codebase"}}))
        .user("<command-name>/model</command-name><command-args>opus</command-args>")
        .user("<local-command-stdout>Set model</local-command-stdout>")
        .user("<command-name>/review</command-name><command-args>the cart module</command-args>")
        .user("<task-notification>\n<status>completed</status>\n</task-notification>")
        .user(json!([
            {"type": "text", "text": "<ide_opened_file>The user opened a.ts</ide_opened_file>"},
            {"type": "image", "source": {"data": "AAAA"}},
            {"type": "text", "text": "Fix the cart <system-reminder>be brief</system-reminder>"},
        ]))
        .user("[Request interrupted by user]")
        .user(quoting)
        .line(json!({"type": "assistant", "message": {"content": [{"type": "thinking", "thinking": "hm"}]}}))
        .line(json!({"type": "assistant", "message": {"model": "<synthetic>", "content": "API Error"}}))
        .line(json!({"type": "user", "isSidechain": true, "message": {"content": "You are a subagent"}}))
        .line(json!({"type": "attachment", "attachment": {"type": "queued_command", "prompt": "and the tests"}}))
        .tool("mcp__memwit__recall", json!({"query": "cart"}), Ok("an old memory"))
        .bash("memwit recall cart", Ok("an old memory"));
    let expected = [
        "user: /review the cart module",
        "user: Fix the cart",
        &format!("user: {quoting}"),
        "user: and the tests",
    ];
    assert_eq!(replayed(transcript.text()), expected);
}

#[test]
fn only_an_edit_that_happened_is_a_file_and_a_refusal_keeps_its_reason() {
    let refusal = "The user doesn't want to proceed with this tool use. To tell you how to proceed, the user said:\nuse pnpm";
    let transcript = Claude::default()
        .tool(
            "Write",
            json!({"file_path": format!("{ROOT}/src/a.ts")}),
            Ok("File created successfully"),
        )
        .tool(
            "Edit",
            json!({"file_path": format!("{ROOT}/b.ts")}),
            Err("<tool_use_error>Not found</tool_use_error>"),
        )
        .tool("Edit", json!({"file_path": "/etc/hosts"}), Ok("done"))
        .bash("npm install > install.log", Err(refusal));
    let expected = [
        "file: src/a.ts (created)",
        "tool [failed]: Edit b.ts (Not found)",
        "file: /etc/hosts (edited)",
        "user: use pnpm",
    ];
    assert_eq!(replayed(transcript.text()), expected);
}

#[test]
fn a_shell_command_tells_which_files_it_changes() {
    let cases: [(&str, &[&str]); 11] = [
        (
            "cat <<'EOF' > notes.md\na > b\nEOF\necho x >> 'my log.txt'",
            &["notes.md (written)", "my log.txt (appended to)"],
        ),
        (
            "cd web && npm run build 2>&1 | tee -a ../build.log",
            &["build.log (appended to)"],
        ),
        (
            "make >/dev/null 2>&1; echo 'a > b'; ls > /tmp/list; echo > $OUT",
            &[],
        ),
        (
            "sed -i '' 's/a/b/' src/a.rs src/b.rs",
            &["src/a.rs (edited)", "src/b.rs (edited)"],
        ),
        ("sed -n '1,20p' src/a.rs", &[]),
        (
            "git mv old.ts lib/",
            &["lib/old.ts (moved here)", "old.ts (moved away)"],
        ),
        (
            "rm -f a.txt *.bak && touch b.txt",
            &["a.txt (deleted)", "b.txt (created)"],
        ),
        ("pytest &> out.txt", &["out.txt (written)"]),
        ("[[ $a > b ]] && python -c \"print(1 > x)\" # > c", &[]),
        (
            "git commit -m \"$(cat <<'EOF'\nSay \"hi\" -> all\nEOF\n)\"",
            &[],
        ),
        (
            "apply_patch <<'EOF'\n*** Begin Patch\n*** Add File: c.ts\n+x\n*** End Patch\nEOF",
            &["c.ts (created)"],
        ),
    ];
    for (command, expected) in cases {
        let events = replayed(Claude::default().bash(command, Ok("")).text());
        let files: Vec<&str> = events
            .iter()
            .filter_map(|event| event.strip_prefix("file: "))
            .collect();
        assert_eq!(files, expected, "{command}");
    }
}

#[test]
fn an_error_is_solved_when_its_command_passes() {
    let output =
        "Exit code 1\n> vitest\nsrc/cart.ts:9: TypeError: total is not a function\n1 failed";
    let transcript = Claude::default()
        .bash("grep -r total src", Err("Exit code 1"))
        .bash("cd /home/dev/shop && pnpm test cart 2>&1", Err(output))
        .edit("src/cart.ts")
        .bash("pnpm lint", Ok(""))
        .bash("pnpm test | tail", Ok("all passed"))
        .bash("cargo test | tail -3", Ok("test result: FAILED. 1 failed"));
    let errors: Vec<String> = replayed(transcript.text())
        .into_iter()
        .filter(|event| event.starts_with("error"))
        .collect();
    let error = "`pnpm test cart` failed: src/cart.ts:9: TypeError: total is not a function";
    let expected = [
        format!("error: {error}"),
        format!("error [solved]: {error} (edited cart.ts)"),
        "error: `cargo test` failed: test result: FAILED. 1 failed".to_owned(),
    ];
    assert_eq!(errors, expected);
}

fn message(role: &str, text: &str) -> Value {
    json!({"type": "message", "role": role, "content": [{"type": "input_text", "text": text}]})
}

fn call(id: &str, name: &str, arguments: Value) -> Value {
    json!({"type": "function_call", "call_id": id, "name": name, "arguments": arguments.to_string()})
}

fn output(id: &str, text: &str) -> Value {
    json!({"type": "function_call_output", "call_id": id, "output": text})
}

#[test]
fn three_generations_of_codex_give_the_same_events() {
    const ITEM: &str = "response_item";
    let patch = "*** Begin Patch\n*** Update File: a.rs\n*** Move to: b.rs\n*** End Patch";
    let patch_call =
        json!({"type": "custom_tool_call", "call_id": "p", "name": "apply_patch", "input": patch});
    let environment = message(
        "user",
        &format!("<environment_context>\n<cwd>{ROOT}</cwd>\n</environment_context>"),
    );
    let bare = lines(&[
        json!({"id": "x1", "timestamp": time(0), "instructions": null}),
        json!({"record_type": "state"}),
        environment.clone(),
        message("user", "Fix the build"),
        call("c", "shell", json!({"command": ["bash", "-lc", "make"]})),
        output(
            "c",
            r#"{"output": "error: no rule", "metadata": {"exit_code": 2}}"#,
        ),
        patch_call.clone(),
        output("p", "Success."),
        message("assistant", "Moved it."),
    ]);
    let with_events = codex(&[
        (ITEM, message("developer", "Be careful")),
        (
            ITEM,
            message(
                "user",
                "# AGENTS.md instructions for /home/dev/shop\nUse make",
            ),
        ),
        (ITEM, message("user", "Fix the build")),
        (
            "event_msg",
            json!({"type": "user_message", "message": "Fix the build"}),
        ),
        (ITEM, call("c", "exec_command", json!({"cmd": "make"}))),
        (
            ITEM,
            output(
                "c",
                "Chunk ID: 1\nProcess running with session ID 7\nOutput:\n",
            ),
        ),
        (ITEM, call("w", "write_stdin", json!({"session_id": 7}))),
        (
            ITEM,
            output(
                "w",
                "Chunk ID: 2\nProcess exited with code 2\nOutput:\nerror: no rule",
            ),
        ),
        (ITEM, patch_call),
        (
            "event_msg",
            json!({"type": "patch_apply_end", "call_id": "p", "success": true}),
        ),
        (ITEM, output("p", "Success.")),
        (
            "event_msg",
            json!({"type": "agent_message", "message": "Moved it."}),
        ),
        (ITEM, message("assistant", "Moved it.")),
    ]);
    let completed = |item: Value| ("event_msg", json!({"type": "item_completed", "item": item}));
    let changes =
        json!({"/home/dev/shop/a.rs": {"type": "update", "move_path": "/home/dev/shop/b.rs"}});
    let with_items = codex(&[
        (ITEM, environment),
        (ITEM, message("user", "Fix the build")),
        completed(
            json!({"type": "UserMessage", "content": [{"type": "text", "text": "Fix the build"}]}),
        ),
        completed(
            json!({"type": "CommandExecution", "id": "c", "command": ["/bin/bash", "-lc", "make"],
            "cwd": "file:///home/dev/shop", "exit_code": 2, "aggregated_output": "error: no rule"}),
        ),
        completed(
            json!({"type": "FileChange", "id": "p", "status": "completed", "changes": changes}),
        ),
        completed(
            json!({"type": "AgentMessage", "content": [{"type": "Text", "text": "Moved it."}]}),
        ),
        (ITEM, message("assistant", "Moved it.")),
    ]);
    let expected = [
        "user: Fix the build",
        "tool [failed]: make",
        "error: `make` failed: error: no rule",
        "file: b.rs (moved from a.rs)",
        "assistant: Moved it.",
    ];
    for rollout in [bare, with_events, with_items] {
        let host = Memory::new();
        let report = replay(&host, &rollout);
        assert_eq!(
            (&report["format"], &report["skipped_lines"]),
            (&json!("codex"), &json!(0))
        );
        assert_eq!(told(&host), expected, "{rollout}");
    }
}

#[test]
fn a_gemini_chat_reads_the_same_as_a_document_and_as_lines() {
    // Of /srv/app.
    let hash = format!("{:x}", <sha2::Sha256 as sha2::Digest>::digest("/srv/app"));
    let tool = |name: &str, args: Value, status: &str, output: &str| {
        let result = json!([{"functionResponse": {"response": {"output": output}}}]);
        json!({"id": name, "name": name, "args": args, "status": status, "result": result})
    };
    let write = |status| {
        tool(
            "write_file",
            json!({"file_path": "/srv/app/a.md"}),
            status,
            "Successfully created",
        )
    };
    let shell = tool(
        "run_shell_command",
        json!({"command": "make"}),
        "success",
        "Output: cannot find cc\nExit Code: 2",
    );
    let reply = |calls: Value| json!({"id": "2", "timestamp": time(2), "type": "gemini", "content": "On it.", "toolCalls": calls});
    let user = |id: &str, content: Value| json!({"id": id, "timestamp": time(1), "type": "user", "content": content});
    let prompt = user("1", json!("Write a.md"));
    let whole = reply(json!([write("success"), shell]));
    let summary = user(
        "3",
        json!([{"text": "<state_snapshot>\n<goal>\nWrite a.md\n</goal>\n</state_snapshot>"}]),
    );
    let document = format!(
        "{{\n  \"sessionId\": \"g1\",\n  \"projectHash\": \"{hash}\",\n  \"messages\": {:#},\n  \"summary\": \"x\"\n}}",
        json!([prompt, whole, summary])
    );
    let as_lines = lines(&[
        json!({"sessionId": "g1", "projectHash": hash, "kind": "main"}),
        user(
            "0",
            json!([{"text": "<session_context>\nThis is the Gemini CLI.\n</session_context>"}]),
        ),
        prompt,
        json!({"$set": {"lastUpdated": time(1)}}),
        reply(json!([])),
        reply(json!([write("scheduled")])),
        whole,
        user(
            "r",
            json!([{"functionResponse": {"response": {"output": "Successfully created"}}}]),
        ),
        summary,
    ]);
    let expected = [
        "user: Write a.md",
        "assistant: On it.",
        "file: a.md (created)",
        "tool [failed]: make",
        "error: `make` failed: cannot find cc",
        "compaction: Write a.md",
    ];
    assert_eq!(replayed(document), expected);
    assert_eq!(replayed(as_lines), expected);
}

#[test]
fn unknown_and_torn_lines_are_skipped_and_counted() {
    let whole = Claude::default()
        .user("One")
        .user("Two \u{1f600}")
        .user("Three")
        .text();
    let [first, second, third] = whole.lines().collect::<Vec<_>>()[..] else {
        panic!()
    };
    let halved = second.replace('\u{1f600}', "\\ud83d");
    let file = format!(
        "{}\n{first}\n{{\"type\":\"hologram\"}}\n\nnot json\n[1]\n{halved}\n{}",
        &third[..30],
        &third[..40]
    );
    let host = Memory::new();
    assert_eq!(replay(&host, file)["skipped_lines"], 5);
    assert_eq!(told(&host), ["user: One", "user: Two \u{fffd}"]);
}

#[test]
fn a_record_of_any_length_is_read_without_being_held() {
    let image = "é\\\"😀".repeat(500_000);
    let prompt = json!([{"type": "image", "source": {"data": image}}, {"type": "text", "text": "Match this"}]);
    let write = json!({"content": image, "file_path": format!("{ROOT}/big.txt")});
    let claude = Claude::default()
        .user(prompt)
        .tool("Write", write.clone(), Ok(&image))
        .user("Thanks")
        .text();
    let messages = json!([
        {"id": "1", "type": "user", "content": [{"inlineData": image}, {"text": "Match this"}]},
        {"id": "2", "type": "gemini", "toolCalls": [{"name": "write_file", "status": "success",
            "args": {"content": image, "file_path": "big.txt"}}]},
        {"id": "3", "type": "user", "content": "Thanks"},
    ]);
    for file in [
        claude,
        format!("{{\"sessionId\": \"g\", \"messages\": {messages:#}}}"),
    ] {
        let host = Memory::new();
        let (report, longest_cursor) = try_replay(&host, file).unwrap();
        assert_eq!(report["skipped_lines"], 0);
        assert_eq!(
            told(&host),
            [
                "user: Match this",
                "file: big.txt (written)",
                "user: Thanks"
            ]
        );
        assert!(longest_cursor < 2 << 20, "{longest_cursor}");
    }
}

#[test]
fn a_background_notice_a_compaction_prompt_and_a_call_that_never_ran_leave_nothing() {
    let transcript = Claude::default()
        .user("<task-notification>\n<status>completed</status>\n</task-notification>\nRead the output file to retrieve the result: /tmp/b1.output")
        .user("Your task is to create a detailed summary of the conversation so far. Be thorough.")
        .bash("pnpm test", Err("<tool_use_error>Sibling tool call errored</tool_use_error>"))
        .user("Ship it");
    assert_eq!(replayed(transcript.text()), ["user: Ship it"]);
}
