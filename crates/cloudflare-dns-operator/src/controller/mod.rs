//! Joins the parts. A resource goes through three queues:
//!
//! 1. [`route`] reads its references and finds its zone. It writes nothing.
//! 2. [`step`] makes every Kubernetes write for it, and files its claim. [`lanes`] take turns by zone.
//! 3. The zone's worker writes to Cloudflare, and sends the resource back to 2 with a verdict.

mod circle;
mod lanes;
mod route;
mod status;
mod step;

use std::{collections::HashMap, sync::Arc, time::Duration};

use anyhow::Context;
use k8s_openapi::api::core::v1::{ConfigMap, Namespace, Secret, Service, ServiceSpec};
use kube::{Api, ResourceExt, api::ObjectMeta};
use lanes::{Lanes, Urgency};
use operator_core::{
    Cache, Events, Finalizer, Key, OnDemand, Operator, References, StatusWriter, Watch,
    affects_outcome, pause_of,
};
use parking_lot::Mutex;
use route::Route;

use crate::{
    api::{CloudflareDNSRecord, FINALIZER},
    cli::ControllerArgs,
    cloudflare::{Account, Accounts, ZoneId},
    confinement::Grant,
    discovery,
    metrics::Metrics,
    propagation::Propagation,
    record::{OwnerId, ResourceHash},
    zone::{Settings, ZoneWorkers},
};

struct Controller {
    records: Cache<CloudflareDNSRecord>,
    services: Cache<Service>,
    secrets: OnDemand<Secret>,
    config_maps: OnDemand<ConfigMap>,
    finalizer: Finalizer<CloudflareDNSRecord>,
    status: StatusWriter<CloudflareDNSRecord>,
    accounts: Accounts,
    own_account: Option<Arc<Account>>,
    grants: Vec<Grant>,
    watched_namespaces: Vec<String>,
    resync: Duration,
    dry_run: bool,
    routes: operator_core::Queue<Key>,
    lanes: Lanes,
    zones: ZoneWorkers,
    propagation: Option<Propagation>,
    entries: Mutex<HashMap<Key, Entry>>,
}

/// What is kept in memory for one resource.
#[derive(Default)]
struct Entry {
    route: Option<Arc<Route>>,
    references: Option<References>,
    /// The zones with which a claim is filed.
    filed: Vec<ZoneId>,
    /// Keeps the account's limiter and list of zones alive, even while the route fails.
    named_account: Option<Arc<Account>>,
    /// The account that last wrote its records. It outlives the token's Secret, so deletion can too.
    proven_account: Option<Arc<Account>>,
    blocker: Option<Box<circle::Blocker>>,
    /// Set while a step runs: whether another must follow it.
    stepping: Option<bool>,
    failures: u32,
}

pub async fn set_up(operator: &Operator, args: ControllerArgs) -> anyhow::Result<()> {
    let metrics = Metrics::default();
    metrics.register(operator);
    let accounts = args.api.accounts(operator.leadership(), metrics.clone())?;
    let owner = match args.owner_id {
        Some(owner) => owner,
        None => default_owner(operator).await?,
    };
    tracing::info!(owner_id = owner.as_str(), args.dry_run, "starting");

    let (records, discovered) = operator.cache_and_children();
    let controller = Arc::new(Controller {
        services: operator.cache_with(Watch::default().trim(keep_only_addresses)),
        secrets: operator.on_demand(),
        config_maps: operator.on_demand(),
        finalizer: Finalizer::new(operator, &records, FINALIZER),
        status: StatusWriter::new(operator, &records, Events::OnFailure),
        own_account: args.api.own_account(&accounts)?,
        accounts,
        grants: args.allowed_zones,
        watched_namespaces: operator.watched_namespaces().to_vec(),
        resync: operator.resync_interval(),
        dry_run: args.dry_run,
        routes: Default::default(),
        lanes: Lanes::default(),
        zones: ZoneWorkers::new(Settings {
            owner,
            dry_run: args.dry_run,
            prune_orphans: args.prune_orphans,
            resync: operator.resync_interval(),
            metrics,
            resource_named: Box::new(resources_by_hash(&records)),
        }),
        propagation: Propagation::new(args.check)?,
        entries: Mutex::default(),
        records,
    });
    start_queues(operator, &controller);
    let account = controller.own_account.clone();
    discovery::set_up(
        operator,
        &args.discovery,
        account,
        &controller.grants,
        &discovered,
    )
}

fn start_queues(operator: &Operator, controller: &Arc<Controller>) {
    let routes = controller.routes.clone();
    controller.records.on_change(move |old, new| {
        if let Some(object) = new.or(old)
            && affects_outcome(old, new)
            && !old
                .zip(new)
                .is_some_and(|(old, new)| is_first_hold(old, new))
        {
            routes.wake(Key::of(&**object));
        }
    });

    let this = controller.clone();
    operator.work("route", &controller.routes, move |key| {
        this.clone().route(key)
    });
    let this = controller.clone();
    operator.work("kubernetes", &controller.lanes.queue, move |lane| {
        let this = this.clone();
        async move { this.lanes.turn(lane, |key| this.step_alone(key)).await }
    });
    let this = controller.clone();
    operator.work("zone", &controller.zones.queue, move |zone| {
        let this = this.clone();
        async move {
            let (next, judged) = this.zones.pass(&zone).await;
            for key in judged {
                this.enqueue(key, Urgency::Report);
            }
            next
        }
    });
    if let Some(propagation) = &controller.propagation {
        let this = controller.clone();
        operator.work("propagation", &propagation.queue, move |key| {
            let this = this.clone();
            async move {
                let report = || this.enqueue(key.clone(), Urgency::Report);
                match &this.propagation {
                    Some(propagation) => propagation.check(&key, report).await,
                    None => operator_core::Next::Idle,
                }
            }
        });
    }
}

impl Controller {
    /// Asks for a step, in the lane of the resource's zone.
    fn enqueue(&self, key: Key, urgency: Urgency) {
        let entries = self.entries.lock();
        let route = entries.get(&key).and_then(|entry| entry.route.as_ref());
        let lane = route.and_then(|route| route.zone()).unwrap_or_default();
        self.lanes.push(lane, key, urgency);
    }
}

/// Our own write of the finalizer and the zone annotation, which needs no new route.
fn is_first_hold(old: &CloudflareDNSRecord, new: &CloudflareDNSRecord) -> bool {
    let held = |object: &CloudflareDNSRecord| object.finalizers().iter().any(|it| it == FINALIZER);
    let state = |object: &CloudflareDNSRecord| (route::Stamp::of(object), pause_of(object));
    !held(old) && held(new) && state(old) == state(new)
}

/// A namespace's UID lasts as long as its cluster, and no other cluster has it. An installation
/// that watches only some namespaces may not read `kube-system`, and uses its own.
async fn default_owner(operator: &Operator) -> anyhow::Result<OwnerId> {
    let client = operator.client();
    let name = match operator.watched_namespaces() {
        [] => "kube-system".to_owned(),
        _ => client.default_namespace().to_owned(),
    };
    let namespace = Api::<Namespace>::all(client).get(&name).await;
    let uid = namespace.map_err(anyhow::Error::from);
    let uid = uid.and_then(|namespace| namespace.uid().context("it has no UID"));
    let uid =
        uid.with_context(|| format!("set --owner-id, or allow reading the namespace {name}"))?;
    Ok(OwnerId::from_uid(&uid))
}

fn resources_by_hash(
    records: &Cache<CloudflareDNSRecord>,
) -> impl Fn(ResourceHash) -> Option<Key> + use<> {
    let keys = Arc::new(Mutex::new(HashMap::new()));
    let found = keys.clone();
    records.on_change(move |old, new| {
        if let (Some(object), None) | (None, Some(object)) = (old, new) {
            let key = Key::of(&**object);
            match new {
                Some(_) => keys.lock().insert(ResourceHash::of(&key), key),
                None => keys.lock().remove(&ResourceHash::of(&key)),
            };
        }
    });
    move |hash| found.lock().get(&hash).cloned()
}

fn keep_only_addresses(service: &mut Service) {
    let meta = std::mem::take(&mut service.metadata);
    service.metadata = ObjectMeta {
        name: meta.name,
        namespace: meta.namespace,
        resource_version: meta.resource_version,
        ..ObjectMeta::default()
    };
    service.spec = service.spec.take().map(|spec| ServiceSpec {
        type_: spec.type_,
        external_ips: spec.external_ips,
        ..ServiceSpec::default()
    });
}
