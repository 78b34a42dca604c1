//! A session's summary: four sections of short items, within a size.

use std::ops::Range;

use crate::base::id::{Id, split_citations};
use crate::base::markdown::{bullet, inline};
use crate::base::name::Name;
use crate::base::text::one_line;
use crate::base::time::Timestamp;
use crate::base::tool_text::FileAction;
use crate::storage::config;

/// The sections of a summary, in their order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display, strum::EnumString)]
pub enum Heading {
    Decisions,
    #[strum(serialize = "Open Questions")]
    Questions,
    #[strum(serialize = "Files Touched")]
    Files,
    #[strum(serialize = "Active Threads")]
    Threads,
}

impl Heading {
    pub const ALL: [Self; 4] = [Self::Decisions, Self::Questions, Self::Files, Self::Threads];
}

const MARKER: &str = "<!-- summary ";

/// Builds the comment line that stands above a summary. It ends with the session that the summary
/// is of.
pub fn marker(id: &Id, at: Timestamp, is_extracted: bool, session: Option<&Name>) -> String {
    let author = if is_extracted {
        format!(" {EXTRACTIVE}")
    } else {
        String::new()
    };
    let source = session.map_or(OF_NOTES.to_owned(), |session| {
        format!("{OF_SESSION}{}", session.stem().replace("--", "%2d%2d"))
    });
    format!("{MARKER}{id} {}{author} {source} -->\n", at.to_seconds())
}

const OF_NOTES: &str = "of now.md";
const OF_SESSION: &str = "of session ";

/// What a summary in a day's file was made from.
#[derive(Debug, PartialEq, Eq)]
pub enum Made {
    /// Extracted from a session's events, of which the card tells more.
    FromEvents,
    /// Written by a model about this session.
    ByModel(Name),
    /// Made from free text, or written by another program.
    Otherwise,
}

/// Finds the offset at which each summary in a day's file starts, and what it was made from.
pub fn starts(file: &str) -> Vec<(usize, Made)> {
    let start = |(at, _)| {
        let marker = file[at..].split(" -->").next().unwrap_or_default();
        let made = match marker.split_once(OF_SESSION) {
            _ if marker.ends_with(OF_NOTES) => Made::Otherwise,
            _ if marker.contains(&format!(" {EXTRACTIVE}")) => Made::FromEvents,
            Some((_, stem)) => Made::ByModel(Name::from_stem(stem)),
            None => Made::Otherwise,
        };
        (at, made)
    };
    file.match_indices(MARKER).map(start).collect()
}

/// Finds each summary in a day's file that names its source, with its session, or `None` for free
/// text.
pub fn sources(file: &str) -> Vec<(Range<usize>, Option<Name>)> {
    let starts: Vec<usize> = file.match_indices(MARKER).map(|(at, _)| at).collect();
    let ends = starts.iter().skip(1).copied().chain([file.len()]);
    let source = |(&start, end): (&usize, usize)| {
        let marker = file[start..end].split(" -->").next()?;
        match marker.split_once(OF_SESSION) {
            Some((_, stem)) => Some((start..end, Some(Name::from_stem(stem)))),
            None => marker.ends_with(OF_NOTES).then_some((start..end, None)),
        }
    };
    starts.iter().zip(ends).filter_map(source).collect()
}

/// Stands in for the model's name on what was summarised without a model.
pub const EXTRACTIVE: &str = "extractive";

const FILES: usize = Heading::Files as usize;

/// How many citations fit in an item and leave room for words.
const CITATIONS_PER_ITEM: usize = 2;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct TouchedFile {
    /// Relative to the project, if the file is inside it.
    pub path: String,
    /// Shown when there is no room for `action`.
    pub verb: FileAction,
    /// What was done to the file. May cite IDs.
    pub action: String,
}

/// Each list has its most valuable item first, since the last ones leave when room runs out.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Summary {
    pub decisions: Vec<String>,
    pub questions: Vec<String>,
    pub files: Vec<TouchedFile>,
    pub threads: Vec<String>,
    /// IDs that the input cites, though no item does.
    pub cited: Vec<Id>,
}

/// A rendered item, and whether it cites anything.
type Line = (String, bool);

impl Summary {
    pub fn is_empty(&self) -> bool {
        self.decisions.is_empty()
            && self.questions.is_empty()
            && self.files.is_empty()
            && self.threads.is_empty()
            && self.cited.is_empty()
    }

    /// Renders the markdown, in at most `summary_bytes`. Files that do not fit are counted.
    pub fn render(&self, limits: &config::Compress) -> String {
        let items = |texts: &[String]| {
            unique(
                texts
                    .iter()
                    .flat_map(|text| item_lines(text, limits.item_chars)),
            )
        };
        let files = |chars| unique(self.files.iter().map(|file| file_line(file, chars)));
        let mut sections = [
            items(&self.decisions),
            items(&self.questions),
            files(2 * limits.item_chars),
            [items(&self.threads), cited_lines(&self.cited).collect()].concat(),
        ];
        let size = |lines: &[Line]| lines.iter().map(|(line, _)| line.len()).sum::<usize>();
        let frame = Heading::ALL
            .iter()
            .map(|heading| heading.to_string().len() + 5)
            .sum::<usize>()
            + more_files(self.files.len()).len();
        let room = limits.summary_bytes.saturating_sub(frame);
        for chars in [64, 48, 32, 0] {
            if sections.iter().map(|lines| size(lines)).sum::<usize>() > room {
                sections[FILES] = files(chars);
            }
        }
        let mut sizes = sections.each_ref().map(|lines| size(lines));
        let mut files_left_out = 0;
        while sizes.iter().sum::<usize>() > room {
            // The largest section gives way, but files have thrice the claim, and citations go
            // last.
            let claim = |section: usize| sizes[section] * if section == FILES { 1 } else { 3 };
            let uncited = |section: usize| sections[section].iter().rposition(|(_, cites)| !cites);
            let section = (0..4)
                .max_by_key(|&section| (uncited(section).is_some(), claim(section)))
                .unwrap_or_default();
            let place = uncited(section).unwrap_or(sections[section].len() - 1);
            sizes[section] -= sections[section].remove(place).0.len();
            files_left_out += usize::from(section == FILES);
        }
        if files_left_out > 0 {
            sections[FILES].push((more_files(files_left_out), false));
        }
        let filled = Heading::ALL
            .iter()
            .zip(&sections)
            .filter(|(_, lines)| !lines.is_empty());
        let rendered = filled.map(|(heading, lines)| {
            format!(
                "## {heading}\n{}",
                lines.iter().map(|(line, _)| &**line).collect::<String>()
            )
        });
        rendered.collect::<Vec<_>>().join("\n")
    }
}

fn unique(lines: impl Iterator<Item = Line>) -> Vec<Line> {
    let mut seen = std::collections::BTreeSet::new();
    lines
        .filter(|(line, _)| seen.insert(line.clone()))
        .collect()
}

fn more_files(count: usize) -> String {
    format!(
        "- and {count} more {}\n",
        if count == 1 { "file" } else { "files" }
    )
}

fn joined(ids: &[Id]) -> String {
    ids.iter().map(Id::as_str).collect::<Vec<_>>().join(", ")
}

/// Renders an item whole or not at all. Citations that do not fit beside its words get lines of
/// their own.
fn item_lines(text: &str, chars: usize) -> Vec<Line> {
    let (words, ids) = split_citations(&one_line(text));
    let fits = |item: &str| inline(item).chars().count() <= chars;
    let beside = (0..=ids.len().min(CITATIONS_PER_ITEM))
        .rev()
        .find_map(|count| {
            let item = if count == 0 {
                words.clone()
            } else {
                format!("{words} ({})", joined(&ids[..count]))
            };
            (!words.is_empty() && fits(&item)).then(|| (bullet(&item), count))
        });
    let rest = &ids[beside.as_ref().map_or(0, |(_, count)| *count)..];

    beside
        .map(|(line, count)| (line, count > 0))
        .into_iter()
        .chain(cited_lines(rest))
        .collect()
}

fn cited_lines(ids: &[Id]) -> impl Iterator<Item = Line> {
    ids.chunks(CITATIONS_PER_ITEM)
        .map(|ids| (bullet(&format!("Cited: {}", joined(ids))), true))
}

/// If the description has more than `chars` characters, only a verb says what was done.
fn file_line(file: &TouchedFile, chars: usize) -> Line {
    let (action, ids) = split_citations(&one_line(&file.action));
    let action = if action.is_empty() || action.chars().count() > chars {
        file.verb.to_string()
    } else {
        action
    };
    let cites = if ids.is_empty() {
        String::new()
    } else {
        format!(" (cites: [{}])", joined(&ids))
    };
    (
        format!("- path: {} — {action}{cites}\n", one_line(&file.path)),
        !ids.is_empty(),
    )
}
