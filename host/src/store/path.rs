//! The path and lock-name rules of the `files` import, checked once for every store.

use std::fmt;

use super::{Failure, FailureKind};

const MAX_PATH_BYTES: usize = 1024;
const MAX_SEGMENT_BYTES: usize = 255;
const MAX_LOCK_NAME_BYTES: usize = 64;

/// A relative, `/`-separated path that stays inside a workspace and is valid on every platform.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FilePath(String);

impl FilePath {
    pub fn new(path: impl Into<String>) -> Result<Self, Failure> {
        let path = path.into();
        match fault(&path) {
            None => Ok(Self(path)),
            Some(why) => Err(refusal("path", &path, why)),
        }
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Whether the path is under `cache/` or a user's own cache, where a change need not be synced.
    pub fn is_cache(&self) -> bool {
        let in_user_folder = self
            .0
            .strip_prefix("memory/users/")
            .and_then(|rest| rest.split_once('/'));
        in_user_folder
            .map_or(self.as_str(), |(_, inside)| inside)
            .starts_with("cache/")
    }
}

impl fmt::Display for FilePath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// The name of a lock: 1 to 64 of `a-z`, `0-9` and `-`.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LockName(String);

impl LockName {
    pub fn new(name: impl Into<String>) -> Result<Self, Failure> {
        let name = name.into();
        let allowed = |b: u8| b.is_ascii_lowercase() || b.is_ascii_digit() || b == b'-';
        if !(1..=MAX_LOCK_NAME_BYTES).contains(&name.len()) || !name.bytes().all(allowed) {
            return Err(refusal(
                "lock name",
                &name,
                "it must be 1 to 64 of a-z, 0-9 and -",
            ));
        }
        if is_device(&name) {
            return Err(refusal("lock name", &name, "it is a Windows device name"));
        }
        Ok(Self(name))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for LockName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

fn refusal(what: &str, text: &str, why: &str) -> Failure {
    let shown: String = text.chars().take(80).collect();
    Failure::new(
        FailureKind::InvalidPath,
        format!("the {what} {shown:?} is not allowed: {why}"),
    )
}

/// Returns the rule that `path` breaks, if any.
pub(crate) fn fault(path: &str) -> Option<&'static str> {
    if path.len() > MAX_PATH_BYTES {
        return Some("it is over 1,024 bytes");
    }
    // Any case, because the file system may ignore it.
    let mut segments = path.split('/');
    let mut next_is = |name: &str| {
        segments
            .next()
            .is_some_and(|s| s.eq_ignore_ascii_case(name))
    };
    if next_is("state") && next_is("locks") {
        return Some("state/locks/ belongs to the host");
    }
    path.split('/').find_map(segment_fault)
}

fn segment_fault(segment: &str) -> Option<&'static str> {
    if matches!(segment, "" | "." | "..") {
        Some("it must be relative, with no empty, `.` or `..` segment")
    } else if segment.len() > MAX_SEGMENT_BYTES {
        Some("a segment is over 255 bytes")
    } else if segment.ends_with(['.', ' ']) {
        Some("a segment ends in a dot or a space")
    } else if segment.contains(|c: char| {
        c.is_control() || matches!(c, '\\' | ':' | '*' | '?' | '"' | '<' | '>' | '|')
    }) {
        Some(r#"it holds a control character or one of \ : * ? " < > |"#)
    } else if segment.eq_ignore_ascii_case(".git") {
        Some("a segment is .git")
    } else if is_device(segment) {
        Some("a segment is a Windows device name")
    } else {
        None
    }
}

fn is_device(segment: &str) -> bool {
    let stem = segment.split('.').next().unwrap_or(segment).as_bytes();
    let among = |part: &[u8], names: &[&str]| {
        names
            .iter()
            .any(|n| part.eq_ignore_ascii_case(n.as_bytes()))
    };
    match stem {
        [_, _, _] => among(stem, &["con", "prn", "aux", "nul"]),
        [_, _, _, b'0'..=b'9'] => among(&stem[..3], &["com", "lpt"]),
        _ => false,
    }
}
