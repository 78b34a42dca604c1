//! Hides from the parser what it would misread, keeping every offset.

/// A line that git leaves in a conflict. `=======` is one only between the other two.
pub fn is_conflict_marker(line: &str, in_conflict: &mut bool) -> bool {
    let line = line.trim_end();
    let marks =
        |mark: &str| line.strip_prefix(mark).is_some_and(|rest| rest.is_empty() || rest.starts_with(' '));
    if marks("<<<<<<<") || marks(">>>>>>>") {
        *in_conflict = line.starts_with('<');
        return true;
    }
    *in_conflict && (line == "=======" || marks("|||||||"))
}

/// `source` with front matter and conflict markers blanked and lone CRs as LFs, and the length of the
/// front matter.
pub(super) fn mask(source: &str) -> (String, usize) {
    let mut text = String::with_capacity(source.len());
    let mut chars = source.chars().peekable();
    while let Some(c) = chars.next() {
        text.push(if c == '\r' && chars.peek() != Some(&'\n') { '\n' } else { c });
    }
    let front_matter = front_matter_length(&text);
    let (mut masked, mut in_conflict) = (String::with_capacity(text.len()), false);
    for line in text.split_inclusive('\n') {
        if masked.len() < front_matter || is_conflict_marker(line, &mut in_conflict) {
            masked.extend(line.bytes().map(|byte| if byte == b'\n' { '\n' } else { ' ' }));
        } else {
            masked.push_str(line);
        }
    }
    (masked, front_matter)
}

fn front_matter_length(text: &str) -> usize {
    let mut lines = text.split_inclusive('\n').scan(0, |end, line| {
        *end += line.len();
        Some((line.trim(), *end))
    });
    let Some((fence @ ("---" | "+++"), _)) = lines.find(|(line, _)| !line.is_empty()) else { return 0 };
    // A rule followed by notes is not front matter: that starts with a key.
    let is_key = |line: &str| line.starts_with(char::is_alphabetic) && line.contains([':', '=']);
    if !lines.next().is_some_and(|(line, _)| is_key(line)) {
        return 0;
    }
    lines.find(|(line, _)| *line == fence).map_or(0, |(_, end)| end)
}
