//! Cutting the middle out of a text, with a mark that says how to get it back.

const OPEN: &str = "[memwit cut ";
const OF_FAILURE: &str = " of a failure";
const SHOW: &str = "; show ";
/// Smallest cut worth making; a smaller one would save less than its mark costs.
const LEAST_CHARS: usize = 100;

/// What a mark says of the whole text.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Original {
    /// The whole text's ID, or `None` if memory does not hold it.
    pub id: Option<String>,
    /// Whether the text reports a failure, whose signs may all lie in the part that was cut.
    pub has_failed: bool,
}

/// A text that has been through [`elide`].
pub struct Elided<'t> {
    pub start: &'t str,
    pub end: &'t str,
    pub original: Original,
    cut_chars: usize,
}

impl<'t> Elided<'t> {
    pub fn parse(text: &'t str) -> Option<Self> {
        let at = memchr::memmem::find(text.as_bytes(), OPEN.as_bytes())?;
        let (mark, end) = text[at + OPEN.len()..].split_once(']')?;
        let (count, rest) = mark.split_once(" characters")?;
        Some(Self {
            start: text[..at].trim_end(),
            end: end.trim_start(),
            cut_chars: count.parse().ok()?,
            original: Original {
                id: rest.split_once(SHOW).map(|(_, id)| id.to_owned()),
                has_failed: rest.starts_with(OF_FAILURE),
            },
        })
    }
}

/// Keeps about `chars` of `text`, half from each end. Returns `None` if that would save too little.
///
/// A text that was cut before keeps its mark, and `original` is not called.
pub fn elide(text: &str, chars: usize, original: impl FnOnce() -> Original) -> Option<String> {
    let length = |text: &str| text.chars().count();
    if text.len() < chars + LEAST_CHARS {
        return None;
    }
    let earlier = Elided::parse(text);
    let (first, last, before) = match &earlier {
        Some(it) => (it.start, it.end, length(it.start) + length(it.end)),
        None => (text, text, length(text)),
    };
    if before < chars + LEAST_CHARS {
        return None;
    }
    let (start, end) = (start_of(first, chars / 2), end_of(last, chars / 2));
    let cut_chars = before - length(start) - length(end);
    let (cut_chars, original) = match earlier {
        Some(it) => (cut_chars.saturating_add(it.cut_chars), it.original),
        None => (cut_chars, original()),
    };
    let failure = if original.has_failed { OF_FAILURE } else { "" };
    let show = original.id.map(|id| format!("{SHOW}{id}"));
    Some(format!(
        "{start} {OPEN}{cut_chars} characters{failure}{}] {end}",
        show.unwrap_or_default()
    ))
}

/// Takes the first `chars` characters, ending between words unless that would lose half of them.
fn start_of(text: &str, chars: usize) -> &str {
    let Some((at, _)) = text.char_indices().nth(chars) else {
        return text;
    };
    let space = text[..at].rfind(char::is_whitespace);
    text[..space.filter(|space| *space > at / 2).unwrap_or(at)].trim_end()
}

fn end_of(text: &str, chars: usize) -> &str {
    let Some((at, before)) = text.char_indices().nth_back(chars) else {
        return text;
    };
    let end = &text[at + before.len_utf8()..];
    let space = end.find(char::is_whitespace);
    end[space.filter(|space| *space < end.len() / 2).unwrap_or(0)..].trim_start()
}

#[cfg(test)]
mod tests {
    use super::{Elided, Original, elide};

    fn original() -> Original {
        Original {
            id: Some("#P-7K2M9QXA".to_owned()),
            has_failed: true,
        }
    }

    #[test]
    fn both_ends_stay_in_whole_words_or_characters() {
        let words = format!("first second {}last but one", "middle ".repeat(40));
        for (text, chars, expected) in [
            (
                &*words,
                28,
                "first second [memwit cut 281 characters of a failure; show #P-7K2M9QXA] last but one",
            ),
            (
                &"字".repeat(200),
                4,
                "字字 [memwit cut 196 characters of a failure; show #P-7K2M9QXA] 字字",
            ),
        ] {
            assert_eq!(elide(text, chars, original).as_deref(), Some(expected));
        }
        assert_eq!(elide(&words, 250, original), None);
    }

    #[test]
    fn a_second_cut_keeps_the_first_mark_and_counts_both() {
        let text = "word ".repeat(400);
        let once = elide(&text, 1000, original).unwrap();
        let twice = elide(&once, 100, Original::default).unwrap();
        let cut = Elided::parse(&twice).unwrap();
        assert_eq!(cut.original, original());
        assert_eq!(cut.start.len() + cut.cut_chars + cut.end.len(), text.len());
        assert_eq!(elide(&twice, 100, Original::default), None);
    }
}
