//! A model's new rolling summary, checked against what it had to carry over.

use std::collections::{BTreeMap, BTreeSet};

use super::outline::{Outline, copy_of, source_of};
use crate::base::text::{overlap, shorten_at_word, significant_words};
use crate::memory::log::LogLine;
use crate::summarise::model::reply::{Input, sections};

const ITEM_CHARS: usize = 400;

/// Ways of pointing at the earlier summary instead of repeating it.
const STAND_INS: &[&str] = &[
    "rest is unchanged",
    "rest unchanged",
    "rest remains",
    "remain unchanged",
    "remains unchanged",
    "(unchanged",
    "[unchanged",
    "otherwise unchanged",
    "else unchanged",
    "else is unchanged",
    "same as before",
    "same as above",
    "as in the previous",
    "previous summary",
    "earlier summary",
    "current summary",
    "existing summary",
    "previous content",
    "previous entries",
    "omitted for brevity",
    "no changes to",
    "rest of the summary",
];

pub(super) fn check(
    reply: &str,
    input: &str,
    earlier: &Outline,
    memories: &[LogLine],
    bytes: usize,
) -> Result<Outline, String> {
    let lower_case = input.to_lowercase();
    let input = Input::new(input);
    let said_by_memories = |phrase: &str| {
        lower_case.matches(phrase).count() > usize::from(phrase == "current summary")
    };
    let found = sections(reply);
    let has_list = found.iter().any(|section| !section.items.is_empty());
    let mut outline = Outline::default();
    for (place, section) in found.into_iter().enumerate() {
        let is_preamble = |line: &&String| place == 0 && input.is_chat(line);
        for line in section
            .items
            .iter()
            .chain(section.prose.iter().filter(|line| !is_preamble(line)))
            .chain(&section.heading)
        {
            let line = line.to_lowercase();
            if STAND_INS
                .iter()
                .any(|phrase| line.contains(phrase) && !said_by_memories(phrase))
            {
                return Err(
                    "it pointed at the current summary instead of repeating its facts".into(),
                );
            }
        }
        let prose = section
            .prose
            .iter()
            .filter(|line| input.supports(line) && !(has_list && place == 0));
        for item in prose.chain(section.items.iter().filter(|item| !input.is_chat(item))) {
            outline.add(
                section.heading.as_deref(),
                input.ground(&shorten_at_word(item, ITEM_CHARS)),
            );
        }
    }

    let facts: Vec<&str> = earlier
        .items()
        .map(|(_, item)| &**item)
        .chain(memories.iter().map(|memory| &*memory.text))
        .collect();
    let kept = kept(&facts, &outline.render());
    let earlier_count = facts.len() - memories.len();
    if !kept.contains(&true) {
        return Err("it was not a summary of the input".into());
    }
    let mut whole = outline.clone();
    let mut dropped_earlier = 0;
    for ((heading, item), _) in earlier.items().zip(&kept).filter(|(_, kept)| !**kept) {
        // A new memory about the same thing may have overruled it.
        if !memories
            .iter()
            .any(|memory| is_overruled(item, &memory.text, earlier))
        {
            whole.add(heading, item.clone());
            dropped_earlier += 1;
        }
    }
    let dropped_too_much = if whole.render().len() <= bytes {
        dropped_earlier * 5 > earlier_count
    } else {
        outline.render().len() * 2 < bytes.min(earlier.render().len())
    };
    if dropped_too_much {
        return Err(format!(
            "it left out {dropped_earlier} facts of the current summary although there is room for them"
        ));
    }
    if whole.render().len() <= bytes {
        outline = whole;
    }
    let homeless = input.restore_citations(&mut outline.items_mut());
    let dropped_new = memories
        .iter()
        .zip(&kept[earlier_count..])
        .filter(|(_, kept)| !**kept);
    let restored = dropped_new.map(|(memory, _)| (source_of(memory), copy_of(memory)));
    for (heading, item) in restored.chain(homeless.into_iter().map(|item| ("global", item))) {
        let cited = crate::base::id::citations(&item);
        let is_new = cited.is_empty()
            || !cited
                .iter()
                .all(|id| outline.render().contains(id.as_str()));
        if is_new && outline.render().len() + heading.len() + item.len() + 10 <= bytes {
            outline.add(Some(heading), item);
        }
    }
    outline.fit(bytes, false);
    if outline.items().next().is_none() {
        Err("it had no line short enough to keep".into())
    } else {
        Ok(outline)
    }
}

/// Checks, for each fact, whether `summary` has enough of the words that tell it from the others.
fn kept(facts: &[&str], summary: &str) -> Vec<bool> {
    let words: Vec<BTreeSet<String>> = facts.iter().map(|fact| significant_words(fact)).collect();
    let mut uses = BTreeMap::<&String, f64>::new();
    words
        .iter()
        .flatten()
        .for_each(|word| *uses.entry(word).or_default() += 1.0);
    let summary = significant_words(summary);
    let is_kept = |words: &BTreeSet<String>| {
        let weight = |word: &String| 1.0 / uses[word];
        let found: f64 = words
            .iter()
            .filter(|word| summary.contains(*word))
            .map(weight)
            .sum();
        found >= 3.0 || found >= 0.4 * words.iter().map(weight).sum::<f64>()
    };
    words.iter().map(is_kept).collect()
}

/// Whether `memory` is closer to `item` than any other earlier item is, and close enough.
fn is_overruled(item: &str, memory: &str, earlier: &Outline) -> bool {
    let words = significant_words(item);
    let closeness = overlap(&words, &significant_words(memory));
    closeness >= 0.5
        && earlier.items().all(|(_, other)| {
            other == item || overlap(&words, &significant_words(other)) < closeness
        })
}
