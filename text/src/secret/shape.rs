//! Secrets that are known by their own shape: providers' keys, key files and parts of URLs.

use std::ops::Range;

use super::providers::PROVIDERS;
use super::rules::{Look, WEBHOOKS};
use super::scan::{is_word, place, run, within_reach};
use super::value::{has_look, is_random};
use super::{Rule, Secret};

/// No provider's key is shorter.
const SHORTEST_KEY: usize = 15;

/// Finds the secret that `word` starts.
pub fn at(text: &str, word: &Range<usize>) -> Option<Secret> {
    let after = &text[word.end..];
    if after.starts_with("://") {
        return in_url(text, word.end + 3).map(|range| Rule::Url.at(range));
    }
    if text[word.clone()].ends_with("-----BEGIN") {
        return private_key(text, word.end).map(|range| Rule::PrivateKey.at(range));
    }
    if text[word.clone()].ends_with("-----END") {
        return end_of_private_key(text, word.end).map(|range| Rule::PrivateKey.at(range));
    }
    if word.len() < SHORTEST_KEY && !after.starts_with(['.', '~', ':', '+', '/']) {
        return None;
    }
    // In escaped text the `n` of `\n` joins the word that follows it.
    let is_escaped =
        text[..word.start].ends_with('\\') && text[word.start..].starts_with(['n', 't']);
    let start = word.start + usize::from(is_escaped);
    web_token(text, start..word.end)
        .or_else(|| telegram_token(text, word))
        .or_else(|| provider_key(text, start))
}

/// Returns the key at `start`: a run of word characters and of those in `others`.
fn key_at<'t>(text: &'t str, start: usize, others: &str) -> &'t str {
    let length = run(text, start, |byte| {
        is_word(byte) || others.as_bytes().contains(&byte)
    });
    text[start..start + length].trim_end_matches('.')
}

fn provider_key(text: &str, start: usize) -> Option<Secret> {
    let near = within_reach(text, start);
    let rest = &near[start..];
    let first = rest.bytes().next()?;
    for (provider, least, prefixes) in PROVIDERS {
        let starts = |prefix: &&&str| prefix.as_bytes()[0] == first && rest.starts_with(**prefix);
        let Some(prefix) = prefixes.iter().find(starts) else {
            continue;
        };
        let others = if prefix.ends_with('.') { "." } else { "+/=" };
        let from = start + prefix.len();
        let body = key_at(near, from, others);
        if body.len() >= *least && is_key_body(body) {
            let end = from + key_at(text, from, others).len();
            return Some(Rule::Provider(provider).at(start..end));
        }
    }
    None
}

/// A name such as `sk-learn-model-selection-2` is short words, and a stand-in repeats itself.
fn is_key_body(body: &str) -> bool {
    let first = body.split('/').next().unwrap_or_default();
    let is_long_and_varied = |piece: &str| {
        piece.len() >= 10
            && piece.contains(|c: char| c.is_ascii_digit())
            && piece.bytes().any(|byte| byte != piece.as_bytes()[0])
    };
    let is_capitals = first.len() == 16 && first.bytes().all(|byte| byte.is_ascii_uppercase());
    let is_scrambled = [
        u8::is_ascii_digit,
        u8::is_ascii_uppercase,
        u8::is_ascii_lowercase,
    ]
    .iter()
    .all(|class| first.as_bytes().iter().filter(|byte| class(byte)).count() >= 2);
    let is_stand_in = body.contains("xxxxx") || body.contains("XXXXX");
    let is_noise = is_random(&first.replace(['-', '_'], ""))
        || is_random(body)
        || first.split(['-', '_', '.']).any(is_long_and_varied);
    !is_stand_in && (is_noise || is_capitals || is_scrambled)
}

fn web_token(text: &str, word: Range<usize>) -> Option<Secret> {
    if word.len() < 10 || !text[word.clone()].starts_with("eyJ") {
        return None;
    }
    let payload = text[word.end..].strip_prefix('.')?;
    let has_third_part = payload[run(payload, 0, is_word)..].starts_with('.');
    has_third_part.then(|| Rule::WebToken.at(place(text, key_at(text, word.start, "."))))
}

/// Finds a Telegram token: the bot's number, a colon and a key that starts with `AA`.
fn telegram_token(text: &str, word: &Range<usize>) -> Option<Secret> {
    let number = text[word.clone()].trim_start_matches("bot");
    if !text[word.end..].starts_with(":AA") || number.len() < 8 || number.parse::<u64>().is_err() {
        return None;
    }
    let key = key_at(text, word.end + 1, "");
    let range = word.end - number.len()..place(text, key).end;
    (key.len() >= 30).then(|| Rule::Provider("Telegram").at(range))
}

fn in_url(text: &str, start: usize) -> Option<Range<usize>> {
    let rest = &text[start..];
    if let Some(path) = WEBHOOKS.iter().find_map(|host| rest.strip_prefix(host)) {
        let key = key_at(path, 0, "/")
            .trim_end_matches('/')
            .rsplit('/')
            .next()?;
        return (key.len() >= 20).then(|| place(text, key));
    }
    let length = run(rest, 0, |byte| byte > b' ' && !b"/\"'<>`".contains(&byte));
    let (user_info, _) = rest[..length].rsplit_once('@')?;
    let (user, password) = user_info.split_once(':').unwrap_or((user_info, ""));
    if has_look(user, Look::Random(20)) {
        return Some(place(text, user_info));
    }
    has_look(password, Look::Anything).then(|| place(text, password))
}

fn is_base64(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"+/=".contains(&byte)
}

/// Shortest line of a key file, other than its last.
const KEY_LINE: usize = 20;

/// Finds the end of a key file's first or last line, if `at` is at its label.
fn after_label(text: &str, at: usize) -> Option<usize> {
    let length = run(within_reach(text, at), at, |byte| {
        byte == b' ' || byte.is_ascii_uppercase() || byte.is_ascii_digit()
    });
    let end = at + length;
    let dashes = run(within_reach(text, end), end, |byte| byte == b'-');
    text[at..end]
        .contains("PRIVATE KEY")
        .then_some(end + dashes.min(5))
}

/// Finds a private key by its first line. A first line with no key after it is somebody talking
/// about keys.
fn private_key(text: &str, label: usize) -> Option<Range<usize>> {
    let start = label - "-----BEGIN".len();
    let from = after_label(text, label)?;
    let body = text[from..].split("-----").next()?;
    let has_key = body
        .split(|c: char| !c.is_ascii() || !is_base64(c as u8))
        .any(|line| line.len() >= KEY_LINE && is_random(line));
    let last_line = Some(from + body.len())
        .filter(|&at| has_key && text[at..].starts_with("-----END"))
        .and_then(|at| after_label(text, at + "-----END".len()));
    let end = last_line.or_else(|| Some(from + end_of_cut_key(body)?))?;
    Some(start..end)
}

/// Finds the end of a key that has lost its last line.
fn end_of_cut_key(body: &str) -> Option<usize> {
    let mut end = None;
    for line in body.split('\n').flat_map(|line| line.split("\\n")) {
        let line = line.trim();
        let length = run(line, 0, |byte| is_base64(byte) || byte == b' ');
        let words = line[..length].split(' ');
        let last_long = words.take_while(|word| word.len() >= KEY_LINE).last();
        match last_long {
            Some(word) => end = Some(place(body, word).end),
            None if line.is_empty() => continue,
            None if end.is_none() && line.split(' ').next()?.ends_with(':') => continue,
            None => break,
        }
        if end != Some(place(body, line).end) {
            break;
        }
    }
    end
}

/// Finds a key that has lost its first line, as at the end of a long output.
fn end_of_private_key(text: &str, label: usize) -> Option<Range<usize>> {
    let end = after_label(text, label)?;
    let before = text[..label - "-----END".len()].trim_end();
    let mut start = None;
    for (count, line) in before.rsplit(char::is_whitespace).enumerate() {
        if line.len() >= KEY_LINE && line.bytes().all(is_base64) {
            start = Some(place(text, line).start);
        } else if count > 1 && !line.is_empty() {
            break;
        }
    }
    Some(start?..end)
}
