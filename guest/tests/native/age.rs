//! A workspace of many sessions: everyday calls do little, and give what a fresh look would.

use serde_json::{Value, json};

use crate::base::name::Name;
use crate::jobs::{flush, maintain};
use crate::recall::search;
use crate::tests::recall::{hits_as, snapshot, texts};
use crate::tests::support::api;
use crate::tests::support::{Memory, OPTIONS, event};

const SESSIONS: usize = 220;
const DAY: i64 = 86_400;

fn work(host: &Memory, session: &str, subject: &str) {
    let said = format!(
        "The till now handles {subject}. {}",
        "It took a while to get right. ".repeat(20)
    );
    let events = [
        event("user", &format!("Please have the till handle {subject}")),
        event("file", "src/till.rs"),
        event("assistant", &said),
    ];
    host.record(session, events);
    host.wait(3600);
}

fn aged() -> Memory {
    let host = Memory::new();
    (0..SESSIONS).for_each(|number| work(&host, &format!("s{number}"), &format!("coin{number}")));
    host.job(api::maintain).unwrap();
    assert!(host.is_surveyed());
    host
}

/// What a person or an agent gets to see of the sessions.
fn seen(host: &Memory) -> Value {
    let status = host.call(api::status).unwrap();
    let cards = host
        .call(|ws| api::list(ws, r#"{"kind": "session", "limit": 500}"#))
        .unwrap();
    json!([
        host.context(),
        status["sessions"],
        status["flush"],
        cards["items"]
    ])
}

fn without_caches(host: &Memory) -> Memory {
    let fresh = Memory::default();
    fresh.now.set(host.now.get());
    fresh.files.replace(host.files.borrow().clone());
    fresh
        .files
        .borrow_mut()
        .retain(|path, _| !path.starts_with("cache/"));
    fresh
}

fn is_due(host: &Memory) -> bool {
    host.call(|ws| Ok(json!({"due": maintain::is_due(ws, None)?})))
        .unwrap()["due"]
        == true
}

#[test]
fn everyday_calls_list_no_sessions_and_miss_nothing_that_memwit_writes() {
    let host = aged();
    assert!(!is_due(&host));
    let changes: [&dyn Fn(); 4] = [
        &|| work(&host, "new", "notes"),
        &|| work(&host, "s3", "cheques"),
        &|| drop(host.job(|ws, job| api::flush(ws, job, "s5", None))),
        &|| drop(host.compress(false)),
    ];
    for change in changes {
        change();
        host.listed.set(0);
        let now = (seen(&host), texts(&host, "notes cheques"));
        assert!(is_due(&host));
        assert!(host.listed.get() < 20, "{} entries", host.listed.get());
        let fresh = without_caches(&host);
        assert_eq!(now, (seen(&fresh), texts(&fresh, "notes cheques")));
    }
    host.job(api::maintain).unwrap();
    assert!(!is_due(&host));
    assert_eq!(seen(&host), seen(&without_caches(&host)));
}

#[test]
fn a_persons_change_to_the_sessions_shows_in_the_next_call() {
    let sound = aged();
    let edited = |session: &str| {
        sound
            .text(&format!("sessions/{session}.jsonl"))
            .replace("coin", "cash")
    };
    let changes: [&dyn Fn(&Memory); 5] = [
        &|host| drop(host.files.borrow_mut().remove("sessions/s2.jsonl")),
        &|host| drop(host.write("sessions/s2.jsonl", edited("s2"))),
        &|host| drop(host.write("sessions/theirs.jsonl", edited("s219"))),
        &|host| drop(host.write_in_place("sessions/s218.jsonl", edited("s218"))),
        &|host| drop(host.write_in_place("sessions/s2.jsonl", edited("s2"))),
    ];
    for (place, change) in changes.into_iter().enumerate() {
        let host = without_caches(&sound);
        host.files.replace(sound.files.borrow().clone());
        host.replaced.set(sound.replaced.get());
        change(&host);
        let fresh = without_caches(&host);
        // A write within an old session's file leaves the folder as it was, and waits for `maintain`.
        if place == 4 {
            host.job(api::maintain).unwrap();
        }
        assert_eq!(seen(&host), seen(&fresh), "{place}");
        for query in ["coin2", "cash2"] {
            assert_eq!(texts(&host, query), texts(&fresh, query), "{place}");
        }
    }
}

#[test]
fn a_write_within_old_markdown_shows_in_the_next_query() {
    let host = aged();
    for day in 10..30 {
        host.write(&format!("sessions/today-2020-01-{day}.md"), "- A walrus\n");
    }
    host.wait(5);
    host.job(api::maintain).unwrap();
    host.write_in_place("sessions/today-2020-01-10.md", "- A badger\n");
    assert_eq!(texts(&host, "badger"), ["A badger"]);
}

#[test]
fn a_snapshot_is_searched_only_without_its_session_or_when_it_is_asked_for() {
    let host = aged();
    (0..30).for_each(|number| snapshot(&host, &format!("s{number}")));
    let foreign = |day: u32, text: &str| {
        let path = format!("flushes/flush_202001{day}_101500.md");
        (path, format!("Session: `theirs`\n\n- {text}\n"))
    };
    let (path, text) = foreign(10, "A walrus");
    host.write(&path, text);
    host.wait(5);
    host.job(api::maintain).unwrap();
    let kinds = |query: &str, request: Value| {
        let [hits, fresh] = [&host, &without_caches(&host)]
            .map(|host| hits_as(host, OPTIONS, query, request.clone()));
        assert_eq!(hits, fresh);
        let mut kinds = Vec::from_iter(hits.iter().map(|hit| hit["kind"].to_string()));
        kinds.dedup();
        kinds.join(" ").replace('"', "")
    };

    snapshot(&host, "s40");
    host.listed.set(0);
    assert!(!kinds("coin7", json!({})).contains("snapshot"));
    assert!(host.listed.get() < 20, "{} entries", host.listed.get());
    assert_eq!(kinds("coin7", json!({"kind": "snapshot"})), "snapshot");
    assert_eq!(kinds("walrus", json!({})), "snapshot");

    host.write_in_place(&path, foreign(10, "A badger").1);
    assert_eq!(kinds("badger", json!({})), "snapshot");
    let (path, text) = foreign(11, "A stoat");
    host.write(&path, text);
    assert_eq!(kinds("stoat", json!({})), "snapshot");
    host.job(api::maintain).unwrap();
    host.files.borrow_mut().remove("sessions/s7.jsonl");
    assert!(kinds("coin7", json!({})).contains("snapshot"));
}

#[test]
fn maintain_leaves_a_query_nothing_to_index() {
    let host = aged();
    work(&host, "new", "notes");
    host.job(api::maintain).unwrap();
    let manifest = host.bytes("cache/manifest");
    host.call(|ws| Ok(json!({"more": search::catch_up(ws)?})))
        .unwrap();
    assert!(manifest.is_some() && manifest == host.bytes("cache/manifest"));
}

#[test]
fn a_copy_keeps_its_index_and_cards_and_is_checked_once() {
    let host = aged();
    host.wait(5);
    texts(&host, "coin9");
    let copy = host.copied();
    copy.write(
        "sessions/s7.jsonl",
        copy.text("sessions/s7.jsonl").replace("coin7", "cash7"),
    );
    copy.wait(5);
    let segments = |host: &Memory| {
        Vec::from_iter(
            host.holding("")
                .into_iter()
                .filter(|path| path.starts_with("cache/search/")),
        )
    };
    assert_eq!(
        texts(&copy, "cash7"),
        texts(&without_caches(&copy), "cash7")
    );
    assert!(segments(&copy).contains(&segments(&host)[0]));
    let index = |host: &Memory| {
        segments(host)
            .iter()
            .map(|path| host.bytes(path).unwrap().len())
            .sum::<usize>()
    };
    assert!(index(&copy) < index(&host) + 2_000);
    assert_eq!(seen(&copy), seen(&without_caches(&copy)));

    let cost = |host: &Memory| {
        host.bytes_read.set(0);
        texts(host, "coin9");
        host.bytes_read.get()
    };
    assert!(
        cost(&copy) < cost(&host) + 20_000,
        "{} and {}",
        cost(&copy),
        cost(&host)
    );
    work(&copy, "s9", "stamps");
    assert_eq!(
        texts(&copy, "stamps coin9"),
        texts(&without_caches(&copy), "stamps coin9")
    );
}

#[test]
fn a_forget_reads_little_and_does_what_it_would_with_no_index() {
    let host = aged();
    let rule = "From now on, always count the float before opening the till.";
    host.record("s4", [event("user", rule)]);
    host.record("s8", [event("assistant", &format!("Noted. {rule}"))]);
    host.job(|ws, job| api::flush(ws, job, "s4", None)).unwrap();
    host.wait(5);
    host.job(api::maintain).unwrap();
    host.wait(5);
    texts(&host, "float");
    let id = host.call(|ws| api::list(ws, "")).unwrap()["items"][0]["id"].take();
    let forget = |host: &Memory| {
        host.call(|ws| api::forget(ws, id.as_str().unwrap(), false))
            .unwrap()
    };
    let fresh = without_caches(&host);
    let wanted = forget(&fresh);
    host.bytes_read.set(0);
    assert_eq!(forget(&host)["items"], wanted["items"]);
    assert!(wanted["count"].as_u64() >= Some(4), "{wanted}");
    let read = [&host, &fresh].map(|host| host.bytes_read.get());
    assert!(read[0] < read[1] / 2, "{read:?}");
    assert_eq!(host.durable(), fresh.durable());
}

#[test]
fn a_forget_or_a_purge_leaves_the_cards_of_other_sessions() {
    for purge in [false, true] {
        let host = aged();
        host.record(
            "s219",
            [event("user", "From now on, always count the float twice.")],
        );
        work(&host, "s217", "the zebra float");
        host.job(api::maintain).unwrap();
        let is_indexed = |text| host.holding(text).iter().any(|it| it.ends_with(".seg"));
        assert!(is_indexed("zebra"));
        // A purge cannot know what a card says of text that its session no longer has.
        for path in host
            .holding("zebra")
            .iter()
            .filter(|it| !it.starts_with("cache/"))
        {
            host.write(path, host.text(path).replace("zebra", "okapi"));
        }
        let id = host.call(|ws| api::list(ws, "")).unwrap()["items"][0]["id"].take();
        host.call(|ws| api::forget(ws, id.as_str().unwrap(), purge))
            .unwrap();
        assert!(is_indexed("coin218"));
        assert_eq!(is_indexed("zebra"), !purge);
        assert_eq!(is_indexed("float twice"), !purge);
        assert_eq!(seen(&host), seen(&without_caches(&host)));
    }
}

#[test]
fn a_start_with_no_cards_reads_the_newest_sessions_and_leaves_the_rest() {
    let host = Memory::new();
    for number in 0..8 {
        let session = format!("s{number}");
        work(&host, &session, &format!("coin{number}"));
        let path = format!("sessions/{session}.jsonl");
        let padded = host
            .text(&path)
            .replacen('\n', &format!("{}\n", " ".repeat(1 << 20)), 1);
        host.write(&path, padded);
    }
    let host = without_caches(&host);
    let start = |session: &str| {
        let request =
            serde_json::from_value(json!({"moment": "start", "session": session})).unwrap();
        host.call(|ws| api::context(ws, &request)).unwrap()
    };
    let first = start("a");
    let content = first["content"].as_str().unwrap();
    assert!(
        content.contains("coin7") && !content.contains("coin4"),
        "{content}"
    );
    assert_eq!(first["maintain"], true);
    host.job(api::maintain).unwrap();
    let second = start("b");
    assert!(second["content"].as_str().unwrap().contains("coin4"));
    assert_eq!(second["maintain"], Value::Null);
}

#[test]
fn of_the_policys_snapshots_a_quiet_session_keeps_the_last_and_any_that_was_edited() {
    let host = Memory::new();
    let snapshot = |cause| {
        work(&host, "s", "coins");
        let path = |ws: &api::Workspace| {
            Ok(json!({"path": flush::snapshot(ws, &Name::new("session", "s")?, None, cause)?.path}))
        };
        host.call(path).unwrap()["path"]
            .as_str()
            .unwrap()
            .to_owned()
    };
    let asked = snapshot(flush::Cause::Request);
    let [_, edited, _, last] = [flush::Cause::Policy; 4].map(snapshot);
    host.write(&edited, host.text(&edited) + "\nMind this.\n");
    let left = || {
        host.job(api::maintain).unwrap();
        Vec::from_iter(
            host.durable()
                .into_keys()
                .filter(|path| path.starts_with("flushes/")),
        )
    };
    assert_eq!(left().len(), 5);
    host.wait(DAY);
    assert_eq!(left(), [asked, edited, last]);
}

#[test]
fn old_compactions_are_thinned_and_one_is_left_to_resume_from() {
    let host = Memory::new();
    let mut ids = Vec::new();
    for number in 1..=40 {
        ids.push(host.remember(&format!("Till {number} takes cards")));
        host.compact();
    }
    host.job(api::maintain).unwrap();
    let kept = (1..=40).filter(|number| {
        host.bytes(&format!("log/compaction_{number}.json"))
            .is_some()
    });
    assert_eq!(
        Vec::from_iter(kept),
        [1, 3, 7, 15, 31, 32, 33, 34, 35, 36, 37, 38, 39, 40]
    );
    host.call(|ws| api::forget(ws, &ids[19], false)).unwrap();
    assert_eq!(host.call(api::status).unwrap()["log"]["through_seq"], 15);
}

#[test]
fn older_sessions_come_back_into_the_briefing_when_the_newer_ones_go() {
    for is_deleted in [false, true] {
        let host = aged();
        host.context();
        let newer: Vec<String> = (95..SESSIONS).map(|number| format!("s{number}")).collect();
        if is_deleted {
            let mut files = host.files.borrow_mut();
            for name in &newer {
                files.remove(&format!("sessions/{name}.jsonl"));
            }
            drop(files);
            host.write("sessions/other.txt", "");
        } else {
            let request = json!({"sessions": newer}).to_string();
            host.call(|ws| api::forget_many(ws, &request)).unwrap();
        }
        assert!(host.context().contains("coin94"), "{}", host.context());
        assert_eq!(host.context(), without_caches(&host).context());
    }
}
