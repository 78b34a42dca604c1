//! Events and memories as people and their tools write them: JSON lines, objects spread over
//! several lines, or one array; in any usual encoding; with blank lines between.

use serde_json::{Map, Value};
use unicode_normalization::UnicodeNormalization;

use crate::base::error::{Error, Result};
use crate::base::json::Framer;
use crate::base::text::admit;
use crate::base::time::Timestamp;
use crate::base::{limits, text};
use crate::storage::workspace::Workspace;

/// Calls `each` on every object in `bytes`. An error names the line that the object starts on.
pub fn each_object(
    ws: &Workspace,
    bytes: &[u8],
    mut each: impl FnMut(Fields) -> Result<()>,
) -> Result<()> {
    each_value(ws, bytes, |object| each(Fields::new(object)))
}

/// Like [`each_object`], but passes each object as it was written.
pub fn each_value(
    ws: &Workspace,
    bytes: &[u8],
    mut each: impl FnMut(Map<String, Value>) -> Result<()>,
) -> Result<()> {
    limits::check("the input", bytes.len() as u64, limits::INPUT_BYTES)?;
    let mut framer = Framer::for_whole_input();
    framer.feed(bytes, true, |record| match record {
        Value::Object(object) => each(object).map(|()| true),
        _ => Ok(false),
    })?;

    if let Some(line) = framer.first_invalid_line {
        ws.warn(invalid_bytes("the input", line));
    }
    Ok(())
}

/// Builds the warning for bytes that are not valid text in a file from outside.
pub fn invalid_bytes(name: &str, line: u64) -> String {
    format!(
        "{name} line {line} is not UTF-8, so such bytes were read as \u{fffd}; save it as UTF-8"
    )
}

/// One input object. Keys match in any case, and null or an empty string counts as absent.
pub struct Fields(Map<String, Value>);

impl Fields {
    pub fn new(object: Map<String, Value>) -> Self {
        let is_plain = |key: &String| key.bytes().all(|byte| byte.is_ascii_lowercase());
        if object.keys().all(is_plain) {
            return Self(object);
        }
        Self(
            object
                .into_iter()
                .map(|(key, value)| (key.trim().to_lowercase(), value))
                .collect(),
        )
    }

    /// Takes a field as a string; a number or a boolean is converted to one.
    pub fn raw(&mut self, key: &str) -> Result<Option<String>> {
        match self.0.remove(key) {
            None | Some(Value::Null) => Ok(None),
            Some(Value::String(text)) => Ok(Some(text).filter(|text| !text.trim().is_empty())),
            Some(value @ (Value::Number(_) | Value::Bool(_))) => Ok(Some(value.to_string())),
            Some(_) => Err(Error::input(format!(
                "\"{key}\" must be a string, not a list or an object"
            ))),
        }
    }

    /// Takes a word of a fixed set, however it was typed: `Solved.` is `solved`.
    pub fn keyword(&mut self, key: &str) -> Result<Option<String>> {
        let plain = |word: String| {
            word.nfkc()
                .collect::<String>()
                .trim()
                .trim_end_matches(['.', '。'])
                .to_lowercase()
        };
        Ok(self.raw(key)?.map(plain).filter(|word| !word.is_empty()))
    }

    /// Takes a boolean, which is false if it is absent.
    pub fn flag(&mut self, key: &str) -> Result<bool> {
        let word = self.keyword(key)?;
        word.as_deref().map_or(Ok(false), |word| {
            word.parse().map_err(|_| {
                Error::input(format!(
                    "\"{key}\" is {}; make it true or false",
                    text::quote(word)
                ))
            })
        })
    }

    pub fn has(&self, key: &str) -> bool {
        self.0.get(key).is_some_and(|value| !value.is_null())
    }

    pub fn is_filled(&self, key: &str) -> bool {
        self.has(key)
            && self.0[key]
                .as_str()
                .is_none_or(|text| !text.trim().is_empty())
    }

    /// Builds the error for a missing `key`, naming a misspelling of it if there is one.
    pub fn missing(&self, key: &str) -> Error {
        match text::likely(
            key,
            self.0
                .keys()
                .map(String::as_str)
                .filter(|found| *found != key),
        ) {
            Some(found) => Error::input(format!(
                "\"{key}\" is missing; rename {} to it",
                text::quote(found)
            )),
            None => Error::input(format!("\"{key}\" is missing or empty; add it")),
        }
    }

    /// Reads `3`, `3.0` or `"3"`.
    pub fn whole_number(&mut self, key: &str) -> Result<Option<u64>> {
        let read = |typed: String| {
            let number = typed
                .trim()
                .parse::<f64>()
                .ok()
                .filter(|number| number.fract() == 0.0 && *number >= 0.0);
            number.map(|number| number as u64).ok_or_else(|| {
                Error::input(format!(
                    "\"{key}\" is {}; make it a whole number",
                    text::quote(&typed)
                ))
            })
        };
        self.raw(key)?.map(read).transpose()
    }

    pub fn instant(&mut self, ws: &Workspace, key: &str) -> Result<Option<Timestamp>> {
        self.raw(key)?
            .map(|text| Timestamp::parse(ws.host(), &text))
            .transpose()
    }

    /// Warns of the fields that nobody took.
    pub fn finish(self, ws: &Workspace, known: &[&str]) {
        for key in self.0.keys() {
            let hint = text::likely(key, known.iter().copied())
                .map(|key| format!("; did you mean \"{key}\"?"));
            ws.warn(format!(
                "the field {} is unknown and was not stored{}",
                text::quote(key),
                hint.unwrap_or_default()
            ));
        }
    }
}

/// Checks the size of a caller's text, and cleans it.
pub fn text(what: &str, text: &str) -> Result<String> {
    limits::check(what, text.len() as u64, limits::TEXT_BYTES)?;
    Ok(admit(text))
}

/// Checks the size of a caller's label, cleans it and puts it on one line. Returns `None` if
/// nothing is left.
pub fn label(what: &str, label: Option<&str>) -> Result<Option<String>> {
    let Some(label) = label else { return Ok(None) };
    limits::check(what, label.len() as u64, limits::LABEL_BYTES)?;
    Ok(Some(text::one_line(&admit(label))).filter(|label| !label.is_empty()))
}
