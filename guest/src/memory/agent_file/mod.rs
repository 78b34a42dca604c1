//! Agent memory: one bounded markdown file per agent.

mod edit;
pub use edit::restore_required;
pub mod sections;

use memwit_types::{LearnAction, Learned, Placement};
pub use sections::section_name;
use sections::{RECENT, STANDARD, is_same};

use crate::base::error::{Error, Result};
use crate::base::markdown::Block;
use crate::base::name::Name;
use crate::base::text::{clean, normalise, one_line, shorten};
use crate::memory::fact::AGENT_SOURCE;
use crate::memory::log::{Log, NewMemory, Side};
use crate::storage::workspace::{ChangeKind, TextFile, Workspace};
use crate::storage::{config, input};

fn section_for(placement: &Placement) -> Result<String> {
    match placement {
        Placement::LearningType(name) => {
            let standard = STANDARD
                .iter()
                .find(|standard| is_same(standard.learning_type, name));
            Ok(standard.map_or(RECENT, |standard| standard.name).to_owned())
        }
        Placement::Section(name) => {
            let name = input::label("the section's name", Some(name))?.unwrap_or_default();
            let name = section_name(name.trim_matches(['#', ' ']));
            if name.is_empty() {
                Err(Error::input(
                    "the section's name is empty; give one, or none at all",
                ))
            } else {
                Ok(name.to_owned())
            }
        }
    }
}

/// Chooses the file for what is learned from a session, which nobody chose to give to git.
pub fn side_of_overheard(ws: &Workspace) -> Side {
    if ws.is_in_repository() || ws.keeps_private() {
        Side::Private
    } else {
        Side::Shared
    }
}

/// An agent's file being edited. Whatever leaves it or is shortened goes to the log that
/// [`Self::add`] is given, which the caller commits before the file, in the same transaction.
pub struct AgentFile<'w> {
    ws: &'w Workspace<'w>,
    name: Name,
    limits: config::Agents,
    side: Side,
    pub file: TextFile,
}

impl<'w> AgentFile<'w> {
    /// Loads the agent's file with its required sections, or starts a new one. Nothing is written.
    pub fn load(ws: &'w Workspace<'w>, name: &Name) -> Result<Self> {
        Self::on(ws, name, Side::Shared)
    }

    /// Like [`Self::load`], for either of the agent's files. A user's folder has only one.
    pub fn on(ws: &'w Workspace<'w>, name: &Name, side: Side) -> Result<Self> {
        let path = match side {
            Side::Private if ws.scope.user().is_none() => ws.scope.private_agent_file(name),
            _ => ws.scope.agent_file(name),
        };
        let mut file = ws.read_text(&path)?;
        let limits = ws.config.agent(name);

        if file.text().trim().is_empty() {
            let all = 0..file.text().len();
            file.splice(
                all,
                &edit::template(name.as_str(), &ws.project_name(), &limits, ws.now()),
            );
        }
        restore_required(&mut file, &limits);
        Ok(Self {
            ws,
            name: name.clone(),
            limits,
            side,
            file,
        })
    }

    fn shortened(&self, text: &str) -> String {
        shorten(&one_line(text), self.limits.item_chars)
    }

    /// Finds each copy of `text` in the file, whole or shortened, with its section.
    fn copies(&self, text: &str) -> Vec<(String, Block)> {
        let forms = [normalise(text), normalise(&self.shortened(text))];
        let is_copy = |item: &&Block| {
            forms.contains(&normalise(&item.text)) || forms[0] == normalise(&item.whole())
        };
        let sections = sections::parse(self.file.text());
        sections
            .iter()
            .flat_map(|section| {
                section
                    .items()
                    .filter(is_copy)
                    .map(|item| (section.name.clone(), item.clone()))
            })
            .collect()
    }

    pub fn holds(&self, text: &str) -> bool {
        !self.copies(text).is_empty()
    }

    pub fn memory(&self, text: String) -> NewMemory {
        NewMemory {
            text,
            source: Some(format!("{AGENT_SOURCE}{}", self.name)),
            side: self.side,
            ..NewMemory::default()
        }
    }

    /// Puts cleaned `text` at the top of its section, and brings it back if it was forgotten.
    pub fn add(
        &mut self,
        log: &mut Log,
        text: &str,
        placement: Option<&Placement>,
    ) -> Result<Learned> {
        self.file.check_editable()?;
        let copies = self.copies(text);
        let text = one_line(text);
        let mut id = self.ws.scope.id(&text);
        let mut item = self.shortened(&text);
        if item != text || log.is_retired(&id)? {
            id = log
                .add(NewMemory {
                    revive: true,
                    ..self.memory(text)
                })?
                .id;
        }
        let wanted = placement
            .map(section_for)
            .transpose()?
            .or_else(|| Some(copies.first()?.0.clone()));
        let mut nested: Vec<String> = Vec::new();
        for (_, copy) in copies.iter().rev() {
            self.file.splice(copy.range.clone(), "");
            item.clone_from(&copy.text);
            nested.splice(
                ..0,
                copy.nested
                    .iter()
                    .filter(|line| !nested.contains(line))
                    .cloned()
                    .collect::<Vec<_>>(),
            );
        }
        edit::refresh_frame(&mut self.file, &self.limits, self.ws.now());
        let section = edit::ensure_section(
            &mut self.file,
            wanted.as_deref().unwrap_or(RECENT),
            &self.limits,
        );
        let find = |file: &TextFile| {
            sections::parse(file.text())
                .into_iter()
                .find(|found| is_same(&found.name, &section))
        };
        if let Some(found) = find(&self.file) {
            edit::insert_item(&mut self.file, &found, &item, &nested);
        }
        let added = find(&self.file).and_then(|found| {
            found
                .items()
                .find(|block| block.text == item)
                .map(|block| block.range.start)
        });
        let Some(added) = added else {
            let message = format!(
                "{} has a code fence or an HTML block that is never closed; close it and try again",
                self.file.path
            );
            return Err(Error::input(message));
        };
        let evicted = self.make_room(log, added)?;
        let action = if copies.is_empty() {
            LearnAction::Added
        } else {
            LearnAction::Moved
        };
        Ok(Learned {
            action,
            section: Some(section),
            id: Some(id.into()),
            path: Some(self.file.path.clone()),
            evicted,
        })
    }

    fn make_room(&mut self, log: &mut Log, keep: usize) -> Result<Vec<String>> {
        let (mut leaving, fits) = edit::overflow(&self.file, &self.limits, keep);
        if !fits {
            self.ws.warn(format!(
                "{} is over {} KB in prose alone, which memwit never cuts; shorten it",
                self.file.path, self.limits.size_kb
            ));
        }
        let mut evicted = Vec::new();
        for item in &leaving {
            let text = clean(&item.whole());
            evicted.push(match log.whole_of(&text)? {
                Some(whole) => whole.id.into(),
                None if text.is_empty() => continue,
                None => log.add(self.memory(text))?.id.into(),
            });
        }
        leaving.sort_by_key(|item| item.range.start);
        leaving
            .into_iter()
            .rev()
            .for_each(|item| self.file.splice(item.range, ""));
        Ok(evicted)
    }

    /// Writes the log and then the file, as one change.
    pub fn commit(&self, log: Log, evicted: &[String]) -> Result<()> {
        let mut change = self.ws.transaction();
        log.stage(&mut change)?;
        change.save(&self.file)?;
        change.commit()?;
        for id in evicted {
            self.ws
                .changed(ChangeKind::Evicted, &self.file.path, Some(id));
        }
        Ok(())
    }
}
