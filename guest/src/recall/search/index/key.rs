//! What an item can be looked up by.

use super::source::Source;
use crate::base::id::Id;
use crate::base::path::{last_part, paths_in};
use crate::memory::event::EventKind;
use crate::memory::fact::Origin;
use crate::memory::failure;
use crate::recall::search::languages::Language;
use crate::recall::search::record::{Record, Voice, is_lasting};
use crate::recall::search::terms;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Key {
    Term(String),
    /// Any term that starts with this one, itself included.
    Prefix(String),
    Id(Id),
    Cites(Id),
    Agent(String),
    Kind(EventKind),
    Origin(Origin),
    Branch(String),
    Tag(String),
    /// The last part of a path that an event changed or a fact names.
    File(String),
    /// The [`failure::signature`] of an error.
    Mended(String),
    /// An item in such a language has a [`Key::Stem`] for each of its words.
    Language(Language),
    Stem(Language, String),
    /// The first item of a snapshot or of a day's summaries has one for each file that it was made from.
    MadeFrom(String),
}

impl Key {
    /// How the terms of all agents begin, and those of all languages.
    pub const AGENTS: &str = "@";
    pub const LANGUAGES: &str = "!l";

    pub fn is_prefix(&self) -> bool {
        matches!(self, Self::Prefix(_))
    }

    pub fn term(&self) -> String {
        match self {
            Self::Term(term) | Self::Prefix(term) => term.clone(),
            Self::Id(id) => id.to_string(),
            Self::Cites(id) => format!("&{id}"),
            Self::Agent(agent) => format!("{}{}", Self::AGENTS, agent.to_lowercase()),
            Self::Kind(kind) => format!("!k{kind}"),
            Self::Origin(origin) => format!("!o{}", *origin as u8),
            Self::Branch(branch) => format!("!b{branch}"),
            Self::Tag(tag) => format!("!t{tag}"),
            Self::File(name) => format!("!f{name}"),
            Self::Mended(signature) => format!("!m{signature}"),
            Self::MadeFrom(path) => format!("!d{path}"),
            Self::Language(language) => format!("{}{}", Self::LANGUAGES, language.0),
            Self::Stem(language, stem) => format!("!s{}:{stem}", language.0),
        }
    }

    /// Lists all of a record's keys except its words.
    pub(super) fn of(source: &Source, record: &Record, id: &Id) -> Vec<Self> {
        let mut keys = vec![Self::Id(id.clone())];
        keys.extend(record.agent.clone().map(Self::Agent));
        keys.extend(record.cited().into_iter().map(Self::Cites));
        keys.extend(record.kind.clone().map(Self::Kind));
        keys.extend(record.origin.map(Self::Origin));
        keys.extend(record.branch.clone().map(Self::Branch));
        keys.extend(record.tags.iter().cloned().map(Self::Tag));
        let file = |path: &str| Self::File(last_part(path).to_owned());
        if record.kind == Some(EventKind::File) {
            keys.push(file(&record.text));
        } else if is_lasting(source.kind) {
            keys.extend(paths_in(&record.text).map(file));
        }
        if record.voice() != Voice::Minor {
            let words = || terms::runs(&record.text).map(|(_, run)| run);
            for language in Language::of(words()) {
                let stems = words().filter_map(|word| terms::stem_in(language, word));
                keys.extend(stems.map(|stem| Self::Stem(language, stem)));
                keys.push(Self::Language(language));
            }
        }
        if record.kind == Some(EventKind::Error) {
            keys.extend(failure::signature(&record.text).map(Self::Mended));
        }
        keys
    }
}
