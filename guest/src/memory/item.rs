//! What counts as one item in each sort of file. Recall, context and forget all go by this.

use std::ops::Range;

use crate::base::markdown;
use crate::base::markdown::{Block, Kind};
use crate::base::text::{clean, private_spans};
use crate::storage::layout::FileKind;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Item {
    /// This is cleaned, and without the labels that a snapshot puts before it.
    pub text: String,
    /// This is a snapshot's details, solution or outcome.
    pub detail: Option<String>,
    /// This is the heading above it, unless that is the file's title.
    pub heading: Option<String>,
    pub kind: Kind,
    /// Its lines in the file.
    pub range: Range<usize>,
    pub line: usize,
}

/// Gives the items of a markdown file, or of a compaction's summary.
pub fn of_markdown(kind: FileKind, source: &str) -> Vec<Item> {
    let mut items = Vec::<Item>::new();
    let mut heading = None;
    // A span can cover several blocks, and those that start inside it are no items.
    let private = private_spans(source.as_bytes());
    for block in markdown::parse(source) {
        let inside = private.partition_point(|span| span.end <= block.range.start);
        if private
            .get(inside)
            .is_some_and(|span| span.start < block.range.start)
        {
            continue;
        }
        if let Kind::Heading(level) = block.kind {
            heading = (level > 1 || !items.is_empty()).then(|| clean(&block.text));
        }
        if !block.is_content() {
            continue;
        }
        let (text, detail) = match kind {
            FileKind::Snapshot if is_snapshot_frame(&block) => continue,
            FileKind::Snapshot => {
                if let (Some(outcome), Some(decision)) =
                    (block.text.strip_prefix("**Outcome**: "), items.last_mut())
                {
                    decision.detail = Some(clean(outcome));
                    decision.range.end = block.range.end;
                    continue;
                }
                let details: Vec<&str> = block
                    .nested
                    .iter()
                    .map(|line| without_label(line))
                    .collect();
                (
                    clean(without_label(&block.text)),
                    (!details.is_empty()).then(|| clean(&details.join("; "))),
                )
            }
            _ => (clean(&block.whole()), None),
        };
        if !text.is_empty() {
            items.push(Item {
                text,
                detail,
                heading: heading.clone(),
                kind: block.kind,
                range: block.range,
                line: block.line,
            });
        }
    }
    items
}

fn is_snapshot_frame(block: &Block) -> bool {
    block.kind == Kind::Prose
        && ["Session: `", "*Generated at "]
            .iter()
            .any(|start| block.text.starts_with(start))
}

fn without_label(text: &str) -> &str {
    let action = || {
        text.strip_prefix('[')?
            .split_once("] **")?
            .1
            .split_once(": ")
            .map(|(_, text)| text)
    };
    let labelled = || {
        ["**Error**: ", "**Solution**: ", "Details: "]
            .iter()
            .find_map(|label| text.strip_prefix(label))
    };
    action().or_else(labelled).unwrap_or(text)
}
