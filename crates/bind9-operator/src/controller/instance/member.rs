//! The state of a cluster's instances, and whose turn it is to be replaced.

use std::{collections::BTreeMap, sync::Arc};

use k8s_openapi::api::{
    apps::v1::{Deployment, StatefulSet},
    core::v1::Pod,
};
use kube::{Resource, ResourceExt};
use operator_core::{
    Cause, Children, Index, Key, References,
    pod::{self, Obstacle, condition},
};

use super::workload::{REVISION_ANNOTATION, Workload};
use crate::{
    api::{Bind9Cluster, Bind9Instance, Role},
    controller::{INSTANCE_LABEL, World, config_name, primary_name},
    named::config_files,
};

pub struct Members {
    pub(super) world: Arc<World>,
    pub(super) by_cluster: Index<Bind9Instance, Key>,
    pub(super) deployments: Children<Deployment>,
    pub(super) stateful_sets: Children<StatefulSet>,
    /// The instances that clusters make themselves.
    pub managed: Children<Bind9Instance>,
}

pub struct Member {
    pub instance: Arc<Bind9Instance>,
    /// `None` until the cluster's ConfigMap has caught up with its spec.
    pub(super) wanted: Option<Workload>,
    /// The revisions of its workloads: two while it changes from one kind to the other.
    applied: Vec<String>,
    pods: Vec<Arc<Pod>>,
}

/// A second primary would have other contents than the first.
pub(super) fn is_stray_primary(instance: &Bind9Instance) -> bool {
    instance.spec.role == Role::Primary
        && instance.name_any() != primary_name(&instance.spec.cluster_ref.name)
}

fn revision(object: &impl Resource) -> Option<&String> {
    object.annotations().get(REVISION_ANNOTATION)
}

impl Members {
    /// In the order of a rollout. The primary goes first: it is hidden, so a bad edit stops there unseen.
    pub fn of(&self, references: &References, cluster: &Bind9Cluster) -> Vec<Member> {
        let key = Key::of(cluster);
        let (files, pods) = (
            self.files(references, cluster),
            references.find(&self.world.pods_by_cluster, &key),
        );
        let mut instances = references.find(&self.by_cluster, &key);
        instances.retain(|it| it.metadata.deletion_timestamp.is_none() && !is_stray_primary(it));
        instances.sort_by_key(|instance| instance.spec.role);
        let member = |instance: Arc<Bind9Instance>| {
            let deployments = self.deployments.of(references, &*instance);
            let stateful_sets = self.stateful_sets.of(references, &*instance);
            let applied = deployments
                .iter()
                .map(|it| revision(&**it))
                .chain(stateful_sets.iter().map(|it| revision(&**it)));
            let is_its = |pod: &&Arc<Pod>| {
                pod.labels().get(INSTANCE_LABEL) == instance.metadata.name.as_ref()
                    && pod.metadata.deletion_timestamp.is_none()
            };
            Member {
                wanted: files
                    .as_ref()
                    .and_then(|files| Workload::new(cluster, &instance, files).ok()),
                applied: applied.flatten().cloned().collect(),
                pods: pods.iter().filter(is_its).cloned().collect(),
                instance,
            }
        };
        instances.into_iter().map(member).collect()
    }

    /// What the ConfigMap holds, if that is what the spec asks for or the spec is invalid.
    fn files(
        &self,
        references: &References,
        cluster: &Bind9Cluster,
    ) -> Option<BTreeMap<String, String>> {
        let key = Key::of(cluster);
        let stored = references.get(
            self.world.config_maps.cache(),
            &key.sibling(&config_name(key.name())),
        )?;
        let primary = references.get(
            self.world.services.cache(),
            &key.sibling(&primary_name(key.name())),
        )?;
        let primary = primary.spec.as_ref()?.cluster_ip.as_ref()?.parse().ok()?;
        let stored = stored.data.clone()?;
        match config_files(&cluster.spec, primary) {
            Ok(wanted) => wanted
                .iter()
                .all(|(name, text)| stored.get(name) == Some(text))
                .then_some(wanted),
            Err(_) => Some(stored),
        }
    }
}

impl Member {
    fn serving_revisions(&self) -> impl Iterator<Item = Option<&String>> {
        self.pods
            .iter()
            .filter(|pod| condition(pod, "Ready").is_some())
            .map(|pod| revision(&**pod))
    }

    pub fn is_serving(&self) -> bool {
        self.serving_revisions().next().is_some()
    }

    /// Whether it is serving, and only from pods of the workload that it was last given.
    fn is_settled(&self) -> bool {
        matches!(&self.applied[..], [applied] if self.is_serving() && self.pods.iter().all(|pod| revision(&**pod) == Some(applied)))
    }

    pub(super) fn has_wanted_workload(&self) -> bool {
        self.wanted
            .as_ref()
            .is_some_and(|wanted| self.applied.contains(&wanted.revision))
    }

    pub(super) fn serves_wanted_revision(&self) -> bool {
        let wanted = self.wanted.as_ref().map(|wanted| &wanted.revision);
        wanted.is_some() && self.serving_revisions().any(|revision| revision == wanted)
    }

    pub fn is_current(&self) -> bool {
        self.is_settled() && self.has_wanted_workload()
    }

    /// Why it is not current.
    pub fn obstacle(&self) -> Cause {
        if !self.has_wanted_workload() && !self.applied.is_empty() {
            return Cause::new("AwaitingTurn", "it is replaced once the others are ready");
        }
        let newest = self
            .pods
            .iter()
            .max_by_key(|pod| &pod.metadata.creation_timestamp);
        newest
            .and_then(|pod| pod_trouble(pod))
            .unwrap_or_else(|| Cause::new("Starting", "its pod is starting and loading the zones"))
    }
}

/// The instance that `members[position]` must wait for before it gets a new workload.
pub(super) fn blocker(members: &[Member], position: usize) -> Option<&Member> {
    // One that is already broken or under way has nothing to lose, and may need the change.
    if !members[position].is_settled() {
        return None;
    }
    let blocks = |(other, member): &(usize, &Member)| {
        let has_served = member.is_serving()
            || member
                .instance
                .status
                .as_ref()
                .is_some_and(|it| it.has_served);
        has_served && !(member.is_settled() && (*other >= position || member.has_wanted_workload()))
    };
    members
        .iter()
        .enumerate()
        .find(blocks)
        .map(|(_, member)| member)
}

fn pod_trouble(pod: &Pod) -> Option<Cause> {
    let name = pod.name_any();
    match pod::obstacle(pod) {
        Some(Obstacle::Unschedulable(_)) => {
            let message =
                format!("no node or volume fits pod {name}; `kubectl describe` it to see why");
            Some(Cause::new("Unschedulable", message))
        }
        Some(Obstacle::ImageUnavailable(image)) => {
            let message = format!("the image {image} cannot be pulled; check spec.image");
            Some(Cause::new("ImageUnavailable", message))
        }
        None => {
            let container = pod::first_container(pod).filter(|it| !it.ready)?;
            let message = format!("named keeps stopping; `kubectl logs {name}` says why");
            (container.restart_count > 1).then(|| Cause::new("Crashing", message))
        }
    }
}
