//! Decides what to write: claims + the zone's records -> a step for each claim. Pure.

mod edit;
mod obstacle;
#[cfg(test)]
mod tests;

use std::{
    collections::{BTreeMap, HashMap},
    sync::Arc,
};

use dns_name::DnsName;
use k8s_openapi::jiff::Timestamp;
use operator_core::Key;

use self::obstacle::Tenure;
use crate::{
    cloudflare::{Batch, Zone},
    desired::Desired,
    record::{Flag, OwnerId, RecordId, Remote, ResourceHash},
};

/// What one resource wants of one zone.
#[derive(Clone, Debug, PartialEq)]
pub struct Claim {
    pub key: Key,
    pub resource: ResourceHash,
    /// When the resource was made, in seconds. Of two newcomers, the older gets the name.
    pub created: i64,
    pub intent: Intent,
    pub known: Option<Known>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Intent {
    Present(Arc<Desired>),
    Absent,
    /// The resource is going and its records are to stay.
    Retained,
}

/// The records that a resource's status names. They are its own even without a marker, as long
/// as they have this name.
#[derive(Clone, Debug, PartialEq)]
pub struct Known {
    pub ids: Box<[RecordId]>,
    pub name: DnsName,
    /// Whether this operator last left them proxied; `None` if it never wrote them.
    pub proxied: Option<bool>,
    /// See [`Settled::claimed`].
    pub claimed: Option<Timestamp>,
}

/// A zone's records.
#[derive(Clone, Debug, Default)]
pub struct Snapshot {
    pub records: BTreeMap<RecordId, Remote>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    Settled(Settled),
    Write(Batch),
    Conflict(Box<Conflict>),
}

/// The zone is as the claim wants it.
#[derive(Clone, Debug, PartialEq)]
pub struct Settled {
    pub ids: Box<[RecordId]>,
    pub proxied: bool,
    /// Whether any record at the name is proxied, whoever holds it.
    pub name_is_proxied: bool,
    /// When the records came to a name that seemed free, by Cloudflare's clock. A rival that is
    /// older was there first. `None` if they were taken over, or knowingly share with an older one.
    pub claimed: Option<Timestamp>,
}

/// Something is in a claim's way.
#[derive(Clone, Debug, PartialEq)]
pub struct Conflict {
    /// The claim's present records, which stay.
    pub ids: Box<[RecordId]>,
    pub why: String,
    /// The resource of this cluster whose record is in the way.
    pub holder: Option<Key>,
}

pub struct Planner<'a> {
    pub owner: &'a OwnerId,
    pub zone: &'a Zone,
    /// The resource of this cluster that a marker names, if it exists.
    pub resource_named: &'a (dyn Fn(ResourceHash) -> Option<Key> + Sync),
}

/// The zone's records, by who holds them and where they stand.
struct Survey<'a> {
    held: Vec<Vec<&'a Remote>>,
    holder: HashMap<&'a str, usize>,
    at_name: HashMap<&'a DnsName, Vec<&'a Remote>>,
}

impl Planner<'_> {
    /// One step for each of `claims`, which come oldest first. The writes are independent of each
    /// other; one that needs another to go first is a conflict until the next plan.
    /// Claims that are `resting` will not be written now, and so reserve no name.
    pub fn plan(
        &self,
        claims: &[&Claim],
        snapshot: &Snapshot,
        resting: impl Fn(usize) -> bool,
    ) -> Vec<Step> {
        let survey = self.survey(claims, snapshot);
        let mut reserved: HashMap<&DnsName, Vec<(&Claim, &Desired)>> = HashMap::new();
        let mut waits_for = BTreeMap::new();
        let mut steps = Vec::with_capacity(claims.len());
        for (index, claim) in claims.iter().enumerate() {
            let held = &survey.held[index];
            let desired = match &claim.intent {
                Intent::Present(desired) => &**desired,
                Intent::Absent => {
                    steps.push(edit::remove(held));
                    continue;
                }
                Intent::Retained => {
                    steps.push(self.retain(held));
                    continue;
                }
            };
            let rivals = reserved.get(&desired.name).map_or(&[][..], Vec::as_slice);
            let tenure = Tenure::new(claim, desired, held);
            let mut step = match self.clear_way(index, desired, &tenure, &survey, rivals) {
                Ok(adopted) => self.edit(claim, desired, held, &adopted),
                Err(blocked) if !blocked.withdraw.is_empty() => edit::remove(&blocked.withdraw),
                Err(blocked) => {
                    let holder = blocked.by.and_then(|by| survey.holder.get(&*by.id));
                    if let (Some(by), Some(&holder)) = (blocked.by, holder)
                        && is_leaving(claims[holder], by)
                    {
                        waits_for.insert(index, (holder, by));
                    }
                    let marker = blocked.by.and_then(|by| by.record.marker.as_ref());
                    let marker = marker.filter(|marker| marker.owner == *self.owner);
                    Step::Conflict(Box::new(Conflict {
                        ids: ids_of(held),
                        why: blocked.why,
                        holder: marker.and_then(|marker| (self.resource_named)(marker.resource)),
                    }))
                }
            };
            if let Step::Settled(settled) = &mut step {
                let at_name = || survey.at_name.get(&desired.name).into_iter().flatten();
                settled.name_is_proxied = at_name().any(|remote| remote.record.proxied);
                // Otherwise an edit that ends the sharing would cost the claim its records.
                let joined = at_name().any(|other| {
                    other.record.value.kind() == desired.kind
                        && survey.holder.get(&*other.id) != Some(&index)
                        && tenure.came_after(other)
                });
                settled.claimed = tenure.claimed.filter(|_| !joined);
            }
            if matches!(step, Step::Write(_)) && !resting(index) {
                let rivals = reserved.entry(&desired.name).or_default();
                rivals.push((claim, desired));
            }
            steps.push(step);
        }
        if let Some((holder, record)) = in_a_circle(&waits_for) {
            steps[holder] = edit::remove(&[record]);
        }
        steps
    }

    /// Records that carry this owner's marker, were not retained, and whose resource has gone.
    pub fn orphans<'a>(&self, snapshot: &'a Snapshot) -> Vec<&'a Remote> {
        let is_orphan = |remote: &&Remote| {
            remote.record.marker.as_ref().is_some_and(|marker| {
                marker.owner == *self.owner
                    && !marker.has(Flag::Retained)
                    && (self.resource_named)(marker.resource).is_none()
            })
        };
        snapshot.records.values().filter(is_orphan).collect()
    }

    fn survey<'a>(&self, claims: &[&Claim], snapshot: &'a Snapshot) -> Survey<'a> {
        let mut survey = Survey {
            held: vec![Vec::new(); claims.len()],
            holder: HashMap::new(),
            at_name: HashMap::new(),
        };
        let (mut by_marker, mut by_id) = (HashMap::new(), HashMap::new());
        // Backwards, so that the oldest of two resources that name one record gets it.
        for (index, claim) in claims.iter().enumerate().rev() {
            by_marker.insert(claim.resource, index);
            for known in claim.known.iter() {
                by_id.extend(known.ids.iter().map(|id| ((id, &known.name), index)));
            }
        }
        for remote in snapshot.records.values() {
            let name = &remote.record.name;
            survey.at_name.entry(name).or_default().push(remote);
            let holder = match &remote.record.marker {
                _ if remote.read_only => None,
                Some(marker) if marker.owner == *self.owner => {
                    let holder = by_marker.get(&marker.resource);
                    let is_retained = marker.has(Flag::Retained);
                    holder.filter(|it| !is_retained || takes_retained(claims[**it], remote))
                }
                Some(_) => None,
                None => by_id.get(&(&remote.id, name)),
            };
            if let Some(&holder) = holder {
                survey.held[holder].push(remote);
                survey.holder.insert(&remote.id, holder);
            }
        }
        survey
    }
}

fn ids_of(records: &[&Remote]) -> Box<[RecordId]> {
    records.iter().map(|remote| remote.id.clone()).collect()
}

/// A new resource has the marker of any earlier one of its name. What that one left behind on
/// purpose becomes the new one's only if it asks for the same host.
fn takes_retained(claim: &Claim, remote: &Remote) -> bool {
    let is_older = (remote.modified).is_some_and(|at| at.as_second() < claim.created);
    let is_known = claim.known.iter().any(|it| it.ids.contains(&remote.id));
    let is_wanted = matches!(&claim.intent, Intent::Present(it) if it.name == remote.record.name);
    !is_older || is_known || is_wanted
}

fn is_leaving(holder: &Claim, remote: &Remote) -> bool {
    let Intent::Present(desired) = &holder.intent else {
        return false;
    };
    let record = &remote.record;
    let keeps_the_name = desired.name == record.name && desired.kind == record.value.kind();
    !keeps_the_name || (desired.shared && !desired.values.contains(&record.value))
}

/// Resources that swap names would wait for each other for ever. This finds one record in such a
/// circle, and its holder: once that has gone, the rest follow one by one.
fn in_a_circle<'a>(
    waits_for: &BTreeMap<usize, (usize, &'a Remote)>,
) -> Option<(usize, &'a Remote)> {
    let mut reached_from = HashMap::new();
    for &start in waits_for.keys() {
        let mut at = start;
        while let Some(&(holder, record)) = waits_for.get(&at) {
            match reached_from.insert(at, start) {
                Some(earlier) if earlier == start => return Some((holder, record)),
                Some(_) => break,
                None => at = holder,
            }
        }
    }
    None
}
