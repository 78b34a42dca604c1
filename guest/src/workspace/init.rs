//! Creating a workspace.

use serde::Serialize;

use crate::{Result, Workspace, config};

const GITIGNORE: &str = "\
# Notes, agent files, the log and session summaries are for sharing. The rest stays on this machine.
/cache/
/state/
/flushes/
/log/compaction_*.json
/sessions/*
!/sessions/today-*.md
/memory/users/
";

const GITATTRIBUTES: &str = "\
# memwit adds lines to these files, so a merge keeps the lines of both sides.
/log/memories.jsonl merge=union text eol=lf
/memory/*.md merge=union
/agents/*_agent.md merge=union
/sessions/today-*.md merge=union
/MEMORY.md merge=union
";

const AGENTS_README: &str = "\
# Agent memory

Each `<agent>_agent.md` here holds what one agent has learned about this project, newest first in
each section. `memwit learn` adds to it, and `memwit context --agent <agent>` hands it back.

Edit these files as you like: a change counts from the next call, and memwit leaves your prose alone.
When a file is full its oldest items move to `../log/memories.jsonl`, where `memwit recall` still
finds them. The limits are in `../config.toml`.
";

#[derive(Debug, Serialize)]
pub struct Initialised {
    /// Whether anything was missing.
    pub created: bool,
}

/// Creates the files that are missing, and leaves those that are there.
pub fn init(ws: &Workspace) -> Result<Initialised> {
    let mut created = false;
    // A user's call writes outside their folder only to bring the workspace into being.
    if ws.scope.user().is_none() || !ws.exists()? {
        let shared = Workspace { scope: super::Scope::SHARED, ..ws.clone() };
        let files = [
            (".gitignore", GITIGNORE.to_owned()),
            (".gitattributes", GITATTRIBUTES.to_owned()),
            (config::PATH, config::template()),
            ("agents/README.md", AGENTS_README.to_owned()),
        ];
        created = create_missing(&shared, &files.map(|(path, text)| (path.to_owned(), text)))?;
    }
    let today = ws.now().date();
    let notes = [
        (ws.scope.main_notes(), String::new()),
        (ws.scope.daily_notes(&today), crate::flush::daily_title(&today)),
    ];
    created |= create_missing(ws, &notes)?;
    ws.call.exists.set(true);
    Ok(Initialised { created })
}

fn create_missing(ws: &Workspace, files: &[(String, String)]) -> Result<bool> {
    ws.write(|| {
        let mut change = ws.transaction();
        let mut created = false;
        for (path, text) in files {
            if ws.stat(path)?.is_none() {
                change.create(path, text.as_str());
                created = true;
            }
        }
        change.commit().map(|()| created)
    })
}
