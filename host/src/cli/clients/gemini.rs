//! How memwit is wired into Gemini CLI.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::{env, fs};

use serde::Deserialize;
use sha2::{Digest, Sha256};

use super::past::{self, Past};
use super::{Form, Scope, Spot, Wiring};
use crate::cli::roots::ProjectRoots;

pub static WIRING: Wiring = Wiring {
    name: "gemini",
    transcript: "a Gemini CLI chat",
    programs: &["gemini"],
    tried: &["0.72.0"],
    // Antigravity shares the folder.
    trace: "tmp",
    home: || Some(past::folder_from("GEMINI_CLI_HOME", "")?.join(".gemini")),
    project_variable: Some("GEMINI_PROJECT_DIR"),
    // Given no output, it would read stderr instead.
    silence: "{}",
    hook_spots: spots,
    server_spots: spots,
    form: Form::Grouped,
    is_strict: false,
    events: &[
        "SessionStart",
        "BeforeAgent",
        "BeforeTool",
        "AfterTool",
        "AfterAgent",
        "PreCompress",
        "SessionEnd",
    ],
    timeout: |_| 30_000,
    hook_fields: &[("name", "memwit"), ("type", "command")],
    servers_key: "mcpServers",
    server_fields: &[],
    server_env,
    instruction_files: &["GEMINI.md"],
    takes_turn: true,
    next_step: "Start Gemini CLI, and trust the folder; until then it skips the project's hooks.",
    past_sessions,
};

fn spots(_: &Path, home: &Path) -> Vec<Spot> {
    vec![
        Spot::new(Scope::Project, ".gemini/settings.json"),
        Spot::new(Scope::User, home.join("settings.json")),
    ]
}

/// Gemini CLI hides from a server any variable whose name sounds like a secret, unless the server's
/// entry names it.
fn server_env() -> Vec<(String, String)> {
    let is_set = |name: &&str| env::var_os(name).is_some();
    let hidden = ["PGPASSWORD", "PGSSLROOTCERT", "MEMWIT_SECRET_PATTERNS"];
    let hidden = hidden.into_iter().filter(is_set);
    hidden
        .map(|name| (name.into(), format!("${name}")))
        .collect()
}

/// The content of `projects.json`.
#[derive(Default, Deserialize)]
struct Registry {
    /// Each project's name under `tmp/`.
    projects: BTreeMap<PathBuf, String>,
}

/// Chats lie in `tmp/NAME/chats/`, and do not say where they ran.
fn past_sessions(roots: &ProjectRoots) -> Vec<Past> {
    let Some(home) = past::folder_from("GEMINI_CLI_HOME", "") else {
        return Vec::new();
    };
    let mut found = Vec::new();
    // An upgrade copies the chats from a project's old folder to its new one.
    let mut names = BTreeSet::new();
    // The second is for the macOS sandbox.
    for config in [home.join(".gemini"), home.join(".cache/.gemini")] {
        for (folder, root) in own_folders(&config, roots) {
            for path in past::files(&folder.join("chats"), 2, &[".json", ".jsonl"]) {
                if names.insert(path.file_name().map(ToOwned::to_owned)) {
                    found.push(Past::new(path, root.clone()));
                }
            }
        }
    }
    found
}

/// Finds the project's folders under `tmp/`, each with the root that its chats had.
fn own_folders(config: &Path, roots: &ProjectRoots) -> Vec<(PathBuf, PathBuf)> {
    let registry = fs::read(config.join("projects.json")).unwrap_or_default();
    let registry: Registry = serde_json::from_slice(&registry).unwrap_or_default();
    let tmp = config.join("tmp");
    let mut own = Vec::new();
    for entry in fs::read_dir(&tmp).into_iter().flatten().flatten() {
        let marked = fs::read_to_string(entry.path().join(".project_root")).ok();
        let marked = marked.map(|text| PathBuf::from(text.trim()));
        let mut listed = registry.projects.iter();
        let listed = listed.find(|(_, name)| entry.file_name() == name.as_str());
        let project = marked.or_else(|| listed.map(|(project, _)| project.clone()));
        let root = project.and_then(|project| roots.root_of(&project));
        own.extend(root.map(|root| (entry.path(), root)));
    }
    // Older versions named the folder by the hash of the project's path.
    for root in roots.all() {
        let hash = Sha256::digest(root.to_string_lossy().trim_start_matches(r"\\?\"));
        let name: String = hash.iter().map(|byte| format!("{byte:02x}")).collect();
        own.push((tmp.join(name), root.clone()));
    }
    own
}
