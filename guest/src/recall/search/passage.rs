//! The part of a long text that a hit shows.

use super::query::Query;
use super::terms;
use super::terms::WordMap;
use crate::base::text::{ELLIPSIS, cut_bytes};

/// Returns `text` if it fits in `bytes`, and otherwise the first stretch that has the most of the
/// query's terms.
pub fn passage(text: String, query: &Query, bytes: usize) -> String {
    if text.len() <= bytes {
        return text;
    }
    // Shown before the first match, and at least as much after the last.
    let margin = (bytes / 6).max(8);
    let mut known = WordMap::<&str, u64>::default();
    let mut matches = Vec::new();
    for (start, run) in terms::runs(&text) {
        // Without spaces, a run can be longer than a passage.
        let mut rest = run;
        while !rest.is_empty() {
            let (piece, after) = rest.split_at(rest.floor_char_boundary(margin));
            let found = *known
                .entry(piece)
                .or_insert_with(|| query.terms_in_run(piece));
            if found != 0 {
                matches.push((start + run.len() - rest.len(), found));
            }
            rest = after;
        }
    }
    let mut first = 0;
    let mut most = 0;
    for (place, &(at, _)) in matches.iter().enumerate() {
        let near = matches[place..]
            .iter()
            .take_while(|(other, _)| other - at < 4 * margin);
        let count = near.fold(0, |all, (_, found)| all | found).count_ones();
        if count > most {
            first = at;
            most = count;
        }
        if most as usize == query.keys.len() {
            break;
        }
    }
    let mut start = text.ceil_char_boundary(first.saturating_sub(margin));
    if start > 0 {
        start += text[start..first]
            .find([' ', '\n'])
            .map_or(0, |space| space + 1);
    }
    let shown = cut_bytes(&text[start..], bytes);
    let mark = |is_cut: bool| if is_cut { ELLIPSIS } else { "" };
    format!(
        "{}{shown}{}",
        mark(start > 0),
        mark(start + shown.len() < text.len())
    )
}
