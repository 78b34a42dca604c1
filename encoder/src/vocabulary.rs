//! BERT's uncased WordPiece tokenizer. It searches the pack's sorted table of hashes where it lies,
//! so there is no dictionary to build.

use unicode_normalization::char::{decompose_canonical, is_combining_mark};

use crate::codec;
use crate::layout::{ENTRY_BYTES, FIRST_NORM_AT, HASH_BYTES, MOST_TOKENS, WORDS};
use crate::{Pack, read};

const UNKNOWN: u16 = 100;
const START: u16 = 101;
const END: u16 = 102;
/// Longest word that is split into pieces; a longer one is the unknown token.
const WORD_CHARS: usize = 100;
/// Prefix of a piece that continues a word.
const JOINED: &str = "##";

/// The tokens of one text, including its start and end tokens.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tokens(Vec<u16>);

impl Tokens {
    /// Counts the tokens, including the start and end tokens.
    pub fn count(&self) -> usize {
        self.0.len()
    }

    /// Returns each token's line in `vocab.txt`, counting from 0.
    pub fn numbers(&self) -> &[u16] {
        &self.0
    }
}

/// The table of tokens, sorted by hash.
pub struct Vocabulary(Vec<u8>);

impl Vocabulary {
    /// Reads the table, or returns `None` if the pack cannot be read.
    pub fn read(pack: &dyn Pack) -> Option<Self> {
        read(pack, 0..FIRST_NORM_AT).map(Self)
    }

    /// Tokenises the beginning of `text`. The result has at most `most` tokens, counting the start
    /// and end tokens, and never more than [`MOST_TOKENS`].
    pub fn tokens(&self, text: &str, most: usize) -> Tokens {
        let room = most.clamp(2, MOST_TOKENS) - 1;
        let mut tokens = vec![START];
        let mut word = String::new();
        for character in text.chars().chain([' ']).flat_map(char::to_lowercase) {
            if tokens.len() >= room {
                break;
            }
            decompose_canonical(character, |part| match Class::of(part) {
                Class::Ignored => {}
                Class::Letter => word.push(part),
                Class::Space => self.end_word(&mut word, &mut tokens),
                Class::Alone => {
                    self.end_word(&mut word, &mut tokens);
                    word.push(part);
                    self.end_word(&mut word, &mut tokens);
                }
            });
        }
        tokens.truncate(room);
        tokens.push(END);
        Tokens(tokens)
    }

    fn end_word(&self, word: &mut String, tokens: &mut Vec<u16>) {
        let before = tokens.len();
        if self.split(word, tokens).is_none() {
            tokens.truncate(before);
            tokens.push(UNKNOWN);
        }
        word.clear();
    }

    /// Splits `word` greedily into its longest known pieces. Returns `None` if some part has none.
    fn split(&self, word: &str, tokens: &mut Vec<u16>) -> Option<()> {
        if word.chars().nth(WORD_CHARS).is_some() {
            return None;
        }
        let mut rest = word;
        let mut mark = "";
        while !rest.is_empty() {
            let mut ends = (1..=rest.len()).rev();
            let known = |end| Some((self.find(hash(mark, rest.get(..end)?))?, end));
            let (token, end) = ends.find_map(known)?;
            tokens.push(token);
            rest = &rest[end..];
            mark = JOINED;
        }
        Some(())
    }

    fn find(&self, hash: u64) -> Option<u16> {
        let entries = self.0.as_chunks::<ENTRY_BYTES>().0;
        let place = entries
            .binary_search_by_key(&hash, |entry| codec::number(&entry[..HASH_BYTES]))
            .ok()?;
        let token = codec::number(&entries[place][HASH_BYTES..]);
        (token < WORDS as u64).then_some(token as u16)
    }
}

/// Makes the table from the lines of `vocab.txt`.
pub fn pack(text: &str) -> Vec<u8> {
    let hashes = text.lines().map(|token| hash("", token));
    let mut entries: Vec<(u64, u64)> = hashes.zip(0..).collect();
    entries.sort_unstable();
    let mut out = Vec::new();
    for (hash, token) in entries {
        codec::put_number(&mut out, hash, HASH_BYTES);
        codec::put_number(&mut out, token, ENTRY_BYTES - HASH_BYTES);
    }
    out
}

/// Computes 49 bits of FNV-1a. A piece is mistaken for a token about once in 20 billion look-ups.
fn hash(mark: &str, piece: &str) -> u64 {
    let step = |hash: u64, byte: u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    let bytes = mark.bytes().chain(piece.bytes());
    bytes.fold(0xcbf2_9ce4_8422_2325, step) % (1 << (7 * HASH_BYTES))
}

enum Class {
    Ignored,
    Space,
    Letter,
    /// Punctuation, a symbol or a Chinese character is a word by itself.
    Alone,
}

impl Class {
    fn of(character: char) -> Self {
        match character {
            _ if character.is_whitespace() => Self::Space,
            '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{feff}' | '\u{fffd}' => Self::Ignored,
            _ if character.is_control() || is_combining_mark(character) => Self::Ignored,
            '\u{3400}'..='\u{9fff}' | '\u{20000}'.. => Self::Alone,
            _ if character.is_alphanumeric() => Self::Letter,
            _ => Self::Alone,
        }
    }
}
