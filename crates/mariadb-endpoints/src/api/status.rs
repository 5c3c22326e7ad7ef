//! What the operator reports. After a restart it is also what the operator remembers.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use operator_core::{LocalRef, Summary};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::PodSelector;

/// Where traffic goes, and why.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SetStatus {
    #[serde(flatten)]
    pub summary: Summary,
    /// The pod that takes writes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub writer: Option<String>,
    /// How many pods take reads.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub readers: Option<u32>,
    /// Every server, by name.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub members: Vec<MemberStatus>,
    /// The pod that is the writer, or last was.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_writer: Option<String>,
    /// When that pod stopped being a primary, if no other has taken over.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub primary_lost_at: Option<Time>,
    /// With `mariaDBRef`, the pod that the MariaDB's status names as its primary.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub declared_primary: Option<String>,
    /// Where the members come from. After an edit that finds no pods, it is what the spec said before.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub origin: Option<Origin>,
}

operator_core::has_summary!(SetStatus);

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
pub struct Origin {
    /// As in the spec.
    #[serde(rename = "mariaDBRef", skip_serializing_if = "Option::is_none")]
    pub mariadb_ref: Option<LocalRef>,
    /// As in the spec.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub selector: Option<PodSelector>,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct MemberStatus {
    /// The pod's name.
    pub name: String,
    /// The pod's UID. What is known of a pod does not pass to its namesake.
    pub uid: String,
    /// What the server was last seen to be.
    pub role: Role,
    /// The Services that send it new connections.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub serves: Vec<Traffic>,
    /// How a reader's lag compares with `maxLag`. The figure is in the metrics.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lag: Option<LagBand>,
    /// Why it is out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<Exclusion>,
    /// The reason in words.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
    /// Why it cannot be probed. Meanwhile it keeps its last role and health.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub probe_error: Option<ProbeError>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
pub enum Role {
    Primary,
    Replica,
    Galera,
    GaleraReadOnly,
    Unknown,
}

impl Role {
    pub fn is_galera(self) -> bool {
        matches!(self, Self::Galera | Self::GaleraReadOnly)
    }

    pub fn reads(self) -> bool {
        self == Self::Replica || self.is_galera()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize, Serialize, JsonSchema)]
pub enum Traffic {
    Read,
    Write,
}

impl Traffic {
    pub const ALL: [Self; 2] = [Self::Read, Self::Write];

    pub fn suffix(self) -> &'static str {
        match self {
            Self::Read => "read",
            Self::Write => "write",
        }
    }

    pub fn service_of(self, set: &str) -> String {
        format!("{set}-{}", self.suffix())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
pub enum LagBand {
    WithinLimit,
    OverLimit,
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
pub enum Exclusion {
    Unreachable,
    NotReplicating,
    ReplicationStopped,
    Disconnected,
    Delayed,
    Lagging,
    CatchingUp,
    NotSynced,
    ForeignCluster,
    RoleUnknown,
    NoAddress,
    NotReady,
    Terminating,
    Cordoned,
    MultipleWriters,
    PromotionUnconfirmed,
}

impl Exclusion {
    pub fn message(self) -> &'static str {
        match self {
            Self::Unreachable => "does not answer, while other servers do",
            Self::NotReplicating => "is read-only and replicates from nothing",
            Self::ReplicationStopped => {
                "a replication thread has stopped; see SHOW ALL SLAVES STATUS"
            }
            Self::Disconnected => "cannot connect to the server that it replicates from",
            Self::Delayed => "its MASTER_DELAY is longer than maxLag",
            Self::Lagging => "is more than maxLag behind",
            Self::CatchingUp => "has not yet been seen to be within maxLag",
            Self::NotSynced => "is not a synced member of a Galera primary component",
            Self::ForeignCluster => "is not in the same Galera cluster as most of the others",
            Self::RoleUnknown => "its role is not known yet",
            Self::NoAddress => "the pod has no usable IP address",
            Self::NotReady => "the pod is not ready",
            Self::Terminating => "the pod is being deleted",
            Self::Cordoned => "the MariaDB is cordoned",
            Self::MultipleWriters => "is one of several writable servers",
            Self::PromotionUnconfirmed => "is writable, but not known to have taken over",
        }
    }

    /// Whether probes found it, as opposed to following from the pod or the rest of the set.
    pub fn is_from_probe(self) -> bool {
        !matches!(
            self,
            Self::RoleUnknown
                | Self::NoAddress
                | Self::NotReady
                | Self::Terminating
                | Self::Cordoned
                | Self::MultipleWriters
                | Self::PromotionUnconfirmed
        )
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
pub struct ProbeError {
    /// The kind of error.
    pub reason: ProbeFault,
    /// Its cause and cure.
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
pub enum ProbeFault {
    SecretUnusable,
    AccessDenied,
    MissingPrivilege,
    TLSFailed,
    TooManyConnections,
    ServersUnreachable,
    ProbeFailed,
}

impl ProbeFault {
    pub fn reason(self) -> &'static str {
        match self {
            Self::SecretUnusable => "SecretUnusable",
            Self::AccessDenied => "AccessDenied",
            Self::MissingPrivilege => "MissingPrivilege",
            Self::TLSFailed => "TLSFailed",
            Self::TooManyConnections => "TooManyConnections",
            Self::ServersUnreachable => "ServersUnreachable",
            Self::ProbeFailed => "ProbeFailed",
        }
    }

    pub fn because(self, message: impl Into<String>) -> ProbeError {
        ProbeError {
            reason: self,
            message: message.into(),
        }
    }
}
