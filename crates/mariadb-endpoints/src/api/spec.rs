//! What users ask for.

use std::{collections::BTreeMap, time};

use kube::{
    CustomResource, KubeSchema,
    core::{Duration, Expression, Selector},
};
use operator_core::LocalRef;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sql_connection::TlsMode;

use super::SetStatus;

pub const DEFAULT_PORT: u16 = 3306;

/// Keeps two Services, `<name>-read` and `<name>-write`, pointed at the MariaDB servers that are
/// fit for reads and for writes.
#[derive(CustomResource, Clone, Debug, Deserialize, Serialize, KubeSchema)]
#[kube(
    group = "mariadb.keelson.dev",
    version = "v1alpha1",
    kind = "MariaDBEndpointSet"
)]
#[kube(namespaced, status = "SetStatus", shortname = "mdbes")]
#[kube(printcolumn(name = "Writer", type_ = "string", json_path = ".status.writer"))]
#[kube(printcolumn(name = "Readers", type_ = "integer", json_path = ".status.readers"))]
#[kube(validation = Rule::new("self.metadata.name.matches('^[a-z]([-a-z0-9]{0,55}[a-z0-9])?$')")
    .message("the name goes into Service names: start with a letter, and use at most 57 letters, digits and hyphens"))]
#[x_kube(validation = Rule::new("has(self.selector) != has(self.mariaDBRef)")
    .message("set either selector or mariaDBRef"))]
#[x_kube(validation = Rule::new("!has(self.selector) || has(self.probe)")
    .message("selector needs probe, since only SQL can tell which server is the primary"))]
#[x_kube(validation = Rule::new("!has(self.mariaDBRef) || !(has(self.port) || has(self.servicePorts))")
    .message("with mariaDBRef the ports come from the MariaDB: remove port and servicePorts"))]
#[serde(rename_all = "camelCase")]
pub struct SetSpec {
    /// A MariaDB of mariadb-operator, whose pods, ports, primary, cordon and CA are followed.
    #[serde(rename = "mariaDBRef")]
    pub mariadb_ref: Option<LocalRef>,
    /// The servers' pods, in this namespace. Pods of Jobs are left out.
    pub selector: Option<PodSelector>,
    /// With `selector`, the port of the servers and of both Services; 3306 if left out.
    #[schemars(range(min = 1))]
    pub port: Option<u16>,
    /// With `selector`, further ports of the pods to put on both Services.
    #[schemars(length(max = 32))]
    #[schemars(extend("x-kubernetes-list-type" = "map", "x-kubernetes-list-map-keys" = ["name"]))]
    pub service_ports: Option<Vec<NamedPort>>,
    /// Takes roles, replication health and lag from the servers themselves, over SQL.
    pub probe: Option<ProbeSpec>,
    /// Where reads go while no replica is fit for them.
    #[serde(default)]
    pub read_fallback: ReadFallback,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
pub enum ReadFallback {
    /// To the primary.
    #[default]
    Primary,
    /// Nowhere: connections are refused.
    None,
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
pub struct NamedPort {
    /// The port's name on the Services.
    #[schemars(length(max = 63), pattern(r"^[a-z0-9]([-a-z0-9]*[a-z0-9])?$"))]
    pub name: String,
    /// Its number, on the pods and on the Services.
    #[schemars(range(min = 1))]
    pub port: u16,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, KubeSchema)]
#[x_kube(validation = Rule::new("(has(self.matchLabels) && size(self.matchLabels) > 0) || (has(self.matchExpressions) && size(self.matchExpressions) > 0)")
    .message("an empty selector would log in to every pod of the namespace: name a label"))]
#[serde(rename_all = "camelCase")]
pub struct PodSelector {
    /// Labels that a pod must have.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub match_labels: BTreeMap<String, LabelValue>,
    /// Conditions that a pod's labels must all meet.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 32))]
    pub match_expressions: Vec<Requirement>,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
pub struct LabelValue(
    #[schemars(
        length(max = 63),
        pattern(r"^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$")
    )]
    String,
);

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, KubeSchema)]
#[x_kube(validation = Rule::new("(self.operator in ['In', 'NotIn']) == (has(self.values) && size(self.values) > 0)")
    .message("In and NotIn need values; Exists and DoesNotExist take none"))]
pub struct Requirement {
    /// The label's name.
    #[schemars(
        length(max = 317),
        pattern(r"^([-a-z0-9.]+/)?[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?$")
    )]
    key: String,
    /// How the label is tested.
    operator: Operator,
    /// The values for `In` and `NotIn`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    values: Vec<LabelValue>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
enum Operator {
    In,
    NotIn,
    Exists,
    DoesNotExist,
}

impl From<&PodSelector> for Selector {
    fn from(selector: &PodSelector) -> Self {
        let labels = selector.match_labels.iter();
        let labels = labels.map(|(key, value)| Expression::Equal(key.clone(), value.0.clone()));
        let expressions = selector.match_expressions.iter().map(|requirement| {
            let key = requirement.key.clone();
            let values = requirement.values.iter().map(|it| it.0.clone()).collect();
            match requirement.operator {
                Operator::In => Expression::In(key, values),
                Operator::NotIn => Expression::NotIn(key, values),
                Operator::Exists => Expression::Exists(key),
                Operator::DoesNotExist => Expression::DoesNotExist(key),
            }
        });
        labels.chain(expressions).collect()
    }
}

#[derive(Clone, Debug, Deserialize, Serialize, KubeSchema)]
#[serde(rename_all = "camelCase")]
pub struct ProbeSpec {
    /// A Secret with the keys `username` and `password`. The account needs only `SLAVE MONITOR`.
    pub secret_ref: LocalRef,
    /// The time between two probes of a server, from `100ms` to `5m`.
    #[serde(default = "seconds::<1>")]
    #[x_kube(validation = Rule::new("duration(self) >= duration('100ms') && duration(self) <= duration('5m')")
        .message("must be a duration from 100ms to 5m"))]
    pub interval: Duration,
    /// How long a server may take to answer before the probe counts as failed, from `100ms` to `30s`.
    #[serde(default = "seconds::<2>")]
    #[x_kube(validation = Rule::new("duration(self) >= duration('100ms') && duration(self) <= duration('30s')")
        .message("must be a duration from 100ms to 30s"))]
    pub timeout: Duration,
    /// How far a reader may be behind the writer.
    #[serde(default = "seconds::<10>")]
    #[x_kube(validation = Rule::new("duration(self) >= duration('0s')")
        .message("must be a duration such as 5s"))]
    pub max_lag: Duration,
    /// How many probes in a row must fail before a server is taken out.
    #[serde(default = "twice")]
    #[schemars(range(min = 2, max = 100))]
    pub failure_threshold: u32,
    /// How many probes in a row must succeed before a server that is out returns.
    #[serde(default = "twice")]
    #[schemars(range(min = 1, max = 100))]
    pub success_threshold: u32,
    /// How long replicas go on taking reads once the primary is lost.
    #[serde(default = "seconds::<3600>")]
    #[x_kube(validation = Rule::new("duration(self) >= duration('0s')")
        .message("must be a duration such as 1h"))]
    pub primary_loss_grace: Duration,
    /// Counts a server that replicates as a replica even if `read_only` is off, rather than as a
    /// second writer. Not for circular replication.
    #[serde(default)]
    pub allow_writable_replicas: bool,
    /// Keeps a Galera node in service while it is a donor or desynced.
    #[serde(default)]
    pub available_when_donor: bool,
    /// TLS for the probe. If left out, it follows the MariaDB with `mariaDBRef`, and is off with `selector`.
    pub tls: Option<TlsSpec>,
}

fn seconds<const N: u64>() -> Duration {
    time::Duration::from_secs(N).into()
}

fn twice() -> u32 {
    2
}

#[derive(Clone, Debug, Default, Deserialize, Serialize, KubeSchema)]
#[x_kube(validation = Rule::new("self.mode == 'Verified' || !(has(self.caSecretRef) || has(self.serverName))")
    .message("caSecretRef and serverName apply only in mode Verified"))]
#[serde(rename_all = "camelCase")]
pub struct TlsSpec {
    /// Whether to encrypt, and to check the server's certificate.
    #[serde(default)]
    pub mode: TlsMode,
    /// The CA that signed the servers' certificates. If left out, the MariaDB's CA bundle with
    /// `mariaDBRef`, and the public CAs with `selector`.
    pub ca_secret_ref: Option<CaRef>,
    /// The name that the certificates hold. If left out, each pod's name under the MariaDB's internal
    /// Service with `mariaDBRef`, and its IP address with `selector`.
    #[schemars(length(max = 254), pattern(r"^[A-Za-z0-9]([-A-Za-z0-9_.]*)$"))]
    pub server_name: Option<String>,
}

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
pub struct CaRef {
    #[serde(flatten)]
    pub secret: LocalRef,
    /// The key that holds the PEM certificates.
    #[serde(default = "CaRef::default_key")]
    pub key: String,
}

impl CaRef {
    pub fn default_key() -> String {
        "ca.crt".to_owned()
    }
}
