//! Messages in each shape that memwit claims, and the providers' rules for a list of them.

use serde_json::{Value, json};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shape {
    Chat,
    Anthropic,
    Responses,
    AiSdk,
    Gemini,
}

pub const SHAPES: [Shape; 5] = [
    Shape::Chat,
    Shape::Anthropic,
    Shape::Responses,
    Shape::AiSdk,
    Shape::Gemini,
];

impl Shape {
    pub fn user(self, text: &str) -> Value {
        match self {
            Self::Chat => json!({"role": "user", "content": text}),
            Self::Anthropic | Self::AiSdk => {
                json!({"role": "user", "content": [{"type": "text", "text": text}]})
            }
            Self::Responses => {
                json!({"role": "user", "content": [{"type": "input_text", "text": text}]})
            }
            Self::Gemini => json!({"role": "user", "parts": [{"text": text}]}),
        }
    }

    pub fn agent(self, text: &str) -> Value {
        match self {
            Self::Gemini => json!({"role": "model", "parts": [{"text": text}]}),
            _ => json!({"role": "assistant", "content": text}),
        }
    }

    /// A call and its result, with the thinking that the shape has.
    pub fn call(self, id: &str, name: &str, input: &Value, result: &str) -> Vec<Value> {
        let arguments = input.to_string();
        match self {
            Self::Chat => vec![
                json!({"role": "assistant", "content": null, "tool_calls": [{"id": id, "type": "function", "function": {"name": name, "arguments": arguments}}]}),
                json!({"role": "tool", "tool_call_id": id, "content": result}),
            ],
            Self::Anthropic => vec![
                json!({"role": "assistant", "content": [{"type": "thinking", "thinking": "Hm", "signature": id}, {"type": "tool_use", "id": id, "name": name, "input": input}]}),
                json!({"role": "user", "content": [{"type": "tool_result", "tool_use_id": id, "content": [{"type": "text", "text": result}]}]}),
            ],
            Self::Responses => vec![
                json!({"type": "reasoning", "id": format!("rs_{id}"), "summary": []}),
                json!({"type": "function_call", "id": "item", "call_id": id, "name": name, "arguments": arguments}),
                json!({"type": "function_call_output", "call_id": id, "output": result}),
            ],
            Self::AiSdk => vec![
                json!({"role": "assistant", "content": [{"type": "reasoning", "text": "Hm", "providerOptions": {"anthropic": {"signature": id}}}, {"type": "tool-call", "toolCallId": id, "toolName": name, "input": input}]}),
                json!({"role": "tool", "content": [{"type": "tool-result", "toolCallId": id, "toolName": name, "output": {"type": "text", "value": result}}]}),
            ],
            Self::Gemini => vec![
                json!({"role": "model", "parts": [{"functionCall": {"name": name, "args": input}, "thoughtSignature": id}]}),
                json!({"role": "user", "parts": [{"functionResponse": {"name": name, "response": {"output": result}}}]}),
            ],
        }
    }
}

fn parts(message: &Value) -> Vec<&Value> {
    let lists = ["content", "parts", "tool_calls"].map(|key| message[key].as_array());
    lists
        .into_iter()
        .flatten()
        .flatten()
        .chain([message])
        .collect()
}

/// Returns the call's ID, if the part is a call, after checking its arguments.
fn call_in(part: &Value) -> Option<&Value> {
    let decoded = |text: &Value| serde_json::from_str(text.as_str().unwrap()).unwrap();
    let (id, arguments): (_, Value) = match part["type"].as_str() {
        Some("function") => (&part["id"], decoded(&part["function"]["arguments"])),
        Some("function_call") => (&part["call_id"], decoded(&part["arguments"])),
        Some("tool_use") => (&part["id"], part["input"].clone()),
        Some("tool-call") => (&part["toolCallId"], part["input"].clone()),
        _ => {
            let call = part.get("functionCall")?;
            assert!(part["thoughtSignature"].is_string(), "{part}");
            (&call["name"], call["args"].clone())
        }
    };
    assert!(arguments.is_object(), "{part}");
    Some(id)
}

fn result_in(part: &Value) -> Option<&Value> {
    let (id, is_valid) = match part["type"].as_str() {
        Some("function_call_output") => (&part["call_id"], part["output"].is_string()),
        Some("tool_result") => (&part["tool_use_id"], !part["content"].is_object()),
        Some("tool-result") => (&part["toolCallId"], part["output"]["value"].is_string()),
        _ => match part.get("functionResponse") {
            Some(result) => (&result["name"], result["response"].is_object()),
            None => (part.get("tool_call_id")?, part["content"].is_string()),
        },
    };
    assert!(is_valid, "{part}");
    Some(id)
}

pub fn awaits_reply(message: &Value) -> bool {
    message["role"] == "user"
        || parts(message)
            .into_iter()
            .any(|part| result_in(part).is_some())
}

pub fn assert_valid(messages: &[Value], shape: Shape) {
    let all = json!(messages);
    let messages: Vec<&Value> = messages
        .iter()
        .skip_while(|it| it["role"] == "system")
        .collect();
    assert!(
        messages[0]["role"] == "user" && awaits_reply(messages[messages.len() - 1]),
        "{all}"
    );
    let mut open = Vec::new();
    for (place, message) in messages.iter().enumerate() {
        let before = messages[place.saturating_sub(1)];
        let results: Vec<&Value> = parts(message).into_iter().filter_map(result_in).collect();
        assert_eq!(results, open, "{all}");
        open = parts(message).into_iter().filter_map(call_in).collect();
        assert!(
            place == 0
                || message["role"].is_null()
                || message["role"] != before["role"]
                || message["role"] == "tool",
            "{all}"
        );
        assert_eq!(
            message["type"] == "function_call",
            before["type"] == "reasoning",
            "{all}"
        );
        assert!(
            message["content"] != "" && message["content"] != json!([]),
            "{all}"
        );
        if message["role"] == "user" {
            let model = shape.user("");
            let keys = |value: &Value| Vec::from_iter(value.as_object().unwrap().keys().cloned());
            assert_eq!(keys(message), keys(&model), "{all}");
            let mut texts = parts(message)
                .into_iter()
                .filter(|part| part["text"].is_string());
            assert!(
                texts.all(|part| part["text"] != "" && part["type"] == parts(&model)[0]["type"]),
                "{all}"
            );
        }
    }
}
