//! A workspace arrives with a cloned repository, so its links and special files lead nowhere.

use std::fs;
use std::os::unix::fs::symlink;
use std::process::Command;

use crate::support::{Execute, Project, assert_contains, files_under, write_file};

const SECRET: &str = "- the private zebra\n";
const EVENT: &str = r#"{"kind": "fact", "text": "Written through a link"}"#;

/// Runs most commands, whether they work or not, and returns all that they printed.
fn exercise(project: &Project) -> String {
    let commands: [&[&str]; 11] = [
        &["init"],
        &["record", "--session", "s"],
        &["remember", "Written through a link"],
        &["learn", "qa", "Written through a link"],
        &["agent", "qa"],
        &["flush", "--session", "s"],
        &["compress"],
        &["compact"],
        &["context", "--agent", "qa"],
        &["recall", "private"],
        &["doctor", "--fix"],
    ];
    let print = |args| {
        let run = project.run_with(args, EVENT);
        assert!(matches!(run.code, Some(0 | 1)), "{args:?}: {run:?}");
        run.stdout + &run.stderr
    };
    commands.map(print).concat()
}

#[test]
fn a_linked_file_or_folder_is_neither_read_nor_written() {
    let files = [
        "MEMORY.md",
        "config.toml",
        "log/memories.jsonl",
        "agents/qa_agent.md",
        "sessions/now.md",
        "state/locks/write",
    ];
    let folders = [
        "agents",
        "log",
        "sessions",
        "memory",
        "flushes",
        "cache",
        "state",
        "state/locks",
    ];
    for (name, target) in files
        .map(|f| (f, "private/qa_agent.md"))
        .into_iter()
        .chain(folders.map(|f| (f, "private")))
    {
        let project = Project::new();
        write_file(&project.outside("private/qa_agent.md"), SECRET);
        let link = project.workspace().join(name);
        fs::create_dir_all(link.parent().unwrap()).unwrap();
        let _ = fs::remove_file(&link).or_else(|_| fs::remove_dir_all(&link));
        symlink(project.outside(target), link).unwrap();

        let printed = exercise(&project);
        assert!(!printed.contains("zebra"), "{name}: {printed}");
        assert_eq!(
            files_under(&project.outside("private")),
            [("qa_agent.md".into(), SECRET.into())].into(),
            "{name}"
        );
    }
}

#[test]
fn a_link_is_not_followed_even_inside_the_workspace() {
    let project = Project::new();
    project.write("memory/users/ana/agents/qa_agent.md", SECRET);
    symlink(
        "../memory/users/ana/agents/qa_agent.md",
        project.workspace().join("agents/qa_agent.md"),
    )
    .unwrap();
    assert_contains(&project.error("storage", &["agent", "qa"]), "symbolic link");
}

#[test]
fn a_workspace_that_is_itself_a_link_is_refused() {
    let project = Project::empty();
    write_file(&project.outside("private/MEMORY.md"), SECRET);
    symlink(project.outside("private"), project.workspace()).unwrap();
    assert!(!exercise(&project).contains("zebra"));
    for dir in [".memwit", ".memwit/", ".memwit/.", "../shop/.memwit"] {
        assert_contains(
            &project.error("storage", &["init", "--dir", dir]),
            "symbolic link",
        );
    }
    project.run_with(&["hook", "codex"], "not JSON").ok();
    assert_eq!(files_under(&project.outside("private")).len(), 1);
}

#[test]
fn a_fifo_blocks_nothing() {
    for name in [
        "MEMORY.md",
        "config.toml",
        "log/memories.jsonl",
        "sessions/s.jsonl",
        "state/locks/write",
        "log",
    ] {
        let project = Project::new();
        let path = project.workspace().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        let _ = fs::remove_file(&path);
        Command::new("mkfifo").arg(path).execute().ok();
        assert_contains(&exercise(&project), "is not a regular file");
    }
}

#[test]
fn import_follows_no_link_out_of_its_folder() {
    let project = Project::new();
    write_file(&project.outside("private/MEMORY.md"), SECRET);
    write_file(&project.outside("old/kept.txt"), "- the public walrus\n");
    symlink("kept.txt", project.outside("old/MEMORY.md")).unwrap();
    symlink("../private/MEMORY.md", project.outside("old/NOTES.md")).unwrap();
    symlink("../private", project.outside("old/context")).unwrap();
    let report = project.json(&["import", "../old"]);
    assert_contains(&report["warnings"].to_string(), "NOTES.md was left out");
    assert_contains(&report["warnings"].to_string(), "context was left out");
    let stored: String = project.files().into_values().collect();
    assert!(stored.contains("walrus") && !stored.contains("zebra"));
}

#[test]
fn read_only_commands_answer_and_leave_every_file_alone() {
    let project = Project::new();
    project
        .run(&["remember", "Deploys go out on Tuesdays"])
        .ok();
    let _ = fs::remove_dir_all(project.workspace().join("cache"));
    let before = files_under(&project.workspace());
    assert_contains(
        &project.run(&["--read-only", "context"]).ok().stdout,
        "Tuesdays",
    );
    assert_contains(
        &project
            .run(&["--read-only", "recall", "deploys"])
            .ok()
            .stdout,
        "Tuesdays",
    );
    project.run(&["--read-only", "status"]).ok();
    assert_contains(
        &project.error("storage", &["--read-only", "remember", "Or Fridays"]),
        "read-only",
    );
    assert_eq!(files_under(&project.workspace()), before);
}
