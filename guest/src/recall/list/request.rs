//! What a caller wants listed.

use memwit_types::{ListKind, ListRequest, Listed};

use crate::base::error::{Error, Result};
use crate::base::id::Id;
use crate::base::path::{leads_to, paths_in, relative_path};
use crate::base::time::Timestamp;
use crate::memory::card::answers_to;
use crate::recall::search::{self, SessionFilter};
use crate::storage::workspace::Workspace;

pub struct Request {
    pub kind: ListKind,
    pub limit: usize,
    pub skipped: usize,
    /// The text to filter by, in lower case.
    text: String,
    file: Option<String>,
    ids: Option<Vec<Id>>,
    period: Option<(i64, i64)>,
    fields: ListRequest,
}

impl Request {
    pub fn parse(ws: &Workspace, fields: ListRequest) -> Result<Self> {
        if fields.limit == Some(0) {
            return Err(Error::input("the limit is 0; ask for 1 item or more"));
        }
        let skipped = fields.cursor.as_deref().map_or(Ok(0), str::parse::<usize>);
        let root = ws.options.project_root.as_deref();
        let ids = fields
            .ids
            .as_ref()
            .map(|ids| ids.iter().map(|id| Id::parse(id)).collect());
        Ok(Self {
            kind: fields.kind.unwrap_or_default(),
            limit: usize::try_from(fields.limit.unwrap_or(50)).unwrap_or(usize::MAX),
            skipped: skipped.map_err(|_| {
                Error::input("the cursor is not one that `list` returned; start again without one")
            })?,
            text: fields
                .text
                .as_deref()
                .unwrap_or_default()
                .trim()
                .to_lowercase(),
            file: fields.file.as_deref().map(|file| relative_path(file, root)),
            ids: ids.transpose()?,
            period: search::period(ws, fields.since.as_deref(), fields.until.as_deref())?,
            fields,
        })
    }

    pub fn page<T>(&self, all: Vec<T>) -> impl Iterator<Item = T> {
        all.into_iter().skip(self.skipped).take(self.limit)
    }

    pub fn keeps(&self, item: &Listed) -> bool {
        let has_words = || {
            let tags = item.tags.iter().map(|tag| format!("#{tag}"));
            let mut texts = Vec::from_iter(tags.chain(item.triggers.clone()));
            texts.push(item.text.clone());
            let text = texts.join(" ").to_lowercase();
            // A short word stands in an ID by chance.
            let is_id = |word: &str| Id::parse(word).is_ok_and(|id| id.as_str() == item.id);
            let mut words = self.text.split_whitespace();
            words.all(|word| text.contains(word) || is_id(word))
        };
        let branch = &self.fields.branch;
        let is_within =
            |(first, last)| (first..=last).contains(&Timestamp::of_answer(&item.at).millis());
        self.keeps_labels(item)
            && (branch.is_none() || item.branch == *branch)
            && self.period.is_none_or(is_within)
            && (self.text.is_empty() || has_words())
            && (self.kind == ListKind::Commit || self.keeps_files(paths_in(&item.text)))
    }

    pub fn keeps_files<'p>(&self, mut paths: impl Iterator<Item = &'p str>) -> bool {
        let has = |file: &String| paths.any(|path| leads_to(file, path) || leads_to(path, file));
        self.file.as_ref().is_none_or(has)
    }

    /// Returns the filters that are tested on a session's events, since a session has many values
    /// for each.
    pub fn of_events(&self) -> SessionFilter<'_> {
        SessionFilter {
            words: &self.text,
            file: self.file.as_deref(),
            branch: self.fields.branch.as_deref(),
            period: self.period,
        }
    }

    /// Whether `item` passes all the other filters.
    pub fn keeps_labels(&self, item: &Listed) -> bool {
        let fields = &self.fields;
        let is_of_session = |start: &String| {
            let session = item.session.as_ref();
            session.is_some_and(|session| answers_to(session, start))
        };
        let is_named = |ids: &Vec<Id>| ids.iter().any(|id| id.as_str() == item.id);
        fields
            .origin
            .is_none_or(|origin| item.origin == Some(origin))
            && self.ids.as_ref().is_none_or(is_named)
            && fields.session.as_ref().is_none_or(is_of_session)
            && fields.pinned.is_none_or(|pinned| item.pinned == pinned)
            && fields.shared.is_none_or(|shared| item.shared == shared)
            && fields
                .tag
                .as_ref()
                .is_none_or(|tag| item.tags.contains(tag))
    }
}
