//! Merging notes into files that have content.

use proptest::prelude::*;

use super::{LOG, assert_nothing_new, finds, import};
use crate::memory::item;
use crate::storage::layout::FileKind;
use crate::tests::saved::markdown::any_markdown;
use crate::tests::support::{Memory, NOW, seeded};

const NOTES: &str = "MEMORY.md";

fn merged(target: &str, source: &str) -> Memory {
    let host = Memory::new();
    host.write(NOTES, target);
    import(&host, &[(NOTES, source)]);
    host
}

#[test]
fn an_empty_file_gets_the_source_as_it_is() {
    let source = "---\nowner: ana\n---\n# Shop\n<!-- keep short -->\n\n## Empty\n\n* one\n* one\n\n```\n# code\n```\n";
    assert_eq!(merged("", source).text(NOTES), source);
}

#[test]
fn new_items_go_under_their_headings_in_the_files_own_line_endings() {
    let target = "# Mine\n\n## Rules\n- a\n\n---\n\n## Bugs\n### Open\n- b\n\n## Last\n- c";
    let source = "# Theirs\nIntro\n\n## bugs\n### Fixed\n- d\n### Open\n- b\n  \n## RULES\n  * e\n  * a\n## New\n### Deep\n- f\n- g\n";
    let expected = "# Mine\n\nIntro\n\n## Rules\n- a\n* e\n\n---\n\n## Bugs\n### Open\n- b\n\n### Fixed\n\n- d\n\n## Last\n- c\n\n## New\n\n### Deep\n\n- f\n- g\n";
    assert_eq!(
        merged(&target.replace('\n', "\r\n"), source).text(NOTES),
        expected.replace('\n', "\r\n")
    );
}

#[test]
fn only_what_the_source_gained_is_added_and_a_persons_edits_stand() {
    let host = merged("", "- a\n- port 80\n- wrong\n");
    host.write(NOTES, "- a\n- port 8080\n");
    assert_eq!(
        import(&host, &[(NOTES, "- a\n- port 80\n- wrong\n- b\n")])["items"],
        1
    );
    assert_eq!(host.text(NOTES), "- a\n- port 8080\n- b\n");
}

#[test]
fn an_import_that_was_undone_can_be_done_again() {
    let host = merged("- mine\n", "- a\n- b\n");
    host.write(NOTES, "- mine\n");
    assert_eq!(import(&host, &[(NOTES, "- a\n- b\n")])["items"], 2);
}

#[test]
fn what_a_file_cannot_take_goes_to_the_log() {
    let host = merged("```\nnever closed\n", "- the spare key\n");
    assert_eq!(
        (&*host.text(NOTES), &host.json(LOG)["text"]),
        ("```\nnever closed\n", &"the spare key".into())
    );
}

#[test]
fn free_text_is_appended_and_after_compression_only_its_new_part() {
    let host = Memory::new();
    let path = "context/sessions/now.md";
    host.write(NOW, "mine");
    import(
        &host,
        &[(path, "## user\n\nWe decided to feed the emus.\n")],
    );
    assert_eq!(
        host.text(NOW),
        "mine\n\n## user\n\nWe decided to feed the emus.\n"
    );
    host.compress(true);
    import(
        &host,
        &[(
            path,
            "## user\n\nWe decided to feed the emus.\n\nAnd the ibis.\n",
        )],
    );
    assert_eq!(host.text(NOW), "## user\n\n\nAnd the ibis.\n");
    assert!(finds(&host, "feed the emus"));
}

#[test]
fn the_rest_of_a_paragraph_outlives_its_forgotten_sentence() {
    let host = Memory::new();
    host.remember("The alarm code is on the fridge");
    super::forget(&host, "alarm code", false);
    let files = [(
        "context/sessions/now.md",
        "The alarm code is on the fridge. Bins go out on Monday.\n",
    )];
    import(&host, &files);
    assert!(finds(&host, "Bins go out") && host.holding("fridge") == [LOG, "log/private.jsonl"]);
    assert_nothing_new(&host, &files);
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn a_merge_of_any_two_files_loses_no_item(target in any_markdown(20), source in any_markdown(20)) {
        let texts = |text: &str| item::of_markdown(FileKind::Notes, text).into_iter().map(|item| crate::base::text::normalise(&item.text));
        let host = merged(&format!("# Mine\n{target}"), &source);
        let alone = merged("", &source);
        let log = String::from_utf8(host.bytes(LOG).unwrap_or_default()).unwrap();
        let logged = log.lines().map(|line| serde_json::from_str::<crate::memory::log::LogLine>(line).unwrap().text);
        let held: Vec<String> = texts(&host.text(NOTES)).chain(logged.map(|text| crate::base::text::normalise(&text))).collect();
        for text in texts(&format!("# Mine\n{target}")).chain(texts(&alone.text(NOTES))) {
            prop_assert!(held.contains(&text), "{text:?} is not in {held:?}");
        }
    }
}
