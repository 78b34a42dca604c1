//! Traps: the same error in several sessions, and the same way round it. A lesson holds only words of
//! calls that the agent made, and none of their output. An agent runs what a lesson points at, so a
//! way round is told whole or not at all.

use std::collections::{BTreeMap, BTreeSet};

use super::trail::{Action, Call, Step, Trail};
use super::{Lesson, Seen};
use crate::base::path::last_part;
use crate::base::shell::{commands_in, git_verb, is_action, program, unwrapped};
use crate::base::text::{ELLIPSIS, digest};
use crate::base::tool_text::FailedCommand;
use crate::memory::fact::{lesson, trigger};

const LEAST_SESSIONS: usize = 2;
/// The way round is looked for in this many steps after a failure.
const REACH: usize = 24;
const WORD_CHARS: usize = 80;
/// An argument of this many words is a message, and no path or option.
const PROSE_WORDS: usize = 3;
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
    instead: Option<(&'t Words, &'t Call)>,
    /// What was run before the very command passed, with no file changed.
    remedy: Option<&'t Words>,
    /// What was corrected in its free text, if it passed with no other change.
    correction: Option<String>,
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
        let is_same_turn = |step: &&Step| !matches!(step.action, Action::Typed(_));
        let mut stumble = Self {
            session: &trail.session,
            step: &trail.steps[place],
            key: lesson::trap_key(&command, &failure.cause),
            cause: &failure.cause,
            after: &after[..after.iter().take(REACH).take_while(is_same_turn).count()],
            instead: None,
            remedy: None,
            correction: None,
            call,
            command,
        };
        stumble.find_ways();
        Some(stumble)
    }

    pub fn has_way(&self) -> bool {
        self.instead.is_some() || self.remedy.is_some()
    }

    /// Whether `call` is the one with which the agent got round the failure.
    pub fn is_way(&self, call: &Call) -> bool {
        self.instead.is_some_and(|(_, way)| std::ptr::eq(way, call))
            || self.remedy.is_some_and(|way| call.commands.contains(way))
    }

    fn find_ways(&mut self) {
        let is_run = is_action(&self.command);
        let mut last_action = None;
        for step in self.after {
            let call = match &step.action {
                // The code was at fault, and not the command.
                Action::Changed(_) if is_run => return,
                Action::Called(call) if call.failure.is_none() => call,
                _ => continue,
            };
            let mut commands = call.commands.iter();
            if let Some(place) = commands.position(|it| is_rerun(&self.command, it)) {
                let rerun = &call.commands[place];
                if *rerun != self.command {
                    self.correction = correction(&self.command, rerun);
                    self.instead = self.instead.or(Some((rerun, call)));
                } else if call.has_whole(rerun) {
                    let mut before = call.commands[..place].iter();
                    self.remedy = before.rfind(|it| is_action(it)).or(last_action);
                }
                return;
            }
            let next = closest(&self.command, call).filter(|it| !is_run || is_action(it));
            // The search for a file may come before the call that finds it.
            let finds_file = |words: &Words| {
                !is_run
                    && words.first() == self.command.first()
                    && wrong_folder(&self.command, words).is_some()
            };
            let is_better = |(way, _)| !finds_file(way) && next.is_some_and(finds_file);
            if self.instead.is_none_or(is_better) {
                self.instead = next.zip(Some(call));
            }
            if let Some(action) = call.commands.iter().rfind(|it| is_action(it)) {
                last_action = call.has_whole(action).then_some(action);
            }
        }
    }

    /// Lists the words that the working command gained or, if none, those that it lost. A file that
    /// was found in another folder counts as the folder in which it was not.
    fn changes(&self) -> BTreeSet<String> {
        let Some((working, _)) = self.instead else {
            return BTreeSet::new();
        };
        let only = |mark: char, one: &Words, other: &Words| {
            let own = one.iter().filter(|word| !other.contains(word));
            BTreeSet::from_iter(own.map(|word| format!("{mark}{word}")))
        };
        let mut marks = Some(only('+', working, &self.command))
            .filter(|gained| !gained.is_empty())
            .unwrap_or_else(|| only('-', &self.command, working));
        marks.extend(wrong_folder(&self.command, working).map(|folder| format!("-{folder}/")));
        marks
    }
}

/// Whether two commands are the same but for their free text, such as a query or a message.
fn is_rerun(one: &Words, other: &Words) -> bool {
    let is_same = |(a, b): (&String, &String)| a == b || (a.contains(' ') && b.contains(' '));
    one.len() == other.len() && one.iter().zip(other).all(is_same)
}

/// Finds the first word in which a rerun's free text differs, with the word that leads up to it.
fn correction(failed: &Words, rerun: &Words) -> Option<String> {
    let (old, new) = failed.iter().zip(rerun).find(|(old, new)| old != new)?;
    let new = Vec::from_iter(new.split(' '));
    let place = old
        .split(' ')
        .zip(&new)
        .position(|(old, new)| old != *new)?;
    let words = new[place.checked_sub(1)?..=place].join(" ");
    let is_whole = place + 1 < new.len() || !words.ends_with(ELLIPSIS);
    (is_whole && words.len() <= WORD_CHARS && !words.contains('`')).then_some(words)
}

fn wrong_folder<'w>(failed: &'w Words, working: &Words) -> Option<&'w str> {
    let mut lost = failed.iter().filter(|word| !working.contains(word));
    lost.find_map(|word| {
        let (folder, name) = word.rsplit_once('/')?;
        let is_found = name.contains('.') && working.iter().any(|it| last_part(it) == name);
        is_found.then_some(folder)
    })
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

/// Finds the command of `call` that is most like `failed`, if the call has half of `failed`'s
/// pieces.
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
        let words = words.iter().map(String::as_str);
        git_verb(words.skip_while(|word| *word != "git")).is_some_and(|verb| verb != "commit")
    };
    for stumble in all.iter().filter(|stumble| !is_gits(&stumble.command)) {
        by_error.entry(&stumble.key).or_default().push(stumble);
    }
    let mut lessons = Vec::new();
    for same in by_error.values() {
        if let Some(lesson) = needing_variables(same) {
            lessons.push(lesson);
            continue;
        }
        for group in groups(same, Stumble::changes) {
            lessons.extend(altered(&group, trails));
        }
        for group in groups(same, |it| BTreeSet::from_iter(it.correction.clone())) {
            lessons.extend(corrected(&group));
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
        for group in groups(same, head) {
            lessons.extend(remedied(&group));
        }
    }
    // A mistake gets one lesson, with the way round that was taken most often, and so does a command.
    lessons.sort_by_key(|lesson| (lesson.is_over, std::cmp::Reverse(lesson.seen.count())));
    let mut keys = BTreeSet::new();
    lessons.retain(|lesson| keys.insert(lesson.key.clone()));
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
) -> Vec<Vec<&'s Stumble<'t>>> {
    let mut marked = BTreeMap::<String, Vec<usize>>::new();
    for (place, stumble) in stumbles.iter().enumerate() {
        for mark in marks(stumble) {
            marked.entry(mark).or_default().push(place);
        }
    }
    let mut marked = Vec::from_iter(marked.into_values());
    marked.sort_by_key(|places| std::cmp::Reverse(places.len()));
    let mut taken = BTreeSet::<usize>::new();
    let mut groups = Vec::new();
    for mut places in marked {
        places.retain(|place| !taken.contains(place));
        let group = Vec::from_iter(places.iter().map(|place| stumbles[*place]));
        if seen(&group).count() >= LEAST_SESSIONS {
            taken.extend(places);
            groups.push(group);
        }
    }
    groups
}

/// Returns `word` if all of `commands` have it, and otherwise a gap. Paths that differ keep the
/// folder that they share.
fn shown(word: &str, commands: &[&Words]) -> String {
    let all_have = |test: &dyn Fn(&String) -> bool| commands.iter().all(|it| it.iter().any(test));
    if word.len() > WORD_CHARS || word.contains([' ', '`']) {
        GAP.to_owned()
    } else if all_have(&|other| other == word) {
        word.to_owned()
    } else {
        let folder = word.rfind('/').map(|end| &word[..=end]);
        let folder = folder.filter(|it| all_have(&|other| other.starts_with(it)));
        format!("{}{GAP}", folder.unwrap_or_default())
    }
}

fn pattern(command: &Words, among: &[&Words]) -> Words {
    let mut words = Words::from_iter(command.iter().map(|word| shown(word, among)));
    words.dedup();
    words
}

fn failing(group: &[&Stumble]) -> Words {
    let commands = Vec::from_iter(group.iter().map(|it| &it.command));
    pattern(commands[0], &commands)
}

/// Finds the command that passed instead. A gap in it stands only for what an agent has at hand: an
/// argument of the call that failed, or a message that it wrote anew each time.
fn way_round(group: &[&Stumble]) -> Option<Words> {
    let ways = Vec::from_iter(group.iter().filter_map(|it| Some(it.instead?.0)));
    group.iter().find_map(|stumble| {
        let (way, call) = stumble.instead?;
        let is_known = |word: &String| {
            let is_carried = stumble
                .command
                .iter()
                .any(|it| last_part(it) == last_part(word));
            let is_prose = word.split(' ').count() >= PROSE_WORDS;
            shown(word, &ways) == *word
                || is_carried
                || (is_prose && !ways.iter().all(|other| other.contains(word)))
        };
        (call.has_whole(way) && way.iter().all(is_known)).then(|| pattern(way, &ways))
    })
}

/// Yields the words and the folders that never differed.
fn whole(words: &Words) -> impl Iterator<Item = &str> {
    let words = words.iter().map(|word| word.trim_end_matches(GAP));
    words.filter(|word| !word.is_empty())
}

/// Finds the sessions, since the first failure, in which a command matching `is_such` passed.
fn passes(is_such: impl Fn(&Words) -> bool, trails: &[Trail], seen: &Seen) -> Seen {
    let mut passes = Seen::default();
    let first = seen.first();
    for trail in trails {
        for step in trail.steps.iter().filter(|step| step.at >= first) {
            let is_met = match &step.action {
                // Beside other commands, nothing tells how a mere look went.
                Action::Called(call) if call.failure.is_none() => {
                    let is_known = |it: &&Words| call.commands.len() == 1 || is_action(it);
                    call.commands.iter().filter(is_known).any(&is_such)
                }
                Action::Changed(path) => is_such(&vec!["Edit".into(), path.clone()]),
                _ => false,
            };
            if is_met {
                passes.add(&trail.session, step.at);
            }
        }
    }
    passes
}

/// Tells of the variables under which the very command passed. Nothing else had changed, so one
/// session shows the way round an error that several had. It may pass without them on another machine.
fn needing_variables(same: &[&Stumble]) -> Option<Lesson> {
    let (failing, working) = same.iter().rev().find_map(|it| {
        let (way, _) = it.instead?;
        let is_set = |word: &String| word.contains('=') && !it.command.contains(word);
        let is_same = unwrapped(way) == unwrapped(&it.command) && way.iter().any(is_set);
        Some((&it.command, way_round(&[it]).filter(|_| is_same)?))
    })?;
    let (failing, working) = (pattern(failing, &[failing]).join(" "), working.join(" "));
    let text = format!("`{failing}` has failed here, and passed as `{working}`.");
    Some(Lesson::new(key_of(same, ""), &text, seen(same)))
        .filter(|lesson| lesson.seen.count() >= LEAST_SESSIONS)
}

/// Tells of a command that has failed, and of the one that the agent then ran.
fn altered(group: &[&Stumble], trails: &[Trail]) -> Option<Lesson> {
    let failing = failing(group);
    let working = way_round(group)?;
    if whole(&failing).count() < 2 || whole(&failing).eq(whole(&working)) {
        return None;
    }
    let seen = seen(group);
    let cause = group[0].cause;
    let is_at_fault = |(place, word): &(usize, &str)| {
        let mut said = cause.split(|c: char| c.is_whitespace() || "'\"`".contains(c));
        *place == 0 || !whole(&working).any(|it| it == *word) || said.any(|it| it == *word)
    };
    let faults = Vec::from_iter(whole(&failing).enumerate().filter(is_at_fault));
    let (last, _) = faults.last()?;
    // Later words drop out as the evidence grows, and the first that is at fault stays.
    let key = key_of(group, faults.get(1).map_or("", |(_, word)| word));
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
    let is_same = unwrapped(&failing).ends_with(unwrapped(&working)) || working.ends_with(&failing);
    let (failing, working) = (failing.join(" "), working.join(" "));
    let text = if is_same {
        format!("`{failing}` has failed here, and passed as `{working}`.")
    } else {
        format!("`{failing}` has failed here; the agent went on with `{working}`, which passed.")
    };
    Some(Lesson {
        triggers,
        is_over: passed.count() * 4 > seen.count() || passed.last() > seen.last(),
        ..Lesson::new(key, &text, seen)
    })
}

/// One error can have several mistakes behind it, as each missing file is its own.
fn key_of(group: &[&Stumble], fault: &str) -> String {
    format!("{}:{}", group[0].key, digest(&[fault]))
}

/// Tells of a mistake in a command's free text, such as a wrong name in a query.
fn corrected(group: &[&Stumble]) -> Option<Lesson> {
    let (failing, words) = (failing(group).join(" "), group[0].correction.as_ref()?);
    let text = format!("`{failing}` has failed here, and passed once its text had `{words}`.");
    Some(Lesson::new(key_of(group, ""), &text, seen(group)))
}

/// Tells of a command that has to be run before another passes, if it was run each time as it is shown.
fn remedied(group: &[&Stumble]) -> Option<Lesson> {
    let failing = failing(group);
    let remedies = Vec::from_iter(group.iter().filter_map(|it| it.remedy));
    let is_whole = |remedy: &&&Words| remedy.iter().all(|word| shown(word, &remedies) == *word);
    let remedy = remedies.iter().find(is_whole)?;
    whole(&failing).next()?;
    let (failing, remedy) = (failing.join(" "), remedy.join(" "));
    let text = format!("`{failing}` has failed here until `{remedy}` was run.");
    Some(Lesson::new(key_of(group, ""), &text, seen(group)))
}
