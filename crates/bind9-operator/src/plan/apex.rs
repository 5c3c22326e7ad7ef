//! The records that a DNSZone itself asks for: SOA and NS.

use std::sync::Arc;

use dns_name::DnsName;
use operator_core::{Cause, Key};
use zone_data::{Name, Rdata, Serial, Soa, Type, Zone};

use super::{Claim, invalid};
use crate::api::{DNSZoneSpec, SoaSettings};

const DEFAULT_TTL: u32 = 3600;

pub struct Apex {
    name: Name,
    pub ttl: u32,
    /// One claim each, so that a server without an address does not take the others with it.
    pub name_servers: Vec<Arc<Claim>>,
    primary: Option<Name>,
    mailbox: Name,
    soa: SoaSettings,
}

impl Apex {
    pub fn default_ttl(spec: &DNSZoneSpec) -> u32 {
        spec.ttl.unwrap_or(DEFAULT_TTL)
    }

    pub fn read(spec: &DNSZoneSpec, zone: &DnsName) -> Result<Self, Cause> {
        let soa = spec.soa.clone().unwrap_or_default();
        let name_servers = spec.name_servers.iter().map(|typed| {
            let claim = Claim::read("@", Type::NS, None, std::slice::from_ref(typed), zone);
            let fault = format!("{typed:?} is not a host name such as ns1.example.com");
            claim
                .map(Arc::new)
                .map_err(|_| invalid("spec.nameServers", fault))
        });
        let primary = soa.primary.as_ref().map(|typed| {
            let name = zone.target(typed).ok().map(|name| Name::from(&name));
            let fault = format!("{typed:?} is not a host name such as ns1.example.com");
            name.filter(is_host)
                .ok_or_else(|| invalid("spec.soa.primary", fault))
        });
        let email = soa.email.as_deref().unwrap_or("hostmaster");
        let fault = format!("{email:?} is not an address such as dns@example.com");
        // BIND refuses a contact whose domain is not a host name, as some reverse zones' are not.
        let last_resort = Name::root()
            .child("hostmaster")
            .filter(|_| soa.email.is_none());
        Ok(Self {
            name: zone.into(),
            ttl: Self::default_ttl(spec),
            name_servers: name_servers.collect::<Result<_, _>>()?,
            primary: primary.transpose()?,
            mailbox: mailbox(email, zone)
                .or(last_resort)
                .ok_or_else(|| invalid("spec.soa.email", fault))?,
            soa,
        })
    }

    /// Gives a zone that has no name server the Service of `cluster`.
    pub fn ensure_name_server(zone: &mut Zone, apex: &Name, ttl: u32, cluster: &Key) {
        if zone.get(apex, Type::NS).is_none() {
            zone.add(apex, Type::NS, ttl, stand_in(apex, cluster));
        }
    }

    /// A claim for each name server in `present` that someone chose: not a stand-in, and not the
    /// `invalid.` that a new zone starts with.
    pub fn chosen_servers(&self, present: &Zone, cluster: &Key) -> Vec<Arc<Claim>> {
        let seed = Name::root().child("invalid").as_ref().map(Rdata::from);
        let unchosen = [Some(stand_in(&self.name, cluster)), seed];
        let values = present.get(&self.name, Type::NS).into_iter();
        let values = values.flat_map(|set| set.values());
        let chosen = values.filter(|value| !unchosen.iter().flatten().any(|it| it == *value));
        let claim = |value: &Rdata| Claim {
            name: self.name.clone(),
            type_: Type::NS,
            ttl: None,
            values: vec![value.clone()],
        };
        chosen.map(claim).map(Arc::new).collect()
    }

    /// The SOA record of a zone with these contents. The `former` primary takes the place of a
    /// listed server that the zone lacks.
    pub fn soa(&self, zone: &Zone, serial: Serial, former: Option<&Name>) -> Soa {
        let served = zone.get(&self.name, Type::NS);
        let served = served.map_or(&[][..], |set| set.values());
        let former = former.map(Rdata::from);
        let listed = self.name_servers.iter().flat_map(|claim| &claim.values);
        let first_server = listed
            .flat_map(|value| std::iter::once(value).chain(&former))
            .find(|value| served.contains(value))
            .or(served.first())
            .and_then(|value| value.target(Type::NS));
        Soa {
            primary: self
                .primary
                .clone()
                .or(first_server)
                .unwrap_or_else(Name::root),
            mailbox: self.mailbox.clone(),
            serial,
            refresh: self.soa.refresh.unwrap_or(3600),
            retry: self.soa.retry.unwrap_or(600),
            expire: self.soa.expire.unwrap_or(14 * 86_400),
            negative_ttl: self.soa.negative_ttl.unwrap_or(300),
        }
    }
}

fn stand_in(apex: &Name, cluster: &Key) -> Rdata {
    let labels = [
        cluster.name(),
        cluster.namespace(),
        "svc",
        "cluster",
        "local",
    ];
    let service = Name::from_labels(labels.map(str::as_bytes));
    // One within the zone would need an address there.
    let server = service.filter(|name| !name.is_within(apex));
    let server = server.or_else(|| Name::root().child("localhost"));
    Rdata::from(&server.unwrap_or_else(Name::root))
}

fn is_host(name: &Name) -> bool {
    name.is_host_name() && !name.is_wildcard()
}

fn mailbox(typed: &str, zone: &DnsName) -> Option<Name> {
    let name = match typed.trim().split_once('@') {
        Some((user, domain)) if user.bytes().all(|byte| byte.is_ascii_graphic()) => {
            Name::from(&domain.parse().ok()?).child(user)?
        }
        _ => Name::from(&zone.target(typed).ok()?),
    };
    name.parent()
        .is_some_and(|domain| is_host(&domain))
        .then_some(name)
}
