//! The MCP tools: what the model is told of each, and what each does.

use anyhow::Result;
use memwit::{
    ContextRequest, ForgetRequest, ListRequest, Memwit, Options, Placement, RecallRequest,
};
use rmcp::model::ToolAnnotations;
use serde_json::{Map, Value, json};

use crate::cli::input::Given;
use crate::cli::output::{invalid, rendered};
use crate::cli::render;

/// A briefing names these, and Claude Code would hide them behind a search for tools.
const ALWAYS_LOADED: [&str; 2] = ["remember", "recall"];
const MAX_HITS: u64 = 25;
const MAX_HIT_BYTES: usize = 700;
const MAX_BUDGET: u64 = 20_000;

pub struct Tool {
    pub name: &'static str,
    title: &'static str,
    description: &'static str,
    effect: Effect,
    parameters: &'static [Parameter],
    run: fn(&Memwit, &Value) -> Result<String>,
}

#[derive(PartialEq, Eq)]
enum Effect {
    Reads,
    Adds,
    Removes,
}

/// This is a name, a kind and a description.
struct Parameter(&'static str, Kind, &'static str);

#[derive(PartialEq, Eq)]
enum Kind {
    RequiredText,
    Text,
    Texts,
    Count,
    Flag,
}

const ID: Parameter = Parameter(
    "id",
    Kind::RequiredText,
    "An ID from recall or context, such as #P-4K7QX2MD.",
);

pub static ALL: [Tool; 7] = [
    Tool {
        name: "remember",
        title: "Remember a fact",
        description: "Save one fact, decision or correction for later sessions in this project. Write a sentence \
            that makes sense alone, with the reason if there is one. Saving the same text twice stores it once. \
            Do not save secrets, or what the code itself already says.",
        effect: Effect::Adds,
        parameters: &[
            Parameter("text", Kind::RequiredText, "The fact."),
            Parameter(
                "source",
                Kind::Text,
                "Where it came from, in a word or two.",
            ),
            Parameter(
                "replaces",
                Kind::Text,
                "The ID of an older memory that this one makes untrue.",
            ),
        ],
        run: remember,
    },
    Tool {
        name: "recall",
        title: "Search memory",
        description: "Search this project's notes, past sessions and saved facts by keyword, best first. Each hit \
            has an ID, a date and the file it is in. Long hits are shortened; show gives one in full.",
        effect: Effect::Reads,
        parameters: &[
            Parameter(
                "query",
                Kind::RequiredText,
                "Plain words, a question or a file's path. There is no search syntax.",
            ),
            Parameter(
                "limit",
                Kind::Count,
                "How many hits: 10 if absent, 25 at most.",
            ),
            Parameter(
                "agent",
                Kind::Text,
                "Only what this agent recorded or learnt.",
            ),
            Parameter("session", Kind::Text, "Only what this session recorded."),
            Parameter(
                "since",
                Kind::Text,
                "Only from this date on, as YYYY-MM-DD.",
            ),
            Parameter(
                "until",
                Kind::Text,
                "Only up to and including this date, as YYYY-MM-DD.",
            ),
            Parameter(
                "kind",
                Kind::Text,
                "Only this kind: fact, session, commit, user, assistant or error.",
            ),
            Parameter(
                "origin",
                Kind::Text,
                "Only facts of this origin: stated, agent, curated, inferred, counted or imported.",
            ),
            Parameter(
                "branch",
                Kind::Text,
                "Only what was said or done on this branch.",
            ),
            Parameter(
                "file",
                Kind::Text,
                "Only the work that changed this file, and the facts that name it.",
            ),
        ],
        run: recall,
    },
    Tool {
        name: "show",
        title: "Show one memory",
        description: "Read one memory in full, marked with >, and what was written just before and after it. \
            Given a session's name from the briefing, read that session's card.",
        effect: Effect::Reads,
        parameters: &[Parameter(
            "id",
            Kind::RequiredText,
            "An ID such as #P-4K7QX2MD, or a session's name.",
        )],
        run: |memwit, args| {
            Ok(told(
                &memwit.show(required(args, "id"))?.into_json(),
                render::recall::item,
            ))
        },
    },
    Tool {
        name: "learn",
        title: "Teach an agent",
        description: "Add a short lesson (about 120 characters) to one agent's own memory, which that agent is \
            given whenever it starts. For a fact that every session needs, use remember instead.",
        effect: Effect::Adds,
        parameters: &[
            Parameter(
                "agent",
                Kind::RequiredText,
                "The agent's name, such as code-reviewer.",
            ),
            Parameter("text", Kind::RequiredText, "The lesson."),
            Parameter(
                "type",
                Kind::Text,
                "One of architecture, pattern, guideline, domain, strategy, mistake, integration, performance, context.",
            ),
        ],
        run: learn,
    },
    Tool {
        name: "forget",
        title: "Forget a memory",
        description: "Take a memory that is wrong, or that the user wants gone, out of search, context and the \
            notes, with what was made from it. If a newer fact takes its place, use remember with replaces \
            instead. Give IDs, a session or a value. A purge that would change many items is refused; only the \
            user can force it.",
        effect: Effect::Removes,
        parameters: &[
            Parameter("id", Kind::Text, ID.2),
            Parameter("ids", Kind::Texts, "Several IDs, to forget together."),
            Parameter(
                "session",
                Kind::Text,
                "Forget everything in the session of this name.",
            ),
            Parameter(
                "value",
                Kind::Text,
                "Erase these exact characters from every file, for good, such as a leaked key.",
            ),
            Parameter(
                "purge",
                Kind::Flag,
                "Also erase its text from every file, for good. For secrets and personal data.",
            ),
            Parameter(
                "dry_run",
                Kind::Flag,
                "List what would change, and change nothing.",
            ),
        ],
        run: forget,
    },
    Tool {
        name: "context",
        title: "Get a briefing",
        description: "Get a briefing on this project: curated notes, saved facts and the latest sessions. Useful at \
            the start of a task, unless such a briefing is already in the conversation.",
        effect: Effect::Reads,
        parameters: &[
            Parameter(
                "query",
                Kind::Text,
                "The task at hand; adds the best search hits for it.",
            ),
            Parameter("agent", Kind::Text, "Adds this agent's own memory."),
            Parameter(
                "session",
                Kind::Text,
                "Adds this session's goal, open questions and decisions.",
            ),
            Parameter(
                "handover",
                Kind::Flag,
                "To take over unfinished work: adds what the user said, the plan, the open to-dos and failures of that session, or of this branch's latest.",
            ),
            Parameter(
                "budget",
                Kind::Count,
                "The most bytes to return: 8000 if absent, 20000 at most.",
            ),
        ],
        run: context,
    },
    Tool {
        name: "list",
        title: "List facts or sessions",
        description: "List the saved facts that are in force, or one line for each past session, newest first. Use it \
            when the user asks what is remembered, or to find the ID of a fact to replace or forget.",
        effect: Effect::Reads,
        parameters: &[
            Parameter(
                "kind",
                Kind::Text,
                "fact, session or commit: fact if absent.",
            ),
            Parameter("text", Kind::Text, "Only what has all of these words."),
            Parameter(
                "origin",
                Kind::Text,
                "Only facts of this origin: stated, agent, curated, inferred, counted or imported.",
            ),
            Parameter("branch", Kind::Text, "Only what belongs to this branch."),
            Parameter(
                "file",
                Kind::Text,
                "Only the facts that name this file, or the sessions that changed it.",
            ),
            Parameter("limit", Kind::Count, "How many: 25 if absent, 50 at most."),
            Parameter(
                "cursor",
                Kind::Text,
                "Go on from where an earlier answer ended.",
            ),
        ],
        run: list,
    },
];

impl Tool {
    pub fn describe(&self) -> rmcp::model::Tool {
        // Plain types only: not every client takes a union with null, or a format.
        let property = |Parameter(name, kind, description): &Parameter| {
            let mut schema = json!({ "type": kind.json_type(), "description": description });
            if *kind == Kind::Texts {
                schema["items"] = json!({ "type": "string" });
            }
            ((*name).to_owned(), schema)
        };
        let required = self
            .parameters
            .iter()
            .filter(|parameter| parameter.1 == Kind::RequiredText);
        let schema = Map::from_iter([
            ("type".into(), "object".into()),
            (
                "properties".into(),
                self.parameters.iter().map(property).collect(),
            ),
            (
                "required".into(),
                required.map(|parameter| parameter.0).collect(),
            ),
        ]);
        let annotations = ToolAnnotations::with_title(self.title)
            .read_only(self.effect == Effect::Reads)
            .destructive(self.effect == Effect::Removes)
            .idempotent(true)
            .open_world(false);
        let tool = rmcp::model::Tool::new(self.name, self.description, schema)
            .with_title(self.title)
            .with_annotations(annotations);
        if !ALWAYS_LOADED.contains(&self.name) {
            return tool;
        }
        let meta = Map::from_iter([("anthropic/alwaysLoad".to_owned(), true.into())]);
        tool.with_meta(rmcp::model::MetaObject(meta))
    }

    pub fn call(&self, memwit: &Memwit, mut arguments: Map<String, Value>) -> Result<String> {
        let mut checked = Map::new();
        for Parameter(name, kind, _) in self.parameters {
            // Models often send null or "" for what they mean to leave out.
            match arguments
                .remove(*name)
                .filter(|value| !value.is_null() && value != "")
            {
                None if *kind == Kind::RequiredText => {
                    anyhow::bail!(invalid(format!("`{name}` is missing")))
                }
                None => {}
                Some(value) => {
                    let wrong = || invalid(format!("`{name}` must be {}", kind.in_words()));
                    checked.insert((*name).to_owned(), kind.accept(value).ok_or_else(wrong)?);
                }
            }
        }
        if let Some(unknown) = arguments.keys().next() {
            let known = self
                .parameters
                .iter()
                .map(|parameter| parameter.0)
                .collect::<Vec<_>>()
                .join(", ");
            anyhow::bail!(invalid(format!(
                "{} has no argument `{unknown}`; it takes {known}",
                self.name
            )));
        }
        (self.run)(memwit, &checked.into())
    }
}

impl Kind {
    fn json_type(&self) -> &'static str {
        match self {
            Self::RequiredText | Self::Text => "string",
            Self::Texts => "array",
            Self::Count => "integer",
            Self::Flag => "boolean",
        }
    }

    fn in_words(&self) -> &'static str {
        match self {
            Self::RequiredText | Self::Text => "a string",
            Self::Texts => "a list of strings",
            Self::Count => "a whole number, 0 or more",
            Self::Flag => "true or false",
        }
    }

    /// Gives the value as this kind. A number, a flag or a list may come in quotes.
    fn accept(&self, value: Value) -> Option<Value> {
        let text = value
            .as_str()
            .map_or_else(|| value.to_string(), str::to_owned);
        match self {
            Self::RequiredText | Self::Text => value.is_string().then_some(value),
            Self::Texts => serde_json::from_str::<Vec<String>>(&text)
                .ok()
                .map(Value::from),
            Self::Count => text
                .trim_end_matches(".0")
                .parse::<u64>()
                .ok()
                .map(Value::from),
            Self::Flag => text.parse::<bool>().ok().map(Value::from),
        }
    }
}

/// An agent can never force a purge, since the request has no such field here.
fn forget(memwit: &Memwit, args: &Value) -> Result<String> {
    let given = [&args["id"]]
        .into_iter()
        .chain(args["ids"].as_array().into_iter().flatten());
    let ids: Vec<&str> = given.filter_map(Value::as_str).collect();
    let session = args["session"].as_str();
    let value = args["value"].as_str();
    let sorts = [!ids.is_empty(), session.is_some(), value.is_some()];
    match sorts.into_iter().filter(|is_given| *is_given).count() {
        0 => anyhow::bail!(invalid(
            "`id` is missing; give it, `ids`, `session` or `value`"
        )),
        1 => {}
        _ => anyhow::bail!(invalid(
            "give only one of IDs, `session` and `value`; `session` forgets a whole session, and is no filter"
        )),
    }
    let request = ForgetRequest::new()
        .ids(&ids)
        .sessions(session.as_slice())
        .given(value, ForgetRequest::value)
        .purge(args["purge"] == true)
        .dry_run(args["dry_run"] == true);
    let report = crate::cli::global::forget(memwit, &request, value.is_some())?;
    Ok(told(&report, render::forget::describe))
}

fn required<'a>(args: &'a Value, name: &str) -> &'a str {
    args[name].as_str().unwrap_or_default()
}

fn told<T: serde::de::DeserializeOwned>(
    report: &Value,
    describe: impl FnOnce(&T) -> String,
) -> String {
    let warnings = report["warnings"].as_array().into_iter().flatten();
    let warnings = warnings.filter_map(|warning| Some(format!("\nWarning: {}", warning.as_str()?)));
    rendered(report, describe) + &warnings.collect::<String>()
}

fn remember(memwit: &Memwit, args: &Value) -> Result<String> {
    let remembered = memwit.remember(
        required(args, "text"),
        args["source"].as_str(),
        args["replaces"].as_str(),
    )?;
    Ok(told(&remembered.report, render::items::remember))
}

fn learn(memwit: &Memwit, args: &Value) -> Result<String> {
    let placement = args["type"].as_str().map(Placement::LearningType);
    Ok(told(
        &memwit
            .learn(required(args, "agent"), required(args, "text"), placement)?
            .report,
        render::items::learn,
    ))
}

fn recall(memwit: &Memwit, args: &Value) -> Result<String> {
    let request = RecallRequest::new()
        .given(
            args["limit"].as_u64().map(|limit| limit.min(MAX_HITS)),
            RecallRequest::limit,
        )
        .given(args["agent"].as_str(), RecallRequest::agent)
        .given(args["session"].as_str(), RecallRequest::session)
        .given(args["since"].as_str(), RecallRequest::since)
        .given(args["until"].as_str(), RecallRequest::until)
        .given(args["kind"].as_str(), RecallRequest::kind)
        .given(args["origin"].as_str(), RecallRequest::origin)
        .given(args["branch"].as_str(), RecallRequest::branch)
        .given(args["file"].as_str(), RecallRequest::file);
    Ok(told(
        &memwit.recall(required(args, "query"), &request)?.report,
        |found: &render::recall::Found| {
            // One long hit must not push the others out of the answer.
            render::recall::hits_within(found, MAX_HIT_BYTES)
        },
    ))
}

fn list(memwit: &Memwit, args: &Value) -> Result<String> {
    let request = ListRequest::new()
        .limit(args["limit"].as_u64().unwrap_or(MAX_HITS).min(2 * MAX_HITS))
        .given(args["kind"].as_str(), ListRequest::kind)
        .given(args["text"].as_str(), ListRequest::text)
        .given(args["origin"].as_str(), ListRequest::origin)
        .given(args["branch"].as_str(), ListRequest::branch)
        .given(args["file"].as_str(), ListRequest::file)
        .given(args["cursor"].as_str(), ListRequest::cursor);
    Ok(told(
        &memwit.list(&request)?.into_json(),
        render::facts::list,
    ))
}

fn context(memwit: &Memwit, args: &Value) -> Result<String> {
    let request = ContextRequest::new()
        .given(args["query"].as_str(), ContextRequest::query)
        .given(args["session"].as_str(), ContextRequest::session)
        .given(args["handover"].as_bool(), ContextRequest::handover)
        .given(
            args["budget"].as_u64().map(|budget| budget.min(MAX_BUDGET)),
            ContextRequest::budget,
        );
    let memwit = memwit.with_options(Options::new().given(args["agent"].as_str(), Options::agent));
    let briefing = memwit.context(&request)?;
    let empty = briefing.content.is_empty();
    Ok(told(&briefing.report, |report| {
        if empty {
            "There is no memory yet.".into()
        } else {
            render::items::content(report)
        }
    }))
}
