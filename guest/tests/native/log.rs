//! The log and its compaction.

use serde_json::{Value, json};

use crate::base::error::ErrorKind;
use crate::base::id::Id;
use crate::base::name::Name;
use crate::tests::support::api;
use crate::tests::support::{Memory, reply};

const LOG: &str = "log/memories.jsonl";
const FACTS: [&str; 4] = [
    "Invoices have gapless numbers",
    "Coupons compare in upper case",
    "Baskets are soft-deleted",
    "Staging shares the sandbox merchant",
];

fn summary(host: &Memory, seq: u64) -> String {
    host.json(&format!("log/compaction_{seq}.json"))["summary"]
        .as_str()
        .unwrap()
        .to_owned()
}

fn log_status(host: &Memory) -> Value {
    host.call(api::status).unwrap()["log"].clone()
}

fn remember_many(host: &Memory, numbers: std::ops::Range<usize>) {
    let lines: String = numbers
        .map(|n| {
            format!(
                "{}\n",
                json!({"text": format!("Service svc{n} listens on port {}", 9000 + n)})
            )
        })
        .collect();
    host.call(|ws| api::remember_many(ws, lines.as_bytes()))
        .unwrap();
}

fn compacted_facts() -> Memory {
    let host = Memory::new();
    FACTS.iter().for_each(|fact| drop(host.remember(fact)));
    host.compact();
    host.remember("Refunds take three days");
    host
}

#[test]
fn ids_are_pinned() {
    let ana = Name::new("user", "ana").unwrap();
    assert_eq!(Id::of(None, "Use pnpm").as_str(), "#P-4MXQ6KEN");
    assert_eq!(Id::of(Some(&ana), "Use pnpm").as_str(), "#P-ED7N06YX");
    assert_eq!(
        Id::of(None, " cafe\u{301}\n\t在庫 ").as_str(),
        "#P-0P52IVJQ"
    );
    assert_ne!(Id::of(None, "use pnpm"), Id::of(None, "Use pnpm"));
}

#[test]
fn a_memory_is_one_line_and_saying_it_twice_stores_it_once() {
    let host = Memory::new();
    let first = host
        .call(|ws| api::remember(ws, "Use pnpm", Some("shop"), None))
        .unwrap();
    let again = host
        .call(|ws| api::remember(ws, " Use\npnpm", None, None))
        .unwrap();
    assert!(again["id"] == first["id"] && again["seq"] == 1 && again["added"] == false);
    let line = json!({"seq": 1, "id": first["id"], "op": "add", "text": "Use pnpm", "at": "2026-03-14T09:26:53+01:00", "source": "shop"});
    assert_eq!(host.json(LOG), line);
}

#[test]
fn two_texts_never_share_an_id_unnoticed() {
    let host = Memory::new();
    let taken = Id::of(None, "Use pnpm");
    host.write(
        LOG,
        json!({"seq": 1, "id": taken, "op": "add", "text": "Another text", "at": "2026-01-01T00:00:00Z"})
            .to_string(),
    );
    let report = host
        .call(|ws| api::remember(ws, "Use pnpm", None, None))
        .unwrap();
    assert!(
        report["added"] == true
            && report["id"] != taken.as_str()
            && report["warnings"][0]
                .as_str()
                .unwrap()
                .contains("Another text")
    );
    assert_eq!(host.remember("Use pnpm"), report["id"]);
}

#[test]
fn one_bad_line_in_many_stores_none() {
    let host = Memory::new();
    let error = host
        .call(|ws| api::remember_many(ws, b"{\"text\": \"fine\"}\n{\"txt\": \"typo\"}\n"))
        .unwrap_err();
    assert!(
        error.kind == ErrorKind::InvalidInput
            && error.message.starts_with("line 2")
            && host.bytes(LOG).is_none()
    );
}

#[test]
fn a_torn_last_line_does_not_swallow_the_next_append() {
    let host = Memory::new();
    host.remember("first");
    host.write(LOG, host.text(LOG) + "{\"seq\":2,\"id\":\"#P-");
    host.remember("second");
    assert!(host.context().contains("- first (") && host.context().contains("- second ("));
}

#[test]
fn the_cost_of_a_call_does_not_grow_with_the_log() {
    let read = [2_000, 20_000].map(|count| {
        let host = Memory::new();
        remember_many(&host, 0..count);
        host.compact();
        host.remember("warm up");
        host.bytes_read.set(0);
        assert_eq!(
            host.call(|ws| api::remember(ws, "Service svc7 listens on port 9007", None, None))
                .unwrap()["seq"],
            8
        );
        host.remember("something new");
        assert!(
            host.context().contains("something new") && log_status(&host)["since_compaction"] == 2
        );
        host.bytes_read.get()
    });
    assert!(read[1] < read[0] * 3 / 2, "{read:?}");
}

#[test]
fn a_damaged_checkpoint_or_an_edit_changes_no_answer() {
    let host = Memory::new();
    remember_many(&host, 0..1_000);
    host.remember("warm up");
    let path = "cache/log/memories.jsonl.keys";
    let sound = host.bytes(path).unwrap();
    for damaged in [
        &sound[..100],
        &sound[..sound.len() / 2],
        &[&sound[..sound.len() - 4_000], &[0; 4_000]].concat(),
    ] {
        host.write(path, damaged);
        remember_many(&host, 0..20);
        assert_eq!(log_status(&host)["lines"], 1_001);
    }
    host.write(LOG, host.text(LOG).split_once('\n').unwrap().1);
    assert_eq!(
        host.call(|ws| api::remember(ws, "Service svc0 listens on port 9000", None, None))
            .unwrap()["added"],
        true
    );
}

#[test]
fn compaction_rolls_forward_and_never_shortens_the_log() {
    let host = Memory::new();
    host.call(|ws| api::remember(ws, FACTS[0], Some("shop"), None))
        .unwrap();
    host.remember(FACTS[1]);
    host.replies(&[
        "## shop\n- Gapless invoice numbers\n- Coupons: upper case",
        "## shop\n- Gapless invoice numbers\n- Coupons: upper case\n- Baskets: soft delete",
    ]);
    assert_eq!(host.compact()["through_seq"], 2);
    assert!(host.compact()["action"] == "skipped" && host.requests.borrow().len() == 1);
    host.remember(FACTS[2]);
    let log = host.text(LOG);
    host.compact();
    let requests = host.requests.borrow();
    assert!(
        requests[0].user.contains("[1] (shop) Invoices")
            && requests[0].user.contains("[2] (global) Coupons")
    );
    assert!(requests[1].user.contains("Gapless invoice") && !requests[1].user.contains("[2]"));
    let file = host.json("log/compaction_3.json");
    assert!(
        file["through_seq"] == 3
            && file["memories_count"] == 1
            && file["previous_compaction_seq"] == 2
            && file["covers"].is_string()
    );
    assert!(
        host.json("log/compaction_2.json")["previous_compaction_seq"].is_null()
            && host.text(LOG) == log
    );
}

#[test]
fn sixteen_new_memories_make_a_compaction_due() {
    let host = Memory::new();
    remember_many(&host, 0..15);
    assert_eq!(log_status(&host)["compaction_due"], false);
    remember_many(&host, 15..16);
    assert!(
        log_status(&host)["compaction_due"] == true && log_status(&host)["since_compaction"] == 16
    );
    host.compact();
    assert_eq!(log_status(&host)["since_compaction"], 0);
}

#[test]
fn a_damaged_latest_file_falls_back_and_other_names_are_ignored() {
    let host = compacted_facts();
    host.compact();
    host.write("log/compaction_5.json", "{\"through_seq\": 5, \"summ");
    host.write("log/compaction_final.json", "{}");
    let report = host.call(api::status).unwrap();
    assert!(
        report["log"]["through_seq"] == 4
            && report["warnings"][0]
                .as_str()
                .unwrap()
                .contains("compaction_5.json")
    );
    assert!(host.compact()["through_seq"] == 5 && summary(&host, 5).contains("Refunds"));
}

#[test]
fn a_merged_log_opens_whole_and_no_memory_misses_compaction() {
    let host = compacted_facts();
    let other = Memory::new();
    ["Theirs is first", FACTS[0], "Theirs is third"]
        .iter()
        .for_each(|text| drop(other.remember(text)));
    host.write(LOG, host.text(LOG) + &other.text(LOG));
    assert_eq!(log_status(&host)["since_compaction"], 7);
    host.compact();
    assert!(
        FACTS
            .iter()
            .chain(&["Theirs is first", "Theirs is third"])
            .all(|fact| summary(&host, 5).matches(fact).count() == 1)
    );
    assert_eq!(
        host.call(|ws| api::remember(ws, "next", None, None))
            .unwrap()["seq"],
        6
    );
}

#[test]
fn a_long_backlog_goes_in_chunks_and_the_summary_keeps_its_size() {
    let host = Memory::with_config("[log]\nsummary_bytes = 1024\n");
    remember_many(&host, 0..400);
    host.model_tokens.set(Some(4096));
    for _ in 0..40 {
        host.script(|_, request| {
            let facts = request
                .user
                .lines()
                .filter_map(|line| Some(format!("- Service{}\n", line.split_once(" Service")?.1)));
            Ok(reply(&facts.collect::<String>()))
        });
    }
    let report = host.compact();
    assert!(
        report["through_seq"] == 400 && report["chunks"].as_u64().unwrap() > 3,
        "{report}"
    );
    assert!((900..=1024).contains(&summary(&host, 400).len()));
}

#[test]
fn with_no_model_the_summary_keeps_the_newest_that_fit() {
    let host = Memory::new();
    for end in [300, 320] {
        remember_many(&host, 0..end);
        assert_eq!(host.compact()["model_id"], "extractive");
    }
    let summary = summary(&host, 320);
    assert!(
        summary.len() <= 4096
            && summary.contains("svc319 ")
            && summary.contains("svc250 ")
            && !summary.contains("svc1 ")
    );
}

#[test]
fn a_compaction_that_loses_earlier_content_is_not_accepted() {
    let everything = FACTS.map(|fact| format!("- {fact}\n")).concat();
    for text in [
        "- Refunds take three days",
        "- Invoices have gapless numbers\n- Refunds take three days",
        "- Refunds take three days\n\n(the rest is unchanged)",
        &format!("{everything}- Everything else is unchanged"),
        "Error: Credit balance is too low",
        "Sure! Send me the memories.",
    ] {
        let host = compacted_facts();
        host.replies(&[text, text]);
        assert!(
            host.compact()["action"] == "error" && host.bytes("log/compaction_5.json").is_none(),
            "{text}"
        );
    }
}

#[test]
fn a_reworded_compaction_is_accepted_and_a_dropped_new_memory_returns() {
    let host = compacted_facts();
    host.replies(&["Here is the updated summary:\n```\n## Shop\n- Invoice numbering is gapless; coupon codes are upper-cased\n- A basket is only soft-deleted\n- Staging and sandbox have one merchant account\n```"]);
    assert_eq!(host.compact()["action"], "compacted");
    assert!(
        summary(&host, 5).starts_with("## Shop\n- Invoice numbering")
            && summary(&host, 5).ends_with("account\n\n## global\n- Refunds take three days")
    );
}

#[test]
fn a_summary_of_what_was_forgotten_meanwhile_is_not_kept() {
    let host = Memory::new();
    let id = host.remember(FACTS[0]);
    host.script(move |host, _| {
        host.call(|ws| api::forget(ws, &id, true)).unwrap();
        Ok(reply("- Invoices have gapless numbers"))
    });
    assert_eq!(host.compact()["action"], "skipped");
    assert!(host.holding("gapless").is_empty());
}

#[test]
fn a_tiny_window_does_not_stop_a_compaction() {
    let host = Memory::new();
    host.remember("Orders ship from Lyon");
    host.replies(&["- Orders ship from Lyon"]);
    host.model_tokens.set(Some(100));
    assert_eq!(host.compact()["action"], "compacted");
}
