//! Forgetting and superseding an item, wherever it is.

mod locate;
mod purge;

use serde::Serialize;

use crate::base::error::Result;
use crate::base::id::Id;
use crate::memory::item;
use crate::memory::log::{Log, NewMemory, Remembered, Side, Standing};
use crate::memory::retired::Forgotten;
use crate::storage::layout::FileKind;
use crate::storage::workspace::{TextFile, Workspace};

#[derive(Debug, Serialize)]
pub struct Forgot {
    pub id: Id,
    pub purged: bool,
    /// This is the files that the item was taken out of.
    pub files: Vec<String>,
}

pub fn forget(ws: &Workspace, id: &str, purge: bool) -> Result<Forgot> {
    let id = Id::parse(id)?;
    ws.require()?;
    let item = locate::find(ws, &id)?;
    let files = ws.write(|| {
        let mut log = Log::open(ws)?;
        let mut files = without_item(ws, &item, None, purge)?;
        let text = if purge { "" } else { &item.text };
        log.forget_in(side_of(ws, &files)?, &item.id, text)?;
        let mut change = ws.transaction();
        if purge {
            purge::erase(ws, &item, log, &mut files, &mut change)?;
        } else {
            log.stage(&mut change)?;
            files.iter().try_for_each(|file| change.save(file))?;
        }
        change
            .commit()
            .map(|()| files.into_iter().map(|file| file.path).collect())
    })?;
    if item.scope != ws.scope {
        ws.warn("the item is in shared memory, so it is hidden for this user only; forget it without a user to remove it");
    }
    if purge {
        ws.warn("a purge cannot reach git history, backups, other users' folders or a model's paraphrase of the text");
    }
    Ok(Forgot {
        id: item.id,
        purged: purge,
        files,
    })
}

/// Adds `memory` and retires `old` in one change.
pub fn replace(ws: &Workspace, old: &Id, memory: &NewMemory) -> Result<Remembered> {
    let item = locate::find(ws, old)?;
    ws.write(|| {
        let mut log = Log::open(ws)?;
        let mut files = without_item(ws, &item, Some(&memory.text), false)?;
        // Teammates keep the old item for as long as they do not get the new one.
        if log.side_for(memory.side)? == Side::Private {
            files.retain(|file| ws.is_in_git(&file.path).is_ok_and(|is_in_git| !is_in_git));
        }
        // The log must know the old text, to keep it out of later summaries.
        if log.standing(&item.id)? == Standing::Unknown {
            log.forget_in(side_of(ws, &files)?, &item.id, &item.text)?;
        }
        let remembered = log.add(NewMemory {
            replaces: Some(item.id.clone()),
            ..memory.clone()
        })?;
        let mut change = ws.transaction();
        log.stage(&mut change)?;
        for file in files {
            change.save(&file)?;
        }
        change.commit().map(|()| remembered)
    })
}

/// Git is told that an item is gone only if it had the item in one of `files`.
fn side_of(ws: &Workspace, files: &[TextFile]) -> Result<Side> {
    for file in files {
        if ws.is_in_git(&file.path)? {
            return Ok(Side::Shared);
        }
    }
    Ok(Side::Private)
}

/// Gives the scope's markdown files that hold the item, with its lines taken out. Raw text is a
/// record of what was said, like a session, and only a purge touches it.
fn without_item(
    ws: &Workspace,
    item: &locate::Located,
    successor: Option<&str>,
    purge: bool,
) -> Result<Vec<TextFile>> {
    let forgotten = Forgotten::only(ws.scope.clone(), item.id.clone(), &item.text, successor);
    let mut edited = Vec::new();
    for entry in ws.memory_files(&ws.scope)? {
        let Some(kind) = FileKind::of(&entry.path)
            .filter(|&kind| kind.is_markdown() && (purge || kind != FileKind::Scratch))
        else {
            continue;
        };
        let mut file = ws.read_text(&entry.path)?;
        let is_gone = |text: &String| match forgotten.filter(kind, text) {
            None => true,
            Some(kept) => kind.is_derived() && kept != *text,
        };
        let mut gone = item::of_markdown(kind, file.text());
        gone.retain(|item| is_gone(&item.text) || item.detail.as_ref().is_some_and(is_gone));
        for item in gone.iter().rev() {
            file.splice(item.range.clone(), "");
        }
        // The log hides the item all the same in a file that cannot be edited. A purge has to fail.
        if !gone.is_empty() && (purge || file.check_editable().is_ok()) {
            if kind.is_derived() {
                drop_empty_sections(&mut file);
            }
            edited.push(file);
        }
    }
    Ok(edited)
}

/// In a snapshot or a summary, no heading stands over nothing.
fn drop_empty_sections(file: &mut TextFile) {
    use crate::base::markdown::{Kind, parse};
    let mut next: Option<(Kind, usize)> = None;
    for block in parse(file.text()).into_iter().rev() {
        let is_empty = match (block.kind, next) {
            (Kind::Heading(level @ 2..), Some((Kind::Heading(below), _))) => below <= level,
            (Kind::Heading(2..), None | Some((Kind::Comment | Kind::Rule, _))) => true,
            _ => false,
        };
        let start = block.range.start;
        if is_empty {
            let end = next.map_or(file.text().len(), |(_, end)| end);
            file.splice(start..end, "");
            next = next.map(|(kind, _)| (kind, start));
        } else {
            next = Some((block.kind, start));
        }
    }
}
