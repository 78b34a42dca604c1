//! For whom `install` sets things up, and what it keeps out of shared settings.

use std::fs;

use serde_json::{Value, json};

use crate::install::{CLIENTS, on_path, settings, wiring};
use crate::support::{Execute, Project, assert_contains, write_file};

fn git(project: &Project, args: &[&str]) -> String {
    project.program("git").args(args).execute().ok().stdout
}

fn repository() -> Project {
    let project = Project::empty();
    git(&project, &["init", "-q"]);
    project
}

fn seen_by_git(project: &Project) -> String {
    git(project, &["status", "--porcelain", "--untracked-files=all"])
}

fn hook_in(file: &Value, event: &str) -> String {
    file["hooks"][event][0]["hooks"][0]["command"]
        .as_str()
        .unwrap()
        .to_owned()
}

#[test]
fn with_no_client_it_sets_up_those_on_the_machine_and_one_in_trouble_stops_no_other() {
    let project = repository();
    assert_contains(
        &on_path(&project, &["install"]).error("invalid-input"),
        "name one of",
    );
    for folder in [".cursor", ".codex", ".gemini/tmp"] {
        fs::create_dir_all(project.outside("home").join(folder)).unwrap();
    }
    write_file(&project.root().join(".gemini/settings.json"), "[");
    let report = on_path(&project, &["install"]).ok().json();
    assert_eq!(
        report["clients"],
        json!([{"client": "codex", "scope": "project"}, {"client": "cursor", "scope": "project"}])
    );
    assert_contains(&report["warnings"].to_string(), "gemini was left out");
}

#[test]
fn a_local_install_shows_nothing_to_git_until_the_project_takes_it_up() {
    for client in CLIENTS {
        let project = repository();
        on_path(&project, &["install", client, "--scope", "local"]).ok();
        let again = on_path(&project, &["install", client]).ok().json();
        assert_eq!(again["clients"][0]["scope"], "local");
        assert_eq!(seen_by_git(&project), "", "{client}");
        assert_eq!(wiring(&project, client)["mcp"], true);

        on_path(&project, &["install", client, "--scope", "project"]).ok();
        let files = wiring(&project, client)["files"].clone();
        assert_eq!(files.as_array().unwrap().len(), 1);
        assert_contains(&seen_by_git(&project), files[0].as_str().unwrap());
        assert_contains(&seen_by_git(&project), ".memwit/config.toml");
        assert!(project.files_at_home().is_empty());
    }
}

#[test]
fn no_name_or_path_goes_into_what_git_tracks() {
    let project = repository();
    for path in [
        ".claude/settings.json",
        ".mcp.json",
        ".gemini/settings.json",
    ] {
        write_file(&project.root().join(path), "{}");
    }
    git(&project, &["add", "."]);
    project.json(&["install", "claude-code"]);
    on_path(&project, &["install", "claude-code", "--user", "ana"]).ok();
    assert_contains(
        &hook_in(&settings(&project, ".claude/settings.local.json"), "Stop"),
        "--user=ana",
    );
    let own = settings(&project, "../home/.claude.json");
    let servers = &own["projects"][project.root().to_str().unwrap()]["mcpServers"];
    assert_eq!(servers["memwit"]["args"], json!(["mcp", "--user=ana"]));

    let shared = on_path(
        &project,
        &[
            "install",
            "claude-code",
            "--user",
            "ana",
            "--scope",
            "project",
        ],
    );
    assert_contains(&shared.error("invalid-input"), "--scope local");
    assert_contains(
        &project.error("invalid-input", &["install", "gemini"]),
        "git tracks .gemini/settings.json",
    );
    assert_eq!(git(&project, &["diff"]), "");
    assert!(!seen_by_git(&project).contains("local"));
}

#[test]
fn a_shared_hook_is_silent_for_a_teammate_without_memwit() {
    let project = repository();
    on_path(&project, &["install", "gemini"]).ok();
    let command = hook_in(&settings(&project, ".gemini/settings.json"), "BeforeAgent");
    let run = project
        .program("/bin/sh")
        .env("PATH", "/nowhere")
        .args(["-c", &command])
        .execute()
        .ok();
    assert_eq!(run.stdout + &run.stderr, "");
}

#[test]
fn hooks_for_all_projects_make_a_workspace_in_a_repository_and_nowhere_else() {
    let project = Project::empty();
    on_path(&project, &["install", "codex", "--scope", "user"]).ok();
    let command = hook_in(
        &settings(&project, "../home/.codex/hooks.json"),
        "SessionStart",
    );
    let start = || {
        let payload =
            json!({"hook_event_name": "SessionStart", "session_id": "s", "cwd": project.root()});
        project
            .program("sh")
            .args(["-c", &command])
            .execute_with(payload.to_string())
            .ok();
        project.workspace().exists()
    };
    assert!(!start());
    git(&project, &["init", "-q"]);
    assert!(start());
    assert_eq!(
        on_path(&project, &["install", "codex"]).ok().json()["files"],
        json!([])
    );
    assert_eq!(seen_by_git(&project), "");
}

#[test]
fn doctor_and_uninstall_look_wherever_hooks_can_be() {
    let project = repository();
    let toml = "model = 'x'\n\n[[hooks.Stop]]\n[[hooks.Stop.hooks]]\ntype = 'command'\ncommand = 'memwit hook codex'\n";
    write_file(&project.root().join(".codex/config.toml"), toml);
    let flat = json!({"version": 1, "hooks": {"Stop": [{"type": "command", "bash": "memwit hook copilot"}]}});
    write_file(
        &project.root().join(".github/hooks/mine.json"),
        flat.to_string(),
    );
    on_path(&project, &["init"]).ok();
    for client in ["codex", "copilot"] {
        assert_contains(
            wiring(&project, client)["problem"].as_str().unwrap(),
            "no hook for SessionStart",
        );
    }
    for client in CLIENTS {
        on_path(&project, &["install", client, "--scope", "user"]).ok();
        assert_eq!(wiring(&project, client)["hooks"], true);
    }
    on_path(&project, &["uninstall"]).ok();
    assert!(project.files_at_home().is_empty());
    assert_eq!(
        fs::read_to_string(project.root().join(".codex/config.toml")).unwrap(),
        "model = 'x'\n"
    );
    assert!(!project.root().join(".github").exists());

    let plugin = json!({"enabledPlugins": {"memwit@memwit": true}});
    write_file(
        &project.outside("home/.claude/settings.json"),
        plugin.to_string(),
    );
    assert_eq!(wiring(&project, "claude-code")["hooks"], true);
    assert_contains(
        &on_path(&project, &["uninstall"]).ok().stdout,
        "plugin still runs",
    );
}
