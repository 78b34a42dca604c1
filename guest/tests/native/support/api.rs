//! The exports as functions of a workspace, with their options and requests as JSON text.

use memwit_types::*;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

pub use crate::api::inspection::{documents, read_document};
pub use crate::api::memory_tool::memory_tool;
pub use crate::api::replay::backfill::step as backfill;
pub use crate::api::replay::step as replay;
pub use crate::api::status::status;
pub use crate::api::tools::call_tool;
pub use crate::api::users::{erase_user, maintain_all};
use crate::api::{self, Guest, frame};
pub use crate::base::error::{Error, Result};
use crate::base::host::Host;
use crate::jobs;
pub use crate::jobs::curate::step as curate;
pub use crate::jobs::flush::{
    list as list_flushes, read as read_flush, should_flush, step as flush, turn_done, turn_prompts,
};
pub use crate::jobs::init::init;
pub use crate::jobs::learn::{learn, read as read_agent};
pub use crate::jobs::maintain::step as maintain;
pub use crate::jobs::record::record;
pub use crate::jobs::remember::remember_many;
pub use crate::jobs::roll_up_log::step as compact;
pub use crate::jobs::summarise_sessions::step as compress;
pub use crate::memory::pause::pause;
pub use crate::recall::moment::context;
pub use crate::recall::show::show;
use crate::storage::call::{Job, Progress};
pub use crate::storage::workspace::Workspace;

/// Reads JSON text as a host would. Empty text stands for `{}`.
pub fn read<T: DeserializeOwned>(text: &str) -> Result<T> {
    let value = serde_json::from_str(if text.is_empty() { "{}" } else { text }).unwrap();
    Ok(json::read("request", value)?)
}

pub fn report((answer, step): &(impl Serialize, impl Clone + Into<Step>)) -> Value {
    json::report(answer, &step.clone().into().notices)
}

pub fn open<'h>(host: &'h dyn Host, options: &str) -> Result<Workspace<'h>> {
    Workspace::open(host, &read(options)?)
}

pub fn run<T>(
    host: &dyn Host,
    options: &str,
    export: impl FnOnce(&Workspace) -> Result<T>,
) -> Result<(T, Notices)> {
    frame::run(host, &read(options)?, export)
}

pub fn run_step<J: Job>(
    host: &dyn Host,
    options: &str,
    cursor: Option<&str>,
    step: impl FnOnce(&Workspace, &mut J) -> Result<Progress>,
) -> Result<(J::Outcome, Step)> {
    frame::run_step(host, &read(options)?, cursor, step)
}

pub fn doctor(host: &dyn Host, options: &str, fix: bool) -> Result<(Diagnosis, Notices)> {
    Guest(host).doctor(read(options)?, fix)
}

pub fn import_memory(
    host: &dyn Host,
    options: &str,
    dry_run: bool,
    feed: &Feed,
    cursor: Option<&str>,
) -> Result<(Imported, Step)> {
    api::import::step(host, &read(options)?, dry_run, feed, cursor)
}

pub fn list_tools(options: &str) -> Result<Tools> {
    api::tools::list_tools(&read(options)?)
}

/// `client` may end in `@` and a mark.
pub fn hook(
    ws: &Workspace,
    job: &mut api::hook::HookJob,
    client: &str,
    payload: &str,
    feed: &Feed,
) -> Result<Progress> {
    let (client, mark) = client
        .split_once('@')
        .map_or((client, None), |(client, mark)| (client, Some(mark)));
    api::hook::step(ws, job, client, mark, payload, feed)
}

pub fn compact_messages(
    ws: &Workspace,
    job: &mut api::compact_messages::MessagesJob,
    session: &str,
    messages: &str,
    request: &str,
) -> Result<Progress> {
    api::compact_messages::step(ws, job, session, messages, read(request)?)
}

pub fn gc(ws: &Workspace, job: &mut Collected, request: &str) -> Result<Progress> {
    jobs::collect_garbage::step(ws, job, read(request)?)
}

pub fn remember(
    ws: &Workspace,
    text: &str,
    source: Option<&str>,
    replaces: Option<&str>,
) -> Result<Remembered> {
    add_fact(
        ws,
        &serde_json::json!({"text": text, "source": source, "replaces": replaces}).to_string(),
    )
}

pub fn add_fact(ws: &Workspace, fact: &str) -> Result<Remembered> {
    jobs::remember::remember(ws, read(fact)?)
}

pub fn forget(ws: &Workspace, id: &str, purge: bool) -> Result<Forgotten> {
    forget_many(
        ws,
        &serde_json::json!({"ids": [id], "purge": purge}).to_string(),
    )
}

pub fn forget_many(ws: &Workspace, request: &str) -> Result<Forgotten> {
    jobs::forget::forget(ws, read(request)?)
}

pub fn restore(ws: &Workspace, request: &str) -> Result<Restored> {
    jobs::forget::restore(ws, read(request)?)
}

pub fn pin(ws: &Workspace, ids: &str, pinned: bool) -> Result<Pinned> {
    jobs::remember::pin(
        ws,
        &Vec::from_iter(ids.split_whitespace().map(str::to_owned)),
        pinned,
    )
}

pub fn share(ws: &Workspace, request: &str) -> Result<Shared> {
    api::share::share(ws, read(request)?)
}

/// One step, however much of the index is left to build.
pub fn recall(ws: &Workspace, query: &str, request: &str) -> Result<Found> {
    Ok(crate::recall::search::recall(ws, query, read(request)?)?.0)
}

pub fn list(ws: &Workspace, request: &str) -> Result<Listing> {
    crate::recall::list::list(ws, read(request)?)
}

pub fn record_commits(ws: &Workspace, commits: &[u8], request: &str) -> Result<CommitsRecorded> {
    jobs::record_commits::record_commits(ws, commits, read(request)?)
}

pub fn read_session(ws: &Workspace, session: &str, request: &str) -> Result<SessionPage> {
    api::inspection::read_session(ws, session, read(request)?)
}

pub fn statistics(ws: &Workspace, request: &str) -> Result<Statistics> {
    api::inspection::statistics(ws, read(request)?)
}

pub fn list_users(ws: &Workspace, request: &str) -> Result<Users> {
    api::users::list_users(ws, read(request)?)
}

pub fn export_memory(ws: &Workspace, request: &str) -> Result<Exported> {
    api::export::export_memory(ws, read(request)?)
}
