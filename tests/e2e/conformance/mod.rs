//! Runs `tests/conformance/`, whose README describes the format and the variables read here.

mod files;
mod script;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::{env, fs};

use memwit::store::{Condition, Directory, Files, Postgres, Store};
use memwit::{Memwit, Options};
use serde_json::{Map, Value, json};
use sha2::{Digest, Sha256};

use self::script::Script;
use crate::store_contract::path;
use crate::support::exports;
use crate::support::{cache_dir, repository};

const UPDATE: &str = "MEMWIT_CONFORMANCE_UPDATE=1 cargo test --workspace --test e2e conformance";
/// A longer text is recorded by its digest.
const MOST_BYTES_SHOWN: usize = 8192;

#[test]
fn every_case_gives_the_expected_results_and_files() {
    let mut failures = Vec::new();
    for file in cases() {
        let name = file.file_stem().unwrap().to_str().unwrap();
        let expected = repository(&format!("tests/conformance/expected/{name}.json"));
        let observed = run(name, &read_json(&file));
        // An update fails for each file that it changes, so that it cannot pass for a check.
        let before = if expected.exists() {
            read_json(&expected)
        } else {
            Value::Null
        };
        failures.extend(difference(name.to_owned(), &before, &observed));
        if env::var("MEMWIT_CONFORMANCE_UPDATE").is_ok_and(|value| value == "1") {
            fs::write(&expected, format!("{observed:#}\n")).unwrap();
        }
    }
    assert!(
        failures.is_empty(),
        "{}\n\nIf the component was meant to change: {UPDATE}",
        failures.join("\n")
    );
}

#[test]
fn the_cases_call_every_export() {
    let steps = cases()
        .into_iter()
        .flat_map(|file| items(&read_json(&file)["steps"]).to_vec());
    let called: Vec<_> = steps.map(|step| text(&step["call"]).to_owned()).collect();
    for name in exports() {
        assert!(called.contains(&name), "no case calls {name}");
    }
}

fn run(name: &str, case: &Value) -> Value {
    let folder = tempfile::tempdir().unwrap();
    let store = store(name, folder.path());
    let script = Arc::new(Script {
        model: case["model"].clone(),
        now: Mutex::new(text(&case["now"]).parse().unwrap()),
        replies: Mutex::default(),
        requests: Mutex::default(),
    });
    let options = Options::new()
        .project_name("shop")
        .project_root("/srv/shop");
    let mut builder = Memwit::builder(store.clone())
        .cache_dir(cache_dir())
        .meaning_dir(cache_dir().with_file_name("no-meaning"))
        .clock(script.clone())
        .options(options);
    if case["model"].is_object() {
        builder = builder.model(script.clone());
    }
    if let Some(file) = env::var_os("MEMWIT_CONFORMANCE_COMPONENT") {
        builder = builder.component(fs::read(file).unwrap());
    }
    let memwit = builder.build().unwrap();

    let run_step = |step: &Value| {
        if let Some(now) = step["now"].as_str() {
            *script.now.lock().unwrap() = now.parse().unwrap();
        }
        *script.replies.lock().unwrap() = items(&step["replies"]).to_vec().into();
        for (file, data) in step["write"].as_object().into_iter().flatten() {
            store
                .begin()
                .unwrap()
                .put(&path(file), &content(data), &Condition::Always)
                .unwrap();
        }
        let mut arguments = step["args"].clone();
        for source in arguments
            .get_mut("sources")
            .and_then(Value::as_array_mut)
            .into_iter()
            .flatten()
        {
            source["content"] = String::from_utf8(content(&source["content"]))
                .unwrap()
                .into();
        }
        let mut seen = match memwit.call(text(&step["call"]), &arguments) {
            Ok(report) => json!({ "report": without(report.into_json(), items(&step["ignore"])) }),
            Err(error) => json!({ "error": error }),
        };
        seen["call"] = step["call"].clone();
        let requests = std::mem::take(&mut *script.requests.lock().unwrap());
        if !requests.is_empty() {
            seen["requests"] = requests.into();
        }
        seen
    };
    let steps: Vec<_> = items(&case["steps"]).iter().map(run_step).collect();
    json!({ "steps": steps, "files": workspace(&mut *store.begin().unwrap()) })
}

fn store(name: &str, folder: &Path) -> Arc<dyn Store> {
    let Ok(url) = env::var("MEMWIT_CONFORMANCE_STORE") else {
        return Arc::new(Directory::new(folder.join(".memwit")));
    };
    let joint = if url.contains('?') { '&' } else { '?' };
    let run = fastrand::u32(..);
    Arc::new(Postgres::new(&format!("{url}{joint}workspace={name}-{run}")).unwrap())
}

/// Every file but the caches.
fn workspace(files: &mut dyn Files) -> BTreeMap<String, Value> {
    let mut found = BTreeMap::new();
    for entry in files.list(None, true).unwrap() {
        let segments: Vec<_> = entry.path.split('/').collect();
        let inside = match segments.as_slice() {
            ["memory", "users", _, inside @ ..] => inside,
            all => all,
        };
        if inside[0] != "cache" {
            let bytes = files.read(&path(&entry.path), 0, u64::MAX).unwrap().content;
            found.insert(entry.path, shown(&bytes));
        }
    }
    found
}

/// Renders text as its lines, other bytes in hex, and anything long by its digest.
fn shown(bytes: &[u8]) -> Value {
    match str::from_utf8(bytes) {
        Ok(text) if bytes.len() <= MOST_BYTES_SHOWN => text.split_inclusive('\n').collect(),
        Err(_) if bytes.len() <= MOST_BYTES_SHOWN => json!({ "hex": hex(bytes) }),
        _ => digest(bytes),
    }
}

fn digest(bytes: &[u8]) -> Value {
    json!({ "bytes": bytes.len(), "sha256": hex(&Sha256::digest(bytes)) })
}

fn content(value: &Value) -> Vec<u8> {
    if let Some(digits) = value["hex"].as_str() {
        (0..digits.len())
            .step_by(2)
            .map(|at| u8::from_str_radix(&digits[at..at + 2], 16).unwrap())
            .collect()
    } else if let Some(times) = value["repeat"].as_u64() {
        (1..=times)
            .flat_map(|n| {
                text(&value["text"])
                    .replace("{n}", &n.to_string())
                    .into_bytes()
            })
            .collect()
    } else if let Some(parts) = value["parts"].as_array() {
        parts.iter().flat_map(content).collect()
    } else {
        text(value).into()
    }
}

fn without(value: Value, keys: &[Value]) -> Value {
    match value {
        Value::Array(values) => values
            .into_iter()
            .map(|value| without(value, keys))
            .collect(),
        Value::Object(fields) => {
            let kept = fields
                .into_iter()
                .filter(|(key, _)| !keys.iter().any(|ignored| ignored == key));
            kept.map(|(key, value)| (key, without(value, keys)))
                .collect::<Map<_, _>>()
                .into()
        }
        other => other,
    }
}

/// The first place where two values differ.
fn difference(at: String, expected: &Value, got: &Value) -> Option<String> {
    let inner = match (expected, got) {
        _ if expected == got => return None,
        (Value::Object(a), Value::Object(b)) => a
            .keys()
            .chain(b.keys())
            .find_map(|key| difference(format!("{at} {key}"), &expected[key], &got[key])),
        (Value::Array(a), Value::Array(b)) => (0..a.len().max(b.len()))
            .find_map(|n| difference(format!("{at}[{n}]"), &expected[n], &got[n])),
        _ => None,
    };
    inner.or_else(|| Some(format!("{at}:\n  expected {expected}\n  got      {got}")))
}

fn cases() -> Vec<PathBuf> {
    let entries = fs::read_dir(repository("tests/conformance/cases")).unwrap();
    let mut files: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    files.sort();
    files
}

fn read_json(file: &Path) -> Value {
    let text =
        fs::read_to_string(file).unwrap_or_else(|error| panic!("{}: {error}", file.display()));
    serde_json::from_str(&text).unwrap()
}

fn text(value: &Value) -> &str {
    value
        .as_str()
        .unwrap_or_else(|| panic!("{value} is not a string"))
}

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}
