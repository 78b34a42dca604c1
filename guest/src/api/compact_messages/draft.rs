//! The next request: the caller's list with all that memwit did to it before, and with what the
//! newest message calls to mind.

use memwit_types::{ContextRequest, MessagesContext};

use super::archive::Archive;
use super::fit::{self, Limits};
use super::sent::{Cut, Note, Prefixes, Sent};
use super::steps;
use crate::base::error::Result;
use crate::base::name::Name;
use crate::base::text::CONTEXT_OPEN;
use crate::clients::chat::{Message, Role, tokens_in};
use crate::memory::log::Log;
use crate::memory::view::View;
use crate::recall::context;
use crate::storage::workspace::Workspace;

pub struct Draft<'a> {
    ws: &'a Workspace<'a>,
    session: &'a Name,
    pub given: Vec<Message>,
    /// The same messages, with what was recalled for each.
    pub with_notes: Vec<Message>,
    /// What would be sent.
    pub list: Vec<Message>,
    prefixes: Prefixes,
    sent: Sent,
    /// What the cache holds. None if nothing may be written there.
    stored: Option<Sent>,
    revisions: Vec<u64>,
}

impl<'a> Draft<'a> {
    pub fn new(
        ws: &'a Workspace<'a>,
        session: &'a Name,
        given: Vec<Message>,
        budget: usize,
        context: Option<&MessagesContext>,
    ) -> Result<Self> {
        let revisions = revisions(ws)?;
        let stored = Sent::load(ws, session);
        let mut sent = stored.clone().without_forgotten(ws)?;
        let prefixes = Prefixes::of("", &given);
        sent.cut.take_if(|cut| !prefixes.has(cut.of));
        sent.notes.retain(|note| prefixes.has(note.after));
        let was_altered = sent.cut.is_some() || !sent.notes.is_empty();
        match context {
            Some(context) if sent.briefing.is_none() => {
                sent.briefing = Some(context::for_system(ws, session, &request(context))?);
            }
            Some(_) => {}
            None => (sent.briefing, sent.notes) = (None, Vec::new()),
        }
        let mut draft = Self {
            ws,
            session,
            with_notes: given.clone(),
            given,
            list: Vec::new(),
            prefixes,
            sent,
            stored: Some(stored),
            revisions,
        };
        for note in draft.sent.notes.iter().filter(|note| !note.text.is_empty()) {
            let message = &mut draft.with_notes[note.after.length - 1];
            *message = message.with_text(&note.text, false);
        }
        draft.repeat_cut(budget)?;
        if let Some(context) = context {
            draft.recall(context)?;
        }
        if was_altered || context.is_some() {
            draft.check_thinking();
        }
        Ok(draft)
    }

    fn repeat_cut(&mut self, budget: usize) -> Result<()> {
        let fits = steps::tokens(&self.with_notes) + self.briefing_tokens() <= budget;
        self.sent.cut.take_if(|cut| fits && cut.budget != budget);
        let Some(cut) = &self.sent.cut else {
            self.list = self.with_notes.clone();
            return Ok(());
        };
        let view = View::of_record(self.ws, self.ws.scope.clone())?;
        let (older, newer) = self.with_notes.split_at(cut.of.length);
        let mut archive = Archive::new(&view.scope, cut.may_store);
        self.list = fit::fit(&view, older, &cut.limits, &mut archive).messages;
        self.list.extend_from_slice(newer);
        Ok(())
    }

    /// Attaches to a new message of the user's what bears on it, and the list does not hold.
    fn recall(&mut self, context: &MessagesContext) -> Result<()> {
        let newest = self.given.iter().rposition(|it| it.role != Role::System);
        let Some(place) = newest.filter(|&place| self.given[place].is_request()) else {
            return Ok(());
        };
        let after = self.prefixes.first(place + 1);
        let is_cut = self
            .sent
            .cut
            .as_ref()
            .is_some_and(|cut| cut.of.length > place);
        let has_note = self.sent.notes.iter().any(|note| note.after == after)
            || self.given[place].text().contains(CONTEXT_OPEN);
        if is_cut || has_note {
            return Ok(());
        }
        let texts = self.list.iter().flat_map(Message::content);
        let known: Vec<String> = texts.chain([self.briefing().to_owned()]).collect();
        let words = self.given[place].words();
        let text = context::for_message(self.ws, &words, &known.join("\n"), &request(context))?;
        if !text.is_empty() {
            self.with_notes[place] = self.with_notes[place].with_text(&text, false);
            let in_list = self.list.len() - (self.given.len() - place);
            self.list[in_list] = self.with_notes[place].clone();
        }
        self.sent.notes.retain(|note| !note.text.is_empty());
        self.sent.notes.push(Note { after, text });
        Ok(())
    }

    /// Signed thinking holds only if all before it is what the provider saw.
    fn check_thinking(&mut self) {
        self.drop_thinking();
        let prefixes = Prefixes::of(self.briefing(), &self.list);
        if !self.sent.request.is_some_and(|last| prefixes.has(last)) {
            self.sent.unsigned = self.given.len();
            self.drop_thinking();
        }
    }

    fn drop_thinking(&mut self) {
        let messages = std::mem::take(&mut self.list).into_iter();
        let unsigned = self.sent.unsigned;
        let kept = messages.filter_map(|message| match message.origin {
            Some(place) if place < unsigned => message.without_signed_thinking(),
            _ => Some(message),
        });
        self.list = kept.collect();
    }

    /// Whether the request behind the newest reply was sent before the last compaction.
    pub fn is_cut_since_reply(&self) -> bool {
        let cut = self.sent.cut.as_ref().map(|cut| cut.of.length);
        cut > steps::newest_reply(&self.given)
    }

    pub fn briefing(&self) -> &str {
        self.sent.briefing.as_deref().unwrap_or_default()
    }

    pub fn briefing_tokens(&self) -> usize {
        tokens_in(self.briefing())
    }

    pub fn tokens(&self) -> usize {
        steps::tokens(&self.list) + self.briefing_tokens()
    }

    /// What a model wrote at the last compaction, where the caller's list does not hold it.
    pub fn earlier_summary(&self) -> Option<Vec<String>> {
        self.sent.cut.as_ref()?.limits.summary.clone()
    }

    pub fn cut(&mut self, list: Vec<Message>, limits: Limits, may_store: bool, budget: usize) {
        self.list = list;
        self.sent.unsigned = 0;
        self.sent.cut = Some(Cut {
            of: self.prefixes.whole(),
            limits,
            may_store,
            budget,
        });
    }

    pub fn keep_nothing(&mut self) {
        self.stored = None;
    }

    /// Records what is being sent, and returns the list.
    pub fn finish(mut self) -> Result<Vec<Message>> {
        let is_followed =
            self.sent.cut.is_some() || self.sent.briefing.is_some() || self.sent.unsigned > 0;
        self.sent.request = is_followed.then(|| Prefixes::of(self.briefing(), &self.list).whole());
        if self.stored.is_some_and(|stored| stored != self.sent) {
            // Under the lock, so that it cannot bring back what a purge has just erased.
            let _lock = self.ws.lock()?;
            if revisions(self.ws)? == self.revisions {
                self.sent.save(self.ws, self.session);
            }
        }
        Ok(self.list)
    }
}

/// The revisions of the logs, which change whenever something the caller can see is forgotten.
fn revisions(ws: &Workspace) -> Result<Vec<u64>> {
    let revision = |scope| Ok(Log::of(ws, scope)?.file.state().revision);
    ws.scopes().into_iter().map(revision).collect()
}

fn request(context: &MessagesContext) -> ContextRequest {
    ContextRequest {
        budget: context.budget,
        sources: context.sources.clone(),
        ..ContextRequest::default()
    }
}
