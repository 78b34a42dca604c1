//! `memwit backfill`, with real git and the clients' folders in a home of the test's own.

use std::fs;
use std::path::{Path, PathBuf};

use ruzstd::encoding::{CompressionLevel, compress_to_vec};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::support::{Execute, Project, assert_contains, write_file};

fn git(project: &Project, folder: &Path, args: &[&str]) -> String {
    let mut git = project.program("git");
    git.args(["-c", "user.name=Ana", "-c", "user.email=ana@example.com"]);
    let said = git.current_dir(folder).args(args).execute().ok().stdout;
    said.trim().to_owned()
}

/// Commits one new file, and returns the short hash.
fn commit(project: &Project, folder: &Path, file: &str, message: &str, at: &str) -> String {
    write_file(&folder.join(file), message);
    git(project, folder, &["add", file]);
    git(project, folder, &["commit", "-qm", message, "--date", at]);
    git(project, folder, &["rev-parse", "--short=7", "HEAD"])
}

const PAST: &str = "2025-02-03T10:00:00Z";

fn repository() -> Project {
    let project = Project::empty();
    git(&project, &project.root(), &["init", "-qb", "main"]);
    project
}

fn lines(records: &[Value]) -> String {
    records.iter().map(|record| format!("{record}\n")).collect()
}

fn claude(session: &str, cwd: &Path, day: u32, prompt: &str) -> String {
    lines(&[
        json!({"type": "file-history-snapshot", "messageId": "m"}),
        json!({"type": "user", "sessionId": session, "uuid": format!("{session}-{day}"), "cwd": cwd,
            "timestamp": format!("2026-03-{day:02}T10:00:00Z"), "message": {"role": "user", "content": prompt}}),
    ])
}

fn codex(session: &str, cwd: &Path, prompt: &str) -> String {
    let at = "2026-03-02T10:00:00Z";
    lines(&[
        json!({"timestamp": at, "type": "session_meta", "payload": {"id": session, "cwd": cwd}}),
        json!({"timestamp": at, "type": "event_msg", "payload": {"type": "user_message", "message": prompt}}),
    ])
}

fn gemini(session: &str, prompt: &str) -> String {
    let at = "2026-03-03T10:00:00Z";
    lines(&[
        json!({"sessionId": session, "projectHash": "0", "startTime": at}),
        json!({"id": "1", "timestamp": at, "type": "user", "content": prompt}),
    ])
}

fn put(project: &Project, path: &str, content: impl AsRef<[u8]>) -> PathBuf {
    let path = project.outside("home").join(path);
    write_file(&path, content);
    path
}

fn counts(report: &Value) -> (u64, u64) {
    let count = |name: &str| report[name].as_u64().unwrap();
    (count("sessions"), count("commits"))
}

fn sessions(project: &Project) -> Vec<String> {
    let listing = project.json(&["list", "--kind", "session"]);
    let items = listing["items"].as_array().unwrap().iter();
    let mut names: Vec<_> = items
        .map(|item| item["id"].as_str().unwrap().to_owned())
        .collect();
    names.sort();
    names
}

#[test]
fn it_takes_this_projects_sessions_from_every_client_and_worktree_and_no_others() {
    let project = repository();
    let root = project.root();
    commit(&project, &root, "src/till.rs", "Add the till", PAST);
    let worktree = project.outside("feature");
    git(
        &project,
        &root,
        &["worktree", "add", "-q", worktree.to_str().unwrap()],
    );
    let nested = root.join("vendor/other");
    git(&project, &root, &["init", "-q", nested.to_str().unwrap()]);
    let neighbour = project.outside("shop-admin");
    fs::create_dir(&neighbour).unwrap();

    let ours = "Round the fines for each loan";
    let theirs = "The other customer is called Heron";
    for (name, cwd, prompt) in [
        ("claude-root", &root, ours),
        ("claude-inner", &root.join("src"), ours),
        ("claude-worktree", &worktree, ours),
        ("claude-gone", &root.join(".claude/worktrees/old"), ours),
        ("nested", &nested, theirs),
        ("neighbour", &neighbour, theirs),
        ("above", &project.outside(""), theirs),
    ] {
        // Two paths can share a folder's name, so they all do here.
        put(
            &project,
            &format!(".claude/projects/-shop/{name}.jsonl"),
            claude(name, cwd, 1, prompt),
        );
    }
    let subagent = claude("claude-root", &root, 1, "Look for the rounding helper").replace(
        "\"uuid\"",
        "\"isSidechain\":true,\"agentId\":\"a1\",\"uuid\"",
    );
    put(
        &project,
        ".claude/projects/-shop/claude-root/subagents/agent-a1.jsonl",
        subagent,
    );
    put(
        &project,
        ".codex/sessions/2026/03/02/rollout-a.jsonl",
        codex("codex-plain", &worktree, ours),
    );
    put(
        &project,
        ".codex/sessions/2026/03/02/rollout-b.jsonl",
        codex("other", &neighbour, theirs),
    );
    let packed = compress_to_vec(
        codex("codex-packed", &root, ours).as_bytes(),
        CompressionLevel::Fastest,
    );
    put(
        &project,
        ".codex/archived_sessions/rollout-c.jsonl.zst",
        packed,
    );
    put(
        &project,
        ".gemini/tmp/shop/.project_root",
        neighbour.to_str().unwrap(),
    );
    put(
        &project,
        ".gemini/tmp/shop/chats/session-a.jsonl",
        gemini("another", theirs),
    );
    let registry = json!({"projects": {root.to_str().unwrap(): "shop-1"}});
    put(&project, ".gemini/projects.json", registry.to_string());
    put(
        &project,
        ".gemini/tmp/shop-1/chats/session-b.jsonl",
        gemini("gemini-listed", ours),
    );
    let hash = Sha256::digest(worktree.to_str().unwrap());
    let hash: String = hash.iter().map(|byte| format!("{byte:02x}")).collect();
    put(
        &project,
        &format!(".gemini/tmp/{hash}/chats/session-c.jsonl"),
        gemini("gemini-old", ours),
    );

    assert_eq!(counts(&project.json(&["backfill", "--dry-run"])), (8, 1));
    assert!(!project.workspace().exists());
    let report = project.json(&["backfill"]);
    assert_eq!(counts(&report), (8, 1));
    assert_eq!(
        report["clients"],
        json!({"claude-code": 4, "codex": 2, "gemini": 2})
    );
    assert_eq!(
        sessions(&project).join(" "),
        "claude-gone claude-inner claude-root claude-worktree codex-packed codex-plain gemini-listed gemini-old"
    );
    let stored: String = crate::support::files_under(&project.private())
        .into_values()
        .collect();
    assert!(stored.contains("rounding helper") && !stored.contains("Heron"));
    assert_contains(
        &project.read_private("sessions/claude-inner.jsonl"),
        r#""folder":"src""#,
    );

    assert_eq!(project.json(&["doctor"])["problems"], json!([]));
    let before = project.files();
    assert_eq!(counts(&project.json(&["backfill", "--dry-run"])), (0, 0));
    assert_eq!(counts(&project.json(&["backfill"])), (0, 0));
    assert_eq!(project.files(), before);
}

#[test]
fn the_later_word_leads_a_bad_file_is_named_and_a_grown_one_is_read_again() {
    let project = Project::new();
    let root = project.root();
    let later = claude("a", &root, 9, "From now on use yarn, not pnpm.");
    let path = put(&project, ".claude/projects/p/a.jsonl", &later);
    put(
        &project,
        ".claude/projects/p/b.jsonl",
        claude("b", &root, 2, "From now on use pnpm, not yarn."),
    );
    put(
        &project,
        ".claude/projects/p/c.jsonl",
        json!({"cwd": root}).to_string(),
    );
    let report = project.json(&["backfill"]);
    assert_eq!(counts(&report), (2, 0));
    assert_contains(&report["warnings"].to_string(), "c.jsonl was left out");
    let facts = project.run(&["list"]).ok().stdout;
    assert!(
        facts.find("use yarn").unwrap() < facts.find("use pnpm").unwrap(),
        "{facts}"
    );

    fs::write(
        path,
        later + &claude("a", &root, 10, "Now add the refunds page"),
    )
    .unwrap();
    assert_eq!(project.json(&["backfill"])["recorded"], 1);
    // What a run has done is known by the events themselves, even with no receipts.
    fs::remove_file(project.workspace().join("state/backfill.json")).unwrap();
    assert_eq!(project.json(&["backfill"])["recorded"], 0);
}

#[cfg(unix)]
#[test]
fn a_model_is_called_only_if_the_command_line_names_it() {
    let project = Project::new();
    let called = project.outside("called");
    let model = format!("command:touch {}", called.display());
    let session = |name| claude(name, &project.root(), 1, "Round the fines for each loan");
    put(&project, ".claude/projects/p/a.jsonl", session("a"));
    project
        .command()
        .env("MEMWIT_MODEL", &model)
        .arg("backfill")
        .execute()
        .ok();
    assert!(!called.exists());
    put(&project, ".claude/projects/p/b.jsonl", session("b"));
    project.run(&["backfill", "--model", &model]);
    assert!(called.exists());
}

#[test]
fn commits_come_with_their_files_stay_out_of_git_and_follow_by_themselves() {
    let project = repository();
    let root = project.root();
    project.run(&["init"]).ok();
    assert_eq!(project.json(&["backfill"])["warnings"], json!([]));
    let message = "Cap retries at seven\n\nAn eighth trips the limiter.\n\nSigned-off-by: Ana <ana@example.com>";
    let hash = commit(&project, &root, "src/re try.py", message, PAST);
    git(
        &project,
        &root,
        &[
            "commit",
            "-q",
            "--allow-empty",
            "-m",
            "Mark the audit",
            "--date",
            PAST,
        ],
    );
    git(&project, &root, &["switch", "-qc", "side"]);
    commit(&project, &root, "side.txt", "Add the side door", PAST);
    git(&project, &root, &["switch", "-q", "main"]);
    git(
        &project,
        &root,
        &["merge", "-q", "--no-ff", "--no-edit", "side"],
    );
    project.run(&["maintain"]).ok();
    assert_eq!(
        project.json(&["list", "--kind", "commit"])["items"],
        json!([])
    );

    assert_eq!(counts(&project.json(&["backfill"])), (0, 3));
    let shown = project.json(&["show", &hash]);
    assert_eq!(shown["at"], PAST);
    assert_eq!(shown["commit"]["body"], "An eighth trips the limiter.");
    assert_eq!(shown["commit"]["files"], json!(["src/re try.py"]));
    assert_contains(&project.run(&["recall", "limiter"]).ok().stdout, &hash);
    assert_contains(&project.run(&["show", &hash]).ok().stdout, "src/re try.py");
    let untracked = git(
        &project,
        &root,
        &["status", "--porcelain", "--untracked-files=all"],
    );
    assert!(!untracked.contains("commits"), "{untracked}");

    let later = commit(
        &project,
        &root,
        "refund.py",
        "Refund in cents",
        "2025-06-01T10:00:00Z",
    );
    project.run(&["maintain"]).ok();
    assert_eq!(project.json(&["show", &later])["text"], "Refund in cents");
}

#[test]
fn a_project_in_a_folder_of_a_repository_gets_only_the_commits_that_touch_it() {
    let project = Project::new();
    let top = project.outside("");
    git(&project, &top, &["init", "-qb", "main"]);
    commit(&project, &top, "blog/post.md", "Write a post", PAST);
    let hash = commit(&project, &top, "shop/till.rs", "Add the till", PAST);
    assert_eq!(counts(&project.json(&["backfill"])), (0, 1));
    assert_eq!(
        project.json(&["show", &hash])["commit"]["files"],
        json!(["till.rs"])
    );
}

#[test]
fn install_says_what_there_is_and_with_no_terminal_takes_nothing() {
    let project = repository();
    commit(&project, &project.root(), "till.rs", "Add the till", PAST);
    let session = claude("a", &project.root(), 1, "Round the fines for each loan");
    put(&project, ".claude/projects/p/a.jsonl", session);
    let said = project
        .run_with(&["install", "claude-code"], "y\n")
        .ok()
        .stdout;
    assert_contains(&said, "1 session (claude-code 1) and 1 commit");
    assert_contains(&said, "`memwit backfill`");
    assert_eq!(
        counts(&project.json(&["install", "codex"])["backfill"]),
        (1, 1)
    );
    assert_eq!(sessions(&project), [] as [String; 0]);
}

#[test]
fn replay_takes_many_files_oldest_first_and_a_bad_one_stops_no_other() {
    let project = Project::new();
    let root = project.root();
    write_file(
        &root.join("a.jsonl"),
        claude("a", &root, 9, "From now on use yarn, not pnpm."),
    );
    write_file(
        &root.join("b.jsonl"),
        claude("b", &root, 2, "From now on use pnpm, not yarn."),
    );
    let before = project.files();
    let missing = project.error("invalid-input", &["replay", "a.jsonl", "missing.jsonl"]);
    assert_contains(&missing, "missing.jsonl");
    assert_eq!(project.files(), before);

    let report = project.json(&["replay", "a.jsonl", "b.jsonl"]);
    assert_eq!(
        (&report["recorded"], &report["files"][0]["file"]),
        (&json!(2), &json!("b.jsonl"))
    );
    assert_contains(report["context"].as_str().unwrap(), "use yarn");

    write_file(&root.join("bad.jsonl"), "{\"kind\": \"user\"}\n");
    write_file(
        &root.join("c.jsonl"),
        claude("c", &root, 3, "Now add the refunds page"),
    );
    let said = project
        .run(&["replay", "bad.jsonl", "c.jsonl"])
        .exits(1)
        .stdout;
    assert_contains(&said, "bad.jsonl: left out");
    assert_contains(&said, "c.jsonl: 1 event");
}

#[test]
fn it_finds_the_sessions_of_copilot_and_cursor_and_says_if_opencodes_cannot_be_read() {
    let project = Project::empty();
    let copilot = |session: &str, cwd: &Path| {
        let at = "2026-03-02T10:00:00Z";
        let file = lines(&[
            json!({"type": "session.start", "timestamp": at, "data": {"sessionId": session, "context": {"cwd": cwd}}}),
            json!({"type": "user.message", "id": "1", "timestamp": at, "data": {"content": "Mend the till"}}),
        ]);
        put(
            &project,
            &format!(".copilot/session-state/{session}/events.jsonl"),
            file,
        );
    };
    copilot("ours", &project.root());
    copilot("theirs", &project.outside("home"));
    let root = project.root().display().to_string();
    let words = root
        .split(|c: char| !c.is_ascii_alphanumeric())
        .filter(|word| !word.is_empty());
    let slug = words.collect::<Vec<_>>().join("-");
    let chat = lines(&[
        json!({"role": "user", "message": {"content": [{"type": "text", "text": "Mend the safe"}]}}),
    ]);
    for path in [
        format!("{slug}/agent-transcripts/a/a"),
        format!("{slug}/agent-transcripts/a/subagents/b"),
        format!("{slug}-old/agent-transcripts/c/c"),
    ] {
        put(&project, &format!(".cursor/projects/{path}.jsonl"), &chat);
    }
    put(&project, ".local/share/opencode/opencode.db", "");
    let mut command = project.command();
    let report = command
        .env("PATH", "")
        .args(["--json", "backfill"])
        .execute()
        .ok()
        .json();
    assert_eq!(report["clients"], json!({"copilot": 1, "cursor": 1}));
    assert_contains(
        &report["warnings"].to_string(),
        "only `opencode` can read it",
    );
}
