//! For a host that passes its whole history, each request begins with the one before.

use serde_json::{Value, json};

use super::shapes::{Shape, awaits_reply};
use super::{list, reads, text, try_fit, turn};
use crate::tests::support::api;
use crate::tests::support::{Memory, job_as};

const SHAPE: Shape = Shape::Anthropic;
const DOOR: &str = "The door code of the harbour depot is 4471.";

fn send(host: &Memory, history: &[Value]) -> Value {
    try_fit(
        host,
        &json!(history),
        &json!({"budget": 3000, "context": {}}),
    )
    .unwrap()
}

fn has_thinking(report: &Value) -> bool {
    report["messages"].to_string().contains("\"thinking\"")
}

#[test]
fn the_briefing_the_recall_and_the_cut_are_repeated_while_memory_changes() {
    let host = Memory::new();
    host.remember("Parcels leave on Mondays.");
    host.record(
        "earlier",
        [
            SHAPE.user("Help me to plan the week of the drivers."),
            SHAPE.agent("Hello"),
            SHAPE.user(DOOR),
            SHAPE.agent("Noted."),
        ],
    );
    let asked = [
        SHAPE.user("What is the door code?"),
        SHAPE.agent("I will see."),
        SHAPE.user("And the door code, again?"),
    ];
    let turns = (0..40).flat_map(|number| turn(number, SHAPE));
    let history: Vec<Value> = asked
        .into_iter()
        .chain([SHAPE.agent("There.")])
        .chain(turns)
        .collect();
    let mut last = send(&host, &history[..1]);
    assert!(last["briefing"].as_str().unwrap().contains("Mondays"));
    assert!(text(&last["messages"][0]).contains(DOOR), "{last}");
    assert_eq!(
        text(&send(&host, &history[..3])["messages"])
            .matches(DOOR)
            .count(),
        1
    );
    let (mut compactions, mut thoughts) = (0, 0);
    for end in (3..=history.len()).filter(|end| awaits_reply(&history[end - 1])) {
        host.remember(&format!("Depot {end} has a new door code."));
        let report = send(&host, &history[..end]);
        assert_eq!(report["briefing"], last["briefing"]);
        if report["compacted"] == true {
            compactions += 1;
            assert!(!has_thinking(&report));
        } else {
            assert!(list(&report).starts_with(&list(&last)), "{last}\n{report}");
            thoughts += usize::from(has_thinking(&report));
        }
        assert_eq!(send(&host, &history[..end])["messages"], report["messages"]);
        last = report;
    }
    assert!(
        (2..15).contains(&compactions) && thoughts > 30,
        "{compactions} {thoughts}"
    );
}

#[test]
fn what_is_forgotten_leaves_the_prompt_and_takes_the_thinking_with_it() {
    for purge in [false, true] {
        let host = Memory::new();
        let id = host.remember(DOOR);
        let mut history = vec![SHAPE.user("Read the plans.")];
        assert!(send(&host, &history).to_string().contains("4471"));
        history.extend(reads(1, SHAPE));
        assert!(has_thinking(&send(&host, &history)));

        host.call(|ws| api::forget(ws, &id, purge)).unwrap();
        assert_eq!(host.holding("4471").is_empty(), purge);
        let report = send(&host, &history);
        assert!(
            !report.to_string().contains("4471") && !has_thinking(&report),
            "{report}"
        );
        history.extend(SHAPE.call("next", "look_up", &json!({}), "Open."));
        let next = send(&host, &history);
        assert!(list(&next).starts_with(&list(&report)) && has_thinking(&next));
    }
}

#[test]
fn a_purge_of_a_shared_fact_reaches_what_a_user_was_sent() {
    let host = Memory::new();
    let id = host.remember(DOOR);
    let messages = json!([SHAPE.user("Hello")]).to_string();
    let report = job_as(&host, r#"{"user": "ann"}"#, |ws, job| {
        api::compact_messages(ws, job, "chat", &messages, r#"{"context": {}}"#)
    });
    assert!(report.unwrap().to_string().contains("4471"));
    host.call(|ws| api::forget(ws, &id, true)).unwrap();
    assert_eq!(host.holding("4471"), [""; 0]);
}

#[test]
fn a_models_summary_is_asked_for_once() {
    let host = Memory::new();
    host.replies(&["NO_REPLY", "- The agent ruled out the north depots."]);
    let mut history: Vec<Value> = (0..40).flat_map(|number| turn(number, SHAPE)).collect();
    let first = send(&host, &history);
    history.push(SHAPE.user("Thanks."));
    let next = send(&host, &history);
    assert!(
        text(&first["messages"]).contains("north depots") && list(&next).starts_with(&list(&first))
    );
}
