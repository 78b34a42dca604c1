//! Passwords in commands, headers and SQL, where no name says what they are.

use std::ops::Range;

use super::rules::{Argument, COMMANDS, Look, READING_A_PIPE, SCHEMES};
use super::scan::{is_among, line_before, place, quoted, run, whole, within_reach};
use super::value::has_look;
use super::{Rule, Secret};

/// Gives the secret that `word` announces.
pub fn at(text: &str, word: &Range<usize>) -> Option<Secret> {
    let name = &text[word.clone()];
    let near = within_reach(text, word.end);
    let after = &near[word.end..];
    let value = if READING_A_PIPE.contains(&name) {
        let (_, echoed) = line_before(text, word.start).rsplit_once("echo ")?;
        let value = argument(echoed.trim_start_matches("-n "));
        return has_look(value, Look::Anything).then(|| Rule::Command.at(place(text, value)));
    } else if name.starts_with('-') {
        of_flag(near, word)?
    } else if name.eq_ignore_ascii_case("identified") {
        let by = after
            .get(..5)
            .filter(|by| by.eq_ignore_ascii_case(" by '"))?;
        let statement = line_before(text, word.start);
        let is_sql = name == "IDENTIFIED" || statement.contains("user ");
        quoted(&after[by.len() - 1..]).filter(|_| is_sql)?
    } else if is_among(name, &["authorization", "proxy-authorization"]) {
        let credentials = of_header(after)?;
        return Some(Rule::Token.at(whole(text, near, credentials)));
    } else {
        return None;
    };
    has_look(value, Look::Anything).then(|| Rule::Command.at(whole(text, near, value)))
}

/// Gives the shell's argument that `text` starts with, without its quotes.
fn argument(text: &str) -> &str {
    quoted(text)
        .filter(|_| !text.starts_with('`'))
        .unwrap_or_else(|| &text[..run(text, 0, |byte| byte > b' ' && !b"\"'`;".contains(&byte))])
}

fn of_flag<'t>(near: &'t str, word: &Range<usize>) -> Option<&'t str> {
    let name = &near[word.clone()];
    let is_run = |programs: &[&str]| {
        let command = line_before(near, word.start).rsplit(['|', ';', '&']).next();
        let words = command.unwrap_or_default().split_whitespace().rev();
        // `sshpass` runs another program, whose own flags follow.
        words
            .map(|word| {
                word.rsplit(['`', '/', '(', '"', '\''])
                    .next()
                    .unwrap_or_default()
            })
            .take_while(|word| !matches!(*word, "ssh" | "scp" | "rsync"))
            .any(|word| programs.contains(&word))
    };
    COMMANDS.iter().find_map(|(programs, flags, form)| {
        let flag = flags.iter().find(|flag| name.starts_with(**flag))?;
        let rest = &near[word.start + flag.len()..];
        let value = match form {
            Argument::Attached => argument(rest),
            Argument::Next => argument(rest.strip_prefix([' ', '='])?),
            Argument::AfterUser(mark) => {
                let (user, password) =
                    argument(rest.strip_prefix([' ', '='])?).split_once(*mark)?;
                // Some services take a key as the user's name, with no password.
                Some(user)
                    .filter(|user| has_look(user, Look::Random(20)))
                    .unwrap_or(password)
            }
        };
        (!value.is_empty() && is_run(programs)).then_some(value)
    })
}

fn of_header(after: &str) -> Option<&str> {
    let value = after.trim_start_matches([' ', ':', '"', '\'', '=', '\\', ',']);
    let (credentials, look) = match value.split_once(' ') {
        Some((scheme, credentials)) if is_among(scheme, SCHEMES) => (credentials, Look::Mixed),
        _ => (value, Look::Random(20)),
    };
    let length = run(credentials, 0, |byte| {
        byte.is_ascii_alphanumeric() || b"_-.~+/=".contains(&byte)
    });
    Some(credentials[..length].trim_end_matches('.')).filter(|value| has_look(value, look))
}
