//! Hostile components get a named refusal, and the program that embeds them lives on.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::SeqCst;
use std::thread;
use std::time::Duration;

use memwit::model::{Failure, Info, Model, Reply, Request};
use memwit::store::{Directory, LockName, Store};
use memwit::{Builder, ErrorKind, Limits};

use super::{guest, running};
use crate::support::{Execute, Project, assert_contains, files_under};

const LOOP: &str = "(loop $again (br $again))";
const GROW: &str = "(loop $again (drop (memory.grow (i32.const 256))) (br $again))";
const FLOOD: &str = "(loop $again (call $ask) (br $again))";
const WRITE_FOR_EVER: &str = "(loop $again (call $write (i32.const 1048576)) (br $again))";
const WRITE_ONCE: &str = "(call $write (i32.const 1)) (return (call $outcome_of_write))";
const HUGE_ANSWER: &str = "(drop (memory.grow (i32.const 3200))) (return (call $report (i32.const 0) (i32.const 200000000)))";
const SAY_TEXT: &str = "(return (call $report (global.get $text) (global.get $length)))";

/// Counts its calls, each of which takes this long.
#[derive(Default)]
struct Counting(AtomicU32, Duration);

impl Model for Counting {
    fn info(&self) -> Info {
        Info {
            id: "counting".into(),
            context_tokens: 4096,
        }
    }

    fn complete(&self, _: &Request) -> Result<Reply, Failure> {
        self.0.fetch_add(1, SeqCst);
        thread::sleep(self.1);
        Ok(Reply::new("yes"))
    }
}

fn embedding(
    project: &Project,
    body: &str,
    text: &str,
    change: impl FnOnce(&mut Limits),
) -> Builder {
    let mut limits = Limits::default();
    change(&mut limits);
    project
        .library()
        .cache_dir(project.outside("cache"))
        .component(guest(body, text))
        .limits(limits)
}

#[test]
fn each_kind_of_abuse_is_refused_by_name() {
    let project = Project::empty();
    let cases: [(&str, &[&str], &str, &str); 10] = [
        (
            LOOP,
            &["status", "--max-seconds", "0.2"],
            "limit",
            "time limit of 0.2 s",
        ),
        (GROW, &["status"], "limit", "memory limit of 512 MiB"),
        (
            "(drop (table.grow $table (ref.null func) (i32.const 100000000)))",
            &["status"],
            "limit",
            "table limit",
        ),
        ("(call $recurse)", &["status"], "limit", "stack limit"),
        ("unreachable", &["status"], "component", "crashed"),
        (FLOOD, &["status"], "limit", "model call limit of 200"),
        (
            WRITE_FOR_EVER,
            &["status", "--max-written-mib", "4"],
            "limit",
            "write limit of 4 MiB",
        ),
        (
            HUGE_ANSWER,
            &["status"],
            "limit",
            "value size limit of 128 MiB",
        ),
        (
            "",
            &["maintain", "--max-steps", "50"],
            "limit",
            "step limit of 50",
        ),
        (
            "(return (call $report (i32.const -16) (i32.const 8)))",
            &["status"],
            "component",
            "does not keep to",
        ),
    ];
    for (body, args, kind, name) in cases {
        assert_contains(
            &running(&project, &guest(body, "junk"))
                .args(args)
                .execute()
                .error(kind),
            name,
        );
    }
    assert_eq!(
        project.workspace().join("junk").metadata().unwrap().len(),
        4 << 20
    );
}

#[test]
fn a_component_that_is_not_one_of_ours_is_refused_before_it_runs() {
    let project = Project::empty();
    let wasi = r#"(component (import "wasi:random/random@0.2.0" (instance (export "get-random-u64" (func (result u64))))))"#;
    let refusal = |wasm: &[u8], command| {
        running(&project, wasm)
            .arg(command)
            .execute()
            .error("component")
    };
    assert_contains(
        &refusal(&wat::parse_str(wasi).unwrap(), "status"),
        "wasi:random/random",
    );
    assert_contains(
        &refusal(b"#!/bin/sh\n", "status"),
        "not a usable WebAssembly component",
    );
    assert_contains(
        &refusal(&wat::parse_str("(module)").unwrap(), "status"),
        "not a usable",
    );
    assert_contains(
        &refusal(&wat::parse_str("(component)").unwrap(), "init"),
        "does not export init in memwit:memory/workspace@2.0.0",
    );
    assert_contains(
        &running(&project, &vec![0; 33 << 20])
            .arg("status")
            .execute()
            .error("limit"),
        "32 MiB",
    );
    assert!(!project.workspace().exists());
}

#[test]
fn no_path_leads_out_of_the_workspace() {
    let project = Project::empty();
    let write_to = |path: &str| {
        embedding(&project, WRITE_ONCE, path, |_| {})
            .build()
            .unwrap()
            .status()
    };
    let absolute = project.outside("escaped").display().to_string();
    let long = "x".repeat(256);
    let paths = [
        "../escaped",
        "a/../../escaped",
        &absolute,
        "",
        ".",
        "a//b",
        "a/",
        r"..\escaped",
        "C:escaped",
        "a\0b",
        "NUL",
        "a/con.md",
        "Com1.txt",
        "a.",
        "a ",
        ".git/hooks/pre-commit",
        "a/.GIT/config",
        "state/locks/write",
        "State/LOCKS/write",
        &long,
    ];
    for path in paths {
        assert_contains(&write_to(path).unwrap_err().message, "is not allowed");
    }
    assert!(!project.workspace().exists() && !project.outside("escaped").exists());
    write_to("console/com10/研究 notes.md").unwrap();
    assert_eq!(
        files_under(&project.root()).into_keys().collect::<Vec<_>>(),
        [".memwit/console/com10/研究 notes.md"]
    );
}

#[test]
fn read_only_access_changes_nothing() {
    let project = Project::empty();
    let refusal = running(&project, &guest(WRITE_ONCE, "cache/x"))
        .args(["status", "--read-only"])
        .execute();
    assert_contains(&refusal.error("storage"), "read-only");
    running(&project, &guest("(call $take_lock)", "write"))
        .arg("status")
        .env("MEMWIT_READ_ONLY", "1")
        .execute()
        .ok();
    assert!(!project.workspace().exists());
}

#[test]
fn the_embedding_program_lives_on_with_every_lock_released() {
    let project = Project::new();
    let real = project.library().build().unwrap();
    for abuse in [
        LOOP,
        GROW,
        "(call $recurse)",
        "unreachable",
        FLOOD,
        HUGE_ANSWER,
    ] {
        let body = format!("(call $take_lock) {abuse}");
        let hostile = embedding(&project, &body, "write", |limits| {
            limits.time = Duration::from_millis(300)
        });
        let kind = hostile.build().unwrap().status().unwrap_err().kind;
        assert!(
            matches!(kind, ErrorKind::Limit | ErrorKind::Component),
            "{kind}"
        );
        let mut files = Directory::new(project.workspace()).begin().unwrap();
        assert!(
            files
                .lock(&LockName::new("write").unwrap(), Duration::ZERO)
                .unwrap(),
            "{abuse}"
        );
        drop(files);
        assert!(
            real.remember(&format!("Survived {abuse}"), None, None)
                .unwrap()
                .added
        );
    }
}

#[test]
fn model_calls_and_writes_are_counted_over_a_whole_job() {
    let project = Project::empty();
    let model = Arc::new(Counting::default());
    let asking = embedding(&project, "(call $ask)", "?", |limits| {
        limits.model_calls = 7
    })
    .model(model.clone());
    assert_contains(
        &asking.build().unwrap().maintain().unwrap_err().message,
        "model call limit of 7",
    );
    assert_eq!(model.0.load(SeqCst), 7);

    let writing = embedding(&project, "(call $write (i32.const 1))", "drip", |limits| {
        limits.written_bytes = 5 * 4096
    });
    assert_contains(
        &writing.build().unwrap().maintain().unwrap_err().message,
        "write limit",
    );
    assert_eq!(project.read("drip").len(), 5);
}

#[test]
fn waiting_for_the_model_is_not_running_time() {
    let project = Project::empty();
    let body = "(call $ask) (loop $once) (drop (call $outcome_of_write))";
    let slow = Arc::new(Counting(AtomicU32::new(0), Duration::from_millis(2500)));
    let memwit = embedding(&project, body, "?", |limits| {
        limits.time = Duration::from_secs(2)
    })
    .model(slow.clone());
    memwit.build().unwrap().status().unwrap();
    assert_eq!(slow.0.load(SeqCst), 1);
}

#[test]
fn the_progress_callback_cancels_a_job_that_never_ends() {
    let project = Project::empty();
    let calls = AtomicU32::new(0);
    let memwit = embedding(&project, "(call $write (i32.const 1))", "steps", |_| {})
        .build()
        .unwrap();
    let stop_third = move |_| {
        if calls.fetch_add(1, SeqCst) == 2 {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    };
    assert!(
        memwit
            .with_progress(stop_third)
            .maintain()
            .unwrap()
            .cancelled()
    );
    assert_eq!(project.read("steps").len(), 3);
}

#[test]
fn a_report_cannot_drive_the_terminal() {
    let project = Project::empty();
    std::fs::write(
        project.outside("guest.wasm"),
        guest(SAY_TEXT, "\u{1b}]0;a\u{7} \u{9b}2J"),
    )
    .unwrap();
    let mut command = project.command();
    command
        .env("MEMWIT_CACHE_DIR", project.outside("cache"))
        .env("MEMWIT_COMPONENT", project.outside("guest.wasm"));
    assert_contains(
        &command.arg("status").execute().ok().stdout,
        " \u{fffd}]0;a\u{fffd} \u{fffd}2J\n",
    );
}
