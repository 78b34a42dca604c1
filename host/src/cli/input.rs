//! What a command is given: flags that may be absent, files and pipes.

use std::fs::File;
use std::io::{IsTerminal, Read};
use std::path::Path;
use std::{fs, io};

use anyhow::{Context, Result, ensure};
use memwit::clock::Clock;
use memwit::{Error, ErrorKind, Source};

use super::output::invalid;

/// The most that is read from a pipe, whose content has to be held whole.
const MAX_PIPED_BYTES: u64 = 256 << 20;

/// Lets a builder take a flag that may be absent.
pub trait Given: Sized {
    fn given<T>(self, value: Option<T>, set: impl FnOnce(Self, T) -> Self) -> Self {
        match value {
            Some(value) => set(self, value),
            None => self,
        }
    }
}

impl<T> Given for T {}

/// Opens an input. A file is read in pieces; stdin or a pipe, as in `<(zcat FILE)`, is read whole.
pub fn source(file: &Path, clock: &impl Clock) -> Result<Source> {
    let content = if file == "-" {
        stdin("an events file or a transcript")?
    } else if fs::metadata(file).is_ok_and(|found| !found.is_file() && !found.is_dir()) {
        let name = file.to_string_lossy();
        read_whole(File::open(file).context(unreadable(&name))?, &name)?
    } else {
        return Ok(super::clients::source(file)?);
    };
    Ok(Source::bytes("stdin", clock.now(), content))
}

pub fn stdin(expected: &str) -> Result<Vec<u8>> {
    if io::stdin().is_terminal() {
        eprintln!("Reading {expected}, until end of input (Ctrl-D).");
    }
    read_whole(io::stdin().lock(), "stdin")
}

fn read_whole(pipe: impl Read, name: &str) -> Result<Vec<u8>> {
    let mut content = Vec::new();
    pipe.take(MAX_PIPED_BYTES + 1)
        .read_to_end(&mut content)
        .context(unreadable(name))?;
    let message =
        format!("{name} is over the limit of 256 MiB; split it, or replay it from a file");
    ensure!(
        content.len() as u64 <= MAX_PIPED_BYTES,
        Error::new(ErrorKind::Limit, message)
    );
    Ok(content)
}

fn unreadable(name: &str) -> Error {
    invalid(format!("cannot read {name}"))
}

/// Asks a question whose default is yes. Returns `None` if nobody is there to ask.
pub fn agrees(question: &str) -> Option<bool> {
    let is_attended =
        io::stdin().is_terminal() && io::stdout().is_terminal() && io::stderr().is_terminal();
    if !is_attended || std::env::var_os("CI").is_some() {
        return None;
    }
    eprint!("{question} [Y/n] ");
    let mut answer = String::new();
    let has_answered = io::stdin()
        .read_line(&mut answer)
        .is_ok_and(|bytes| bytes > 0);
    Some(has_answered && matches!(&*answer.trim().to_lowercase(), "" | "y" | "yes"))
}
