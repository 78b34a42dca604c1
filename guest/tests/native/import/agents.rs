//! claude-mpm's files, within the limits of memwit's.

use memwit_types::Placement;

use super::{LOG, assert_nothing_new, entry, finds, import};
use crate::memory::agent_file::sections;
use crate::tests::support::Memory;
use crate::tests::support::api;

const SOURCE: &str = ".claude-mpm/memories/qa_memories.md";
const FILE: &str = "agents/qa_agent.md";

/// Each section that has items, as `name: item, item`.
fn contents(host: &Memory) -> Vec<String> {
    let line = |section: &sections::Section| {
        format!(
            "{}: {}",
            section.name,
            section
                .items()
                .map(|item| &*item.text)
                .collect::<Vec<_>>()
                .join(", ")
        )
    };
    sections::parse(&host.text(FILE))
        .iter()
        .filter(|section| section.items().next().is_some())
        .map(line)
        .collect()
}

#[test]
fn sections_and_order_are_kept() {
    let host = Memory::new();
    host.call(|ws| {
        api::learn(
            ws,
            "qa",
            "mine",
            Some(Placement::LearningType("mistake".into())),
        )
    })
    .unwrap();
    let source = "# QA\n*Last Updated: today*\n\n- loose\n\n## Zoo\nProse\n### Birds\n- a\n  - nested\n```\nrun it\n```\n\
                  ## Farm\n- b\n## common mistakes to avoid (Max: 15 items)\n- c\n- d\n## zoo\n- e\n- b\n";
    import(&host, &[(SOURCE, source)]);
    assert_eq!(
        contents(&host),
        [
            "Common Mistakes to Avoid: c, d, mine",
            "Zoo: Prose, Birds, a; nested, e",
            "Farm: b",
            "Recent Learnings: loose"
        ]
    );
    assert_eq!(host.json("log/private.jsonl")["text"], "```\nrun it\n```");
}

#[test]
fn what_exceeds_a_limit_goes_to_the_log_whole() {
    let item =
        |section: usize, n: usize| format!("{}ends in s{section}n{n}", "word ".repeat(n * 2));
    let section = |s: usize| {
        format!(
            "## Part {s}\n{}",
            (0..18)
                .map(|n| format!("- {}\n", item(s, n)))
                .collect::<String>()
        )
    };
    let host = Memory::new();
    let files = [(SOURCE, (0..12).map(section).collect::<String>())];
    assert_eq!(import(&host, &files)["items"], 12 * 18);
    let text = host.text(FILE);
    let log = host.text(LOG);
    let sections = sections::parse(&text);
    assert!(text.len() <= 8192 && sections.len() <= 10, "{text}");
    assert!(sections.iter().all(|section| section.items().count() <= 15
        && section.items().all(|item| item.text.len() <= 120)));
    for item in (0..12).flat_map(|s| (0..18).map(move |n| item(s, n))) {
        assert!(
            text.contains(&format!("- {item}\n")) || log.contains(&format!("\"{item}\"")),
            "{item}"
        );
    }
    host.files.borrow_mut().remove("state/imported");
    assert_nothing_new(&host, &files);
}

#[test]
fn an_evicted_item_is_not_taken_again() {
    let host = Memory::with_config("agents.items_per_section = 2");
    host.remember("first");
    import(&host, &[(SOURCE, "- first\n- second\n")]);
    for text in ["third", "fourth"] {
        host.call(|ws| api::learn(ws, "qa", text, None)).unwrap();
    }
    host.files.borrow_mut().remove("state/imported");
    assert_eq!(
        import(&host, &[(SOURCE, "- fifth\n- first\n- second\n")])["items"],
        1
    );
    assert_eq!(contents(&host), ["Recent Learnings: fifth, fourth"]);
    assert!(
        ["first", "second", "third"]
            .iter()
            .all(|text| finds(&host, text))
    );
}

#[test]
fn one_agents_broken_file_does_not_hold_up_the_others() {
    let host = Memory::new();
    host.write(FILE, "```\nnever closed\n");
    let report = import(
        &host,
        &[(SOURCE, "- a\n"), (".claude-mpm/memories/ops.md", "- b\n")],
    );
    assert!(
        entry(&report, "left", SOURCE, "reason").contains("never closed") && report["items"] == 1
    );
}
