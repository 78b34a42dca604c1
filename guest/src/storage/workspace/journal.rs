//! The redo journal. A change of several files is written down whole, applied, and then struck out.
//! Whoever next takes the write lock applies a journal that is still there, so every operation here
//! is safe to repeat, also after a person has edited the file.
//!
//! The file is one line of JSON that lists the operations, followed by their data.

use memchr::memmem;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::Workspace;
use crate::base::advice::DOCTOR_FIX;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::host::{Condition, FileFailureKind, FileInfo, Written};
use crate::base::json::to_json;
use crate::base::limits;
use crate::storage::workspace::ChangeKind;

#[derive(Serialize, Deserialize)]
pub(super) struct Operation {
    pub path: String,
    #[serde(flatten)]
    pub action: Action,
    pub length: usize,
    /// The copy of the clone whose project folder the operation is about. `None` if it is about
    /// private files.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub checkout: Option<String>,
    #[serde(skip)]
    pub data: Vec<u8>,
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "op", rename_all = "snake_case")]
pub(super) enum Action {
    Put,
    /// Replaces the file only if it is as it was read; `None` means that it was absent. A redo goes
    /// by the digest, which also holds in a copy of the workspace.
    Replace {
        version: Option<String>,
        digest: Option<u64>,
    },
    /// Appends to the file. The fields are its size and version beforehand.
    Append {
        offset: u64,
        version: Option<String>,
    },
    Rename {
        target: String,
    },
    Remove,
}

pub(super) fn commit(ws: &Workspace, operations: &[Operation]) -> Result<()> {
    if operations.len() < 2 {
        return operations
            .iter()
            .try_for_each(|operation| apply(ws, operation));
    }
    let path = ws.scope.journal();
    put(ws, &path, &written_down(operations), &Condition::Always)?;
    let conflict = apply_all(operations, |operation| apply(ws, operation))?;
    remove(ws, &path)?;
    conflict.map_or(Ok(()), Err)
}

fn written_down(operations: &[Operation]) -> Vec<u8> {
    let mut journal = (to_json(operations) + "\n").into_bytes();
    for operation in operations {
        journal.extend(&operation.data);
    }
    journal
}

/// Goes on past a conflict, and hands it back.
fn apply_all(
    operations: &[Operation],
    apply: impl Fn(&Operation) -> Result<()>,
) -> Result<Option<Error>> {
    let mut conflict = None;
    for operation in operations {
        match apply(operation) {
            Err(error) if error.conflict => conflict = Some(error),
            done => done?,
        }
    }
    Ok(conflict)
}

/// Lists the journals that are this call's to finish, the older first.
fn journals(ws: &Workspace) -> impl Iterator<Item = String> {
    let left = ws.checkout().map(|own| ws.scope.journal_for(&own));
    left.into_iter().chain([ws.scope.journal()])
}

pub(super) fn is_waiting(ws: &Workspace) -> Result<bool> {
    Ok(!ws.stat_each(&Vec::from_iter(journals(ws)))?.is_empty())
}

pub(super) fn recover(ws: &Workspace) -> Result<()> {
    journals(ws).try_for_each(|path| finish(ws, &path))
}

/// Copies of a clone share their private side, so a journal may be about another's project folder.
/// That part of it is left for that copy.
fn finish(ws: &Workspace, path: &str) -> Result<()> {
    let Some((journal, _)) = ws.read_whole(path, 2 * limits::JSONL_BYTES)? else {
        return Ok(());
    };
    let Some(operations) = read(ws, &journal) else {
        // A purge has erased text in what was left for this copy, which must then not be applied.
        if path != ws.scope.journal() {
            return remove(ws, path);
        }
        let message = format!("{path} is damaged; {DOCTOR_FIX} sets it aside");
        return Err(Error::new(ErrorKind::Storage, message));
    };
    let (own, others): (Vec<_>, Vec<_>) = operations
        .into_iter()
        .partition(|operation| operation.checkout.is_none() || operation.checkout == ws.checkout());
    apply_all(&own, |operation| redo(ws, operation))?;
    if let Some(checkout) = others.first().and_then(|first| first.checkout.as_ref()) {
        let left = ws.scope.journal_for(checkout);
        put(ws, &left, &written_down(&others), &Condition::Always)?;
    }
    remove(ws, path)
}

impl Workspace<'_> {
    /// Returns `None` if no change is unfinished, and otherwise whether it can be finished.
    pub fn unfinished_change(&self) -> Result<Option<bool>> {
        let journal = self.read_whole(&self.scope.journal(), 2 * limits::JSONL_BYTES)?;
        Ok(journal.map(|(journal, _)| read(self, &journal).is_some()))
    }
}

fn read(ws: &Workspace, journal: &[u8]) -> Option<Vec<Operation>> {
    let (head, mut rest) = journal.split_at(memchr::memchr(b'\n', journal)? + 1);
    let mut operations: Vec<Operation> = serde_json::from_slice(head).ok()?;
    for operation in &mut operations {
        operation.data = rest.split_off(..operation.length)?.to_vec();
    }
    (rest.is_empty()
        && operations
            .iter()
            .all(|operation| stays_inside(ws, operation)))
    .then_some(operations)
}

/// A journal can arrive with a cloned repository. It may do only what its own scope could.
fn stays_inside(ws: &Workspace, operation: &Operation) -> bool {
    let inside = |path: &str| ws.scope.owns(path);
    inside(&operation.path)
        && !matches!(&operation.action, Action::Rename { target } if !inside(target))
}

fn apply(
    ws: &Workspace,
    Operation {
        path, action, data, ..
    }: &Operation,
) -> Result<()> {
    match action {
        Action::Put => report(ws, &put(ws, path, data, &Condition::Always)?),
        Action::Replace { version, .. } => {
            report(
                ws,
                &put(
                    ws,
                    path,
                    data,
                    &version
                        .clone()
                        .map_or(Condition::Absent, Condition::Version),
                )?,
            );
        }
        Action::Append { .. } => append(ws, path, data)?,
        Action::Rename { target } => match ws.host.rename(path, target, &Condition::Always) {
            // The file is gone already: this is a redo, or a person removed it.
            Err(failure) if failure.kind == FileFailureKind::NotFound => {}
            Err(failure) => return Err(Error::storage("rename", path, failure)),
            Ok(()) => {
                notify(ws, ChangeKind::Removed, path);
                notify(ws, ChangeKind::Created, target);
            }
        },
        Action::Remove => {
            remove(ws, path)?;
            notify(ws, ChangeKind::Removed, path);
        }
    }
    Ok(())
}

fn redo(ws: &Workspace, operation: &Operation) -> Result<()> {
    let Operation {
        path, action, data, ..
    } = operation;
    match action {
        Action::Replace { digest, .. } => {
            let (bytes, entry) = ws.read_whole(path, limits::JSONL_BYTES)?.unzip();
            if bytes.as_deref().map(xxh3_64) == *digest {
                report(
                    ws,
                    &put(ws, path, data, &Condition::unchanged(entry.as_ref()))?,
                );
            }
            Ok(())
        }
        Action::Append { offset, version } => {
            let entry = ws.stat(path)?;
            if entry.as_ref().map(|entry| &entry.version) == version.as_ref() {
                return append(ws, path, data);
            }
            let (file, _) = ws.read_whole(path, limits::JSONL_BYTES)?.unzip();
            let file = file.unwrap_or_default();
            let tail = file.get(*offset as usize..).unwrap_or_default();
            let lines = data.strip_prefix(b"\n").unwrap_or(data);
            if !tail.is_empty() && data.starts_with(tail) {
                append(ws, path, &data[tail.len()..])
            } else if memmem::find(&file, lines).is_some() {
                Ok(())
            } else if let Some(rest) = torn_off(&file, lines) {
                append(ws, path, rest)
            } else {
                append(
                    ws,
                    path,
                    &[
                        if ends_a_line(ws, entry.as_ref())? {
                            b""
                        } else {
                            &b"\n"[..]
                        },
                        lines,
                    ]
                    .concat(),
                )
            }
        }
        _ => apply(ws, operation),
    }
}

/// Returns the rest of `lines`, if `file` ends with their beginning: an edit above has moved a torn
/// append.
fn torn_off<'d>(file: &[u8], lines: &'d [u8]) -> Option<&'d [u8]> {
    let starts = file.len().saturating_sub(lines.len())..file.len();
    starts
        .filter(|&at| at == 0 || file[at - 1] == b'\n')
        .find_map(|at| lines.strip_prefix(&file[at..]))
}

fn put(ws: &Workspace, path: &str, data: &[u8], only_if: &Condition) -> Result<Written> {
    ws.host
        .put(path, data, only_if)
        .map_err(|failure| Error::storage("write", path, failure))
}

fn append(ws: &Workspace, path: &str, data: &[u8]) -> Result<()> {
    if !data.is_empty() {
        let written = ws
            .host
            .append(path, data, &Condition::Always)
            .map_err(|failure| Error::storage("write", path, failure))?;
        super::changes::note_append(ws, &written);
        report(ws, &written);
    }
    Ok(())
}

fn remove(ws: &Workspace, path: &str) -> Result<()> {
    match ws.host.remove(path, &Condition::Always) {
        Err(failure) if failure.kind != FileFailureKind::NotFound => {
            Err(Error::storage("remove", path, failure))
        }
        _ => Ok(()),
    }
}

fn report(ws: &Workspace, written: &Written) {
    notify(
        ws,
        if written.before.is_some() {
            ChangeKind::Updated
        } else {
            ChangeKind::Created
        },
        &written.after.path,
    );
}

/// Hosts hear of memory, not of bookkeeping.
fn notify(ws: &Workspace, kind: ChangeKind, path: &str) {
    if !ws.scope.is_bookkeeping(path) {
        ws.changed(kind, path, None);
    }
}

pub(super) fn ends_a_line(ws: &Workspace, entry: Option<&FileInfo>) -> Result<bool> {
    let Some(entry) = entry.filter(|entry| entry.size > 0) else {
        return Ok(true);
    };
    Ok(ws
        .read_range(&entry.path, entry.size - 1, 1)?
        .is_none_or(|(last, _)| last == b"\n"))
}
