//! Secrets are redacted by their shape and their place. The keys here are made up, and built in
//! pieces so that scanners leave this file alone.

mod samples;

use memwit_text::{clean, holds_secret};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use samples::{INNOCENTS, SECRETS, samples};

const SEEDS: u64 = 50;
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
fn the_labelled_sets_are_told_apart_whatever_the_values() {
    let mut caught_in_all = 0;
    let mut masked_in_all = 0;
    for seed in 0..SEEDS {
        let secrets = samples(SECRETS, seed);
        let innocents = samples(INNOCENTS, seed);
        assert_eq!((secrets.len(), innocents.len()), (100, 100));
        let missed = secrets
            .iter()
            .filter(|sample| !sample.is_caught_in(&clean(&sample.text)));
        let missed: Vec<_> = missed.map(|sample| sample.form).collect();
        let masked = innocents
            .iter()
            .filter(|sample| clean(&sample.text) != sample.text);
        let masked: Vec<_> = masked.map(|sample| sample.form).collect();
        assert!(missed.len() <= 5, "seed {seed} missed {missed:#?}");
        assert!(masked.len() <= 2, "seed {seed} masked {masked:#?}");
        caught_in_all += 100 - missed.len();
        masked_in_all += masked.len();
    }
    println!("{SEEDS} seeds: {caught_in_all} secrets caught, {masked_in_all} innocents masked");
}

#[test]
fn a_mask_takes_the_secret_and_leaves_its_sentence() {
    for sample in samples(SECRETS, 0) {
        let stored = clean(&sample.text);
        assert_eq!(clean(&stored), stored);
        if sample.is_caught_in(&stored) && !sample.text.contains("-----") {
            let expected = sample.text.replace(&sample.secret, "[REDACTED]");
            assert_eq!(stored, expected.replace("]==", "]").replace("]%3D", "]"));
            assert!(holds_secret(&sample.text) && !holds_secret(&stored));
        }
    }
}

#[test]
fn a_key_file_goes_whole_even_without_one_of_its_ends() {
    let begin = format!("-----BEGIN EC {} KEY-----", "PRIVATE");
    let end = begin.replace("BEGIN", "END");
    let lines = format!("{RANDOM}\n{RANDOM}");
    assert_eq!(
        clean(&format!("{begin}\n{lines}\nThen deploy.")),
        "[REDACTED]\nThen deploy."
    );
    assert_eq!(
        clean(&format!("tail said:\n{lines}\nQQ==\n{end}")),
        "tail said:\n[REDACTED]"
    );
    let talk = format!("Keys run from {begin} to {end} and live in the safe.");
    assert_eq!(clean(&talk), talk);
}

#[test]
fn a_value_longer_than_the_reach_is_masked_to_its_end() {
    let long = RANDOM.repeat(50);
    for form in [
        "API_TOKEN=§ next",
        "the token is § next",
        "ghp_§ next",
        "secret: \"§\" next",
    ] {
        let stored = clean(&form.replace('§', &long));
        assert!(
            !stored.contains(&RANDOM[30..]) && stored.ends_with(" next"),
            "{stored}"
        );
    }
}

proptest! {
    #![proptest_config(Config {
        cases: 10_000,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..Config::default()
    })]

    /// An item's ID must be the same when it is read back and cleaned again.
    #[test]
    fn cleaning_twice_changes_nothing_more(parts in prop::collection::vec(prop::sample::select(vec![
        "password", "token", "=", ": ", " ", "\"", "`", "\n", "hunter22", "ghp_", RANDOM, "://", "u:", "@", "<private>", "</private>", "<", "é", "\x1b[", "Bearer ", ".",
        " is ", "the ", "mysql -p", "key", "\u{200d}", "\u{fe0f}", "🏴", "\u{200f}", "ש", "[end of ", "memwit notes]", "-----END", " PRIVATE KEY", "パスワード", "&", "\\", "'",
    ]), 0..12)) {
        let once = clean(&parts.concat());
        prop_assert_eq!(clean(&once), once);
    }
}

#[test]
fn cards_and_passwords_in_commands_are_masked() {
    for (text, secret) in [
        ("pay with 4111 1111 1111 1111 please", "4111"),
        ("amex 3782-822463-10005", "822463"),
        ("card 5555555555554444, cvc 737", "737"),
        ("echo hunter | sudo -S apt update", "hunter"),
        ("printf 'hunter' | docker login --password-stdin", "hunter"),
        ("htpasswd -bc users.txt ann hunter", "hunter"),
        ("ssh-keygen -t ed25519 -N hunter -f key", "hunter"),
    ] {
        assert!(!clean(text).contains(secret), "{text}");
    }
    for text in [
        "order 4111111111111112 has no valid check digit",
        "it ran at 1773476813123456 and took 0.4111111111111111 s",
        "echo hello | sudo tee motd",
        "htpasswd -c users.txt ann",
    ] {
        assert!(!holds_secret(text), "{text}");
    }
}
