use memwit::model::{FailureKind, Request, StopReason};
use serde_json::{Value, json};

use super::{Answer, KEY, StandIn, ask, assert_final, assert_retried, open, request};

const SPEC: &str = "openai:vendor/small:8b";

fn error(status: u16, code: &str, message: &str) -> Answer {
    Answer::new(
        status,
        json!({"error": {"message": message, "type": "invalid_request_error", "code": code}}),
    )
}

fn counted(usage: Value) -> Answer {
    Answer::new(
        200,
        json!({"choices": [{"finish_reason": "stop", "message": {"content": "ok"}}], "usage": usage}),
    )
}

#[test]
fn sends_the_documented_request_and_nothing_more() {
    for (suffix, path) in [
        ("/v1", "/v1/chat/completions"),
        ("/v1/?api-version=2", "/v1/chat/completions?api-version=2"),
    ] {
        let server = StandIn::start([Answer::saying("ok")]);
        open(SPEC, &format!("{}{suffix}", server.url))
            .complete(&request())
            .unwrap();
        let seen = &server.seen()[0];
        assert_eq!(seen.head[0], format!("POST {path} HTTP/1.1"));
        assert_eq!(
            seen.header("authorization"),
            Some(&*format!("Bearer {KEY}"))
        );
        let messages = json!([{"role": "system", "content": "Summarise."}, {"role": "user", "content": "Grüße"}]);
        assert_eq!(
            seen.body,
            json!({"model": "vendor/small:8b", "max_tokens": 700, "messages": messages})
        );
    }
}

#[test]
fn only_a_stop_with_content_is_complete() {
    let parts = json!([{"type": "thinking", "thinking": []}, {"type": "text", "text": "a"}]);
    for (finish, message, stop, text) in [
        (
            json!("stop"),
            json!({"content": "a", "refusal": null}),
            StopReason::Complete,
            "a",
        ),
        (
            json!("stop"),
            json!({"content": parts}),
            StopReason::Complete,
            "a",
        ),
        (
            json!(null),
            json!({"content": "a"}),
            StopReason::Complete,
            "a",
        ),
        // Reasoning in the text is the component's to remove.
        (
            json!("stop"),
            json!({"content": "<think>b</think>a"}),
            StopReason::Complete,
            "<think>b</think>a",
        ),
        (
            json!("stop"),
            json!({"content": null}),
            StopReason::Other,
            "",
        ),
        (
            json!("stop"),
            json!({"content": null, "refusal": "No."}),
            StopReason::Refused,
            "",
        ),
        (
            json!("length"),
            json!({"content": "a"}),
            StopReason::CutOff,
            "a",
        ),
        (
            json!("length"),
            json!({"content": "", "reasoning": "b"}),
            StopReason::CutOff,
            "",
        ),
        (
            json!("content_filter"),
            json!({"content": "a"}),
            StopReason::Refused,
            "a",
        ),
        (
            json!("tool_calls"),
            json!({"content": null, "tool_calls": []}),
            StopReason::Other,
            "",
        ),
        (
            json!("error"),
            json!({"content": "a"}),
            StopReason::Other,
            "a",
        ),
    ] {
        let body = json!({"choices": [{"finish_reason": finish, "message": message}]});
        let reply = ask(SPEC, [Answer::new(200, &body)]).0.unwrap();
        assert_eq!((reply.stop, &*reply.text), (stop, text), "{body}");
    }
    assert_eq!(
        ask(SPEC, [Answer::new(200, json!({"choices": []}))])
            .0
            .unwrap()
            .stop,
        StopReason::Other
    );
}

#[test]
fn usage_that_is_absent_or_all_zero_is_unknown() {
    for usage in [
        json!(null),
        json!({"prompt_tokens": 0, "completion_tokens": 0}),
        json!({"prompt_tokens": -1}),
    ] {
        let reply = ask(SPEC, [counted(usage)]).0.unwrap();
        assert_eq!(
            (reply.input_tokens, reply.output_tokens, reply.cost_usd),
            (None, None, None)
        );
    }
}

#[test]
fn swaps_the_name_of_the_output_cap_once_and_remembers_it() {
    let by_param = Answer::new(
        400,
        json!({"error": {"message": "Unsupported.", "param": "max_tokens"}}),
    );
    let by_message = error(
        400,
        "unsupported_parameter",
        "Unknown field max_completion_tokens.",
    );
    let ok = Answer::saying("ok");
    let server = StandIn::start([
        by_param.clone(),
        ok.clone(),
        ok.clone(),
        by_message.clone(),
        ok,
        by_param,
        by_message,
    ]);
    let model = open(SPEC, &server.url);
    assert_eq!(
        [(); 4].map(|()| model.complete(&request()).is_ok()),
        [true, true, true, false]
    );

    let caps: Vec<_> = server
        .seen()
        .iter()
        .map(|seen| ["max_tokens", "max_completion_tokens"].map(|name| seen.body[name] == 700))
        .collect();
    let older = [true, false];
    let newer = [false, true];
    assert_eq!(caps, [older, newer, newer, newer, older, older, newer]);
}

#[test]
fn retries_what_will_pass() {
    assert_retried(
        SPEC,
        &[
            error(408, "", "Slow."),
            error(429, "rate_limit_exceeded", "Wait."),
            error(429, "slow_down", "Wait."),
            error(500, "", "Oops."),
            error(503, "", "Loading model"),
            Answer::new(502, "<html><h1>Bad Gateway</h1></html>"),
            Answer::new(
                200,
                json!({"error": {"message": "Upstream fell over.", "code": 502}}),
            ),
        ],
    );
}

#[test]
fn does_not_retry_what_needs_a_person() {
    for (answer, said) in [
        (error(400, "invalid_value", "No."), "400: No."),
        (error(401, "invalid_api_key", "No."), "check OPENAI_API_KEY"),
        (
            error(404, "model_not_found", "No."),
            "check the model's name and OPENAI_BASE_URL",
        ),
        (error(429, "insufficient_quota", "Pay."), "Pay."),
        (
            Answer::new(
                429,
                json!({"error": {"type": "insufficient_quota", "message": "Pay."}}),
            ),
            "Pay.",
        ),
        (
            Answer::new(404, json!({"error": "model 'x' not found"})),
            "404: model 'x' not found",
        ),
        (Answer::new(200, "<html>Sign in</html>"), "not a completion"),
        (
            Answer::new(200, json!({"error": {"message": "Pay.", "code": 402}})),
            "Pay.",
        ),
    ] {
        assert_final(SPEC, answer, FailureKind::Rejected, said);
    }
    let both = json!({"error": "Broken.", "choices": [{"finish_reason": "stop", "message": {"content": "a"}}]});
    assert_final(SPEC, Answer::new(200, both), FailureKind::Other, "Broken.");
}

#[test]
fn input_that_does_not_fit_is_too_long() {
    for answer in [
        error(400, "context_length_exceeded", "Shorten it."),
        error(
            429,
            "rate_limit_exceeded",
            "Request too large for this model on tokens per min.",
        ),
        Answer::new(
            400,
            json!({"error": {"code": 400, "type": "exceed_context_size_error", "message": "Shorten it."}}),
        ),
        Answer::new(
            400,
            json!({"message": "'max_tokens' is too large for the maximum context length."}),
        ),
        Answer::new(413, "<html>Too large</html>"),
    ] {
        assert_final(SPEC, answer, FailureKind::TooLong, "answered 4");
    }
}

#[test]
fn a_prompt_that_was_silently_cut_is_too_long() {
    for (text, read, cut) in [
        ("word ".repeat(6_000), 2_050, true),
        ("word ".repeat(4_000), 4_096, true),
        ("記憶".repeat(10_000), 2_050, true),
        // Ollama cuts to half its window and a few tokens, whatever the words are like.
        ("src/a/b_c.rs ".repeat(1_800), 2_050, true),
        ("src/a/b_c.rs ".repeat(1_800), 2_051, true),
        ("src/a/b_c.rs ".repeat(3_600), 4_099, true),
        ("{\"a\":[1,2]},".repeat(900), 1_026, true),
        // This window is 6,000, and so no power of two.
        ("host/src/model/endpoint.rs ".repeat(1_500), 3_002, true),
        // An honest count can fall just above a power of two as well.
        ("the cat sat ".repeat(680), 2_050, false),
        ("src/a/b_c.rs ".repeat(1_800), 10_800, false),
        ("word ".repeat(6_000), 6_020, false),
        ("記憶".repeat(10_000), 10_000, false),
        // Padding packs many bytes into a token, and a short prompt cannot have been cut.
        (format!("a{}", " ".repeat(60)).repeat(2_000), 4_000, false),
        ("word ".repeat(500), 9, false),
    ] {
        let server = StandIn::start([counted(
            json!({"prompt_tokens": read, "completion_tokens": 1}),
        )]);
        let reply = open(SPEC, &server.url).complete(&Request {
            user: text,
            ..request()
        });
        assert_eq!(
            reply.err().map(|failure| failure.kind),
            cut.then_some(FailureKind::TooLong),
            "{read}"
        );
    }
}

#[test]
fn a_model_that_has_only_the_responses_api_is_asked_there_from_then_on() {
    let refusal = Answer::new(
        404,
        json!({"error": {"message": "This is not a chat model.", "param": "model"}}),
    );
    let response = |status: &str, reason: Value, block: Value| {
        let output = json!([{"type": "reasoning", "content": [{"text": "Hm"}]}, {"type": "message", "content": [block]}]);
        let usage = json!({"input_tokens": 1000, "output_tokens": 20});
        Answer::new(
            200,
            json!({"status": status, "error": null, "incomplete_details": {"reason": reason}, "output": output, "usage": usage}),
        )
    };
    let text = json!({"type": "output_text", "text": "ok"});
    let server = StandIn::start([
        refusal.clone(),
        response("completed", Value::Null, text.clone()),
        response("incomplete", json!("max_output_tokens"), text),
        response(
            "completed",
            Value::Null,
            json!({"type": "refusal", "refusal": "No."}),
        ),
    ]);
    let model = open(SPEC, &format!("{}/v1", server.url));
    for (stop, text) in [
        (StopReason::Complete, "ok"),
        (StopReason::CutOff, "ok"),
        (StopReason::Refused, ""),
    ] {
        let reply = model.complete(&request()).unwrap();
        assert_eq!(
            (reply.stop, &*reply.text, reply.output_tokens),
            (stop, text, Some(20))
        );
    }
    let seen = server.seen();
    assert!(
        seen.len() == 4
            && seen[1..]
                .iter()
                .all(|it| it.head[0] == "POST /v1/responses HTTP/1.1")
    );
    assert_eq!(
        seen[1].body,
        json!({"model": "vendor/small:8b", "instructions": "Summarise.", "input": "Grüße", "max_output_tokens": 700, "store": false})
    );

    let server = StandIn::start([refusal, Answer::new(404, "No such page")]);
    let failure = open(SPEC, &server.url).complete(&request()).unwrap_err();
    assert!(failure.message.contains("not a chat model"), "{failure:?}");
}
