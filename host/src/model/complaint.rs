//! What a server or a command said when it failed, made fit for an error message.

const MAX_CHARS: usize = 300;

/// The phrases with which the APIs, llama.cpp, vLLM and the agents' command lines say that the
/// input did not fit.
const TOO_LONG: &[&str] = &[
    "prompt is too long",
    "input is too long",
    "request too large",
    "context_length_exceeded",
    "exceed_context_size",
    "context length",
    "context limit",
    "context size",
    "context window",
];

pub(super) fn says_too_long(text: &str) -> bool {
    let text = text.to_lowercase();
    TOO_LONG.iter().any(|phrase| text.contains(phrase))
}

pub(super) fn hide(text: &str, secrets: &[String]) -> String {
    secrets.iter().fold(text.to_owned(), |text, secret| {
        text.replace(secret, "[hidden]")
    })
}

/// Reduces `text` to one short line with no secret and no control character. A long text keeps both
/// its ends.
pub(super) fn quote(text: &str, secrets: &[String]) -> String {
    let text = hide(text, secrets);
    let words = text
        .split(|c: char| c.is_whitespace() || c.is_control())
        .filter(|word| !word.is_empty());
    let mut line: Vec<char> = words.collect::<Vec<_>>().join(" ").chars().collect();
    if line.len() > MAX_CHARS {
        line.splice(MAX_CHARS / 2..line.len() - MAX_CHARS / 2, " ... ".chars());
    }
    line.into_iter().collect()
}
