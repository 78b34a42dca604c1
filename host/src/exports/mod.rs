//! Every export as a method. The WIT says what each does.

mod by_name;
mod call;

use std::path::Path;

use memwit_types::{self as types, Commits, Events, Exports, Memories};
use serde_json::Value;

use crate::answers::*;
use crate::requests::*;
use crate::source::Importable;
use crate::{Memwit, Report, Result, Source, TokenUsage};

fn owned(text: Option<&str>) -> Option<String> {
    text.map(str::to_owned)
}

impl Memwit {
    /// Creates whatever is missing of a new workspace. Safe to repeat.
    pub fn init(&self) -> Result<Initialised> {
        self.once(|call, options| call.init(options))
    }

    /// The workspace's state, and the model's spend.
    pub fn status(&self) -> Result<Status> {
        self.once(|call, options| call.status(options))
    }

    /// Finds damage; with `fix`, repairs it and keeps a copy of what it sets aside.
    pub fn doctor(&self, fix: bool) -> Result<Diagnosis> {
        self.once(|call, options| call.doctor(options, fix))
    }

    /// Does all that is due and may need the model: silent turns, summaries and curation.
    pub fn maintain(&self) -> Result<Maintained> {
        self.job(|call, options, cursor| call.maintain(options, cursor))
    }

    /// Takes in other tools' memory from a folder, creating the workspace if need be.
    pub fn import_memory(&self, folder: impl AsRef<Path>, dry_run: bool) -> Result<Imported> {
        let found = Importable::find(folder.as_ref())?;
        let mut imported = self.fed(&found.sources, |call, options, feed, cursor| {
            call.import_memory(options, dry_run, feed, cursor)
        })?;
        for warning in found.warnings {
            imported.report.warn(warning);
        }
        Ok(imported)
    }

    /// Appends events, given as JSON lines or one JSON array. If any is malformed, none is stored.
    pub fn record(&self, session: &str, events: impl Into<Vec<u8>>) -> Result<Receipt> {
        self.once(|call, options| call.record(options, session.into(), Events::Json(events.into())))
    }

    /// Appends events. If any is malformed, none is stored.
    pub fn record_events(
        &self,
        session: &str,
        events: Vec<types::SessionEvent>,
    ) -> Result<Receipt> {
        self.once(|call, options| call.record(options, session.into(), Events::Typed(events)))
    }

    /// Runs an events file or an agent's transcript through the whole loop, creating the workspace
    /// if need be. `session` overrides the session that the file names.
    pub fn replay(&self, source: Source, session: Option<&str>) -> Result<Replayed> {
        self.fed(&[source], |call, options, feed, cursor| {
            call.replay(options, owned(session), feed, cursor)
        })
    }

    /// Replays past transcripts of this project, each once. Give them oldest first.
    pub fn backfill(&self, transcripts: &[Source], dry_run: bool) -> Result<Backfilled> {
        self.fed(transcripts, |call, options, feed, cursor| {
            call.backfill(options, dry_run, feed, cursor)
        })
    }

    /// Makes cards of commits, given newest first as JSON lines or one array of [`types::Commit`].
    pub fn record_commits(
        &self,
        commits: impl Into<Vec<u8>>,
        request: &CommitsRequest,
    ) -> Result<CommitsRecorded> {
        let request = request.typed("request")?;
        self.once(|call, options| {
            call.record_commits(options, Commits::Json(commits.into()), request)
        })
    }

    /// Handles one hook call of a client, such as `claude-code`. The component may read the transcript
    /// that the payload names, so take payloads from the client alone.
    pub fn hook(&self, client: &str, payload: &str) -> Result<Hooked> {
        self.marked_hook(client, None, payload)
    }

    /// The same, for a client that runs the hooks of several settings. `mark` names those that ran this
    /// one, and an event that arrives under two marks is answered once.
    pub fn marked_hook(&self, client: &str, mark: Option<&str>, payload: &str) -> Result<Hooked> {
        // The component says what is wrong with a payload.
        let fields: Value =
            serde_json::from_str(payload.trim_start_matches('\u{feff}')).unwrap_or_default();
        let key = "transcript_path";
        let transcript = fields[key]
            .as_str()
            .and_then(|path| Some(Source::file(path).ok()?.named(key)));
        self.fed(transcript.as_slice(), |call, options, feed, cursor| {
            call.hook(
                options,
                client.into(),
                owned(mark),
                payload.into(),
                feed,
                cursor,
            )
        })
    }

    /// Asks the flush policy.
    pub fn should_flush(&self, session: &str, usage: Option<TokenUsage>) -> Result<Verdict> {
        self.once(|call, options| call.should_flush(options, session.into(), usage))
    }

    /// Writes the snapshot and, if there is a model, runs the silent turn.
    pub fn flush(&self, session: &str, tokens: Option<i64>) -> Result<Flushed> {
        self.job(|call, options, cursor| call.flush(options, session.into(), tokens, cursor))
    }

    /// The silent turn's prompts, for a program that runs it in its own agent loop.
    pub fn turn_prompts(&self, session: &str) -> Result<Prompts> {
        self.once(|call, options| call.turn_prompts(options, session.into()))
    }

    /// Ends such a turn. `reply` is the agent's answer; `None` if it wrote the notes file itself.
    pub fn turn_done(
        &self,
        session: &str,
        tokens: Option<i64>,
        reply: Option<&str>,
    ) -> Result<Turn> {
        self.once(|call, options| call.turn_done(options, session.into(), tokens, owned(reply)))
    }

    /// The newest snapshots.
    pub fn list_flushes(&self) -> Result<Snapshots> {
        self.once(|call, options| call.list_flushes(options))
    }

    /// One snapshot by name; the newest if none is given.
    pub fn read_flush(&self, name: Option<&str>) -> Result<Document> {
        self.once(|call, options| call.read_flush(options, owned(name)))
    }

    /// Adds an item to an agent's memory, at the top of its section.
    pub fn learn(
        &self,
        agent: &str,
        text: &str,
        placement: Option<Placement<'_>>,
    ) -> Result<Learned> {
        self.once(|call, options| {
            call.learn(
                options,
                agent.into(),
                text.into(),
                placement.map(Into::into),
            )
        })
    }

    /// An agent's file, created on first use.
    pub fn read_agent(&self, agent: &str) -> Result<Document> {
        self.once(|call, options| call.read_agent(options, agent.into()))
    }

    /// Records a JSON array of chat messages, and returns as `messages` a list that fits the
    /// budget.
    pub fn compact_messages(
        &self,
        session: &str,
        messages: &Value,
        request: &MessagesRequest,
    ) -> Result<MessagesCompacted> {
        let request = request.typed("request")?;
        self.job(|call, options, cursor| {
            call.compact_messages(
                options,
                session.into(),
                messages.to_string(),
                request.clone(),
                cursor,
            )
        })
    }

    /// Summarises what is waiting. `force` overrides the cooldown and the back-off after failures.
    pub fn compress(&self, force: bool) -> Result<Compressed> {
        self.job(|call, options, cursor| call.compress(options, force, cursor))
    }

    /// Rolls the log's summary forward. `force` overrides the back-off after failures.
    pub fn compact(&self, force: bool) -> Result<Compacted> {
        self.job(|call, options, cursor| call.compact(options, force, cursor))
    }

    /// What the next prompt should carry.
    pub fn context(&self, request: &ContextRequest) -> Result<Briefing> {
        self.once(|call, options| call.context(options, request.typed("request")?))
    }

    /// Searches everything, best first. The query is plain text.
    pub fn recall(&self, query: &str, request: &RecallRequest) -> Result<Found> {
        let request = request.typed("request")?;
        self.job(|call, options, cursor| {
            call.recall(options, query.into(), request.clone(), cursor)
        })
    }

    /// One item in full, with what surrounds it.
    pub fn show(&self, id: &str) -> Result<Item> {
        self.once(|call, options| call.show(options, id.into()))
    }

    /// Appends a fact to the log. `replaces` is the ID of an item that it supersedes.
    pub fn remember(
        &self,
        text: &str,
        source: Option<&str>,
        replaces: Option<&str>,
    ) -> Result<Remembered> {
        let fact = types::NewFact {
            text: text.to_owned(),
            source: owned(source),
            replaces: owned(replaces),
            ..types::NewFact::default()
        };
        self.once(|call, options| call.remember(options, fact))
    }

    /// Works like [`remember`](Self::remember), for a fact with tags or an expiry, or a private one.
    pub fn add_fact(&self, fact: &NewFact) -> Result<Remembered> {
        self.once(|call, options| call.remember(options, fact.typed("request")?))
    }

    /// Appends many: JSON lines or one array of [`types::Memory`].
    pub fn remember_many(&self, memories: impl Into<Vec<u8>>) -> Result<RememberedMany> {
        self.once(|call, options| call.remember_many(options, Memories::Json(memories.into())))
    }

    /// Lists the facts in force, or the sessions' cards, newest first.
    pub fn list(&self, request: &ListRequest) -> Result<Listing> {
        self.once(|call, options| call.list(options, request.typed("request")?))
    }

    /// Pins facts, so that they never drop out of context, or unpins them. `ids` has spaces between them.
    pub fn pin(&self, ids: &str, pinned: bool) -> Result<Pinned> {
        let ids = ids.split_whitespace().map(str::to_owned).collect();
        self.once(|call, options| call.pin(options, ids, pinned))
    }

    /// Writes private items to the log that git takes, without their quotes and sessions.
    pub fn share(&self, request: &ShareRequest) -> Result<Shared> {
        self.once(|call, options| call.share(options, request.typed("request")?))
    }

    /// Takes an item out of memory. `purge` also erases its text from every file.
    pub fn forget(&self, id: &str, purge: bool) -> Result<Forgotten> {
        self.forget_many(&ForgetRequest::new().ids(&[id]).purge(purge))
    }

    /// Takes many items, whole sessions or a literal value out of memory, or tells what that would
    /// change.
    pub fn forget_many(&self, request: &ForgetRequest) -> Result<Forgotten> {
        self.once(|call, options| call.forget(options, request.typed("request")?))
    }

    /// Undoes a plain [`forget`](Self::forget) of facts or notes.
    pub fn restore(&self, ids: &[&str]) -> Result<Restored> {
        self.once(|call, options| {
            call.restore(options, RestoreRequest::new().ids(ids).typed("request")?)
        })
    }

    /// Asks the model to turn every waiting session into facts. `force` overrides the back-off.
    pub fn curate(&self, force: bool) -> Result<Curated> {
        self.job(|call, options, cursor| call.curate(options, force, cursor))
    }

    /// Reads one page of a session's events back.
    pub fn read_session(&self, session: &str, request: &SessionRequest) -> Result<SessionPage> {
        self.once(|call, options| {
            call.read_session(options, session.into(), request.typed("request")?)
        })
    }

    /// Lists the notes, agents' files and summaries as [`Documents`], or reads the one at `path` as a
    /// [`DocumentWithItems`].
    pub fn documents(&self, path: Option<&str>) -> Result<Report> {
        Ok(match path {
            None => self.once(|call, options| call.documents(options))?.report,
            Some(path) => {
                self.once(|call, options| call.read_document(options, path.into()))?
                    .report
            }
        })
    }

    /// Counts what the memory holds, and what happened on each of the last `days` (30).
    pub fn statistics(&self, days: Option<u32>) -> Result<Statistics> {
        self.once(|call, options| call.statistics(options, types::StatisticsRequest { days }))
    }

    /// Pauses recording, or resumes it.
    pub fn pause(&self, paused: bool) -> Result<Paused> {
        self.once(|call, options| call.pause(options, paused))
    }

    /// Removes old sessions, and never a fact.
    pub fn gc(&self, request: &GcRequest) -> Result<Collected> {
        let request = request.typed("request")?;
        self.job(|call, options, cursor| call.gc(options, request, cursor))
    }

    /// One page of the users of whom anything is stored.
    pub fn list_users(&self, request: &PageRequest) -> Result<Users> {
        self.once(|call, options| call.list_users(options, request.typed("request")?))
    }

    /// Removes all of a user's files, once their model jobs have ended.
    pub fn erase_user(&self, user: &str) -> Result<Erased> {
        self.once(|call, options| call.erase_user(options, user.into()))
    }

    /// Runs [`maintain`](Self::maintain) for shared memory, and for each user who has work due.
    pub fn maintain_all(&self) -> Result<MaintainedAll> {
        self.job(|call, options, cursor| call.maintain_all(options, cursor))
    }

    /// One page of all that the caller's scope holds.
    pub fn export_memory(&self, request: &PageRequest) -> Result<Exported> {
        self.once(|call, options| call.export_memory(options, request.typed("request")?))
    }

    /// Describes the tools for a model, with their JSON Schemas.
    pub fn list_tools(&self) -> Result<Tools> {
        self.once(|call, options| call.list_tools(options))
    }

    /// Runs the tool that a model asked for.
    pub fn call_tool(&self, name: &str, arguments: &Value) -> Result<ToolResult> {
        let arguments = match arguments {
            Value::Null => None,
            // OpenAI gives them as JSON text.
            Value::String(json) => Some(json.clone()),
            object => Some(object.to_string()),
        };
        self.once(|call, options| call.call_tool(options, name.into(), arguments))
    }
}
