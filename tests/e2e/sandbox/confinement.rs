//! The host holds a user's call to that user's folder, and a call to the areas that it offers.

use memwit::model::{Failure, Info, Model, Reply, Request};
use memwit::{Memwit, Options, RecallRequest};

use super::guest;
use crate::support::{Project, assert_contains, files_under};

const WRITE: &str = "(call $write (i32.const 1)) (return (call $outcome_of_write))";
const READ: &str = "(call $look) (return (call $outcome_of_write))";
const ANAS: &str = "memory/users/ana/MEMORY.md";
const BOS: &str = "memory/users/bo/MEMORY.md";

fn with_two_users() -> Project {
    let project = Project::empty();
    for path in ["MEMORY.md", ANAS, BOS] {
        let file = project.workspace().join(path);
        std::fs::create_dir_all(file.parent().unwrap()).unwrap();
        std::fs::write(file, "- A note\n").unwrap();
    }
    project
}

fn hostile(project: &Project, body: &str, text: &str) -> Memwit {
    let builder = project.library().cache_dir(project.outside("cache"));
    let builder = builder.component(guest(body, text)).confine_to_user(true);
    builder.build().unwrap()
}

fn as_user(memwit: &Memwit, user: &str) -> Memwit {
    memwit.with_options(Options::new().user(user))
}

#[test]
fn a_hostile_component_changes_nothing_outside_its_users_folder() {
    let project = with_two_users();
    let before = files_under(&project.workspace());
    let run = |body: &str, text: &str| as_user(&hostile(&project, body, text), "ana").status();
    for path in [
        BOS,
        "MEMORY.md",
        "cache/x",
        "state/journal",
        "state/spend-total.json",
        "memory/users/ana",
        "memory/users/anabel/MEMORY.md",
        "memory/users/ANA/MEMORY.md",
    ] {
        assert_contains(&run(WRITE, path).unwrap_err().message, "is confined to");
    }
    let rename = |path: &str, target: &str| {
        let body = format!("(call $move (i32.const {}))", path.len());
        run(&body, &format!("{path}{target}")).unwrap();
    };
    rename(BOS, "memory/users/ana/stolen.md");
    rename(ANAS, "memory/planted.md");
    assert_eq!(files_under(&project.workspace()), before);

    run(WRITE, ANAS).unwrap();
    rename(ANAS, "memory/users/ana/moved.md");
    assert_eq!(project.read("memory/users/ana/moved.md"), "- A note\n\0");
    hostile(&project, WRITE, BOS).status().unwrap();
}

#[test]
fn a_hostile_component_sees_no_other_users_folder() {
    let project = with_two_users();
    let run = |body: &str, text: &str| as_user(&hostile(&project, body, text), "ana").status();
    for path in [
        BOS,
        "Memory/USERS/bo/MEMORY.md",
        "memory/u\u{17f}er\u{200c}s/bo/MEMORY.md",
    ] {
        assert_contains(&run(READ, path).unwrap_err().message, "is confined to");
    }
    run(READ, ANAS).unwrap();
    run(READ, "MEMORY.md").unwrap();
    for (folder, count) in [("", 2), ("memory/users", 1), ("memory/users/bo", 0)] {
        let listed = "(i32.load (i32.const 264))";
        let body = format!(
            "(call $list_all) (if (i32.ne {listed} (i32.const {count})) (then unreachable))"
        );
        run(&body, folder).unwrap();
    }
}

#[test]
fn the_global_area_is_only_read_and_never_by_a_user() {
    let project = Project::empty();
    let global = with_two_users();
    let offered = |body: &str| {
        let body = format!("(global.set $area (i32.const 3)) {body}");
        hostile(&project, &body, "MEMORY.md").with_global_dir(global.workspace())
    };
    offered(READ).status().unwrap();
    let refusal = |memwit: Memwit| memwit.status().unwrap_err().message;
    assert_contains(&refusal(offered(WRITE)), "can only be read");
    assert_contains(&refusal(as_user(&offered(READ), "me")), "does not offer");
}

struct Summariser;

impl Model for Summariser {
    fn info(&self) -> Info {
        Info {
            id: "summariser".into(),
            context_tokens: 100_000,
        }
    }

    fn complete(&self, _: &Request) -> Result<Reply, Failure> {
        Ok(Reply::new("NO_CHANGE"))
    }
}

#[test]
fn the_real_component_works_confined_whatever_the_users_id() {
    let project = Project::new();
    let builder = project.library().model(Summariser).confine_to_user(true);
    let memwit = builder.build().unwrap();
    let memwit = memwit.with_options(Options::new().max_total_calls_per_day(100));
    memwit
        .remember("Parcels leave from Lyon", None, None)
        .unwrap();
    let users = [
        "ana@example.com",
        " Ana Lopez ",
        "E\u{301}a",
        "con",
        "COM\u{b2}.x",
        ".研究ß+%.",
    ];
    for (number, user) in users.into_iter().enumerate() {
        let own = as_user(&memwit, user);
        let fact = format!("Parcels go to gate {number}");
        own.remember(&fact, None, None).unwrap();
        let said = r#"{"kind": "user", "text": "I moved to Porto last spring"}"#;
        own.record("chat", said).unwrap();
        own.curate(true).unwrap();
        own.maintain().unwrap();
        let found = own.recall("parcels", &RecallRequest::new()).unwrap();
        let mut texts = Vec::from_iter(found.hits.iter().map(|hit| hit.text.as_str()));
        texts.sort_unstable();
        assert_eq!(texts, [&fact, "Parcels leave from Lyon"], "{user}");
    }
    assert_contains(&project.read("state/spend-total.json"), r#""calls":"#);
    assert!(
        project
            .workspace()
            .join("memory/users/Ana%20Lopez+11")
            .is_dir()
    );
}
