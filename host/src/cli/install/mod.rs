//! `memwit install` and `uninstall`: wiring memwit into clients' settings.

pub mod exclude;
mod json;
mod launcher;
mod plan;
mod plugin;
mod settings_file;
mod survey;
mod toml;

use std::path::Path;

use anyhow::Result;
use clap::ValueEnum;
use memwit::user_config::UserConfig;
use serde_json::{Value, json};

use self::launcher::Wishes;
use self::plan::Plan;
pub use self::survey::wiring;
use super::backfill;
use super::clients::{Client, Scope};
use super::globals::Globals;
use super::locate::{self, Place};
use super::output::{Output, invalid};

#[derive(clap::Args)]
#[command(after_help = "\
Everything else in a client's settings is kept, and it is safe to repeat. --user, --model and
--dir, if given, go into the hooks' command line. No name or path goes into shared settings.

Examples:
  memwit install                   every client on this machine, for this project
  memwit install codex --scope user")]
pub struct InstallArgs {
    /// [default: every client that is on this machine]
    client: Option<Client>,
    /// [default: where the hooks are now; else project, or local if they would hold a name or a path]
    #[arg(long)]
    scope: Option<Scope>,
    /// With no model, ask the agent itself to save what should last when a flush is due
    #[arg(long)]
    agent_turn: bool,
    /// Say which files would change, and change nothing
    #[arg(long)]
    dry_run: bool,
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
    let wishes = Wishes::new(globals, &place, &project, args.agent_turn)?;
    let mut warnings = Vec::new();
    if globals.store.is_some() {
        let warning = "a store's URL is never written to settings; set MEMWIT_STORE for the client";
        warnings.push(warning.to_owned());
    }
    let plans = plans(&args, &project, &wishes, &mut warnings)?;
    // Hooks for all projects make each one's workspace when a session first starts in it.
    let needs_workspace =
        args.scope != Some(Scope::User) || globals.dir.is_some() || globals.store.is_some();
    if !args.dry_run {
        // A wrong model setting is better heard of now than found in the hooks' log.
        let memwit = globals.open_with_model(&place)?;
        if needs_workspace {
            share_workspace(args.scope, &place, &project, globals)?;
            warnings.extend(memwit.init()?.warnings().into_iter().map(str::to_owned));
        }
        plans.iter().try_for_each(|(_, plan)| plan.save())?;
    }
    let labelled: Vec<_> = plans.iter().map(|(it, plan)| (Some(*it), plan)).collect();
    let mut output = summary(&labelled, args.dry_run, &project, warnings);
    if !args.dry_run {
        let home = match &globals.store {
            Some(_) => "the database".into(),
            None if needs_workspace => place.dir.display().to_string(),
            None => "each repository's .memwit, which a session makes and git leaves out".into(),
        };
        output.text += &format!("\nMemory is kept in {home}.");
        for (_, plan) in &plans {
            output.text += &format!("\n{}", plan.client.wiring().next_step);
        }
        let lender = plans.iter().find(|(_, it)| it.client.wiring().lends_model);
        // Whoever passes `--model none` has already decided.
        if let Some((_, plan)) = lender
            && globals.model.is_none()
            && UserConfig::load()?.model(None)?.is_none()
        {
            output.text += &model_offer(plan.client, args.scope);
        }
    }
    if needs_workspace {
        let may_ask = !args.dry_run && !globals.json;
        offer_past(&mut output, &place, &project, may_ask, globals);
    }
    Ok(output)
}

/// Gives the plan for the client that was named, or for each on this machine that can be set up.
fn plans<'p>(
    args: &InstallArgs,
    project: &'p Path,
    wishes: &Wishes,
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
        match plan(client, args.scope, project, wishes) {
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
    let scope = match (asked, wishes.personal.as_deref().or(wishes.off_path())) {
        (Some(scope), _) => scope,
        _ if wired == [Scope::User] && wishes.is_plain() => {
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
    if wishes.personal.is_some() && has_others {
        warnings.push(format!(
            "{} also has memwit's hooks in other settings, which run without these flags; \
             MEMWIT_USER and MEMWIT_DIR reach them all",
            client.name()
        ));
    }
    if wishes.agent_turn && !client.wiring().lends_model {
        warnings.push(format!("--agent-turn has no effect in {}", client.name()));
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
            output.json["backfill"] = json;
            if !text.is_empty() {
                output.text += &format!("\n\n{text}");
            }
        }
        Err(error) => output.text += &format!("\n\nThe project's past was not taken in: {error:#}"),
    }
}

/// Says how to use the client's own login as the model, and what that costs.
fn model_offer(client: Client, scope: Option<Scope>) -> String {
    let name = client.name();
    let scope = if scope == Some(Scope::User) {
        " --scope user"
    } else {
        ""
    };
    let mut text = format!(
        "\n\nNo model is set. To let this client's own login turn finished sessions into facts, run \
         `memwit install {name} --model {name}{scope}`, or put `model = \"{name}\"` in your config file.\n\
         That takes about two calls a session (one to summarise it, one to curate facts), counted against \
         your plan or key, within memwit's daily caps."
    );
    if client == Client::ClaudeCode {
        text += "\nIf ANTHROPIC_API_KEY is set, that key is billed instead of your subscription.";
    }
    text
}

pub fn uninstall(args: UninstallArgs, globals: &Globals) -> Result<Output> {
    let project = globals.project_folder(&globals.place(locate::own)?)?;
    let all = Client::value_variants().iter();
    let wanted = all.filter(|client| args.client.is_none_or(|named| named == **client));
    let plans = wanted.map(|&client| Plan::uninstall(&project, client, args.scope));
    let plans = plans.collect::<Result<Vec<_>>>()?;
    if !args.dry_run {
        plans.iter().try_for_each(Plan::save)?;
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
