//! A real model, too weak to summarise well: whatever it says, the files are valid and nothing is
//! lost.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::support::{Execute, Project, assert_contains};

const HEADINGS: [&str; 4] = [
    "## Decisions",
    "## Open Questions",
    "## Files Touched",
    "## Active Threads",
];
const EVENTS: [(&str, &str); 5] = [
    ("goal", "Move the checkout page to the new payment provider"),
    ("decision", "Keep refunds on the old provider until March"),
    ("file", "src/checkout/payment.ts"),
    ("fact", "Webhooks are signed with the merchant certificate"),
    ("question", "Who rotates the sandbox credentials?"),
];
const MEMORIES: [&str; 3] = [
    "Invoices are numbered per country",
    "Staging resets every Sunday",
    "Prices are stored in cents",
];
const NOW: &str = "2026-03-14T09:00:00Z";
/// After three runs of rejected replies a job falls back on extraction, so the fourth must end it.
const RUNS: usize = 4;

/// Memory, without the bookkeeping that a failed job may add.
fn memory(project: &Project) -> BTreeMap<String, String> {
    let mut files = project.files();
    files.retain(|path, _| {
        !["state/", "flushes/", "sessions/progress/"]
            .iter()
            .any(|folder| path.starts_with(folder))
            && !path.ends_with(".log")
    });
    files
}

/// One run, which either succeeds or leaves memory as it was.
fn attempt(project: &Project, args: &[&str]) -> Option<Value> {
    let server = std::env::var("MEMWIT_TEST_LLAMA").expect("run this test through .ci/llama");
    let before = memory(project);
    let run = project
        .command()
        // The prompts hold times, and with the same prompts the model gives the same replies.
        .env("MEMWIT_NOW", NOW)
        .env("OPENAI_BASE_URL", server)
        // The least there is, since it also bounds how long the model can ramble.
        .env("MEMWIT_CONTEXT_TOKENS", "1024")
        .args(["--json", "--model", "openai:smol"])
        .args(args)
        .execute();
    println!("{args:?}: {}", run.stdout.trim());
    if run.code == Some(0) {
        return Some(run.json());
    }
    let message = run.error("model");
    assert!(
        !message.contains("127.0.0.1"),
        "the fault must be the reply's, not the transport's: {message}"
    );
    assert_eq!(memory(project), before);
    None
}

fn drain(project: &Project, args: &[&str]) -> Value {
    (0..RUNS)
        .find_map(|_| attempt(project, args))
        .expect("the job never ended")
}

fn assert_valid_summary(summary: &str) {
    let lines: Vec<_> = summary
        .lines()
        .filter(|line| !line.is_empty() && !line.starts_with("<!--"))
        .collect();
    assert!(
        summary.len() < 4_096 + 200 && lines.first().is_some_and(|line| HEADINGS.contains(line)),
        "{summary}"
    );
    let mut allowed = HEADINGS.iter();
    for (index, line) in lines.iter().enumerate() {
        if let Some(item) = line.strip_prefix("- ") {
            assert!(
                item.starts_with("path: ") || item.chars().count() <= 80,
                "{summary}"
            );
        } else {
            assert!(allowed.any(|heading| heading == line), "{summary}");
            assert!(
                lines
                    .get(index + 1)
                    .is_some_and(|next| next.starts_with("- ")),
                "{summary}"
            );
        }
    }
}

#[test]
#[ignore = "needs .ci/llama"]
fn flush_compress_and_compact_keep_everything() {
    let project = Project::new();
    let events = EVENTS.map(|(kind, text)| json!({"kind": kind, "text": text, "at": NOW}));
    project.json_with(&["record", "--session", "s"], json!(events).to_string());
    project.write("config.toml", "[model]\ntimeout_seconds = 300\n");
    for text in MEMORIES {
        project.json(&["remember", text, "--now", NOW]);
    }
    let recorded = project.read("sessions/s.jsonl");

    attempt(&project, &["flush", "--session", "s"]);
    assert_contains(
        project.json(&["flushes", "show"])["content"]
            .as_str()
            .unwrap(),
        EVENTS[1].1,
    );
    for (_, notes) in project
        .files()
        .iter()
        .filter(|(path, _)| path.starts_with("memory/"))
    {
        assert!(
            notes.starts_with("# Daily Memory: ") && !notes.contains("\n# "),
            "{notes}"
        );
    }

    let report = drain(&project, &["compress", "--force"]);
    assert_eq!(report["action"], "compressed");
    assert_valid_summary(&project.read(report["path"].as_str().unwrap()));

    let compressed_by = report["model_id"].clone();
    let report = drain(&project, &["compact", "--force"]);
    let by_the_model = [&compressed_by, &report["model_id"]].map(|author| author != "extractive");
    assert!(
        by_the_model.contains(&true),
        "every reply of the model was rejected"
    );
    let rolled: Value =
        serde_json::from_str(&project.read(report["path"].as_str().unwrap())).unwrap();
    // The session's decision and its fact are in the log too.
    assert_eq!(rolled["through_seq"], MEMORIES.len() + 2);
    assert!(!rolled["summary"].as_str().unwrap().trim().is_empty());

    assert!(project.read("sessions/s.jsonl").starts_with(&recorded));
    for text in EVENTS.iter().map(|(_, text)| *text).chain(MEMORIES) {
        assert_contains(&project.json(&["recall", text])["hits"].to_string(), text);
    }
    assert_eq!(project.json(&["doctor"])["healthy"], true);
    println!("{}", project.json(&["status"])["spend"]);
}
