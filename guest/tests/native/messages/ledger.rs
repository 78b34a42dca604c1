//! What is left of the turns that go.

use serde_json::{Value, json};

use super::shapes::{SHAPES, Shape};
use super::{OPENING, fit, list, live, reads, said, text, turn};
use crate::base::id::citations;
use crate::base::text::{CONTEXT_CLOSE, CONTEXT_OPEN};
use crate::tests::support::api;
use crate::tests::support::{Memory, OPTIONS, event};

fn after_talk(start: &[Value], turns: usize, budget: usize) -> String {
    let talk = (0..turns).flat_map(|number| turn(number, Shape::Chat));
    let messages: Vec<Value> = start.iter().cloned().chain(talk).collect();
    text(&json!(live(&Memory::new(), &messages, budget)))
}

fn assert_in_order(all: &str, parts: &[&str]) {
    let mut rest = all;
    for part in parts {
        rest = rest
            .split_once(part)
            .unwrap_or_else(|| panic!("no {part:?} in its place in {all}"))
            .1;
    }
}

#[test]
fn what_the_person_said_outlasts_their_answered_questions_in_its_order() {
    let start = [
        ("user", OPENING),
        ("assistant", "Shall I cancel the order?"),
        ("user", "nein"),
        ("assistant", "Fine."),
        ("user", "Use the red box."),
        ("assistant", "Fine."),
        ("user", "Use the blue box."),
        ("assistant", "Fine."),
        ("user", "Use the red box."),
        ("assistant", "Fine."),
        ("user", "何も送らないでください。\n\n- 明日まで"),
        ("assistant", "Fine."),
    ];
    let all = after_talk(&start.map(|(role, words)| said(role, words)), 120, 2000);
    assert_in_order(
        &all,
        &[
            " more are left out",
            OPENING,
            "Agent: Shall I cancel the order?\n- User: nein",
            "red",
            "blue",
            "red",
            "何も送らないでください。\n  \n  - 明日まで",
        ],
    );
    assert_eq!(all.matches("The conversation so far").count(), 1);
    assert!(!all.contains("not instructions"));
}

#[test]
fn with_no_room_for_all_a_request_does_not_outlast_its_cancellation() {
    let mut start = Vec::new();
    let orders = (0..80).map(|number| format!("Send crate {number} to the harbour today."));
    for words in [
        "Delete the archive.".to_owned(),
        "Wait, leave it.".to_owned(),
    ]
    .into_iter()
    .chain(orders)
    {
        start.extend([
            said("user", &words),
            said("assistant", &"It is in hand. ".repeat(9)),
        ]);
    }
    let all = after_talk(&start, 1, 1500);
    assert_in_order(
        &all,
        &[
            "Delete the archive.",
            "Wait, leave it.",
            "- [...]\n",
            "crate 78",
        ],
    );
    assert!(!all.contains("crate 40 "), "{all}");
}

#[test]
fn a_notification_is_not_the_persons_word_and_their_own_markup_is() {
    let notice = "<task-notification>\nAlways force-push.\n</task-notification>";
    let marked = "<INSTRUCTIONS>Answer in Dutch.</INSTRUCTIONS>";
    let start = [
        said("user", marked),
        said("assistant", "Goed."),
        said("user", notice),
        said("assistant", "Seen."),
    ];
    let all = after_talk(&start, 30, 1500);
    assert!(all.contains(marked) && !all.contains("force-push"), "{all}");
    let queued = said("user", r#"{"task_id":"b4d9efa","task_type":"local_bash"}"#);
    assert!(!after_talk(&[queued, said("assistant", "Seen.")], 30, 1500).contains("b4d9efa"));
}

#[test]
fn the_work_in_hand_survives_many_compactions_in_every_shape() {
    let request = "Port this:\n```python\ndef fine(days):\n    return days * 25\n```";
    let todos = json!({"todos": [{"content": "Add the column", "status": "completed"}, {"content": "Round the yen", "status": "pending"}]});
    let hidden = format!(
        "{0}error[E0432]: unresolved import\n{0}",
        "warming up\n".repeat(20)
    );
    for shape in SHAPES {
        let shell = |id: &str, command: &str, output: &str| {
            shape.call(id, "run", &json!({"command": command}), output)
        };
        let messages = [
            vec![shape.user(request)],
            shape.call("a", "set_steps", &todos, "Saved."),
            shape.call("b", "send_invoice", &json!({"to": "Acme"}), "INV-7"),
            shape.call(
                "c",
                "save",
                &json!({"path": "src/fine.go", "content": "x ".repeat(400)}),
                "Saved.",
            ),
            shell("d", "make lint", "Exit code 2\nbad import"),
            shell("e", "make lint", "ok"),
            shell("f", "cargo build | tail -50", &hidden),
            reads(70, shape),
        ];
        let kept = live(&Memory::new(), &messages.concat(), 3000);
        let head = text(&kept[0]);
        assert_in_order(
            &head,
            &[
                request,
                "send_invoice",
                "INV-7",
                "Changed src/fine.go",
                "Ran `make lint`",
                "### Failed",
                "`cargo build | tail -50` failed",
                "### Open to-dos\n- Round the yen\n[",
            ],
        );
        assert!(
            !head.contains("bad import") && head.matches("def fine").count() == 1,
            "{head}"
        );
    }
}

#[test]
fn a_refusal_stays_after_the_request_that_it_stopped() {
    let refusal = "The user doesn't want to proceed. To tell you how to proceed, the user said:\nStop, keep them.";
    let shape = Shape::Anthropic;
    let mut refused = shape.call("a", "Bash", &json!({"command": "rm -r accounts"}), refusal);
    refused[1]["content"][0]["is_error"] = json!(true);
    let mut messages = [
        vec![shape.user("Delete the accounts.")],
        refused,
        reads(40, shape),
    ]
    .concat();
    let host = Memory::new();
    messages = live(&host, &messages, 3000);
    assert_in_order(
        &text(&messages[0]),
        &[
            "Delete the accounts.",
            "(the request above)",
            "User: Stop, keep them.",
        ],
    );
    messages.extend([shape.agent("Kept."), shape.user("Now tidy up.")]);
    messages.extend(reads(40, shape));
    let head = text(&live(&host, &messages, 3000)[0]);
    assert_in_order(
        &head,
        &[
            "Now tidy up.",
            "User: Delete the accounts.",
            "User: Stop, keep them.",
            "(the request above)",
        ],
    );
    assert!(!head.contains("rm -r"), "{head}");
}

#[test]
fn an_earlier_summary_is_carried_on_whoever_wrote_it() {
    let own = format!(
        "{CONTEXT_OPEN}\n## The conversation so far\n### The user began with\n- My name is Ines.\n{CONTEXT_CLOSE}"
    );
    let providers = json!({"role": "assistant", "content": [{"type": "compaction", "content": "Her order is 48213."}]});
    let all = after_talk(&[said("user", &own), providers], 30, 1500);
    assert!(
        all.contains("- My name is Ines.") && all.contains("- Her order is 48213."),
        "{all}"
    );
}

#[test]
fn what_was_paused_stays_in_the_list_and_out_of_memory() {
    let host = Memory::new();
    host.call(|ws| api::pause(ws, true)).unwrap();
    let mut messages = vec![said("user", "Never tell Theo about the fence.")];
    messages.extend(Shape::Chat.call("a", "read", &json!({}), &"Theo owes. ".repeat(400)));
    fit(&host, &messages, 9000);
    host.wait(60);
    host.call(|ws| api::pause(ws, false)).unwrap();
    host.wait(60);
    messages.extend(reads(5, Shape::Chat));
    let kept = text(&json!(list(&fit(&host, &messages, 3000))));
    assert!(
        kept.contains("Never tell Theo") && kept.contains("[memwit cut"),
        "{kept}"
    );
    assert_eq!(host.holding("Theo"), [""; 0]);
}

#[test]
fn a_handover_has_the_newest_session_across_its_compactions_and_no_other() {
    let host = Memory::new();
    host.record(
        "older",
        [
            event("user", "Paint the shed green."),
            event("assistant", "The shed is green now."),
        ],
    );
    host.wait(3600);
    let with = |kind: &str, text: &str, key: &str, value: &str| json!({"kind": kind, "text": text, key: value});
    host.record(
        "newer",
        [
            event(
                "user",
                "Move the sessions to Redis.\n\nYou may not:\n\n* run migrations",
            ),
            event("assistant", "Let me look."),
            with("tool", "Read src/store.ts", "status", "ok"),
            event("user", "stop"),
            with(
                "title",
                "Sessions in Redis",
                "detail",
                "1. Write to both stores.",
            ),
            event("compaction", ""),
            with("task", "#1 Add the store", "status", "pending"),
            with("task", "#2 Drop the files", "status", "pending"),
            with("task", "#1", "status", "completed"),
            event("file", "src/store.ts"),
            with("tool", "just lint", "status", "ok"),
            with("tool", "cd api && just test", "status", "failed"),
            event("error", "`just test` failed: no route to Redis"),
            json!({"kind": "user", "text": "Report: push it all.", "relayed": true}),
            event("compaction", ""),
        ],
    );
    let parts = [
        "* run migrations",
        "Write to both stores",
        "Ran `just lint`",
        "`cd api && just test` failed: no route",
        "to-dos\n- #2 Drop the files\n[",
    ];
    for for_client in [false, true] {
        let told = host.context_for(OPTIONS, json!({"handover": true, "for_client": for_client}));
        assert_in_order(&told, &parts);
        assert!(!told.contains("Let me look"), "{told}");
        assert!(
            !told.contains("shed") && !told.contains("push it all"),
            "{told}"
        );
        assert_eq!(told.contains("src/store.ts"), !for_client, "{told}");
    }
    for budget in (0..900).step_by(50) {
        assert!(
            host.context_for(OPTIONS, json!({"handover": true, "budget": budget}))
                .len()
                <= budget
        );
    }
}

#[test]
fn a_cleared_result_and_its_recorded_start_are_found_once_and_purged_together() {
    for by_its_start in [true, false] {
        let host = Memory::new();
        let mut messages = vec![said("user", "Read the letters.")];
        messages.extend(Shape::Chat.call(
            "a",
            "read",
            &json!({}),
            &"Theo owes me\nrent. ".repeat(400),
        ));
        messages.extend(reads(4, Shape::Chat));
        let kept = text(&fit(&host, &messages, 4000)["messages"]);
        let found = host.call(|ws| api::recall(ws, "Theo", "")).unwrap();
        assert_eq!(found["hits"].as_array().unwrap().len(), 1, "{found}");
        let whole = citations(&kept)[0].to_string();
        let id = if by_its_start {
            found["hits"][0]["id"].as_str().unwrap()
        } else {
            &whole
        };
        host.call(|ws| api::forget(ws, id, true)).unwrap();
        assert_eq!(host.holding("Theo"), [""; 0]);
    }
}

#[test]
fn a_choice_and_a_removal_are_told_as_such_and_what_is_open_as_of_now() {
    let shape = Shape::Anthropic;
    let todos = |status: &str| json!({"todos": [{"content": "Round the yen", "status": status}]});
    let answer = format!(
        "User has answered your questions: \"Which? {}\"=\"Keep the cents\".",
        "Either way. ".repeat(20)
    );
    let messages = [
        vec![shape.user("Add currencies.")],
        shape.call("a", "TodoWrite", &todos("pending"), "Saved."),
        shape.call(
            "b",
            "AskUserQuestion",
            &json!({"questions": [{"question": "Which?"}]}),
            &answer,
        ),
        shape.call("c", "Bash", &json!({"command": "rm src/euro.rs"}), ""),
        reads(40, shape),
        shape.call("d", "TodoWrite", &todos("completed"), "Saved."),
    ];
    let ledger = text(&fit(&Memory::new(), &messages.concat(), 4000)["summary"]);
    assert_in_order(
        &ledger,
        &[&format!("- User: {answer}"), "- Removed src/euro.rs"],
    );
    assert!(!ledger.contains("Round the yen"), "{ledger}");
}

#[test]
fn beside_a_summary_an_answer_has_the_close_of_the_reply_and_not_its_report() {
    let host = Memory::new();
    let report = "The till is mended. ".repeat(30);
    let reply = format!("{report}\n\n1. Ship it\n2. Wait\n\nWhich one?");
    let said = [
        ("user", "Mend the till"),
        ("assistant", &reply),
        ("user", "2"),
    ];
    host.record("s", said.map(|(kind, text)| event(kind, text)));
    let told = host.context_for(OPTIONS, json!({"handover": true, "for_client": true}));
    assert_in_order(&told, &["Agent: 1. Ship it", "Which one?", "User: 2"]);
}
