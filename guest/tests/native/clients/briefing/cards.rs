//! The card of each session, and which cards a briefing shows.

use serde_json::{Value, json};

use super::{DAY, replay_as};
use crate::tests::clients::Claude;
use crate::tests::support::api;
use crate::tests::support::{Memory, event};

fn work(host: &Memory, session: &str, request: &str, branch: &str) {
    host.wait(3_600);
    let asked = json!({"kind": "user", "text": request, "branch": branch, "person": "dev2"});
    host.record(
        session,
        [
            asked,
            event("file", "src/a.rs"),
            event("assistant", "The cart total is rounded."),
        ],
    );
}

fn card_of(transcript: &Claude) -> Value {
    let host = Memory::new();
    replay_as(&host, "s", transcript);
    host.call(|ws| api::show(ws, "s")).unwrap()["card"].clone()
}

#[test]
fn a_card_tells_when_who_where_what_and_how_it_ended() {
    let host = Memory::new();
    work(&host, "monday", "Round the cart total", "rounding");
    host.wait(30 * DAY);
    let line = "- 2026-03-14, rounding, dev2, session monday: Asked \"Round the cart total\". \
        Ended with \"The cart total is rounded.\" Changed src/a.rs.\n";
    assert!(host.context().contains(line), "{}", host.context());
}

#[test]
fn a_request_that_got_no_answer_is_on_the_card_but_a_remark_that_interrupts_is_not() {
    for (before, is_shown) in [("assistant", true), ("tool", false), ("file", false)] {
        let host = Memory::new();
        let events = [
            event("user", "Round the cart total"),
            event(before, "src/cart.rs"),
            event("user", "Look at the basket instead"),
        ];
        host.record("monday", events);
        let told = host.context();
        let last = "Last asked \"Look at the basket instead\"";
        assert_eq!(told.contains(last), is_shown, "{told}");
    }
}

#[test]
fn a_message_that_was_recorded_late_is_not_the_last_request() {
    let host = Memory::new();
    let at = |kind, text, minute| json!({"kind": kind, "text": text, "at": format!("2026-03-13T09:{minute}:00Z")});
    let events = [
        at("user", "Round the cart total", 10),
        at("assistant", "The cart total is rounded.", 30),
        at("user", "Look at the basket instead", 20),
    ];
    host.record("monday", events);
    let told = host.context();
    assert!(
        told.contains("cart total") && !told.contains("basket"),
        "{told}"
    );
}

#[test]
fn this_branch_comes_first_and_neither_pings_nor_subagents_nor_the_future_push_work_out() {
    let host = Memory::new();
    work(&host, "mine", "Move the invoices over", "tax");
    work(&host, "theirs", "Repair the basket total", "main");
    for n in 0..12 {
        host.wait(3_600);
        host.record(
            &format!("ping{n}"),
            [
                event("user", "ping"),
                event("assistant", "All is well at this hour."),
            ],
        );
        host.record(
            &format!("sub{n}"),
            [json!({"kind": "user", "text": "Search the next folder", "parent": "mine", "relayed": true})],
        );
        host.record(
            &format!("odd{n}"),
            [json!({"kind": "file", "text": "x.rs", "at": "2099-01-01T00:00:00Z"})],
        );
    }
    let context = host.context_as(r#"{"branch": "tax"}"#);
    let places =
        ["this branch, dev2, session mine", "session theirs"].map(|part| context.find(part));
    assert!(
        places[0].is_some() && places.is_sorted() && !context.contains("session sub"),
        "{context}"
    );
}

#[test]
fn cards_go_by_the_instant_of_the_work_whatever_the_zone_or_the_day_of_recording() {
    let host = Memory::new();
    let times = [
        ("b", "2025-03-20T00:30:00+08:00"),
        ("c", "2025-03-19T23:30:00-08:00"),
        ("a", "2025-03-17T12:00:00Z"),
    ];
    for (session, at) in times {
        host.record(session, [json!({"kind": "file", "text": "a.rs", "at": at})]);
    }
    let context = host.context();
    let places = [
        "2025-03-20, session c",
        "2025-03-19, session b",
        "2025-03-17, session a",
    ]
    .map(|part| context.find(part));
    assert!(places[0].is_some() && places.is_sorted(), "{context}");
}

#[test]
fn after_compaction_a_session_gets_its_own_work_apart_from_a_parallel_ones() {
    let host = Memory::new();
    work(&host, "left", "Rewrite the CSV exporter", "main");
    work(&host, "right", "Drop the old billing tables", "main");
    host.record(
        "left",
        [event("compaction", "The exporter must quote every field.")],
    );
    host.compress(false);
    let context = host.context_for("{}", json!({"session": "left"}));
    let (others, own) = context.split_once("## This session so far").unwrap();
    assert!(
        others.contains("billing") && !others.contains("exporter"),
        "{context}"
    );
    assert!(
        own.contains("CSV exporter")
            && own.contains("quote every field")
            && !own.contains("billing"),
        "{context}"
    );
}

#[test]
fn a_failure_is_open_until_a_run_that_covers_it_has_finished() {
    let failed = Claude::default()
        .user("Repair the basket")
        .bash("go test ./basket", Err("Exit code 1\n--- FAIL: TestTotal"))
        .edit("basket/total.go");
    let open = json!(["`go test ./basket` failed"]);
    let unfinished = failed.clone().tool(
        "Bash",
        json!({"command": "go test ./basket", "run_in_background": true}),
        Ok("Command running in background with ID: b1"),
    );
    assert_eq!(card_of(&failed)["open"], open);
    assert_eq!(card_of(&unfinished)["open"], open);
    assert_eq!(
        card_of(&failed.clone().bash("go test ./other", Ok("")))["open"],
        open
    );
    assert_eq!(
        card_of(&failed.bash("go test ./...", Ok("")))["open"],
        json!([])
    );
}

#[test]
fn a_sentence_is_told_whole_or_not_at_all() {
    let asked = "Well, pool the billing workers.";
    let said = "Pooling of all the billing workers begins only after the load test passes.";
    let card = |said: &str| card_of(&Claude::default().user(asked).says(said, 900));
    assert_eq!(
        [&card(said)["asked"], &card(said)["outcome"]],
        [asked, said]
    );
    let long = said.replace("all", &"very ".repeat(40));
    assert_eq!(card(&long)["outcome"], Value::Null);
}

#[test]
fn a_failed_try_that_the_agent_answered_for_is_not_shown_as_open() {
    let tried = Claude::default()
        .user("Is there a pull request?")
        .bash("gh pr view", Err("Exit code 1\nnone found"));
    for (transcript, is_open) in [
        (tried.clone(), true),
        (tried.says("The branch has no pull request.", 900), false),
    ] {
        let host = Memory::new();
        replay_as(&host, "s", &transcript);
        assert_eq!(
            host.context().contains("Open then: `gh pr view` failed"),
            is_open
        );
    }
}

#[test]
fn an_old_card_leads_on_a_feature_branch_and_not_on_the_trunk() {
    for (branch, leads) in [("tax", true), ("main", false)] {
        let host = Memory::new();
        work(&host, "old", "Move the invoices over", branch);
        host.wait(30 * DAY);
        work(&host, "new", "Repair the basket total", "basket");
        let context = host.context_as(&json!({"branch": branch}).to_string());
        assert_eq!(
            context.find("session old") < context.find("session new"),
            leads,
            "{context}"
        );
    }
}

#[test]
fn a_failure_is_not_called_open_once_a_fix_has_passed_another_programs_check() {
    let failed = Claude::default()
        .user("Repair the basket")
        .bash("go test ./basket", Err("Exit code 1\n--- FAIL: TestTotal"));
    let fixed = failed.clone().edit("basket/total.go");
    let open = json!(["`go test ./basket` failed"]);
    assert_eq!(card_of(&failed.bash("just check", Ok("")))["open"], open);
    assert_eq!(
        card_of(&fixed.clone().bash("git add -A && ls", Ok("")))["open"],
        open
    );
    assert_eq!(
        card_of(&fixed.bash("just check", Ok("")))["open"],
        json!([])
    );
}

#[test]
fn a_cause_is_noted_and_a_mere_mention_of_one_is_not() {
    for (reply, is_noted) in [
        ("Root cause: the cache was never warmed.", true),
        ("The root cause was a cold cache.", true),
        (
            "The description covers the root cause and the tests.",
            false,
        ),
    ] {
        let card = card_of(&Claude::default().user("Look at the cart.").says(reply, 900));
        assert_eq!(card["decisions"] == json!([reply]), is_noted, "{reply}");
    }
}

#[test]
fn a_card_has_no_remark_from_the_middle_of_the_work() {
    let host = Memory::new();
    let transcript = Claude::default()
        .user("Repair the basket total")
        .edit("basket/total.go")
        .says("The bug was on line 52 alone.", 900)
        .edit("basket/total.go")
        .user("no need to look in that folder");
    replay_as(&host, "s", &transcript);
    let line = "session s: Asked \"Repair the basket total\". Changed basket/total.go.\n";
    assert!(host.context().contains(line), "{}", host.context());
}

#[test]
fn that_the_checks_pass_is_no_outcome() {
    for (reply, is_outcome) in [
        ("All tests pass and lint is clean.", false),
        ("The cart total has a test.", true),
    ] {
        let transcript = Claude::default()
            .user("Test and lint the cart total")
            .edit("src/cart.zz")
            .bash("zork test && zork lint", Ok(""))
            .says(reply, 100);
        assert_eq!(card_of(&transcript).to_string().contains(reply), is_outcome);
    }
}
