//! What holds for both HTTP back ends.

use std::time::Duration;

use memwit::model::{self, FailureKind, Request};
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
