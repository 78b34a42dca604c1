//! Printing, and the exit status.

use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use anyhow::Result;
use memwit::{Error, ErrorKind, Report};
use serde_json::{Value, json};

const BAD_USAGE: u8 = 2;

/// A command's result, as JSON for programs and as text for people.
pub struct Output {
    pub json: Value,
    pub text: String,
}

impl Output {
    /// Takes an answer, with `describe` as its human form.
    pub fn of<T: Into<Report>>(answer: T, describe: impl FnOnce(&T) -> String) -> Self {
        Self {
            text: describe(&answer),
            json: answer.into().into_json(),
        }
    }

    /// The same for a `describe` of the bare record, which other answers hold too.
    pub fn of_record<T, R>(answer: T, describe: impl FnOnce(&R) -> String) -> Self
    where
        T: Clone + Into<Report> + Into<R>,
    {
        Self::of(answer, |answer| describe(&answer.clone().into()))
    }

    /// Takes a report that was made with the option `rendered`.
    pub fn rendered(answer: impl Into<Report>) -> Self {
        let mut json = answer.into().into_json();
        let text = json.as_object_mut().and_then(|it| it.remove("rendered"));
        let text = text.as_ref().and_then(Value::as_str).unwrap_or_default();
        Self {
            text: text.to_owned(),
            json,
        }
    }

    pub fn warn(&mut self, warning: String) {
        match &mut self.json["warnings"] {
            Value::Array(warnings) => warnings.push(warning.into()),
            other => *other = json!([warning]),
        }
    }
}

pub fn invalid(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::InvalidInput, message)
}

pub fn unwritable(path: &Path) -> Error {
    Error::new(
        ErrorKind::Storage,
        format!("cannot write {}", path.display()),
    )
}

/// Converts an error for a JSON report, with the kind that it or its context has, and all its
/// causes.
pub fn classified(error: &anyhow::Error) -> Error {
    let kind = match error.downcast_ref::<Error>() {
        Some(known) => known.kind,
        None if error.is::<memwit::store::Failure>() => ErrorKind::Storage,
        None => ErrorKind::Other,
    };
    Error::new(kind, format!("{error:#}"))
}

pub fn finish(outcome: Result<Output>, as_json: bool) -> ExitCode {
    let Output { json, text } = outcome.unwrap_or_else(|error| Output {
        json: json!({ "error": classified(&error) }),
        text: String::new(),
    });
    let printed = print(&if as_json {
        json.to_string()
    } else {
        harmless(&text)
    });
    if !as_json {
        for warning in json["warnings"]
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(Value::as_str)
        {
            complain("warning", warning);
        }
        if let Some(message) = json["error"]["message"].as_str() {
            complain("error", message);
        }
    }
    if let Err(error) = &printed {
        complain("error", &format!("cannot print the answer: {error}"));
    }
    if printed.is_ok() && json["error"].is_null() {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    }
}

/// Answers `--help` and `--version` too, which clap reports as errors.
pub fn usage(error: &clap::Error) -> ExitCode {
    let _ = error.print();
    if !error.use_stderr() {
        return ExitCode::SUCCESS;
    }
    if std::env::args_os()
        .take_while(|arg| arg != "--")
        .any(|arg| arg == "--json")
    {
        let _ = print(
            &json!({ "error": { "kind": "usage", "message": usage_message(error) } }).to_string(),
        );
    }
    ExitCode::from(BAD_USAGE)
}

/// Extracts the first paragraph of clap's message, on one line.
pub fn usage_message(error: &clap::Error) -> String {
    let text = error.to_string();
    let first = text
        .trim_start_matches("error: ")
        .split("\n\n")
        .next()
        .unwrap_or_default();
    first.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Prints `text` with a final newline. A reader that has gone away is not an error.
pub fn print(text: &str) -> io::Result<()> {
    if text.is_empty() {
        return Ok(());
    }
    let end = if text.ends_with('\n') { "" } else { "\n" };
    let mut stdout = io::stdout().lock();
    match stdout
        .write_all(format!("{text}{end}").as_bytes())
        .and_then(|()| stdout.flush())
    {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        printed => printed,
    }
}

fn complain(label: &str, message: &str) {
    let _ = writeln!(io::stderr(), "{label}: {}", harmless(message));
}

/// Neither a workspace nor a component is trusted with the terminal.
fn harmless(text: &str) -> String {
    text.replace("\r\n", "\n").replace(
        |c: char| c.is_control() && c != '\n' && c != '\t',
        "\u{fffd}",
    )
}
