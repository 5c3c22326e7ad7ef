//! Reads a zone, plans, and writes the difference. Every kind of zone goes through here.

use std::collections::HashMap;

use operator_core::{Cause, Key};
use zone_data::{Name, SetKey, Soa, Zone};

use crate::{
    client::{Error, Snapshot},
    controller::replica::Replica,
    plan::{
        Apex, Claim, Edit, Holdings, Operation, Request, Sharing, Surroundings, Verdict, place,
    },
};

/// Each further round means that someone else wrote between our read and our write.
const MOST_ROUNDS: usize = 5;

pub struct Goal<'a> {
    pub default_ttl: u32,
    pub sharing: &'a Sharing,
    /// For a cluster's zone: its SOA and NS records, and the cluster.
    pub apex: Option<(&'a Apex, &'a Key)>,
    pub inner_zones: &'a [Name],
}

pub struct Converged {
    /// One for each request.
    pub verdicts: Vec<Verdict>,
    /// What the zone itself asked for, or a removal, that could not be done.
    pub problem: Option<Cause>,
}

/// `requests` is as it was afterwards.
pub async fn converge(
    replica: &mut Replica<'_>,
    goal: &Goal<'_>,
    requests: &mut Vec<Request>,
) -> Result<Converged, Error> {
    let count = requests.len();
    requests.extend(listed_servers(goal));
    let result = rounds(replica, goal, requests).await;
    requests.truncate(count);
    let mut converged = result?;
    let own = converged
        .verdicts
        .drain(count..)
        .find_map(|verdict| verdict.problem);
    let own =
        own.map(|cause| Cause::new(cause.reason, format!("spec.nameServers: {}", cause.message)));
    converged.problem = own.or(converged.problem);
    Ok(converged)
}

fn listed_servers(goal: &Goal) -> impl Iterator<Item = Request> {
    goal.apex.into_iter().flat_map(|(apex, cluster)| {
        apex.name_servers.iter().map(|claim| Request {
            from: cluster.clone(),
            wanted: Some(claim.clone()),
            last_good: None,
        })
    })
}

async fn rounds(
    replica: &mut Replica<'_>,
    goal: &Goal<'_>,
    requests: &[Request],
) -> Result<Converged, Error> {
    let zone = replica.zone.clone();
    let mut accepted: Vec<Edit> = Vec::new();
    for _ in 0..MOST_ROUNDS {
        let most_records = replica.dns.most_records;
        let present = replica.read().await?;
        let (verdicts, mut edits, soa) = plan(&zone, present, goal, requests);
        let excess = most_records.map(|most| take_excess(&mut edits, &present.records, most));
        if !accepted.is_empty() {
            let sent: std::collections::HashSet<_> = accepted.iter().collect();
            for edit in edits.iter().filter(|edit| sent.contains(edit)) {
                replica
                    .memory
                    .refused
                    .entry(edit.clone())
                    .or_insert("NOERROR but stored nothing".to_owned());
            }
        }
        let is_new = |edit: &&Edit| !replica.memory.refused.contains_key(edit);
        let to_send: Vec<_> = edits.iter().filter(is_new).cloned().collect();
        if !to_send.is_empty() {
            match replica.write(&to_send).await {
                Ok(true) => {}
                Ok(false) => {
                    accepted = to_send;
                    continue;
                }
                Err(Error::Outdated) => continue,
                Err(error) => return Err(error),
            }
        }
        if let Some(soa) = soa {
            replica.write_soa(soa, goal.default_ttl).await?;
        }
        let mut refused = excess.unwrap_or_default();
        refused.extend(
            edits
                .iter()
                .flat_map(|edit| refusals(edit, &replica.memory.refused)),
        );
        return charge_refusals(replica, refused, requests, verdicts).await;
    }
    Err(Error::Outdated)
}

/// `requests` ends with the [`listed_servers`].
fn plan(
    zone: &Name,
    present: &Snapshot,
    goal: &Goal,
    requests: &[Request],
) -> (Vec<Verdict>, Vec<Edit>, Option<Soa>) {
    let served = requests
        .iter()
        .filter_map(|request| request.last_good.as_deref());
    let holdings = Holdings::divide(zone, &present.records, goal.sharing, served);
    let surroundings = Surroundings {
        apex: zone,
        default_ttl: goal.default_ttl,
        holdings: &holdings,
        inner_zones: goal.inner_zones,
    };
    let mut placement = place(&surroundings, requests);
    let soa = goal.apex.map(|(apex, cluster)| {
        let listed = &placement.verdicts[requests.len() - apex.name_servers.len()..];
        if listed.iter().any(|verdict| verdict.served.is_none()) {
            // The list has no last good state but what the zone holds.
            let kept = apex.chosen_servers(&present.records, cluster);
            let kept = kept.into_iter().map(|claim| Request {
                from: cluster.clone(),
                wanted: None,
                last_good: Some(claim),
            });
            let all: Vec<_> = requests.iter().cloned().chain(kept).collect();
            placement = place(&surroundings, &all);
            placement.verdicts.truncate(requests.len());
        }
        Apex::ensure_name_server(&mut placement.zone, zone, apex.ttl, cluster);
        apex.soa(
            &placement.zone,
            present.soa.serial,
            Some(&present.soa.primary),
        )
    });
    let soa = soa.filter(|soa| (soa, goal.default_ttl) != (&present.soa, present.soa_ttl));
    (
        placement.verdicts,
        holdings.edits_towards(&placement.zone),
        soa,
    )
}

/// Takes out the edits that would grow the zone past `most` records, after which it could not be
/// read again, not even to shrink it.
fn take_excess(edits: &mut Vec<Edit>, present: &Zone, most: usize) -> Vec<(SetKey, Cause)> {
    let mut count: usize = present.sets().map(|(_, set)| set.values().len()).sum();
    let excess = edits.extract_if(.., |edit| {
        let (mut added, mut removed) = (0, 0);
        for operation in &edit.operations {
            match operation {
                Operation::Add((name, type_), _, value) => {
                    let set = present.get(name, *type_);
                    added += usize::from(set.is_none_or(|set| !set.contains(value)));
                }
                Operation::Remove(..) => removed += 1,
                Operation::Expect(..) => {}
            }
        }
        let after = (count + added).saturating_sub(removed);
        if after <= most {
            count = after;
        }
        after > most
    });
    let message = format!("the zone would have over {most} records; delegate a part of it");
    let cause = Cause::new("TooLarge", message);
    let sets = excess.flat_map(|edit| edit.sets);
    sets.map(|set| (set, cause.clone())).collect()
}

/// The sets of `edit`, if the server has refused it.
fn refusals(edit: &Edit, answers: &HashMap<Edit, String>) -> Vec<(SetKey, Cause)> {
    let Some(answer) = answers.get(edit) else {
        return Vec::new();
    };
    let refusal = |set @ (name, type_): &SetKey| {
        let message = format!("the server answered {answer} for {name} {type_}; its log says why");
        (set.clone(), Cause::new("Refused", message))
    };
    edit.sets.iter().map(refusal).collect()
}

/// Turns each set that could not be written into the problem of the records that asked for it.
async fn charge_refusals(
    replica: &mut Replica<'_>,
    refused: Vec<(SetKey, Cause)>,
    requests: &[Request],
    mut verdicts: Vec<Verdict>,
) -> Result<Converged, Error> {
    let uncharged = |(set, cause)| (set, (cause, false));
    let mut refusals: HashMap<_, _> = refused.into_iter().map(uncharged).collect();
    if !refusals.is_empty() {
        let zone = &replica.read().await?.records;
        let is_stored = |claim: &Claim| {
            zone.get(&claim.name, claim.type_)
                .is_some_and(|set| claim.values.iter().all(|it| set.contains(it)))
        };
        for (verdict, request) in verdicts.iter_mut().zip(requests) {
            if let Some(claim) = verdict.served.clone()
                && (verdict.served != request.last_good || !is_stored(&claim))
                && let Some((cause, charged)) = refusals.get_mut(&(claim.name.clone(), claim.type_))
            {
                *charged = true;
                verdict.problem.get_or_insert(cause.clone());
                verdict.served = request.last_good.clone().filter(|old| is_stored(old));
            }
        }
    }
    let uncharged = refusals
        .into_values()
        .filter(|(_, charged)| !charged)
        .map(|(cause, _)| cause);
    Ok(Converged {
        verdicts,
        problem: uncharged.min_by(|a, b| a.message.cmp(&b.message)),
    })
}

#[cfg(test)]
mod tests {
    use dns_name::DnsName;
    use zone_data::{Rdata, Serial, Type};

    use super::*;
    use crate::{api::DNSZoneSpec, plan::difference};

    fn name(text: &str) -> Name {
        Name::from(&text.parse::<DnsName>().unwrap())
    }

    /// The NS records, then the SOA's primary, once a zone that has `present` lists `listed`.
    fn servers_after(present: &[&str], listed: &[&str]) -> String {
        let (zone, cluster) = (name("example.com"), Key::new("ns", "dns"));
        let spec = DNSZoneSpec {
            name_servers: listed.iter().map(|it| it.to_string()).collect(),
            ..DNSZoneSpec::default()
        };
        let apex = Apex::read(&spec, &"example.com".parse().unwrap()).unwrap();
        let mut snapshot = Snapshot {
            soa: apex.soa(&Zone::default(), Serial(1), None),
            soa_ttl: 0,
            records: Zone::default(),
            first_expiry: None,
        };
        snapshot.soa.primary = name(present[0]);
        for server in present {
            let value = Rdata::from(&name(server));
            snapshot.records.add(&zone, Type::NS, 60, value);
        }
        let goal = Goal {
            default_ttl: apex.ttl,
            sharing: &Sharing::Parts(Vec::new()),
            apex: Some((&apex, &cluster)),
            inner_zones: &[],
        };
        let requests: Vec<_> = listed_servers(&goal).collect();
        let (_, edits, soa) = plan(&zone, &snapshot, &goal, &requests);
        for edit in edits {
            edit.apply_to(&mut snapshot.records);
        }
        let servers = snapshot.records.get(&zone, Type::NS).unwrap().values();
        let servers: Vec<_> = servers.iter().map(|it| it.to_text(Type::NS)).collect();
        format!("{}; {}", servers.join(" "), soa.unwrap().primary)
    }

    #[test]
    fn a_mistyped_name_server_takes_no_good_one_away() {
        let service = "dns.ns.svc.cluster.local";
        let unnamed = format!("{service}.; {service}.");
        for (present, listed, expected) in [
            (&["a.org"][..], &["typo"][..], "a.org.; a.org."),
            (
                &["b.org", "a.org"],
                &["typo", "a.org"],
                "a.org. b.org.; b.org.",
            ),
            (&["a.org"], &["b.org", "typo"], "a.org. b.org.; b.org."),
            (&["a.org"], &["b.org"], "b.org.; b.org."),
            (&["lost.example.com", "a.org"], &["lost"], "a.org.; a.org."),
            (&[service], &["typo", "a.org"], "a.org.; a.org."),
            (&["invalid"], &["typo"], &unnamed),
        ] {
            assert_eq!(servers_after(present, listed), expected);
        }
    }

    #[test]
    fn a_full_zone_can_change_and_shrink_but_not_grow() {
        let zone_of = |hosts: &[&str], ttl| {
            let mut zone = Zone::default();
            for host in hosts {
                zone.add(&name(host), Type::PTR, ttl, Rdata::from(&name("a.org")));
            }
            zone
        };
        let present = zone_of(&["a.org", "b.org"], 60);
        for (wanted, most, excess) in [
            (&["a.org", "b.org"][..], 2, 0),
            (&["a.org"], 2, 0),
            (&["a.org", "b.org", "c.org", "d.org"], 3, 1),
        ] {
            let mut edits = difference(&name("org"), &present, &zone_of(wanted, 30));
            assert_eq!(take_excess(&mut edits, &present, most).len(), excess);
            let mut after = present.clone();
            edits.iter().for_each(|edit| edit.apply_to(&mut after));
            assert_eq!(after, zone_of(&wanted[..wanted.len() - excess], 30));
        }
    }
}
