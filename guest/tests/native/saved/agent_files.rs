//! An edit to a hand-written agent file changes only the lines that it means to.

use serde_json::Value;

use super::savings;
use crate::base::text::decode;
use crate::tests::support::Memory;
use crate::tests::support::api;
use memwit_types::Placement;

const FILE: &str = "agents/qa_agent.md";
const REST: &str = "\n## Implementation Guidelines\n\n## Common Mistakes to Avoid\n\n## Current Technical Context\n";

fn learn(host: &Memory, text: &str) -> Value {
    host.call(|ws| {
        api::learn(
            ws,
            "qa",
            text,
            Some(Placement::LearningType("architecture".into())),
        )
    })
    .unwrap()
}

/// `marked` has the lines to be added with `›` before them, and those to be removed with `‹`.
#[track_caller]
fn assert_edit(config: &str, marked: &str) -> Memory {
    let side = |keep: char, drop: char| -> String {
        let lines = marked
            .split_inclusive('\n')
            .filter(|line| !line.starts_with(drop));
        lines
            .map(|line| line.strip_prefix(keep).unwrap_or(line))
            .chain([REST])
            .collect()
    };
    let host = Memory::with_config(config);
    host.write(FILE, side('‹', '›'));
    assert_eq!(learn(&host, "new")["section"], "Project Architecture");
    assert_eq!(host.text(FILE), side('›', '‹'));
    host
}

#[test]
fn the_new_item_takes_the_style_of_its_list() {
    for marked in [
        "## Project Architecture\n›* new\n* old\n",
        "## PROJECT ARCHITECTURE:\n\n›+ new\n+ old\n",
        "### **project  architecture** (max 15)\n›1. new\n1. old\n2. older\n",
        "##Project Architecture\n›    - new\n    - old\n    - older\n",
        "Project Architecture\n---\n›• new\n• old\n",
        "---\nowner: ana\n---\nMy own title\n\n# Qa\n## Project Architecture\nRead this first.\n\n›- new\n- old\n",
        "```\n## Project Architecture\n```\n## Project Architecture\n| a |\n|---|\n| 1 |\n›\n›- new\n",
    ] {
        assert_edit("", marked);
    }
}

#[test]
fn an_item_leaves_with_its_own_lines_and_no_others() {
    let limit = "agents.items_per_section = 2";
    let host = assert_edit(
        limit,
        "## Project Architecture\n›- new\n- kept\n‹- old and\n‹  wrapped\n‹  - nested\nProse stays.\n",
    );
    assert!(
        host.text("log/memories.jsonl")
            .contains("old and wrapped; nested")
    );
    // A repeated section is one section, and a file over its limit comes down to it.
    assert_edit(
        limit,
        "## Project Architecture\n›- new\n- a\n\n## Other\n- b\n\n## project architecture\n‹- c\n‹- d\n",
    );
}

#[test]
fn conflict_markers_lose_neither_side_and_reach_no_prompt() {
    let host = assert_edit(
        "",
        "## Project Architecture\n<<<<<<< HEAD\n›- new\n- ours\n=======\n- theirs\n>>>>>>> main\n",
    );
    let read = host.call(|ws| api::read_agent(ws, "qa")).unwrap();
    for text in [
        read["content"].as_str().unwrap(),
        &host.context_as(r#"{"agent": "qa"}"#),
    ] {
        assert!(
            text.contains("- new\n- ours\n- theirs\n") && !text.contains(['<', '=', '>']),
            "{text}"
        );
    }
}

#[test]
fn the_file_keeps_its_encoding_and_line_endings() {
    let clean = format!("# Qa\n\n## Project Architecture\n- café\n{REST}");
    for (how, bytes) in savings(&clean) {
        let host = Memory::new();
        host.write(FILE, &bytes);
        learn(&host, "new");
        let before = decode(&bytes);
        let saved = host.bytes(FILE).unwrap();
        let line = format!("- new{}", before.line_ending());
        let at = memchr::memmem::find(&saved, format!("{line}- caf").as_bytes()).expect(how);
        let expected = if how.starts_with("UTF-") {
            before.into_text().into_bytes()
        } else {
            bytes
        };
        assert_eq!(
            [&saved[..at], &saved[at + line.len()..]].concat(),
            expected,
            "{how}"
        );
    }
}

#[test]
fn a_code_fence_that_is_never_closed_takes_in_nothing_new() {
    let host = Memory::new();
    host.write(FILE, "## Project Architecture\n- old\n\n```");
    learn(&host, "new");
    let hidden = host
        .call(|ws| api::learn(ws, "qa", "newer", None))
        .unwrap_err();
    assert!(hidden.message.contains("never closed"), "{hidden}");
    assert_eq!(
        host.text(FILE),
        "## Project Architecture\n- new\n- old\n\n```"
    );
}

#[test]
fn a_file_over_its_limits_loads_as_it_is() {
    let host = Memory::new();
    let items: String = (0..200)
        .map(|n| format!("- item {n} {}\n", "long ".repeat(40).trim()))
        .collect();
    let text = format!("## Project Architecture\n{items}{REST}");
    host.write(FILE, &text);
    assert_eq!(
        host.call(|ws| api::read_agent(ws, "qa")).unwrap()["content"],
        text
    );
    assert_eq!(host.text(FILE), text);
}
