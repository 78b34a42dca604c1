//! What a request for a briefing comes to.

use memwit_types::ContextRequest;

use super::explain::Sort;
use crate::base::error::Result;
use crate::base::name::Name;
use crate::storage::workspace::Workspace;

pub trait Asked {
    fn budget_or(&self, default: usize) -> usize;

    /// A client's agent has all the tools, and whoever runs the command has their twins.
    fn has_tool(&self, ws: &Workspace, name: &str) -> bool;

    fn wants(&self, sort: Sort) -> bool;

    fn session(&self) -> Result<Option<Name>>;
}

impl Asked for ContextRequest {
    fn budget_or(&self, default: usize) -> usize {
        self.budget
            .map_or(default, |budget| budget.min(100_000_000) as usize)
    }

    fn has_tool(&self, ws: &Workspace, name: &str) -> bool {
        match &ws.options.tools {
            Some(tools) => tools.iter().any(|tool| tool == name),
            None => self.for_client || ws.options.command_line,
        }
    }

    fn wants(&self, sort: Sort) -> bool {
        let sources = self.sources.as_ref();
        let is_of_others = matches!(sort, Sort::Cards | Sort::Summaries);
        !(self.handover && is_of_others)
            && sources.is_none_or(|sources| sources.contains(&sort.source()))
    }

    fn session(&self) -> Result<Option<Name>> {
        self.session
            .as_deref()
            .map(|name| Name::new("session", name))
            .transpose()
    }
}
