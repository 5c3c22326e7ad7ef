//! How a pass ends, and what that means for the next one.

use std::{fmt, time::Duration};

use crate::Next;

pub type Outcome = Result<Progress, Failure>;

/// A condition's reason and message. The message holds no timestamp, attempt count or secret:
/// a message that differs on every pass costs a write on every pass.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cause {
    /// One UpperCamelCase word.
    pub reason: &'static str,
    pub message: String,
}

impl Cause {
    pub fn new(reason: &'static str, message: impl Into<String>) -> Self {
        let message = message.into();
        Self { reason, message }
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}: {}", self.reason, self.message)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Progress {
    Done,
    /// Done, but with something to do after this long, if that is sooner than the resync.
    DoneFor(Duration),
    /// Nothing is wrong yet. Without `poll`, only a change or the resync runs the next pass.
    Waiting {
        cause: Cause,
        poll: Option<Duration>,
    },
}

impl Progress {
    /// Waits for something that the pass has read to change.
    pub fn waiting(reason: &'static str, message: impl Into<String>) -> Self {
        let cause = Cause::new(reason, message);
        Self::Waiting { cause, poll: None }
    }

    /// Waits for something that no watch reports.
    pub fn polling(every: Duration, reason: &'static str, message: impl Into<String>) -> Self {
        Self::Waiting {
            cause: Cause::new(reason, message),
            poll: Some(every),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Failure {
    /// May pass by itself. Without `after`, the object's own exponential backoff applies.
    #[error("{cause}")]
    Retry {
        cause: Cause,
        after: Option<Duration>,
    },
    /// Needs a person. Only a change or the resync runs the next pass.
    #[error("{0}")]
    Stalled(Cause),
    /// Another writer got there first. The pass runs again and the conditions stay as they are.
    #[error("an object changed while it was being written")]
    Raced,
}

impl Failure {
    pub fn retry(reason: &'static str, message: impl Into<String>) -> Self {
        let cause = Cause::new(reason, message);
        Self::Retry { cause, after: None }
    }

    pub fn stalled(reason: &'static str, message: impl Into<String>) -> Self {
        Self::Stalled(Cause::new(reason, message))
    }

    /// A lost race has none.
    pub fn cause(&self) -> Option<&Cause> {
        match self {
            Self::Retry { cause, .. } | Self::Stalled(cause) => Some(cause),
            Self::Raced => None,
        }
    }
}

impl From<kube::Error> for Failure {
    fn from(error: kube::Error) -> Self {
        match error {
            kube::Error::Api(status) if status.code == 409 => Self::Raced,
            kube::Error::Api(status) if status.is_invalid() => {
                Self::stalled("Rejected", status.message)
            }
            kube::Error::Api(status) => Self::retry("KubernetesError", status.message),
            other => Self::retry("KubernetesError", other.to_string()),
        }
    }
}

impl From<serde_json::Error> for Failure {
    fn from(error: serde_json::Error) -> Self {
        Self::retry("InternalError", error.to_string())
    }
}

impl From<&Outcome> for Next {
    fn from(outcome: &Outcome) -> Self {
        match outcome {
            Ok(Progress::Done | Progress::Waiting { poll: None, .. })
            | Err(Failure::Stalled(_)) => Self::Resync,
            Ok(Progress::DoneFor(delay)) => Self::Within(*delay),
            Ok(Progress::Waiting {
                poll: Some(delay), ..
            })
            | Err(Failure::Retry {
                after: Some(delay), ..
            }) => Self::After(*delay),
            Err(Failure::Retry { after: None, .. } | Failure::Raced) => Self::Backoff,
        }
    }
}
