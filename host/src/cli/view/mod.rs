//! `memwit view`: a local page over the component's exports.

mod assets;
mod calls;
mod guard;
mod server;

use std::net::{Ipv4Addr, TcpListener};
use std::thread;

use anyhow::{Context, Result};
use serde_json::json;

use self::calls::Workspace;
use self::guard::Guard;
use super::globals::Globals;
use super::output::{self, Output, invalid};

#[derive(clap::Args)]
pub struct Args {
    /// Listen on this port of 127.0.0.1 [default: any free one]
    #[arg(long, value_name = "N")]
    port: Option<u16>,
    /// Only print the address; open no browser
    #[arg(long)]
    no_open: bool,
}

/// Serves until the process is ended.
pub fn run(args: Args, globals: &Globals) -> Result<Output> {
    let workspace = Workspace::open(globals)?;
    let wanted = args.port.unwrap_or(0);
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, wanted)).map_err(|error| {
        invalid(format!(
            "cannot listen on port {wanted}: {error}; give another --port, or none for a free one"
        ))
    })?;
    let guard = Guard::random();

    let url = format!("http://{}/{}/", listener.local_addr()?, guard.token());
    if globals.json {
        output::print(&json!({ "url": url }).to_string())?;
    } else {
        output::print(&url)?;
        eprintln!("This address is the key to the memory, so keep it to yourself. Ctrl-C stops.");
    }
    if !args.no_open {
        // Some openers return only when the browser is closed.
        thread::spawn(move || {
            if open::that(&url).is_err() {
                eprintln!("No browser could be started; open the address in one yourself.");
            }
        });
    }

    let stopped = server::serve(listener, guard, workspace);
    match stopped.context("the viewer can accept no more connections; start it again")? {}
}
