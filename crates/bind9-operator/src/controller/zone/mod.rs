//! The zone workers: one for each zone on a server, with one update in flight.

mod converge;
mod hosted;
mod hosting;
mod lookout;
mod outside;
mod primary;
mod report;
mod settings;
mod takeover;
mod trouble;

use std::{collections::HashMap, sync::Arc, time::Duration};

use dns_name::DnsName;
use operator_core::{
    Cause, Events, Failure, Finalizer, Key, Next, Progress, Queue, References, StatusWriter,
};
pub use outside::Ownership;
use parking_lot::Mutex;
use prometheus_client::metrics::{family::Family, gauge::Gauge};
pub use settings::Settings;
pub use takeover::overtake;
use tokio::time::Instant;

use super::{Site, World, claimants, findings::Findings, replica::Memory};
use crate::{
    api::DNSZone,
    named::OWN_DOMAIN,
    plan::{Roster, invalid, may_attach},
};

/// How often serials are compared, to notice a change behind our back.
pub const CHECK_EVERY: Duration = Duration::from_secs(10);
/// Leaves room for the names of ownership marks.
const LONGEST_NAME: usize = 200;

struct Zones {
    world: Arc<World>,
    findings: Arc<Findings>,
    status: StatusWriter<DNSZone>,
    finalizer: Finalizer<DNSZone>,
    states: Mutex<HashMap<Site, State>>,
    lookout: Queue<Site>,
    signature_expiry: Family<[(&'static str, String); 2], Gauge>,
}

/// What a worker knows between passes. All of it can be learnt again.
#[derive(Default)]
struct State {
    references: Option<References>,
    roster: Roster,
    memory: Memory,
    /// The server that `memory` describes, and when it was last read in full.
    read: Option<(String, Instant)>,
    retried_refusals: Option<Instant>,
    hosting: hosting::Knowledge,
    trouble: trouble::Trouble,
    outside: outside::State,
    pace: report::Pace,
}

/// One pass of one worker.
struct Visit<'a> {
    zones: &'a Zones,
    world: &'a World,
    site: &'a Site,
    references: &'a References,
    state: &'a mut State,
}

pub(super) fn setup(world: &Arc<World>, findings: Arc<Findings>) {
    let operator = &world.operator;
    let zones = Arc::new(Zones {
        world: world.clone(),
        findings,
        status: StatusWriter::new(operator, &world.zones, Events::OnTransition),
        finalizer: Finalizer::new(operator, &world.zones, outside::FINALIZER),
        states: Mutex::default(),
        lookout: lookout::setup(world),
        signature_expiry: Family::default(),
    });
    let help = "When a signed zone's first signature expires, in Unix time";
    operator.register_metric(
        "dnssec_signature_expiry_seconds",
        help,
        zones.signature_expiry.clone(),
    );
    operator.work("DNSZone", &world.sites, move |site| {
        zones.clone().handle(site)
    });
}

pub fn name_of(object: &DNSZone) -> Result<DnsName, Cause> {
    const FIELD: &str = "spec.zoneName";
    let name: DnsName = object
        .spec
        .zone_name
        .parse()
        .map_err(|error| invalid(FIELD, error))?;
    if name.is_wildcard()
        || name.as_str().len() > LONGEST_NAME
        || name.as_str().ends_with(OWN_DOMAIN)
    {
        let rule =
            format!("at most {LONGEST_NAME} characters, with no wildcard, outside {OWN_DOMAIN}");
        return Err(invalid(
            FIELD,
            format!("a zone's name is {rule}; write another DNSZone"),
        ));
    }
    Ok(name)
}

impl Zones {
    fn publish_expiry(&self, cluster: &Key, zone: &DnsName, first_expiry: Option<u32>) {
        let labels = [
            ("bind9_cluster", cluster.to_string()),
            ("zone", zone.to_string()),
        ];
        match first_expiry {
            Some(expiry) => drop(
                self.signature_expiry
                    .get_or_create(&labels)
                    .set(expiry.into()),
            ),
            None => drop(self.signature_expiry.remove(&labels)),
        }
    }

    async fn handle(self: Arc<Self>, site: Site) -> Next {
        if let Some(delay) = self
            .states
            .lock()
            .get(&site)
            .and_then(|state| state.pace.delay())
        {
            return Next::After(delay);
        }
        let mut state = self.states.lock().remove(&site).unwrap_or_default();
        let references = References::new(self.world.sites.waker(site.clone()));
        let mut visit = Visit {
            zones: &self,
            world: &self.world,
            site: &site,
            references: &references,
            state: &mut state,
        };
        let next = match &site {
            Site::Cluster { cluster, zone } => visit.on_cluster(cluster, zone).await,
            Site::Alone(key) => visit.alone(key).await,
        };
        if next != Next::Idle {
            state.references = Some(references);
            self.states.lock().insert(site, state);
        }
        next
    }
}

impl Visit<'_> {
    async fn on_cluster(&mut self, key: &Key, name: &DnsName) -> Next {
        let objects = self.world.zones_by_site.get(self.site);
        let cluster = self.world.cluster(self.references, key);
        let winner = cluster
            .as_ref()
            .and_then(|cluster| claimants(cluster, objects.clone()).pop());
        let winner = winner.map(|(_, winner)| winner);
        let mut saved = true;
        for object in objects.iter().filter(|it| {
            winner
                .as_ref()
                .is_none_or(|winner| !Arc::ptr_eq(it, winner))
        }) {
            let namespace = object.metadata.namespace.as_deref().unwrap_or_default();
            let outcome = match (&cluster, &winner) {
                (None, _) => {
                    let message = format!(
                        "spec.clusterRef: there is no Bind9Cluster {key}; create it or write another DNSZone"
                    );
                    Ok(Progress::waiting("ClusterNotFound", message))
                }
                (Some(cluster), Some(winner)) if may_attach(cluster, namespace, name) => {
                    let message = format!(
                        "the older DNSZone {} has {name} on this cluster; delete one of them",
                        Key::of(&**winner)
                    );
                    Err(Failure::stalled("Conflict", message))
                }
                _ => {
                    let message = format!(
                        "Bind9Cluster {key} does not let the namespace {namespace} attach {name}; add it to that cluster's spec.tenants"
                    );
                    Err(Failure::stalled("NotAllowed", message))
                }
            };
            saved &= self.report_unserved(object, outcome).await;
        }
        let next = match (cluster, winner) {
            (Some(cluster), Some(winner)) => self.host(&cluster, name, &winner).await,
            (cluster, _) => match self.remove(key, name, cluster.is_some()).await {
                Err(_) => Next::Backoff,
                Ok(()) if objects.is_empty() => Next::Idle,
                Ok(()) => Next::Resync,
            },
        };
        if saved { next } else { Next::Backoff }
    }

    /// Forgets the copy of the zone if it is of another server or due for a full read.
    /// Returns whether it did.
    fn expire_memory(&mut self, server: &str) -> bool {
        let state = &mut *self.state;
        if state
            .retried_refusals
            .take_if(|at| at.elapsed() >= CHECK_EVERY)
            .is_some()
        {
            state.memory.refused.clear();
        }
        state.retried_refusals.get_or_insert_with(Instant::now);
        let resync = self.world.operator.resync_interval();
        let expired = state
            .read
            .as_ref()
            .is_none_or(|(known, at)| known != server || at.elapsed() >= resync);
        if expired {
            state.memory = Memory::default();
            state.read = Some((server.to_owned(), Instant::now()));
        }
        expired
    }
}
