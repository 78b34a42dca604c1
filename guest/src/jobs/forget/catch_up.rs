//! Purges that were made elsewhere, or that a merge has undone. Only their IDs are known, so a
//! text is recognised by having one of them.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use memwit_types::Touched;
use serde::{Deserialize, Serialize};

use super::candidates::{CandidateFiles, all_files};
use super::plan::{Losses, Plan};
use super::selection::Selection;
use crate::base::advice::{DOCTOR, DOCTOR_FIX, MAINTAIN};
use crate::base::error::Result;
use crate::base::text::digest;
use crate::memory::log::Log;
use crate::memory::retired::{Retired, retired_in};
use crate::storage::layout::FileKind;
use crate::storage::workspace::Workspace;

/// Telling a text by its ID takes a hash of every sentence, so a step does this much.
const STEP_BYTES: u64 = 4 << 20;
/// One call searches this much of the sessions, snapshots and commits. The steps get to the rest.
const CALL_BYTES: u64 = 16 << 20;

/// The progress of the search for purged texts.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct CatchUp {
    /// The digest of the purges being searched for.
    digest: String,
    /// The last file searched.
    reached: String,
    suspects: BTreeSet<String>,
}

/// `state/purges.json` says which purges this machine's own files have been held to.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Applied {
    digest: String,
    /// The files in which some purged text was left for a person to erase.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    unsettled: Vec<String>,
}

fn purges(ws: &Workspace) -> Result<Vec<Retired>> {
    purges_in(&Log::open(ws)?)
}

fn purges_in(log: &Log) -> Result<Vec<Retired>> {
    let mut retired = retired_in(log)?;
    retired.retain(|item| item.is_purged);
    Ok(retired)
}

fn digest_of(purges: &[Retired]) -> String {
    let each = purges
        .iter()
        .map(|item| format!("{} {}\n", item.id, item.at.millis()));
    digest(&[&each.collect::<String>()])
}

fn by_id<'w>(ws: &'w Workspace<'w>, purges: &[Retired]) -> Result<Selection<'w>> {
    let mut selection = Selection::new(ws, true)?;
    for item in purges {
        selection.take(&item.id, "", item.extent, Some(item.at));
    }
    Ok(selection)
}

/// Selects everything to erase, and the files that may hold it.
fn select<'w>(
    ws: &'w Workspace<'w>,
    purges: &[Retired],
    candidates: &CandidateFiles,
) -> Result<(Selection<'w>, Vec<String>)> {
    let mut selection = by_id(ws, purges)?;
    selection.take_what_was_made(candidates)?;
    selection.take_sources();
    let paths = selection.paths(candidates)?;
    Ok((selection, paths))
}

impl CatchUp {
    /// Searches the next files, with no lock, and returns whether they were the last.
    fn search(&mut self, ws: &Workspace) -> Result<bool> {
        let purges = purges(ws)?;
        let digest = digest_of(&purges);
        if digest != self.digest {
            *self = Self {
                digest,
                ..Self::default()
            };
        }
        let mut files = all_files(ws)?
            .into_iter()
            .filter(|file| file.path > self.reached)
            .peekable();
        let mut paths = Vec::new();
        let mut bytes = 0;
        while let Some(file) = files.next_if(|_| bytes < STEP_BYTES) {
            bytes += file.size;
            paths.push(file.path);
        }
        let is_last = files.peek().is_none();
        let selection = by_id(ws, &purges)?;
        let plan = Plan::new(ws, &selection, None, &paths, &mut Losses::new())?;
        self.suspects
            .extend(plan.places.iter().map(|place| place.path.clone()));
        self.reached = paths.pop().unwrap_or_default();
        Ok(is_last)
    }
}

/// Whether the log has a purge that [`catch_up`] has not seen.
pub fn is_behind(ws: &Workspace, log: &Log) -> Result<bool> {
    let purges = purges_in(log)?;
    Ok(!purges.is_empty()
        && ws.read_state::<Applied>(&ws.scope.purges())?.digest != digest_of(&purges))
}

/// Erases this machine's copies of what others have purged. Nobody asked for it, so it leaves alone
/// what git has, what a person has written to since, and a sweeping change. Returns whether it has
/// finished.
pub fn catch_up(ws: &Workspace, job: &mut CatchUp) -> Result<bool> {
    if !is_behind(ws, &Log::open(ws)?)? {
        return Ok(true);
    }
    let Some(_alone) = ws.try_job_lock("purges")? else {
        return Ok(true);
    };
    if !job.search(ws)? {
        return Ok(false);
    }
    let mut losses = Losses::new();
    ws.write(|| {
        let purges = purges(ws)?;
        if digest_of(&purges) != job.digest {
            return Ok(false);
        }
        let mut candidates = CandidateFiles::open(ws, true)?;
        candidates.suspect(job.suspects.clone());
        let (selection, paths) = select(ws, &purges, &candidates)?;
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
            Ok(if is_whole { Vec::new() } else { found })
        });
        let unsettled = found?;
        if !unsettled.is_empty() {
            ws.warn(format!("text that was purged is still in this workspace; {DOCTOR} says where, and {DOCTOR_FIX} erases it"));
        }
        let digest = digest_of(&self::purges(ws)?);
        let mut change = ws.transaction();
        change.put_json(&ws.scope.purges(), &Applied { digest, unsettled });
        change.commit().map(|()| true)
    })
}

/// Picks the files that are worth a search in one call: all that a merge or a person changes, the
/// newest of the others, and those in which [`catch_up`] left something.
fn likely(ws: &Workspace, purges: &[Retired]) -> Result<BTreeSet<String>> {
    let applied: Applied = ws.read_state(&ws.scope.purges())?;
    let mut files = all_files(ws)?;
    files.sort_by_key(|file| Reverse(file.modified));
    let mut bytes = 0;
    files.retain(|file| {
        let piles_up = matches!(
            FileKind::of(&file.path),
            Some(FileKind::Session | FileKind::Snapshot | FileKind::Commits)
        );
        bytes += if piles_up { file.size } else { 0 };
        !piles_up || bytes <= CALL_BYTES
    });
    if bytes > CALL_BYTES && applied.digest != digest_of(purges) {
        ws.warn(format!(
            "the older sessions have not been searched for purged text yet; {MAINTAIN} does that"
        ));
    }
    Ok(files
        .into_iter()
        .map(|file| file.path)
        .chain(applied.unsettled)
        .collect())
}

/// Finds the places that hold purged text, and erases it if `erases` is set.
pub fn returned(ws: &Workspace, erases: bool) -> Result<Vec<Touched>> {
    let purges = purges(ws)?;
    if purges.is_empty() {
        return Ok(Vec::new());
    }
    let mut losses = Losses::new();
    let mut run = || {
        let mut candidates = CandidateFiles::open(ws, true)?;
        candidates.suspect(likely(ws, &purges)?);
        let (selection, paths) = select(ws, &purges, &candidates)?;
        let plan = Plan::new(ws, &selection, None, &paths, &mut losses)?;
        let places = plan.places.clone();
        if erases && !plan.paths().is_empty() {
            plan.commit(Log::open(ws)?)?;
        }
        Ok(places)
    };
    if erases { ws.write(run) } else { run() }
}
