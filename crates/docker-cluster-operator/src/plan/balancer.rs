//! Whose a container is, and what must be done to it.

use std::net::Ipv4Addr;

use ipnet::Ipv4Net;
use operator_core::{Failure, Key};

use super::container::{CLUSTER, Container, IMAGE, KIND_CLUSTER, MADE_FOR, State};

/// What tells one DockerCluster's balancer from every other container.
#[derive(Clone, Debug)]
pub struct Identity {
    pub key: Key,
    pub uid: String,
    pub network: String,
    /// The address that has been published, which must never change.
    pub address: Option<Ipv4Addr>,
    /// The network and address at which the status last saw the balancer.
    pub last_seen: Option<(String, Ipv4Addr)>,
}

#[derive(Clone, Debug)]
pub struct Wanted {
    pub identity: Identity,
    pub generation: i64,
    pub cluster_name: String,
    pub image: String,
    /// What to come back with if `image` does not work.
    pub last_good_image: Option<String>,
    /// Where it last ran, with the prefix length for making the network again.
    pub last_subnet: Option<Ipv4Net>,
    pub config: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Running {
    pub id: String,
    pub address: Ipv4Net,
    pub image: String,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Action {
    Keep(Running),
    Unpause,
    Start,
    Replace,
}

impl Identity {
    /// No Kubernetes name has an underscore, so no two keys share a container name.
    pub fn container_name(&self) -> String {
        format!("{}_{}_lb", self.key.namespace(), self.key.name())
    }

    /// Succeeds if the container that has our name is ours. `clusterctl move` changes the UID and
    /// keeps the endpoint, so either identifies it. If that endpoint is then changed on purpose,
    /// the status still has the old one.
    pub fn check_owns(&self, container: &Container) -> Result<(), Failure> {
        let name = &container.name;
        let labelled = container.label(CLUSTER) == Some(&self.key.to_string());
        let Some(made_for) = container.label(MADE_FOR).filter(|_| labelled) else {
            let message =
                format!("the container {name} was not made by this operator; remove or rename it");
            return Err(Failure::retry("NameTaken", message));
        };
        // Where the engine picks addresses, a restart may have put it at another than was meant.
        let addresses_on = |network| [container.meant_address(), container.address_on(network)];
        let serves = |network, address| addresses_on(network).contains(&Some(address));
        let last_seen = self.last_seen.as_ref();
        if made_for == self.uid
            || self.address.is_some_and(|it| serves(&self.network, it))
            || last_seen.is_some_and(|(network, address)| serves(network, *address))
        {
            return Ok(());
        }
        let [meant, found] = addresses_on(&self.network);
        let take_over = meant.or(found).map(|address| {
            format!(", or set spec.controlPlaneEndpoint.host to {address} to take it over")
        });
        Err(Failure::retry(
            "LeftoverBalancer",
            format!(
                "the container {name} serves an earlier DockerCluster of this name; \
                 remove it and that cluster's nodes{}",
                take_over.unwrap_or_default()
            ),
        ))
    }
}

impl Wanted {
    /// Whether the engine has restarted it at another address than the endpoint that it served.
    pub fn has_strayed(&self, container: &Container) -> bool {
        let Some(endpoint) = self.identity.address else {
            return false;
        };
        // A moved object has no status, and so only the label to go by.
        let served = [
            self.last_subnet.map(|it| it.addr()),
            container.meant_address(),
        ];
        let found = container.address_on(&self.identity.network);
        served.contains(&Some(endpoint)) && found.is_some_and(|found| found != endpoint)
    }

    /// For a container that is ours. The image is not judged here: a new one is tried out while
    /// the old one serves.
    pub fn action(&self, container: &Container) -> Action {
        let Identity {
            network, address, ..
        } = &self.identity;
        let fits = |found: Ipv4Addr| address.is_none_or(|address| address == found);
        if container.label(KIND_CLUSTER) != Some(&self.cluster_name) {
            return Action::Replace;
        }
        match (container.state, container.addresses.get(network)) {
            (State::Running, Some(&address)) if fits(address.addr()) => Action::Keep(Running {
                id: container.id.clone(),
                address,
                image: container.label(IMAGE).unwrap_or_default().to_owned(),
            }),
            (State::Paused, _) => Action::Unpause,
            (State::Stopped, _) if container.pinned_address().is_some_and(fits) => Action::Start,
            _ => Action::Replace,
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::plan::container::ADDRESS;

    fn identity(namespace: &str, name: &str) -> Identity {
        Identity {
            key: Key::new(namespace, name),
            uid: "new".into(),
            network: "kind".into(),
            address: None,
            last_seen: None,
        }
    }

    proptest! {
        #![proptest_config(testkit::seeded(256))]

        #[test]
        fn no_two_keys_share_a_name(parts in prop::array::uniform4("[a-]{1,3}")) {
            let [a, b, c, d] = &parts;
            let same = identity(a, b).container_name() == identity(c, d).container_name();
            prop_assert_eq!(same, (a, b) == (c, d));
        }

        #[test]
        fn a_container_is_ours_by_its_marks_and_the_uid_or_the_address(
            cluster in prop::option::of("[ab]/dev"),
            made_for in prop::option::of("old|new"),
            published in prop::option::of(1..3u8),
            seen in prop::option::of(1..3u8),
        ) {
            let mut identity = identity("a", "dev");
            identity.address = published.map(|last| [10, 0, 0, last].into());
            identity.last_seen = seen.map(|last| ("old".into(), [10, 0, 0, last].into()));
            let ours = cluster.as_deref() == Some("a/dev")
                && made_for.as_ref().is_some_and(|uid| uid == "new" || [published, seen].contains(&Some(1)));
            let labels = [(CLUSTER, cluster), (MADE_FOR, made_for), (ADDRESS, Some("10.0.0.1".into()))];
            let container = Container {
                labels: labels.into_iter().filter_map(|(k, v)| Some((k.into(), v?))).collect(),
                ..Container::default()
            };
            prop_assert_eq!(identity.check_owns(&container).is_ok(), ours);
        }
    }
}
