//! Edits to the text of an agent's file. Each changes only the lines that it means to.

use std::ops::Range;

use super::sections;
use super::sections::{RECENT, STANDARD, Section, is_same, rank};
use crate::base::markdown;
use crate::base::markdown::{Block, Kind, inline, strip_marker};
use crate::base::text::Decoded;
use crate::base::time::Timestamp;
use crate::storage::config::Agents;

const LIMITS: &str = "<!-- MEMORY LIMITS:";
const UPDATED: &str = "<!-- Last Updated:";

fn limits_line(limits: &Agents) -> String {
    let Agents {
        size_kb,
        sections,
        items_per_section,
        ..
    } = limits;
    format!(
        "{LIMITS} {size_kb}KB max | {sections} sections max | {items_per_section} items per section -->"
    )
}

fn updated_line(now: Timestamp) -> String {
    format!(
        "{UPDATED} {} | Auto-updated by: system -->",
        now.date_time()
    )
}

fn heading_line(name: &str, limits: &Agents) -> String {
    format!("## {name} (Max: {} items)\n", limits.items_per_section)
}

/// Builds a new file: the title, comments and headings, with no facts.
pub fn template(agent: &str, project: &str, limits: &Agents, now: Timestamp) -> String {
    let mut title = String::new();
    for c in agent
        .strip_suffix("_agent")
        .unwrap_or(agent)
        .replace('_', " ")
        .chars()
    {
        if title.ends_with(char::is_alphabetic) {
            title.extend(c.to_lowercase())
        } else {
            title.extend(c.to_uppercase())
        }
    }
    let mut text = format!(
        "# {title} Agent Memory - {project}\n\n{}\n{}\n",
        limits_line(limits),
        updated_line(now)
    );
    let mut optional_left = limits.sections - 5;
    for standard in &STANDARD {
        let optional = !standard.required && standard.name != RECENT;
        if !optional || optional_left > 0 {
            optional_left -= usize::from(optional);
            text.extend(["\n", &heading_line(standard.name, limits)]);
        }
    }
    text
}

pub fn restore_required(text: &mut Decoded, limits: &Agents) {
    let present = sections::parse(text.text());
    for standard in STANDARD.iter().filter(|standard| standard.required) {
        if !present
            .iter()
            .any(|section| is_same(&section.name, standard.name))
        {
            add_section(text, standard.name, limits);
        }
    }
}

/// A standard section goes to its place in the order, and any other before Recent Learnings.
fn add_section(text: &mut Decoded, name: &str, limits: &Agents) {
    let own = rank(name).unwrap_or(STANDARD.len() - 2);
    let later = sections::parse(text.text())
        .into_iter()
        .find(|section| rank(&section.name).is_some_and(|other| other > own));
    match later {
        Some(later) => text.insert_lines(
            later.heading.range.start,
            &(heading_line(name, limits) + "\n"),
        ),
        None => {
            let end = text.text().len();
            text.insert_lines(end, &format!("\n{}", heading_line(name, limits)));
            // A code fence that is never closed would take in one more heading with every edit.
            if sections::parse(text.text())
                .last()
                .is_none_or(|last| last.heading.range.start < end)
            {
                text.splice(end..text.text().len(), "");
            }
        }
    }
}

/// Makes sure that there is a section for an item, and returns its name: the wanted one, or at the
/// limit Recent Learnings.
pub fn ensure_section(text: &mut Decoded, wanted: &str, limits: &Agents) -> String {
    let present = sections::parse(text.text());
    if let Some(section) = present
        .iter()
        .find(|section| is_same(&section.name, wanted))
    {
        return rank(wanted)
            .map_or(&*section.name, |rank| STANDARD[rank].name)
            .to_owned();
    }
    // Recent Learnings always has its place kept.
    let mut names: Vec<String> = present
        .iter()
        .map(|section| &*section.name)
        .chain([RECENT, wanted])
        .map(str::to_lowercase)
        .collect();
    names.sort();
    names.dedup();
    let is_spare = |section: &&Section| {
        let is_repeated = present
            .iter()
            .filter(|other| is_same(&other.name, &section.name))
            .nth(1)
            .is_some();
        text.text()[section.heading.range.end..section.end]
            .trim()
            .is_empty()
            && rank(&section.name)
                .is_none_or(|rank| !STANDARD[rank].required && STANDARD[rank].name != RECENT)
            && !is_repeated
    };
    let excess = names.len().saturating_sub(limits.sections);
    let spare: Vec<Range<usize>> = present
        .iter()
        .rev()
        .filter(is_spare)
        .take(excess)
        .map(|section| section.heading.range.start..section.end)
        .collect();
    if spare.len() < excess && wanted != RECENT {
        return ensure_section(text, RECENT, limits);
    }
    spare.into_iter().for_each(|range| text.splice(range, ""));
    let name = rank(wanted).map_or(wanted, |rank| STANDARD[rank].name);
    add_section(text, name, limits);
    name.to_owned()
}

/// Puts an item at the top of a section, with the marker that its list uses. `nested` is lines
/// under it.
pub fn insert_item(text: &mut Decoded, section: &Section, item: &str, nested: &[String]) {
    let own: Vec<&Block> = section
        .blocks
        .iter()
        .take_while(|block| !matches!(block.kind, Kind::Heading(_) | Kind::Rule))
        .collect();
    let first_item = own.iter().find(|block| block.kind == Kind::Item);
    let first_line =
        first_item.and_then(|block| text.text()[block.range.clone()].split(['\r', '\n']).next());
    let end = own
        .last()
        .map_or(section.heading.range.end, |block| block.range.end);
    // With less indentation than the next line, the item would take that line in.
    let next = text.text()[end..]
        .split(['\r', '\n'])
        .find(|line| !line.trim().is_empty())
        .unwrap_or_default();
    let margin = &next[..next.len() - next.trim_start().len()];
    let (indent, marker) = first_line.and_then(list_style).unwrap_or((margin, "-"));
    let mut lines = format!("{indent}{marker} {}\n", inline(item));
    let under = " ".repeat(marker.chars().count() + 1);
    lines.extend(
        nested
            .iter()
            .map(|line| format!("{indent}{under}- {}\n", inline(line))),
    );
    let at = match (first_item, own.last()) {
        (Some(first), _) => first.range.start,
        (None, last) => {
            if last.is_some_and(|block| block.kind != Kind::Comment) {
                lines.insert(0, '\n');
            }
            if !text.text()[end..]
                .chars()
                .next()
                .is_none_or(|c| c == '\n' || c == '\r')
            {
                lines.push('\n');
            }
            end
        }
    };
    text.insert_lines(at, &lines);
}

/// Returns the indentation and the marker of an item's first line. A new first item of a numbered
/// list is 1.
fn list_style(line: &str) -> Option<(&str, &str)> {
    let words = line.trim_start();
    let marker = match words[..words.len() - strip_marker(words)?.len()].trim_end() {
        number if number.ends_with('.') => "1.",
        number if number.ends_with(')') => "1)",
        bullet => bullet,
    };
    Some((&line[..line.len() - words.len()], marker))
}

/// Brings the time and the stated limits up to date, where the file has them. A merge can leave the
/// comments twice.
pub fn refresh_frame(text: &mut Decoded, limits: &Agents, now: Timestamp) {
    let mut comments = [
        (LIMITS, Some(limits_line(limits))),
        (UPDATED, Some(updated_line(now))),
    ];
    let mut edits: Vec<(Range<usize>, String)> = Vec::new();
    for block in markdown::parse(text.text()) {
        let line = text.text()[block.range.clone()].trim_end();
        let body = block.range.start..block.range.start + line.len();
        match block.kind {
            Kind::Comment if line.matches("-->").count() == 1 && !line.contains(['\n', '\r']) => {
                if let Some((_, new)) = comments
                    .iter_mut()
                    .find(|(start, _)| line.starts_with(start))
                {
                    edits.push(
                        new.take()
                            .map_or((block.range, String::new()), |new| (body, new)),
                    );
                }
            }
            Kind::Heading(_) => {
                let figure = line
                    .strip_suffix(" items)")
                    .and_then(|rest| rest.rsplit_once("(Max: "));
                if let Some((before, figure)) =
                    figure.filter(|(_, figure)| figure.parse::<usize>().is_ok())
                {
                    let start = body.start + before.len() + "(Max: ".len();
                    edits.push((
                        start..start + figure.len(),
                        limits.items_per_section.to_string(),
                    ));
                }
            }
            _ => {}
        }
    }
    edits
        .into_iter()
        .rev()
        .for_each(|(range, new)| text.splice(range, &new));
}

/// Lists the items that must leave for the file to keep its limits, oldest first, and whether that
/// is enough. The one at `keep` stays. If no choice of items would bring the file down to size,
/// none leaves for size.
pub fn overflow(text: &Decoded, limits: &Agents, keep: usize) -> (Vec<Block>, bool) {
    let mut all = sections::parse(text.text());
    all.sort_by_key(|section| is_same(&section.name, RECENT));
    let mut counts = std::collections::BTreeMap::<String, usize>::new();
    let mut leaving = Vec::new();
    let mut staying = Vec::new();
    for section in &all {
        let count = counts.entry(section.name.to_lowercase()).or_default();
        for item in section.items() {
            *count += 1;
            if item.range.start != keep {
                let list = if *count > limits.items_per_section {
                    &mut leaving
                } else {
                    &mut staying
                };
                list.push(item.clone());
            }
        }
    }
    let bytes = |items: &[Block]| items.iter().map(|item| item.range.len()).sum::<usize>();
    let mut excess = text
        .to_bytes()
        .len()
        .saturating_sub(bytes(&leaving) + limits.size_kb * 1024);
    let fits = excess <= bytes(&staying);
    leaving.reverse();
    while let Some(item) = staying.pop().filter(|_| fits && excess > 0) {
        excess = excess.saturating_sub(bytes(std::slice::from_ref(&item)));
        leaving.push(item);
    }
    (leaving, fits)
}
