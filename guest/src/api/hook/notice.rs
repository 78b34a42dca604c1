//! The sign of life: one line for the person, which the model never sees.

use memwit_types::ListRequest;

use super::Hook;
use crate::base::advice::RESUME;
use crate::base::error::Result;
use crate::base::text::{admit, one_line, shorten_at_word};
use crate::jobs::curate::announce;
use crate::memory::fact::Origin;
use crate::memory::log::{Log, LogLine, Op};
use crate::memory::pause::Pauses;
use crate::recall::list;

const FACT_CHARS: usize = 60;
/// The hook after a tool call has run by then.
const JUST_NOW_MS: i64 = 30_000;

impl Hook<'_> {
    /// Tells the person that the agent was given `count` items, unless there is already a notice: a
    /// saved fact matters more.
    pub(super) fn notice_loaded(&mut self, count: usize) {
        let notes = if count == 1 { "note" } else { "notes" };
        if count > 0 && self.notice.is_empty() {
            self.notice = format!(
                "memwit loaded {count} {notes} from earlier work (see: memwit context; drop one: memwit forget ID)"
            );
        }
    }

    /// Tells the person that the session's newest `count` facts were kept.
    pub(super) fn notice_kept(&mut self, count: u64) -> Result<()> {
        if count == 0 || !self.ws.config.context.notices {
            return Ok(());
        }
        let request = ListRequest {
            session: Some(self.payload.session.to_string()),
            limit: Some(count.min(5)),
            ..ListRequest::default()
        };
        let facts = list::list(self.ws, request)?.items;
        let ids: Vec<&str> = facts.iter().map(|fact| &*fact.id).collect();
        if let Some(newest) = facts.first() {
            self.notice = kept(&newest.text, &ids);
        }
        Ok(())
    }

    /// Warns that recording is paused, and which facts a model has retired since the last start.
    pub(super) fn alert_at_start(&self) -> Result<()> {
        let pauses = Pauses::checked(self.ws, false)?;
        if let Some(since) = pauses.since.filter(|_| !pauses.is_damaged) {
            self.ws.alert(format!(
                "recording has been paused since {}; {RESUME} ends that",
                since.date()
            ));
        }
        if let Some(news) = announce::take(self.ws)? {
            self.ws.alert(news);
        }
        Ok(())
    }

    /// Says that the agent has saved a fact, if its tool call asked for that and the log has it now.
    pub(super) fn notice_saved(&mut self) -> Result<()> {
        let Some(text) = self.payload.remembering() else {
            return Ok(());
        };
        let ws = self.ws;
        let is_new = |fact: &LogLine| {
            fact.op == Op::Add
                && fact.origin() == Some(Origin::Agent)
                && ws.now().millis() - fact.at.millis() < JUST_NOW_MS
        };
        let id = ws.scope.id(&admit(text));
        if let Some(fact) = Log::open(ws)?.latest(&id)?.filter(is_new) {
            self.notice = kept(&fact.text, &[id.as_str()]);
        }
        Ok(())
    }
}

fn kept(text: &str, ids: &[&str]) -> String {
    let text = shorten_at_word(&one_line(text), FACT_CHARS);
    let more = match ids.len() {
        1 => String::new(),
        count => format!(" and {} more", count - 1),
    };
    // A shell would take `#` for the start of a comment.
    let ids = ids.join(" ").replace('#', "");
    format!("memwit kept \"{text}\"{more} (undo: memwit forget {ids})")
}
