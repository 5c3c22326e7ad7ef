//! Decides which claims a zone can hold together.

use std::{collections::HashMap, sync::Arc};

use operator_core::{Cause, Key};
use zone_data::{Name, Rdata, RecordSet, Type, Zone};

use super::{Claim, Holdings};

/// BIND's default `max-records-per-type`.
const MOST_VALUES: usize = 100;
/// An edit names a set's old values twice and its new ones once, and must fit one 64 KiB message.
const MOST_BYTES: usize = 16 * 1024;

#[derive(Clone)]
pub struct Request {
    /// The DNSRecord, or the DNSZone for its own name servers.
    pub from: Key,
    /// `None` if the spec is invalid, paused or meant for another zone.
    pub wanted: Option<Arc<Claim>>,
    /// What was last served for it, which stays if `wanted` cannot be placed.
    pub last_good: Option<Arc<Claim>>,
}

impl Request {
    pub(super) fn is_incumbent(&self) -> bool {
        self.last_good.as_ref().is_some_and(|old| {
            self.wanted
                .as_ref()
                .is_none_or(|new| (&new.name, new.type_) == (&old.name, old.type_))
        })
    }
}

pub struct Surroundings<'a> {
    pub apex: &'a Name,
    pub default_ttl: u32,
    pub holdings: &'a Holdings<'a>,
    /// Zones below this one on the same servers, which answer for their names instead.
    pub inner_zones: &'a [Name],
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Verdict {
    pub served: Option<Arc<Claim>>,
    /// Why the wanted claim is not answered.
    pub problem: Option<Cause>,
}

pub struct Placement {
    pub zone: Zone,
    /// In the order of the requests.
    pub verdicts: Vec<Verdict>,
}

/// Where requests clash, the earlier one wins.
pub fn place(surroundings: &Surroundings, requests: &[Request]) -> Placement {
    let first_choice = |request: &Request| request.wanted.clone().or(request.last_good.clone());
    let verdicts = requests.iter().map(first_choice);
    let mut verdicts: Vec<_> = verdicts
        .map(|served| Verdict {
            served,
            problem: None,
        })
        .collect();
    loop {
        let mut board = Board {
            surroundings,
            requests,
            placed: HashMap::with_capacity(requests.len()),
        };
        let (rejections, settled) = board.fill(&verdicts);
        let result = settled.then(|| (board.zone(), board.hidden()));
        for (position, cause) in rejections {
            let (verdict, last_good) = (&mut verdicts[position], &requests[position].last_good);
            verdict.served = last_good.clone().filter(|_| verdict.served != *last_good);
            verdict.problem.get_or_insert(cause);
        }
        if let Some((zone, hidden)) = result {
            for (position, cause) in hidden {
                verdicts[position].problem.get_or_insert(cause);
            }
            return Placement { zone, verdicts };
        }
    }
}

/// One attempt at placing each request's present choice.
struct Board<'a> {
    surroundings: &'a Surroundings<'a>,
    requests: &'a [Request],
    placed: HashMap<&'a Name, Vec<(usize, &'a Claim)>>,
}

impl<'a> Board<'a> {
    /// Returns the rejections, and whether the board stands although they are taken back.
    fn fill(&mut self, choices: &'a [Verdict]) -> (Vec<(usize, Cause)>, bool) {
        let (mut rejections, mut settled, mut dependent) = (Vec::new(), true, Vec::new());
        for (position, choice) in choices.iter().enumerate() {
            let Some(claim) = choice.served.as_deref() else {
                continue;
            };
            let last_good = self.requests[position].last_good.as_deref();
            let is_old = last_good == Some(claim);
            if let Some(cause) = self.clash(claim, is_old) {
                rejections.push((position, cause));
                settled &= is_old || last_good.is_none();
            } else {
                self.placed
                    .entry(&claim.name)
                    .or_default()
                    .push((position, claim));
                if matches!(claim.type_, Type::NS | Type::MX | Type::DS | Type::DNAME) {
                    dependent.push((position, claim, is_old));
                }
            }
        }
        // A claim that loses its place here frees it, so clashes are judged again without it.
        let unmet = |(position, claim, is_old)| Some((position, self.unmet_need(claim, is_old)?));
        let unmet: Vec<_> = dependent.into_iter().filter_map(unmet).collect();
        if unmet.is_empty() || !settled {
            (rejections, settled)
        } else {
            (unmet, false)
        }
    }

    fn clash(&self, claim: &Claim, is_old: bool) -> Option<Cause> {
        let Claim { name, type_, .. } = claim;
        let excludes = |other: Type| *type_ == Type::CNAME || other == Type::CNAME;
        let holdings = self.surroundings.holdings;
        // Someone adding a value to a set of ours does not take ours away.
        let shares =
            |other| other == *type_ && !(is_old && holdings.ours().get(name, other).is_some());
        let mut foreign = holdings.foreign().at(name);
        if let Some((other, _)) = foreign.find(|(other, _)| excludes(*other) || shares(*other)) {
            return Some(Cause::new(
                "Conflict",
                holdings.describe_foreign(name, other),
            ));
        }
        let neighbours = self.placed.get(name).map_or(&[][..], Vec::as_slice);
        // Several Ingresses with one host ask for the same CNAME.
        let is_rival =
            |it: &Claim| excludes(it.type_) && (it.type_, &it.values) != (*type_, &claim.values);
        if let Some((position, other)) = neighbours.iter().find(|(_, it)| is_rival(it)) {
            let (holder, held) = (&self.requests[*position].from, other.type_);
            let message = format!(
                "{name} has a {held} record from the DNSRecord {holder}, and a CNAME must be \
                 alone at its name; delete or rename one of them"
            );
            return Some(Cause::new("Conflict", message));
        }
        let same_set = neighbours.iter().filter(|(_, other)| other.type_ == *type_);
        if let Some((position, _)) = same_set.clone().find(|_| *type_ == Type::DNAME) {
            let holder = &self.requests[*position].from;
            let message = format!(
                "{name} has a DNAME from the DNSRecord {holder}, and can have only one; \
                 delete one of them"
            );
            return Some(Cause::new("Conflict", message));
        }
        let mut values: Vec<&Rdata> = same_set.flat_map(|(_, other)| &other.values).collect();
        values.extend(&claim.values);
        values.sort();
        values.dedup();
        let bytes: usize = values
            .iter()
            .map(|it| it.wire().len() + name.wire().len() + 10)
            .sum();
        (values.len() > MOST_VALUES || bytes > MOST_BYTES).then(|| {
            let limits = format!("{MOST_VALUES} values or {} KiB", MOST_BYTES / 1024);
            Cause::new(
                "TooLarge",
                format!("{name} {type_} would exceed {limits}; remove some values"),
            )
        })
    }

    fn unmet_need(&self, claim: &Claim, is_old: bool) -> Option<Cause> {
        let Claim { name, type_, .. } = claim;
        let apex = self.surroundings.apex;
        if *type_ == Type::DS {
            let message = format!("{name} is not delegated; add an NS record at that name");
            return (!self.has(name, Type::NS)).then(|| Cause::new("DelegationMissing", message));
        }
        if *type_ == Type::DNAME {
            // BIND would refuse every update to the zone.
            let own = self.placed.get(apex).into_iter().flatten();
            let own = own.filter(|(_, it)| it.type_ == Type::NS);
            let own = own.flat_map(|(_, it)| &it.values);
            let mut servers = own.filter_map(|value| value.target(Type::NS));
            let server = servers.find(|server| server != name && server.is_within(name))?;
            let message =
                format!("a DNAME at {name} would hide the name server {server}; rename that first");
            return Some(Cause::new("Conflict", message));
        }
        // BIND insists only on the zone's own servers. For the rest, this catches a mistyped
        // target, but withdraws nothing that is being served.
        let is_own_server = *type_ == Type::NS && name == apex;
        if is_old && !is_own_server {
            return None;
        }
        let has_address = |host: &Name| self.has(host, Type::A) || self.has(host, Type::AAAA);
        let resolves = |target: &Name| {
            let wildcard = |parent: Name| parent.child("*").is_some_and(|it| has_address(&it));
            let is_elsewhere = self.cut_above(target).is_some_and(|cut| cut != *name);
            !target.is_within(apex)
                || has_address(target)
                || (*type_ == Type::MX && self.has(target, Type::CNAME))
                || (!is_own_server && (is_elsewhere || target.ancestors().skip(1).any(wildcard)))
        };
        let mut targets = claim.values.iter().filter_map(|value| value.target(*type_));
        let target = targets.find(|target| !resolves(target))?;
        let message =
            format!("{target} is in this zone and has no address; add an A or AAAA record");
        Some(Cause::new("TargetMissing", message))
    }

    fn has(&self, name: &Name, type_: Type) -> bool {
        let mut placed = self.placed.get(name).into_iter().flatten();
        placed.any(|(_, claim)| claim.type_ == type_)
            || self
                .surroundings
                .holdings
                .foreign()
                .get(name, type_)
                .is_some()
    }

    /// The delegation or inner zone at or above `name`.
    fn cut_above(&self, name: &Name) -> Option<Name> {
        let mut above = name
            .ancestors()
            .take_while(|it| it != self.surroundings.apex);
        above.find(|it| self.has(it, Type::NS) || self.surroundings.inner_zones.contains(it))
    }

    /// The DNAME that answers for `name`.
    fn redirection_above(&self, name: &Name) -> Option<Name> {
        let above = name.ancestors().skip(1);
        let mut above = above.take_while(|it| it.is_within(self.surroundings.apex));
        above.find(|it| self.has(it, Type::DNAME))
    }

    fn claims(&self) -> impl Iterator<Item = (usize, &'a Claim)> {
        self.placed.values().flatten().copied()
    }

    /// Claims that are stored, but that no query reaches.
    fn hidden(&self) -> Vec<(usize, Cause)> {
        let apex = self.surroundings.apex;
        let servers = || {
            self.claims()
                .filter(|(_, it)| it.type_ == Type::NS)
                .map(|(_, it)| it)
        };
        let mut foreign = self.surroundings.holdings.foreign().sets();
        let mut foreign_types = self.surroundings.holdings.foreign().sets();
        let redirects = self.claims().any(|(_, it)| it.type_ == Type::DNAME)
            || foreign_types.any(|((_, type_), _)| *type_ == Type::DNAME);
        if self.surroundings.inner_zones.is_empty()
            && !redirects
            && servers().all(|claim| claim.name == *apex)
            && !foreign.any(|((name, type_), _)| *type_ == Type::NS && name != apex)
        {
            return Vec::new();
        }
        let glue = servers().flat_map(|claim| &claim.values);
        let glue: std::collections::HashSet<_> =
            glue.filter_map(|it| it.target(Type::NS)).collect();
        let hidden = |(position, claim): (usize, &Claim)| {
            if redirects && let Some(above) = self.redirection_above(&claim.name) {
                let message = format!(
                    "the DNAME at {above} answers for every name below it; move the record to its target"
                );
                return Some((position, Cause::new("Delegated", message)));
            }
            let cut = match claim.type_ {
                Type::NS | Type::DS if claim.name != *apex => self.cut_above(&claim.name.parent()?),
                Type::A | Type::AAAA if glue.contains(&claim.name) => None,
                _ => self.cut_above(&claim.name),
            }?;
            let message =
                format!("{cut} is a zone of its own, which answers instead; move the record there");
            Some((position, Cause::new("Delegated", message)))
        };
        self.claims().filter_map(hidden).collect()
    }

    fn zone(&self) -> Zone {
        let Surroundings {
            default_ttl,
            holdings,
            ..
        } = self.surroundings;
        let sets = self.placed.values().flat_map(|claims| {
            let is_first_of_type = |(at, (_, claim)): &(usize, &(usize, &Claim))| {
                claims[..*at]
                    .iter()
                    .all(|(_, earlier)| earlier.type_ != claim.type_)
            };
            claims
                .iter()
                .enumerate()
                .filter(is_first_of_type)
                .map(|(_, (_, first))| {
                    let parts = claims
                        .iter()
                        .map(|(_, it)| it)
                        .filter(|it| it.type_ == first.type_);
                    let lowest = parts
                        .clone()
                        .map(|part| part.ttl.unwrap_or(*default_ttl))
                        .min();
                    // A set has one TTL, so another writer's values in it settle the matter.
                    let theirs = holdings
                        .foreign()
                        .get(&first.name, first.type_)
                        .map(|set| set.ttl);
                    let values = parts.flat_map(|part| part.values.iter().cloned()).collect();
                    let set = RecordSet::new(theirs.or(lowest).unwrap_or(*default_ttl), values);
                    ((first.name.clone(), first.type_), set)
                })
        });
        sets.collect()
    }
}
