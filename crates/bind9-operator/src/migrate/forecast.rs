//! What the operator makes of a zone's objects, worked out without a server.

use std::{
    collections::{BTreeMap, HashMap},
    sync::Arc,
};

use dns_name::DnsName;
use operator_core::{Cause, Key};
use zone_data::{Name, Rdata, Serial, Type, Zone};

use super::objects::{Objects, Title};
use crate::{
    api::{Bind9Cluster, Bind9ClusterSpec, ClusterTenant, DNSRecord, DNSZone},
    controller::{Settings, claimants, name_of},
    plan::{
        Apex, Holdings, Placement, Request, Roster, Sharing, Standing, Surroundings, Tenancy,
        invalid, place,
    },
};

/// Places requests in a zone that nobody else writes to.
pub fn place_alone(
    apex: &Name,
    default_ttl: u32,
    inner_zones: &[Name],
    requests: &[Request],
) -> Placement {
    let (empty, sharing) = (Zone::default(), Sharing::Parts(Vec::new()));
    let holdings = Holdings::divide(apex, &empty, &sharing, std::iter::empty());
    place(
        &Surroundings {
            apex,
            default_ttl,
            holdings: &holdings,
            inner_zones,
        },
        requests,
    )
}

pub struct Forecast {
    pub name: DnsName,
    /// With the SOA, unless the zone is on an existing server.
    pub contents: Zone,
    /// The objects that would not be ready.
    pub problems: Vec<(Title, Cause)>,
}

/// One set of objects, indexed.
pub struct Forecaster {
    records: BTreeMap<Key, Vec<Arc<DNSRecord>>>,
    /// On each cluster, the DNSZone that has each name: the oldest that may.
    holders: HashMap<Key, HashMap<DnsName, Key>>,
}

impl Forecaster {
    pub fn new(objects: &Objects) -> Self {
        let mut by_cluster = HashMap::<_, Vec<_>>::new();
        for zone in objects.zones.values() {
            if let Some(cluster) = zone.cluster() {
                by_cluster.entry(cluster).or_default().push(zone.clone());
            }
        }
        // A cluster that is not at hand gets the benefit of the doubt.
        let mut open = Bind9Cluster::new("", Bind9ClusterSpec::default());
        open.spec.tenants.push(ClusterTenant {
            namespaces: vec!["*".to_owned()],
            zones: None,
        });
        let holders = by_cluster.into_iter().map(|(key, zones)| {
            let cluster = objects.clusters.get(&key).map_or(&open, |it| &**it);
            let held = claimants(cluster, zones)
                .into_iter()
                .map(|(name, zone)| (name, Key::of(&*zone)));
            (key, held.collect())
        });
        Self {
            records: objects.records_by_zone(),
            holders: holders.collect(),
        }
    }

    pub fn records_of(&self, zone: &Key) -> &[Arc<DNSRecord>] {
        self.records.get(zone).map_or(&[], Vec::as_slice)
    }

    /// The error is why none of the zone can be written.
    pub fn forecast(&self, zone: &DNSZone, serial: Serial) -> Result<Forecast, Cause> {
        let (key, name, cluster) = (Key::of(zone), name_of(zone)?, zone.cluster());
        if cluster.is_some() == zone.spec.server.is_some() {
            return Err(invalid("spec", "set exactly one of clusterRef and server"));
        }
        let inner_zones = cluster
            .as_ref()
            .map(|cluster| self.inner_zones(&key, &name, cluster));
        let inner_zones = inner_zones.transpose()?.unwrap_or_default();
        let (apex, own) = (Name::from(&name), Settings::read(zone, &name)?.apex);
        let mut enrolment = Roster::default().enrol(zone, &name, self.records_of(&key).to_vec());
        if cluster.is_none() {
            // Their targets may be among the server's own records, which are not known here.
            let with_targets = enrolment
                .requests
                .iter_mut()
                .filter(|it| it.wanted.is_some());
            with_targets.for_each(|request| request.last_good.clone_from(&request.wanted));
        }
        enrolment
            .requests
            .extend(own.name_servers.iter().map(|claim| Request {
                from: key.clone(),
                wanted: Some(claim.clone()),
                last_good: None,
            }));
        let Placement {
            zone: mut contents,
            verdicts,
        } = place_alone(&apex, own.ttl, &inner_zones, &enrolment.requests);
        if let Some(cluster) = &cluster {
            Apex::ensure_name_server(&mut contents, &apex, own.ttl, cluster);
            let soa = Rdata::from(&own.soa(&contents, serial, None));
            contents.add(&apex, Type::SOA, own.ttl, soa);
        }

        let mut causes = verdicts.into_iter().map(|verdict| verdict.problem);
        let mut problems = Vec::new();
        for (entry, cause) in enrolment.entries.into_iter().zip(&mut causes) {
            let cause = match entry.standing {
                Standing::Barred(cause) | Standing::Paused(cause) => Some(cause),
                _ => cause,
            };
            problems.extend(cause.map(|cause| (Title::of(&*entry.record), cause)));
        }
        let name_servers = causes
            .flatten()
            .map(|it| Cause::new(it.reason, format!("spec.nameServers: {}", it.message)));
        let own_causes = name_servers.chain(Tenancy::of(zone, &name).fault);
        problems.extend(own_causes.map(|cause| (Title::of(zone), cause)));
        Ok(Forecast {
            name,
            contents,
            problems,
        })
    }

    /// The other zones below `name` on its cluster. Fails if the zone is not served there itself.
    fn inner_zones(&self, zone: &Key, name: &DnsName, cluster: &Key) -> Result<Vec<Name>, Cause> {
        let held = self.holders.get(cluster);
        let Some((held, holder)) = held.and_then(|held| Some((held, held.get(name)?))) else {
            let message = format!(
                "the spec.tenants of Bind9Cluster {cluster} do not allow {name} from this namespace"
            );
            return Err(Cause::new("NotAllowed", message));
        };
        if holder != zone {
            return Err(Cause::new(
                "Conflict",
                format!("DNSZone {holder} has {name} on the same cluster; keep one of them"),
            ));
        }
        let inner = held
            .keys()
            .filter(|other| *other != name && other.is_within(name));
        Ok(inner.map(Name::from).collect())
    }
}
