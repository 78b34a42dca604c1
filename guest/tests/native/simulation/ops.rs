//! What instances and people do. Each new text carries a token, such as `k0042z`, to count it by.

use serde_json::{Value, json};

use super::instance::Instance;
use crate::base::error::Result;
use crate::base::host::{Area, Condition, Files};
use crate::base::id::Id;
use crate::memory::session::TokenUsage;
use crate::recall::search;
use crate::storage::call;
use crate::tests::support::api;
use crate::tests::support::{Memory, NOW, OPTIONS, call_as, fed, job_as};

pub const AGENT_FILE: &str = "agents/qa_agent.md";
/// Two items a section, so that `learn` keeps evicting.
pub const CONFIG: &str = "[agents]\nitems_per_section = 2\n";

#[derive(Clone, Debug)]
pub enum Op {
    Init,
    Record(&'static str, Vec<String>),
    Replay(Vec<String>),
    Hook(String),
    /// The hook finds the write lock taken, and the next call delivers its event.
    BusyHook(String),
    Backfill(String),
    Commit(String),
    /// A person says something that curation makes a fact of.
    Say(String),
    /// Remembers a text privately, and then shares it.
    Share(String),
    /// Records a session of years ago, and then collects it.
    Gc(String),
    /// Stores a memory and a session for a user, and then erases the user.
    Erase(String),
    Embed,
    /// One item each from an agent's file, a log and daily notes.
    Import([String; 3]),
    Remember(String),
    RememberMany(Vec<String>),
    Replace {
        old: String,
        new: String,
    },
    Learn(String),
    Forget {
        token: String,
        purge: bool,
    },
    /// Purges two memories, the session `doomed` and a value, in one call.
    PurgeMany {
        memories: [String; 2],
        of_session: Vec<String>,
        value: String,
    },
    /// The session `bystander` says other statements that have a memory's words.
    Echo(String),
    ReadAgent,
    ShouldFlush(&'static str),
    Flush(&'static str),
    TurnDone(String),
    Compress,
    Compact,
    Pin(String),
    Curate,
    Maintain,
    Doctor,
    Read,
}

/// A memory's text. Every third is too long for an agent's file.
pub fn text_of(token: &str) -> String {
    let is_long = token[1..5].parse::<u32>().unwrap().is_multiple_of(3);
    format!(
        "{token} matters{}",
        if is_long {
            " very".repeat(30)
        } else {
            String::new()
        }
    )
}

/// Statements that hold a memory's words and say something else. They spell its token with a
/// capital, which the counts pass over and a comparison of wordings does not.
pub fn echoes(token: &str) -> [String; 2] {
    let words = text_of(token).replace('k', "K");
    [
        format!("Nobody down in accounts thinks that {words}"),
        format!("{words} less than a good warm lunch"),
    ]
}

/// The last part of `maintain`, by itself.
#[derive(Default, serde::Serialize, serde::Deserialize)]
struct Embedding {
    done: Option<memwit_types::Embedded>,
}

impl call::Job for Embedding {
    type Outcome = Value;

    fn outcome(&self) -> Value {
        json!(self)
    }
}

fn lines(objects: impl Iterator<Item = Value>) -> Vec<u8> {
    objects
        .map(|object| format!("{object}\n"))
        .collect::<String>()
        .into_bytes()
}

impl Op {
    pub fn run(&self, host: &Instance) -> Result<Value> {
        let id_of = |token: &str| Id::of(None, &text_of(token)).to_string();
        let call = |export: &dyn Fn(&crate::storage::workspace::Workspace) -> Result<()>| {
            call_as(host, OPTIONS, |ws| export(ws).map(|()| json!({})))
        };
        match self {
            Self::Init => call_as(host, OPTIONS, api::init),
            Self::Record(name, tokens) => {
                let events = lines(tokens.iter().map(
                    |token| json!({"kind": "decision", "text": format!("Use {token}"), "id": &token[1..5]}),
                ));
                call(&|ws| api::record(ws, name, &events).map(drop))
            }
            Self::Replay(tokens) => {
                let event = |token: &String| json!({"kind": "decision", "text": format!("{token} matters"), "at": "2026-03-14T08:00:00Z"});
                fed(
                    &[("replayed.jsonl", lines(tokens.iter().map(event)))],
                    |feed, cursor| {
                        api::run_step(host, OPTIONS, cursor, |ws, job| {
                            api::replay(ws, job, Some(&tokens[0][1..5]), feed)
                        })
                    },
                )
            }
            Self::Hook(token) => {
                let payload = json!({
                    "session_id": "hooked", "hook_event_name": "PostToolUse", "cwd": "/home/dev/shop", "tool_use_id": &token[1..5],
                    "tool_name": "Bash", "tool_input": {"command": format!("cargo test {token}")}, "tool_response": {},
                });
                job_as(host, OPTIONS, |ws, job| {
                    api::hook(
                        ws,
                        job,
                        "claude-code",
                        &payload.to_string(),
                        &call::Feed::default(),
                    )
                })
            }
            Self::BusyHook(token) => {
                host.is_locked_out.set(true);
                let answer = Self::Hook(token.clone()).run(host);
                host.is_locked_out.set(false);
                // A failure to deliver does not take the hook's acknowledgement back.
                answer.inspect(|_| drop(call(&|_| Ok(()))))
            }
            Self::Backfill(token) => {
                let said = json!({
                    "type": "user", "sessionId": &token[1..5], "uuid": &token[1..5], "timestamp": "2026-03-14T08:00:00Z",
                    "cwd": "/home/dev/shop", "message": {"role": "user", "content": format!("Look at {token}")},
                });
                let name = format!("{}.jsonl", &token[1..5]);
                let report = fed(&[(&*name, lines([said].into_iter()))], |feed, cursor| {
                    api::run_step(host, OPTIONS, cursor, |ws, job| {
                        api::backfill(ws, job, false, feed)
                    })
                })?;
                match report["left"][0]["reason"].as_str() {
                    Some(reason) => Err(api::Error::input(reason)),
                    None => Ok(report),
                }
            }
            Self::Commit(token) => {
                let commit = json!({"hash": token[1..5].repeat(10), "at": "2026-03-14T08:00:00Z", "message": format!("Make room for {token}")});
                call(&|ws| api::record_commits(ws, commit.to_string().as_bytes(), "").map(drop))
            }
            Self::Say(token) => {
                let said = json!({"kind": "user", "text": format!("Please mind {token}"), "id": &token[1..5]});
                call(&|ws| api::record(ws, "talk", said.to_string().as_bytes()).map(drop))
            }
            Self::Share(token) => {
                let private = r#"{"keep_private": true}"#;
                call_as(host, private, |ws| {
                    api::remember(ws, &text_of(token), None, None)
                })?;
                call(&|ws| api::share(ws, &json!({"ids": [id_of(token)]}).to_string()).map(drop))
            }
            Self::Gc(token) => {
                let said = json!({"kind": "assistant", "text": token, "at": "2020-01-01T00:00:00Z", "id": "1"});
                call(&|ws| api::record(ws, &token[1..5], said.to_string().as_bytes()).map(drop))?;
                job_as(host, OPTIONS, |ws, job| {
                    api::gc(ws, job, r#"{"days": 1000}"#)
                })
            }
            Self::Erase(token) => {
                let user = format!("u{}", &token[1..5]);
                let options = json!({"user": user}).to_string();
                let said = json!({"kind": "fact", "text": text_of(token), "id": "1"});
                call_as(host, &options, |ws| {
                    api::record(ws, "s", said.to_string().as_bytes())
                })?;
                call(&|ws| api::erase_user(ws, &user).map(drop))
            }
            Self::Embed => {
                host.has_meaning.set(true);
                job_as(host, OPTIONS, |ws, job: &mut Embedding| {
                    search::embed(ws, &mut job.done)
                })
            }
            Self::Import([learned, remembered, noted]) => {
                let memory = json!({"seq": 1, "content": text_of(remembered), "created_at": "2026-01-01T00:00:00Z"});
                let files = [
                    (
                        ".claude-mpm/memories/qa_agent.md",
                        format!("## Effective Strategies\n- {}\n", text_of(learned)),
                    ),
                    (
                        ".tycode/memory/memories_log.json",
                        json!({"memories": [memory]}).to_string(),
                    ),
                    ("memory/2026-03-14.md", format!("- {noted}\n")),
                ];
                fed(&files, |feed, cursor| {
                    api::import_memory(host, OPTIONS, false, feed, cursor)
                })
            }
            Self::Remember(token) => {
                call(&|ws| api::remember(ws, &text_of(token), None, None).map(drop))
            }
            Self::RememberMany(tokens) => call(&|ws| {
                api::remember_many(
                    ws,
                    &lines(tokens.iter().map(|token| json!({"text": text_of(token)}))),
                )
                .map(drop)
            }),
            Self::Replace { old, new } => {
                call(&|ws| api::remember(ws, &text_of(new), None, Some(&id_of(old))).map(drop))
            }
            Self::Learn(token) => call(&|ws| api::learn(ws, "qa", &text_of(token), None).map(drop)),
            Self::Forget { token, purge } => {
                call(&|ws| api::forget(ws, &id_of(token), *purge).map(drop))
            }
            Self::PurgeMany {
                memories, value, ..
            } => {
                let ids = memories.each_ref().map(|token| id_of(token));
                let request = json!({"ids": ids, "sessions": ["doomed"], "value": value});
                call(&|ws| api::forget_many(ws, &request.to_string()).map(drop))
            }
            Self::Echo(token) => {
                let said = |(text, number): (String, u8)| json!({"kind": "user", "text": text, "id": format!("{}-{number}", &token[1..5])});
                let events = lines(echoes(token).into_iter().zip(0..).map(said));
                call(&|ws| api::record(ws, "bystander", &events).map(drop))
            }
            Self::ReadAgent => call(&|ws| api::read_agent(ws, "dev").map(drop)),
            Self::ShouldFlush(name) => call(&|ws| {
                api::should_flush(
                    ws,
                    name,
                    Some(TokenUsage {
                        tokens: 9,
                        window: None,
                    }),
                )
                .map(drop)
            }),
            Self::Flush(name) => job_as(host, OPTIONS, |ws, job| {
                api::flush(ws, job, name, Some(180_000))
            }),
            Self::TurnDone(token) => {
                call(&|ws| api::turn_done(ws, "own", None, Some(&format!("- {token}"))).map(drop))
            }
            Self::Compress => job_as(host, OPTIONS, |ws, job| api::compress(ws, job, true)),
            Self::Compact => job_as(host, OPTIONS, |ws, job| api::compact(ws, job, true)),
            Self::Pin(token) => call(&|ws| api::pin(ws, &id_of(token), true).map(drop)),
            Self::Curate => job_as(host, OPTIONS, |ws, job| api::curate(ws, job, true)),
            Self::Maintain => job_as(host, OPTIONS, api::maintain),
            Self::Doctor => api::doctor(host, OPTIONS, true).map(|_| json!({})),
            Self::Read => {
                call(&|ws| api::status(ws).map(drop))?;
                call(&|ws| api::context(ws, &memwit_types::ContextRequest::default()).map(drop))?;
                call(&|ws| api::recall(ws, "matters", "").map(drop))
            }
        }
    }
}

/// What happens to the files behind memwit's back.
#[derive(Clone, Debug)]
pub enum Meddling {
    /// Another program appends to `now.md`.
    Note(String),
    /// A person adds a paragraph at the top of a file.
    Edit(&'static str, String),
    /// A person saves a file so large that the next query stores its index.
    Paste,
    /// A power cut loses or mangles what was not synced.
    SpoilCache(usize),
    /// The clock jumps by this many seconds.
    Jump(i64),
}

pub const EDITED: [&str; 4] = [
    AGENT_FILE,
    "MEMORY.md",
    "memory/2026-03-14.md",
    crate::tests::support::TODAY,
];

impl Meddling {
    pub fn run(&self, store: &Memory) {
        match self {
            Self::Note(token) => drop(store.append(
                Area::Own,
                NOW,
                format!("We decided to use {token}.\n").as_bytes(),
                &Condition::Always,
            )),
            Self::Edit(path, token) => drop(
                store.write(
                    path,
                    [
                        format!("By hand: {token}\n\n").into_bytes(),
                        store.bytes(path).unwrap_or_default(),
                    ]
                    .concat(),
                ),
            ),
            Self::Paste => drop(store.write("memory/2026-01-01.md", " ".repeat(16 << 10))),
            Self::SpoilCache(keep) => {
                for entry in store.list(Area::Own, "cache", true).unwrap() {
                    let bytes = store.bytes(&entry.path).unwrap();
                    store.write(&entry.path, &bytes[..bytes.len().min(*keep)]);
                }
            }
            Self::Jump(seconds) => store.wait(*seconds),
        }
    }
}
