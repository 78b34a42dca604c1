//! What a model is shown of a session's calls: those that failed, and long ones that keep being run.

use std::collections::BTreeSet;
use std::ops::Range;

use crate::base::shell::{is_action, is_file_command, is_shell_call, program, unwrapped};
use crate::base::text::{clean, one_line, shorten_at_word};
use crate::base::time::Timestamp;
use crate::jobs::count::trail::{Action, Call, Trail};
use crate::jobs::count::trap::{self, Stumble};

const MOST_FAILURES: usize = 7;
/// The agent's first words after a failure often only announce a look at it.
const REMARKS: usize = 3;
const REMARK_CHARS: usize = 280;
const MOST_ROUTINES: usize = 4;
/// A shorter call took no working out.
const ROUTINE_CHARS: usize = 100;

pub struct Excerpt {
    pub text: String,
    pub at: Timestamp,
    /// Whether other sessions had the same error, or the agent got round it without changing a file.
    pub is_telling: bool,
}

/// Lists the errors in these `lines` of a session, each once, starting with those that other
/// sessions had too.
pub fn failures(own: &Trail, lines: &Range<u64>, others: &[Trail]) -> Vec<Excerpt> {
    let others: Vec<Stumble> = others.iter().flat_map(trap::stumbles).collect();
    let repeats = |stumble: &Stumble| {
        let same = others
            .iter()
            .filter(|it| it.key == stumble.key && it.session != own.session);
        BTreeSet::from_iter(same.map(|other| other.session)).len()
    };
    let found = trap::stumbles(own);
    let found = found.iter().filter(|it| lines.contains(&it.step.line));
    let mut found = Vec::from_iter(found.map(|it| (repeats(it), it)));
    found.sort_by_key(|(repeats, it)| (*repeats == 0, !it.has_way()));
    let (mut keys, mut shown) = (BTreeSet::new(), BTreeSet::new());
    found.retain(|(_, it)| keys.insert(&it.key));
    let excerpt = |(repeats, stumble): (usize, &Stumble)| Excerpt {
        text: told(stumble, repeats, &mut shown),
        at: stumble.step.at,
        is_telling: repeats > 0 || stumble.has_way(),
    };
    found.into_iter().take(MOST_FAILURES).map(excerpt).collect()
}

/// Tells a failure with the agent's next words, its next command and its way round. The lines that
/// an earlier failure has `shown` are not paid for twice.
fn told(stumble: &Stumble, repeats: usize, shown: &mut BTreeSet<u64>) -> String {
    let mut text = format!("failed: {} -> {}", stumble.call.text, stumble.cause);
    text.extend((repeats > 0).then(|| format!(" [same error in {repeats} other sessions]")));
    let (mut remarks, mut has_command) = (0, false);
    for step in stumble.after {
        let line = match &step.action {
            Action::Said { opening, .. } if remarks < REMARKS => {
                remarks += 1;
                let remark = shorten_at_word(&one_line(opening), REMARK_CHARS);
                format!("\n  agent: {remark}")
            }
            Action::Called(next) if next.failure.is_none() => {
                let is_first = !has_command && remarks < REMARKS && is_shell_call(&next.text);
                has_command |= is_first;
                if !is_first && !stumble.is_way(next) {
                    continue;
                }
                format!("\n  passed: {}", next.text)
            }
            _ => continue,
        };
        text.extend(shown.insert(step.line).then_some(line));
    }
    clean(&text)
}

/// Lists the long calls in these `lines` that resemble calls of other sessions. A procedure that is
/// worked out each time need not fail on the way.
pub fn routines(own: &Trail, lines: &Range<u64>, others: &[Trail]) -> Vec<Excerpt> {
    let others = others.iter().filter(|other| other.session != own.session);
    let shapes = |trail: &Trail| trail.calls().filter_map(|(_, call)| shape(call)).collect();
    let others: Vec<BTreeSet<String>> = others.map(shapes).collect();
    let mut shown = BTreeSet::new();
    let excerpt = |(place, call): (usize, &Call)| {
        let step = &own.steps[place];
        let shape = shape(call).filter(|_| lines.contains(&step.line))?;
        let repeats = others.iter().filter(|it| it.contains(&shape)).count();
        let text = format!("ran: {} [its like in {repeats} other sessions]", call.text);
        (repeats > 0 && shown.insert(shape)).then(|| Excerpt {
            text: clean(&text),
            at: step.at,
            is_telling: false,
        })
    };
    let found = own.calls().filter_map(excerpt);
    found.take(MOST_ROUTINES).collect()
}

/// Reduces a long command that passed to the words that stay the same from task to task.
fn shape(call: &Call) -> Option<String> {
    let is_long = |words: &&Vec<String>| words.join(" ").len() >= ROUTINE_CHARS;
    let is_own = |words: &&Vec<String>| is_action(words) && !is_file_command(program(words));
    let mut commands = call.commands.iter().filter(|_| call.failure.is_none());
    let words = unwrapped(commands.find(|it| is_long(it) && is_own(it))?);
    let flags = words.iter().filter(|word| word.starts_with('-'));
    let kept = words.iter().take(2).chain(flags.take(1));
    Some(Vec::from_iter(kept.map(String::as_str)).join(" "))
}
