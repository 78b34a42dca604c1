//! Secrets are redacted before anything is stored or sent. The keys here are made up, and built in
//! pieces so that scanners leave this file alone.

use proptest::prelude::*;
use serde_json::json;

use crate::api;
use crate::base::error::ErrorKind;
use crate::base::limits;
use crate::base::text::clean;
use crate::tests::support::{Memory, NOW, event, seeded};

const RANDOM: &str = "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8s9T0";

#[test]
fn keys_are_found_by_their_shape() {
    let prefixes = [
        "sk-",
        "sk-ant-api03-",
        "sk-proj-",
        "ghp_",
        "github_pat_",
        "xoxb-",
        "AIza",
        "hf_",
        "sk_live_",
        "glpat-",
        "npm_",
        "ya29.",
    ];
    let shaped = [
        format!("AKIA{}", "ABCDEFGH12345678"),
        format!("eyJ{RANDOM}.eyJ{RANDOM}.{RANDOM}"),
    ];
    for key in prefixes
        .iter()
        .map(|prefix| format!("{prefix}{RANDOM}"))
        .chain(shaped)
    {
        assert_eq!(
            clean(&format!("the key is {key}. Use 密钥{key}")),
            "the key is [REDACTED]. Use 密钥[REDACTED]"
        );
    }
    for hook in [
        "https://hooks.slack.com/services/T01/B02/",
        "https://discord.com/api/webhooks/123/",
    ] {
        assert_eq!(
            clean(&format!("POST {hook}{RANDOM}.")),
            format!("POST {hook}[REDACTED].")
        );
    }
    let pem = format!(
        "-----BEGIN RSA {0} KEY-----\n{RANDOM}\n-----END RSA {0} KEY-----",
        "PRIVATE"
    );
    assert_eq!(clean(&format!("a {pem} b")), "a [REDACTED] b");
    assert_eq!(clean(&pem[..60]), "[REDACTED]");
}

#[test]
fn secrets_are_found_by_their_place() {
    for pattern in [
        "postgres://app:§@db.example.com/shop",
        "redis://:§@localhost",
        "export DB_PASSWORD=§ && run",
        "password = \"§\"",
        "password: §",
        "{\"apiKey\": \"§\", \"n\": 1}",
        "{\\\"client_secret\\\":\\\"§\\\"}",
        "aws_secret_access_key = §",
        "mysql --password § -u root",
        "mysql -u root -p§ shop",
        "/usr/bin/mysqldump -p'§' shop",
        "curl -s -u admin:§ https://example.com",
        "curl --user \"admin:§\" https://example.com",
        "curl -H 'Authorization: Bearer §'",
        "https://example.com/hook?token=§&page=2",
        "The admin password is §.",
    ] {
        assert_eq!(
            clean(&pattern.replace('§', "hunter2-Xy9")),
            pattern.replace('§', "[REDACTED]")
        );
    }
    assert_eq!(
        clean("https://u:p@ss:word@host/x PGPASSWORD=correcthorse"),
        "https://u:[REDACTED]@host/x PGPASSWORD=[REDACTED]"
    );
}

#[test]
fn ordinary_text_is_left_alone() {
    for text in [
        "commit 3eb6f2c585f5e1699204e3c3bdf7adc5c28cb376 and 550e8400-e29b-41d4-a716-446655440000",
        "src/auth/token-refresh/secret_store.rs:42 and C:\\tools\\bin",
        "task-management-system-for-teams uses sk-learn-model-selection-2",
        "max_tokens = 4096, token = parse(line), password: string, secret: /run/secrets/db",
        "PWD=/home/dev/shop API_KEY=$API_KEY TOKEN=${CI_TOKEN}",
        "The token is refreshed hourly and the password is never logged; Bearer tokens expire",
        "https://example.com:8080/a@b and git@github.com:org/repo.git",
        "mysql -u root -p shop; mkdir -pv a/b; docker run -u 1000:1000 -p8080:80 mysql",
        "curl -u admin:$TOKEN https://hooks.slack.com/services/ && find . -print0",
        "if password == other { token::Kind }",
        "Wrap it in `<private>` tags 👩‍👩‍👧",
    ] {
        assert_eq!(clean(text), text);
    }
}

#[test]
fn private_spans_and_escapes_go() {
    assert_eq!(
        clean("a <PRIVATE>x <private>y</private> z</private> b"),
        "a b"
    );
    assert_eq!(clean("a <private>never closed"), "a");
    assert_eq!(
        clean("\x1b[31mred\x1b[0m \x1b]0;title\x07\u{202e}ok\r\nnext\0"),
        "red ok\nnext"
    );
}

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

proptest! {
    #![proptest_config(seeded(3_000))]

    /// An item's ID must be the same when it is read back and cleaned again.
    #[test]
    fn cleaning_twice_changes_nothing_more(parts in prop::collection::vec(prop::sample::select(vec![
        "password", "token", "=", ": ", " ", "\"", "`", "\n", "hunter22", "ghp_", RANDOM, "://", "u:", "@", "<private>", "</private>", "<", "é", "\x1b[", "Bearer ", ".",
    ]), 0..12)) {
        let once = clean(&parts.concat());
        prop_assert_eq!(clean(&once), once);
    }
}
