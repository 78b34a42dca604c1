//! Prompts: instructions, and input between markers that it cannot forge.

use xxhash_rust::xxh3::xxh3_64;

use crate::base::host::JobName;

pub struct Prompt {
    pub job: JobName,
    pub system: String,
    /// The input text, already cleaned.
    pub input: String,
    /// What to do, said again after the input, where a small model still remembers it.
    pub order: &'static str,
    pub output_bytes: usize,
    /// Where the chunk starts, to count the runs in which replies to it were rejected.
    pub chunk: String,
}

impl Prompt {
    /// Returns the marker around the input: a hash of the input, which therefore cannot contain it.
    pub(super) fn mark(&self) -> String {
        format!("{:012x}", xxh3_64(self.input.as_bytes()) >> 16)
    }

    /// Builds the user message; `fault` is what was wrong with the last reply.
    pub fn user(&self, fault: Option<&str>) -> String {
        let indented: String = self
            .input
            .lines()
            .flat_map(|line| ["  ", line, "\n"])
            .collect();
        let retry =
            fault.map(|fault| format!(include_str!("../../../prompts/retry.md"), fault = fault));
        let user = format!(
            include_str!("../../../prompts/input.md"),
            mark = self.mark(),
            input = indented,
            order = self.order
        );
        user + &retry.unwrap_or_default()
    }
}
