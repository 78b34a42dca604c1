//! Ollama drops what does not fit its window and answers as if it had read it all. Only its count
//! of the prompt's tokens gives that away.

use super::Request;

/// A prompt of fewer tokens fits any server, so a low count of it means something else, such as a
/// cache.
const ALWAYS_FITS: usize = 1_024;
/// Ollama cuts to half its window, plus a few tokens that it keeps from the start.
const MOST_KEPT: usize = 8;
/// Whole prompts take 3 to 5 bytes a token, and one that was cut to half a window twice that or more.
const BYTES_PER_TOKEN_IF_HALVED: usize = 5;
/// Tokenizers fit about four letters into a token of English, and fewer of anything else.
const MOST_LETTERS_PER_TOKEN: usize = 6;

/// Whether a count of `read` tokens shows that the server cut the prompt.
pub(super) fn is_shown(request: &Request, read: u32) -> bool {
    let read = read as usize;
    let least = fewest_tokens(&request.system) + fewest_tokens(&request.user);
    let bytes = request.system.len() + request.user.len();

    let is_too_few = read < least * 3 / 4;
    let is_a_window = read >= 2_048 && read.is_power_of_two();
    let is_half_a_window = read >= 1_024
        && read - (1 << read.ilog2()) <= MOST_KEPT
        && bytes > read * BYTES_PER_TOKEN_IF_HALVED;
    is_half_a_window || (least > ALWAYS_FITS && (is_too_few || is_a_window))
}

/// Estimates a lower bound for any tokenizer: a token a word, and more in scripts that put no
/// spaces between words, or where the words are long, as in paths and JSON.
fn fewest_tokens(text: &str) -> usize {
    let is_wide = |c: &char| c.len_utf8() > 2 && c.is_alphabetic();
    let by_words: usize = text
        .split_whitespace()
        .map(|word| 1 + word.chars().filter(is_wide).count() / 4)
        .sum();
    let letters = text.chars().filter(|c| c.is_alphanumeric()).count();
    by_words.max(letters / MOST_LETTERS_PER_TOKEN)
}
