//! Every way in warns of every kind of change.

use serde_json::{Value, json};

use super::secrets::RANDOM;
use super::warnings_of;
use crate::base::text::{CONTEXT_CLOSE, CONTEXT_OPEN};
use crate::tests::support::api;
use crate::tests::support::{Memory, OPTIONS, event, fed};

fn replay(host: &Memory, line: &Value) -> Value {
    let report = fed(&[("s.jsonl", format!("{line}\n"))], |feed, cursor| {
        api::run_step(host, OPTIONS, cursor, |ws, job| {
            api::replay(ws, job, None, feed)
        })
    });
    report.unwrap()
}

fn import(host: &Memory, name: &str, content: &str) -> Value {
    let report = fed(&[(name, content)], |feed, cursor| {
        api::import_memory(host, OPTIONS, false, feed, cursor)
    });
    report.unwrap()
}

const WAYS_IN: [fn(&Memory, &str) -> Value; 8] = [
    |host, text| host.call(|ws| api::remember(ws, text, None, None)).unwrap(),
    |host, text| {
        let line = json!({"text": text}).to_string();
        host.call(|ws| api::remember_many(ws, line.as_bytes()))
            .unwrap()
    },
    |host, text| host.call(|ws| api::learn(ws, "qa", text, None)).unwrap(),
    |host, text| host.record("s", [event("user", text)]),
    |host, text| replay(host, &event("user", text)),
    |host, text| {
        let message = json!({"role": "user", "content": text});
        let at = "2026-03-14T09:00:00Z";
        replay(
            host,
            &json!({"type": "user", "sessionId": "s", "uuid": "u", "timestamp": at, "message": message}),
        )
    },
    |host, text| import(host, "MEMORY.md", text),
    |host, text| {
        let log = json!({"memories": [{"seq": 1, "content": text, "created_at": "2026-03-01T00:00:00Z"}]});
        import(host, ".tycode/memory/memories_log.json", &log.to_string())
    },
];

#[test]
fn each_change_has_its_warning_and_an_unchanged_text_has_none() {
    let key = format!("ghp_{RANDOM}");
    let frame = format!("{CONTEXT_OPEN} {RANDOM} {CONTEXT_CLOSE}");
    for (more, warning) in [
        (
            &*key,
            "what looks like a key for GitHub was replaced with [REDACTED]",
        ),
        (
            "<private>x</private>",
            "text between <private> tags was left out",
        ),
        ("<private>x", "all the text after it was left out"),
        ("and the <private> tag", "the text after it was kept"),
        ("a\u{e0041}", "invisible characters were removed"),
        ("\x1b[1mnow", "terminal escapes"),
        (&frame, "context that memwit itself injected"),
        ("[End of memwit notes]", "was reworded"),
        ("and\r\nlint ", ""),
    ] {
        for (number, way_in) in WAYS_IN.iter().enumerate() {
            let host = Memory::new();
            let warnings = warnings_of(&way_in(&host, &format!("Deploy on Tuesdays {more}")));
            let count = usize::from(!warning.is_empty());
            assert!(
                warnings.contains(warning) && warnings.lines().count() == count,
                "way {number}, {more:?}: {warnings}"
            );
            assert!(!warnings.contains(RANDOM) && host.holding(RANDOM).is_empty());
            assert!(
                !host.holding("Deploy on Tuesdays").is_empty(),
                "way {number}"
            );
        }
    }
}
