//! What a prompt gets.

use serde_json::json;

use super::{CHANGELOG, converse, hook, hook_of, injected, prompt, shop, start};
use crate::tests::support::api;
use crate::tests::support::{Memory, event};

#[test]
fn a_prompt_gets_the_settled_word_of_the_session_that_bears_on_it() {
    let text = prompt(&shop(), "now", CHANGELOG);
    let lines: Vec<&str> = text.lines().collect();
    assert_eq!(lines.len(), 4, "{text}");
    assert!(
        lines[2].starts_with("- 2026-03-14, session format: Asked \"We need a changelog."),
        "{text}"
    );
    assert!(text.contains("The user said: \"No, group the changelog entries under Added and Fixed, with ISO dates.\" (#P-"), "{text}");
    assert!(
        text.contains("The agent said: \"The changelog now groups")
            && !text.contains("one paragraph"),
        "{text}"
    );
}

#[test]
fn small_talk_and_other_subjects_get_nothing() {
    let host = shop();
    converse(
        &host,
        "chat",
        &[
            "ok, go ahead and run the tests",
            "The tests pass.",
            "thanks, that looks good",
        ],
    );
    let prompts = [
        "yes",
        "ok, go ahead",
        "run the tests",
        "thanks, that looks good",
        "How do tides work?",
        "Is a whole chicken enough for six guests at dinner?",
        "",
        "🙂",
    ];
    for (number, text) in prompts.into_iter().enumerate() {
        assert_eq!(prompt(&host, &format!("s{number}"), text), "", "{text}");
    }
}

#[test]
fn a_prompt_that_only_takes_up_the_agents_words_gets_no_earlier_work() {
    for (reply, is_told) in [
        ("The till is mended.", true),
        ("Shall I group the changelog entries by ISO dates?", false),
    ] {
        let host = shop();
        converse(&host, "now", &["Mend the till", reply]);
        let text = prompt(&host, "now", "Group the changelog entries by ISO dates");
        assert_eq!(text.contains("session format"), is_told, "{text}");
    }
}

#[test]
fn a_sessions_files_are_named_only_at_the_prompt_that_sets_the_task() {
    for is_opening in [true, false] {
        let host = shop();
        host.record("format", [event("file", "NEWS.md")]);
        if !is_opening {
            converse(&host, "now", &["Mend the till", "The till is mended."]);
        }
        let text = prompt(&host, "now", "Group the changelog entries by ISO dates");
        assert!(text.contains("session format"), "{text}");
        assert_eq!(text.contains("Changed NEWS.md"), is_opening, "{text}");
    }
}

#[test]
fn of_words_on_the_way_to_a_tool_only_the_finding_is_quoted() {
    let host = shop();
    let cause = "The root cause was a stale voucher cache.";
    let said = format!("{cause} Now mend the voucher cache expiry in the kiosk.");
    let events = [
        event("user", "Look into the ticket"),
        event("assistant", &said),
        event("file", "src/kiosk.rs"),
    ];
    host.record("cache", events);
    let text = prompt(&host, "now", "The kiosk has a stale voucher cache expiry");
    assert!(text.contains(&format!("said: \"{cause}\"")), "{text}");
}

#[test]
fn a_session_is_never_told_its_own_words() {
    let host = shop();
    assert_eq!(prompt(&host, "format", CHANGELOG), "");
}

#[test]
fn the_later_decision_comes_before_the_one_that_it_overruled() {
    let host = shop();
    converse(
        &host,
        "first",
        &[
            "Refunds after the voucher expires confuse customers. Settle the refund window for vouchers.",
            "A voucher refund is allowed within a window of 14 days, counted in the ledger from dispatch by the warehouse.",
            "Good. The warehouse ledger holds dispatch, so customers see the refund window there.",
        ],
    );
    converse(
        &host,
        "second",
        &[
            "The warehouse ledger is late with dispatch, so count the window from delivery.",
            "The window for a refund now runs from delivery, and no longer from dispatch in the warehouse ledger.",
        ],
    );
    let text = prompt(
        &host,
        "now",
        "Customers cannot get a refund for a voucher that expires",
    );
    let place = |words: &str| {
        text.find(words)
            .unwrap_or_else(|| panic!("no {words} in {text}"))
    };
    assert!(place("session second") < place("session first"));
    assert!(place("from delivery") < place("session first"));
}

#[test]
fn a_fact_that_the_briefing_had_no_room_for_arrives_once_and_one_that_it_had_never() {
    let host = Memory::with_config("[context]\nbudget_bytes = 300\n");
    host.remember("Invoices are archived in the bucket called ledger-cold after ninety days");
    host.wait(60);
    host.remember("Always sign webhooks with the rotating key from the vault");
    let briefing = start(&host, "now", "startup");
    assert!(
        briefing.contains("webhooks") && !briefing.contains("Invoices"),
        "{briefing}"
    );
    assert_eq!(prompt(&host, "now", "How do we sign webhooks?"), "");
    let text = prompt(&host, "now", "Where are old invoices archived?");
    assert!(text.contains("- Invoices are archived in the bucket called ledger-cold after ninety days (user, 2026-03-14, #P-"), "{text}");
    assert_eq!(
        prompt(&host, "now", "Which bucket has the archived invoices?"),
        ""
    );
}

#[test]
fn what_was_forgotten_or_replaced_does_not_arrive() {
    let host = Memory::new();
    let old = host.remember("The staging database is called heron");
    host.call(|ws| {
        api::remember(
            ws,
            "The staging database is called osprey",
            None,
            Some(&old),
        )
    })
    .unwrap();
    let gone = host.remember("The staging database listens on port 6543");
    host.call(|ws| api::forget(ws, &gone, false)).unwrap();
    let text = prompt(&host, "now", "Connect to the staging database");
    assert!(
        text.contains("osprey") && !text.contains("heron") && !text.contains("6543"),
        "{text}"
    );
}

#[test]
fn one_users_sessions_never_reach_another() {
    let host = Memory::new();
    let events = format!(
        "{}\n{}",
        event("user", "Group the changelog entries of a release by team."),
        event("assistant", "The changelog entries are grouped by team.")
    );
    crate::tests::support::call_as(&host, r#"{"user": "ann"}"#, |ws| {
        api::record(ws, "hers", events.as_bytes())
    })
    .unwrap();
    let request = json!({"session": "now", "moment": "prompt", "query": CHANGELOG});
    assert_eq!(host.context_for(r#"{"user": "bob"}"#, request.clone()), "");
    assert!(
        host.context_for(r#"{"user": "ann"}"#, request)
            .contains("by team")
    );
}

#[test]
fn a_prompt_that_a_program_sent_gets_nothing() {
    let fields = json!({"prompt": CHANGELOG, "agent_id": "a1", "agent_type": "writer"});
    assert_eq!(hook(&shop(), "now", "UserPromptSubmit", fields), "");
}

#[test]
fn a_note_keeps_to_its_size_by_leaving_out_whole_parts() {
    let host = shop();
    let whole = prompt(&host, "whole", CHANGELOG);
    for bytes in (0..whole.len()).step_by(37) {
        let request = json!({"session": format!("s{bytes}"), "moment": "prompt", "query": CHANGELOG, "budget": bytes});
        let text = host.context_for("{}", request);
        assert!(text.len() <= bytes && !text.contains("..."), "{text}");
    }
}

#[test]
fn a_hook_builds_no_index_and_asks_for_maintain_to_do_it() {
    let host = shop();
    let filler = (0..3000).map(|number| {
        event(
            "assistant",
            &format!("Parcel {number} left the depot on time and was scanned"),
        )
    });
    host.record(
        "long",
        filler.chain([event(
            "assistant",
            "The zeppelin courier needs a customs waiver for every zeppelin flight.",
        )]),
    );
    host.wait(60);
    let ask = |session| {
        hook_of(
            &host,
            "claude-code",
            session,
            "UserPromptSubmit",
            json!({"prompt": "Does the zeppelin courier need a customs waiver?"}),
        )
    };
    let before = ask("first");
    assert!(before["maintain"] == true && injected(&before).is_empty());
    assert!(
        !host
            .files
            .borrow()
            .keys()
            .any(|path| path.starts_with("cache/search"))
    );
    assert!(prompt(&host, "second", CHANGELOG).contains("ISO"));

    host.job(api::maintain).unwrap();
    let after = ask("third");
    assert!(
        after["maintain"] == false && injected(&after).contains("every zeppelin flight"),
        "{after}"
    );
}
