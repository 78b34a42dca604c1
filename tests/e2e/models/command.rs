use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::time::Duration;

use memwit::model::{self, Failure, FailureKind, Model, Reply, Request, Settings, StopReason};

use super::{KEY, request};

fn command(line: &str) -> Box<dyn Model> {
    model::open(&format!("command:{line}"), Settings::default())
        .unwrap()
        .unwrap()
}

fn run(line: &str) -> Result<Reply, Failure> {
    command(line).complete(&request())
}

/// A command line with a child that says `started` into a named pipe, and later `survived`.
pub fn with_a_child(pipe: &Path, then: &str) -> String {
    assert!(
        std::process::Command::new("mkfifo")
            .arg(pipe)
            .status()
            .unwrap()
            .success()
    );
    format!(
        "(trap '' TERM HUP; echo started; sleep 20; echo survived) >'{}' & {then}",
        pipe.display()
    )
}

/// What is left in the pipe once every process that holds it has ended.
fn drain(mut pipe: File) -> String {
    let mut text = String::new();
    pipe.read_to_string(&mut text).unwrap();
    text
}

#[test]
fn gets_the_prompt_and_the_recursion_guard() {
    let reply = run("cat; echo $MEMWIT_NO_HOOKS; echo noise >&2").unwrap();
    assert_eq!(reply, Reply::new("Summarise.\n\nGrüße\n1\n"));
}

#[test]
fn a_large_prompt_blocks_neither_a_command_that_echoes_it_nor_one_that_ignores_it() {
    let large = Request {
        user: "x".repeat(900_000),
        ..request()
    };
    assert_eq!(
        command("tee /dev/stderr")
            .complete(&large)
            .unwrap()
            .text
            .matches('x')
            .count(),
        900_000
    );
    assert_eq!(
        command("printf 'a\\377'").complete(&large).unwrap().text,
        "a\u{fffd}"
    );
}

#[test]
fn what_a_failing_command_prints_is_no_reply() {
    for (line, kind, said) in [
        (
            "echo Not logged in; exit 1",
            FailureKind::Other,
            "Not logged in",
        ),
        ("echo Broken >&2; exit 3", FailureKind::Other, "3): Broken"),
        ("echo half; kill -KILL $$", FailureKind::Other, "signal"),
        (
            "echo Prompt is too long; exit 1",
            FailureKind::TooLong,
            "too long",
        ),
        ("./no-such-model", FailureKind::Rejected, "PATH"),
    ] {
        let failure = run(line).unwrap_err();
        assert!(
            failure.kind == kind && failure.message.contains(said),
            "{line}: {failure:?}"
        );
    }
}

#[test]
fn arguments_reach_neither_the_id_nor_a_message() {
    for (line, id) in [
        ("llm --key secret", "command:llm"),
        ("'/opt/my tools/ask.sh' secret", "command:ask.sh"),
        ("KEY=a/secret llm", "command"),
        ("llm;secret", "command"),
        ("llm 'secret", "command"),
    ] {
        assert_eq!(command(line).info().id, id);
    }
    let failure = run(&format!("echo unknown option --key={KEY}; exit 2")).unwrap_err();
    assert!(failure.message.ends_with("--key=[hidden]"), "{failure}");
}

#[test]
fn endless_output_is_cut_off() {
    let reply = run("yes").unwrap();
    assert_eq!(
        (reply.stop, reply.text.len()),
        (StopReason::CutOff, 1 << 20)
    );
    let hurried = Request {
        timeout: Duration::from_millis(200),
        ..request()
    };
    assert_eq!(
        command("yes >&2").complete(&hurried).unwrap_err().kind,
        FailureKind::Timeout
    );
}

#[test]
fn a_timeout_ends_the_command_and_its_children() {
    let folder = tempfile::tempdir().unwrap();
    let pipe = folder.path().join("pipe");
    let model = command(&with_a_child(&pipe, "wait"));
    let heard = std::thread::spawn(|| drain(File::open(pipe).unwrap()));
    let failure = model
        .complete(&Request {
            timeout: Duration::from_secs(2),
            ..request()
        })
        .unwrap_err();
    assert_eq!(
        (failure.kind, &*heard.join().unwrap()),
        (FailureKind::Timeout, "started\n")
    );
}

#[test]
fn a_server_that_the_command_leaves_running_neither_delays_the_reply_nor_is_ended() {
    let folder = tempfile::tempdir().unwrap();
    let pipe = folder.path().join("pipe");
    // The child holds stdout open, and cannot finish before the pipe is read.
    assert_eq!(
        run(&format!(
            "mkfifo '{0}'; (echo alive >'{0}'; :) & echo reply",
            pipe.display()
        ))
        .unwrap()
        .text,
        "reply\n"
    );
    assert_eq!(drain(File::open(pipe).unwrap()), "alive\n");
}
