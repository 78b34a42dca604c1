//! The blocks of a file that are not private.

use std::ops::Range;

use super::{Block, Kind, parse};
use crate::private_spans;

/// Parses what is outside the `<private>` spans of `source`. A span that lies within one block is
/// still in that block's text, for cleaning to remove. No block takes in one end of any other, so
/// that removing the block cannot open the span.
pub fn parse_public(source: &str) -> Vec<Block> {
    let blocks = parse(source);
    let mut spans = private_spans(source.as_bytes());
    spans.retain(|span| !is_within_one(&blocks, source, span));
    if spans.is_empty() {
        return blocks;
    }
    let mut public = Vec::new();
    let mut start = 0;
    let mut lines = 0;
    for span in spans
        .into_iter()
        .chain(std::iter::once(source.len()..source.len()))
    {
        public.extend(
            parse(&source[start..span.start])
                .into_iter()
                .map(|block| Block {
                    range: start + block.range.start..start + block.range.end,
                    line: lines + block.line,
                    ..block
                }),
        );
        lines += source[start..span.end].matches('\n').count();
        start = span.end;
    }
    public
}

/// Returns whether one block's text holds both ends of `span`. An item's text omits comments.
fn is_within_one(blocks: &[Block], source: &str, span: &Range<usize>) -> bool {
    let index = blocks.partition_point(|block| block.range.end <= span.start);
    let is_closed = source[span.clone()].ends_with('>') && source[span.clone()].contains('/');
    is_closed
        && blocks.get(index).is_some_and(|block| {
            let is_commented = block.kind == Kind::Item && source[span.clone()].contains("-->");
            block.range.start <= span.start && span.end <= block.range.end && !is_commented
        })
}
