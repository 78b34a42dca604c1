//! The paths that an agent's tools name, on any platform.

use super::text::is_unspaced;

/// Makes `path` relative to `root`, if it lies under it. The result has `/` between its parts and
/// no needless `.` or `..`.
pub fn relative_path(path: &str, root: Option<&str>) -> String {
    let path = normal(path);
    let root = root.map(normal);
    let inside = root.as_deref().and_then(|root| {
        let (start, rest) = path.split_at_checked(root.len())?;
        // Windows ignores case, and its programs disagree about the drive's.
        let is_same =
            start == root || (root.get(1..2) == Some(":") && start.eq_ignore_ascii_case(root));
        rest.strip_prefix('/').filter(|_| is_same)
    });
    inside.unwrap_or(&path).to_owned()
}

/// Returns the last part of a path that has `/` between its parts.
pub fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// Finds the words of `text` that are written as a path or as a file's name.
pub fn paths_in(text: &str) -> impl Iterator<Item = &str> {
    let is_inside = |c: char| match c {
        '/' | '.' | '_' | '-' | '@' | '+' | '~' => true,
        _ => c.is_alphanumeric() && !is_unspaced(c),
    };
    // Most words fail this test, which is far quicker than the whole one.
    let may_be_path = |word: &&str| word.contains(['/', '.']) || word.ends_with("file");
    text.split(move |c| !is_inside(c))
        .filter(may_be_path)
        .map(|word| word.trim_end_matches('.').trim_start_matches("./"))
        .map(|word| word.trim_start_matches('@'))
        .filter(|word| is_path(word))
}

fn is_path(word: &str) -> bool {
    let has_extension = word.rsplit_once('.').is_some_and(|(_, extension)| {
        extension.starts_with(char::is_alphabetic) && extension.chars().all(char::is_alphanumeric)
    });
    let is_build_file = word.starts_with(char::is_uppercase) && word.ends_with("file");
    !word.starts_with("//")
        && last_part(word).contains(char::is_alphabetic)
        && (has_extension || is_build_file || word.contains('/'))
}

/// Returns the file or folder name that ends `path`, ignoring a trailing `/`.
pub fn last_part(path: &str) -> &str {
    file_name(path.trim_end_matches('/'))
}

/// Returns whether `named` is the file at `path` or a folder above it. `named` may omit leading
/// folders.
pub fn leads_to(named: &str, path: &str) -> bool {
    let named = format!("/{}/", named.trim_matches('/'));
    format!("/{path}/").contains(&named)
}

fn normal(path: &str) -> String {
    if path.contains("://") {
        return path.to_owned();
    }
    let parts = relative_path::RelativePathBuf::from(path.replace('\\', "/")).normalize();
    match (path.starts_with('/'), parts.into_string()) {
        (true, joined) => format!("/{joined}"),
        (false, joined) if joined.is_empty() => path.to_owned(),
        (false, joined) => joined,
    }
}
