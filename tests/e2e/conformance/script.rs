//! The clock and the model of a case.

use std::collections::{HashMap, VecDeque};
use std::sync::Mutex;

use memwit::clock::{Clock, FixedClock};
use memwit::model::{self, Info, Model, Reply, Request, StopReason};
use serde_json::{Value, json};

use super::{shown, text};

pub struct Script {
    pub model: Value,
    pub now: Mutex<FixedClock>,
    pub replies: Mutex<VecDeque<Value>>,
    pub requests: Mutex<Vec<Value>>,
}

impl Clock for Script {
    fn now(&self) -> i64 {
        self.now.lock().unwrap().now()
    }

    fn utc_offset(&self, at: i64) -> i32 {
        self.now.lock().unwrap().utc_offset(at)
    }
}

impl Model for Script {
    fn info(&self) -> Info {
        Info {
            id: text(&self.model["id"]).into(),
            context_tokens: count(&self.model["context-tokens"]).unwrap(),
        }
    }

    fn complete(&self, request: &Request) -> Result<Reply, model::Failure> {
        use model::FailureKind::{Other, Rejected, Timeout, TooLong, Unavailable};
        self.requests.lock().unwrap().push(json!({
            "system": super::digest(request.system.as_bytes()),
            "user": shown(request.user.as_bytes()),
            "max-output-tokens": request.max_output_tokens,
            "timeout-ms": request.timeout.as_millis(),
            "hints": serde_json::from_str::<Value>(&request.hints).unwrap(),
        }));
        let reply = self
            .replies
            .lock()
            .unwrap()
            .pop_front()
            .expect("the step has too few replies");
        if let Some(kind) = reply["failure"].as_str() {
            let kinds = [
                ("timeout", Timeout),
                ("too-long", TooLong),
                ("unavailable", Unavailable),
                ("rejected", Rejected),
            ];
            let kind = HashMap::from(kinds).remove(kind).unwrap_or(Other);
            return Err(model::Failure {
                kind,
                message: text(&reply["message"]).into(),
            });
        }
        Ok(Reply {
            text: text(&reply["text"]).into(),
            stop: match reply["stop"].as_str() {
                None => StopReason::Complete,
                Some("cut-off") => StopReason::CutOff,
                Some("refused") => StopReason::Refused,
                Some(_) => StopReason::Other,
            },
            model_id: reply["model-id"].as_str().map(Into::into),
            input_tokens: count(&reply["input-tokens"]),
            output_tokens: count(&reply["output-tokens"]),
            cost_usd: reply["cost-usd"].as_f64(),
        })
    }
}

fn count(value: &Value) -> Option<u32> {
    value.as_u64().map(|count| count.try_into().unwrap())
}
