//! Waiting, for a second at most, for a transcript that its client writes late.

use serde::{Deserialize, Serialize};

use super::TRANSCRIPT;
use crate::clients::Payload;
use crate::storage::call::{Feed, Progress, Span};

const WAIT_MS: u32 = 20;
const MOST_LOOKS: u32 = 50;
const TAIL_BYTES: u64 = 16 << 10;
/// The file grows during a wait, so a look reads this far from where its tail began.
const LOOK_BYTES: u64 = 1 << 20;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Watch {
    looks: u32,
    is_over: bool,
}

impl Watch {
    /// Returns the next step of the wait, or None once the hook can go on with an empty feed.
    pub fn step(&mut self, payload: &Payload, feed: &Feed) -> Option<Progress> {
        if self.is_over || !payload.is_ahead_of_transcript() {
            return None;
        }
        let source = feed.sources.iter().position(|it| it.name == TRANSCRIPT)?;
        let tail = feed.pieces.first();
        if self.looks > MOST_LOOKS || tail.is_some_and(|tail| payload.is_reached_by(tail)) {
            self.is_over = true;
            return Some(Progress::more(0, 0));
        }
        self.looks += 1;
        Some(Progress {
            wants: vec![Span {
                source: source as u32,
                offset: feed.sources[source].size.saturating_sub(TAIL_BYTES),
                length: LOOK_BYTES,
            }],
            wait_ms: if tail.is_some() { WAIT_MS } else { 0 },
            ..Progress::more(0, 0)
        })
    }
}
