//! Sixteen processes at once, on one workspace, while the server is killed.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::thread;
use std::time::Duration;

use serde_json::{Value, json};

use super::{Database, crash, read};
use crate::support::{Execute, Project, assert_contains};

const WRITERS: usize = 16;
const ROUNDS: usize = 5;
const WRITES: usize = WRITERS * ROUNDS * 3;

/// Each writer repeats a command until it is acknowledged. Answers how many tries failed.
fn write_all(database: &Database, crash_after: &[usize]) -> usize {
    let project = Project::empty();
    let memwit = |args: &[&str], stdin: &str| {
        project
            .command()
            .env("MEMWIT_STORE", &database.url)
            .arg("--json")
            .args(args)
            .execute_with(stdin)
    };
    memwit(&["init"], "").ok();
    let done = AtomicUsize::new(0);
    let failed = AtomicUsize::new(0);
    let remembers = Mutex::new(BTreeMap::new());
    let insist = |args: &[&str], stdin: &str| {
        for tries in 1..=300 {
            let run = memwit(args, stdin);
            if run.code == Some(0) {
                done.fetch_add(1, SeqCst);
                return tries;
            }
            failed.fetch_add(1, SeqCst);
            let message = run.error("storage");
            assert_contains(&message, "postgres://memwit@");
            assert!(!message.contains(database.password()));
            thread::sleep(Duration::from_millis(500));
        }
        panic!("the server did not come back");
    };
    thread::scope(|scope| {
        let write = |writer| {
            for round in 0..ROUNDS {
                let tag = format!("w{writer}r{round}");
                let event = json!({"kind": "fact", "text": format!("Event {tag}."), "id": tag});
                insist(&["record", "--session", "shared"], &event.to_string());
                let memory = format!("Memory {tag}.");
                let tries = insist(&["remember", &memory], "");
                remembers.lock().unwrap().insert(memory, tries);
                // More than a section holds, so items move to the log: a change of two files.
                insist(&["learn", "coder", &format!("Learning {tag}.")], "");
            }
        };
        let writers: Vec<_> = (0..WRITERS)
            .map(|writer| scope.spawn(move || write(writer)))
            .collect();
        for &writes in crash_after {
            while done.load(SeqCst) < writes && !writers.iter().all(|writer| writer.is_finished()) {
                thread::sleep(Duration::from_millis(5));
            }
            crash();
        }
    });

    let mut files = database.files();
    let [events, log, agent] = [
        "sessions/shared.jsonl",
        "log/memories.jsonl",
        "agents/coder_agent.md",
    ]
    .map(|name| read(&mut *files, name));
    for tag in (0..WRITERS * ROUNDS).map(|n| format!("w{}r{}.", n / ROUNDS, n % ROUNDS)) {
        assert_eq!(events.matches(&format!("Event {tag}")).count(), 1, "{tag}");
        let learning = format!("Learning {tag}");
        assert!(
            log.contains(&learning) || agent.contains(&learning),
            "{tag}"
        );
    }
    // A try can commit and lose its answer. The next one then renews the fact, with a line of its own.
    let listed = memwit(&["list", "--limit", "1000"], "").json();
    for (memory, tries) in remembers.into_inner().unwrap() {
        let lines = log.matches(&memory).count();
        assert!((1..=tries).contains(&lines), "{memory} {lines} of {tries}");
        let items = listed["items"].as_array().unwrap().iter();
        let facts = items.filter(|item| item["text"] == *memory).count();
        assert_eq!(facts, 1, "{memory}");
    }
    let numbers: Vec<_> = log
        .lines()
        .map(|line| {
            serde_json::from_str::<Value>(line).unwrap()["seq"]
                .as_u64()
                .unwrap()
        })
        .collect();
    assert!(numbers.is_sorted_by(|a, b| a < b), "{numbers:?}");
    let report = memwit(&["doctor"], "").json();
    assert_eq!(report["healthy"], true, "{report}");
    failed.into_inner()
}

#[test]
#[ignore = "needs .ci/postgres"]
fn sixteen_lose_and_double_nothing_when_the_server_is_killed() {
    let database = Database::new();
    // With this default the server would forget what it last acknowledged.
    database.sql(&format!(
        "alter database {} set synchronous_commit = off",
        database.sql("select current_database()")
    ));
    assert!(
        write_all(&database, &[WRITES / 4, WRITES / 2]) > 0,
        "no writer met the crash"
    );
}
