//! Markdown that memwit keeps in the same form: notes, snapshots, summaries and `now.md`.

use std::collections::BTreeSet;

use super::intake::{Intake, Origin, Outcome, key};
use super::merge;
use crate::base::error::Result;
use crate::base::markdown::{Kind, field, inline, is_conflict_marker};
use crate::base::name::Name;
use crate::base::text::{admit, decode};
use crate::base::{limits, markdown};
use crate::memory::item;
use crate::memory::item::Item;
use crate::memory::log::Side;
use crate::storage::input::invalid_bytes;
use crate::storage::layout::{FileKind, Folder};
use crate::storage::workspace::{TextFile, Workspace};

/// Prepares a source's text for storing: cleaned, with LF after every line and no conflict markers.
pub fn storable(text: &str) -> String {
    let cleaned = admit(&text.replace("\r\r\n", "\n"));
    let mut in_conflict = false;
    // Cleaning trims, and the first item of an indented list would take in the others.
    let first_line = text
        .lines()
        .find(|line| !line.trim().is_empty())
        .unwrap_or_default();
    let indent = &first_line[..first_line.len() - first_line.trim_start_matches([' ', '\t']).len()];
    let lines = cleaned
        .lines()
        .filter(|line| !is_conflict_marker(line, &mut in_conflict));
    std::iter::once(indent)
        .chain(lines.flat_map(|line| [line, "\n"]))
        .collect()
}

/// Returns the front matter, empty if there is none, and where the rest starts.
pub fn front_matter(text: &str) -> (String, usize) {
    let first = markdown::parse(text)
        .into_iter()
        .next()
        .filter(|block| block.kind == Kind::FrontMatter);
    first
        .map(|block| (block.text, block.range.end))
        .unwrap_or_default()
}

/// Whether front matter is that of one of Claude Code's memories.
pub fn is_auto_memory(fields: &str) -> bool {
    field(fields, "name").is_some()
        && field(fields, "type")
            .is_some_and(|kind| matches!(&*kind, "user" | "feedback" | "project" | "reference"))
}

/// Front matter is not searched, so what it says of a topic is also made the first paragraph.
pub fn with_description(text: String) -> String {
    let (fields, end) = front_matter(&text);
    let Some(description) = field(&fields, "description") else {
        return text;
    };
    let name = field(&fields, "title").or_else(|| field(&fields, "name"));
    let paragraph =
        inline(&name.map_or(description.clone(), |name| format!("{name}: {description}")));
    if text[end..].contains(&paragraph) {
        return text;
    }
    format!(
        "{}\n{paragraph}\n\n{}",
        &text[..end],
        text[end..].trim_start_matches('\n')
    )
}

/// Joins `folder` and `relative`, in a spelling that every store accepts.
pub fn path_in(ws: &Workspace, folder: &str, relative: &str) -> Result<String> {
    let path = format!("{folder}/{relative}");
    if ws
        .host()
        .stat(&path)
        .err()
        .is_none_or(|failure| failure.kind != crate::base::host::FileFailureKind::InvalidPath)
    {
        return Ok(path);
    }
    let stem = relative.rsplit_once('.').map_or(relative, |(stem, _)| stem);
    Ok(format!(
        "{folder}/{}.md",
        Name::new("file", &stem.replace(['/', '\\'], "-"))?.stem()
    ))
}

/// Takes the new items of `source`, which is [`storable`], into the file at `path`.
pub fn take(intake: &mut Intake, origin: &Origin, source: &str, path: &str) -> Result<Outcome> {
    let kind = FileKind::of(path).unwrap_or(FileKind::Notes);
    let all = item::of_markdown(kind, source);
    let file = intake
        .notes
        .get(path)
        .cloned()
        .map_or_else(|| intake.ws.read_text(path), Ok)?;
    let mut held = keys(kind, file.text());
    let before = held.clone();
    if kind == FileKind::Scratch {
        // Compression moves `now.md` there.
        for raw in intake
            .ws
            .list(&intake.ws.scope.folder(Folder::Raw), false)?
        {
            held.extend(keys(kind, intake.ws.read_text(&raw.path)?.text()));
        }
    }
    let mut fresh = intake.fresh(kind, path, &all, &held);
    let mut taken = 0;
    let mut into = path.to_owned();
    let mut for_log = std::mem::take(&mut fresh.remains);
    let mut side = Side::Shared;
    if origin.is_private || !intake.ws.is_in_git(path)? {
        side = Side::Private;
    }
    if intake.ws.is_in_git(path)? {
        let private = fresh
            .items
            .extract_if(.., |item| !intake.may_share(origin, item));
        for_log.extend(private.map(whole));
        if fresh.items.is_empty() && !for_log.is_empty() {
            let [_, private_log] = intake.ws.scope.log_files();
            into = private_log;
        }
    }
    if !fresh.items.is_empty() {
        let insertions = if file.text().trim().is_empty() {
            vec![(
                file.text().len(),
                merge::with_only(source, &all, &fresh.items),
            )]
        } else {
            merge::insertions(
                file.text(),
                source,
                &fresh.items,
                matches!(kind, FileKind::Notes | FileKind::Agent),
            )
        };
        match edited(&file, kind, &insertions, before, &fresh.items) {
            Some(_) if kind == FileKind::Scratch => {
                intake.appended.extend(
                    insertions
                        .into_iter()
                        .map(|(_, lines)| (file.clone(), lines)),
                );
                taken = fresh.items.len() as u64;
            }
            Some(file) => {
                intake.notes.insert(path.to_owned(), file);
                taken = fresh.items.len() as u64;
            }
            None => {
                intake.ws.warn(format!(
                    "{path} is full, is not UTF-8, or has a code fence or a comment that is never closed, so what was meant for it went to the log"
                ));
                for_log.extend(fresh.items.iter().copied().map(whole));
                into = intake.ws.scope.log_file();
            }
        }
    }
    for text in for_log {
        taken += u64::from(intake.remember_on(side, &text, Some(origin.tool), origin.modified)?);
    }
    all.iter()
        .for_each(|item| intake.receipts.add(path, &key(item)));
    Ok(Outcome::of(all.len(), taken, &into))
}

fn whole(item: &Item) -> String {
    let parts = [&*item.text].into_iter().chain(item.detail.as_deref());
    Vec::from_iter(parts).join("\n")
}

fn keys(kind: FileKind, text: &str) -> BTreeSet<String> {
    item::of_markdown(kind, text).iter().map(key).collect()
}

/// Applies the insertions to a copy of the file. Returns `None` if it would be too large or an item
/// would no longer parse as before.
fn edited(
    file: &TextFile,
    kind: FileKind,
    insertions: &[(usize, String)],
    before: BTreeSet<String>,
    new: &[&Item],
) -> Option<TextFile> {
    file.check_editable().ok()?;
    let mut file = file.clone();
    insertions
        .iter()
        .for_each(|(at, lines)| file.insert_lines(*at, lines));
    let after = keys(kind, file.text());
    let is_whole = before
        .into_iter()
        .chain(new.iter().map(|item| key(item)))
        .all(|key| after.contains(&key));
    (is_whole && file.text().len() <= limits::FILE_BYTES).then_some(file)
}

/// Decodes a source, with a warning if it is not all UTF-8. Returns `None` if it is not text.
pub fn text_of(ws: &Workspace, name: &str, bytes: &[u8]) -> Option<String> {
    let decoded = decode(bytes);
    if decoded.text().contains('\0') {
        return None;
    }
    if let Some(line) = decoded.first_invalid_line() {
        ws.warn(invalid_bytes(name, line));
    }
    Some(decoded.into_text())
}
