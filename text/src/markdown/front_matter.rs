//! The YAML or TOML block that some files start with.

use crate::one_line;

/// Finds the front matter. Returns the text between its fences, and the number of lines up to and
/// including the closing one.
pub(super) fn find<'a>(lines: impl Iterator<Item = &'a str>) -> Option<(String, usize)> {
    let mut lines = lines
        .map(str::trim_end)
        .enumerate()
        .skip_while(|(_, line)| line.is_empty());
    let fence = lines
        .next()
        .map(|(_, line)| line)
        .filter(|line| matches!(*line, "---" | "+++"))?;
    let mut fields: Vec<&str> = Vec::new();
    for (index, line) in lines {
        if line == fence || (line == "..." && fence == "---") {
            // Notes between two rules are not front matter: that starts with a key.
            let first = fields
                .iter()
                .find(|line| !line.is_empty() && !line.starts_with("# "))?;
            let key = first.split_once([':', '='])?.0.trim_end();
            let is_key = key.starts_with(char::is_alphabetic) && key.split(' ').count() <= 2;
            return is_key.then(|| (fields.join("\n"), index + 1));
        }
        fields.push(line);
    }
    None
}

/// Reads the value of a YAML key at any depth, as one line. Returns `None` if it is missing or
/// empty.
pub fn field(front_matter: &str, key: &str) -> Option<String> {
    let depth = |line: &str| line.len() - line.trim_start().len();
    let mut lines = front_matter.lines();
    let (own_depth, first) = lines.find_map(|line| {
        let (name, value) = line.split_once(':')?;
        name.trim()
            .eq_ignore_ascii_case(key)
            .then(|| (depth(line), value.trim()))
    })?;
    let is_block = matches!(first.trim_end_matches(['+', '-']), ">" | "|");
    let more = lines.take_while(|line| line.trim().is_empty() || depth(line) > own_depth);
    let value = one_line(
        &std::iter::once(first)
            .filter(|_| !is_block)
            .chain(more)
            .collect::<Vec<_>>()
            .join(" "),
    );
    let single_quoted = || {
        Some(
            value
                .strip_prefix('\'')?
                .strip_suffix('\'')?
                .replace("''", "'"),
        )
    };
    let unquoted = serde_json::from_str(&value).ok().or_else(single_quoted);
    Some(unquoted.unwrap_or(value)).filter(|value| !matches!(&**value, "" | "null" | "~"))
}
