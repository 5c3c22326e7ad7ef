//! The fewest operations that turn a claim's records into the ones it wants.

use super::{Claim, Planner, Settled, Step, ids_of};
use crate::{
    cloudflare::{Batch, Patch},
    desired::Desired,
    record::{AUTOMATIC_TTL, Flag, Marker, Record, Remote, Value},
};

pub(super) fn remove(records: &[&Remote]) -> Step {
    let deletes = records.iter().copied().cloned().collect();
    let batch = Batch {
        deletes,
        ..Batch::default()
    };
    step(batch, &[])
}

fn step(batch: Batch, kept: &[&Remote]) -> Step {
    if batch.operations() > 0 {
        return Step::Write(batch);
    }
    let proxied = kept.iter().any(|remote| remote.record.proxied);
    Step::Settled(Settled {
        ids: ids_of(kept),
        proxied,
        name_is_proxied: proxied,
        claimed: None,
    })
}

impl Planner<'_> {
    pub(super) fn edit(
        &self,
        claim: &Claim,
        desired: &Desired,
        held: &[&Remote],
        adopted: &[&Remote],
    ) -> Step {
        let mut spare = [held, adopted].concat();
        let elder = spare.first().copied();
        let mut pairs: Vec<_> = desired.values.iter().map(|value| (value, None)).collect();
        // Best matches first, so that a record that is right stays untouched. Cloudflare cannot
        // change a record's type, so one of another type is never reused.
        let likeness = |old: &Record, value: &Value| match old.value == *value {
            true if old.name == desired.name => 3,
            true => 2,
            false => u8::from(old.value.kind() == value.kind()),
        };
        for wanted in [3, 2, 1] {
            for (value, old) in pairs.iter_mut().filter(|(_, old)| old.is_none()) {
                let found = (spare.iter()).position(|old| likeness(&old.record, value) == wanted);
                *old = found.map(|position| spare.remove(position));
            }
        }

        let (mut batch, mut kept) = (Batch::default(), Vec::new());
        batch.deletes = spare.into_iter().cloned().collect();
        for (value, old) in pairs {
            let new = self.record(claim, desired, value, old.or(elder));
            match old {
                Some(old) if old.record == new => kept.push(old),
                Some(old) => batch.patches.push(Patch {
                    old: old.clone(),
                    new,
                }),
                None => batch.posts.push(new),
            }
        }
        step(batch, &kept)
    }

    /// Marks the records as meant to outlive their resource, so that they are never pruned.
    pub(super) fn retain(&self, held: &[&Remote]) -> Step {
        let mut batch = Batch::default();
        for &old in held {
            let mut new = old.record.clone();
            if let Some(marker) = new.marker.as_mut().filter(|it| !it.has(Flag::Retained)) {
                marker.set(Flag::Retained);
                new.comment = marker.fit(&new.comment, self.zone.longest_comment());
                let old = old.clone();
                batch.patches.push(Patch { old, new });
            }
        }
        step(batch, held)
    }

    /// The record for one value. Settings that the spec leaves out may be inherited from `old`.
    fn record(
        &self,
        claim: &Claim,
        desired: &Desired,
        value: &Value,
        old: Option<&Remote>,
    ) -> Record {
        let mut marker = Marker::new(self.owner.clone(), claim.resource);
        let mut heirloom = |flag, unset: bool, is_special: fn(&Record) -> bool| {
            let inherited = |old: &&Remote| self.passes_on(claim, old, flag);
            let old = &old.filter(|_| unset).filter(inherited)?.record;
            is_special(old).then(|| marker.set(flag))?;
            Some(old)
        };
        let proxiable = desired.kind.is_proxiable();
        let unset = proxiable && desired.proxied.is_none();
        let inherits_proxy = heirloom(Flag::InheritedProxied, unset, |old| old.proxied).is_some();
        let proxied = proxiable && desired.proxied.unwrap_or(inherits_proxy);
        let unset = !proxied && desired.ttl.is_none();
        let old_ttl = heirloom(Flag::InheritedTtl, unset, |old| old.ttl != AUTOMATIC_TTL);
        let ttl = desired.ttl.or(old_ttl.map(|old| old.ttl));
        let unset = desired.comment.is_none();
        let old_comment = heirloom(Flag::InheritedComment, unset, |old| !old.comment.is_empty());
        let comment = (desired.comment.as_deref()).or(old_comment.map(|old| &*old.comment));
        let unset = desired.tags.is_none();
        let old_tags = heirloom(Flag::InheritedTags, unset, |old| !old.tags.is_empty());
        let tags = desired.tags.as_ref().or(old_tags.map(|old| &old.tags));
        if desired.shared {
            marker.set(Flag::Shared);
        }
        if desired.retained {
            marker.set(Flag::Retained);
        }
        Record {
            name: desired.name.clone(),
            value: value.clone(),
            ttl: ttl.filter(|_| !proxied).unwrap_or(AUTOMATIC_TTL),
            proxied,
            comment: marker.fit(comment.unwrap_or_default(), self.zone.longest_comment()),
            tags: tags.cloned().unwrap_or_default(),
            marker: Some(marker),
        }
    }

    /// Whether a setting of `old` dates from before we owned it, and so is no drift.
    fn passes_on(&self, claim: &Claim, old: &Remote, flag: Flag) -> bool {
        let known = claim.known.as_ref().filter(|it| it.ids.contains(&old.id));
        match (&old.record.marker, known.and_then(|known| known.proxied)) {
            (Some(marker), _) if marker.owner == *self.owner => marker.has(flag),
            // The flags were erased with the marker. Turning the proxy off would expose the origin.
            (None, Some(was_proxied)) => flag == Flag::InheritedProxied && was_proxied,
            _ => true,
        }
    }
}
