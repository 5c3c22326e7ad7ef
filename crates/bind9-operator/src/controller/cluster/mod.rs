//! The Bind9Cluster controller.

mod keys;
mod services;

use std::{collections::HashMap, net::IpAddr, sync::Arc};

use k8s_openapi::{
    api::{
        core::v1::ConfigMap,
        policy::v1::{PodDisruptionBudget, PodDisruptionBudgetSpec},
    },
    apimachinery::pkg::{apis::meta::v1::LabelSelector, util::intstr::IntOrString},
};
use kube::ResourceExt;
use operator_core::{
    Cause, Children, ConditionType, Failure, Key, LocalRef, Outcome, Pass, Reconciler,
};
use parking_lot::Mutex;
use tokio::time::Instant;

use super::{World, child_metadata, config_name, instance::Members, primary_name};
use crate::{
    api::{Bind9Cluster, Bind9Instance, Bind9InstanceSpec, Role},
    named::config_files,
};

const CONFIGURED: ConditionType = "Configured";
const INSTANCES_READY: ConditionType = "InstancesReady";
const KEYS_LOADED: ConditionType = "KeysLoaded";

struct Clusters {
    world: Arc<World>,
    members: Arc<Members>,
    budgets: Children<PodDisruptionBudget>,
    /// For each cluster, the runs of named that are known to have loaded a keyring, and its proof.
    loaded: Mutex<HashMap<Key, Vec<(String, String)>>>,
    /// By cluster and Service, when its former address was first refused.
    refused: Mutex<HashMap<(Key, String), Instant>>,
}

pub(super) fn setup(world: &Arc<World>, members: Arc<Members>) {
    let operator = &world.operator;
    let clusters = Clusters {
        world: world.clone(),
        members,
        budgets: operator.children(),
        loaded: Mutex::default(),
        refused: Mutex::default(),
    };
    operator.control(&world.clusters, clusters);
}

impl Reconciler for Clusters {
    type Object = Bind9Cluster;
    const STEPS: &[ConditionType] = &[CONFIGURED, INSTANCES_READY, KEYS_LOADED];

    async fn apply(&self, pass: &mut Pass<Bind9Cluster>) -> Outcome {
        let servers = self.world.servers(pass.references(), pass.key());
        let (primary, primary_service) = self.apply_primary_service(pass).await?;
        let keyring = self.apply_keys(pass, primary).await?;
        // A fault in one of these leaves the last good state of it, and holds up none of the others.
        let results = [
            primary_service,
            self.apply_config(pass, primary).await,
            self.apply_client_service(pass, &servers).await,
            self.apply_instances(pass).await,
            pass.apply(&self.budgets, budget(pass.key().name()))
                .await
                .map(drop),
        ];
        let waiting = self.count_instances(pass);
        let delivery = self.deliver_keys(pass, &servers, keyring, primary).await;
        results.into_iter().collect::<Result<(), _>>()?;
        pass.complete(CONFIGURED, Cause::new("Applied", ""));
        match waiting {
            Some(cause) => pass.incomplete(INSTANCES_READY, cause),
            None => pass.complete(INSTANCES_READY, Cause::new("Serving", "")),
        }
        delivery
    }

    fn forget(&self, key: &Key) {
        self.refused.lock().retain(|(cluster, _), _| cluster != key);
        self.loaded.lock().remove(key);
    }
}

impl Clusters {
    async fn apply_config(
        &self,
        pass: &Pass<Bind9Cluster>,
        primary: IpAddr,
    ) -> Result<(), Failure> {
        let name = pass.key().name();
        let config = ConfigMap {
            metadata: child_metadata(name, &config_name(name)),
            data: Some(config_files(&pass.object().spec, primary).map_err(Failure::Stalled)?),
            ..ConfigMap::default()
        };
        pass.apply(&self.world.config_maps, config).await.map(drop)
    }

    async fn apply_instances(&self, pass: &Pass<Bind9Cluster>) -> Result<(), Failure> {
        let cluster = pass.key().name();
        let secondaries = 0..pass.object().spec.secondary.replicas;
        let secondaries =
            secondaries.map(|number| (format!("{cluster}-secondary-{number}"), Role::Secondary));
        let mut result = Ok(());
        for (name, role) in [(primary_name(cluster), Role::Primary)]
            .into_iter()
            .chain(secondaries)
        {
            let cluster_ref = LocalRef {
                name: cluster.to_owned(),
            };
            let instance = Bind9Instance {
                metadata: child_metadata(cluster, &name),
                spec: Bind9InstanceSpec {
                    cluster_ref,
                    role,
                    ..Bind9InstanceSpec::default()
                },
                status: None,
            };
            result = result.and(pass.apply(&self.members.managed, instance).await.map(drop));
        }
        result.and(pass.prune(&self.members.managed).await)
    }

    /// Returns why not every instance is serving at its present settings.
    fn count_instances(&self, pass: &mut Pass<Bind9Cluster>) -> Option<Cause> {
        let cluster = pass.object();
        let members = self.members.of(pass.references(), &cluster);
        pass.status.instances = members
            .iter()
            .map(|member| member.instance.name_any())
            .collect();
        pass.status.instance_count = members.len() as u32;
        pass.status.ready_instances =
            members.iter().filter(|member| member.is_serving()).count() as u32;
        if members.len() <= cluster.spec.secondary.replicas.into() {
            return Some(Cause::new(
                "InstancesNotReady",
                "the instances are being made",
            ));
        }
        let behind = members.iter().find(|member| !member.is_current())?;
        let message = format!(
            "{}: {}",
            behind.instance.name_any(),
            behind.obstacle().message
        );
        Some(Cause::new("InstancesNotReady", message))
    }
}

fn budget(cluster: &str) -> PodDisruptionBudget {
    let metadata = child_metadata(cluster, cluster);
    PodDisruptionBudget {
        spec: Some(PodDisruptionBudgetSpec {
            max_unavailable: Some(IntOrString::Int(1)),
            selector: Some(LabelSelector {
                match_labels: metadata.labels.clone(),
                match_expressions: None,
            }),
            unhealthy_pod_eviction_policy: Some("AlwaysAllow".to_owned()),
            min_available: None,
        }),
        metadata,
        status: None,
    }
}
