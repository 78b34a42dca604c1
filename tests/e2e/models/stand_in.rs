//! A model server on loopback that gives scripted answers and keeps what it was sent.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Instant;

use serde_json::{Value, json};

#[derive(Clone)]
pub enum Answer {
    /// These bytes, and then the connection is closed.
    Raw(String),
    /// These bytes, and then nothing until the client gives up.
    Stall(String),
}

impl Answer {
    pub fn new(status: u16, body: impl ToString) -> Self {
        Self::with_header(status, "server: stand-in", body)
    }

    pub fn with_header(status: u16, header: &str, body: impl ToString) -> Self {
        let body = body.to_string();
        let length = body.len();
        Self::Raw(format!(
            "HTTP/1.1 {status} X\r\n{header}\r\nconnection: close\r\ncontent-length: {length}\r\n\r\n{body}"
        ))
    }

    /// A finished reply that reads the same in both APIs: 1,000 tokens in and 200 out.
    pub fn saying(text: &str) -> Self {
        Self::new(
            200,
            json!({
                "content": [{"type": "text", "text": text}],
                "stop_reason": "end_turn",
                "choices": [{"finish_reason": "stop", "message": {"content": text, "refusal": null}}],
                "usage": {"input_tokens": 1000, "output_tokens": 200, "prompt_tokens": 1000, "completion_tokens": 200},
            }),
        )
    }
}

#[derive(Clone)]
pub struct Seen {
    /// The request line and the headers.
    pub head: Vec<String>,
    pub body: Value,
    pub at: Instant,
}

impl Seen {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.head
            .iter()
            .filter_map(|line| line.split_once(": "))
            .find(|(key, _)| key.eq_ignore_ascii_case(name))
            .map(|(_, value)| value)
    }
}

pub struct StandIn {
    /// With no `/v1`.
    pub url: String,
    seen: Arc<Mutex<Vec<Seen>>>,
}

impl StandIn {
    /// Starts a server that sends the answers in turn, and then repeats the last.
    pub fn start(answers: impl Into<Vec<Answer>>) -> Self {
        Self::start_on("127.0.0.1", answers)
    }

    pub fn start_on(address: &str, answers: impl Into<Vec<Answer>>) -> Self {
        Self::serve(address, answers.into(), |stream| stream)
    }

    /// Over TLS, with a new certificate for `name` that signs itself. That comes back as PEM.
    #[cfg(target_os = "linux")]
    pub fn start_tls(name: &str, answers: impl Into<Vec<Answer>>) -> (Self, String) {
        let made = rcgen::generate_simple_self_signed([name.to_owned()]).unwrap();
        let key = made.signing_key.serialize_der().try_into().unwrap();
        #[allow(
            deprecated,
            reason = "ring is the provider that the host is built with"
        )]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let config = rustls::ServerConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions();
        let config = config.unwrap().with_no_client_auth();
        let config = Arc::new(
            config
                .with_single_cert(vec![made.cert.der().clone()], key)
                .unwrap(),
        );
        let server = Self::serve("127.0.0.1", answers.into(), move |stream| {
            rustls::StreamOwned::new(
                rustls::ServerConnection::new(Arc::clone(&config)).unwrap(),
                stream,
            )
        });
        (
            Self {
                url: server.url.replace("http:", "https:"),
                ..server
            },
            made.cert.pem(),
        )
    }

    fn serve<S: Read + Write>(
        address: &str,
        answers: Vec<Answer>,
        wrap: impl Fn(TcpStream) -> S + Send + 'static,
    ) -> Self {
        let listener = TcpListener::bind((address, 0)).unwrap();
        let server = Self {
            url: format!("http://{}", listener.local_addr().unwrap()),
            seen: Arc::default(),
        };
        let seen = Arc::clone(&server.seen);
        thread::spawn(move || {
            for (index, stream) in listener.incoming().enumerate() {
                let mut stream = BufReader::new(wrap(stream.unwrap()));
                let mut request = read(&mut stream);
                // The stand-in plays a proxy too, and then the server behind it.
                if request
                    .head
                    .first()
                    .is_some_and(|line| line.starts_with("CONNECT"))
                {
                    seen.lock().unwrap().push(request);
                    stream
                        .get_mut()
                        .write_all(b"HTTP/1.1 200 OK\r\n\r\n")
                        .unwrap();
                    request = read(&mut stream);
                }
                seen.lock().unwrap().push(request);
                let answer = &answers[index.min(answers.len() - 1)];
                let (Answer::Raw(bytes) | Answer::Stall(bytes)) = answer;
                // The client may have hung up on purpose.
                let _ = stream.get_mut().write_all(bytes.as_bytes());
                if matches!(answer, Answer::Stall(_)) {
                    let _ = stream.read_to_end(&mut Vec::new());
                }
            }
        });
        server
    }

    pub fn seen(&self) -> Vec<Seen> {
        self.seen.lock().unwrap().clone()
    }
}

fn read(stream: &mut impl BufRead) -> Seen {
    let head = stream
        .lines()
        .map_while(Result::ok)
        .take_while(|line| !line.is_empty())
        .collect();
    let seen = Seen {
        head,
        body: Value::Null,
        at: Instant::now(),
    };
    let mut body = vec![
        0;
        seen.header("content-length")
            .map_or(0, |length| length.parse().unwrap())
    ];
    let _ = stream.read_exact(&mut body);
    Seen {
        body: serde_json::from_slice(&body).unwrap_or_default(),
        ..seen
    }
}
