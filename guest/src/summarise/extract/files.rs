//! The files that a session changed, and what was done to each.

use std::collections::BTreeMap;

use super::condense::{best_part, capitalised, gist};
use super::cues::after_cue;
use crate::base::deed::FileAction;
use crate::base::id::{Id, citations, split_citations};
use crate::base::path::file_name;
use crate::memory::summary::TouchedFile;

const DESCRIPTION_CHARS: usize = 65;
/// A request that changed more files is too broad to say what was done to any one.
const FILES_PER_REQUEST: usize = 6;

#[derive(Default)]
pub struct Files {
    /// By file name, then by path.
    by_name: BTreeMap<String, BTreeMap<String, File>>,
    changes: usize,
}

#[derive(Default)]
struct File {
    order: usize,
    turn: usize,
    /// The turn in which it was created.
    born: Option<usize>,
    changes: usize,
    action: FileAction,
    /// The best account so far, and how good a source it came from.
    account: Option<(u8, String)>,
    cites: Vec<Id>,
}

impl Files {
    /// `intent` is what the agent said just before.
    pub fn touch(&mut self, path: String, detail: &str, turn: usize, intent: Option<&str>) {
        let (action, cites) = split_citations(detail);
        let action = FileAction::from(&*action);
        let (path, more) = split_citations(&path);
        let file = self.by_name.entry(file_name(&path).to_owned()).or_default().entry(path).or_default();
        self.changes += 1;
        file.born = file.born.or((action == FileAction::Created && file.changes == 0).then_some(turn));
        file.changes += 1;
        file.cites.extend(cites.into_iter().chain(more));
        if !action.is_bare() {
            file.account = Some((3, action.to_string()));
        } else if file.turn != turn || file.action.removes() {
            file.account = None;
        }
        file.account = file.account.take().or(intent.map(|intent| (0, split_citations(intent).0)));
        file.order = self.changes;
        file.turn = turn;
        file.action = action;
    }

    /// Notes what an agent said, in `turn`, that it did to the file it called `name`.
    pub fn describe(&mut self, name: &str, account: &str, is_listed: bool, turn: usize) {
        let Some(namesakes) = self.by_name.get_mut(file_name(name)).filter(|files| files.len() <= 16) else {
            return;
        };
        let is_meant = |path: &str| {
            path == name || path.ends_with(&format!("/{name}")) || name.ends_with(&format!("/{path}"))
        };
        let mut meant = namesakes.iter_mut().filter(|(path, file)| file.turn == turn && is_meant(path));
        let quality = 1 + u8::from(is_listed);
        if let (Some((_, file)), None) = (meant.next(), meant.next())
            && file.account.as_ref().is_none_or(|(best, _)| *best < quality)
        {
            file.account = Some((quality, split_citations(account).0));
        }
    }

    /// The last changed first. `request` gives what a turn was for.
    pub fn into_list<'r>(self, request: impl Fn(usize) -> Option<&'r str>) -> Vec<TouchedFile> {
        let mut files: Vec<(String, File)> = self.by_name.into_values().flatten().collect();
        files.sort_by_key(|(_, file)| std::cmp::Reverse(file.order));
        let mut counts = BTreeMap::<usize, usize>::new();
        files.iter().for_each(|(_, file)| *counts.entry(file.turn).or_default() += 1);
        let request = |turn| request(turn).filter(|_| counts[&turn] <= FILES_PER_REQUEST);
        let touched = |(path, file): (String, File)| {
            let verb = if file.born == Some(file.turn) && file.action != FileAction::Changed {
                FileAction::Created
            } else {
                file.action.clone()
            };
            let mut action = match (file.account, request(file.turn)) {
                _ if file.changes > 1 && file.action == FileAction::Deleted => {
                    format!("{}, then deleted", if file.born.is_some() { "created" } else { "changed" })
                }
                (Some((3, account)), _) => gist("", &account),
                (Some((_, account)), _) if file.born.is_some() => {
                    let joint = if file.born == Some(file.turn) { ":" } else { "; then:" };
                    let object = after_cue(&account, "create|created").filter(|rest| !rest.contains(" and "));
                    let account = object.map_or(&*account, str::trim_start);
                    format!("created{joint} {}", best_part(account, DESCRIPTION_CHARS))
                }
                (Some((_, account)), _) => gist("", &capitalised(&account)),
                (None, Some(request)) if citations(request).is_empty() => {
                    format!("{verb} for \"{}\"", best_part(request, DESCRIPTION_CHARS - 5))
                }
                (None, _) => if file.born.is_some() { &FileAction::Created } else { &verb }.to_string(),
            };
            file.cites.iter().for_each(|id| action.extend([" ", id.as_str()]));
            let verb = match verb {
                FileAction::Deleted | FileAction::MovedAway | FileAction::MovedHere => verb,
                _ if file.born.is_some() => FileAction::Created,
                _ => FileAction::Changed,
            };
            TouchedFile { path, verb, action }
        };
        files.into_iter().map(touched).collect()
    }
}
