//! PTR records for the addresses in zones that set `autoPTR`.
//!
//! The unit of work is an address, because several records may claim one.

use std::{
    collections::{BTreeSet, HashMap, HashSet},
    fmt,
    net::IpAddr,
    sync::Arc,
};

use dns_name::DnsName;
use hostname_discovery::{back_off, child_name, source_of};
use kube::ResourceExt;
use operator_core::{
    Cache, Children, Failure, Index, Key, Next, Operator, Queue, References, pause_of,
};
use parking_lot::Mutex;
use zone_data::Type;

use super::{
    directory::{Applicant, Directory},
    record_in, reverse,
};
use crate::{
    api::{DNSRecord, parse_key},
    controller::name_of,
    plan::Tenancy,
};

#[derive(Clone, PartialEq, Eq, Hash)]
enum Job {
    /// Brings the book up to date after a zone has changed.
    Survey,
    Address(IpAddr),
}

impl fmt::Display for Job {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Survey => formatter.write_str("all zones"),
            Self::Address(address) => address.fmt(formatter),
        }
    }
}

/// Empty while no zone has opted in.
#[derive(Default)]
struct Book {
    /// The DNSZones with `autoPTR`, as a record's status names them.
    opted_in: HashSet<String>,
    /// Those zones' address records, and the records that people wrote at the reverse name.
    records: HashMap<IpAddr, BTreeSet<Key>>,
    /// The book is out of date while this holds any.
    changed_zones: HashSet<DnsName>,
}

struct Pointers {
    directory: Directory,
    records: Cache<DNSRecord>,
    children: Children<DNSRecord>,
    by_address: Index<DNSRecord, IpAddr>,
    book: Mutex<Book>,
    queue: Queue<Job>,
}

pub fn setup(
    operator: &Operator,
    directory: &Directory,
    records: &Cache<DNSRecord>,
    children: &Children<DNSRecord>,
) {
    let shared = Arc::new(Pointers {
        directory: directory.clone(),
        records: records.clone(),
        children: children.clone(),
        by_address: children.cache().index(address_of_child),
        book: Mutex::default(),
        queue: Queue::default(),
    });
    let pointers = shared.clone();
    directory.on_change(move |name, states| {
        let mut book = pointers.book.lock();
        let is_in_use = !book.opted_in.is_empty() || !book.changed_zones.is_empty();
        if states.iter().any(|zone| zone.spec.auto_ptr) || (is_in_use && is_reverse(name)) {
            book.changed_zones.insert(name.clone());
            pointers.queue.wake(Job::Survey);
        }
    });
    let pointers = shared.clone();
    records.on_change(move |old, new| pointers.note(old, new));
    let queue = shared.queue.clone();
    children.cache().on_change(move |old, new| {
        let addresses = old
            .into_iter()
            .chain(new)
            .filter_map(|it| address_of_child(it));
        addresses.for_each(|address| queue.wake(Job::Address(address)));
    });
    let queue = shared.queue.clone();
    operator.work("PTR", &queue, move |job| shared.clone().handle(job));
}

fn is_reverse(zone: &DnsName) -> bool {
    zone.as_str().ends_with("arpa")
}

fn address_of_child(child: &DNSRecord) -> Option<IpAddr> {
    source_of::<DNSRecord>(child)?;
    reverse::address_of(&child.spec.name)
}

/// Listeners do the waking here, so that no subscription is kept for each address.
fn unwatched() -> References {
    References::new(Arc::new(|| ()))
}

impl Book {
    /// The addresses that a record wants to have point at it.
    fn claims(&self, record: &DNSRecord) -> Vec<IpAddr> {
        let claiming = record.served().filter(|it| {
            // A PTR record names one host, so no wildcard and nothing with an underscore.
            it.type_.0.is_address()
                && self.opted_in.contains(&it.zone)
                && !it.name.contains(['*', '_'])
        });
        let values = claiming.into_iter().flat_map(|it| &it.values);
        values.filter_map(|value| value.parse().ok()).collect()
    }
}

impl Pointers {
    fn note(&self, old: Option<&Arc<DNSRecord>>, new: Option<&Arc<DNSRecord>>) {
        // The book may have forgotten these addresses during the pause.
        if let Some(record) = old.filter(|it| pause_of(&***it).is_some()) {
            let pointers = self.children.of(&unwatched(), &**record);
            let addresses = pointers.iter().filter_map(|it| address_of_child(it));
            addresses.for_each(|address| self.queue.wake(Job::Address(address)));
        }
        let book = &mut *self.book.lock();
        if book.opted_in.is_empty() {
            return;
        }
        for (record, is_present) in [(old, false), (new, true)] {
            let Some(record) = record else { continue };
            for address in self.addresses(book, record) {
                let records = book.records.entry(address).or_default();
                match is_present {
                    true => records.insert(Key::of(&**record)),
                    false => records.remove(&Key::of(&**record)),
                };
                if records.is_empty() {
                    book.records.remove(&address);
                }
                self.queue.wake(Job::Address(address));
            }
        }
    }

    /// Whether the record that `pointer` was made for is paused.
    fn is_frozen(&self, pointer: &DNSRecord) -> bool {
        let owner = source_of::<DNSRecord>(pointer).and_then(|key| self.records.get(&key));
        owner.is_some_and(|owner| pause_of(&*owner).is_some())
    }

    fn addresses(&self, book: &Book, record: &DNSRecord) -> Vec<IpAddr> {
        let mut addresses = book.claims(record);
        addresses.extend(self.explicit(record).map(|(_, address)| address));
        addresses
    }

    /// The reverse zones and addresses for which someone's own record speaks: where it is served,
    /// and where it may be. A CNAME there hands the address to another zone (RFC 2317).
    fn explicit(&self, record: &DNSRecord) -> impl Iterator<Item = (Key, IpAddr)> + use<> {
        let counts = |type_| {
            matches!(type_, Type::PTR | Type::CNAME) && source_of::<DNSRecord>(record).is_none()
        };
        let serving = record
            .served()
            .filter(|it| counts(it.type_.0) && it.name.ends_with("arpa."));
        let serving =
            serving.and_then(|it| Some((parse_key(&it.zone), reverse::address_of(&it.name)?)));
        let asking = || {
            let key = record.spec.zone_ref.resolve(record);
            let zone = self.directory.zones.get(&key)?;
            let apex = name_of(&zone).ok().filter(is_reverse)?;
            let name = apex.owner(&record.spec.name).ok()?;
            let may = Tenancy::of(&zone, &apex).allows(
                &record.namespace()?,
                &(&name).into(),
                record.spec.type_.0,
            );
            Some((key, reverse::address_of(name.as_str()).filter(|_| may)?))
        };
        let asking = counts(record.spec.type_.0).then(asking).flatten();
        serving.into_iter().chain(asking)
    }

    /// Reads the book anew if a zone has changed, and wakes the addresses that this may affect.
    fn survey(&self, book: &mut Book) {
        if book.changed_zones.is_empty() {
            return;
        }
        let mut old = std::mem::take(book);
        let zones = self.directory.zones.all().into_iter();
        book.opted_in = (zones.filter(|zone| zone.spec.auto_ptr))
            .map(|zone| Key::of(&*zone).to_string())
            .collect();
        if !book.opted_in.is_empty() {
            for record in self.records.all() {
                for address in self.addresses(book, &record) {
                    let records = book.records.entry(address).or_default();
                    records.insert(Key::of(&*record));
                }
            }
        }
        old.changed_zones.retain(is_reverse);
        let zone_changed = |address| {
            let changed = &old.changed_zones;
            !changed.is_empty()
                && reverse::name_of(address)
                    .ancestors()
                    .any(|it| changed.contains(&it))
        };
        for (&address, records) in &book.records {
            if old.records.remove(&address).as_ref() != Some(records) || zone_changed(address) {
                self.queue.wake(Job::Address(address));
            }
        }
        for address in old.records.into_keys() {
            self.queue.wake(Job::Address(address));
        }
    }

    async fn handle(self: Arc<Self>, job: Job) -> Next {
        let (address, wanted) = {
            let book = &mut *self.book.lock();
            self.survey(book);
            match job {
                Job::Survey => return Next::Idle,
                Job::Address(address) => (address, self.wanted(book, address)),
            }
        };
        let next = if wanted.is_empty() {
            Next::Idle
        } else {
            Next::Resync
        };
        self.write(address, wanted)
            .await
            .map_or_else(back_off, |()| next)
    }

    /// One PTR record in each reverse zone, for the oldest record that may write there, with its owner.
    fn wanted(&self, book: &Book, address: IpAddr) -> Vec<(Arc<DNSRecord>, DNSRecord)> {
        let keys = book.records.get(&address).into_iter().flatten();
        let records = keys.filter_map(|key| self.records.get(key));
        let (mut claimants, others): (Vec<_>, Vec<_>) =
            records.partition(|it| book.claims(it).contains(&address));
        claimants.sort_by_key(|record| record.creation_timestamp());
        let pointer_name = |owner: &DNSRecord| child_name(owner, &address.to_string());
        // One of ours that was restored from a backup has lost its owner reference.
        let ours: HashSet<_> = claimants
            .iter()
            .map(|it| Key::of(&**it).sibling(&pointer_name(it)))
            .collect();
        let others = others.iter().filter(|it| !ours.contains(&Key::of(&***it)));
        let explicit = others
            .flat_map(|it| self.explicit(it))
            .filter(|(_, at)| *at == address);
        let mut taken: HashSet<_> = explicit.map(|(zone, _)| zone).collect();
        let frozen = self
            .by_address
            .get(&address)
            .into_iter()
            .filter(|it| self.is_frozen(it));
        taken.extend(frozen.map(|it| it.spec.zone_ref.resolve(&*it)));

        let name = reverse::name_of(address);
        let pointer = |owner: Arc<DNSRecord>| {
            let forward = owner.served()?;
            let forward_zone = self.directory.zones.get(&parse_key(&forward.zone))?;
            let applicant = Applicant {
                namespace: owner.metadata.namespace.as_deref()?,
                name: &name,
                type_: Type::PTR,
                near: forward_zone.cluster(),
            };
            let zone = self.directory.choose(&applicant).ok();
            let zone = zone.filter(|zone| taken.insert(Key::of(&**zone)))?;
            let mut pointer = record_in(
                &zone,
                name.as_str(),
                Type::PTR,
                forward.ttl,
                vec![forward.name.clone()],
            );
            pointer.metadata.name = Some(pointer_name(&owner));
            Some((owner, pointer))
        };
        claimants.into_iter().filter_map(pointer).collect()
    }

    async fn write(
        &self,
        address: IpAddr,
        wanted: Vec<(Arc<DNSRecord>, DNSRecord)>,
    ) -> Result<(), Failure> {
        let references = unwatched();
        let mut unwanted = self.by_address.get(&address);
        unwanted.retain(|child| !self.is_frozen(child));
        for (owner, pointer) in wanted {
            let key = Key::of(&*owner).sibling(&pointer.name_any());
            unwanted.retain(|child| Key::of(&**child) != key);
            if owner.metadata.deletion_timestamp.is_none() && pause_of(&*owner).is_none() {
                self.children.apply(&references, &*owner, pointer).await?;
            }
        }
        for child in unwanted {
            self.children.delete(&child).await?;
        }
        Ok(())
    }
}
