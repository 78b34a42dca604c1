//! tycode's log, and the watermark of its summary.

use serde_json::json;

use super::{LOG, assert_nothing_new, entry, finds, forget, import};
use crate::memory::log::Log;
use crate::memory::rollup;
use crate::tests::support::{Memory, api};

const ANIMALS: [&str; 6] = ["ant", "bee", "cat", "dog", "eel", "fox"];
const THROUGH: [&str; 6] = [
    ".tycode/memory/compaction_1.json",
    ".tycode/memory/compaction_2.json",
    ".tycode/memory/compaction_3.json",
    ".tycode/memory/compaction_4.json",
    ".tycode/memory/compaction_5.json",
    ".tycode/memory/compaction_6.json",
];

fn files(memories: usize, summaries: &[usize]) -> Vec<(&'static str, String)> {
    let at = "2026-01-02T03:04:05.123456789Z";
    let memory = |seq: usize| json!({"seq": seq, "content": format!("Feed the {}", ANIMALS[seq - 1]), "created_at": at, "source": "zoo"});
    let summary = |&seq: &usize| {
        (THROUGH[seq - 1], json!({"through_seq": seq, "summary": format!("## zoo\n- {seq} hungry animals"), "created_at": at}).to_string())
    };
    let log = json!({"memories": (1..=memories).map(memory).collect::<Vec<_>>()}).to_string();
    summaries
        .iter()
        .map(summary)
        .chain([(".tycode/memory/memories_log.json", log)])
        .collect()
}

/// The watermark, the summary, and the number of memories after it.
fn latest(host: &Memory) -> (u64, String, u64) {
    let ws = api::open(host, "").unwrap();
    let latest = rollup::latest(&ws, &Log::open(&ws).unwrap()).unwrap();
    let (seq, summary) = latest
        .compaction
        .map(|found| (found.through_seq, found.summary))
        .unwrap_or_default();
    (seq, summary, latest.pending)
}

#[test]
fn numbers_times_and_the_watermark_are_kept_as_the_source_grows() {
    let host = Memory::default();
    let report = import(&host, &files(4, &[1, 2, 3]));
    assert!(entry(&report, "left", THROUGH[0], "reason").contains("a later summary"));
    assert!(
        host.text(LOG).contains(
            r#""text":"Feed the ant","at":"2026-01-02T03:04:05.123456789Z","source":"zoo""#
        )
    );
    assert_eq!(latest(&host), (3, "## zoo\n- 3 hungry animals".into(), 1));
    assert_eq!(
        host.json("log/compaction_3.json")["previous_compaction_seq"],
        2
    );
    import(&host, &files(6, &[1, 2, 3, 5]));
    assert_eq!(latest(&host), (5, "## zoo\n- 5 hungry animals".into(), 1));
}

#[test]
fn the_summary_joins_the_workspaces_own_and_skips_no_memory() {
    let host = Memory::new();
    host.remember("Compacted here");
    host.compact();
    host.remember("Still waiting here");
    import(&host, &files(4, &[2, 3]));
    let summary = "## global\n- Compacted here\n- Still waiting here\n\n## zoo\n- 3 hungry animals";
    assert_eq!(latest(&host), (5, summary.into(), 1));
    assert!(finds(&host, "3 hungry animals"));
}

#[test]
fn a_summary_with_no_room_becomes_notes_and_its_memories_wait() {
    let host = Memory::with_config("log.summary_bytes = 512");
    (0..40).for_each(|n| drop(host.remember(&format!("One of my own memories, number {n}"))));
    assert_eq!(
        entry(&import(&host, &files(4, &[3])), "taken", THROUGH[2], "into"),
        "memory/tycode-summary.md"
    );
    assert!(latest(&host).2 == 44 && finds(&host, "3 hungry animals"));
}

#[test]
fn a_summary_of_something_forgotten_is_not_made_valid_again() {
    let host = Memory::new();
    let files = files(4, &[2, 3]);
    import(&host, &files);
    forget(&host, "cat", false);
    host.files.borrow_mut().remove("state/imported");
    assert_nothing_new(&host, &files);
    assert_eq!(latest(&host).0, 2);
}

#[test]
fn damage_costs_only_what_is_damaged() {
    let host = Memory::new();
    let mut files = files(4, &[2, 3]);
    files[1].1.truncate(20);
    files[2].1 = files[2].1.replace("\"Feed the dog\"", "null");
    let report = import(&host, &files);
    assert!(entry(&report, "left", THROUGH[2], "reason").contains("line 1 column 20"));
    assert!(
        report["warnings"]
            .to_string()
            .contains("memory 4 of tycode's log was not imported")
    );
    assert_eq!(latest(&host), (2, "## zoo\n- 2 hungry animals".into(), 1));
}
