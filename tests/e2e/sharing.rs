//! A team's days with real git: memwit is never in its way, and gives it nothing that was typed.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use memwit::ContextRequest;
use serde_json::{Value, json};

use crate::git::{commit, git};
use crate::import::finds;
use crate::support::{Execute, Project, assert_contains, repository, write_file};

/// Every prompt of a session has this word, so that it can be looked for in what git holds.
const TYPED: &str = "zanzibar";

struct Person {
    project: Project,
    name: &'static str,
    sessions: Cell<u32>,
}

impl Person {
    fn new(name: &'static str) -> Self {
        Self {
            project: Project::empty(),
            name,
            sessions: Cell::new(0),
        }
    }

    /// Sets up a repository whose branch `release` is from before memwit.
    fn founder() -> Self {
        let ana = Self::new("ana");
        ana.git(&["init", "--initial-branch=main"]);
        ana.edit("till.txt", "first\n");
        commit(&ana.project);
        ana.git(&["branch", "release"]);
        ana
    }

    fn cloning(name: &'static str, from: &Self) -> Self {
        let person = Self::new(name);
        person.git(&["clone", from.project.root().to_str().unwrap(), "."]);
        person
    }

    #[track_caller]
    fn git(&self, args: &[&str]) -> String {
        git(&self.project, args).ok().stdout
    }

    fn edit(&self, file: &str, text: &str) {
        write_file(&self.project.root().join(file), text);
    }

    fn status(&self, checkout: &Path) -> String {
        let checkout = checkout.to_str().unwrap();
        self.git(&[
            "-C",
            checkout,
            "status",
            "--porcelain",
            "--untracked-files=all",
        ])
    }

    /// Runs a session that edits no code, from its start to its summary, and returns its briefing.
    fn work_in(&self, checkout: &Path) -> String {
        let number = self.sessions.replace(self.sessions.get() + 1);
        let run = |args: &[&str], input: String| {
            let mut command = self.project.command();
            command.current_dir(checkout).args(args);
            command.execute_with(input).ok().stdout
        };
        let session = format!("{}-{number}", self.name);
        let hook = |event: &str, field: &str, value: &str| {
            let payload = json!({"hook_event_name": event, "session_id": session, "cwd": checkout, field: value});
            run(&["hook", "claude-code"], payload.to_string())
        };
        let briefing = hook("SessionStart", "source", "startup");
        let prompt = format!(
            "My manager in {TYPED} is hopeless. Always run the {TYPED} check {session} before a commit."
        );
        hook("UserPromptSubmit", "prompt", &prompt);
        hook("Stop", "last_assistant_message", "Understood.");
        run(&["flush", "--session", &session], String::new());
        run(&["compress", "--force"], String::new());
        run(&["compact"], String::new());
        let rule = format!("{TYPED} check {session} before");
        assert_contains(&run(&["list"], String::new()), &rule);
        briefing
    }

    /// Like `work_in`, and checks that git sees no trace of the session.
    #[track_caller]
    fn session_in(&self, checkout: &Path) -> String {
        let statuses = || [checkout, &self.project.root()].map(|place| self.status(place));
        let before = statuses();
        let briefing = self.work_in(checkout);
        assert_eq!(statuses(), before);
        briefing
    }

    #[track_caller]
    fn session(&self) -> String {
        self.session_in(&self.project.root())
    }

    /// Runs git, which must succeed and leave a clean tree, and then a session.
    #[track_caller]
    fn step(&self, args: &[&str]) -> String {
        self.git(args);
        assert_eq!(self.status(&self.project.root()), "", "after {args:?}");
        self.session()
    }

    /// Lists the files with a typed word in them that `git add -A` takes.
    fn leaks(&self) -> String {
        self.git(&["add", "-A"]);
        let found = git(&self.project, &["grep", "--cached", "-l", TYPED]).stdout;
        self.git(&["reset", "-q"]);
        found
    }
}

#[test]
fn two_clones_switch_pull_rebase_stash_and_use_worktrees_between_sessions() {
    let ana = Person::founder();
    ana.project.run(&["init"]).ok();
    ana.project.run(&["remember", "Tills run Debian"]).ok();
    commit(&ana.project);
    assert_contains(&ana.session(), "Debian (user,");
    let ben = Person::cloning("ben", &ana);
    assert_contains(&ben.session(), "Debian (repository,");

    // Each is sure of their own rules on a branch from before memwit, and can come back from it.
    for person in [&ana, &ben] {
        let own = format!("check {}-0", person.name);
        assert_contains(&person.step(&["switch", "release"]), &own);
        let kept = person
            .project
            .run(&["remember", "Releases are cut by hand"])
            .ok();
        assert_contains(&kept.stderr, "kept private");
        person
            .project
            .run(&["learn", "qa", "Receipts print slowly"])
            .ok();
        assert_contains(&person.step(&["switch", "main"]), "cut by hand");
    }

    ben.step(&["switch", "-c", "refunds"]);
    ben.edit("till.txt", "ben\n");
    ben.project.run(&["remember", "Refunds need a PIN"]).ok();
    commit(&ben.project);
    ana.edit("till.txt", "ana\n");
    let said = json!({"kind": "user", "text": "Always round VAT per line."});
    ana.project
        .json_with(&["record", "--session", "vat"], said.to_string());
    let fact = &ana.project.json(&["list", "--session", "vat"])["items"][0];
    let shown = ana
        .project
        .run(&["share", fact["id"].as_str().unwrap()])
        .ok();
    assert_contains(
        &shown.stdout,
        "Always round VAT per line.\nTeammates get this",
    );
    commit(&ana.project);
    ana.session();

    ben.step(&["switch", "main"]);
    assert_contains(
        &ben.step(&["pull", "--ff-only"]),
        r#"per line.\" (repository,"#,
    );
    ben.step(&["switch", "refunds"]);
    git(&ben.project, &["rebase", "main"]).exits(1);
    ben.session();
    let card = &ben.project.json(&["list", "--kind", "session"])["items"][0];
    assert_eq!(card["branch"], "refunds");
    ben.edit("till.txt", "both\n");
    ben.git(&["add", "-A"]);
    let briefing = ben.step(&["-c", "core.editor=true", "rebase", "--continue"]);
    assert_contains(&briefing, "PIN (user,");

    ben.edit("till.txt", "unfinished\n");
    assert_contains(&ben.step(&["stash", "--include-untracked"]), "check ben-0");
    ben.git(&["stash", "pop"]);
    ben.session();
    ben.step(&["commit", "-am", "finish"]);

    for (name, start) in [("experiment", "main"), ("hotfix", "release")] {
        let worktree = ana.project.outside(name);
        ana.step(&[
            "worktree",
            "add",
            "-b",
            name,
            worktree.to_str().unwrap(),
            start,
        ]);
        assert_contains(&ana.session_in(&worktree), "check ana-0");
        ana.step(&["worktree", "remove", worktree.to_str().unwrap()]);
    }
    let from = ben.project.root();
    let briefing = ana.step(&["pull", "--rebase", from.to_str().unwrap(), "refunds"]);
    assert_contains(&briefing, "PIN (repository,");
    assert!(!briefing.contains("ben-"), "{briefing}");

    for person in [&ana, &ben] {
        assert_eq!(person.leaks(), "");
        let history = person.git(&["log", "--all", "--patch"]);
        assert!(history.contains("round VAT") && !history.contains(TYPED));
        assert!(finds(&person.project, &[], "hopeless"));
        assert_contains(&person.project.run(&["doctor"]).ok().stdout, "No problems");
    }
}

#[test]
fn the_setting_shares_summaries_and_taking_it_back_keeps_them_private() {
    let ana = Person::founder();
    ana.project.run(&["init"]).ok();
    ana.project
        .write("config.toml", "[git]\nshare_summaries = true\n");
    ana.work_in(&ana.project.root());
    assert_eq!(ana.leaks(), "", "a committed value has no force");

    ana.project.share_summaries(true);
    ana.project
        .write("memory/2026-03-14.md", format!("- A note from {TYPED}\n"));
    ana.work_in(&ana.project.root());
    let leaks = ana.leaks();
    assert_eq!(leaks.lines().count(), 2, "{leaks}");
    assert_contains(
        &leaks,
        ".memwit/memory/2026-03-14.md\n.memwit/sessions/today-",
    );

    ana.project.share_summaries(false);
    ana.work_in(&ana.project.root());
    assert_eq!(ana.leaks(), "");
}

#[test]
fn doctor_makes_a_committed_workspace_of_1_0_private() {
    let stored = fs::read(repository("tests/released/1.0.0/workspace.json")).unwrap();
    let stored: Value = serde_json::from_slice(&stored).unwrap();
    let files: BTreeMap<String, String> = serde_json::from_value(stored["files"].clone()).unwrap();
    let ana = Person::founder();
    for (path, content) in &files {
        ana.project.write(path, content);
    }
    let said = json!({"seq": 99, "id": "#P-00000000", "op": "add", "text": format!("Never go to {TYPED}"), "at": "2026-03-14T09:00:00Z", "source": "user"});
    let log = format!("{}{said}\n", files["log/memories.jsonl"]);
    ana.project.write("log/memories.jsonl", log);
    // The stored workspace has an unfinished change, which any call finishes.
    ana.project.run(&["status"]).ok();
    commit(&ana.project);
    ana.git(&["branch", "before-the-fix"]);

    ana.project.run(&["context"]).ok();
    assert_contains(
        &ana.project.run(&["doctor"]).ok().stdout,
        "shares prompts through git",
    );
    assert_eq!(ana.status(&ana.project.root()), "");
    ana.work_in(&ana.project.root());
    let leaks = ana.leaks();
    assert!(
        leaks.contains("today-") && !leaks.contains("private"),
        "{leaks}"
    );

    let fixed = ana.project.run(&["doctor", "--fix"]).ok().stdout;
    assert_contains(
        &ana.project.run(&["doctor"]).ok().stdout,
        "git still tracks",
    );
    let command = fixed.lines().find(|line| line.contains("git rm")).unwrap();
    for part in command.split("&&") {
        ana.git(&Vec::from_iter(part.split_whitespace().skip(1)));
    }
    ana.step(&["commit", "-m", "Keep prompts private"]);
    assert_eq!(ana.leaks(), "");
    assert!(finds(&ana.project, &[], "Never go to"));
    assert_contains(&ana.project.run(&["doctor"]).ok().stdout, "No problems");
    for path in files.keys().filter(|path| path.contains("today-")) {
        assert_eq!(ana.project.read(path), files[path]);
    }

    // A branch that still has the old rules does not expose what has been written since.
    ana.step(&["switch", "before-the-fix"]);
}

#[test]
fn what_an_agent_saves_is_private_over_any_setup() {
    let project = Project::new();
    let before = project.files();
    let mut server = crate::mcp::Server::start(&project, &[]);
    server
        .call("remember", json!({"text": "Tills run Debian"}))
        .unwrap();
    server
        .call(
            "learn",
            json!({"agent": "qa", "text": "Receipts print slowly"}),
        )
        .unwrap();
    let mut new = project.files();
    new.retain(|path, _| !before.contains_key(path));
    assert_eq!(
        Vec::from_iter(new.keys()),
        ["log/private.jsonl", "sessions/agents/qa_agent.md"]
    );
    for args in [
        &["agent", "qa"][..],
        &["context", "--agent", "qa"],
        &["recall", "receipts"],
    ] {
        assert_contains(&project.run(args).ok().stdout, "Receipts print slowly");
    }
}

#[test]
fn the_library_tells_a_teammates_fact_from_the_users_own() {
    let ana = Person::founder();
    let library = |person: &Person| person.project.library().build().unwrap();
    let remember = |person: &Person, text| {
        library(person).remember(text, None, None).unwrap();
    };
    library(&ana).init().unwrap();
    remember(&ana, "Tills run Debian");
    commit(&ana.project);
    let ben = Person::cloning("ben", &ana);
    remember(&ben, "Receipts print slowly");
    let briefing = library(&ben).context(&ContextRequest::new()).unwrap();
    for (fact, label) in [("Tills", "(repository, "), ("Receipts", "(user, ")] {
        let line = briefing.content.lines().find(|line| line.contains(fact));
        assert_contains(line.unwrap(), label);
    }
}
