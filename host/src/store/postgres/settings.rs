//! The settings in a `postgres://` URL, under libpq's names. What the URL leaves out comes from the
//! variables that `psql` reads. No message made here quotes the URL, since any part may be a stray
//! password.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fmt, fs};

use percent_encoding::percent_decode_str;

use crate::environment::variable;
use crate::store::{Failure, FailureKind};

const VARIABLES: [(&str, &str); 18] = [
    ("host", "PGHOST"),
    ("hostaddr", "PGHOSTADDR"),
    ("port", "PGPORT"),
    ("dbname", "PGDATABASE"),
    ("user", "PGUSER"),
    ("passfile", "PGPASSFILE"),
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

    /// Fills in a missing password from libpq's password file, if that has one for the hosts.
    pub fn take_password_file(&mut self) {
        let named = self.take("passfile").map(PathBuf::from);
        if self.values.get("password").is_some_and(|it| !it.is_empty()) {
            return;
        }
        let file = named.or_else(|| libpq_file(".pgpass", "pgpass.conf"));
        if let Some(password) = file.and_then(|file| self.password_in(&read_private(&file)?)) {
            self.values.insert("password".into(), password);
        }
    }

    /// The driver sends one password to all hosts, so it must be every host's own.
    fn password_in(&self, lines: &str) -> Option<String> {
        let setting = |name| self.values.get(name).cloned();
        let user = setting("user").or_else(|| variable("USER").or(variable("USERNAME")));
        let user = user.unwrap_or_default();
        let database = setting("dbname").unwrap_or_else(|| user.clone());
        let hosts = setting("host").or_else(|| setting("hostaddr"))?;
        let ports = setting("port").unwrap_or_default();
        let servers = hosts.split(',').zip(ports.split(',').cycle());
        let mut passwords = servers.map(|(host, port)| {
            let port = if port.is_empty() { "5432" } else { port };
            let is_socket = host.starts_with('/');
            lines.lines().find_map(|line| {
                let [at_host, at_port, at_database, at_user, password, ..] = &fields(line)[..]
                else {
                    return None;
                };
                let fits = |field: &str, value: &str| field == "*" || field == value;
                let is_ours = (fits(at_host, host) || is_socket && at_host == "localhost")
                    && fits(at_port, port)
                    && fits(at_database, &database)
                    && fits(at_user, &user);
                is_ours.then(|| password.clone())
            })
        });
        let first = passwords.next()??;
        passwords
            .all(|other| other.as_ref() == Some(&first))
            .then_some(first)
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

/// Builds a path in the folder where libpq looks for a user's files.
pub(super) fn libpq_file(in_home: &str, on_windows: &str) -> Option<PathBuf> {
    let folders = directories::BaseDirs::new()?;
    Some(if cfg!(windows) {
        folders.config_dir().join("postgresql").join(on_windows)
    } else {
        folders.home_dir().join(in_home)
    })
}

/// Like libpq, passes over a file that is open to other users.
fn read_private(file: &Path) -> Option<String> {
    let metadata = fs::metadata(file).ok()?;
    #[cfg(unix)]
    if std::os::unix::fs::MetadataExt::mode(&metadata) & 0o077 != 0 {
        return None;
    }
    let bytes = metadata.is_file().then(|| fs::read(file).ok())??;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}

/// Splits a line of the password file at each `:` that no `\` escapes.
fn fields(line: &str) -> Vec<String> {
    let (mut fields, mut field) = (Vec::new(), String::new());
    let mut characters = line.chars();
    while let Some(character) = characters.next() {
        match character {
            ':' => fields.push(std::mem::take(&mut field)),
            '\\' => field.push(characters.next().unwrap_or('\\')),
            other => field.push(other),
        }
    }
    fields.push(field);
    fields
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_line_that_fits_gives_the_password() {
        let lines = "\
            #db:5432:shop:ann:comment\n\
            db:5432:shop:ann\n\
            db:5432:shop:ann:a\\:b\\\\c\r\n\
            db:6000:*:ann:other port\n\
            db:*:bob:bob:own database\n\
            localhost:*:*:*:socket\n\
            \\:\\:1:*:*:*:six\n\
            *:*:shop:ann:any host";
        for (settings, password) in [
            ("host=db user=ann dbname=shop", Some(r"a:b\c")),
            ("host=db port=6000 user=ann dbname=shop", Some("other port")),
            ("host=web user=ann dbname=shop", Some("any host")),
            ("host=web,db port=1,6000 user=ann", None),
            ("host=web,app user=ann dbname=shop", Some("any host")),
            ("host=db user=bob", Some("own database")),
            ("host=/run/postgresql user=eve", Some("socket")),
            ("hostaddr=::1 user=eve", Some("six")),
            ("host=db user=eve dbname=shop", None),
        ] {
            let pairs = settings.split(' ').filter_map(|pair| pair.split_once('='));
            let given = Settings {
                values: pairs.map(|(k, v)| (k.into(), v.into())).collect(),
                has_password_option: false,
            };
            assert_eq!(given.password_in(lines).as_deref(), password, "{settings}");
        }
    }
}
