//! Reads `config.toml` as people write it, naming the line of whatever is wrong.

use std::collections::BTreeMap;

use memwit_types::Profile;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::{Config, FORMAT, KEYS, Slot, lines};
use crate::base::error::{Error, ErrorKind};
use crate::base::name::Name;
use crate::base::text::{likely, quote};

/// Something that is wrong on one line of the file.
#[derive(Debug)]
pub struct Fault {
    pub kind: ErrorKind,
    pub line: Option<u64>,
    pub message: String,
}

impl Fault {
    pub fn in_file(self, path: &str) -> Error {
        let error = Error::new(self.kind, self.message);
        match self.line {
            Some(line) => error.at(format!("{path} line {line}")),
            None => error,
        }
    }
}

type Result<T> = std::result::Result<T, Fault>;

/// Parses a config, and returns it with its unknown keys. Such a key is no error, because a
/// teammate's later memwit may have written it.
pub fn parse(text: &str) -> Result<(Config, Vec<Fault>)> {
    parse_onto(Config::default(), text)
}

/// Like [`parse`], but takes what the text leaves out from `config`.
pub fn parse_onto(config: Config, text: &str) -> Result<(Config, Vec<Fault>)> {
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let text = text.trim_end_matches('\x1a');
    let mut reader = Reader {
        text,
        line: None,
        config,
        seen: BTreeMap::new(),
        warnings: Vec::new(),
    };
    if let Ok(root) = DeTable::parse(text) {
        reader.document(root.get_ref())?;
        return Ok((reader.config, reader.warnings));
    }
    let documents = lines::documents(text);
    for (line, document) in &documents {
        reader.text = document;
        reader.line = Some(*line);
        let root = DeTable::parse(document).map_err(|error| {
            reader.wrong(
                0,
                &format!(
                    "{}; write it like `events = 50`, or remove it",
                    error.message()
                ),
            )
        })?;
        reader.document(root.get_ref())?;
    }
    Ok((reader.config, reader.warnings))
}

fn plain(key: &str) -> String {
    key.trim().to_lowercase().replace(['-', ' '], "_")
}

struct Reader<'a> {
    text: &'a str,
    /// Index of the file's line that `text` stands for, if it is not the whole file.
    line: Option<usize>,
    config: Config,
    /// The value that each key has been set to, by agent (empty for none) and key.
    seen: BTreeMap<(String, String), String>,
    warnings: Vec<Fault>,
}

impl Reader<'_> {
    fn document(&mut self, root: &DeTable) -> Result<()> {
        // First, because a later format may give other keys values that this one would reject.
        if let Some((_, value)) = root
            .iter()
            .find(|(key, _)| plain(key.get_ref()) == "format")
        {
            let format = self.number("format", value, 1, 1_000_000_000)? as u64;
            if format > FORMAT {
                let message = format!(
                    "this workspace has format {format}, and this memwit reads up to {FORMAT}; upgrade memwit"
                );
                return Err(Fault {
                    kind: ErrorKind::NewerFormat,
                    line: None,
                    message,
                });
            }
        }
        self.table("", root)
    }

    /// Fails if a key is set to two different values, since nothing shows which was meant.
    fn check_once(&mut self, agent: &str, path: &str, value: &Spanned<DeValue>) -> Result<()> {
        let spelling = self.spelling(value).to_lowercase();
        match self
            .seen
            .insert((agent.to_owned(), path.to_owned()), spelling.clone())
        {
            Some(other) if other != spelling => {
                let message = format!(
                    "{path} is set twice, to {} and {}; remove one",
                    quote(&other),
                    quote(&spelling)
                );
                Err(self.wrong(value.span().start, &message))
            }
            _ => Ok(()),
        }
    }

    fn wrong(&self, at: usize, message: &str) -> Fault {
        let line = self.line.unwrap_or_else(|| {
            self.text
                .bytes()
                .take(at)
                .filter(|&byte| byte == b'\n')
                .count()
        });
        Fault {
            kind: ErrorKind::InvalidConfig,
            line: Some(line as u64 + 1),
            message: message.to_owned(),
        }
    }

    fn table(&mut self, prefix: &str, table: &DeTable) -> Result<()> {
        for (key, value) in table {
            let path = format!("{prefix}{}", plain(key.get_ref()));
            match value.get_ref() {
                DeValue::Table(own) if prefix == "agents." => {
                    self.agent(key.get_ref(), key.span().start, own)?
                }
                DeValue::Table(inner) if !KEYS.contains(&&*path) => {
                    self.table(&format!("{path}."), inner)?
                }
                _ if path == "format" => {}
                _ => {
                    self.check_once("", &path, value)?;
                    let mut config = std::mem::take(&mut self.config);
                    self.set(&mut config, &path, value)?;
                    self.config = config;
                }
            }
        }
        Ok(())
    }

    fn agent(&mut self, name: &str, at: usize, table: &DeTable) -> Result<()> {
        let name = Name::new("agent", name).map_err(|error| self.wrong(at, &error.message))?;
        let mut read = Config::default();
        let mut own = self
            .config
            .per_agent
            .remove(name.as_str())
            .unwrap_or_default();
        for (key, value) in table {
            self.check_once(name.as_str(), &plain(key.get_ref()), value)?;
            match &*plain(key.get_ref()) {
                "size_kb" => {
                    self.set(&mut read, "agents.size_kb", value)?;
                    own.size_kb = Some(read.agents.size_kb);
                }
                "auto_learning" => {
                    self.set(&mut read, "agents.auto_learning", value)?;
                    own.auto_learning = Some(read.agents.auto_learning);
                }
                other => self.unknown(other, value, likely(other, ["size_kb", "auto_learning"])),
            }
        }
        self.config.per_agent.insert(name.as_str().to_owned(), own);
        Ok(())
    }

    fn set(&mut self, config: &mut Config, path: &str, value: &Spanned<DeValue>) -> Result<()> {
        match config.slot(path) {
            Some(Slot::Number {
                value: slot,
                least,
                most,
            }) => *slot = self.number(path, value, least, most)?,
            Some(Slot::Switch(slot)) => {
                *slot = match &*self.spelling(value).to_lowercase() {
                    "true" | "yes" | "on" | "1" => true,
                    "false" | "no" | "off" | "0" => false,
                    other => {
                        return Err(self.wrong(
                            value.span().start,
                            &format!("{path} is {}; set it to true or false", quote(other)),
                        ));
                    }
                }
            }
            None if path == "profile" => config.profile = Some(self.profile(value)?),
            None => self.unknown(path, value, likely_key(path)),
        }
        Ok(())
    }

    fn profile(&self, value: &Spanned<DeValue>) -> Result<Profile> {
        match &*self.spelling(value).to_lowercase() {
            "coding" => Ok(Profile::Coding),
            "conversation" => Ok(Profile::Conversation),
            other => {
                let message = format!(
                    "profile is {}; set it to \"coding\" or \"conversation\"",
                    quote(other)
                );
                Err(self.wrong(value.span().start, &message))
            }
        }
    }

    fn unknown(&mut self, key: &str, value: &Spanned<DeValue>, likely: Option<&str>) {
        let hint = likely
            .map(|key| format!("; did you mean {key}?"))
            .unwrap_or_default();
        let message = format!("the key {} is unknown and has no effect{hint}", quote(key));
        self.warnings.push(self.wrong(value.span().start, &message));
    }

    /// Returns the value as it was typed, without quotes.
    fn spelling(&self, value: &Spanned<DeValue>) -> String {
        match value.get_ref() {
            DeValue::String(text) => text.trim().to_owned(),
            _ => self.text.get(value.span()).unwrap_or_default().to_owned(),
        }
    }

    fn number(
        &self,
        path: &str,
        value: &Spanned<DeValue>,
        least: usize,
        most: usize,
    ) -> Result<usize> {
        let spelling = self.spelling(value);
        // `20.000` is twenty thousand to much of the world, so it is not taken for twenty.
        let ambiguous = spelling
            .rsplit_once('.')
            .is_some_and(|(_, decimals)| decimals.len() == 3);
        let number = spelling
            .replace('_', "")
            .parse::<f64>()
            .ok()
            .filter(|number| number.fract() == 0.0 && !ambiguous);
        number
            .filter(|number| (least as f64..=most as f64).contains(number))
            .map(|number| number as usize)
            .ok_or_else(|| {
                let message = format!(
                    "{path} is {}; set it to a whole number from {least} to {most}",
                    quote(&spelling)
                );
                self.wrong(value.span().start, &message)
            })
    }
}

/// Finds the nearest key by spelling, a right name in the wrong table included.
fn likely_key(path: &str) -> Option<&'static str> {
    let name = |path: &str| path.rsplit('.').next().unwrap_or_default().to_owned();
    let score = |key: &str| {
        strsim::jaro_winkler(&name(path), &name(key)) + strsim::jaro_winkler(path, key) / 4.0
    };
    let keys = KEYS.iter().copied().chain(["format", "profile"]);
    keys.filter(|key| likely(&name(path), [&*name(key)]).is_some())
        .max_by(|a, b| score(a).total_cmp(&score(b)))
}
