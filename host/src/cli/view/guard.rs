//! Who may ask: only the page that was opened from the printed address.

use hyper::Method;
use hyper::http::request::Parts;
use sha2::{Digest, Sha256};
use uuid::Uuid;

/// The token is the first part of every path. A cookie would also be sent to other ports.
pub struct Guard {
    token: String,
}

impl Guard {
    pub fn random() -> Self {
        let token = Uuid::new_v4().simple().to_string();
        Self { token }
    }

    pub fn token(&self) -> &str {
        &self.token
    }

    /// Returns what follows the token in the request's path, or the reason for refusing it.
    pub fn admit<'r>(&self, request: &'r Parts) -> Result<&'r str, &'static str> {
        let host = header(request, "Host")
            .filter(|host| is_loopback(host))
            .ok_or("the viewer answers only as 127.0.0.1 or localhost")?;
        let is_own = match header(request, "Origin") {
            Some(origin) => origin.strip_prefix("http://") == Some(host),
            None => request.method == Method::GET,
        };
        if !is_own {
            return Err("the viewer answers only its own page");
        }
        let path = request.uri.path().strip_prefix('/').unwrap_or_default();
        let (token, rest) = path.split_at(path.find('/').unwrap_or(path.len()));
        // Digests are compared, so that the time taken says nothing of the token.
        if Sha256::digest(token) != Sha256::digest(&self.token) {
            return Err("open the whole address that `memwit view` printed; each run has its own");
        }
        Ok(rest)
    }
}

/// Any other name may be an outside site's that was made to point here. The port is free, since a
/// tunnel may change it.
fn is_loopback(host: &str) -> bool {
    let (name, port) = host.split_once(':').unwrap_or((host, "80"));
    matches!(name, "127.0.0.1" | "localhost") && port.parse::<u16>().is_ok()
}

fn header<'r>(request: &'r Parts, name: &str) -> Option<&'r str> {
    request.headers.get(name)?.to_str().ok()
}
