//! From a request to its response.

use std::io::{Cursor, Read};

use anyhow::Result;
use serde_json::{Value, json};
use tiny_http::{Header, Method, Request, Response};

use super::assets;
use super::calls::Workspace;
use super::guard::Guard;
use crate::cli::output::{classified, invalid};

const MAX_BODY_BYTES: usize = 1 << 20;

/// The page may load and call only this server, and the browser refuses to parse text as markup.
const CONTENT_POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; \
    img-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; \
    frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'";

const HEADERS: [(&str, &str); 6] = [
    ("Content-Security-Policy", CONTENT_POLICY),
    ("Cache-Control", "no-store"),
    ("Referrer-Policy", "same-origin"),
    ("X-Content-Type-Options", "nosniff"),
    ("Cross-Origin-Opener-Policy", "same-origin"),
    ("Cross-Origin-Resource-Policy", "same-origin"),
];

type Reply = Response<Cursor<Vec<u8>>>;

pub fn answer(mut request: Request, guard: &Guard, workspace: &Workspace) {
    let reply = match guard.admit(&request).map(str::to_owned) {
        Ok(path) => route(&mut request, &path, workspace),
        Err(reason) => plain(403, reason),
    };
    let reply = HEADERS
        .iter()
        .fold(reply, |reply, (name, value)| with(reply, name, value));
    // A browser that has gone away needs no answer.
    let _ = request.respond(reply);
}

fn route(request: &mut Request, path: &str, workspace: &Workspace) -> Reply {
    match (request.method().clone(), path.strip_prefix("/api/")) {
        (Method::Post, Some(name)) => {
            report(arguments(request).and_then(|arguments| workspace.call(name, &arguments)))
        }
        // The page names its files relative to the token's folder.
        (Method::Get, None) if path.is_empty() => {
            let token = request.url().split('?').next().unwrap_or_default();
            with(plain(308, ""), "Location", &format!("{token}/"))
        }
        (Method::Get, None) => match assets::find(path) {
            Some((media_type, content)) => reply(200, media_type, content),
            None => plain(404, "there is no such page"),
        },
        _ => plain(405, "pages take GET, and calls take POST"),
    }
}

fn arguments(request: &mut Request) -> Result<Value> {
    let mut body = Vec::new();
    let mut reader = request.as_reader().take(MAX_BODY_BYTES as u64 + 1);
    reader.read_to_end(&mut body)?;
    if body.len() > MAX_BODY_BYTES {
        return Err(invalid("a call may hold at most 1 MiB; send less at once").into());
    }
    serde_json::from_slice(&body)
        .map_err(|error| invalid(format!("the arguments are not JSON: {error}")).into())
}

/// A call that fails is still answered with 200, and with the `error` that `--json` prints.
fn report(outcome: Result<Value>) -> Reply {
    let report = outcome.unwrap_or_else(|error| json!({ "error": classified(&error) }));
    reply(200, "application/json", &report.to_string())
}

fn plain(status: u16, text: &str) -> Reply {
    reply(status, "text/plain", text)
}

fn reply(status: u16, media_type: &str, content: &str) -> Reply {
    let reply = Response::from_data(content).with_status_code(status);
    with(
        reply,
        "Content-Type",
        &format!("{media_type}; charset=utf-8"),
    )
}

fn with(reply: Reply, name: &str, value: &str) -> Reply {
    reply.with_header(Header::from_bytes(name, value).expect("the viewer's headers are ASCII"))
}
