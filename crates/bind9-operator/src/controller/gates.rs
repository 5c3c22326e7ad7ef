//! Publishes a cluster's zones in its catalog, and admits a pod once it holds them all.
//!
//! A pod stays admitted for as long as its named runs, so one new, broken zone cannot empty the Service.

use std::{
    collections::{BTreeSet, HashMap},
    sync::Arc,
    time::Duration,
};

use dns_name::DnsName;
use futures::{StreamExt, future::join_all, stream};
use k8s_openapi::{api::core::v1::Pod, apimachinery::pkg::apis::meta::v1::Time, jiff::Timestamp};
use kube::{
    ResourceExt,
    api::{Patch, PatchParams},
};
use operator_core::{Failure, Key, Next, References, pod::condition};
use parking_lot::Mutex;
use serde_json::json;
use zone_data::{Name, Serial};

use super::{
    IN_SERVICE_LABEL, Site, World, claimants, listing,
    replica::{Memory, Replica},
    servers::{GATE, Server, Servers, gate_message, run_of},
    zone::{CHECK_EVERY, overtake},
};
use crate::{
    api::{Bind9Cluster, Role},
    named::{Keyring, catalog_zone, ledger_zone},
};

const POLL: Duration = Duration::from_millis(100);
const PATIENCE: Duration = Duration::from_millis(300);

/// What each zone's worker has put on which run of the primary. A serial of `None` means that the
/// zone cannot be loaded: nobody waits for it, and secondaries that have it keep it.
pub(super) type Held = Mutex<HashMap<Site, (String, Option<Serial>)>>;

/// The catalog and the ledger as last read from one run of the primary.
#[derive(Default)]
struct Copies {
    run: String,
    catalog: Memory,
    ledger: Memory,
}

pub(super) fn setup(world: &Arc<World>) {
    let shared = world.clone();
    let kept = Arc::<Mutex<HashMap<Key, (References, Copies)>>>::default();
    world.operator.work("gates", &world.gates, move |key| {
        let (world, kept) = (shared.clone(), kept.clone());
        async move {
            let references = References::new(world.gates.waker(key.clone()));
            let Some(cluster) = world.cluster(&references, &key) else {
                kept.lock().remove(&key);
                return Next::Idle;
            };
            let mut copies = kept
                .lock()
                .remove(&key)
                .map_or_else(Copies::default, |(_, copies)| copies);
            let next = pass(&world, &references, &cluster, &mut copies).await;
            kept.lock().insert(key, (references, copies));
            match next {
                Ok(true) => Next::Within(CHECK_EVERY),
                Ok(false) => Next::After(POLL),
                Err(failure) => {
                    tracing::debug!(%failure, "cannot check the pods");
                    Next::After(POLL * 10)
                }
            }
        }
    });
}

/// Returns whether there is nothing left to poll for.
async fn pass(
    world: &World,
    references: &References,
    cluster: &Bind9Cluster,
    copies: &mut Copies,
) -> Result<bool, Failure> {
    let key = Key::of(cluster);
    for pod in references.find(&world.pods_by_cluster, &key) {
        let restarted =
            condition(&pod, GATE).is_some_and(|it| it.message != run_of(&pod).map(gate_message));
        if restarted && pod.metadata.deletion_timestamp.is_none() {
            set_gate(world, &pod, None).await?;
        }
    }
    let servers = world.servers(references, &key);
    for server in servers
        .0
        .iter()
        .filter(|it| it.leaving && servers.any_serving(it.role))
    {
        retire(world, &server.pod).await?;
    }
    let (Some(primary), Some(keyring)) = (servers.primary(), world.keyring(references, &key))
    else {
        return Ok(true);
    };
    let wanted = claimants(cluster, references.find(&world.zones_by_cluster, &key));
    let mut zones = Zones {
        wanted: BTreeSet::new(),
        settled: Vec::new(),
        all_settled: true,
    };
    for (zone, _) in wanted {
        let name = Name::from(&zone);
        match world.held.lock().get(&Site::Cluster {
            cluster: key.clone(),
            zone,
        }) {
            Some((run, serial)) if *run == primary.run => {
                zones.settled.push((name.clone(), *serial))
            }
            _ => zones.all_settled = false,
        }
        zones.wanted.insert(name);
    }

    if copies.run != primary.run {
        *copies = Copies {
            run: primary.run.clone(),
            ..Copies::default()
        };
    }
    let replica = |zone, memory| {
        Replica::new(
            zone,
            primary.dns(&keyring),
            memory,
            world.operator.leadership(),
        )
    };
    let mut ledger = replica(ledger_zone(), &mut copies.ledger);
    let ledger = ledger.read().await;
    let on_primary = listing::listed(&ledger.map_err(|error| primary.blame(error))?.records);
    for unwanted in on_primary.difference(&zones.wanted) {
        if let Ok(zone) = unwanted.to_string().parse::<DnsName>() {
            world.sites.wake(Site::Cluster {
                cluster: key.clone(),
                zone,
            });
        }
    }
    // Zone workers wake this one when they have loaded or removed their zone.
    let is_complete = zones.all_settled && on_primary.is_subset(&zones.wanted);
    if !primary.admitted && !is_complete {
        return Ok(true);
    }
    let catalog = publish(
        replica(catalog_zone(), &mut copies.catalog),
        &servers,
        primary,
        &keyring,
        &zones,
    )
    .await?;
    if !primary.admitted {
        set_gate(world, &primary.pod, Some(&primary.run)).await?;
    }

    let secondaries = servers
        .staying()
        .filter(|server| server.role == Role::Secondary);
    let checks = secondaries.map(|server| follow(world, server, &keyring, catalog, &zones));
    let followed: Result<Vec<_>, _> = join_all(checks).await.into_iter().collect();
    Ok(followed?.into_iter().all(|done| done))
}

struct Zones {
    wanted: BTreeSet<Name>,
    settled: Vec<(Name, Option<Serial>)>,
    all_settled: bool,
}

/// Returns the catalog's serial.
async fn publish(
    mut catalog: Replica<'_>,
    servers: &Servers,
    primary: &Server,
    keyring: &Keyring,
    zones: &Zones,
) -> Result<Serial, Failure> {
    let name = catalog_zone();
    let blame = |error| primary.blame(error);

    let members = listing::listed(&catalog.read().await.map_err(blame)?.records);
    let leaving = members.difference(&zones.wanted).map(|zone| (zone, false));
    let joining = zones.settled.iter().map(|(zone, _)| (zone, true));
    let changes = leaving.chain(joining.filter(|(zone, _)| !members.contains(zone)));
    let edits: Vec<_> = changes
        .filter_map(|(zone, present)| listing::entry(&name, zone, present))
        .collect();
    catalog.write(&edits).await.map_err(blame)?;

    // A secondary that comes back with its disk can be ahead of a primary that it never met.
    let own = catalog.read().await.map_err(blame)?.soa.serial;
    let newest = match servers.newest_copy(primary, &name, keyring).await {
        Err(_) if primary.admitted => None,
        newest => newest?.map(|(_, serial)| serial.later(own)),
    };
    if !primary.admitted || newest.is_some_and(|newest| newest != own) {
        overtake(&mut catalog, primary, keyring, newest)
            .await
            .map_err(blame)?;
    }
    Ok(catalog.read().await.map_err(blame)?.soa.serial)
}

/// Brings a secondary up to date with the catalog and, if it is new, with every zone.
async fn follow(
    world: &World,
    server: &Server,
    keyring: &Keyring,
    catalog: Serial,
    zones: &Zones,
) -> Result<bool, Failure> {
    if server
        .catch_up(&catalog_zone(), catalog, keyring, PATIENCE)
        .await
        .is_none()
    {
        return Ok(false);
    }
    if server.admitted || !zones.all_settled {
        return Ok(true);
    }
    let checks: Vec<_> = zones
        .settled
        .iter()
        .filter_map(|(zone, serial)| Some(server.catch_up(zone, (*serial)?, keyring, PATIENCE)))
        .collect();
    let serials: Vec<_> = stream::iter(checks).buffer_unordered(16).collect().await;
    let complete = serials.iter().all(Option::is_some);
    if complete {
        set_gate(world, &server.pod, Some(&server.run)).await?;
    }
    Ok(complete)
}

/// kube-proxy keeps a UDP client on a terminating pod until that pod stops answering, and only
/// then moves it, too late for one query. Leaving the Service moves it now.
async fn retire(world: &World, pod: &Pod) -> Result<(), Failure> {
    if pod
        .labels()
        .get(IN_SERVICE_LABEL)
        .is_some_and(|it| it == "true")
    {
        world
            .patch_pod(pod, json!({"labels": {IN_SERVICE_LABEL: "false"}}))
            .await?;
    }
    Ok(())
}

/// Opens the gate for one run of named, or closes it.
async fn set_gate(world: &World, pod: &Pod, run: Option<&str>) -> Result<(), Failure> {
    let (status, reason, message) = match run {
        Some(run) => ("True", "ZonesLoaded", gate_message(run)),
        None => (
            "False",
            "Restarted",
            "named has not been checked since it started".to_owned(),
        ),
    };
    let gate = json!({
        "type": GATE, "status": status, "reason": reason, "message": message,
        "lastTransitionTime": Time(Timestamp::now()),
    });
    let patch = json!({"metadata": {"uid": pod.uid()}, "status": {"conditions": [gate]}});
    let pods = world.operator.api_of(pod);
    let patched = pods
        .patch_status(
            &pod.name_any(),
            &PatchParams::default(),
            &Patch::Strategic(patch),
        )
        .await?;
    world.pods.remember(patched);
    Ok(())
}
