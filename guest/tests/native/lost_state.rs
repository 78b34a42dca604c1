//! Losing `state/` doubles nothing.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::tests::support::api;
use crate::tests::support::{Memory, NOW, OPTIONS, TODAY, event, fed};

fn lose(host: &Memory, folders: &[&str]) {
    let is_lost = |path: &str| folders.iter().any(|folder| path.starts_with(folder));
    host.files.borrow_mut().retain(|path, _| !is_lost(path));
}

fn memory(host: &Memory) -> BTreeMap<String, Vec<u8>> {
    let mut files = host.durable();
    files.retain(|path, _| !path.starts_with("state/") && !path.ends_with(".compress.log"));
    files.retain(|path, _| !path.starts_with("sessions/progress/"));
    files
}

fn flush(host: &Memory) -> Value {
    host.job(|ws, job| api::flush(ws, job, "s", None)).unwrap()
}

#[test]
fn nothing_is_summarised_noted_curated_or_flushed_again() {
    let host = Memory::new();
    host.record(
        "s",
        [event(
            "user",
            "We file the shop's tickets in Troy, as agreed",
        )],
    );
    let change = json!({"op": "add", "text": "File tickets in Troy.", "quote": "tickets in Troy"});
    host.replies(&[
        "- The shop's tickets are filed in Troy",
        "## Decisions\n- File the shop's tickets in Troy\n",
        &change.to_string(),
    ]);
    assert_eq!(flush(&host)["notes"], 1);
    assert_eq!(host.compress(true)["action"], "compressed");
    let curate = || host.job(|ws, job| api::curate(ws, job, true)).unwrap();
    assert_eq!(curate()["added"], 1);
    let before = memory(&host);

    lose(&host, &["state/", "cache/"]);
    host.wait(3_600);
    let verdict = host.call(|ws| api::should_flush(ws, "s", None)).unwrap();
    assert_eq!(verdict["needed"], false);
    assert_eq!(host.compress(true)["reason"], "empty");
    assert_eq!(curate()["reason"], "empty");
    assert_eq!(memory(&host), before);
    assert_eq!(flush(&host)["turn"], "nothing");
    assert_eq!(host.requests.borrow().len(), 3);
}

#[test]
fn only_what_is_new_is_summarised_with_a_damaged_record_or_no_copy() {
    let losses: [fn(&Memory); 3] = [
        |host| lose(host, &["state/"]),
        |host| drop(host.write("state/compress.json", "{\"sess")),
        |host| lose(host, &["state/", "sessions/progress/"]),
    ];
    for loss in losses {
        let host = Memory::new();
        host.record("old", [event("decision", "Round fines per loan")]);
        host.record("s", [event("decision", "Use pnpm")]);
        host.write(NOW, "We decided to drop the cart.\n");
        host.compress(true);
        host.wait(60);
        host.record("s", [event("decision", "Use vitest")]);
        loss(&host);
        host.compress(true);
        let summaries = host.text(TODAY);
        for told in ["Round fines", "Use pnpm", "drop the cart", "Use vitest"] {
            assert_eq!(summaries.matches(told).count(), 1, "{told} in {summaries}");
        }
    }
}

#[test]
fn a_teammates_summary_covers_none_of_my_events() {
    let host = Memory::new();
    host.record("s", [event("decision", "Use pnpm")]);
    host.write(TODAY, "<!-- summary #P-AAAAAAAA 2026-03-14T23:00:00Z of session s -->\n## Decisions\n- Use tabs\n");
    host.compress(true);
    assert!(host.text(TODAY).contains("Use pnpm"));
}

#[test]
fn nothing_is_imported_again() {
    let host = Memory::with_config("[agents]\nitems_per_section = 1\n");
    let log = json!({"memories": [{"seq": 1, "content": "Use tabs", "created_at": "2026-03-01T00:00:00Z"}]});
    let summary = json!({"through_seq": 1, "summary": "- The shop uses tabs", "created_at": "2026-03-02T00:00:00Z"});
    let files = [
        (
            ".claude-mpm/memories/qa_agent.md",
            "## Recent Learnings\n- Run lint\n- Run tests\n".to_owned(),
        ),
        (".tycode/memory/compaction_1.json", summary.to_string()),
        (".tycode/memory/memories_log.json", log.to_string()),
        ("MEMORY.md", "- Use pnpm\n".to_owned()),
        (
            "context/sessions/now.md",
            "- We decided to drop the cart\n".to_owned(),
        ),
    ];
    let import = || {
        let report = fed(&files, |feed, cursor| {
            api::import_memory(&host, OPTIONS, false, feed, cursor)
        });
        report.unwrap()["taken"].as_array().unwrap().len()
    };
    assert_eq!(import(), files.len());
    host.compress(true);
    let before = memory(&host);
    lose(&host, &["state/"]);
    assert_eq!(import(), 0);
    assert_eq!(memory(&host), before);
}
