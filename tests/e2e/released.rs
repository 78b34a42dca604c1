//! What a release stored still opens.
//! `tests/released/<version>/` is never edited; a release adds a folder.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::support::{Execute, Project, assert_contains, repository, write_file};

pub fn releases() -> Vec<PathBuf> {
    let folders: Vec<_> = fs::read_dir(repository("tests/released"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    assert!(!folders.is_empty());
    folders
}

fn component() -> Vec<u8> {
    let project = Project::empty();
    project.run(&["component", "memwit.wasm"]).ok();
    fs::read(project.root().join("memwit.wasm")).unwrap()
}

#[test]
fn the_component_imports_files_a_clock_and_a_model_and_nothing_else() {
    let wit_component::DecodedWasm::Component(resolve, world) =
        wit_component::decode(&component()).unwrap()
    else {
        panic!("it is not a component")
    };
    let mut imports: Vec<String> = resolve.worlds[world]
        .imports
        .keys()
        .map(|key| resolve.name_world_key(key))
        .collect();
    imports.sort();
    assert_eq!(
        imports,
        [
            "memwit:memory/clock@2.0.0",
            "memwit:memory/files@2.0.0",
            "memwit:memory/llm@2.0.0"
        ]
    );
}

/// A release's `workspace.json`.
#[derive(serde::Deserialize)]
pub struct Stored {
    pub files: BTreeMap<String, String>,
    /// The private folder, if the workspace was split.
    #[serde(default)]
    pub private: BTreeMap<String, String>,
    checks: Vec<Check>,
}

/// A command, with parts of what it must answer.
#[derive(serde::Deserialize)]
struct Check {
    args: Vec<String>,
    #[serde(default)]
    fields: BTreeMap<String, Value>,
    #[serde(default)]
    holds: Vec<String>,
    #[serde(default)]
    lacks: Vec<String>,
}

impl Stored {
    pub fn of(release: &Path) -> Self {
        serde_json::from_slice(&fs::read(release.join("workspace.json")).unwrap()).unwrap()
    }

    fn unpack(&self) -> Project {
        let project = Project::empty();
        if !self.private.is_empty() {
            project.program("git").arg("init").execute().ok();
            project.run(&["init"]).ok();
            let folder = project.private();
            assert_ne!(folder, project.workspace());
            for (path, content) in &self.private {
                write_file(&folder.join(path), content);
            }
        }
        for (path, content) in &self.files {
            project.write(path, content);
        }
        project
    }

    /// Runs the checks in order, each with these options.
    pub fn check(&self, project: &Project, options: &[&str]) {
        for check in &self.checks {
            let mut args = options.to_vec();
            args.extend(check.args.iter().map(String::as_str));
            let report = project.json(&args);
            let text = report.to_string();
            assert_eq!(report["warnings"], Value::Array(Vec::new()), "{args:?}");
            for (pointer, expected) in &check.fields {
                assert_eq!(
                    report.pointer(pointer),
                    Some(expected),
                    "{args:?} {pointer}"
                );
            }
            for part in &check.holds {
                assert_contains(&text, part);
            }
            for part in &check.lacks {
                assert!(!text.contains(part), "{part:?} is in {text}");
            }
        }
    }
}

#[test]
fn every_released_workspace_opens_whole() {
    for release in releases() {
        let stored = Stored::of(&release);
        stored.check(&stored.unpack(), &[]);
    }
}

#[test]
fn the_fact_that_was_pinned_in_1_1_is_the_only_pinned_one() {
    let project = Stored::of(&repository("tests/released/1.1.0")).unpack();
    let listed = project.json(&["--now", "2026-03-14T18:05:00+01:00", "list"]);
    let items = listed["items"].as_array().unwrap().iter();
    let pinned = items.filter(|item| item["pinned"] == true);
    let texts: Vec<_> = pinned.map(|item| &item["text"]).collect();
    assert_eq!(texts, ["Never lend reference books"]);
}
