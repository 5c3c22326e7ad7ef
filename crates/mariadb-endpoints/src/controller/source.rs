//! Where a set's pods and ports come from: its own spec, or a MariaDB.

use std::sync::Arc;

use k8s_openapi::api::discovery::v1::EndpointSlice;
use kube::core::Selector;
use operator_core::{Cause, Failure};

use super::{Controller, SetPass};
use crate::{
    api::{DEFAULT_PORT, MariaDB, NamedPort, Origin, Pod, Traffic},
    manifests,
};

/// More is surely a selector that is too wide, and each pod would be sent the probe's login.
const MOST_MEMBERS: usize = 500;

pub struct Source {
    pub origin: Origin,
    /// What is wrong with the spec's origin, if an earlier one stands in for it.
    pub bad_edit: Option<Cause>,
    pub mariadb: Option<Arc<MariaDB>>,
    /// Set if `mariaDBRef` names nothing.
    pub missing: Option<Cause>,
    pub pods: Vec<Arc<Pod>>,
    pub sql_port: u16,
    pub ports: Vec<NamedPort>,
}

impl Source {
    pub fn declared_primary(&self) -> Option<String> {
        self.mariadb.as_ref()?.primary()
    }
}

pub(super) fn no_pods() -> Cause {
    Cause::new("NoPods", "no running pod has the labels asked for")
}

impl Controller {
    /// After an edit that finds no usable pods, those that serve go on being watched and judged.
    pub(super) async fn source(
        &self,
        pass: &SetPass,
        slices: &[Arc<EndpointSlice>],
    ) -> Result<Source, Failure> {
        let spec = &pass.object().spec;
        let origin = Origin {
            mariadb_ref: spec.mariadb_ref.clone(),
            selector: spec.selector.clone(),
        };
        let can_stand_in =
            |it: &&Origin| **it != origin && (it.mariadb_ref.is_some() || spec.probe.is_some());
        let earlier = pass.status.origin.as_ref().filter(can_stand_in);
        let wanted = self.source_at(pass, origin).await;
        let (Some(earlier), Some(mut cause)) = (earlier, fault_of(&wanted)) else {
            return wanted;
        };
        let mut source = self.source_at(pass, earlier.clone()).await?;
        // The status can be behind the slices, and traffic must never go back to servers it has left.
        let endpoints = slices.iter().flat_map(|it| &it.endpoints);
        let mut listed = endpoints.filter_map(|it| it.target_ref.as_ref()?.uid.as_deref());
        if !listed.any(|uid| source.pods.iter().any(|pod| pod.uid() == uid)) {
            return wanted;
        }
        if source.mariadb.is_none() {
            (source.sql_port, source.ports) = self.published_ports(pass);
        }
        cause.message += "; meanwhile the pods of status.origin go on serving";
        source.bad_edit = Some(cause);
        Ok(source)
    }

    async fn source_at(&self, pass: &SetPass, origin: Origin) -> Result<Source, Failure> {
        let spec = &pass.object().spec;
        let (mariadb, selector, sql_port, further) = match &origin.mariadb_ref {
            Some(reference) => {
                let Some(mariadb) = pass.get(&self.mariadbs, &reference.name) else {
                    return Ok(self.without_mariadb(pass, &reference.name, origin.clone()));
                };
                let (selector, port) = (mariadb.selector(), mariadb.port());
                (
                    Some(mariadb.clone()),
                    Some(selector),
                    port,
                    mariadb.service_ports(),
                )
            }
            None => (
                None,
                origin.selector.as_ref().map(Selector::from),
                spec.port.unwrap_or(DEFAULT_PORT),
                spec.service_ports.clone().unwrap_or_default(),
            ),
        };
        let mut pods = Vec::new();
        if let Some(selector) = selector {
            pods = pass
                .references()
                .select(&self.pods, pass.key().namespace(), &selector)
                .await?;
        }
        pods.retain(|pod| pod.is_server());
        if pods.len() > MOST_MEMBERS {
            let message = format!("more than {MOST_MEMBERS} pods match; narrow the selector");
            return Err(Failure::stalled("TooManyPods", message));
        }
        let ports = manifests::ports(sql_port, further);
        Ok(Source {
            origin,
            bad_edit: None,
            mariadb,
            missing: None,
            pods,
            sql_port,
            ports,
        })
    }

    /// The SQL port and all ports, as the Services already have them.
    fn published_ports(&self, pass: &SetPass) -> (u16, Vec<NamedPort>) {
        let service = Traffic::Write.service_of(pass.key().name());
        let service = pass.get(self.services.cache(), &service);
        let ports = service.and_then(|it| it.spec.as_ref()?.ports.clone());
        let ports = ports.into_iter().flatten().filter_map(|it| {
            Some(NamedPort {
                name: it.name?,
                port: it.port.try_into().ok()?,
            })
        });
        let ports: Vec<_> = ports.collect();
        let sql_port = ports.first().map_or(DEFAULT_PORT, |it| it.port);
        (sql_port, manifests::ports(sql_port, ports))
    }

    fn without_mariadb(&self, pass: &SetPass, name: &str, origin: Origin) -> Source {
        let (sql_port, ports) = self.published_ports(pass);
        let message = format!(
            "there is no MariaDB {name} in this namespace; create it, or correct mariaDBRef"
        );
        Source {
            origin,
            bad_edit: None,
            mariadb: None,
            missing: Some(Cause::new("MariaDBNotFound", message)),
            pods: Vec::new(),
            sql_port,
            ports,
        }
    }
}

fn fault_of(found: &Result<Source, Failure>) -> Option<Cause> {
    match found {
        Ok(source) if source.pods.is_empty() => {
            Some(source.missing.clone().unwrap_or_else(no_pods))
        }
        Err(Failure::Stalled(cause)) => Some(cause.clone()),
        _ => None,
    }
}
