//! A card's one-line form.

use super::Card;
use crate::base::text::{clean, cut};
use crate::base::tool_text::FailedCommand;
use crate::memory::view::View;
use crate::storage::layout::FileKind;

/// Longest line: a part that would exceed it is left out. The first part always fits.
const LINE_BYTES: usize = 400;
const NAME_CHARS: usize = 8;

impl Card {
    /// Describes the session in one line, with its date, branch, person and name first.
    pub fn line(&self, view: &View) -> String {
        let mut line = self.labels(view);
        for (place, part) in self.parts(view).iter().enumerate() {
            if place == 0 || line.len() + part.len() < LINE_BYTES {
                line.extend([" ", part]);
            }
        }
        clean(&line)
    }

    /// Describes only when the session was, and what it was about.
    pub fn heading(&self, view: &View) -> String {
        let subject = self.subject(view).unwrap_or_default();
        clean(format!("{} {subject}", self.labels(view)).trim_end())
    }

    /// Returns the heading, with what came of the session: a model's recap, and the changed files.
    pub fn gist(&self, view: &View) -> String {
        let parts = self
            .recap_part(view)
            .into_iter()
            .chain(self.files_part(view));
        clean(&parts.fold(self.heading(view), |line, part| line + " " + &part))
    }

    fn recap_part(&self, view: &View) -> Option<String> {
        let recap = self.recap.as_ref().filter(|it| self.may_show(view, it))?;
        Some(format!("Recap: {recap}{}", full_stop(recap)))
    }

    fn files_part(&self, view: &View) -> Option<String> {
        let shown = self.files.iter().filter(|file| self.may_show(view, file));
        let files: Vec<&str> = shown.map(String::as_str).collect();
        match files[..] {
            [] => None,
            [_] | [_, _] => Some(format!("Changed {}.", files.join(" and "))),
            [first, ..] => Some(format!(
                "Changed {first} and {} more files.",
                files.len() - 1
            )),
        }
    }

    fn labels(&self, view: &View) -> String {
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
        labels.join(", ")
    }

    fn may_show(&self, view: &View, text: &String) -> bool {
        view.text_at(FileKind::Summary, text, Some(self.began))
            .as_ref()
            == Some(text)
    }

    /// Returns the session's title, or else its first request.
    pub fn subject(&self, view: &View) -> Option<String> {
        let shown = |text: &&String| self.may_show(view, text);
        match self.title.iter().find(shown) {
            Some(title) => Some(format!("{title}{}", full_stop(title))),
            None => self
                .asked
                .iter()
                .find(shown)
                .map(|asked| quoted("Asked", asked)),
        }
    }

    /// Describes what the session was about and all that it left open, if it left anything.
    pub fn open_line(&self, view: &View) -> Option<String> {
        let open = open_part(self.left_open().filter(|open| self.may_show(view, open)))?;
        Some(format!("{} {}", self.heading(view), clean(&open)))
    }

    /// Lists what was open at the end and is worth reporting. With no change waiting on it, a
    /// failed command was a try that the agent's answer has dealt with.
    pub fn left_open(&self) -> impl Iterator<Item = &String> {
        self.open().into_iter().filter(|open| {
            self.is_uncommitted || !self.is_answered || open.parse::<FailedCommand>().is_err()
        })
    }

    /// Builds the sentences of the line, the most informative first.
    fn parts(&self, view: &View) -> Vec<String> {
        let shown = |text: &&String| self.may_show(view, text);
        let recap = self.recap_part(view);
        let mut parts = Vec::from_iter(recap.clone().or_else(|| self.subject(view)));
        let commits: Vec<&String> = self.commits.iter().filter(shown).collect();
        match commits[..] {
            [] => {}
            [only] => parts.push(quoted("Committed", only)),
            [.., last] => parts.push(quoted(
                &format!("{} commits, the last", commits.len()),
                last,
            )),
        }
        parts.extend(open_part(self.left_open().filter(shown).take(2)));
        let unanswered = self.last_asked().filter(|it| self.may_show(view, it));
        parts.extend(unanswered.map(|asked| quoted("Last asked", &asked)));
        let outcome = self
            .outcome
            .iter()
            .find(shown)
            .filter(|_| self.is_answered && commits.is_empty() && recap.is_none());
        parts.extend(outcome.map(|outcome| quoted("Ended with", outcome)));
        let decision = self
            .decisions
            .iter()
            .rfind(shown)
            .filter(|_| recap.is_none());
        parts.extend(decision.map(|decision| quoted("Noted", decision)));
        parts.extend(self.files_part(view));
        parts
    }
}

fn quoted(label: &str, text: &str) -> String {
    format!("{label} \"{text}\"{}", full_stop(text))
}

fn open_part<'a>(open: impl Iterator<Item = &'a String>) -> Option<String> {
    let open: Vec<String> = open
        .map(|open| format!("{open}{}", full_stop(open)))
        .collect();
    (!open.is_empty()).then(|| format!("Open then: {}", open.join(" ")))
}

/// Returns a full stop, unless the text has its own ending.
fn full_stop(text: &str) -> &'static str {
    if text.ends_with(['.', '?', '!', '。', '？', '！']) {
        ""
    } else {
        "."
    }
}

/// Shortens a session's name to enough for `show` to find it.
pub fn short_name(session: &str) -> &str {
    let is_generated = session.len() >= 32 && !session.contains(' ');
    if is_generated {
        cut(session, NAME_CHARS)
    } else {
        session
    }
}

/// Returns whether `given` is a session's name, or at least as much of it as [`short_name`] shows.
pub fn answers_to(session: &str, given: &str) -> bool {
    session == given || (given.len() >= NAME_CHARS && session.starts_with(given))
}
