//! A hook never hurts: the host's side of `memwit hook`.

use std::fs;

use serde_json::{Value, json};

use crate::support::{Execute, Project, assert_contains, write_file};

const FAILURES: &str = "state/hook-failures.jsonl";

fn payload(project: &Project, event: &str) -> String {
    let prompt = "We decided to keep the till offline";
    json!({"session_id": "s", "cwd": project.root(), "hook_event_name": event, "prompt": prompt})
        .to_string()
}

fn failures(project: &Project) -> Vec<Value> {
    project
        .read(FAILURES)
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

fn has_recorded(project: &Project) -> bool {
    project
        .files()
        .iter()
        .any(|(path, text)| path.starts_with("sessions/") && text.contains("till offline"))
}

#[test]
fn with_no_workspace_it_does_nothing_and_creates_nothing() {
    let project = Project::empty();
    for (client, silence) in [("claude-code", ""), ("codex", ""), ("gemini", "{}\n")] {
        for extra in [&[][..], &["--dir", "missing"], &["--bogus"]] {
            let mut command = project.command();
            command
                .env("MEMWIT_CACHE_DIR", project.outside("cache"))
                .args(["hook", client])
                .args(extra);
            let run = command.execute_with(payload(&project, "SessionStart")).ok();
            assert_eq!((run.stdout.as_str(), run.stderr.as_str()), (silence, ""));
        }
    }
    assert_eq!(fs::read_dir(project.root()).unwrap().count(), 0);
    assert!(!project.outside("cache").exists());
}

#[test]
fn whatever_is_wrong_it_exits_0_says_nothing_and_logs_why() {
    let project = Project::new();
    let good = payload(&project, "BeforeAgent");
    write_file(&project.outside("bad.wasm"), "not wasm");
    let cases: [(&[&str], &[u8], &str); 7] = [
        (&["hook", "gemini", "--bogus"], good.as_bytes(), "--bogus"),
        (&["--bogus", "hook", "gemini"], good.as_bytes(), "--bogus"),
        (
            &["--json", "hook", "gemini", "--now", "noon"],
            good.as_bytes(),
            "noon",
        ),
        (
            &["hook", "gemini", "--component", "../bad.wasm"],
            good.as_bytes(),
            "not a usable",
        ),
        (
            &["hook", "gemini", "--max-memory-mib", "0"],
            good.as_bytes(),
            "memory limit",
        ),
        (&["hook", "gemini"], b"{\"cwd\": ", "JSON"),
        (&["hook", "gemini"], b"\xff\x00\xfe", "JSON"),
    ];
    for (n, (args, stdin, cause)) in cases.into_iter().enumerate() {
        let run = project.run_with(args, stdin).ok();
        assert_eq!(
            (run.stdout.as_str(), run.stderr.as_str()),
            ("{}\n", ""),
            "{args:?}"
        );
        let logged = &failures(&project)[n];
        assert_contains(logged["message"].as_str().unwrap(), cause);
        assert_eq!(logged["client"], "gemini");
        assert_eq!(
            logged["event"],
            if stdin == good.as_bytes() {
                "BeforeAgent"
            } else {
                "unknown"
            }
        );
        chrono::DateTime::parse_from_rfc3339(logged["at"].as_str().unwrap()).unwrap();
    }
    for args in [&["hook"][..], &["hook", "abacus"]] {
        assert_eq!(project.run_with(args, &good).ok().stdout, "");
    }
    assert_contains(&project.run(&["status"]).ok().stdout, "abacus");
    project.run(&["remember", "hook", "--bogus"]).exits(2);
}

#[test]
fn the_failure_log_stays_bounded_and_keeps_the_newest() {
    let project = Project::new();
    let old = json!({"at": "2026-01-01T00:00:00+00:00", "client": "codex", "event": "Stop", "message": "old"});
    project.write(FAILURES, format!("{old}\n").repeat(2000));
    project
        .run_with(&["hook", "codex", "--bogus"], payload(&project, "Stop"))
        .ok();
    assert!(project.read(FAILURES).len() <= 32 << 10);
    assert_contains(
        failures(&project).last().unwrap()["message"]
            .as_str()
            .unwrap(),
        "--bogus",
    );
}

#[test]
fn the_workspace_is_found_from_the_payload_or_the_clients_variable() {
    let project = Project::new();
    let elsewhere = Project::new();
    let from_elsewhere =
        elsewhere.run_with(&["hook", "codex"], payload(&project, "UserPromptSubmit"));
    assert!(from_elsewhere.code == Some(0) && has_recorded(&project) && !has_recorded(&elsewhere));

    // The agent has changed into another project, but its session belongs to this one.
    let project = Project::new();
    let mut command = elsewhere.command();
    command
        .env("CLAUDE_PROJECT_DIR", project.root())
        .args(["hook", "claude-code"]);
    command
        .execute_with(payload(&elsewhere, "UserPromptSubmit"))
        .ok();
    assert!(has_recorded(&project) && !has_recorded(&elsewhere));
}

#[test]
fn a_model_command_does_not_set_the_hooks_off_again() {
    let project = Project::new();
    let before = project.files();
    let mut command = project.command();
    command
        .env("MEMWIT_NO_HOOKS", "1")
        .args(["hook", "codex"])
        .execute_with(payload(&project, "UserPromptSubmit"))
        .ok();
    assert_eq!(project.files(), before);
}

#[test]
fn a_wrong_model_setting_is_logged_and_costs_no_memory() {
    let project = Project::new();
    project
        .run_with(
            &["hook", "codex", "--model", "gpt"],
            payload(&project, "UserPromptSubmit"),
        )
        .ok();
    assert!(has_recorded(&project));
    assert_contains(
        failures(&project)[0]["message"].as_str().unwrap(),
        "the model must be",
    );
}

#[cfg(unix)]
#[test]
fn the_model_runs_detached_after_the_hook_has_ended_and_its_failure_is_logged() {
    use std::time::{Duration, Instant};

    use crate::support::files_under;

    let project = Project::new();
    project
        .run_with(&["hook", "codex"], payload(&project, "UserPromptSubmit"))
        .ok();
    // The model command cannot end before the hook has: the test opens the gate only then.
    let gate = project.outside("gate");
    let model = format!(
        "command:until [ -e '{}' ]; do sleep 0.05; done; echo no credit >&2; exit 3",
        gate.display()
    );
    project
        .run_with(
            &["hook", "codex", "--model", &model],
            payload(&project, "SessionEnd"),
        )
        .ok();
    assert!(!project.files().contains_key(FAILURES));
    write_file(&gate, "");

    let began = Instant::now();
    while !files_under(&project.workspace())
        .get(FAILURES)
        .is_some_and(|log| log.ends_with('\n'))
    {
        assert!(
            began.elapsed() < Duration::from_secs(60),
            "no maintenance ran"
        );
        std::thread::sleep(Duration::from_millis(20));
    }
    assert_eq!(failures(&project)[0]["event"], "maintain");
    assert_contains(
        failures(&project)[0]["message"].as_str().unwrap(),
        "no credit",
    );
}

#[test]
fn the_mcp_server_answers_a_request_that_it_cannot_parse_and_takes_geminis_extra_argument() {
    let project = Project::new();
    let hello = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}});
    let recall =
        json!({"name": "recall", "arguments": {"query": "till", "wait_for_previous": true}});
    let requests = [
        json!({"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": hello}).to_string(),
        r#"{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"half \ud83d"}}"#.into(),
        json!({"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": recall}).to_string(),
    ];
    let said = project
        .run_with(&["mcp"], requests.join("\n") + "\n")
        .ok()
        .stdout;
    let answers = said
        .lines()
        .map(|line| serde_json::from_str::<Value>(line).unwrap());
    let answer = |id: u8| answers.clone().find(|answer| answer["id"] == id).unwrap();
    assert_eq!(answer(1)["error"]["code"], -32700);
    assert_eq!(answer(2)["result"]["isError"], false);
}

#[test]
fn with_the_write_lock_held_it_comes_back_and_its_event_arrives_later_once() {
    let project = Project::new();
    project.json(&["remember", "The till is counted at night"]);
    let lock = fs::File::open(project.workspace().join("state/locks/write")).unwrap();
    lock.lock().unwrap();
    for _ in 0..2 {
        let mut command = project.command();
        command
            .args(["hook", "claude-code"])
            .execute_with(payload(&project, "UserPromptSubmit"))
            .ok();
    }
    assert!(!has_recorded(&project) && !project.workspace().join(FAILURES).exists());
    drop(lock);
    assert_contains(
        &project.json(&["recall", "offline"]).to_string(),
        "till offline",
    );
    assert_eq!(project.read("sessions/s.jsonl").lines().count(), 1);
}

#[cfg(target_os = "linux")]
#[test]
fn it_compiles_and_runs_within_a_gigabyte_of_address_space() {
    use std::os::unix::process::CommandExt;

    use rustix::process::{Resource, Rlimit, setrlimit};
    let project = Project::new();
    let limit = Rlimit {
        current: Some(1_000_000 << 10),
        maximum: Some(1_000_000 << 10),
    };
    let mut command = project.command();
    // SAFETY: setrlimit is one system call, which is safe between fork and exec.
    unsafe { command.pre_exec(move || Ok(setrlimit(Resource::As, limit)?)) };
    command
        .args(["hook", "claude-code"])
        .execute_with(payload(&project, "UserPromptSubmit"))
        .ok();
    assert!(has_recorded(&project));
}
