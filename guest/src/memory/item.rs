//! What counts as one item in each sort of file. Recall, context and forget all go by this.

use std::ops::Range;

use crate::base::id::Id;
use crate::base::markdown;
use crate::base::markdown::{Block, Kind};
use crate::base::text::{as_written, clean};
use crate::storage::layout::{FileKind, Scope};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Item {
    /// The cleaned text, without the labels that a snapshot puts before it.
    pub text: String,
    /// The text as it stands in the file, if cleaning masked or reworded some of it. Only for IDs
    /// and comparisons: it must never be shown.
    pub written: Option<String>,
    /// A snapshot's details, solution or outcome.
    pub detail: Option<String>,
    /// The heading above the item, unless that is the file's title.
    pub heading: Option<String>,
    pub kind: Kind,
    /// The byte range of the item's lines in the file.
    pub range: Range<usize>,
    pub line: usize,
}

impl Item {
    /// Computes the item's ID, which no rule for secrets can change.
    pub fn id(&self, scope: &Scope) -> Id {
        scope.item_id(self.written.as_ref().unwrap_or(&self.text))
    }
}

/// Parses the items of a markdown file, or of a compaction's summary.
pub fn of_markdown(kind: FileKind, source: &str) -> Vec<Item> {
    let mut items = Vec::<Item>::new();
    let mut heading = None;
    for block in markdown::parse_public(source) {
        if let Kind::Heading(level) = block.kind {
            heading = (level > 1 || !items.is_empty()).then(|| clean(&block.text));
        }
        if !block.is_content() {
            continue;
        }
        let (raw, detail) = match kind {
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
                    without_label(&block.text).to_owned(),
                    (!details.is_empty()).then(|| clean(&details.join("; "))),
                )
            }
            _ => (block.whole(), None),
        };
        let text = clean(&raw);
        if !text.is_empty() {
            let written = (text != raw).then(|| as_written(&raw));
            items.push(Item {
                written: written.filter(|written| *written != text),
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
