//! Each export: its arguments in, and its answer out as typed fields and a report.

use serde::Serialize;

use super::Component;
use super::imports::Imports;
use super::wit::exports::memwit::memory::{
    agent_memory, compaction, facts, inspection, memory_flush, recording, retrieval, tools, types,
    upkeep, users, workspace,
};
use crate::api;
use crate::base::error::ErrorKind;
use crate::base::json::json_argument;
use crate::jobs::{record, summarise_sessions};
use crate::memory::log;
use crate::memory::session::TokenUsage;
use crate::recall::search;
use crate::storage::call;
use crate::storage::call::{Answer, Job, Progress};
use crate::storage::workspace::Workspace;

type Result<T> = std::result::Result<T, types::Error>;

impl From<crate::base::error::Error> for types::Error {
    fn from(error: crate::base::error::Error) -> Self {
        let kind = match error.kind {
            ErrorKind::InvalidInput => types::ErrorKind::InvalidInput,
            ErrorKind::InvalidConfig => types::ErrorKind::InvalidConfig,
            ErrorKind::NoWorkspace => types::ErrorKind::NoWorkspace,
            ErrorKind::NewerFormat => types::ErrorKind::NewerFormat,
            ErrorKind::NotFound => types::ErrorKind::NotFound,
            ErrorKind::Busy => types::ErrorKind::Busy,
            ErrorKind::Limit => types::ErrorKind::Limit,
            ErrorKind::Storage => types::ErrorKind::Storage,
            ErrorKind::Model => types::ErrorKind::Model,
            ErrorKind::Other => types::ErrorKind::Other,
        };
        Self {
            kind,
            message: error.message,
        }
    }
}

impl From<workspace::Feed> for call::Feed {
    fn from(feed: workspace::Feed) -> Self {
        let source = |types::Source {
                          name,
                          size,
                          modified,
                      }| call::Source {
            name,
            size,
            modified,
        };
        Self {
            sources: feed.sources.into_iter().map(source).collect(),
            pieces: feed.pieces,
        }
    }
}

/// Gives an export's answer and its report.
fn run<T: Serialize>(
    options: &str,
    export: impl FnOnce(&Workspace) -> crate::base::error::Result<T>,
) -> Result<(T, String)> {
    Ok(with_report(api::run(&Imports, options, export)?))
}

/// Runs an export whose report can carry its plain text.
fn run_rendered<T: Serialize + api::Render>(
    options: &str,
    export: impl FnOnce(&Workspace) -> crate::base::error::Result<T>,
) -> Result<(T, String)> {
    let (answer, report) = run(options, |ws| Ok(api::Rendered::new(ws, export(ws)?)))?;
    Ok((answer.value, report))
}

/// Gives the report of an export that needs no user.
fn report_for_anybody<T: Serialize>(
    options: &str,
    export: impl FnOnce(&Workspace) -> crate::base::error::Result<T>,
) -> Result<String> {
    Ok(api::run_for_anybody(&Imports, options, export)?.report())
}

fn with_report<T: Serialize>(answer: Answer<T>) -> (T, String) {
    let report = answer.report();
    (answer.value, report)
}

fn step<J: Job>(
    options: &str,
    cursor: Option<String>,
    step: impl FnOnce(&Workspace, &mut J) -> crate::base::error::Result<Progress>,
) -> Result<(J::Outcome, types::Step)> {
    Ok(stepped(api::run_step(
        &Imports,
        options,
        cursor.as_deref(),
        step,
    )?))
}

fn stepped<T: Serialize>(
    call::Step {
        answer,
        cursor,
        progress,
    }: call::Step<T>,
) -> (T, types::Step) {
    let wants = progress.wants.into_iter().map(
        |call::Span {
             source,
             offset,
             length,
         }| types::Span {
            source,
            offset,
            length,
        },
    );
    let (outcome, report) = with_report(answer);
    (
        outcome,
        types::Step {
            cursor,
            done: progress.done,
            total: progress.total,
            wants: wants.collect(),
            report,
        },
    )
}

fn document(
    (call::Document { path, content }, report): (call::Document, String),
) -> types::Document {
    types::Document {
        path,
        content,
        report,
    }
}

impl workspace::Guest for Component {
    fn init(options: String) -> Result<String> {
        report_for_anybody(&options, api::init)
    }

    fn status(options: String) -> Result<String> {
        report_for_anybody(&options, api::status)
    }

    fn doctor(options: String, fix: bool) -> Result<String> {
        Ok(api::doctor(&Imports, &options, fix)?.report())
    }

    fn maintain(options: String, cursor: Option<String>) -> Result<types::Step> {
        Ok(step(&options, cursor, api::maintain)?.1)
    }

    fn install_meaning(
        options: String,
        dry_run: bool,
        feed: workspace::Feed,
        cursor: Option<String>,
    ) -> Result<types::Step> {
        Ok(step(&options, cursor, |ws, job| {
            api::install_meaning(ws, job, dry_run, &feed.into())
        })?
        .1)
    }

    fn import_memory(
        options: String,
        dry_run: bool,
        feed: workspace::Feed,
        cursor: Option<String>,
    ) -> Result<types::Step> {
        Ok(stepped(api::import_memory(
            &Imports,
            &options,
            dry_run,
            &feed.into(),
            cursor.as_deref(),
        )?)
        .1)
    }
}

impl recording::Guest for Component {
    fn record(options: String, session: String, events: Vec<u8>) -> Result<recording::Receipt> {
        let (record::Receipt { recorded, skipped }, report) =
            with_report(api::run_recording(&Imports, &options, |ws| {
                api::record(ws, &session, &events)
            })?);
        Ok(recording::Receipt {
            recorded,
            skipped,
            report,
        })
    }

    fn replay(
        options: String,
        session: Option<String>,
        feed: workspace::Feed,
        cursor: Option<String>,
    ) -> Result<types::Step> {
        Ok(step(&options, cursor, |ws, job| {
            api::replay(ws, job, session.as_deref(), &feed.into())
        })?
        .1)
    }

    fn backfill(
        options: String,
        dry_run: bool,
        feed: workspace::Feed,
        cursor: Option<String>,
    ) -> Result<types::Step> {
        Ok(step(&options, cursor, |ws, job| {
            api::backfill(ws, job, dry_run, &feed.into())
        })?
        .1)
    }

    fn record_commits(options: String, commits: Vec<u8>, request: String) -> Result<String> {
        Ok(run(&options, |ws| api::record_commits(ws, &commits, &request))?.1)
    }

    fn hook(
        options: String,
        client: String,
        payload: String,
        feed: workspace::Feed,
        cursor: Option<String>,
    ) -> Result<types::Step> {
        Ok(step(&options, cursor, |ws, job| {
            api::hook(ws, job, &client, &payload, &feed.into())
        })?
        .1)
    }
}

impl memory_flush::Guest for Component {
    fn should_flush(
        options: String,
        session: String,
        usage: Option<memory_flush::TokenUsage>,
    ) -> Result<memory_flush::Verdict> {
        let usage =
            usage.map(|memory_flush::TokenUsage { tokens, window }| TokenUsage { tokens, window });
        let (verdict, report) = run(&options, |ws| api::should_flush(ws, &session, usage))?;
        Ok(memory_flush::Verdict {
            needed: verdict.needed,
            reasons: verdict.reasons.iter().map(ToString::to_string).collect(),
            report,
        })
    }

    fn flush(
        options: String,
        session: String,
        tokens: Option<i64>,
        cursor: Option<String>,
    ) -> Result<memory_flush::Flushed> {
        let (flushed, step) = step(&options, cursor, |ws, job| {
            api::flush(ws, job, &session, tokens)
        })?;
        Ok(memory_flush::Flushed {
            path: flushed.path,
            step,
        })
    }

    fn turn_prompts(options: String, session: String) -> Result<memory_flush::Prompts> {
        let (prompts, report) = run(&options, |ws| api::turn_prompts(ws, &session))?;
        Ok(memory_flush::Prompts {
            system: prompts.system,
            user: prompts.user,
            path: prompts.path,
            report,
        })
    }

    fn turn_done(
        options: String,
        session: String,
        tokens: Option<i64>,
        reply: Option<String>,
    ) -> Result<String> {
        Ok(run(&options, |ws| {
            api::turn_done(ws, &session, tokens, reply.as_deref())
        })?
        .1)
    }

    fn list_flushes(options: String) -> Result<memory_flush::Snapshots> {
        let (listing, report) = run(&options, api::list_flushes)?;
        let flushes = listing
            .flushes
            .into_iter()
            .map(|listed| memory_flush::Snapshot {
                name: listed.name,
                path: listed.path,
                timestamp: listed.timestamp,
                size: listed.size,
                modified: listed.modified,
            });
        Ok(memory_flush::Snapshots {
            flushes: flushes.collect(),
            report,
        })
    }

    fn read_flush(options: String, name: Option<String>) -> Result<types::Document> {
        run(&options, |ws| api::read_flush(ws, name.as_deref())).map(document)
    }
}

impl agent_memory::Guest for Component {
    fn learn(
        options: String,
        agent: String,
        text: String,
        placement: Option<agent_memory::Placement>,
    ) -> Result<agent_memory::Learned> {
        let placement = placement.map(|placement| match placement {
            agent_memory::Placement::LearningType(name) => api::Placement::Type(name),
            agent_memory::Placement::Section(name) => api::Placement::Section(name),
        });
        let (learned, report) =
            run_rendered(&options, |ws| api::learn(ws, &agent, &text, placement))?;
        Ok(agent_memory::Learned {
            action: learned.action.to_string(),
            section: learned.section,
            id: learned.id.map(|id| id.to_string()),
            report,
        })
    }

    fn read_agent(options: String, agent: String) -> Result<types::Document> {
        run(&options, |ws| api::read_agent(ws, &agent)).map(document)
    }
}

impl compaction::Guest for Component {
    fn compress(
        options: String,
        force: bool,
        cursor: Option<String>,
    ) -> Result<compaction::Compressed> {
        let (
            summarise_sessions::Compressed {
                action,
                reason,
                path,
                ..
            },
            step,
        ) = step(&options, cursor, |ws, job| api::compress(ws, job, force))?;
        Ok(compaction::Compressed {
            action: action.to_string(),
            reason: reason.map(|reason| reason.to_string()),
            path,
            step,
        })
    }

    fn remember(
        options: String,
        text: String,
        source: Option<String>,
        replaces: Option<String>,
    ) -> Result<compaction::Remembered> {
        let (log::Remembered { id, seq, added }, report) = run_rendered(&options, |ws| {
            api::remember(ws, &text, source.as_deref(), replaces.as_deref())
        })?;
        Ok(compaction::Remembered {
            id: id.to_string(),
            seq,
            added,
            report,
        })
    }

    fn compact_messages(
        options: String,
        session: String,
        messages: String,
        request: String,
        cursor: Option<String>,
    ) -> Result<types::Step> {
        let compact = |ws: &Workspace, job: &mut _| {
            api::compact_messages(ws, job, &session, &messages, &request)
        };
        Ok(step(&options, cursor, compact)?.1)
    }

    fn remember_many(options: String, memories: Vec<u8>) -> Result<String> {
        Ok(run(&options, |ws| api::remember_many(ws, &memories))?.1)
    }

    fn compact(
        options: String,
        force: bool,
        cursor: Option<String>,
    ) -> Result<compaction::Compacted> {
        let (compacted, step) = step(&options, cursor, |ws, job| api::compact(ws, job, force))?;
        Ok(compaction::Compacted {
            action: compacted.action.to_string(),
            through_seq: compacted.through_seq,
            step,
        })
    }
}

impl retrieval::Guest for Component {
    fn context(options: String, request: String) -> Result<retrieval::Briefing> {
        let (briefing, report) = run(&options, |ws| {
            api::context(ws, &json_argument("request", &request)?)
        })?;
        Ok(retrieval::Briefing {
            content: briefing.content,
            report,
        })
    }

    fn recall(options: String, query: String, request: String) -> Result<retrieval::Found> {
        let (found, report) = run_rendered(&options, |ws| api::recall(ws, &query, &request))?;
        let hit = |search::Hit {
                       id,
                       text,
                       score,
                       place,
                       ..
                   }| retrieval::Hit {
            id,
            text,
            path: place.path,
            at: place.at.to_string(),
            score,
            ref_: place.reference,
        };
        Ok(retrieval::Found {
            hits: found.hits.into_iter().map(hit).collect(),
            report,
        })
    }

    fn show(options: String, id: String) -> Result<String> {
        Ok(run_rendered(&options, |ws| api::show(ws, &id))?.1)
    }

    fn forget(options: String, id: String, purge: bool) -> Result<String> {
        Ok(run_rendered(&options, |ws| api::forget(ws, &id, purge))?.1)
    }

    fn forget_many(options: String, request: String) -> Result<String> {
        Ok(run_rendered(&options, |ws| api::forget_many(ws, &request))?.1)
    }
}

impl facts::Guest for Component {
    fn list(options: String, request: String) -> Result<String> {
        Ok(run_rendered(&options, |ws| api::list(ws, &request))?.1)
    }

    fn pin(options: String, id: String, pinned: bool) -> Result<String> {
        Ok(run(&options, |ws| api::pin(ws, &id, pinned))?.1)
    }

    fn add_fact(options: String, fact: String) -> Result<String> {
        Ok(run_rendered(&options, |ws| api::add_fact(ws, &fact))?.1)
    }

    fn restore(options: String, request: String) -> Result<String> {
        Ok(run(&options, |ws| api::restore(ws, &request))?.1)
    }

    fn share(options: String, request: String) -> Result<String> {
        Ok(run(&options, |ws| api::share(ws, &request))?.1)
    }

    fn curate(options: String, force: bool, cursor: Option<String>) -> Result<types::Step> {
        Ok(step(&options, cursor, |ws, job| api::curate(ws, job, force))?.1)
    }
}

impl inspection::Guest for Component {
    fn read_session(options: String, session: String, request: String) -> Result<String> {
        Ok(run(&options, |ws| api::read_session(ws, &session, &request))?.1)
    }

    fn documents(options: String, request: String) -> Result<String> {
        Ok(run(&options, |ws| api::documents(ws, &request))?.1)
    }

    fn statistics(options: String, request: String) -> Result<String> {
        report_for_anybody(&options, |ws| api::statistics(ws, &request))
    }
}

impl upkeep::Guest for Component {
    fn pause(options: String, paused: bool) -> Result<String> {
        Ok(run(&options, |ws| api::pause(ws, paused))?.1)
    }

    fn gc(options: String, request: String, cursor: Option<String>) -> Result<types::Step> {
        Ok(step(&options, cursor, |ws, job| api::gc(ws, job, &request))?.1)
    }
}

impl users::Guest for Component {
    fn list_users(options: String, request: String) -> Result<String> {
        report_for_anybody(&options, |ws| api::list_users(ws, &request))
    }

    fn erase_user(options: String, user: String) -> Result<String> {
        report_for_anybody(&options, |ws| api::erase_user(ws, &user))
    }

    fn maintain_all(options: String, cursor: Option<String>) -> Result<types::Step> {
        Ok(step(&options, cursor, api::maintain_all)?.1)
    }

    fn export_memory(options: String, request: String) -> Result<String> {
        Ok(run(&options, |ws| api::export_memory(ws, &request))?.1)
    }
}

impl tools::Guest for Component {
    fn list_tools(options: String) -> Result<String> {
        Ok(api::list_tools(&options)?.report())
    }

    fn call_tool(options: String, name: String, arguments: String) -> Result<String> {
        Ok(run(&options, |ws| api::call_tool(ws, &name, &arguments))?.1)
    }
}
