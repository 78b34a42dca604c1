//! Habits are counted over sessions. They go by when a command is run, not by what it is called, so
//! they hold for any toolchain.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::Card;
use crate::base::deed::{Commit, Mend};
use crate::base::shell::{Script, is_file_command, is_program};
use crate::base::time::Timestamp;
use crate::memory::event::{Event, EventKind};

const COMMANDS_PER_SESSION: usize = 24;
const FORM_CHARS: usize = 60;
/// A habit was seen in at least this many sessions, one of them among the latest and recent ones.
const LEAST_SESSIONS: usize = 3;
const LATEST_SESSIONS: usize = 40;
const RECENT_MS: i64 = 120 * 86_400_000;
/// A session counts half as much as the one this many sessions later.
const HALF_LIFE: f64 = 50.0;
/// A command that is run with no change to check counts this much.
const IDLE_RUN: f64 = 0.15;
const COMMANDS_SHOWN: usize = 6;
const FILES_SHOWN: usize = 3;

/// This is what one session shows of how the project is run.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Practice {
    /// These are keyed by the program and its subcommands.
    commands: BTreeMap<String, Run>,
    /// Each is an error, and the command that mended it.
    mends: BTreeSet<(String, String)>,
    /// This says whether a file has changed since the last commit.
    has_changes: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Run {
    /// This is the shortest way in which it was run and passed.
    form: String,
    checks_changes: bool,
    precedes_commit: bool,
}

/// Gives the program and the plain words after it, such as `npm run test` or `python -m pytest`.
fn key_of(words: &[String]) -> String {
    let is_plain = |word: &&String| {
        *word == "-m"
            || (word.starts_with(|c: char| c.is_ascii_lowercase())
                && word
                    .chars()
                    .all(|c| c.is_ascii_alphanumeric() || "-:_".contains(c)))
    };
    let subcommands = words[1..].iter().take_while(is_plain).take(2);
    words[..1]
        .iter()
        .chain(subcommands)
        .map(String::as_str)
        .collect::<Vec<_>>()
        .join(" ")
}

impl Practice {
    pub(super) fn add(&mut self, event: &Event) {
        match event.kind {
            EventKind::File => self.has_changes = true,
            EventKind::Tool if event.text.parse::<Commit>().is_ok() => {
                self.commands
                    .values_mut()
                    .for_each(|run| run.precedes_commit |= run.checks_changes);
                self.has_changes = false;
            }
            EventKind::Tool
                if !event.has_failed()
                    && event
                        .text
                        .split(' ')
                        .next()
                        .is_some_and(|first| is_program(first) || first.contains('=')) =>
            {
                self.run(&event.text)
            }
            EventKind::Error if self.mends.len() < COMMANDS_PER_SESSION => {
                if let Some(Ok(Mend::Ran(command))) = event.detail.as_deref().map(str::parse) {
                    self.mends.insert((event.text.clone(), command));
                }
            }
            _ => {}
        }
    }

    fn run(&mut self, command: &str) {
        // The last command of a line that was cut is not whole.
        let script = Script::parse(command);
        let actions: Vec<&[String]> = script.actions().collect();
        let whole = &actions[..actions
            .len()
            .saturating_sub(usize::from(command.ends_with("...") && command.len() > 150))];
        for words in whole.iter().filter(|words| {
            // Fetching an address is a look at something, and the address may not last.
            let fetches = words.iter().any(|word| word.contains("://"));
            is_program(&words[0])
                && !is_file_command(&words[0])
                && words[0].len() < FORM_CHARS
                && !fetches
        }) {
            let key = key_of(words);
            if self.commands.len() == COMMANDS_PER_SESSION && !self.commands.contains_key(&key) {
                continue;
            }
            let form = Some(words.join(" ")).filter(|form| {
                form.len() <= FORM_CHARS && !words.iter().any(|word| word.contains(' '))
            });
            let run = self.commands.entry(key).or_default();
            run.checks_changes |= self.has_changes;
            if let Some(form) =
                form.filter(|form| run.form.is_empty() || form.len() < run.form.len())
            {
                run.form = form;
            }
        }
    }

    pub(super) fn adopt(&mut self, other: &Self) {
        for (key, run) in &other.commands {
            self.commands
                .entry(key.clone())
                .or_insert_with(|| run.clone());
        }
    }
}

/// This says how often something was seen.
#[derive(Default)]
struct Tally<'c> {
    sessions: usize,
    weight: f64,
    is_current: bool,
    before_commit: usize,
    forms: BTreeMap<&'c str, usize>,
}

struct Tallies<'c, K>(BTreeMap<K, Tally<'c>>);

impl<'c, K: Ord> Tallies<'c, K> {
    /// Counts `key` for the session that has `age` later ones.
    fn count(&mut self, key: K, age: usize, is_recent: bool, share: f64) -> &mut Tally<'c> {
        let tally = self.0.entry(key).or_default();
        tally.sessions += 1;
        tally.weight += share * 0.5f64.powf(age as f64 / HALF_LIFE);
        tally.is_current |= is_recent && age < LATEST_SESSIONS;
        tally
    }

    /// Gives the strongest habits, down to an eighth of the first.
    fn strongest(self, most: usize) -> Vec<(K, Tally<'c>)> {
        self.strongest_of(LEAST_SESSIONS, most)
    }

    fn strongest_of(self, least_sessions: usize, most: usize) -> Vec<(K, Tally<'c>)> {
        let mut habits: Vec<_> = self
            .0
            .into_iter()
            .filter(|(_, tally)| tally.is_current && tally.sessions >= least_sessions)
            .collect();
        habits.sort_by(|a, b| b.1.weight.total_cmp(&a.1.weight));
        let least = habits.first().map_or(0.0, |(_, tally)| tally.weight / 8.0);
        habits
            .into_iter()
            .filter(|(_, tally)| tally.weight >= least)
            .take(most)
            .collect()
    }
}

/// Gives the cards that show any practice, each with its age and whether it is recent.
fn active(cards: &[Card], now: Timestamp) -> impl Iterator<Item = (usize, bool, &Card)> {
    let is_active = |card: &&Card| !card.files.is_empty() || !card.practice.commands.is_empty();
    let aged = cards.iter().filter(is_active).enumerate();
    aged.map(move |(age, card)| (age, now.millis() - card.ended.millis() < RECENT_MS, card))
}

fn commands(cards: &[Card], now: Timestamp) -> Tallies<'_, &String> {
    let mut commands = Tallies(BTreeMap::new());
    for (age, is_recent, card) in active(cards, now) {
        for (key, run) in &card.practice.commands {
            let share = if run.checks_changes { 1.0 } else { IDLE_RUN };
            let tally = commands.count(key, age, is_recent, share);
            tally.before_commit += usize::from(run.precedes_commit);
            *tally.forms.entry(&run.form).or_default() += 1;
        }
    }
    commands
}

/// Tells of the commands that have passed here and have one of `words` in them, the most used first.
/// With no words, it tells of the usual ones.
pub fn commands_named(cards: &[Card], now: Timestamp, words: &[String]) -> Vec<String> {
    let mut commands = commands(cards, now);
    if words.is_empty() {
        return command_lines(&commands.strongest(COMMANDS_SHOWN), cards);
    }
    commands
        .0
        .retain(|key, _| words.iter().any(|word| key.contains(word)));
    // One who asks is helped even by a command that has passed only once.
    command_lines(&commands.strongest_of(1, COMMANDS_SHOWN / 2), cards)
}

/// Tells the habits in `cards`, which are newest first, a line for each kind.
pub fn habits(cards: &[Card], now: Timestamp) -> Vec<String> {
    let mut mends = Tallies(BTreeMap::new());
    let mut files = Tallies(BTreeMap::new());
    for (age, is_recent, card) in active(cards, now) {
        card.practice
            .mends
            .iter()
            .for_each(|mend| _ = mends.count(mend, age, is_recent, 1.0));
        card.files
            .iter()
            .for_each(|file| _ = files.count(file, age, is_recent, 1.0));
    }
    let mut lines = commands_named(cards, now, &[]);
    for ((error, command), tally) in mends.strongest(2) {
        lines.push(format!(
            "In {} sessions `{command}` mended this: {error}",
            tally.sessions
        ));
    }
    lines.extend(files_line(&files.strongest(FILES_SHOWN), cards));
    lines
}

fn command_lines(habits: &[(&String, Tally)], cards: &[Card]) -> Vec<String> {
    let sessions_with_commits = cards.iter().filter(|card| !card.commits.is_empty()).count();
    let mut counted = Vec::new();
    let mut before_commit = Vec::new();
    for (key, tally) in habits {
        let usual = tally
            .forms
            .iter()
            .max_by_key(|(_, sessions)| **sessions)
            .filter(|(form, sessions)| !form.is_empty() && **sessions * 3 >= tally.sessions);
        let form = usual.map_or(key.as_str(), |(form, _)| form);
        let unit = match (counted.is_empty(), tally.sessions) {
            (false, _) => "",
            (true, 1) => " session",
            (true, _) => " sessions",
        };
        counted.push(format!("`{form}` ({}{unit})", tally.sessions));
        if tally.before_commit >= LEAST_SESSIONS && tally.before_commit * 2 >= sessions_with_commits
        {
            before_commit.push(format!("`{form}`"));
        }
    }
    let counted = (!counted.is_empty()).then(|| format!("Usual commands: {}.", counted.join(", ")));
    let before_commit = (!before_commit.is_empty())
        .then(|| format!("Usually run before a commit: {}.", before_commit.join(", ")));
    counted.into_iter().chain(before_commit).collect()
}

fn files_line(habits: &[(&String, Tally)], cards: &[Card]) -> Option<String> {
    let describe = |(file, tally): &(&String, Tally)| {
        let mut beside = BTreeMap::<&String, usize>::new();
        for other in cards
            .iter()
            .filter(|card| card.files.contains(file))
            .flat_map(|card| &card.files)
        {
            *beside.entry(other).or_default() += usize::from(other != *file);
        }
        let partner = beside
            .into_iter()
            .max_by_key(|(_, sessions)| *sessions)
            .filter(|(_, sessions)| sessions * 4 >= tally.sessions * 3);
        format!(
            "{file} ({}{})",
            tally.sessions,
            partner
                .map(|(other, _)| format!(", mostly with {other}"))
                .unwrap_or_default()
        )
    };
    (!habits.is_empty()).then(|| {
        format!(
            "Files changed most often: {}.",
            habits.iter().map(describe).collect::<Vec<_>>().join(", ")
        )
    })
}
