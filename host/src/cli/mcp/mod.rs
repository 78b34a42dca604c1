//! `memwit mcp`: the Model Context Protocol on stdin and stdout.

mod requests;

use std::sync::Arc;

use anyhow::Result;
use clap::ValueEnum;
use memwit::{Memwit, Tools, types};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
    ListToolsResult, MetaObject, PaginatedRequestParams, ServerCapabilities, ServerConfig, Tool,
    ToolAnnotations,
};
use rmcp::service::{RequestContext, ServerInitializeError};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde_json::{Map, Value};
use tokio::sync::Mutex;

use super::clients::Client;
use super::global;
use super::globals::{Globals, with_person};
use super::locate;
use crate::cli::output::classified;

pub fn serve(globals: &Globals) -> Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_time()
        .build()?;
    let server = Server {
        globals: Arc::new(globals.clone()),
        catalogue: globals.open_nowhere()?.list_tools()?,
        turn: Mutex::new(()),
    };
    let served = runtime.block_on(async {
        match server
            .serve((requests::parsable(), tokio::io::stdout()))
            .await
        {
            Ok(running) => Ok(running.waiting().await.map(drop)?),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(error) => Err(anyhow::Error::from(error)),
        }
    });
    // Dropping it would wait for a read of stdin that may never end.
    runtime.shutdown_background();
    anyhow::Context::context(served, "the MCP server stopped")
}

struct Server {
    globals: Arc<Globals>,
    catalogue: Tools,
    /// Calls run in the order they came, so a `recall` sees the `remember` sent just before it.
    turn: Mutex<()>,
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("memwit", env!("CARGO_PKG_VERSION")))
            .with_instructions(&self.catalogue.instructions)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(
            self.catalogue.tools.iter().map(describe).collect(),
        ))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let name = request.name.into_owned();
        if self.catalogue.tools.iter().all(|tool| tool.name != name) {
            let message = format!("there is no tool `{name}`");
            return Err(ErrorData::invalid_params(message, None));
        }
        let _turn = self.turn.lock().await;
        let globals = Arc::clone(&self.globals);
        let mut arguments = request.arguments.unwrap_or_default();
        // Gemini CLI adds this to every tool, for its own scheduler, and passes it on.
        arguments.remove("wait_for_previous");
        let outcome = tokio::task::spawn_blocking(move || call(&globals, &name, &arguments.into()));
        let outcome = outcome.await.unwrap_or_else(|crash| Err(crash.into()));
        let result = outcome.unwrap_or_else(|error| {
            let error = classified(&error);
            CallToolResult::error(vec![ContentBlock::text(format!("{}: {error}", error.kind))])
        });
        Ok(result.into())
    }
}

fn describe(tool: &types::Tool) -> Tool {
    let annotations = ToolAnnotations::with_title(&tool.title)
        .read_only(tool.read_only)
        .destructive(tool.destructive)
        .idempotent(true)
        .open_world(false);
    let described = Tool::new(
        tool.name.clone(),
        tool.description.clone(),
        serde_json::from_str::<Map<String, Value>>(&tool.input_schema).unwrap_or_default(),
    )
    .with_title(&tool.title)
    .with_annotations(annotations);
    if !tool.always_load {
        return described;
    }
    let meta = Map::from_iter([("anthropic/alwaysLoad".to_owned(), true.into())]);
    described.with_meta(MetaObject(meta))
}

fn call(globals: &Globals, name: &str, arguments: &Value) -> Result<CallToolResult> {
    let memwit = open(globals, name)?;
    let report = memwit.call_tool(name, arguments)?;
    let mut text = report.text;
    if report.is_error {
        return Ok(CallToolResult::error(vec![ContentBlock::text(text)]));
    }
    // A value goes from the person's own facts too, which every briefing has.
    let erases_value =
        name == "forget" && arguments["value"].as_str().is_some_and(|it| !it.is_empty());
    if let Some(own) = global::own(&memwit).filter(|_| erases_value) {
        text = global::with_global_answer(&text, &own.call_tool(name, arguments)?.text);
    }
    if let Some(notice) = super::sharing_notice(locate::here().ok(), globals) {
        text = format!("Note: {notice}.\n\n{text}");
    }
    Ok(CallToolResult::success(vec![ContentBlock::text(text)]))
}

/// The workspace is looked for at every call, so that the server outlives a late `memwit init`.
fn open(globals: &Globals, tool: &str) -> Result<Memwit> {
    let in_project = || {
        Client::value_variants()
            .iter()
            .find_map(|client| locate::nearest(&client.project()?))
    };
    let place = globals.place(|here| locate::nearest(here).or_else(in_project))?;
    let memwit = globals.open(&place)?;
    // Only a briefing has a use for the person's name, and asking for it starts git.
    Ok(if tool == "context" {
        with_person(&memwit, &place)
    } else {
        global::with_global(&memwit)
    })
}
