//! A cluster's two Services: the clients' and the primary's.

use std::{net::IpAddr, sync::Arc, time::Duration};

use k8s_openapi::{
    api::core::v1::{Service, ServicePort, ServiceSpec},
    apimachinery::pkg::util::intstr::IntOrString,
};
use kube::{
    ResourceExt,
    api::{Patch, PatchParams},
};
use operator_core::{Cause, Failure, Pass};
use serde_json::json;
use tokio::time::Instant;

use super::Clusters;
use crate::{
    api::{Bind9Cluster, Role, ServiceSettings, ServiceType},
    controller::{
        CLUSTER_LABEL, IN_SERVICE_LABEL, ROLE_LABEL, child_metadata, primary_name, servers::Servers,
    },
    named::{DNS_PORT, SERVICE_PORT, SPARE_SERVICE_PORT},
};

const ADDRESS_TAKEN: &str = "AddressTaken";
/// The API server frees a Service's address only after it has announced the deletion.
const RELEASE_TIME: Duration = Duration::from_secs(5);
const RETRY_EVERY: Duration = Duration::from_millis(200);

impl Clusters {
    /// Returns its address, and whether it has the wanted settings.
    pub(super) async fn apply_primary_service(
        &self,
        pass: &mut Pass<Bind9Cluster>,
    ) -> Result<(IpAddr, Result<(), Failure>), Failure> {
        let (cluster, name) = (pass.object(), pass.key().name().to_owned());
        let ports = [("dns", SERVICE_PORT), ("spare", SPARE_SERVICE_PORT)];
        let desired = service(
            &name,
            &primary_name(&name),
            Role::Primary,
            &ports,
            &cluster.spec.primary.service,
        );
        let (service, applied) = self.apply_or_steer(pass, desired).await?;
        let address = cluster_ip(&service).and_then(|address| address.parse().ok());
        address.map(|address| (address, applied)).ok_or_else(|| {
            Failure::retry("NoAddress", "the primary's Service has no cluster address")
        })
    }

    /// The primary answers clients while no secondary can, so losing the last one loses no query.
    pub(super) async fn apply_client_service(
        &self,
        pass: &mut Pass<Bind9Cluster>,
        servers: &Servers,
    ) -> Result<(), Failure> {
        let (cluster, name) = (pass.object(), pass.key().name().to_owned());
        let primary_can =
            servers.any_serving(Role::Primary) || cluster.spec.secondary.replicas == 0;
        let role = if primary_can && !servers.any_serving(Role::Secondary) {
            Role::Primary
        } else {
            Role::Secondary
        };
        let desired = service(
            &name,
            &name,
            role,
            &[("dns", SERVICE_PORT)],
            &cluster.spec.service,
        );
        let (service, applied) = self.apply_or_steer(pass, desired).await?;
        let balancer = service
            .status
            .as_ref()
            .and_then(|it| it.load_balancer.as_ref()?.ingress.as_ref()?.first());
        let outside = balancer.and_then(|ingress| ingress.ip.clone().or(ingress.hostname.clone()));
        pass.status.address = outside.or(cluster_ip(&service).cloned());
        applied
    }

    /// A Service whose new settings are refused keeps its old ones, and still leads to the right pods.
    async fn apply_or_steer(
        &self,
        pass: &mut Pass<Bind9Cluster>,
        desired: Service,
    ) -> Result<(Arc<Service>, Result<(), Failure>), Failure> {
        let selector_of = |service: &Service| service.spec.as_ref()?.selector.clone();
        let (name, selector) = (desired.name_any(), selector_of(&desired));
        let failure = match self.apply_at_its_address(pass, desired).await {
            Ok(service) => return Ok((service, Ok(()))),
            Err(failure) => failure,
        };
        let services = &self.world.services;
        let ours = services.of(pass.references(), &*pass.object());
        let Some(live) = ours.into_iter().find(|it| it.name_any() == name) else {
            return Err(failure);
        };
        let present = selector_of(&live).unwrap_or_default();
        if selector
            .iter()
            .flatten()
            .any(|(label, value)| present.get(label) != Some(value))
        {
            let patch = json!({"metadata": {"uid": live.uid()}, "spec": {"selector": selector}});
            let patch = Patch::Merge(patch);
            let (api, params) = (self.world.operator.api_of(&*live), PatchParams::default());
            services
                .cache()
                .remember(api.patch(&name, &params, &patch).await?);
        }
        Ok((live, Err(failure)))
    }

    /// Resolvers and secondaries are configured with these addresses, so a deleted Service gets its own back.
    async fn apply_at_its_address(
        &self,
        pass: &mut Pass<Bind9Cluster>,
        mut desired: Service,
    ) -> Result<Arc<Service>, Failure> {
        let name = desired.metadata.name.clone().unwrap_or_default();
        let live = pass.get(self.world.services.cache(), &name);
        let address = live
            .as_deref()
            .and_then(cluster_ip)
            .or(pass.status.cluster_ips.get(&name));
        desired.spec.get_or_insert_default().cluster_ip = address.cloned();
        let id = (pass.key().clone(), name.clone());
        match pass.apply(&self.world.services, desired).await {
            Ok(service) => {
                self.refused.lock().remove(&id);
                pass.status
                    .cluster_ips
                    .extend(cluster_ip(&service).map(|address| (name, address.clone())));
                Ok(service)
            }
            Err(Failure::Stalled(cause))
                if live.is_none() && cause.message.contains("spec.clusterIP") =>
            {
                let since = *self.refused.lock().entry(id).or_insert_with(Instant::now);
                if since.elapsed() > RELEASE_TIME {
                    pass.status.cluster_ips.remove(&name);
                }
                let message =
                    format!("the former address of Service {name} is in use; it gets a new one");
                Err(Failure::Retry {
                    cause: Cause::new(ADDRESS_TAKEN, message),
                    after: Some(RETRY_EVERY),
                })
            }
            Err(failure) => Err(failure),
        }
    }
}

fn cluster_ip(service: &Service) -> Option<&String> {
    service.spec.as_ref()?.cluster_ip.as_ref()
}

fn service(
    cluster: &str,
    name: &str,
    role: Role,
    ports: &[(&str, u16)],
    settings: &ServiceSettings,
) -> Service {
    let ports = ports.iter().flat_map(|(name, port)| {
        [("UDP", ""), ("TCP", "-tcp")].map(|(protocol, suffix)| ServicePort {
            name: Some(format!("{name}{suffix}")),
            port: (*port).into(),
            protocol: Some(protocol.to_owned()),
            target_port: Some(IntOrString::Int(DNS_PORT.into())),
            ..ServicePort::default()
        })
    });
    let selector = [
        (CLUSTER_LABEL, cluster),
        (ROLE_LABEL, role.as_str()),
        (IN_SERVICE_LABEL, "true"),
    ];
    let mut metadata = child_metadata(cluster, name);
    metadata.annotations.clone_from(&settings.annotations);
    Service {
        metadata,
        spec: Some(ServiceSpec {
            type_: Some(format!("{:?}", settings.type_)),
            // Otherwise every outside client would seem to come from a node, and pass its ACLs.
            external_traffic_policy: (settings.type_ != ServiceType::ClusterIP)
                .then(|| "Local".to_owned()),
            selector: Some(
                selector
                    .map(|(key, value)| (key.to_owned(), value.to_owned()))
                    .into(),
            ),
            ports: Some(ports.collect()),
            ..ServiceSpec::default()
        }),
        status: None,
    }
}
