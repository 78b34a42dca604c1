//! What a person or an agent said, without what the client said in their name.

use crate::base::limits::TEXT_BYTES;
use crate::base::markdown::Fences;
use crate::base::text::{admit, cut_bytes};

/// The mark on what memwit asks of the agent, since a client may pass that on as a prompt.
pub const OWN_PROMPT: &str = "[memwit asks]";

/// Longest message that is kept whole; a longer one is a pasted file.
const MESSAGE_BYTES: usize = 128 << 10;

const TAGS: &[&str] = &[
    "INSTRUCTIONS",
    "analysis",
    "image",
    "permissions",
    "scratchpad",
    "skill",
    "thinking",
    "think",
    "turn_aborted",
    "tool_use_error",
    "user_action",
    "user_shell_command",
    "collaboration_mode",
    "teammate-message",
    "oai-mem-citation",
];
const TAG_STARTS: [&str; 4] = ["ide_", "command-", "local-command-", "bash-"];
const TAG_ENDS: [&str; 6] = [
    "_context",
    "_instructions",
    "-reminder",
    "_reminder",
    "notification",
    "-hook",
];

/// The markers of the text that a client writes in a person's or a tool's name.
pub struct Dialect {
    /// Beginnings of a block that is the client's from end to end.
    pub notices: &'static [&'static str],
    /// Beginnings of a line that is the client's.
    pub trailers: &'static [&'static str],
    /// The marker that what the person typed follows, if a block has it.
    pub before_request: Option<&'static str>,
    /// The marker at which what the person typed ends.
    pub before_attachments: Option<&'static str>,
    /// Beginnings of the output of a call that was refused or cancelled.
    pub refusals: &'static [&'static str],
    /// Result fields, or beginnings of output lines, which show that a command has not finished.
    pub unfinished: &'static [&'static str],
    /// The beginning of the line that introduces a compaction's summary.
    pub before_summary: Option<&'static str>,
}

/// Slash commands that steer the client, whatever follows them.
const CLIENT_COMMANDS: &[&str] = &[
    "add-dir",
    "chat",
    "clear",
    "compact",
    "compress",
    "config",
    "effort",
    "export",
    "mcp",
    "memory",
    "model",
    "permissions",
    "plugin",
    "rename",
    "resume",
];

/// Extracts what a person typed, from the text blocks of one message. Empty if it is all the
/// client's.
pub fn prompt<'t>(dialect: &Dialect, blocks: impl IntoIterator<Item = &'t str>) -> String {
    let mut typed = Vec::new();
    for block in blocks {
        let attached = dialect
            .before_attachments
            .and_then(|marker| block.split_once(marker));
        typed.push(typed_in(
            dialect,
            attached.map_or(block, |(before, _)| before),
        ));
        if attached.is_some() {
            break;
        }
    }
    typed.retain(|text| !text.is_empty());
    stored(&typed.join("\n"))
}

/// Extracts what a person typed from one block of a chat, whose host may be any program. People
/// mark up their own words too, so only a block that opens as a notification does is taken for one.
pub fn spoken(dialect: &Dialect, block: &str) -> String {
    let block = block.trim();
    let is_notification = |(tag, _): (&str, &str)| {
        is_harness(tag) && (tag.contains('-') || tag.ends_with("notification"))
    };
    let is_notice = dialect.notices.iter().any(|it| block.starts_with(it));
    if is_notice || tag_at(block).is_some_and(is_notification) {
        typed_in(dialect, block)
    } else {
        block.to_owned()
    }
}

pub fn reply(text: &str) -> String {
    let text = without_elements(text);
    if matches!(text.trim(), "(no content)" | "[no response text]") {
        String::new()
    } else {
        stored(&text)
    }
}

/// Extracts a client's summary of what it compacted, without the words around it that speak to the
/// model.
pub fn summary(dialect: &Dialect, text: &str) -> String {
    let text = without_elements(text);
    let mut text = &*text;
    if dialect
        .before_summary
        .is_some_and(|start| text.starts_with(start))
    {
        text = text.split_once('\n').map_or("", |(_, rest)| rest);
    }
    if text.trim_start().starts_with("Analysis:") {
        text = split_off(text, "\nSummary:").1.unwrap_or(text);
    }
    for ending in [
        "If you need specific details from before",
        "Please continue the conversation from",
    ] {
        text = split_off(text, ending).0;
    }
    let is_tag = |line: &&str| {
        tag_at(line.trim().replacen("</", "<", 1).as_str()).is_some_and(|(_, rest)| rest.is_empty())
    };
    let lines: Vec<&str> = text
        .lines()
        .filter(|line| !is_tag(line) || line.contains("private>"))
        .collect();
    let bare = [
        "<summary>",
        "</summary>",
        "<state_snapshot>",
        "</state_snapshot>",
    ];
    stored(
        &bare
            .iter()
            .fold(lines.join("\n"), |text, tag| text.replace(tag, "")),
    )
}

/// Cleans and truncates a message for storage. Cleaning comes first, so that no half of a secret is
/// left.
pub fn stored(text: &str) -> String {
    let cleaned = admit(&text[..text.floor_char_boundary(TEXT_BYTES)]);
    cut_bytes(&cleaned, MESSAGE_BYTES).to_owned()
}

fn split_off<'t>(text: &'t str, marker: &str) -> (&'t str, Option<&'t str>) {
    text.split_once(marker)
        .map_or((text, None), |(before, after)| (before, Some(after)))
}

fn typed_in(dialect: &Dialect, block: &str) -> String {
    let block = block.trim();
    if dialect
        .notices
        .iter()
        .any(|notice| block.starts_with(notice))
        || block == "</image>"
        || block.contains(OWN_PROMPT)
    {
        return String::new();
    }
    let block = dialect
        .before_request
        .and_then(|marker| split_off(block, marker).1)
        .unwrap_or(block);
    let inside = |tag: &str| {
        Some(
            block
                .split_once(&format!("<{tag}>"))?
                .1
                .split_once(&format!("</{tag}>"))?
                .0,
        )
    };
    let text = match inside("command-name").filter(|_| block.starts_with("<command-")) {
        Some(name) => format!(
            "/{} {}",
            name.trim_start_matches('/'),
            inside("command-args").unwrap_or("")
        ),
        None => without_elements(block),
    };
    let is_typed = |line: &&str| {
        !dialect
            .trailers
            .iter()
            .any(|trailer| line.starts_with(trailer))
    };
    let text: String = text.split_inclusive('\n').filter(is_typed).collect();
    let text = text.trim();
    let (first, arguments) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
    let is_name = |name: &&str| {
        name.chars()
            .all(|c| c.is_ascii_alphanumeric() || "-_:".contains(c))
    };
    match first.strip_prefix('/').filter(is_name) {
        Some(name) if arguments.is_empty() || CLIENT_COMMANDS.contains(&name) => String::new(),
        _ => text.to_owned(),
    }
}

/// Parses the opening tag that `text` starts with into its name and the text after the tag.
fn tag_at(text: &str) -> Option<(&str, &str)> {
    let rest = text.strip_prefix('<')?;
    let end = rest
        .find(|c: char| !c.is_ascii_alphanumeric() && c != '-' && c != '_')
        .filter(|&end| end > 0)?;
    let attributes = rest.bytes().take(400).position(|byte| byte == b'>')?;
    rest[end..]
        .starts_with(['>', ' '])
        .then(|| (&rest[..end], &rest[attributes + 1..]))
}

fn is_harness(tag: &str) -> bool {
    TAGS.contains(&tag)
        || TAG_STARTS.iter().any(|start| tag.starts_with(start))
        || TAG_ENDS.iter().any(|end| tag.ends_with(end))
}

/// Drops the client's elements. One counts if it starts a line outside a code fence, or ends the
/// text; anywhere else, somebody is quoting it.
fn without_elements(text: &str) -> String {
    let mut kept = String::new();
    let mut rest = text;
    let mut fences = Fences::default();
    // Each costs a search to the end of the text.
    let mut unclosed = 0;
    while !rest.is_empty() {
        if let Some((tag, inside)) = tag_at(rest.trim_start_matches([' ', '\t']))
            && !fences.is_open()
            && unclosed < 8
            && is_harness(tag)
        {
            let closed = inside
                .find(&format!("</{tag}"))
                .and_then(|at| Some(inside[at..].split_once('>')?.1));
            let is_whole_block =
                kept.trim().is_empty() && (inside.is_empty() || inside.starts_with('\n'));
            if let Some(after) = closed.or(is_whole_block.then_some("")) {
                rest = after;
                continue;
            }
            unclosed += 1;
        }
        let (line, after) = rest.split_at(rest.find('\n').map_or(rest.len(), |end| end + 1));
        fences.is_code(line);
        kept.push_str(line);
        rest = after;
    }
    let last = kept
        .trim_end()
        .strip_suffix('>')
        .and_then(|open| open.rsplit_once("</"));
    if let Some(start) = last
        .filter(|(_, tag)| is_harness(tag))
        .and_then(|(before, tag)| before.rfind(&format!("<{tag}>")))
    {
        kept.truncate(start);
    }
    kept
}
