//! The patterns that a host adds: regular expressions without groups or alternatives, matched in
//! one pass.

use std::ops::{Range, RangeInclusive};
use std::str::Chars;

/// Most steps that a pattern may have once its counts are expanded, which bounds the work for each
/// character of a text.
const MOST_STEPS: usize = 256;

#[derive(Clone, Debug, Default)]
struct Class {
    ranges: Vec<RangeInclusive<char>>,
    is_negated: bool,
}

#[derive(Clone, Debug)]
enum Step {
    One(Class),
    Optional(Class),
    AnyNumber(Class),
    /// A word boundary, `\b`.
    Boundary,
}

#[derive(Clone, Debug)]
pub struct Pattern {
    steps: Vec<Step>,
    ignores_case: bool,
}

/// A parse result, whose error says what is wrong and what to write instead.
type Parsed<T> = Result<T, &'static str>;

impl Class {
    fn of(ranges: &[RangeInclusive<char>], is_negated: bool) -> Self {
        Self {
            ranges: ranges.to_vec(),
            is_negated,
        }
    }

    fn has(&self, c: char, ignores_case: bool) -> bool {
        let is_in = |c: char| self.ranges.iter().any(|range| range.contains(&c));
        let is_listed = match ignores_case {
            true => is_in(c.to_ascii_lowercase()) || is_in(c.to_ascii_uppercase()),
            false => is_in(c),
        };
        is_listed != self.is_negated
    }

    /// Reads what follows a backslash.
    fn escaped(rest: &mut Chars) -> Parsed<Self> {
        let c = rest
            .next()
            .ok_or("it ends in a backslash; write two for one")?;
        let ranges: &[_] = match c.to_ascii_lowercase() {
            'd' => &['0'..='9'],
            'w' => &['0'..='9', 'a'..='z', 'A'..='Z', '_'..='_'],
            's' => &['\t'..='\r', ' '..=' '],
            _ if c.is_alphanumeric() => {
                return Err(r"it has an unknown escape; use \d, \w, \s or \b");
            }
            _ => &[c..=c],
        };
        Ok(Self::of(ranges, c.is_ascii_uppercase()))
    }

    /// Reads what follows a `[`.
    fn bracketed(rest: &mut Chars) -> Parsed<Self> {
        let mut class = Self::of(&[], skip(rest, "^"));
        loop {
            let first = rest.next().ok_or("a [ is never closed; add the ]")?;
            match first {
                ']' if !class.ranges.is_empty() => return Ok(class),
                '[' => return Err(r"a class has a [ in it; list its characters, or write \["),
                '\\' => match Self::escaped(rest)? {
                    inner if inner.is_negated => return Err(r"a class has \D, \W or \S; use [^…]"),
                    inner => class.ranges.extend(inner.ranges),
                },
                _ if !rest.as_str().starts_with("-]") && skip(rest, "-") => {
                    let last = rest.next().filter(|last| *last >= first);
                    let last = last.ok_or("a range runs backwards; put its lower end first")?;
                    class.ranges.push(first..=last);
                }
                _ => class.ranges.push(first..=first),
            }
        }
    }
}

fn skip(rest: &mut Chars, start: &str) -> bool {
    let after = rest.as_str().strip_prefix(start);
    after.map(|after| *rest = after.chars()).is_some()
}

/// Parses a repetition into its minimum count and, if it has one, its maximum.
fn counts(rest: &mut Chars) -> Parsed<(usize, Option<usize>)> {
    const WRONG: &str = "a count is wrong; write {8}, {8,} or {8,20}, with at most 256";
    for (mark, counts) in [("+", (1, None)), ("*", (0, None)), ("?", (0, Some(1)))] {
        if skip(rest, mark) {
            return Ok(counts);
        }
    }
    if !skip(rest, "{") {
        return Ok((1, Some(1)));
    }
    let (inside, after) = rest.as_str().split_once('}').ok_or(WRONG)?;
    *rest = after.chars();
    let number = |text: &str| {
        let number = text.trim().parse::<usize>().ok();
        number.filter(|number| *number <= MOST_STEPS).ok_or(WRONG)
    };
    let (least, most) = inside.split_once(',').unwrap_or((inside, inside));
    let least = number(least)?;
    let most = (!most.is_empty()).then(|| number(most)).transpose()?;
    if most.is_some_and(|most| most < least) {
        return Err(WRONG);
    }
    Ok((least, most))
}

impl Pattern {
    pub fn parse(source: &str) -> Parsed<Self> {
        let rest = &mut source.chars();
        let ignores_case = skip(rest, "(?i)");
        let mut steps = Vec::new();
        while let Some(c) = rest.next() {
            let class = match c {
                '\\' if skip(rest, "b") => {
                    steps.push(Step::Boundary);
                    continue;
                }
                '\\' => Class::escaped(rest)?,
                '[' => Class::bracketed(rest)?,
                '.' => Class::of(&['\n'..='\n'], true),
                '(' | ')' | '|' => {
                    return Err(
                        "it has a group or a |; give each alternative as a pattern of its own",
                    );
                }
                '^' | '$' => {
                    return Err(r"it has ^ or $; use \b, or a backslash before the sign itself");
                }
                '+' | '*' | '?' | '{' => {
                    return Err("a count follows nothing; put a backslash before it");
                }
                _ => Class::of(&[c..=c], false),
            };
            let (least, most) = counts(rest)?;
            steps.extend(vec![Step::One(class.clone()); least]);
            match most {
                Some(most) => steps.extend(vec![Step::Optional(class); most - least]),
                None => steps.push(Step::AnyNumber(class)),
            }
            if steps.len() > MOST_STEPS {
                return Err(
                    "it spells out more than 256 characters; use an open count such as {20,}",
                );
            }
        }
        if !steps.iter().any(|step| matches!(step, Step::One(_))) {
            return Err("it would match an empty text; give the secret's prefix or least length");
        }
        Ok(Self {
            steps,
            ignores_case,
        })
    }

    /// Finds the ranges of `text` that matches cover.
    pub(super) fn find(&self, text: &str) -> Vec<Range<usize>> {
        const NONE: usize = usize::MAX;
        let is_word = |c: Option<char>| c.is_some_and(|c| c.is_ascii_alphanumeric() || c == '_');
        let mut found: Vec<Range<usize>> = Vec::new();
        // For each step, the earliest start of a match that has got as far as it.
        let mut starts = vec![NONE; self.steps.len() + 1];
        let mut next = starts.clone();
        let mut furthest = 0;
        let mut previous = None;
        let characters = text.char_indices().map(|(at, c)| (at, Some(c)));
        for (at, c) in characters.chain([(text.len(), None)]) {
            starts[0] = starts[0].min(at);
            let mut reached = std::mem::take(&mut furthest);
            for (index, step) in self.steps.iter().enumerate() {
                if index > reached {
                    break;
                }
                let start = std::mem::replace(&mut starts[index], NONE);
                if start == NONE {
                    continue;
                }
                let (can_pass, consumes) = match step {
                    Step::One(class) => (false, Some((class, index + 1))),
                    Step::Optional(class) => (true, Some((class, index + 1))),
                    Step::AnyNumber(class) => (true, Some((class, index))),
                    Step::Boundary => (is_word(previous) != is_word(c), None),
                };
                if can_pass {
                    starts[index + 1] = starts[index + 1].min(start);
                    reached = reached.max(index + 1);
                }
                if let (Some((class, target)), Some(c)) = (consumes, c)
                    && class.has(c, self.ignores_case)
                {
                    next[target] = next[target].min(start);
                    furthest = furthest.max(target);
                }
            }
            let mut start = std::mem::replace(&mut starts[self.steps.len()], NONE);
            if start != NONE {
                while let Some(last) = found.pop_if(|last| last.end > start) {
                    start = start.min(last.start);
                }
                found.push(start..at);
            }
            std::mem::swap(&mut starts, &mut next);
            previous = c;
        }
        found
    }
}
