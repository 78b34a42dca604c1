//! A card's one-line form.

use super::Card;
use crate::base::deed::FailedCommand;
use crate::base::text::{clean, cut};
use crate::memory::view::View;
use crate::storage::layout::FileKind;

/// A part that would take the line past this is left out. The first part always fits.
const LINE_BYTES: usize = 400;
const NAME_CHARS: usize = 8;

impl Card {
    /// Tells the session in one line, with its date, branch, person and name first.
    pub fn line(&self, view: &View) -> String {
        let options = &view.ws.options;
        let mut labels = vec![view.ws.local(self.ended.millis()).date()];
        labels.extend(self.branch.clone().map(|branch| {
            if options.branch.as_ref() == Some(&branch) {
                "this branch".to_owned()
            } else {
                branch
            }
        }));
        labels.extend(
            self.person
                .clone()
                .filter(|person| options.person.as_ref() != Some(person)),
        );
        labels.push(format!("session {}:", short_name(&self.session)));
        let mut line = labels.join(", ");
        for (place, part) in self.parts(view).iter().enumerate() {
            if place == 0 || line.len() + part.len() < LINE_BYTES {
                line.extend([" ", part]);
            }
        }
        clean(&line)
    }

    /// Gives the sentences of the line, the most telling first.
    fn parts(&self, view: &View) -> Vec<String> {
        let shown = |text: &&String| view.text(FileKind::Summary, text).as_ref() == Some(text);
        let quoted = |label: &str, text: &String| format!("{label} \"{text}\"{}", full_stop(text));
        let mut parts = Vec::new();
        let title = self
            .title
            .iter()
            .find(shown)
            .map(|title| format!("{title}{}", full_stop(title)));
        parts.extend(title.or_else(|| {
            self.asked
                .iter()
                .find(shown)
                .map(|asked| quoted("Asked", asked))
        }));
        let commits: Vec<&String> = self.commits.iter().filter(shown).collect();
        match commits[..] {
            [] => {}
            [only] => parts.push(quoted("Committed", only)),
            [.., last] => parts.push(quoted(
                &format!("{} commits, the last", commits.len()),
                last,
            )),
        }
        // With no change waiting on it, a failed command was a try that the agent's answer has
        // dealt with.
        let matters = |open: &&String| {
            self.is_uncommitted || !self.is_answered || open.parse::<FailedCommand>().is_err()
        };
        let open = self
            .open()
            .into_iter()
            .filter(matters)
            .filter(shown)
            .take(2);
        let open: Vec<String> = open
            .map(|open| format!("{open}{}", full_stop(open)))
            .collect();
        parts.extend((!open.is_empty()).then(|| format!("Open then: {}", open.join(" "))));
        let unanswered = self.last_asked.iter().find(shown);
        parts.extend(unanswered.map(|asked| quoted("Last asked", asked)));
        let outcome = self
            .outcome
            .iter()
            .find(shown)
            .filter(|_| self.is_answered && commits.is_empty());
        parts.extend(outcome.map(|outcome| quoted("Ended with", outcome)));
        parts.extend(
            self.decisions
                .iter()
                .rev()
                .filter(shown)
                .find(|decision| Some(*decision) != outcome)
                .map(|decision| quoted("Noted", decision)),
        );
        let files: Vec<&str> = self
            .files
            .iter()
            .filter(shown)
            .map(String::as_str)
            .collect();
        match files[..] {
            [] => {}
            [_] | [_, _] => parts.push(format!("Changed {}.", files.join(" and "))),
            [first, ..] => parts.push(format!(
                "Changed {first} and {} more files.",
                files.len() - 1
            )),
        }
        parts
    }
}

/// Gives a full stop, unless the text has its own ending.
fn full_stop(text: &str) -> &'static str {
    if text.ends_with(['.', '?', '!', '。', '？', '！']) {
        ""
    } else {
        "."
    }
}

/// Gives enough of a session's name for `show` to find it.
pub fn short_name(session: &str) -> &str {
    let is_generated = session.len() >= 32 && !session.contains(' ');
    if is_generated {
        cut(session, NAME_CHARS)
    } else {
        session
    }
}

/// Says whether `given` is a session's name, or at least as much of it as [`short_name`] shows.
pub fn answers_to(session: &str, given: &str) -> bool {
    session == given || (given.len() >= NAME_CHARS && session.starts_with(given))
}
