//! The commands that look after a memory, as a person types them.

use serde_json::{Value, json};

use crate::support::{Execute, Project, assert_contains};

#[test]
fn a_global_preference_follows_a_person_and_stays_out_of_the_project() {
    let home = Project::empty();
    let run = |project: &Project, args: &[&str]| {
        let mut command = project.command();
        command.env("MEMWIT_GLOBAL_DIR", home.outside("own"));
        command.args(args).execute()
    };
    run(
        &home,
        &["remember", "--global", "Answer in British English"],
    )
    .ok();
    assert!(!home.root().join(".memwit").exists());

    let project = Project::new();
    assert_contains(
        &run(&project, &["context"]).ok().stdout,
        "English (user, all projects,",
    );
    let listed = run(&project, &["list"]).ok().stdout;
    assert_contains(&listed, "stated, all projects");
    let id = listed.split(' ').next().unwrap();
    assert_contains(&run(&project, &["share", id]).exits(1).stderr, "--global");
    run(&project, &["--global", "share", id]).exits(1);
    run(&project, &["forget", "--global", id]).ok();
    assert!(!run(&project, &["context"]).ok().stdout.contains("English"));
}

#[test]
fn status_and_doctor_agree() {
    let project = Project::new();
    let said = |command: &str| project.run(&[command]).ok().stdout;
    for command in ["status", "doctor"] {
        assert_contains(&said(command), "`memwit install` adds them");
    }
    project.run(&["install", "claude-code"]).ok();
    assert_contains(&said("status"), "Recording on; there is no event yet\n");
    project.run(&["pause"]).ok();
    for command in ["status", "doctor"] {
        assert_contains(&said(command), "paused since");
    }
    project.write("log/memories.jsonl", "not a fact\n");
    assert_contains(&project.run(&["status"]).ok().stderr, "memwit doctor");
    let damaged = project.run(&["doctor"]).exits(1);
    assert_contains(&damaged.stdout, "log/memories.jsonl:1");
    project.run(&["doctor", "--fix"]).ok();
}

#[test]
fn a_pause_stops_a_running_sessions_hooks() {
    let project = Project::new();
    let prompt = |text: &str| {
        let payload =
            json!({"hook_event_name": "UserPromptSubmit", "session_id": "s", "prompt": text});
        project
            .command()
            .args(["hook", "claude-code"])
            .execute_with(payload.to_string())
            .ok();
    };
    prompt("first");
    project.run(&["pause"]).ok();
    prompt("second");
    assert_contains(
        &project.run(&["status"]).ok().stdout,
        "Recording paused since",
    );
    project.run(&["resume"]).ok();
    prompt("third");
    let exported: Value = serde_json::from_str(&project.run(&["export"]).ok().stdout).unwrap();
    let events = exported["sessions"][0]["events"].as_array().unwrap();
    assert_eq!(
        Vec::from_iter(events.iter().map(|event| &event["text"])),
        ["first", "third"]
    );
}

#[test]
fn facts_are_pinned_filtered_explained_and_restored() {
    let project = Project::new();
    let add = |args: &[&str]| {
        project.json(&[&["remember"], args].concat())["id"]
            .as_str()
            .unwrap()
            .to_owned()
    };
    let tills = add(&["Tills run Debian", "--tag", "ops"]);
    let door = add(&["The door sticks", "--private"]);
    assert_eq!(
        project.json(&["pin", &tills, &door])["ids"],
        json!([tills, door])
    );
    project.run(&["unpin", &tills]).ok();
    for (flags, id) in [
        (&["--pinned"][..], &door),
        (&["--private"], &door),
        (&["--shared"], &tills),
        (&["--tag", "ops"], &tills),
        (&["--text", "DEBIAN"], &tills),
    ] {
        let listed = project.json(&[&["list"], flags].concat());
        assert_eq!(
            json!([listed["total"], listed["items"][0]["id"]]),
            json!([1, id]),
            "{flags:?}"
        );
    }
    assert_contains(
        &project.run(&["context", "--explain"]).ok().stdout,
        "- The door sticks\n    It is pinned.",
    );
    project.run(&["forget", &door]).ok();
    project.run(&["restore", &door]).ok();
    assert!(
        project
            .run(&["status"])
            .ok()
            .stdout
            .starts_with("Memory    2 facts")
    );
    assert_contains(&project.run(&["gc"]).ok().stdout, "Everything is kept");
    assert_contains(
        &project.run(&["completions", "bash"]).ok().stdout,
        "--explain",
    );
}

#[test]
fn an_erased_user_leaves_not_even_a_folder() {
    let project = Project::new();
    for user in ["ana@example.com", "ben"] {
        project.run(&["--user", user, "remember", "Takes tea"]).ok();
    }
    assert_contains(
        &project.run(&["maintain", "--all-users"]).ok().stdout,
        "of 2 users",
    );
    assert_contains(
        &project
            .run(&["users", "erase", "ana@example.com"])
            .ok()
            .stdout,
        "Erased",
    );
    assert!(
        !project
            .root()
            .join(".memwit/memory/users/ana@example.com")
            .exists()
    );
    assert_eq!(project.json(&["users", "list"])["users"][0]["id"], "ben");
}
