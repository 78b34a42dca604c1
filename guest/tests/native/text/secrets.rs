//! Secrets are redacted before anything is stored or sent. The keys here are made up, and built in
//! pieces so that scanners leave this file alone.

use serde_json::json;

use crate::base::error::ErrorKind;
use crate::base::limits;
use crate::tests::support::{Memory, NOW, api, event};

pub const RANDOM: &str = "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8s9T0";

#[test]
fn nothing_stored_or_sent_holds_a_secret() {
    let host = Memory::new();
    let text = format!("deploy with ghp_{RANDOM} today");
    host.remember(&text);
    host.call(|ws| api::learn(ws, "qa", &text, None)).unwrap();
    host.record(
        "s",
        [json!({"kind": "fact", "text": text, "detail": text, "status": text, "ref": text})],
    );
    host.write(NOW, &text);
    let summary = format!("## Decisions\n- {text}");
    host.replies(&[&summary, &summary, &format!("- {text}")]);
    assert!(
        host.compress(false)["action"] == "compressed" && host.compact()["action"] == "compacted"
    );
    assert_eq!(host.holding(&RANDOM.to_lowercase()), Vec::<String>::new());
    assert_eq!(
        host.holding(RANDOM),
        ["sessions/raw/now_20260314_092653.md"],
        "only another program's own file"
    );
    assert!(
        host.requests
            .borrow()
            .iter()
            .all(|request| !request.user.contains(RANDOM))
    );
}

#[test]
fn input_past_a_limit_is_refused_and_changes_nothing() {
    let host = Memory::new();
    let before = host.durable();
    let record = |session: &str, line: String| {
        host.call(|ws| api::record(ws, session, line.as_bytes()))
            .unwrap_err()
    };
    assert_eq!(
        record(
            "s",
            event("user", &"x".repeat(limits::TEXT_BYTES + 1)).to_string()
        )
        .kind,
        ErrorKind::Limit
    );
    assert_eq!(
        record(
            "s",
            json!({"kind": "user", "text": "x", "ref": "r".repeat(1025)}).to_string()
        )
        .kind,
        ErrorKind::Limit
    );
    assert_eq!(
        record("s", " ".repeat(limits::INPUT_BYTES + 1)).kind,
        ErrorKind::Limit
    );
    assert!(
        record("s", format!("{{\"text\": {}", "[".repeat(100_000)))
            .message
            .contains("recursion limit")
    );
    assert!(
        record(&"s".repeat(129), String::new())
            .message
            .contains("too long")
    );
    assert_eq!(host.durable(), before);
    host.write("agents/qa_agent.md", "x".repeat(limits::FILE_BYTES + 1));
    assert_eq!(
        host.call(|ws| api::learn(ws, "qa", "new", None))
            .unwrap_err()
            .kind,
        ErrorKind::Limit
    );
}
