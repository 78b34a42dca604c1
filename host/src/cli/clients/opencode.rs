//! How memwit is wired into OpenCode.

use std::collections::BTreeMap;
use std::env;
use std::io::{self, BufReader, Seek};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::past::{self, Past};
use super::{Form, Scope, Spot, Wiring};
use crate::cli::territory::Territory;

pub static WIRING: Wiring = Wiring {
    name: "opencode",
    transcript: "an OpenCode session",
    programs: &["opencode"],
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
    title: String,
    time_created: i64,
    time_updated: i64,
}

/// This is one part of a message. `info` and `part` are JSON.
#[derive(Deserialize)]
struct Row {
    session: String,
    message: String,
    info: String,
    id: String,
    part: String,
}

/// Sessions lie in SQLite, so OpenCode itself is asked for them. It takes seconds to start, and so
/// two queries stand in for an `opencode export` of each.
fn past_sessions(territory: &Territory) -> Vec<Past> {
    let Some(database) = database() else {
        return Vec::new();
    };
    read(&database, territory).unwrap_or_else(|error| vec![Past::unread(database, &error)])
}

fn database() -> Option<PathBuf> {
    let folder = past::folder_from("XDG_DATA_HOME", ".local/share")?.join("opencode");
    let name = env::var_os("OPENCODE_DB").unwrap_or("opencode.db".into());
    Some(folder.join(name)).filter(|path| path.is_file())
}

fn read(database: &Path, territory: &Territory) -> io::Result<Vec<Past>> {
    let sessions: Vec<Session> =
        query("select id, directory, parent_id, title, time_created, time_updated from session")?;
    let with_root = |session: Session| Some((territory.root_of(&session.directory)?, session));
    let ours: Vec<(PathBuf, Session)> = sessions.into_iter().filter_map(with_root).collect();
    let mut found = Vec::new();
    // A command line has room for only so many names.
    for batch in ours.chunks(200) {
        let mut messages = messages(batch.iter().map(|(_, session)| &*session.id))?;
        for (root, session) in batch {
            let info = json!({"id": session.id, "directory": session.directory, "parentID": session.parent_id, "title": session.title});
            let messages = Value::from(messages.remove(&session.id).unwrap_or_default());
            let export = format!(r#"{{"info":{info},"messages":{messages}}}"#);
            let source = memwit::Source::bytes(&*session.id, session.time_updated, export);
            let path = database.join(&session.id);
            found.push(Past::held(path, root.clone(), session.time_created, source));
        }
    }
    Ok(found)
}

/// Gives each session's messages as an export has them, less the tool output that nothing reads.
fn messages<'s>(
    sessions: impl Iterator<Item = &'s str>,
) -> io::Result<BTreeMap<String, Vec<Value>>> {
    let quoted = sessions.map(|id| format!("'{}'", id.replace('\'', "''")));
    let rows: Vec<Row> = query(&format!(
        "select m.session_id as session, m.id as message, json_remove(m.data, '$.summary.diffs') as info, p.id, \
         iif(json_extract(p.data, '$.tool') in ('bash', 'question'), p.data, json_remove(p.data, \
         '$.state.output', '$.state.attachments', '$.state.metadata', '$.state.input.content')) as part \
         from message m join part p on p.message_id = m.id \
         where m.session_id in ({}) and json_extract(p.data, '$.type') in ('text', 'tool') \
         order by m.time_created, m.id, p.id",
        quoted.collect::<Vec<_>>().join(", ")
    ))?;
    let with_id = |json: &str, id: &str| {
        let mut fields: serde_json::Map<_, _> = serde_json::from_str(json).unwrap_or_default();
        fields.insert("id".into(), id.into());
        fields
    };
    let mut messages: BTreeMap<String, Vec<Value>> = BTreeMap::new();
    for rows in rows.chunk_by(|one, other| one.message == other.message) {
        let parts: Vec<_> = rows.iter().map(|row| with_id(&row.part, &row.id)).collect();
        let message = json!({"info": with_id(&rows[0].info, &rows[0].message), "parts": parts});
        let session = messages.entry(rows[0].session.clone()).or_default();
        session.push(message);
    }
    Ok(messages)
}

fn query<T: DeserializeOwned>(sql: &str) -> io::Result<Vec<T>> {
    let program = which::which_global("opencode")
        .map_err(|_| io::Error::other("only `opencode` can read it, and that is not on PATH"))?;
    // It may exit before a pipe has taken all of a long answer.
    let mut answer = tempfile::tempfile()?;
    let status = Command::new(program)
        .args(["db", sql, "--format", "json"])
        .current_dir(env::temp_dir())
        .stdin(Stdio::null())
        .stdout(answer.try_clone()?)
        .stderr(Stdio::null())
        .status()?;
    if !status.success() {
        return Err(io::Error::other(format!(
            "`opencode db` ended with {status}; give the output of `opencode export` to `memwit replay`"
        )));
    }
    answer.rewind()?;
    Ok(serde_json::from_reader(BufReader::new(answer))?)
}
