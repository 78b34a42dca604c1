//! What holds for both HTTP back ends.

use std::time::Duration;

use memwit::model::{self, FailureKind, Request, StopReason};
use serde_json::json;

use super::{Answer, KEY, StandIn, ask, assert_final, assert_retried, open, request, settings};

/// Runs the check for both at once, since most of its time is spent waiting.
fn for_both(check: fn(&str)) {
    std::thread::scope(|scope| {
        scope.spawn(|| check("anthropic:m"));
        check("openai:m");
    });
}

#[test]
fn a_broken_connection_is_retried() {
    for_both(|spec| {
        let half = "HTTP/1.1 200 OK\r\ncontent-length: 99\r\n\r\n{\"cont";
        assert_retried(
            spec,
            &["", half, "not HTTP\r\n\r\n"].map(|bytes| Answer::Raw(bytes.into())),
        );
    });
}

#[test]
fn gives_up_after_four_attempts_with_growing_pauses() {
    for_both(|spec| {
        let server = StandIn::start([Answer::new(503, "Busy.")]);
        assert_eq!(
            open(spec, &server.url)
                .complete(&request())
                .unwrap_err()
                .kind,
            FailureKind::Unavailable
        );
        let seen = server.seen();
        assert_eq!(seen.len(), 4);
        for (pair, least) in seen.windows(2).zip([375, 750, 1_500]) {
            assert!(pair[1].at - pair[0].at >= Duration::from_millis(least));
        }
    });
}

#[test]
fn waits_as_long_as_retry_after_says() {
    for_both(|spec| {
        let server = StandIn::start([
            Answer::with_header(429, "Retry-After: 2", "{}"),
            Answer::saying("ok"),
        ]);
        open(spec, &server.url).complete(&request()).unwrap();
        let seen = server.seen();
        assert!(seen[1].at - seen[0].at >= Duration::from_secs(2));
    });
}

#[test]
fn a_conflict_is_retried_and_the_servers_own_word_counts_most() {
    for_both(|spec| {
        let told =
            |status, word| Answer::with_header(status, &format!("x-should-retry: {word}"), "No.");
        assert_retried(
            spec,
            &[
                Answer::new(409, "Busy."),
                told(400, "true"),
                told(503, "perhaps"),
            ],
        );
        assert_final(spec, told(503, "false"), FailureKind::Unavailable, "No.");
    });
}

/// A reply that ended early after this many tokens of output, of which only `text` is not reasoning.
fn cut_off(text: &str, used: u32) -> Answer {
    Answer::new(
        200,
        json!({
            "content": [{"type": "thinking", "thinking": "Hm."}, {"type": "text", "text": text}],
            "stop_reason": "max_tokens",
            "choices": [{"finish_reason": "length", "message": {"content": text, "reasoning": "Hm."}}],
            "usage": {"input_tokens": 1000, "output_tokens": used, "prompt_tokens": 1000, "completion_tokens": used},
        }),
    )
}

#[test]
fn a_cap_that_reasoning_used_up_is_raised_and_both_requests_are_counted() {
    for_both(|spec| {
        for begun in ["", "## Decisions\n- Use"] {
            let server = StandIn::start([cut_off(begun, 700), Answer::saying("ok")]);
            let mut settings = settings(&server.url);
            settings.input_usd_per_million = Some(0.0);
            settings.output_usd_per_million = Some(10_000.0);
            let model = model::open(spec, settings).unwrap().unwrap();
            let reply = model.complete(&request()).unwrap();
            let caps: Vec<_> = server
                .seen()
                .iter()
                .map(|seen| seen.body["max_tokens"].clone())
                .collect();
            assert_eq!(caps, [700, 2_800]);
            assert_eq!((&*reply.text, reply.stop), ("ok", StopReason::Complete));
            assert_eq!(
                (reply.input_tokens, reply.output_tokens, reply.cost_usd),
                (Some(2_000), Some(900), Some(9.0))
            );
        }
    });
}

#[test]
fn a_cut_off_stands_where_a_higher_cap_does_not_help() {
    for_both(|spec| {
        let refused = Answer::new(400, "max_tokens is over the context length.");
        for (why, answers, requests, used) in [
            (
                "the text is long",
                vec![cut_off(&"word ".repeat(700), 700)],
                1,
                700,
            ),
            ("the window is full", vec![cut_off("", 90)], 1, 90),
            (
                "it reasons on",
                vec![cut_off("", 700), cut_off("", 2_800)],
                2,
                3_500,
            ),
            (
                "the server refuses",
                vec![cut_off("", 700), refused],
                2,
                700,
            ),
        ] {
            let (reply, made) = ask(spec, answers);
            let reply = reply.unwrap();
            assert_eq!(
                (reply.stop, made, reply.output_tokens),
                (StopReason::CutOff, requests, Some(used)),
                "{why}"
            );
        }
    });
}

#[test]
fn does_not_wait_past_the_timeout() {
    for_both(|spec| {
        for when in [
            "3600",
            "Fri, 01 Jan 2100 00:00:00 GMT",
            "10000000000000000000",
        ] {
            let answer = Answer::with_header(429, &format!("retry-after: {when}"), "{}");
            assert_final(spec, answer, FailureKind::Unavailable, "try again in");
        }
    });
}

#[test]
fn a_server_that_stalls_is_a_timeout() {
    for_both(|spec| {
        for sent in ["", "HTTP/1.1 200 OK\r\ncontent-length: 99\r\n\r\n{"] {
            let server = StandIn::start([Answer::Stall(sent.into())]);
            let hurried = Request {
                timeout: Duration::from_millis(300),
                ..request()
            };
            assert_eq!(
                open(spec, &server.url).complete(&hurried).unwrap_err().kind,
                FailureKind::Timeout
            );
        }
    });
}

#[test]
fn a_redirect_is_not_followed() {
    for_both(|spec| {
        let elsewhere = StandIn::start([Answer::saying("ok")]);
        for status in [302, 307] {
            let answer = Answer::with_header(status, &format!("location: {}", elsewhere.url), "");
            assert_final(spec, answer, FailureKind::Rejected, "redirect");
        }
        assert!(elsewhere.seen().is_empty());
    });
}

#[test]
fn an_answer_is_bounded() {
    for_both(|spec| {
        assert_final(
            spec,
            Answer::new(200, " ".repeat(5 << 20)),
            FailureKind::Other,
            "is over",
        )
    });
}

#[test]
fn no_key_or_escape_comes_back_from_the_server() {
    for_both(|spec| {
        assert_eq!(
            ask(spec, [Answer::saying(&format!("a {KEY} b"))])
                .0
                .unwrap()
                .text,
            "a [hidden] b"
        );
        for (status, message) in [
            (400, format!("Bad header {KEY}\n\u{1b}[2J")),
            (
                400,
                format!("{}{KEY}{}", "x".repeat(135), "x".repeat(9_000)),
            ),
            (401, format!("Incorrect key: {}***", &KEY[..12])),
        ] {
            let server =
                StandIn::start([Answer::new(status, json!({"error": {"message": message}}))]);
            let url = server.url.replace("//", &format!("//me:{KEY}@")) + "/v1?key=" + KEY;
            let message = open(spec, &url).complete(&request()).unwrap_err().message;
            assert!(
                !message.contains(&KEY[..12])
                    && !message.contains(char::is_control)
                    && message.len() < 500,
                "{message}"
            );
        }
    });
}

#[test]
fn a_bad_base_url_or_key_shows_only_when_called() {
    for_both(|spec| {
        let server = StandIn::start([Answer::saying("ok")]);
        let failure = open(spec, server.url.trim_start_matches("http://"))
            .complete(&request())
            .unwrap_err();
        assert!(
            failure.kind == FailureKind::Rejected && failure.message.contains("_BASE_URL"),
            "{failure}"
        );

        let mut two_lines = settings(&server.url);
        two_lines.api_key = Some(format!("{KEY}\nx"));
        let failure = model::open(spec, two_lines)
            .unwrap()
            .unwrap()
            .complete(&request())
            .unwrap_err();
        assert!(
            failure.kind == FailureKind::Rejected && !failure.message.contains(KEY),
            "{failure}"
        );
        assert!(server.seen().is_empty());
    });
}

#[test]
fn cost_is_known_only_with_prices() {
    for_both(|spec| {
        let server = StandIn::start([Answer::saying("ok")]);
        assert_eq!(
            open(spec, &server.url)
                .complete(&request())
                .unwrap()
                .cost_usd,
            None
        );

        let mut priced = settings(&server.url);
        priced.input_usd_per_million = Some(1.0);
        priced.output_usd_per_million = Some(5.0);
        let reply = model::open(spec, priced)
            .unwrap()
            .unwrap()
            .complete(&request())
            .unwrap();
        assert_eq!(
            (reply.input_tokens, reply.output_tokens, reply.cost_usd),
            (Some(1_000), Some(200), Some(0.002))
        );
    });
}
