//! What the checks of the model jobs share: tidying a reply, reading it, and holding it to its
//! input.

use std::collections::BTreeSet;

use crate::base::id::{Id, citations, split_citations};
use crate::base::markdown;
use crate::base::markdown::{Kind, strip_marker};
use crate::base::text::{clean, cut_bytes, one_line, overlap, significant_words};

/// Most lines of a reply that are read, which is far more than any summary. The rest of a runaway
/// reply is ignored.
const READ_LINES: usize = 2_000;

/// Openings of chat addressed to the user, or of a program's error message.
const NOT_CONTENT: &[&str] = &[
    "i'm sorry",
    "i am sorry",
    "sorry",
    "i apologi",
    "i can't",
    "i cannot",
    "i can not",
    "i won't",
    "i'm unable",
    "i am unable",
    "i'm not able",
    "i am not able",
    "i don't see",
    "i do not see",
    "i don't have",
    "i'm ready",
    "i am ready",
    "i understand",
    "i'd be happy",
    "i'll ",
    "as an ai",
    "ready when",
    "ready to help",
    "please provide",
    "please share",
    "please paste",
    "please run /login",
    "could you",
    "would you like",
    "how can i",
    "what would you",
    "let me know",
    "sure,",
    "sure!",
    "certainly",
    "of course",
    "understood",
    "got it",
    "okay",
    "hello",
    "here is",
    "here's",
    "here are",
    "hope this",
    "feel free",
    "error:",
    "api error",
    "fatal:",
    "traceback (",
    "execution error",
    "invalid api key",
    "credit balance",
    "rate limit exceeded",
    "rate limit reached",
    "prompt is too long",
    "request timed out",
    "you've hit your",
    "usage:",
    "{\"",
];

/// Strips a reply's reasoning and the code fence around it, and cleans the rest.
pub fn tidy(reply: &str) -> Result<String, String> {
    unfenced(&clean(without_reasoning(reply)))
}

/// Like [`tidy`] without the cleaning. The texts in a JSON reply are cleaned one by one, since a
/// mask can take in a quotation mark.
pub fn tidy_json(reply: &str) -> Result<String, String> {
    unfenced(without_reasoning(reply))
}

fn without_reasoning(reply: &str) -> &str {
    let mut text = cut_bytes(reply, crate::base::limits::TEXT_BYTES);
    for tag in ["think", "thinking", "reasoning"] {
        let open = format!("<{tag}>");
        let close = format!("</{tag}>");
        // Some servers leave the opening tag out. In the middle of a line, a tag is only being
        // quoted.
        let opened = text.trim_start().starts_with(&open);
        let end = text
            .match_indices(&close)
            .find(|(at, _)| opened || text[at + close.len()..].starts_with(['\n', '\r']));
        text = end.map_or(if opened { "" } else { text }, |(at, _)| {
            &text[at + close.len()..]
        });
    }
    text
}

fn unfenced(text: &str) -> Result<String, String> {
    let unfenced: Vec<&str> = text
        .lines()
        .filter(|line| markdown::fence(line).is_none())
        .take(READ_LINES)
        .collect();
    let text = unfenced
        .iter()
        .map(|line| line.trim_end())
        .collect::<Vec<_>>()
        .join("\n");
    if text.trim().is_empty() {
        Err("it was empty".into())
    } else {
        Ok(text)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Section {
    pub heading: Option<String>,
    pub items: Vec<String>,
    /// Lines that are not list items.
    pub prose: Vec<String>,
}

/// Splits a tidied reply, or a stored summary, by heading. Bold text on a line of its own is a
/// heading too.
pub fn sections(text: &str) -> Vec<Section> {
    let mut sections = vec![Section::default()];
    for block in markdown::parse(text) {
        let lines = match block.kind {
            Kind::Heading(_) => vec![format!("**{}**", block.text)],
            Kind::Item => vec![format!("- {}", block.whole())],
            Kind::Prose | Kind::Code | Kind::Table => block.text.lines().map(one_line).collect(),
            _ => continue,
        };
        for line in lines {
            let section = sections.last_mut().expect("there is always one");
            let bare = line
                .trim_start_matches('#')
                .trim_matches(['*', '_', ':', ' ']);
            let is_bold = line.starts_with("**") && line.trim_end_matches(':').ends_with("**");
            match strip_marker(&line) {
                Some(item) => section
                    .items
                    .extend((!says_nothing(item)).then(|| item.to_owned())),
                None if is_bold
                    || line.starts_with("##")
                    || (line.ends_with(':') && bare.split(' ').count() <= 3) =>
                {
                    sections.push(Section {
                        heading: Some(bare.to_owned()),
                        ..Section::default()
                    });
                }
                None => section.prose.extend((!says_nothing(&line)).then_some(line)),
            }
        }
    }
    sections
}

fn says_nothing(item: &str) -> bool {
    const EMPTY: &[&str] = &[
        "",
        "none",
        "n/a",
        "nothing",
        "text",
        "none yet",
        "none identified",
        "none noted",
        "no open questions",
        "no decisions",
        "no files touched",
        "no files changed",
    ];
    EMPTY.contains(
        &&*item
            .trim_matches(|c: char| !c.is_alphanumeric())
            .to_lowercase(),
    )
}

/// What a reply may draw on.
pub struct Input<'a> {
    text: &'a str,
    lower_case: String,
    /// Each ID that the input cites, with the line that cites it.
    cited: Vec<(Id, &'a str)>,
}

impl<'a> Input<'a> {
    pub fn new(text: &'a str) -> Self {
        let mut seen = BTreeSet::new();
        let cited = text
            .lines()
            .flat_map(|line| citations(line).into_iter().map(move |id| (id, line)));
        Self {
            text,
            lower_case: text.to_lowercase(),
            cited: cited.filter(|(id, _)| seen.insert(id.clone())).collect(),
        }
    }

    /// Returns whether `line` is chat, a refusal or an error message rather than something the
    /// input says.
    pub fn is_chat(&self, line: &str) -> bool {
        let line = line.to_lowercase().replace('’', "'");
        NOT_CONTENT.iter().any(|start| line.starts_with(start))
            && !self.lower_case.contains(cut_bytes(&line, 30))
    }

    /// Returns whether most of what `line` says is in the input.
    pub fn supports(&self, line: &str) -> bool {
        let words = significant_words(line);
        let found = words
            .iter()
            .filter(|word| self.lower_case.contains(*word))
            .count();
        words.len() >= 2
            && found * 2 >= words.len()
            && !self.is_chat(line)
            && !line.ends_with(['?', ':'])
    }

    pub fn has_path(&self, path: &str) -> bool {
        let is_name = |c: char| c.is_alphanumeric() || c == '_' || c == '-';
        let is_whole = |(at, _): (usize, &str)| {
            !self.text[..at].ends_with(is_name)
                && !self.text[at + path.len()..].starts_with(is_name)
        };
        !path.is_empty() && self.text.match_indices(path).any(is_whole)
    }

    /// Removes from `item` the IDs and file paths that the input does not hold.
    pub fn ground(&self, item: &str) -> String {
        let (plain, mut ids) = split_citations(item);
        let count = ids.len();
        ids.retain(|id| self.cited.iter().any(|(known, _)| known == id));
        let item = if ids.len() == count {
            item.to_owned()
        } else {
            with_citations(&plain, &ids)
        };
        let ground_word = |word: &str| match path_in(word)
            .filter(|path| !self.has_path(path.trim_start_matches("./")))
        {
            Some(invented) => word.replace('`', "").replace(invented, "a file"),
            None => word.to_owned(),
        };
        item.split(' ')
            .map(ground_word)
            .collect::<Vec<_>>()
            .join(" ")
    }

    /// Puts each citation that `items` lack on the item that says the same. Where none does, the
    /// input's own line is handed back.
    pub fn restore_citations(&self, items: &mut [&mut String]) -> Vec<String> {
        let kept: BTreeSet<Id> = items.iter().flat_map(|item| citations(item)).collect();
        let words: Vec<_> = items.iter().map(|item| significant_words(item)).collect();
        let mut homeless = Vec::new();
        for (id, line) in self.cited.iter().filter(|(id, _)| !kept.contains(id)) {
            let said = around(line, id);
            let wanted = significant_words(&said);
            let scores = words
                .iter()
                .map(|words| overlap(&wanted, words))
                .enumerate();
            match scores
                .filter(|(_, score)| *score >= 0.3 && !wanted.is_empty())
                .max_by(|a, b| a.1.total_cmp(&b.1))
            {
                Some((place, _)) => {
                    let (plain, mut ids) = split_citations(items[place]);
                    ids.push(id.clone());
                    *items[place] = with_citations(&plain, &ids);
                }
                None => homeless.push(with_citations(&said, std::slice::from_ref(id))),
            }
        }
        homeless
    }
}

fn with_citations(text: &str, ids: &[Id]) -> String {
    if ids.is_empty() {
        text.to_owned()
    } else {
        format!(
            "{text} ({})",
            ids.iter().map(Id::as_str).collect::<Vec<_>>().join(", ")
        )
    }
}

/// Extracts the sentence of `line` that cites `id`, without citations or a speaker's label.
fn around(line: &str, id: &Id) -> String {
    let at = line.find(id.as_str()).unwrap_or_default();
    let start = line[..at]
        .trim_end_matches(['(', '[', ' '])
        .rfind(". ")
        .map_or(0, |stop| stop + 2);
    let end = line[at..].find(". ").map_or(line.len(), |stop| at + stop);
    let sentence = line[start..end].trim();
    let sentence = strip_marker(sentence).unwrap_or(sentence);
    let unlabelled = sentence
        .split_once(": ")
        .filter(|(label, _)| label.bytes().all(|byte| byte.is_ascii_lowercase()));
    split_citations(unlabelled.map_or(sentence, |(_, said)| said)).0
}

/// Finds the file path in a word: it has a folder and an extension, unlike `and/or` or
/// `Node.js/Deno.js`.
fn path_in(word: &str) -> Option<&str> {
    let path = word
        .trim_matches(|c: char| "`'\"()[]*,;:!?".contains(c))
        .trim_end_matches(['.', '`', ')'])
        .split(':')
        .next()?;
    let (folder, name) = path.rsplit_once('/')?;
    let extension = name.rsplit_once('.')?.1;
    let is_extension = (1..=5).contains(&extension.len())
        && extension.starts_with(|c: char| c.is_ascii_lowercase());
    let is_folder = !folder.trim_start_matches('.').contains('.');
    (is_extension
        && is_folder
        && path
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"/._-~@".contains(&byte)))
    .then_some(path)
}
