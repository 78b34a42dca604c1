//! How often a command waits for the server, as a relay between them counts it.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use serde_json::json;

use super::Database;
use crate::support::{Execute, Project, assert_contains, write_file};

/// Long enough for all that is sent at once to arrive before the first answer goes back.
const LATENCY: Duration = Duration::from_millis(20);

#[derive(Default)]
struct Count {
    trips: usize,
    is_waiting: bool,
    has_logged_in: bool,
}

type Watcher = Box<dyn FnMut(&[u8]) + Send>;

/// Starts a relay to the database. Returns its URL, and its count of the round trips after each
/// login.
fn relay(database: &Database) -> (String, Arc<Mutex<Count>>) {
    let server = database.url.split(['@', '/']).nth(3).unwrap().to_owned();
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = database
        .url
        .replace(&server, &listener.local_addr().unwrap().to_string());
    let count = Arc::<Mutex<Count>>::default();
    let shared = count.clone();
    let pass = |mut from: TcpStream, mut to: TcpStream, mut see: Watcher| {
        thread::spawn(move || {
            let mut buffer = vec![0; 8 << 20];
            while let Ok(length @ 1..) = from.read(&mut buffer) {
                see(&buffer[..length]);
                let _ = to.write_all(&buffer[..length]);
            }
            let _ = to.shutdown(Shutdown::Write);
        });
    };
    thread::spawn(move || {
        for client in listener.incoming().map(Result::unwrap) {
            let server = TcpStream::connect(&server).unwrap();
            shared.lock().unwrap().has_logged_in = false;
            let [asking, answering] = [(); 2].map(|()| shared.clone());
            let ask = move |bytes: &[u8]| {
                let mut count = asking.lock().unwrap();
                let is_goodbye = bytes == b"X\0\0\0\x04";
                count.trips += usize::from(count.has_logged_in && !count.is_waiting && !is_goodbye);
                count.is_waiting = true;
            };
            let answer = move |bytes: &[u8]| {
                thread::sleep(LATENCY);
                let mut count = answering.lock().unwrap();
                count.is_waiting = false;
                count.has_logged_in |= bytes.ends_with(b"Z\0\0\0\x05I");
            };
            pass(
                client.try_clone().unwrap(),
                server.try_clone().unwrap(),
                Box::new(ask),
            );
            pass(server, client, Box::new(answer));
        }
    });
    (format!("{url}?sslmode=disable"), count)
}

#[test]
#[ignore = "needs .ci/postgres"]
fn hooks_and_recall_make_few_round_trips() {
    let database = Database::new();
    let project = Project::empty();
    let run = |url: &str, args: &[&str], stdin: &str| {
        let mut command = project.command();
        command
            .env("MEMWIT_STORE", url)
            .args(args)
            .execute_with(stdin)
            .ok()
            .stdout
    };
    run(&database.url, &["init"], "");
    run(
        &database.url,
        &["remember", "The till is counted at night"],
        "",
    );
    for session in ["a", "b", "c"] {
        let event = |n| json!({"kind": "user", "text": format!("Count drawer {n} of till {session}, and say what is missing")});
        let events: String = (0..400).map(|n| format!("{}\n", event(n))).collect();
        run(&database.url, &["record", "--session", session], &events);
        run(&database.url, &["flush", "--session", session], "");
    }
    // A file's index is saved once the file is two seconds old.
    run(&database.url, &["maintain"], "");
    thread::sleep(Duration::from_secs(2));
    run(&database.url, &["recall", "drawer"], "");
    let transcript = project.outside("transcript.jsonl");
    write_file(&transcript, "{}\n");

    let (url, count) = relay(&database);
    let trips = |args: &[&str], stdin: &str, said: &str| {
        count.lock().unwrap().trips = 0;
        assert_contains(&run(&url, args, stdin), said);
        count.lock().unwrap().trips
    };
    let start =
        json!({"session_id": "new", "hook_event_name": "SessionStart", "source": "startup"});
    let tool = json!({
        "session_id": "c", "hook_event_name": "PostToolUse", "transcript_path": transcript, "tool_use_id": "1",
        "tool_name": "Edit", "tool_input": {"file_path": "src/till.rs"}, "tool_response": {},
    });
    let counts = [
        trips(
            &["hook", "claude-code"],
            &start.to_string(),
            "counted at night",
        ),
        trips(&["hook", "claude-code"], &tool.to_string(), ""),
        trips(&["recall", "which drawer is missing"], "", "Count drawer"),
    ];
    assert_contains(
        &run(&database.url, &["recall", "till.rs"], ""),
        "src/till.rs",
    );
    println!("round trips of a start, a tool hook and a recall: {counts:?}");
    assert!(
        counts
            .iter()
            .zip([15, 6, 15])
            .all(|(count, most)| (2..=most).contains(count)),
        "{counts:?}"
    );
}
