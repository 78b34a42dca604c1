//! What in a repository's history tells nobody anything.

use crate::base::prose::Wording;

/// All that these bots do is raise versions.
const DEPENDENCY_BOTS: &[&str] = &[
    "dependabot",
    "greenkeeper",
    "pre-commit-ci",
    "pyup-bot",
    "renovate",
    "scala-steward",
    "snyk-bot",
];
/// Any other bot may be a coding agent, so only these words in its subject mark a chore.
const CHORES: &[&str] = &[
    "autoupdate",
    "bump",
    "bumps",
    "dependencies",
    "dependency",
    "deps",
    "lock file",
    "lockfile",
    "release",
    "skip ci",
    "version packages",
];
/// The trailer keys that have no hyphen.
const PLAIN_KEYS: &[&str] = &["cc", "closes", "fixes", "link", "refs", "resolves"];

/// Whether a bot made the commit to raise a version.
pub fn is_bump(author: &str, message: &str) -> bool {
    let author = author.to_lowercase();
    let name = author.trim_end_matches("[bot]").trim_end_matches(" bot");
    let is_bot = name != author || author.ends_with("-bot") || author == "github-actions";
    let subject = Wording::of(message.lines().next().unwrap_or_default());
    DEPENDENCY_BOTS.contains(&name) || (is_bot && subject.has(CHORES))
}

/// Whether the message only names a commit that it is to be folded into.
pub fn is_fixup(message: &str) -> bool {
    (message.starts_with("fixup! ") || message.starts_with("squash! ")) && !message.contains('\n')
}

/// Strips a message's trailers. A last line such as `Note: it needs a restart` stays.
pub fn without_trailers(message: &str) -> String {
    let mut lines = message.trim().lines().map(str::trim_end);
    let subject = lines.next().unwrap_or_default();
    // A squashed merge has the credits of each of its commits in the middle.
    let mut body: Vec<&str> = lines.filter(|line| !is_credit(line)).collect();
    while body.last().is_some_and(|line| is_trailer(line)) {
        body.pop();
    }
    body.dedup_by(|line, before| line.is_empty() && before.is_empty());
    body.insert(0, subject);
    body.join("\n")
}

/// Splits a line in a trailer's form into its key, in lower case, and its value.
fn key_and_value(line: &str) -> Option<(String, &str)> {
    let (key, value) = line.split_once(": ")?;
    let is_key = key.starts_with(|c: char| c.is_ascii_alphabetic())
        && key.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
    is_key.then(|| (key.to_ascii_lowercase(), value.trim()))
}

fn is_credit(line: &str) -> bool {
    let words = line.trim_start_matches(|c: char| !c.is_alphanumeric());
    let is_advertisement = words.starts_with("Generated with [") && words.ends_with(')')
        || line.starts_with("🤖 Generated with ");
    is_advertisement
        || line.starts_with("(cherry picked from commit ")
        || key_and_value(line)
            .is_some_and(|(key, value)| key.ends_with("-by") || is_tools_mark(&key, value))
}

/// Whether a trailer is one that a tool left for itself, like `Change-Id: I8f3a0c5d21e7`.
fn is_tools_mark(key: &str, value: &str) -> bool {
    let digits = value.trim_start_matches('I');
    key.contains('-') && digits.len() >= 12 && digits.chars().all(|c| c.is_ascii_hexdigit())
}

fn is_trailer(line: &str) -> bool {
    let is_bookkeeping = |(key, value): (String, &str)| {
        let is_label = !value.contains(' ') || value.ends_with('>');
        is_label && (key.contains('-') || PLAIN_KEYS.contains(&&*key))
    };
    line.chars().all(|c| c == '-') || key_and_value(line).is_some_and(is_bookkeeping)
}
