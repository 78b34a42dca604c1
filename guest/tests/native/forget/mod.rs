//! Superseding, forgetting and purging.

mod exact;
mod purge;

use serde_json::{Value, json};

use crate::base::error::{ErrorKind, Result};
use crate::base::id::Id;
use crate::tests::support::api;
use crate::tests::support::{Memory, NOW, TODAY, assert_valid_summaries, call_as, event};

const FACT: &str = "The zebra gateway redelivers \"failed\" webhooks for seventy-two hours, and its deliveries are never ordered, so a refund can arrive before the capture";

fn forget(host: &Memory, id: &str, purge: bool) -> Value {
    host.call(|ws| api::forget(ws, id, purge)).unwrap()
}

fn forget_many(host: &Memory, request: Value) -> Result<Value> {
    host.call(|ws| api::forget_many(ws, &request.to_string()))
}

fn id_of(text: &str) -> String {
    Id::of(None, text).to_string()
}

fn flush(host: &Memory, session: &str) {
    host.job(|ws, job| api::flush(ws, job, session, None))
        .unwrap();
}

fn recalled(host: &Memory, query: &str) -> Vec<String> {
    let hits = crate::tests::recall::hits(host, query).into_iter();
    hits.map(|hit| hit["text"].as_str().unwrap().to_owned())
        .collect()
}

fn finds(host: &Memory, phrase: &str) -> bool {
    recalled(host, phrase)
        .iter()
        .any(|text| text.contains(phrase))
}

fn replace(host: &Memory, text: &str, old: &str) -> String {
    host.call(|ws| api::remember(ws, text, None, Some(old)))
        .unwrap()["id"]
        .as_str()
        .unwrap()
        .to_owned()
}

/// A workspace that has the fact in every sort of file.
fn everywhere() -> (Memory, String) {
    let host = Memory::new();
    let id = host.remember(FACT);
    host.remember("Coupons are upper case");
    host.write(
        "MEMORY.md",
        format!(
            "# Notes\r\n\r\n* Keep me\r\n* {}\r\n* Me too\r\n",
            FACT.replace(", so", ",\r\n  so")
        ),
    );
    host.write(NOW, format!("{FACT}\n"));
    host.call(|ws| api::learn(ws, "qa", FACT, None)).unwrap();
    host.record(
        "s",
        [
            json!({"kind": "fact", "text": FACT, "id": "e1"}),
            event("user", &format!("Listen. {FACT}. Now fix the basket.")),
            event("decision", "Keep guest checkout"),
        ],
    );
    host.job(|ws, job| api::flush(ws, job, "s", None)).unwrap();
    host.compress(false);
    host.compact();
    assert!(
        host.holding("zebra").len() >= 7,
        "{:?}",
        host.holding("zebra")
    );
    (host, id)
}

#[test]
fn forget_takes_an_item_out_of_the_markdown_context_and_later_summaries() {
    let (host, id) = everywhere();
    forget(&host, &id, false);
    assert_eq!(
        host.text("MEMORY.md"),
        "# Notes\r\n\r\n* Keep me\r\n* Me too\r\n"
    );
    assert!(
        host.holding("zebra")
            .iter()
            .all(|path| !path.ends_with(".md") || path.contains("/raw/")),
        "{:?}",
        host.holding("zebra")
    );
    assert_valid_summaries(&host.text(TODAY));
    host.record(
        "s",
        [
            event("decision", FACT),
            event("decision", "Round VAT per line"),
        ],
    );
    let snapshot = host.job(|ws, job| api::flush(ws, job, "s", None)).unwrap()["path"]
        .as_str()
        .unwrap()
        .to_owned();
    let context = host.context_for(r#"{"agent": "qa"}"#, json!({"session": "s"}));
    host.compress(false);
    let compaction = host.json(host.compact()["path"].as_str().unwrap())["summary"].to_string();
    for text in [context, host.text(&snapshot), host.text(TODAY), compaction] {
        assert!(
            !text.contains("zebra") && (text.contains("Round VAT") || text.contains("Coupons")),
            "{text}"
        );
    }
}

#[test]
fn a_purge_erases_the_text_everywhere_and_keeps_the_lines() {
    let (host, id) = everywhere();
    forget(&host, &id, false);
    let lines = |path| host.text(path).lines().count();
    // The log gains the purge's tombstone.
    let before = (lines("log/memories.jsonl") + 1, lines("sessions/s.jsonl"));
    let report = forget(&host, &id[1..].to_lowercase(), true);
    assert_eq!(
        (host.holding("zebra"), host.holding("refund can")),
        (vec![], vec![])
    );
    assert_eq!(
        (lines("log/memories.jsonl"), lines("sessions/s.jsonl")),
        before
    );
    assert!(
        report["warnings"][0]
            .as_str()
            .unwrap()
            .contains("git history")
    );
    assert!(
        host.text("sessions/s.jsonl").contains("Now fix the basket")
            && host.context().contains("Coupons")
    );
    assert_eq!(
        host.record("s", [json!({"kind": "fact", "text": FACT, "id": "e1"})])["recorded"],
        0
    );
    assert_eq!(host.compress(false)["reason"], "empty");
    assert_eq!(forget(&host, &id, true)["purged"], true);
}

#[test]
fn a_purged_session_that_grows_back_to_its_old_size_is_still_compressed() {
    let host = Memory::new();
    let text = "long ".repeat(40) + "secret";
    host.record("s", [event("decision", &text)]);
    host.compress(false);
    let size = || host.text("sessions/s.jsonl").len();
    let before = size();
    forget(&host, Id::of(None, &text).as_str(), true);
    let refill = format!("Use {}", "x".repeat(text.len() - size() - 4));
    host.record("s", [event("decision", &refill)]);
    assert_eq!(
        (size(), &host.compress(false)["action"]),
        (before, &json!("compressed"))
    );
}

#[test]
fn the_latest_word_wins_even_if_the_clock_jumps_back() {
    let host = Memory::new();
    let pnpm = host.remember("Use pnpm");
    let npm = replace(&host, "Use npm", &pnpm);
    host.compact();
    assert!(host.context().contains("Use npm") && !host.context().contains("Use pnpm"));
    host.wait(-3600);
    assert_eq!(replace(&host, "Use pnpm", &npm), pnpm);
    assert!(host.context().contains("Use pnpm") && !host.context().contains("Use npm"));
    forget(&host, &pnpm, false);
    assert_eq!(host.context(), "");
    host.call(|ws| api::learn(ws, "qa", "Use pnpm", None))
        .unwrap();
    assert!(host.context_as(r#"{"agent": "qa"}"#).contains("Use pnpm"));
}

#[test]
fn lines_count_by_their_own_time_whatever_their_order() {
    let host = Memory::new();
    let id = host.remember("Use pnpm");
    host.wait(60);
    forget(&host, &id, false);
    let log = host.text("log/memories.jsonl");
    host.write(
        "log/memories.jsonl",
        log.lines()
            .rev()
            .map(|line| format!("{line}\n"))
            .collect::<String>(),
    );
    assert_eq!(host.context(), "");
    let older = json!({"text": "Use pnpm", "at": "2026-01-01T00:00:00Z"}).to_string();
    assert_eq!(
        host.call(|ws| api::remember_many(ws, older.as_bytes()))
            .unwrap()["remembered"],
        0
    );
}

#[test]
fn a_successor_that_holds_the_old_text_stays() {
    let host = Memory::new();
    host.write(
        "MEMORY.md",
        "- Deploy on Tuesdays\n- Never deploy on Tuesdays in December\n",
    );
    replace(
        &host,
        "Deploy on Tuesdays after ten",
        Id::of(None, "Deploy on Tuesdays").as_str(),
    );
    host.record("s", [event("decision", "Deploy on Tuesdays after ten")]);
    host.compress(false);
    assert_eq!(
        host.text("MEMORY.md"),
        "- Never deploy on Tuesdays in December\n"
    );
    assert!(host.text(TODAY).contains("after ten") && host.context().contains("after ten"));
}

#[test]
fn an_unknown_id_changes_nothing() {
    let host = Memory::new();
    let before = host.durable();
    assert_eq!(
        host.call(|ws| api::forget(ws, "#P-00000000", false))
            .unwrap_err()
            .kind,
        ErrorKind::NotFound
    );
    assert_eq!(
        host.call(|ws| api::remember(ws, "new", None, Some("P-00000000")))
            .unwrap_err()
            .kind,
        ErrorKind::NotFound
    );
    assert_eq!(
        host.call(|ws| api::forget(ws, "../x", false))
            .unwrap_err()
            .kind,
        ErrorKind::InvalidInput
    );
    assert_eq!(host.durable(), before);
}

#[test]
fn users_stay_apart_and_forget_shared_items_for_themselves() {
    let host = Memory::new();
    let ana = r#"{"user": "ana"}"#;
    let ben = r#"{"user": "Ana"}"#;
    let shared = host.remember("Shared fact");
    let own = call_as(&host, ana, |ws| {
        api::remember(ws, "Her own fact", None, None)
    })
    .unwrap()["id"]
        .clone();
    call_as(&host, ana, |ws| {
        api::record(
            ws,
            "s",
            br#"{"kind": "decision", "text": "Her own decision"}"#,
        )
    })
    .unwrap();
    assert!(
        ["Shared fact", "Her own fact", "Her own decision"]
            .iter()
            .all(|text| host.context_as(ana).contains(text))
    );
    assert!(!host.context().contains("Her own") && !host.context_as(ben).contains("Her own"));
    assert!(
        call_as(&host, ben, |ws| api::forget(
            ws,
            own.as_str().unwrap(),
            false
        ))
        .is_err()
    );
    let log = host.text("log/memories.jsonl");
    call_as(&host, ana, |ws| api::forget(ws, &shared, true)).unwrap();
    assert!(
        !host.context_as(ana).contains("Shared fact")
            && host.context_as(ben).contains("Shared fact")
    );
    assert_eq!(host.text("log/memories.jsonl"), log);
}
