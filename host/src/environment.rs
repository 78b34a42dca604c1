//! Settings from environment variables.

/// An environment variable. An empty one counts as unset, as CI systems leave them.
pub(crate) fn variable(name: &str) -> Option<String> {
    std::env::var(name)
        .ok()
        .map(|value| value.trim().to_owned())
        .filter(|value| !value.is_empty())
}
