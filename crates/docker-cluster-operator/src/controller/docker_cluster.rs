//! One pass over a DockerCluster.

use std::{net::Ipv4Addr, time::Duration};

use ipnet::Ipv4Net;
use kube::{
    ResourceExt,
    api::{Patch, PatchParams},
};
use operator_core::{
    Cache, Cause, ConditionType, Failure, Gate, Index, Key, Operator, Outcome, Pass, Progress,
    Reconciler, References,
};
use serde_json::json;

use super::holdoff::Holdoff;
use crate::{
    api::{
        CAPI_PAUSED_ANNOTATION, Cluster, DockerCluster, Endpoint, Initialization,
        LoadBalancerStatus, is_externally_managed, owner_name,
    },
    docker::{Balancers, Inventory},
    plan::{
        backends::{self, Selection},
        balancer::{Action, Identity, Running, Wanted},
        haproxy,
    },
};

const AVAILABLE: ConditionType = "LoadBalancerAvailable";
/// Not a step: Cluster API makes the first node only after `Ready`.
const RESOLVED: ConditionType = "BackendsResolved";
const DELETING: &str = "Deleting";

pub struct DockerClusters {
    pub operator: Operator,
    pub cache: Cache<DockerCluster>,
    /// By the name of the owning Cluster, across namespaces.
    pub by_owner: Index<DockerCluster, String>,
    pub clusters: Cache<Cluster>,
    pub inventory: Inventory,
    pub balancers: Balancers,
    pub revivals: Holdoff,
    pub image_changes: Holdoff,
}

impl Reconciler for DockerClusters {
    type Object = DockerCluster;
    const STEPS: &[ConditionType] = &[AVAILABLE];
    const FINALIZER: Option<&str> = Some("infrastructure.keelson.dev/load-balancer");
    /// Long enough to pull an image.
    const DEADLINE: Duration = Duration::from_secs(300);

    fn gate(&self, object: &DockerCluster, references: &References) -> Gate {
        if is_externally_managed(object) {
            // One that was ours before has our finalizer, which nobody else would remove.
            return match object.metadata.deletion_timestamp {
                Some(_) => Gate::Open,
                None => Gate::Ignored,
            };
        }
        if object.annotations().contains_key(CAPI_PAUSED_ANNOTATION) {
            let message = format!("remove the annotation {CAPI_PAUSED_ANNOTATION} to resume");
            return Gate::Paused(Cause::new("Paused", message));
        }
        let owner = owner_name(object).map(|name| Key::of(object).sibling(name));
        match owner.and_then(|owner| references.get(&self.clusters, &owner)) {
            Some(owner) if owner.spec.paused == Some(true) => {
                let message = format!("Cluster {} has spec.paused set", owner.name_any());
                Gate::Paused(Cause::new("Paused", message))
            }
            _ => Gate::Open,
        }
    }

    async fn apply(&self, pass: &mut Pass<DockerCluster>) -> Outcome {
        let object = pass.object();
        pass.status.failure_domains = object.spec.failure_domains.clone();
        let Some(owner) = owner_name(&object) else {
            let message = "no Cluster owns it yet; name it in a Cluster's spec.infrastructureRef";
            return Ok(Progress::waiting("WaitingForCluster", message));
        };
        if pass.get(&self.clusters, owner).is_none() {
            let message = format!(
                "its owner, Cluster {owner}, was not found; \
                 Cluster API must serve cluster.x-k8s.io/v1beta2"
            );
            return Ok(Progress::waiting("WaitingForCluster", message));
        }

        let namesakes = pass.find(&self.by_owner, &owner.to_owned());
        let namesakes: Vec<_> = namesakes.iter().map(|it| Key::of(&**it)).collect();
        let other_work = self.inventory.next_change(owner);
        let containers = self.inventory.of_cluster(owner).await?;
        let selection = backends::select(pass.key(), &object.spec.network, &namesakes, &containers);
        let mut wanted = wanted(&object, owner, &selection)?;

        let found = self.balancers.find(&wanted.identity).await?;
        let running = match found.as_ref().map(|found| wanted.action(found)) {
            Some(Action::Keep(running)) => running,
            _ => {
                let revive = self.balancers.revive(&wanted, found);
                self.revivals.attempt(&wanted, revive).await?
            }
        };
        self.revivals.forget(pass.key());
        wanted.identity.address = Some(running.address.addr());
        self.publish(pass, running.address.addr()).await?;
        self.balancers.configure(&wanted, &running).await?;
        report(pass, &wanted, &running, &selection);

        if running.image != wanted.image {
            // A pull or a trial can hang, and neither a repair nor a node may wait for it.
            let change = self.balancers.change_image(&wanted, &running, other_work);
            let running = self.image_changes.attempt(&wanted, change).await?;
            report(pass, &wanted, &running, &selection);
        }
        Ok(Progress::Done)
    }

    async fn cleanup(&self, pass: &mut Pass<DockerCluster>) -> Outcome {
        if is_externally_managed(&pass.object()) {
            return Ok(Progress::Done);
        }
        let said = pass.status.summary.condition(AVAILABLE);
        if said.is_none_or(|condition| condition.reason != DELETING) {
            let message = "removing the load balancer";
            return Ok(Progress::polling(Duration::ZERO, DELETING, message));
        }
        match self.balancers.remove(&identity(&pass.object())).await {
            Err(Failure::Retry { cause, .. }) => Err(Failure::retry(DELETING, cause.message)),
            other => other.map(|()| Progress::Done),
        }
    }

    fn forget(&self, key: &Key) {
        self.balancers.forget(key);
        self.revivals.forget(key);
        self.image_changes.forget(key);
    }
}

impl DockerClusters {
    /// The contract has the endpoint in the spec.
    async fn publish(
        &self,
        pass: &mut Pass<DockerCluster>,
        address: Ipv4Addr,
    ) -> Result<(), Failure> {
        let object = pass.object();
        let stored = object.spec.control_plane_endpoint.as_ref();
        if object.spec.host().is_some() && stored.is_some_and(|it| it.port != 0) {
            return Ok(());
        }
        let (host, port) = (address.to_string(), object.spec.port());
        let patch = Patch::Merge(json!({
            "metadata": {"resourceVersion": object.resource_version()},
            "spec": {"controlPlaneEndpoint": Endpoint { host, port }},
        }));
        let params = PatchParams {
            field_manager: Some(self.operator.name().to_owned()),
            ..PatchParams::default()
        };
        let api = self.operator.api_of(&*object);
        let patched = api.patch(pass.key().name(), &params, &patch).await?;
        pass.carry_on_with(self.cache.remember(patched));
        Ok(())
    }
}

/// The network and address at which the balancer last ran.
fn last_place(object: &DockerCluster) -> Option<(String, Ipv4Net)> {
    let last = object.status.as_ref()?.load_balancer.as_ref()?;
    Some((last.network.clone(), last.address.parse().ok()?))
}

/// Where the balancer last ran, if that was on the network that is wanted now.
fn last_address(object: &DockerCluster) -> Option<Ipv4Net> {
    let (network, address) = last_place(object)?;
    (network == object.spec.network).then_some(address)
}

fn identity(object: &DockerCluster) -> Identity {
    Identity {
        key: Key::of(object),
        uid: object.uid().unwrap_or_default(),
        network: object.spec.network.clone(),
        // `kubectl replace` with the original manifest drops the endpoint; the status remembers it.
        address: match object.spec.host() {
            Some(host) => host.parse().ok(),
            None => last_address(object).map(|last| last.addr()),
        },
        last_seen: last_place(object).map(|(network, address)| (network, address.addr())),
    }
}

fn wanted(object: &DockerCluster, owner: &str, selection: &Selection) -> Result<Wanted, Failure> {
    let identity = identity(object);
    if let (Some(host), None) = (object.spec.host(), identity.address) {
        let message = format!(
            "spec.controlPlaneEndpoint.host: {host:?} is not an IPv4 address; \
             remove the endpoint, and the operator fills it in"
        );
        return Err(Failure::stalled("InvalidEndpoint", message));
    }
    let last = object.status.iter().find_map(|it| it.load_balancer.clone());
    let fits = |subnet: &Ipv4Net| identity.address.is_some_and(|it| subnet.contains(&it));
    Ok(Wanted {
        generation: object.metadata.generation.unwrap_or_default(),
        cluster_name: owner.to_owned(),
        image: object.spec.load_balancer.image.clone(),
        last_good_image: last.map(|last| last.image),
        last_subnet: last_address(object).filter(fits),
        config: haproxy::config(object.spec.port(), &selection.backends),
        identity,
    })
}

fn report(pass: &mut Pass<DockerCluster>, wanted: &Wanted, running: &Running, nodes: &Selection) {
    let container = wanted.identity.container_name();
    let (address, port) = (running.address.addr(), pass.object().spec.port());
    let message = format!("{container} listens on {address}:{port}");
    pass.complete(AVAILABLE, Cause::new("Available", &message));
    pass.describe_ready(message);
    match &nodes.problem {
        Some(problem) => pass.note(RESOLVED, false, problem),
        None => pass.note(RESOLVED, true, &Cause::new("Resolved", "")),
    }
    pass.status.initialization = Some(Initialization { provisioned: true });
    pass.status.load_balancer = Some(LoadBalancerStatus {
        container,
        network: wanted.identity.network.clone(),
        address: running.address.to_string(),
        image: running.image.clone(),
        backend_count: nodes.backends.len() as u32,
        backends: nodes.backends.clone(),
    });
}
