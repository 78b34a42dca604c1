//! Room for models that reason before they answer, and count that towards the output cap.

use super::{Failure, Reply, StopReason};

/// The second request's cap is this many times the first's.
const RAISE: u32 = 4;

/// Asks with the cap, and once more with a higher one if reasoning used it up. Asking for a shorter
/// reply, as the component does after a cut-off, would not help then.
pub(super) fn with_room(
    cap: u32,
    ask: impl Fn(u32) -> Result<Reply, Failure>,
) -> Result<Reply, Failure> {
    let first = ask(cap)?;
    if !was_crowded_out(&first, cap) {
        return Ok(first);
    }
    // A server may not allow so much. The first reply was paid for, so it is still reported.
    let Ok(second) = ask(cap.saturating_mul(RAISE)) else {
        return Ok(first);
    };
    let sum = |a: Option<u32>, b: Option<u32>| Some(a?.saturating_add(b?));
    Ok(Reply {
        input_tokens: sum(first.input_tokens, second.input_tokens),
        output_tokens: sum(first.output_tokens, second.output_tokens),
        ..second
    })
}

/// A token of text takes more than a byte, so fewer bytes than the cap mean that most of it went on
/// something else. A reply that stopped well short of the cap ran into the window instead.
fn was_crowded_out(reply: &Reply, cap: u32) -> bool {
    let reached_cap = reply
        .output_tokens
        .is_none_or(|used| used >= cap - cap / 10);
    reply.stop == StopReason::CutOff && reached_cap && reply.text.len() < cap as usize
}
