//! Which DNSZone a name belongs in.

use std::sync::Arc;

use dns_name::DnsName;
use kube::ResourceExt;
use operator_core::{Cache, Cause, Index, Key, Reported};
use zone_data::Type;

use crate::{api::DNSZone, controller::name_of, plan::Tenancy};

#[derive(Clone)]
pub struct Directory {
    pub zones: Cache<DNSZone>,
    by_name: Index<DNSZone, DnsName>,
}

/// A record in search of its zone.
pub struct Applicant<'a> {
    pub namespace: &'a str,
    pub name: &'a DnsName,
    pub type_: Type,
    /// The cluster to prefer among zones of one name.
    pub near: Option<Key>,
}

#[derive(Debug, PartialEq)]
pub enum Homeless {
    NoZone,
    NotAllowed(Cause),
}

/// Stays true through an outage, so that records do not wander off during one.
fn is_served(zone: &DNSZone) -> bool {
    zone.status.as_ref().is_some_and(|it| it.serial.is_some())
}

/// Lost to another DNSZone, not let onto its cluster, or never valid.
pub fn is_refused(zone: &DNSZone) -> bool {
    !is_served(zone) && zone.summary().is_some_and(|it| it.is_true("Stalled"))
}

impl Directory {
    pub fn new(zones: &Cache<DNSZone>) -> Self {
        Self {
            zones: zones.clone(),
            by_name: zones.index(|zone| name_of(zone).ok()),
        }
    }

    /// Calls `listener` with a zone's name when a choice at or below it may come out differently,
    /// and with the states of the DNSZone before and after. New counts and serials do not call it.
    pub fn on_change(&self, listener: impl Fn(&DnsName, &[&Arc<DNSZone>]) + Send + Sync + 'static) {
        self.zones.on_change(move |old, new| {
            let standing = |zone: &Arc<DNSZone>| {
                let is_leaving = zone.metadata.deletion_timestamp.is_some();
                (
                    zone.uid(),
                    zone.metadata.generation,
                    is_leaving,
                    is_served(zone),
                    is_refused(zone),
                )
            };
            if old.map(standing) != new.map(standing) {
                let states: Vec<_> = old.into_iter().chain(new).collect();
                let mut names: Vec<_> = states.iter().filter_map(|it| name_of(it).ok()).collect();
                names.dedup();
                names.iter().for_each(|name| listener(name, &states));
            }
        });
    }

    /// The DNSZone that serves `name` on the same cluster as `other`.
    pub fn served_beside(&self, other: &DNSZone, name: &DnsName) -> Option<Key> {
        let cluster = other.cluster()?;
        let mut namesakes = self.by_name.get(name).into_iter();
        let found = namesakes.find(|it| is_served(it) && it.cluster().as_ref() == Some(&cluster));
        found.map(|zone| Key::of(&*zone))
    }

    pub fn choose(&self, applicant: &Applicant) -> Result<Arc<DNSZone>, Homeless> {
        // A DS record has its zone's name, and belongs in the zone above.
        let names = (applicant.name.ancestors()).skip((applicant.type_ == Type::DS).into());
        let zones = names.flat_map(|name| {
            let namesakes = self.by_name.get(&name).into_iter();
            namesakes.map(move |object| Candidate {
                name: name.clone(),
                object,
            })
        });
        choose(applicant, zones.collect())
    }
}

struct Candidate {
    name: DnsName,
    object: Arc<DNSZone>,
}

/// `zones` are those that hold the name, the longest first.
fn choose(applicant: &Applicant, mut zones: Vec<Candidate>) -> Result<Arc<DNSZone>, Homeless> {
    let Applicant {
        namespace,
        name,
        type_,
        ..
    } = *applicant;
    zones.retain(|zone| zone.object.metadata.deletion_timestamp.is_none());
    let visible = zones
        .iter()
        .filter(|zone| !zones.iter().any(|other| other.hides(zone)));
    let (mut open, closed): (Vec<_>, Vec<_>) =
        visible.partition(|zone| zone.allows(namespace, name, type_));
    open.sort_by_key(|zone| {
        let zone = &*zone.object;
        (
            !is_served(zone),
            is_refused(zone),
            zone.creation_timestamp(),
            Key::of(zone),
        )
    });
    let better = |chosen, next| match Candidate::displaces(next, chosen, applicant) {
        true => next,
        false => chosen,
    };
    match (open.into_iter().reduce(better), closed.first()) {
        (Some(chosen), _) => Ok(chosen.object.clone()),
        (None, None) => Err(Homeless::NoZone),
        (None, Some(zone)) => Err(Homeless::NotAllowed(Cause::new(
            "NotAllowed",
            format!(
                "DNSZone {} does not let the namespace {namespace} write {name} {type_}; add it \
                 to that zone's spec.tenants",
                Key::of(&*zone.object)
            ),
        ))),
    }
}

impl Candidate {
    fn namespace(&self) -> &str {
        self.object
            .metadata
            .namespace
            .as_deref()
            .unwrap_or_default()
    }

    fn allows(&self, namespace: &str, name: &DnsName, type_: Type) -> bool {
        namespace == self.namespace()
            || Tenancy::of(&self.object, &self.name).allows(namespace, &name.into(), type_)
    }

    fn shares_cluster_with(&self, other: &Self) -> bool {
        self.object
            .cluster()
            .is_some_and(|it| Some(it) == other.object.cluster())
    }

    /// Whether the servers that have `other` answer from this zone instead.
    fn hides(&self, other: &Self) -> bool {
        is_served(&self.object)
            && self.shares_cluster_with(other)
            && self.name.is_within(&other.name)
            && (self.name != other.name || !is_served(&other.object))
    }

    /// Anyone can write a DNSZone of any name that is open to all. So a younger one takes records
    /// from an older one only where the applicant or the older zone has a say in it.
    fn displaces(&self, older: &Self, applicant: &Applicant) -> bool {
        let fit = |zone: &Self| {
            let is_near = applicant.near.is_some() && applicant.near == zone.object.cluster();
            (
                zone.name.as_str().len(),
                is_near,
                zone.namespace() == applicant.namespace,
            )
        };
        let is_trusted = if is_served(&self.object) {
            self.namespace() == applicant.namespace
                || (applicant.near.is_some() && applicant.near == self.object.cluster())
                || older.allows(self.namespace(), &self.name, Type::NS)
        } else {
            // It is about to hide the older one, and must have the records by then.
            !is_refused(&self.object)
                && self.shares_cluster_with(older)
                && self.namespace() == older.namespace()
        };
        fit(self) > fit(older) && is_trusted
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;

    /// Reads `namespace zone cluster traits...`. Earlier lines are older.
    fn zone((age, line): (usize, &&str)) -> Candidate {
        let words: Vec<_> = line.split(' ').collect();
        let has = |word| words[3..].contains(&word);
        let stalled = json!({
            "type": "Stalled", "status": "True", "reason": "Conflict", "message": "",
            "lastTransitionTime": "2020-01-01T00:00:00Z",
        });
        let object = json!({
            "metadata": {
                "namespace": words[0], "name": age.to_string(),
                "creationTimestamp": format!("2020-01-01T00:00:0{age}Z"),
            },
            "spec": {
                "zoneName": words[1], "clusterRef": {"namespace": "dns", "name": words[2]},
                "tenants": Vec::from_iter(has("open").then(|| json!({"namespaces": ["app"]}))),
            },
            "status": {
                "serial": (!has("new") && !has("refused")).then_some(1),
                "conditions": Vec::from_iter(has("refused").then_some(stalled)),
            },
        });
        let object = Arc::new(serde_json::from_value(object).unwrap());
        Candidate {
            name: words[1].parse().unwrap(),
            object,
        }
    }

    /// The position of the zone that gets `web.a.x.com` from the namespace `app`.
    fn chosen(lines: &[&str]) -> Option<usize> {
        let name = "web.a.x.com".parse().unwrap();
        let applicant = Applicant {
            namespace: "app",
            name: &name,
            type_: Type::A,
            near: None,
        };
        let zone = choose(&applicant, lines.iter().enumerate().map(zone).collect());
        zone.ok().map(|zone| zone.name_any().parse().unwrap())
    }

    #[test]
    fn the_longest_zone_that_answers_and_consents_is_chosen() {
        let outer = "dns x.com one open";
        for (other, expected) in [
            ("dns a.x.com one open", Some(1)),
            ("team a.x.com one open", Some(1)),
            ("dns a.x.com two open", Some(1)),
            ("dns a.x.com one open new", Some(1)),
            ("app x.com two", Some(1)),
            ("dns a.x.com one", None),
            ("dns a.x.com two", Some(0)),
            ("dns a.x.com one open refused", Some(0)),
            ("app x.com one refused", Some(0)),
            ("dns x.com two open", Some(0)),
        ] {
            assert_eq!(chosen(&[outer, other]), expected, "{other}");
        }
        assert_eq!(chosen(&["dns x.com one open new"]), Some(0));
        assert_eq!(chosen(&["dns x.com one", "app x.com one refused"]), None);
    }

    proptest! {
        #![proptest_config(testkit::seeded(256))]

        #[test]
        fn a_stranger_cannot_draw_records_away(
            strangers in prop::collection::vec("stranger (com|x\\.com|a\\.x\\.com) two( open)?( new| refused)?", 0..4),
        ) {
            let lines = ["dns x.com one open"].into_iter().chain(strangers.iter().map(String::as_str));
            prop_assert_eq!(chosen(&lines.collect::<Vec<_>>()), Some(0));
        }

        #[test]
        fn no_zone_is_chosen_without_consent(
            lines in prop::collection::vec("(dns|app) (x\\.com|a\\.x\\.com) (one|two)( open)?( new| refused)?", 0..5),
        ) {
            let lines: Vec<_> = lines.iter().map(String::as_str).collect();
            if let Some(at) = chosen(&lines) {
                prop_assert!(lines[at].starts_with("app") || lines[at].contains("open"));
            }
        }
    }
}
