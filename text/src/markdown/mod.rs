//! Markdown as a list of top-level blocks with their places, so that an edit keeps every other
//! byte.

mod fence;
mod front_matter;
pub use fence::{Fences, fence};
mod item;
mod public;
mod tidy;

use std::ops::Range;

pub use front_matter::field;
pub use item::{bullet, inline, strip_marker};
pub use public::parse_public;
use pulldown_cmark::{Event, Options, Parser, Tag};
pub use tidy::is_conflict_marker;
use tidy::{NOT_HTML, Tidied};

use crate::one_line;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Heading(u8),
    /// A list item, with everything nested in it.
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
    /// Whole lines of the source, with the last one's ending but no trailing blank lines.
    pub range: Range<usize>,
    /// The block's first line, counting from 1.
    pub line: usize,
    /// The block's content. A heading or item is one line without its marker, and an item is
    /// without what is nested in it. Other kinds keep their lines. Conflict markers are never part
    /// of it.
    pub text: String,
    /// The lines nested in an item, without their markers. A wrapped line is joined up.
    pub nested: Vec<String>,
}

impl Block {
    /// Returns whether the block can hold a memory.
    pub fn is_content(&self) -> bool {
        matches!(
            self.kind,
            Kind::Item | Kind::Prose | Kind::Code | Kind::Table
        ) && !self.whole().is_empty()
    }

    /// Joins the block's text and its nested lines.
    pub fn whole(&self) -> String {
        let parts = std::iter::once(&self.text)
            .chain(&self.nested)
            .filter(|part| !part.is_empty());
        parts.map(String::as_str).collect::<Vec<_>>().join("; ")
    }
}

pub fn parse(source: &str) -> Vec<Block> {
    let tidied = Tidied::new(source);
    let mut blocks = Blocks {
        tidied: &tidied,
        text: &tidied.text,
        list: Vec::new(),
        end: 0,
    };
    if let Some((fields, end)) = &tidied.front_matter {
        blocks.add(Kind::FrontMatter, 0..*end, fields.clone(), Vec::new());
    }
    let mut depth = 0;
    let mut in_list = false;
    for (event, range) in Parser::new_ext(blocks.text, Options::ENABLE_TABLES).into_offset_iter() {
        match event {
            Event::Start(tag) => {
                match (depth, &tag) {
                    (0, Tag::List(_)) => in_list = true,
                    (0, _) => {
                        in_list = false;
                        blocks.plain(kind_of(&tag, &blocks.text[range.clone()]), range);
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
    blocks.skipped_until(blocks.text.len());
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

/// The blocks found so far. Offsets are into the tidied text, until `add` maps them to the source.
struct Blocks<'a> {
    tidied: &'a Tidied,
    text: &'a str,
    list: Vec<Block>,
    /// Where the last block ended.
    end: usize,
}

impl Blocks<'_> {
    /// Widens `range` to whole lines that no block has yet, without blank ones at either end.
    fn lines(&self, range: Range<usize>) -> Option<Range<usize>> {
        let from = range.start.max(self.end);
        let inside = self
            .text
            .get(from..range.end)
            .filter(|inside| !inside.trim().is_empty())?;
        let first = range.end - inside.trim_start().len();
        let last = from + inside.trim_end().len();
        Some(
            self.text[..first].rfind('\n').map_or(0, |at| at + 1)
                ..last + self.text[last..].find('\n')? + 1,
        )
    }

    fn add(&mut self, kind: Kind, range: Range<usize>, text: String, nested: Vec<String>) {
        let (index, start) = self.tidied.line_at(range.start);
        let (_, end) = self.tidied.line_at(range.end);
        self.end = range.end;
        let plain = |text: String| {
            if text.contains(NOT_HTML) {
                text.replace(NOT_HTML, "")
            } else {
                text
            }
        };
        let text = plain(text);
        let nested = nested.into_iter().map(plain).collect();
        self.list.push(Block {
            kind,
            range: start..end,
            line: index + 1,
            text,
            nested,
        });
    }

    /// Adds the text before `at` that no block has, as prose. The parser passes over
    /// `[monday]: deployed`, which it takes for the definition of a link.
    fn skipped_until(&mut self, at: usize) {
        if let Some(range) = self.lines(self.end..at) {
            self.add(
                Kind::Prose,
                range.clone(),
                self.text[range].trim().to_owned(),
                Vec::new(),
            );
        }
    }

    fn plain(&mut self, kind: Kind, range: Range<usize>) {
        let Some(range) = self.lines(range) else {
            return;
        };
        self.skipped_until(range.start);
        let lines: Vec<&str> = self.text[range.clone()]
            .lines()
            .map(str::trim_end)
            .collect();
        let text = match (kind, &lines[..]) {
            (Kind::Heading(_), [line]) => {
                let title = line.trim_start().trim_start_matches('#');
                one_line(
                    title
                        .trim_end_matches('#')
                        .strip_suffix(' ')
                        .unwrap_or(title),
                )
            }
            (Kind::Heading(_), [title @ .., under])
                if under.contains("---") && is_sentence(title) =>
            {
                let rule = self.text[..range.end - 1]
                    .rfind('\n')
                    .map_or(range.start, |at| at + 1);
                self.plain(Kind::Prose, range.start..rule);
                return self.plain(Kind::Rule, rule..range.end);
            }
            (Kind::Heading(_), [title @ .., _underline]) => one_line(&title.join(" ")),
            (Kind::Prose, _) => item::unescape(lines.join("\n").trim()),
            _ => lines.join("\n"),
        };
        self.add(kind, range, text, Vec::new());
    }

    fn item(&mut self, range: Range<usize>) {
        let Some(range) = self.lines(range) else {
            return;
        };
        self.skipped_until(range.start);
        let mut parts: Vec<String> = Vec::new();
        let mut end = range.start;
        let mut previous = "";
        for line in self.text[range.clone()].split_inclusive('\n') {
            let words = line.trim();
            if !parts.is_empty() && starts_prose(previous, line) {
                break;
            }
            match (strip_marker(words), parts.last_mut()) {
                _ if words.is_empty() || is_comment(words) => {}
                (None, Some(part)) if !previous.is_empty() => part.extend([" ", words]),
                (unmarked, _) => parts.push(unmarked.unwrap_or(words).to_owned()),
            }
            end += line.len();
            previous = words;
        }
        let mut parts = parts.iter().map(|part| item::unescape(&one_line(part)));
        let text = parts.next().unwrap_or_default();
        self.add(
            Kind::Item,
            range.start..end,
            text,
            parts.filter(|part| !part.is_empty()).collect(),
        );
        self.plain(Kind::Prose, end..range.end);
    }
}

/// CommonMark makes a heading of whatever stands right above `---`. Under a sentence it is a rule.
fn is_sentence(lines: &[&str]) -> bool {
    lines.len() > 1
        || lines
            .iter()
            .any(|line| line.ends_with(['.', '!', '。']) || line.chars().count() > 80)
}

/// CommonMark joins an unindented line to the item above it. A person who starts a new sentence or
/// a table there means prose, which must not leave with the item.
fn starts_prose(previous: &str, line: &str) -> bool {
    !line.starts_with(char::is_whitespace)
        && (previous.ends_with(['.', '!', '?', '。'])
            || line.starts_with(NOT_HTML)
            || line.starts_with(|c: char| c.is_uppercase() || "|*>".contains(c)))
}
