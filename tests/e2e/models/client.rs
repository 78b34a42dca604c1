//! A client's own command as the model, against scripts that stand in for the clients.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use memwit::model::{self, Settings};
use serde_json::{Value, json};

use crate::support::{Execute, Project, Run, assert_contains, files_under, write_file};

const SUMMARY: &str = "## Decisions\n- Use pnpm for the shop, not npm\n";

/// A project with text to compress, and a program that records its call and then runs `then`.
fn project(program: &str, output: &str, then: &str) -> Project {
    let project = Project::new();
    project.write(
        "sessions/now.md",
        "We decided to use pnpm for the shop, not npm.\n",
    );
    write_file(&project.outside("seen/output"), output);
    let script = format!(
        r#"#!/bin/sh
PATH=/usr/bin:/bin
seen='{}'
printf '%s\n' "$@" >"$seen/arguments"
pwd >"$seen/folder"
env >"$seen/variables"
cat >"$seen/stdin"
cp -R . "$seen/files"
cat "$seen/output"
{then}
"#,
        project.outside("seen").display()
    );
    let path = project.outside("bin").join(program);
    write_file(&path, script);
    fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
    project
}

/// Only the stand-in is on PATH, so that no real client can be reached.
fn compress(project: &Project, spec: &str) -> Run {
    let mut command = project.command();
    command
        .env("PATH", project.outside("bin"))
        .args(["--json", "compress", "--model", spec])
        .execute()
}

fn seen(project: &Project, name: &str) -> String {
    fs::read_to_string(project.outside("seen").join(name)).unwrap()
}

#[track_caller]
fn assert_lines(text: &str, lines: &[&str]) {
    for line in lines {
        assert!(
            text.lines().any(|found| found == *line),
            "{line:?} is not a line of:\n{text}"
        );
    }
}

/// Asserts that a call was made apart from the project, and that its answer alone was kept.
#[track_caller]
fn assert_compresses(project: &Project, spec: &str) {
    assert_eq!(compress(project, spec).ok().json()["model_id"], spec);
    assert_contains(&seen(project, "stdin"), "We decided to use pnpm");
    assert!(!seen(project, "arguments").contains("pnpm"));
    assert_lines(&seen(project, "variables"), &["MEMWIT_NO_HOOKS=1"]);
    let folder = seen(project, "folder");
    let folder = Path::new(folder.trim());
    assert!(
        folder.starts_with(project.outside("home")) && !folder.exists(),
        "{folder:?}"
    );
    let kept = format!("{:?}", project.files());
    assert_contains(&kept, "Use pnpm for the shop, not npm");
    assert!(!kept.contains("remark"), "{kept}");
}

/// Asserts that the call failed for this reason, and that what it printed was not taken as a
/// summary.
#[track_caller]
fn assert_fails(project: &Project, spec: &str, said: &str) {
    let run = compress(project, spec);
    assert_contains(&format!("{}{}", run.stdout, run.stderr), said);
    let mut files = project.files();
    files.retain(|path, _| path.ends_with(".md"));
    assert!(!format!("{files:?}").contains("Use pnpm"), "{files:?}");
}

fn codex_output(phase: &str, end: &str) -> String {
    let message = |text: &str, phase: &str| {
        let item = json!({ "type": "agent_message", "text": text, "phase": phase });
        json!({ "type": "item.completed", "item": item })
    };
    let end = json!({ "type": end, "usage": { "input_tokens": 912, "output_tokens": 34 } });
    format!(
        "{}\n{}\n{end}\n",
        message("A remark.", "commentary"),
        message(SUMMARY, phase)
    )
}

#[test]
fn claude_code_runs_with_no_tools_in_an_empty_folder() {
    let project = project("claude", SUMMARY, "echo A remark. >&2");
    assert_compresses(&project, "claude-code");
    let arguments = seen(&project, "arguments");
    assert_lines(
        &arguments,
        &[
            "--print",
            "--safe-mode",
            "--tools=",
            "--strict-mcp-config",
            "--no-session-persistence",
        ],
    );
    assert!(!arguments.contains("--model"));
    assert_lines(
        &seen(&project, "variables"),
        &["CLAUDE_CODE_DISABLE_ATTACHMENTS=1"],
    );
    assert!(files_under(&project.outside("seen/files")).is_empty());
}

#[test]
fn a_name_chooses_the_clients_model() {
    let project = project("claude", SUMMARY, "");
    assert_compresses(&project, "claude-code:sonnet[1m]");
    assert_lines(&seen(&project, "arguments"), &["--model=sonnet[1m]"]);
}

#[test]
fn a_name_is_only_a_name_and_the_window_is_large() {
    for client in ["claude-code", "codex", "gemini"] {
        assert_eq!(
            model::open(client, Settings::default())
                .unwrap()
                .unwrap()
                .info()
                .context_tokens,
            100_000
        );
        for name in ["a --yolo", "a\"b", "$HOME", "%HOME%"] {
            let failure = model::open(&format!("{client}:{name}"), Settings::default())
                .err()
                .unwrap();
            assert_contains(&failure.message, "name alone");
        }
    }
}

#[test]
fn codex_runs_read_only_with_the_users_servers_turned_off() {
    let project = project("codex", &codex_output("final_answer", "turn.completed"), "");
    let servers = "[mcp_servers.docs]\ncommand = 'a'\n[mcp_servers.'my.db']\ncommand = 'b'\n";
    write_file(&project.outside("home/.codex/config.toml"), servers);
    assert_compresses(&project, "codex");
    assert_lines(
        &seen(&project, "arguments"),
        &[
            "exec",
            "--ephemeral",
            "--sandbox=read-only",
            "--config=features.hooks=false",
            "--config=features.shell_tool=false",
            "--config=mcp_servers={'docs'={enabled=false},'my.db'={enabled=false}}",
        ],
    );
    assert!(files_under(&project.outside("seen/files")).is_empty());
    assert_contains(&project.read("state/spend.json"), r#""tokens":946"#);
}

#[test]
fn codex_is_not_run_if_its_servers_cannot_be_turned_off() {
    for (config, said) in [
        ("[mcp_servers.'$x']", "rename it"),
        ("[mcp_servers", "not valid TOML"),
    ] {
        let project = project("codex", "", "");
        write_file(&project.outside("home/.codex/config.toml"), config);
        assert_fails(&project, "codex", said);
        assert!(!project.outside("seen/arguments").exists());
    }
}

#[test]
fn gemini_runs_with_no_hooks_and_its_saved_session_is_removed() {
    let save = r#"saved="$HOME/.gemini/tmp/$(basename "$PWD" | tr A-Z a-z)"
mkdir -p "$saved" && pwd >"$saved/.project_root""#;
    let project = project(
        "gemini",
        &format!("A remark.\n{:#}", json!({ "response": SUMMARY })),
        save,
    );
    write_file(
        &project.outside("home/.gemini/tmp/shop/.project_root"),
        "/shop",
    );
    assert_compresses(&project, "gemini");
    assert_lines(
        &seen(&project, "arguments"),
        &[
            "--extensions=none",
            "--allowed-mcp-server-names=memwit-allows-none",
        ],
    );
    assert_lines(
        &seen(&project, "variables"),
        &["GEMINI_CLI_TRUST_WORKSPACE=true"],
    );
    let settings: Value =
        serde_json::from_str(&seen(&project, "files/.gemini/settings.json")).unwrap();
    assert_eq!(settings["hooksConfig"]["enabled"], false);
    assert_eq!(settings["tools"]["core"], json!(["list_directory"]));
    let left: Vec<_> = files_under(&project.outside("home/.gemini/tmp"))
        .into_keys()
        .collect();
    assert_eq!(left, ["shop/.project_root"]);
}

#[test]
fn what_a_failing_client_prints_is_no_reply() {
    let failing = project(
        "claude",
        SUMMARY,
        "echo unknown option --no-session-persistence; exit 1",
    );
    assert_fails(
        &failing,
        "claude-code",
        "--no-session-persistence; check that `claude` is logged in",
    );
    for (client, output) in [
        ("codex", codex_output("final_answer", "turn.failed")),
        ("codex", codex_output("commentary", "turn.completed")),
        (
            "gemini",
            json!({ "response": SUMMARY, "error": { "message": "cut short" } }).to_string(),
        ),
        ("gemini", SUMMARY.to_owned()),
    ] {
        assert_fails(&project(client, &output, ""), client, "gave no answer");
    }
}

#[test]
fn a_failure_gives_the_clients_reason_without_its_warnings() {
    let report = json!({ "type": "turn.failed", "error": { "message": "Out of credit" } });
    for client in ["codex", "gemini"] {
        let project = project(
            client,
            &format!("A warning.\n{report}\n"),
            "echo A warning. >&2; exit 1",
        );
        assert_fails(&project, client, "1): Out of credit; check");
    }
}

#[test]
fn a_missing_program_is_named() {
    for (spec, program) in [
        ("claude-code", "claude"),
        ("codex", "codex"),
        ("gemini", "gemini"),
    ] {
        let said = format!("`{program}`, which is not on PATH; install it");
        assert_fails(&project("another", "", ""), spec, &said);
    }
}

#[test]
fn install_offers_the_clients_login_only_if_no_model_is_chosen() {
    let project = Project::empty();
    for client in ["claude-code", "codex", "gemini"] {
        let said = project.run(&["install", client]).ok().stdout;
        assert_contains(&said, "`memwit install --model client`");
        assert_eq!(said.contains("ANTHROPIC_API_KEY"), client == "claude-code");
    }
    for spec in ["codex", "none"] {
        assert!(
            !project
                .run(&["install", "codex", "--model", spec])
                .ok()
                .stdout
                .contains("No model")
        );
    }
    let config = project.outside("config.toml");
    write_file(&config, "model = 'codex'");
    let run = project
        .command()
        .env("MEMWIT_CONFIG", config)
        .args(["install", "codex"])
        .execute()
        .ok();
    assert!(!run.stdout.contains("No model"));
}
