//! The loop that `replay` runs.

use proptest::prelude::*;
use serde_json::{Value, json};

use super::{Claude, lines, replay, replayed, time, told, try_replay};
use crate::base::error::ErrorKind;
use crate::base::name::Name;
use crate::jobs::flush;
use crate::tests::support::api;
use crate::tests::support::{Memory, START, event, seeded};

const EXAMPLE: &str = include_str!("../../../../examples/session.jsonl");

fn reasons(report: &Value) -> Vec<String> {
    let reason = |snapshot: &Value| {
        format!(
            "{} {}",
            snapshot["reasons"][0].as_str().unwrap(),
            snapshot["tokens"]
        )
    };
    report["snapshots"]
        .as_array()
        .unwrap()
        .iter()
        .map(reason)
        .collect()
}

#[test]
fn the_example_shows_every_mechanism_and_a_second_replay_changes_nothing() {
    let host = Memory::default();
    let report = replay(&host, EXAMPLE);
    assert_eq!(
        reasons(&report),
        ["events null", "minutes null", "compaction null"]
    );
    assert_eq!(
        (&report["compress"]["action"], &report["compact"]["action"]),
        (&json!("compressed"), &json!("compacted"))
    );
    for part in [
        "use pnpm, never npm",
        "Lock loan rows in id order",
        "mobile library",
        "0042_sent_notices.sql",
    ] {
        assert!(report["context"].as_str().unwrap().contains(part), "{part}");
    }
    assert!(
        host.text("agents/backend_agent.md")
            .contains("## Common Mistakes to Avoid (Max: 15 items)\n- Lock loan")
    );
    assert!(
        host.text("sessions/today-2026-03-14.md")
            .contains("larch-2 and listens on 6432")
    );
    assert_eq!(host.holding("0042-7719"), [""; 0]);
    let before = host.durable();
    host.wait(86_400);
    let again = replay(&host, EXAMPLE);
    assert_eq!(host.durable(), before);
    assert_eq!(
        (&again["recorded"], &again["context"]),
        (&json!(0), &report["context"])
    );
}

#[test]
fn a_grown_file_adds_only_what_is_new_wherever_it_was_cut() {
    let untimed = lines(&[
        event("tool", "make"),
        event("tool", "make"),
        event("fact", "A"),
        event("tool", "make"),
    ]);
    let transcript = Claude::default()
        .user("Go")
        .bash("make", Err("error: x"))
        .edit("a.c")
        .bash("make", Ok(""))
        .user("Go");
    for (file, events) in [(untimed, 4), (transcript.text(), 7)] {
        let whole = replayed(&file);
        assert_eq!(whole.len(), events);
        for cut in (file.find('\n').unwrap()..file.len()).step_by(23) {
            let host = Memory::new();
            replay(&host, &file[..cut]);
            host.wait(60);
            replay(&host, &file);
            assert_eq!(told(&host), whole, "cut at {cut}");
        }
    }
}

#[test]
fn an_events_file_reads_the_same_however_it_was_saved() {
    let filler = "Grüße 😀 ".repeat(13_000);
    let events: Vec<Value> = (0..7)
        .map(|n| json!({"kind": "tool", "text": format!("{n} Grüße 😀"), "pad": filler}))
        .collect();
    let plain = lines(&events);
    let expected = replayed(lines(&events));
    assert_eq!(expected.len(), 7);
    let utf16 = |order: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{plain}")
            .encode_utf16()
            .flat_map(order)
            .collect::<Vec<u8>>()
    };
    let forms = [
        format!("\u{feff}{}\r\n\x1a", plain.replace('\n', "\r\n\r\n")).into_bytes(),
        format!("{:#}", json!(events)).into_bytes(),
        json!(events).to_string().into_bytes(),
        events
            .iter()
            .flat_map(|event| format!("{event:#}\n").into_bytes())
            .collect(),
        format!(
            "```json\n# typed {{\n{}```",
            plain.replace("}\n", ", // \"}\n \"ref\": NaN,}\u{a0}\n")
        )
        .into_bytes(),
        plain.replace('\n', "\r").into_bytes(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
    ];
    for (place, form) in forms.iter().enumerate() {
        assert!(replayed(form) == expected, "form {place}");
    }
    let report = replay(
        &Memory::new(),
        b"{\"kind\": \"fact\", \"text\": \"Gr\xfc\xdfe\"}",
    );
    assert!(
        report["warnings"][0]
            .as_str()
            .unwrap()
            .starts_with("\"file.jsonl\" line 1 is not UTF-8"),
        "{report}"
    );
}

#[test]
fn a_malformed_event_is_an_error_with_its_line_and_changes_nothing() {
    let good = format!("{}{}\n", event("tool", "make"), " ".repeat(600)).repeat(2_000);
    let cases = [
        ("{\"kind\": \"fact\"}\n", "\"text\" is missing"),
        (
            "{\"kind\": \"fact\", \"text\": \"a\", \"at\": \"soon\"}\n",
            "cannot be read",
        ),
        (
            "{\"kind\": \"fact\", \"text\": \"a\"\n{\"kind\": \"fact\", \"text\": \"b\"}\n",
            "not valid JSON",
        ),
        ("{\"kind\": \"fact\", \"text\": \"a\"\n", "not valid JSON"),
        ("[{\"kind\": \"fact\", \"text\": \"a\"}", "never closed"),
        ("42\n", "not a JSON object"),
    ];
    for (bad, cause) in cases {
        let host = Memory::default();
        let error = try_replay(&host, format!("{good}\n{bad}")).unwrap_err();
        assert_eq!(error.kind, ErrorKind::InvalidInput);
        assert!(
            error.message.contains("line 2002: ") && error.message.contains(cause),
            "{error}"
        );
        assert!(host.files.borrow().is_empty());
    }
    let huge = lines(&[event("fact", "a"), event("fact", &"x".repeat(11 << 20))]);
    let error = try_replay(&Memory::default(), huge).unwrap_err();
    assert!(
        error.kind == ErrorKind::Limit && error.message.contains("line 2: "),
        "{error}"
    );
}

#[test]
fn token_counts_and_compactions_bring_snapshots() {
    let summary =
        "This session is being continued from a previous conversation.\nThe cart is half done.";
    let transcript = Claude::default()
        .says("a", 100_000)
        .says("b", 176_000)
        .says("c", 180_000)
        .says("d", 180_001)
        .says("e", 181_000)
        .line(json!({"type": "user", "isCompactSummary": true, "message": {"content": summary}}))
        .says("f", 20_000)
        .says("g", 177_000)
        .says("h", 400_000);
    let host = Memory::new();
    let report = replay(&host, transcript.text());
    assert_eq!(
        reasons(&report),
        [
            "tokens 176000",
            "tokens 180001",
            "compaction 181000",
            "tokens 177000"
        ]
    );
    assert_eq!(
        report["snapshots"][0]["path"],
        "flushes/flush_20270105_100001.md"
    );
    assert!(told(&host).contains(&"compaction: The cart is half done.".to_owned()));
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn snapshots_fall_where_asking_after_every_event_puts_them(gaps in prop::collection::vec(0..70usize, 1..80)) {
        let config = "[flush]\nevents = 7\nminutes = 3\n";
        let replayed = Memory::with_config(config);
        let live = Memory::with_config(config);
        let mut second = 0;
        let mut events = Vec::new();
        for gap in gaps {
            second += gap;
            events.push(json!({"kind": "tool", "text": "make", "at": time(second)}));
            live.now.set(crate::base::time::Timestamp::from_rfc3339(&time(second)).unwrap().millis());
            live.record("s", events.last().cloned());
            if live.call(|ws| api::should_flush(ws, "s", None)).unwrap()["needed"] == true {
                live.call(|ws| flush::snapshot(ws, &Name::new("session", "s")?, None, flush::Cause::Policy).map(drop)).unwrap();
            }
        }
        replay(&replayed, lines(&events));
        let snapshots = |host: &Memory| host.durable().into_iter().filter(|(path, _)| path.starts_with("flushes/")).collect::<Vec<_>>();
        prop_assert_eq!(snapshots(&replayed), snapshots(&live));
    }
}

#[test]
fn a_replay_of_earlier_events_never_brings_back_what_was_forgotten() {
    let host = Memory::new();
    let texts = [
        "Deploys happen on Fridays",
        "Always squash before merging",
        "Run the linter first",
    ];
    for text in texts {
        let id = host.remember(text);
        host.call(|ws| api::forget(ws, &id, false)).unwrap();
    }
    let learning = json!({"kind": "learning", "text": texts[2], "agent": "qa"});
    let mut file = [
        event("fact", texts[0]),
        event("user", &format!("Ok. {}.", texts[1])),
        learning,
        event("fact", "Kept"),
    ];
    file[0]["at"] = json!(START - 86_400_000);
    let report = replay(&host, lines(&file));
    assert_eq!(
        (&report["remembered"], &report["learned"]),
        (&json!(1), &json!(0))
    );
    assert!(
        texts
            .iter()
            .all(|text| !report["context"].as_str().unwrap().contains(text)),
        "{report}"
    );
}

#[test]
fn with_a_model_each_snapshot_has_its_turn_and_a_failure_loses_nothing() {
    let file = lines(&[
        event("user", "Ship on Tuesdays"),
        event("compaction", ""),
        event("tool", "make"),
    ]);
    let host = Memory::new();
    host.model_tokens.set(Some(100_000));
    host.replies(&["- Ship on Tuesdays", "## Decisions\n- Ship on Tuesdays"]);
    let report = replay(&host, &file);
    assert_eq!(
        (&report["notes"], &report["compress"]["action"]),
        (&json!(1), &json!("compressed"))
    );
    assert_eq!(host.requests.borrow().len(), 2);

    let host = Memory::new();
    host.model_tokens.set(Some(100_000));
    host.replies(&[""; 8]);
    let report = replay(&host, &file);
    assert_eq!(
        (&report["error"]["kind"], &report["recorded"]),
        (&json!("model"), &json!(3))
    );
    host.model_tokens.set(None);
    assert_eq!(replay(&host, &file)["compress"]["action"], "compressed");
}
