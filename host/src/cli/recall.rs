//! `memwit recall`, in this project or in all of the person's.

use std::fs;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use memwit::store::Link;
use memwit::{ErrorKind, Memwit, Options, RecallRequest};
use serde_json::{Value, json};

use super::global::with_global;
use super::globals::Globals;
use super::input::Given;
use super::locate::{self, Place};
use super::output::{Output, classified, invalid};
use super::split::Record;

const USUAL_LIMIT: u64 = 10;

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// Plain text, never syntax
    #[arg(allow_hyphen_values = true)]
    query: String,
    /// The most hits to print [default: 10]
    #[arg(long, value_name = "N")]
    limit: Option<u64>,
    /// Only what this agent recorded or learnt
    #[arg(long)]
    agent: Option<String>,
    /// Only what this session recorded
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    /// Only from this date or instant on
    #[arg(long, value_name = "DATE")]
    since: Option<String>,
    /// Only up to and including this date or instant
    #[arg(long, value_name = "DATE")]
    until: Option<String>,
    /// Only this kind: fact, session, commit, note, summary, or an event's kind such as user
    #[arg(long)]
    kind: Option<String>,
    /// Only facts of this origin: stated, agent, curated, inferred, counted or imported
    #[arg(long)]
    origin: Option<String>,
    /// Only what was said or done on this branch
    #[arg(long)]
    branch: Option<String>,
    /// Only the work that changed this file, and the facts that name it
    #[arg(long, value_name = "PATH")]
    file: Option<String>,
    /// Only facts with this tag
    #[arg(long)]
    tag: Option<String>,
    /// Search your other projects too
    #[arg(long)]
    all_projects: bool,
    /// Say what each hit's score is made of
    #[arg(long)]
    explain: bool,
}

impl Args {
    fn ask(&self, memwit: &Memwit, limit: Option<u64>) -> Result<Output> {
        let request = RecallRequest::new()
            .given(limit, RecallRequest::limit)
            .given(self.agent.as_deref(), RecallRequest::agent)
            .given(self.session.as_deref(), RecallRequest::session)
            .given(self.since.as_deref(), RecallRequest::since)
            .given(self.until.as_deref(), RecallRequest::until)
            .given(self.kind.as_deref(), RecallRequest::kind)
            .given(self.origin.as_deref(), RecallRequest::origin)
            .given(self.branch.as_deref(), RecallRequest::branch)
            .given(self.file.as_deref(), RecallRequest::file)
            .given(self.tag.as_deref(), RecallRequest::tag)
            .explain(self.explain);
        let memwit = memwit.with_options(Options::new().rendered(true));
        Ok(Output::rendered(memwit.recall(&self.query, &request)?))
    }
}

pub fn run(args: &Args, globals: &Globals) -> Result<Output> {
    let here = globals.place(locate::nearest)?;
    if !args.all_projects {
        return args.ask(&with_global(&globals.open(&here)?), args.limit);
    }
    ensure!(
        globals.store.is_none() && globals.user.is_none(),
        invalid(
            "--all-projects searches your own projects; leave out --store, --user and --global"
        )
    );
    let own = Link::of(&here.dir).and_then(|link| link.private_folder());
    let mut places: Vec<Place> = other_projects(own).collect();
    if locate::is_workspace(&here.dir) || places.is_empty() {
        places.insert(0, here);
    }
    in_all(args, globals, &places)
}

/// Yields one checkout of each project that has a private folder, except the project whose folder
/// is `own`.
fn other_projects(own: Option<PathBuf>) -> impl Iterator<Item = Place> {
    let entries = Link::projects_folder().and_then(|folder| fs::read_dir(folder).ok());
    let mut folders: Vec<PathBuf> = entries
        .into_iter()
        .flatten()
        .flatten()
        .map(|it| it.path())
        .collect();
    folders.retain(|folder| folder.is_dir() && Some(folder) != own.as_ref());
    folders.sort();
    folders.into_iter().filter_map(|folder| {
        let leads_here = |dir: &PathBuf| {
            Link::of(dir)
                .and_then(|link| link.private_folder())
                .as_ref()
                == Some(&folder)
        };
        let workspace = Record::of(&folder)
            .workspaces
            .into_iter()
            .find(leads_here)?;
        Some(Place::at(&workspace))
    })
}

struct Searched {
    project: String,
    memwit: Memwit,
    output: Output,
}

fn in_all(args: &Args, globals: &Globals, places: &[Place]) -> Result<Output> {
    let mut all = Output {
        json: json!({"changes": [], "warnings": []}),
        text: String::new(),
    };
    let mut searched = Vec::new();
    let mut first_error = None;
    for place in places {
        let project = place.project().display().to_string();
        let search = globals.open(place).and_then(|memwit| {
            // The facts for all projects are hits of one of them.
            let memwit = if searched.is_empty() {
                with_global(&memwit)
            } else {
                memwit
            };
            Ok((args.ask(&memwit, args.limit)?, memwit))
        });
        match search {
            Ok((output, memwit)) => searched.push(Searched {
                project,
                memwit,
                output,
            }),
            Err(error) => {
                // A filter may name what only some of the projects have.
                let kind = classified(&error).kind;
                if !matches!(kind, ErrorKind::NotFound | ErrorKind::InvalidInput) {
                    all.warn(format!("{project} was not searched: {error:#}"));
                }
                first_error.get_or_insert(error);
            }
        }
    }
    if let Some(error) = first_error.filter(|_| searched.is_empty()) {
        return Err(error);
    }

    let mut hits = Vec::new();
    for Searched {
        project, output, ..
    } in &searched
    {
        for mut hit in list(&output.json["hits"]) {
            hit["project"] = project.as_str().into();
            hits.push(hit);
        }
        for warning in list(&output.json["warnings"]) {
            all.warn(format!(
                "{project}: {}",
                warning.as_str().unwrap_or_default()
            ));
        }
    }
    let score = |hit: &Value| hit["score"].as_f64().unwrap_or_default();
    hits.sort_by(|a, b| score(b).total_cmp(&score(a)));
    hits.truncate(args.limit.unwrap_or(USUAL_LIMIT) as usize);
    all.text = by_project(args, searched, &hits)?;
    all.json["hits"] = hits.into();
    Ok(all)
}

/// Lists each project's share of `hits` under its name, the project with the best hit first.
fn by_project(args: &Args, mut searched: Vec<Searched>, hits: &[Value]) -> Result<String> {
    searched.sort_by_key(|it| hits.iter().position(|hit| hit["project"] == it.project));
    let mut sections = Vec::new();
    for Searched {
        project,
        memwit,
        output,
    } in searched
    {
        let count = hits.iter().filter(|hit| hit["project"] == project).count();
        if hits.is_empty() {
            return Ok(output.text);
        } else if count > 0 {
            let text = args.ask(&memwit, Some(count as u64))?.text;
            sections.push(format!("In {project}\n{text}"));
        }
    }
    Ok(sections.join("\n\n"))
}

fn list(value: &Value) -> Vec<Value> {
    value.as_array().cloned().unwrap_or_default()
}
