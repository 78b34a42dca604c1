//! Anthropic's memory tool, `memory_20250818`: six commands on the files under `/memories`.
//!
//! Each file is a private note of the caller's scope, so search, export and erasure reach it as they
//! do any other.

mod folder;
mod note;
mod path;

use folder::Folder;
use note::Note;
use path::Path;
use serde::Deserialize;
use serde_json::Value;

use crate::base::error::{Error, Result};
use crate::base::text::{clean, quote, shorten};
use crate::memory::pause::Pauses;
use crate::storage::workspace::Workspace;

/// A longer view would be cut where no line ends.
const VIEW_BYTES: usize = 20_000;
/// How many lines are shown on each side of an edit.
const AROUND: usize = 2;

#[derive(Deserialize)]
#[serde(tag = "command", rename_all = "snake_case")]
enum Command {
    View {
        path: Path,
        view_range: Option<[i64; 2]>,
    },
    Create {
        path: Path,
        file_text: String,
    },
    StrReplace {
        path: Path,
        old_str: String,
        new_str: Option<String>,
    },
    Insert {
        path: Path,
        insert_line: usize,
        insert_text: String,
    },
    Delete {
        path: Path,
    },
    Rename {
        old_path: Path,
        new_path: Path,
    },
}

/// Runs one command, and returns the text for the model.
pub fn memory_tool(ws: &Workspace, arguments: &Value) -> Result<String> {
    let command = Command::deserialize(arguments).map_err(|error| {
        let cause = shorten(&clean(&error.to_string()), 400);
        Error::input(format!("{cause}; correct the arguments and call again"))
    })?;
    ws.require()?;
    match command {
        Command::View { path, view_range } => view(ws, &path, view_range),
        Command::Create { path, file_text } => {
            store(ws, |folder| create(ws, folder, &path, &file_text))
        }
        Command::StrReplace {
            path,
            old_str,
            new_str,
        } => store(ws, |folder| {
            let new = new_str.as_deref().unwrap_or_default();
            replace(folder.open(&path)?, &old_str, new)
        }),
        Command::Insert {
            path,
            insert_line,
            insert_text,
        } => store(ws, |folder| {
            insert(folder.open(&path)?, insert_line, &insert_text)
        }),
        Command::Delete { path } => ws.write(|| delete(ws, &path)),
        Command::Rename { old_path, new_path } => {
            store(ws, |folder| rename(ws, folder, &old_path, &new_path))
        }
    }
}

/// Runs a change that stores the model's words, which a pause forbids.
fn store(ws: &Workspace, change: impl Fn(&Folder) -> Result<String>) -> Result<String> {
    ws.write(|| {
        if Pauses::checked(ws, true)?.since.is_some() {
            return Err(Error::input(
                "the user has paused memory, so nothing was saved; go on without saving",
            ));
        }
        change(&Folder::read(ws)?)
    })
}

fn view(ws: &Workspace, path: &Path, range: Option<[i64; 2]>) -> Result<String> {
    let folder = Folder::read(ws)?;
    if folder.is_folder(path) {
        let files = folder.at(path);
        let lines = files.map(|(path, file)| format!("\n{}\t{path}", file.size));
        let listing = clean(&lines.collect::<String>());
        return Ok(if listing.is_empty() {
            format!("{path} has no files yet.")
        } else {
            format!("The files under {path}, with their sizes in bytes:\n{listing}")
        });
    }
    let text = folder.open(path)?.text;
    let count = text.lines().count();
    if count == 0 {
        return Ok(format!("{path} is empty."));
    }
    let [first, last] = range.unwrap_or([1, -1]);
    if first > count as i64 || (last != -1 && last < first.max(1)) {
        return Err(Error::input(format!(
            "view_range [{first}, {last}] has no line of {path}; give a part of [1, {count}]"
        )));
    }
    let last = usize::try_from(last).unwrap_or(count);
    let lines = numbered(&text, first.max(1) as usize, last);
    Ok(format!("{path}, with line numbers:{lines}"))
}

/// Numbers the lines from `first` to `last`, each after a line break, as far as they fit.
fn numbered(text: &str, first: usize, last: usize) -> String {
    let mut shown = String::new();
    for (line, number) in text.lines().zip(1..=last).skip(first.saturating_sub(1)) {
        if !shown.is_empty() && shown.len() + line.len() > VIEW_BYTES {
            return format!("{shown}\n[for the rest, view it with view_range [{number}, -1]]");
        }
        shown += &format!("\n{number:6}\t{line}");
    }
    shown
}

/// Never overwrites, since the file may have gained something that this model has not seen.
fn create(ws: &Workspace, folder: &Folder, path: &Path, text: &str) -> Result<String> {
    folder.require_free(path)?;
    folder.require_room()?;
    Note::open(ws, path, &path.file(ws)?)?.splice(0..0, text)?;
    Ok(format!("Created {path}."))
}

fn replace(note: Note, old: &str, new: &str) -> Result<String> {
    let (path, old) = (note.path, old.replace("\r\n", "\n"));
    if old.is_empty() {
        return Err(Error::input("old_str is empty; use insert to add text"));
    }
    let line_at = |at: usize| note.text[..at].matches('\n').count() + 1;
    let (Some(first), Some(last)) = (note.text.find(&old), note.text.rfind(&old)) else {
        return Err(Error::input(format!(
            "{path} does not have {}, so nothing was replaced; view it and copy the text exactly",
            quote(&old)
        )));
    };
    let line = line_at(first);
    if first != last {
        return Err(Error::input(format!(
            "{path} has {} more than once, first on line {line} and last on line {}, so nothing was replaced; add the text around it",
            quote(&old),
            line_at(last)
        )));
    }
    let text = note.splice(first..first + old.len(), new)?;
    let end = line + new.matches('\n').count();
    let lines = numbered(&text, line.saturating_sub(AROUND), end + AROUND);
    Ok(format!("Edited {path}.{lines}"))
}

fn insert(note: Note, after: usize, text: &str) -> Result<String> {
    let (path, count) = (note.path, note.text.lines().count());
    if after > count {
        return Err(Error::input(format!(
            "insert_line is {after}, past the end of {path}; give a number from 0 to {count}"
        )));
    }
    let before = note.text.split_inclusive('\n').take(after);
    let at: usize = before.map(str::len).sum();
    let is_line_start = at == 0 || note.text[..at].ends_with('\n');
    let start = if is_line_start { "" } else { "\n" };
    let end = if text.ends_with('\n') { "" } else { "\n" };
    note.splice(at..at, &format!("{start}{text}{end}"))?;
    Ok(format!("Edited {path}."))
}

fn delete(ws: &Workspace, path: &Path) -> Result<String> {
    let mut change = ws.transaction();
    for (_, file) in Folder::read(ws)?.existing(path)? {
        change.remove(&file.path);
    }
    change.commit()?;
    Ok(format!("Deleted {path}."))
}

fn rename(ws: &Workspace, folder: &Folder, old: &Path, new: &Path) -> Result<String> {
    let files = folder.existing(old)?;
    folder.require_free(new)?;
    if new.is_within(old) {
        return Err(Error::input(format!(
            "{new} is inside {old}; choose a path outside it"
        )));
    }
    let mut change = ws.transaction();
    for (path, file) in files {
        change.rename(&file.path, &path.moved(old, new).file(ws)?);
    }
    change.commit()?;
    Ok(format!("Renamed {old} to {new}."))
}
