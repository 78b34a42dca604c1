//! Takes one step's files, each in its own way, as one change.

use super::intake::{Intake, Origin, Outcome};
use super::layout::{CLAUDE_CODE, NOT_MEMORY, Planned, Target};
use super::tycode::Summary;
use super::{agents, kit, notes, shown, tycode};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::limits;
use crate::storage::call::{Feed, Source};
use crate::storage::layout::Folder;
use crate::storage::workspace::Workspace;

/// A file of the batch, with its text.
struct Read<'a> {
    planned: &'a Planned,
    name: String,
    origin: Origin,
    text: String,
}

/// Imports `files`, whose bytes are the feed's pieces, and returns each one's outcome.
pub fn take(ws: &Workspace, files: &[Planned], feed: &Feed) -> Result<Vec<Outcome>> {
    let user = files.first().and_then(|file| file.user.clone());
    let ws = &user.map_or_else(|| Ok(ws.clone()), |user| ws.for_user(user))?;
    let mut outcomes = Vec::new();
    let mut read = Vec::new();
    for (planned, bytes) in files.iter().zip(&feed.pieces) {
        let source = &feed.sources[planned.source];
        if is_own_file(ws, source, bytes)? {
            outcomes.push(Some(Outcome::left("it is a file of this workspace")));
        } else if let Some(text) = notes::text_of(ws, &shown(&source.name), bytes) {
            let origin = Origin {
                tool: planned.tool,
                is_private: planned.tool == CLAUDE_CODE
                    || notes::is_auto_memory(&notes::front_matter(&text).0),
                modified: ws.local(source.modified).min(ws.now()),
            };
            read.push(Read {
                planned,
                name: shown(&source.name),
                origin,
                text,
            });
            outcomes.push(None);
        } else {
            outcomes.push(Some(Outcome::left("it is not a text file")));
        }
    }
    let mut taken = match read.first() {
        None => Vec::new(),
        Some(first) if first.planned.target.is_tycode() => ws.write(|| take_tycode(ws, &read))?,
        Some(_) => ws.write(|| {
            let mut intake = Intake::open(ws)?;
            let outcomes = read
                .iter()
                .map(|file| or_left(ws, file, take_markdown(&mut intake, file)));
            let outcomes = outcomes.collect::<Result<Vec<_>>>()?;
            intake.commit().map(|()| outcomes)
        })?,
    }
    .into_iter();
    Ok(outcomes
        .into_iter()
        .filter_map(|outcome| outcome.or_else(|| taken.next()))
        .collect())
}

/// The folder may be the workspace itself, or have it inside under a name such as `memory`.
fn is_own_file(ws: &Workspace, source: &Source, bytes: &[u8]) -> Result<bool> {
    let inner = source
        .name
        .match_indices('/')
        .map(|(at, _)| &source.name[at + 1..]);
    for path in std::iter::once(&*source.name).chain(inner) {
        if ws
            .stat(path)
            .ok()
            .flatten()
            .is_some_and(|entry| (entry.size, entry.modified) == (source.size, source.modified))
            && ws
                .read_whole(path, limits::INPUT_BYTES)?
                .is_some_and(|(own, _)| own == bytes)
        {
            return Ok(true);
        }
    }
    Ok(false)
}

/// A fault of one file does not hold up the others.
fn or_left(ws: &Workspace, file: &Read, outcome: Result<Outcome>) -> Result<Outcome> {
    match outcome {
        Err(Error {
            kind: ErrorKind::InvalidInput | ErrorKind::Limit,
            message,
            ..
        }) => {
            ws.warn(format!("{} was not imported: {message}", file.name));
            Ok(Outcome::Left(message))
        }
        outcome => outcome,
    }
}

fn take_markdown(
    intake: &mut Intake,
    Read {
        planned,
        origin,
        text,
        ..
    }: &Read,
) -> Result<Outcome> {
    let ws = intake.ws;
    let text = notes::storable(text);
    let text = if planned.tool == super::layout::KIT {
        kit::with_citations(&text)
    } else {
        text
    };
    let topic = |intake: &mut Intake, relative: &str, text: String| {
        let path = notes::path_in(ws, &ws.scope.folder(Folder::Notes), relative)?;
        notes::take(intake, origin, &notes::with_description(text), &path)
    };
    match &planned.target {
        Target::Curated => notes::take(intake, origin, &text, &ws.scope.main_notes()),
        Target::Record(folder, name) => notes::take(
            intake,
            origin,
            &text,
            &notes::path_in(ws, &ws.scope.folder(*folder), name)?,
        ),
        Target::Agent(name) => agents::take(intake, origin, &text, name),
        Target::Notes(relative) => topic(intake, relative, text),
        Target::MaybeNotes(relative) if notes::is_auto_memory(&notes::front_matter(&text).0) => {
            topic(intake, relative, text)
        }
        Target::Fact(relative) => match kit::take_fact(intake, origin, &text)? {
            Some(outcome) => Ok(outcome),
            None => topic(intake, relative, text),
        },
        Target::MaybeNotes(_) | Target::Log | Target::Compaction(_) => {
            Ok(Outcome::left(NOT_MEMORY))
        }
    }
}

/// Imports tycode's log, then its last two readable summaries: the latest, and one to fall back on.
fn take_tycode(ws: &Workspace, files: &[Read]) -> Result<Vec<Outcome>> {
    let mut outcomes = vec![Outcome::left(tycode::SUPERSEDED); files.len()];
    let mut intake = Intake::open(ws)?;
    let mut memories = Vec::new();
    let mut summaries = Vec::new();
    for (index, file) in files.iter().enumerate().rev() {
        let outcome = match file.planned.target {
            Target::Compaction(_) if summaries.len() == 2 => continue,
            Target::Compaction(seq) => match Summary::read(ws, &file.origin, &file.text, seq) {
                Ok(summary) => {
                    summaries.push((index, summary));
                    continue;
                }
                Err(error) => Err(error),
            },
            _ => tycode::take_log(&mut intake, &file.origin, &file.text).map(|(outcome, taken)| {
                memories = taken;
                outcome
            }),
        };
        outcomes[index] = or_left(ws, file, outcome)?;
    }
    intake.commit()?;
    let mut intake = Intake::open(ws)?;
    for (age, (index, summary)) in summaries.iter().enumerate().rev() {
        let file = &files[*index];
        outcomes[*index] = or_left(
            ws,
            file,
            summary.take(&mut intake, &file.origin, &memories, age == 0),
        )?;
    }
    intake.commit().map(|()| outcomes)
}
