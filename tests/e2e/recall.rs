//! Recall through the real command, on a real directory.

use std::{fs, thread};

use serde_json::json;

use crate::support::{Project, assert_contains};

fn many_memories(project: &Project) {
    let line = |number| {
        format!(
            "{}\n",
            json!({"text": format!("Filler number {number} about shipping")})
        )
    };
    project.json_with(
        &["remember", "--jsonl"],
        (0..1500).map(line).collect::<String>(),
    );
}

#[test]
fn recall_and_show_print_the_id_the_date_and_the_place() {
    let project = Project::new();
    let event = json!({"kind": "fact", "text": "Settings go through parseConfig", "at": "2026-02-03T10:00:00Z", "ref": "r1"});
    project.json_with(&["record", "--session", "s"], event.to_string());
    let hit = project.json(&["recall", "-parse \"config"])["hits"][0].take();
    assert_eq!(
        (&hit["ref"], &hit["at"]),
        (&json!("r1"), &json!("2026-02-03T10:00:00Z"))
    );
    let id = hit["id"].as_str().unwrap();
    let heading = format!("{id}  2026-02-03  log/private.jsonl:1");
    assert_contains(&project.run(&["recall", "config"]).ok().stdout, &heading);
    assert_contains(
        &project.run(&["show", id]).ok().stdout,
        "> Settings go through parseConfig",
    );
    assert_eq!(
        project.json(&["recall", "config", "--until", "2026-02-02"])["hits"],
        json!([])
    );
    project.error("not-found", &["show", "P-AAAAAAAA"]);
    Project::empty().error("no-workspace", &["recall", "config"]);
}

#[test]
fn an_edit_in_place_shows_in_the_next_query() {
    let project = Project::new();
    many_memories(&project);
    assert_eq!(project.json(&["recall", "1499"])["hits"][0]["line"], 1500);
    assert!(
        fs::read_dir(project.workspace().join("cache/search"))
            .unwrap()
            .count()
            > 0
    );
    project.write(
        "log/memories.jsonl",
        project
            .read("log/memories.jsonl")
            .replace("number 1499", "walrus 1499"),
    );
    assert_eq!(
        project.json(&["recall", "walrus"])["hits"][0]["text"],
        "Filler walrus 1499 about shipping"
    );
}

#[test]
fn every_process_finds_what_it_wrote_while_others_write_and_wipe_the_cache() {
    let project = Project::new();
    many_memories(&project);
    thread::scope(|scope| {
        for writer in ["ant", "bee", "cat", "dog"] {
            let project = &project;
            scope.spawn(move || {
                for round in 0..6 {
                    let text = format!("{writer} {round} {}end", "padding ".repeat(500));
                    let id = project.json(&["remember", &text])["id"].take();
                    if writer == "ant" && round % 2 == 1 {
                        let _ = fs::remove_dir_all(project.workspace().join("cache"));
                    }
                    assert_eq!(
                        project.json(&["recall", &format!("{writer} {round}")])["hits"][0]["id"],
                        id
                    );
                }
            });
        }
    });
}
