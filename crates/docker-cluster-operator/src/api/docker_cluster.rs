//! The DockerCluster resource.

use std::collections::BTreeMap;

use kube::{CustomResource, KubeSchema};
use operator_core::{Summary, has_summary};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

const API_SERVER_PORT: u16 = 6443;

/// The infrastructure of a Cluster API cluster whose nodes are Docker containers: a load balancer
/// in front of its control plane, at an address that never changes.
#[derive(CustomResource, Clone, Debug, Deserialize, Serialize, KubeSchema)]
#[kube(group = "infrastructure.keelson.dev", version = "v1alpha1")]
#[kube(kind = "DockerCluster", namespaced, status = "DockerClusterStatus")]
#[kube(
    category = "cluster-api",
    label("cluster.x-k8s.io/v1beta2", "v1alpha1")
)]
#[kube(printcolumn(
    name = "Cluster",
    type_ = "string",
    json_path = ".metadata.ownerReferences[?(@.kind==\"Cluster\")].name"
))]
#[kube(printcolumn(
    name = "Endpoint",
    type_ = "string",
    json_path = ".spec.controlPlaneEndpoint.host"
))]
#[kube(printcolumn(
    name = "Backends",
    type_ = "integer",
    json_path = ".status.loadBalancer.backendCount"
))]
#[x_kube(validation = Rule::new(
    "!has(oldSelf.controlPlaneEndpoint) || oldSelf.controlPlaneEndpoint.host == '' \
     || (self.network == oldSelf.network \
         && (!has(self.controlPlaneEndpoint) \
             || (self.controlPlaneEndpoint.host in ['', oldSelf.controlPlaneEndpoint.host] \
                 && (oldSelf.controlPlaneEndpoint.port == 0 \
                     || self.controlPlaneEndpoint.port in [0, oldSelf.controlPlaneEndpoint.port]))))"
).message(
    "controlPlaneEndpoint and network cannot change once the endpoint is set: \
     the address is in every kubeconfig and certificate"
))]
#[serde(rename_all = "camelCase")]
pub struct DockerClusterSpec {
    /// Where the cluster's API is reached. Leave it out, and the operator fills it in.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub control_plane_endpoint: Option<Endpoint>,
    /// The Docker bridge network of the load balancer and the nodes. It is made if it is missing.
    #[serde(default = "default_network")]
    #[schemars(length(max = 128), pattern(r"^[a-zA-Z0-9][a-zA-Z0-9_.-]*$"))]
    #[x_kube(validation = Rule::new("!(self in ['host', 'none', 'default'])")
        .message("name a network that gives each container an address, such as kind"))]
    pub network: String,
    /// The load balancer's settings.
    #[serde(default)]
    pub load_balancer: LoadBalancer,
    /// Copied to the status, from which Cluster API spreads machines. They mean nothing to Docker.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 100))]
    #[x_kube(merge_strategy = ListMerge::Map(vec!["name".into()]))]
    pub failure_domains: Vec<FailureDomain>,
}

impl DockerClusterSpec {
    /// Go clients write an unset host as an empty string.
    pub fn host(&self) -> Option<&str> {
        let endpoint = self.control_plane_endpoint.as_ref()?;
        Some(endpoint.host.trim()).filter(|host| !host.is_empty())
    }

    pub fn port(&self) -> u16 {
        let endpoint = self.control_plane_endpoint.as_ref();
        let port = endpoint.map(|it| it.port).filter(|port| *port != 0);
        port.unwrap_or(API_SERVER_PORT)
    }
}

fn default_network() -> String {
    "kind".to_owned()
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(default)]
pub struct Endpoint {
    /// The load balancer's IPv4 address. Set it yourself to ask for one in the network's subnet.
    #[schemars(length(max = 512))]
    pub host: String,
    /// The load balancer's port; 6443 when 0. Nodes are always reached on 6443.
    pub port: u16,
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(default)]
pub struct LoadBalancer {
    /// An image with `sh`, the core utilities and HAProxy 2.6 or later. A new one is tried out
    /// first; it then replaces the container, which ends open connections.
    #[schemars(length(max = 512), pattern(r"^[a-zA-Z0-9][a-zA-Z0-9_.:/@-]*$"))]
    pub image: String,
}

impl Default for LoadBalancer {
    fn default() -> Self {
        let image = "docker.io/library/haproxy:3.2".to_owned();
        Self { image }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FailureDomain {
    /// The name by which machines refer to it.
    #[schemars(length(min = 1, max = 256))]
    pub name: String,
    /// Whether control-plane machines may be placed in it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub control_plane: Option<bool>,
    /// Free-form facts about it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub attributes: Option<BTreeMap<String, String>>,
}

/// What the operator last observed.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct DockerClusterStatus {
    #[serde(flatten)]
    pub summary: Summary,
    /// What Cluster API waits for before it makes machines.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub initialization: Option<Initialization>,
    /// A copy of `spec.failureDomains`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub failure_domains: Vec<FailureDomain>,
    /// The load balancer as it last ran.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub load_balancer: Option<LoadBalancerStatus>,
}

has_summary!(DockerClusterStatus);

#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
pub struct Initialization {
    /// True from the first time that the load balancer ran. `Ready` says whether it runs now.
    pub provisioned: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct LoadBalancerStatus {
    /// The container's name.
    pub container: String,
    /// The Docker network.
    pub network: String,
    /// The address, with the prefix length from which a removed network is made again.
    pub address: String,
    /// The image.
    pub image: String,
    /// The length of `backends`.
    pub backend_count: u32,
    /// The nodes in the configuration. Each takes traffic while its `/healthz` answers.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub backends: Vec<Backend>,
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
pub struct Backend {
    /// The node container's name.
    pub name: String,
    /// Its address on the network.
    pub address: std::net::Ipv4Addr,
}
