//! One thing that happened in a session.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use crate::base::error::{Error, Result};
use crate::base::name::Name;
use crate::base::text::{digest, quote};
use crate::base::time::Timestamp;
use crate::storage::input;
use crate::storage::input::Fields;
use crate::storage::workspace::Workspace;

/// What an event is. `docs/formats.md` says what each kind's fields hold.
#[derive(
    Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, strum::Display, strum::EnumString,
)]
#[strum(serialize_all = "lowercase")]
#[serde(from = "Cow<str>", into = "String")]
pub enum EventKind {
    User,
    Assistant,
    #[default]
    Tool,
    File,
    Decision,
    Fact,
    Error,
    Goal,
    Question,
    Answer,
    Entity,
    Compaction,
    Learning,
    Plan,
    Task,
    /// The client's own title for the session, or that of an approved plan.
    Title,
    /// What a model made of the session, for its card.
    Recap,
    /// All of a text that a compaction has cut, kept for `show`.
    Cleared,
    /// Free text from `now.md` that is under no speaker's heading.
    Note,
    /// A prompt that the person took back, with the prompts that stay as its detail. It retires the
    /// quotes that were taken from it, and is not stored.
    Rewound,
    /// What `forget --purge` leaves of an event: its line, its time and its `id`.
    Purged,
    /// A kind that memwit does not know is kept, as a plain action.
    #[strum(default)]
    Other(String),
}

/// The state of a tool call, an error, a plan or a task.
#[derive(
    Clone, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display, strum::EnumString,
)]
#[strum(serialize_all = "lowercase")]
#[serde(from = "Cow<str>", into = "String")]
pub enum Status {
    Ok,
    Failed,
    Solved,
    Open,
    Done,
    Pending,
    Completed,
    Deleted,
    #[strum(default)]
    Other(String),
}

/// Makes serde store an enum as its word.
macro_rules! stored_as_word {
    ($($type:ty),*) => {$(
        impl From<Cow<'_, str>> for $type {
            fn from(word: Cow<'_, str>) -> Self {
                Self::from(&*word)
            }
        }

        impl From<$type> for String {
            fn from(value: $type) -> Self {
                value.to_string()
            }
        }
    )*};
}

stored_as_word!(EventKind, Status);

const FIELDS: &[&str] = &[
    "kind",
    "text",
    "at",
    "detail",
    "importance",
    "status",
    "agent",
    "id",
    "ref",
    "branch",
    "person",
    "folder",
    "parent",
    "client",
    "relayed",
];

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Event {
    pub kind: EventKind,
    #[serde(default)]
    pub text: String,
    pub at: Timestamp,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub detail: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub importance: Option<u8>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub status: Option<Status>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agent: Option<String>,
    /// The caller's own ID for the event; a session holds each only once.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    #[serde(rename = "ref", skip_serializing_if = "Option::is_none")]
    pub reference: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub branch: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub person: Option<String>,
    /// The working folder, relative to the project's root.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub folder: Option<String>,
    /// For a subagent's event, the parent session.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub parent: Option<String>,
    /// On a person's message, the client that they typed it into.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub client: Option<String>,
    /// Whether a program or a subagent wrote the message, rather than the person or the main agent.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub relayed: bool,
}

impl Event {
    pub fn new(kind: EventKind, text: impl Into<String>, at: Timestamp) -> Self {
        Self {
            kind,
            text: text.into(),
            at,
            ..Self::default()
        }
    }

    /// Parses an event as a caller wrote it. It still has to be [`Self::cleaned`].
    pub fn from_fields(ws: &Workspace, mut fields: Fields) -> Result<Self> {
        let kind = fields
            .keyword("kind")?
            .ok_or_else(|| fields.missing("kind"))?;
        let kind = EventKind::from(&*kind);
        if !fields.has("text") && kind != EventKind::Compaction {
            return Err(fields.missing("text"));
        }
        let importance = fields.raw("importance")?.map(|typed| {
            let number = typed
                .trim()
                .parse::<f64>()
                .ok()
                .filter(|number| number.fract() == 0.0 && (1.0..=10.0).contains(number));
            number.map(|number| number as u8).ok_or_else(|| {
                Error::input(format!(
                    "\"importance\" is {}; make it a whole number from 1 to 10",
                    quote(&typed)
                ))
            })
        });
        let event = Self {
            kind,
            text: fields.raw("text")?.unwrap_or_default(),
            at: fields.instant(ws, "at")?.unwrap_or_else(|| ws.now()),
            detail: fields.raw("detail")?,
            importance: importance.transpose()?,
            status: fields.keyword("status")?.as_deref().map(Status::from),
            agent: fields.raw("agent")?,
            id: fields.raw("id")?,
            reference: fields.raw("ref")?,
            branch: fields.raw("branch")?,
            person: fields.raw("person")?,
            folder: fields.raw("folder")?,
            parent: fields.raw("parent")?,
            client: fields.raw("client")?,
            relayed: fields.flag("relayed")?,
        };
        fields.finish(ws, FIELDS);
        Ok(event)
    }

    /// Cleans the event for storage. Returns `None` if nothing is left, as when all of it was
    /// private.
    pub fn cleaned(self, ws: &Workspace) -> Result<Option<Self>> {
        let agent = input::label("\"agent\"", self.agent.as_deref())?
            .map(|name| Name::new("agent", &name))
            .transpose()?;
        let detail = self
            .detail
            .map(|detail| input::text("\"detail\"", &detail))
            .transpose()?;
        let kind = input::label("\"kind\"", Some(&self.kind.to_string()))?;
        let status = input::label("\"status\"", self.status.map(String::from).as_deref())?;
        let event = Self {
            kind: kind.as_deref().unwrap_or_default().into(),
            text: input::text("\"text\"", &self.text)?,
            detail: detail.filter(|detail| !detail.is_empty()),
            status: status.as_deref().map(Status::from),
            agent: agent.as_ref().or(ws.agent.as_ref()).map(Name::to_string),
            id: input::label("\"id\"", self.id.as_deref())?,
            reference: input::label("\"ref\"", self.reference.as_deref())?,
            branch: input::label("\"branch\"", self.branch.as_deref())?,
            person: input::label("\"person\"", self.person.as_deref())?,
            folder: input::label("\"folder\"", self.folder.as_deref())?,
            parent: input::label("\"parent\"", self.parent.as_deref())?,
            client: input::label("\"client\"", self.client.as_deref())?,
            ..self
        };
        Ok(Some(event)
            .filter(|event| !event.text.is_empty() || event.kind == EventKind::Compaction))
    }

    /// Labels a person's message with the caller's branch and person, unless it names its own.
    pub fn signed(mut self, ws: &Workspace) -> Self {
        if self.kind == EventKind::User {
            self.branch = self.branch.or_else(|| ws.options.branch.clone());
            self.person = self.person.or_else(|| ws.options.person.clone());
        }
        self
    }

    pub fn held_by(mut self, client: &str) -> Self {
        self.client = (self.kind == EventKind::User).then(|| client.to_owned());
        self
    }

    /// Returns whether the event is a message that a person typed.
    pub fn is_typed(&self) -> bool {
        self.kind == EventKind::User && !self.relayed && self.parent.is_none()
    }

    pub fn importance(&self) -> u8 {
        self.importance.unwrap_or(7)
    }

    pub fn is_solved_error(&self) -> bool {
        self.kind == EventKind::Error && self.status == Some(Status::Solved)
    }

    pub fn has_failed(&self) -> bool {
        self.status == Some(Status::Failed)
    }
}

/// A hook's event has the ID `live:WHAT:WHEN`. Its twin in the transcript is known by the first
/// part.
const LIVE: &str = "live:";

/// Computes the part of a hook's ID that depends on what the event says alone.
pub fn twin_key(event: &Event) -> String {
    format!("{LIVE}{}", digest(&[&event.kind.to_string(), &event.text]))
}

/// Extracts the [`twin_key`] from a stored ID.
pub fn twin_key_in(id: &str) -> Option<&str> {
    id.rsplit_once(':')
        .map(|(key, _)| key)
        .filter(|key| key.starts_with(LIVE))
}

/// A chat message's event has the ID `message:WHAT:LINE`, which outlasts a purge.
const MESSAGE: &str = "message:";

/// Computes the part of a chat message's ID that depends on what the event says alone.
pub fn message_key(event: &Event) -> String {
    format!(
        "{MESSAGE}{}",
        digest(&[&event.kind.to_string(), &event.text])
    )
}

pub fn message_key_in(id: &str) -> Option<&str> {
    id.rsplit_once(':')
        .map(|(key, _)| key)
        .filter(|key| key.starts_with(MESSAGE))
}
