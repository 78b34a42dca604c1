//! The ledger as text, and back. Every line of an entry is marked or indented, so no quoted text can
//! pass for a heading.

use std::fmt;

use super::{Ledger, List, Section};
use crate::base::text::{CONTEXT_CLOSE, CONTEXT_OPEN, LEDGER_OPEN};

const TITLE: &str = "## The conversation so far";
const LEFT_OUT: &str = " more are left out";

pub(super) fn entry(text: &str) -> String {
    format!("- {}\n", text.replace('\n', "\n  "))
}

pub(super) fn heading(section: Section, left_out: usize) -> String {
    match left_out {
        0 => format!("{section}\n"),
        count => format!("{section}\n({count}{LEFT_OUT}; memwit has them)\n"),
    }
}

impl fmt::Display for Ledger {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{LEDGER_OPEN}\n{TITLE}")?;
        for (section, List { entries, left_out }) in &self.sections {
            if !entries.is_empty() || *left_out > 0 {
                f.write_str(&heading(*section, *left_out))?;
            }
            for text in entries {
                f.write_str(&entry(text))?;
            }
        }
        f.write_str(CONTEXT_CLOSE)
    }
}

/// Parses the ledger in a message's text, and returns it with the text that it was read from. A
/// stored conversation may hold a summary in the frame of a briefing, whose lines go under
/// [`Section::Summary`].
pub fn find(text: &str) -> Option<(Ledger, &str)> {
    let start = [LEDGER_OPEN, CONTEXT_OPEN]
        .iter()
        .find_map(|open| text.find(&format!("{open}\n{TITLE}\n")))?;
    let close = format!("\n{CONTEXT_CLOSE}");
    let source = &text[start..start + text[start..].find(&close)? + close.len()];
    let mut ledger = Ledger::default();
    let mut section = Section::Summary;
    for line in source.lines() {
        if let Ok(named) = line.parse() {
            section = named;
        }
        let list = ledger.sections.entry(section).or_default();
        if let Some(first) = line.strip_prefix("- ") {
            list.entries.push(first.to_owned());
        } else if let Some((more, last)) = line.strip_prefix("  ").zip(list.entries.last_mut()) {
            last.extend(["\n", more]);
        } else if let Some((count, _)) = line.split_once(LEFT_OUT) {
            list.left_out = count.trim_start_matches('(').parse::<u32>().unwrap_or(0) as usize;
        }
    }
    Some((ledger, source))
}
