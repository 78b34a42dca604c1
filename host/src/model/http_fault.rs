//! What went wrong with one HTTP request.

use std::time::Duration;

use serde_json::Value;

use super::{FailureKind, complaint};

/// Codes of a 429 that waiting does not cure.
const OUT_OF_CREDIT: &[&str] = &["insufficient_quota", "enforced_spend_limit_reached"];
/// Types and codes by which an error inside a 200 says that it will pass.
const PASSING: &[&str] = &[
    "overloaded",
    "rate_limit",
    "slow_down",
    "server_error",
    "api_error",
    "timeout",
];

pub(super) struct Fault {
    pub kind: FailureKind,
    pub status: Option<u16>,
    /// The server's own words, which may hold anything.
    pub said: String,
    /// The request's field that the server blames, if it says.
    pub param: String,
    pub retry_after: Option<Duration>,
    /// The server's own advice on whether to try again, if any.
    pub should_retry: Option<bool>,
}

impl Fault {
    pub(super) fn new(kind: FailureKind, said: impl Into<String>) -> Self {
        Self {
            kind,
            status: None,
            said: said.into(),
            param: String::new(),
            retry_after: None,
            should_retry: None,
        }
    }

    /// Builds the fault for an answer that is not a completion.
    pub(super) fn answered(status: u16, body: &str) -> Self {
        let json: Value = serde_json::from_str(body).unwrap_or_default();
        let error = &json["error"];
        let message = [&error["message"], error, &json["message"]]
            .into_iter()
            .find_map(Value::as_str);
        let said = message.unwrap_or(body);
        let codes = [
            &error["type"],
            &error["code"],
            &error["details"]["error_code"],
        ];
        let codes = codes
            .map(|code| code.as_str().unwrap_or_default())
            .join(" ");
        let coded = |known: &[&str]| known.iter().any(|code| codes.contains(code));
        // Gateways that have already sent their 200 put the real status in the body.
        let meant = error["code"]
            .as_u64()
            .filter(|_| status == 200)
            .unwrap_or(status.into());

        let kind = match meant {
            _ if coded(OUT_OF_CREDIT) => FailureKind::Rejected,
            413 => FailureKind::TooLong,
            _ if complaint::says_too_long(&format!("{codes} {said}")) => FailureKind::TooLong,
            408 | 409 | 429 | 500.. => FailureKind::Unavailable,
            200 if coded(PASSING) => FailureKind::Unavailable,
            200 if !error.is_null() => FailureKind::Other,
            _ => FailureKind::Rejected,
        };
        let said = match status {
            200 if error.is_null() => format!("not a completion: {said}"),
            300..400 => "a redirect, which is not followed".to_owned(),
            _ => said.to_owned(),
        };
        let param = error["param"].as_str().unwrap_or_default().to_owned();
        Self {
            status: Some(status),
            param,
            ..Self::new(kind, said)
        }
    }

    pub(super) fn is_worth_retrying(&self) -> bool {
        self.should_retry
            .unwrap_or(self.kind == FailureKind::Unavailable)
    }

    pub(super) fn objects_to(&self, field: &str) -> bool {
        let invalid = self.kind == FailureKind::Rejected && matches!(self.status, Some(400 | 422));
        invalid && (self.param == field || self.said.contains(field))
    }
}

impl From<ureq::Error> for Fault {
    fn from(error: ureq::Error) -> Self {
        use ureq::{Error, Timeout};

        let distrusted = |error: &dyn std::fmt::Display| {
            let fix = "check the address, or add its certificate authority to the system's";
            Self::new(
                FailureKind::Rejected,
                format!("TLS failed ({error}); {fix}"),
            )
        };
        match error {
            Error::Timeout(Timeout::Connect) => {
                Self::new(FailureKind::Unavailable, "cannot connect in time")
            }
            Error::Timeout(_) => {
                Self::new(FailureKind::Timeout, "the model did not answer in time")
            }
            Error::BodyExceedsLimit(limit) => Self::new(
                FailureKind::Other,
                format!("the answer is over {limit} bytes"),
            ),
            Error::Http(_) | Error::BadUri(_) => Self::new(
                FailureKind::Rejected,
                "the key, a header or the base URL holds a character that HTTP forbids",
            ),
            Error::Rustls(error) => distrusted(&error),
            Error::Io(error)
                if error
                    .get_ref()
                    .is_some_and(|inner| inner.is::<rustls::Error>()) =>
            {
                distrusted(&error)
            }
            error => Self::new(
                FailureKind::Unavailable,
                format!("the connection failed ({error}); check that the server is running"),
            ),
        }
    }
}
