//! The facts in a briefing.

use memwit_types::Author;

use super::Gatherer;
use super::explain::Sort;
use super::layout::{Candidate, Claim, Source};
use crate::base::error::Result;
use crate::base::text::{clean, one_line};
use crate::base::time::Timestamp;
use crate::memory::fact::lesson::{self, Kind};
use crate::memory::fact::{AGENT_SOURCE, Origin, Priority, is_rule};
use crate::memory::global;
use crate::memory::log::{BEST, LogLine};
use crate::memory::retired::copies::{self, Bounds};
use crate::memory::rollup;
use crate::memory::view::View;
use crate::storage::layout::FileKind;
use crate::storage::workspace::{GlobalFact, Profile};

/// Marks a sentence that was kept only because it comes back to a fact.
const REMARK: &str = "Said once, which is no leave to act: ";

/// Formats a fact for the agent to read.
pub fn fact_line(view: &View, fact: &LogLine) -> String {
    let text = one_line(&fact.text);
    // A customer's order is no rule of the house, however it is worded.
    if view.ws.options.profile.unwrap_or_default() == Profile::Conversation
        && fact.origin() == Some(Origin::Inferred)
    {
        return format!("The user said: \"{text}\" ({})", label(view, fact));
    }
    if fact.origin() == Some(Origin::Inferred) {
        let lead = if is_rule(&text) { "" } else { REMARK };
        return format!("{lead}\"{text}\" ({})", label(view, fact));
    }
    format!("{text} ({})", label(view, fact))
}

/// Whether a fact is worth telling unasked: the agent's instructions do not say it already, and it
/// is not a check whose subject is gone.
pub fn is_news(view: &View, fact: &LogLine) -> bool {
    let instructions = view.ws.options.instructions.as_deref().unwrap_or_default();
    if fact.provenance.lesson_kind() == Some(Kind::Check) {
        let command = lesson::command_in(&fact.text);
        let mut quoted = instructions.split(['`', '\n', '#']);
        return view.gone_paths().note(command).is_none()
            && !quoted.any(|part| part.trim() == command);
    }
    let said = view
        .instructions()
        .copies(&copies::wording(&fact.text), Bounds::Sentence);
    said.is_empty()
}

/// Whether `fact` is a model's lesson that is told at its call, even if the briefing has no room
/// for it.
fn has_own_moment(view: &View, fact: &LogLine) -> bool {
    fact.origin() == Some(Origin::Curated)
        && !fact.provenance.triggers.is_empty()
        && view.ws.config.context.at_call
}

pub(super) fn candidate(view: &View, fact: &LogLine) -> Candidate {
    let why = match (fact.priority(), fact.origin()) {
        _ if view.log.is_from_repository(fact) => "It came with the repository's shared memory.",
        (Some(Priority::Pinned), _) => "It is pinned.",
        (_, Some(Origin::Inferred)) => "A person typed it, in words that are meant to last.",
        (_, Some(Origin::Curated)) => "A model found it in a session, with a quote to show for it.",
        (_, Some(Origin::Counted)) => Sort::Habits.why(),
        (_, Some(Origin::Agent)) => "An agent saved it.",
        (_, Some(Origin::Imported)) => "It was imported from another tool.",
        _ => "Somebody saved it on purpose.",
    };
    Candidate::labelled(&one_line(&fact.text), &fact_line(view, fact))
        .named(fact.id.as_str())
        .said_by(speaker(view, fact))
        .because(why)
        .found_in(view.scope.log_files()[fact.side as usize].clone())
}

/// Whether `view` is the shared memory of a host whose user is in a conversation.
fn is_operators(view: &View) -> bool {
    view.ws.options.profile.unwrap_or_default() == Profile::Conversation
        && view.scope != view.ws.scope
}

fn speaker(view: &View, fact: &LogLine) -> Author {
    match fact.origin() {
        _ if view.log.is_from_repository(fact) => Author::Repository,
        _ if is_operators(view) => Author::Operator,
        Some(Origin::Stated) if fact.provenance.session.is_some() => Author::Recorded,
        Some(Origin::Stated | Origin::Inferred) | None => Author::User,
        Some(Origin::Curated) => Author::Curated,
        Some(Origin::Counted) => Author::Counted,
        Some(Origin::Agent) => Author::Agent,
        Some(Origin::Imported) => Author::Imported,
    }
}

/// Formats a fact's label: who said it, when and for what, and its ID.
fn label(view: &View, fact: &LogLine) -> String {
    let date = |at: Timestamp| view.ws.local(at.millis()).date();
    let mut parts = match &fact.provenance.evidence {
        Some(evidence) => vec![format!("{} sessions", evidence.count)],
        None => vec![speaker(view, fact).to_string(), date(fact.at)],
    };
    parts.extend(view.gone_paths().note(&fact.text));
    parts.extend(
        fact.provenance
            .expires
            .map(|end| format!("until {}", date(end))),
    );
    parts.extend(
        fact.provenance
            .folder
            .iter()
            .map(|folder| format!("said in {}", clean(folder))),
    );
    parts.extend(
        fact.provenance
            .branch
            .iter()
            .map(|branch| format!("said on the branch {}", clean(branch))),
    );
    parts.push(fact.id.to_string());
    parts.join(", ")
}

impl Gatherer<'_> {
    /// Gathers what the person wants in all of their projects.
    pub fn global_facts(&self) -> Source {
        let ws = self.view.ws;
        let candidate = |fact: GlobalFact| {
            let date = ws.local(fact.at.millis()).date();
            let line = format!("{} (user, all projects, {date}, {})", fact.text, fact.id);
            Candidate::labelled(&fact.text, &line)
                .named(fact.id.as_str())
                .said_by(Author::User)
                .because("The person saved it for all of their projects.")
        };
        let candidates = global::facts(ws).into_iter().map(candidate).collect();
        let title = "The user's preferences for all projects";
        self.source(Sort::Facts, title, Claim::Whole(4), "facts", candidates)
    }

    /// Gathers the pinned facts, those that a person wrote, those that memwit or an agent picked,
    /// those that came through git, and the counted ones.
    pub fn facts(&self) -> Result<Vec<Source>> {
        let ws = self.view.ws;
        let log = &self.view.log;
        let mut facts = self.view.facts(log.best()?);
        facts.retain(|fact| {
            fact.priority() != Some(Priority::Evicted)
                || fact
                    .source
                    .as_ref()
                    .zip(ws.agent.as_ref())
                    .is_some_and(|(source, agent)| *source == format!("{AGENT_SOURCE}{agent}"))
        });
        // A fact that comes back is counted twice, so the count serves only where the best are not all.
        let state = log.file.state();
        let added = if state.facts as usize > BEST {
            state.facts as usize
        } else {
            0
        };
        let beyond = added.saturating_sub(self.view.retired_ids().len() + facts.len());
        facts.retain(|fact| is_news(&self.view, fact));
        let is_counted = |fact: &LogLine| {
            fact.priority() == Some(Priority::Counted) && !log.is_from_repository(fact)
        };
        let counted: Vec<LogLine> = facts.extract_if(.., |fact| is_counted(fact)).collect();
        // The newest few come right after the rules, whatever their origin.
        let mut times: Vec<Timestamp> = facts.iter().map(|fact| fact.at).collect();
        times.sort();
        let recent_from = times
            .into_iter()
            .rev()
            .take(ws.config.log.recent)
            .next_back();
        facts.sort_by_cached_key(|fact| {
            let is_below_rules = fact.priority() > Some(Priority::Rule);
            (
                has_own_moment(&self.view, fact),
                is_below_rules,
                is_below_rules && recent_from.is_none_or(|from| fact.at < from),
            )
        });
        let title = match ws.options.profile.unwrap_or_default() {
            Profile::Coding => "Rules and facts",
            Profile::Conversation if is_operators(&self.view) => {
                "The operator's facts, for all users"
            }
            Profile::Conversation => "What the user has said, and what is known of them",
        };
        let mut sources = [
            Claim::First,
            Claim::Whole(4),
            Claim::Automatic(24),
            Claim::Repository,
        ]
        .map(|claim| self.source(Sort::Facts, title, claim, "facts", Vec::new()));
        let [pinned, written, picked, committed] = &mut sources;
        picked.beyond = beyond;
        for fact in facts {
            let source = match (fact.priority(), fact.origin()) {
                _ if log.is_from_repository(&fact) => &mut *committed,
                (Some(Priority::Pinned), _) => &mut *pinned,
                (_, Some(Origin::Stated)) if fact.provenance.session.is_none() => &mut *written,
                _ => &mut *picked,
            };
            source.candidates.push(candidate(&self.view, &fact));
        }
        Ok(sources.into_iter().chain(self.counted(counted)).collect())
    }

    fn counted(&self, mut facts: Vec<LogLine>) -> [Source; 2] {
        facts.sort_by_key(|fact| std::cmp::Reverse(fact.provenance.session_count()));
        let source = |title, weight, of_requests: bool| {
            let is_wanted = |fact: &&LogLine| {
                (fact.provenance.lesson_kind() == Some(Kind::Request)) == of_requests
            };
            let candidates = facts.iter().filter(is_wanted);
            let candidates = candidates.map(|fact| candidate(&self.view, fact)).collect();
            self.source(
                Sort::Habits,
                title,
                Claim::Automatic(weight),
                "lessons",
                candidates,
            )
        };
        [
            source("How this project is run", 4, false),
            source(
                "What the user keeps asking for, which is not permission to do it unasked",
                2,
                true,
            ),
        ]
    }

    /// Gathers the log's summary if a model has written one that stands for more facts than can be
    /// shown.
    pub fn rollup(&self) -> Result<Source> {
        const MANY_FACTS: u64 = 64;
        let state = self.view.log.file.state();
        let is_of_use = state.facts > MANY_FACTS && state.guesses == 0;
        let latest = is_of_use
            .then(|| rollup::latest(self.view.ws, &self.view.log))
            .transpose()?;
        let latest = latest
            .and_then(|latest| latest.compaction)
            .filter(|latest| !latest.is_extracted());
        let title = format!(
            "Older facts, as summed up on {}",
            latest
                .as_ref()
                .map(|latest| latest.created_at.date())
                .unwrap_or_default()
        );
        let items = self.view.items(
            FileKind::Rollup,
            &latest.map(|latest| latest.summary).unwrap_or_default(),
        );
        let candidates = items
            .iter()
            .map(|item| Candidate::new(None, item.kind, &item.text))
            .collect();
        Ok(self.source(
            Sort::Summaries,
            &title,
            Claim::Automatic(1),
            "lines of the log's summary",
            candidates,
        ))
    }
}
