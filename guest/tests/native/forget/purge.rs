//! A purge leaves no copy, says what it does, and takes effect in other clones.

use proptest::prelude::*;
use serde_json::{Value, json};

use super::{finds, flush, forget, forget_many, id_of, replace};
use crate::base::error::ErrorKind;
use crate::memory::retired::copies::{self, Bounds, Searched};
use crate::storage::layout::Scope;
use crate::tests::support::api;
use crate::tests::support::{Memory, NOW, TODAY, event, seeded};
use memwit_types::ProblemKind;

const LOG: &str = "log/memories.jsonl";

fn problems(host: &Memory, fix: bool) -> Vec<(ProblemKind, String)> {
    let found = api::doctor(host, "", fix).unwrap().0.problems.into_iter();
    found.map(|problem| (problem.kind, problem.path)).collect()
}

#[test]
fn any_of_its_ids_takes_every_copy() {
    let rule = "Remember that the gate code is 4471 9920.";
    let prompt = format!(
        "Fix the deploy script before the evening release. {rule} Then run the whole test suite twice."
    );
    let in_snapshot = prompt[..100].trim();
    for named in 0..3 {
        let host = Memory::new();
        host.remember("Coupons are upper case");
        host.record(
            "s",
            [
                event("user", &prompt),
                event(
                    "assistant",
                    "Noted. The gate code is 4471 9920. The script is fixed.",
                ),
                event(
                    "tool",
                    "memwit remember \"the gate code is 4471 9920\" --source chat",
                ),
            ],
        );
        flush(&host, "s");
        host.compress(false);
        host.compact();
        assert!(finds(&host, "4471") && host.context().contains("4471"));
        forget(&host, &id_of([&*prompt, rule, in_snapshot][named]), true);
        assert_eq!(host.holding("4471"), [""; 0], "named {named}");
        assert!(finds(&host, "The script is fixed") && host.context().contains("Coupons"));
        assert_eq!(finds(&host, "whole test suite"), named == 1);
        assert_eq!(problems(&host, false), []);
    }
}

#[test]
fn a_summarys_line_takes_the_sentence_that_it_repeats() {
    let host = Memory::new();
    host.record(
        "s",
        [event(
            "user",
            "Please mend the basket. Call the heron dentist today.",
        )],
    );
    host.compress(false);
    forget(&host, &id_of("User: Call the heron dentist today."), true);
    assert_eq!(host.holding("heron"), [""; 0]);
    assert!(host.text(TODAY).contains("mend the basket") && finds(&host, "mend the basket"));
}

#[test]
fn a_rule_in_a_list_leaves_the_list_and_its_other_rules() {
    let host = Memory::new();
    host.record(
        "s",
        [event(
            "user",
            "Rules from now on:\n- Always feed the **heron** first\n- Never skip the linter",
        )],
    );
    let facts = host.call(|ws| api::list(ws, "")).unwrap()["items"].clone();
    let heron = facts
        .as_array()
        .unwrap()
        .iter()
        .find(|fact| fact["text"].as_str().unwrap().contains("heron"));
    forget(&host, heron.unwrap()["id"].as_str().unwrap(), true);
    assert_eq!(host.holding("heron"), [""; 0]);
    assert!(
        host.text("sessions/s.jsonl")
            .contains(r"Rules from now on:\n- [purged]\n- Never skip the linter")
    );
    assert!(host.context().contains("Never skip the linter"));
}

#[test]
fn a_curated_fact_takes_its_quote_and_a_prompt_its_curated_fact() {
    let prompt = "Hm, our heron sleeps in the cellar these days, so fix the map";
    let fact = "The heron sleeps downstairs";
    for named in [prompt, fact] {
        let host = Memory::new();
        host.record("s", [event("user", prompt)]);
        let add = json!({"op": "add", "text": fact, "quote": "our heron sleeps in the cellar"});
        host.replies(&[&add.to_string()]);
        assert_eq!(
            host.job(|ws, job| api::curate(ws, job, true)).unwrap()["added"],
            1
        );
        forget(&host, &id_of(named), true);
        assert_eq!(host.holding("heron"), [""; 0]);
        assert_eq!(finds(&host, "fix the map"), named == fact);
    }
}

#[test]
fn earlier_values_go_with_a_fact_and_later_ones_stay() {
    for (named, left) in [(2, 0), (1, 1), (0, 2)] {
        let host = Memory::new();
        let streets = ["Larch Street", "Quay Road", "Mill Lane"];
        let mut ids = vec![host.remember("She lives in Larch Street")];
        for street in &streets[1..] {
            host.wait(60);
            ids.push(replace(
                &host,
                &format!("She lives in {street}"),
                ids.last().unwrap(),
            ));
        }
        forget(&host, &ids[named], true);
        let held = streets
            .iter()
            .filter(|street| !host.holding(street).is_empty());
        assert_eq!(held.copied().collect::<Vec<_>>(), streets[3 - left..]);
        assert_eq!(host.context().contains("Mill Lane"), left > 0);
        assert!(!host.context().contains("Quay Road"));
    }
}

#[test]
fn a_value_goes_from_every_file_and_all_else_stays() {
    let value = "osprey-\"blue\"-lantern-wharf";
    let host = Memory::new();
    let old = host.remember(&format!("The door opens with {value} on weekdays"));
    let id = replace(
        &host,
        &format!("The door opens with {value} on Mondays"),
        &old,
    );
    host.call(|ws| api::pin(ws, &id, true)).unwrap();
    host.write(
        "MEMORY.md",
        format!("# Doors {value}\r\n\r\n* Say {value}, twice\r\n"),
    );
    host.write(NOW, format!("x {value}\n"));
    host.write("state/other.json", json!({"told": [value]}).to_string());
    let long = format!("{} {value}", "knock ".repeat(14).trim());
    host.record(
        "s",
        [json!({"kind": "tool", "text": long, "detail": value, "branch": value})],
    );
    flush(&host, "s");
    host.compress(false);
    host.compact();
    assert!(finds(&host, "osprey"));
    let dry = forget_many(&host, json!({"value": value, "dry_run": true})).unwrap();
    let report = forget_many(&host, json!({"value": value})).unwrap();
    assert!(!format!("{dry}{report}").contains("osprey"));
    assert_eq!(host.holding("osprey"), [""; 0]);
    assert_eq!(
        host.text("MEMORY.md"),
        "# Doors [purged]\r\n\r\n* Say [purged], twice\r\n"
    );
    let facts = host.call(|ws| api::list(ws, "")).unwrap()["items"].clone();
    let told = |fact: &Value| {
        (
            fact["text"].as_str().unwrap().to_owned(),
            fact["pinned"] == true,
        )
    };
    let facts: Vec<_> = facts.as_array().unwrap().iter().map(told).collect();
    assert!(
        facts.contains(&("The door opens with [purged] on Mondays".into(), true)),
        "{facts:?}"
    );
    assert!(facts.iter().all(|(text, _)| !text.contains("weekdays")));
    assert_eq!(problems(&host, false), []);
    assert_eq!(host.compress(false)["reason"], "empty");
}

#[test]
fn a_short_value_is_no_part_of_a_longer_word_and_its_file_is_not_summarised_again() {
    let host = Memory::new();
    host.write(NOW, "We use pin 4471, and order 944712 is late.\n");
    host.compress(false);
    forget_many(&host, json!({"value": "4471", "force": true})).unwrap();
    assert!(finds(&host, "pin [purged], and order 944712"));
    assert_eq!(host.compress(false)["reason"], "empty");
}

#[test]
fn a_sweeping_purge_is_refused_and_a_dry_run_tells_what_the_real_one_does() {
    let host = Memory::new();
    for session in 0..30 {
        host.record(
            &format!("s{session}"),
            [event("user", "commit"), event("user", "then commit it")],
        );
    }
    let before = host.durable();
    let id = id_of("commit");
    for request in [
        json!({"ids": [id], "purge": true}),
        json!({"value": "commit"}),
    ] {
        let refusal = forget_many(&host, request).unwrap_err();
        assert!(refusal.kind == ErrorKind::Limit && refusal.message.contains("--force"));
    }
    assert!(host.call(|ws| api::forget(ws, &id, true)).is_err());
    let dry = forget_many(&host, json!({"ids": [id], "purge": true, "dry_run": true})).unwrap();
    assert_eq!(
        (&dry["sweeping"], &dry["count"]),
        (&json!(true), &json!(30))
    );
    assert_eq!(
        (&dry["items"][0]["text"], &dry["left"][0]["text"]),
        (&json!("commit"), &json!("then commit it"))
    );
    assert_eq!(host.durable(), before);
    let done = forget_many(&host, json!({"ids": [id], "purge": true, "force": true})).unwrap();
    assert_eq!(
        (&done["files"], &done["count"]),
        (&dry["files"], &dry["count"])
    );
    assert_eq!(done["items"][0]["text"], Value::Null);
    let holding = host.holding("then commit it").into_iter();
    assert_eq!(holding.filter(|it| it.starts_with("sessions/")).count(), 30);
}

#[test]
fn a_torn_line_and_a_copy_that_was_set_aside_lose_it_too() {
    let host = Memory::new();
    let text = "The heron keeps the spare key under the mat";
    let id = host.remember(text);
    let torn = format!(r#"{{"kind":"user","text":"{}"#, &text[..25]);
    host.write("sessions/s.jsonl", &torn);
    problems(&host, true);
    host.write("sessions/t.jsonl", &torn);
    forget(&host, &id, true);
    assert_eq!(host.holding("heron"), [""; 0]);
}

/// Builds a clone that has said the fact in a session, and the log after a teammate purged it.
fn purged_by_a_teammate(fact: &str) -> (Memory, String) {
    let mine = Memory::new();
    mine.remember("Coupons are upper case");
    mine.record(
        "s",
        [
            event("user", &format!("Fix the basket. {fact}.")),
            event("assistant", &format!("I noted \"{fact}\" for later.")),
        ],
    );
    let id = mine.remember(fact);
    flush(&mine, "s");
    mine.job(api::maintain).unwrap();
    assert!(mine.context().contains("larch"));
    let theirs = Memory::new();
    theirs.write(LOG, mine.text(LOG));
    theirs.wait(60);
    forget(&theirs, &id, true);
    mine.wait(120);
    (mine, theirs.text(LOG))
}

#[test]
fn a_teammates_purge_hides_my_copies_at_once_and_maintain_erases_them() {
    for fact in [
        "Always use the larch-2 database on staging",
        "Staging has moved. It is on larch-2 now",
    ] {
        let (mine, log) = purged_by_a_teammate(fact);
        assert!(!log.contains("larch"));
        mine.write(LOG, &log);
        if fact.starts_with("Always") {
            assert!(
                !mine
                    .context_for("", json!({"session": "s"}))
                    .contains("larch")
            );
        }
        assert!(
            problems(&mine, false).contains(&(ProblemKind::PurgedText, "sessions/s.jsonl".into()))
        );
        mine.job(api::maintain).unwrap();
        assert_eq!(mine.holding("larch"), [""; 0], "{fact}");
        assert_eq!((mine.text(LOG), problems(&mine, false)), (log, vec![]));
        assert!(finds(&mine, "Fix the basket") && finds(&mine, "for later"));
    }
}

#[test]
fn doctor_leaves_old_sessions_to_maintain_and_names_those_that_it_could_not_clear() {
    let fact = "The staging database is larch-2";
    let mine = Memory::new();
    mine.record(
        "old",
        (0..40).map(|n| event("assistant", &format!("Step {n} is done. {fact}."))),
    );
    mine.wait(60);
    mine.record("new", [event("user", "Fix the basket")]);
    let padded = mine
        .text("sessions/new.jsonl")
        .replace('\n', &format!("{}\n", " ".repeat(1 << 19)));
    mine.write("sessions/new.jsonl", padded.repeat(33));
    let theirs = Memory::new();
    theirs.wait(120);
    forget(&theirs, &theirs.remember(fact), true);
    mine.wait(120);
    mine.write(LOG, theirs.text(LOG));

    let warnings = api::report(&api::doctor(&mine, "", false).unwrap()).to_string();
    assert!(warnings.contains("older sessions"), "{warnings:?}");
    assert_eq!(problems(&mine, false), []);
    mine.job(api::maintain).unwrap();
    assert!(
        problems(&mine, true).contains(&(ProblemKind::PurgedText, "sessions/old.jsonl".into()))
    );
    assert_eq!(mine.holding("larch"), [""; 0]);
}

#[test]
fn what_i_say_after_a_teammates_purge_stays() {
    let fact = "The staging database is larch-2";
    let (mine, log) = purged_by_a_teammate(fact);
    mine.record("later", [event("assistant", &format!("I looked. {fact}."))]);
    mine.write(LOG, log);
    mine.job(api::maintain).unwrap();
    assert!(finds(&mine, fact) && !mine.text("sessions/s.jsonl").contains("larch"));
}

#[test]
fn doctor_finds_what_a_merge_brought_back_and_only_its_fix_edits_what_git_has() {
    let text = "She lives at 12 Larch Street";
    for request in [
        json!({"ids": [id_of(text)], "purge": true}),
        json!({"value": "12 Larch Street"}),
    ] {
        let host = Memory::new();
        host.remember(text);
        let notes = format!("- Keep me\n- {text}\n");
        host.write("MEMORY.md", &notes);
        let old_log = host.text(LOG);
        host.wait(60);
        forget_many(&host, request).unwrap();
        host.write(LOG, host.text(LOG) + &old_log);
        host.write("MEMORY.md", &notes);
        let merged = host.text(LOG);
        assert!(
            host.job(api::maintain).unwrap()["warnings"]
                .to_string()
                .contains("doctor --fix")
        );
        assert_eq!((host.text(LOG), host.text("MEMORY.md")), (merged, notes));
        assert!(!finds(&host, "Larch") && !host.context().contains("Larch"));
        let mut found = problems(&host, true);
        found.sort_by(|a, b| a.1.cmp(&b.1));
        assert_eq!(
            found,
            ["MEMORY.md", LOG].map(|path| (ProblemKind::PurgedText, path.to_owned()))
        );
        assert_eq!(
            (host.holding("Larch"), problems(&host, false)),
            (vec![], vec![])
        );
        assert_eq!(host.text("MEMORY.md"), "- Keep me\n");
    }
}

#[test]
fn a_copy_is_a_whole_statement() {
    let wording = copies::wording("Use `pnpm`.");
    for (text, as_sentence, as_quotation) in [
        ("Fine. use **pnpm**! Go", true, true),
        ("- Use pnpm\n- Go", true, true),
        ("Remember that use\n  pnpm", true, true),
        ("好。Use pnpm。好", true, true),
        ("He said \"Use pnpm\" twice", false, true),
        ("The rule: use pnpm", false, true),
        ("Never use pnpm", false, false),
        ("We do not\nuse pnpm", false, false),
        ("Use pnpm\nfor scripts only", false, false),
        ("Use pnpm?", false, false),
        ("Use pnpm.js", false, false),
        ("Use pnpm's store", false, false),
    ] {
        let has = |bounds| !Searched::new(text).copies(&wording, bounds).is_empty();
        assert_eq!(
            (has(Bounds::Sentence), has(Bounds::Quotation)),
            (as_sentence, as_quotation),
            "{text}"
        );
    }
}

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn any_text_can_be_searched(text in "([aİß。é*'\":.!\\-\r\n ]|note: |a a){0,24}", part in "[aİß。é. ]{0,4}") {
        let mut found = copies::copies_by_id(&Scope::SHARED, &text, Bounds::Quotation, 3, |_, _| true);
        for bounds in [Bounds::Sentence, Bounds::Quotation, Bounds::Words] {
            found.extend(Searched::new(&text).copies(&copies::wording(&part), bounds));
        }
        prop_assert!(found.iter().all(|range| text.get(range.clone()).is_some()));
        prop_assert!(copies::replaced(&text, found, "").len() <= text.len());
    }
}
