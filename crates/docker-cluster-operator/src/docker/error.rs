//! The engine's errors, as conditions show them.

use operator_core::Failure;

pub const HAPROXY_FAILED: &str = "HAProxyFailed";

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("{message}")]
    Refused { status: u16, message: String },
    #[error("cannot reach the Docker engine: {0}")]
    Unreachable(String),
    /// What a program in a container printed before it failed.
    #[error("{0}")]
    Program(String),
    #[error("this replica is not the leader")]
    NotLeader,
}

impl Error {
    pub fn has_status(&self, wanted: u16) -> bool {
        matches!(self, Self::Refused { status, .. } if *status == wanted)
    }

    /// Whether the network lets nobody choose an address. Nothing but this refusal reveals it.
    pub fn forbids_pinning(&self) -> bool {
        let message = self.to_string().to_lowercase();
        message.contains("user specified ip address is supported")
    }
}

impl From<bollard::errors::Error> for Error {
    fn from(error: bollard::errors::Error) -> Self {
        use bollard::errors::Error::{DockerResponseServerError, DockerStreamError};
        let (status, message) = match error {
            DockerResponseServerError {
                status_code,
                message,
            } => (status_code, message),
            DockerStreamError { error } => (500, error),
            other => return Self::Unreachable(anyhow::Error::new(other).root_cause().to_string()),
        };
        Self::Refused { status, message }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let reason = match error {
            Error::NotLeader => return Self::Raced,
            Error::Refused { .. } => "DockerError",
            Error::Unreachable(_) => "DockerUnavailable",
            Error::Program(_) => HAPROXY_FAILED,
        };
        Self::retry(reason, without_ids(&error.to_string()))
    }
}

/// Turns "no such thing" into `None`.
pub fn found<T>(result: Result<T, impl Into<Error>>) -> Result<Option<T>, Error> {
    match result.map_err(Into::into) {
        Err(error) if error.has_status(404) => Ok(None),
        other => other.map(Some),
    }
}

/// Each attempt has a new container, and its ID in the message would cost a write each time.
fn without_ids(message: &str) -> String {
    let mut text = String::new();
    for piece in message.split_inclusive(|c: char| !c.is_ascii_hexdigit()) {
        let rest = piece.trim_start_matches(|c: char| c.is_ascii_hexdigit());
        if piece.len() - rest.len() == 64 && !text.ends_with("sha256:") {
            text.extend(["<id>", rest]);
        } else {
            text.push_str(piece);
        }
    }
    text
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(testkit::seeded(128))]

        #[test]
        fn only_container_ids_are_hidden(id in "[0-9a-f]{64}", text in "\\PC{0,40}") {
            let digest = format!("{text} sha256:{id}");
            prop_assert_eq!(without_ids(&digest), digest);
            prop_assert_eq!(without_ids(&format!("{text} /{id}/")), format!("{text} /<id>/"));
        }
    }
}
