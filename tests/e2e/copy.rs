//! `memwit copy`. Most of it shows between two folders, with no server.

use std::fs;

use crate::postgres::Database;
use crate::support::{Project, assert_contains};

fn lived_in() -> Project {
    let project = Project::new();
    project.json(&["remember", "The shop deploys on Fridays"]);
    project.json(&["--user", "ann", "remember", "Ann prefers tabs"]);
    project.json(&["learn", "coder", "Never mock the database"]);
    project.json_with(
        &["record", "--session", "s"],
        r#"{"kind": "decision", "text": "Use pnpm"}"#,
    );
    project.json(&["recall", "deploys"]);
    project
}

fn folder(project: &Project) -> String {
    project.workspace().to_str().unwrap().to_owned()
}

#[test]
#[ignore = "needs .ci/postgres"]
fn to_postgres_and_back_keeps_every_byte() {
    let from = lived_in();
    let back = Project::empty();
    let database = Database::new();
    let large: Vec<u8> = (0..2_500_000_u32).map(|n| (n % 251) as u8).collect();
    from.write("notes/größe.bin", &large);
    let url = database.workspace_url("shop");

    let report = from.json(&["copy", ".memwit", &url]);
    assert_eq!(report["copied"], from.files().len());
    assert!(!report.to_string().contains(database.password()));
    assert_eq!(
        back.json(&["--store", &url, "recall", "deploys"])["hits"][0]["text"],
        "The shop deploys on Fridays"
    );

    back.json(&["copy", &url, ".memwit"]);
    assert!(back.files() == from.files());
    assert!(fs::read(back.workspace().join("notes/größe.bin")).unwrap() == large);
}

#[test]
fn an_interrupted_copy_is_finished_by_repeating_it() {
    let from = lived_in();
    let to = Project::empty();
    from.write("cache/index", "stale in a copy");
    to.write("log/memories.jsonl", &from.read("log/memories.jsonl")[..20]);
    to.write("config.toml", from.read("config.toml"));

    assert_eq!(
        from.json(&["copy", ".memwit", &folder(&to)])["unchanged"],
        1
    );
    assert_eq!(to.files(), from.files());
    assert!(!to.workspace().join("cache").exists());
    for target in [folder(&to), folder(&from)] {
        assert_eq!(from.json(&["copy", ".memwit", &target])["copied"], 0);
    }
}

#[test]
fn a_target_with_content_of_its_own_is_left_alone() {
    let from = lived_in();
    for (path, text) in [
        ("log/memories.jsonl", "other\n"),
        ("MEMORY.md", "longer\n"),
        ("other.md", ""),
    ] {
        let to = Project::empty();
        to.write(path, text);
        assert_contains(
            &from.error("invalid-input", &["copy", ".memwit", &folder(&to)]),
            path,
        );
        assert_eq!(
            crate::support::files_under(&to.workspace()),
            [(path.into(), text.into())].into()
        );
    }
}

#[test]
fn a_wrong_side_creates_nothing() {
    let project = Project::new();
    project.error("no-workspace", &["copy", "missing", "new"]);
    assert_contains(
        &project.error("invalid-input", &["copy", ".", "new"]),
        ".memwit",
    );
    assert!(
        !project
            .error(
                "invalid-input",
                &["copy", ".memwit", "mysql://me:s3cret@localhost/db"]
            )
            .contains("s3cret")
    );
    project.error("invalid-input", &["--read-only", "copy", ".memwit", "new"]);
    assert_eq!(fs::read_dir(project.root()).unwrap().count(), 1);
}
