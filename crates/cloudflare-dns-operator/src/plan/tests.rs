use proptest::prelude::*;
use serde_json::{Value as Json, json};

use super::*;
use crate::record::{Marker, Record, Value};

struct Bench {
    zone: Zone,
    snapshot: Snapshot,
    made: usize,
}

fn claim(name: &str, spec: Json) -> Claim {
    let (key, spec) = (Key::new("ns", name), serde_json::from_value(spec).unwrap());
    let desired = Desired::new(&spec, &"example.com".parse().unwrap(), None).unwrap();
    Claim {
        resource: ResourceHash::of(&key),
        key,
        created: 0,
        intent: Intent::Present(Arc::new(desired)),
        known: None,
    }
}

fn address(name: &str, value: &str) -> Json {
    json!({"name": name, "content": {"value": value}})
}

impl Bench {
    fn new() -> Self {
        let zone = Zone::example("z");
        let snapshot = Snapshot::default();
        Self {
            zone,
            snapshot,
            made: 0,
        }
    }

    fn tick(&mut self) -> Option<Timestamp> {
        self.made += 1;
        Timestamp::from_second(self.made as i64).ok()
    }

    fn add(&mut self, record: Record) -> RecordId {
        let now = self.tick();
        let id = RecordId::from(format!("{:03}", self.made));
        let remote = Remote {
            id: id.clone(),
            record,
            read_only: false,
            created: now,
            modified: now,
        };
        self.snapshot.records.insert(id.clone(), remote);
        id
    }

    fn foreign(&mut self, name: &str, kind: &str, value: &str, comment: &str) -> RecordId {
        let (marker, comment) = Marker::split(comment);
        let kind = serde_json::from_value(json!(kind)).unwrap();
        self.add(Record {
            name: self.zone.name.owner(name).unwrap(),
            value: Value::parse(kind, value, None, None).unwrap(),
            ttl: 1,
            proxied: false,
            marker,
            comment: comment.into(),
            tags: Box::default(),
        })
    }

    /// Plans and applies until nothing is written, as a zone's pass does.
    fn converge(&mut self, claims: &[Claim]) -> Vec<Step> {
        let (owner, zone) = ("us".parse().unwrap(), self.zone.clone());
        let named = |hash| Some(claims.iter().find(|it| it.resource == hash)?.key.clone());
        let planner = Planner {
            owner: &owner,
            zone: &zone,
            resource_named: &named,
        };
        for _ in 0..16 {
            let steps = planner.plan(&Vec::from_iter(claims), &self.snapshot, |_| false);
            if !steps.iter().any(|step| matches!(step, Step::Write(_))) {
                return steps;
            }
            // In reverse, because the writes of one plan must not depend on their order.
            for step in steps.into_iter().rev() {
                if let Step::Write(batch) = step {
                    self.apply(batch);
                }
            }
        }
        panic!("it never settles");
    }

    /// Settles the claim, and tells it what its status would.
    fn publish(&mut self, claim: &mut Claim) {
        let Step::Settled(settled) = self.converge(std::slice::from_ref(claim)).remove(0) else {
            panic!("it is in conflict");
        };
        claim.known = Some(Known {
            name: self.snapshot.records[&settled.ids[0]].record.name.clone(),
            ids: settled.ids,
            proxied: Some(settled.proxied),
            claimed: settled.claimed,
        });
    }

    fn apply(&mut self, batch: Batch) {
        for old in batch.deletes {
            self.snapshot.records.remove(&old.id).unwrap();
        }
        for patch in batch.patches {
            assert_eq!(patch.old.record.value.kind(), patch.new.value.kind());
            let now = self.tick();
            let remote = self.snapshot.records.get_mut(&patch.old.id).unwrap();
            (remote.record, remote.modified) = (patch.new, now);
        }
        for new in batch.posts {
            self.add(new);
        }
        for (id, one) in &self.snapshot.records {
            for other in self.snapshot.records.values().filter(|it| it.id != *id) {
                let (one, other) = (&one.record, &other.record);
                let excluded = one.value.kind().excludes(other.value.kind(), false);
                let collide = one.name == other.name && (excluded || one.value == other.value);
                assert!(!collide, "Cloudflare would refuse {one} beside {other}");
            }
        }
    }

    fn lines(&self) -> Vec<String> {
        let records = self.snapshot.records.values();
        records.map(|remote| remote.record.to_string()).collect()
    }
}

fn is_settled(step: &Step) -> bool {
    matches!(step, Step::Settled(_))
}

#[test]
fn the_holder_keeps_a_name_and_otherwise_the_oldest_gets_it() {
    let claims = [("old", "192.0.2.1"), ("young", "192.0.2.2")];
    let claims = claims.map(|(name, value)| claim(name, address("www", value)));
    let mut bench = Bench::new();
    assert!(matches!(
        bench.converge(&claims)[..],
        [Step::Settled(_), Step::Conflict(_)]
    ));

    let mut bench = Bench::new();
    bench.converge(&claims[1..]);
    assert!(!is_settled(&bench.converge(&claims)[0]));
    assert_eq!(bench.lines(), ["www.example.com A 192.0.2.2"]);
}

#[test]
fn a_record_put_at_a_name_in_ignorance_of_an_earlier_one_is_withdrawn() {
    for case in 0..8 {
        let [theirs_came_first, renames, reports] = [1, 2, 4].map(|bit| case & bit != 0);
        let mut bench = Bench::new();
        let mut ours = claim("www", address("old", "192.0.2.1"));
        if renames {
            bench.publish(&mut ours);
        }
        let theirs = bench.foreign("www", "A", "198.51.100.1", "");
        let mut unseen = bench.snapshot.records.remove(&theirs).unwrap();
        ours.intent = claim("www", address("www", "192.0.2.1")).intent;
        bench.converge(&[ours.clone()]);
        if !theirs_came_first {
            unseen.modified = bench.tick();
        }
        if reports {
            bench.publish(&mut ours);
            ours.intent = claim("www", address("www", "192.0.2.2")).intent;
            bench.publish(&mut ours);
        }
        bench.snapshot.records.insert(theirs, unseen);
        let stays = is_settled(&bench.converge(&[ours])[0]);
        assert_eq!(stays, !theirs_came_first, "{case}");
        assert_eq!(bench.lines().len(), 1 + usize::from(stays));
    }
}

#[test]
fn a_holder_keeps_its_name_though_all_its_records_are_younger_than_a_rival() {
    let www = |values: &[&str], shared: bool| {
        let spec = json!({"name": "www", "content": {"values": values}, "shared": shared});
        claim("www", spec)
    };
    let (first, second) = ("192.0.2.1", "192.0.2.2");
    for shared in [false, true] {
        let mut bench = Bench::new();
        let mut ours = www(&[first], shared);
        if !shared {
            bench.publish(&mut ours);
        }
        bench.foreign("www", "A", "198.51.100.1", "");
        bench.publish(&mut ours);
        for values in [&[first, second][..], &[second]] {
            ours.intent = www(values, false).intent;
            bench.publish(&mut ours);
        }

        // None of the reported records is left by the time that the status is next written.
        for values in [&[second, first][..], &[first]] {
            ours.intent = www(values, false).intent;
            assert!(is_settled(&bench.converge(&[ours.clone()])[0]));
        }
        bench.publish(&mut ours);

        // From the original or an earlier release, and then from a backup without the status.
        ours.known.as_mut().unwrap().claimed = None;
        bench.publish(&mut ours);
        let mut restored = www(&[first], false);
        restored.created = 1000;
        bench.publish(&mut restored);
        assert_eq!(bench.lines().len(), 2);
    }
}

#[test]
fn a_read_only_record_is_never_adopted() {
    let mut bench = Bench::new();
    let id = bench.foreign("www", "A", "192.0.2.1", "");
    bench.snapshot.records.get_mut(&id).unwrap().read_only = true;
    let mut spec = address("www", "192.0.2.1");
    spec["adoption"] = json!("Overwrite");
    let steps = bench.converge(&[claim("www", spec)]);
    assert!(matches!(&steps[0], Step::Conflict(it) if it.why.contains("by Cloudflare")));
}

#[test]
fn a_retained_record_passes_to_a_namesake_only_if_it_asks_for_that_host() {
    let mut bench = Bench::new();
    let mut retaining = address("www", "192.0.2.1");
    retaining["deletionPolicy"] = json!("Retain");
    bench.converge(&[claim("site", retaining)]);
    let namesake = |host, value| Claim {
        created: 100,
        ..claim("site", address(host, value))
    };

    let mut other = namesake("shop", "192.0.2.2");
    bench.converge(&[other.clone()]);
    assert_eq!(bench.lines().len(), 2);
    other.intent = Intent::Absent;
    bench.converge(&[other]);
    assert_eq!(bench.lines(), ["www.example.com A 192.0.2.1"]);

    bench.converge(&[namesake("www", "192.0.2.3")]);
    assert_eq!(bench.lines(), ["www.example.com A 192.0.2.3"]);
}

/// A label, a type, a set of values as bits, and whether it is shared.
type Wish = (u8, usize, u8, bool);

fn wishes() -> impl Strategy<Value = Vec<Wish>> {
    prop::collection::vec((0..4u8, 0..3usize, 1..8u8, any::<bool>()), 0..5)
}

fn kind_and_values(&(_, kind, bits, _): &Wish) -> (&'static str, Vec<String>) {
    let (kind, prefix, most) = [("A", "192.0.2.", 3), ("CNAME", "a.b", 1), ("TXT", "t", 3)][kind];
    let chosen = (0..3).filter(|bit| bits & 1 << bit != 0).take(most);
    (kind, chosen.map(|bit| format!("{prefix}{bit}")).collect())
}

fn claims(wishes: &[Wish]) -> Vec<Claim> {
    let claim = |(number, wish): (usize, &Wish)| {
        let (kind, values) = kind_and_values(wish);
        let (name, content) = (format!("n{}", wish.0), json!({"values": values}));
        let spec = json!({"name": name, "type": kind, "content": content, "shared": wish.3});
        claim(&format!("r{number}"), spec)
    };
    wishes.iter().enumerate().map(claim).collect()
}

proptest! {
    #![proptest_config(testkit::seeded(1024))]

    #[test]
    fn any_history_settles_and_leaves_foreign_records_alone(
        mut foreign in wishes(),
        history in prop::collection::vec(wishes(), 1..4),
    ) {
        let mut bench = Bench::new();
        foreign.sort();
        foreign.dedup_by_key(|wish| wish.0);
        for wish in &foreign {
            let (kind, values) = kind_and_values(wish);
            let comment = if wish.3 { "" } else { "k8s:them:0123456789abcdef" };
            bench.foreign(&format!("n{}", wish.0), kind, &values[0], comment);
        }
        let before = bench.snapshot.records.clone();
        for wishes in &history {
            let claims = claims(wishes);
            for (claim, step) in claims.iter().zip(bench.converge(&claims)) {
                if let (Intent::Present(desired), Step::Settled(Settled { ids, .. })) = (&claim.intent, step) {
                    let records = ids.iter().map(|id| &bench.snapshot.records[id].record);
                    let at_name = records.filter(|record| record.name == desired.name);
                    prop_assert!(at_name.map(|record| &record.value).eq(&desired.values));
                }
            }
        }
        let mut all = claims(&[(0, 0, 1, false); 5]);
        all.iter_mut().for_each(|claim| claim.intent = Intent::Absent);
        bench.converge(&all);
        prop_assert_eq!(bench.snapshot.records, before);
    }

    #[test]
    fn names_can_be_dealt_out_anew_in_any_order(
        labels in Just(vec![0, 1, 2, 3]).prop_shuffle(),
        kinds in prop::collection::vec(0..3usize, 8),
    ) {
        let mut bench = Bench::new();
        for (labels, kinds) in [(&[0, 1, 2, 3][..], &kinds[..4]), (&labels, &kinds[4..])] {
            let wishes = labels.iter().zip(kinds).map(|(label, kind)| (*label, *kind, 3, false));
            prop_assert!(bench.converge(&claims(&Vec::from_iter(wishes))).iter().all(is_settled));
        }
    }
}
