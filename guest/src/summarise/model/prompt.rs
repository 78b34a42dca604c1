//! Prompts: instructions, and input between markers that it cannot forge.

use xxhash_rust::xxh3::xxh3_64;

use crate::base::path::relative_path;
use crate::base::text::{ELLIPSIS, cut_bytes};
use crate::memory::event::Event;

pub struct Prompt {
    /// `silent-turn`, `compress` or `compact`.
    pub job: &'static str,
    pub system: String,
    /// Cleaned text.
    pub input: String,
    /// What to do, said again after the input, where a small model still remembers it.
    pub order: &'static str,
    pub output_bytes: usize,
    /// Where the chunk starts, to count the runs in which replies to it were rejected.
    pub chunk: String,
}

/// `template` with each `{name}` replaced, in one pass so that a value cannot hold a name.
pub fn fill(template: &str, values: &[(&str, &str)]) -> String {
    let mut parts = template.split('{');
    let mut filled = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let (name, rest) = part.split_once('}').expect("a prompt's braces are paired");
        let (_, value) =
            values.iter().find(|(known, _)| *known == name).expect("a prompt's names all have values");
        filled.extend([*value, rest]);
    }
    filled
}

impl Prompt {
    /// A hash of the input, which therefore cannot hold it.
    pub(super) fn mark(&self) -> String {
        format!("{:012x}", xxh3_64(self.input.as_bytes()) >> 16)
    }

    /// The user text; `fault` is what was wrong with the last reply.
    pub fn user(&self, fault: Option<&str>) -> String {
        let indented: String = self.input.lines().flat_map(|line| ["  ", line, "\n"]).collect();
        let values = [("mark", &*self.mark()), ("input", &indented), ("order", self.order)];
        let retry = fault.map(|fault| fill(include_str!("../../../prompts/retry.md"), &[("fault", fault)]));
        fill(include_str!("../../../prompts/input.md"), &values) + &retry.unwrap_or_default()
    }
}

/// An event as a model reads it, in at most about `bytes`. Of a longer one it sees both ends.
pub fn render_event(event: &Event, root: Option<&str>, bytes: usize) -> String {
    const TOOL_BYTES: usize = 400;
    let text = if event.kind == "file" { relative_path(&event.text, root) } else { event.text.clone() };
    let status = event.status.as_ref().map(|status| format!(" [{status}]")).unwrap_or_default();
    let detail = event.detail.as_ref().map(|detail| format!(" => {detail}")).unwrap_or_default();
    let mut line = format!("{}{status}: {text}{detail}", event.kind).replace('\n', "\n  ");
    let bytes = if event.kind == "tool" { bytes.min(TOOL_BYTES) } else { bytes };
    if line.len() > bytes {
        let end = &line[line.ceil_char_boundary(line.len() - bytes / 3)..];
        line = format!("{} {ELLIPSIS} {end}", cut_bytes(&line, (bytes * 2 / 3).saturating_sub(8)));
    }
    line + "\n"
}
