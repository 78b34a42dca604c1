//! Why a request to the database failed, and what a person can do about it.

use std::error::Error;

use tokio_postgres::error::{DbError, Severity, SqlState};

use super::address::Address;
use crate::store::{Failure, FailureKind};

pub(super) enum Trouble {
    Driver(tokio_postgres::Error),
    Silent,
    /// The transaction that held the locks has ended.
    Unlocked,
    /// An error found on the client's side. The session, if there is one, is sound.
    Local(String),
}

impl From<tokio_postgres::Error> for Trouble {
    fn from(error: tokio_postgres::Error) -> Self {
        Self::Driver(error)
    }
}

impl Trouble {
    fn answer(&self) -> Option<&DbError> {
        if let Self::Driver(error) = self {
            error.as_db_error()
        } else {
            None
        }
    }

    pub(super) fn is(&self, state: &SqlState) -> bool {
        self.answer().is_some_and(|answer| answer.code() == state)
    }

    pub(super) fn ends_session(&self) -> bool {
        let survivable = self
            .answer()
            .is_some_and(|answer| answer.parsed_severity() == Some(Severity::Error));
        !survivable && !matches!(self, Self::Local(_))
    }

    /// `what` is followed by the address, as in "cannot connect to".
    pub(super) fn failure(&self, what: &str, address: &Address) -> Failure {
        let (kind, fix) = match self.answer().map(|answer| answer.code().code()) {
            Some("28P01" | "28000") => (FailureKind::Denied, "; check the user and the password"),
            Some("42501") => (
                FailureKind::Denied,
                "; grant the role access to the schema `memwit`",
            ),
            Some("25006") => (
                FailureKind::Denied,
                "; connect to a server that takes writes",
            ),
            Some("53100") => (FailureKind::NoSpace, "; free some space on the server"),
            Some("3D000") => (FailureKind::Other, "; make it with `createdb`"),
            None if self.ends_session() => (
                FailureKind::Other,
                "; check the server and the URL, then try again",
            ),
            _ => (FailureKind::Other, ""),
        };
        Failure::new(kind, format!("{what} {address}: {}{fix}", self.cause()))
    }

    fn cause(&self) -> String {
        match (self, self.answer()) {
            // Not its detail, which may quote stored text.
            (_, Some(answer)) => answer.message().to_owned(),
            (Self::Driver(error), _) => match error.source() {
                Some(source) => format!("{error}: {source}"),
                None => error.to_string(),
            },
            (Self::Silent, _) => "the server did not answer in time".to_owned(),
            (Self::Unlocked, _) => "the transaction that held the locks has ended".to_owned(),
            (Self::Local(why), _) => why.clone(),
        }
    }
}
