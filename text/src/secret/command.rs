//! Passwords in commands, headers and SQL, where no name says what they are.

use std::ops::Range;

use super::rules::{Argument, COMMANDS, Look, READING_INPUT, SCHEMES};
use super::scan::{is_among, line_before, place, quoted, run, whole, within_reach};
use super::value::has_look;
use super::{Rule, Secret};

/// Finds the secret that `word` announces.
pub fn at(text: &str, word: &Range<usize>) -> Option<Secret> {
    let name = &text[word.clone()];
    let near = within_reach(text, word.end);
    let after = &near[word.end..];
    let value = if let Some(fed) = fed_to(text, near, word) {
        return has_look(fed, Look::Anything).then(|| Rule::Command.at(place(text, fed)));
    } else if name == "htpasswd" {
        of_htpasswd(after)?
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

/// Finds what a pipe or a here-string feeds to a command, if `word` shows that it reads a password.
fn fed_to<'t>(text: &'t str, near: &'t str, word: &Range<usize>) -> Option<&'t str> {
    let name = &text[word.clone()];
    let says_so = name.starts_with("--") && name.ends_with("stdin");
    if !says_so && !READING_INPUT.iter().any(|(program, _)| *program == name) {
        return None;
    }
    let rest = near[word.end..].split(['\n', ';', '|', '&']).next()?;
    let takes_flag = |(program, flag): &(&str, Option<char>)| {
        *program == name && flag.is_none_or(|flag| has_flag(rest, flag))
    };
    if !says_so && !READING_INPUT.iter().any(takes_flag) {
        return None;
    }
    let before = line_before(text, word.start);
    // Of the many programs that have a plain `--stdin`, only these read a password there.
    if name == "--stdin" && !before.contains("passw") {
        return None;
    }
    if let Some((_, given)) = rest.split_once("<<<") {
        return Some(argument(given.trim_start()));
    }
    let (feeding, _) = before
        .rsplit_once('|')
        .filter(|(_, own)| !own.contains([';', '&']))?;
    let starts =
        ["echo ", "printf ", "yes "].map(|writer| Some(feeding.rfind(writer)? + writer.len()));
    let mut given = arguments(&feeding[starts.into_iter().flatten().max()?..]);
    given.retain(|given| {
        !matches!(*given, "-n" | "-e" | "-ne" | "-en" | "--") && !given.contains("%s")
    });
    let (first, last) = (place(text, given.first()?), place(text, given.last()?));
    Some(&text[first.start..last.end])
}

/// Finds the password in a call of `htpasswd -b`. It follows the file, which `-n` omits, and the
/// user.
fn of_htpasswd(after: &str) -> Option<&str> {
    let given = arguments(after);
    let operands = given
        .iter()
        .filter(|given| !given.starts_with('-') && given.parse::<u8>().is_err());
    let place = if has_flag(after, 'n') { 1 } else { 2 };
    operands
        .copied()
        .nth(place)
        .filter(|_| has_flag(after, 'b'))
}

/// Returns whether one of a command's own short flags is `flag`. Those of a program that it runs
/// are not.
fn has_flag(after: &str, flag: char) -> bool {
    let given = arguments(after);
    let has_value = |place: usize| place > 0 && given[place - 1].starts_with('-');
    let own = given
        .iter()
        .enumerate()
        .take_while(|(place, given)| given.starts_with('-') || has_value(*place));
    own.filter_map(|(_, given)| given.strip_prefix('-'))
        .any(|letters| !letters.starts_with('-') && letters.contains(flag))
}

/// Parses the arguments that `text` starts with, up to the end of their command.
fn arguments(mut text: &str) -> Vec<&str> {
    let mut found = Vec::new();
    loop {
        let rest = text.trim_start_matches([' ', '\t']);
        if rest.is_empty() || rest.starts_with(['\n', ';', '|', '&', '<', '>', '`', ')']) {
            return found;
        }
        let value = argument(rest);
        let end = place(rest, value).end;
        let skipped = rest[end..].len() - rest[end..].trim_start_matches(['\\', '"', '\'']).len();
        if end + skipped == 0 {
            return found;
        }
        found.push(value);
        text = &rest[end + skipped..];
    }
}

/// Parses the shell argument that `text` starts with, without its quotes.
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
