//! Purges that were made elsewhere, or that a merge has undone. Only their IDs are known, so a
//! text is recognised by having one of them.

use serde::{Deserialize, Serialize};

use super::plan::{self, Losses, Place, Plan};
use super::selection::Selection;
use super::session_files;
use crate::base::error::Result;
use crate::base::text::digest;
use crate::memory::log::Log;
use crate::memory::retired::{Retired, retired_in};
use crate::storage::layout::FileKind;
use crate::storage::workspace::Workspace;

/// `state/purges.json` says which purges this machine's own files have been held to.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Applied {
    digest: String,
}

fn purges(ws: &Workspace) -> Result<Vec<Retired>> {
    let mut retired = retired_in(&Log::open(ws)?)?;
    retired.retain(|item| item.is_purged);
    Ok(retired)
}

fn digest_of(purges: &[Retired]) -> String {
    let each = purges
        .iter()
        .map(|item| format!("{} {}\n", item.id, item.at.millis()));
    digest(&[&each.collect::<String>()])
}

fn select<'w>(
    ws: &'w Workspace<'w>,
    purges: &[Retired],
    paths: &[String],
) -> Result<Selection<'w>> {
    let mut selection = Selection::new(ws, true)?;
    for item in purges {
        selection.take(&item.id, "", item.reach, Some(item.at));
    }
    selection.take_what_was_made(&session_files(paths))?;
    selection.take_sources();
    Ok(selection)
}

/// Says whether the log has a purge that [`catch_up`] has not seen.
pub fn is_behind(ws: &Workspace) -> Result<bool> {
    let purges = purges(ws)?;
    Ok(!purges.is_empty()
        && ws.read_state::<Applied>(&ws.scope.purges())?.digest != digest_of(&purges))
}

/// Erases this machine's copies of what others have purged. Nobody asked for it, so it leaves
/// alone what git has, what a person has written to since, and a sweeping change.
pub fn catch_up(ws: &Workspace) -> Result<()> {
    if !is_behind(ws)? {
        return Ok(());
    }
    let mut losses = Losses::new();
    ws.write(|| {
        let purges = purges(ws)?;
        let paths = plan::files(ws, true)?;
        let selection = select(ws, &purges, &paths)?;
        let found = Plan::new(ws, &selection, None, &paths, &mut losses).and_then(|mut plan| {
            let found = plan.paths();
            let latest = purges.iter().map(|item| item.at.millis()).max();
            plan.spare_git()?;
            plan.edited.retain(|file| {
                !matches!(FileKind::of(&file.path), Some(FileKind::Notes | FileKind::Scratch))
                    || file.entry.as_ref().map(|entry| entry.modified) <= latest
            });
            let is_whole = plan.paths() == found && !plan.is_sweeping();
            if !plan.paths().is_empty() && !plan.is_sweeping() {
                plan.commit(Log::open(ws)?)?;
            }
            Ok(is_whole)
        });
        if !found? {
            ws.warn("text that was purged is still in this workspace; `memwit doctor` says where, and `memwit doctor --fix` erases it");
        }
        let digest = digest_of(&self::purges(ws)?);
        let mut change = ws.transaction();
        change.put_json(&ws.scope.purges(), &Applied { digest });
        change.commit()
    })
}

/// Gives the places that hold purged text, and with `erases` erases it.
pub fn returned(ws: &Workspace, erases: bool) -> Result<Vec<Place>> {
    let purges = purges(ws)?;
    if purges.is_empty() {
        return Ok(Vec::new());
    }
    let mut losses = Losses::new();
    let mut run = || {
        let paths = plan::files(ws, true)?;
        let selection = select(ws, &purges, &paths)?;
        let plan = Plan::new(ws, &selection, None, &paths, &mut losses)?;
        let places = plan.places.clone();
        if erases && !plan.paths().is_empty() {
            plan.commit(Log::open(ws)?)?;
        }
        Ok(places)
    };
    if erases { ws.write(run) } else { run() }
}
