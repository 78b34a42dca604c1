//! Finds what mended a failure when it was last seen, or what the person then said.

use super::index::{self, Budget, IndexResult, Key};
use super::visible::{VisibleItem, VisibleItems};
use crate::base::error::Result;
use crate::base::id::Id;
use crate::base::name::Name;
use crate::base::prose::word_count;
use crate::base::time::Timestamp;
use crate::base::tool_text::Fix;
use crate::memory::card::Reply;
use crate::memory::event::EventKind;
use crate::memory::failure;
use crate::storage::workspace::Workspace;

/// How many of the newest fixes are examined, and (below) how many events before each are searched
/// for its cause.
const MENDS: usize = 16;
const EVENTS_BEFORE: usize = 40;
/// A longer message is about more than the failure before it.
const REACTION_BYTES: usize = 260;
const REACTION_WORDS: usize = 4;

pub struct Mended {
    pub id: Id,
    pub session: Name,
    pub at: Timestamp,
    /// The error's text.
    pub error: String,
    /// The solved error's detail.
    pub solution: String,
    /// Whether `solution` is what the person said next, in place of a mend.
    pub is_reaction: bool,
    /// What the agent found to be the cause.
    pub finding: Option<String>,
}

/// Finds the latest fix of `error` in a session other than `own`, and whether the index is behind.
pub fn mended(ws: &Workspace, own: &Name, error: &str) -> Result<(Option<Mended>, bool)> {
    let Some(signature) = failure::signature(error) else {
        return Ok((None, false));
    };
    let own = ws.scope.session_file(own);
    index::with(ws, Budget::HOOK.except(&own), |index| {
        let mut solved = Vec::new();
        for item in index.items(&Key::Mended(signature.clone()))? {
            solved.push((index.time(item)?, item));
        }
        solved.sort();
        let visible = VisibleItems::new(index)?;
        for (_, item) in solved.into_iter().rev().take(MENDS) {
            let Some(hit) = visible.get(item)? else {
                continue;
            };
            if let Some((said, session)) = reaction(&visible, &hit)?.zip(hit.source.session()) {
                let reaction = Mended {
                    at: visible.at(&said)?,
                    id: said.id,
                    session,
                    error: hit.record.text,
                    solution: said.record.text,
                    is_reaction: true,
                    finding: None,
                };
                return Ok((Some(reaction), index.is_behind));
            }
            let solution = hit
                .record
                .detail
                .clone()
                .filter(|detail| hit.record.is_solved && detail.parse() != Ok(Fix::NoChange));
            if let Some((solution, session)) = solution.zip(hit.source.session()) {
                let finding = finding(&visible, &hit)?;
                // The name of a file does not say what to change in it.
                if finding.is_none() && matches!(solution.parse(), Ok(Fix::Edited(_))) {
                    continue;
                }
                let mended = Mended {
                    finding,
                    at: visible.at(&hit)?,
                    id: hit.id,
                    session,
                    error: hit.record.text,
                    solution,
                    is_reaction: false,
                };
                return Ok((Some(mended), index.is_behind));
            }
        }
        Ok((None, index.is_behind))
    })
}

/// Finds what the person typed after a failure, if the agent did nothing more in between.
fn reaction<'a>(
    visible: &VisibleItems<'a>,
    error: &VisibleItem,
) -> IndexResult<Option<VisibleItem<'a>>> {
    for item in (error.item + 1..error.source.items.end).take(3) {
        let Some(later) = visible.get(item)?.filter(|_| !error.record.is_solved) else {
            break;
        };
        let text = &later.record.text;
        match later.record.kind {
            Some(EventKind::Assistant) => {}
            Some(EventKind::User) if !later.record.is_relayed => {
                let is_telling = text.len() <= REACTION_BYTES && word_count(text) >= REACTION_WORDS;
                return Ok(is_telling.then_some(later));
            }
            _ => break,
        }
    }
    Ok(None)
}

/// Finds the cause that the agent named between the failure and its fix.
fn finding(visible: &VisibleItems, solved: &VisibleItem) -> IndexResult<Option<String>> {
    let mut finding = None;
    for item in (solved.source.items.start..solved.item)
        .rev()
        .take(EVENTS_BEFORE)
    {
        let Some(earlier) = visible.get(item)? else {
            continue;
        };
        if earlier.id == solved.id {
            return Ok(finding);
        }
        if finding.is_none() && earlier.record.kind == Some(EventKind::Assistant) {
            finding = Reply::new(&earlier.record.text)
                .findings()
                .next()
                .map(str::to_owned);
        }
    }
    Ok(None)
}
