//! What every command shares: flags, exit status, output, and finding the workspace.

use std::fs;
use std::path::Path;
use std::process::Stdio;

use crate::support::{Execute, Project, assert_contains, write_file};

#[test]
fn flags_go_before_or_after_the_command_and_beat_their_variables() {
    let project = Project::empty();
    let variables = [
        ("MEMWIT_DIR", "by-variable"),
        ("MEMWIT_NOW", "2026-03-14T09:00:00Z"),
        ("MEMWIT_USER", ""),
    ];
    let run = |args: &[&str]| project.command().envs(variables).args(args).execute().ok();
    run(&["init"]);
    run(&["--dir", "before", "init"]);
    run(&["init", "--dir", "deep/after", "--user", "ana"]);
    project
        .command()
        .env("MEMWIT_STORE", "postgres://")
        .args(["init", "--dir", "flag"])
        .execute()
        .ok();
    for path in [
        "by-variable/memory/2026-03-14.md",
        "before/MEMORY.md",
        "deep/after/memory/users/ana",
        "flag/MEMORY.md",
    ] {
        assert!(project.root().join(path).exists(), "{path}");
    }
}

#[test]
fn bad_usage_exits_2_and_is_json_when_asked() {
    let project = Project::new();
    let cases: [(&[&str], &str); 8] = [
        (&["remembr", "x"], "remembr"),
        (&["record"], "--session"),
        (&["remember"], "TEXT"),
        (
            &["learn", "qa", "x", "--type", "a", "--section", "b"],
            "--section",
        ),
        (&["context", "--budget", "lots"], "lots"),
        (&["status", "--now", "noon"], "2026-03-14T09:26:53+01:00"),
        (
            &["status", "--store", "mysql://ana:hunter2@db"],
            "postgres://",
        ),
        (
            &["status", "--store", "postgres://", "--dir", "x"],
            "not both",
        ),
    ];
    for (args, cause) in cases {
        let plain = project.run(args).exits(2);
        assert!(
            plain.stdout.is_empty()
                && plain.stderr.contains(cause)
                && !plain.stderr.contains("hunter2"),
            "{plain:?}"
        );
        let error = project.run(&[args, &["--json"]].concat()).exits(2).json()["error"].clone();
        assert_eq!(error["kind"], "usage");
        assert_contains(error["message"].as_str().unwrap(), cause);
    }
}

#[test]
fn help_gives_examples_and_no_password() {
    let project = Project::empty();
    let help = project
        .command()
        .env("MEMWIT_STORE", "postgres://ana:hunter2@db")
        .arg("--help")
        .execute()
        .ok()
        .stdout;
    assert!(
        help.contains("Examples:") && !help.contains("hunter2"),
        "{help}"
    );
    assert_contains(&project.run(&["hook", "--help"]).ok().stdout, "claude-code");
    assert_eq!(
        project.run(&["--version"]).ok().stdout,
        format!("memwit {}\n", env!("CARGO_PKG_VERSION"))
    );
}

#[test]
fn text_may_start_with_a_hyphen() {
    let project = Project::new();
    for text in [
        "--force is never safe",
        "-hush is a flag",
        "-40 is as cold in both",
    ] {
        project.json(&["remember", text, "--source", "ops"]);
        assert_contains(&project.read("log/memories.jsonl"), text);
        project.json(&["learn", "qa", text, "--type", "mistake"]);
        project.json(&["recall", text]);
        project.json(&["context", "--query", text]);
    }
    project.run(&["remember", "--", "--json"]).ok();
    assert_contains(&project.read("log/memories.jsonl"), "\"--json\"");
}

#[test]
fn a_closed_pipe_is_quiet() {
    let project = Project::new();
    for args in [&["status"][..], &["status", "--json"], &["--help"]] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = project
            .command()
            .args(args)
            .stdout(writer)
            .stderr(Stdio::piped())
            .output()
            .unwrap();
        assert_eq!(
            (output.status.code(), output.stderr.as_slice()),
            (Some(0), &b""[..])
        );
    }
}

fn git(project: &Project, folder: &Path, args: &str) {
    let settings = [
        "-c",
        "user.name=test",
        "-c",
        "user.email=test@example.com",
        "-c",
        "protocol.file.allow=always",
    ];
    project
        .program("git")
        .current_dir(folder)
        .args(settings)
        .args(args.split(' '))
        .execute()
        .ok();
}

/// Whether a fact remembered in `folder` lands in the project's own workspace.
fn reaches_the_project(project: &Project, folder: &Path) -> bool {
    fs::create_dir_all(folder).unwrap();
    let fact = format!("Said in {}.", folder.file_name().unwrap().display());
    // With no PATH, so git cannot be what finds it.
    project
        .command()
        .current_dir(folder)
        .env("PATH", "")
        .args(["remember", &fact])
        .execute();
    project
        .files()
        .get("log/memories.jsonl")
        .is_some_and(|log| log.contains(&fact))
}

#[test]
fn subdirectories_submodules_and_worktrees_reach_the_one_workspace() {
    let project = Project::new();
    let root = project.root();
    let library = project.outside("library");
    let worktree = project.outside("feature");
    write_file(&library.join("README"), "");
    for folder in [&library, &root] {
        for args in ["init -q", "add .", "commit -qm first"] {
            git(&project, folder, args);
        }
    }
    git(&project, &root, "submodule -q add ../library vendor");
    git(&project, &root, "worktree add -q ../feature");
    git(&project, &root, "worktree add -q trees/inner");
    assert!(
        worktree.join(".memwit").exists(),
        "the worktree has a copy of its own to be misled by"
    );
    for folder in [
        root.join("src/deep"),
        root.join("vendor"),
        root.join("trees/inner"),
        worktree.join("docs"),
        worktree.clone(),
    ] {
        assert!(
            reaches_the_project(&project, &folder),
            "{}",
            folder.display()
        );
    }

    let edit = serde_json::json!({"kind": "file", "text": worktree.join("src/till.ts"), "detail": "edited"});
    for args in [&["record", "--session", "s"][..], &["compress"]] {
        project
            .command()
            .current_dir(&worktree)
            .args(args)
            .execute_with(edit.to_string())
            .ok();
    }
    let stored: String = project.files().into_values().collect();
    assert_contains(&stored, "- path: src/till.ts");

    // A folder that only claims to be a worktree does not.
    write_file(
        &project.outside("impostor/.git"),
        fs::read(worktree.join(".git")).unwrap(),
    );
    assert!(!reaches_the_project(&project, &project.outside("impostor")));
}

#[test]
fn init_reuses_the_projects_workspace_but_not_one_above_its_repository() {
    let project = Project::new();
    let subfolder = project.root().join("src");
    let nested = project.root().join("other");
    for folder in [&subfolder, &nested.join(".git")] {
        fs::create_dir_all(folder).unwrap();
    }
    for folder in [&subfolder, &nested] {
        project
            .command()
            .current_dir(folder)
            .arg("init")
            .execute()
            .ok();
    }
    assert!(!subfolder.join(".memwit").exists() && nested.join(".memwit").exists());
    assert!(!reaches_the_project(&project, &nested));
}

#[cfg(target_os = "linux")]
#[test]
fn a_long_job_shows_progress_on_a_terminal_and_nowhere_else() {
    use std::io::Read;
    use std::os::fd::FromRawFd;
    use std::ptr::{null, null_mut};

    let compress = |stderr: Stdio| {
        let project = Project::new();
        // More than the model takes at once, so that the job has several steps.
        let note = |n| format!("We decided that shelf {n} holds the tins and the jars.\n");
        project.write("sessions/now.md", (0..300).map(note).collect::<String>());
        let mut command = project.command();
        command.args([
            "compress",
            "--model",
            "command:sleep 0.2; printf '## Decisions\\n- Shelf 1 holds the tins'",
        ]);
        command
            .env("MEMWIT_CONTEXT_TOKENS", "4096")
            .env("TERM", "xterm")
            .stderr(stderr)
            .output()
            .unwrap()
    };
    let piped = compress(Stdio::piped());
    assert_eq!(
        (piped.status.code(), String::from_utf8_lossy(&piped.stderr)),
        (Some(0), "".into())
    );

    let mut screen = 0;
    let mut terminal = 0;
    // SAFETY: openpty fills in two new descriptors, and each gets one owner.
    let (mut screen, terminal) = unsafe {
        assert_eq!(
            libc::openpty(&mut screen, &mut terminal, null_mut(), null(), null()),
            0
        );
        (
            fs::File::from_raw_fd(screen),
            fs::File::from_raw_fd(terminal),
        )
    };
    assert!(
        compress(terminal.try_clone().unwrap().into())
            .status
            .success()
    );
    std::io::Write::write_all(&mut &terminal, b"\n").unwrap();
    let mut shown = [0; 4096];
    let length = screen.read(&mut shown).unwrap();
    assert_contains(&String::from_utf8_lossy(&shown[..length]), "Compressing");
}

#[test]
fn help_leads_with_the_daily_commands_and_has_every_other_once() {
    let project = Project::empty();
    let help = project.run(&["--help"]).ok().stdout;
    assert_contains(&help, "Every day:\n  install ");
    let script = project.run(&["completions", "fish"]).ok().stdout;
    let offered = script.lines().filter(|line| line.contains("needs_command"));
    let commands = offered.filter_map(|line| line.split(" -a \"").nth(1)?.split('"').next());
    let commands: Vec<&str> = commands.filter(|name| *name != "help").collect();
    assert!(commands.len() > 40, "{commands:?}");
    for name in commands {
        assert_eq!(
            help.matches(&format!("\n  {name:<18}")).count(),
            1,
            "{name}"
        );
    }
}
