//! `memwit import` through the binary.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::support::{Project, assert_contains, files_under, write_file};

const FILES: [(&str, &str); 6] = [
    ("MEMORY.md", "# Shop\n- Trains leave on Tuesdays\n"),
    ("memory/users/Ana/MEMORY.md", "- Prefers squash merges\n"),
    (
        ".claude-mpm/memories/qa_memories.md",
        "- Sleeps make specs flaky\n",
    ),
    (".claude-mpm/memories/README.md", "About these files\n"),
    (
        "context/sessions/today-2026-01-02.md",
        "## Decisions\n- Print a QR slip (#P-A7K2M9QX)\n",
    ),
    (
        ".tycode/memory/memories_log.json",
        r#"{"memories": [{"seq": 1, "content": "Short commit subjects"}]}"#,
    ),
];

fn old_project() -> Project {
    let project = Project::empty();
    FILES
        .iter()
        .for_each(|(path, text)| write_file(&project.root().join(path), text));
    project
}

/// Whether a hit holds the phrase. `flags` are the global ones.
pub fn finds(project: &Project, flags: &[&str], phrase: &str) -> bool {
    let found = project.json(&[flags, &["recall", "--", phrase]].concat());
    found["hits"]
        .as_array()
        .unwrap()
        .iter()
        .any(|hit| hit["text"].as_str().unwrap().contains(phrase))
}

#[test]
fn one_run_takes_every_tools_files_and_changes_none() {
    let project = old_project();
    let source = files_under(&project.root());
    assert_contains(
        &project.run(&["import", ".", "--dry-run"]).ok().stdout,
        "Would take 5 items from 5 files.",
    );
    assert!(!project.workspace().exists());

    let told = project.run(&["import", "."]).ok().stdout;
    assert_contains(
        &told,
        "From claude-mpm:\n  .claude-mpm/memories/qa_memories.md: 1 item into agents/qa_agent.md",
    );
    assert_contains(
        &told,
        "Left, since it is a README:\n  .claude-mpm/memories/README.md",
    );
    for phrase in [
        "on Tuesdays",
        "specs flaky",
        "QR slip (#P-A7K2M9QX)",
        "commit subjects",
    ] {
        assert!(finds(&project, &[], phrase), "{phrase}");
    }
    assert!(
        finds(&project, &["--user", "Ana"], "squash merges")
            && !finds(&project, &[], "squash merges")
    );

    let imported = project.files();
    assert_contains(
        &project.run(&["import", "."]).ok().stdout,
        "Nothing new to take.",
    );
    assert_eq!(project.files(), imported);
    let mut after = files_under(&project.root());
    after.retain(|path, _| !path.starts_with(".memwit/"));
    assert_eq!(after, source);
}

#[test]
fn an_openclaw_folder_works_in_place_and_importing_it_into_itself_copies_no_notes() {
    let project = old_project();
    assert!(finds(&project, &["--dir", "."], "on Tuesdays"));
    assert!(finds(
        &project,
        &["--dir", ".", "--user", "Ana"],
        "squash merges"
    ));
    for _ in 0..2 {
        let report = project.json(&["--dir", ".", "import", "."]);
        assert!(
            report["taken"]
                .as_array()
                .unwrap()
                .iter()
                .all(|file| file["tool"] != "openclaw"),
            "{report}"
        );
    }
    let after = files_under(&project.root());
    assert!(FILES.iter().all(|(path, text)| after[*path] == *text));
    assert_eq!(
        fs::read_dir(project.root().join("memory/users"))
            .unwrap()
            .count(),
        1
    );
}

#[test]
fn a_folder_with_no_memory_says_so_and_a_missing_one_fails() {
    let project = Project::new();
    assert_contains(
        &project.run(&["import", "."]).ok().stdout,
        "Found no memory files",
    );
    assert_contains(
        &project.error("invalid-input", &["import", "nowhere"]),
        "nowhere",
    );
}

fn samples(folder: &str) -> Vec<PathBuf> {
    let shared = PathBuf::from(std::env::var_os("MEMWIT_SAMPLES").expect("set MEMWIT_SAMPLES"));
    let entries = fs::read_dir(shared.join(folder))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let mut samples: Vec<_> = entries
        .filter(|path| path.is_dir())
        .map(|path| path.canonicalize().unwrap())
        .collect();
    samples.sort();
    assert!(!samples.is_empty(), "{folder} has no samples");
    samples
}

/// Imports a sample twice, and answers the first report.
fn import(project: &Project, sample: &Path) -> Value {
    let [first, second] = [(); 2].map(|()| project.json(&["import", sample.to_str().unwrap()]));
    assert!(
        first["items"] != 0 && first["warnings"] == Value::Array(vec![]),
        "{first}"
    );
    assert_eq!(second["items"], 0, "{second}");
    first
}

#[test]
#[ignore = "needs MEMWIT_SAMPLES"]
fn every_phrase_of_every_sample_is_recalled_alone_and_all_in_one_workspace() {
    let samples = samples("formats");
    let together = Project::new();
    together.json(&["remember", "This was here before"]);
    samples
        .iter()
        .for_each(|sample| drop(import(&together, sample)));
    let mut checked = 0;
    for sample in &samples {
        let alone = Project::empty();
        let files = files_under(sample);
        import(&alone, sample);
        let expected: Value = serde_json::from_str(&files["expect.json"]).unwrap();
        for phrase in expected["phrases"]
            .as_array()
            .unwrap()
            .iter()
            .map(|phrase| phrase.as_str().unwrap())
        {
            let mut holders = files.iter().filter(|(_, text)| text.contains(phrase));
            let user =
                holders.find_map(|(path, _)| path.strip_prefix("memory/users/")?.split('/').next());
            let flags = user.map_or(vec![], |user| vec!["--user", user]);
            assert!(
                finds(&alone, &flags, phrase) && finds(&together, &flags, phrase),
                "{phrase}"
            );
            assert!(
                user.is_none() || !finds(&alone, &[], phrase),
                "{phrase} is one user's"
            );
            checked += 1;
        }
    }
    assert!(
        checked >= samples.len() && checked > 0,
        "only {checked} phrases of {} samples",
        samples.len()
    );
}

#[test]
#[ignore = "needs MEMWIT_SAMPLES"]
fn every_item_that_agents_really_wrote_is_recalled() {
    let mut checked = 0;
    for sample in samples("data/memory-files") {
        let project = Project::empty();
        let files = files_under(&sample);
        let report = import(&project, &sample);
        let library = project.library().build().unwrap();
        for file in report["taken"].as_array().unwrap() {
            let lines = files[file["path"].as_str().unwrap()].lines();
            // Without a label, which becomes a citation.
            let items = lines
                .filter_map(|line| line.trim().strip_prefix("- "))
                .map(|item| item.trim_start_matches('('));
            for item in items.map(|item| item.split_whitespace().collect::<Vec<_>>().join(" ")) {
                let found = library.recall(&item, &Default::default()).unwrap();
                assert!(
                    found.hits.iter().any(|hit| hit.text.contains(&item)),
                    "{item}"
                );
                checked += 1;
            }
        }
    }
    assert!(checked > 0);
    println!("{checked} list items");
}
