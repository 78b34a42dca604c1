//! Which pieces of the transcript a hook reads. Most read its end alone. The hooks that close a
//! turn also read whatever lies before that and was never read, so that a long turn loses nothing.

use serde::{Deserialize, Serialize};

use crate::base::name::Name;
use crate::clients::HookEvent;
use crate::storage::layout::cache_path;
use crate::storage::workspace::Workspace;

const EARLIER_PIECE: u64 = 4 << 20;
/// No turn is this long, and a hook must not time out on the past of a resumed session.
const MOST_EARLIER: u64 = 64 << 20;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Piece {
    pub offset: u64,
    pub length: u64,
    pub is_tail: bool,
}

/// How many bytes to read from the transcript's end. After a tool call, a token count is all it
/// takes.
fn tail_bytes(moment: HookEvent) -> u64 {
    match moment {
        HookEvent::Start | HookEvent::SubagentStart => 0,
        HookEvent::Tool | HookEvent::SubagentStop => 64 << 10,
        _ => 256 << 10,
    }
}

pub fn closes_turn(moment: HookEvent) -> bool {
    matches!(
        moment,
        HookEvent::Stop | HookEvent::CutShort | HookEvent::BeforeCompaction
    )
}

fn mark_path(ws: &Workspace, session: &Name) -> String {
    cache_path(&ws.scope.session_file(session), "read")
}

/// Picks the next piece to request from a transcript of `size` bytes, given the last piece and its
/// bytes.
pub fn next(
    ws: &Workspace,
    session: &Name,
    moment: HookEvent,
    size: u64,
    last: Option<(Piece, &[u8])>,
) -> Option<Piece> {
    let length = Some(tail_bytes(moment)).filter(|&length| length > 0)?;
    let tail = Piece {
        offset: size.saturating_sub(length),
        length,
        is_tail: true,
    };
    let unread = match last {
        Some((piece, _)) if piece.is_tail => return None,
        Some((_, [])) => size,
        Some((piece, bytes)) => {
            piece.offset + memchr::memrchr(b'\n', bytes).map_or(bytes.len(), |end| end + 1) as u64
        }
        None if closes_turn(moment) && tail.offset > 0 => {
            let read = ws
                .read_cache(&mark_path(ws, session))
                .filter(|&read| read <= size);
            size.saturating_sub(MOST_EARLIER).max(read.unwrap_or(0))
        }
        None => size,
    };
    Some(if unread < tail.offset {
        Piece {
            offset: unread,
            length: EARLIER_PIECE,
            is_tail: false,
        }
    } else {
        tail
    })
}

/// Notes that the transcript has been read up to `size`.
pub fn note(ws: &Workspace, session: &Name, moment: HookEvent, size: u64) {
    if closes_turn(moment) && size > tail_bytes(moment) {
        ws.put_cache(&mark_path(ws, session), size.to_string().as_bytes());
    }
}
