//! Who spoke and when, how a score is explained, and what a filter may name.

use serde_json::{Value, json};

use super::recall::{hits, hits_as, texts};
use super::support::{Memory, OPTIONS, event};
use crate::base::error::ErrorKind;
use crate::tests::support::api;

const DAY: i64 = 86_400;

fn command(text: &str, status: &str) -> Value {
    json!({"kind": "tool", "text": text, "status": status})
}

#[test]
fn long_replies_do_not_drown_what_the_person_said() {
    let host = Memory::new();
    host.record(
        "first",
        [event("user", "My budget for the kitchen is 900 euros")],
    );
    for room in ["hall", "attic", "porch", "cellar", "garage", "study"] {
        let reply = format!(
            "For the {room}, set a budget first. A kitchen needs a larger budget, and a kitchen's plan a budget of its own."
        );
        let ask = format!("Plan the {room} for me");
        host.record(room, [event("user", &ask), event("assistant", &reply)]);
    }
    let found = hits(&host, "kitchen budget");
    assert_eq!(found[0]["text"], "My budget for the kitchen is 900 euros");
    assert_eq!(
        [&found[0]["speaker"], &found[1]["speaker"]],
        ["user", "assistant"]
    );
}

#[test]
fn a_clients_summary_ranks_as_a_reply_does() {
    let best = |kind: &str| {
        let host = Memory::new();
        host.record("one", [event(kind, "The kiln was fired twice")]);
        host.record("two", [event("user", "Glaze the bowls")]);
        let hit = hits(&host, "kiln").remove(0);
        [hit["score"].clone(), hit["speaker"].clone()]
    };
    assert_eq!(best("compaction"), best("assistant"));
    assert_ne!(best("compaction")[0], best("user")[0]);
}

#[test]
fn what_a_program_relayed_is_not_the_users_word() {
    let host = Memory::new();
    host.record(
        "s",
        [json!({"kind": "user", "text": "Survey the zebras", "relayed": true})],
    );
    assert_eq!(hits(&host, "zebras")[0]["speaker"], "program");
}

#[test]
fn of_two_messages_that_say_much_the_same_the_later_comes_first() {
    let host = Memory::new();
    host.record("old", [event("user", "Staging listens on port 8080")]);
    host.wait(9 * DAY);
    host.record(
        "new",
        [event("user", "Staging listens on port 9090 since Monday")],
    );
    assert!(texts(&host, "staging port")[0].contains("9090"));
}

#[test]
fn how_do_i_gets_the_commands_that_passed() {
    let host = Memory::new();
    let passed = "pnpm db:migrate --env staging";
    host.record(
        "s",
        [
            event(
                "user",
                "We have to migrate staging, and to migrate it today",
            ),
            command("cat docs/migrate-staging.md", "ok"),
            command("pnpm migrate staging", "failed"),
            command(passed, "ok"),
            command("git commit -m 'Migrate staging'", "ok"),
        ],
    );
    let found = texts(&host, "How do I migrate staging?");
    assert_eq!(found[0], passed);
    assert!(found[1].starts_with("We have to"), "{found:?}");
    assert_ne!(texts(&host, "when did we migrate staging")[0], passed);
}

#[test]
fn an_explanation_adds_up_to_the_score() {
    let host = Memory::new();
    host.remember("Invoices are numbered by year");
    host.record("s", [event("user", "Print the invoices")]);
    assert!(hits(&host, "invoices")[0].get("explanation").is_none());
    let found = hits_as(&host, OPTIONS, "invoices today", json!({"explain": true}));
    assert_eq!(found.len(), 2);
    for hit in found {
        let part = |name: &str| hit["explanation"][name].as_f64().unwrap();
        let sum = (part("words") + part("session") + part("date")) * part("weight");
        assert!(part("date") > 0.0 && (sum - hit["score"].as_f64().unwrap()).abs() < 1e-3);
    }
}

#[test]
fn a_filter_that_names_nothing_is_an_error() {
    let host = Memory::new();
    let tagged = json!({"text": "Deploys wait for the audit", "tags": ["ops"]});
    host.call(|ws| api::add_fact(ws, &tagged.to_string()))
        .unwrap();
    host.record("s", [event("reading", "Deploys, a history")]);
    for (request, count) in [
        (json!({"tag": "ops"}), 1),
        (json!({"kind": "reading"}), 1),
        (json!({"kind": "commit"}), 0),
        (json!({"kind": "assistant"}), 0),
    ] {
        assert_eq!(hits_as(&host, OPTIONS, "deploys", request).len(), count);
    }
    for (request, kind) in [
        (json!({"kind": "facts"}), ErrorKind::InvalidInput),
        (json!({"tags": "ops"}), ErrorKind::InvalidInput),
        (json!({"tag": "opz"}), ErrorKind::NotFound),
        (json!({"agent": "nobody"}), ErrorKind::NotFound),
        (json!({"session": "t"}), ErrorKind::NotFound),
        (json!({"branch": "mian"}), ErrorKind::NotFound),
    ] {
        let refused = host.call(|ws| api::recall(ws, "deploys", &request.to_string()));
        assert_eq!(refused.unwrap_err().kind, kind, "{request}");
    }
    assert!(host.call(|ws| api::list(ws, r#"{"agent": "qa"}"#)).is_err());
}

#[test]
fn a_session_is_listed_under_each_of_its_days_and_branches() {
    let host = Memory::new();
    for (branch, text) in [
        ("fines", "Round the fines for each loan"),
        ("main", "Now merge it all"),
    ] {
        let asked = json!({"kind": "user", "text": text, "branch": branch});
        host.record(
            "long",
            [
                asked,
                event("assistant", "That is done, and its tests pass."),
            ],
        );
        host.wait(2 * DAY);
    }
    for (mut request, total) in [
        (json!({"branch": "fines"}), 1),
        (json!({"branch": "main"}), 1),
        (json!({"until": "2026-03-14"}), 1),
        (json!({"since": "2026-03-16"}), 1),
        (json!({"since": "2026-03-15", "until": "2026-03-15"}), 0),
    ] {
        request["kind"] = "session".into();
        let listing = host.call(|ws| api::list(ws, &request.to_string()));
        assert_eq!(listing.unwrap()["total"], total, "{request}");
    }
}

#[test]
fn a_purge_keeps_the_segments_of_other_files_and_leaves_the_index_whole() {
    let host = Memory::new();
    let segments = || -> Vec<String> {
        let files = host.files.borrow();
        files
            .keys()
            .filter(|path| path.ends_with(".seg"))
            .cloned()
            .collect()
    };
    let fill = |name: &str, count: usize| {
        let said = |number| {
            event(
                "user",
                &format!("The {name} shelf {number} holds oak planks"),
            )
        };
        host.record(name, (0..count).map(said));
        host.wait(60);
        hits(&host, "planks");
    };
    fill("north", 1500);
    let north = segments();
    host.record("south", [event("user", "The gate opens to zebrafinch")]);
    fill("south", 100);
    assert_eq!((north.len(), segments().len()), (1, 2));
    let version = |path: &str| host.files.borrow()[path].1.version.clone();
    let before = version(&north[0]);

    host.call(|ws| api::forget_many(ws, r#"{"value": "zebrafinch"}"#))
        .unwrap();
    assert_eq!(host.holding("zebrafinch"), [] as [&str; 0]);
    assert_eq!(version(&north[0]), before);
    let rebuilt = segments();
    assert_eq!(
        texts(&host, "south shelf 7")[0],
        "The south shelf 7 holds oak planks"
    );
    assert_eq!((rebuilt.len(), segments()), (2, rebuilt));
}
