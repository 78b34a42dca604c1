//! `memwit forget`, as a person runs it.

use crate::support::{Project, assert_contains};

fn holds(project: &Project, text: &str) -> bool {
    project.files().values().any(|file| file.contains(text))
}

#[test]
fn a_dry_run_lists_what_the_purge_then_takes_and_what_it_leaves() {
    let project = Project::new();
    let id = |text| {
        project.json(&["remember", text])["id"]
            .as_str()
            .unwrap()
            .to_owned()
    };
    let ids = [
        "Feed the otter",
        "Walk the ferret",
        "Never walk the ferret at noon",
    ]
    .map(id);
    let dry = project
        .run(&["forget", &ids[0], &ids[1], "--purge", "--dry-run"])
        .ok()
        .stdout;
    for part in [
        "Would forget",
        "removed  log/memories.jsonl:1",
        "Feed the otter",
        &ids[2],
        "Nothing was changed.",
    ] {
        assert_contains(&dry, part);
    }
    assert!(holds(&project, "otter"));
    let done = project
        .run(&["forget", &ids[0], &ids[1], "--purge"])
        .ok()
        .stdout;
    assert_contains(&done, "erased their text from 1 file.");
    assert!(!done.contains("otter") && !holds(&project, "otter") && holds(&project, "at noon"));
}

#[test]
fn a_value_comes_from_stdin_and_a_sweeping_purge_needs_force() {
    let project = Project::new();
    let events = "{\"kind\": \"tool\", \"text\": \"open osprey-wharf now\"}\n".repeat(30);
    project.json_with(&["record", "--session", "s"], events);
    let refusal = project.error("limit", &["forget", "--value", "osprey-wharf"]);
    assert_contains(&refusal, "30 items in 1 file ");
    project.error("invalid-input", &["forget", "--value", "--dry-run"]);
    let report = project.json_with(&["forget", "--value", "-", "--force"], "osprey-wharf\n");
    assert_eq!(report["count"], 30);
    assert!(!holds(&project, "osprey") && holds(&project, "open [purged] now"));
}

#[test]
fn a_session_goes_only_if_it_is_named_as_one() {
    let project = Project::new();
    project.json_with(
        &["record", "--session", "morning"],
        r#"{"kind": "user", "text": "Feed the otter"}"#,
    );
    assert_contains(
        &project.error("invalid-input", &["forget", "morning"]),
        "--session",
    );
    project.run(&["forget"]).exits(2);
    project
        .run(&["forget", "P-AAAAAAAA", "--session", "morning"])
        .exits(2);
    let done = project
        .run(&["forget", "--session", "morning", "--purge"])
        .ok()
        .stdout;
    assert_contains(&done, "Forgot session morning");
    assert!(!holds(&project, "otter"));
}
