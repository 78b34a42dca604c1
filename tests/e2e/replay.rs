//! `memwit replay` through the real component.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::support::{Project, assert_contains, repository, write_file};

#[test]
fn the_example_tells_the_whole_story_and_can_be_run_again() {
    let project = Project::empty();
    let example = repository("examples/session.jsonl");
    let story = project.run(&["replay", example.to_str().unwrap()]).ok();
    assert_eq!(
        story.stderr,
        "warning: text between <private> tags was left out\n"
    );
    let stages = [
        "65 events",
        "after 50 events",
        "after 40 minutes",
        "before the agent's context was compacted",
        "sessions/today-2026-03-14.md",
        "to the log",
        "to agent memory",
        "log/compaction_",
    ];
    stages
        .iter()
        .for_each(|stage| assert_contains(&story.stdout, stage));
    assert_contains(
        &story.stdout,
        project
            .run(&["context", "--agent", "backend"])
            .ok()
            .stdout
            .trim(),
    );
    let before = project.files();
    assert_contains(
        &project
            .run(&["replay", example.to_str().unwrap()])
            .ok()
            .stdout,
        "Nothing new.",
    );
    assert_eq!(project.files(), before);
}

#[test]
fn a_malformed_event_names_its_line_and_creates_nothing() {
    let project = Project::empty();
    write_file(
        &project.root().join("bad.jsonl"),
        "{\"kind\": \"fact\", \"text\": \"a\"}\n\n{\"text\": \"b\"}\n",
    );
    assert_contains(
        &project.error("invalid-input", &["replay", "bad.jsonl"]),
        "line 3: \"kind\" is missing",
    );
    assert!(!project.workspace().exists());
}

#[test]
fn a_transcript_and_a_line_larger_than_the_components_memory_are_read() {
    let line = |n: usize, content: Value| {
        format!(
            "{}\n",
            json!({"type": "user", "sessionId": "big", "uuid": n.to_string(), "message": {"content": content}})
        )
    };
    let picture = |n, bytes| {
        let blocks = json!([{"type": "image", "data": "DATA"}, {"type": "text", "text": format!("Look at picture {n}")}]);
        line(n, blocks).replace("DATA", &"A".repeat(bytes))
    };
    let transcript: String = (0..80)
        .map(|n| picture(n, if n == 40 { 24 << 20 } else { 300 << 10 }))
        .collect();
    let project = Project::empty();
    write_file(&project.root().join("big.jsonl"), transcript);
    let report = project.json(&["--max-memory-mib", "16", "replay", "big.jsonl"]);
    assert_eq!(
        (&report["recorded"], &report["skipped_lines"]),
        (&json!(80), &json!(0))
    );
}

/// The names of the files that a transcript's edit calls name, found without memwit's readers.
fn edited(value: &Value, names: &mut BTreeSet<String>) {
    let mut add = |path: &str| names.insert(path.rsplit('/').next().unwrap().to_owned());
    match value["name"].as_str() {
        Some("Edit" | "MultiEdit" | "Write") => drop(value["input"]["file_path"].as_str().map(add)),
        Some("write_file" | "replace") => drop(value["args"]["file_path"].as_str().map(add)),
        Some("apply_patch") => {
            let headers = value["input"]
                .as_str()
                .unwrap_or_default()
                .lines()
                .filter(|line| line.starts_with("***"));
            headers
                .filter_map(|line| line.split_once(" File: "))
                .for_each(|(_, path)| _ = add(path));
        }
        _ => {}
    }
    let inner = value
        .as_array()
        .into_iter()
        .flatten()
        .chain(value.as_object().into_iter().flat_map(|map| map.values()));
    inner.for_each(|inner| edited(inner, names));
}

#[test]
#[ignore = "needs MEMWIT_SAMPLES"]
fn real_transcripts_give_every_edited_file_and_no_noise() {
    const NOISE: &str = "<system-reminder>|<command-|<local-command|<ide_|<environment_context>|<INSTRUCTIONS>|\
        <permissions|<tool_use_error>|# AGENTS.md instructions|[Request interrupted|Caveat: The messages|\
        The user doesn't want|This session is being continued|Please analyze this codebase|Chunk ID:|AAAAAAAA|\\u001b";
    let folder = PathBuf::from(std::env::var_os("MEMWIT_SAMPLES").expect("set MEMWIT_SAMPLES"))
        .join("data/transcripts");
    let mut files_seen = 0;
    for path in fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path())
    {
        if path.extension().is_some_and(|extension| extension == "md") {
            continue;
        }
        let project = Project::empty();
        let name = path.to_str().unwrap();
        let report = project.json(&["replay", name]);
        assert!(
            path.file_name()
                .unwrap()
                .to_str()
                .unwrap()
                .starts_with(report["format"].as_str().unwrap())
        );
        assert_eq!(report["skipped_lines"], 0, "{name}");
        let summary = project.read(report["compress"]["path"].as_str().unwrap());
        let mut names = BTreeSet::new();
        let text = fs::read_to_string(&path).unwrap();
        serde_json::Deserializer::from_str(&text)
            .into_iter()
            .for_each(|record| edited(&record.unwrap(), &mut names));
        for file in &names {
            let is_listed =
                |line: &str| line.starts_with("- path: ") && line.contains(&format!("{file} — "));
            assert!(
                summary.lines().any(is_listed),
                "{file} of {name} is not in:\n{summary}"
            );
        }
        files_seen += names.len();
        assert!(!summary.contains("- path: /"), "{summary}");
        let before = project.files();
        for (file, content) in &before {
            assert_eq!(
                NOISE.split('|').find(|noise| content.contains(noise)),
                None,
                "in {file} of {name}"
            );
        }
        project.json(&["replay", name]);
        assert_eq!(project.files(), before, "{name}");
    }
    assert!(files_seen > 0);
}

#[test]
#[ignore = "needs MEMWIT_SAMPLES"]
fn real_sessions_of_opencode_and_copilot_are_read_whole() {
    let folder = PathBuf::from(std::env::var_os("MEMWIT_SAMPLES").expect("set MEMWIT_SAMPLES"))
        .join("data/other-clients");
    let cases = [
        ("opencode-1.json", "opencode", "file"),
        ("opencode-3.json", "opencode", "assistant"),
        ("copilot-cli-1.jsonl", "copilot", "answer"),
    ];
    for (name, format, kind) in cases {
        let project = Project::empty();
        let path = folder.join(name);
        let report = project.json(&["replay", path.to_str().unwrap()]);
        assert_eq!(report["format"], format);
        assert_eq!(report["skipped_lines"], 0, "{name}");
        assert_eq!(report["kinds"]["user"], 1, "{name}");
        assert!(report["kinds"][kind].is_u64(), "{name} has no {kind}");
        let again = project.json(&["replay", path.to_str().unwrap()]);
        assert_eq!(again["recorded"], 0, "{name}");
    }
}
