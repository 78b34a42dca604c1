//! `memwit mcp`, spoken to line by line.

use std::io::{BufRead, BufReader, Lines, Write};
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};

use crate::support::{Project, assert_contains};

pub struct Server {
    child: Child,
    answers: Lines<BufReader<ChildStdout>>,
    id: u64,
}

impl Server {
    pub fn start(project: &Project, flags: &[&str]) -> Self {
        let mut command = project.command();
        let mut child = command
            .arg("mcp")
            .args(flags)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let mut server = Self {
            answers: BufReader::new(child.stdout.take().unwrap()).lines(),
            child,
            id: 0,
        };
        let hello = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}});
        assert_eq!(
            server.request("initialize", hello)["result"]["serverInfo"]["name"],
            "memwit"
        );
        server.send(&json!({"jsonrpc": "2.0", "method": "notifications/initialized"}).to_string());
        server
    }

    fn send(&mut self, line: &str) {
        writeln!(self.child.stdin.as_ref().unwrap(), "{line}").unwrap();
    }

    fn request(&mut self, method: &str, params: Value) -> Value {
        self.id += 1;
        self.send(
            &json!({"jsonrpc": "2.0", "id": self.id, "method": method, "params": params})
                .to_string(),
        );
        let mut answers = self
            .answers
            .by_ref()
            .map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap());
        answers.find(|answer| answer["id"] == self.id).unwrap()
    }

    /// A tool's text, or its error's.
    pub fn call(&mut self, name: &str, arguments: Value) -> Result<String, String> {
        let answer = self.request("tools/call", json!({"name": name, "arguments": arguments}));
        let text = answer["result"]["content"][0]["text"]
            .as_str()
            .unwrap()
            .to_owned();
        if answer["result"]["isError"] == true {
            Err(text)
        } else {
            Ok(text)
        }
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let ended = self.child.wait().unwrap();
        assert!(ended.success() || std::thread::panicking(), "{ended}");
    }
}

fn id_in(text: &str) -> &str {
    &text[text.find("#P-").unwrap()..][..11]
}

#[test]
fn tools_are_described_and_annotated() {
    let project = Project::empty();
    let listed = Server::start(&project, &[]).request("tools/list", json!({}));
    let summary = |tool: &Value| {
        assert!((40..2048).contains(&tool["description"].as_str().unwrap().len()));
        let hints = &tool["annotations"];
        json!([
            tool["name"],
            tool["inputSchema"]["required"],
            hints["readOnlyHint"],
            hints["destructiveHint"]
        ])
    };
    assert_eq!(
        listed["result"]["tools"]
            .as_array()
            .unwrap()
            .iter()
            .map(summary)
            .collect::<Value>(),
        json!([
            ["remember", ["text"], false, false],
            ["recall", ["query"], true, false],
            ["show", ["id"], true, false],
            ["learn", ["agent", "text"], false, false],
            ["forget", [], false, true],
            ["context", [], true, false],
            ["list", [], true, false],
        ])
    );
    let tools = listed["result"]["tools"].as_array().unwrap().iter();
    let loaded = tools.filter(|tool| tool["_meta"]["anthropic/alwaysLoad"] == true);
    assert_eq!(
        loaded.map(|tool| tool["name"].clone()).collect::<Value>(),
        json!(["remember", "recall"])
    );
}

#[test]
fn a_fact_is_remembered_found_shown_and_forgotten() {
    let project = Project::new();
    let mut server = Server::start(&project, &["--json"]);
    let saved = server
        .call(
            "remember",
            json!({"text": "Invoices are numbered per shop", "replaces": null}),
        )
        .unwrap();
    let id = id_in(&saved);
    assert_contains(
        &server
            .call(
                "recall",
                json!({"query": "invoice numbering", "limit": "3"}),
            )
            .unwrap(),
        id,
    );
    assert_contains(
        &server.call("show", json!({"id": id})).unwrap(),
        "> Invoices are numbered per shop",
    );
    let lesson = json!({"agent": "qa", "text": "Never mock the till", "type": "mistake"});
    assert_contains(
        &server.call("learn", lesson).unwrap(),
        "Common Mistakes to Avoid",
    );
    let briefing = server.call("context", json!({"agent": "qa"})).unwrap();
    assert!(
        briefing.contains("numbered per shop") && briefing.contains("Never mock the till"),
        "{briefing}"
    );
    server
        .call("forget", json!({"id": id, "purge": true}))
        .unwrap();
    assert!(
        !project
            .files()
            .values()
            .any(|text| text.contains("numbered per shop"))
    );
}

#[test]
fn forget_takes_many_ids_and_never_forces_a_purge() {
    let project = Project::new();
    let ids = ["Feed the otter", "Walk the ferret"]
        .map(|text| project.json(&["remember", text])["id"].clone());
    let events = "{\"kind\": \"user\", \"text\": \"please commit\"}\n".repeat(30);
    project.json_with(&["record", "--session", "s"], events);
    let mut server = Server::start(&project, &[]);
    for (arguments, cause) in [
        (json!({"value": "commit"}), "limit"),
        (
            json!({"value": "commit", "force": true}),
            "no argument `force`",
        ),
        (json!({"id": ids[0], "session": "s"}), "no filter"),
        (json!({"ids": [1]}), "a list of strings"),
        (json!({}), "`id` is missing"),
    ] {
        assert_contains(&server.call("forget", arguments).unwrap_err(), cause);
    }
    let dry = server.call(
        "forget",
        json!({"ids": ids, "purge": true, "dry_run": true}),
    );
    assert_contains(&dry.unwrap(), "Walk the ferret");
    assert_contains(&project.read("log/memories.jsonl"), "ferret");
    server
        .call("forget", json!({"ids": ids, "purge": true}))
        .unwrap();
    assert!(!project.read("log/memories.jsonl").contains("ferret"));
    assert_eq!(
        project
            .read("sessions/s.jsonl")
            .matches("please commit")
            .count(),
        30
    );
}

#[test]
fn errors_come_back_as_tool_errors_and_the_server_goes_on() {
    let project = Project::empty();
    let mut server = Server::start(&project, &[]);
    assert_contains(
        &server
            .call("remember", json!({"text": "Too early"}))
            .unwrap_err(),
        "no-workspace",
    );
    project.run(&["init"]).ok();
    for (tool, arguments, cause) in [
        ("remember", json!({}), "`text` is missing"),
        (
            "remember",
            json!({"text": ["a"]}),
            "`text` must be a string",
        ),
        (
            "recall",
            json!({"query": "a", "limit": -1}),
            "`limit` must be a whole number",
        ),
        (
            "context",
            json!({"options": {"user": "ana"}}),
            "no argument `options`",
        ),
        ("forget", json!({"id": "#P-AAAAAAAA"}), "not-found"),
    ] {
        assert_contains(&server.call(tool, arguments).unwrap_err(), cause);
    }
    assert_eq!(
        server.request("tools/call", json!({"name": "init"}))["error"]["code"],
        -32602
    );
    server.send("this is not JSON");
    server.call("remember", json!({"text": "In time"})).unwrap();
}

#[test]
fn output_is_bounded() {
    let project = Project::new();
    let long = |n| json!({"text": format!("walrus {n} {}", "長い ".repeat(9000))}).to_string();
    project
        .run_with(
            &["remember", "--jsonl"],
            (0..30).map(long).collect::<Vec<_>>().join("\n"),
        )
        .ok();
    let mut server = Server::start(&project, &[]);
    let hits = server
        .call("recall", json!({"query": "walrus", "limit": 1000}))
        .unwrap();
    assert_eq!(hits.matches("#P-").count(), 25);
    let shown = server.call("show", json!({"id": id_in(&hits)})).unwrap();
    let briefing = server
        .call("context", json!({"budget": 10_000_000}))
        .unwrap();
    assert_contains(&briefing, "30 more facts");
    assert!(
        [hits, shown]
            .iter()
            .all(|text| text.contains("walrus") && text.len() <= 24_000)
    );
}

#[test]
fn the_users_flag_holds_for_every_tool() {
    let project = Project::new();
    Server::start(&project, &["--user", "ana"])
        .call("remember", json!({"text": "Ana prefers tabs"}))
        .unwrap();
    assert_contains(
        &project.read("memory/users/ana/log/memories.jsonl"),
        "prefers tabs",
    );
    assert_eq!(
        Server::start(&project, &[])
            .call("recall", json!({"query": "tabs"}))
            .unwrap(),
        "Nothing found."
    );
}

#[test]
fn a_client_that_leaves_at_once_is_no_error() {
    assert_eq!(Project::empty().run(&["mcp"]).ok().stdout, "");
}

#[test]
fn what_an_agent_remembers_is_not_taken_for_a_persons_word() {
    let project = Project::new();
    Server::start(&project, &[])
        .call("remember", json!({"text": "The cache needs a warm start"}))
        .unwrap();
    assert_eq!(project.json(&["list"])["items"][0]["origin"], "agent");
}
