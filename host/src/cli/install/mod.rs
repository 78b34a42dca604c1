//! `memwit install` and `uninstall`: wiring memwit into clients' settings.

mod consent;
pub mod exclude;
mod json;
mod launcher;
mod options;
mod plan;
mod plugin;
mod proof;
mod settings_file;
mod survey;
mod toml;

use std::path::Path;

use anyhow::{Context, Result};
use clap::ValueEnum;
use memwit::store::Link;
use memwit::user_config::UserConfig;
use serde_json::{Value, json};

use self::consent::Consent;
use self::launcher::Wishes;
use self::plan::Plan;
pub use self::proof::PROBE;
pub use self::survey::{teams_options, wired_clients, wiring};
use super::clients::{Client, Scope};
use super::globals::Globals;
use super::locate::{self, Place};
use super::output::{Output, invalid};
use super::split::Record;
use super::{backfill, git};

#[derive(clap::Args)]
#[command(after_help = "\
Everything else in a client's settings is kept, and it is safe to repeat. --user, --model, --dir and
--agent-turn hold for you alone, and stay until you give another value or uninstall.

Examples:
  memwit install                   every client on this machine, for this project
  memwit install codex --scope user")]
pub struct InstallArgs {
    /// [default: every client that is on this machine]
    client: Option<Client>,
    /// [default: where the hooks are now; else project, or local if they would hold an option]
    #[arg(long)]
    scope: Option<Scope>,
    /// With no model, ask the agent itself to save what should last when a flush is due
    #[arg(long)]
    agent_turn: bool,
    /// Say which files would change, and change nothing
    #[arg(long)]
    pub dry_run: bool,
}

#[derive(clap::Args)]
pub struct UninstallArgs {
    /// [default: every client]
    client: Option<Client>,
    /// [default: all three]
    #[arg(long)]
    scope: Option<Scope>,
    /// Say which files would change, and change nothing
    #[arg(long)]
    dry_run: bool,
}

pub fn install(args: InstallArgs, globals: &Globals) -> Result<Output> {
    let place = globals.place(locate::own)?;
    let project = globals.project_folder(&place)?;
    let may_ask = !args.dry_run && !globals.json;
    let has_lender = !matches!(args.client, Some(Client::Cursor | Client::Vscode));
    let consent = Consent::ask(globals, &place, may_ask && has_lender)?;
    let globals = &consent.applied_to(globals);
    let wishes = Wishes::new(globals, &place, &project, args.agent_turn)?;
    let mut warnings = Vec::new();
    if globals.store.is_some() {
        let warning = "a store's URL is never written to settings; set MEMWIT_STORE for the client";
        warnings.push(warning.to_owned());
    }
    // Hooks for all projects make each one's workspace when a session first starts in it.
    let needs_workspace =
        args.scope != Some(Scope::User) || globals.dir.is_some() || globals.store.is_some();
    // The model is kept beside the private folder, if there is one, and not in the hooks.
    let is_of_project = args.scope != Some(Scope::User) && globals.store.is_none();
    let will_be_split = globals.private_folder(&place).is_some()
        || (globals.dir.is_none()
            && Link::of(&place.dir).is_some()
            && git::command(&project).is_some());
    let mut model = None;
    let apart = (is_of_project && will_be_split).then_some(&mut model);
    let plans = plans(&args, &project, &wishes, apart, &mut warnings)?;
    if !args.dry_run && needs_workspace {
        // A wrong model setting is better heard of now than found in the hooks' log.
        UserConfig::load()?.model(globals.model.as_deref())?;
        share_workspace(args.scope, &place, &project, globals)?;
        let report = globals.open(&place)?.init()?;
        warnings.extend(report.warnings().into_iter().map(str::to_owned));
    }
    if !args.dry_run {
        if model.is_some() {
            let unsplit = invalid(
                "git cannot read this repository, so there is no private folder to keep the model in",
            );
            Record::update(
                &globals.private_folder(&place).context(unsplit)?,
                |record| record.model = model,
            )?;
        }
        plans.iter().try_for_each(|(_, plan)| plan.save())?;
    }
    let private = globals.private_folder(&place).filter(|_| needs_workspace);
    let labelled: Vec<_> = plans.iter().map(|(it, plan)| (Some(*it), plan)).collect();
    let mut output = summary(&labelled, args.dry_run, &project, warnings);
    if !args.dry_run {
        let home = match &globals.store {
            Some(_) => "the database".into(),
            None if needs_workspace => place.dir.display().to_string(),
            None => "each repository's .memwit, which a session makes and git leaves out".into(),
        };
        output.text += &format!("\nMemory is kept in {home}.");
        if let Some(private) = &private {
            output.text += &format!(" What is private goes to {}.", private.display());
        }
        for (_, plan) in &plans {
            output.text += &format!("\n{}", plan.client.wiring().next_step);
        }
        if has_lender {
            output.text += &consent.note(&Vec::from_iter(plans.iter().map(|(_, it)| it.client)));
        }
    }
    if needs_workspace {
        offer_past(&mut output, &place, &project, may_ask, globals);
    }
    Ok(output)
}

/// Plans the setup of the client that was named, or of each installed one that can be set up. The
/// model goes to `model_apart`, if that is given, and not into the hooks.
fn plans<'p>(
    args: &InstallArgs,
    project: &'p Path,
    wishes: &Wishes,
    mut model_apart: Option<&mut Option<String>>,
    warnings: &mut Vec<String>,
) -> Result<Vec<(Scope, Plan<'p>)>> {
    let all = Client::value_variants();
    let is_wanted = |client: &&Client| {
        args.client
            .map_or_else(|| client.is_on_this_machine(), |it| it == **client)
    };
    let mut plans = Vec::new();
    let mut failures = Vec::new();
    for &client in all.iter().filter(is_wanted) {
        let mut wishes = wishes.clone();
        let options = &mut wishes.options;
        survey::keep_earlier(options, client, args.scope, project, warnings);
        if options.agent_turn && !client.wiring().takes_turn {
            warnings.push(format!("--agent-turn has no effect in {}", client.name()));
        }
        if let Some(apart) = &mut model_apart
            && let Some(model) = options.model.take_if(|model| Record::can_hold(model))
        {
            **apart = Some(model);
        }
        match plan(client, args.scope, project, &wishes) {
            Ok(plan) => plans.push(plan),
            Err(error) => failures.push((client, error)),
        }
    }
    if plans.is_empty() {
        let names: Vec<&str> = all.iter().map(|client| client.name()).collect();
        let none = invalid(format!(
            "no client was found on this machine; name one of {}",
            names.join(", ")
        ));
        let first = failures.into_iter().next();
        return Err(first.map_or(none.into(), |(_, error)| error));
    }
    let left_out =
        |(client, error): (Client, _)| format!("{} was left out: {error:#}", client.name());
    warnings.extend(failures.into_iter().map(left_out));
    Ok(plans)
}

fn plan<'p>(
    client: Client,
    asked: Option<Scope>,
    project: &'p Path,
    wishes: &Wishes,
) -> Result<(Scope, Plan<'p>)> {
    let wired = survey::scopes(client, project);
    let mut warnings = Vec::new();
    let personal = wishes.personal();
    let scope = match (asked, personal.as_deref().or(wishes.off_path())) {
        (Some(scope), _) => scope,
        _ if wired == [Scope::User] && personal.is_none() => {
            return Ok((Scope::User, Plan::empty(project, client)));
        }
        (None, Some(why)) => {
            warnings.push(format!("{why}, so the settings are for you alone"));
            Scope::Local
        }
        (None, None) if wired.contains(&Scope::Local) => Scope::Local,
        (None, None) => Scope::Project,
    };
    let mut plan = Plan::install(project, client, scope, &wishes.launcher(scope)?)?;
    if let (Scope::Project, Some(why)) = (scope, wishes.off_path()) {
        warnings.push(format!(
            "{why}, and the shared hooks do nothing until it is"
        ));
    }
    let has_others = wired.iter().any(|other| *other != scope);
    if personal.is_some() && has_others {
        warnings.push(format!(
            "{} also has memwit's hooks in other settings, which run without these flags; \
             MEMWIT_USER and MEMWIT_DIR reach them all",
            client.name()
        ));
    }
    plan.warnings.extend(warnings);
    Ok((scope, plan))
}

/// A new workspace for one person stays out of git, until the project takes it up.
fn share_workspace(
    scope: Option<Scope>,
    place: &Place,
    project: &Path,
    globals: &Globals,
) -> Result<()> {
    match (scope, place.dir.strip_prefix(project)) {
        (Some(Scope::Local), Ok(dir)) if globals.store.is_none() && !place.dir.exists() => {
            exclude::set(project, dir, true)
        }
        (Some(Scope::Project), Ok(dir)) => exclude::set(project, dir, false),
        _ => Ok(()),
    }
}

/// The hooks are in place, so trouble with the past is no failure of the install.
fn offer_past(
    output: &mut Output,
    place: &Place,
    project: &Path,
    may_ask: bool,
    globals: &Globals,
) {
    let memwit = globals.open(place);
    match memwit.and_then(|memwit| backfill::offer(&memwit, project, may_ask)) {
        Ok(Output { json, text }) => {
            if !text.is_empty() {
                output.text += &format!("\n\n{text}");
            }
            let sessions = json["sessions"].as_u64().unwrap_or_default();
            output.text += &consent::offer_reading(globals, place, sessions, json["taken"] == true)
                .unwrap_or_else(|error| format!("\nThe model has not read them: {error:#}"));
            output.json["backfill"] = json;
        }
        Err(error) => output.text += &format!("\n\nThe project's past was not taken in: {error:#}"),
    }
}

pub fn uninstall(args: UninstallArgs, globals: &Globals) -> Result<Output> {
    let place = globals.place(locate::own)?;
    let project = globals.project_folder(&place)?;
    let all = Client::value_variants().iter();
    let wanted = all.filter(|client| args.client.is_none_or(|named| named == **client));
    let plans = wanted.map(|&client| Plan::uninstall(&project, client, args.scope));
    let plans = plans.collect::<Result<Vec<_>>>()?;
    if !args.dry_run {
        plans.iter().try_for_each(Plan::save)?;
        let is_unwired = |client: &Client| survey::scopes(*client, &project).is_empty();
        if let Some(private) = globals.private_folder(&place)
            && Client::value_variants().iter().all(is_unwired)
        {
            Record::update(&private, |record| record.model = None)?;
        }
    }
    let is_news = |plan: &&Plan| args.client.is_some() || !plan.files.is_empty();
    let news = plans.iter().filter(is_news);
    let labelled: Vec<_> = news.map(|plan| (args.scope, plan)).collect();
    let mut output = summary(&labelled, args.dry_run, &project, Vec::new());
    if plans.iter().all(|plan| plan.files.is_empty()) {
        output.text = "No settings have memwit's hooks or MCP server.".into();
    }
    output.text += "\nThe workspace is kept.";
    let is_claude = args.client.is_none_or(|it| it == Client::ClaudeCode);
    if is_claude && survey::has_plugin(&project) {
        output.warn(
            "the Claude Code plugin still runs; `claude plugin uninstall memwit` removes it".into(),
        );
    }
    Ok(output)
}

fn summary(
    plans: &[(Option<Scope>, &Plan)],
    dry_run: bool,
    project: &Path,
    mut warnings: Vec<String>,
) -> Output {
    let title = if dry_run {
        "Dry run; nothing was written. In"
    } else {
        "In"
    };
    let mut text = format!("{title} {}:", project.display());
    let mut clients = Vec::new();
    let mut files = Vec::new();
    for (scope, plan) in plans {
        let name = plan.client.name();
        let whom = match scope {
            Some(Scope::Project) => ", for all who work on this project",
            Some(Scope::Local) => ", for you alone",
            Some(Scope::User) if plan.files.is_empty() => {
                " has hooks for all your projects already"
            }
            Some(Scope::User) => ", for all your projects",
            None => "",
        };
        text += &format!("\n{name}{whom}");
        for file in &plan.files {
            text += &format!("\n  {:<9}  {}", file.action(), file.name);
            files.push(json!({ "path": file.name, "action": file.action() }));
        }
        clients.push(json!({ "client": name, "scope": scope }));
        for warning in &plan.warnings {
            if !warnings.contains(warning) {
                warnings.push(warning.clone());
            }
        }
    }
    let client = clients
        .first()
        .map_or(Value::Null, |it| it["client"].clone());
    let project = project.to_string_lossy();
    let json = json!({ "client": client, "clients": clients, "dry_run": dry_run, "project": project, "files": files, "warnings": warnings });
    Output { json, text }
}
