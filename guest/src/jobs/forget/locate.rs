//! Finds the text that an ID stands for, by reading the files themselves.

use crate::base::error::{Error, ErrorKind, Result};
use crate::base::id::{Id, mentions, split_citations};
use crate::memory::event::Event;
use crate::memory::item;
use crate::memory::log::{Log, Standing};
use crate::storage::jsonl;
use crate::storage::jsonl::Position;
use crate::storage::layout::{FileKind, Scope};
use crate::storage::workspace::Workspace;

pub(super) struct Located {
    pub id: Id,
    pub text: String,
    pub scope: Scope,
}

/// Gives the item with this ID, or else the first that cites it, as items from other tools do.
pub(super) fn find(ws: &Workspace, id: &Id) -> Result<Located> {
    match search(ws, id) {
        // It may have moved from a file that was yet to be read into one that had been.
        Err(error) if error.kind == ErrorKind::NotFound => {
            ws.lock().and_then(|_lock| search(ws, id))
        }
        found => found,
    }
}

fn search(ws: &Workspace, id: &Id) -> Result<Located> {
    let mut tombstone = None;
    for scope in ws.scopes() {
        match Log::of(ws, scope.clone())?.standing(id)? {
            Standing::Unknown => {}
            Standing::Retired { text, .. } if text.is_empty() => {
                tombstone = Some(Located {
                    id: id.clone(),
                    text,
                    scope,
                })
            }
            Standing::Live(line) => {
                return Ok(Located {
                    id: id.clone(),
                    text: line.text,
                    scope,
                });
            }
            Standing::Retired { text, .. } => {
                return Ok(Located {
                    id: id.clone(),
                    text,
                    scope,
                });
            }
        }
    }
    let mut citing = None;
    for scope in ws.scopes() {
        for entry in ws.memory_files(&scope)? {
            let mut found = None;
            let mut consider = |text: &str| {
                let plain = split_citations(text).0;
                if let Some(text) = [text, &plain]
                    .into_iter()
                    .find(|text| scope.id(text) == *id)
                {
                    found = Some(Located {
                        id: id.clone(),
                        text: text.to_owned(),
                        scope: scope.clone(),
                    });
                } else if citing.is_none() && mentions(text).any(|cited| cited == *id) {
                    citing = Some(Located {
                        id: scope.id(&plain),
                        text: plain,
                        scope: scope.clone(),
                    });
                }
                found.is_none()
            };
            match FileKind::of(&entry.path) {
                None => {}
                Some(FileKind::Log) => Log::of(ws, scope.clone())?.file.each(|entry, _| {
                    if citing.is_none() && mentions(&entry.text).any(|cited| cited == *id) {
                        citing = Some(Located {
                            id: entry.id,
                            text: entry.text,
                            scope: scope.clone(),
                        });
                    }
                    Ok(citing.is_none())
                })?,
                Some(FileKind::Session | FileKind::Commits) => {
                    jsonl::scan(ws, &entry.path, Position::default(), entry.size, |line| {
                        Ok(line
                            .parse::<Event>()
                            .map_or(true, |event| consider(&event.text)))
                    })?
                }
                Some(kind) => {
                    let file = ws.read_text(&entry.path)?;
                    let summary = || {
                        serde_json::from_str::<serde_json::Value>(file.text()).ok()?["summary"]
                            .as_str()
                            .map(str::to_owned)
                    };
                    let text = if kind == FileKind::Rollup {
                        summary().unwrap_or_default()
                    } else {
                        file.text().to_owned()
                    };
                    item::of_markdown(kind, &text)
                        .iter()
                        .all(|item| consider(&item.text));
                }
            }
            if let Some(found) = found {
                return Ok(found);
            }
        }
    }
    tombstone.or(citing).ok_or_else(|| {
        Error::new(
            ErrorKind::NotFound,
            format!("no item has the ID {id}; `memwit recall` shows IDs"),
        )
    })
}
