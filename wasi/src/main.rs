//! The guest as a WASI preview 1 command: a JSON line in, a JSON line out. `docs/hosts.md` shows it.
//!
//! The command is a host like the others, linked with the guest instead of loading it. [`store`]
//! provides the guest's files, [`exports`] calls it, and [`mcp`] serves its tools.

#[path = "../../host/src/runtime/confinement.rs"]
mod confinement;
mod exports;
mod host;
mod mcp;
mod settings;
mod sources;
mod store;

use std::io::{self, BufRead, ErrorKind, Write};
use std::process::ExitCode;
use std::thread;
use std::time::Duration;

use memwit_guest::api::{Error, Result};
use serde::Deserialize;
use serde_json::{Map, Value, json};
use settings::Settings;

const BAD_USAGE: u8 = 2;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Line {
    call: String,
    arguments: Option<Map<String, Value>>,
}

fn main() -> ExitCode {
    let settings = match Settings::from_args() {
        Ok(Some(settings)) => settings,
        Ok(None) => return ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}\n\n{}", settings::USAGE);
            return ExitCode::from(BAD_USAGE);
        }
    };
    match serve(&settings) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            eprintln!("error: cannot read a call or write its answer: {error}");
            ExitCode::FAILURE
        }
        _ => ExitCode::SUCCESS,
    }
}

fn serve(settings: &Settings) -> io::Result<()> {
    let mut line = Vec::new();
    loop {
        line.clear();
        patiently(|| io::stdin().lock().read_until(b'\n', &mut line))?;
        if line.is_empty() {
            return Ok(());
        }
        let request = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line);
        let answer = match request.trim_ascii() {
            [] => None,
            request if settings.is_mcp => mcp::answer(settings, request),
            request => {
                Some(call(settings, request).unwrap_or_else(|error| json!({"error": error})))
            }
        };
        if let Some(answer) = answer {
            print(format!("{answer}\n").as_bytes())?;
        }
    }
}

fn call(settings: &Settings, line: &[u8]) -> Result<Value> {
    let Line { call, arguments } = serde_json::from_slice(line).map_err(|error| {
        Error::input(format!(
            r#"the line is wrong ({error}); write one like {{"call": "recall", "arguments": {{"query": "deploy"}}}}"#
        ))
    })?;
    exports::call(settings, &call, arguments.unwrap_or_default())
}

fn print(mut bytes: &[u8]) -> io::Result<()> {
    let mut stdout = io::stdout().lock();
    while !bytes.is_empty() {
        bytes = &bytes[patiently(|| stdout.write(bytes))?..];
    }
    patiently(|| stdout.flush())
}

/// Node hands on its pipes in non-blocking mode.
fn patiently<T>(mut transfer: impl FnMut() -> io::Result<T>) -> io::Result<T> {
    let mut pause = Duration::from_micros(100);
    loop {
        match transfer() {
            Err(error) if error.kind() == ErrorKind::WouldBlock => thread::sleep(pause),
            done => return done,
        }
        pause = (pause * 2).min(Duration::from_millis(20));
    }
}
