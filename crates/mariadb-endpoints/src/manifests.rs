//! The Services and EndpointSlices that express a routing. Pure.

use std::{collections::HashMap, net::IpAddr};

use k8s_openapi::api::{
    core::v1::{ObjectReference, Service, ServicePort, ServiceSpec},
    discovery::v1::{Endpoint, EndpointConditions, EndpointPort, EndpointSlice},
};
use kube::api::ObjectMeta;
use operator_core::is_dns_label;

use crate::{api::NamedPort, routing::Backend};

pub const SERVICE_LABEL: &str = "kubernetes.io/service-name";
/// Tells Kubernetes' own controllers that a slice is not theirs.
const MANAGER_LABEL: (&str, &str) = (
    "endpointslice.kubernetes.io/managed-by",
    "mariadb-endpoints.keelson.dev",
);
/// As in Kubernetes' own controller. Every change sends a whole slice to every node.
const ENDPOINTS_PER_SLICE: usize = 100;
const SQL_PORT_NAME: &str = "mariadb";

/// The zone of each pod that has one, by the pod's name.
pub type Zones = HashMap<String, String>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Family {
    IPv4,
    IPv6,
}

impl Family {
    pub const ALL: [Self; 2] = [Self::IPv4, Self::IPv6];

    pub fn of(address: &IpAddr) -> Self {
        if address.is_ipv4() {
            Self::IPv4
        } else {
            Self::IPv6
        }
    }

    pub fn address_type(self) -> &'static str {
        match self {
            Self::IPv4 => "IPv4",
            Self::IPv6 => "IPv6",
        }
    }
}

/// The SQL port and the further ones, less any repeat, for which the whole Service would be refused.
pub fn ports(sql: u16, further: Vec<NamedPort>) -> Vec<NamedPort> {
    let mut ports = vec![NamedPort {
        name: SQL_PORT_NAME.to_owned(),
        port: sql,
    }];
    for new in further {
        if is_dns_label(&new.name)
            && !ports
                .iter()
                .any(|it| it.name == new.name || it.port == new.port)
        {
            ports.push(new);
        }
    }
    ports
}

pub fn service(name: &str, ports: &[NamedPort]) -> Service {
    let ports = ports.iter().map(|it| ServicePort {
        name: Some(it.name.clone()),
        port: it.port.into(),
        protocol: Some("TCP".to_owned()),
        ..ServicePort::default()
    });
    Service {
        metadata: ObjectMeta {
            name: Some(name.to_owned()),
            ..ObjectMeta::default()
        },
        spec: Some(ServiceSpec {
            ports: Some(ports.collect()),
            ip_family_policy: Some("PreferDualStack".to_owned()),
            ..ServiceSpec::default()
        }),
        status: None,
    }
}

/// At least one slice, if only an empty one.
pub fn slices(
    service: &str,
    family: Family,
    backends: &[Backend],
    ports: &[NamedPort],
    zones: &Zones,
) -> Vec<EndpointSlice> {
    let endpoints = backends.iter().filter_map(|it| endpoint(it, family, zones));
    let endpoints: Vec<_> = endpoints.collect();
    let ports = ports.iter().map(|it| EndpointPort {
        name: Some(it.name.clone()),
        port: Some(it.port.into()),
        protocol: Some("TCP".to_owned()),
        app_protocol: None,
    });
    let ports: Vec<_> = ports.collect();
    let labels = [(SERVICE_LABEL, service), MANAGER_LABEL];
    let mut chunks = endpoints.chunks(ENDPOINTS_PER_SLICE);
    let first = chunks.next().unwrap_or_default();
    let slices = [first]
        .into_iter()
        .chain(chunks)
        .enumerate()
        .map(|(index, endpoints)| EndpointSlice {
            metadata: ObjectMeta {
                name: Some(format!(
                    "{service}-{}-{index}",
                    family.address_type().to_lowercase()
                )),
                labels: Some(
                    labels
                        .map(|(key, value)| (key.to_owned(), value.to_owned()))
                        .into(),
                ),
                ..ObjectMeta::default()
            },
            address_type: family.address_type().to_owned(),
            endpoints: endpoints.to_vec(),
            ports: Some(ports.clone()),
        });
    slices.collect()
}

fn endpoint(backend: &Backend, family: Family, zones: &Zones) -> Option<Endpoint> {
    let pod = &backend.pod;
    let address = pod.addresses.iter().find(|it| Family::of(it) == family)?;
    let hostname = pod.hostname.as_deref().unwrap_or(pod.name());
    Some(Endpoint {
        addresses: vec![address.to_string()],
        // A condition that is left out would read as true.
        conditions: Some(EndpointConditions {
            ready: Some(backend.is_ready()),
            serving: Some(backend.serving),
            terminating: Some(pod.is_terminating()),
        }),
        hostname: is_dns_label(hostname).then(|| hostname.to_owned()),
        node_name: pod.node.clone(),
        zone: zones.get(pod.name()).cloned(),
        target_ref: Some(ObjectReference {
            kind: Some("Pod".to_owned()),
            namespace: pod.metadata.namespace.clone(),
            name: pod.metadata.name.clone(),
            uid: pod.metadata.uid.clone(),
            ..ObjectReference::default()
        }),
        ..Endpoint::default()
    })
}

#[cfg(test)]
mod tests {
    use std::{net::Ipv6Addr, sync::Arc};

    use k8s_openapi::{apimachinery::pkg::apis::meta::v1::Time, jiff::Timestamp};
    use proptest::prelude::*;

    use super::*;
    use crate::api::Pod;

    proptest! {
        #![proptest_config(testkit::seeded(64))]

        #[test]
        fn every_address_is_listed_once_in_order_in_a_slice_of_its_family(
            pods in prop::collection::vec(any::<[bool; 4]>(), 0..450),
        ) {
            let backends = pods.into_iter().enumerate().map(|(index, [v4, v6, serving, terminating])| {
                let mut pod = Pod::example(index);
                pod.addresses.retain(|_| v4);
                pod.addresses.extend(v6.then(|| IpAddr::V6(Ipv6Addr::from_bits(index as u128 + 9))));
                pod.metadata.deletion_timestamp = terminating.then_some(Time(Timestamp::UNIX_EPOCH));
                Backend { pod: Arc::new(pod), serving }
            });
            let backends: Vec<_> = backends.collect();
            for family in Family::ALL {
                let slices = slices("db-read", family, &backends, &[], &Zones::new());
                let addresses = backends.iter().flat_map(|it| &it.pod.addresses);
                let wanted = addresses.filter(|it| Family::of(it) == family).map(IpAddr::to_string);
                let wanted: Vec<_> = wanted.collect();
                let endpoints = || slices.iter().flat_map(|it| &it.endpoints);
                let listed: Vec<_> = endpoints().flat_map(|it| it.addresses.clone()).collect();
                prop_assert_eq!(&listed, &wanted);
                prop_assert_eq!(slices.len(), wanted.len().div_ceil(100).max(1));
                prop_assert!(slices.iter().all(|it| it.endpoints.len() <= 100));
                for conditions in endpoints().map(|it| it.conditions.as_ref().unwrap()) {
                    let ready = conditions.serving.unwrap() && !conditions.terminating.unwrap();
                    prop_assert_eq!(conditions.ready, Some(ready));
                }
            }
        }
    }

    #[test]
    fn ports_that_a_service_cannot_have_are_left_out() {
        let further = [
            ("mariadb", 1),
            ("again", 3306),
            ("Bad_", 2),
            ("", 3),
            ("agent", 5555),
        ];
        let further = further.map(|(name, port)| NamedPort {
            name: name.into(),
            port,
        });
        let numbers: Vec<_> = ports(3306, further.into())
            .iter()
            .map(|it| it.port)
            .collect();
        assert_eq!(numbers, [3306, 5555]);
    }
}
