//! The questions that recall answers directly, its filters, and other languages' endings.

use serde_json::{Value, json};

use crate::tests::support::api;
use crate::tests::support::{Memory, event};

const DAY: i64 = 86_400;

fn hits(host: &Memory, query: &str, request: &Value) -> Vec<Value> {
    let found = host.call(|ws| api::recall(ws, query, &request.to_string()));
    found.unwrap()["hits"].as_array().unwrap().clone()
}

fn first(host: &Memory, query: &str) -> Value {
    hits(host, query, &json!({}))
        .first()
        .cloned()
        .unwrap_or_default()
}

/// Records a day's work for each of three sessions, from Saturday to Monday, and waits for Tuesday.
fn three_days() -> Memory {
    let host = Memory::new();
    let days = [
        ("fines", "Round the fines for each loan", "src/fines.ts"),
        ("notices", "Send each overdue notice once", "src/notices.ts"),
        (
            "export",
            "Export the loans as a spreadsheet",
            "src/export.ts",
        ),
    ];
    for (name, request, file) in days {
        host.record(
            name,
            [
                json!({"kind": "user", "text": request, "branch": name}),
                json!({"kind": "file", "text": file, "detail": "edited"}),
                json!({"kind": "tool", "text": "pnpm test", "status": "ok"}),
                event("assistant", "The change is made, and its tests pass."),
            ],
        );
        host.wait(DAY);
    }
    host
}

#[test]
fn a_day_a_file_and_open_work_each_get_the_sessions_card() {
    let host = three_days();
    host.record(
        "notices",
        [event("question", "Should a closed branch send notices?")],
    );
    for (query, session) in [
        ("what did we do last Saturday", "fines"),
        ("what happened yesterday?", "export"),
        ("src/fines.ts", "fines"),
        ("what is still open", "notices"),
    ] {
        let hit = first(&host, query);
        assert_eq!(
            [&hit["kind"], &hit["session"]],
            ["session", session],
            "{query}: {hit}"
        );
    }
}

#[test]
fn how_to_run_the_tests_gets_the_habit() {
    let host = three_days();
    host.job(api::maintain).unwrap();
    let hit = first(&host, "how do I run the tests");
    assert_eq!(hit["kind"], "habit");
    assert!(
        hit["text"].as_str().unwrap().contains("`pnpm test`"),
        "{hit}"
    );
}

#[test]
fn each_filter_keeps_only_what_it_names() {
    let host = three_days();
    host.remember("Loans run for three weeks");
    host.record("rule", [event("user", "Always count loans in whole days.")]);
    let found = |request: Value| {
        let mut sessions: Vec<String> = hits(&host, "loans", &request)
            .iter()
            .map(|hit| hit["session"].as_str().unwrap_or("none").to_owned())
            .collect();
        sessions.sort();
        sessions
    };
    assert_eq!(found(json!({})), ["export", "fines", "none", "rule"]);
    assert_eq!(found(json!({"kind": "fact"})), ["none", "rule"]);
    assert_eq!(found(json!({"origin": "inferred"})), ["rule"]);
    assert_eq!(found(json!({"branch": "fines"})), ["fines"]);
    assert_eq!(found(json!({"file": "src/export.ts"})), ["export"]);
}

#[test]
fn a_word_is_found_with_another_ending_in_other_languages() {
    let pairs = [
        (
            "Резервные копии хранятся в отдельном кластере",
            "резервная копия",
        ),
        ("Новый сервер отвечает медленно", "новые"),
        ("Οι παραγγελίες αποθηκεύονται κάθε βράδυ", "παραγγελία"),
        ("تحفظ الملفات في الخادم", "خادم"),
        ("Die Rechnung wird immer am Montag verschickt", "Rechnungen"),
        ("Le journal est archivé chaque soir", "journaux"),
        ("La factura se envía cada lunes", "facturación"),
        ("Gli ordini sono chiusi la sera", "ordine"),
        (
            "Beställningen ska alltid skickas på måndag",
            "beställningarna",
        ),
        ("Lasku lähetetään aina maanantaina", "laskuissa"),
    ];
    let host = Memory::new();
    host.remember("The journey ends in the order of the invoices");
    for (note, _) in pairs {
        host.remember(note);
    }
    for (note, query) in pairs {
        assert_eq!(first(&host, query)["text"], note, "{query}");
    }
}

#[test]
fn one_long_session_does_not_fill_the_first_places() {
    let host = Memory::new();
    let said = |n| event("assistant", &format!("The fine for loan {n} is rounded"));
    host.record("short", [said(0), said(1)]);
    host.record("long", (2..8).map(said));
    let found = hits(&host, "rounded fine", &json!({"limit": 2}));
    assert_ne!(found[0]["session"], found[1]["session"]);
}

#[test]
fn a_rule_is_not_told_back_at_the_prompt_that_gave_it() {
    let host = Memory::new();
    let rule = "From now on always round the overdue fines down.";
    host.record("s", [event("user", rule)]);
    let told = |session, prompt| {
        host.context_for(
            "{}",
            json!({"session": session, "moment": "prompt", "query": prompt}),
        )
    };
    assert_eq!(told("s", rule), "");
    assert!(told("t", "Why are overdue fines rounded?").contains(rule));
}
