//! Finds what mended a failure when it was last seen.

use super::index::{self, Effort, Key, Tried};
use super::visible::{VisibleItem, VisibleItems};
use crate::base::deed::Mend;
use crate::base::error::Result;
use crate::base::id::Id;
use crate::base::name::Name;
use crate::base::time::Timestamp;
use crate::memory::card::Reply;
use crate::memory::event::EventKind;
use crate::memory::failure;
use crate::storage::workspace::Workspace;

/// This many of the newest mends are looked at, and this many events before each for its cause.
const MENDS: usize = 8;
const EVENTS_BEFORE: usize = 40;

pub struct Mended {
    pub id: Id,
    pub session: Name,
    pub at: Timestamp,
    /// This is the solved error's detail.
    pub solution: String,
    /// This is what the agent found to be the cause.
    pub finding: Option<String>,
}

/// Gives the latest mend of `error` in a session other than `own`, and whether the index is behind.
pub fn mended(ws: &Workspace, own: &Name, error: &str) -> Result<(Option<Mended>, bool)> {
    let Some(signature) = failure::signature(error) else {
        return Ok((None, false));
    };
    let own = ws.scope.session_file(own);
    index::with_effort(ws, Effort::Glance { except: &own }, |index| {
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
            let solution = hit
                .record
                .detail
                .clone()
                .filter(|detail| detail.parse() != Ok(Mend::NoChange));
            if let Some((solution, session)) = solution.zip(hit.source.session()) {
                let mended = Mended {
                    finding: finding(&visible, &hit)?,
                    at: visible.at(&hit)?,
                    id: hit.id,
                    session,
                    solution,
                };
                return Ok((Some(mended), index.is_behind));
            }
        }
        Ok((None, index.is_behind))
    })
}

/// Gives the cause that the agent named between the failure and its mend.
fn finding(visible: &VisibleItems, solved: &VisibleItem) -> Tried<Option<String>> {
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
