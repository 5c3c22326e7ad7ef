//! One pass over a set: find its pods, route them, publish, report.

mod access;
mod publish;
mod report;
mod route;
mod source;
mod zones;

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use k8s_openapi::api::{
    core::v1::{Secret, Service},
    discovery::v1::EndpointSlice,
};
use operator_core::{
    Burst, BurstRule, Cache, Children, ConditionType, Key, OnDemand, Operator, Outcome, Pass,
    Progress, Reconciler, Selected, Watch,
};
use parking_lot::Mutex;

use self::{publish::Publication, report::Results, route::FirstRounds, zones::NodeZones};
use crate::{
    api::{MariaDB, MariaDBEndpointSet, Pod, Traffic},
    metrics,
    probe::Monitors,
    routing::Memory,
};

/// Slices that change together, as when a node fails.
const BURST: BurstRule = BurstRule {
    least_changes: 16,
    lull: Duration::from_millis(200),
    longest: Duration::from_secs(3),
};

type SetPass = Pass<MariaDBEndpointSet>;

pub struct Controller {
    mariadbs: Cache<MariaDB>,
    pods: Selected<Pod>,
    secrets: OnDemand<Secret>,
    services: Children<Service>,
    slices: Children<EndpointSlice>,
    zones: NodeZones,
    monitors: Monitors,
    first_rounds: FirstRounds,
    burst: Arc<Mutex<Burst>>,
    cluster_domain: String,
    resync: Duration,
}

impl Reconciler for Controller {
    type Object = MariaDBEndpointSet;
    const STEPS: &[ConditionType] = report::STEPS;
    /// They mostly wait for the API server, so more would add memory and connections and no speed.
    const MOST_PASSES: usize = 16;

    async fn apply(&self, pass: &mut SetPass) -> Outcome {
        let set = pass.object();
        let slices = &pass.children(&self.slices);
        let source = &self.source(pass, slices).await?;
        let found = self.zones.of(&source.pods, slices).await;
        let memory = Memory::new(pass.key().name(), &pass.status, slices);
        let (routes, suspension) = self.route(pass, source, &memory).await;
        let publication = Publication {
            source,
            routes: &routes,
            zones: &found.zones,
            slices,
        };
        let publish = async |traffic| (traffic, self.publish(pass, traffic, &publication).await);
        let published = [publish(Traffic::Write).await, publish(Traffic::Read).await];
        let is_reported = Some(pass.status.summary.observed_generation) == set.metadata.generation;
        if is_reported && self.burst.lock().holds_statuses(Instant::now()) {
            pass.postpone_status(BURST.lull);
        }
        let zones_due = found.is_partial.then_some(zones::RETRY);
        let next_pass = routes.grace_left.into_iter().chain(zones_due).min();
        let results = Results {
            source,
            routes,
            suspension,
            published,
        };
        let within = next_pass.map_or(self.resync, |it| it.min(self.resync));
        report::conclude(pass, results, within)?;
        Ok(next_pass.map_or(Progress::Done, Progress::DoneFor))
    }

    fn forget(&self, key: &Key) {
        self.monitors.forget(key);
    }
}

impl Controller {
    pub fn start(operator: &Operator, monitors: Monitors, cluster_domain: &str) {
        let sets = operator.cache();
        metrics::register(operator, &sets, &monitors);
        let controller = Self {
            mariadbs: operator.cache_with(Watch::default().optional()),
            pods: operator.selected(),
            secrets: operator.on_demand(),
            services: operator.children(),
            slices: operator.children(),
            zones: NodeZones::new(operator.client(), operator.resync_interval()),
            monitors,
            first_rounds: FirstRounds::default(),
            burst: Arc::new(Mutex::new(Burst::new(BURST))),
            cluster_domain: cluster_domain.trim_matches('.').to_owned(),
            resync: operator.resync_interval(),
        };
        let burst = controller.burst.clone();
        let slices = controller.slices.cache();
        slices.on_change(move |_, _| burst.lock().note_change(Instant::now()));
        operator.control(&sets, controller);
    }
}
