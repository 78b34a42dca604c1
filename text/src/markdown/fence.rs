//! Following code fences through a text, line by line.

#[derive(Default)]
pub struct Fences {
    /// The run of backticks or tildes that opened the current code block.
    open: Option<String>,
}

impl Fences {
    /// Takes the next line, and returns whether it is code or a fence around code.
    pub fn is_code(&mut self, line: &str) -> bool {
        match (&self.open, fence(line)) {
            (Some(open), Some((run, ""))) if run.starts_with(open) => self.open = None,
            (Some(_), _) => {}
            (None, Some((run, _))) => self.open = Some(run.to_owned()),
            (None, None) => return false,
        }
        true
    }

    pub fn is_open(&self) -> bool {
        self.open.is_some()
    }
}

/// Splits a fence line into its run of marks and what follows. Returns `None` for any other line.
pub fn fence(line: &str) -> Option<(&str, &str)> {
    let line = line.trim();
    let after = line.trim_start_matches(if line.starts_with('~') { '~' } else { '`' });
    let run = &line[..line.len() - after.len()];
    (run.len() >= 3 && !after.contains('`')).then_some((run, after))
}
