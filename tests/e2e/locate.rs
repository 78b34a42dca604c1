//! Which workspace a bare repository's worktrees, and repositories under one folder, reach.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use crate::support::{Execute, Project, assert_contains, write_file};

fn git(project: &Project, folder: &Path, args: &str) {
    let mut git = project.program("git");
    git.args(["-c", "user.name=Ana", "-c", "user.email=ana@example.com"]);
    git.current_dir(folder).args(args.split(' ')).execute().ok();
}

fn memwit(project: &Project, folder: &Path, args: &[&str]) -> Value {
    let mut command = project.command();
    command.current_dir(folder).arg("--json").args(args);
    command.execute().ok().json()
}

fn knows(project: &Project, folder: &Path, fact: &str) -> bool {
    memwit(project, folder, &["list"])["items"]
        .to_string()
        .contains(fact)
}

/// Commits what the project has, and makes a bare clone with the worktrees `main` and `feature`.
fn bare_clone(project: &Project, at: &str) {
    write_file(&project.root().join("README"), "");
    for args in ["init -qb main", "add .", "commit -qm first"] {
        git(project, &project.root(), args);
    }
    let base = project.outside("");
    git(project, &base, &format!("clone -q --bare shop {at}"));
    for args in ["../main main", "../feature -b feature"] {
        git(project, &base.join(at), &format!("worktree add -q {args}"));
    }
}

#[test]
fn a_bare_repositorys_worktrees_share_the_workspace_that_one_of_them_set_up() {
    for at in ["clone/shop.git", "clone/.git", "clone/.bare"] {
        let project = Project::empty();
        bare_clone(&project, at);
        let main = project.outside("clone/main");
        let feature = project.outside("clone/feature");
        memwit(&project, &feature, &["init"]);
        memwit(&project, &main, &["init"]);
        let report = memwit(&project, &main, &["remember", "Tills run Debian"]);
        assert_eq!(report["warnings"], json!([]));
        assert!(knows(&project, &feature, "Debian"), "{at}");
        assert!(!main.join(".memwit").exists());
    }
}

#[test]
fn of_committed_copies_the_default_branchs_is_used_and_stays_so() {
    let project = Project::new();
    bare_clone(&project, "clone/shop.git");
    let main = project.outside("clone/main");
    let feature = project.outside("clone/feature");
    memwit(&project, &feature, &["remember", "Tills run Debian"]);
    let log = ".memwit/log/memories.jsonl";
    assert!(main.join(log).exists() && !feature.join(log).exists());
    git(&project, &main, "switch -qc other");
    git(&project, &main, "worktree add -q ../a-newer main");
    assert!(knows(&project, &project.outside("clone/a-newer"), "Debian"));
}

#[test]
fn worktrees_that_each_use_a_workspace_already_keep_their_own() {
    let project = Project::empty();
    bare_clone(&project, "clone/shop.git");
    for name in ["main", "feature"] {
        let top = project.outside("clone").join(name);
        memwit(&project, &top, &["--dir", ".memwit", "init"]);
        memwit(
            &project,
            &top,
            &["--dir", ".memwit", "remember", &format!("Said in {name}")],
        );
    }
    for name in ["main", "feature"] {
        let top = project.outside("clone").join(name);
        assert!(knows(&project, &top, &format!("Said in {name}")));
    }
}

#[test]
fn a_workspace_beside_the_bare_repository_is_its_own_but_not_for_a_stranger() {
    let project = Project::empty();
    bare_clone(&project, "clone/.bare");
    let clone = project.outside("clone");
    write_file(&clone.join(".git"), "gitdir: ./.bare\n");
    memwit(&project, &clone, &["init"]);
    let report = memwit(
        &project,
        &clone.join("feature"),
        &["remember", "Tills run Debian"],
    );
    assert_eq!(report["warnings"], json!([]));
    assert!(knows(&project, &clone.join("main"), "Debian"));

    let stranger = clone.join("stranger");
    git(
        &project,
        &project.root(),
        "worktree add -q ../clone/stranger",
    );
    let warnings = memwit(&project, &stranger, &["list"])["warnings"].to_string();
    assert_contains(&warnings, "memwit init");
    memwit(&project, &stranger, &["init"]);
    assert!(!knows(&project, &stranger, "Debian"));
}

#[test]
fn a_repository_under_anothers_workspace_still_opens_it_and_says_so_every_way_in() {
    let project = Project::new();
    let inner = project.root().join("client/src");
    fs::create_dir_all(&inner).unwrap();
    git(&project, &project.root(), "init -q client");
    let workspace = project.workspace().display().to_string();
    let report = memwit(&project, &inner, &["remember", "Tills run Debian"]);
    assert_contains(report["warnings"][0].as_str().unwrap(), &workspace);
    assert!(knows(&project, &project.root(), "Debian"));
    let on_purpose = memwit(&project, &inner, &["--dir", &workspace, "list"]);
    assert_eq!(on_purpose["warnings"], json!([]));

    let start = |cwd: &Path| {
        let payload = json!({"hook_event_name": "SessionStart", "session_id": "s", "cwd": cwd});
        project
            .run_with(&["hook", "codex"], payload.to_string())
            .ok()
            .json()
    };
    let said = start(&inner);
    assert_contains(said["systemMessage"].as_str().unwrap(), &workspace);
    assert_contains(&said["hookSpecificOutput"].to_string(), "Debian");
    let at_home = start(&project.root())["systemMessage"].to_string();
    assert!(!at_home.contains(&workspace), "{at_home}");

    let client = json!({"name": "test", "version": "1"});
    let hello = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client});
    let call = json!({"name": "recall", "arguments": {"query": "tills"}});
    let messages = [
        json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}),
        json!({"jsonrpc": "2.0", "method": "notifications/initialized"}),
        json!({"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": call}),
    ];
    let input: String = messages
        .iter()
        .map(|message| format!("{message}\n"))
        .collect();
    let served = project
        .command()
        .current_dir(&inner)
        .arg("mcp")
        .execute_with(input);
    assert_contains(&served.stdout, "memwit init");
}
