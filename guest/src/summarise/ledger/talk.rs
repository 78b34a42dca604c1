//! Fitting what was said into its room. Long messages are cut before any message is left out.

use super::{AGENT, IN_HAND, Room, USER};
use crate::base::prose::QUESTION_MARKS;
use crate::base::text::{Original, elide};

/// No message is cut to less, unless the room is tiny.
const WHOLE_CHARS: usize = 600;
/// How many times longer the opening and the newest message may be than the others.
const FAVOUR: usize = 3;
const REPLY_CHARS: usize = 300;
/// Room for a list of choices.
const QUESTION_CHARS: usize = 1_600;
/// Lengths up to which a message may be an answer, and up to which it is one even if no question
/// mark precedes it.
const ANSWER_CHARS: (usize, usize) = (60, 16);
/// Stands where messages are left out, so that no answer seems to follow another question.
pub(super) const GAP: &str = "[...]";

/// Splits an entry into who spoke, if it says so, and the words.
pub(super) fn split(entry: &str) -> (&str, &str) {
    let speaker = [USER, AGENT].into_iter().find(|it| entry.starts_with(it));
    entry.split_at(speaker.map_or(0, str::len))
}

/// Returns whether the entry at `place` is a reply that the next one cannot be understood without.
fn is_question(talk: &[String], place: usize) -> bool {
    let Some((reply, next)) = talk[place].strip_prefix(AGENT).zip(talk.get(place + 1)) else {
        return false;
    };
    let ending = &reply[reply.ceil_char_boundary(reply.len().saturating_sub(REPLY_CHARS))..];
    let length = split(next).1.chars().count();
    let is_answer =
        length <= ANSWER_CHARS.1 || (length <= ANSWER_CHARS.0 && ending.contains(QUESTION_MARKS));
    next == IN_HAND || (next.starts_with(USER) && is_answer)
}

/// Keeps the user's words, and the close of each reply that they answer.
pub(super) fn drop_replies(talk: &mut Vec<String>) {
    let kept = (0..talk.len()).filter(|&at| talk[at].starts_with(USER) || is_question(talk, at));
    *talk = kept.map(|at| close_of(&talk[at])).collect();
}

/// Leaves a long reply its last paragraphs, since it opens with a report and asks at its end.
fn close_of(entry: &str) -> String {
    let starts = entry.match_indices("\n\n");
    let mut closes = starts.map(|(at, _)| entry[at..].trim());
    let close = closes.find(|close| (1..=REPLY_CHARS).contains(&close.len()));
    let is_long_reply = entry.starts_with(AGENT) && entry.len() > REPLY_CHARS;
    close
        .filter(|_| is_long_reply)
        .map_or_else(|| entry.to_owned(), |close| format!("{AGENT}{close}"))
}

fn cut(entry: &str, chars: usize, room: &Room) -> String {
    let (speaker, words) = split(entry);
    let original = || Original {
        id: Some(room.scope.item_id(words).to_string()),
        has_failed: false,
    };
    elide(words, chars, original).map_or_else(|| entry.to_owned(), |cut| format!("{speaker}{cut}"))
}

/// Chooses what is shown of each entry within `space`: the user's words with their questions, and
/// the agent's last word.
pub(super) fn essentials(talk: &[String], room: &Room, space: usize) -> Vec<Option<String>> {
    let users: Vec<usize> = (0..talk.len())
        .filter(|&at| talk[at].starts_with(USER))
        .collect();
    let at_most = |chars: usize| -> Vec<Option<String>> {
        let shown = |(at, entry): (usize, &String)| {
            let chars = if [users.first(), users.last()].contains(&Some(&at)) {
                FAVOUR * chars
            } else if entry.starts_with(USER) {
                chars
            } else if is_question(talk, at) {
                (chars / 2).clamp(REPLY_CHARS.min(chars), QUESTION_CHARS)
            } else if at + 1 == talk.len() && entry != GAP {
                REPLY_CHARS.min(chars)
            } else {
                return None;
            };
            Some(cut(entry, chars, room))
        };
        talk.iter().enumerate().map(shown).collect()
    };
    let size = |shown: &[Option<String>]| shown.iter().flatten().map(|it| room.of(it)).sum();
    let least = WHOLE_CHARS.min(space / 2);
    let mut chars = room.longest_message;
    let mut shown = at_most(chars);
    while size(&shown) > space && chars > least {
        chars = least.max(chars / 2);
        shown = at_most(chars);
    }
    let mut used: usize = size(&shown);
    let last_word = talk.last().is_some_and(|last| last.starts_with(AGENT));
    let mut order = by_least_worth(talk, &users);
    order.splice(0..0, last_word.then(|| talk.len() - 1));
    for at in order {
        if used <= space && used + gaps(talk, &shown).len() * room.of(GAP) <= space {
            break;
        }
        let question = at.checked_sub(1).filter(|&it| talk[it].starts_with(AGENT));
        for gone in question.into_iter().chain([at]) {
            used -= shown[gone].take().map_or(0, |entry| room.of(&entry));
        }
    }
    for at in gaps(talk, &shown) {
        shown[at] = Some(GAP.to_owned());
    }
    shown
}

/// Finds the index at which each run of missing messages begins.
fn gaps(talk: &[String], shown: &[Option<String>]) -> Vec<usize> {
    let mut gaps = Vec::new();
    let mut is_inside = false;
    for (at, entry) in talk.iter().enumerate() {
        if shown[at].is_some() {
            is_inside = false;
        } else if !is_inside && !entry.starts_with(AGENT) {
            gaps.push(at);
            is_inside = true;
        }
    }
    gaps
}

/// Questions that were answered go first, since they bind nobody. Then messages go from the middle
/// outwards, so that a request never outlasts the message after it, which may have called it off.
fn by_least_worth(talk: &[String], users: &[usize]) -> Vec<usize> {
    let is_answered = |at: usize| {
        let words = split(&talk[at]).1;
        let body = words.trim_end_matches(QUESTION_MARKS);
        body != words && !body.contains(". ") && !body.contains(['\n', '!', '。'])
    };
    let mut order: Vec<(usize, usize)> = users.iter().copied().enumerate().collect();
    order.retain(|&(_, at)| talk[at] != IN_HAND);
    order.sort_by_key(|&(number, at)| {
        let from_an_end = (2 * number.saturating_sub(1)).min(users.len() - 1 - number);
        let is_spare = is_answered(at) && from_an_end > 0;
        (!is_spare, std::cmp::Reverse(from_an_end), number)
    });
    order.into_iter().map(|(_, at)| at).collect()
}

/// Adds the agent's other replies, the newest first, for as long as they fit in `space`.
pub(super) fn add_replies(
    talk: &[String],
    shown: &mut [Option<String>],
    room: &Room,
    space: &mut usize,
) {
    for at in (1..talk.len()).rev() {
        let follows_user = shown[at - 1]
            .as_ref()
            .is_some_and(|it| it.starts_with(USER));
        if shown[at].is_none() && talk[at].starts_with(AGENT) && follows_user {
            let reply = cut(&talk[at], REPLY_CHARS, room);
            let Some(left) = space.checked_sub(room.of(&reply)) else {
                return;
            };
            *space = left;
            shown[at] = Some(reply);
        }
    }
}
