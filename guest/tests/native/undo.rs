//! An undo leaves things as they were, and whatever was forgotten or worked on can be listed.

use serde_json::{Value, json};

use crate::tests::support::{Memory, api, call_as, event};

const DAY: i64 = 86_400;
const RULE: &str = "Always round fines down.";

fn listed(host: &Memory, request: &Value) -> Vec<Value> {
    let listing = host.call(|ws| api::list(ws, &request.to_string())).unwrap();
    listing["items"].as_array().unwrap().clone()
}

fn texts(host: &Memory, request: &Value) -> Vec<Value> {
    Vec::from_iter(listed(host, request).iter().map(|it| it["text"].clone()))
}

fn add(host: &Memory, fact: &Value) -> api::Result<String> {
    let report = host.call(|ws| api::add_fact(ws, &fact.to_string()))?;
    Ok(report["id"].as_str().unwrap().to_owned())
}

/// Makes one change, a day after the last.
fn change(host: &Memory, name: &str, id: &str) {
    host.wait(DAY);
    let ids = json!({"ids": [id]}).to_string();
    let undo = json!({"ids": [id], "undo": true}).to_string();
    let edit = json!({"text": "Round fines up.", "replaces": id});
    match name {
        "edit" => add(host, &edit).map(Value::from),
        "forget" => host.call(|ws| api::forget_many(ws, &ids)),
        "restore" => host.call(|ws| api::restore(ws, &ids)),
        "share" => host.call(|ws| api::share(ws, &ids)),
        "unshare" => host.call(|ws| api::share(ws, &undo)),
        _ => host.call(|ws| api::pin(ws, id, name == "pin")),
    }
    .unwrap();
}

#[test]
fn each_change_is_undone_exactly() {
    let inferred = json!({"origin": "inferred", "session": "monday", "quote": "Round them down."});
    let evidence = json!({"count": 2, "sessions": ["a", "b"], "fades": "2099-01-01T00:00:00Z"});
    let counted = json!({"origin": "counted", "lesson": "trap:1", "evidence": evidence, "triggers": ["round"]});
    let pairs = [
        ["forget", "restore"],
        ["edit", "restore"],
        ["pin", "unpin"],
        ["share", "unshare"],
    ];
    let id = crate::base::id::Id::of(None, RULE).to_string();
    for mut line in [inferred, counted] {
        line["seq"] = json!(1);
        line["id"] = json!(id);
        line["op"] = json!("add");
        line["text"] = json!(RULE);
        line["at"] = json!("2026-01-01T00:00:00Z");
        for start in [&[][..], &["pin"], &["share"], &["share", "pin"]] {
            let host = Memory::new();
            host.write("log/private.jsonl", format!("{line}\n"));
            start.iter().for_each(|name| change(&host, name, &id));
            let before = (listed(&host, &json!({})), host.context());
            for [name, undo] in pairs.iter().filter(|[name, _]| !start.contains(name)) {
                change(&host, name, &id);
                change(&host, undo, &id);
                let after = (listed(&host, &json!({})), host.context());
                assert_eq!(after, before, "{name} after {start:?}");
            }
            let shown = host.call(|ws| api::show(ws, &id)).unwrap();
            assert_eq!(shown["history"][0]["state"], "current", "{start:?}");
        }
    }
}

#[test]
fn a_restored_wording_takes_the_place_of_the_last_for_teammates_too() {
    let host = Memory::new();
    let first = host.remember("The port is 80");
    let second = add(&host, &json!({"text": "The port is 81", "replaces": first})).unwrap();
    add(
        &host,
        &json!({"text": "The port is 82", "replaces": second}),
    )
    .unwrap();
    change(&host, "forget", &first);
    change(&host, "restore", &first);
    let teammate = Memory::new();
    teammate.write("log/memories.jsonl", host.text("log/memories.jsonl"));
    for host in [host, teammate] {
        assert_eq!(texts(&host, &json!({})), ["The port is 80"]);
    }
}

#[test]
fn a_fact_whose_time_ran_out_is_not_called_forgotten() {
    let host = Memory::new();
    let id = add(
        &host,
        &json!({"text": RULE, "expires": "2026-03-20T12:00:00Z"}),
    )
    .unwrap();
    change(&host, "forget", &id);
    host.wait(30 * 86_400);
    let request = json!({"ids": [id]}).to_string();
    let restored = host.call(|ws| api::restore(ws, &request)).unwrap();
    assert!(
        restored["warnings"]
            .to_string()
            .contains("expired on 2026-03-20"),
        "{restored}"
    );
    let error = host.call(|ws| api::show(ws, &id)).unwrap_err();
    assert!(
        error.message.contains("expired on 2026-03-20"),
        "{}",
        error.message
    );
}

#[test]
fn only_new_changes_no_other_fact() {
    let host = Memory::new();
    add(&host, &json!({"text": RULE, "private": true})).unwrap();
    let other = host.remember("Tills run Debian");
    let before = listed(&host, &json!({}));
    for mut fact in [json!({"tags": ["fines"]}), json!({"replaces": other})] {
        fact["text"] = json!(RULE);
        fact["only_new"] = json!(true);
        assert!(add(&host, &fact).unwrap_err().message.contains("already"));
    }
    assert_eq!(listed(&host, &json!({})), before);
}

#[test]
fn what_can_be_restored_is_listed_for_a_person_alone() {
    let host = Memory::new();
    let [forgotten, replaced, purged] =
        ["Tills run Debian", RULE, "The safe is in the cellar"].map(|text| host.remember(text));
    change(&host, "forget", &forgotten);
    change(&host, "edit", &replaced);
    host.call(|ws| api::forget(ws, &purged, true)).unwrap();
    let request = json!({"kind": "forgotten"});
    assert_eq!(texts(&host, &request), ["Tills run Debian"]);
    let agent = r#"{"caller_is_agent": true}"#;
    assert!(call_as(&host, agent, |ws| api::list(ws, &request.to_string())).is_err());
    change(&host, "restore", &forgotten);
    assert!(texts(&host, &request).is_empty());
}

#[test]
fn a_fact_is_found_by_its_id_tag_and_trigger() {
    let host = Memory::new();
    host.remember("Tills run Debian");
    let fact = json!({"text": RULE, "tags": ["Money"], "triggers": ["git push"]});
    let id = add(&host, &fact).unwrap();
    for text in [&id[1..], "#money", "push"] {
        assert_eq!(texts(&host, &json!({"text": text})), [RULE], "{text}");
    }
}

#[test]
fn a_session_is_found_with_no_card_and_by_all_of_its_files() {
    let host = Memory::new();
    host.record("word", [event("user", "deploy")]);
    host.wait(1);
    let files = (0..50).map(|n| event("file", &format!("src/{n}.ts")));
    host.record("wide", files);
    let own = json!({"kind": "file", "text": "src/own.ts", "parent": "wide"});
    host.record("helper", [own]);
    let all = listed(&host, &json!({"kind": "session"}));
    assert_eq!(all.len(), 2);
    assert_eq!(all[1]["card"]["subject"], "Began with \"deploy\"");
    let found = listed(&host, &json!({"kind": "session", "file": "own.ts"}));
    assert_eq!(found, all[..1]);
    let shown = host.call(|ws| api::show(ws, "wide")).unwrap();
    assert_eq!(shown["card"]["files"].as_array().unwrap().len(), 51);
}
