//! The sections of an agent's file, and where they are in its text.

use std::ops::Range;

use crate::base::markdown;
use crate::base::markdown::{Block, Kind};
use crate::base::text::normalise;
use crate::base::text::private_spans;

pub const RECENT: &str = "Recent Learnings";

pub struct Standard {
    pub name: &'static str,
    pub learning_type: &'static str,
    pub required: bool,
}

const fn standard(name: &'static str, learning_type: &'static str, required: bool) -> Standard {
    Standard {
        name,
        learning_type,
        required,
    }
}

pub const STANDARD: [Standard; 10] = [
    standard("Project Architecture", "architecture", true),
    standard("Coding Patterns Learned", "pattern", false),
    standard("Implementation Guidelines", "guideline", true),
    standard("Domain-Specific Knowledge", "domain", false),
    standard("Effective Strategies", "strategy", false),
    standard("Common Mistakes to Avoid", "mistake", true),
    standard("Integration Points", "integration", false),
    standard("Performance Considerations", "performance", false),
    standard("Current Technical Context", "context", true),
    standard(RECENT, "", false),
];

/// Strips the "(Max: 15 items)" and any decoration from a heading.
pub fn section_name(heading: &str) -> &str {
    let decoration = ['*', '_', ':', ' '];
    let heading = heading.trim_matches(decoration);
    let limit = heading
        .rsplit_once('(')
        .filter(|(_, inside)| inside.to_lowercase().starts_with("max") && inside.ends_with(')'));
    limit.map_or(heading, |(name, _)| name.trim_matches(decoration))
}

/// Names match whole, in any case.
pub fn is_same(name: &str, other: &str) -> bool {
    normalise(name).to_lowercase() == normalise(other).to_lowercase()
}

/// Returns a section's index in the standard order.
pub fn rank(name: &str) -> Option<usize> {
    STANDARD
        .iter()
        .position(|standard| is_same(standard.name, name))
}

/// One heading and what stands under it. A file can repeat a name.
pub struct Section {
    pub name: String,
    pub heading: Block,
    pub blocks: Vec<Block>,
    /// Where the next section starts.
    pub end: usize,
}

impl Section {
    pub fn items(&self) -> impl DoubleEndedIterator<Item = &Block> {
        self.blocks
            .iter()
            .filter(|block| block.kind == Kind::Item && block.is_content())
    }
}

pub fn parse(text: &str) -> Vec<Section> {
    let mut sections: Vec<Section> = Vec::new();
    let private = private_spans(text.as_bytes());
    for block in markdown::parse(text) {
        // An item with private text in it is never moved, least of all to the log.
        let overlaps =
            |span: &Range<usize>| span.start < block.range.end && block.range.start < span.end;
        if block.kind == Kind::Item && private.iter().any(overlaps) {
            continue;
        }
        let name = section_name(&block.text).to_owned();
        let starts =
            matches!(block.kind, Kind::Heading(level) if level == 2 || rank(&name).is_some());
        match sections.last_mut() {
            Some(section) if !starts => section.blocks.push(block),
            Some(section) => {
                section.end = block.range.start;
                sections.push(Section {
                    name,
                    heading: block,
                    blocks: Vec::new(),
                    end: text.len(),
                });
            }
            None if starts => sections.push(Section {
                name,
                heading: block,
                blocks: Vec::new(),
                end: text.len(),
            }),
            None => {}
        }
    }
    sections
}
