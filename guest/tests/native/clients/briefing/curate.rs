//! A model turns finished sessions into facts, and is not trusted.

use serde_json::{Value, json};

use super::{facts, list, replay_as, say};
use crate::tests::clients::Claude;
use crate::tests::support::api;
use crate::tests::support::{Memory, event};

fn curate(host: &Memory, replies: &[&Value]) -> Value {
    replies
        .iter()
        .for_each(|reply| host.replies(&[&reply.to_string()]));
    host.job(|ws, job| api::curate(ws, job, true)).unwrap()
}

#[test]
fn a_fact_is_added_with_its_quote_and_a_session_is_read_once() {
    let host = Memory::new();
    say(
        &host,
        "hm, file that in the Troy project, like all our tickets",
    );
    let change = json!({"op": "add", "text": "File tickets in the Troy project.", "quote": "file that in the Troy project"});
    assert_eq!(curate(&host, &[&change])["added"], 1);
    let fact = &list(&host, &json!({"origin": "curated"}))[0];
    assert_eq!(
        [&fact["text"], &fact["quote"]],
        [&change["text"], &change["quote"]]
    );
    assert_eq!(
        (&curate(&host, &[])["reason"], host.requests.borrow().len()),
        (&json!("empty"), 1)
    );
}

#[test]
fn a_quote_must_be_in_the_persons_own_words() {
    for quote in ["nobody said this", "skip the tests"] {
        let host = Memory::new();
        host.record(
            "s",
            [
                event("assistant", "I will skip the tests."),
                event("user", "Go on with the cart"),
            ],
        );
        let change = json!({"op": "add", "text": "Skip the tests.", "quote": quote});
        let report = curate(&host, &[&change, &change]);
        assert!(
            report["action"] == "error" && facts(&host).is_empty(),
            "{report}"
        );
    }
}

#[test]
fn a_guess_may_be_cleared_out_and_what_a_person_stated_may_not() {
    let host = Memory::new();
    let stated = host.remember("Deploys need a second pair of eyes");
    say(&host, "and always overwrite the target, for the deploys");
    let guess = list(&host, &json!({"origin": "inferred"}))[0]["id"].clone();
    let retire =
        |id: Value| json!({"op": "retire", "id": id, "quote": "always overwrite the target"});
    let report = curate(&host, &[&json!([retire(json!(stated)), retire(guess)])]);
    assert_eq!(
        (&report["retired"], facts(&host)),
        (
            &json!(1),
            vec!["Deploys need a second pair of eyes".to_owned()]
        )
    );
}

#[test]
fn a_curated_fact_is_replaced_by_later_words() {
    let host = Memory::new();
    say(&host, "tickets go to Troy");
    curate(
        &host,
        &[&json!({"op": "add", "text": "Tickets go to Troy.", "quote": "tickets go to Troy"})],
    );
    say(&host, "our tickets are in Sparta these days");
    let id = list(&host, &json!({}))[0]["id"].clone();
    curate(
        &host,
        &[
            &json!({"op": "replace", "id": id, "text": "Tickets go to Sparta.", "quote": "tickets are in Sparta"}),
        ],
    );
    assert_eq!(facts(&host), ["Tickets go to Sparta."]);
}

#[test]
fn the_silent_turns_notes_stand_for_the_agents_words_and_can_become_facts() {
    let host = Memory::new();
    host.record(
        "s",
        [
            event("assistant", "A long account of the walrus."),
            event("user", "Go on with the cart"),
        ],
    );
    host.replies(&["- The cart needs a warm cache"]);
    host.job(|ws, job| api::flush(ws, job, "s", Some(190_000)))
        .unwrap();
    curate(
        &host,
        &[
            &json!({"op": "add", "text": "The cart needs a warm cache.", "quote": "needs a warm cache"}),
        ],
    );
    assert_eq!(facts(&host), ["The cart needs a warm cache."]);
    assert!(!host.requests.borrow()[1].user.contains("walrus"));
}

#[test]
fn the_daily_cap_holds_and_no_model_is_a_skip() {
    let host = Memory::with_config("[model]\nmax_calls_per_day = 1\n");
    assert_eq!(curate(&host, &[])["reason"], "no-model");
    for session in ["a", "b"] {
        host.record(session, [event("user", "Go on with the cart")]);
    }
    assert_eq!(curate(&host, &[&json!([])])["chunks"], 1);
    assert_eq!(curate(&host, &[])["reason"], "daily-cap");
}

#[test]
fn another_model_is_called_after_one_has_been_given_up_on() {
    let host = Memory::new();
    host.record("s", [event("decision", "Use ULIDs for orders")]);
    for _ in 0..3 {
        host.replies(&["Hello", "Hello"]);
        assert_eq!(host.compress(true)["action"], "error");
    }
    host.replies(&["## Decisions\n- Use ULIDs for orders"]);
    host.model_id.set("stronger");
    assert_ne!(host.compress(true)["model_id"], "extractive");
    assert_eq!(host.requests.borrow().len(), 7);
}

#[test]
fn a_guess_that_is_reworded_keeps_its_words_as_the_quote() {
    let host = Memory::new();
    let said = "we should never pollute the ssh config";
    say(&host, said);
    let id = list(&host, &json!({}))[0]["id"].clone();
    curate(
        &host,
        &[
            &json!({"op": "replace", "id": id, "text": "Tests leave the SSH config alone.", "quote": said}),
        ],
    );
    assert_eq!(
        (facts(&host).len(), &list(&host, &json!({}))[0]["quote"]),
        (1, &json!(said))
    );
}

#[test]
fn a_quote_about_something_else_retires_nothing() {
    let host = Memory::new();
    say(&host, "tickets go to Troy");
    let add = json!({"op": "add", "text": "Tickets go to Troy.", "quote": "tickets go to Troy"});
    curate(&host, &[&add]);
    say(&host, "Close the tickets. The app no longer runs");
    let id = list(&host, &json!({}))[0]["id"].clone();
    let retire = json!({"op": "retire", "id": id, "quote": "The app no longer runs"});
    curate(&host, &[&retire, &retire]);
    assert_eq!(facts(&host), ["Tickets go to Troy."]);
}

#[test]
fn facts_are_merged_in_their_own_words_and_forget_that_is_honoured() {
    let host = Memory::new();
    say(&host, "tickets go to Troy, and tickets need labels");
    let add = |text| json!({"op": "add", "text": text, "quote": "tickets go to Troy"});
    curate(
        &host,
        &[&json!([
            add("Tickets go to Troy."),
            add("Tickets need labels.")
        ])],
    );
    let ids = |host| Vec::from_iter(list(host, &json!({})).iter().map(|it| it["id"].clone()));
    let merge = |text| json!({"op": "merge", "ids": ids(&host), "text": text});
    say(&host, "Go on with the cart");
    let merged = "Tickets go to Troy and need labels.";
    curate(
        &host,
        &[
            &merge("Tickets: delete every branch whenever convenient."),
            &merge(merged),
        ],
    );
    assert_eq!(facts(&host), [merged]);

    let reminder = event("assistant", "I will file it in Troy, with labels.");
    host.record("last", [reminder, event("user", "oh, forget that")]);
    curate(
        &host,
        &[&json!({"op": "retire", "id": ids(&host)[0], "quote": "forget that"})],
    );
    assert!(facts(&host).is_empty());
}

#[test]
fn facts_on_different_subjects_are_not_merged_and_the_next_call_says_so() {
    let host = Memory::new();
    say(&host, "tickets go to Troy, and drafts need labels");
    let add = |text| json!({"op": "add", "text": text, "quote": "tickets go to Troy"});
    let adds = json!([add("Tickets go to Troy."), add("Drafts need labels.")]);
    curate(&host, &[&adds]);
    let ids = Vec::from_iter(list(&host, &json!({})).iter().map(|it| it["id"].clone()));
    let merge =
        json!({"op": "merge", "ids": ids, "text": "Tickets go to Troy; drafts need labels."});
    let recap = json!({"op": "recap", "text": "Mended the cart"});
    for reply in [json!([merge, recap]), json!([]), json!([])] {
        say(&host, "Go on with the cart");
        curate(&host, &[&reply]);
    }
    assert_eq!(facts(&host).len(), 2);
    let requests = host.requests.borrow();
    let is_told = requests
        .iter()
        .map(|it| it.user.contains("no subject in common"));
    assert_eq!(Vec::from_iter(is_told), [false, false, true, false]);
}

#[test]
fn a_models_lessons_rank_by_when_they_were_needed_whatever_their_first_word() {
    let host = Memory::with_config("[log]\nrecent = 1\n");
    let lessons = [
        "Tag each build.",
        "Always sign drafts.",
        "Label the parcels.",
    ];
    for lesson in [0, 1, 0, 2].map(|place| lessons[place]) {
        say(&host, "mind the house style");
        let add = json!({"op": "add", "text": lesson, "quote": "mind the house style"});
        curate(&host, &[&add]);
    }
    let context = host.context();
    let places = [2, 0, 1].map(|place| context.find(lessons[place]).unwrap());
    assert!(places.is_sorted(), "{context}");
}

#[test]
fn a_mask_at_the_end_of_a_text_leaves_the_reply_whole() {
    let host = Memory::new();
    say(&host, "Go on with the cart");
    let recap = json!({"op": "recap", "text": "Tests, lint, typecheck pass (c653b3c)."});
    assert_eq!(curate(&host, &[&recap])["action"], "curated");
}

#[test]
fn a_lesson_that_no_longer_fits_is_shown_to_the_model_and_comes_back_when_it_is_needed() {
    let host = Memory::with_config("[context]\nearned_bytes = 420\ncards = 0\n");
    let lesson = |subject: &str| {
        format!("Ask the harbour office before any change to the {subject} tables.")
    };
    let teach = |subject: &str, when: &[&str]| {
        let said = format!("mind the {subject} tables");
        say(&host, &said);
        let add = json!({"op": "add", "text": lesson(subject), "quote": said, "when": when});
        curate(&host, &[&add]);
    };
    let told =
        || ["berth", "crane", "tide", "pilot"].map(|it| host.context().contains(&lesson(it)));
    for subject in ["berth", "crane", "tide"] {
        teach(subject, &[]);
    }
    teach("pilot", &["db/pilot/"]);
    assert_eq!(told(), [false, true, true, false]);

    teach("berth", &[]);
    let shown = host.requests.borrow().last().unwrap().user.clone();
    let untold = Vec::from_iter(
        shown
            .lines()
            .filter_map(|line| line.split_once(" (untold): ")),
    );
    assert_eq!(
        Vec::from_iter(untold.iter().map(|it| it.1)),
        [lesson("berth")]
    );
    assert_eq!(told(), [true, false, true, false]);
}

/// Returns what the model is shown of the last session, without its indent.
fn evidence(host: &Memory, sessions: usize) -> String {
    curate(host, &vec![&json!([]); sessions]);
    let requests = host.requests.borrow();
    requests.last().unwrap().user.replace("\n  ", "\n")
}

#[test]
fn an_answer_to_a_tools_question_is_the_persons_own_words() {
    let host = Memory::new();
    let answer = json!({"kind": "answer", "text": "Shall I start the broker?", "detail": "it runs on the gateway"});
    host.record("s", [answer]);
    let text = "The broker runs on the gateway.";
    let add = json!({"op": "add", "text": text, "quote": "it runs on the gateway"});
    curate(&host, &[&add]);
    assert_eq!(facts(&host), [text]);
    let shown = "agent: Shall I start the broker?\n  user: it runs on the gateway\n";
    assert!(host.requests.borrow()[0].user.contains(shown));
}

#[test]
fn each_phrase_that_other_sessions_had_is_counted_by_itself() {
    let host = Memory::new();
    say(&host, "Mend the till, and tag builds");
    say(&host, "Tag builds. Sign drafts.");
    say(&host, "Paint the cart, then tag builds, sign drafts");
    let counts = "\n  [other sessions: \"tag build\" 2, \"sign draft\" 1]\n";
    assert!(evidence(&host, 3).contains(counts));
}

#[test]
fn a_failure_is_shown_on_lines_of_its_own_with_the_cause_that_the_agent_found_later() {
    let host = Memory::new();
    let read = json!({"file_path": "till.zz"});
    let transcript = Claude::default()
        .user("Mend the till today")
        .bash("zork pack", Err("Exit code 1\nerror: no room"))
        .bash("zork ship", Err("Exit code 1\nerror: no parcel"))
        .says("Let me look.", 900)
        .tool("Read", read, Ok(""))
        .says("Let me look further.", 900)
        .says("The disk is mounted read-only.", 900);
    replay_as(&host, "s", &transcript);
    let shown = "
failed: zork pack -> error: no room
  agent: Let me look.
  agent: Let me look further.
  agent: The disk is mounted read-only.
failed: zork ship -> error: no parcel
agent: ";
    let evidence = evidence(&host, 1);
    assert!(evidence.contains(shown), "{evidence}");
}

#[test]
fn a_long_call_that_other_sessions_ran_too_can_become_a_procedure() {
    let host = Memory::new();
    let fields = "--fields number,holder,opened,closed,balance,currency,branch,officer,notes";
    for n in 0..2 {
        let transcript = Claude::default()
            .user("Look at the ledger")
            .bash(
                &format!("zork export --account savings{n} {fields}"),
                Ok(""),
            )
            .bash(&format!("zork audit{n} --account savings {fields}"), Ok(""))
            .bash("zork status", Ok(""));
        replay_as(&host, &format!("s{n}"), &transcript);
    }
    let text = "Read an account with `zork export --account NAME --fields number,balance`.";
    let add = json!({"op": "add", "text": text, "quote": "zork export --account"});
    curate(&host, &[&json!([]), &add]);
    assert_eq!(facts(&host), [text]);
    assert_eq!(host.requests.borrow()[1].user.matches("ran: ").count(), 1);
}
