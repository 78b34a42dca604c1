//! What each tool does. The arguments have been checked, and are named as the export's request
//! names them.

use memwit_types::Placement;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::api::render::{Render, hits_within};
use crate::base::error::{Error, Result};
use crate::base::name::Name;
use crate::base::text::clean;
use crate::jobs;
use crate::recall;
use crate::storage::workspace::Workspace;

const MOST_HITS: u64 = 25;
/// One long hit must not push the others out of the answer.
const MOST_HIT_BYTES: usize = 700;
const MOST_BUDGET: u64 = 20_000;

pub fn remember(ws: &Workspace, arguments: Value) -> Result<String> {
    Ok(jobs::remember::remember(ws, request(arguments)?)?.render())
}

pub fn learn(ws: &Workspace, arguments: Value) -> Result<String> {
    let placement = arguments["type"].as_str();
    let placement = placement.map(|name| Placement::LearningType(name.to_owned()));
    let (agent, lesson) = (text(&arguments, "agent"), text(&arguments, "text"));
    Ok(jobs::learn::learn(ws, agent, lesson, placement)?.render())
}

pub fn recall(ws: &Workspace, mut arguments: Value) -> Result<String> {
    cap(&mut arguments, "limit", MOST_HITS);
    let query = take(&mut arguments, "query").unwrap_or_default();
    let (found, _) = recall::search::recall(ws, &query, request(arguments)?)?;
    Ok(hits_within(&found, MOST_HIT_BYTES))
}

pub fn show(ws: &Workspace, arguments: Value) -> Result<String> {
    Ok(recall::show::show(ws, text(&arguments, "id"))?.render())
}

pub fn list(ws: &Workspace, mut arguments: Value) -> Result<String> {
    if arguments["limit"].is_null() {
        arguments["limit"] = MOST_HITS.into();
    }
    cap(&mut arguments, "limit", 2 * MOST_HITS);
    Ok(recall::list::list(ws, request(arguments)?)?.render())
}

pub fn context(ws: &Workspace, mut arguments: Value) -> Result<String> {
    cap(&mut arguments, "budget", MOST_BUDGET);
    let mut ws = ws.clone();
    // Whoever calls a tool has been told when to use `remember`, and needs no invitation.
    if let Some(tools) = &mut ws.options.tools {
        tools.retain(|name| name != "remember");
    }
    if let Some(agent) = take(&mut arguments, "agent") {
        ws.agent = Some(Name::new("agent", &agent)?);
    }
    let briefing = recall::moment::context(&ws, &request(arguments)?)?.content;
    Ok(if briefing.is_empty() {
        "There is no memory yet.".to_owned()
    } else {
        briefing
    })
}

/// An agent can never force a purge, since the request made here has no such field.
pub fn forget(ws: &Workspace, arguments: Value) -> Result<String> {
    let mut ids: Vec<&Value> = arguments.get("id").into_iter().collect();
    ids.extend(arguments["ids"].as_array().into_iter().flatten());
    let (session, value) = (arguments.get("session"), arguments.get("value"));
    let sorts = [!ids.is_empty(), session.is_some(), value.is_some()];
    match sorts.into_iter().filter(|is_given| *is_given).count() {
        0 => Err(Error::input(
            "`id` is missing; give it, `ids`, `session` or `value`",
        )),
        1 => {
            let fields = json!({
                "ids": ids,
                "sessions": session.as_slice(),
                "value": value,
                "purge": arguments["purge"] == true,
                "dry_run": arguments["dry_run"] == true,
            });
            Ok(jobs::forget::forget(ws, request(fields)?)?.render())
        }
        _ => Err(Error::input(
            "give only one of IDs, `session` and `value`; `session` forgets a whole session, and is no filter",
        )),
    }
}

fn request<T: DeserializeOwned>(fields: Value) -> Result<T> {
    serde_json::from_value(fields).map_err(|error| Error::input(clean(&error.to_string())))
}

fn text<'a>(arguments: &'a Value, name: &str) -> &'a str {
    arguments[name].as_str().unwrap_or_default()
}

/// Takes out an argument that is no field of the export's request.
fn take(arguments: &mut Value, name: &str) -> Option<String> {
    let value = arguments.as_object_mut()?.remove(name)?;
    value.as_str().map(str::to_owned)
}

fn cap(arguments: &mut Value, name: &str, most: u64) {
    if let Some(number) = arguments[name].as_u64() {
        arguments[name] = number.min(most).into();
    }
}
