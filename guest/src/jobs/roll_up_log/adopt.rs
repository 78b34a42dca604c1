//! Makes another tool's summary a part of the chain.

use std::collections::BTreeSet;

use super::outline::{Outline, copy_of, source_of};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::id::Id;
use crate::base::time::Timestamp;
use crate::memory::log::Log;
use crate::memory::rollup;
use crate::memory::rollup::Rollup;
use crate::storage::workspace::Workspace;

/// An imported summary of memories that the log holds.
pub struct Foreign {
    /// The highest `seq` that any of the memories has in this log.
    pub through_seq: u64,
    pub summary: String,
    pub created_at: Timestamp,
    pub memories: BTreeSet<Id>,
}

pub enum Adoption {
    /// The log has no other memories up to there, so the summary stands as it is.
    Alone(Rollup),
    /// With the summary before it, and word for word the other memories that it has to cover.
    Merged(Rollup),
    /// All that would be over the size limit.
    NoRoom,
    /// The latest summary goes as far already.
    Covered,
}

/// Decides what to write for `foreign`, going by the committed log. No memory is counted as covered
/// unless the summary really covers it.
pub fn adopt(ws: &Workspace, log: &Log, foreign: Foreign) -> Result<Adoption> {
    let previous = rollup::latest(ws, log)?.compaction;
    let previous_seq = previous.as_ref().map(|previous| previous.through_seq);
    if previous_seq >= Some(foreign.through_seq) {
        return Ok(Adoption::Covered);
    }
    let live = rollup::live(log)?;
    let live = rollup::through(&live, foreign.through_seq);
    let done = previous_seq.map_or(0, |seq| rollup::through(live, seq).len());
    let theirs: BTreeSet<u64> = foreign.memories.iter().map(rollup::hash).collect();
    let mut compaction = Rollup {
        through_seq: foreign.through_seq,
        summary: foreign.summary,
        created_at: foreign.created_at,
        memories_count: (live.len() - done) as u64,
        previous_compaction_seq: previous_seq,
        covers: Some(rollup::digest(live)),
        model_id: None,
    };
    if live.iter().all(|memory| theirs.contains(&memory.hash)) {
        return Ok(Adoption::Alone(compaction));
    }
    let limit = ws.config.log.summary_bytes;
    let mut outline = Outline::parse(previous.as_ref().map_or("", |previous| &previous.summary));
    for memory in live[done..]
        .iter()
        .filter(|memory| !theirs.contains(&memory.hash))
    {
        let entry = rollup::line_of(log, memory)?.ok_or_else(|| {
            Error::new(
                ErrorKind::Busy,
                "the log was edited during the import; import again",
            )
        })?;
        outline.add(Some(source_of(&entry)), copy_of(&entry));
        if outline.render().len() > limit {
            return Ok(Adoption::NoRoom);
        }
    }
    Outline::parse(&compaction.summary)
        .items()
        .for_each(|(heading, item)| outline.add(heading, item.clone()));
    compaction.summary = outline.render();
    Ok(if compaction.summary.len() > limit {
        Adoption::NoRoom
    } else {
        Adoption::Merged(compaction)
    })
}
