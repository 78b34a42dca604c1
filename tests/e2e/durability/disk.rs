//! A full disk and a read-only directory: a clear error, and the files intact.

use std::fs::{self, Permissions};
use std::io::{self, BufRead, BufReader};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

use super::texts;
use crate::support::{Execute, Project, assert_contains, files_under};

const EVENT: &str = r#"{"kind": "decision", "text": "Keep the old parser"}"#;
const WRITES: [&[&str]; 6] = [
    &["remember", "One more"],
    &["learn", "qa", "One more"],
    &["record", "--session", "s"],
    &["flush", "--session", "s"],
    &["compress"],
    &["compact"],
];

fn fill(command: impl Fn() -> Command) {
    command().arg("init").execute().ok();
    command().args(["remember", "Already safe"]).execute().ok();
    command()
        .args(["learn", "qa", "Already known"])
        .execute()
        .ok();
    command()
        .args(["record", "--session", "s"])
        .execute_with(EVENT)
        .ok();
}

/// The binary, bound by permissions even when the tests run as root.
fn unprivileged(project: &Project) -> Command {
    let mut command = project.command();
    #[cfg(target_os = "linux")]
    // SAFETY: prctl is safe between fork and exec. It fails for other users, who need nothing
    // dropped.
    unsafe {
        const CAP_DAC_OVERRIDE: libc::c_ulong = 1;
        const CAP_DAC_READ_SEARCH: libc::c_ulong = 2;
        command.pre_exec(|| {
            libc::prctl(libc::PR_CAPBSET_DROP, CAP_DAC_OVERRIDE);
            libc::prctl(libc::PR_CAPBSET_DROP, CAP_DAC_READ_SEARCH);
            Ok(())
        });
    }
    command.arg("--json");
    command
}

#[test]
fn a_read_only_workspace_refuses_writes_and_still_answers() {
    let project = Project::empty();
    fill(|| project.command());
    let before = files_under(&project.workspace());
    project
        .program("chmod")
        .args(["-R", "a-w", ".memwit"])
        .execute()
        .ok();
    for args in WRITES {
        assert_contains(
            &unprivileged(&project)
                .args(args)
                .execute_with(EVENT)
                .error("storage"),
            "permission",
        );
    }
    for args in [&["context"][..], &["recall", "safe"]] {
        assert_contains(
            &unprivileged(&project).args(args).execute().ok().stdout,
            "Already safe",
        );
    }
    project
        .program("chmod")
        .args(["-R", "u+w", ".memwit"])
        .execute()
        .ok();
    assert_eq!(files_under(&project.workspace()), before);
}

#[test]
fn a_project_that_cannot_be_written_gets_no_workspace() {
    let project = Project::empty();
    fs::set_permissions(project.root(), Permissions::from_mode(0o555)).unwrap();
    assert_contains(
        &unprivileged(&project)
            .arg("init")
            .execute()
            .error("storage"),
        "permission",
    );
    assert!(!project.workspace().exists());
}

#[test]
fn a_file_that_cannot_be_read_is_never_replaced() {
    let project = Project::empty();
    fill(|| project.command());
    let before = project.files();
    let file = project.workspace().join("agents/qa_agent.md");
    fs::set_permissions(&file, Permissions::from_mode(0o200)).unwrap();
    assert_contains(
        &unprivileged(&project)
            .args(WRITES[1])
            .execute()
            .error("storage"),
        "qa_agent.md",
    );
    fs::set_permissions(&file, Permissions::from_mode(0o600)).unwrap();
    assert_eq!(project.files(), before);
    project.run(WRITES[1]).ok();
    assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o600);
}

/// The binary, unable to make any file longer than `bytes`. A write that crosses it is cut there.
fn with_room(project: &Project, bytes: u64) -> Command {
    let mut command = project.command();
    let limit = libc::rlimit {
        rlim_cur: bytes,
        rlim_max: bytes,
    };
    // SAFETY: setrlimit is safe between fork and exec.
    unsafe {
        command.pre_exec(move || match libc::setrlimit(libc::RLIMIT_FSIZE, &limit) {
            0 => Ok(()),
            _ => Err(io::Error::last_os_error()),
        });
    }
    command.arg("--json");
    command
}

#[test]
fn a_write_that_runs_out_of_room_fails_clearly_and_harms_nothing() {
    let project = Project::empty();
    fill(|| project.command());
    let before = project.files();
    for args in WRITES {
        assert_contains(
            &with_room(&project, 0)
                .args(args)
                .execute_with(EVENT)
                .error("storage"),
            "free some space",
        );
    }
    let mut after = project.files();
    after.retain(|path, text| before.contains_key(path) || !text.is_empty());
    assert_eq!(after, before);

    let log = project.read("log/memories.jsonl").len() as u64;
    with_room(&project, log + 20)
        .args(["remember", "Cut off midway"])
        .execute()
        .error("storage");
    project.run(&["remember", "After the cut"]).ok();
    assert_eq!(
        texts(&project.read("log/memories.jsonl")),
        ["Already safe", "After the cut"]
    );
}

#[test]
#[ignore = "needs .ci/full-disk"]
fn a_really_full_disk_fails_clearly_and_recovers_by_itself() {
    let project = Project::empty();
    // The small file system lasts as long as this shell, and is reached through its view of the
    // world.
    let script = r#"mount -t tmpfs -o size=1m tmpfs "$PWD" && echo mounted && read -r _"#;
    let mut holder = project.program("unshare");
    holder
        .args(["--map-root-user", "--mount", "sh", "-c", script])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped());
    let mut holder = holder.spawn().unwrap();
    assert_eq!(
        BufReader::new(holder.stdout.take().unwrap())
            .lines()
            .next()
            .unwrap()
            .unwrap(),
        "mounted"
    );
    let disk = std::path::PathBuf::from(format!(
        "/proc/{}/root{}",
        holder.id(),
        project.root().display()
    ));
    let command = || {
        let mut command = project.command();
        command
            .env("MEMWIT_DIR", disk.join(".memwit"))
            .arg("--json");
        command
    };
    fill(command);
    let before = files_under(&disk.join(".memwit"));
    assert_eq!(
        fs::write(disk.join("ballast"), vec![1; 2 << 20])
            .unwrap_err()
            .kind(),
        io::ErrorKind::StorageFull
    );

    let long = "long ".repeat(2000);
    let event = format!(r#"{{"kind": "fact", "text": "{long}"}}"#);
    for args in [&["remember", &long][..]]
        .into_iter()
        .chain(WRITES[1..].iter().copied())
    {
        assert_contains(
            &command().args(args).execute_with(&event).error("storage"),
            "No space left",
        );
    }
    assert_contains(
        &command().arg("context").execute().ok().stdout,
        "Already safe",
    );
    let after = files_under(&disk.join(".memwit"));
    assert!(
        before
            .iter()
            .all(|(path, text)| path.starts_with("cache/") || after[path].starts_with(text))
    );

    fs::remove_file(disk.join("ballast")).unwrap();
    for args in WRITES {
        command().args(args).execute_with(EVENT).ok();
    }
    let log = |name: &str| fs::read_to_string(disk.join(".memwit/log").join(name)).unwrap();
    assert_eq!(texts(&log("memories.jsonl")), ["Already safe", "One more"]);
    assert_eq!(texts(&log("private.jsonl")), ["Keep the old parser"]);
    drop(holder.stdin.take());
    holder.wait().unwrap();
}
