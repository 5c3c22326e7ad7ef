//! Conditions, and saving them.

mod events;
mod report;
mod warnings;
mod writer;

use std::fmt::Debug;

pub(crate) use events::EventSink;
pub use events::Events;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Condition;
use kube::core::object::HasStatus;
pub use report::{Report, now};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
pub use warnings::Warnings;
pub use writer::StatusWriter;

use crate::Namespaced;

pub type ConditionType = &'static str;

const READY: ConditionType = "Ready";
const RECONCILING: ConditionType = "Reconciling";
const STALLED: ConditionType = "Stalled";
const PAUSED: ConditionType = "Paused";

/// What the operator last observed.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Summary {
    /// The `metadata.generation` that this status describes; -1 until the operator has seen it.
    pub observed_generation: i64,
    /// `Ready` says whether the object works and, if not, why.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schemars(extend("x-kubernetes-list-type" = "map", "x-kubernetes-list-map-keys" = ["type"]))]
    pub conditions: Vec<Condition>,
}

impl Default for Summary {
    fn default() -> Self {
        Self {
            observed_generation: -1,
            conditions: Vec::new(),
        }
    }
}

impl Summary {
    pub fn condition(&self, type_: &str) -> Option<&Condition> {
        self.conditions.iter().find(|found| found.type_ == type_)
    }

    pub fn is_true(&self, type_: &str) -> bool {
        self.condition(type_)
            .is_some_and(|condition| condition.status == "True")
    }

    pub fn ready(&self) -> Option<&Condition> {
        self.condition(READY)
    }
}

/// Makes a status struct with a `#[serde(flatten)] summary: Summary` field usable by core.
#[macro_export]
macro_rules! has_summary {
    ($($status:ty),+) => {$(
        impl AsRef<$crate::Summary> for $status {
            fn as_ref(&self) -> &$crate::Summary {
                &self.summary
            }
        }

        impl AsMut<$crate::Summary> for $status {
            fn as_mut(&mut self) -> &mut $crate::Summary {
                &mut self.summary
            }
        }
    )+};
}

impl AsRef<Summary> for Summary {
    fn as_ref(&self) -> &Summary {
        self
    }
}

impl AsMut<Summary> for Summary {
    fn as_mut(&mut self) -> &mut Summary {
        self
    }
}

/// A custom resource whose status is a [`Summary`] or, through [`has_summary!`], holds one.
pub trait Reported:
    Namespaced
    + HasStatus<
        Status: AsRef<Summary>
                    + AsMut<Summary>
                    + Clone
                    + Debug
                    + Default
                    + PartialEq
                    + Serialize
                    + Send
                    + Sync,
    >
{
    fn summary(&self) -> Option<&Summary> {
        self.status().map(AsRef::as_ref)
    }

    /// Whether `Ready` is true of the present spec.
    fn is_ready(&self) -> bool {
        self.summary().is_some_and(|summary| {
            Some(summary.observed_generation) == self.meta().generation && summary.is_true(READY)
        })
    }
}

impl<K> Reported for K
where
    K: Namespaced + HasStatus,
    K::Status: AsRef<Summary> + AsMut<Summary>,
    K::Status: Clone + Debug + Default + PartialEq + Serialize + Send + Sync,
{
}
