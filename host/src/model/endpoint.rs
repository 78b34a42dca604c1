//! One HTTP address that takes and gives JSON: proxies, certificates, and retries within a
//! deadline.

use std::collections::BTreeMap;
use std::sync::OnceLock;
use std::thread;
use std::time::{Duration, Instant};

use serde_json::Value;
use ureq::http::{HeaderMap, Uri};
use ureq::tls::{RootCerts, TlsConfig};
use ureq::{Agent, Proxy, ProxyProtocol};

use super::http_fault::Fault;
use super::{Failure, FailureKind, complaint};
use crate::environment::variable;

const ATTEMPTS: u32 = 4;
const FIRST_PAUSE: Duration = Duration::from_millis(500);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const MAX_BODY_BYTES: u64 = 4 << 20;

pub(super) struct Endpoint {
    /// `None` if the base URL is invalid, which is reported only when a call is made.
    uri: Option<Uri>,
    headers: BTreeMap<String, String>,
    secrets: Vec<String>,
    /// The prefix of the back end's environment variables, for messages.
    vendor: &'static str,
    agent: OnceLock<Result<Agent, Failure>>,
}

impl Endpoint {
    pub(super) fn new(vendor: &'static str, base: &str, path: &str) -> Self {
        let (base, query) = base.split_at(base.find('?').unwrap_or(base.len()));
        let uri = format!("{}{path}{query}", base.trim_end_matches('/'))
            .parse::<Uri>()
            .ok();
        let uri = uri.filter(|uri| matches!(uri.scheme_str(), Some("http" | "https")));
        Self {
            uri,
            headers: BTreeMap::new(),
            secrets: Vec::new(),
            vendor,
            agent: OnceLock::new(),
        }
    }

    /// Sets a header, whose name is in lower case.
    pub(super) fn header(&mut self, name: &str, value: &str) {
        self.headers.insert(name.to_owned(), value.to_owned());
    }

    /// Adds a header that ends in a key, which nothing that comes back may then repeat.
    pub(super) fn key(&mut self, name: &str, prefix: &str, key: &str) {
        self.header(name, &format!("{prefix}{key}"));
        // Local servers are given stand-ins such as `ollama`, which are ordinary words in a reply.
        if key.len() >= 12 || (key.len() >= 8 && !key.chars().all(char::is_alphabetic)) {
            self.secrets.push(key.to_owned());
        }
    }

    pub(super) fn host(&self) -> &str {
        self.uri.as_ref().and_then(Uri::host).unwrap_or_default()
    }

    pub(super) fn without_key(&self, text: &str) -> String {
        complaint::hide(text, &self.secrets)
    }

    /// Posts `body` and returns the answer, which must have `field`.
    pub(super) fn post(
        &self,
        body: &Value,
        field: &str,
        deadline: Instant,
    ) -> Result<Value, Fault> {
        let Some(uri) = &self.uri else {
            let fix = format!(
                "set {}_BASE_URL or `base_url` to an http:// or https:// address",
                self.vendor
            );
            return Err(Fault::new(
                FailureKind::Rejected,
                format!("the base URL is not valid; {fix}"),
            ));
        };
        let agent = self.agent.get_or_init(|| agent(uri)).as_ref();
        let agent = agent.map_err(|failure| Fault::new(failure.kind, &failure.message))?;
        let body = body.to_string();
        let mut attempt = 1;
        loop {
            let fault = match self.send(agent, uri, &body, field, deadline) {
                Ok(answer) => return Ok(answer),
                Err(fault) => fault,
            };
            let pause = backoff(attempt).max(fault.retry_after.unwrap_or_default());
            let in_time = pause < deadline.saturating_duration_since(Instant::now());
            if !fault.is_worth_retrying() || attempt == ATTEMPTS || !in_time {
                return Err(fault);
            }
            thread::sleep(pause);
            attempt += 1;
        }
    }

    fn send(
        &self,
        agent: &Agent,
        uri: &Uri,
        body: &str,
        field: &str,
        end: Instant,
    ) -> Result<Value, Fault> {
        let left = end.saturating_duration_since(Instant::now());
        let mut request = agent.post(uri).config().timeout_global(Some(left)).build();
        for (name, value) in &self.headers {
            request = request.header(name, value);
        }
        let mut response = request.content_type("application/json").send(body)?;
        let bytes = response
            .body_mut()
            .with_config()
            .limit(MAX_BODY_BYTES)
            .read_to_vec()?;
        let status = response.status().as_u16();
        match serde_json::from_slice::<Value>(&bytes) {
            Ok(json) if status == 200 && json["error"].is_null() && json[field].is_array() => {
                Ok(json)
            }
            _ => {
                let fault = Fault::answered(status, &String::from_utf8_lossy(&bytes));
                Err(Fault {
                    retry_after: retry_after(response.headers()),
                    should_retry: should_retry(response.headers()),
                    ..fault
                })
            }
        }
    }

    /// Names the server by host and port only, since the rest of a URL may hold a key.
    pub(super) fn failure(&self, fault: Fault) -> Failure {
        let port = self
            .uri
            .as_ref()
            .and_then(Uri::port_u16)
            .map(|port| format!(":{port}"));
        let server = format!("{}{}", self.host(), port.unwrap_or_default());
        let said = complaint::quote(&fault.said, &self.secrets);
        let what = match fault.status {
            // Servers quote part of a wrong key.
            Some(401) => format!("{server} answered 401"),
            Some(status) => format!("{server} answered {status}: {said}"),
            None if server.is_empty() => said,
            None => format!("{server}: {said}"),
        };
        let vendor = self.vendor;
        let fix = match (fault.status, fault.retry_after) {
            (Some(401 | 403), _) => format!("; check {vendor}_API_KEY"),
            (Some(404), _) => format!("; check the model's name and {vendor}_BASE_URL"),
            (Some(..=399), _) if fault.kind == FailureKind::Rejected => {
                format!("; check {vendor}_BASE_URL")
            }
            (_, Some(pause)) => format!("; try again in {pause:.0?}"),
            _ => String::new(),
        };
        Failure::new(fault.kind, what + &fix)
    }
}

pub(crate) fn agent(uri: &Uri) -> Result<Agent, Failure> {
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::PlatformVerifier)
        .unversioned_rustls_crypto_provider(crate::crypto::provider());
    let config = Agent::config_builder()
        .http_status_as_error(false)
        // A redirect would take the key and the memory to an address that the user never named.
        .max_redirects(0)
        .proxy(proxy(uri)?)
        .timeout_connect(Some(CONNECT_TIMEOUT))
        .tls_config(tls.build())
        .user_agent(concat!("memwit/", env!("CARGO_PKG_VERSION")));
    Ok(config.build().new_agent())
}

/// Chooses the proxy by scheme, which ureq's own choice ignores, and none for a loopback address.
fn proxy(uri: &Uri) -> Result<Option<Proxy>, Failure> {
    let local = matches!(uri.host(), Some("localhost" | "127.0.0.1" | "[::1]"));
    if local || Proxy::try_from_env().is_some_and(|proxy| proxy.is_no_proxy(uri)) {
        return Ok(None);
    }
    let own = if uri.scheme_str() == Some("https") {
        "HTTPS_PROXY"
    } else {
        "HTTP_PROXY"
    };
    let mut names = [own, "ALL_PROXY"]
        .into_iter()
        .flat_map(|name| [name.to_lowercase(), name.to_owned()]);
    let Some((url, name)) = names.find_map(|name| Some((variable(&name)?, name))) else {
        return Ok(None);
    };
    match Proxy::new(&url) {
        Ok(proxy) if matches!(proxy.protocol(), ProxyProtocol::Http | ProxyProtocol::Https) => {
            Ok(Some(proxy))
        }
        _ => Err(Failure::new(
            FailureKind::Rejected,
            format!("{name} must name an http:// or https:// proxy"),
        )),
    }
}

/// Doubles each time, less up to a quarter so that processes do not retry in step.
fn backoff(attempt: u32) -> Duration {
    let jitter = fastrand::u32(..250);
    FIRST_PAUSE * (1 << (attempt - 1)) * (1000 - jitter) / 1000
}

fn should_retry(headers: &HeaderMap) -> Option<bool> {
    headers.get("x-should-retry")?.to_str().ok()?.parse().ok()
}

fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let value = headers.get("retry-after")?.to_str().ok()?.trim();
    match value.parse() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        Err(_) => (chrono::DateTime::parse_from_rfc2822(value).ok()?.to_utc() - chrono::Utc::now())
            .to_std()
            .ok(),
    }
}
