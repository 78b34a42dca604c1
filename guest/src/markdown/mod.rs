//! Markdown as a list of top-level blocks with their places, so that an edit keeps every other byte.

mod item;
mod mask;

use std::ops::Range;

use pulldown_cmark::{Event, Options, Parser, Tag};

pub use item::{bullet, inline, strip_marker};
pub use mask::is_conflict_marker;

use crate::text::one_line;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Heading(u8),
    /// A list item with all that is nested in it.
    Item,
    /// A paragraph, quote or piece of HTML.
    Prose,
    Code,
    Table,
    Comment,
    Rule,
    FrontMatter,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Block {
    pub kind: Kind,
    /// Whole lines, with the last one's ending but no blank lines after.
    pub range: Range<usize>,
    /// From 1.
    pub line: usize,
    /// What it says. A heading or item is one line without its marker, and an item is without what is
    /// nested in it. Other kinds keep their lines. Conflict markers are never part of it.
    pub text: String,
    /// The lines nested in an item, without markers, a wrapped one joined up.
    pub nested: Vec<String>,
}

impl Block {
    /// Whether it can hold a memory.
    pub fn is_content(&self) -> bool {
        matches!(self.kind, Kind::Item | Kind::Prose | Kind::Code | Kind::Table) && !self.whole().is_empty()
    }

    /// Its text with what is nested in it.
    pub fn whole(&self) -> String {
        let parts = std::iter::once(&self.text).chain(&self.nested).filter(|part| !part.is_empty());
        parts.map(String::as_str).collect::<Vec<_>>().join("; ")
    }
}

pub fn parse(source: &str) -> Vec<Block> {
    let (masked, front_matter) = mask::mask(source);
    let mut blocks = Blocks { source, masked: &masked, list: Vec::new(), line: 1, counted: 0, end: 0 };
    if front_matter > 0 {
        let text = source[..front_matter].trim().trim_matches(['-', '+']).trim().replace('\r', "");
        blocks.add(Kind::FrontMatter, 0..front_matter, text, Vec::new());
    }
    let (mut depth, mut in_list) = (0, false);
    for (event, range) in Parser::new_ext(&masked, Options::ENABLE_TABLES).into_offset_iter() {
        match event {
            Event::Start(tag) => {
                match (depth, &tag) {
                    (0, Tag::List(_)) => in_list = true,
                    (0, _) => {
                        in_list = false;
                        blocks.plain(kind_of(&tag, &masked[range.clone()]), range);
                    }
                    (1, Tag::Item) if in_list => blocks.item(range),
                    _ => {}
                }
                depth += 1;
            }
            Event::End(_) => depth -= 1,
            Event::Rule if depth == 0 => blocks.plain(Kind::Rule, range),
            _ => {}
        }
    }
    blocks.list
}

fn kind_of(tag: &Tag, text: &str) -> Kind {
    match tag {
        Tag::Heading { level, .. } => Kind::Heading(*level as u8),
        Tag::CodeBlock(_) => Kind::Code,
        Tag::Table(_) => Kind::Table,
        Tag::HtmlBlock if is_comment(text.trim()) => Kind::Comment,
        _ => Kind::Prose,
    }
}

fn is_comment(text: &str) -> bool {
    text.starts_with("<!--") && text.ends_with("-->")
}

struct Blocks<'a> {
    source: &'a str,
    masked: &'a str,
    list: Vec<Block>,
    /// The number of the line that starts at `counted`.
    line: usize,
    counted: usize,
    /// Where the last block ended.
    end: usize,
}

impl Blocks<'_> {
    /// `range` widened to whole lines, without blank ones at its end.
    fn lines(&self, range: Range<usize>) -> Range<usize> {
        let inside = &self.masked[range.clone()];
        let first = range.end - inside.trim_start_matches([' ', '\t', '\n', '\r']).len();
        let start = self.masked[..first].rfind('\n').map_or(0, |at| at + 1).max(self.end);
        let last = range.start + inside.trim_end_matches([' ', '\t', '\n', '\r']).len();
        start..self.masked[last..].find('\n').map_or(self.masked.len(), |at| last + at + 1).max(start)
    }

    fn add(&mut self, kind: Kind, range: Range<usize>, text: String, nested: Vec<String>) {
        if range.is_empty() || !self.source.is_char_boundary(range.start) {
            return;
        }
        self.line += self.masked[self.counted..range.start].matches('\n').count();
        (self.counted, self.end) = (range.start, range.end);
        self.list.push(Block { kind, range, line: self.line, text, nested });
    }

    fn plain(&mut self, kind: Kind, range: Range<usize>) {
        let range = self.lines(range);
        let lines: Vec<&str> = self.masked[range.clone()].lines().map(str::trim_end).collect();
        let text = match (kind, &lines[..]) {
            (Kind::Heading(_), [line]) => {
                let title = line.trim_start().trim_start_matches('#');
                one_line(title.trim_end_matches('#').strip_suffix(' ').unwrap_or(title))
            }
            (Kind::Heading(_), [title @ .., _underline]) => one_line(&title.join(" ")),
            (Kind::Prose, _) => item::unescape(lines.join("\n").trim()),
            _ => lines.join("\n"),
        };
        self.add(kind, range, text, Vec::new());
    }

    fn item(&mut self, range: Range<usize>) {
        let range = self.lines(range);
        let mut parts: Vec<String> = Vec::new();
        let (mut end, mut previous) = (range.start, "");
        for line in self.masked[range.clone()].split_inclusive('\n') {
            let words = line.trim();
            if !parts.is_empty() && starts_prose(previous, line) {
                break;
            }
            match (strip_marker(words), parts.last_mut()) {
                _ if words.is_empty() || is_comment(words) => {}
                (None, Some(part)) if !previous.is_empty() => part.extend([" ", words]),
                (unmarked, _) => parts.push(unmarked.unwrap_or(words).to_owned()),
            }
            (end, previous) = (end + line.len(), words);
        }
        let mut parts = parts.iter().map(|part| item::unescape(&one_line(part)));
        let text = parts.next().unwrap_or_default();
        self.add(Kind::Item, range.start..end, text, parts.filter(|part| !part.is_empty()).collect());
        if end < range.end {
            self.plain(Kind::Prose, end..range.end);
        }
    }
}

/// CommonMark joins an unindented line to the item above it. A person who starts a new sentence or a
/// table there means prose, which must not leave with the item.
fn starts_prose(previous: &str, line: &str) -> bool {
    !line.starts_with(char::is_whitespace)
        && (previous.ends_with(['.', '!', '?', '。'])
            || line.starts_with(|c: char| c.is_uppercase() || "|*>".contains(c)))
}
