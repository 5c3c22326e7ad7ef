//! The catalog and the ledger, which both list zones as `<digest>.zones PTR <zone>`.

use std::collections::BTreeSet;

use zone_data::{Name, Rdata, RecordSet, Type, Zone};

use crate::{digest::short_digest, plan::Edit};

pub fn listed(records: &Zone) -> BTreeSet<Name> {
    let pointers = records.sets().filter(|((_, type_), _)| *type_ == Type::PTR);
    pointers
        .flat_map(|(_, set)| set.values())
        .filter_map(|value| value.target(Type::PTR))
        .collect()
}

/// Where `list` has the PTR record for `zone`.
pub fn owner(list: &Name, zone: &Name) -> Option<Name> {
    list.child("zones")?.child(&short_digest(&[zone.wire()]))
}

/// Adds `zone` to `list` or removes it. Either is harmless when repeated.
pub fn entry(list: &Name, zone: &Name, present: bool) -> Option<Edit> {
    let owner = owner(list, zone)?;
    let set = Some(RecordSet::new(0, vec![Rdata::from(zone)]));
    let (old, new) = if present { (None, set) } else { (set, None) };
    Edit::of_set(&(owner, Type::PTR), old.as_ref(), new.as_ref())
}
