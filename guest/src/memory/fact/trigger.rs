//! A trigger is a part of a command, or a path.

use crate::base::error::{Error, Result};
use crate::base::path::leads_to;
use crate::base::text::quote;

const MOST_TRIGGERS: usize = 16;

/// Returns whether a command has all of the trigger's words, in their order.
pub fn is_met(trigger: &str, command: &[String]) -> bool {
    let mut words = command.iter();
    let mut wanted = trigger.split_whitespace().peekable();
    wanted.peek().is_some() && wanted.all(|wanted| words.any(|word| is_word(wanted, word)))
}

fn is_word(wanted: &str, word: &str) -> bool {
    if let Some((start, end)) = wanted.split_once('*') {
        let mut starts = word.match_indices('/').map(|(at, _)| &word[at + 1..]);
        let fits = |rest: &str| rest.strip_prefix(start).is_some_and(|it| it.ends_with(end));
        return fits(word) || starts.any(fits);
    }
    let rest = word.strip_prefix(wanted);
    let is_path = wanted.contains(['/', '.']) && !word.contains(' ');
    rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('='))
        || (is_path && leads_to(wanted.trim_start_matches("./"), word))
}

pub fn check(triggers: &[String]) -> Result<()> {
    if triggers.len() > MOST_TRIGGERS {
        let message = format!("a fact takes at most {MOST_TRIGGERS} triggers; give fewer");
        return Err(Error::input(message));
    }
    let is_unfit = |trigger: &&String| {
        !trigger.contains(char::is_alphanumeric) || trigger.contains(['|', ';', '&'])
    };
    triggers.iter().find(is_unfit).map_or(Ok(()), |trigger| {
        Err(Error::input(format!(
            "no call can meet the trigger {}; give words of one command, such as \"git push\", or a path",
            quote(trigger)
        )))
    })
}

#[cfg(test)]
mod tests {
    use crate::base::shell::commands_in;

    #[test]
    fn a_trigger_is_met_by_whole_words_of_one_command() {
        for (trigger, call, expected) in [
            ("git push", "cd app && git -C . push --force", true),
            ("push --force", "git push origin --force", true),
            ("push --force", "git push --force-with-lease", false),
            ("git push", "echo 'git push'", false),
            ("git push", "git status; docker push app", false),
            ("npm", "pnpm install", false),
            ("--env", "deploy --env=prod", true),
            ("db/migrations/", "Edit db/migrations/001.sql", true),
            ("schema.sql", "sed -i s/a/b/ db/schema.sql", true),
            ("schema.sql", "Edit db/old-schema.sql", false),
            ("migrations/*.sql", "Edit db/migrations/001.sql", true),
            ("*.lock", "Read src/lock.rs", false),
        ] {
            let is_met = commands_in(call)
                .iter()
                .any(|words| super::is_met(trigger, words));
            assert_eq!(is_met, expected, "{trigger} in {call}");
        }
    }
}
