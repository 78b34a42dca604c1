//! The simple model: which tokens must be where, and how often.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::instance::Instance;
use super::ops::{AGENT_FILE, Meddling, Op, echoes};
use crate::base::id::Id;
use crate::memory::{log, rollup};
use crate::storage::layout::FileKind;
use crate::tests::support::api;
use crate::tests::support::{Memory, OPTIONS, call_as};
use memwit_types::ProblemKind;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Home {
    Session,
    /// In a session, from which curation makes a fact of it.
    Talk,
    Commits,
    /// Moved from the private log to the shared one.
    Shared,
    /// Its session is collected.
    Expired,
    /// Its user is erased.
    Erased,
    Note,
    Log,
    Agent,
    DailyNotes,
    File(&'static str),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Fate {
    /// Its call was not acknowledged, so it may be stored once or not at all.
    Attempted,
    Stored,
    /// A call to retire it was not acknowledged.
    InDoubt,
    Retired,
    Purged,
}

#[derive(Clone, Default)]
pub struct Model {
    tokens: BTreeMap<String, (Home, Fate)>,
    /// Acknowledged statements that have the words of a memory that may be forgotten.
    echoes: Vec<String>,
    made: u32,
    /// Whether an append was torn, which leaves a line that readers skip.
    pub torn: bool,
}

/// Each token in `text` once, in order.
pub fn tokens_in(text: &str) -> Vec<&str> {
    let mut seen = BTreeSet::new();
    all_tokens(text)
        .filter(|token| seen.insert(*token))
        .collect()
}

fn all_tokens(text: &str) -> impl Iterator<Item = &str> {
    let is_token = |token: &&str| {
        token.ends_with('z') && token.as_bytes()[1..5].iter().all(u8::is_ascii_digit)
    };
    text.match_indices('k')
        .filter_map(|(at, _)| text.get(at..at + 6))
        .filter(is_token)
}

macro_rules! ensure {
    ($condition:expr, $($message:tt)*) => {
        if !$condition {
            return Err(format!($($message)*));
        }
    };
}

/// With a survey, `status` must say what it says with none.
fn check_survey(store: &Memory) -> Result<(), String> {
    if !store.is_surveyed() {
        return Ok(());
    }
    let status = |store: &Memory| {
        let status = store.call(api::status).map_err(|error| error.message)?;
        let sessions = &status["sessions"];
        Ok::<_, String>(serde_json::json!([
            sessions["count"],
            sessions["waiting_events"],
            status["flush"]["turns_due"]
        ]))
    };
    let with = status(store)?;
    let without = status(&store.copied())?;
    ensure!(
        with == without,
        "the survey gives {with}, and a listing {without}"
    );
    Ok(())
}

/// Every answer must be the same with the caches as they are, and with none. Vectors stay, since
/// only `maintain` makes them.
pub fn check_caches(store: &Memory) -> Result<(), String> {
    let answers = |store: &Memory| {
        let context = memwit_types::ContextRequest::default();
        let words = "fact decision note learned talk k0001z k0003z k0007z k0012z";
        let answers = [
            store.call(|ws| api::context(ws, &context)),
            store.call(|ws| api::recall(ws, words, r#"{"limit": 100}"#)),
            store.call(|ws| api::list(ws, "")),
            store.call(|ws| api::list(ws, r#"{"kind": "session"}"#)),
        ];
        answers.map(|answer| {
            let report = answer.map_err(|error| error.message)?;
            Ok::<_, String>(["content", "hits", "items"].map(|field| report[field].clone()))
        })
    };
    let bare = store.copied();
    *bare.files.borrow_mut() = store.files.borrow().clone();
    let is_kept = |path: &str| !path.starts_with("cache/") || path.starts_with("cache/meaning/");
    bare.files.borrow_mut().retain(|path, _| is_kept(path));
    for (with, without) in answers(store).iter().zip(&answers(&bare)) {
        ensure!(
            with == without,
            "the caches give {with:?}, and the files {without:?}"
        );
    }
    Ok(())
}

impl Model {
    pub fn token(&mut self) -> String {
        self.made += 1;
        format!("k{:04}z", self.made)
    }

    /// The acknowledged memories, which can be forgotten.
    pub fn memories(&self) -> Vec<&String> {
        self.tokens
            .iter()
            .filter(|(_, known)| matches!(known, (Home::Log | Home::Agent, Fate::Stored)))
            .map(|(token, _)| token)
            .collect()
    }

    /// Updates the model. Call when `op` starts, and again if it is acknowledged.
    pub fn note(&mut self, op: &Op, acknowledged: bool) {
        let stored = if acknowledged {
            Fate::Stored
        } else {
            Fate::Attempted
        };
        let retired = |fate| if acknowledged { fate } else { Fate::InDoubt };
        let mut set = |tokens: &[String], home, fate: Fate| {
            for token in tokens {
                let known = self.tokens.entry(token.clone()).or_insert((home, fate));
                known.1 = known.1.max(fate);
            }
        };
        use std::slice::from_ref as one;
        match op {
            Op::Hook(token) | Op::BusyHook(token) | Op::Backfill(token) => {
                set(one(token), Home::Session, stored)
            }
            Op::Say(token) => set(one(token), Home::Talk, stored),
            Op::Commit(token) => set(one(token), Home::Commits, stored),
            Op::Share(token) => set(one(token), Home::Shared, stored),
            Op::Gc(token) => set(one(token), Home::Expired, stored),
            Op::Erase(token) => set(one(token), Home::Erased, stored),
            Op::Import(tokens) => {
                let homes = [Home::Agent, Home::Log, Home::DailyNotes];
                tokens
                    .iter()
                    .zip(homes)
                    .for_each(|(token, home)| set(one(token), home, stored));
            }
            Op::Record(_, tokens) | Op::Replay(tokens) => set(tokens, Home::Session, stored),
            Op::Remember(token) => set(one(token), Home::Log, stored),
            Op::RememberMany(tokens) => set(tokens, Home::Log, stored),
            Op::Learn(token) => set(one(token), Home::Agent, stored),
            Op::TurnDone(token) => set(one(token), Home::DailyNotes, stored),
            Op::Forget { token, purge } => set(
                one(token),
                Home::Log,
                retired(if *purge { Fate::Purged } else { Fate::Retired }),
            ),
            Op::PurgeMany {
                memories,
                of_session,
                value,
            } => {
                for tokens in [&memories[..], of_session, one(value)] {
                    set(tokens, Home::Log, retired(Fate::Purged));
                }
            }
            Op::Echo(token) if acknowledged => self.echoes.extend(echoes(token)),
            Op::Replace { old, new } => {
                set(one(old), Home::Log, retired(Fate::Retired));
                set(one(new), Home::Log, stored);
            }
            _ => {}
        }
    }

    pub fn meddle(&mut self, store: &Memory, meddling: &Meddling) {
        meddling.run(store);
        let (token, home) = match meddling {
            Meddling::Note(token) => (token, Home::Note),
            Meddling::Edit(path, token) => (token, Home::File(path)),
            _ => return,
        };
        self.tokens.insert(token.clone(), (home, Fate::Stored));
    }

    /// Holds a store to what it was `before` a forget: every line of memory is as it was, in the
    /// same order, unless it has the token of something that was to be forgotten.
    pub fn check_the_rest(&self, before: &Memory, store: &Memory) -> Result<(), String> {
        let is_named = |token: &str| {
            self.tokens
                .get(token)
                .is_some_and(|(_, fate)| *fate >= Fate::InDoubt)
        };
        for (path, bytes) in before.durable() {
            let Some(kind) = FileKind::of(&path).filter(|kind| *kind != FileKind::Rollup) else {
                continue;
            };
            let was = String::from_utf8_lossy(&bytes);
            let now = String::from_utf8_lossy(&store.bytes(&path).unwrap_or_default()).into_owned();
            let mut lines = now.lines();
            // A section or a summary that has lost its last item goes too.
            let is_frame = |line: &str| {
                kind.is_derived()
                    && (line.is_empty() || line.starts_with(['#', '<']) || line == "- Work goes on")
            };
            // An echo that was cut before it differs from the memory is a copy of that memory.
            let is_cut_echo = |line: &str| {
                kind.is_derived()
                    && line.trim_end_matches(['.', ' ']).ends_with("very")
                    && !line.contains("Nobody")
                    && all_tokens(&line.to_lowercase()).any(is_named)
            };
            for line in was.lines().filter(|line| {
                !is_frame(line) && !is_cut_echo(line) && !all_tokens(line).any(is_named)
            }) {
                ensure!(lines.any(|other| other == line), "{path} lost {line:?}");
            }
        }
        Ok(())
    }

    /// Carries on with a healthy instance, then holds the files to the model.
    pub fn check(&self, store: &Memory) -> Result<(), String> {
        let host = Instance::new(store, None);
        check_survey(store)?;
        let has_talk = self.tokens.values().any(|(home, _)| *home == Home::Talk);
        // Twice, since text that arrives during a compression waits for the next. A query mends the
        // index.
        let ops = [Op::Compress, Op::Compress, Op::Compact, Op::Read];
        for op in has_talk.then_some(Op::Curate).into_iter().chain(ops) {
            let report = op
                .run(&host)
                .map_err(|error| format!("{op:?} failed afterwards: {error}"))?;
            ensure!(
                report["error"].is_null() && report["reason"] != "busy",
                "{op:?} afterwards: {report}"
            );
        }
        let problems = api::doctor(&host, OPTIONS, false)
            .map_err(|error| error.message)?
            .0
            .problems;
        // A person may have saved a file while a purge that was never acknowledged was erasing in it.
        let is_in_doubt = self.tokens.values().any(|(_, fate)| *fate == Fate::InDoubt);
        let is_expected = |problem: &memwit_types::Problem| match problem.kind {
            ProblemKind::BadLine => self.torn,
            ProblemKind::PurgedText => is_in_doubt,
            _ => false,
        };
        ensure!(problems.iter().all(is_expected), "damage: {problems:?}");

        let files = store.durable();
        let text_of = |wanted: &dyn Fn(&str) -> bool| {
            files
                .iter()
                .filter(|(path, _)| wanted(path))
                .map(|(_, bytes)| String::from_utf8_lossy(bytes))
                .collect::<Vec<_>>()
                .join("\n")
        };
        let records = |text: String| {
            let sound = text
                .lines()
                .filter_map(|line| serde_json::from_str::<Value>(line).ok());
            sound
                .filter(|record| record["op"] != "forget" && record["pinned"].is_null())
                .map(|record| record["text"].to_string())
                .collect::<String>()
        };
        let sessions = records(text_of(&|path| {
            path.starts_with("sessions/") && path.ends_with(".jsonl")
        }));
        let log = records(text_of(&|path| path == "log/memories.jsonl"));
        let private = records(text_of(&|path| path == "log/private.jsonl"));
        let summaries = text_of(&|path| path.starts_with("sessions/today-"));
        let agent = text_of(&|path| path == AGENT_FILE);
        let daily = text_of(&|path| path.starts_with("memory/"));
        let query = |export: &dyn Fn(
            &crate::storage::workspace::Workspace,
        ) -> crate::base::error::Result<String>| {
            call_as(&host, OPTIONS, |ws| {
                export(ws).map(|text| serde_json::json!({"text": text}))
            })
            .map(|report| report["text"].to_string())
            .map_err(|error| error.message)
        };
        let compacted = query(&|ws| {
            Ok(rollup::latest(ws, &log::Log::open(ws)?)?
                .compaction
                .map(|latest| latest.summary)
                .unwrap_or_default())
        })?;
        let everything = self.tokens.keys().cloned().collect::<Vec<_>>();
        let mut recalled =
            store.context_for(r#"{"agent": "qa"}"#, serde_json::json!({"budget": 100_000}));
        let shown = std::mem::take(&mut recalled);
        for tokens in everything.chunks(20) {
            recalled += &query(&|ws| {
                Ok(api::recall(ws, &tokens.join(" "), r#"{"limit": 100}"#)?
                    .hits
                    .into_iter()
                    .map(|hit| hit.text)
                    .collect())
            })?;
        }

        for echo in &self.echoes {
            let id = Id::of(None, echo);
            let shown = call_as(&host, OPTIONS, |ws| api::show(ws, id.as_str()));
            ensure!(
                shown.as_ref().is_ok_and(|shown| shown["text"] == **echo),
                "{echo:?} is now {shown:?}"
            );
        }
        for (token, &(home, fate)) in &self.tokens {
            let count = |text: &str| text.matches(token).count();
            let once = |found: usize| found == 1 || (found == 0 && fate == Fate::Attempted);
            let holds = match (home, fate) {
                (_, Fate::InDoubt) => count(&log) <= 1,
                // The index has an echo's words in lower case.
                (_, Fate::Purged) => store.holding(token).iter().all(|path| {
                    path.starts_with("cache/search/") && sessions.contains(&token.replace('k', "K"))
                }),
                (_, Fate::Retired) => {
                    count(&shown) + count(&recalled) + count(&compacted) + count(&agent) == 0
                }
                (Home::Session, _) => {
                    once(count(&sessions)) && count(&summaries) == count(&sessions)
                }
                (Home::Talk, _) => once(count(&sessions)) && count(&private) == count(&sessions),
                (Home::Commits, _) => once(count(&sessions)),
                (Home::Shared, _) => {
                    once(count(&log)) && once(count(&private)) && count(&log) <= count(&private)
                }
                (Home::Expired, _) => count(&sessions) <= usize::from(fate == Fate::Attempted),
                (Home::Erased, _) => fate == Fate::Attempted || store.holding(token).is_empty(),
                (Home::Note, _) => count(&summaries) == 1,
                (Home::Log, _) => once(count(&log)) && count(&compacted) == count(&log),
                (Home::Agent, _) => once(count(&log).max(count(&agent))),
                (Home::DailyNotes, _) => once(count(&daily)),
                (Home::File(path), _) => count(&text_of(&|other| other == path)) == 1,
            };
            let places = || {
                store
                    .holding(token)
                    .into_iter()
                    .map(|path| {
                        format!(
                            "{path} ×{}",
                            count(&String::from_utf8_lossy(&store.bytes(&path).unwrap()))
                        )
                    })
                    .collect::<Vec<_>>()
            };
            ensure!(holds, "{token} ({home:?}, {fate:?}) is in {:?}", places());
            ensure!(
                fate != Fate::Stored
                    || matches!(home, Home::Expired | Home::Erased)
                    || count(&recalled) > 0,
                "{token} is not recalled; it is in {:?}",
                places()
            );
        }
        Ok(())
    }
}
