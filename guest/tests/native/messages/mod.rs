//! Recording chat messages, and fitting them into a budget.

mod ledger;
mod shapes;
mod stable;
mod valid;

use serde_json::{Value, json};
use shapes::Shape;

use crate::base::error::Result;
use crate::base::host::{ModelFailure, ModelFailureKind};
use crate::tests::support::Memory;
use crate::tests::support::api;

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

/// A turn of about 200 tokens.
fn turn(number: usize, shape: Shape) -> Vec<Value> {
    let mut messages = vec![shape.user(&format!("Is Depot {number} open?"))];
    let result = format!("Depot {number} is open. ").repeat(20);
    messages.extend(shape.call(&format!("call{number}"), "look_up", &json!({}), &result));
    messages.push(shape.agent(&format!("Depot {number} has your parcels.")));
    messages
}

/// Calls that only look, of about 700 tokens each.
fn reads(count: usize, shape: Shape) -> Vec<Value> {
    let read = |number: usize| {
        let text = format!("fn part_{number}() {{}}\n").repeat(120);
        let path = json!({"path": format!("src/part{number}.rs")});
        shape.call(&format!("read{number}"), "read_file", &path, &text)
    };
    (0..count).flat_map(read).collect()
}

/// Compacts before each reply and goes on with what comes back, as a host does.
fn live(host: &Memory, messages: &[Value], budget: usize) -> Vec<Value> {
    let mut kept = Vec::new();
    for message in messages {
        kept.push(message.clone());
        if shapes::awaits_reply(message) {
            kept = list(&fit(host, &kept, budget));
        }
    }
    kept
}

/// All the strings in a value, one a line.
fn text(value: &Value) -> String {
    match value {
        Value::String(text) => format!("{text}\n"),
        Value::Array(values) => values.iter().map(text).collect(),
        Value::Object(fields) => fields.values().map(text).collect(),
        _ => String::new(),
    }
}

fn stored(host: &Memory) -> Vec<String> {
    let page = host
        .call(|ws| api::read_session(ws, "chat", r#"{"limit": 9999}"#))
        .unwrap();
    let events = page["events"].as_array().unwrap().iter();
    events
        .filter(|event| event["kind"] != "cleared")
        .map(|event| event["text"].as_str().unwrap().to_owned())
        .filter(|text| !text.is_empty())
        .collect()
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
    messages.extend((1..22).flat_map(|number| turn(number, Shape::Chat)));
    let report = fit(&host, &messages, 900);
    assert!(report["compacted"] == true && !report.to_string().contains("Theo"));
    assert_eq!(host.holding("Theo"), [""; 0]);
}

#[test]
fn a_model_adds_to_the_ledger_and_its_failure_costs_nothing() {
    let mut messages = vec![said("user", OPENING)];
    messages.extend((1..22).flat_map(|number| turn(number, Shape::Anthropic)));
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
        (
            json!([{"role": "assistant", "content": [{"toolUse": {}}]}]),
            json!({"budget": 9}),
            "toolUse",
        ),
        (
            json!([{"type": "human", "data": {"content": "Hi"}}]),
            json!({"budget": 9}),
            "human",
        ),
        (
            json!([{"role": "user", "parts": [{"type": "text", "text": "Hi"}]}]),
            json!({"budget": 9}),
            "convertToModelMessages",
        ),
    ] {
        let error = try_fit(&host, &messages, &request).unwrap_err();
        assert!(error.message.contains(cause), "{}", error.message);
    }
    assert_eq!(host.durable(), before);
}
