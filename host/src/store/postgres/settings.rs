//! The settings in a `postgres://` URL, under libpq's names. What the URL leaves out comes from the
//! variables that `psql` reads. No message made here quotes the URL, since any part may be a stray
//! password.

use std::collections::BTreeMap;
use std::fmt;

use percent_encoding::percent_decode_str;

use crate::environment::variable;
use crate::store::{Failure, FailureKind};

const VARIABLES: [(&str, &str); 17] = [
    ("host", "PGHOST"),
    ("hostaddr", "PGHOSTADDR"),
    ("port", "PGPORT"),
    ("dbname", "PGDATABASE"),
    ("user", "PGUSER"),
    ("options", "PGOPTIONS"),
    ("application_name", "PGAPPNAME"),
    ("connect_timeout", "PGCONNECT_TIMEOUT"),
    ("channel_binding", "PGCHANNELBINDING"),
    ("target_session_attrs", "PGTARGETSESSIONATTRS"),
    ("gssencmode", "PGGSSENCMODE"),
    ("sslmode", "PGSSLMODE"),
    ("sslrootcert", "PGSSLROOTCERT"),
    ("sslsni", "PGSSLSNI"),
    ("ssl_min_protocol_version", "PGSSLMINPROTOCOLVERSION"),
    ("require_auth", "PGREQUIREAUTH"),
    ("sslcrl", "PGSSLCRL"),
];

pub(super) struct Settings {
    pub values: BTreeMap<String, String>,
    /// Then an option's name may be a part of the password, and must not be repeated.
    pub has_password_option: bool,
}

pub(super) fn after_scheme(url: &str) -> Option<&str> {
    ["postgres://", "postgresql://"]
        .iter()
        .find_map(|scheme| url.trim().strip_prefix(scheme))
}

impl Settings {
    pub fn parse(url: &str) -> Result<Self, Failure> {
        let rest = after_scheme(url).ok_or_else(|| invalid("it must begin with postgres://"))?;
        let (place, query) = rest.split_once('?').unwrap_or((rest, ""));
        if query.contains('@') {
            return Err(invalid(
                "in a password or an option, write ? as %3F and @ as %40",
            ));
        }
        let (login, server) = place.rsplit_once('@').unwrap_or(("", place));
        let (user, password) = login.split_once(':').unwrap_or((login, ""));
        let (servers, database) = server.split_once('/').unwrap_or((server, ""));
        let (hosts, ports): (Vec<&str>, Vec<&str>) = servers.split(',').map(host_and_port).unzip();
        let named = [
            ("user", user),
            ("password", password),
            ("host", &hosts.join(",")),
            ("port", &ports.join(",")),
            ("dbname", database),
        ];
        let mut values = BTreeMap::new();
        for (name, value) in named
            .into_iter()
            .filter(|(_, value)| !value.trim_matches(',').is_empty())
        {
            values.insert(name.to_owned(), decode(value)?);
        }
        for option in query.split('&').filter(|option| !option.is_empty()) {
            match option.split_once('=') {
                // JDBC has this spelling.
                Some(("ssl", "true")) => values.insert("sslmode".into(), "require".into()),
                Some((name, value)) => values.insert(decode(name)?, decode(value)?),
                None => return Err(invalid("each option must be NAME=VALUE")),
            };
        }
        let given = VARIABLES.map(|(name, source)| (name, variable(source)));
        let password = ("password", std::env::var("PGPASSWORD").ok());
        for (name, value) in given.into_iter().chain([password]) {
            if let Some(value) = value {
                values.entry(name.to_owned()).or_insert(value);
            }
        }
        Ok(Self {
            values,
            has_password_option: query.contains("password="),
        })
    }

    pub fn take(&mut self, name: &str) -> Option<String> {
        self.values.remove(name)
    }

    /// Takes a setting that must be one of `allowed`.
    pub fn choice(
        &mut self,
        name: &str,
        allowed: &[&'static str],
    ) -> Result<Option<&'static str>, Failure> {
        let chosen = |value: String| {
            let found = allowed.iter().find(|it| it.eq_ignore_ascii_case(&value));
            found
                .copied()
                .ok_or_else(|| invalid(format!("`{name}` must be one of {}", allowed.join(", "))))
        };
        self.take(name).map(chosen).transpose()
    }
}

fn host_and_port(server: &str) -> (&str, &str) {
    let bracketed = server
        .strip_prefix('[')
        .and_then(|rest| rest.split_once(']'));
    match bracketed {
        Some((host, rest)) => (host, rest.trim_start_matches(':')),
        None => server.split_once(':').unwrap_or((server, "")),
    }
}

fn decode(value: &str) -> Result<String, Failure> {
    Ok(percent_decode_str(value)
        .decode_utf8()
        .map_err(|_| invalid("an option is not UTF-8"))?
        .into_owned())
}

pub(super) fn invalid(why: impl fmt::Display) -> Failure {
    Failure::new(
        FailureKind::Other,
        format!("the store's URL is not valid: {why}"),
    )
}
