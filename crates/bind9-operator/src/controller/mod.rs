//! Joins the resources, the plan and the clients.
//!
//! | Module | Unit of work | Keeps |
//! |---|---|---|
//! | `cluster` | a Bind9Cluster | Services, keys, ConfigMap, instances |
//! | `instance` | a Bind9Instance | its workload, and the order of a rollout |
//! | `zone` | a zone on a server | the zone's contents, and the DNSZone's status |
//! | `gates` | a cluster's pods | the catalog, and which pods get traffic |
//! | `findings` | a DNSRecord | its status |

mod cluster;
mod findings;
mod gates;
mod instance;
mod listing;
mod replica;
mod servers;
mod site;
mod zone;
mod zone_keys;

use std::{collections::HashMap, sync::Arc};

use dns_name::DnsName;
use k8s_openapi::api::core::v1::{ConfigMap, Pod, Secret, Service};
use kube::{ResourceExt, api::ObjectMeta};
use operator_core::{
    Cache, Children, Index, Key, OnDemand, Operator, Queue, References, Watch, affects_outcome,
};
use parking_lot::Mutex;
use site::Site;
pub use site::{by_age, claimants};
pub use zone::{Settings, name_of};

use crate::{
    api::{Bind9Cluster, DNSRecord, DNSZone, parse_key},
    named::Keyring,
};

pub const CLUSTER_LABEL: &str = "bind9.keelson.dev/cluster";
pub const ROLE_LABEL: &str = "bind9.keelson.dev/role";
/// The Services select on it, so that a leaving pod can be taken out while it still answers.
const IN_SERVICE_LABEL: &str = "bind9.keelson.dev/in-service";
const INSTANCE_LABEL: &str = "bind9.keelson.dev/instance";

/// What the controllers share.
struct World {
    operator: Operator,
    clusters: Cache<Bind9Cluster>,
    zones: Cache<DNSZone>,
    records: Cache<DNSRecord>,
    pods: Cache<Pod>,
    zones_by_site: Index<DNSZone, Site>,
    zones_by_cluster: Index<DNSZone, Key>,
    /// By cluster, and by each name above the zone's own.
    zones_by_ancestor: Index<DNSZone, (Key, DnsName)>,
    zones_by_ownership: Index<DNSZone, zone::Ownership>,
    records_by_zone: Index<DNSRecord, Key>,
    pods_by_cluster: Index<Pod, Key>,
    config_maps: Children<ConfigMap>,
    services: Children<Service>,
    cluster_secrets: Children<Secret>,
    user_secrets: OnDemand<Secret>,
    /// Each cluster's keyring, as last read from its Secret.
    keyrings: Mutex<HashMap<Key, Arc<Keyring>>>,
    held: gates::Held,
    sites: Queue<Site>,
    gates: Queue<Key>,
}

/// What the records that derive from other objects are made from.
pub struct Caches {
    pub zones: Cache<DNSZone>,
    pub records: Cache<DNSRecord>,
    /// Those that the operator has made.
    pub derived: Children<DNSRecord>,
    /// By the zone that each names, and by the one that serves it.
    pub records_by_zone: Index<DNSRecord, Key>,
}

/// Sets up every controller.
pub fn setup(operator: &Operator) -> Caches {
    let zones = operator.cache::<DNSZone>();
    let (records, derived) = operator.cache_and_children::<DNSRecord>();
    let pods = operator.cache_with(
        Watch::default()
            .labels(CLUSTER_LABEL)
            .trim(|pod: &mut Pod| pod.spec = None),
    );
    let world = Arc::new(World {
        operator: operator.clone(),
        clusters: operator.cache(),
        zones_by_site: zones.index(|zone| [Site::of(zone)]),
        zones_by_cluster: zones.index(DNSZone::cluster),
        zones_by_ancestor: zones.index(|object| match Site::of(object) {
            Site::Cluster { cluster, zone } => zone
                .ancestors()
                .skip(1)
                .map(|it| (cluster.clone(), it))
                .collect(),
            Site::Alone(_) => Vec::new(),
        }),
        zones_by_ownership: zones.index(zone::Ownership::of),
        records_by_zone: records.index(zones_of),
        pods_by_cluster: pods
            .index(|pod| Some(Key::of(pod).sibling(pod.labels().get(CLUSTER_LABEL)?))),
        pods,
        zones,
        records,
        config_maps: operator.children(),
        services: operator.children(),
        cluster_secrets: operator.children(),
        user_secrets: operator.on_demand(),
        keyrings: Mutex::default(),
        held: gates::Held::default(),
        sites: Queue::default(),
        gates: Queue::default(),
    });
    wake_on_changes(&world);
    let members = instance::setup(&world);
    cluster::setup(&world, members);
    gates::setup(&world);
    zone::setup(&world, findings::setup(&world));
    Caches {
        zones: world.zones.clone(),
        records: world.records.clone(),
        derived,
        records_by_zone: world.records_by_zone.clone(),
    }
}

/// The zone that a record names, and the one that still serves it if that is another.
fn zones_of(record: &DNSRecord) -> Vec<Key> {
    let mut zones = vec![record.spec.zone_ref.resolve(record)];
    zones.extend(record.served().map(|served| parse_key(&served.zone)));
    zones.dedup();
    zones
}

/// Zones and records are not read through `References`, or each status write would cost a pass.
fn wake_on_changes(shared: &Arc<World>) {
    let world = shared.clone();
    shared.zones.on_change(move |old, new| {
        if affects_outcome(old, new) {
            for zone in old.into_iter().chain(new) {
                world.sites.wake(Site::of(zone));
            }
        }
    });
    let world = shared.clone();
    shared.records.on_change(move |old, new| {
        let [was_in, is_in] =
            [old, new].map(|record| record.map(|it| zones_of(it)).unwrap_or_default());
        if affects_outcome(old, new) || was_in != is_in {
            for zone in was_in
                .iter()
                .chain(&is_in)
                .filter_map(|key| world.zones.get(key))
            {
                world.sites.wake(Site::of(&zone));
            }
        }
    });
    let world = shared.clone();
    shared.clusters.on_change(move |old, new| {
        if let Some(cluster) = new.or(old) {
            world.gates.wake(Key::of(&**cluster));
        }
    });
    let world = shared.clone();
    shared.cluster_secrets.cache().on_change(move |old, new| {
        if let Some(secret) = new.or(old) {
            let (key, mut keyrings) = (Key::of(&**secret), world.keyrings.lock());
            match new.and_then(|secret| Keyring::from_secret(secret)) {
                Some(keyring) => keyrings.insert(key, Arc::new(keyring)),
                None => keyrings.remove(&key),
            };
        }
    });
}

impl World {
    /// `None` too while the cluster is being deleted.
    fn cluster(&self, references: &References, key: &Key) -> Option<Arc<Bind9Cluster>> {
        let cluster = references.get(&self.clusters, key);
        cluster.filter(|cluster| cluster.metadata.deletion_timestamp.is_none())
    }

    fn keyring(&self, references: &References, cluster: &Key) -> Option<Arc<Keyring>> {
        let secret = cluster.sibling(&keys_name(cluster.name()));
        references.get(self.cluster_secrets.cache(), &secret)?;
        self.keyrings.lock().get(&secret).cloned()
    }
}

fn keys_name(cluster: &str) -> String {
    format!("{cluster}-keys")
}

fn config_name(cluster: &str) -> String {
    format!("{cluster}-config")
}

/// Of the primary's instance, its Service and its volume.
fn primary_name(cluster: &str) -> String {
    format!("{cluster}-primary")
}

fn child_metadata(cluster: &str, name: &str) -> ObjectMeta {
    ObjectMeta {
        name: Some(name.to_owned()),
        labels: Some([(CLUSTER_LABEL.to_owned(), cluster.to_owned())].into()),
        ..ObjectMeta::default()
    }
}
