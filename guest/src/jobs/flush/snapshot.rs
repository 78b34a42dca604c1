//! The snapshot: a whole session's highlights as markdown, made with no model.

use crate::base::error::Result;
use crate::base::markdown::{bullet, inline};
use crate::base::name::Name;
use crate::base::text::{clean, cut, one_line};
use crate::memory::event::Event;
use crate::memory::session::{KEPT, Mark, Session};
use crate::memory::view::View;
use crate::storage::workspace::Workspace;

/// The events of each section, in display order.
pub(super) struct Contents {
    decisions: Vec<Event>,
    facts: Vec<Event>,
    actions: Vec<Event>,
    goal: Vec<Event>,
    questions: Vec<Event>,
    entities: Vec<Event>,
    errors: Vec<Event>,
}

impl Contents {
    pub fn gather(ws: &Workspace, session: &Session) -> Result<Self> {
        let limits = &ws.config.snapshot;
        let mut highlights = session.state().clone();
        let most = limits
            .decisions
            .max(limits.facts)
            .max(limits.entities)
            .max(limits.errors);
        // Only unusual settings or sessions need more than the checkpoint keeps.
        if most > KEPT || highlights.more_questions {
            highlights = session.highlights(most.max(1_000))?;
        }
        let view = View::open(ws)?;
        let take = |offsets: &mut dyn Iterator<Item = u64>, count: usize| {
            view.events_at(session, offsets, count)
        };
        let offset = |mark: &Mark| mark.offset;
        let mut decisions = take(
            &mut highlights.decisions.iter().map(offset),
            limits.decisions,
        )?;
        decisions.retain(|event| usize::from(event.importance()) >= limits.min_importance);
        let mut actions = Vec::new();
        let reach = (limits.actions + view.retired_ids().len().min(KEPT)) as u64;
        view.each_event(
            session,
            session.end().line.saturating_sub(reach + 4),
            |event, _| {
                actions.push(event);
                true
            },
        )?;
        Ok(Self {
            decisions,
            facts: take(&mut highlights.facts.iter().rev().map(offset), limits.facts)?,
            actions: actions.into_iter().rev().take(limits.actions).collect(),
            goal: take(&mut highlights.goal.into_iter(), 1)?,
            questions: take(&mut highlights.questions.iter().map(offset), usize::MAX)?,
            entities: take(&mut highlights.entities.iter().map(offset), limits.entities)?,
            errors: take(
                &mut highlights.solved.iter().rev().map(offset),
                limits.errors,
            )?,
        })
    }

    /// Returns the events that an agent might learn from, least important first.
    pub fn into_notable(self) -> Vec<Event> {
        [self.decisions, self.errors, self.facts]
            .into_iter()
            .flatten()
            .rev()
            .collect()
    }

    pub fn render(&self, ws: &Workspace, session: &Name) -> String {
        let limits = &ws.config.snapshot;
        let now = ws.now();
        let part = |text: &str, chars: usize| cut(&one_line(text), chars).trim_end().to_owned();
        let detail = |event: &Event, label: &str, chars: usize| {
            event
                .detail
                .as_ref()
                .map(|detail| format!("{label}{}\n", part(detail, chars)))
                .unwrap_or_default()
        };
        let project = ws
            .options
            .project_root
            .as_deref()
            .map_or_else(|| ws.project_name(), |root| one_line(&clean(root)));
        let mut out = format!(
            "# Memory Flush - {}\nSession: `{session}`\nProject: `{project}`\n\n---\n",
            now.date_time()
        );
        let mut section =
            |title: &str, gap: &str, events: &[Event], item: &dyn Fn(&Event) -> String| {
                if !events.is_empty() {
                    out.extend(["\n## ", title, "\n", gap]);
                    out.extend(events.iter().map(item));
                }
            };
        section("Important Decisions", "", &self.decisions, &|event| {
            let text = inline(&part(&event.text, limits.decision_chars));
            format!(
                "\n### Decision (importance: {})\n{text}\n{}",
                event.importance(),
                detail(event, "\n**Outcome**: ", usize::MAX)
            )
        });
        section("Anchors (Verified Facts)", "\n", &self.facts, &|event| {
            bullet(&event.text) + &detail(event, "  - Details: ", limits.detail_chars)
        });
        section("Recent Actions", "\n", &self.actions, &|event| {
            let status = event
                .status
                .as_ref()
                .map(|status| format!(" [{}]", one_line(&status.to_string())))
                .unwrap_or_default();
            let at = ws.local(event.at.millis()).date_time();
            let kind = one_line(&event.kind.to_string());
            format!(
                "- [{at}] **{kind}**{status}: {}",
                part(&event.text, limits.action_chars)
            )
            .trim_end()
            .to_owned()
                + "\n"
        });
        section("Current Goal", "", &self.goal, &|event| {
            inline(&event.text) + "\n"
        });
        section("Pending Questions", "", &self.questions, &|event| {
            bullet(&event.text)
        });
        section("Entity Registry", "", &self.entities, &|event| {
            let value = event
                .detail
                .as_ref()
                .map(|value| format!(": {}", one_line(value)))
                .unwrap_or_default();
            bullet(&format!("`{}`{value}", one_line(&event.text)))
        });
        section("Errors Solved", "\n", &self.errors, &|event| {
            let solution = detail(event, "  - **Solution**: ", limits.solution_chars);
            format!(
                "- **Error**: {}\n{solution}",
                part(&event.text, limits.error_chars)
            )
        });
        out + &format!("\n---\n*Generated at {}*\n", now.to_seconds())
    }
}
