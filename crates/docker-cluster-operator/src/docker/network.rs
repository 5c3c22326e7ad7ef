//! Finding and making networks. None is ever removed: nodes and other clusters share them.

use std::{
    collections::BTreeMap,
    hash::{DefaultHasher, Hash, Hasher},
    net::Ipv4Addr,
};

use bollard::models::{Ipam, IpamConfig, NetworkCreateRequest, NetworkInspect};
use ipnet::Ipv4Net;
use operator_core::Failure;
use tokio::sync::Mutex;

use super::{
    Engine,
    error::{Error, found},
};
use crate::plan::address::Network;

const MADE_BY: (&str, &str) = ("app.kubernetes.io/managed-by", "docker-cluster-operator");

impl Engine {
    /// The network called `name`, made with `subnet`, or with a free one, if it is missing.
    pub(super) async fn network(
        &self,
        name: &str,
        subnet: Option<Ipv4Net>,
    ) -> Result<Network, Failure> {
        static MAKING: Mutex<()> = Mutex::const_new(());
        if let Some(network) = self.inspect_network(name).await? {
            return describe(name, network);
        }
        let _alone = MAKING.lock().await;
        if self.inspect_network(name).await?.is_none() {
            let subnet = match subnet {
                Some(subnet) => subnet,
                None => self.free_subnet(name).await?,
            };
            tracing::info!(name, %subnet, "making the network");
            self.make_network(name, Some(subnet)).await?;
        }
        let made = self.inspect_network(name).await?;
        describe(name, made.ok_or(Failure::Raced)?)
    }

    /// Addresses can be chosen only on a network that was given its subnet, and only the engine
    /// knows which subnets clash with the host's routes. So it picks one for a throwaway network.
    async fn free_subnet(&self, network: &str) -> Result<Ipv4Net, Failure> {
        let name = format!("keelson-probe-{network}");
        if self.inspect_network(&name).await?.is_none() {
            self.make_network(&name, None).await?;
        }
        let probe = self.inspect_network(&name).await?.ok_or(Failure::Raced)?;
        let mut labels = probe.labels.iter().flatten();
        if !labels.any(|(name, value)| (&**name, &**value) == MADE_BY) {
            let message = format!("the network {name} was not made by this operator; remove it");
            return Err(Failure::retry("NameTaken", message));
        }
        let probe = describe(&name, probe)?;
        found(self.writer()?.remove_network(&probe.id).await)?;
        Ok(probe.subnet)
    }

    async fn make_network(&self, name: &str, subnet: Option<Ipv4Net>) -> Result<(), Error> {
        // Engines before 25 allow two networks of one name, but not two on one bridge.
        let mut hasher = DefaultHasher::new();
        name.hash(&mut hasher);
        let bridge = format!("br-{:012x}", hasher.finish() >> 16);
        let request = NetworkCreateRequest {
            name: name.to_owned(),
            labels: Some([(MADE_BY.0.to_owned(), MADE_BY.1.to_owned())].into()),
            options: Some([("com.docker.network.bridge.name".to_owned(), bridge)].into()),
            ipam: subnet.map(|subnet| Ipam {
                config: Some(vec![IpamConfig {
                    subnet: Some(subnet.trunc().to_string()),
                    ..IpamConfig::default()
                }]),
                ..Ipam::default()
            }),
            ..NetworkCreateRequest::default()
        };
        self.writer()?.create_network(request).await?;
        Ok(())
    }

    async fn inspect_network(&self, name: &str) -> Result<Option<NetworkInspect>, Error> {
        let network = found(self.reader()?.inspect_network(name, None).await)?;
        // The engine also matches the start of an ID, and "ab" could be either.
        Ok(network.filter(|network| network.name.as_deref() == Some(name)))
    }
}

fn describe(name: &str, network: NetworkInspect) -> Result<Network, Failure> {
    // Other drivers, such as macvlan, would put a user's image on the machine's own LAN.
    let driver = network.driver.unwrap_or_default();
    if driver != "bridge" {
        let message =
            format!("spec.network: {name} has the driver {driver:?}; name a bridge network");
        return Err(Failure::retry("UnusableNetwork", message));
    }
    let cidr = |text: &Option<String>| text.as_ref()?.parse::<Ipv4Net>().ok();
    let mut pools = network.ipam.and_then(|it| it.config).into_iter().flatten();
    let Some((subnet, pool)) = pools.find_map(|pool| Some((cidr(&pool.subnet)?, pool))) else {
        let message = format!("spec.network: {name} has no IPv4 subnet; name one that has");
        return Err(Failure::retry("UnusableNetwork", message));
    };
    let range = cidr(&pool.ip_range).unwrap_or(subnet);
    let gateway = pool.gateway.and_then(|text| text.parse().ok());
    let gateway = gateway.or_else(|| range.hosts().next());
    let mut used = BTreeMap::from_iter(gateway.map(|it| (it, "the gateway".to_owned())));
    for (name, address) in pool.auxiliary_addresses.into_iter().flatten() {
        used.extend(address.parse::<Ipv4Addr>().map(|address| (address, name)));
    }
    for (_, endpoint) in network.containers.into_iter().flatten() {
        let name = endpoint.name.unwrap_or_default();
        used.extend(cidr(&endpoint.ipv4_address).map(|address| (address.addr(), name)));
    }
    Ok(Network {
        id: network.id.unwrap_or_default(),
        name: name.to_owned(),
        subnet,
        range,
        used,
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// The cure is to remove the network, of which no watch would tell.
    #[test]
    fn only_a_bridge_with_ipv4_is_used_and_any_other_is_looked_at_again() {
        for (driver, subnet, refusal) in [
            ("bridge", "10.0.0.0/24", None),
            ("bridge", "fd00::/64", Some("no IPv4 subnet")),
            ("macvlan", "10.0.0.0/24", Some("macvlan")),
            ("ipvlan", "10.0.0.0/24", Some("ipvlan")),
            ("overlay", "10.0.0.0/24", Some("overlay")),
        ] {
            let network = json!({"Driver": driver, "IPAM": {"Config": [{"Subnet": subnet}]}});
            let described = describe("lan", serde_json::from_value(network).unwrap());
            match (described, refusal) {
                (Ok(_), None) => {}
                (Err(Failure::Retry { cause, .. }), Some(refusal)) => {
                    assert_eq!(cause.reason, "UnusableNetwork");
                    assert!(cause.message.contains(refusal), "{}", cause.message);
                }
                other => panic!("{driver}: {other:?}"),
            }
        }
    }
}
