//! Where a source's new items go in a markdown file that already has content.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;

use crate::base::markdown;
use crate::base::markdown::{Block, Kind};
use crate::base::text::normalise;
use crate::memory::item::Item;

/// A heading and the blocks up to the next one. What is above all headings, or under the title, has
/// an empty trail.
struct Part {
    /// The headings above the part, outermost first and its own last.
    trail: Vec<Block>,
    end: usize,
    ends_in_item: bool,
}

fn parts(text: &str) -> Vec<Part> {
    let mut parts = vec![Part {
        trail: Vec::new(),
        end: 0,
        ends_in_item: false,
    }];
    let mut at_title = true;
    for block in markdown::parse(text) {
        let last = parts.last_mut().expect("there is always one");
        let is_title = at_title && block.kind == Kind::Heading(1);
        at_title &= !is_title && !block.is_content();
        match block.kind {
            Kind::Heading(level) if !is_title => {
                let is_above = |heading: &&Block| matches!(heading.kind, Kind::Heading(above) if above < level);
                let end = block.range.end;
                let trail = last
                    .trail
                    .iter()
                    .filter(is_above)
                    .cloned()
                    .chain([block])
                    .collect();
                parts.push(Part {
                    trail,
                    end,
                    ends_in_item: false,
                });
            }
            // A rule introduces the next part.
            Kind::Rule => {}
            kind => (last.end, last.ends_in_item) = (block.range.end, kind == Kind::Item),
        }
    }
    parts
}

fn names(trail: &[Block]) -> Vec<String> {
    trail
        .iter()
        .map(|heading| normalise(&heading.text).to_lowercase())
        .collect()
}

/// Lines to insert at one place.
#[derive(Default)]
struct Insertion {
    lines: String,
    /// The headings above the last inserted line, by their positions in the source.
    trail: Vec<usize>,
    ends_in_item: bool,
}

/// Works out what to insert where in `target`, last position first. Each item goes to the end of
/// what `target` has under the same headings, which are added if need be; without `by_heading`, to
/// the very end.
pub fn insertions(
    target: &str,
    source: &str,
    new: &[&Item],
    by_heading: bool,
) -> Vec<(usize, String)> {
    // For each trail: its last part, and the last part at or below it.
    let there = parts(target);
    let mut places = BTreeMap::<Vec<String>, (usize, usize)>::new();
    for (index, part) in there.iter().enumerate() {
        let names = names(&part.trail);
        places.insert(names.clone(), (index, index));
        (0..names.len())
            .for_each(|depth| places.entry(names[..depth].to_vec()).or_default().1 = index);
    }
    let here = parts(source);
    let mut insertions = BTreeMap::<_, Insertion>::new();
    for item in new {
        let trail = &here[here
            .partition_point(|part| part.end <= item.range.start)
            .min(here.len() - 1)]
        .trail;
        let names = names(trail);
        let shared =
            (0..=names.len()).rfind(|&depth| by_heading && places.contains_key(&names[..depth]));
        let depth = shared.unwrap_or(0);
        let adds_headings = shared != Some(names.len());
        let (own, last) = places[&names[..depth]];
        let after = &there[if adds_headings { last } else { own }];
        let at = if adds_headings && depth == 0 {
            target.len()
        } else {
            after.end
        };
        let insertion = insertions
            .entry((at, Reverse(depth), adds_headings))
            .or_insert_with(|| Insertion {
                ends_in_item: after.ends_in_item && at == after.end,
                ..Insertion::default()
            });
        let headings = trail[depth..].iter().map(|heading| heading.range.start);
        let written = insertion
            .trail
            .iter()
            .zip(headings.clone())
            .take_while(|(a, b)| *a == b)
            .count();
        for heading in &trail[depth + written..] {
            insertion.push(source, heading.range.clone(), false);
        }
        insertion.trail = headings.collect();
        insertion.push(source, item.range.clone(), item.kind == Kind::Item);
    }
    let finish = |((at, ..), mut insertion): ((usize, _, _), Insertion)| {
        if !target[at..]
            .chars()
            .next()
            .is_none_or(|c| c == '\n' || c == '\r')
        {
            insertion.lines.push('\n');
        }
        (
            at,
            if at == 0 {
                insertion.lines.trim_start_matches('\n').to_owned()
            } else {
                insertion.lines
            },
        )
    };
    insertions.into_iter().rev().map(finish).collect()
}

impl Insertion {
    fn push(&mut self, source: &str, range: Range<usize>, is_item: bool) {
        if !(is_item && self.ends_in_item) {
            self.lines.push('\n');
        }
        self.ends_in_item = is_item;
        let lines = &source[range];
        // An indented item would become a part of the one above it.
        let margin = if is_item {
            &lines[..lines.len() - lines.trim_start().len()]
        } else {
            ""
        };
        self.lines.extend(
            lines
                .split_inclusive('\n')
                .map(|line| line.strip_prefix(margin).unwrap_or(line)),
        );
    }
}

/// Returns `source` without its items, except those in `kept`, which must be in order.
pub fn with_only(source: &str, all: &[Item], kept: &[&Item]) -> String {
    let mut text = String::with_capacity(source.len());
    let mut from = 0;
    for item in all {
        if kept
            .binary_search_by_key(&item.range.start, |kept| kept.range.start)
            .is_err()
        {
            text.push_str(&source[from..item.range.start]);
            from = item.range.end;
        }
    }
    text + &source[from..]
}
