//! The paths that an agent's tools name, on any platform.

/// Gives `path` from `root` on, if it lies under it, with `/` between its parts and no `.` or `..`
/// to spare.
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

/// Gives the last part of a path that has `/` between its parts.
pub fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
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
