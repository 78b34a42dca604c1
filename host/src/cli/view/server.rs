//! From a request to its response.

use std::convert::Infallible;
use std::net::TcpListener;
use std::sync::Arc;

use anyhow::Result;
use http_body_util::{BodyExt, Limited};
use hyper::body::Incoming;
use hyper::header::{CONTENT_TYPE, LOCATION};
use hyper::http::request::Parts;
use hyper::http::response::Builder;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Method, Request, Response};
use hyper_util::rt::TokioIo;
use serde_json::{Value, json};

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

type Reply = hyper::http::Result<Response<String>>;

/// Returns only if it can accept no more connections.
pub fn serve(listener: TcpListener, guard: Guard, workspace: Workspace) -> Result<Infallible> {
    let (guard, workspace) = (Arc::new(guard), Arc::new(workspace));
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_io()
        .build()?;
    listener.set_nonblocking(true)?;
    runtime.block_on(async {
        let listener = tokio::net::TcpListener::from_std(listener)?;
        loop {
            let stream = TokioIo::new(listener.accept().await?.0);
            let (guard, workspace) = (guard.clone(), workspace.clone());
            let service =
                service_fn(move |request| answer(request, guard.clone(), workspace.clone()));
            // A browser that has gone away needs no answer.
            tokio::spawn(
                http1::Builder::new()
                    .title_case_headers(true)
                    .serve_connection(stream, service),
            );
        }
    })
}

async fn answer(request: Request<Incoming>, guard: Arc<Guard>, workspace: Arc<Workspace>) -> Reply {
    let (head, body) = request.into_parts();
    match guard.admit(&head) {
        Ok(path) => route(&head, path, body, workspace).await,
        Err(reason) => plain(403, reason),
    }
}

async fn route(head: &Parts, path: &str, body: Incoming, workspace: Arc<Workspace>) -> Reply {
    match (&head.method, path.strip_prefix("/api/")) {
        (&Method::POST, Some(name)) => report(call(name.to_owned(), body, workspace).await),
        // The page names its files relative to the token's folder.
        (&Method::GET, None) if path.is_empty() => reply(308, "text/plain")
            .header(LOCATION, format!("{}/", head.uri.path()))
            .body(String::new()),
        (&Method::GET, None) => match assets::find(path) {
            Some((media_type, content)) => reply(200, media_type).body(content.to_owned()),
            None => plain(404, "there is no such page"),
        },
        _ => plain(405, "pages take GET, and calls take POST"),
    }
}

async fn call(name: String, body: Incoming, workspace: Arc<Workspace>) -> Result<Value> {
    let body = Limited::new(body, MAX_BODY_BYTES).collect().await;
    let body = body.map_err(|_| invalid("a call may hold at most 1 MiB; send less at once"))?;
    let arguments: Value = serde_json::from_slice(&body.to_bytes())
        .map_err(|error| invalid(format!("the arguments are not JSON: {error}")))?;
    tokio::task::spawn_blocking(move || workspace.call(&name, &arguments)).await?
}

/// A call that fails is still answered with 200, and with the `error` that `--json` prints.
fn report(outcome: Result<Value>) -> Reply {
    let report = outcome.unwrap_or_else(|error| json!({ "error": classified(&error) }));
    reply(200, "application/json").body(report.to_string())
}

fn plain(status: u16, text: &str) -> Reply {
    reply(status, "text/plain").body(text.to_owned())
}

fn reply(status: u16, media_type: &str) -> Builder {
    let reply = Response::builder()
        .status(status)
        .header(CONTENT_TYPE, format!("{media_type}; charset=utf-8"));
    HEADERS
        .iter()
        .fold(reply, |reply, (name, value)| reply.header(*name, *value))
}
