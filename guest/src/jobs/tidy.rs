//! What `maintain` does so that age costs little: it removes the snapshots and compactions that later
//! ones have superseded, and takes the survey of the sessions.

use std::collections::BTreeSet;

use super::flush::{self, FlushStates};
use crate::base::error::Result;
use crate::base::host::FileInfo;
use crate::base::name::{Name, session_name};
use crate::memory::backlog::Backlog;
use crate::memory::log::Log;
use crate::memory::{rollup, session};
use crate::recall::search;
use crate::storage::layout::{self, Folder};
use crate::storage::workspace::{SURVEY_FROM, Survey, Workspace};

/// A step holds the write lock for the snapshots of this many sessions.
const STEP_SESSIONS: usize = 16;
const NEWEST_ROLLUPS: usize = 8;
/// The survey keeps an eye on this many of the newest sessions, and of the newest days' summaries.
const WATCHED: usize = 10;

/// Lists the file stems of the sessions that have snapshots to spare.
pub fn with_spare_snapshots(ws: &Workspace) -> Result<Vec<String>> {
    let states = FlushStates::load(ws)?.0.into_iter();
    let spare = states.filter(|(_, state)| flush::is_superseded(ws, state));
    Ok(spare.map(|(name, _)| name.stem().to_owned()).collect())
}

/// Takes some sessions off `stems`, and removes their spare snapshots.
pub fn thin_snapshots(ws: &Workspace, stems: &mut Vec<String>) -> Result<()> {
    let taken = stems.split_off(stems.len().saturating_sub(STEP_SESSIONS));
    let names: Vec<Name> = taken.iter().map(|stem| Name::from_stem(stem)).collect();
    flush::thin(ws, &names)
}

/// Keeps the newest compactions, the one in force, and one for each doubling of the log: after a
/// `forget`, compaction resumes from the last one before the forgotten memory. Another tool's stay.
pub fn thin_rollups(ws: &Workspace) -> Result<()> {
    let files = ws.list(&ws.scope.folder(Folder::Log), false)?;
    let numbers: BTreeSet<u64> = files
        .iter()
        .filter_map(|file| ws.scope.rollup_number(&file.path))
        .collect();
    let mut doublings = BTreeSet::new();
    let older = numbers.into_iter().rev().skip(NEWEST_ROLLUPS);
    let spare: Vec<u64> = older
        .filter(|number| !doublings.insert(number.checked_ilog2()))
        .collect();
    if spare.is_empty() {
        return Ok(());
    }
    ws.write(|| {
        let (in_force, _) = rollup::reach(ws, &Log::open(ws)?)?;
        let mut change = ws.transaction();
        for &number in spare.iter().filter(|number| Some(**number) != in_force) {
            if rollup::read(ws, &ws.scope, number)?.is_some_and(|found| found.covers.is_some()) {
                change.remove(&ws.scope.rollup(number));
            }
        }
        change.commit()
    })
}

/// Whether a listing of `sessions/` is long enough for a survey, and the host allows one.
pub fn wants_survey(ws: &Workspace, files: &[FileInfo]) -> bool {
    files.len() >= SURVEY_FROM && ws.sessions_version(&ws.scope).is_some()
}

pub fn take_survey(ws: &Workspace) -> Result<()> {
    let folder = ws.scope.folder(Folder::Sessions);
    if !wants_survey(ws, &ws.list(&folder, false)?) {
        return Ok(());
    }
    let _lock = ws.lock()?;
    let flushes = FlushStates::load(ws)?;
    let Some(mut survey) = Survey::begin(ws) else {
        return Ok(());
    };
    let subfolder = |file: &FileInfo| {
        Some(format!(
            "{folder}/{}",
            file.path[folder.len() + 1..].split_once('/')?.0
        ))
    };
    let mut files = ws.list(&folder, true)?;
    let below = files.extract_if(.., |file| subfolder(file).is_some());
    survey.subfolders.extend(
        below
            .filter(|file| !ws.scope.is_bookkeeping(&file.path))
            .filter_map(|file| subfolder(&file)),
    );

    let file_of = |name: &Name| ws.scope.session_file(name);
    let backlog = Backlog::load(ws, &ws.scope)?;
    survey
        .touched
        .extend(backlog.candidates_among(&files).map(|name| file_of(&name)));
    let unsettled = flushes
        .0
        .iter()
        .filter(|(_, state)| state.turn_due.is_some() || state.snapshots.len() > 1);
    survey
        .watched
        .extend(unsettled.map(|(name, _)| file_of(name)));
    survey.watched.extend(
        flushes
            .last_flush()
            .map(|last| file_of(&session_name(&last.session))),
    );
    let sessions = session::among(&files);
    let summaries = files
        .iter()
        .filter(|file| layout::date_of(file.file_name()).is_some());
    let newest = sessions
        .iter()
        .map(|(_, file)| *file)
        .rev()
        .take(WATCHED)
        .chain(summaries.rev().take(WATCHED));
    survey.watched.extend(newest.map(|file| file.path.clone()));
    survey.resting = sessions
        .iter()
        .filter(|(_, file)| !survey.is_active(&file.path))
        .count();
    if search::adopt(ws, &mut survey)? {
        survey.save(ws);
    }
    Ok(())
}
