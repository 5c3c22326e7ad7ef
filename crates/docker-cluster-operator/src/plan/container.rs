//! A container as the plans see it, and the labels that they go by.
//!
//! Containers outlive releases of the operator, so no label may change its name or meaning.

use std::{
    collections::{BTreeMap, HashMap},
    net::Ipv4Addr,
};

use ipnet::Ipv4Net;

/// kind's: the name of the Cluster, without a namespace.
pub const KIND_CLUSTER: &str = "io.x-k8s.kind.cluster";
pub const KIND_ROLE: &str = "io.x-k8s.kind.role";
/// The DockerCluster's `namespace/name`. On every balancer, and on nodes that choose to carry it.
pub const CLUSTER: &str = "infrastructure.keelson.dev/cluster";
/// Marks a balancer as made by this operator, with the UID of the DockerCluster at that time.
pub const MADE_FOR: &str = "infrastructure.keelson.dev/made-for";
/// The address that a balancer was made to serve.
pub const ADDRESS: &str = "infrastructure.keelson.dev/address";
/// `true` if Docker was told that address, and so gives it at every start. Not all networks allow it.
pub const PINNED: &str = "infrastructure.keelson.dev/pinned";
/// The image as the spec named it; Docker itself shows an ID once the tag has moved.
pub const IMAGE: &str = "infrastructure.keelson.dev/image";
/// Marks a short-lived container, with the UID of the DockerCluster that it serves.
pub const HELPER_OF: &str = "infrastructure.keelson.dev/helper-of";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum State {
    #[default]
    Running,
    Paused,
    Stopped,
    /// Crashing, dead or being removed.
    Broken,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Container {
    pub id: String,
    pub name: String,
    pub state: State,
    pub labels: HashMap<String, String>,
    /// By the network's name. A stopped container has none.
    pub addresses: BTreeMap<String, Ipv4Net>,
}

impl Container {
    pub fn label(&self, name: &str) -> Option<&str> {
        self.labels.get(name).map(|value| value.trim())
    }

    pub fn meant_address(&self) -> Option<Ipv4Addr> {
        self.label(ADDRESS)?.parse().ok()
    }

    pub fn pinned_address(&self) -> Option<Ipv4Addr> {
        self.meant_address()
            .filter(|_| self.label(PINNED) == Some("true"))
    }

    /// Whether it serves at `address` without having been able to ask for it.
    pub fn was_steered_to(&self, network: &str, address: Ipv4Addr) -> bool {
        self.address_on(network) == Some(address) && self.pinned_address().is_none()
    }

    pub fn address_on(&self, network: &str) -> Option<Ipv4Addr> {
        self.addresses.get(network).map(Ipv4Net::addr)
    }
}
