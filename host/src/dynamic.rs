//! Any export by name, with JSON arguments.

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::{
    CommitsRequest, ContextRequest, Error, ErrorKind, ForgetRequest, GcRequest, ListRequest,
    Memwit, MessagesRequest, NewFact, Options, PageRequest, Placement, RecallRequest, Report,
    Result, SessionRequest, ShareRequest, Source,
};

/// This is a call whose arguments have been read.
type Call = Box<dyn FnOnce(&Memwit) -> Result<Report>>;

impl Memwit {
    /// Calls an export by its name in the WIT, such as `should-flush`, and runs a job to its end.
    ///
    /// `arguments` is an object keyed by the WIT's parameter names (`dry-run` or `dry_run`). An
    /// option, a flag or a `request` may be left out, and `options` adds to this value's own.
    /// `events`, `memories`, `commits` and `payload` are text, or JSON that stands for its text. `placement`
    /// is `{"learning-type": T}` or `{"section": S}`. A job that takes a feed takes `sources`
    /// instead: `[{name, content, modified?}]`. No argument names a file on this machine.
    pub fn call(&self, export: &str, arguments: &Value) -> Result<Report> {
        let fields = match arguments {
            Value::Object(fields) => fields
                .iter()
                .map(|(k, v)| (k.replace('-', "_"), v.clone()))
                .collect(),
            Value::Null => Map::new(),
            _ => return Err(invalid("the arguments must be a JSON object".into())),
        };
        let mut arguments = Arguments(fields);
        let options = Options(arguments.optional("options")?);
        let call = prepare(export, &mut arguments)?;
        if let Some(unknown) = arguments.0.keys().next() {
            return Err(invalid(format!("{export} has no argument `{unknown}`")));
        }
        call(&self.with_options(options))
    }
}

fn prepare(export: &str, arguments: &mut Arguments) -> Result<Call> {
    /// Reads each argument in the named way, and keeps the call for later.
    macro_rules! with {
        ($($name:ident: $how:ident $(<$type:ty>)?),* => |$memwit:ident| $call:expr) => {{
            $(let $name $(: $type)? = arguments.$how(stringify!($name))?;)*
            Box::new(move |$memwit: &Memwit| $call)
        }};
    }
    type Text = Option<String>;

    Ok(match export {
        "init" => with!(=> |m| m.init()),
        "status" => with!(=> |m| m.status()),
        "doctor" => with!(fix: optional => |m| m.doctor(fix)),
        "maintain" => with!(=> |m| m.maintain()),
        "import-memory" => {
            with!(dry_run: optional, sources: sources => |m| m.import_sources(&sources, dry_run))
        }
        "install-meaning" => {
            with!(dry_run: optional, sources: sources => |m| m.meaning_sources(&sources, dry_run))
        }
        "record" => {
            with!(session: text, events: json_text => |m| Ok(m.record(&session, events)?.report))
        }
        "replay" => with!(session: optional<Text>, sources: sources => |m| {
            m.replay_sources(&sources, session.as_deref())
        }),
        "backfill" => {
            with!(dry_run: optional, sources: sources => |m| m.backfill(&sources, dry_run))
        }
        "record-commits" => with!(commits: json_text, request: optional => |m| {
            m.record_commits(commits, &CommitsRequest(request))
        }),
        "hook" => with!(client: text, payload: json_text, sources: sources => |m| {
            m.hook_sources(&sources, &client, &payload)
        }),
        "should-flush" => {
            with!(session: text, usage: optional => |m| Ok(m.should_flush(&session, usage)?.report))
        }
        "flush" => {
            with!(session: text, tokens: optional => |m| Ok(m.flush(&session, tokens)?.report))
        }
        "turn-prompts" => with!(session: text => |m| Ok(m.turn_prompts(&session)?.report)),
        "turn-done" => with!(session: text, tokens: optional, reply: optional<Text> => |m| {
            m.turn_done(&session, tokens, reply.as_deref())
        }),
        "list-flushes" => with!(=> |m| Ok(m.list_flushes()?.report)),
        "read-flush" => {
            with!(name: optional<Text> => |m| Ok(m.read_flush(name.as_deref())?.report))
        }
        "learn" => with!(agent: text, text: text, placement: optional<Option<Place>> => |m| {
            Ok(m.learn(&agent, &text, placement.as_ref().map(Place::borrowed))?.report)
        }),
        "read-agent" => with!(agent: text => |m| Ok(m.read_agent(&agent)?.report)),
        "compress" => with!(force: optional => |m| Ok(m.compress(force)?.report)),
        "remember" => with!(text: text, source: optional<Text>, replaces: optional<Text> => |m| {
            Ok(m.remember(&text, source.as_deref(), replaces.as_deref())?.report)
        }),
        "remember-many" => with!(memories: json_text => |m| m.remember_many(memories)),
        "compact" => with!(force: optional => |m| Ok(m.compact(force)?.report)),
        "context" => {
            with!(request: optional => |m| Ok(m.context(&ContextRequest(request))?.report))
        }
        "recall" => {
            with!(query: text, request: optional => |m| Ok(m.recall(&query, &RecallRequest(request))?.report))
        }
        "show" => with!(id: text => |m| m.show(&id)),
        "forget" => with!(id: text, purge: optional => |m| m.forget(&id, purge)),
        "forget-many" => with!(request: optional => |m| m.forget_many(&ForgetRequest(request))),
        "list" => with!(request: optional => |m| m.list(&ListRequest(request))),
        "pin" => with!(id: text, pinned: optional => |m| m.pin(&id, pinned)),
        "share" => with!(request: optional => |m| m.share(&ShareRequest(request))),
        "curate" => with!(force: optional => |m| m.curate(force)),
        "add-fact" => with!(fact: required => |m| m.add_fact(&NewFact(fact))),
        "restore" => with!(request: required<Ids> => |m| {
            m.restore(&request.ids.iter().map(String::as_str).collect::<Vec<_>>())
        }),
        "compact-messages" => with!(session: text, messages: required, request: optional => |m| {
            m.compact_messages(&session, &messages, &MessagesRequest(request))
        }),
        "read-session" => with!(session: text, request: optional => |m| {
            m.read_session(&session, &SessionRequest(request))
        }),
        "documents" => with!(request: optional<Looked> => |m| m.documents(request.path.as_deref())),
        "statistics" => with!(request: optional<Looked> => |m| m.statistics(request.days)),
        "pause" => with!(paused: optional => |m| m.pause(paused)),
        "gc" => with!(request: optional => |m| m.gc(&GcRequest(request))),
        "list-users" => with!(request: optional => |m| m.list_users(&PageRequest(request))),
        "erase-user" => with!(user: text => |m| m.erase_user(&user)),
        "maintain-all" => with!(=> |m| m.maintain_all()),
        "export-memory" => with!(request: optional => |m| m.export_memory(&PageRequest(request))),
        "list-tools" => with!(=> |m| m.list_tools()),
        "call-tool" => with!(name: text, arguments: optional => |m| m.call_tool(&name, &arguments)),
        _ => {
            return Err(invalid(format!(
                "there is no export `{export}`; wit/exports.wit lists them"
            )));
        }
    })
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Place {
    #[serde(alias = "learning_type")]
    LearningType(String),
    Section(String),
}

impl Place {
    fn borrowed(&self) -> Placement<'_> {
        match self {
            Self::LearningType(name) => Placement::LearningType(name),
            Self::Section(name) => Placement::Section(name),
        }
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Ids {
    ids: Vec<String>,
}

/// This is the request of `documents` or of `statistics`.
#[derive(Default, Deserialize)]
struct Looked {
    path: Option<String>,
    days: Option<u32>,
}

/// This is the arguments that have not been read yet.
struct Arguments(Map<String, Value>);

impl Arguments {
    fn optional<T: DeserializeOwned + Default>(&mut self, name: &str) -> Result<T> {
        match self.0.remove(name) {
            None | Some(Value::Null) => Ok(T::default()),
            Some(value) => {
                serde_json::from_value(value).map_err(|error| invalid(format!("`{name}`: {error}")))
            }
        }
    }

    fn required<T: DeserializeOwned>(&mut self, name: &str) -> Result<T> {
        self.optional::<Option<T>>(name)?
            .ok_or_else(|| invalid(format!("`{name}` is missing")))
    }

    fn text(&mut self, name: &str) -> Result<String> {
        self.required(name)
    }

    fn json_text(&mut self, name: &str) -> Result<String> {
        Ok(match self.required(name)? {
            Value::String(text) => text,
            json => json.to_string(),
        })
    }

    fn sources(&mut self, name: &str) -> Result<Vec<Source>> {
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        struct Inline {
            name: String,
            content: String,
            #[serde(default)]
            modified: i64,
        }
        let sources: Vec<Inline> = self.optional(name)?;
        Ok(sources
            .into_iter()
            .map(|source| Source::bytes(source.name, source.modified, source.content))
            .collect())
    }
}

fn invalid(message: String) -> Error {
    Error::new(ErrorKind::InvalidInput, message)
}
