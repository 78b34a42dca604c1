//! Every export as a method. `wit/exports.wit` says what each does and what its report holds.

mod calling;
mod tools;
mod upkeep;

use std::path::Path;

use serde_json::Value;

use crate::answers::*;
use crate::runtime::Usage;
use crate::runtime::bindings::{
    agent_memory, compaction, memory_flush, recording, retrieval, types,
};
use crate::source::Importable;
use crate::{
    CommitsRequest, ContextRequest, ForgetRequest, ListRequest, Memwit, MessagesRequest, NewFact,
    Placement, RecallRequest, Report, Result, ShareRequest, Source, TokenUsage,
};

impl Memwit {
    /// Creates whatever is missing of a new workspace. Safe to repeat.
    pub fn init(&self) -> Result<Report> {
        self.report(("workspace", "init"), (self.caller(),))
    }

    /// Gives the workspace's state, and the model's spend.
    pub fn status(&self) -> Result<Report> {
        self.report(("workspace", "status"), (self.caller(),))
    }

    /// Finds damage; with `fix`, repairs it and keeps a copy of what it sets aside.
    pub fn doctor(&self, fix: bool) -> Result<Report> {
        self.report(("workspace", "doctor"), (self.caller(), fix))
    }

    /// Does all that is due and may need the model: silent turns, compression, curation,
    /// compaction.
    pub fn maintain(&self) -> Result<Report> {
        let job = self.drive::<types::Step>(&[], |usage, _, cursor| {
            self.step(usage, ("workspace", "maintain"), (self.caller(), cursor))
        });
        Ok(job?.1)
    }

    /// Takes in other tools' memory from a folder, creating the workspace if need be.
    pub fn import_memory(&self, folder: impl AsRef<Path>, dry_run: bool) -> Result<Report> {
        let found = Importable::find(folder.as_ref())?;
        let mut report = self.import_sources(&found.sources, dry_run)?;
        found
            .warnings
            .into_iter()
            .for_each(|warning| report.warn(warning));
        Ok(report)
    }

    pub(crate) fn import_sources(&self, sources: &[Source], dry_run: bool) -> Result<Report> {
        let job = self.drive::<types::Step>(sources, |usage, feed, cursor| {
            self.step(
                usage,
                ("workspace", "import-memory"),
                (self.caller(), dry_run, feed, cursor),
            )
        });
        Ok(job?.1)
    }

    /// Appends events, given as JSON lines or one JSON array. If any is malformed, none is stored.
    pub fn record(&self, session: &str, events: impl Into<Vec<u8>>) -> Result<Receipt> {
        let recording::Receipt {
            recorded,
            skipped,
            report,
        } = self.once(
            ("recording", "record"),
            (self.caller(), session, Into::<Vec<u8>>::into(events)),
        )?;
        Ok(Receipt {
            recorded,
            skipped,
            report: Report::parse(&report)?,
        })
    }

    /// Runs an events file or an agent's transcript through the whole loop, creating the workspace
    /// if need be. `session` overrides the session that the file names.
    pub fn replay(&self, source: Source, session: Option<&str>) -> Result<Report> {
        self.replay_sources(&[source], session)
    }

    pub(crate) fn replay_sources(
        &self,
        sources: &[Source],
        session: Option<&str>,
    ) -> Result<Report> {
        let job = self.drive::<types::Step>(sources, |usage, feed, cursor| {
            self.step(
                usage,
                ("recording", "replay"),
                (self.caller(), session, feed, cursor),
            )
        });
        Ok(job?.1)
    }

    /// Replays past transcripts of this project, each once. Give them oldest first.
    pub fn backfill(&self, transcripts: &[Source], dry_run: bool) -> Result<Report> {
        let job = self.drive::<types::Step>(transcripts, |usage, feed, cursor| {
            self.step(
                usage,
                ("recording", "backfill"),
                (self.caller(), dry_run, feed, cursor),
            )
        });
        Ok(job?.1)
    }

    /// Makes cards of commits, given newest first as JSON lines or one array of
    /// `{hash, at, message, author?, files?, merge?}`.
    pub fn record_commits(
        &self,
        commits: impl Into<Vec<u8>>,
        request: &CommitsRequest,
    ) -> Result<Report> {
        self.report(
            ("recording", "record-commits"),
            (
                self.caller(),
                Into::<Vec<u8>>::into(commits),
                request.to_json(),
            ),
        )
    }

    /// Handles one hook call of `claude-code`, `codex` or `gemini`. The component may read the
    /// transcript that the payload names, so take payloads from the client alone.
    pub fn hook(&self, client: &str, payload: &str) -> Result<Report> {
        // The component says what is wrong with a payload.
        let fields: Value =
            serde_json::from_str(payload.trim_start_matches('\u{feff}')).unwrap_or_default();
        let key = "transcript_path";
        let transcript = fields[key]
            .as_str()
            .and_then(|path| Some(Source::file(path).ok()?.named(key)));
        self.hook_sources(transcript.as_slice(), client, payload)
    }

    pub(crate) fn hook_sources(
        &self,
        sources: &[Source],
        client: &str,
        payload: &str,
    ) -> Result<Report> {
        let job = self.drive::<types::Step>(sources, |usage, feed, cursor| {
            self.step(
                usage,
                ("recording", "hook"),
                (self.caller(), client, payload, feed, cursor),
            )
        });
        Ok(job?.1)
    }

    /// Asks the flush policy.
    pub fn should_flush(&self, session: &str, usage: Option<TokenUsage>) -> Result<Verdict> {
        let usage =
            usage.map(|TokenUsage { tokens, window }| memory_flush::TokenUsage { tokens, window });
        let memory_flush::Verdict {
            needed,
            reasons,
            report,
        } = self.once(
            ("memory-flush", "should-flush"),
            (self.caller(), session, usage),
        )?;
        Ok(Verdict {
            needed,
            reasons,
            report: Report::parse(&report)?,
        })
    }

    /// Writes the snapshot and, if there is a model, runs the silent turn.
    pub fn flush(&self, session: &str, tokens: Option<i64>) -> Result<Flushed> {
        let (memory_flush::Flushed { path, .. }, report) =
            self.drive(&[], |usage, _, cursor| {
                self.step(
                    usage,
                    ("memory-flush", "flush"),
                    (self.caller(), session, tokens, cursor),
                )
            })?;
        Ok(Flushed { path, report })
    }

    /// Gives the silent turn's prompts, for a program that runs it in its own agent loop.
    pub fn turn_prompts(&self, session: &str) -> Result<Prompts> {
        let memory_flush::Prompts {
            system,
            user,
            path,
            report,
        } = self.once(("memory-flush", "turn-prompts"), (self.caller(), session))?;
        Ok(Prompts {
            system,
            user,
            path,
            report: Report::parse(&report)?,
        })
    }

    /// Ends such a turn. `reply` is the agent's answer; `None` if it wrote the notes file itself.
    pub fn turn_done(
        &self,
        session: &str,
        tokens: Option<i64>,
        reply: Option<&str>,
    ) -> Result<Report> {
        self.report(
            ("memory-flush", "turn-done"),
            (self.caller(), session, tokens, reply),
        )
    }

    /// Gives the newest snapshots.
    pub fn list_flushes(&self) -> Result<Snapshots> {
        let memory_flush::Snapshots { flushes, report } =
            self.once(("memory-flush", "list-flushes"), (self.caller(),))?;
        let flushes = flushes.into_iter().map(
            |memory_flush::Snapshot {
                 name,
                 path,
                 timestamp,
                 size,
                 modified,
             }| {
                Snapshot {
                    name,
                    path,
                    timestamp,
                    size,
                    modified,
                }
            },
        );
        Ok(Snapshots {
            flushes: flushes.collect(),
            report: Report::parse(&report)?,
        })
    }

    /// Gives one snapshot by name; the newest if none is given.
    pub fn read_flush(&self, name: Option<&str>) -> Result<Document> {
        self.document(("memory-flush", "read-flush"), (self.caller(), name))
    }

    /// Adds an item to an agent's memory, at the top of its section.
    pub fn learn(
        &self,
        agent: &str,
        text: &str,
        placement: Option<Placement<'_>>,
    ) -> Result<Learned> {
        let placement = placement.map(|placement| match placement {
            Placement::LearningType(name) => agent_memory::Placement::LearningType(name.into()),
            Placement::Section(name) => agent_memory::Placement::Section(name.into()),
        });
        let agent_memory::Learned {
            action,
            section,
            id,
            report,
        } = self.once(
            ("agent-memory", "learn"),
            (self.caller(), agent, text, placement),
        )?;
        Ok(Learned {
            action,
            section,
            id,
            report: Report::parse(&report)?,
        })
    }

    /// Gives an agent's file, created on first use.
    pub fn read_agent(&self, agent: &str) -> Result<Document> {
        self.document(("agent-memory", "read-agent"), (self.caller(), agent))
    }

    /// Summarises what is waiting. `force` overrides the cooldown and the back-off after failures.
    pub fn compress(&self, force: bool) -> Result<Compressed> {
        let (
            compaction::Compressed {
                action,
                reason,
                path,
                ..
            },
            report,
        ) = self.drive(&[], |usage, _, cursor| {
            self.step(
                usage,
                ("compaction", "compress"),
                (self.caller(), force, cursor),
            )
        })?;
        Ok(Compressed {
            action,
            reason,
            path,
            report,
        })
    }

    /// Appends a memory to the log. `replaces` is the ID of an item that it supersedes.
    pub fn remember(
        &self,
        text: &str,
        source: Option<&str>,
        replaces: Option<&str>,
    ) -> Result<Remembered> {
        let compaction::Remembered {
            id,
            seq,
            added,
            report,
        } = self.once(
            ("compaction", "remember"),
            (self.caller(), text, source, replaces),
        )?;
        Ok(Remembered {
            id,
            seq,
            added,
            report: Report::parse(&report)?,
        })
    }

    /// Appends many: JSON lines or one array of `{text, at?, source?, ref?}`.
    pub fn remember_many(&self, memories: impl Into<Vec<u8>>) -> Result<Report> {
        self.report(
            ("compaction", "remember-many"),
            (self.caller(), Into::<Vec<u8>>::into(memories)),
        )
    }

    /// Rolls the log's summary forward. `force` overrides the back-off after failures.
    pub fn compact(&self, force: bool) -> Result<Compacted> {
        let (
            compaction::Compacted {
                action,
                through_seq,
                ..
            },
            report,
        ) = self.drive(&[], |usage, _, cursor| {
            self.step(
                usage,
                ("compaction", "compact"),
                (self.caller(), force, cursor),
            )
        })?;
        Ok(Compacted {
            action,
            through_seq,
            report,
        })
    }

    /// Gives what the next prompt should carry.
    pub fn context(&self, request: &ContextRequest) -> Result<Briefing> {
        let retrieval::Briefing { content, report } =
            self.once(("retrieval", "context"), (self.caller(), request.to_json()))?;
        Ok(Briefing {
            content,
            report: Report::parse(&report)?,
        })
    }

    /// Searches everything, best first. The query is plain text.
    pub fn recall(&self, query: &str, request: &RecallRequest) -> Result<Found> {
        let mut usage = Usage::default();
        let mut steps = 0;
        let (hits, report) = loop {
            let retrieval::Found { hits, report } = self.step(
                &mut usage,
                ("retrieval", "recall"),
                (self.caller(), query, request.to_json()),
            )?;
            let report = Report::parse(&report)?;
            steps += 1;
            if report["indexing"] != true || steps >= self.grants.limits.steps {
                break (hits, report);
            }
        };
        let hits = hits.into_iter().map(
            |retrieval::Hit {
                 id,
                 text,
                 path,
                 at,
                 score,
                 ref_: reference,
             }| {
                Hit {
                    id,
                    text,
                    path,
                    at,
                    score,
                    reference,
                }
            },
        );
        Ok(Found {
            hits: hits.collect(),
            report,
        })
    }

    /// Gives one item in full, with what surrounds it.
    pub fn show(&self, id: &str) -> Result<Report> {
        self.report(("retrieval", "show"), (self.caller(), id))
    }

    /// Takes an item out of memory. `purge` also erases its text from every file.
    pub fn forget(&self, id: &str, purge: bool) -> Result<Report> {
        self.report(("retrieval", "forget"), (self.caller(), id, purge))
    }

    /// Takes many items, whole sessions or a literal value out of memory, or tells what that would
    /// change.
    pub fn forget_many(&self, request: &ForgetRequest) -> Result<Report> {
        self.report(
            ("retrieval", "forget-many"),
            (self.caller(), request.to_json()),
        )
    }

    /// Lists the facts in force, or the sessions' cards, newest first.
    pub fn list(&self, request: &ListRequest) -> Result<Report> {
        self.report(("facts", "list"), (self.caller(), request.to_json()))
    }

    /// Pins a fact, so that it never drops out of context, or unpins it.
    pub fn pin(&self, id: &str, pinned: bool) -> Result<Report> {
        self.report(("facts", "pin"), (self.caller(), id, pinned))
    }

    /// Writes private items to the log that git takes, without their quotes and sessions.
    pub fn share(&self, request: &ShareRequest) -> Result<Report> {
        self.report(("facts", "share"), (self.caller(), request.to_json()))
    }

    /// Works like [`remember`](Self::remember), for a fact with tags or an expiry, or a private one.
    pub fn add_fact(&self, fact: &NewFact) -> Result<Report> {
        self.report(("facts", "add-fact"), (self.caller(), fact.to_json()))
    }

    /// Undoes a plain [`forget`](Self::forget) of facts or notes.
    pub fn restore(&self, ids: &[&str]) -> Result<Report> {
        let request = serde_json::json!({ "ids": ids }).to_string();
        self.report(("facts", "restore"), (self.caller(), request))
    }

    /// Records a JSON array of chat messages, and gives as `messages` a list that fits the budget.
    pub fn compact_messages(
        &self,
        session: &str,
        messages: &Value,
        request: &MessagesRequest,
    ) -> Result<Report> {
        let messages = messages.to_string();
        let job = self.drive::<types::Step>(&[], |usage, _, cursor| {
            let params = (
                self.caller(),
                session,
                &*messages,
                request.to_json(),
                cursor,
            );
            self.step(usage, ("compaction", "compact-messages"), params)
        });
        Ok(job?.1)
    }

    /// Has the model turn every waiting session into facts. `force` overrides the back-off.
    pub fn curate(&self, force: bool) -> Result<Report> {
        let job = self.drive::<types::Step>(&[], |usage, _, cursor| {
            self.step(usage, ("facts", "curate"), (self.caller(), force, cursor))
        });
        Ok(job?.1)
    }
}
