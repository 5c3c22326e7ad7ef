//! Tells our records from other writers' where a zone is shared.
//!
//! Each set that we write in a shared part gets a mark in the same update: a TXT record at
//! `<digest of name and type>._keelson.<zone>` with the strings `keelson/1`, the owner, the name,
//! the type, and a digest of each value. The zone itself thus says what is ours, after any crash.

use std::{
    borrow::Cow,
    collections::{BTreeMap, HashMap, HashSet},
};

use zone_data::{Name, Rdata, RecordSet, SetKey, Type, Zone};

use super::{
    Claim, Edit, NamePattern, Operation,
    diff::{arrange, changed_sets},
};
use crate::digest::short_digest;

const MARKS_LABEL: &str = "_keelson";
const MARK_FORMAT: &str = "keelson/1";
const MARK_TTL: u32 = 3600;
/// A cluster's zone has one owner, whichever DNSZone that is today.
const CLUSTER_OWNER: &str = "cluster";

/// Where others write too.
pub enum Sharing {
    /// A cluster's zone: all is ours but these names and types.
    Parts(Vec<(NamePattern, Type)>),
    /// An existing server's zone: nothing is ours but what this owner has marked.
    Everything { owner: String },
}

impl Sharing {
    pub fn is_none(&self) -> bool {
        matches!(self, Self::Parts(parts) if parts.is_empty())
    }

    fn covers(&self, (name, type_): &SetKey) -> bool {
        match self {
            Self::Parts(parts) => parts
                .iter()
                .any(|(names, it)| it == type_ && names.matches(name)),
            Self::Everything { .. } => true,
        }
    }

    fn owner(&self) -> &str {
        match self {
            Self::Parts(_) => CLUSTER_OWNER,
            Self::Everything { owner } => owner,
        }
    }
}

/// A zone's contents, divided by owner.
pub struct Holdings<'a> {
    apex: &'a Name,
    sharing: &'a Sharing,
    all: &'a Zone,
    ours: Cow<'a, Zone>,
    foreign: Zone,
    /// Our marks, by the set that each describes.
    marks: BTreeMap<SetKey, Vec<Rdata>>,
    other_owners: HashMap<SetKey, String>,
}

impl<'a> Holdings<'a> {
    /// `served` is what statuses say we wrote. In a cluster's zone it counts as a mark, for records
    /// from before their part became shared. An existing server has a mark for all that we wrote
    /// there, so a status without one is about another server.
    pub fn divide<'c>(
        apex: &'a Name,
        all: &'a Zone,
        sharing: &'a Sharing,
        served: impl Iterator<Item = &'c Claim>,
    ) -> Self {
        let mut holdings = Self {
            apex,
            sharing,
            all,
            ours: Cow::Borrowed(all),
            foreign: Zone::default(),
            marks: BTreeMap::new(),
            other_owners: HashMap::new(),
        };
        if sharing.is_none() {
            return holdings;
        }
        let mut marked = HashSet::new();
        for claim in served.filter(|_| matches!(sharing, Sharing::Parts(_))) {
            let key = (claim.name.clone(), claim.type_);
            marked.extend(
                claim
                    .values
                    .iter()
                    .map(|value| (key.clone(), value_digest(value))),
            );
        }
        let (marks, records): (Vec<_>, Vec<_>) =
            all.sets().partition(|(key, _)| is_mark_name(&key.0, apex));
        for value in marks.iter().flat_map(|(_, set)| set.values()) {
            let Some((owner, key, digests)) = read_mark(value) else {
                continue;
            };
            if owner == sharing.owner() {
                marked.extend(digests.into_iter().map(|digest| (key.clone(), digest)));
                holdings.marks.entry(key).or_default().push(value.clone());
            } else {
                holdings.other_owners.insert(key, owner);
            }
        }
        let (mut ours, mut foreign) = (Vec::new(), Vec::new());
        for (key, set) in records {
            let is_shared = sharing.covers(key);
            let is_ours =
                |it: &Rdata| !is_shared || marked.contains(&(key.clone(), value_digest(it)));
            let (own, other) = set.values().iter().cloned().partition(is_ours);
            ours.push((key.clone(), RecordSet::new(set.ttl, own)));
            foreign.push((key.clone(), RecordSet::new(set.ttl, other)));
        }
        holdings.ours = Cow::Owned(ours.into_iter().collect());
        holdings.foreign = foreign.into_iter().collect();
        holdings
    }

    pub fn ours(&self) -> &Zone {
        &self.ours
    }

    pub fn foreign(&self) -> &Zone {
        &self.foreign
    }

    pub(super) fn describe_foreign(&self, name: &Name, type_: Type) -> String {
        let maker = match self.other_owners.get(&(name.clone(), type_)) {
            Some(owner) => format!("the DNSZone with the owner id {owner:?}"),
            None => "someone else".to_owned(),
        };
        format!(
            "{name} has a {type_} record made by {maker}; remove it from the server or choose another name"
        )
    }

    /// The edits that make our part of the zone `wanted`, and touch nothing else.
    pub fn edits_towards(&self, wanted: &Zone) -> Vec<Edit> {
        let mut edits = changed_sets(&self.ours, wanted);
        let shared = wanted.sets().filter(|(key, _)| self.sharing.covers(key));
        let mut marks: BTreeMap<_, _> = self.marks.keys().map(|key| (key, None)).collect();
        marks.extend(shared.map(|(key, set)| (key, Some(self.mark(key, set)))));
        for (key, new) in marks {
            let as_set = |values| RecordSet::new(MARK_TTL, values);
            let (old, new) = (
                self.marks.get(key).cloned().map(as_set),
                new.map(|it| as_set(vec![it])),
            );
            let change = self
                .mark_key(key)
                .and_then(|at| Edit::of_set(&at, old.as_ref(), new.as_ref()));
            if let Some(change) = change {
                let edit = edits.entry(key.clone()).or_default();
                edit.sets = vec![key.clone()];
                edit.operations.extend(change.operations);
            }
        }
        for (key, edit) in edits.iter_mut().filter(|(key, _)| self.sharing.covers(key)) {
            let seen = self.all.get(&key.0, key.1).map(|set| set.values().to_vec());
            edit.operations
                .push(Operation::Expect(key.clone(), seen.unwrap_or_default()));
        }
        arrange(self.apex, edits, wanted)
    }

    fn mark_key(&self, (name, type_): &SetKey) -> Option<SetKey> {
        let label = short_digest(&[name.wire(), &type_.0.to_be_bytes()]);
        Some((self.apex.child(MARKS_LABEL)?.child(&label)?, Type::TXT))
    }

    fn mark(&self, (name, type_): &SetKey, set: &RecordSet) -> Rdata {
        let head = [
            MARK_FORMAT.to_owned(),
            self.sharing.owner().to_owned(),
            name.to_string(),
            type_.to_string(),
        ];
        let strings: Vec<_> = head
            .into_iter()
            .chain(set.values().iter().map(value_digest))
            .collect();
        Rdata::text(strings.iter().map(String::as_bytes))
    }
}

pub(super) fn is_mark_name(name: &Name, apex: &Name) -> bool {
    let below_apex = name.labels().count().saturating_sub(apex.labels().count());
    below_apex > 0 && name.labels().nth(below_apex - 1) == Some(MARKS_LABEL.as_bytes())
}

fn value_digest(value: &Rdata) -> String {
    short_digest(&[value.wire()])
}

/// The owner, the set and the digests of its values.
fn read_mark(mark: &Rdata) -> Option<(String, SetKey, Vec<String>)> {
    let mut strings = mark
        .strings()
        .map(|it| String::from_utf8_lossy(it).into_owned());
    strings.next().filter(|format| format == MARK_FORMAT)?;
    let owner = strings.next()?;
    let key = (
        Name::from(&strings.next()?.parse().ok()?),
        strings.next()?.parse().ok()?,
    );
    Some((owner, key, strings.collect()))
}
