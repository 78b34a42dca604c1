//! The guest's tools over MCP, in the revisions that begin with `initialize`. A client that tries a
//! later one first is told that its method is unknown, and falls back.

use memwit_guest::api::{Error, ErrorKind, Result};
use serde_json::{Map, Value, json};

use crate::exports;
use crate::settings::Settings;

/// Newest first. For a server of tools alone they do not differ.
const REVISIONS: [&str; 4] = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"];
const PARSE_ERROR: i32 = -32700;
const NO_SUCH_METHOD: i32 = -32601;
const INTERNAL_ERROR: i32 = -32603;

/// Answers one JSON-RPC request. Returns `None` for a notification.
pub fn answer(settings: &Settings, line: &[u8]) -> Option<Value> {
    let request: Value = match serde_json::from_slice(line) {
        Ok(request) => request,
        Err(error) => return Some(refusal(&Value::Null, PARSE_ERROR, &error.to_string())),
    };
    let (id, params) = (request.get("id")?, &request["params"]);
    let result = match request["method"].as_str()? {
        "initialize" => initialize(settings, params),
        "ping" => Ok(json!({})),
        "tools/list" => list(settings),
        "tools/call" => Ok(call(settings, params)),
        method => {
            return Some(refusal(
                id,
                NO_SUCH_METHOD,
                &format!("there is no method {method}"),
            ));
        }
    };
    Some(match result {
        Ok(result) => json!({"jsonrpc": "2.0", "id": id, "result": result}),
        Err(error) => refusal(id, INTERNAL_ERROR, &error.message),
    })
}

fn refusal(id: &Value, code: i32, message: &str) -> Value {
    json!({"jsonrpc": "2.0", "id": id, "error": {"code": code, "message": message}})
}

fn initialize(settings: &Settings, params: &Value) -> Result<Value> {
    let asked = REVISIONS
        .iter()
        .find(|it| params["protocolVersion"] == **it);
    Ok(json!({
        "protocolVersion": asked.unwrap_or(&REVISIONS[0]),
        "capabilities": {"tools": {}},
        "serverInfo": {"name": "memwit", "version": env!("CARGO_PKG_VERSION")},
        "instructions": exports::call(settings, "list-tools", Map::new())?["instructions"],
    }))
}

fn list(settings: &Settings) -> Result<Value> {
    let report = exports::call(settings, "list-tools", Map::new())?;
    let describe = |tool: &Value| {
        json!({
            "name": tool["name"],
            "title": tool["title"],
            "description": tool["description"],
            "inputSchema": tool["input_schema"],
            "annotations": {
                "readOnlyHint": tool["read_only"],
                "destructiveHint": tool["destructive"],
                "idempotentHint": true,
                "openWorldHint": false,
            },
            "_meta": {"anthropic/alwaysLoad": tool["always_load"]},
        })
    };
    let tools = report["tools"].as_array().into_iter().flatten();
    Ok(json!({"tools": tools.map(describe).collect::<Value>()}))
}

fn call(settings: &Settings, params: &Value) -> Value {
    let arguments = ["name", "arguments"].map(|key| (key.to_owned(), params[key].clone()));
    let run = || exports::call(settings, "call-tool", Map::from_iter(arguments.clone()));
    // An MCP client has no way to call `init`.
    let report = run().or_else(|error| match error.kind {
        ErrorKind::NoWorkspace => exports::call(settings, "init", Map::new()).and_then(|_| run()),
        _ => Err(error),
    });
    let (text, is_error) = match report {
        Ok(report) => (report["text"].clone(), report["is_error"] == true),
        Err(Error { kind, message, .. }) => (format!("{kind}: {message}").into(), true),
    };
    json!({"content": [{"type": "text", "text": text}], "isError": is_error})
}
