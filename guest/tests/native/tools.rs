//! The agent's tools, and what a briefing says of them.

use serde_json::{Value, json};

use super::support::{Memory, call_as};
use crate::base::error::ErrorKind;
use crate::tests::support::api;

fn call(host: &Memory, options: &str, tool: &str, arguments: Value) -> (String, bool) {
    let arguments = arguments.to_string();
    let report = call_as(host, options, |ws| api::call_tool(ws, tool, &arguments)).unwrap();
    (
        report["text"].as_str().unwrap().to_owned(),
        report["is_error"] == true,
    )
}

fn crowded() -> Memory {
    let host = Memory::new();
    for number in 0..120 {
        host.remember(&format!(
            "The warehouse number {number} takes its deliveries at the gate that faces the river"
        ));
    }
    host
}

#[test]
fn what_a_tool_saves_is_the_agents_word_and_its_users_alone() {
    let host = Memory::new();
    let (ana, ben) = (r#"{"user": "ana"}"#, r#"{"user": "ben"}"#);
    let saved = call(
        &host,
        ana,
        "remember",
        json!({"text": "Parcels go by rail"}),
    );
    assert!(saved.0.starts_with("Remembered as #P-"), "{saved:?}");
    let listed = call(&host, ana, "list", json!({})).0;
    assert!(listed.contains("agent, private\n  Parcels go by rail"));
    let found = call(&host, ben, "recall", json!({"query": "parcels"}));
    assert_eq!(found, ("Nothing found.".to_owned(), false));
    let chosen = call(&host, ben, "recall", json!({"query": "x", "user": "ana"}));
    assert!(chosen.1 && chosen.0.contains("has no argument `user`"));
}

#[test]
fn only_a_mistake_of_the_model_is_an_answer() {
    let host = Memory::new();
    for (tool, arguments, start) in [
        ("recall", json!({}), "invalid-input: `query` is missing"),
        ("recall", json!([1]), "invalid-input: the arguments JSON"),
        ("show", json!({"id": "P-00000000"}), "not-found: no item"),
        ("erase", json!({}), "invalid-input: there is no tool"),
    ] {
        let (text, is_error) = call(&host, "", tool, arguments);
        assert!(is_error && text.starts_with(start), "{text}");
        assert!(!text.contains("memwit "), "{text}");
    }
    let nowhere = call_as(&Memory::default(), "", |ws| api::call_tool(ws, "list", ""));
    assert_eq!(nowhere.unwrap_err().kind, ErrorKind::NoWorkspace);
}

#[test]
fn a_tool_that_was_not_given_is_neither_listed_nor_run() {
    let host = Memory::new();
    let id = host.remember("Parcels go by rail");
    let options = r#"{"tools": ["show", "recall"]}"#;
    let given = api::list_tools(options).unwrap();
    let names: Vec<&str> = given.tools.iter().map(|tool| &*tool.name).collect();
    assert_eq!(names, ["recall", "show"]);
    assert!(given.instructions.contains("recall") && !given.instructions.contains("remember"));
    assert!(call(&host, options, "forget", json!({"id": id})).1);
    assert!(host.context().contains("Parcels go by rail"));
    let misspelt = api::list_tools(r#"{"tools": ["recal"]}"#).unwrap_err();
    assert!(misspelt.message.contains("\"recal\", which is none of"));
}

#[test]
fn a_briefing_mentions_only_the_tools_that_the_agent_has() {
    let host = crowded();
    for (options, recall, remember) in [
        ("{}", false, false),
        (r#"{"tools": []}"#, false, false),
        (r#"{"tools": ["recall"]}"#, true, false),
        (r#"{"tools": ["remember"]}"#, false, true),
        (r#"{"tools": ["show"], "command_line": true}"#, false, false),
    ] {
        let briefing = host.context_for(options, json!({"budget": 2000}));
        assert!(briefing.contains(" more facts"), "{briefing}");
        assert_eq!(briefing.contains("`recall`"), recall, "{options}");
        assert_eq!(briefing.contains("`remember`"), remember, "{options}");
    }
}

#[test]
fn a_model_hears_of_what_was_masked_and_of_the_next_page() {
    let host = crowded();
    let text = format!("The token is ghp_{}", "a1B2c3D4e5F6".repeat(3));
    let (answer, _) = call(&host, "", "remember", json!({ "text": text }));
    assert!(answer.contains("\nWarning: "), "{answer}");
    let (page, _) = call(&host, "", "list", json!({"limit": "1000"}));
    assert!(page.ends_with("121 in all; go on from the cursor 50."));
}

#[test]
fn a_chat_keeps_neither_the_arguments_nor_the_results_of_memwits_tools() {
    let host = Memory::new();
    let mut chat = vec![json!({"role": "user", "content": "Erase it, and look around"})];
    for (name, word) in [("forget", "heron"), ("show", "otter"), ("list", "badger")] {
        let function = json!({"name": name, "arguments": json!({"value": word}).to_string()});
        let call = json!({"id": name, "type": "function", "function": function});
        chat.push(json!({"role": "assistant", "tool_calls": [call]}));
        chat.push(json!({"role": "tool", "tool_call_id": name, "content": format!("{word}s")}));
    }
    let record = |options| {
        let chat = json!(chat).to_string();
        call_as(&host, options, |ws| api::record(ws, "s", chat.as_bytes())).unwrap()["recorded"]
            .take()
    };
    assert_eq!(record(r#"{"tools": ["show"]}"#), 7);
    assert_eq!(record("{}"), 0);
    for (word, files) in [("heron", 0), ("otter", 0), ("badgers", 1)] {
        assert_eq!(host.holding(word).len(), files, "{word}");
    }
}

#[test]
fn a_tools_parameters_are_its_exports_arguments_but_for_a_few_shorthands() {
    let mut others = Vec::new();
    for tool in api::list_tools("").unwrap().tools {
        let signature = memwit_types::json::Signature::of(&tool.name).unwrap();
        let schema: Value = serde_json::from_str(&tool.input_schema).unwrap();
        let names = schema["properties"].as_object().unwrap().keys();
        let unknown = names.filter(|name| signature.shape(name).is_none());
        others.extend(unknown.map(|name| format!("{}.{name}", tool.name)));
    }
    assert_eq!(
        others,
        ["learn.type", "forget.id", "forget.session", "context.agent"]
    );
}

#[test]
fn an_error_quotes_the_callers_text_as_it_was() {
    let name = "`memwit x` --force";
    let (text, _) = call(&Memory::new(), "", name, json!({}));
    let expected = format!("invalid-input: there is no tool {name:?};");
    assert!(text.starts_with(&expected), "{text}");
}
