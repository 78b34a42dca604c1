//! What the page may call, and as whom.

use anyhow::{Result, bail};
use memwit::{ListRequest, Memwit, Options};
use serde_json::{Value, json};

use crate::cli::clients::Client;
use crate::cli::global::with_global;
use crate::cli::globals::{Globals, with_person};
use crate::cli::locate::{self, Place};
use crate::cli::output::invalid;
use crate::cli::{doctor, git, install, suggest};

/// The exports that the page may call, which need no more than the global flags. No call of the
/// page asks a model or records a session.
const EXPORTS: [&str; 12] = [
    "documents",
    "forget",
    "gc",
    "pause",
    "pin",
    "read-document",
    "read-flush",
    "read-session",
    "remember",
    "restore",
    "share",
    "statistics",
];

/// The viewer's workspace. It is reopened for each call, as by a command, so it follows a change of
/// branch or settings.
pub struct Workspace {
    globals: Globals,
    place: Place,
}

impl Workspace {
    /// Fails now, in the terminal, if the workspace cannot be read.
    pub fn open(globals: &Globals) -> Result<Self> {
        let place = globals.place(locate::nearest)?;
        globals.open(&place)?.list(&ListRequest::new().limit(1))?;
        Ok(Self {
            globals: globals.clone(),
            place,
        })
    }

    pub fn call(&self, name: &str, arguments: &Value) -> Result<Value> {
        let Self { globals, place } = self;
        if arguments.get("options").is_some() {
            bail!(invalid(
                "the page cannot set options; give them to `memwit view`"
            ));
        }
        let memwit = match name {
            "about" => return self.about(),
            "doctor" => return Ok(doctor::examine(arguments["fix"] == true, false, globals)?.json),
            "suggest" => {
                let ids = arguments["ids"].as_array();
                let ids = ids.map(|ids| Vec::from_iter(ids.iter().filter_map(Value::as_str)));
                return Ok(suggest::run(arguments["apply"] == true, ids.as_deref(), globals)?.json);
            }
            "context" => self.as_start_hook()?,
            "list" | "recall" | "show" => with_global(&globals.open(place)?),
            "status" => globals.open_even_without_model(place)?.0,
            _ if EXPORTS.contains(&name) => globals.open(place)?,
            _ => bail!(invalid(format!("the viewer does not offer `{name}`"))),
        };
        Ok(memwit.call(name, arguments)?.into_json())
    }

    /// Opens the workspace as the first wired client's hook does. Whether there is a model, and what
    /// the client's instruction files say, both change the briefing.
    fn as_start_hook(&self) -> Result<Memwit> {
        let Self { globals, place } = self;
        let memwit = with_person(&globals.open_even_without_model(place)?.0, place);
        let client = install::wired_clients(place, globals)?.into_iter().next();
        let instructions = client.map(|client| client.instructions(&place.checkout));
        Ok(memwit.with_options(Options::new().instructions(&instructions.unwrap_or_default())))
    }

    /// Describes how the viewer was started. A database's URL may hold a password, so it is left
    /// out.
    fn about(&self) -> Result<Value> {
        let Self { globals, place } = self;
        let project = place.project().file_name().unwrap_or_default();
        let project = project.to_string_lossy();
        let clients = install::wired_clients(place, globals)?.into_iter();
        Ok(
            json!({ "project": if globals.global { "All projects".into() } else { project },
                "folder": globals.store.is_none().then(|| place.dir.to_string_lossy()),
                "branch": git::branch(&place.checkout),
                "user": globals.user.as_ref().filter(|_| !globals.global),
                "clients": Vec::from_iter(clients.map(Client::name)),
                "read_only": globals.read_only(),
                "now": globals.clock().now(),
                "version": env!("CARGO_PKG_VERSION"),
            }),
        )
    }
}
