//! A `postgres://` URL. No message made here quotes it, since any part may be a stray password.

use std::fmt;
use std::time::Duration;

use percent_encoding::percent_decode_str;
use tokio_postgres::Config;
use tokio_postgres::config::{Host, SslMode};

use super::tls::Trust;
use crate::environment::variable;
use crate::store::{Failure, FailureKind};

const DEFAULT_WORKSPACE: &str = "default";
const MAX_WORKSPACE_BYTES: usize = 200;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

pub(super) struct Address {
    pub config: Config,
    pub trust: Trust,
    pub workspace: String,
}

pub(super) fn after_scheme(url: &str) -> Option<&str> {
    ["postgres://", "postgresql://"]
        .iter()
        .find_map(|scheme| url.trim().strip_prefix(scheme))
}

impl Address {
    pub(super) fn parse(url: &str) -> Result<Self, Failure> {
        let rest = after_scheme(url).ok_or_else(|| invalid("it must begin with postgres://"))?;
        let (place, query) = rest.split_once('?').unwrap_or((rest, ""));
        if query.contains('@') {
            return Err(invalid(
                "in a password or an option, write ? as %3F and @ as %40",
            ));
        }
        // The driver ends the password at the first `@`, and would take the rest for a host.
        let place = match place.rsplit_once('@') {
            Some((login, server)) => format!("{}@{server}", login.replace('@', "%40")),
            None => place.to_owned(),
        };

        let mut workspace = None;
        let mut mode = variable("PGSSLMODE");
        let mut roots = variable("PGSSLROOTCERT");
        let mut for_driver = Vec::new();
        for option in query.split('&').filter(|option| !option.is_empty()) {
            match option
                .split_once('=')
                .ok_or_else(|| invalid("each option must be NAME=VALUE"))?
            {
                ("workspace", value) => workspace = Some(decode(value)?),
                ("sslmode", value) => mode = Some(decode(value)?),
                ("sslrootcert", value) => roots = Some(decode(value)?),
                _ => for_driver.push(option),
            }
        }
        let parsed = format!("postgres://{place}?{}", for_driver.join("&")).parse::<Config>();
        let mut config = parsed.map_err(|error| match std::error::Error::source(&error) {
            // These name an option, and never its value.
            Some(cause) if !query.contains("password=") => invalid(cause),
            _ => invalid("an option is wrong; in a password, write & as %26"),
        })?;
        fill_in(&mut config)?;

        let (ssl_mode, trust) = security(mode.as_deref(), roots)?;
        config.ssl_mode(ssl_mode);
        let workspace = workspace.unwrap_or_else(|| DEFAULT_WORKSPACE.to_owned());
        if !(1..=MAX_WORKSPACE_BYTES).contains(&workspace.len())
            || workspace.contains(char::is_control)
        {
            return Err(invalid(
                "`workspace` must be 1 to 200 bytes with no control character",
            ));
        }
        Ok(Self {
            config,
            trust,
            workspace,
        })
    }

    /// Gives how long connecting may take in all: the driver's own limit is per host, and ends
    /// before TLS.
    pub(super) fn connect_limit(&self) -> Duration {
        let hosts = self.config.get_hosts().len() as u32;
        self.config
            .get_connect_timeout()
            .unwrap_or(&CONNECT_TIMEOUT)
            .saturating_mul(hosts.max(1))
    }
}

/// What the URL leaves out comes from the variables that `psql` reads.
fn fill_in(config: &mut Config) -> Result<(), Failure> {
    if config.get_hosts().is_empty() && config.get_hostaddrs().is_empty() {
        return Err(invalid(
            "it names no host; for a socket, add ?host=/var/run/postgresql",
        ));
    }
    if let (None, Some(user)) = (config.get_user(), variable("PGUSER")) {
        config.user(user);
    }
    if let (None, Ok(password)) = (config.get_password(), std::env::var("PGPASSWORD")) {
        config.password(password);
    }
    if config.get_application_name().is_none() {
        config.application_name("memwit");
    }
    if config.get_connect_timeout().is_none() {
        config.connect_timeout(CONNECT_TIMEOUT);
    }
    Ok(())
}

/// The modes mean what they mean to `psql`, so that a provider's URL works as given.
fn security(mode: Option<&str>, roots: Option<String>) -> Result<(SslMode, Trust), Failure> {
    let system = roots.as_deref() == Some("system");
    let file = roots.filter(|_| !system).map(Into::into);
    Ok(match (mode, file) {
        (Some("disable"), _) => (SslMode::Disable, Trust::Anyone),
        (Some("verify-full"), file) => (SslMode::Require, Trust::Named(file)),
        (_, _) if system => (SslMode::Require, Trust::Named(None)),
        (Some("verify-ca" | "require"), Some(file)) => (SslMode::Require, Trust::SignedBy(file)),
        (Some("verify-ca"), None) => {
            return Err(invalid("sslmode=verify-ca needs sslrootcert=FILE"));
        }
        (Some("require"), None) => (SslMode::Require, Trust::Anyone),
        (None | Some("prefer" | "allow"), file) => {
            (SslMode::Prefer, file.map_or(Trust::Anyone, Trust::SignedBy))
        }
        _ => {
            return Err(invalid(
                "`sslmode` must be disable, prefer, require, verify-ca or verify-full",
            ));
        }
    })
}

fn decode(value: &str) -> Result<String, Failure> {
    Ok(percent_decode_str(value)
        .decode_utf8()
        .map_err(|_| invalid("an option is not UTF-8"))?
        .into_owned())
}

fn invalid(why: impl fmt::Display) -> Failure {
    Failure::new(
        FailureKind::Other,
        format!("the store's URL is not valid: {why}"),
    )
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let host = match self.config.get_hosts().first() {
            Some(Host::Tcp(name)) if name.contains(':') => format!("[{name}]"),
            Some(Host::Tcp(name)) => name.clone(),
            #[cfg(unix)]
            Some(Host::Unix(folder)) => folder.display().to_string().replace('/', "%2F"),
            None => self
                .config
                .get_hostaddrs()
                .first()
                .map(ToString::to_string)
                .unwrap_or_default(),
        };
        let user = self
            .config
            .get_user()
            .map(|user| format!("{user}@"))
            .unwrap_or_default();
        let port = self.config.get_ports().first().unwrap_or(&5432);
        let database = self.config.get_dbname().unwrap_or_default();
        write!(
            f,
            "postgres://{user}{host}:{port}/{database}?workspace={}",
            self.workspace
        )
    }
}
