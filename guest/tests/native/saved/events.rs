//! Events and memories as people and their tools write them.

use serde_json::Value;

use super::savings;
use crate::base::error::Result;
use crate::tests::support::Memory;
use crate::tests::support::api;

const FIRST: &str = r#"{"kind": "decision", "text": "Café #1 // open", "importance": 9, "at": "2026-03-14T09:00:00+01:00"}"#;
const SECOND: &str = r#"{"kind": "error", "text": "It broke,]", "status": "solved"}"#;

fn record(host: &Memory, input: &[u8]) -> Result<Value> {
    host.call(|ws| api::record(ws, "s", input))
}

fn stored(input: impl AsRef<[u8]>) -> String {
    let host = Memory::new();
    record(&host, input.as_ref()).unwrap();
    host.text("sessions/s.jsonl")
}

#[test]
fn every_layout_and_spelling_stores_the_same() {
    let clean = format!("{FIRST}\n{SECOND}\n");
    let expected = stored(&clean);
    assert_eq!(expected.lines().count(), 2);
    for (how, bytes) in savings(&clean) {
        assert_eq!(stored(bytes), expected, "{how}");
    }
    for input in [
        format!("[{FIRST},\n{SECOND}]"),
        format!("[\n{FIRST},\n{SECOND},\n]\n").replace(", \"", ",\n  \""),
        format!("{FIRST}{SECOND}"),
        format!("{FIRST}\n\n\u{feff}{SECOND}"),
        format!("# exported\n```json\n{FIRST} // ours\n{SECOND}\n```\n"),
        clean.replace('}', ", }"),
        clean.replace("\": ", "\":\u{a0}"),
        clean
            .replace("decision", " Decision ")
            .replace("solved", "ＳＯＬＶＥＤ.")
            .replace("kind", "Kind"),
        clean.replace(": 9", ": \"9\""),
        clean.replace(": 9", ": 9.0"),
        clean.replace("T09:00:00+01:00", " 9:00 AM"),
        clean.replace(
            "\"solved\"",
            "\"solved\", \"importance\": NaN, \"detail\": null, \"at\": \"\"",
        ),
    ] {
        assert_eq!(stored(&input), expected, "{input}");
    }
}

#[test]
fn a_raw_tab_and_half_an_emoji_are_text() {
    assert!(stored("{\"kind\": \"user\", \"text\": \"a\tb \\ud83d\"}").contains("a\\tb \u{fffd}"));
}

#[test]
fn what_is_wrong_is_named_with_its_line_and_nothing_is_stored() {
    for (third, cause) in [
        ("not json", "\"not json\" is not valid JSON"),
        ("42", "\"42\" is not a JSON object"),
        (r#"{"kind": "fact", "text": "cut"#, "is not valid JSON"),
        (
            r#"{"kind": "fact", "txet": "a"}"#,
            "\"text\" is missing; rename \"txet\"",
        ),
        (
            r#"{"kind": "fact", "text": null}"#,
            "\"text\" is missing or empty",
        ),
        (r#"{"kind": "fact", "text": ["a"]}"#, "must be a string"),
        (
            r#"{"kind": "fact", "text": "a", "importance": "high"}"#,
            "from 1 to 10",
        ),
        (
            r#"{"kind": "fact", "text": "a", "at": "01/02/2026"}"#,
            "its day or its month first",
        ),
    ] {
        for ending in ["\n", "\r\n", "\r"] {
            let host = Memory::new();
            let input = ["// first", FIRST, third, SECOND].join(ending);
            let message = record(&host, input.as_bytes()).unwrap_err().message;
            assert!(
                message.starts_with("line 3: ") && message.contains(cause),
                "{message}"
            );
            assert_eq!(host.bytes("sessions/s.jsonl"), None);
        }
    }
}

#[test]
fn a_misspelt_field_is_named_with_the_likely_one() {
    let report = record(
        &Memory::new(),
        br#"{"kind": "fact", "text": "a", "detial": "b"}"#,
    )
    .unwrap();
    assert!(
        report["warnings"][0]
            .as_str()
            .unwrap()
            .ends_with("did you mean \"detail\"?"),
        "{report}"
    );
}

#[test]
fn memories_are_read_the_same_way() {
    let log = |input: &[u8]| {
        let host = Memory::new();
        host.call(|ws| api::remember_many(ws, input)).unwrap();
        host.text("log/memories.jsonl")
    };
    let clean = "{\"text\": \"Café\", \"ref\": \"7\"}\n{\"text\": \"Tea\"}\n";
    let expected = log(clean.as_bytes());
    assert_eq!(
        log(r#"[{"Text": "Café", "ref": 7}, {"text": "Tea", "source": null},]"#.as_bytes()),
        expected
    );
    savings(clean)
        .iter()
        .for_each(|(how, bytes)| assert_eq!(log(bytes), expected, "{how}"));
}

#[test]
fn input_that_is_not_utf8_is_named_with_its_line() {
    let input = [
        FIRST.as_bytes(),
        b"\n{\"kind\": \"user\", \"text\": \"caf\xe9\"}",
    ]
    .concat();
    let report = record(&Memory::new(), &input).unwrap();
    assert!(
        report["warnings"][0]
            .as_str()
            .unwrap()
            .starts_with("the input line 2 is not UTF-8"),
        "{report}"
    );
    let unmarked = super::utf16(SECOND, u16::to_le_bytes);
    let message = record(&Memory::new(), &unmarked).unwrap_err().message;
    assert!(message.contains("save it as UTF-8"), "{message}");
}

#[test]
fn record_and_replay_keep_the_same_facts() {
    let host = Memory::new();
    record(&host, FIRST.as_bytes()).unwrap();
    let replayed = Memory::new();
    crate::tests::support::fed(&[("s.jsonl", FIRST)], |feed, cursor| {
        api::run_step(&replayed, "", cursor, |ws, job| {
            api::replay(ws, job, None, feed)
        })
    })
    .unwrap();
    assert!(host.text("log/private.jsonl").contains("Café #1"));
    assert_eq!(
        host.text("log/private.jsonl"),
        replayed.text("log/private.jsonl")
    );
}
