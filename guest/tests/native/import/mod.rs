//! Importing other tools' memory.

mod agents;
mod layouts;
mod notes;
mod tycode;

use serde_json::Value;

use crate::api::import;
use crate::jobs::forget;
use crate::storage::call::{Feed, Source};
use crate::tests::recall::texts;
use crate::tests::support::api;
use crate::tests::support::{Memory, OPTIONS, START};

const LOG: &str = "log/memories.jsonl";

/// The whole job, fed as a host would.
fn run(host: &Memory, options: &str, dry_run: bool, files: &[(&str, impl AsRef<[u8]>)]) -> Value {
    let source = |(name, bytes): &(&str, _)| Source {
        name: (*name).to_owned(),
        size: AsRef::<[u8]>::as_ref(bytes).len() as u64,
        modified: START - 1000,
    };
    let mut feed = Feed {
        sources: files.iter().map(source).collect(),
        pieces: vec![],
    };
    let mut cursor = None;
    loop {
        let step = api::import_memory(host, options, dry_run, &feed, cursor.as_deref()).unwrap();
        feed.pieces = step
            .1
            .wants
            .iter()
            .map(|span| files[span.source as usize].1.as_ref().to_vec())
            .collect();
        cursor.clone_from(&step.1.cursor);
        if cursor.is_none() {
            return api::report(&step);
        }
    }
}

/// An import, checked against its dry run and its repeat.
#[track_caller]
fn import(host: &Memory, files: &[(&str, impl AsRef<[u8]>)]) -> Value {
    let before = host.files.borrow().clone();
    let rehearsed = run(host, OPTIONS, true, files);
    assert!(
        *host.files.borrow() == before && rehearsed["changes"] == Value::Array(vec![]),
        "a dry run wrote"
    );
    let report = run(host, OPTIONS, false, files);
    ["items", "taken", "left"]
        .iter()
        .for_each(|key| assert_eq!(rehearsed[key], report[key]));
    assert_nothing_new(host, files);
    report
}

#[track_caller]
fn assert_nothing_new(host: &Memory, files: &[(&str, impl AsRef<[u8]>)]) {
    let memory = || {
        host.durable()
            .into_iter()
            .filter(|(path, _)| !path.ends_with("state/imported"))
            .collect::<Vec<_>>()
    };
    let before = memory();
    let report = run(host, OPTIONS, false, files);
    assert!(report["items"] == 0 && memory() == before, "{report}");
}

/// The `field` of the report's entry for `path` in `list`.
#[track_caller]
fn entry<'r>(report: &'r Value, list: &str, path: &str, field: &str) -> &'r str {
    let found = report[list]
        .as_array()
        .unwrap()
        .iter()
        .find(|file| file["path"] == path);
    found.unwrap_or_else(|| panic!("{path} is not {list} in {report}"))[field]
        .as_str()
        .unwrap()
}

fn finds(host: &Memory, phrase: &str) -> bool {
    texts(host, phrase).iter().any(|text| text.contains(phrase))
}

fn forget(host: &Memory, phrase: &str, purge: bool) {
    let id = crate::tests::recall::hits(host, phrase)[0]["id"]
        .as_str()
        .unwrap()
        .to_owned();
    host.call(|ws| api::forget(ws, &id, purge)).unwrap();
}

const EVERY_KIND: &[(&str, &str)] = &[
    (
        "MEMORY.md",
        "# Shop\n\n## Rules\n- Keep the zebra in its pen\n- Café opens at nine\n",
    ),
    (
        "memory/2026-01-02.md",
        "# 2026-01-02\n\nKeep the zebra in its pen\n\nPainted the fence.\n",
    ),
    (
        ".claude/memory/flush_20260102_100000.md",
        "# Memory Flush\n\n## Anchors\n\n- Keep the zebra in its pen\n- Hay is dear\n  - Details: since May\n",
    ),
    (
        ".claude-mpm/memories/qa_agent.md",
        "## Effective Strategies\n- Keep the zebra in its pen\n- Count the goats\n",
    ),
    (
        "context/sessions/now.md",
        "Keep the zebra in its pen\n\nWe talked about llamas.\n",
    ),
    (
        "context/sessions/today-2026-01-02.md",
        "## Decisions\n- Keep the zebra in its pen (#P-A7K2M9QX)\n- Sell the yak\n",
    ),
    (
        "context/memory/project_gate.md",
        "---\nid: P-B4N8R2TW\ntitle: Gate\n---\n\nThe latch sticks.\n",
    ),
    (
        ".tycode/memory/memories_log.json",
        "{\"memories\": [\n{\"seq\": 1, \"content\": \"Keep the zebra in its pen\"},\n{\"seq\": 2, \"content\": \"Owls hunt\"}]}\n",
    ),
];

#[test]
fn every_kind_is_taken_however_it_was_saved() {
    let clean = Memory::default();
    assert_eq!(import(&clean, EVERY_KIND)["items"], 15);
    for phrase in [
        "Café opens",
        "Painted the fence",
        "since May",
        "the goats",
        "llamas",
        "the yak",
        "latch sticks",
        "Owls",
    ] {
        assert!(finds(&clean, phrase), "{phrase}");
    }
    for way in 0..crate::tests::saved::savings("").len() {
        let saved = |(path, text): &(&'static str, &str)| {
            (*path, crate::tests::saved::savings(text).swap_remove(way).1)
        };
        let host = Memory::default();
        let how = crate::tests::saved::savings("")[way].0;
        assert_eq!(
            run(
                &host,
                OPTIONS,
                false,
                &EVERY_KIND.iter().map(saved).collect::<Vec<_>>()
            )["items"],
            15,
            "{how}"
        );
        assert_eq!(
            host.context_as(r#"{"agent": "qa"}"#),
            clean.context_as(r#"{"agent": "qa"}"#),
            "{how}"
        );
    }
}

#[test]
fn a_forgotten_item_never_comes_back_even_in_a_fresh_clone() {
    for purge in [false, true] {
        let host = Memory::new();
        import(&host, EVERY_KIND);
        forget(&host, "Keep the zebra in its pen", purge);
        assert_nothing_new(&host, EVERY_KIND);
        host.files.borrow_mut().retain(|path, _| path == LOG);
        import(&host, EVERY_KIND);
        assert!(
            finds(&host, "the goats")
                && host
                    .holding("zebra")
                    .iter()
                    .all(|path| path == LOG && !purge)
        );
    }
}

#[test]
fn nothing_is_added_after_compression_and_compaction() {
    let host = Memory::new();
    import(&host, EVERY_KIND);
    assert_eq!(
        (&host.compress(true)["action"], &host.compact()["action"]),
        (&"compressed".into(), &"compacted".into())
    );
    host.wait(3 * 86_400);
    assert_nothing_new(&host, EVERY_KIND);
    host.files.borrow_mut().remove("state/imported");
    assert_nothing_new(&host, EVERY_KIND);
}

#[test]
fn secrets_and_private_text_are_stored_nowhere() {
    let key = format!("ghp_{}", "a1B2".repeat(9));
    let leaky = |(path, text): &(&'static str, &str)| {
        (
            *path,
            text.replace("zebra", &format!("{key} <private>hidden</private>")),
        )
    };
    let host = Memory::new();
    import(&host, &EVERY_KIND.iter().map(leaky).collect::<Vec<_>>());
    assert!(
        finds(&host, "in its pen")
            && host.holding(&key).is_empty()
            && host.holding("hidden").is_empty()
    );
}

#[test]
fn more_files_than_one_step_takes_are_all_taken() {
    let files: Vec<_> = (0..600)
        .map(|n| {
            (
                format!("context/memory/{n}.md"),
                format!("---\nid: P-{n:08}\n---\nFact {n}\n"),
            )
        })
        .collect();
    let host = Memory::new();
    let report = import(
        &host,
        &files
            .iter()
            .map(|(path, text)| (&**path, text))
            .collect::<Vec<_>>(),
    );
    assert_eq!(
        (report["items"].as_u64(), host.text(LOG).lines().count()),
        (Some(600), 600)
    );
}
