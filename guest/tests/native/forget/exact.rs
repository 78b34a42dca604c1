//! A forget takes the item and what was made from it, and nothing else.

use serde_json::json;

use super::{finds, flush, forget, forget_many, id_of, recalled};
use crate::base::error::ErrorKind;
use crate::tests::support::api;
use crate::tests::support::{Memory, TODAY, assert_valid_summaries, event};

#[test]
fn another_statement_with_the_same_words_stays() {
    let others = [
        "We do not deploy on Fridays during the sale",
        "Deploy on Fridays only after the backup",
        "Should we deploy on Fridays?",
    ];
    for purge in [false, true] {
        let host = Memory::new();
        let id = host.remember("Deploy on Fridays");
        host.record(
            "s",
            [
                event("decision", others[0]),
                event("user", others[1]),
                event("question", others[2]),
            ],
        );
        host.write("MEMORY.md", format!("- {}\n", others[0]));
        flush(&host, "s");
        host.compress(false);
        let mut before = host.durable();
        let report = forget(&host, &id, purge);
        let mut after = host.durable();
        for files in [&mut before, &mut after] {
            files.retain(|path, _| !path.starts_with("log/"));
        }
        assert_eq!(after, before);
        let mut found = recalled(&host, "deploy Fridays");
        found.retain(|text| !text.contains("session s:"));
        assert!(
            others
                .iter()
                .all(|text| found.iter().any(|hit| hit == text)),
            "{found:?}"
        );
        assert!(!found.iter().any(|text| text == "Deploy on Fridays"));
        assert_eq!(report["left"].as_array().unwrap().is_empty(), !purge);
    }
}

#[test]
fn a_short_prompt_goes_alone() {
    for (prompt, purge) in [
        ("commit", true),
        ("Run the tests", true),
        ("Run the tests", false),
    ] {
        let host = Memory::new();
        let others = [
            format!("Fix the basket total. {prompt}."),
            format!("Before lunch, {prompt} and push"),
        ];
        host.record("s", [event("user", prompt)]);
        host.record("t", others.iter().map(|text| event("user", text)));
        flush(&host, "t");
        host.compress(false);
        let other_session = host.text("sessions/t.jsonl");
        forget(&host, &id_of(prompt), purge);
        assert_eq!(host.text("sessions/t.jsonl"), other_session);
        let found = recalled(&host, prompt);
        assert!(others.iter().all(|text| found.contains(text)), "{found:?}");
        assert!(!found.contains(&prompt.to_owned()));
        assert!(host.holding("[purged]").is_empty());
    }
}

#[test]
fn a_prompt_takes_its_facts_and_its_lines_but_not_those_of_its_neighbours() {
    let prompt = "Tidy the invoice page. From now on always sign with the heron key.";
    for purge in [false, true] {
        let host = Memory::new();
        host.record(
            "s",
            [
                event("user", prompt),
                event("user", "From now on always round VAT per line."),
            ],
        );
        host.record("t", [event("user", "Tidy the invoice page.")]);
        flush(&host, "s");
        host.compress(false);
        assert!(host.context().contains("heron") && host.text(TODAY).contains("heron"));
        let report = forget(&host, &id_of(prompt), purge);
        assert_eq!(report["ids"].as_array().unwrap().len(), 2, "{report}");
        assert!(!finds(&host, "heron") && !host.context().contains("heron"));
        assert!(host.context().contains("round VAT") && finds(&host, "Tidy the invoice page"));
        let summaries = host.text(TODAY);
        assert_eq!(
            summaries.matches("Tidy the invoice page").count(),
            1,
            "{summaries}"
        );
        assert!(summaries.contains("round VAT") && !summaries.contains("heron"));
        assert_valid_summaries(&summaries);
        assert_eq!(host.holding("heron").is_empty(), purge);
    }
}

#[test]
fn a_fact_that_was_also_said_elsewhere_outlives_one_prompt() {
    let rule = "From now on always sign with the heron key.";
    for is_saved in [false, true] {
        let host = Memory::new();
        let prompt = format!("Tidy the page. {rule}");
        host.record("s", [event("user", &prompt)]);
        host.wait(60);
        if is_saved {
            host.remember(rule);
        } else {
            host.record("t", [event("user", &format!("Hello again. {rule}"))]);
        }
        let report = forget(&host, &id_of(&prompt), false);
        assert!(
            report["warnings"][0]
                .as_str()
                .unwrap()
                .contains(&id_of(rule))
        );
        assert!(host.context().contains(rule));
    }
}

#[test]
fn many_ids_go_together_or_not_at_all() {
    let host = Memory::new();
    let ids =
        ["Feed the otter", "Walk the ferret", "Comb the llama"].map(|text| host.remember(text));
    let before = host.durable();
    let refusal = forget_many(&host, json!({"ids": [ids[0], "P-00000000"]})).unwrap_err();
    assert_eq!(
        (refusal.kind, host.durable()),
        (ErrorKind::NotFound, before)
    );
    let report = forget_many(&host, json!({"ids": [ids[1], ids[0], ids[1]]})).unwrap();
    assert_eq!(
        (&report["id"], &report["ids"]),
        (&json!(ids[1]), &json!([ids[1], ids[0]]))
    );
    let context = host.context();
    assert!(context.contains("llama") && !context.contains("otter") && !context.contains("ferret"));
}

#[test]
fn a_request_that_is_wrong_changes_nothing() {
    let host = Memory::new();
    let id = host.remember("Feed the otter");
    host.record("morning", [event("user", "Hello there, otter")]);
    let before = host.durable();
    for (request, says) in [
        (json!({}), "nothing was named"),
        (json!({"value": " \n"}), "empty"),
        (
            json!({"ids": [id], "purge": true, "dryRun": true}),
            "dryRun",
        ),
        (json!({"ids": ["morning"]}), "--session"),
        (json!({"sessions": ["evening"]}), "no session"),
        (json!({"sessions": [""]}), "no session"),
    ] {
        let message = forget_many(&host, request).unwrap_err().message;
        assert!(message.contains(says), "{message}");
    }
    assert_eq!(host.durable(), before);
}

#[test]
fn a_session_goes_whole_with_its_subagents_and_no_other_changes() {
    for purge in [false, true] {
        let host = Memory::new();
        let shared = [
            event("user", "continue"),
            event("decision", "Round VAT per line"),
        ];
        let name = "7c1e09ab-aaaa-bbbb-cccc-0123456789ab";
        host.record(name, shared.clone());
        host.record(
            name,
            [
                event(
                    "user",
                    "Rename the pelican module. From now on never feed the pelican.",
                ),
                event("decision", "The pelican lives in the east wing"),
            ],
        );
        host.record(
            "helper",
            [json!({"kind": "tool", "text": "grep pelican", "parent": name})],
        );
        host.record("other", shared);
        for session in [name, "other"] {
            flush(&host, session);
        }
        let note = Some("- The big-billed bird has moved");
        host.call(|ws| api::turn_done(ws, name, None, note))
            .unwrap();
        host.compress(false);
        host.compact();
        let other = host.text("sessions/other.jsonl");
        let request = |purge| json!({"sessions": ["7c1e09ab"], "purge": purge});
        let report = forget_many(&host, request(purge)).unwrap();
        assert_eq!(report["sessions"], json!([name, "helper"]));
        assert!(!finds(&host, "pelican") && !finds(&host, "big-billed"));
        assert!(!host.context().contains("pelican") && host.context().contains("Round VAT"));
        assert!(finds(&host, "continue") && host.text(TODAY).contains("Round VAT"));
        assert_eq!(host.text("sessions/other.jsonl"), other);
        assert!(host.call(|ws| api::show(ws, name)).is_err());
        assert_eq!(host.holding("Rename the pelican").is_empty(), purge);
        forget_many(&host, request(true)).unwrap();
        assert_eq!(host.holding("pelican"), [""; 0]);
        assert_eq!(host.compress(false)["reason"], "empty");
    }
}

#[test]
fn what_is_said_again_comes_back_and_what_was_said_before_does_not() {
    for purge in [false, true] {
        for kind in ["user", "fact"] {
            let host = Memory::new();
            let text = "From now on always park in Lisbon.";
            host.record("one", [event(kind, text)]);
            forget(&host, &id_of(text), purge);
            let at_once = host.record("old", [event(kind, text)]);
            assert!(
                at_once["warnings"][0]
                    .as_str()
                    .unwrap()
                    .contains("stays hidden")
            );
            assert!(!finds(&host, "Lisbon"));
            host.wait(60);
            assert_eq!(
                host.record("two", [event(kind, text)])["warnings"],
                json!([])
            );
            host.job(api::maintain).unwrap();
            assert!(finds(&host, "Lisbon") && host.context().contains(text));
            forget(&host, &id_of(text), false);
            assert!(!finds(&host, "Lisbon") && !host.context().contains("Lisbon"));
        }
    }
}

#[test]
fn a_prompt_that_is_said_again_is_found_in_its_new_session_alone() {
    let host = Memory::new();
    let text = "My sister lives in Lisbon";
    host.record("one", [event("user", text)]);
    forget(&host, &id_of(text), false);
    host.wait(60);
    host.record("two", [event("user", text), event("file", "map.rs")]);
    let paths = |report: serde_json::Value| report["path"].clone();
    assert_eq!(
        paths(host.call(|ws| api::show(ws, &id_of(text))).unwrap()),
        "sessions/two.jsonl"
    );
    assert_eq!(host.context().matches("Lisbon").count(), 1);
    forget(&host, &id_of(text), false);
    assert!(!finds(&host, "Lisbon"));
}

#[test]
fn a_note_that_is_written_again_is_explained() {
    let host = Memory::new();
    host.write("MEMORY.md", "- Park in Lisbon\n");
    forget(&host, &id_of("Park in Lisbon"), false);
    host.write("MEMORY.md", "- Park in Lisbon\n");
    let report = host.call(|ws| api::list(ws, "")).unwrap();
    assert_eq!(report["items"], json!([]));
    assert!(
        report["warnings"][0]
            .as_str()
            .unwrap()
            .contains("`memwit remember`")
    );
}

#[test]
fn an_event_dated_in_the_future_is_forgotten_too() {
    let host = Memory::new();
    let text = "The launch is in Oslo";
    host.record(
        "s",
        [json!({"kind": "user", "text": text, "at": "2031-01-01T00:00:00Z"})],
    );
    forget(&host, &id_of(text), false);
    assert!(!finds(&host, "Oslo"));
}

#[test]
fn what_memwit_1_0_hid_stays_hidden() {
    let host = Memory::new();
    let text = "the vault code is 4471";
    host.record(
        "s",
        [event(
            "user",
            "Fix it. By the way the vault code is 4471, I think.",
        )],
    );
    let line = json!({"seq": 1, "id": id_of(text), "op": "forget", "text": text, "at": "2026-03-15T00:00:00Z"});
    host.write("log/memories.jsonl", format!("{line}\n"));
    assert!(!finds(&host, "4471") && finds(&host, "Fix it"));
}

#[test]
fn forgetting_something_private_changes_no_file_that_git_has() {
    for purge in [false, true] {
        let host = Memory::new();
        host.remember("Coupons are upper case");
        let prompt = "My manager is a heron. From now on never invite the heron.";
        host.record("s", [event("user", prompt)]);
        host.compress(false);
        let shared = host.text("log/memories.jsonl");
        let report = forget(&host, &id_of(prompt), purge);
        assert_eq!(host.text("log/memories.jsonl"), shared, "{report}");
    }
}

#[test]
fn show_and_forget_mean_the_same_item() {
    let host = Memory::new();
    host.write("MEMORY.md", "- Keep the tapir dry (#U-TAPIR1)\n");
    host.record("s", [event("tool", "brush the okapi")]);
    host.remember("Feed the otter");
    for typed in [
        "u-tapir1".to_owned(),
        id_of("brush the okapi"),
        id_of("Feed the otter"),
    ] {
        let shown = host.call(|ws| api::show(ws, &typed)).unwrap();
        assert_eq!(forget(&host, &typed, false)["id"], shown["id"]);
        assert!(host.call(|ws| api::show(ws, &typed)).is_err());
    }
}
