use memwit::model::{FailureKind, StopReason};
use serde_json::json;

use super::{Answer, KEY, StandIn, ask, assert_final, assert_retried, open, request};

const SPEC: &str = "anthropic:small";

fn error(status: u16, kind: &str, message: &str) -> Answer {
    Answer::new(
        status,
        json!({"type": "error", "error": {"type": kind, "message": message}, "request_id": "req_1"}),
    )
}

#[test]
fn sends_the_documented_request_and_nothing_more() {
    for suffix in ["", "/", "/v1"] {
        let server = StandIn::start([Answer::saying("ok")]);
        open(SPEC, &format!("{}{suffix}", server.url))
            .complete(&request())
            .unwrap();
        let seen = &server.seen()[0];
        assert_eq!(seen.head[0], "POST /v1/messages HTTP/1.1");
        assert_eq!(seen.header("x-api-key"), Some(KEY));
        assert_eq!(seen.header("anthropic-version"), Some("2023-06-01"));
        assert_eq!(seen.header("content-type"), Some("application/json"));
        let messages = json!([{"role": "user", "content": "Grüße"}]);
        assert_eq!(
            seen.body,
            json!({"model": "small", "max_tokens": 700, "system": "Summarise.", "messages": messages})
        );
    }
}

#[test]
fn joins_text_blocks_and_counts_cached_input() {
    let content = json!([
        {"type": "thinking", "thinking": "Hm."},
        {"type": "text", "text": "one "},
        {"type": "something_new", "text": "not this"},
        {"type": "text", "text": "two"},
    ]);
    let usage = json!({"input_tokens": 9, "cache_read_input_tokens": 100, "output_tokens": 4});
    let reply = ask(
        SPEC,
        [Answer::new(
            200,
            json!({"content": content, "stop_reason": "end_turn", "usage": usage}),
        )],
    )
    .0
    .unwrap();
    assert_eq!(
        (&*reply.text, reply.input_tokens, reply.output_tokens),
        ("one two", Some(109), Some(4))
    );
}

#[test]
fn maps_every_stop_reason() {
    for (reason, stop) in [
        ("end_turn", StopReason::Complete),
        ("stop_sequence", StopReason::Complete),
        ("max_tokens", StopReason::CutOff),
        ("model_context_window_exceeded", StopReason::CutOff),
        ("refusal", StopReason::Refused),
        ("tool_use", StopReason::Other),
        ("pause_turn", StopReason::Other),
        ("not_yet_invented", StopReason::Other),
    ] {
        let reply = ask(
            SPEC,
            [Answer::new(
                200,
                json!({"content": [], "stop_reason": reason}),
            )],
        )
        .0
        .unwrap();
        assert_eq!(
            (&*reply.text, reply.stop, reply.input_tokens),
            ("", stop, None),
            "{reason}"
        );
    }
}

#[test]
fn retries_what_will_pass() {
    let kinds = [
        (429, "rate_limit_error"),
        (500, "api_error"),
        (504, "timeout_error"),
        (529, "overloaded_error"),
        (200, "overloaded_error"),
    ];
    assert_retried(
        SPEC,
        &kinds.map(|(status, kind)| error(status, kind, "Later.")),
    );
}

#[test]
fn does_not_retry_what_needs_a_person() {
    for (status, kind, said) in [
        (400, "invalid_request_error", "No."),
        (401, "authentication_error", "check ANTHROPIC_API_KEY"),
        (402, "billing_error", "No."),
        (403, "permission_error", "No."),
        (404, "not_found_error", "check the model's name"),
    ] {
        assert_final(
            SPEC,
            error(status, kind, "No."),
            FailureKind::Rejected,
            said,
        );
    }
    let details = json!({"error_code": "enforced_spend_limit_reached"});
    let spent =
        json!({"error": {"type": "rate_limit_error", "message": "Spent.", "details": details}});
    assert_final(
        SPEC,
        Answer::new(429, spent),
        FailureKind::Rejected,
        "Spent.",
    );
}

#[test]
fn input_that_does_not_fit_is_too_long() {
    assert_final(
        SPEC,
        error(413, "request_too_large", "Over 32 MB."),
        FailureKind::TooLong,
        "32 MB",
    );
    let overflow = error(
        400,
        "invalid_request_error",
        "prompt is too long: 210000 tokens > 200000 maximum",
    );
    assert_final(SPEC, overflow, FailureKind::TooLong, "210000");
}
