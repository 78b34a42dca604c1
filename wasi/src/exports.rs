//! Each export by its name in the WIT. A long job runs to its end.

use memwit_guest::api::{self, Answer, Error, ErrorKind, Feed, Placement, Result, Step};
use memwit_guest::host::Host;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::arguments::Arguments;
use crate::host::Imports;
use crate::settings::Settings;
use crate::sources::Source;

pub fn call(settings: &Settings, export: &str, arguments: Map<String, Value>) -> Result<Value> {
    let mut arguments = Arguments::new(arguments);
    let mut options = settings.options.clone();
    options.extend(arguments.optional::<Map<String, Value>>("options")?);
    let options = Value::Object(options);
    let imports = match (export, &settings.meaning_dir) {
        ("list-tools", _) => Imports::of_folder(settings, &settings.dir),
        ("install-meaning", Some(dir)) => Imports::of_folder(settings, dir),
        ("install-meaning", None) => {
            return Err(Error::input(
                "the model needs a folder; start the command with --meaning-dir",
            ));
        }
        _ => Imports::of_workspace(settings, options["user"].as_str()).map_err(|failure| {
            let dir = settings.dir.display();
            Error::new(
                ErrorKind::Storage,
                format!("cannot use {dir}: {}", failure.message),
            )
        })?,
    };
    dispatch(&imports, &options.to_string(), export, arguments)
}

#[expect(
    clippy::too_many_lines,
    reason = "it is a table with an arm for each export"
)]
fn dispatch(host: &dyn Host, options: &str, export: &str, mut given: Arguments) -> Result<Value> {
    /// Reads each argument in the named way, and then makes the call.
    macro_rules! with {
        ($($name:ident: $how:ident),* => $call:expr) => {{
            $(let $name = given.$how(stringify!($name))?;)*
            given.finish(export)?;
            $call
        }};
    }
    macro_rules! run {
        ($($name:ident: $how:ident),* => $body:expr) => {
            with!($($name: $how),* => report(api::run(host, options, $body)))
        };
    }
    macro_rules! run_for_anybody {
        ($($name:ident: $how:ident),* => $body:expr) => {
            with!($($name: $how),* => report(api::run_for_anybody(host, options, $body)))
        };
    }
    macro_rules! job {
        ($($name:ident: $how:ident),* => $body:expr) => {
            with!($($name: $how),* => drive(Vec::new(), |_, cursor| api::run_step(host, options, cursor, $body)))
        };
    }
    macro_rules! fed_job {
        ($($name:ident: $how:ident),* => |$feed:ident| $body:expr) => {
            with!($($name: $how,)* sources: optional => drive(sources, |$feed, cursor| {
                api::run_step(host, options, cursor, $body)
            }))
        };
    }

    match export {
        "init" => run_for_anybody!(=> api::init),
        "status" => run_for_anybody!(=> api::status),
        "doctor" => with!(fix: optional => report(api::doctor(host, options, fix))),
        "maintain" => job!(=> api::maintain),
        "import-memory" => {
            with!(dry_run: optional, sources: optional => drive(sources, |feed, cursor| {
                api::import_memory(host, options, dry_run, feed, cursor)
            }))
        }
        "install-meaning" => {
            fed_job!(dry_run: optional => |feed| |ws, job| api::install_meaning(ws, job, dry_run, feed))
        }
        "record" => {
            with!(session: text, events: json => report(api::run_recording(host, options, |ws| {
                api::record(ws, &session, events.as_bytes())
            })))
        }
        "replay" => {
            fed_job!(session: maybe_text => |feed| |ws, job| api::replay(ws, job, session.as_deref(), feed))
        }
        "backfill" => {
            fed_job!(dry_run: optional => |feed| |ws, job| api::backfill(ws, job, dry_run, feed))
        }
        "record-commits" => {
            run!(commits: json, request: object => |ws| api::record_commits(ws, commits.as_bytes(), &request))
        }
        "hook" => {
            fed_job!(client: text, payload: json => |feed| |ws, job| api::hook(ws, job, &client, &payload, feed))
        }
        "should-flush" => {
            run!(session: text, usage: optional => |ws| api::should_flush(ws, &session, usage))
        }
        "flush" => {
            job!(session: text, tokens: optional => |ws, job| api::flush(ws, job, &session, tokens))
        }
        "turn-prompts" => run!(session: text => |ws| api::turn_prompts(ws, &session)),
        "turn-done" => run!(session: text, tokens: optional, reply: maybe_text => |ws| {
            api::turn_done(ws, &session, tokens, reply.as_deref())
        }),
        "list-flushes" => run!(=> api::list_flushes),
        "read-flush" => run!(name: maybe_text => |ws| api::read_flush(ws, name.as_deref())),
        "learn" => run!(agent: text, text: text, placement: optional => |ws| {
            api::learn(ws, &agent, &text, Option::map(placement, Place::placement))
        }),
        "read-agent" => run!(agent: text => |ws| api::read_agent(ws, &agent)),
        "compress" => job!(force: optional => |ws, job| api::compress(ws, job, force)),
        "remember" => run!(text: text, source: maybe_text, replaces: maybe_text => |ws| {
            api::remember(ws, &text, source.as_deref(), replaces.as_deref())
        }),
        "remember-many" => run!(memories: json => |ws| api::remember_many(ws, memories.as_bytes())),
        "compact" => job!(force: optional => |ws, job| api::compact(ws, job, force)),
        "compact-messages" => job!(session: text, messages: json, request: object => |ws, job| {
            api::compact_messages(ws, job, &session, &messages, &request)
        }),
        "context" => {
            run!(request: object => |ws| api::context(ws, &api::json_argument("request", &request)?))
        }
        "recall" => with!(query: text, request: object => loop {
            // Each such call builds more of a very large index.
            let found = api::run(host, options, |ws| api::recall(ws, &query, &request))?;
            if !found.value.indexing {
                break report(Ok(found));
            }
        }),
        "show" => run!(id: text => |ws| api::show(ws, &id)),
        "forget" => run!(id: text, purge: optional => |ws| api::forget(ws, &id, purge)),
        "forget-many" => run!(request: object => |ws| api::forget_many(ws, &request)),
        "list" => run!(request: object => |ws| api::list(ws, &request)),
        "pin" => run!(id: text, pinned: optional => |ws| api::pin(ws, &id, pinned)),
        "share" => run!(request: object => |ws| api::share(ws, &request)),
        "add-fact" => run!(fact: json => |ws| api::add_fact(ws, &fact)),
        "restore" => run!(request: object => |ws| api::restore(ws, &request)),
        "curate" => job!(force: optional => |ws, job| api::curate(ws, job, force)),
        "read-session" => {
            run!(session: text, request: object => |ws| api::read_session(ws, &session, &request))
        }
        "documents" => run!(request: object => |ws| api::documents(ws, &request)),
        "statistics" => run_for_anybody!(request: object => |ws| api::statistics(ws, &request)),
        "pause" => run!(paused: optional => |ws| api::pause(ws, paused)),
        "gc" => job!(request: object => |ws, job| api::gc(ws, job, &request)),
        "list-users" => run_for_anybody!(request: object => |ws| api::list_users(ws, &request)),
        "erase-user" => run_for_anybody!(user: text => |ws| api::erase_user(ws, &user)),
        "maintain-all" => job!(=> api::maintain_all),
        "export-memory" => run!(request: object => |ws| api::export_memory(ws, &request)),
        "list-tools" => with!(=> report(api::list_tools(options))),
        "call-tool" => {
            run!(name: text, arguments: object => |ws| api::call_tool(ws, &name, &arguments))
        }
        _ => Err(Error::input(format!(
            "there is no export `{export}`; wit/exports.wit lists them"
        ))),
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Place {
    #[serde(alias = "learning_type")]
    LearningType(String),
    Section(String),
}

impl Place {
    fn placement(self) -> Placement {
        match self {
            Self::LearningType(name) => Placement::Type(name),
            Self::Section(name) => Placement::Section(name),
        }
    }
}

fn report(answer: Result<Answer<impl Serialize>>) -> Result<Value> {
    serde_json::to_value(answer?).map_err(|error| Error::new(ErrorKind::Other, error.to_string()))
}

fn drive<T: Serialize>(
    sources: Vec<Source>,
    step: impl Fn(&Feed, Option<&str>) -> Result<Step<T>>,
) -> Result<Value> {
    let mut feed = Feed {
        sources: sources
            .iter()
            .map(Source::describe)
            .collect::<Result<_>>()?,
        pieces: Vec::new(),
    };
    let mut done = step(&feed, None)?;
    while let Some(cursor) = &done.cursor {
        let wants = done.progress.wants.iter();
        let pieces = wants.map(|span| sources[span.source as usize].read(*span));
        feed.pieces = pieces.collect::<Result<_>>()?;
        done = step(&feed, Some(cursor))?;
    }
    report(Ok(done.answer))
}
