//! `memwit users` and `export`.

use anyhow::Result;
use clap::Subcommand;
use memwit::types::{self, User};
use memwit::{Erased, Memwit, PageRequest, Report};
use serde_json::Value;

use super::output::Output;
use super::render::{count, size};

#[derive(Subcommand)]
pub enum Users {
    /// List the users who have a memory here
    List,
    /// Remove all of a user's memory, for good; `memwit --user ID export` saves it first
    Erase { id: String },
}

pub fn run(memwit: &Memwit, action: Users) -> Result<Output> {
    Ok(match action {
        Users::List => {
            let json = all_pages("users", |page| Ok(memwit.list_users(page)?.report))?;
            Output {
                text: list(&serde_json::from_value(json.clone())?),
                json,
            }
        }
        Users::Erase { id } => Output::of(
            memwit.erase_user(&id)?,
            |Erased { user, files, .. }| match files {
                0 => format!("Nothing is stored of {user}; `memwit users list` shows the IDs."),
                _ => format!("Erased {user}: {}.", count(*files, "file")),
            },
        ),
    })
}

fn list(listing: &types::Users) -> String {
    if listing.users.is_empty() {
        return "There are no users; --user ID gives one a memory.".to_owned();
    }
    let line = |user: &User| {
        format!(
            "{:.10}  {:>8}  {}",
            user.modified,
            size(user.bytes),
            user.id
        )
    };
    listing
        .users
        .iter()
        .map(line)
        .collect::<Vec<_>>()
        .join("\n")
}

pub fn export(memwit: &Memwit) -> Result<Output> {
    let json = all_pages("sessions", |page| Ok(memwit.export_memory(page)?.report))?;
    Ok(Output {
        text: format!("{json:#}"),
        json,
    })
}

/// Reads every page, and returns the first one's report with the `field` lists of all joined.
fn all_pages(field: &str, read: impl Fn(&PageRequest) -> memwit::Result<Report>) -> Result<Value> {
    let mut first = read(&PageRequest::new())?.into_json();
    while let Value::String(cursor) = first["cursor"].take() {
        let mut page = read(&PageRequest::new().cursor(&cursor))?.into_json();
        first["cursor"] = page["cursor"].take();
        if let (Some(all), Some(more)) = (first[field].as_array_mut(), page[field].as_array_mut()) {
            all.append(more);
        }
    }
    Ok(first)
}
