//! Anthropic's memory tool, and what the rest of memwit does with its notes.

use serde_json::{Value, json};

use crate::base::error::{ErrorKind, Result};
use crate::base::host::Host;
use crate::tests::recall::{hits, hits_as, texts};
use crate::tests::simulation::instance::{Fault, Instance};
use crate::tests::support::api;
use crate::tests::support::{Memory, OPTIONS, call_as};

const PLAN: &str = "/memories/plan.md";
const PLAN_FILE: &str = "sessions/memories/plan.md";

fn run_as(host: &dyn Host, options: &str, command: &Value) -> Result<String> {
    api::run(host, options, |ws| api::memory_tool(ws, command)).map(|answer| answer.0)
}

#[track_caller]
fn run(host: &Memory, command: &Value) -> String {
    run_as(host, OPTIONS, command).unwrap()
}

/// Checks that the command is refused with a message that has `cause`, and changes nothing.
#[track_caller]
fn refused(host: &Memory, command: &Value, cause: &str) {
    use ErrorKind::{InvalidInput, Limit, NotFound};
    let before = host.durable();
    let error = run_as(host, OPTIONS, command).unwrap_err();
    assert!(error.message.contains(cause), "{error}");
    assert!(matches!(error.kind, InvalidInput | NotFound | Limit));
    assert_eq!(host.durable(), before);
}

fn view(path: &str) -> Value {
    json!({"command": "view", "path": path})
}

fn create(path: &str, text: &str) -> Value {
    json!({"command": "create", "path": path, "file_text": text})
}

fn replace(old: &str, new: &str) -> Value {
    json!({"command": "str_replace", "path": PLAN, "old_str": old, "new_str": new})
}

fn insert(line: i64, text: &str) -> Value {
    json!({"command": "insert", "path": PLAN, "insert_line": line, "insert_text": text})
}

fn delete(path: &str) -> Value {
    json!({"command": "delete", "path": path})
}

fn rename(old: &str, new: &str) -> Value {
    json!({"command": "rename", "old_path": old, "new_path": new})
}

fn with_plan(text: &str) -> Memory {
    let host = Memory::new();
    run(&host, &create(PLAN, text));
    host
}

fn paths(host: &Memory) -> Vec<String> {
    let listing = run(host, &view("/memories"));
    let paths = listing.lines().filter_map(|line| line.split_once('\t'));
    paths.map(|(_, path)| path.to_owned()).collect()
}

#[test]
fn a_note_is_written_edited_renamed_and_deleted() {
    let host = with_plan("\n  - Kiln at 900\n  - Glaze: Zoë's 青 ");
    run(&host, &insert(3, "  - Cool overnight"));
    run(&host, &insert(0, "# Firing\n"));
    assert_eq!(
        run(&host, &replace(" at 900", " at 1240")),
        "Edited /memories/plan.md.\n     1\t# Firing\n     2\t\n     3\t  - Kiln at 1240\n     4\t  - Glaze: Zoë's 青 \n     5\t  - Cool overnight"
    );
    assert_eq!(
        host.text(PLAN_FILE),
        "# Firing\n\n  - Kiln at 1240\n  - Glaze: Zoë's 青 \n  - Cool overnight\n"
    );
    assert_eq!(
        run(
            &host,
            &json!({"command": "view", "path": PLAN, "view_range": [5, -1]})
        ),
        "/memories/plan.md, with line numbers:\n     5\t  - Cool overnight"
    );
    run(&host, &create("/memories/studio/empty", ""));
    run(&host, &rename(PLAN, "/memories/studio/plan.md"));
    run(&host, &create("/memories/studios.txt", "Two"));
    run(&host, &rename("/memories/studio/", "/memories/old/kiln"));
    assert_eq!(
        run(&host, &view("/memories/old")),
        "The files under /memories/old, with their sizes in bytes:\n0\t/memories/old/kiln/empty\n69\t/memories/old/kiln/plan.md"
    );
    assert_eq!(texts(&host, "kiln"), ["Kiln at 1240"]);
    run(&host, &delete("/memories/old"));
    assert_eq!(paths(&host), ["/memories/studios.txt"]);
    assert_eq!(texts(&host, "kiln"), [""; 0]);
}

#[test]
fn a_wrong_command_names_its_cause_and_changes_nothing() {
    let host = with_plan("aaa\nb\nb\n");
    run(&host, &create("/memories/a/b.md", &"x\n".repeat(20_000)));
    let long = format!("/memories/{}", "n".repeat(126));
    let range = |range| json!({"command": "view", "path": PLAN, "view_range": range});
    let grow = json!({"command": "insert", "path": "/memories/a/b.md", "insert_line": 0, "insert_text": "y\n".repeat(20_000)});
    for (command, cause) in [
        (json!({"path": PLAN}), "missing field `command`"),
        (json!({"command": "append"}), "`str_replace`"),
        (json!({"command": "create", "path": PLAN}), "`file_text`"),
        (view("/memories/../config.toml"), "not a plain path"),
        (view("/memories-old/plan.md"), "not a plain path"),
        (view("plan.md"), "not a plain path"),
        (view("/memories/..\\now.md"), "backslash"),
        (view("/memories/plan"), "does not exist"),
        (range([4, 9]), "[1, 3]"),
        (range([2, 1]), "[1, 3]"),
        (create(PLAN, "new"), "exists already"),
        (create("/memories", "new"), "is a folder"),
        (create("/memories/a", "new"), "is a folder"),
        (create("/memories/plan.md/x", "new"), "is a file"),
        (create("/memories/<private>x</private>", ""), "hidden text"),
        (create("/memories/big", &"x ".repeat(40_000)), "65536"),
        (grow, "/memories/a/b.md is 80000 bytes"),
        (replace("c", "d"), "does not have \"c\""),
        (replace("b", "d"), "first on line 2 and last on line 3"),
        (replace("aa", "d"), "more than once"),
        (replace("", "d"), "empty"),
        (insert(4, "d"), "from 0 to 3"),
        (insert(-1, "d"), "-1"),
        (delete("/memories/"), "itself stays"),
        (delete("/memories/b.md"), "does not exist"),
        (rename(PLAN, "/memories/a/b.md"), "exists already"),
        (rename("/memories/a", "/memories/a/c"), "is inside"),
        (rename("/memories/a", &long), "too long"),
    ] {
        refused(&host, &command, cause);
    }
    let first = run(&host, &view("/memories/a/b.md"));
    assert!(first.ends_with("  2223\tx\n[for the rest, view it with view_range [2224, -1]]"));
    (2..500).for_each(|number| drop(host.write(&format!("sessions/memories/{number}"), "")));
    refused(&host, &create("/memories/more", ""), "500 files");
}

#[test]
fn any_name_is_a_note_that_is_searched_kept_and_purged() {
    let host = Memory::new();
    host.crowd();
    host.job(api::maintain).unwrap();
    let before = host.durable();
    let names = [
        ".gitignore",
        "2020-01-01.md",
        "Plan.md",
        "agents/README.md",
        "chat.jsonl",
        "con: why?.",
        "log/memories.jsonl",
        "plan.md",
        "研究/%2e%2e.xml",
    ]
    .map(|name| format!("/memories/{name}"));
    for (number, name) in names.iter().enumerate() {
        let text = format!("<a>Osprey ring{number} is at quay-7731-north</a>");
        run(&host, &create(name, &text));
    }
    host.job(|ws, job| api::gc(ws, job, r#"{"days": 1}"#))
        .unwrap();
    assert_eq!(paths(&host), names);
    for number in 0..names.len() {
        let hit = &hits(&host, &format!("ring{number}"))[0];
        assert!(hit["text"].to_string().contains(&format!("ring{number}")));
        assert_eq!(hit["kind"], "note");
    }
    let mut others = host.durable();
    others.retain(|path, _| !path.starts_with("sessions/memories/"));
    assert_eq!(others, before);

    let request = json!({"value": "quay-7731-north", "force": true}).to_string();
    host.call(|ws| api::forget_many(ws, &request)).unwrap();
    run(&host, &insert(1, "Again quay-7731-north"));
    assert_eq!(host.holding("quay-7731"), [""; 0]);
    assert!(host.text(PLAN_FILE).ends_with("\nAgain [purged]\n"));
}

#[test]
fn secrets_and_private_or_forgotten_text_are_neither_stored_nor_shown() {
    let token = format!("ghp_{}", "a1B2c3D4e5".repeat(4).split_at(36).0);
    let (start, end) = token.split_at(3);
    let host = with_plan(&format!("- Key {start}|\n- Ann has a zebra\n- Last\n"));
    run(&host, &replace("|", &end[..1]));
    run(&host, &replace("_\n", &format!("{end}\n")));
    run(&host, &insert(0, "- Door <private>code 4471"));
    let stored = host.text(PLAN_FILE);
    assert!(stored.ends_with("- Key [REDACTED]\n- Ann has a zebra\n- Last\n"));
    assert!(!stored.contains("4471"));
    refused(&host, &create(&format!("/memories/{token}"), ""), "secret");

    let id = hits(&host, "zebra")[0]["id"].clone();
    host.call(|ws| api::forget(ws, id.as_str().unwrap(), false))
        .unwrap();
    refused(&host, &insert(0, "- Ann has a zebra"), "forgotten");
    assert!(!host.text(PLAN_FILE).contains("zebra"));

    host.write(PLAN_FILE, "- Safe <private>1234</private>\n");
    assert!(!run(&host, &view(PLAN)).contains("1234"));
    refused(&host, &replace("1234", ""), "does not have");
    refused(&host, &replace("Safe", "Box"), "would lose");
}

#[test]
fn notes_stay_with_their_user_and_out_of_git() {
    let host = Memory::with_config("[git]\nshare_summaries = true\n");
    let as_user = |user| json!({"user": user, "profile": "conversation"}).to_string();
    let (ann, ben) = (as_user("ann"), as_user("ben"));
    run(&host, &create("/memories/own.md", "Somebody likes rooibos"));
    let listed = host.call(api::documents).unwrap();
    let own = listed["documents"].as_array().unwrap().last().unwrap();
    assert_eq!(
        json!([own["path"], own["shared"]]),
        json!(["sessions/memories/own.md", false])
    );

    run_as(&host, &ann, &create(PLAN, "Ann likes rooibos")).unwrap();
    assert_eq!(
        run_as(&host, &ben, &view("/memories")).unwrap(),
        "/memories has no files yet."
    );
    assert_eq!(hits_as(&host, &ben, "rooibos", json!({})).len(), 0);
    assert_eq!(hits_as(&host, &ann, "rooibos", json!({})).len(), 1);
    let exported = call_as(&host, &ann, |ws| api::export_memory(ws, "")).unwrap();
    assert_eq!(exported["documents"][0]["content"], "Ann likes rooibos\n");
    host.call(|ws| api::erase_user(ws, "ann")).unwrap();
    assert_eq!(host.holding("Ann likes"), [""; 0]);
}

#[test]
fn a_pause_allows_only_viewing_and_deleting() {
    let host = with_plan("Before");
    host.call(|ws| api::pause(ws, true)).unwrap();
    for command in [
        create("/memories/new", "During"),
        replace("Before", "During"),
        insert(0, "During"),
        rename(PLAN, "/memories/during"),
    ] {
        refused(&host, &command, "paused");
    }
    assert!(run(&host, &view(PLAN)).ends_with("Before"));
    run(&host, &delete(PLAN));
    assert_eq!(paths(&host), [""; 0]);
}

#[test]
fn an_edit_keeps_what_a_person_saves_meanwhile() {
    use corosensei::{Coroutine, CoroutineResult};
    let mut raced = 0;
    for turn in 0.. {
        let host = std::rc::Rc::new(with_plan("one\n"));
        let store = host.clone();
        let mut edit = Coroutine::new(move |scheduler, ()| {
            let mut instance = Instance::new(&store, None);
            instance.scheduler = Some(scheduler);
            run_as(&instance, OPTIONS, &insert(0, "model")).unwrap();
        });
        let mut goes_on = || matches!(edit.resume(()), CoroutineResult::Yield(()));
        if !(0..turn).all(|_| goes_on()) {
            break;
        }
        raced += usize::from(host.text(PLAN_FILE) == "one\n");
        host.write(PLAN_FILE, host.text(PLAN_FILE) + "person\n");
        while goes_on() {}
        assert_eq!(host.text(PLAN_FILE), "model\none\nperson\n");
    }
    assert!(raced > 3);
}

#[test]
fn a_folder_is_renamed_wholly_or_not_at_all() {
    let both = |folder| ["x", "y"].map(|name| format!("/memories/{folder}/{name}"));
    for call in 0.. {
        let host = Memory::new();
        for path in both("a") {
            run(&host, &create(&path, "Text"));
        }
        let instance = Instance::new(&host, Some((call, Fault::Fail)));
        let outcome = run_as(&instance, OPTIONS, &rename("/memories/a", "/memories/b"));
        host.locks.borrow_mut().clear();
        let now = paths(&host);
        assert!(now == both("b") || (outcome.is_err() && now == both("a")));
        if !instance.struck.get() {
            break;
        }
    }
}

#[test]
fn call_tool_runs_it_unless_the_agent_has_only_other_tools() {
    let host = with_plan("Text");
    let call = |options| {
        let command = view(PLAN).to_string();
        call_as(&host, options, |ws| api::call_tool(ws, "memory", &command)).unwrap()
    };
    assert_eq!(call("")["text"], run(&host, &view(PLAN)));
    assert_eq!(call(r#"{"tools": ["memory"]}"#)["is_error"], false);
    assert_eq!(call(r#"{"tools": ["recall"]}"#)["is_error"], true);
}
