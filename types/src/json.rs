//! The JSON form: reading arguments, calling an export by name, and writing its report.

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::{ErrorKind, Exports, Failure, Feed, Notices, Options, SIGNATURES, Step, dispatch};

/// What an export takes, with the fields of its `request` among its other arguments.
pub struct Signature {
    pub name: &'static str,
    /// Whether it takes outside files.
    pub is_fed: bool,
    pub arguments: &'static [(&'static str, Shape)],
}

/// What an argument's JSON is, as far as a tool's schema can say it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    RequiredText,
    Text,
    Texts,
    Count,
    Flag,
    Other,
}

impl Signature {
    pub fn of(export: &str) -> Result<&'static Self, Failure> {
        let found = SIGNATURES.iter().find(|it| it.name == export);
        found.ok_or_else(|| no_export(export))
    }

    pub fn shape(&self, argument: &str) -> Option<Shape> {
        let found = self.arguments.iter().find(|(name, _)| *name == argument);
        found.map(|(_, shape)| *shape)
    }
}

/// A call's arguments by their names in the WIT, with `-` or `_`. Reading one takes it out.
#[derive(Clone)]
pub struct Arguments(Map<String, Value>);

impl Arguments {
    /// `id` may stand for `ids` with one.
    pub fn new(signature: &Signature, arguments: &Value) -> Result<Self, Failure> {
        if !arguments.is_object() && !arguments.is_null() {
            return Err(invalid("the arguments must be a JSON object".into()));
        }
        let named = arguments
            .as_object()
            .cloned()
            .into_iter()
            .flatten()
            .map(|(name, value)| {
                if name == "id"
                    && signature.shape("ids").is_some()
                    && arguments.get("ids").is_none()
                {
                    ("ids".to_owned(), Value::from_iter([value]))
                } else {
                    (name.replace('-', "_"), value)
                }
            });
        Ok(Self(named.filter(|(_, value)| !value.is_null()).collect()))
    }

    pub fn optional<T: DeserializeOwned + Default>(&mut self, name: &str) -> Result<T, Failure> {
        let given = self.0.remove(name);
        given.map_or_else(|| Ok(T::default()), |value| read(name, value))
    }

    pub(crate) fn required<T: DeserializeOwned>(&mut self, name: &str) -> Result<T, Failure> {
        let given: Option<T> = self.optional(name)?;
        given.ok_or_else(|| invalid(format!("`{name}` is missing")))
    }

    /// Reads `request`, whose fields may also stand beside it. It takes all that is left.
    pub(crate) fn request<T: DeserializeOwned>(&mut self) -> Result<T, Failure> {
        let mut fields: Map<String, Value> = self.optional("request")?;
        fields.append(&mut self.0);
        read("request", fields.into())
    }

    /// Refuses an argument that nothing has read, before the call changes anything.
    pub(crate) fn finish(&self, export: &str) -> Result<(), Failure> {
        match self.0.keys().next() {
            Some(name) => Err(invalid(format!("{export} has no argument `{name}`"))),
            None => Ok(()),
        }
    }

    /// Runs one step of an export, and gives the fields of its answer.
    pub fn call<E: Exports>(
        &self,
        exports: &E,
        export: &str,
        options: Options,
        feed: Feed,
        cursor: Option<String>,
    ) -> Result<(Value, Step), E::Error> {
        dispatch(exports, export, self.clone(), options, feed, cursor)
    }
}

/// Reads what a caller gave as `name`. A field that is null counts as left out.
pub fn read<T: DeserializeOwned>(name: &str, mut value: Value) -> Result<T, Failure> {
    if let Some(fields) = value.as_object_mut() {
        fields.retain(|_, field| !field.is_null());
    }
    serde_path_to_error::deserialize(value).map_err(|error| {
        let place = match error.path().iter().next() {
            Some(_) => format!("{name}.{}", error.path()),
            None => name.to_owned(),
        };
        invalid(format!("`{place}`: {}", error.inner()))
    })
}

/// The fields of an answer and of its notices, in one object.
pub fn report(answer: &impl Serialize, notices: &Notices) -> Value {
    with_notices(written(answer), notices)
}

/// The same, for an answer that is JSON already.
pub fn with_notices(mut answer: Value, notices: &Notices) -> Value {
    if let (Value::Object(fields), Value::Object(more)) = (&mut answer, written(notices)) {
        fields.extend(more);
    }
    answer
}

fn written(value: &impl Serialize) -> Value {
    serde_json::to_value(value).expect("the WIT's types have string keys")
}

pub(crate) fn step((answer, step): (impl Serialize, impl Into<Step>)) -> (Value, Step) {
    (written(&answer), step.into())
}

/// A string as it is, and any other JSON as its text.
pub(crate) fn text(value: Value) -> String {
    match value {
        Value::String(text) => text,
        json => json.to_string(),
    }
}

pub(crate) fn case(noun: &str, name: &str, names: &[&str]) -> Result<usize, Failure> {
    names
        .iter()
        .position(|known| *known == name)
        .ok_or_else(|| {
            let mut names = names.join(", ");
            if let Some(last) = names.rfind(", ") {
                names.replace_range(last..=last, " or");
            }
            let noun = noun.replace('-', " ");
            invalid(format!("the {noun} {name:?} is unknown; use {names}"))
        })
}

pub(crate) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

pub(crate) fn no_export(name: &str) -> Failure {
    invalid(format!("there is no export `{name}`; the WIT lists them"))
}

fn invalid(message: String) -> Failure {
    Failure {
        kind: ErrorKind::InvalidInput,
        message,
    }
}

/// A field of the type `json`. Text that is no JSON is written as a string.
pub(crate) mod embedded {
    use serde::{Deserialize, Deserializer, Serialize, Serializer};
    use serde_json::Value;

    pub fn serialize<S: Serializer>(json: &str, serializer: S) -> Result<S::Ok, S::Error> {
        let value = serde_json::from_str(json).unwrap_or_else(|_| Value::from(json));
        value.serialize(serializer)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
        Value::deserialize(deserializer).map(super::text)
    }
}
