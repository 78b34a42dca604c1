//! `install`, `uninstall`, and what `doctor` says of the wiring.

use std::fs;

use serde_json::{Value, json};

use crate::support::{BINARY, Execute, Project, Run, assert_contains, files_under, write_file};

pub const CLIENTS: [&str; 7] = [
    "claude-code",
    "codex",
    "gemini",
    "opencode",
    "copilot",
    "cursor",
    "vscode",
];

/// Runs memwit as one who has it on the PATH, with git and no client.
pub fn on_path(project: &Project, args: &[&str]) -> Run {
    let folder = project.outside("bin");
    if fs::create_dir(&folder).is_ok() {
        for program in [BINARY.into(), which::which("git").unwrap()] {
            let link = folder.join(program.file_name().unwrap());
            #[cfg(unix)]
            std::os::unix::fs::symlink(program, link).unwrap();
            #[cfg(windows)]
            std::os::windows::fs::symlink_file(program, link).unwrap();
        }
    }
    project
        .command()
        .env("PATH", folder)
        .arg("--json")
        .args(args)
        .execute()
}

/// Settings as people keep them: comments, tabs, a byte-order mark, CRLF, hooks of their own.
const OWN_SETTINGS: [(&str, &str); 6] = [
    (
        ".cursor/hooks.json",
        "{\n  \"version\": 1,\n  \"hooks\": {\n    \"preCompact\": [\n      {\"command\": \"lint\"}\n    ]\n  }\n}\n",
    ),
    (
        ".claude/settings.json",
        "\u{feff}{\r\n\t\"zebra\": 1.50,\r\n\t\"hooks\": {\r\n\t\t\"Stop\": [\r\n\t\t\t{\"hooks\": [{\"type\": \"command\", \"command\": \"say memwit hook claude-code\"}]}\r\n\t\t]\r\n\t}\r\n}\r\n",
    ),
    (
        ".mcp.json",
        "{\n    \"mcpServers\": {\n        \"db\": {\"command\": \"db-mcp\"}\n    }\n}",
    ),
    (".codex/hooks.json", "{\n  \"description\": \"ours\"\n}\n"),
    (
        ".codex/config.toml",
        "# Ours.\r\nmodel = 'x'  # pinned\r\n\r\n[mcp_servers.db]\r\ncommand = \"db-mcp\"\r\n\r\n[tui]\r\n# theme = 1\r\n",
    ),
    (
        ".gemini/settings.json",
        "{\n  // Ours.\n  \"theme\": \"dark\", /* for now */\n  \"vim\": true\n}\n",
    ),
];

pub fn settings(project: &Project, path: &str) -> Value {
    serde_json::from_str(
        fs::read_to_string(project.root().join(path))
            .unwrap()
            .trim_start_matches('\u{feff}'),
    )
    .unwrap()
}

fn all_settings(project: &Project) -> Vec<(String, String)> {
    files_under(&project.root())
        .into_iter()
        .filter(|(path, _)| !path.starts_with(".memwit/"))
        .collect()
}

pub fn wiring(project: &Project, client: &str) -> Value {
    let report = on_path(project, &["doctor"]).ok().json();
    report["wiring"]
        .as_array()
        .unwrap()
        .iter()
        .find(|wiring| wiring["client"] == client)
        .unwrap()
        .clone()
}

#[test]
fn each_client_gets_its_hooks_and_server_in_its_own_shape() {
    let project = Project::empty();
    for client in CLIENTS {
        let report = on_path(&project, &["install", client]).ok().json();
        assert_eq!(report["warnings"], json!([]));
    }
    assert!(project.workspace().join("MEMORY.md").exists());
    let hooks = |path| settings(&project, path)["hooks"].clone();
    let command = |client| match client {
        "claude-code" | "cursor" => format!("{{ memwit hook {client} 2>/dev/null || true; }}"),
        _ => format!("memwit hook {client} 2>/dev/null || true"),
    };
    let handler = |fields: Value| json!([{"hooks": [fields]}]);
    assert_eq!(
        hooks(".claude/settings.json")["PreCompact"],
        handler(json!({"type": "command", "command": command("claude-code"), "timeout": 30}))
    );
    assert_eq!(
        hooks(".codex/hooks.json")["SessionEnd"],
        handler(json!({"type": "command", "command": command("codex"), "timeout": 3}))
    );
    assert_eq!(
        hooks(".gemini/settings.json")["AfterTool"],
        handler(
            json!({"name": "memwit", "type": "command", "command": command("gemini"), "timeout": 30000})
        )
    );
    assert_eq!(settings(&project, ".cursor/hooks.json")["version"], 1);
    assert_eq!(
        hooks(".cursor/hooks.json")["preCompact"],
        json!([{"command": command("cursor"), "timeout": 30}])
    );
    let copilot = &hooks(".github/hooks/memwit.json")["Stop"][0];
    assert_eq!(
        (&copilot["bash"], &copilot["timeoutSec"]),
        (&json!(command("copilot")), &json!(30))
    );
    assert_contains(
        &fs::read_to_string(project.root().join(".opencode/plugins/memwit.js")).unwrap(),
        r#"const HOOK = ["memwit","hook","opencode"];"#,
    );
    for client in CLIENTS {
        let wired = wiring(&project, client);
        assert!(wired["hooks"] == true && wired["mcp"] == true, "{wired}");
    }
    let server = |path| settings(&project, path)["mcpServers"]["memwit"].clone();
    assert_eq!(
        server(".mcp.json"),
        json!({"type": "stdio", "command": "memwit", "args": ["mcp"]})
    );
    assert_eq!(
        server(".gemini/settings.json"),
        json!({"command": "memwit", "args": ["mcp"]})
    );
    assert_eq!(
        settings(&project, ".vscode/mcp.json")["servers"]["memwit"],
        server(".mcp.json")
    );
    let codex = fs::read_to_string(project.root().join(".codex/config.toml")).unwrap();
    assert_contains(
        &codex,
        "[mcp_servers.memwit]\ncommand = \"memwit\"\nargs = [\"mcp\"]\nenv_vars = [\"MEMWIT_USER\", \"MEMWIT_STORE\"",
    );

    for client in CLIENTS {
        on_path(&project, &["uninstall", client]).ok();
    }
    let left: Vec<_> = fs::read_dir(project.root())
        .unwrap()
        .map(|entry| entry.unwrap().file_name())
        .collect();
    assert_eq!(left, [".memwit"]);
}

#[test]
fn a_persons_settings_survive_byte_for_byte_and_repeats_change_nothing() {
    let project = Project::empty();
    for (path, text) in OWN_SETTINGS {
        write_file(&project.root().join(path), text);
    }
    let own = all_settings(&project);
    for client in CLIENTS {
        on_path(&project, &["uninstall", client]).ok();
    }
    assert_eq!(all_settings(&project), own);

    for client in CLIENTS {
        on_path(&project, &["install", client]).ok();
    }
    let installed = all_settings(&project);
    assert!(installed.iter().all(|(_, text)| text.contains("memwit")));
    assert!(
        installed
            .iter()
            .all(|(_, text)| !text.contains('\r') || !text.replace("\r\n", "").contains('\n'))
    );
    assert_eq!(
        settings(&project, ".claude/settings.json")["hooks"]["Stop"]
            .as_array()
            .unwrap()
            .len(),
        2
    );
    for client in CLIENTS {
        assert!(
            on_path(&project, &["install", client]).ok().json()["files"]
                .as_array()
                .unwrap()
                .iter()
                .all(|f| f["action"] == "unchanged")
        );
    }
    assert_eq!(all_settings(&project), installed);

    for client in CLIENTS {
        on_path(&project, &["uninstall", client]).ok();
    }
    assert_eq!(all_settings(&project), own);
}

#[test]
fn a_hook_written_by_hand_is_updated_and_not_doubled() {
    let project = Project::empty();
    let ours = json!({"type": "command", "command": "/old place/memwit", "args": ["hook", "claude-code"], "timeout": 99});
    let theirs = json!({"type": "command", "command": "lint"});
    let with = |handlers: Value| json!({"hooks": {"Stop": [{"matcher": "*", "hooks": handlers}]}});
    write_file(
        &project.root().join(".claude/settings.json"),
        with(json!([theirs, ours])).to_string(),
    );
    on_path(&project, &["install", "claude-code"]).ok();
    let command = "{ memwit hook claude-code 2>/dev/null || true; }";
    let updated = with(json!([theirs, {"type": "command", "command": command, "timeout": 99}]));
    assert_eq!(
        settings(&project, ".claude/settings.json")["hooks"]["Stop"],
        updated["hooks"]["Stop"]
    );
    assert_eq!(
        settings(&project, ".mcp.json")["mcpServers"]["memwit"]["args"],
        json!(["mcp"])
    );
    on_path(&project, &["uninstall", "claude-code"]).ok();
    assert_eq!(
        settings(&project, ".claude/settings.json"),
        with(json!([theirs]))
    );
}

#[test]
fn a_dry_run_writes_nothing() {
    let project = Project::empty();
    let report = on_path(&project, &["install", "gemini", "--dry-run"])
        .ok()
        .json();
    assert_eq!(
        report["files"],
        json!([{"path": ".gemini/settings.json", "action": "created"}])
    );
    assert_eq!(fs::read_dir(project.root()).unwrap().count(), 0);
    on_path(&project, &["install", "gemini"]).ok();
    let installed = all_settings(&project);
    assert_eq!(
        on_path(&project, &["uninstall", "gemini", "--dry-run"])
            .ok()
            .json()["files"][0]["action"],
        "removed"
    );
    assert_eq!(all_settings(&project), installed);
}

#[test]
fn settings_that_cannot_be_parsed_are_refused_before_anything_changes() {
    let cases = [
        (
            "claude-code",
            ".claude/settings.json",
            "{\n// mine\n}",
            "strict JSON",
        ),
        ("claude-code", ".mcp.json", "{\"a\": 1,}", "strict JSON"),
        (
            "opencode",
            ".opencode/plugins/memwit.js",
            "export {}",
            "did not write",
        ),
        (
            "claude-code",
            ".mcp.json",
            "{\n\"a\": 1\n\"b\": 2}",
            "line 2",
        ),
        (
            "claude-code",
            ".claude/settings.json",
            "[]",
            "not a JSON object",
        ),
        (
            "claude-code",
            ".claude/settings.json",
            r#"{"hooks": []}"#,
            "`hooks` is not an object",
        ),
        (
            "gemini",
            ".gemini/settings.json",
            r#"{"hooks": {"AfterTool": {}}}"#,
            "`hooks.AfterTool` is not a list",
        ),
        (
            "gemini",
            ".gemini/settings.json",
            r#"{"hooks": {}, "hooks": {}}"#,
            "twice",
        ),
        (
            "codex",
            ".codex/config.toml",
            "model = 'x'\nkey = hunter2",
            "line 2",
        ),
        (
            "codex",
            ".codex/config.toml",
            "mcp_servers = 3",
            "not a table",
        ),
    ];
    for (client, path, text, cause) in cases {
        let project = Project::empty();
        write_file(&project.root().join(path), text);
        let message = on_path(&project, &["install", client]).error("invalid-config");
        assert!(
            message.contains(path) && message.contains(cause) && !message.contains("hunter2"),
            "{message}"
        );
        assert_eq!(
            files_under(&project.root()),
            [(path.into(), text.into())].into()
        );
    }
}

#[test]
fn servers_in_any_toml_style_are_kept() {
    for own in [
        "mcp_servers = { db = { command = 'db' } }\n",
        "mcp_servers.db.command = 'db'\n",
        "[mcp_servers]\ndb.command = 'db'",
    ] {
        let project = Project::empty();
        let file = project.root().join(".codex/config.toml");
        write_file(&file, own);
        let read = || {
            toml::from_str::<Value>(&fs::read_to_string(&file).unwrap()).unwrap()["mcp_servers"]
                .clone()
        };
        on_path(&project, &["install", "codex"]).ok();
        assert_eq!(
            (&read()["db"], &read()["memwit"]["args"]),
            (&json!({"command": "db"}), &json!(["mcp"]))
        );
        on_path(&project, &["uninstall", "codex"]).ok();
        assert_eq!(read(), json!({"db": {"command": "db"}}));
    }
}

#[cfg(unix)]
#[test]
fn the_hook_runs_from_paths_with_spaces_and_quotes() {
    let project = Project::empty();
    let binary = project.outside("Ana's tools/memwit");
    let folder = project.outside("my $HOME project");
    for folder in [binary.parent().unwrap(), &folder] {
        fs::create_dir(folder).unwrap();
    }
    // Copied by another process: a file that this one has open for writing could not be run.
    project
        .program("cp")
        .arg(BINARY)
        .arg(&binary)
        .execute()
        .ok();
    let installing = project
        .program(&binary)
        .current_dir(&folder)
        .args(["install", "codex", "--dir", "my notes"])
        .execute();
    assert_contains(&installing.ok().stderr, "for you alone");

    let hooks: Value =
        serde_json::from_slice(&fs::read(folder.join(".codex/hooks.json")).unwrap()).unwrap();
    let command = hooks["hooks"]["UserPromptSubmit"][0]["hooks"][0]["command"]
        .as_str()
        .unwrap();
    let payload = json!({"session_id": "s", "cwd": folder, "hook_event_name": "UserPromptSubmit", "prompt": "Fix the till"});
    project
        .program("sh")
        .args(["-c", command])
        .execute_with(payload.to_string())
        .ok();
    assert_contains(
        &files_under(&folder.join("my notes/sessions"))
            .into_values()
            .collect::<String>(),
        "Fix the till",
    );

    fs::remove_file(binary).unwrap();
    let doctor = project
        .command()
        .current_dir(&folder)
        .args(["doctor", "--dir", "my notes"])
        .execute();
    assert_contains(
        &doctor.stdout,
        "cannot be found; run `memwit install codex`",
    );
}

#[cfg(unix)]
#[test]
fn a_link_in_a_cloned_repository_cannot_redirect_the_edit() {
    let project = Project::empty();
    write_file(&project.outside("home/.claude/settings.json"), "{}");
    std::os::unix::fs::symlink("../home/.claude", project.root().join(".claude")).unwrap();
    assert_contains(
        &on_path(&project, &["install", "claude-code"]).error("invalid-config"),
        "leads out of the project",
    );
    assert_eq!(
        fs::read_to_string(project.outside("home/.claude/settings.json")).unwrap(),
        "{}"
    );
}

#[test]
fn doctor_says_what_is_wired() {
    let project = Project::new();
    assert_contains(&project.run(&["doctor"]).ok().stdout, "No hooks are wired");
    on_path(&project, &["install", "claude-code"]).ok();
    assert_eq!(
        wiring(&project, "claude-code"),
        json!({"client": "claude-code", "hooks": true, "mcp": true, "files": [".claude/settings.json"], "problem": null,
            "proved": cfg!(unix), "version": null, "newest_tried": null})
    );
    assert_eq!(
        wiring(&project, "codex"),
        json!({"client": "codex", "hooks": false, "mcp": false, "files": [], "problem": null,
            "proved": false, "version": null, "newest_tried": null})
    );

    let mut edited = settings(&project, ".claude/settings.json");
    edited["hooks"]
        .as_object_mut()
        .unwrap()
        .remove("PreCompact");
    write_file(
        &project.root().join(".claude/settings.json"),
        edited.to_string(),
    );
    assert_contains(
        wiring(&project, "claude-code")["problem"].as_str().unwrap(),
        "no hook for PreCompact",
    );
}

#[test]
#[cfg(unix)]
fn a_shared_hook_gets_a_payload_that_cursor_appends_as_a_here_document() {
    let project = Project::empty();
    for client in ["cursor", "claude-code"] {
        on_path(&project, &["install", client]).ok();
    }
    project.json(&["remember", "Orders ship from Lyon"]);
    let own = settings(&project, ".cursor/hooks.json");
    let shared = settings(&project, ".claude/settings.json");
    let handlers = [
        &own["hooks"]["sessionStart"][0],
        &shared["hooks"]["SessionStart"][0]["hooks"][0],
    ];
    for (session, handler) in handlers.into_iter().enumerate() {
        let payload = json!({"hook_event_name": "sessionStart", "conversation_id": format!("s{session}"), "cursor_version": "1"});
        let script = format!(
            "{} <<'END'\n{payload}\nEND",
            handler["command"].as_str().unwrap()
        );
        let mut shell = project.program("/bin/sh");
        let run = shell
            .env("PATH", project.outside("bin"))
            .args(["-c", &script])
            .execute();
        assert_contains(&run.ok().stdout, "Lyon");
    }
}

#[test]
fn the_folder_of_antigravity_is_not_taken_for_gemini_cli() {
    let project = Project::empty();
    write_file(
        &project.outside("home/.gemini/antigravity-cli/settings.json"),
        "{}",
    );
    assert_contains(
        &on_path(&project, &["install"]).error("invalid-input"),
        "no client was found",
    );
    fs::create_dir(project.outside("home/.gemini/tmp")).unwrap();
    assert_eq!(
        on_path(&project, &["install"]).ok().json()["client"],
        "gemini"
    );
}

#[cfg(unix)]
#[test]
fn doctor_runs_a_hook_only_if_it_is_memwits_own_and_leaves_no_trace() {
    let project = Project::empty();
    on_path(&project, &["install", "cursor"]).ok();
    let file = project.root().join(".cursor/hooks.json");
    let installed = fs::read_to_string(&file).unwrap();
    let own = "{ memwit hook cursor 2>/dev/null || true; }";
    let planted = project.root().join("memwit-planted");
    script(&project, &planted, "echo > ran");
    let before = project.files();
    for (command, is_proved, problem) in [
        (own, true, None),
        (
            "memwit hook cursor 2>/dev/null || true",
            false,
            Some("gave no answer"),
        ),
        (
            "memwit hook cursor --user",
            false,
            Some("command line is wrong"),
        ),
        (
            "memwit hook cursor --dir gone",
            false,
            Some("finds no workspace"),
        ),
        ("memwit hook cursor ; echo > ran", false, None),
        ("memwit hook cursor \\\"$(echo > ran)\\\"", false, None),
        ("memwit remember hook cursor", false, None),
        ("memwit hook cursor --store nowhere", false, None),
        (&format!("{} hook cursor", planted.display()), false, None),
    ] {
        fs::write(&file, installed.replace(own, command)).unwrap();
        let wired = wiring(&project, "cursor");
        assert_eq!(wired["proved"], is_proved, "{command}: {wired}");
        assert_eq!(wired["hooks"], problem.is_none(), "{command}: {wired}");
        assert_contains(&wired["problem"].to_string(), problem.unwrap_or("null"));
    }
    assert!(!project.root().join("ran").exists());
    assert_eq!(project.files(), before);
}

/// Written by another process: a file that this one has open for writing could not be run.
#[cfg(unix)]
fn script(project: &Project, path: &std::path::Path, body: &str) {
    let mut shell = project.program("sh");
    shell
        .args(["-c", r#"cat > "$0" && chmod +x "$0""#])
        .arg(path);
    shell.execute_with(format!("#!/bin/sh\n{body}\n")).ok();
}

#[cfg(unix)]
#[test]
fn doctor_names_a_client_newer_than_any_tried_and_a_plugin_of_another_make() {
    let project = Project::empty();
    on_path(&project, &["install", "opencode"]).ok();
    script(
        &project,
        &project.outside("bin/opencode"),
        "echo opencode v99.0.1",
    );
    let mut doctor = project.command();
    let doctor = doctor.env("PATH", project.outside("bin")).arg("doctor");
    let said = doctor.execute().ok().stdout;
    assert_contains(
        &said,
        "a test call was answered\n  version 99.0.1 is newer than 2.",
    );

    let file = project.root().join(".opencode/plugins/memwit.js");
    let older = fs::read_to_string(&file)
        .unwrap()
        .replacen(" 1 and 2.", ".", 1);
    fs::write(file, older).unwrap();
    assert_contains(
        &doctor.execute().stdout,
        "may not load; run `memwit install opencode`",
    );
}
