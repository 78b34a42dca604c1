//! Creating a workspace.

use memwit_types::Initialised;

use crate::base::error::Result;
use crate::memory::notes::daily_title;
use crate::storage::workspace::Workspace;
use crate::storage::{config, layout};

const AGENTS_README: &str = "\
# Agent memory

Each `<agent>_agent.md` here holds what one agent has learned about this project, newest first in
each section. `memwit learn` adds to it, and `memwit context --agent <agent>` hands it back.

Edit these files as you like: a change counts from the next call, and memwit leaves your prose alone.
When a file is full its oldest items move to `../log/memories.jsonl`, where `memwit recall` still
finds them. The limits are in `../config.toml`.
";

/// Creates the files that are missing, and leaves those that are there.
pub fn init(ws: &Workspace) -> Result<Initialised> {
    let mut created = false;
    // A user's call writes outside their folder only to bring the workspace into being.
    if ws.scope.user().is_none() || is_new(ws)? {
        let files = [
            (layout::GITIGNORE, layout::IGNORED.to_owned()),
            (layout::GITATTRIBUTES, layout::MERGED.to_owned()),
            (layout::CONFIG, config::template(ws.options.profile)),
            (layout::AGENTS_README, AGENTS_README.to_owned()),
        ];
        created = create_missing(
            &ws.shared(),
            &files.map(|(path, text)| (path.to_owned(), text)),
        )?;
    }
    if ws.is_split() && ws.scope.user().is_none() {
        let personal = config::Config::default().personal_file();
        create_missing(ws, &[(layout::PERSONAL.to_owned(), personal)])?;
    }
    let today = ws.now().date();
    let notes = [
        (ws.scope.main_notes(), String::new()),
        (
            ws.day_file(ws.scope.daily_notes(&today)),
            daily_title(&today),
        ),
    ];
    created |= create_missing(ws, &notes)?;
    ws.mark_exists();
    ws.refresh_guards()?;
    Ok(Initialised { created })
}

/// A split workspace exists as soon as the host has linked it, which is before it has any settings.
fn is_new(ws: &Workspace) -> Result<bool> {
    Ok(!ws.exists()? || (ws.is_split() && ws.list("", false)?.is_empty()))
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
