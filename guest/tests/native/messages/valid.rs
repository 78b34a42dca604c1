//! The list always fits, and a provider takes it.

use proptest::prelude::*;
use serde_json::{Value, json};

use super::shapes::{SHAPES, Shape, assert_valid, awaits_reply};
use super::{fit, list, live, reads, said, stored, text, try_fit, turn};
use crate::base::id::citations;
use crate::tests::support::api;
use crate::tests::support::{Memory, seeded};

fn size() -> impl Strategy<Value = usize> {
    prop_oneof![6 => 1..10usize, 3 => 30..200usize, 1 => 2_000..4_000usize]
}

proptest! {
    #![proptest_config(seeded(40))]
    #[test]
    fn every_list_fits_and_is_valid_and_each_message_is_recorded_once(
        shape in prop::sample::select(&SHAPES[..]),
        turns in prop::collection::vec((size(), prop::collection::vec((size(), size()), 0..5)), 1..6),
        budget in 600..4000usize,
        passes_all in any::<bool>(),
    ) {
        let words = |what: &str, count: usize| format!("{what} {}", "seven crates ".repeat(count));
        let mut messages = Vec::new();
        let mut events = 0;
        for (turn, (asked, calls)) in turns.iter().enumerate() {
            messages.extend((turn > 0).then(|| shape.agent(&format!("Done with {turn}."))));
            messages.push(shape.user(&words(&format!("Request{turn}"), *asked)));
            events += 1 + usize::from(turn > 0) + 2 * calls.len();
            for (call, (input, output)) in calls.iter().enumerate() {
                let id = format!("call{turn}n{call}");
                messages.extend(shape.call(&id, "count", &json!({"of": words(&id, *input)}), &words(&id, *output)));
            }
        }
        let host = Memory::new();
        let mut kept = Vec::new();
        for (place, message) in messages.iter().enumerate() {
            kept.push(message.clone());
            if !awaits_reply(message) {
                continue;
            }
            let report = fit(&host, if passes_all { &messages[..=place] } else { &kept }, budget);
            if report["compacted"] == true {
                prop_assert!(!report["messages"].to_string().contains("\"signature\""), "{}", report);
            } else {
                prop_assert_eq!(&list(&report), &kept);
            }
            kept = list(&report);
            assert_valid(&kept, shape);
            let all = text(&report["messages"]);
            prop_assert!(report["tokens"].as_u64().unwrap() <= budget as u64 && all.len() <= 4 * budget, "{}", report);
            prop_assert_eq!(&report["warnings"], &json!([]));
        }
        let all = text(&json!(kept));
        let in_hand = format!("Request{}", turns.len() - 1);
        prop_assert!(all.contains(&in_hand), "{}", all);
        prop_assert_eq!(stored(&host).len(), events, "{:?}", stored(&host));
        for id in citations(&all) {
            prop_assert!(host.call(|ws| api::show(ws, id.as_str())).is_ok(), "{} in {}", id, all);
        }
    }
}

#[test]
fn old_results_are_cleared_before_any_turn_goes_and_show_has_all_of_each() {
    for shape in SHAPES {
        let host = Memory::new();
        let log: String = (0..400)
            .map(|step| format!("step {step} passed\n"))
            .collect();
        let mut messages = vec![shape.user("Find the slow step.")];
        messages.extend(shape.call("log", "read_log", &json!({}), &log));
        messages.extend(reads(8, shape));
        let report = fit(&host, &messages, 6000);
        assert_eq!(report["summary"], Value::Null);
        assert_eq!(report["origins"], json!(Vec::from_iter(0..messages.len())));
        assert_eq!(list(&report).last(), messages.last());
        let all = text(&report["messages"]);
        assert!(
            all.contains("step 0 passed")
                && all.contains("step 399 passed")
                && !all.contains("step 200")
        );
        let shown = host
            .call(|ws| api::show(ws, citations(&all)[0].as_str()))
            .unwrap();
        assert_eq!(
            shown["text"].as_str().unwrap().matches(" passed").count(),
            400
        );
    }
}

#[test]
fn a_paste_beyond_any_event_is_cut_and_no_error() {
    let paste = format!(
        "Sum this up. {} The end.",
        "All work and no play. ".repeat(60_000)
    );
    let report = fit(&Memory::new(), &[said("user", &paste)], 2000);
    let kept = report["messages"][0]["content"].as_str().unwrap();
    assert!(kept.starts_with("Sum this up.") && kept.ends_with("The end.") && kept.len() <= 6000);
}

#[test]
fn every_part_is_counted_and_an_image_as_an_image() {
    let (data, prose) = ("QUJD".repeat(100_000), "The tenant pays. ".repeat(6_000));
    let image = json!({"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": data}});
    let result = |content: Value| json!({"role": "user", "content": [{"type": "tool_result", "tool_use_id": "a", "content": content}]});
    let (picture, long) = (1_000..2_000, 20_000..40_000);
    for (message, expected) in [
        (result(json!([image])), &picture),
        (
            json!({"type": "computer_call_output", "call_id": "a", "output": {"type": "computer_screenshot", "image_url": format!("data:image/png;base64,{data}")}}),
            &picture,
        ),
        (
            json!({"type": "image_generation_call", "id": "a", "result": data}),
            &picture,
        ),
        (
            json!({"role": "user", "parts": [{"inlineData": {"mimeType": "image/png", "data": data}}]}),
            &picture,
        ),
        (
            result(
                json!([{"type": "search_result", "content": [{"type": "text", "text": prose}]}]),
            ),
            &long,
        ),
        (
            json!({"type": "mcp_call", "id": "a", "name": "read", "arguments": "{}", "output": prose}),
            &long,
        ),
        (
            json!({"role": "assistant", "content": [{"type": "web_search_tool_result", "tool_use_id": "a", "content": [{"type": "web_search_result", "encrypted_content": prose}]}]}),
            &long,
        ),
        (
            json!({"role": "user", "content": [{"type": "document", "source": {"type": "text", "data": prose}}]}),
            &long,
        ),
        (
            json!({"role": "assistant", "content": "Done.", "reasoning_content": prose}),
            &long,
        ),
    ] {
        let messages = [said("user", "Look."), message];
        let host = Memory::new();
        let tokens = fit(&host, &messages, 100_000)["tokens"].as_u64().unwrap();
        assert!(
            expected.contains(&tokens),
            "{tokens} for {:.200}",
            messages[1].to_string()
        );
        let report = fit(&host, &messages, 900);
        assert!(
            report["tokens"].as_u64().unwrap() <= 900
                && report["messages"].to_string().len() < 4_000,
            "{report}"
        );
    }
}

#[test]
fn system_messages_and_a_sealed_compaction_keep_a_valid_place() {
    let sealed = json!({"type": "compaction", "id": "cmp", "encrypted_content": "QUJD"});
    let (first, later) = (
        said("system", "Be brief."),
        said("system", "Answer in Dutch."),
    );
    let mut messages = vec![
        first.clone(),
        sealed.clone(),
        said("user", "Hello."),
        later.clone(),
        said("assistant", "Hallo."),
    ];
    messages.extend((0..30).flat_map(|number| turn(number, Shape::Chat)));
    let kept = live(&Memory::new(), &messages, 1000);
    assert_eq!([&kept[0], &kept[1], &kept[3]], [&first, &sealed, &later]);
    assert_eq!([&kept[2]["role"], &kept[4]["role"]], ["user", "assistant"]);
    assert!(text(&kept[2]).contains("User: Hello."));
}

#[test]
fn a_program_keeps_its_calls() {
    let mut messages = vec![said("user", "Count the stock.")];
    for number in 0..12 {
        let id = format!("program{number}");
        messages.push(json!({"type": "program", "call_id": id, "code": "count()"}));
        messages.extend(reads(2, Shape::Responses));
        messages.push(json!({"type": "program_output", "call_id": id, "result": "7"}));
    }
    for budget in (1500..4000).step_by(250) {
        let kept = list(&fit(&Memory::new(), &messages, budget));
        let count = |sort: &str| kept.iter().filter(|item| item["type"] == sort).count();
        assert!(count("program") > 0 && count("program") < 12);
        assert_eq!(
            [count("program_output"), count("function_call")],
            [count("program"), 2 * count("program")]
        );
    }
}

#[test]
fn the_providers_count_outranks_the_estimate() {
    let messages = json!([vec![said("user", "Read on.")], reads(6, Shape::Chat)].concat());
    let report = |budget: usize, counted: usize| {
        try_fit(
            &Memory::new(),
            &messages,
            &json!({"budget": budget, "input_tokens": counted}),
        )
        .unwrap()
    };
    assert_eq!(report(3000, 2000)["messages"], messages);
    let dense = report(6000, 7000);
    assert!(dense["compacted"] == true && dense["tokens_before"].as_u64() > Some(7000));
    assert!(dense["tokens"].as_u64() <= Some(3000), "{dense}");
}

#[test]
fn keep_turns_spares_the_newest_turns() {
    let mut messages: Vec<Value> = (0..20)
        .flat_map(|number| turn(number, Shape::Chat))
        .collect();
    messages.push(said("user", "Thanks."));
    let kept = |request: Value| list(&try_fit(&Memory::new(), &json!(messages), &request).unwrap());
    let newest = &messages[messages.len() - 20..];
    assert!(kept(json!({"budget": 2000, "keep_turns": 6})).ends_with(newest));
    assert!(!kept(json!({"budget": 2000})).ends_with(newest));
}

#[test]
fn what_stands_in_for_a_part_is_not_recorded_or_taken_for_the_persons_words() {
    let image = json!({"type": "image", "source": {"type": "base64", "data": "QUJD"}});
    let paper = json!({"type": "document", "source": {"type": "text", "data": "Rent is due. ".repeat(200)}});
    let shape = Shape::Anthropic;
    let mut messages = Vec::new();
    for number in 0..12 {
        let words = json!({"type": "text", "text": format!("Look at {number}.")});
        let mut shot = shape.call(&format!("shot{number}"), "shoot", &json!({"n": number}), "");
        shot[1]["content"][0]["content"] = json!([image]);
        messages.extend([
            json!({"role": "user", "content": [paper]}),
            json!({"role": "assistant", "content": [{"type": "thinking", "thinking": "Hm", "signature": "x"}]}),
            json!({"role": "user", "content": [words, image]}),
        ]);
        messages.extend(shot);
        messages.push(shape.agent(&format!("Seen {number}.")));
    }
    messages.push(shape.user("Thanks."));
    let host = Memory::new();
    let kept = text(&json!(live(&host, &messages, 8000)));
    assert!(
        kept.contains("User: Look at 1.\n  [with 1 attached"),
        "{kept}"
    );
    assert_eq!(stored(&host).len(), 12 * 4 + 1, "{:?}", stored(&host));
}

#[test]
fn a_request_is_not_cut_where_the_tools_or_the_system_text_fill_the_budget() {
    let request = said("user", &"Count the crates. ".repeat(40));
    let system = said("system", &"Be brief. ".repeat(900));
    for (messages, counted) in [
        (
            json!([request, said("assistant", "Seven."), request]),
            25_000,
        ),
        (json!([system, request]), 0),
    ] {
        let options = json!({"budget": 2000, "input_tokens": counted});
        let report = try_fit(&Memory::new(), &messages, &options).unwrap();
        assert_eq!(report["messages"], messages);
        assert!(report["warnings"].to_string().contains("over the budget"));
    }
}

#[test]
fn a_retry_with_the_count_from_before_a_compaction_gets_the_same_cut() {
    let host = Memory::new();
    let messages = json!([vec![said("user", "Read on.")], reads(9, Shape::Chat)].concat());
    let send = || {
        try_fit(
            &host,
            &messages,
            &json!({"budget": 6000, "input_tokens": 7000}),
        )
        .unwrap()
    };
    let (first, again) = (send(), send());
    assert_eq!([&first["compacted"], &again["compacted"]], [true, false]);
    assert_eq!(first["messages"], again["messages"]);
}
