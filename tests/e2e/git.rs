//! Two clones of one repository, merged by real git.

use std::fs;

use crate::import::finds;
use crate::support::{Execute, Project, Run};

pub fn git(project: &Project, args: &[&str]) -> Run {
    let mut command = project.program("git");
    command.env("GIT_CONFIG_NOSYSTEM", "1").args([
        "-c",
        "user.name=test",
        "-c",
        "user.email=test@example.com",
    ]);
    command.args(args).execute()
}

pub fn commit(project: &Project) {
    git(project, &["add", "."]).ok();
    git(project, &["commit", "-m", "memory"]).ok();
}

fn pull(project: &Project, from: &Project) -> Run {
    git(
        project,
        &[
            "pull",
            "--no-rebase",
            "--no-edit",
            from.root().to_str().unwrap(),
            "main",
        ],
    )
}

/// A project with a committed workspace that shares all it can, and a clone of it with these git
/// settings.
fn clones(prepare: impl FnOnce(&Project), settings: &[&str]) -> (Project, Project) {
    let ours = Project::empty();
    let theirs = Project::empty();
    ours.json(&["--now", "2026-03-13T09:00:00Z", "init"]);
    git(&ours, &["init", "--initial-branch=main"]).ok();
    ours.share_summaries(true);
    prepare(&ours);
    commit(&ours);
    let origin = ours.root();
    git(
        &theirs,
        &[&["clone"], settings, &[origin.to_str().unwrap(), "."]].concat(),
    )
    .ok();
    theirs.share_summaries(true);
    (ours, theirs)
}

/// A day's work, which creates the same files on each side, and says one thing the same.
fn work(project: &Project, side: &str, time: &str) {
    let now = format!("2026-03-14T{time}:00Z");
    let run = |args: &[&str]| project.json(&[&["--now", &now], args].concat());
    for (agent, kind) in [
        ("qa", "architecture"),
        ("qa", "mistake"),
        ("ops", "guideline"),
    ] {
        run(&[
            "learn",
            agent,
            &format!("{side} {agent} {kind}"),
            "--type",
            kind,
        ]);
    }
    run(&["learn", "qa", "both learned this", "--type", "mistake"]);
    for text in [
        &format!("{side} first memory"),
        "both remembered this",
        &format!("{side} second memory"),
    ] {
        run(&["remember", text]);
    }
    let decision = format!(r#"{{"kind": "decision", "text": "{side} decision"}}"#);
    project.json_with(&["--now", &now, "record", "--session", "s"], decision);
    assert_eq!(
        (&run(&["compress"])["action"], &run(&["compact"])["action"]),
        (&"compressed".into(), &"compacted".into())
    );
    project.write(
        "memory/2026-03-14.md",
        format!("# Daily Memory: 2026-03-14\n\n- {side} daily note\n"),
    );
    project.write("MEMORY.md", format!("- {side} curated note\n"));
    commit(project);
}

fn learn_once(project: &Project) {
    project.json(&[
        "--now",
        "2026-03-13T09:00:00Z",
        "learn",
        "ops",
        "known from the start",
        "--type",
        "guideline",
    ]);
}

/// Recall and context have everything of both sides, and the next summary every memory, once.
fn assert_both_sides(project: &Project) {
    let summary = project.json(&["compact"])["path"]
        .as_str()
        .map(|path| project.read_private(path))
        .unwrap();
    let context = ["qa", "ops"]
        .map(|agent| project.run(&["context", "--agent", agent]).ok().stdout)
        .concat();
    for side in ["our", "their"] {
        let said = [
            "qa architecture",
            "qa mistake",
            "ops guideline",
            "first memory",
            "second memory",
            "daily note",
            "curated note",
        ];
        for text in said.map(|what| format!("{side} {what}")) {
            assert!(
                finds(project, &[], &text) && context.contains(&text),
                "{text} in {context}"
            );
            assert_eq!(
                summary.matches(&text).count(),
                usize::from(text.ends_with("memory")),
                "{summary}"
            );
        }
    }
    assert_eq!(summary.matches("both remembered this").count(), 1);
    let shown = project.run(&["agent", "qa"]).ok().stdout;
    for (kind, section) in [
        ("architecture", "Project Architecture"),
        ("mistake", "Common Mistakes"),
    ] {
        let under = |side: &str| {
            shown.split("\n## ").any(|part| {
                part.starts_with(section) && part.contains(&format!("{side} qa {kind}"))
            })
        };
        assert!(under("our") && under("their"), "{shown}");
    }
    for marker in ["<<<<<<<", "|||||||", "=======", ">>>>>>>"] {
        assert!(
            ![&context, &shown, &summary]
                .iter()
                .any(|text| text.contains(marker)),
            "{marker}"
        );
    }
}

#[test]
fn two_clones_merge_with_no_conflict_and_lose_nothing() {
    for settings in [&[][..], &["--config", "core.autocrlf=true"]] {
        let (ours, theirs) = clones(learn_once, settings);
        work(&ours, "our", "09:00");
        work(&theirs, "their", "10:00");
        pull(&theirs, &ours).ok();
        pull(&ours, &theirs).ok();
        for project in [&ours, &theirs] {
            assert_both_sides(project);
            assert_eq!(project.json(&["doctor"])["healthy"], true);
            assert_eq!(git(project, &["status", "--porcelain"]).ok().stdout, "");
        }
        // The next edit tidies what the merge doubled, in the checkout's own line endings.
        theirs.json(&["learn", "qa", "both learned this"]);
        let file = theirs.read("agents/qa_agent.md");
        assert_eq!(
            [
                file.matches("Last Updated").count(),
                file.matches("both learned").count()
            ],
            [1, 1],
            "{file}"
        );
        assert_eq!(
            file.matches("\r\n").count(),
            if settings.is_empty() {
                0
            } else {
                file.lines().count()
            }
        );
    }
}

#[test]
fn conflict_markers_lose_neither_side_and_reach_no_prompt() {
    for style in ["merge.conflictStyle=merge", "merge.conflictStyle=diff3"] {
        let (ours, theirs) = clones(learn_once, &["--config", style]);
        fs::remove_file(theirs.workspace().join(".gitattributes")).unwrap();
        work(&ours, "our", "09:00");
        work(&theirs, "their", "10:00");
        pull(&theirs, &ours).exits(1);
        for path in [
            "agents/qa_agent.md",
            "agents/ops_agent.md",
            "log/memories.jsonl",
            "MEMORY.md",
        ] {
            assert!(theirs.read(path).contains("<<<<<<<"), "{path}");
        }
        assert_both_sides(&theirs);
        theirs.json(&["doctor", "--fix"]);
        assert!(
            !theirs.read("agents/qa_agent.md").contains("=======")
                && finds(&theirs, &[], "our first memory")
        );
    }
}

#[test]
fn what_one_side_forgot_stays_forgotten() {
    let both_ways = |project: &Project| {
        learn_once(project);
        project.json(&[
            "--now",
            "2026-03-13T09:00:00Z",
            "remember",
            "the staging password rotates",
        ]);
    };
    let (ours, theirs) = clones(both_ways, &[]);
    for text in ["known from the start", "the staging password rotates"] {
        ours.json(&[
            "forget",
            ours.json(&["recall", text])["hits"][0]["id"]
                .as_str()
                .unwrap(),
        ]);
    }
    commit(&ours);
    work(&theirs, "their", "10:00");
    pull(&theirs, &ours).ok();
    assert!(
        theirs
            .read("agents/ops_agent.md")
            .contains("from the start"),
        "the union brings the line back"
    );
    theirs.json(&["compact"]);
    let shown = [
        &["agent", "ops"][..],
        &["context", "--agent", "ops"],
        &["recall", "start staging guideline"],
    ];
    for text in shown.map(|args| theirs.run(args).ok().stdout) {
        assert!(
            text.contains("their ops guideline")
                && !text.contains("the start")
                && !text.contains("rotates"),
            "{text}"
        );
    }
}

/// Only git 2.45 and later make such a repository, so a script stands in for git.
#[test]
#[cfg(unix)]
fn git_is_asked_for_the_branch_of_a_repository_with_reference_tables() {
    use std::os::unix::fs::PermissionsExt;

    use crate::support::write_file;

    let project = Project::new();
    write_file(
        &project.root().join(".git/HEAD"),
        "ref: refs/heads/.invalid\n",
    );
    let stand_in = project.outside("bin/git");
    write_file(
        &stand_in,
        "#!/bin/sh\n[ \"$*\" = 'branch --show-current' ] && echo refunds\n",
    );
    fs::set_permissions(&stand_in, fs::Permissions::from_mode(0o755)).unwrap();
    let mut memwit = project.command();
    memwit
        .env("PATH", project.outside("bin"))
        .args(["record", "--session", "s"]);
    memwit
        .execute_with(r#"{"kind": "user", "text": "Add refunds."}"#)
        .ok();
    assert_eq!(project.json(&["show", "s"])["card"]["branch"], "refunds");
}
