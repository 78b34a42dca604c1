//! Patterns for secrets, from the user's config file, the environment and the library.

use std::process::Command;

use memwit::Options;
use serde_json::json;

use crate::support::{Execute, Project, assert_contains, write_file};

fn configured(project: &Project, config: &str) -> Command {
    write_file(&project.outside("config.toml"), config);
    let mut command = project.command();
    command.env("MEMWIT_CONFIG", project.outside("config.toml"));
    command
}

#[test]
fn the_users_patterns_hold_even_if_another_setting_is_wrong() {
    let project = Project::new();
    let run = configured(&project, "modle = 1\nsecret_patterns = ['EMP-\\d+']")
        .env("MEMWIT_SECRET_PATTERNS", "room \\d+\n(?i)falcon\n")
        .args(["--json", "remember", "Ask EMP-4711 in room 12 about FALCON"])
        .execute()
        .ok();
    assert_eq!(
        run.json()["warnings"],
        json!([
            "what looks like a secret by one of the `secret_patterns` was replaced with [REDACTED]"
        ])
    );
    assert_contains(
        &project.read("log/private.jsonl"),
        "Ask [REDACTED] in [REDACTED] about [REDACTED]",
    );
}

#[test]
fn nothing_is_stored_while_the_patterns_cannot_be_read() {
    let project = Project::new();
    let before = project.files();
    for (config, kind, cause) in [
        (
            "secret_patterns = ['EMP-",
            "invalid-config",
            "config.toml: line 1",
        ),
        (
            "secret_patterns = ['EMP-(1|2)']",
            "invalid-input",
            "pattern 1 of",
        ),
    ] {
        let run = configured(&project, config)
            .args(["--json", "remember", "Ask EMP-1"])
            .execute();
        assert_contains(&run.error(kind), cause);
    }
    assert_eq!(project.files(), before);
}

#[test]
fn the_library_takes_patterns_as_an_option() {
    let project = Project::new();
    let options = Options::new().secret_patterns(&[r"EMP-\d+"]);
    let memwit = project.library().options(options).build().unwrap();
    memwit.learn("qa", "Ask EMP-4711", None).unwrap();
    assert_contains(
        &project.read("sessions/agents/qa_agent.md"),
        "- Ask [REDACTED]\n",
    );
}
