//! Lessons beside a repository's own files.

use std::fs;

use serde_json::json;

use crate::git::{commit, git};
use crate::support::{Project, assert_contains, repository, write_file};

const NOW: &str = "2026-03-14T09:00:00Z";

fn after_a_week() -> Project {
    let project = Project::empty();
    git(&project, &["init", "--initial-branch=main"]).ok();
    for day in ["monday", "wednesday", "friday"] {
        let file = repository(&format!("examples/week/{day}.jsonl"));
        project.json(&["replay", file.to_str().unwrap()]);
    }
    project
}

fn hook(project: &Project, client: &str, mut payload: serde_json::Value) -> String {
    payload["session_id"] = client.into();
    let run = project.run_with(&["--now", NOW, "hook", client], payload.to_string());
    run.ok().stdout
}

#[test]
fn suggest_shows_a_diff_and_writes_only_when_asked() {
    let project = after_a_week();
    let file = project.root().join("CLAUDE.md");
    let before = "# Shop\r\n\r\nAdd packages with `npm install NAME`.";
    write_file(&file, before);
    let shown = project.run(&["--now", NOW, "suggest"]).ok().stdout;
    for part in [
        "+++ b/CLAUDE.md",
        "+- `npm install",
        "seen in 2 sessions",
        "contradict CLAUDE.md:3",
    ] {
        assert_contains(&shown, part);
    }
    assert!(!shown.contains("changelog"), "{shown}");
    assert_eq!(fs::read_to_string(&file).unwrap(), before);

    project.json(&["--now", NOW, "suggest", "--apply"]);
    let after = fs::read_to_string(&file).unwrap();
    assert!(
        after.starts_with(&format!("{before}\r\n\r\n## Lessons\r\n")),
        "{after}"
    );
    assert_eq!(project.json(&["--now", NOW, "suggest"])["items"], json!([]));
    let start = json!({"hook_event_name": "SessionStart", "source": "startup"});
    assert!(!hook(&project, "claude-code", start.clone()).contains("pnpm"));
    assert_contains(&hook(&project, "codex", start), "pnpm install");
}

#[test]
fn each_client_is_told_in_its_own_way_to_hold_a_call_back() {
    let project = Project::new();
    project.json(&["remember", "Push to a branch", "--when=git push"]);
    for (client, event, tool, verdict) in [
        (
            "claude-code",
            "PreToolUse",
            "Bash",
            r#""permissionDecision":"deny""#,
        ),
        (
            "codex",
            "PreToolUse",
            "Bash",
            r#""permissionDecision":"deny""#,
        ),
        (
            "gemini",
            "BeforeTool",
            "run_shell_command",
            r#""decision":"deny""#,
        ),
        ("cursor", "preToolUse", "Shell", r#""permission":"deny""#),
    ] {
        let call = json!({"hook_event_name": event, "tool_name": tool, "tool_input": {"command": "git push"}});
        let first = hook(&project, client, call.clone());
        assert_contains(&first, verdict);
        assert_contains(&first, "Push to a branch");
        assert!(matches!(hook(&project, client, call).trim(), "" | "{}"));
    }
}

#[test]
fn a_fact_follows_its_file_through_gits_renames() {
    let project = Project::new();
    git(&project, &["init", "--initial-branch=main"]).ok();
    write_file(&project.root().join("src/tax.ts"), "20");
    project.json(&["remember", "Rates live in src/tax.ts"]);
    commit(&project);
    for (from, to) in [("tax", "vat"), ("vat", "rates")] {
        git(
            &project,
            &["mv", &format!("src/{from}.ts"), &format!("src/{to}.ts")],
        )
        .ok();
        commit(&project);
    }
    project.json(&["maintain"]);
    assert_contains(
        &project.run(&["context"]).ok().stdout,
        "renamed src/tax.ts to src/rates.ts",
    );
}
