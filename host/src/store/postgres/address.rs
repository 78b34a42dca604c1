//! Where and how to connect. A setting means what it means to `psql`, or is refused by name.

use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

use tokio_postgres::Config;
use tokio_postgres::config::{Host, SslMode};

use super::settings::{Settings, invalid, libpq_file};
use super::tls::{Tls, Trust};
use crate::store::Failure;

const DEFAULT_WORKSPACE: &str = "default";
const MAX_WORKSPACE_BYTES: usize = 200;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

pub(super) struct Address {
    pub config: Config,
    pub tls: Tls,
    pub workspace: String,
}

impl Address {
    pub(super) fn parse(url: &str) -> Result<Self, Failure> {
        let mut settings = Settings::parse(url)?;
        let workspace = settings.take("workspace");
        settings.take_password_file();
        let (ssl_mode, tls) = security(&mut settings)?;
        let mut config = for_driver(settings)?;
        // A socket has no TLS, whatever the mode.
        let is_socket = |host: &Host| !matches!(host, Host::Tcp(_));
        let is_local =
            config.get_hostaddrs().is_empty() && config.get_hosts().iter().all(is_socket);
        config.ssl_mode(if is_local { SslMode::Disable } else { ssl_mode });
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
            tls,
            workspace,
        })
    }

    /// How long connecting may take in all: the driver's own limit is per host, and ends before
    /// TLS.
    pub(super) fn connect_limit(&self) -> Duration {
        let hosts = self.config.get_hosts().len() as u32;
        self.config
            .get_connect_timeout()
            .unwrap_or(&CONNECT_TIMEOUT)
            .saturating_mul(hosts.max(1))
    }
}

/// Puts the settings that are left into the driver's terms.
fn for_driver(mut settings: Settings) -> Result<Config, Failure> {
    // memwit always speaks UTF-8, no server compresses any more, and GSSAPI is never tried.
    settings.take("client_encoding");
    settings.take("sslcompression");
    settings.choice("gssencmode", &["disable", "prefer"])?;
    let attributes = settings.choice(
        "target_session_attrs",
        &["any", "read-write", "read-only", "primary"],
    )?;
    let fallback = settings.take("fallback_application_name");
    let retries = settings.take("keepalives_count");

    let values = &mut settings.values;
    values.extend(attributes.map(|it| {
        (
            "target_session_attrs".into(),
            it.replace("primary", "read-write"),
        )
    }));
    values.extend(retries.map(|count| ("keepalives_retries".into(), count)));

    values
        .entry("application_name".into())
        .or_insert(fallback.unwrap_or_else(|| "memwit".into()));
    if !values.contains_key("host") && !values.contains_key("hostaddr") {
        return Err(invalid(
            "it names no host; for a socket, add ?host=/var/run/postgresql",
        ));
    }
    let pair = |(name, value): (&String, &String)| {
        let name = name.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        format!(
            "{name}='{}' ",
            value.replace('\\', "\\\\").replace('\'', "\\'")
        )
    };
    let parsed = values
        .iter()
        .map(pair)
        .collect::<String>()
        .parse::<Config>();
    let mut config = parsed.map_err(|error| match std::error::Error::source(&error) {
        // These errors name an option, and never its value.
        Some(cause) if !settings.has_password_option => invalid(cause),
        _ => invalid("an option is wrong; in a password, write & as %26"),
    })?;
    if config.get_connect_timeout().is_none() {
        config.connect_timeout(CONNECT_TIMEOUT);
    }
    Ok(config)
}

fn security(settings: &mut Settings) -> Result<(SslMode, Tls), Failure> {
    let modes = [
        "disable",
        "allow",
        "prefer",
        "require",
        "verify-ca",
        "verify-full",
    ];
    let mode = settings.choice("sslmode", &modes)?.unwrap_or("prefer");
    let roots = settings.take("sslrootcert");
    let is_system = roots.as_deref() == Some("system");
    let named = roots.filter(|_| !is_system).map(PathBuf::from);
    let file = named
        .clone()
        .or_else(|| usual_roots().filter(|_| !is_system));
    let (ssl_mode, trust) = match (mode, file) {
        ("disable", _) => (SslMode::Disable, Trust::Anyone),
        ("verify-full", file) => (SslMode::Require, Trust::Named(file)),
        (_, _) if is_system => (SslMode::Require, Trust::Named(None)),
        ("verify-ca" | "require", Some(file)) => (SslMode::Require, Trust::SignedBy(file)),
        ("verify-ca", None) => return Err(invalid("sslmode=verify-ca needs sslrootcert=FILE")),
        ("require", None) => (SslMode::Require, Trust::Anyone),
        _ => (
            SslMode::Prefer,
            named.map_or(Trust::Anyone, Trust::SignedBy),
        ),
    };
    let versions = ["TLSv1", "TLSv1.1", "TLSv1.2", "TLSv1.3"];
    let tls = Tls {
        trust,
        names_host: settings.choice("sslsni", &["0", "1"])? != Some("0"),
        needs_1_3: settings.choice("ssl_min_protocol_version", &versions)? == Some("TLSv1.3"),
    };
    Ok((ssl_mode, tls))
}

/// Finds the root certificates that libpq reads when no file is named, if the user has them.
fn usual_roots() -> Option<PathBuf> {
    libpq_file(".postgresql/root.crt", "root.crt").filter(|file| file.exists())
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
