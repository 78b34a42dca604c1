//! Which files are taken, for whom, and why the others are left.

use serde_json::{Value, json};

use super::{LOG, entry, finds, import, run};
use crate::storage::call::{Feed, Source};
use crate::tests::recall::hits_as;
use crate::tests::support::Memory;
use crate::tests::support::api;

/// A file of one item for each path.
fn import_paths(paths: impl Iterator<Item = &'static str>) -> Value {
    import(
        &Memory::new(),
        &paths
            .map(|path| (path, format!("- an item of {path}\n")))
            .collect::<Vec<_>>(),
    )
}

#[test]
fn each_file_has_its_place() {
    let places = [
        ("MEMORY.md", "MEMORY.md"),
        ("memory/2026-01-02-launch.md", "memory/2026-01-02-launch.md"),
        ("memory/projects/shop.md", "memory/projects/shop.md"),
        ("memory/what now?.md", "memory/what%20now%3f.md"),
        ("memory/users/Ana/MEMORY.md", "memory/users/Ana+1/MEMORY.md"),
        (
            ".claude/memory/flush_20260102_100000.md",
            "flushes/flush_20260102_100000.md",
        ),
        (
            ".claude-mpm/memories/data_engineer_agent.md",
            "agents/data_engineer_agent.md",
        ),
        (
            ".claude-mpm/memories/db_backup_agent.md",
            "agents/db_backup_agent.md",
        ),
        (".claude-mpm/memories/PM_memories.md", "agents/pm_agent.md"),
        (".claude-mpm/memories/pm_agent.md", "agents/pm_agent.md"),
        (
            ".claude-mpm/memories/research.md",
            "agents/research_agent.md",
        ),
        ("context/MEMORY.md", "MEMORY.md"),
        ("context/sessions/recent.md", "memory/sessions-recent.md"),
        ("context/memory/notes.md", "memory/notes.md"),
    ];
    let report = import_paths(places.iter().map(|(path, _)| *path));
    places
        .iter()
        .for_each(|(path, into)| assert_eq!(entry(&report, "taken", path, "into"), *into));
}

#[test]
fn what_is_left_has_its_reason() {
    let reasons = [
        ("README.md", "README"),
        ("SOUL.md", "instructions"),
        ("design.md", "not one of"),
        (".claude-mpm/memories/README.md", "README"),
        (
            ".claude-mpm/memories/qa_agent_backup_20250805_210244.md",
            "backup",
        ),
        (".claude-mpm/memories/qa_backup_20250805.md", "backup"),
        (".claude-mpm/memories/.last_processed.json", "not one of"),
        ("context/sessions/2026-01-02.compress.log", "attempts"),
        ("context/memory/INDEX.md", "index"),
        (
            "context/memory/archive/tombstones/P-6EVUE55F.md",
            "forgotten",
        ),
        ("context/transcripts/2026-01-02.md", "not one of"),
        ("memory/.dreams/events.md", "not one of"),
        ("memory/users/../x.md", "looks like a path"),
        (".tycode/memory/memories_log.json", "not valid JSON"),
    ];
    let report = import_paths(reasons.iter().map(|(path, _)| *path).chain(["MEMORY.md"]));
    assert_eq!(report["items"], 1);
    reasons.iter().for_each(|(path, reason)| {
        assert!(
            entry(&report, "left", path, "reason").contains(reason),
            "{path}"
        )
    });
    let report = import(&Memory::new(), &[("MEMORY.md", b"\x89PNG\r\n\x1a\n\0\0")]);
    assert_eq!(
        entry(&report, "left", "MEMORY.md", "reason"),
        "it is not a text file"
    );
}

#[test]
fn claude_codes_folder_is_taken_from_inside_or_above() {
    let topic = "---\nname: no-mocks\ndescription: Integration tests hit a real database\nmetadata:\n  type: feedback\n---\nA mock hid a broken migration.\n";
    for folder in ["", "memory/", ".claude/memory/"] {
        let files = [
            ("MEMORY.md", "- [No mocks](testing.md)\n"),
            ("testing.md", topic),
            ("tools.md", "Use ripgrep\n"),
        ];
        let host = Memory::new();
        let paths = files.map(|(name, _)| format!("{folder}{name}"));
        import(&host, &[0, 1, 2].map(|n| (&*paths[n], files[n].1)));
        assert_eq!(host.text("MEMORY.md"), "");
        for private in ["No mocks", "broken migration"] {
            let mut holding = host.holding(private);
            holding.retain(|path| !path.starts_with("cache/"));
            assert_eq!(holding, ["log/private.jsonl"]);
        }
        assert!(
            ["a real database", "broken migration", "ripgrep"]
                .iter()
                .all(|phrase| finds(&host, phrase)),
            "{folder}"
        );
    }
    // In a project, only front matter tells a memory from a document.
    let report = import(
        &Memory::new(),
        &[
            ("README.md", "Hi"),
            ("testing.md", topic),
            ("tools.md", "Use ripgrep"),
        ],
    );
    assert_eq!(
        (
            entry(&report, "taken", "testing.md", "tool"),
            &report["items"]
        ),
        ("claude-code", &json!(2))
    );
}

const USERS: &[(&str, &str)] = &[
    ("MEMORY.md", "- all like tea\n"),
    ("memory/users/ana/MEMORY.md", "- ana likes tea\n"),
    ("memory/users/bo/2026-01-02.md", "- bo likes tea\n"),
];

#[test]
fn users_stay_apart() {
    let host = Memory::new();
    import(&host, USERS);
    for (options, expected) in [
        ("{}", &["all like tea"][..]),
        (r#"{"user": "bo"}"#, &["all like tea", "bo likes tea"]),
    ] {
        let mut texts: Vec<Value> = hits_as(&host, options, "tea", json!({}))
            .iter()
            .map(|hit| hit["text"].clone())
            .collect();
        texts.sort_by_key(Value::to_string);
        assert_eq!(texts, expected);
    }
}

#[test]
fn a_users_call_writes_only_in_that_users_folder() {
    let host = Memory::new();
    let before = host.durable();
    let report = run(&host, r#"{"user": "ana"}"#, false, USERS);
    assert!(entry(&report, "left", USERS[2].0, "reason").contains("another user's"));
    assert_eq!(host.text(USERS[1].0), "- all like tea\n- ana likes tea\n");
    assert!(
        host.durable()
            .iter()
            .all(|(path, bytes)| path.starts_with("memory/users/ana/") || before[path] == *bytes)
    );
}

#[test]
fn the_workspaces_own_files_are_left() {
    for folder in ["", "memory/"] {
        let host = Memory::new();
        let own = host.write("memory/2026-01-02.md", "- mine\n");
        let source = Source {
            name: format!("{folder}{}", own.path),
            size: own.size,
            modified: own.modified,
        };
        let mut feed = Feed {
            sources: vec![source],
            pieces: vec![],
        };
        let before = host.durable();
        let first = api::import_memory(&host, "", false, &feed, None).unwrap();
        feed.pieces.push(b"- mine\n".into());
        let last = api::import_memory(&host, "", false, &feed, first.1.cursor.as_deref()).unwrap();
        assert_eq!(last.0.left[0].reason, "it is a file of this workspace");
        assert_eq!(host.durable(), before);
    }
}

#[test]
fn memory_kits_ids_find_their_items() {
    let host = Memory::new();
    let files = [
        (
            "context/MEMORY.md",
            "- (P-UZ9BHS27) Dark is the default\n  <!-- trust: high -->\n- (P-2RTaUT3D) Light is supported\n",
        ),
        (
            "context/memory/a.md",
            "---\nid: P-P9HT6G2U\ntitle: Hook ceiling\ncreated_at: 2025-06-26T09:48:37Z\n---\n\nThirty seconds.\n\n**Why:** npm\n",
        ),
        (
            "context/memory/b.md",
            "---\nid: P-7T5EJATL\nsuperseded_by: P-P9HT6G2U\n---\nSixty seconds.\n",
        ),
    ];
    assert_eq!(import(&host, &files)["items"], 3);
    assert_eq!(host.json(LOG)["at"], "2025-06-26T09:48:37Z");
    for (id, text) in [
        ("P-UZ9BHS27", "Dark is"),
        ("P-2RTaUT3D", "Light is"),
        ("P-P9HT6G2U", "Hook ceiling\n\nThirty seconds."),
    ] {
        let shown = host.call(|ws| api::show(ws, id)).unwrap()["text"]
            .as_str()
            .unwrap()
            .to_owned();
        assert!(shown.contains(id) && shown.contains(text), "{shown}");
    }
    for (id, phrase) in [
        ("P-UZ9BHS27", "Dark is"),
        ("P-2RTaUT3D", "Light is"),
        ("P-P9HT6G2U", "Thirty seconds"),
    ] {
        host.call(|ws| api::forget(ws, id, false)).unwrap();
        assert!(!finds(&host, phrase));
    }
    super::assert_nothing_new(&host, &files);
}
