//! What was acknowledged is there exactly once, whatever real processes and disks do.

#[cfg(unix)]
mod disk;
mod processes;

use crate::support::Project;

#[test]
fn a_torn_last_line_does_not_swallow_the_next_append() {
    let project = Project::new();
    project.run(&["remember", "Before the tear"]).ok();
    project
        .run_with(
            &["record", "--session", "s"],
            r#"{"kind": "fact", "text": "Before the tear"}"#,
        )
        .ok();
    for path in ["log/memories.jsonl", "sessions/s.jsonl"] {
        project.write(path, project.read(path) + r#"{"seq":2,"text":"half a li"#);
    }
    project.run(&["remember", "After the tear"]).ok();
    project
        .run_with(
            &["record", "--session", "s"],
            r#"{"kind": "fact", "text": "After the tear"}"#,
        )
        .ok();
    for path in ["log/memories.jsonl", "sessions/s.jsonl"] {
        assert_eq!(
            texts(&project.read(path)),
            ["Before the tear", "After the tear"],
            "{path}"
        );
    }
}

/// The `text` of each whole line.
fn texts(lines: &str) -> Vec<String> {
    let text = |line| {
        Some(
            serde_json::from_str::<serde_json::Value>(line).ok()?["text"]
                .as_str()?
                .to_owned(),
        )
    };
    lines.lines().filter_map(text).collect()
}
