//! The model back ends, against commands and servers that the tests set up.

mod anthropic;
#[cfg(unix)]
mod client;
#[cfg(unix)]
mod command;
mod http;
mod openai;
mod real_model;
mod stand_in;
mod user_config;

use std::time::Duration;

use memwit::model::{self, Failure, FailureKind, Model, Reply, Request, Settings};

use self::stand_in::{Answer, StandIn};

const KEY: &str = "stand-in-key-0123456789";

fn request() -> Request {
    Request {
        system: "Summarise.".into(),
        user: "Grüße".into(),
        max_output_tokens: 700,
        timeout: Duration::from_secs(60),
        hints: "{}".into(),
    }
}

fn settings(base_url: &str) -> Settings {
    let mut settings = Settings::default();
    settings.base_url = Some(base_url.to_owned());
    settings.api_key = Some(KEY.to_owned());
    settings
}

fn open(spec: &str, base_url: &str) -> Box<dyn Model> {
    model::open(spec, settings(base_url)).unwrap().unwrap()
}

/// One completion, and how many requests it took.
fn ask(spec: &str, answers: impl Into<Vec<Answer>>) -> (Result<Reply, Failure>, usize) {
    let server = StandIn::start(answers);
    (
        open(spec, &server.url).complete(&request()),
        server.seen().len(),
    )
}

/// Asserts that each answer is followed by one more request, whose reply is taken.
fn assert_retried(spec: &str, answers: &[Answer]) {
    std::thread::scope(|scope| {
        for (index, answer) in answers.iter().enumerate() {
            scope.spawn(move || {
                let (reply, requests) = ask(spec, [answer.clone(), Answer::saying("ok")]);
                assert_eq!(
                    (reply.map(|reply| reply.text), requests),
                    (Ok("ok".into()), 2),
                    "answer {index}"
                );
            });
        }
    });
}

/// Asserts that the answer ends the call at once, with a message that holds `said`.
#[track_caller]
fn assert_final(spec: &str, answer: Answer, kind: FailureKind, said: &str) {
    let (reply, requests) = ask(spec, [answer, Answer::saying("too late")]);
    let failure = reply.unwrap_err();
    assert_eq!((failure.kind, requests), (kind, 1), "{failure}");
    assert!(failure.message.contains(said), "{failure}");
}
