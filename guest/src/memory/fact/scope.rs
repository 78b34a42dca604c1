//! Where a statement holds: everywhere, or only in the folder or on the branch where it was said.

use crate::base::prose::{Cues, Wording, word_count};
use crate::memory::event::Event;

#[rustfmt::skip]
const THIS_FOLDER: Cues = &[
    "this package", "this folder", "this directory", "this module", "this app", "this service", "this crate",
    "this library", "this subproject", "the current package", "diesem paket", "ce paquet", "este paquete", "这个包",
    "このパッケージ",
];
#[rustfmt::skip]
const THIS_BRANCH: Cues = &[
    "this branch", "this feature branch", "the current branch", "this worktree", "this experiment", "the experiment",
    "this experimental", "this spike", "this prototype", "this poc", "this proof of concept", "this trial",
    "this is an experiment", "this is a spike", "diesem branch", "cette branche", "esta rama", "这个分支", "このブランチ",
];
/// Words in a branch's name which show that it is not the project's way of doing things.
#[rustfmt::skip]
const EXPERIMENTS: &[&str] = &[
    "experiment", "experiments", "experimental", "exp", "spike", "poc", "prototype", "try", "scratch", "playground",
];
/// Cues for the whole project, which outweigh whatever else limits a statement.
#[rustfmt::skip]
const WHOLE_PROJECT: Cues = &[
    "every branch", "all branches", "any branch", "every package", "all packages", "any package", "this repo",
    "this repository", "this project", "the whole project", "the whole repo", "across the codebase",
];
/// Phrases that refer to something that was said or shown before.
#[rustfmt::skip]
const REFERRING: Cues = &[
    "the above", "like that", "like this", "that way", "this way", "the same for", "here too", "as discussed",
    "as i said", "as we said", "what i said", "you just", "we just",
];
const POINTING: &[&str] = &["it", "this", "that", "them", "these", "those", "so"];
/// Longest message in which one sentence can limit another. A longer one is about many things.
const MESSAGE_WORDS: usize = 60;
const SHORT_WORDS: usize = 7;

/// A folder of the project and a branch. For a fact, `None` stands for all of them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct FactScope {
    pub folder: Option<String>,
    pub branch: Option<String>,
}

impl FactScope {
    /// Returns the place where an event happened.
    pub fn of_event(event: &Event) -> Self {
        Self {
            folder: event.folder.clone(),
            branch: event.branch.clone(),
        }
    }

    /// Infers the reach of a `statement` that a person made here, as a part of `message`.
    pub fn of_said(&self, statement: &str, message: &str) -> Self {
        let wording = Wording::of(statement);
        let around = Wording::of(if word_count(message) <= MESSAGE_WORDS {
            message
        } else {
            statement
        });
        let is_experiment = self.branch.as_ref().is_some_and(|branch| {
            let mut words = branch.split(|c: char| !c.is_alphabetic());
            words.any(|word| EXPERIMENTS.contains(&&*word.to_lowercase()))
        });
        let is_general = wording.has(WHOLE_PROJECT);
        let named = self.of_written(statement);
        let implied = self.limited(
            !is_general && around.has(THIS_FOLDER),
            !is_general && (around.has(THIS_BRANCH) || is_experiment),
        );
        Self {
            folder: named.folder.or(implied.folder),
            branch: named.branch.or(implied.branch),
        }
    }

    /// Infers the reach of a `statement` that was written down here on purpose. Only its own words
    /// limit it.
    pub fn of_written(&self, statement: &str) -> Self {
        let wording = Wording::of(statement);
        self.limited(
            wording.has(THIS_FOLDER) || wording.has(&["here"]),
            wording.has(THIS_BRANCH),
        )
    }

    fn limited(&self, to_folder: bool, to_branch: bool) -> Self {
        Self {
            folder: self.folder.clone().filter(|_| to_folder),
            branch: self.branch.clone().filter(|_| to_branch),
        }
    }

    /// Returns whether a reader would need the session to understand a `statement` of this reach.
    pub fn leaves_unclear(&self, statement: &str) -> bool {
        let wording = Wording::of(statement);
        let last = statement
            .split(|c: char| !c.is_alphanumeric())
            .rfind(|word| !word.is_empty());
        let ends_pointing = last.is_some_and(|word| POINTING.contains(&&*word.to_lowercase()));
        wording.has(REFERRING)
            || (ends_pointing && word_count(statement) <= SHORT_WORDS)
            || (self.branch.is_none() && wording.has(THIS_BRANCH))
    }
}
