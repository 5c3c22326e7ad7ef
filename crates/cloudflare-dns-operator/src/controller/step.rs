//! Takes one resource as far as it can go now. Every Kubernetes write for it is made here.

use std::{
    collections::{BTreeMap, BTreeSet},
    panic::AssertUnwindSafe,
    sync::Arc,
};

use futures::FutureExt;
use operator_core::{Failure, Key, Report, pause_of};

use super::{
    Controller, Urgency,
    circle::Blocker,
    route::{Route, Stamp, held_zones},
    status,
};
use crate::{
    RETRY,
    api::{CloudflareDNSRecord, SYNCED, ZONES_ANNOTATION},
    cloudflare::ZoneId,
    confinement,
    desired::Desired,
    plan::{Claim, Intent, Known},
    propagation::Probe,
    record::ResourceHash,
    zone::{Site, Verdict},
};

type Object = Arc<CloudflareDNSRecord>;

/// How far the removal of a resource's records from its former zones has come.
enum Departure {
    UnderWay,
    Done,
    Stuck(Failure),
}

impl Controller {
    /// Runs [`Self::step`], never twice at once for one resource, and again later if it fails.
    pub(super) async fn step_alone(self: &Arc<Self>, key: Key) {
        let route = match self.entries.lock().get_mut(&key) {
            Some(entry) if entry.stepping.is_some() => return entry.stepping = Some(true),
            Some(entry) => {
                entry.stepping = Some(false);
                entry.route.clone()
            }
            None => return,
        };
        let stepped = AssertUnwindSafe(self.step(&key, route)).catch_unwind();
        let result = stepped.await.unwrap_or(Err(Failure::Raced));

        let mut entries = self.entries.lock();
        let Some(entry) = entries.get_mut(&key) else {
            return;
        };
        let again = entry.stepping.take() == Some(true);
        entry.failures = result.as_ref().map_or(entry.failures + 1, |()| 0);
        let delay = RETRY.after(entry.failures);
        drop(entries);
        match result {
            _ if again => self.enqueue(key, Urgency::Change),
            Ok(()) => {}
            Err(failure) => {
                if failure != Failure::Raced {
                    tracing::warn!(object = %key, %failure, "the object could not be written");
                }
                let this = self.clone();
                tokio::spawn(async move {
                    tokio::time::sleep(delay).await;
                    this.enqueue(key, Urgency::Change);
                });
            }
        }
    }

    async fn step(&self, key: &Key, route: Option<Arc<Route>>) -> Result<(), Failure> {
        // If the route is out of date, a new one is on its way, and another step with it.
        let current = self.records.get(key).zip(route);
        let Some((object, route)) = current.filter(|(it, route)| Stamp::of(it) == route.stamp)
        else {
            return Ok(());
        };
        let mut report = Report::new(&*object, &[SYNCED]);
        match (pause_of(&*object), &route.target) {
            (None, Some(Ok((site, desired)))) => {
                return self.publish(key, object, &route, site, desired).await;
            }
            (None, None) => return self.finalize(key, &object, &route).await,
            (None, Some(Err(failure))) => status::unrouted(&mut report, &object, failure),
            (Some(cause), _) => report.pause(&cause),
        }
        self.keep_claims_in(key, &[]);
        self.stop_checking(key);
        self.status.save(&object, &report).await.map(drop)
    }

    async fn publish(
        &self,
        key: &Key,
        object: Object,
        route: &Route,
        site: &Site,
        desired: &Arc<Desired>,
    ) -> Result<(), Failure> {
        let mut zones = held_zones(&object);
        zones.insert(&site.zone.id);
        let held = self.hold(&object, &zones).await?;
        let Some(object) = held.filter(|held| Stamp::of(held) == route.stamp) else {
            return Ok(());
        };
        let intent = Intent::Present(desired.clone());
        let verdict = self.file(key, &object, site, intent.clone());
        let blocker = match verdict.as_deref() {
            Some(Verdict::Conflict(conflict)) => conflict.holder.clone().map(|holder| Blocker {
                holder,
                zone: site.zone.id.clone(),
            }),
            _ => None,
        };
        let gives_way = self.must_give_way(key, blocker);
        let Some(Verdict::Settled(settled)) = verdict.as_deref() else {
            if gives_way {
                self.depart(key, &object, route, Intent::Absent);
            } else {
                // Former zones keep serving until the new one does.
                self.keep_claims_in(key, std::slice::from_ref(&site.zone.id));
            }
            self.stop_checking(key);
            let Some(verdict) = verdict else {
                return Ok(());
            };
            let mut report = Report::new(&*object, &[SYNCED]);
            status::unsettled(&mut report, &object, &site.zone, desired, &verdict);
            return self.status.save(&object, &report).await.map(drop);
        };
        let stuck = match self.depart(key, &object, route, Intent::Absent) {
            Departure::UnderWay => return Ok(()),
            Departure::Done => None,
            Departure::Stuck(failure) => Some(failure),
        };

        let probe = Probe {
            zone: site.zone.clone(),
            desired: desired.clone(),
            name_is_proxied: settled.name_is_proxied,
        };
        let mut report = Report::new(&*object, &[SYNCED]);
        let check = (self.propagation.as_ref()).map(|check| check.follow(key, probe.clone()));
        status::settled(&mut report, &object, &probe, settled, check);
        let has_departed = stuck.is_none();
        report.conclude(&stuck.map_or(Ok(operator_core::Progress::Done), Err));
        let saved = self.status.save(&object, &report).await?;
        let Some(saved) = saved.filter(|saved| Stamp::of(saved) == route.stamp) else {
            return Ok(());
        };
        // The zone's worker must know the ids, in case somebody erases the marker.
        self.file(key, &saved, site, intent);
        if has_departed {
            self.keep_claims_in(key, std::slice::from_ref(&site.zone.id));
            self.hold(&saved, &[&*site.zone.id].into()).await?;
            if let Some(entry) = self.entries.lock().get_mut(key) {
                entry.proven_account = Some(site.account.clone());
            }
        }
        Ok(())
    }

    async fn finalize(&self, key: &Key, object: &Object, route: &Route) -> Result<(), Failure> {
        self.stop_checking(key);
        if !self.finalizer.is_on(object) {
            self.keep_claims_in(key, &[]);
            return Ok(());
        }
        let retains = object.spec.retains();
        let intent = if retains {
            Intent::Retained
        } else {
            Intent::Absent
        };
        let failure = match self.depart(key, object, route, intent) {
            Departure::UnderWay => return Ok(()),
            Departure::Stuck(failure) if !retains || self.dry_run => failure,
            _ if self.dry_run => status::dry_run("remove the finalizer"),
            // Retain is also the way out when Cloudflare cannot be reached.
            _ => return self.finalizer.remove(object).await,
        };
        let mut report = Report::new(&**object, &[SYNCED]);
        report.conclude(&Err(status::undeletable(failure)));
        self.status.save(object, &report).await.map(drop)
    }

    /// Stores the finalizer, and the zones that deletion must visit, before a record exists there.
    async fn hold(
        &self,
        object: &Object,
        zones: &BTreeSet<&str>,
    ) -> Result<Option<Object>, Failure> {
        if self.dry_run {
            return Ok(Some(object.clone()));
        }
        let zones = Vec::from_iter(zones.iter().copied()).join(",");
        let annotations = BTreeMap::from([(ZONES_ANNOTATION.to_owned(), zones)]);
        let held = self.finalizer.add_with(object, &annotations).await;
        if let Err(failure @ (Failure::Retry { .. } | Failure::Stalled(_))) = &held {
            let mut report = Report::new(&**object, &[SYNCED]);
            status::unrouted(&mut report, object, failure);
            self.status.save(object, &report).await?;
        }
        held
    }

    fn depart(&self, key: &Key, object: &Object, route: &Route, intent: Intent) -> Departure {
        let mut zones = held_zones(object);
        if let Some(Ok((site, _))) = &route.target {
            zones.remove(&*site.zone.id);
        }
        let (mut under_way, mut stuck) = (false, None);
        for id in zones {
            let failure = match route.former.iter().find(|(former, _)| **former == *id) {
                Some((_, Ok(site))) => match self.file(key, object, site, intent.clone()) {
                    Some(verdict) => status::failure_of(&verdict),
                    None => {
                        under_way = true;
                        None
                    }
                },
                Some((_, Err(failure))) => {
                    self.zones.withdraw(&id.into(), key);
                    Some(failure.clone())
                }
                None => {
                    self.routes.wake(key.clone());
                    return Departure::UnderWay;
                }
            };
            stuck = stuck.or(failure);
        }
        match stuck {
            _ if under_way => Departure::UnderWay,
            Some(failure) => Departure::Stuck(failure),
            None => Departure::Done,
        }
    }

    fn file(
        &self,
        key: &Key,
        object: &Object,
        site: &Site,
        intent: Intent,
    ) -> Option<Arc<Verdict>> {
        let mut entries = self.entries.lock();
        let entry = entries.get_mut(key)?;
        if !entry.filed.contains(&site.zone.id) {
            entry.filed.reserve_exact(1);
            entry.filed.push(site.zone.id.clone());
        }
        let created = object.metadata.creation_timestamp.as_ref();
        let allowed = |it: &Known| confinement::allows(&self.grants, key.namespace(), &it.name);
        let claim = Claim {
            key: key.clone(),
            resource: ResourceHash::of(key),
            created: created.map_or(0, |time| time.0.as_second()),
            intent,
            known: status::known(object, &site.zone).filter(allowed),
        };
        self.zones.file(site, claim)
    }

    /// Withdraws the resource's claims from every other zone. The records there stay.
    pub(super) fn keep_claims_in(&self, key: &Key, zones: &[ZoneId]) {
        if let Some(entry) = self.entries.lock().get_mut(key) {
            for zone in entry.filed.extract_if(.., |zone| !zones.contains(zone)) {
                self.zones.withdraw(&zone, key);
            }
        }
    }

    pub(super) fn stop_checking(&self, key: &Key) {
        if let Some(propagation) = &self.propagation {
            propagation.forget(key);
        }
    }
}
