//! Markdown as people write it, and what must hold for any.

use proptest::prelude::*;

use super::savings;
use crate::base::markdown;
use crate::base::markdown::{Kind, bullet, field, inline};
use crate::base::text::{clean, decode, one_line};
use crate::memory::item;
use crate::storage::layout::FileKind;
use crate::tests::support::api;
use crate::tests::support::{Memory, seeded};
use memwit_types::Placement;

/// Each item as `heading > text`.
fn read(source: &str) -> Vec<String> {
    let items = item::of_markdown(FileKind::Notes, source).into_iter();
    items
        .map(|item| format!("{} > {}", item.heading.unwrap_or_default(), item.text))
        .collect()
}

const CLEAN: &str = "# Notes\n\n## Café\n- first thing to know\n  - inside\n- second\n";

#[test]
fn every_way_to_write_a_list_reads_the_same() {
    let expected = ["Café > first thing to know; inside", "Café > second"];
    for (how, bytes) in savings(CLEAN) {
        assert_eq!(read(decode(&bytes).text()), expected, "{how}");
    }
    for source in [
        "## Café\n* first thing to know\n  * inside\n+ second\n",
        "## Café\n1. first thing to know\n   1. inside\n2. second\n",
        "## Café\n9) first thing to know\n\t- inside\n10) second\n",
        "## Café\n•\tfirst thing to know\n  ◦ inside\n• second\n",
        "##\u{a0}Café\n-\u{a0}first thing to know\n\u{a0}\u{a0}- inside\n-   second\n",
        "##Café\n- first thing\n  to know\n  - inside\n- second\n",
        "- \n  ## Café\n- first thing to know\n  - inside\n- second\n",
        "## Café ##\n- first thing\nto know\n    - inside\n\n\n- second\n",
        "Café\n----\n\n    - first thing to know\n      - inside\n    - second\n",
        "## Café\n\t- first thing to know\n\t\t- inside\n\t- second\n",
        "---\ntitle: x\ntags:\n  - not an item\n---\n## Café\n- first thing to know\n  - inside\n- second\n",
        "+++\ntitle = 'x'\n+++\n## Café\n<!-- why -->\n- first thing to know\n  - inside\n  <!-- when -->\n- second\n",
        "## Café\n- first thing to know\n  - inside\n\u{feff}- second\n",
        "## Café\n- first thing to know\n  - inside\n-\0 \0s\0e\0c\0o\0n\0d\0\r\0\n\0",
        "\x1b[1m## Café\x1b[0m\n\x1b[32m- first thing to know\x1b[0m\n  - inside\n- second\n",
        "## Café\n<<<<<<< HEAD\n- first thing to know\n  - inside\n||||||| base\n=======\n- second\n>>>>>>> theirs\n",
    ] {
        assert_eq!(read(source), expected, "{source}");
    }
}

#[test]
fn no_prose_is_lost_to_a_rule_of_commonmark() {
    assert_eq!(
        read("We chose Postgres.\n---\nNext"),
        [" > We chose Postgres.", " > Next"]
    );
    assert_eq!(
        read("[monday]: deployed\n\n- a\n\n[tuesday]: reverted"),
        [" > [monday]: deployed", " > a", " > [tuesday]: reverted"]
    );
    assert_eq!(
        read("---\nAna said this today: wait\n---\n- a"),
        ["Ana said this today: wait > a"]
    );
    assert_eq!(
        read("</details>\n## Next\n- a\n<br>"),
        [" > </details>", "Next > a", "Next > <br>"]
    );
    assert_eq!(
        read("- an item\nA new sentence.\n"),
        [" > an item", " > A new sentence."]
    );
    assert_eq!(
        read("#P-7K2M9QXA is cited\n\n#tag"),
        [" > #P-7K2M9QXA is cited", " > #tag"]
    );
}

#[test]
fn code_and_tables_stay_whole() {
    let code = "```md\n##no heading\n## nor this\n•  nor an item\n```";
    let table = "| a | b |\n|---|---|\n| 1 | 2 |";
    let blocks = markdown::parse(&format!("- one\n\n{code}\n\n{table}\n\n- two\n"));
    let found: Vec<_> = blocks
        .iter()
        .map(|block| (block.kind, &*block.text, block.line))
        .collect();
    assert_eq!(
        found,
        [
            (Kind::Item, "one", 1),
            (Kind::Code, code, 3),
            (Kind::Table, table, 9),
            (Kind::Item, "two", 13)
        ]
    );
}

#[test]
fn front_matter_fields_are_read_in_each_style() {
    let fields = "name: 'it''s'\ntitle: \"a: \\\"b\\\"\"\ndescription: >-\n  two\n  lines\nmetadata:\n  type: user\nid:";
    let found = ["name", "title", "description", "type", "id"]
        .map(|key| field(fields, key).unwrap_or_default());
    assert_eq!(found, ["it's", "a: \"b\"", "two lines", "user", ""]);
}

#[test]
fn a_file_that_is_not_utf8_is_read_with_a_warning_and_changed_only_by_doctor() {
    let host = Memory::new();
    let path = "agents/qa_agent.md";
    let saved = b"## Recent Learnings\n- caf\xe9 menu\n- th\xc3\xa9 too\n";
    host.write(path, saved);
    let read = host.call(|ws| api::read_agent(ws, "qa")).unwrap();
    assert!(
        read["content"]
            .as_str()
            .unwrap()
            .contains("- caf\u{fffd} menu\n- thé too")
    );
    let refusal = host
        .call(|ws| api::learn(ws, "qa", "naïve", None))
        .unwrap_err()
        .message;
    for message in [read["warnings"][0].as_str().unwrap(), &refusal] {
        assert!(
            message.contains("qa_agent.md line 2 is not UTF-8") && message.contains("doctor --fix"),
            "{message}"
        );
    }
    let id = crate::base::id::Id::of(None, "thé too");
    host.call(|ws| api::forget(ws, id.as_str(), false)).unwrap();
    assert!(!host.context_as(r#"{"agent": "qa"}"#).contains("thé"));
    assert!(host.call(|ws| api::forget(ws, id.as_str(), true)).is_err());
    assert_eq!(host.bytes(path).unwrap(), saved);

    assert!(!api::doctor(&host, "", false).unwrap().0.healthy);
    assert!(api::doctor(&host, "", true).unwrap().0.healthy);
    assert_eq!(
        host.text(path),
        "## Recent Learnings\n- café menu\n- thé too\n"
    );
    assert!(
        host.durable()
            .iter()
            .any(|(copy, bytes)| copy.starts_with("state/set-aside/") && bytes == saved)
    );
    host.call(|ws| api::learn(ws, "qa", "naïve", None)).unwrap();
}

#[test]
fn a_private_span_is_the_same_to_every_reader() {
    let source = "- open\n\n<PRIVATE>\n\n- one\n\n<private>two</private>\n\n- three\n\n</Private>\n\n- after\n";
    assert_eq!(read(source), [" > open", " > after"]);
    assert_eq!(one_line(&clean(source)), "- open - after");
}

#[rustfmt::skip]
const PIECES: &[&str] = &[
    "\n", "\n", "\n", "\n\n", "\r\n", "\r", " ", "  ", "    ", "\t", "\u{a0}", "\u{feff}", "\u{2028}", "- ", "- ", "* ",
    "+", "• ", "1. ", "12) ", "#", "## ", "##", "```", "~~~", "---", "===", "___", "|", "|---|", "> ", "<!--", "-->",
    "<div>", "[a]: ", "\\", "<<<<<<< ", "=======", ">>>>>>> ", "key: ", "word", "Word.", "研究", "e\u{301}", "👩‍🔧",
    "## Recent Learnings\n", "## Project Architecture (Max: 15 items)\n",
];

pub fn any_markdown(pieces: usize) -> impl Strategy<Value = String> {
    prop::collection::vec(prop::sample::select(PIECES), 0..pieces)
        .prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(seeded(1500))]

    #[test]
    fn any_markdown_survives_load_and_save(text in any_markdown(40)) {
        let bytes = text.into_bytes();
        let loaded = decode(&bytes);
        prop_assert_eq!(loaded.to_bytes(), &bytes[..]);
        // Also when each block is taken out and the rest is put together again.
        let mut rest = loaded.clone();
        let mut from = loaded.text().len();
        let mut length = 0;
        for block in markdown::parse(loaded.text()).into_iter().rev() {
            prop_assert!(block.range.start < block.range.end && block.range.end <= from);
            from = block.range.start;
            length += block.range.len();
            rest.splice(block.range, "");
        }
        prop_assert_eq!(rest.to_bytes().len() + length, bytes.len());
        prop_assert!(!rest.text().contains("word") || rest.text().lines().filter(|line| line.contains("word")).all(|line| line.contains("<<<<<<< ") || line.contains(">>>>>>> ")), "{:?} is in no block", rest.text());
    }

    #[test]
    fn any_text_stored_as_an_item_comes_back_as_one_item(text in prop_oneof![any_markdown(8), any::<String>()]) {
        let text = one_line(&clean(&text));
        let text = if text.is_empty() { "-".to_owned() } else { text };
        let blocks = markdown::parse(&format!("## H\n- before\n{}- after\n\n{}\n\nEnd\n", bullet(&text), inline(&text)));
        let found: Vec<_> = blocks.iter().map(|block| (block.kind, block.whole())).collect();
        let expected = [(Kind::Heading(2), "H"), (Kind::Item, "before"), (Kind::Item, &text), (Kind::Item, "after"), (Kind::Prose, &text), (Kind::Prose, "End")];
        prop_assert_eq!(found, expected.map(|(kind, text)| (kind, text.to_owned())));
    }

    #[test]
    fn learning_in_any_file_only_adds_lines_and_one_item(text in any_markdown(25), typed in any::<bool>()) {
        let host = Memory::default();
        let path = "agents/qa_agent.md";
        let text = format!("# Title\n{text}");
        host.write(path, &text);
        let placement = typed.then(|| Placement::LearningType("architecture".into()));
        if let Err(error) = host.call(|ws| api::learn(ws, "qa", "a new item", placement)) {
            prop_assert!(error.message.contains("never closed") && text.contains(['`', '~', '<']), "{error}");
            prop_assert_eq!(host.text(path), text);
            return Ok(());
        }
        let saved = host.text(path);
        let mut lines = saved.split(['\r', '\n']);
        prop_assert!(text.split(['\r', '\n']).filter(|line| !line.is_empty()).all(|old| lines.any(|line| line == old)), "{saved:?}");
        let texts = |text: &str| item::of_markdown(FileKind::Agent, text).into_iter().map(|item| item.text).collect::<Vec<_>>();
        let mut after = texts(&saved);
        let new = after.iter().position(|item| item == "a new item");
        prop_assert!(new.map(|at| after.remove(at)).is_some(), "{saved:?}");
        prop_assert_eq!(after, texts(&text), "{:?}", saved);
    }
}
