//! Recording chat messages, and fitting them into a budget.

use std::collections::BTreeSet;

use proptest::prelude::*;
use serde_json::{Value, json};

use crate::api;
use crate::base::error::Result;
use crate::base::host::{ModelFailure, ModelFailureKind};
use crate::tests::support::{Memory, seeded};

const OPENING: &str = "I'm Ines Okafor, and my order is 48213. I want no emails after six. The budget is 1,250 euros.";

fn said(role: &str, text: &str) -> Value {
    json!({"role": role, "content": text})
}

fn try_fit(host: &Memory, messages: &Value, request: &Value) -> Result<Value> {
    host.job(|ws, job| {
        api::compact_messages(ws, job, "chat", &messages.to_string(), &request.to_string())
    })
}

fn fit(host: &Memory, messages: &[Value], budget: usize) -> Value {
    try_fit(host, &json!(messages), &json!({"budget": budget})).unwrap()
}

fn list(report: &Value) -> Vec<Value> {
    report["messages"].as_array().unwrap().clone()
}

/// Gives a call and its result in one of four shapes.
fn tool_use(shape: usize, id: &str, result: &str) -> Vec<Value> {
    match shape {
        0 => vec![
            json!({"role": "assistant", "content": null, "tool_calls": [{"id": id, "type": "function", "function": {"name": "look_up", "arguments": "{}"}}]}),
            json!({"role": "tool", "tool_call_id": id, "content": result}),
        ],
        1 => vec![
            json!({"role": "assistant", "content": [{"type": "thinking", "thinking": "Hm", "signature": "x"}, {"type": "tool_use", "id": id, "name": "look_up", "input": {}}]}),
            json!({"role": "user", "content": [{"type": "tool_result", "tool_use_id": id, "content": [{"type": "text", "text": result}]}]}),
        ],
        2 => vec![
            json!({"type": "reasoning", "id": format!("r{id}"), "summary": []}),
            json!({"type": "function_call", "id": "item", "call_id": id, "name": "look_up", "arguments": "{}"}),
            json!({"type": "function_call_output", "call_id": id, "output": result}),
        ],
        _ => vec![
            json!({"role": "assistant", "content": [{"type": "tool-call", "toolCallId": id, "toolName": "look_up", "input": {}}]}),
            json!({"role": "tool", "content": [{"type": "tool-result", "toolCallId": id, "toolName": "look_up", "output": {"type": "text", "value": result}}]}),
        ],
    }
}

fn turn(number: usize, shape: usize) -> Vec<Value> {
    let mut messages = vec![said(
        "user",
        &format!("Please check Depot {number} for {number} parcels."),
    )];
    messages.extend(tool_use(
        shape,
        &format!("call{number}x"),
        &format!("Depot {number} is open. ").repeat(8),
    ));
    messages.push(said(
        "assistant",
        &format!("Depot {number} has your parcels, and will send them on."),
    ));
    messages
}

fn stored(host: &Memory) -> Vec<String> {
    let page = host
        .call(|ws| api::read_session(ws, "chat", r#"{"limit": 9999}"#))
        .unwrap();
    let events = page["events"].as_array().unwrap().iter();
    events
        .map(|event| event["text"].as_str().unwrap().to_owned())
        .filter(|text| !text.is_empty())
        .collect()
}

#[test]
fn the_first_turn_survives_ten_compactions_and_every_message_is_recorded_once() {
    for shape in 0..4 {
        let host = Memory::new();
        let system = json!({"role": "system", "content": "You help with parcels.", "cache": true});
        let mut messages = vec![
            system.clone(),
            said("user", "Hi"),
            said("assistant", "Hello."),
            said("user", OPENING),
        ];
        let mut compactions = 0;
        let mut turns = 0;
        while compactions < 10 {
            turns += 1;
            let newest = turn(turns, shape);
            messages.extend(newest.clone());
            let report = fit(&host, &messages, 900);
            compactions += usize::from(report["compacted"] == true);
            assert!(report["tokens"].as_u64().unwrap() <= 900, "{report}");
            assert_eq!(report["warnings"], json!([]));
            messages = list(&report);
            assert!(
                messages[0] == system && messages.ends_with(&newest),
                "{report}"
            );
        }
        let summary = messages[1]["content"].as_str().unwrap();
        for kept in ["Ines Okafor", "48213", "no emails after six", "1,250 euros"] {
            assert!(summary.contains(kept), "{summary}");
        }
        assert!(summary.contains("has your parcels"), "{summary}");
        assert!(turns >= 20, "each compaction leaves room for more turns");
        assert_eq!(
            json!(messages)
                .to_string()
                .matches("The conversation so far")
                .count(),
            1
        );
        let stored = stored(&host);
        assert_eq!(stored.len(), 3 + 4 * turns, "{stored:?}");
        assert_eq!(
            host.call(api::list_flushes).unwrap()["flushes"]
                .as_array()
                .unwrap()
                .len(),
            10
        );
        assert_eq!(fit(&host, &messages, 900)["messages"], json!(messages));
    }
}

proptest! {
    #![proptest_config(seeded(40))]
    #[test]
    fn no_call_is_parted_from_its_result(shape in 0..4usize, calls in prop::collection::vec(0..9usize, 1..6), budget in 100..1500usize) {
        let mut messages = vec![said("system", "Be brief.")];
        for (number, count) in calls.iter().enumerate() {
            messages.push(said("user", &format!("Count the stock of Depot {number}.")));
            for call in 0..*count {
                messages.extend(tool_use(shape, &format!("call{number}n{call}x"), &"Seven crates. ".repeat(12)));
            }
        }
        let report = fit(&Memory::new(), &messages, budget);
        let kept = list(&report);
        let text = json!(kept).to_string();
        let ids: BTreeSet<&str> = text.split('"').filter(|word| word.starts_with("call") && word.ends_with('x')).collect();
        for id in ids {
            prop_assert_eq!(text.matches(&format!("\"{id}\"")).count(), 2);
            prop_assert_eq!(text.contains(&format!("\"r{id}\"")), shape == 2);
        }
        prop_assert_eq!(kept.last(), messages.last());
        let is_warned = !report["warnings"].as_array().unwrap().is_empty();
        prop_assert_eq!(report["tokens"].as_u64().unwrap() > budget as u64, is_warned);
        let request = format!("Depot {}.", calls.len() - 1);
        prop_assert!(budget < 400 || (!is_warned && text.contains(&request)), "{}", report);
    }
}

#[test]
fn record_takes_the_whole_history_or_only_what_is_new() {
    let host = Memory::new();
    let history = [
        said("system", "Be brief."),
        said("user", "Ready?"),
        said("assistant", "Yes"),
        said("user", "Go on"),
        said("assistant", "One"),
    ];
    assert_eq!(host.record("chat", history[..3].to_vec())["recorded"], 2);
    let again = host.record("chat", history.clone());
    assert_eq!([&again["recorded"], &again["skipped"]], [2, 2]);
    host.record("chat", [said("user", "Go on"), said("assistant", "Two")]);
    assert_eq!(
        stored(&host),
        ["Ready?", "Yes", "Go on", "One", "Go on", "Two"]
    );

    // The caller has a reply written anew, and goes on from that one.
    let mut branch = [&history[..4], &[said("assistant", "Uno")]].concat();
    assert_eq!(host.record("chat", branch.clone())["recorded"], 1);
    branch.push(said("user", "Thanks"));
    assert_eq!(host.record("chat", branch)["recorded"], 1);
    let page = host
        .call(|ws| api::read_session(ws, "chat", r#"{"as": "messages", "limit": 2}"#))
        .unwrap();
    assert_eq!(page["messages"], json!(history[1..3]));

    let exchange = [said("user", "yes"), said("assistant", "ok")];
    for _ in 0..3 {
        assert_eq!(host.record("chat", exchange.clone())["recorded"], 2);
    }
    assert_eq!(
        host.record("chat", [json!({"type": "item_reference", "id": "a"})])["recorded"],
        0
    );
}

#[test]
fn a_purged_message_is_not_recorded_again_or_summed_up() {
    let host = Memory::new();
    let secret = "My neighbour Theo owes me 300 euros for the fence.";
    let mut messages = vec![said("user", secret), said("assistant", "Noted.")];
    fit(&host, &messages, 900);
    let id = host
        .call(|ws| Ok(json!({"id": ws.scope.id(secret)})))
        .unwrap();
    host.call(|ws| api::forget(ws, id["id"].as_str().unwrap(), true))
        .unwrap();
    messages.extend((1..12).flat_map(|number| turn(number, 0)));
    let report = fit(&host, &messages, 900);
    assert!(report["compacted"] == true && !report.to_string().contains("Theo"));
    assert_eq!(host.holding("Theo"), [""; 0]);
}

#[test]
fn a_model_retells_the_rest_and_its_failure_costs_nothing() {
    let mut messages = vec![said("user", OPENING)];
    messages.extend((1..12).flat_map(|number| turn(number, 1)));
    let host = Memory::new();
    host.replies(&["NO_REPLY", "- The agent found parcels in eight depots."]);
    let summary = fit(&host, &messages, 900)["summary"].to_string();
    assert!(
        summary.contains("in eight depots") && summary.contains("48213"),
        "{summary}"
    );

    let host = Memory::new();
    for _ in 0..2 {
        host.script(|_, _| {
            Err(ModelFailure {
                kind: ModelFailureKind::Timeout,
                message: "too slow".into(),
            })
        });
    }
    let report = fit(&host, &messages, 900);
    assert!(report["summary"].to_string().contains("48213") && report.get("error").is_none());
    assert!(
        report["warnings"].to_string().contains("without the model"),
        "{report}"
    );
}

#[test]
fn a_wrong_list_is_refused_and_nothing_is_recorded() {
    let host = Memory::new();
    let before = host.durable();
    for (messages, request, cause) in [
        (json!([said("user", "Hi")]), json!({}), "budget"),
        (
            json!({"role": "user"}),
            json!({"budget": 9}),
            "one JSON array",
        ),
        (
            json!([said("user", "Hi"), said("robot", "Hi")]),
            json!({"budget": 9}),
            "message 2",
        ),
        (json!([{"content": "Hi"}]), json!({"budget": 9}), "\"role\""),
    ] {
        let error = try_fit(&host, &messages, &request).unwrap_err();
        assert!(error.message.contains(cause), "{}", error.message);
    }
    assert_eq!(host.durable(), before);
}
