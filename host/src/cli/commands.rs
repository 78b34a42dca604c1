//! From a command to the library's call and its human form.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use memwit::{
    ContextRequest, ListRequest, Memwit, Options, Placement, RecallRequest, ShareRequest,
    TokenUsage,
};
use serde_json::json;

use super::args::{Command, Flushes};
use super::globals::{Globals, with_person};
use super::input::{Given, stdin};
use super::output::Output;
use super::{backfill, doctor, install, locate, maintain, mcp, progress, render, replay};
use crate::cli::output::unwritable;

#[expect(
    clippy::too_many_lines,
    reason = "it is a table with an arm for each command"
)]
pub fn run(command: Command, globals: &Globals) -> Result<Output> {
    let open = || globals.open(&globals.place(locate::nearest)?);
    let as_person = || {
        let place = globals.place(locate::nearest)?;
        globals
            .open(&place)
            .map(|memwit| with_person(&memwit, &place))
    };
    let with_model = || globals.open_with_model(&globals.place(locate::nearest)?);
    let job = |label| with_model().map(|memwit| progress::shown(memwit, label));

    Ok(match command {
        Command::Init => {
            let place = globals.place(locate::own)?;
            let dir = globals.store.is_none().then_some(&*place.dir);
            Output::of(globals.open(&place)?.init()?, |report| {
                render::items::init(report, dir)
            })
        }
        Command::Record { session, agent } => {
            let events = stdin("events, one JSON object a line")?;
            Output::of(
                for_agent(open()?, agent).record(&session, events)?.report,
                render::items::record,
            )
        }
        Command::Replay {
            files,
            session,
            agent,
        } => {
            let memwit = for_agent(with_model()?, agent);
            replay::run(memwit, &files, session.as_deref(), globals)?
        }
        Command::Backfill { dry_run } => backfill::run(dry_run, globals)?,
        Command::ShouldFlush {
            session,
            tokens,
            window,
        } => {
            let usage = tokens.map(|tokens| TokenUsage { tokens, window });
            Output::of(
                open()?.should_flush(&session, usage)?.report,
                render::jobs::should_flush,
            )
        }
        Command::Flush { session, tokens } => Output::of(
            job("Flushing")?.flush(&session, tokens)?.report,
            render::jobs::flush,
        ),
        Command::Flushes {
            action: None | Some(Flushes::List),
        } => Output::of(open()?.list_flushes()?.report, render::items::flushes),
        Command::Flushes {
            action: Some(Flushes::Show { name }),
        } => Output::of(
            open()?.read_flush(name.as_deref())?.report,
            render::items::content,
        ),
        Command::Learn {
            agent,
            text,
            learning_type,
            section,
        } => {
            let by_type = learning_type.as_deref().map(Placement::LearningType);
            let placement = by_type.or(section.as_deref().map(Placement::Section));
            Output::of(
                open()?.learn(&agent, &text, placement)?.report,
                render::items::learn,
            )
        }
        Command::Agent { agent } => {
            Output::of(open()?.read_agent(&agent)?.report, render::items::content)
        }
        Command::Compress { force } => Output::of(
            job("Compressing")?.compress(force)?.report,
            render::jobs::compress,
        ),
        Command::Remember {
            text: Some(text),
            source,
            replaces,
            ..
        } => Output::of(
            open()?
                .remember(&text, source.as_deref(), replaces.as_deref())?
                .report,
            render::items::remember,
        ),
        Command::Remember { text: None, .. } => {
            let memories = stdin("memories, one JSON object a line")?;
            Output::of(
                open()?.remember_many(memories)?,
                render::items::remember_many,
            )
        }
        Command::Compact { force } => Output::of(
            job("Compacting")?.compact(force)?.report,
            render::jobs::compact,
        ),
        Command::Curate { force } => {
            Output::of(job("Curating")?.curate(force)?, render::jobs::curate)
        }
        Command::Maintain {
            for_hook,
            commits_only,
        } => maintain::run(for_hook, commits_only, globals)?,
        Command::Context {
            agent,
            session,
            query,
            budget,
            moment,
        } => {
            let request = ContextRequest::new()
                .given(session.as_deref(), ContextRequest::session)
                .given(query.as_deref(), ContextRequest::query)
                .given(budget, ContextRequest::budget)
                .given(moment.as_deref(), ContextRequest::moment);
            Output::of(
                for_agent(as_person()?, agent).context(&request)?.report,
                render::items::content,
            )
        }
        Command::Recall {
            query,
            limit,
            agent,
            session,
            since,
            until,
            kind,
            origin,
            branch,
            file,
        } => {
            let request = RecallRequest::new()
                .given(limit, RecallRequest::limit)
                .given(agent.as_deref(), RecallRequest::agent)
                .given(session.as_deref(), RecallRequest::session)
                .given(since.as_deref(), RecallRequest::since)
                .given(until.as_deref(), RecallRequest::until)
                .given(kind.as_deref(), RecallRequest::kind)
                .given(origin.as_deref(), RecallRequest::origin)
                .given(branch.as_deref(), RecallRequest::branch)
                .given(file.as_deref(), RecallRequest::file);
            Output::of(
                open()?.recall(&query, &request)?.report,
                render::recall::hits,
            )
        }
        Command::List {
            kind,
            limit,
            cursor,
            origin,
            session,
            branch,
        } => {
            let request = ListRequest::new()
                .given(kind.as_deref(), ListRequest::kind)
                .given(limit, ListRequest::limit)
                .given(cursor.as_deref(), ListRequest::cursor)
                .given(origin.as_deref(), ListRequest::origin)
                .given(session.as_deref(), ListRequest::session)
                .given(branch.as_deref(), ListRequest::branch);
            Output::of(open()?.list(&request)?, render::facts::list)
        }
        Command::Pin { id } => Output::of(open()?.pin(&id, true)?, render::facts::pin),
        Command::Unpin { id } => Output::of(open()?.pin(&id, false)?, render::facts::pin),
        Command::Share { ids, dry_run } => {
            let ids: Vec<&str> = ids.iter().map(String::as_str).collect();
            let request = ShareRequest::new().ids(&ids).dry_run(dry_run);
            Output::of(open()?.share(&request)?, render::sharing::share)
        }
        Command::Show { id } => Output::of(open()?.show(&id)?, render::recall::item),
        Command::Forget(args) => super::forget::run(&open()?, args)?,
        Command::Import {
            project_dir,
            dry_run,
        } => {
            let report =
                progress::shown(open()?, "Importing").import_memory(project_dir, dry_run)?;
            Output::of(report, render::import::describe)
        }
        Command::Meaning { action } => super::meaning::run(action, open()?)?,
        Command::Status => Output::of(with_model()?.status()?, render::status::describe),
        Command::Doctor { fix } => doctor::run(fix, globals)?,
        Command::Install(args) => install::install(args, globals)?,
        Command::Uninstall(args) => install::uninstall(args, globals)?,
        Command::View(args) => super::view::run(args, globals)?,
        Command::Hook { .. } => unreachable!("a hook has its own way in, since it must never fail"),
        Command::Mcp => mcp::serve(globals).map(|()| Output {
            json: json!({}),
            text: String::new(),
        })?,
        Command::Copy { from, to } => super::copy::run(&from, &to, globals.read_only())?,
        Command::Component { file } => write_component(&file)?,
    })
}

fn for_agent(memwit: Memwit, agent: Option<String>) -> Memwit {
    memwit.with_options(Options::new().given(agent.as_deref(), Options::agent))
}

fn write_component(file: &Path) -> Result<Output> {
    let path = file.to_string_lossy();
    let bytes = memwit::COMPONENT.len();
    fs::write(file, memwit::COMPONENT).with_context(|| unwritable(file))?;
    Ok(Output {
        text: format!("Wrote {path} ({bytes} bytes)."),
        json: json!({ "path": path, "bytes": bytes }),
    })
}
