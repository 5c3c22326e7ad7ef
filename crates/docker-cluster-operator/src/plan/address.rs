//! Which address a balancer takes.

use std::{
    collections::{BTreeMap, HashSet},
    hash::{DefaultHasher, Hash, Hasher},
    net::Ipv4Addr,
};

use ipnet::Ipv4Net;
use operator_core::Failure;

use super::container::Container;

/// How many helper containers may be started to get one address back.
const MOST_PLACEHOLDERS: usize = 32;

#[derive(Clone, Debug)]
pub struct Network {
    pub id: String,
    pub name: String,
    pub subnet: Ipv4Net,
    /// Where Docker picks addresses itself, lowest first.
    pub range: Ipv4Net,
    /// Each address in use, and the name of what uses it.
    pub used: BTreeMap<Ipv4Addr, String>,
}

impl Network {
    pub fn is_assignable(&self, address: Ipv4Addr) -> bool {
        self.subnet.network() < address && address < self.subnet.broadcast()
    }

    /// A free address, from the upper half if possible: Docker gives out the lowest free one, so
    /// nothing takes ours while the balancer is down. `seed` spreads the choices of operators that
    /// share an engine, and keeps a new cluster off the address in an old namesake's kubeconfigs.
    pub fn choose(&self, seed: &str, reserved: &HashSet<Ipv4Addr>) -> Option<Ipv4Addr> {
        let mut hasher = DefaultHasher::new();
        seed.hash(&mut hasher);
        let first = self.range.network().to_bits();
        let last = self.range.broadcast().to_bits();
        let middle = first.midpoint(last) + 1;
        let start = middle + hasher.finish() as u32 % (last - first).div_ceil(2).max(1);
        let candidates = (start..=last).chain((first..start).rev());
        candidates
            .map(Ipv4Addr::from_bits)
            .find(|address| self.is_free(*address) && !reserved.contains(address))
    }

    /// What Docker would give out next if `reserved` were in use.
    pub fn lowest_free(&self, reserved: &HashSet<Ipv4Addr>) -> Option<Ipv4Addr> {
        let mut hosts = self.range.network()..=self.range.broadcast();
        hosts.find(|address| self.is_free(*address) && !reserved.contains(address))
    }

    /// How many addresses must be occupied for Docker to give out `address` next.
    pub fn placeholders_for(&self, address: Ipv4Addr) -> Result<usize, Failure> {
        let lower = self.free_below(address).take(MOST_PLACEHOLDERS + 1).count();
        if lower <= MOST_PLACEHOLDERS {
            return Ok(lower);
        }
        let message = format!(
            "the network {} was made without --subnet, so {address} cannot be asked for; \
             remove the network so that it is made again",
            self.name
        );
        Err(Failure::retry("UnusableNetwork", message))
    }

    /// Refuses to give up a balancer that serves at `address` if no other could get there.
    pub fn check_replaceable(&self, old: &Container, address: Ipv4Addr) -> Result<(), Failure> {
        if old.was_steered_to(&self.name, address) {
            self.placeholders_for(address)?;
        }
        Ok(())
    }

    /// The addresses that Docker would give out before `address`.
    fn free_below(&self, address: Ipv4Addr) -> impl Iterator<Item = Ipv4Addr> {
        (self.range.network()..address).filter(|lower| self.is_free(*lower))
    }

    fn is_free(&self, address: Ipv4Addr) -> bool {
        self.is_assignable(address) && !self.used.contains_key(&address)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::plan::container::{ADDRESS, PINNED};

    fn network(subnet: &str, used: &[u8]) -> Network {
        let subnet = subnet.parse().unwrap();
        let used = used.iter().map(|last| [10, 0, 0, *last].into());
        Network {
            id: String::new(),
            name: "kind".to_owned(),
            subnet,
            range: subnet,
            used: used.map(|address| (address, String::new())).collect(),
        }
    }

    #[test]
    fn a_serving_balancer_is_replaced_only_if_its_address_can_be_had_again() {
        let network = network("10.0.0.0/16", &[1]);
        for (last, pinned, allowed) in [(34, false, true), (35, false, false), (35, true, true)] {
            let address = Ipv4Addr::new(10, 0, 0, last);
            let labels = [(ADDRESS, address.to_string()), (PINNED, pinned.to_string())];
            let old = Container {
                labels: labels.map(|(name, value)| (name.to_owned(), value)).into(),
                addresses: [("kind".to_owned(), Ipv4Net::new_assert(address, 16))].into(),
                ..Container::default()
            };
            assert_eq!(network.check_replaceable(&old, address).is_ok(), allowed);
        }
    }

    proptest! {
        #![proptest_config(testkit::seeded(256))]

        #[test]
        fn every_free_address_is_chosen_once(
            prefix in 26..=32u8,
            used in prop::collection::vec(0..64u8, 0..20),
            seed in "[a-z]{4}",
        ) {
            let network = network(&format!("10.0.0.0/{prefix}"), &used);
            let mut chosen = HashSet::new();
            while let Some(address) = network.choose(&seed, &chosen) {
                prop_assert!(chosen.insert(address));
            }
            let free: HashSet<_> = network.free_below(network.subnet.broadcast()).collect();
            prop_assert_eq!(chosen, free);
        }

        #[test]
        fn the_choice_is_far_from_what_docker_gives_out(seed in "[a-z]{8}") {
            let address = network("10.0.0.0/16", &[1]).choose(&seed, &HashSet::new());
            prop_assert!(address.unwrap().octets()[2] >= 128);
        }
    }
}
