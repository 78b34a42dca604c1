//! The changes to clients' settings that one command makes. All are worked out before the first is
//! written.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::launcher::Launcher;
use super::settings_file::SettingsFile;
use super::{exclude, json, plugin, survey, toml};
use crate::cli::clients::{Client, Form, Scope, Spot};
use crate::cli::output::invalid;

#[derive(Clone, Copy)]
enum Part {
    Hooks,
    Server,
}

impl Part {
    fn spots(self, client: Client, project: &Path) -> Vec<Spot> {
        match self {
            Self::Hooks => client.hook_spots(project),
            Self::Server => client.server_spots(project),
        }
    }
}

pub struct Plan<'p> {
    project: &'p Path,
    pub client: Client,
    pub files: Vec<SettingsFile>,
    /// Paths in the project, each with whether git should ignore it afterwards.
    exclusions: Vec<(PathBuf, bool)>,
    pub warnings: Vec<String>,
}

impl<'p> Plan<'p> {
    pub fn empty(project: &'p Path, client: Client) -> Self {
        Self {
            project,
            client,
            files: Vec::new(),
            exclusions: Vec::new(),
            warnings: Vec::new(),
        }
    }

    /// Puts memwit in one file of the scope, and takes it out of those that this replaces.
    pub fn install(
        project: &'p Path,
        client: Client,
        scope: Scope,
        launcher: &Launcher,
    ) -> Result<Self> {
        let mut plan = Self::empty(project, client);
        for part in [Part::Hooks, Part::Server] {
            let spots = part.spots(client, project);
            let first = |scope| spots.iter().find(|spot| spot.scope == scope);
            let target = first(scope).or(first(Scope::Project).filter(|_| scope == Scope::Local));
            let Some(target) = target else {
                let is_needed = matches!(part, Part::Hooks);
                anyhow::ensure!(!is_needed, invalid("there is no home folder; set HOME"));
                continue;
            };
            if plan.may_write(part, target, scope)? {
                plan.edit(part, target, Some(launcher))?;
                plan.exclude(target, scope == Scope::Local);
            }
            let is_replaced = |spot: &&Spot| match scope {
                Scope::Project => spot.scope != Scope::User,
                Scope::Local => spot.scope == scope && !is_tracked(project, spot),
                Scope::User => spot.scope == scope,
            };
            for spot in spots.iter().filter(is_replaced) {
                if spot != target {
                    plan.take_out(part, spot)?;
                }
            }
        }
        Ok(plan)
    }

    /// Takes memwit out of the scope's files, or with no scope out of all.
    pub fn uninstall(project: &'p Path, client: Client, scope: Option<Scope>) -> Result<Self> {
        let mut plan = Self::empty(project, client);
        for part in [Part::Hooks, Part::Server] {
            for spot in part.spots(client, project) {
                if scope.is_none_or(|scope| scope == survey::scope_of(&spot, project)) {
                    plan.take_out(part, &spot)?;
                }
            }
        }
        Ok(plan)
    }

    /// What is for one person never goes into a file that git tracks.
    fn may_write(&mut self, part: Part, spot: &Spot, scope: Scope) -> Result<bool> {
        if scope != Scope::Local || !is_tracked(self.project, spot) {
            return Ok(true);
        }
        let (name, path) = (self.client.name(), spot.path.display());
        let why = format!(
            "git tracks {path}, and {name} has no other file for one person's settings in a project; \
             use --scope user, or put memwit on PATH and use --scope project"
        );
        match part {
            Part::Hooks => Err(invalid(why).into()),
            Part::Server => {
                self.warnings
                    .push(format!("the MCP server was left as it is: {why}"));
                Ok(false)
            }
        }
    }

    /// A file that does not speak of memwit need not even be readable.
    fn take_out(&mut self, part: Part, spot: &Spot) -> Result<()> {
        if SettingsFile::load(self.project, spot).is_ok_and(|file| file.mentions_memwit()) {
            self.edit(part, spot, None)?;
            self.files
                .retain(|file| file.is_target || file.action() != "unchanged");
        }
        if !self.exclusions.iter().any(|(path, _)| *path == spot.path) {
            self.exclude(spot, false);
        }
        Ok(())
    }

    fn exclude(&mut self, spot: &Spot, is_excluded: bool) {
        if spot.path.is_relative() {
            self.exclusions.push((spot.path.clone(), is_excluded));
        }
    }

    fn edit(&mut self, part: Part, spot: &Spot, launcher: Option<&Launcher>) -> Result<()> {
        let client = self.client;
        let loaded = SettingsFile::load(self.project, spot)?;
        let known = self.files.iter().position(|file| file.path == loaded.path);
        let place = known.unwrap_or_else(|| {
            self.files.push(loaded);
            self.files.len() - 1
        });
        let file = &mut self.files[place];
        file.is_target |= launcher.is_some();
        if launcher.is_some() && !spot.is_toml() {
            file.inspect(|text| json::check(text, client))?;
        }
        file.edit(|text| match (part, &client.wiring().form) {
            (_, Form::Plugin(template)) => plugin::set(text, template, client, launcher),
            (Part::Hooks, _) if spot.is_toml() => toml::remove_hooks(text, client),
            (Part::Hooks, _) => json::set_hooks(text, client, launcher),
            (Part::Server, _) if spot.is_toml() => toml::set_server(text, launcher),
            (Part::Server, _) => json::set_server(text, &spot.within, client, launcher),
        })
    }

    /// A personal file is excluded before it is written, and let in only once it is no longer so.
    pub fn save(&self) -> Result<()> {
        let apply = |wanted: bool| {
            let mut due = self.exclusions.iter().filter(|(_, it)| *it == wanted);
            due.try_for_each(|(path, _)| exclude::set(self.project, path, wanted))
        };
        apply(true)?;
        self.files.iter().try_for_each(SettingsFile::save)?;
        apply(false)
    }
}

fn is_tracked(project: &Path, spot: &Spot) -> bool {
    spot.path.is_relative() && exclude::is_tracked(project, &spot.path)
}
