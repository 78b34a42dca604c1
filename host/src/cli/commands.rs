//! From a command to the library's call and its human form.

use std::fs::{
    File, {self},
};
use std::io::{
    IsTerminal, Read, {self},
};
use std::path::Path;

use memwit::{
    ContextRequest, Error, ErrorKind, Memwit, Options, Placement, RecallRequest, Result, Source, TokenUsage,
};
use serde_json::json;

use super::args::{Command, Flushes};
use super::globals::Globals;
use super::output::Output;
use super::{doctor, hook, human, install, locate, mcp, progress};

/// The most that is read from a pipe, which has to be held whole.
const MAX_PIPED_BYTES: u64 = 256 << 20;

pub fn run(command: Command, globals: &Globals) -> Result<Output> {
    let open = || globals.open(&globals.place(locate::nearest)?);
    let with_model = || globals.open_with_model(&globals.place(locate::nearest)?);
    let job = |label| with_model().map(|memwit| progress::shown(memwit, label));

    Ok(match command {
        Command::Init => {
            let place = globals.place(locate::own)?;
            let dir = globals.store.is_none().then_some(&*place.dir);
            Output::of(globals.open(&place)?.init()?, |report| human::init(report, dir))
        }
        Command::Record { session, agent } => {
            let events = stdin("events, one JSON object a line")?;
            Output::of(for_agent(open()?, agent).record(&session, events)?.report, human::record)
        }
        Command::Replay { file, session, agent } => {
            let source = source(&file, globals)?;
            let report = for_agent(job("Replaying")?, agent).replay(source, session.as_deref())?;
            Output::of(report, human::replay::describe)
        }
        Command::ShouldFlush { session, tokens, window } => {
            let usage = tokens.map(|tokens| TokenUsage { tokens, window });
            Output::of(open()?.should_flush(&session, usage)?.report, human::should_flush)
        }
        Command::Flush { session, tokens } => {
            Output::of(job("Flushing")?.flush(&session, tokens)?.report, human::flush)
        }
        Command::Flushes { action: None | Some(Flushes::List) } => {
            Output::of(open()?.list_flushes()?.report, human::flushes)
        }
        Command::Flushes { action: Some(Flushes::Show { name }) } => {
            Output::of(open()?.read_flush(name.as_deref())?.report, human::content)
        }
        Command::Learn { agent, text, learning_type, section } => {
            let by_type = learning_type.as_deref().map(Placement::LearningType);
            let placement = by_type.or(section.as_deref().map(Placement::Section));
            Output::of(open()?.learn(&agent, &text, placement)?.report, human::learn)
        }
        Command::Agent { agent } => Output::of(open()?.read_agent(&agent)?.report, human::content),
        Command::Compress { force } => {
            Output::of(job("Compressing")?.compress(force)?.report, human::compress)
        }
        Command::Remember { text: Some(text), source, replaces, .. } => Output::of(
            open()?.remember(&text, source.as_deref(), replaces.as_deref())?.report,
            human::remember,
        ),
        Command::Remember { text: None, .. } => {
            let memories = stdin("memories, one JSON object a line")?;
            Output::of(open()?.remember_many(memories)?, human::remember_many)
        }
        Command::Compact { force } => Output::of(job("Compacting")?.compact(force)?.report, human::compact),
        Command::Maintain { for_hook } => {
            let outcome = job("Maintaining").and_then(|memwit| memwit.maintain());
            for_hook.inspect(|&client| hook::watch_maintenance(client, globals, &outcome));
            Output::of(outcome?, human::maintain)
        }
        Command::Context { agent, session, query, budget } => {
            let request = ContextRequest::new()
                .given(session.as_deref(), ContextRequest::session)
                .given(query.as_deref(), ContextRequest::query)
                .given(budget, ContextRequest::budget);
            Output::of(for_agent(open()?, agent).context(&request)?.report, human::content)
        }
        Command::Recall { query, limit, agent, session, since, until } => {
            let request = RecallRequest::new()
                .given(limit, RecallRequest::limit)
                .given(agent.as_deref(), RecallRequest::agent)
                .given(session.as_deref(), RecallRequest::session)
                .given(since.as_deref(), RecallRequest::since)
                .given(until.as_deref(), RecallRequest::until);
            Output::of(open()?.recall(&query, &request)?.report, human::recall::hits)
        }
        Command::Show { id } => Output::of(open()?.show(&id)?, human::recall::item),
        Command::Forget { id, purge } => Output::of(open()?.forget(&id, purge)?, human::forget),
        Command::Import { project_dir, dry_run } => {
            let report = progress::shown(open()?, "Importing").import_memory(project_dir, dry_run)?;
            Output::of(report, human::import::describe)
        }
        Command::Status => Output::of(with_model()?.status()?, human::status::describe),
        Command::Doctor { fix } => doctor::run(fix, globals)?,
        Command::Install { client, dry_run } => install::install(client, dry_run, globals)?,
        Command::Uninstall { client, dry_run } => install::uninstall(client, dry_run, globals)?,
        Command::Hook { .. } => unreachable!("a hook has its own way in, since it must never fail"),
        Command::Mcp => mcp::serve(globals).map(|()| Output { json: json!({}), text: String::new() })?,
        Command::Copy { from, to } => super::copy::run(&from, &to, globals.read_only())?,
        Command::Component { file } => write_component(&file)?,
    })
}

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

fn for_agent(memwit: Memwit, agent: Option<String>) -> Memwit {
    memwit.with_options(Options::new().given(agent.as_deref(), Options::agent))
}

fn write_component(file: &Path) -> Result<Output> {
    let path = file.to_string_lossy();
    let bytes = memwit::COMPONENT.len();
    fs::write(file, memwit::COMPONENT)
        .map_err(|error| Error::new(ErrorKind::Storage, format!("cannot write {path}: {error}")))?;
    Ok(Output {
        text: format!("Wrote {path} ({bytes} bytes)."),
        json: json!({ "path": path, "bytes": bytes }),
    })
}

/// A file is read in pieces; stdin or a pipe, as in `<(zcat FILE)`, whole.
fn source(file: &Path, globals: &Globals) -> Result<Source> {
    let content = if file == "-" {
        stdin("an events file or a transcript")?
    } else if fs::metadata(file).is_ok_and(|found| !found.is_file() && !found.is_dir()) {
        let name = file.to_string_lossy();
        read_whole(File::open(file).map_err(|error| unreadable(&name, &error))?, &name)?
    } else {
        return Source::file(file);
    };
    Ok(Source::bytes("stdin", globals.clock().now(), content))
}

pub fn stdin(expected: &str) -> Result<Vec<u8>> {
    if io::stdin().is_terminal() {
        eprintln!("Reading {expected}, until end of input (Ctrl-D).");
    }
    read_whole(io::stdin().lock(), "stdin")
}

fn read_whole(pipe: impl Read, name: &str) -> Result<Vec<u8>> {
    let mut content = Vec::new();
    pipe.take(MAX_PIPED_BYTES + 1).read_to_end(&mut content).map_err(|error| unreadable(name, &error))?;
    if content.len() as u64 > MAX_PIPED_BYTES {
        let message = format!("{name} is over the limit of 256 MiB; split it, or replay it from a file");
        return Err(Error::new(ErrorKind::Limit, message));
    }
    Ok(content)
}

fn unreadable(name: &str, error: &io::Error) -> Error {
    Error::new(ErrorKind::InvalidInput, format!("cannot read {name}: {error}"))
}
