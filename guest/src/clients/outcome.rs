//! How a tool call ended, and the one line of its output that says why it failed.

use serde_json::Value;

use crate::base::path::file_name;
use crate::base::text::{admit, one_line, private_spans, shorten_at_word};

const EXAMINED_BYTES: usize = 16 << 10;

/// Signs of failure that test runners and compilers print, for when a pipe hides the exit code.
const FAILURE_SIGNS: [&str; 9] = [
    "FAILED",
    "FAIL ",
    "FAIL:",
    "error[E",
    "error: ",
    "error TS",
    "npm ERR!",
    "Traceback (most recent call last)",
    ": command not found",
];

const CAUSES: [&str; 20] = [
    "error",
    "exception",
    "panic",
    "fatal",
    "undefined",
    "not found",
    "no such",
    "cannot",
    "can't",
    "could not",
    "unable",
    "denied",
    "refused",
    "expected",
    "assert",
    "invalid",
    "missing",
    "timed out",
    "fail",
    "conflict",
];

/// Beginnings of the lines that clients and runners print around the output.
const FRAME: [&str; 14] = [
    "exit code",
    "exited with code",
    "command exited with code",
    "chunk id",
    "wall time",
    "process ",
    "original token",
    "total output",
    "command:",
    "directory:",
    "error: (none)",
    "signal:",
    "background pids",
    "traceback",
];

#[derive(Debug)]
pub struct Outcome<'a> {
    /// Whether the call failed, or `None` if the client does not say.
    pub failed: Option<bool>,
    pub output: &'a str,
    /// The result's fields, if the client gives any.
    pub data: &'a Value,
}

impl<'a> Outcome<'a> {
    pub fn new(failed: Option<bool>, output: &'a str) -> Self {
        Self {
            failed,
            output,
            data: &Value::Null,
        }
    }

    /// Reads the outcome for a client that reports failure in its output, if at all.
    pub fn of_output(output: &'a str) -> Self {
        Self::new(exit_code(output).map(|code| code != 0), output)
    }

    /// If the call was refused or cancelled, returns what the person said, which may be empty.
    pub fn refusal(&self, starts: &[&str]) -> Option<&'a str> {
        let is_refused = self.failed != Some(false)
            && (starts.iter().any(|start| self.output.starts_with(start))
                || self
                    .output
                    .lines()
                    .next()
                    .is_some_and(|line| line.contains("rejected by user")));
        let reason = [
            "reason for the rejection:",
            "the user said:",
            "with the following feedback:",
            "User feedback:",
        ]
        .iter()
        .find_map(|lead| self.output.split_once(lead));
        let said = reason.map_or("", |(_, said)| {
            said.split("\n\nNote: ").next().unwrap_or(said)
        });
        is_refused.then_some(said)
    }

    /// Returns whether a command went to the background, timed out or was stopped, and so has not
    /// passed.
    pub fn is_unfinished(&self, signs: &[&str]) -> bool {
        let has_field = |key: &&str| !matches!(self.data[key], Value::Null | Value::Bool(false));
        let ends = self
            .output
            .lines()
            .take(3)
            .chain(self.output.lines().rev().take(6));
        signs.iter().any(has_field)
            || ends
                .filter(|line| !line.ends_with("(none)"))
                .any(|line| signs.iter().any(|sign| line.starts_with(sign)))
    }

    /// Returns whether the output shows a failure, for when the exit code is hidden. A runner's own
    /// count outranks its log.
    pub fn shows_failure(&self) -> bool {
        let lines = || {
            let last = self.ending().lines().rev().take(60);
            last.filter(|line| line.len() < 300)
        };
        let has_sign = |line: &str| FAILURE_SIGNS.iter().any(|sign| line.contains(sign));
        // What stands below the last count is another command's.
        let mut below = lines().take_while(|line| counted_failures(line).is_none());
        match lines().filter_map(counted_failures).max() {
            Some(0) => below.any(has_sign),
            Some(_) => true,
            None => lines().any(has_sign),
        }
    }

    /// Returns the output's first line if the shell or one of `programs` complains in it, as
    /// `cat: illegal option`.
    pub fn complaint(&self, programs: &[String]) -> Option<String> {
        let is_output = |line: &&str| !line.trim().is_empty() && exit_code(line).is_none();
        let first = self.output.lines().find(is_output)?;
        let (name, _) = first.split_once(": ")?;
        let is_short = self.output.lines().nth(8).is_none();
        // A shell may add a line's number, and zsh calls a script that it was given `(eval)`.
        let speaker = file_name(name.split(':').next().unwrap_or_default());
        let is_shell = matches!(speaker, "sh" | "bash" | "zsh" | "(eval)");
        let is_program = programs.iter().any(|program| program == name);
        (is_short && (is_shell || is_program)).then(|| cut_cause(first))
    }

    /// Returns the output's first line, which is the cause of an error in any tool but the shell.
    /// What follows it quotes the call or a file.
    pub fn first_line(&self) -> String {
        let output = self
            .output
            .trim_start()
            .trim_start_matches("<tool_use_error>");
        let first = output.lines().next().unwrap_or_default();
        cut_cause(first.trim_end_matches("</tool_use_error>"))
    }

    fn ending(&self) -> &str {
        &self.output[self
            .output
            .ceil_char_boundary(self.output.len().saturating_sub(EXAMINED_BYTES))..]
    }

    /// Picks the line that best explains the failure; empty if there is none.
    pub fn cause(&self) -> String {
        let mut examined = admit(&self.output[..self.output.floor_char_boundary(EXAMINED_BYTES)]);
        // The end alone would not show that it lies in a private span.
        if self.output.len() > EXAMINED_BYTES && private_spans(self.output.as_bytes()).is_empty() {
            examined = examined
                + "\n"
                + &admit(self.ending().split_once('\n').map_or("", |(_, rest)| rest));
        }
        // A hook's output can come with its line breaks escaped. A Windows path has no two in a
        // row.
        if examined.contains(r"\n\n") {
            examined = examined.replace(r"\n", "\n");
        }
        let examined = examined
            .split("<system-reminder>")
            .next()
            .unwrap_or_default();
        let lines = examined.lines().map(|line| {
            let line = line
                .trim()
                .trim_start_matches("Output:")
                .trim_start_matches("<tool_use_error>");
            line.trim_end_matches("</tool_use_error>")
                .trim_start_matches("E  ")
                .trim()
        });
        // Of equals the first, since later errors tend to follow from it.
        let best = lines
            .filter_map(|line| Some((weight(line)?, line)))
            .rev()
            .max_by_key(|(weight, _)| *weight);
        best.map(|(_, line)| cut_cause(line)).unwrap_or_default()
    }
}

fn cut_cause(line: &str) -> String {
    let line = admit(&line[..line.floor_char_boundary(EXAMINED_BYTES)]);
    shorten_at_word(&one_line(&line), 160)
}

/// Parses the number of failures that a test runner reports in a line: `0 fail`, `Failures: 2`, or
/// zero in `9 passed`.
fn counted_failures(line: &str) -> Option<u64> {
    let mut failures = None;
    for part in line.split([',', ';', '|', '(', ')', '=']) {
        let words: Vec<&str> = part.split_whitespace().collect();
        for (place, pair) in words.windows(2).enumerate() {
            let is_last = place + 2 == words.len();
            let (count, noun) = match (pair[0].parse::<u64>(), pair[1].parse()) {
                (Ok(count), _) if is_last || words[place + 2] == "in" => (count, pair[1]),
                (_, Ok(count)) if is_last && words.len() <= 3 => (count, pair[0]),
                _ => continue,
            };
            let noun = noun.to_ascii_lowercase();
            if noun.starts_with("fail") || (noun.starts_with("error") && count > 0) {
                failures = failures.max(Some(count));
            } else if noun.starts_with("pass") {
                failures = failures.max(Some(0));
            }
        }
    }
    failures
}

fn weight(line: &str) -> Option<i32> {
    let lower = line.to_lowercase();
    if !line.contains(char::is_alphabetic)
        || (line.starts_with('<') && line.ends_with('>'))
        || FRAME.iter().any(|frame| lower.starts_with(frame))
    {
        return None;
    }
    let has_cause = CAUSES.iter().any(|cause| lower.contains(cause));
    let is_named = ["Error: ", "Exception: ", "error: ", "error[", "error TS"]
        .iter()
        .any(|name| line.contains(name));
    let has_place = line
        .split(':')
        .skip(1)
        .any(|part| part.parse::<u32>().is_ok());
    let is_tally = ["failed", "errors", "warning", "deprecat"]
        .iter()
        .any(|word| lower.contains(word));
    Some(
        3 * i32::from(has_cause) + 3 * i32::from(is_named) + i32::from(has_place)
            - 2 * i32::from(is_tally)
            - i32::from(line.len() > 120)
            - i32::from(line.matches('(').count() > line.matches(')').count())
            - 2 * i32::from(lower.starts_with("at ") || (line.ends_with("...") && !has_cause)),
    )
}

/// Finds the exit code that a client wrote above or below a command's output.
pub fn exit_code(output: &str) -> Option<i64> {
    let code = |line: &str, leads: &[&str]| {
        leads
            .iter()
            .find_map(|lead| line.strip_prefix(lead))?
            .trim()
            .parse()
            .ok()
    };
    let above = ["Exit code: ", "Exit code ", "Process exited with code "];
    (output.lines().take(4).find_map(|line| code(line, &above))).or_else(|| {
        output
            .lines()
            .rev()
            .take(6)
            .find_map(|line| code(line, &["Exit Code: "]))
    })
}
