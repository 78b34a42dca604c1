//! How memwit is wired into OpenCode.

use std::collections::{BTreeMap, BTreeSet};
use std::env;
use std::io::{self, BufReader, Seek};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::past::{self, Past};
use super::{Form, Scope, Spot, Wiring};
use crate::cli::roots::ProjectRoots;

pub static WIRING: Wiring = Wiring {
    name: "opencode",
    transcript: "an OpenCode session",
    programs: &["opencode"],
    tried: &["1.19.5", "2.2.5"],
    trace: "",
    home: || Some(past::folder_from("XDG_CONFIG_HOME", ".config")?.join("opencode")),
    project_variable: None,
    silence: "",
    hook_spots: |_, home| {
        vec![
            Spot::new(Scope::Project, ".opencode/plugins/memwit.js"),
            Spot::new(Scope::Local, ".opencode/plugins/memwit.local.js"),
            Spot::new(Scope::User, home.join("plugins/memwit.js")),
            Spot::new(Scope::Project, ".opencode/plugin/memwit.js"),
            Spot::new(Scope::User, home.join("plugin/memwit.js")),
        ]
    },
    server_spots: |_, _| Vec::new(),
    form: Form::Plugin(include_str!("opencode.js")),
    is_strict: false,
    events: &[],
    timeout: |_| 0,
    hook_fields: &[],
    servers_key: "mcpServers",
    server_fields: &[],
    server_env: Vec::new,
    instruction_files: &["AGENTS.md"],
    takes_turn: false,
    next_step: "Start OpenCode; it loads the plugin by itself.",
    past_sessions,
};

#[derive(Deserialize)]
struct Session {
    id: String,
    directory: PathBuf,
    parent_id: Option<String>,
    title: Option<String>,
    time_created: i64,
    time_updated: i64,
}

/// A message of a session, as an export has it.
#[derive(Deserialize)]
struct Row {
    session: String,
    id: String,
    message: String,
}

/// Where one version keeps its sessions, and the query for the messages of those in the list `?1`.
struct Layout {
    sessions: &'static str,
    messages: &'static str,
}

/// Version 2 copies the messages of version 1 without their parts' IDs, by which an earlier backfill
/// knows them, so the originals come first. Their query leaves out the tool output that nothing reads.
const LAYOUTS: [Layout; 2] = [
    Layout {
        sessions: "session",
        messages: "select m.session_id as session, m.id, json_object(\
            'info', json_set(json_remove(m.data, '$.summary.diffs'), '$.id', m.id), \
            'parts', (select json_group_array(json_set(part, '$.id', id)) from (\
                select id, iif(json_extract(data, '$.tool') in ('bash', 'question'), data, json_remove(data, \
                '$.state.output', '$.state.attachments', '$.state.metadata', '$.state.input.content')) as part \
                from part where message_id = m.id and json_extract(data, '$.type') in ('text', 'tool') order by id))\
            ) as message from message m where m.session_id in (select value from json_each(?1)) \
            order by m.time_created, m.id",
    },
    Layout {
        sessions: "session_v2",
        messages: "select session_id as session, id, json_set(data, '$.id', id, '$.type', type) as message \
            from session_message where session_id in (select value from json_each(?1)) \
            and type in ('user', 'assistant', 'compaction') order by seq",
    },
];

/// OpenCode is built on Bun, which `BUN_BE_BUN` makes it act as, and Bun reads SQLite. Version 2 has
/// no command for a query, and takes seconds for the export of each session.
const QUERY: &str = "const { MEMWIT_DATABASE: file, MEMWIT_QUERY: query } = process.env, [sql, ...values] = JSON.parse(query); \
    const database = new (require('bun:sqlite').Database)(file, { readonly: true }); \
    await Bun.write(Bun.stdout, JSON.stringify(database.query(sql).all(...values)))";

fn past_sessions(roots: &ProjectRoots) -> Vec<Past> {
    let Some(database) = database() else {
        return Vec::new();
    };
    read(&database, roots).unwrap_or_else(|error| vec![Past::unread(database, &error)])
}

fn database() -> Option<PathBuf> {
    let folder = past::folder_from("XDG_DATA_HOME", ".local/share")?.join("opencode");
    let name = env::var_os("OPENCODE_DB").unwrap_or("opencode.db".into());
    Some(folder.join(name)).filter(|path| path.is_file())
}

fn read(database: &Path, roots: &ProjectRoots) -> io::Result<Vec<Past>> {
    let tables: Vec<Value> = query(database, &["select name from sqlite_master"])?;
    let is_there = |layout: &&Layout| tables.iter().any(|it| it["name"] == layout.sessions);
    let layouts = Vec::from_iter(LAYOUTS.iter().filter(is_there));
    let mut sessions = BTreeMap::new();
    for Layout {
        sessions: table, ..
    } in &layouts
    {
        let sql = format!(
            "select id, directory, parent_id, title, time_created, time_updated from {table}"
        );
        let listed: Vec<Session> = query(database, &[&sql])?;
        sessions.extend(listed.into_iter().map(|it| (it.id.clone(), it)));
    }
    let with_root = |session: Session| Some((roots.root_of(&session.directory)?, session));
    let ours = Vec::from_iter(sessions.into_values().filter_map(with_root));
    let mut found = Vec::new();
    // A variable has room for only so many names.
    for batch in ours.chunks(200) {
        let ids = Value::from_iter(batch.iter().map(|(_, session)| &*session.id)).to_string();
        let mut rows: Vec<Row> = Vec::new();
        for layout in &layouts {
            rows.extend(query(database, &[layout.messages, &ids])?);
        }
        for (root, session) in batch {
            let info = json!({"id": session.id, "directory": session.directory, "parentID": session.parent_id, "title": session.title});
            let mut seen = BTreeSet::new();
            let own = rows
                .iter()
                .filter(|row| row.session == session.id && seen.insert(&row.id));
            let messages = Vec::from_iter(own.map(|row| &*row.message)).join(",");
            let export = format!(r#"{{"info":{info},"messages":[{messages}]}}"#);
            let source = memwit::Source::bytes(&*session.id, session.time_updated, export);
            let path = database.join(&session.id);
            found.push(Past::held(path, root.clone(), session.time_created, source));
        }
    }
    Ok(found)
}

/// Runs a query, which is its SQL and then its parameters.
fn query<T: DeserializeOwned>(database: &Path, query: &[&str]) -> io::Result<Vec<T>> {
    let program = which::which_global("opencode")
        .map_err(|_| io::Error::other("only `opencode` can read it, and that is not on PATH"))?;
    // Bun runs what a `bunfig.toml` in its folder names.
    let folder = tempfile::tempdir()?;
    // OpenCode may exit before a pipe has taken all of a long answer.
    let mut answer = tempfile::tempfile()?;
    let status = Command::new(program)
        .args(["--eval", QUERY])
        .env("BUN_BE_BUN", "1")
        .env("MEMWIT_DATABASE", std::path::absolute(database)?)
        .env("MEMWIT_QUERY", json!(query).to_string())
        .current_dir(folder.path())
        .stdin(Stdio::null())
        .stdout(answer.try_clone()?)
        .stderr(Stdio::null())
        .status()?;
    if !status.success() {
        return Err(io::Error::other(format!(
            "`opencode` ended with {status}; export a session from it, and give that to `memwit replay`"
        )));
    }
    answer.rewind()?;
    Ok(serde_json::from_reader(BufReader::new(answer))?)
}
