//! Each export: the job that does it, and the frame in which it runs.

use memwit_types::*;
use serde::Serialize;

use super::render::Render;
use super::{
    compact_messages, doctor, export, frame, hook, import, inspection, replay, share, status,
    tools, users,
};
use crate::base::error::{Error, Result};
use crate::base::host::Host;
use crate::base::json::to_json;
use crate::jobs::{
    collect_garbage, curate, flush, forget, init, install_meaning, learn, maintain, record,
    record_commits, remember, roll_up_log, summarise_sessions,
};
use crate::memory::pause;
use crate::recall::{list, moment, search, show};
use crate::storage::call::{Job, Progress};
use crate::storage::workspace::Workspace;

type Answer<T> = Result<(T, Notices)>;
type Stepped<T> = Result<(T, Step)>;

/// The component's exports, on this host's imports.
pub struct Guest<'h>(pub &'h dyn Host);

impl Guest<'_> {
    fn run<T>(&self, options: &Options, export: impl FnOnce(&Workspace) -> Result<T>) -> Answer<T> {
        frame::run(self.0, options, export)
    }

    fn rendered<T: Render>(
        &self,
        options: &Options,
        export: impl FnOnce(&Workspace) -> Result<T>,
    ) -> Answer<T> {
        let (answer, mut notices) = self.run(options, export)?;
        notices.rendered = options.rendered.then(|| answer.render());
        Ok((answer, notices))
    }

    fn step<J: Job>(
        &self,
        options: &Options,
        cursor: Option<String>,
        step: impl FnOnce(&Workspace, &mut J) -> Result<Progress>,
    ) -> Stepped<J::Outcome> {
        frame::run_step(self.0, options, cursor.as_deref(), step)
    }
}

/// Typed input goes the way of a file's, so that it meets the same checks.
fn lines<T: Serialize>(items: &[T]) -> Vec<u8> {
    let lines = items.iter().map(|item| to_json(item) + "\n");
    lines.collect::<String>().into_bytes()
}

impl Exports for Guest<'_> {
    type Error = Error;

    fn should_flush(
        &self,
        options: Options,
        session: String,
        usage: Option<TokenUsage>,
    ) -> Answer<Verdict> {
        self.run(&options, |ws| flush::should_flush(ws, &session, usage))
    }

    fn flush(
        &self,
        options: Options,
        session: String,
        tokens: Option<i64>,
        cursor: Option<String>,
    ) -> Stepped<Flushed> {
        self.step(&options, cursor, |ws, job| {
            flush::step(ws, job, &session, tokens)
        })
    }

    fn turn_prompts(&self, options: Options, session: String) -> Answer<Prompts> {
        self.run(&options, |ws| flush::turn_prompts(ws, &session))
    }

    fn turn_done(
        &self,
        options: Options,
        session: String,
        tokens: Option<i64>,
        reply: Option<String>,
    ) -> Answer<Turn> {
        self.run(&options, |ws| {
            flush::turn_done(ws, &session, tokens, reply.as_deref())
        })
    }

    fn list_flushes(&self, options: Options) -> Answer<Snapshots> {
        self.run(&options, flush::list)
    }

    fn read_flush(&self, options: Options, name: Option<String>) -> Answer<Document> {
        self.run(&options, |ws| flush::read(ws, name.as_deref()))
    }

    fn learn(
        &self,
        options: Options,
        agent: String,
        text: String,
        placement: Option<Placement>,
    ) -> Answer<Learned> {
        self.rendered(&options, |ws| learn::learn(ws, &agent, &text, placement))
    }

    fn read_agent(&self, options: Options, agent: String) -> Answer<Document> {
        self.run(&options, |ws| learn::read(ws, &agent))
    }

    fn compact_messages(
        &self,
        options: Options,
        session: String,
        messages: String,
        request: MessagesRequest,
        cursor: Option<String>,
    ) -> Stepped<MessagesCompacted> {
        self.step(&options, cursor, |ws, job| {
            compact_messages::step(ws, job, &session, &messages, request)
        })
    }

    fn compress(
        &self,
        options: Options,
        force: bool,
        cursor: Option<String>,
    ) -> Stepped<Compressed> {
        self.step(&options, cursor, |ws, job| {
            summarise_sessions::step(ws, job, force)
        })
    }

    fn compact(&self, options: Options, force: bool, cursor: Option<String>) -> Stepped<Compacted> {
        self.step(&options, cursor, |ws, job| {
            roll_up_log::step(ws, job, force)
        })
    }

    fn record(&self, options: Options, session: String, events: Events) -> Answer<Receipt> {
        let events = match events {
            Events::Typed(events) => lines(&events),
            Events::Json(bytes) => bytes,
        };
        frame::run_recording(self.0, &options, |ws| record::record(ws, &session, &events))
    }

    fn replay(
        &self,
        options: Options,
        session: Option<String>,
        feed: Feed,
        cursor: Option<String>,
    ) -> Stepped<Replayed> {
        self.step(&options, cursor, |ws, job| {
            replay::step(ws, job, session.as_deref(), &feed)
        })
    }

    fn backfill(
        &self,
        options: Options,
        dry_run: bool,
        feed: Feed,
        cursor: Option<String>,
    ) -> Stepped<Backfilled> {
        self.step(&options, cursor, |ws, job| {
            replay::backfill::step(ws, job, dry_run, &feed)
        })
    }

    fn record_commits(
        &self,
        options: Options,
        commits: Commits,
        request: CommitsRequest,
    ) -> Answer<CommitsRecorded> {
        let commits = match commits {
            Commits::Typed(commits) => lines(&commits),
            Commits::Json(bytes) => bytes,
        };
        self.run(&options, |ws| {
            record_commits::record_commits(ws, &commits, request)
        })
    }

    fn hook(
        &self,
        options: Options,
        client: String,
        mark: Option<String>,
        payload: String,
        feed: Feed,
        cursor: Option<String>,
    ) -> Stepped<Hooked> {
        self.step(&options, cursor, |ws, job| {
            hook::step(ws, job, &client, mark.as_deref(), &payload, &feed)
        })
    }

    fn context(&self, options: Options, request: ContextRequest) -> Answer<Briefing> {
        self.run(&options, |ws| match request.moment {
            None if request.for_client => hook::preview(ws, request),
            _ => moment::context(ws, &request),
        })
    }

    /// The index holds all its progress, and the last step's answer is the whole one.
    fn recall(
        &self,
        options: Options,
        query: String,
        request: RecallRequest,
        _cursor: Option<String>,
    ) -> Stepped<Found> {
        let mut is_behind = false;
        let (found, notices) = self.rendered(&options, |ws| {
            let found;
            (found, is_behind) = search::recall(ws, &query, request)?;
            Ok(found)
        })?;
        let step = Step {
            cursor: is_behind.then(|| "indexing".to_owned()),
            ..notices.into()
        };
        Ok((found, step))
    }

    fn show(&self, options: Options, id: String) -> Answer<Item> {
        self.rendered(&options, |ws| show::show(ws, &id))
    }

    fn remember(&self, options: Options, request: NewFact) -> Answer<Remembered> {
        self.rendered(&options, |ws| remember::remember(ws, request))
    }

    fn remember_many(&self, options: Options, memories: Memories) -> Answer<RememberedMany> {
        let memories = match memories {
            Memories::Typed(memories) => lines(&memories),
            Memories::Json(bytes) => bytes,
        };
        self.run(&options, |ws| remember::remember_many(ws, &memories))
    }

    fn list(&self, options: Options, request: ListRequest) -> Answer<Listing> {
        self.rendered(&options, |ws| list::list(ws, request))
    }

    fn pin(&self, options: Options, ids: Vec<String>, pinned: bool) -> Answer<Pinned> {
        self.run(&options, |ws| remember::pin(ws, &ids, pinned))
    }

    fn share(&self, options: Options, request: ShareRequest) -> Answer<Shared> {
        self.run(&options, |ws| share::share(ws, request))
    }

    fn forget(&self, options: Options, request: ForgetRequest) -> Answer<Forgotten> {
        self.rendered(&options, |ws| forget::forget(ws, request))
    }

    fn restore(&self, options: Options, request: RestoreRequest) -> Answer<Restored> {
        self.run(&options, |ws| forget::restore(ws, request))
    }

    fn curate(&self, options: Options, force: bool, cursor: Option<String>) -> Stepped<Curated> {
        self.step(&options, cursor, |ws, job| curate::step(ws, job, force))
    }

    fn read_session(
        &self,
        options: Options,
        session: String,
        request: SessionRequest,
    ) -> Answer<SessionPage> {
        self.run(&options, |ws| {
            inspection::read_session(ws, &session, request)
        })
    }

    fn documents(&self, options: Options) -> Answer<Documents> {
        self.run(&options, inspection::documents)
    }

    fn read_document(&self, options: Options, path: String) -> Answer<DocumentWithItems> {
        self.run(&options, |ws| inspection::read_document(ws, path))
    }

    fn statistics(&self, options: Options, request: StatisticsRequest) -> Answer<Statistics> {
        frame::run_for_anybody(self.0, &options, |ws| inspection::statistics(ws, request))
    }

    fn pause(&self, options: Options, paused: bool) -> Answer<Paused> {
        self.run(&options, |ws| pause::pause(ws, paused))
    }

    fn gc(
        &self,
        options: Options,
        request: GcRequest,
        cursor: Option<String>,
    ) -> Stepped<Collected> {
        self.step(&options, cursor, |ws, job| {
            collect_garbage::step(ws, job, request)
        })
    }

    fn init(&self, options: Options) -> Answer<Initialised> {
        frame::run_for_anybody(self.0, &options, init::init)
    }

    fn status(&self, options: Options) -> Answer<Status> {
        frame::run_for_anybody(self.0, &options, status::status)
    }

    fn doctor(&self, options: Options, fix: bool) -> Answer<Diagnosis> {
        doctor::doctor(self.0, &options, fix)
    }

    fn maintain(&self, options: Options, cursor: Option<String>) -> Stepped<Maintained> {
        self.step(&options, cursor, maintain::step)
    }

    fn import_memory(
        &self,
        options: Options,
        dry_run: bool,
        feed: Feed,
        cursor: Option<String>,
    ) -> Stepped<Imported> {
        import::step(self.0, &options, dry_run, &feed, cursor.as_deref())
    }

    fn install_meaning(
        &self,
        options: Options,
        dry_run: bool,
        feed: Feed,
        cursor: Option<String>,
    ) -> Stepped<MeaningInstalled> {
        self.step(&options, cursor, |ws, job| {
            install_meaning::step(ws, job, dry_run, &feed)
        })
    }

    fn list_users(&self, options: Options, request: PageRequest) -> Answer<Users> {
        frame::run_for_anybody(self.0, &options, |ws| users::list_users(ws, request))
    }

    fn erase_user(&self, options: Options, user: String) -> Answer<Erased> {
        frame::run_for_anybody(self.0, &options, |ws| users::erase_user(ws, &user))
    }

    fn maintain_all(&self, options: Options, cursor: Option<String>) -> Stepped<MaintainedAll> {
        self.step(&options, cursor, users::maintain_all)
    }

    fn export_memory(&self, options: Options, request: PageRequest) -> Answer<Exported> {
        self.run(&options, |ws| export::export_memory(ws, request))
    }

    fn list_tools(&self, options: Options) -> Answer<Tools> {
        Ok((tools::list_tools(&options)?, Notices::default()))
    }

    fn call_tool(
        &self,
        options: Options,
        name: String,
        arguments: Option<String>,
    ) -> Answer<ToolResult> {
        self.run(&options, |ws| {
            tools::call_tool(ws, &name, &arguments.unwrap_or_default())
        })
    }
}
