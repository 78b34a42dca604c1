//! From a command to the library's call and its human form.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use clap::CommandFactory;
use memwit::{ContextRequest, Memwit, Options, Placement, ShareRequest, TokenUsage};
use serde_json::json;

use super::args::{Cli, Command, Flushes};
use super::clients::Client;
use super::globals::{Globals, with_person};
use super::input::{Given, stdin};
use super::output::Output;
use super::{
    backfill, doctor, facts, global, install, locate, maintain, mcp, progress, render, replay,
    upkeep, users,
};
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
    let with_own_facts = || open().map(|memwit| global::with_global(&memwit));
    let rendering = |memwit: Memwit| memwit.with_options(Options::new().rendered(true));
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
                for_agent(open()?, agent).record(&session, events)?,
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
                open()?.should_flush(&session, usage)?,
                render::jobs::should_flush,
            )
        }
        Command::Flush { session, tokens } => Output::of(
            job("Flushing")?.flush(&session, tokens)?,
            render::jobs::flush,
        ),
        Command::Flushes {
            action: None | Some(Flushes::List),
        } => Output::of(open()?.list_flushes()?, render::items::flushes),
        Command::Flushes {
            action: Some(Flushes::Show { name }),
        } => Output::of(open()?.read_flush(name.as_deref())?, render::items::content),
        Command::Learn {
            agent,
            text,
            learning_type,
            section,
        } => {
            let by_type = learning_type.as_deref().map(Placement::LearningType);
            let placement = by_type.or(section.as_deref().map(Placement::Section));
            Output::rendered(rendering(open()?).learn(&agent, &text, placement)?)
        }
        Command::Agent { agent } => Output::of(open()?.read_agent(&agent)?, render::items::content),
        Command::Compress { force } => {
            Output::of_record(job("Compressing")?.compress(force)?, render::jobs::compress)
        }
        Command::Remember(args) => facts::remember(&rendering(open()?), &args)?,
        Command::Compact { force } => {
            Output::of_record(job("Compacting")?.compact(force)?, render::jobs::compact)
        }
        Command::CompactMessages(args) => {
            super::compact_messages::run(&global::with_global(&with_model()?), &args)?
        }
        Command::Curate { force } => {
            Output::of_record(job("Curating")?.curate(force)?, render::jobs::curate)
        }
        Command::Maintain {
            all_users: true, ..
        } => Output::of(
            job("Maintaining")?.maintain_all()?,
            render::jobs::maintain_all,
        ),
        Command::Maintain {
            for_hook,
            commits_only,
            ..
        } => maintain::run(for_hook, commits_only, globals)?,
        Command::Context {
            agent,
            session,
            query,
            budget,
            moment,
            sources,
            handover,
            explain,
        } => {
            let sources = sources.as_deref().map(facts::borrowed);
            let request = ContextRequest::new()
                .given(session.as_deref(), ContextRequest::session)
                .given(query.as_deref(), ContextRequest::query)
                .given(budget, ContextRequest::budget)
                .given(moment.as_deref(), ContextRequest::moment)
                .given(sources.as_deref(), ContextRequest::sources)
                .handover(handover)
                .explain(explain);
            let report = for_agent(as_person()?, agent).context(&request)?;
            if explain {
                Output::of(report, render::briefing::explain)
            } else {
                Output::of(report, |briefing| briefing.content.clone())
            }
        }
        Command::Recall(args) => super::recall::run(&args, globals)?,
        Command::List(args) => facts::list(&rendering(with_own_facts()?), &args)?,
        Command::Pin(ids) => facts::pin(&with_own_facts()?, &ids, true)?,
        Command::Unpin(ids) => facts::pin(&with_own_facts()?, &ids, false)?,
        Command::Restore(ids) => facts::restore(&open()?, &ids)?,
        Command::Share { ids, dry_run, undo } => {
            let request = ShareRequest::new()
                .ids(&facts::borrowed(&ids))
                .dry_run(dry_run)
                .undo(undo);
            Output::of(with_own_facts()?.share(&request)?, render::sharing::share)
        }
        Command::Suggest { apply } => super::suggest::run(apply, None, globals)?,
        Command::Show { id } => Output::rendered(rendering(with_own_facts()?).show(&id)?),
        Command::Forget(args) => super::forget::run(&rendering(with_own_facts()?), args)?,
        Command::Pause => upkeep::pause(&open()?, true)?,
        Command::Resume => upkeep::pause(&open()?, false)?,
        Command::Gc(args) => upkeep::gc(open()?, &args)?,
        Command::Users { action } => users::run(&open()?, action)?,
        Command::Export => users::export(&open()?)?,
        Command::Completions { shell } => completions(shell)?,
        Command::Import {
            project_dir,
            dry_run,
        } => {
            let options = Options::new().keep_private(Client::is_in_a_home(&project_dir));
            let memwit = progress::shown(open()?.with_options(options), "Importing");
            let report = memwit.import_memory(project_dir, dry_run)?;
            Output::of(report, render::import::describe)
        }
        Command::Meaning { action } => super::meaning::run(action, open()?)?,
        Command::Status => doctor::status(globals)?,
        Command::Doctor { fix } => doctor::run(fix, globals)?,
        Command::Install(args) => install::install(args, globals)?,
        Command::Uninstall(args) => install::uninstall(args, globals)?,
        Command::View(args) => super::view::run(args, globals)?,
        Command::Hook { .. } => unreachable!("a hook has its own way in, since it must never fail"),
        Command::Mcp => mcp::serve(globals).map(|()| Output {
            json: json!({}),
            text: String::new(),
        })?,
        Command::Copy { from, to, wasi } => {
            super::copy::run(&from, &to, wasi, globals.read_only())?
        }
        Command::Component { file } => write_component(&file)?,
    })
}

fn for_agent(memwit: Memwit, agent: Option<String>) -> Memwit {
    memwit.with_options(Options::new().given(agent.as_deref(), Options::agent))
}

fn completions(shell: clap_complete::Shell) -> Result<Output> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "memwit", &mut script);
    let text = String::from_utf8(script)?;
    Ok(Output {
        json: json!({ "script": text }),
        text,
    })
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
