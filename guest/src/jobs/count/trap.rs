//! Traps: the same error in several sessions, and the same way round it. A lesson holds only words of
//! calls that the agent made, and none of their output.

use std::collections::{BTreeMap, BTreeSet};

use super::trail::{Call, Deed, Step, Trail};
use super::{Lesson, Seen};
use crate::base::deed::FailedCommand;
use crate::base::shell::{commands_in, git_verb, is_action, program, unwrapped};
use crate::base::text::digest;
use crate::memory::fact::{lesson, trigger};

const LEAST_SESSIONS: usize = 2;
/// The way round is looked for in this many steps after a failure.
const REACH: usize = 24;
const WORD_CHARS: usize = 80;
/// Stands for the words that differed from time to time.
const GAP: &str = "…";

type Words = Vec<String>;

/// One failed call, and what the agent did about it.
pub struct Stumble<'t> {
    pub session: &'t str,
    pub step: &'t Step,
    pub call: &'t Call,
    pub cause: &'t str,
    /// The same for the same error.
    pub key: String,
    /// The command in the call that failed.
    command: Words,
    /// A command much like it that passed, and that call.
    pub instead: Option<(&'t Words, &'t Call)>,
    /// What was run before the very command passed, with no file changed.
    pub remedy: Option<&'t Words>,
    /// The steps that follow, up to the next prompt.
    pub after: &'t [Step],
}

pub fn stumbles(trail: &Trail) -> Vec<Stumble<'_>> {
    let stumble = |(place, call)| Stumble::of(trail, place, call);
    trail.calls().filter_map(stumble).collect()
}

impl<'t> Stumble<'t> {
    fn of(trail: &'t Trail, place: usize, call: &'t Call) -> Option<Self> {
        let failure = call.failure.as_ref().filter(|it| !it.cause.is_empty())?;
        let command = culprit(call, failure)?;
        let after = &trail.steps[place + 1..];
        let is_same_turn = |step: &&Step| !matches!(step.deed, Deed::Typed(_));
        let mut stumble = Self {
            session: &trail.session,
            step: &trail.steps[place],
            key: lesson::trap_key(&command, &failure.cause),
            cause: &failure.cause,
            after: &after[..after.iter().take(REACH).take_while(is_same_turn).count()],
            instead: None,
            remedy: None,
            call,
            command,
        };
        stumble.find_ways();
        Some(stumble)
    }

    fn find_ways(&mut self) {
        let is_run = is_action(&self.command);
        let mut last_action = None;
        for step in self.after {
            let call = match &step.deed {
                // The code was at fault, and not the command.
                Deed::Changed(_) if is_run => return,
                Deed::Called(call) if call.failure.is_none() => call,
                _ => continue,
            };
            if call.commands.contains(&self.command) {
                let before = call.commands.iter().take_while(|it| **it != self.command);
                self.remedy = before.filter(|it| is_action(it)).last().or(last_action);
                return;
            }
            if self.instead.is_none() {
                let closest = closest(&self.command, call);
                self.instead = closest
                    .filter(|it| !is_run || is_action(it))
                    .zip(Some(call));
            }
            last_action = call
                .commands
                .iter()
                .rfind(|it| is_action(it))
                .or(last_action);
        }
    }

    /// Gives each word that the working command gained, or failing any, each that it lost.
    fn changes(&self) -> BTreeSet<String> {
        let Some((working, _)) = self.instead else {
            return BTreeSet::new();
        };
        let only = |mark: char, one: &Words, other: &Words| {
            let own = one.iter().filter(|word| !other.contains(word));
            BTreeSet::from_iter(own.map(|word| format!("{mark}{word}")))
        };
        Some(only('+', working, &self.command))
            .filter(|gained| !gained.is_empty())
            .unwrap_or_else(|| only('-', &self.command, working))
    }
}

/// Finds the command that failed among those of a call: the one that complains, or its last action.
fn culprit(call: &Call, failure: &FailedCommand) -> Option<Words> {
    let complains = |words: &&Words| {
        let rest = failure.cause.strip_prefix(program(unwrapped(words)));
        rest.is_some_and(|rest| rest.starts_with(": "))
    };
    let told = commands_in(&failure.command).pop().unwrap_or_default();
    let is_told = |words: &&Words| !told.is_empty() && unwrapped(words).starts_with(&told);
    let mut commands = call.commands.iter();
    let found = commands
        .clone()
        .find(complains)
        .or_else(|| commands.rfind(is_told));
    let only = call.commands.first().filter(|_| call.commands.len() == 1);
    found
        .or(only)
        .cloned()
        .or(Some(told).filter(|told| !told.is_empty()))
}

/// Gives the command of `call` that is most like `failed`, if the call has half of its pieces.
fn closest<'c>(failed: &Words, call: &'c Call) -> Option<&'c Words> {
    let pieces = |words: &mut dyn Iterator<Item = &String>| {
        let pieces = words.flat_map(|word| word.split(|c: char| !c.is_alphanumeric()));
        BTreeSet::from_iter(pieces.filter(|it| !it.is_empty()).map(str::to_owned))
    };
    let own = pieces(&mut failed.iter());
    let shared = own
        .intersection(&pieces(&mut call.commands.iter().flatten()))
        .count();
    let likeness = |words: &&Words| {
        let is_same_program = program(unwrapped(words)) == program(unwrapped(failed));
        (
            is_same_program,
            failed.iter().filter(|word| words.contains(word)).count(),
        )
    };
    let best = call.commands.iter().rev().max_by_key(likeness);
    best.filter(|best| shared * 2 >= own.len() && likeness(best).1 > 0)
}

pub fn lessons(trails: &[Trail]) -> Vec<Lesson> {
    let all: Vec<Stumble> = trails.iter().flat_map(stumbles).collect();
    let mut by_error = BTreeMap::<&str, Vec<&Stumble>>::new();
    // Git's errors depend on the state of the tree, so what got past one may lose work at the next.
    let is_gits = |words: &Words| {
        let from_git = words
            .iter()
            .map(String::as_str)
            .skip_while(|word| *word != "git");
        git_verb(from_git).is_some_and(|verb| verb != "commit")
    };
    for stumble in all.iter().filter(|stumble| !is_gits(&stumble.command)) {
        by_error.entry(&stumble.key).or_default().push(stumble);
    }
    let mut lessons = Vec::new();
    for same in by_error.values() {
        let mut triggers = Vec::new();
        for (change, group) in groups(same, Stumble::changes) {
            let Some(mut lesson) = altered(&change, &group, trails) else {
                continue;
            };
            let is_told = |trigger: &String| trigger::is_met(trigger, &group[0].command);
            lesson.is_over |= triggers.iter().any(is_told);
            triggers.extend(lesson.triggers.iter().filter(|_| !lesson.is_over).cloned());
            lessons.push(lesson);
        }
        let head = |stumble: &Stumble| {
            let remedy = stumble
                .remedy
                .filter(|words| !words.iter().any(|it| it == "git"));
            BTreeSet::from_iter(remedy.map(|words| {
                let plain = words.iter().take(3).take_while(|word| !word.contains('/'));
                Words::from_iter(plain.cloned()).join(" ")
            }))
        };
        for (remedy, group) in groups(same, head) {
            lessons.extend(remedied(&remedy, &group));
        }
    }
    // A command gets one lesson, with the way round that was taken most often.
    lessons.sort_by_key(|lesson| (lesson.is_over, std::cmp::Reverse(lesson.seen.count())));
    let mut told = BTreeSet::new();
    for lesson in &mut lessons {
        let command = lesson::command_in(&lesson.text);
        lesson.is_over |= !told.insert(command.to_owned());
    }
    lessons
}

fn seen(group: &[&Stumble]) -> Seen {
    group.iter().map(|it| (it.session, it.step.at)).collect()
}

/// Parts stumbles by the marks that several sessions share, the commonest first.
fn groups<'s, 't>(
    stumbles: &[&'s Stumble<'t>],
    marks: impl Fn(&Stumble<'t>) -> BTreeSet<String>,
) -> Vec<(String, Vec<&'s Stumble<'t>>)> {
    let mut marked = BTreeMap::<String, Vec<usize>>::new();
    for (place, stumble) in stumbles.iter().enumerate() {
        for mark in marks(stumble) {
            marked.entry(mark).or_default().push(place);
        }
    }
    let mut marked = Vec::from_iter(marked);
    marked.sort_by_key(|(_, places)| std::cmp::Reverse(places.len()));
    let mut taken = BTreeSet::<usize>::new();
    let mut groups = Vec::new();
    for (mark, mut places) in marked {
        places.retain(|place| !taken.contains(place));
        let group = Vec::from_iter(places.iter().map(|place| stumbles[*place]));
        if seen(&group).count() >= LEAST_SESSIONS {
            taken.extend(places);
            groups.push((mark, group));
        }
    }
    groups
}

/// Gives the words that all of `commands` have. Paths that differ keep the folder that they share.
fn common<'w>(commands: impl Iterator<Item = &'w Words> + Clone) -> Words {
    let all_have = |test: &dyn Fn(&String) -> bool| commands.clone().all(|it| it.iter().any(test));
    let shown = |word: &String| {
        let folder = word.rfind('/').map(|end| &word[..=end]);
        if word.len() > WORD_CHARS || word.contains([' ', '`']) {
            GAP.to_owned()
        } else if all_have(&|other| other == word) {
            word.clone()
        } else {
            let folder = folder.filter(|it| all_have(&|other| other.starts_with(it)));
            format!("{}{GAP}", folder.unwrap_or_default())
        }
    };
    let mut words = Words::from_iter(commands.clone().next().into_iter().flatten().map(shown));
    words.dedup();
    words
}

fn whole(words: &Words) -> impl Iterator<Item = &str> {
    words
        .iter()
        .map(String::as_str)
        .filter(|word| !word.ends_with(GAP))
}

/// Gives the sessions since the first stumble in which such a command passed.
fn passes(is_such: impl Fn(&Words) -> bool, trails: &[Trail], seen: &Seen) -> Seen {
    let mut passes = Seen::default();
    let first = seen.first();
    for trail in trails {
        for step in trail.steps.iter().filter(|step| step.at >= first) {
            let is_met = match &step.deed {
                // Beside other commands, nothing tells how a mere look went.
                Deed::Called(call) if call.failure.is_none() => {
                    let is_known = |it: &&Words| call.commands.len() == 1 || is_action(it);
                    call.commands.iter().filter(is_known).any(&is_such)
                }
                Deed::Changed(path) => is_such(&vec!["Edit".into(), path.clone()]),
                _ => false,
            };
            if is_met {
                passes.add(&trail.session, step.at);
            }
        }
    }
    passes
}

/// Tells of a command that fails, and of the one that works.
fn altered(change: &str, group: &[&Stumble], trails: &[Trail]) -> Option<Lesson> {
    let failing = common(group.iter().map(|it| &it.command));
    let working = common(group.iter().filter_map(|it| Some(it.instead?.0)));
    let needs_variable = change.strip_prefix('+') == Some(working.first()?) && change.contains('=');
    let least_words = if needs_variable { 1 } else { 2 };
    if whole(&failing).count() < least_words || whole(&failing).eq(whole(&working)) {
        return None;
    }
    let seen = seen(group);
    let cause = group[0].cause;
    let is_at_fault = |(place, word): &(usize, &str)| {
        let mut said = cause.split(|c: char| c.is_whitespace() || "'\"`".contains(c));
        *place == 0 || !whole(&working).any(|it| it == *word) || said.any(|it| it == *word)
    };
    let (last, _) = whole(&failing).enumerate().filter(is_at_fault).last()?;
    let short = Vec::from_iter(whole(&failing).take(last + 1)).join(" ");
    let full = Vec::from_iter(whole(&failing)).join(" ");
    let opening = Vec::from_iter(failing.iter().take_while(|word| !word.ends_with(GAP)));
    let is_failing = |words: &Words| {
        words.iter().take(opening.len()).eq(opening.iter().copied())
            && trigger::is_met(&full, words)
    };
    let passed = passes(is_failing, trails, &seen);
    let is_sure = |trigger: &String| {
        trigger.contains(' ')
            && !trigger::is_met(trigger, &working)
            && passes(|words| trigger::is_met(trigger, words), trails, &seen).count() * 10
                <= seen.count()
    };
    let triggers = Vec::from_iter([short, full].into_iter().find(is_sure));
    let (failing, working) = (failing.join(" "), working.join(" "));
    let text = if needs_variable {
        format!("`{failing}` has failed here, and passed as `{working}`.")
    } else {
        format!("`{failing}` fails here; use `{working}` instead, which works.")
    };
    Some(Lesson {
        triggers,
        is_over: !needs_variable
            && (passed.count() * 4 > seen.count() || passed.last() > seen.last()),
        ..Lesson::new(
            format!("{}:{}", group[0].key, digest(&[change])),
            &text,
            seen,
        )
    })
}

/// Tells of a command that has to be run before another passes.
fn remedied(head: &str, group: &[&Stumble]) -> Option<Lesson> {
    let failing = common(group.iter().map(|it| &it.command));
    let remedy = common(group.iter().filter_map(|it| it.remedy));
    whole(&failing).next()?;
    let (failing, remedy) = (failing.join(" "), remedy.join(" "));
    let text = format!("`{failing}` has failed here until `{remedy}` was run.");
    let key = format!("{}:{}", group[0].key, digest(&[head]));
    Some(Lesson::new(key, &text, seen(group)))
}
