//! What stands in a claim's way, and whether the claim may take it.

use k8s_openapi::jiff::Timestamp;

use super::{Claim, Known, Planner, Survey};
use crate::{
    api::Adoption,
    desired::Desired,
    record::{Flag, Remote, Value},
};

/// How many seconds the API server's clock may be ahead of Cloudflare's.
const SKEW: i64 = 60;

/// A claim's hold on the name that it wants.
pub(super) struct Tenure<'a> {
    /// Its records of that name and type.
    placed: Vec<&'a Remote>,
    pub claimed: Option<Timestamp>,
}

impl<'a> Tenure<'a> {
    /// The records' own times do not say when they came to the name once they have been edited or
    /// replaced, so they count only until the status has it.
    pub fn new(claim: &Claim, desired: &Desired, held: &[&'a Remote]) -> Self {
        let in_place = |remote: &&Remote| {
            remote.record.name == desired.name && remote.record.value.kind() == desired.kind
        };
        let placed: Vec<_> = held.iter().copied().filter(in_place).collect();
        let earliest = |time: fn(&&Remote) -> Option<Timestamp>| placed.iter().map(time).min()?;
        let is_reported = |known: &Known| placed.iter().any(|own| known.ids.contains(&own.id));
        let claimed = match claim.known.as_ref().filter(|it| !it.ids.is_empty()) {
            Some(known) if known.name == desired.name => known.claimed,
            Some(renamed) if is_reported(renamed) => earliest(|it| it.modified),
            // What is older than its resource was adopted, retained or restored.
            _ => earliest(|it| it.created).filter(|at| at.as_second() >= claim.created - SKEW),
        };
        Self { placed, claimed }
    }

    pub fn came_after(&self, other: &Remote) -> bool {
        other.modified.is_some_and(|at| Some(at) < self.claimed)
    }
}

pub(super) struct Blocked<'a> {
    pub by: Option<&'a Remote>,
    pub why: String,
    /// Records that the claim should not have made, since `by` was there first.
    pub withdraw: Vec<&'a Remote>,
}

#[derive(Clone, Copy, PartialEq)]
enum Clash {
    /// Cloudflare would refuse to hold both.
    Exclusive,
    /// Both could stand, but each would take a share of the other's traffic.
    Unshared,
}

impl Planner<'_> {
    /// The records that the claim must adopt to have its name, or what it cannot get past.
    /// `rivals` are older claims that are about to write to the name.
    pub(super) fn clear_way<'a>(
        &self,
        index: usize,
        desired: &Desired,
        tenure: &Tenure<'a>,
        survey: &Survey<'a>,
        rivals: &[(&Claim, &Desired)],
    ) -> Result<Vec<&'a Remote>, Blocked<'a>> {
        let placed = &tenure.placed;
        // Whoever has the name keeps it, and needs only that its new values be free.
        let takes_new_value = |value: &Value| {
            desired.values.contains(value) && !placed.iter().any(|own| own.record.value == *value)
        };

        let mut adopted = Vec::new();
        for &other in survey.at_name.get(&desired.name).into_iter().flatten() {
            let holder = survey.holder.get(&*other.id);
            let (value, marker) = (&other.record.value, other.record.marker.as_ref());
            let consents = marker.is_none_or(|marker| marker.has(Flag::Shared));
            let clash = self.clash(desired, value, consents);
            let Some(clash) = clash.filter(|_| holder != Some(&index)) else {
                continue;
            };
            let is_newcomer = placed.is_empty() || tenure.came_after(other);
            if !is_newcomer && !takes_new_value(value) {
                continue;
            }
            if holder.is_none() && self.may_adopt(desired, other) {
                adopted.push(other);
                continue;
            }
            return Err(Blocked {
                by: Some(other),
                why: self.explain(desired, other, clash),
                withdraw: if is_newcomer {
                    placed.clone()
                } else {
                    Vec::new()
                },
            });
        }
        for (rival, theirs) in rivals {
            let in_the_way = |value: &Value| {
                self.clash(desired, value, theirs.shared).is_some()
                    && (placed.is_empty() || takes_new_value(value))
            };
            if theirs.values.iter().any(in_the_way) {
                return Err(Blocked {
                    by: None,
                    why: format!("the older resource {} asks for this name", rival.key),
                    withdraw: Vec::new(),
                });
            }
        }
        Ok(adopted)
    }

    fn clash(&self, desired: &Desired, other: &Value, other_shares: bool) -> Option<Clash> {
        let at_apex = desired.name == self.zone.name;
        if desired.kind.excludes(other.kind(), at_apex) || desired.values.contains(other) {
            Some(Clash::Exclusive)
        } else {
            let both_share = desired.shared && other_shares;
            (desired.kind == other.kind() && !both_share).then_some(Clash::Unshared)
        }
    }

    fn may_adopt(&self, desired: &Desired, other: &Remote) -> bool {
        let record = &other.record;
        let is_free = record.marker.as_ref().is_none_or(|marker| {
            let is_in_use =
                marker.owner == *self.owner && (self.resource_named)(marker.resource).is_some();
            !is_in_use && desired.adopt_from.as_deref() == Some(marker.owner.as_str())
        });
        let allowed = match desired.adoption {
            Adoption::Never => false,
            Adoption::IfIdentical => {
                let proxied = desired.proxied.filter(|_| desired.kind.is_proxiable());
                desired.values.contains(&record.value)
                    && proxied.is_none_or(|proxied| proxied == record.proxied)
            }
            Adoption::Overwrite => true,
        };
        allowed && is_free && !other.read_only
    }

    fn explain(&self, desired: &Desired, other: &Remote, clash: Clash) -> String {
        let (kind, name) = (other.record.value.kind(), &other.record.name);
        let policy = match desired.adoption {
            Adoption::Never if desired.values.contains(&other.record.value) => "IfIdentical",
            _ => "Overwrite",
        };
        let (whose, cure) = match &other.record.marker {
            _ if other.read_only => (
                "is managed by Cloudflare".to_owned(),
                "turn off the product that made it".to_owned(),
            ),
            None => (
                "was made outside this operator".to_owned(),
                format!("remove it, or set adoption: {policy}"),
            ),
            Some(marker) => {
                let (owner, is_ours) = (marker.owner.as_str(), marker.owner == *self.owner);
                match (self.resource_named)(marker.resource).filter(|_| is_ours) {
                    Some(key) => (
                        format!("belongs to the resource {key}"),
                        "change or delete one of the two".to_owned(),
                    ),
                    None => (
                        format!("belongs to another resource of the owner {owner}"),
                        format!("remove it, or set adoption: {policy} and adoptFrom: \"{owner}\""),
                    ),
                }
            }
        };
        let or_share = match (clash, &other.record.marker) {
            (Clash::Exclusive, _) => "",
            (Clash::Unshared, None) => "; to stand beside it, set shared: true",
            (Clash::Unshared, Some(_)) => "; to stand beside it, set shared: true on both",
        };
        format!("the {kind} record at {name} {whose}; {cure}{or_share}")
    }
}
