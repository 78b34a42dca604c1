//! The flags that every command takes, and the [`Memwit`] that they describe.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use clap::error::ErrorKind as Usage;
use clap::parser::ValueSource;
use clap::{Arg, ArgMatches, Args, Command};
use memwit::clock::{Clock, FixedClock, SystemClock};
use memwit::store::{Directory, Postgres, Store};
use memwit::user_config::UserConfig;
use memwit::{Builder, Error, ErrorKind, Limits, Memwit, Options, model};

use super::input::Given;
use super::locate::{self, Place};
use super::split::{self, Occasion, Record};
use super::{git, global, sharing};
use crate::cli::output::{classified, invalid};

#[derive(Args, Clone, Default)]
#[command(next_help_heading = "Global options")]
pub struct Globals {
    /// The workspace folder [default: the nearest .memwit upward]
    #[arg(long, global = true, env = "MEMWIT_DIR", value_name = "PATH")]
    pub dir: Option<PathBuf>,
    /// A postgres:// URL, instead of a folder
    #[arg(
        long,
        global = true,
        env = "MEMWIT_STORE",
        value_name = "URL",
        hide_env_values = true
    )]
    pub store: Option<String>,
    /// Write only in this user's folder; read it and shared memory
    #[arg(long, global = true, env = "MEMWIT_USER", value_name = "ID")]
    pub user: Option<String>,
    /// Use your own memory, whose facts hold in all of your projects and are never shared
    #[arg(long, global = true)]
    pub global: bool,
    /// none, client, claude-code, codex, gemini, copilot, opencode, command:CMD, anthropic:NAME or openai:NAME [default: none]
    #[arg(
        long,
        global = true,
        env = "MEMWIT_MODEL",
        value_name = "SPEC",
        hide_env_values = true
    )]
    pub model: Option<String>,
    /// What memory is for: coding, or conversation to keep what people say of themselves [default: coding]
    #[arg(long, global = true, env = "MEMWIT_PROFILE", value_name = "NAME")]
    profile: Option<String>,
    /// Set the clock and its offset
    #[arg(long, global = true, env = "MEMWIT_NOW", value_name = "RFC3339")]
    pub now: Option<FixedClock>,
    /// Print one JSON object
    #[arg(long, global = true)]
    pub json: bool,
    #[command(flatten)]
    sandbox: Sandbox,
    #[arg(skip)]
    typed: Vec<Typed>,
    #[arg(skip)]
    occasion: Occasion,
}

/// A global flag that was on the command line, to be passed on to another memwit.
#[derive(Clone)]
pub struct Typed {
    pub name: String,
    pub variable: OsString,
    pub value: OsString,
}

#[derive(Args, Clone, Default)]
#[command(next_help_heading = "Sandbox")]
struct Sandbox {
    /// Refuse every change to the workspace
    #[arg(long, global = true, env = "MEMWIT_READ_ONLY", hide_short_help = true)]
    #[arg(value_parser = clap::builder::BoolishValueParser::new())]
    read_only: bool,
    /// Run this component instead of the built-in one
    #[arg(
        long,
        global = true,
        env = "MEMWIT_COMPONENT",
        value_name = "FILE",
        hide_short_help = true
    )]
    component: Option<PathBuf>,
    /// Running time of one step, without waits for the model or a lock [default: 30]
    #[arg(
        long,
        global = true,
        env = "MEMWIT_MAX_SECONDS",
        value_name = "N",
        hide_short_help = true
    )]
    #[arg(value_parser = seconds)]
    max_seconds: Option<Duration>,
    /// The component's memory [default: 512]
    #[arg(
        long,
        global = true,
        env = "MEMWIT_MAX_MEMORY_MIB",
        value_name = "N",
        hide_short_help = true
    )]
    max_memory_mib: Option<u32>,
    /// Any one answer, prompt or write [default: 128]
    #[arg(
        long,
        global = true,
        env = "MEMWIT_MAX_VALUE_MIB",
        value_name = "N",
        hide_short_help = true
    )]
    max_value_mib: Option<u32>,
    /// All that one command writes [default: 1024]
    #[arg(
        long,
        global = true,
        env = "MEMWIT_MAX_WRITTEN_MIB",
        value_name = "N",
        hide_short_help = true
    )]
    max_written_mib: Option<u32>,
    /// Model calls of one command [default: 200]
    #[arg(
        long,
        global = true,
        env = "MEMWIT_MAX_MODEL_CALLS",
        value_name = "N",
        hide_short_help = true
    )]
    max_model_calls: Option<u32>,
    /// Steps of one long job [default: 100000]
    #[arg(
        long,
        global = true,
        env = "MEMWIT_MAX_STEPS",
        value_name = "N",
        hide_short_help = true
    )]
    max_steps: Option<u32>,
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    text.parse()
        .ok()
        .and_then(|n| Duration::try_from_secs_f64(n).ok())
        .ok_or("give a number of seconds")
}

impl Globals {
    /// Checks what clap cannot: a flag beats the other one's variable, and a URL must not be echoed.
    pub fn settle(
        &mut self,
        command: &mut Command,
        matches: &ArgMatches,
    ) -> Result<(), clap::Error> {
        let typed = |id: &str| matches.value_source(id) == Some(ValueSource::CommandLine);
        let note = |arg: &Arg| {
            let variable = arg.get_env()?.to_owned();
            let name = arg.get_id().as_str();
            let value = matches
                .get_raw(name)
                .filter(|_| typed(name))?
                .next()?
                .to_owned();
            Some(Typed {
                name: name.to_owned(),
                variable,
                value,
            })
        };
        self.typed = command.get_arguments().filter_map(note).collect();

        if self.global {
            if ["dir", "store", "user"].into_iter().any(typed) {
                let message =
                    "--global names a memory by itself; leave out --dir, --store and --user";
                return Err(command.error(Usage::ArgumentConflict, message));
            }
            let missing = "there is no home folder to keep your memory in; set MEMWIT_GLOBAL_DIR";
            self.dir =
                Some(global::folder().ok_or_else(|| command.error(Usage::InvalidValue, missing))?);
            self.store = None;
            self.user = Some(global::USER.to_owned());
        }
        if self.dir.is_some() && self.store.is_some() {
            match (typed("dir"), typed("store")) {
                (true, false) => self.store = None,
                (false, true) => self.dir = None,
                _ => {
                    let message =
                        "give either --dir (MEMWIT_DIR) or --store (MEMWIT_STORE), not both";
                    return Err(command.error(Usage::ArgumentConflict, message));
                }
            }
        }
        if self
            .dir
            .as_deref()
            .and_then(Path::to_str)
            .is_some_and(Postgres::is_url)
        {
            return Err(command.error(
                Usage::InvalidValue,
                "--dir takes a folder; for a URL use --store",
            ));
        }
        if self
            .store
            .as_deref()
            .is_some_and(|url| !Postgres::is_url(url))
        {
            return Err(command.error(
                Usage::InvalidValue,
                "--store takes a postgres:// URL; for a folder use --dir",
            ));
        }
        Ok(())
    }

    /// clap would echo the value, which may be a command line with a key in it.
    pub fn check_typed_model(&self, command: &mut Command) -> Result<(), clap::Error> {
        let typed = self
            .model
            .as_deref()
            .filter(|_| self.typed.iter().any(|flag| flag.name == "model"));
        match typed.map(|spec| model::open(spec, model::Settings::default())) {
            Some(Err(failure)) => Err(command.error(Usage::InvalidValue, failure.message)),
            _ => Ok(()),
        }
    }

    pub fn on(&self, occasion: Occasion) -> Self {
        Self {
            occasion,
            ..self.clone()
        }
    }

    pub fn with_typed_model(&self, spec: &str) -> Self {
        let mut globals = self.clone();
        globals.model = Some(spec.to_owned());
        globals.typed.push(Typed {
            name: "model".to_owned(),
            variable: "MEMWIT_MODEL".into(),
            value: spec.into(),
        });
        globals
    }

    /// Returns the same flags, as if no model had been typed.
    pub fn without_typed_model(mut self) -> Self {
        self.typed.retain(|flag| flag.name != "model");
        self.model = std::env::var("MEMWIT_MODEL").ok();
        self
    }

    /// Returns the private folder, if the workspace is a split one.
    pub fn private_folder(&self, place: &Place) -> Option<PathBuf> {
        self.store.is_none().then(|| split::private_folder(place))?
    }

    /// Splits the workspace, or has stray private files moved, if that is due.
    pub fn prepare(&self, place: &Place) -> Result<()> {
        if self.store.is_some() || self.read_only() {
            return Ok(());
        }
        let is_new = split::prepare(place, self.occasion, self.dir.is_none());
        // Whoever asked for a workspace must hear of it. Other calls can go on as they were.
        match self.occasion {
            Occasion::Create | Occasion::Install => is_new.map(drop),
            Occasion::Import => {
                // Once it is linked, the component takes the workspace for one that is set up.
                if is_new? {
                    self.on(Occasion::Look).open(place)?.init()?;
                }
                Ok(())
            }
            _ => Ok(()),
        }
    }

    /// Locates the workspace: at `--dir`, or else where `find` says, starting from the current
    /// folder.
    pub fn place(&self, find: impl FnOnce(&Path) -> Option<Place>) -> Result<Place> {
        if let Some(dir) = &self.dir {
            return Ok(Place::at(dir));
        }
        let here = locate::here()?;
        Ok(find(&here).unwrap_or_else(|| Place::new_in(&here)))
    }

    /// Returns the project's folder. A workspace that is kept elsewhere serves the folder that the
    /// caller is in.
    pub fn project_folder(&self, place: &Place) -> Result<PathBuf> {
        if self.dir.is_some() && !place.dir.ends_with(locate::FOLDER) {
            return locate::here();
        }
        Ok(place.checkout.clone())
    }

    pub fn open_store(&self, place: &Place) -> Result<Arc<dyn Store>> {
        Ok(match &self.store {
            Some(url) => Arc::new(Postgres::new(url).map_err(|failure| invalid(failure.message))?),
            None => Arc::new(Directory::new(&place.dir)),
        })
    }

    pub fn clock(&self) -> Arc<dyn Clock> {
        self.now.map_or(Arc::new(SystemClock), |now| Arc::new(now))
    }

    pub fn typed(&self) -> &[Typed] {
        &self.typed
    }

    pub fn read_only(&self) -> bool {
        self.sandbox.read_only
    }

    /// Opens the workspace, for a command that has no use for a model. A wrong setting of the model
    /// cannot stop it.
    pub fn open(&self, place: &Place) -> Result<Memwit> {
        self.prepare(place)?;
        self.build(self.builder(place)?.options(self.options(place)?), place)
    }

    /// Opens the workspace with the user's model and daily caps.
    pub fn open_with_model(&self, place: &Place) -> Result<Memwit> {
        let config = UserConfig::load()?;
        self.prepare(place)?;
        let mut options = self.options(place)?;
        if let Some(calls) = config.max_calls_per_day {
            options = options.max_calls_per_day(calls);
        }
        if let Some(tokens) = config.max_tokens_per_day {
            options = options.max_tokens_per_day(tokens);
        }
        let builder = self.builder(place)?.options(options);
        let for_project = || Record::of(&self.private_folder(place)?).model;
        match config.model(self.model.clone().or_else(for_project).as_deref())? {
            Some(model) => self.build(builder.model(model), place),
            None => self.build(builder, place),
        }
    }

    fn build(&self, builder: Builder, place: &Place) -> Result<Memwit> {
        let memwit = builder.build()?;
        if self.store.is_none() && !self.is_for_hook() {
            split::finish(&memwit, place);
        }
        Ok(memwit)
    }

    fn is_for_hook(&self) -> bool {
        matches!(self.occasion, Occasion::Hook | Occasion::ToolHook)
    }

    /// Opens the workspace with the model if the model's settings are valid; otherwise opens it
    /// without, and also returns the error.
    pub fn open_even_without_model(&self, place: &Place) -> Result<(Memwit, Option<Error>)> {
        match self.open_with_model(place) {
            Err(fault) if classified(&fault).kind == ErrorKind::InvalidConfig => {
                Ok((self.open(place)?, Some(classified(&fault))))
            }
            opened => Ok((opened?, None)),
        }
    }

    fn options(&self, place: &Place) -> Result<Options> {
        let patterns = match UserConfig::secret_patterns() {
            // A flaw in the file must not cost a prompt. The hook logs it as it loads the model.
            Err(_) if self.is_for_hook() => UserConfig::readable_secret_patterns(),
            patterns => patterns?,
        };
        let patterns: Vec<&str> = patterns.iter().map(String::as_str).collect();
        let options = match self.store {
            Some(_) => Options::new(),
            None => sharing::with_folder(Options::new(), place),
        };
        Ok(options
            .command_line(true)
            .secret_patterns(&patterns)
            .project(place.project())
            .project_root(&place.checkout.to_string_lossy())
            .given(self.user.as_deref(), Options::user)
            .given(self.profile.as_deref(), Options::profile)
            .given(git::branch(&place.checkout).as_deref(), Options::branch))
    }

    /// Loads the component alone, for an export that touches no store.
    pub fn open_nowhere(&self) -> Result<Memwit> {
        let builder = self.builder_on(Arc::new(Directory::alone(locate::FOLDER)))?;
        Ok(builder.read_only(true).build()?)
    }

    fn builder(&self, place: &Place) -> Result<Builder> {
        self.builder_on(self.open_store(place)?)
    }

    fn builder_on(&self, store: Arc<dyn Store>) -> Result<Builder> {
        let builder = Memwit::builder(store)
            .clock(self.clock())
            .limits(self.sandbox.limits())
            .read_only(self.sandbox.read_only);
        let Some(path) = &self.sandbox.component else {
            return Ok(builder);
        };
        let wasm =
            fs::read(path).with_context(|| invalid(format!("cannot read {}", path.display())))?;
        Ok(builder.component(wasm))
    }
}

/// Names the person at the keyboard, and brings their own facts along. That starts git, so it is for
/// the calls that have a use for it.
pub fn with_person(memwit: &Memwit, place: &Place) -> Memwit {
    with_asked_person(memwit, git::Person::ask(&place.checkout))
}

pub fn with_asked_person(memwit: &Memwit, person: git::Person) -> Memwit {
    let memwit = global::with_global(memwit);
    memwit.with_options(Options::new().given(person.name().as_deref(), Options::person))
}

impl Sandbox {
    fn limits(&self) -> Limits {
        let bytes = |mib: Option<u32>| mib.map(|mib| u64::from(mib) << 20);
        let mut limits = Limits::default();
        limits.time = self.max_seconds.unwrap_or(limits.time);
        limits.memory_bytes = bytes(self.max_memory_mib).unwrap_or(limits.memory_bytes);
        limits.value_bytes = bytes(self.max_value_mib).unwrap_or(limits.value_bytes);
        limits.written_bytes = bytes(self.max_written_mib).unwrap_or(limits.written_bytes);
        limits.model_calls = self.max_model_calls.unwrap_or(limits.model_calls);
        limits.steps = self.max_steps.unwrap_or(limits.steps);
        limits
    }
}
