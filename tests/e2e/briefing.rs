//! Facts and cards from the command line.

use serde_json::json;

use crate::support::{Project, assert_contains, write_file};

fn prompt(project: &Project, session: &str, text: &str) {
    let payload = json!({"hook_event_name": "UserPromptSubmit", "session_id": session, "cwd": project.root(), "prompt": text});
    project
        .run_with(&["hook", "claude-code"], payload.to_string())
        .ok();
}

#[test]
fn a_card_has_the_checkouts_branch_and_gits_name_for_the_person() {
    let project = Project::new();
    let git = |args: &[&str]| {
        assert!(
            std::process::Command::new("git")
                .args(args)
                .current_dir(project.root())
                .status()
                .unwrap()
                .success()
        );
    };
    git(&["init", "-q", "-b", "rounding"]);
    git(&["config", "user.name", "dev1"]);
    prompt(&project, "monday", "Round the cart total");
    assert_contains(
        &project.run(&["context"]).ok().stdout,
        "this branch, session monday: Asked",
    );
    git(&["checkout", "-q", "-b", "other"]);
    git(&["config", "user.name", "dev2"]);
    assert_contains(
        &project.run(&["context"]).ok().stdout,
        "rounding, dev1, session monday: Asked",
    );
    assert_contains(
        &project.run(&["show", "monday"]).ok().stdout,
        "Branch: rounding\nPerson: dev1\n",
    );
    assert_contains(
        &project
            .run(&["list", "--kind", "session", "--branch", "rounding"])
            .ok()
            .stdout,
        "cart total",
    );
}

#[test]
fn facts_are_listed_pinned_corrected_and_shown_with_their_history() {
    let project = Project::new();
    prompt(&project, "monday", "Always use yarn for installs.");
    let old = project.json(&["list"])["items"][0]["id"].take();
    project.json(&[
        "remember",
        "Always use pnpm for installs.",
        "--replaces",
        old.as_str().unwrap(),
    ]);
    let id = project.json(&["list"])["items"][0]["id"]
        .as_str()
        .unwrap()
        .to_owned();
    assert_contains(&project.run(&["pin", &id]).ok().stdout, "Pinned #P-");
    let listed = project.run(&["list"]).ok().stdout;
    assert!(
        listed.ends_with("stated, private, pinned\n  Always use pnpm for installs.\n")
            && !listed.contains("yarn"),
        "{listed}"
    );
    assert_contains(
        &project.run(&["show", &id]).ok().stdout,
        "replaced, inferred, session monday\n    Always use yarn",
    );
    project.error("not-found", &["unpin", &id, "P-00000000"]);
    assert_eq!(project.json(&["list", "--pinned"])["total"], 1);
    assert_eq!(project.json(&["unpin", &id])["pinned"], false);
}

#[test]
fn curate_says_that_it_needs_a_model_and_then_uses_one() {
    let project = Project::new();
    prompt(&project, "monday", "hm, our tickets go to Troy");
    assert_contains(&project.run(&["curate"]).ok().stdout, "it needs a model");
    let reply = project.outside("reply");
    write_file(
        &reply,
        r#"{"op": "add", "text": "Tickets go to Troy.", "quote": "tickets go to Troy"}"#,
    );
    let model = format!("command:cat '{}'", reply.display());
    assert_contains(
        &project.run(&["curate", "--model", &model]).ok().stdout,
        "Added 1 fact, replaced 0",
    );
    assert_contains(
        &project.run(&["context"]).ok().stdout,
        "- Tickets go to Troy. (curated, ",
    );
}

#[test]
fn install_can_give_the_agent_itself_the_silent_turn() {
    let project = Project::new();
    project
        .run(&["install", "claude-code", "--agent-turn"])
        .ok();
    let settings =
        std::fs::read_to_string(project.root().join(".claude/settings.local.json")).unwrap();
    assert_contains(&settings, "hook claude-code --agent-turn");
    project.write("config.toml", "[flush]\nevents = 1\n");
    prompt(&project, "monday", "Round the cart total");
    let stop = json!({"hook_event_name": "Stop", "session_id": "monday", "cwd": project.root(), "last_assistant_message": "Done."});
    let said = project
        .run_with(&["hook", "claude-code", "--agent-turn"], stop.to_string())
        .ok()
        .stdout;
    assert_contains(&said, r#""decision":"block""#);
}
