//! OpenAI's Responses API, in the terms of chat completions.

use serde_json::{Value, json};

use super::http_fault::Fault;
use super::{FailureKind, Request};

/// Whether chat completions refused the model itself, or pointed to this API.
pub(super) fn is_called_for(fault: &Fault) -> bool {
    fault.kind == FailureKind::Rejected
        && matches!(fault.status, Some(400 | 404))
        && (fault.param == "model" || fault.said.to_lowercase().contains("responses"))
}

pub(super) fn body(model: &str, request: &Request, most: u32) -> Value {
    json!({
        "model": model,
        "instructions": request.system,
        "input": request.user,
        "max_output_tokens": most,
        // Unlike a chat completion, a response is kept on the server by default.
        "store": false,
    })
}

pub(super) fn as_completion(response: &Value) -> Value {
    let items = response["output"].as_array().into_iter().flatten();
    let answers = items.filter(|item| item["type"] == "message" && item["phase"] != "commentary");
    let blocks = answers.filter_map(|it| it["content"].as_array()).flatten();
    let joined = |key: &str| String::from_iter(blocks.clone().filter_map(|it| it[key].as_str()));
    let finish = match response["incomplete_details"]["reason"].as_str() {
        Some("max_output_tokens") => "length",
        Some(reason) => reason,
        None if response["status"] == "completed" => "stop",
        None => "other",
    };
    let content = Some(joined("text")).filter(|text| !text.is_empty());
    let usage = &response["usage"];
    json!({
        "choices": [{"finish_reason": finish, "message": {"content": content, "refusal": joined("refusal")}}],
        "usage": {"prompt_tokens": usage["input_tokens"], "completion_tokens": usage["output_tokens"]},
    })
}
