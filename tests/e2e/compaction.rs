//! Compaction and the handover through the command.

use serde_json::{Value, json};

use crate::support::{Project, assert_contains};

const COMPACT: [&str; 5] = ["compact-messages", "--session", "chat", "--budget", "900"];

fn said(role: &str, text: &str) -> Value {
    json!({"role": role, "content": text})
}

#[test]
fn a_list_on_stdin_comes_back_within_its_budget_and_show_has_what_was_cut() {
    let project = Project::new();
    let paste = format!("Sum this up: {}", "The tenant pays the rent. ".repeat(400));
    let messages = json!([said("user", &paste)]);
    let report = project.json_with(&COMPACT, messages.to_string());
    assert!(report["compacted"] == true && report["tokens"].as_u64() <= Some(900));

    let as_windows_saves_it = format!("\u{feff}{messages:#}").replace('\n', "\r\n");
    let printed = project.run_with(&COMPACT, as_windows_saves_it).ok().stdout;
    assert_eq!(
        serde_json::from_str::<Value>(&printed).unwrap(),
        report["messages"]
    );
    let (_, after) = printed.split_once("; show ").unwrap();
    let (id, _) = after.split_once(']').unwrap();
    assert_eq!(project.json(&["show", id])["text"], paste.trim());

    let run = project.run_with(&[&COMPACT[..], &["--json"]].concat(), "[{");
    assert_contains(&run.error("invalid-input"), "one JSON array");
}

#[test]
fn the_conversation_profile_carries_a_persons_fact_into_their_next_prompt() {
    let project = Project::new();
    let send = |session: &str, profile: &str, user: &str, words: &str| {
        let args = [
            "compact-messages",
            "--context",
            "--session",
            session,
            "--profile",
            profile,
            "--user",
            user,
        ];
        let report = project.json_with(&args, json!([said("user", words)]).to_string());
        report["briefing"].as_str().unwrap().to_owned()
    };
    for (profile, is_a_fact) in [("conversation", true), ("coding", false)] {
        send("first", profile, profile, "I'm allergic to penicillin.");
        let facts = project.json(&["list", "--user", profile])["items"].to_string();
        assert_eq!(facts.contains("penicillin"), is_a_fact, "{facts}");
    }
    assert_contains(
        &send("second", "conversation", "conversation", "Hello"),
        "penicillin",
    );
    assert_contains(
        &project.error("invalid-input", &["list", "--profile", "chat"]),
        "conversation",
    );
}

#[test]
fn a_handover_needs_a_session_and_gives_its_words() {
    let project = Project::new();
    assert_contains(
        &project.error("not-found", &["context", "--handover"]),
        "no session",
    );
    let request = said(
        "user",
        "Port the billing module, and never touch the invoices.",
    );
    project.json_with(&["record", "--session", "monday"], request.to_string());
    let told = project.run(&["context", "--handover"]).ok().stdout;
    assert_contains(
        &told,
        "- User: Port the billing module, and never touch the invoices.",
    );
}
