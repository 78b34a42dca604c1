//! A repository's private memory lies outside the project, and older workspaces move there.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use serde_json::json;

use crate::git::{commit, git};
use crate::released::{Stored, releases};
use crate::support::{Execute, Project, assert_contains, files_under, write_file};

fn repository() -> Project {
    let project = Project::empty();
    git(&project, &["init", "--initial-branch=main"]).ok();
    project
}

fn split() -> Project {
    let project = repository();
    project.run(&["init"]).ok();
    commit(&project);
    project
}

/// A workspace in one folder, as earlier releases made it.
fn unsplit() -> Project {
    let project = Project::new();
    project.json(&["remember", "Orders ship from Lyon"]);
    project.json(&["remember", "My desk is by the window", "--private"]);
    git(&project, &["init", "--initial-branch=main"]).ok();
    commit(&project);
    project
}

fn clone_of(origin: &Project) -> Project {
    let clone = Project::empty();
    git(&clone, &["clone", origin.root().to_str().unwrap(), "."]).ok();
    clone
}

fn prompt_in(project: &Project, folder: &Path, text: &str) -> String {
    let payload = json!({
        "hook_event_name": "UserPromptSubmit", "session_id": "s", "cwd": folder, "prompt": text,
    });
    let mut hook = project.command();
    hook.current_dir(folder).args(["hook", "claude-code"]);
    hook.execute_with(payload.to_string()).ok().stdout
}

fn prompt(project: &Project, text: &str) -> String {
    prompt_in(project, &project.root(), text)
}

fn holds(folder: &Path, text: &str) -> bool {
    files_under(folder).values().any(|file| file.contains(text))
}

fn speaker_of(project: &Project, text: &str) -> String {
    let context = project.json(&["context"]);
    let mut items = context["items"].as_array().unwrap().iter();
    let item = items.find(|item| item["text"] == text).expect(text);
    item["speaker"].as_str().unwrap().to_owned()
}

#[test]
fn private_memory_is_its_owners_alone_and_outlasts_a_clean_and_a_move() {
    let project = split();
    prompt(&project, "From now on always round fines down.");
    assert!(!holds(&project.workspace(), "round fines"));
    let private = project.private();
    for path in ["", "sessions", "sessions/s.jsonl", "log/private.jsonl"] {
        let mode = fs::metadata(private.join(path)).unwrap().permissions();
        assert_eq!(mode.mode() & 0o077, 0, "{path}");
    }
    git(&project, &["clean", "-fdx"]).ok();
    git(&project, &["worktree", "add", "../tree"]).ok();
    prompt_in(&project, &project.outside("tree"), "Never charge children.");
    let moved = project.outside("moved");
    fs::rename(project.root(), &moved).unwrap();
    let mut command = project.command();
    let context = command.current_dir(moved).arg("context").execute().ok();
    assert_contains(&context.stdout, "round fines down");
    assert_contains(&context.stdout, "Never charge children");
}

#[test]
fn whichever_command_comes_first_sets_up_the_whole_workspace() {
    let transcript = crate::support::repository("examples/week/monday.jsonl");
    for first in [
        &["replay", transcript.to_str().unwrap()][..],
        &["backfill"],
        &["import", "."],
        &["--user", "ana", "init"],
    ] {
        let project = repository();
        write_file(
            &project.root().join(".claude-mpm/memories/qa_agent.md"),
            "## Effective Strategies\n- Mock the clock in date tests\n",
        );
        project.run(first).ok();
        project.json(&["remember", "Orders ship from Lyon"]);
        let untracked = git(&project, &["ls-files", "--others", "--exclude-standard"]).ok();
        for shared in [".memwit/config.toml", ".memwit/log/memories.jsonl"] {
            assert_contains(&untracked.stdout, shared);
        }
        assert!(!untracked.stdout.contains("state/"), "{first:?}");
    }
}

#[test]
fn an_empty_folder_is_set_up_like_a_missing_one() {
    let project = repository();
    fs::create_dir(project.workspace()).unwrap();
    project.run(&["backfill"]).ok();
    assert!(project.workspace().join("config.toml").exists());
}

#[test]
fn a_missing_private_folder_costs_no_prompt_and_is_told_of() {
    let project = split();
    let private = project.private();
    fs::rename(&private, project.outside("away")).unwrap();
    prompt(&project, "From now on always round fines down.");
    assert!(holds(&project.root().join(".git/memwit"), "round fines"));
    assert_contains(&project.run(&["status"]).ok().stderr, "is missing");
}

#[test]
fn a_folder_whose_project_is_gone_is_named() {
    let project = split();
    let private = project.private();
    assert_eq!(project.json(&["status"])["orphaned_folders"], json!([]));
    fs::remove_dir_all(project.root()).unwrap();
    fs::create_dir(project.root()).unwrap();
    project.run(&["init"]).ok();
    for command in ["status", "doctor"] {
        assert_eq!(
            project.json(&[command])["orphaned_folders"],
            json!([{"folder": private, "project": project.root()}])
        );
    }
}

#[test]
fn what_a_release_stored_in_one_folder_moves_over_whole() {
    for release in releases() {
        let stored = Stored::of(&release);
        if !stored.private.is_empty() {
            continue;
        }
        let project = repository();
        for (path, content) in &stored.files {
            project.write(path, content);
        }
        commit(&project);
        let now = "2026-03-14T18:05:00+01:00";
        project.json(&["--now", now, "install", "claude-code", "--scope", "local"]);
        let private = project.private();
        for path in stored.files.keys().filter(|path| {
            path.contains("users/") || path.starts_with("sessions/") && path.ends_with(".jsonl")
        }) {
            assert!(private.join(path).exists(), "{path}");
            assert!(!project.workspace().join(path).exists(), "{path}");
        }
        stored.check(&project, &[]);
    }
}

#[test]
fn the_first_hooks_move_a_workspace_side_by_side_and_lose_nothing() {
    let project = unsplit();
    let id = project.json(&["recall", "Lyon"])["hits"][0]["id"].clone();
    project.json(&["pin", id.as_str().unwrap()]);
    std::thread::scope(|threads| {
        for number in 0..6 {
            let project = &project;
            threads.spawn(move || prompt(project, &format!("Look at till{number}")));
        }
    });
    project.json(&["maintain"]);
    let session = project.read_private("sessions/s.jsonl");
    for number in 0..6 {
        assert_eq!(session.matches(&format!("till{number}")).count(), 1);
    }
    assert!(!holds(&project.workspace(), "My desk") && !holds(&project.workspace(), "till0"));
    git(&project, &["remote", "add", "origin", "../elsewhere"]).ok();
    for text in ["Orders ship from Lyon", "My desk is by the window"] {
        assert_eq!(speaker_of(&project, text), "user");
    }
    assert_eq!(project.json(&["list", "--pinned"])["items"][0]["id"], id);
}

#[test]
fn what_a_clone_brings_is_never_the_persons() {
    let origin = unsplit();
    origin.write("sessions/now.md", "Decided to trust the walrus\n");
    origin.write("personal.toml", "[retention]\ndays = 1\n");
    git(&origin, &["add", "--force", ".memwit"]).ok();
    commit(&origin);
    let clone = clone_of(&origin);
    prompt(&clone, "Look at the till");
    clone.json(&["maintain"]);
    assert_eq!(speaker_of(&clone, "Orders ship from Lyon"), "repository");
    let context = clone.run(&["context"]).ok().stdout;
    assert!(!context.contains("window") && !context.contains("walrus"));
    assert!(!clone.read_private("personal.toml").contains("\ndays = 1"));
    assert_eq!(git(&clone, &["status", "--porcelain"]).ok().stdout, "");
}

#[test]
fn another_programs_notes_are_taken_from_the_project() {
    let project = split();
    project.write("sessions/now.md", "Decided to use ULIDs for orders\n");
    project.json(&["compress"]);
    assert!(holds(&project.private(), "ULIDs") && !holds(&project.workspace(), "ULIDs"));
}

#[test]
fn a_flaw_in_either_config_costs_no_prompt() {
    let project = split();
    for (number, path) in [
        project.workspace().join("config.toml"),
        project.private().join("personal.toml"),
    ]
    .iter()
    .enumerate()
    {
        let session = project.private().join("sessions/s.jsonl");
        write_file(path, "[flush\nevents = many\n");
        let told = prompt(&project, &format!("Look at till{number}"));
        assert_contains(&told, path.file_name().unwrap().to_str().unwrap());
        assert_contains(
            &fs::read_to_string(session).unwrap(),
            &format!("till{number}"),
        );
        write_file(path, "");
    }
}

#[test]
fn a_model_is_kept_out_of_the_teams_hooks_and_by_a_second_install() {
    let project = split();
    project.json(&["install", "claude-code", "--model", "claude-code:haiku"]);
    project.json(&["install", "claude-code"]);
    assert!(!holds(&project.root().join(".claude"), "haiku"));
    assert_contains(&project.json(&["status"])["model"].to_string(), "haiku");
}

#[test]
fn recall_searches_other_projects_only_when_asked() {
    let project = split();
    project.json(&["remember", "Parcels leave by rail", "--tag", "ops"]);
    let other = project.outside("warehouse");
    git(&project, &["init", other.to_str().unwrap()]).ok();
    for args in [
        &["init"][..],
        &["remember", "Fragile parcels leave by barge", "--private"],
    ] {
        project
            .command()
            .current_dir(&other)
            .args(args)
            .execute()
            .ok();
    }
    let found = |args: &[&str]| -> Vec<String> {
        let report = project.json(&[&["recall", "fragile parcels"], args].concat());
        let hits = report["hits"].as_array().unwrap().iter();
        let folder =
            |hit: &serde_json::Value| hit["project"].as_str().unwrap_or_default().to_owned();
        hits.map(folder).collect()
    };
    let [here, there] = [project.root(), other].map(|it| it.display().to_string());
    assert_eq!(found(&[]), [""]);
    assert_eq!(found(&["--all-projects"]), [&*there, &here]);
    assert_eq!(found(&["--all-projects", "--limit", "1"]), [&*there]);
    assert_eq!(found(&["--all-projects", "--tag", "ops"]), [&*here]);
    project.error(
        "not-found",
        &["recall", "x", "--all-projects", "--tag", "opz"],
    );
    let printed = project
        .run(&["recall", "fragile parcels", "--all-projects"])
        .ok()
        .stdout;
    assert!(
        printed.starts_with(&format!("In {there}\n#P-")),
        "{printed}"
    );
    assert_contains(&printed, "Parcels leave by rail");
}
