//! A signed zone's DS records in the zone above, and the delegation that they need.

mod hold;
mod records;

use std::{collections::HashMap, sync::Arc};

use dns_name::DnsName;
use hostname_discovery::{back_off, source_of};
use kube::ResourceExt;
use operator_core::{
    Children, Failure, Index, Key, Next, Operator, Queue, References, Reported, Warnings, pause_of,
};
use parking_lot::Mutex;
use records::Delegation;
use zone_data::{Name, Type, Zone};

use super::directory::Directory;
use crate::{
    api::{DNSRecord, DNSZone, DsHold, parse_key},
    controller::{Caches, name_of},
    plan::Apex,
};

struct Delegations {
    operator: Operator,
    directory: Directory,
    records_by_zone: Index<DNSRecord, Key>,
    children: Children<DNSRecord>,
    /// NS records, by the zone that serves them and their name.
    name_servers: Index<DNSRecord, (Key, String)>,
    /// The zones that are signed, or still have children or a hold.
    followed: Mutex<HashMap<Key, Followed>>,
    warnings: Warnings,
    queue: Queue<Key>,
}

struct Followed {
    name: DnsName,
    /// Its name servers within itself, whose addresses the parent needs as glue.
    inner_servers: Vec<String>,
    _references: Arc<References>,
}

pub fn setup(
    operator: &Operator,
    directory: &Directory,
    caches: &Caches,
    children: &Children<DNSRecord>,
) {
    let shared = Arc::new(Delegations {
        operator: operator.clone(),
        directory: directory.clone(),
        records_by_zone: caches.records_by_zone.clone(),
        children: children.clone(),
        name_servers: caches.records.index(|record| {
            let served = record.served().filter(|it| it.type_.0 == Type::NS)?;
            Some((parse_key(&served.zone), served.name.clone()))
        }),
        followed: Mutex::default(),
        warnings: operator.warnings(),
        queue: Queue::default(),
    });
    let delegations = shared.clone();
    directory.zones.on_change(move |old, new| {
        let inputs = |zone: &Arc<DNSZone>| {
            let ds_records = zone.status.as_ref().map(|it| it.ds_records.clone());
            (
                is_signed(zone),
                zone.is_ready(),
                ds_records,
                pause_of(&**zone),
                DsHold::of(zone),
            )
        };
        if let Some(zone) = new.or(old)
            && (is_concerned(zone) || delegations.followed.lock().contains_key(&Key::of(&**zone)))
            && old.map(inputs) != new.map(inputs)
        {
            delegations.queue.wake(Key::of(&**zone));
        }
    });
    let delegations = shared.clone();
    directory.on_change(move |changed, _| {
        for (key, zone) in delegations.followed.lock().iter() {
            if zone.name.is_within(changed) {
                delegations.queue.wake(key.clone());
            }
        }
    });
    let delegations = shared.clone();
    caches.records.on_change(move |old, new| {
        let followed = delegations.followed.lock();
        let states = old.into_iter().chain(new).filter_map(|it| it.served());
        for served in states.filter(|it| !followed.is_empty() && it.type_.0.is_address()) {
            let key = parse_key(&served.zone);
            if followed
                .get(&key)
                .is_some_and(|zone| zone.inner_servers.contains(&served.name))
            {
                delegations.queue.wake(key);
            }
        }
    });
    // Signing may have been turned off while the operator was down.
    let queue = shared.queue.clone();
    children.cache().on_change(move |old, new| {
        if let (None, Some(zone)) = (old, new.and_then(|it| source_of::<DNSZone>(&**it))) {
            queue.wake(zone);
        }
    });
    let queue = shared.queue.clone();
    operator.work("DS", &queue, move |key| shared.clone().handle(key));
}

fn is_signed(zone: &DNSZone) -> bool {
    zone.spec.dnssec.as_ref().is_some_and(|it| it.enabled)
}

fn is_concerned(zone: &DNSZone) -> bool {
    is_signed(zone) || DsHold::of(zone).is_some()
}

fn is_ds(record: &DNSRecord) -> bool {
    record.spec.type_.0 == Type::DS
}

impl Delegations {
    async fn handle(self: Arc<Self>, key: Key) -> Next {
        let references = Arc::new(References::new(self.queue.waker(key.clone())));
        let zone = self.directory.zones.get(&key).filter(|zone| {
            zone.metadata.deletion_timestamp.is_none()
                && (is_concerned(zone) || !self.children.of(&references, &**zone).is_empty())
        });
        let Some((name, zone)) = zone.and_then(|zone| Some((name_of(&zone).ok()?, zone))) else {
            self.followed.lock().remove(&key);
            self.warnings.forget(&key);
            return Next::Idle;
        };
        let children = self.children.of(&references, &*zone);
        let mut servers = self.name_servers_of(&zone, &name, &references);
        let published = children.iter().find(|it| it.spec.type_.0 == Type::NS);
        let published = published.map(|it| it.spec.values.clone());
        let inner = |server: &&String| {
            server
                .parse::<DnsName>()
                .is_ok_and(|it| it.is_within(&name))
        };
        let inner_of = |servers: &Option<Vec<String>>| -> Vec<_> {
            servers.iter().flatten().filter(inner).cloned().collect()
        };
        let listed_inner = inner_of(&servers);
        let followed = Followed {
            name: name.clone(),
            inner_servers: [listed_inner.clone(), inner_of(&published)].concat(),
            _references: references.clone(),
        };
        self.followed.lock().insert(key, followed);
        if pause_of(&*zone).is_some() {
            return Next::Resync;
        }
        // The zone keeps its former servers while a listed one has no address, so its delegation
        // does too. Its status would say so only after the mistake had been passed on.
        if !zone.is_ready() {
            let addresses = self.addresses(&zone, &listed_inner);
            let has_address = |server| addresses.keys().any(|(name, _)| name == server);
            if !listed_inner.iter().all(has_address) {
                servers = published;
            }
        }
        let delegation = Delegation {
            zone: &zone,
            name: &name,
            servers: servers.as_deref().unwrap_or_default(),
            inner_servers: &inner_of(&servers),
            children: &children,
            references: &references,
        };
        let wanted = servers.is_some().then(|| {
            let mut warnings = Vec::new();
            let wanted = self.wanted(&delegation, &mut warnings);
            self.warnings.report(&*zone, warnings);
            wanted
        });
        self.write(&delegation, wanted)
            .await
            .unwrap_or_else(back_off)
    }

    /// What the zone is asked to answer for NS. `None` if its spec cannot be read.
    fn name_servers_of(
        &self,
        zone: &DNSZone,
        name: &DnsName,
        references: &References,
    ) -> Option<Vec<String>> {
        let (apex, mut contents) = (Name::from(name), Zone::default());
        let written = references.find(&self.name_servers, &(Key::of(zone), apex.to_string()));
        let written = written.iter().filter_map(|it| it.served());
        let mut servers: Vec<_> = written.flat_map(|it| it.values.clone()).collect();
        for claim in Apex::read(&zone.spec, name).ok()?.name_servers {
            servers.extend(claim.values.iter().map(|it| it.to_text(Type::NS)));
        }
        if servers.is_empty() {
            Apex::ensure_name_server(&mut contents, &apex, 0, &zone.cluster()?);
            let fallback = contents.get(&apex, Type::NS)?.values();
            servers.extend(fallback.iter().map(|it| it.to_text(Type::NS)));
        }
        servers.sort();
        servers.dedup();
        Some(servers)
    }

    /// `wanted` is `None` if the zone's name servers are not known. It goes on serving its last good
    /// state, so its delegation stays too.
    async fn write(
        &self,
        delegation: &Delegation<'_>,
        wanted: Option<Vec<DNSRecord>>,
    ) -> Result<Next, Failure> {
        let Delegation {
            zone,
            children,
            references,
            ..
        } = *delegation;
        let mut records = wanted
            .iter()
            .flatten()
            .chain(children.iter().map(Arc::as_ref));
        let publisher = records
            .find(|it| is_ds(it))
            .map(|ds| ds.spec.zone_ref.resolve(zone));
        let publisher = publisher.and_then(|parent| self.directory.zones.get(&parent));
        let next = self
            .update_hold(zone, publisher.as_deref(), references)
            .await?;

        let mut kept: Vec<_> = wanted.iter().flatten().map(ResourceExt::name_any).collect();
        if wanted.is_none() {
            let staying = children.iter().filter(|it| is_signed(zone) || !is_ds(it));
            kept.extend(staying.map(|it| it.name_any()));
        }
        for record in wanted.into_iter().flatten() {
            self.children.apply(references, zone, record).await?;
        }
        let is_kept = |name: &str| kept.iter().any(|it| it == name);
        self.children.prune(references, zone, is_kept).await?;
        Ok(next)
    }
}
