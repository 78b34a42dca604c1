//! The patterns that a host adds.

use serde_json::json;

use super::warnings_of;
use crate::base::error::ErrorKind;
use crate::base::text::{begin_call, clean};
use crate::tests::support::api;
use crate::tests::support::{Memory, call_as};

#[test]
fn a_pattern_masks_what_the_same_regular_expression_matches() {
    for (pattern, text, expected) in [
        (
            r"acme_[a-z0-9]{8,}",
            "acme_ab12cd34ef. acme_short",
            "§. acme_short",
        ),
        (
            r"\bEMP-\d{4}\b",
            "EMP-1234 TEMP-1234 EMP-12345",
            "§ TEMP-1234 EMP-12345",
        ),
        (
            r"(?i)project\s+falcon",
            "On Project  FALCON, go",
            "On §, go",
        ),
        (r"\d{3}-?\d{2,3}", "123-45 123456 12-3", "§ § 12-3"),
        (r"pin=[^ ,]+", "pin=héé, pin= ", "§, pin="),
        (r"a.*z", "a to z or z!\nz", "§!\nz"),
        (
            r"[\w.+-]+@corp\.example",
            "mail a.b+c@corp.example now",
            "mail § now",
        ),
        (r"[A-Z]{8}", "ABCDEFGH [REDACTED]", "§ §"),
    ] {
        begin_call(&[pattern.to_owned()]).unwrap();
        assert_eq!(
            clean(text),
            expected.replace('§', "[REDACTED]"),
            "{pattern}"
        );
    }
}

#[test]
fn patterns_hold_on_the_way_in_and_out_for_that_call_alone() {
    let host = Memory::new();
    let options = json!({"secret_patterns": [r"EMP-\d+"]}).to_string();
    let report = call_as(&host, &options, |ws| {
        api::remember(ws, "Ask EMP-4711", None, None)
    })
    .unwrap();
    assert!(warnings_of(&report).contains("`secret_patterns`"));
    assert!(host.holding("4711").is_empty());

    host.write("MEMORY.md", "- The owner is EMP-1234\n");
    assert!(
        host.context_as(&options)
            .contains("The owner is [REDACTED]")
    );
    assert!(host.context().contains("The owner is EMP-1234"));
}

#[test]
fn a_wrong_pattern_stops_the_call_and_is_not_quoted() {
    let host = Memory::new();
    let before = host.durable();
    for (pattern, fix) in [
        ("zq(a|b)", "a pattern of its own"),
        ("zq[a-z", "add the ]"),
        ("zq[z-a]", "lower end first"),
        ("zq{3,1}", "{8,20}"),
        ("zq{999999999}", "at most 256"),
        ("z{200}q{200}", "open count"),
        ("^zq", r"use \b"),
        (r"zq\p", "unknown escape"),
        ("zq+?", "follows nothing"),
        ("[zq]*", "empty text"),
        ("", "empty text"),
    ] {
        let options = json!({"secret_patterns": ["fine", pattern]}).to_string();
        let error = call_as(&host, &options, |ws| api::remember(ws, "x", None, None)).unwrap_err();
        assert_eq!(error.kind, ErrorKind::InvalidInput);
        let message = error.message;
        assert!(
            message.starts_with("pattern 2 ") && message.contains(fix),
            "{message}"
        );
        assert!(!message.contains("zq"));
    }
    assert_eq!(host.durable(), before);
}
