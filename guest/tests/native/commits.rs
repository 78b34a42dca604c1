//! Commits as cards.

use serde_json::{Value, json};

use crate::tests::support::api;
use crate::tests::support::{Memory, event};

const FILE: &str = "sessions/git/commits.jsonl";
const CAP: &str = "Cap retries at seven\n\nAn eighth attempt trips the upstream limiter.";

fn hash(number: u32) -> String {
    format!("{:07x}{}", 0xa00_0000 + number, "f".repeat(33))
}

fn commit(number: u32, message: &str) -> Value {
    json!({
        "hash": hash(number),
        "at": format!("2026-02-{:02}T10:00:00+01:00", number % 28 + 1),
        "author": "Ana",
        "message": message,
        "files": ["src/retry.py"],
    })
}

fn with(mut commit: Value, key: &str, value: impl Into<Value>) -> Value {
    commit[key] = value.into();
    commit
}

fn take(host: &Memory, commits: &[Value], request: &str) -> Value {
    let commits = json!(commits).to_string();
    host.call(|ws| api::record_commits(ws, commits.as_bytes(), request))
        .unwrap()
}

fn show(host: &Memory, name: &str) -> api::Result<Value> {
    host.call(|ws| api::show(ws, name))
}

fn listed(host: &Memory, kind: &str) -> Vec<Value> {
    let request = json!({ "kind": kind }).to_string();
    let listing = host.call(|ws| api::list(ws, &request)).unwrap();
    listing["items"].as_array().unwrap().clone()
}

fn hits(host: &Memory, query: &str) -> Value {
    host.call(|ws| api::recall(ws, query, "")).unwrap()["hits"].clone()
}

#[test]
fn a_commit_is_recalled_shown_and_listed_under_its_own_date() {
    let host = Memory::new();
    let commits = [commit(2, "Rename the queue"), commit(1, CAP)];
    assert_eq!(take(&host, &commits, "")["commits"], 2);

    let hit = &hits(&host, "upstream limiter")[0];
    assert_eq!(hit["kind"], "commit");
    assert_eq!(hit["ref"], hash(1));
    assert_eq!(hit["at"], "2026-02-02T10:00:00+01:00");
    let shown = show(&host, "A000001").unwrap();
    assert_eq!(
        shown["commit"],
        json!({
            "hash": hash(1),
            "author": "Ana",
            "subject": "Cap retries at seven",
            "body": "An eighth attempt trips the upstream limiter.",
            "files": ["src/retry.py"],
            "more_files": 0,
        })
    );
    assert_eq!(show(&host, hit["id"].as_str().unwrap()).unwrap(), shown);
    let lines: Vec<Value> = listed(&host, "commit")
        .iter()
        .map(|item| item["text"].clone())
        .collect();
    assert_eq!(
        lines,
        [
            "2026-02-03, Ana, commit a000002: Rename the queue",
            "2026-02-02, Ana, commit a000001: Cap retries at seven",
        ]
    );
}

#[test]
fn a_thousand_commits_make_one_file_and_reach_nothing_that_sessions_feed() {
    let host = Memory::new();
    host.record("monday", [event("user", "Make the fines round per loan")]);
    host.compress(true);
    let context = host.context();
    let before = host.durable();
    let rule = |n| commit(n, &format!("From now on, always use pnpm for package {n}"));
    let commits: Vec<Value> = (0..1000).map(rule).collect();
    assert_eq!(take(&host, &commits, "")["commits"], 1000);
    assert_eq!(take(&host, &commits, "")["known"], 1000);

    let mut after = host.durable();
    assert!(after.remove(FILE).is_some());
    assert_eq!(after, before);
    assert_eq!(host.context(), context);
    assert_eq!(listed(&host, "session").len(), 1);
    assert_eq!(listed(&host, "fact").len(), 0);
    assert_eq!(host.compress(true)["reason"], "empty");
    assert_eq!(show(&host, &hash(777)).unwrap()["ref"], hash(777));
}

#[test]
fn merges_bumps_and_fixups_are_noise_but_a_coding_agents_work_is_not() {
    let host = Memory::new();
    let commits = [
        with(commit(1, "Merge branch 'fines'"), "merge", true),
        with(
            commit(2, "Update serde to 1.0.9"),
            "author",
            "renovate[bot]",
        ),
        with(
            commit(3, "chore: release 2.1"),
            "author",
            "github-actions[bot]",
        ),
        commit(4, "fixup! Rename the queue"),
        commit(5, " \n"),
        with(commit(6, "Update the retry logic"), "author", "claude[bot]"),
        with(
            commit(7, "Bump the timeout, since the gateway is slow"),
            "author",
            "Talbot",
        ),
    ];
    let report = take(&host, &commits, "");
    assert_eq!(
        (&report["commits"], &report["noise"]),
        (&json!(2), &json!(5))
    );
    assert!(show(&host, &hash(6)).is_ok() && show(&host, &hash(7)).is_ok());
}

#[test]
fn trailers_go_and_a_last_line_that_says_something_stays() {
    let cases = [
        (
            "Fix it\n\nSigned-off-by: Ana <ana@example.com>\nChange-Id: I12ab\n",
            "Fix it",
        ),
        ("Fix it\r\n\r\nWhy.\r\n\r\nFixes: #12\r\n", "Fix it\n\nWhy."),
        (
            "Squash\n\n* One\n\nChange-Id: I8f3a0c5d21e7\nCo-authored-by: Bo <bo@example.com>\n\n* Two\n\n---------\n\nCo-Authored-By: Bo",
            "Squash\n\n* One\n\n* Two",
        ),
        (
            "Fix it\n\n🤖 Generated with [Tool](https://example.com)",
            "Fix it",
        ),
        (
            "Fix it\n\nTrade-off: it is slower",
            "Fix it\n\nTrade-off: it is slower",
        ),
        (
            "Fix it\n\nInvariant: idempotent",
            "Fix it\n\nInvariant: idempotent",
        ),
        ("pre-commit: autofix", "pre-commit: autofix"),
    ];
    let host = Memory::new();
    for (number, (message, kept)) in (0..).zip(cases) {
        take(&host, &[commit(number, message)], "");
        assert_eq!(show(&host, &hash(number)).unwrap()["text"], kept);
    }
}

#[test]
fn a_rebased_commit_appears_once_under_its_new_hash() {
    let host = Memory::new();
    take(&host, &[commit(1, CAP)], "");
    take(&host, &[with(commit(1, CAP), "hash", hash(2))], "");
    assert_eq!(listed(&host, "commit").len(), 1);
    assert_eq!(listed(&host, "commit")[0]["id"], hash(2));
    let hits = hits(&host, "limiter");
    assert_eq!((&hits[0]["ref"], &hits[1]), (&json!(hash(2)), &Value::Null));
}

#[test]
fn a_forgotten_commit_stays_out_when_it_is_offered_again() {
    for purge in [false, true] {
        let host = Memory::new();
        let commits = [commit(2, "Rename the queue"), commit(1, CAP)];
        take(&host, &commits, "");
        let id = hits(&host, "limiter")[0]["id"].as_str().unwrap().to_owned();
        host.call(|ws| api::forget(ws, &id, purge)).unwrap();
        assert_eq!(take(&host, &commits, "")["commits"], 0);
        assert_eq!(hits(&host, "limiter"), json!([]));
        assert!(show(&host, &hash(1)).is_err());
        assert_eq!(listed(&host, "commit").len(), 1);
        assert_eq!(host.holding("limiter").is_empty(), purge);
    }
}

#[test]
fn following_goes_back_only_as_far_as_somebody_has_asked() {
    let host = Memory::new();
    let follow = r#"{"follow": true}"#;
    let later = with(commit(20, "Add refunds"), "at", "2026-03-15T10:00:00Z");
    let history = [
        later,
        commit(9, "Add fines"),
        commit(5, "Add loans"),
        commit(1, CAP),
    ];
    let report = take(&host, &history, follow);
    assert_eq!(
        (&report["commits"], &report["earlier"]),
        (&json!(1), &json!(3))
    );
    take(&host, &history[2..3], "");
    let report = take(&host, &history, follow);
    assert_eq!(
        (&report["commits"], &report["earlier"]),
        (&json!(1), &json!(1))
    );
}

#[test]
fn a_dry_run_and_a_malformed_commit_write_nothing() {
    let host = Memory::default();
    assert_eq!(
        take(&host, &[commit(1, CAP)], r#"{"dry_run": true}"#)["commits"],
        1
    );
    for (bad, cause) in [
        (with(commit(2, CAP), "hash", "HEAD"), "hexadecimal"),
        (with(commit(2, CAP), "at", "noon"), "RFC 3339"),
        (json!({ "hash": hash(2) }), "missing field"),
    ] {
        let lines = format!("{}\n{bad}\n", commit(1, CAP));
        let error = host
            .call(|ws| api::record_commits(ws, lines.as_bytes(), ""))
            .unwrap_err();
        assert!(
            error.message.contains(cause) && error.message.contains("line 2"),
            "{error}"
        );
    }
    assert!(host.durable().is_empty());
}

#[test]
fn a_secret_in_a_message_is_not_stored() {
    let host = Memory::new();
    let token = ["ghp", "_", &"aB3d".repeat(9)].concat();
    take(
        &host,
        &[commit(1, &format!("Rotate the token\n\nIt was {token}"))],
        "",
    );
    assert_eq!(host.holding(&token), [] as [String; 0]);
    assert_eq!(host.holding("Rotate the token"), [FILE]);
}
