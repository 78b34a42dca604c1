//! `tests/conformance/files.json`: the store by itself.

use std::collections::HashMap;

use memwit::store::{Condition, Failure, FilePath, Files, LockName};
use serde_json::Value;

use super::{hex, items, read_json, store, text};
use crate::support::repository;

#[test]
fn the_store_gives_the_expected_answers() {
    let folder = tempfile::tempdir().unwrap();
    let mut files = store("files", folder.path()).begin().unwrap();
    let mut versions = HashMap::new();
    for step in items(&read_json(&repository("tests/conformance/files.json"))) {
        let outcome = operate(&mut *files, step, &mut versions);
        // The library's names for the kinds are the WIT's without their hyphens.
        let outcome = outcome.map_err(|failure| format!("{:?}", failure.kind).to_lowercase());
        let expected = step["fails"].as_str().map(|kind| kind.replace('-', ""));
        assert_eq!(
            outcome,
            expected.map_or_else(|| Ok(step["gives"].clone()), Err),
            "{step}"
        );
    }
}

/// One step of `files.json`. `versions` holds those that each path has had.
fn operate(
    files: &mut dyn Files,
    step: &Value,
    versions: &mut HashMap<String, Vec<String>>,
) -> Result<Value, Failure> {
    let file = |key: &str| FilePath::new(text(&step[key]));
    let seen = versions.entry(step["path"].to_string()).or_default();
    let only_if = match step["if"].as_str() {
        None => Condition::Always,
        Some("absent") => Condition::Absent,
        Some("current") => Condition::Version(seen.last().unwrap().clone()),
        _ => Condition::Version(
            seen.iter()
                .nth_back(1)
                .map_or("0", String::as_str)
                .to_owned(),
        ),
    };
    Ok(match text(&step["op"]) {
        "stat" => files.stat(&file("path")?)?.map_or(Value::Null, |entry| {
            assert!(
                seen.last().is_none_or(|last| *last == entry.version),
                "{step}"
            );
            seen.extend(seen.is_empty().then_some(entry.version));
            entry.size.into()
        }),
        "list" => {
            let folder = (step["folder"] != "").then(|| file("folder")).transpose()?;
            let entries = files.list(folder.as_ref(), step["recursive"] == true)?;
            let mut paths: Vec<_> = entries.into_iter().map(|entry| entry.path).collect();
            paths.sort();
            paths.into()
        }
        "read" => {
            let [offset, length] = ["offset", "length"].map(|key| step[key].as_u64().unwrap());
            hex(&files.read(&file("path")?, offset, length)?.content).into()
        }
        op @ ("put" | "append") => {
            let write = if op == "put" {
                Files::put
            } else {
                Files::append
            };
            let written = write(
                files,
                &file("path")?,
                text(&step["text"]).as_bytes(),
                &only_if,
            )?;
            assert_eq!(written.before.as_ref(), seen.last(), "{step}");
            assert!(!seen.contains(&written.after.version), "{step}");
            seen.push(written.after.version);
            written.after.size.into()
        }
        "rename" => files
            .rename(&file("path")?, &file("target")?, &only_if)?
            .into(),
        "remove" => files.remove(&file("path")?, &only_if)?.into(),
        "lock" => files
            .lock(&LockName::new(text(&step["name"]))?, Default::default())?
            .into(),
        op => panic!("there is no operation {op}"),
    })
}

#[test]
fn the_caches_are_those_that_the_wit_names() {
    let is_cache = |path| FilePath::new(path).unwrap().is_cache();
    assert!(
        ["cache/a", "memory/users/u/cache/a/b"]
            .into_iter()
            .all(is_cache)
    );
    assert!(
        !["cache", "memory/cache/a", "memory/users/cache/a.md"]
            .into_iter()
            .any(is_cache)
    );
}
