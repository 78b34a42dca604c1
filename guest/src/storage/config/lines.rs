//! A config that is not quite TOML, as the TOML that each of its lines was meant to be.

/// Splits `text` into one small document for each line that sets something: its table's header and
/// the line itself. Each comes with the line's index. Parsed apart, the lines may repeat a table,
/// as they do when somebody adds one below the template's.
pub(super) fn documents(text: &str) -> Vec<(usize, String)> {
    let mut documents = Vec::new();
    let mut header = String::new();
    for (index, line) in text.lines().enumerate() {
        let line: String = line.chars().filter_map(typed).collect();
        let line = line.trim();
        if line.is_empty()
            || ["#", ";", "//", "```"]
                .iter()
                .any(|start| line.starts_with(start))
        {
            continue;
        }
        if line.starts_with('[') {
            header = strict_header(line);
            documents.push((index, header.clone()));
        } else {
            documents.push((index, format!("{header}\n{}", strict_setting(line))));
        }
    }
    documents
}

/// Restores the plain character that a word processor or a web page replaced with `c`.
fn typed(c: char) -> Option<char> {
    match c {
        '\u{feff}' | '\u{200b}' => None,
        '“' | '”' | '„' => Some('"'),
        '‘' | '’' => Some('\''),
        _ if c.is_whitespace() => Some(' '),
        _ => Some(c),
    }
}

/// Adds the quotes that a header such as `[agents.Code Reviewer]` needs.
fn strict_header(line: &str) -> String {
    let inside = line[1..].split_once(']').map(|(inside, _)| inside);
    match inside
        .filter(|inside| !inside.contains(['"', '\'', '\\']))
        .and_then(|inside| inside.split_once('.'))
    {
        Some((table, name)) => format!("[{table}.\"{}\"]", name.trim()),
        None => line.to_owned(),
    }
}

/// Quotes the value of a setting such as `enabled = True` or `events: 10`, for the reader to judge.
fn strict_setting(line: &str) -> String {
    let Some((key, value)) = line.split_once('=').or_else(|| line.split_once(':')) else {
        return line.to_owned();
    };
    if value.trim_start().starts_with(['"', '\'', '[', '{']) {
        return format!("{key}={value}");
    }
    let value = value
        .split(['#', ';'])
        .next()
        .and_then(|value| value.split("//").next())
        .unwrap_or_default();
    format!("{key}={:?}", value.trim().trim_end_matches(','))
}
