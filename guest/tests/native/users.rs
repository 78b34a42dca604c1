//! Many users in one workspace.

use serde_json::{Value, json};

use crate::base::error::ErrorKind;
use crate::tests::support::api;
use crate::tests::support::{Memory, call_as, event, job_as};

fn options(user: &str) -> String {
    json!({"user": user}).to_string()
}

fn talk(host: &Memory, user: &str) {
    let said = event("user", &format!("Parcel for {user} goes to the back door")).to_string();
    call_as(host, &options(user), |ws| {
        api::record(ws, "chat", said.as_bytes())
    })
    .unwrap();
}

fn users(host: &Memory, request: &Value) -> Value {
    host.call(|ws| api::list_users(ws, &request.to_string()))
        .unwrap()
}

fn paths_with(host: &Memory, part: &str) -> Vec<String> {
    let files = host.files.borrow();
    files
        .keys()
        .filter(|path| path.contains(part))
        .cloned()
        .collect()
}

#[test]
fn users_are_listed_maintained_exported_and_erased() {
    let host = Memory::new();
    ["ana", "Ben", "cy@example.com"]
        .into_iter()
        .for_each(|user| talk(&host, user));
    let first = users(&host, &json!({"limit": 2}));
    assert_eq!(
        [&first["users"][0]["id"], &first["users"][1]["id"]],
        ["Ben", "ana"]
    );
    let rest = users(&host, &json!({"cursor": first["cursor"]}));
    assert_eq!(
        json!([rest["users"][0]["id"], rest["cursor"]]),
        json!(["cy@example.com", null])
    );

    assert_eq!(host.job(api::maintain_all).unwrap()["maintained"], 3);
    assert_eq!(paths_with(&host, "/sessions/today-").len(), 3);
    assert_eq!(host.job(api::maintain_all).unwrap()["maintained"], 0);

    call_as(&host, &options("Ben"), |ws| {
        api::remember(ws, "Ben takes tea", None, None)
    })
    .unwrap();
    let exported = call_as(&host, &options("Ben"), |ws| api::export_memory(ws, "")).unwrap();
    assert_eq!(exported["facts"][0]["text"], "Ben takes tea");
    assert_eq!(
        exported["sessions"][0]["events"][0]["text"],
        "Parcel for Ben goes to the back door"
    );
    assert!(!exported.to_string().contains("for ana"));

    let refused = call_as(&host, &options("ana"), |ws| api::erase_user(ws, "Ben"));
    assert_eq!(refused.unwrap_err().kind, ErrorKind::InvalidInput);
    assert!(call_as(&host, &options("ana"), |ws| api::list_users(ws, "")).is_err());
    host.call(|ws| api::erase_user(ws, "Ben")).unwrap();
    assert_eq!(
        [host.holding("Ben"), paths_with(&host, "Ben")],
        [[""; 0]; 2]
    );
    assert_eq!(
        users(&host, &json!({}))["users"].as_array().unwrap().len(),
        2
    );
}

#[test]
fn a_job_writes_nothing_after_its_user_was_erased_between_two_steps() {
    for steps in 1..12 {
        let host = Memory::new();
        talk(&host, "ana");
        host.wait(3_600);
        host.replies(&[
            "## Active Threads\n- Parcel for ana goes to the back door",
            "NO_CHANGE",
        ]);
        let mut cursor = None;
        for step in 1.. {
            cursor = api::run_step(&host, &options("ana"), cursor.as_deref(), api::maintain)
                .unwrap()
                .1
                .cursor;
            if step == steps || (step < steps && cursor.is_none()) {
                host.call(|ws| api::erase_user(ws, "ana")).unwrap();
            }
            if cursor.is_none() {
                break;
            }
        }
        assert_eq!(
            paths_with(&host, "users/ana"),
            [""; 0],
            "after {steps} steps"
        );
    }
}

#[test]
fn one_users_write_lock_stops_no_other() {
    let host = Memory::new();
    call_as(&host, &options("ana"), |ws| {
        let _held = ws.lock()?;
        talk(&host, "ben");
        host.remember("Parcels go out at noon");
        let own = call_as(&host, &options("ana"), |ws| {
            api::remember(ws, "Takes tea", None, None)
        });
        assert_eq!(own.unwrap_err().kind, ErrorKind::Busy);
        Ok(json!({}))
    })
    .unwrap();
}

#[test]
fn a_user_still_finds_shared_notes_in_a_folder_of_their_own() {
    let host = Memory::new();
    talk(&host, "ana");
    host.write("memory/topics/post.md", "- Stamps are in the top drawer\n");
    let finds = |query| {
        call_as(&host, &options("ana"), |ws| api::recall(ws, query, "")).unwrap()["hits"]
            != json!([])
    };
    host.job(api::maintain_all).unwrap();
    assert!(finds("stamps"));
    host.write("memory/topics/pens.md", "- Pencils are on the shelf\n");
    host.write("memory/guides/tape.md", "- Tape is under the desk\n");
    assert!(finds("pencils"));
    host.job(api::maintain_all).unwrap();
    assert!(finds("tape"));
}

#[test]
fn a_cap_for_all_users_holds_beside_each_ones_own() {
    let host = Memory::new();
    let reasons: Vec<Value> = ["ana", "ben", "cy"]
        .into_iter()
        .map(|user| {
            talk(&host, user);
            host.replies(&["NO_CHANGE"]);
            let capped = json!({"user": user, "max_total_calls_per_day": 2}).to_string();
            job_as(&host, &capped, |ws, job| api::curate(ws, job, false)).unwrap()["reason"].take()
        })
        .collect();
    assert_eq!(json!(reasons), json!([null, null, "daily-cap"]));
}

#[test]
fn a_host_can_make_a_call_with_no_user_an_error() {
    let host = Memory::new();
    let strict = r#"{"require_user": true}"#;
    let before = host.durable();
    let error = call_as(&host, strict, |ws| {
        api::remember(ws, "Takes tea", None, None)
    })
    .unwrap_err();
    assert!(error.message.contains("names no user"));
    assert!(job_as(&host, strict, api::maintain).is_err());
    assert_eq!(host.durable(), before);
    job_as(&host, strict, api::maintain_all).unwrap();
    call_as(&host, r#"{"require_user": true, "user": "ana"}"#, |ws| {
        api::recall(ws, "tea", "")
    })
    .unwrap();
}

#[test]
fn the_profile_of_init_holds_for_the_calls_that_name_none() {
    let host = Memory::default();
    call_as(&host, r#"{"profile": "conversation"}"#, api::init).unwrap();
    host.record("chat", [event("user", "My parcel goes to the neighbour")]);
    let hits = |options: Value| {
        let found = call_as(&host, &options.to_string(), |ws| {
            api::recall(ws, "parcel", "")
        });
        found.map(|found| found["hits"].as_array().unwrap().len())
    };
    assert_eq!(hits(json!({"user": "ana"})).unwrap(), 0);
    assert!(hits(json!({"user": "ana", "profile": "coding"})).unwrap() > 0);

    host.write("config.toml", "profile = \"chat\"\n");
    let error = hits(json!({"user": "ana"})).unwrap_err();
    assert!(error.message.contains("line 1"), "{error}");
}
