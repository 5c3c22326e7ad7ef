use std::sync::Arc;

use dns_name::DnsName;
use operator_core::Key;
use proptest::prelude::*;
use zone_data::{Name, Type, Zone};

use super::*;

fn zone_name() -> DnsName {
    "example.com".parse().unwrap()
}

/// From `name type value`.
fn claim(text: &str) -> Arc<Claim> {
    let [name, type_, value] = text.splitn(3, ' ').collect::<Vec<_>>()[..] else {
        panic!("{text}");
    };
    let claim = Claim::read(
        name,
        type_.parse().unwrap(),
        None,
        &[value.to_owned()],
        &zone_name(),
    );
    Arc::new(claim.unwrap())
}

fn zone_of(claims: &[Arc<Claim>]) -> Zone {
    let mut zone = Zone::default();
    for claim in claims {
        zone.add(&claim.name, claim.type_, 60, claim.values[0].clone());
    }
    zone
}

fn requests(claims: &[Arc<Claim>]) -> Vec<Request> {
    let request = |(position, claim): (usize, &Arc<Claim>)| Request {
        from: Key::new("ns", &position.to_string()),
        wanted: Some(claim.clone()),
        last_good: None,
    };
    claims.iter().enumerate().map(request).collect()
}

fn plan(zone: &Zone, sharing: &Sharing, requests: &[Request]) -> (Placement, Vec<Edit>) {
    let apex = Name::from(&zone_name());
    let served = requests.iter().filter_map(|it| it.last_good.as_deref());
    let holdings = Holdings::divide(&apex, zone, sharing, served);
    let surroundings = Surroundings {
        apex: &apex,
        default_ttl: 60,
        holdings: &holdings,
        inner_zones: &[],
    };
    let mut placement = place(&surroundings, requests);
    if sharing.is_none() {
        Apex::ensure_name_server(&mut placement.zone, &apex, 60, &Key::new("ns", "dns"));
    }
    let edits = holdings.edits_towards(&placement.zone);
    (placement, edits)
}

fn reasons(requests: &[Request]) -> Vec<&'static str> {
    let (placement, _) = plan(&Zone::default(), &Sharing::Parts(Vec::new()), requests);
    let reason = |verdict: &Verdict| verdict.problem.as_ref().map_or("", |cause| cause.reason);
    placement.verdicts.iter().map(reason).collect()
}

/// Applies one message, and fails where BIND would drop or refuse any of it.
fn apply_strictly(zone: &mut Zone, edit: &Edit) {
    let (apex, before) = (Name::from(&zone_name()), zone.clone());
    for operation in &edit.operations {
        match operation {
            Operation::Add((name, type_), ttl, value) => {
                let clashes = |(other, _)| (other == Type::CNAME) != (*type_ == Type::CNAME);
                assert!(
                    !zone.at(name).any(clashes),
                    "{operation:?} would be dropped"
                );
                zone.add(name, *type_, *ttl, value.clone());
            }
            Operation::Remove((name, type_), value) => {
                zone.remove(name, *type_, value);
                assert!(
                    zone.get(&apex, Type::NS).is_some(),
                    "the last NS would stay"
                );
            }
            Operation::Expect((name, type_), values) => {
                assert_eq!(
                    before.get(name, *type_).map_or(&[][..], |set| set.values()),
                    values
                );
            }
        }
    }
    for server in zone.get(&apex, Type::NS).unwrap().values() {
        let host = server.target(Type::NS).unwrap();
        let has_address = zone.at(&host).any(|(type_, _)| type_.is_address());
        assert!(
            has_address || !host.is_within(&apex),
            "{host} lost its address"
        );
    }
}

fn claims() -> impl Strategy<Value = Vec<Arc<Claim>>> {
    let names = prop::sample::select(&["a", "b", "c.a"][..]);
    let data = prop::sample::select(
        &[
            "A 192.0.2.1",
            "A 192.0.2.2",
            "AAAA ::1",
            "CNAME x.org",
            "CNAME y.org",
            "TXT x",
            "MX 1 b",
            "NS b",
            "DS 1 13 9 AB",
        ][..],
    );
    let below = (names, data).prop_map(|(name, data)| claim(&format!("{name} {data}")));
    let apex =
        prop::sample::select(&["@ NS a", "@ NS b", "@ NS x.org", "@ TXT x"][..]).prop_map(claim);
    prop::collection::vec(prop_oneof![4 => below, 1 => apex], 0..10)
}

#[test]
fn a_dname_is_alone_of_its_kind_and_hides_what_is_below_it() {
    let rows = [
        ("old DNAME new.org", ""),
        ("old A 192.0.2.1", ""),
        ("old DNAME other.org", "Conflict"),
        ("old CNAME new.org", "Conflict"),
        ("www.old A 192.0.2.1", "Delegated"),
        ("dns DNAME new.org", "Conflict"),
        ("@ NS a.dns.example.com", ""),
        ("a.dns A 192.0.2.1", ""),
    ];
    let claims = rows.map(|(text, _)| claim(text));
    assert_eq!(reasons(&requests(&claims)), rows.map(|(_, reason)| reason));
}

#[test]
fn each_problem_stays_with_its_record() {
    let claims = [
        "www CNAME a.org",
        "www A 192.0.2.1",
        "@ MX 1 nowhere",
        "sub DS 1 13 9 AB",
        "in NS ns.in.example.com",
        "ns.in A 192.0.2.1",
        "x.in TXT hidden",
        "@ MX 2 www",
    ];
    let expected = [
        "",
        "Conflict",
        "TargetMissing",
        "DelegationMissing",
        "",
        "",
        "Delegated",
        "",
    ];
    assert_eq!(reasons(&requests(&claims.map(claim))), expected);
}

#[test]
fn a_claim_that_cannot_stand_does_not_block_a_younger_one() {
    let claims = ["a MX 1 nowhere", "a CNAME x.org"].map(claim);
    assert_eq!(reasons(&requests(&claims)), ["TargetMissing", ""]);
}

#[test]
fn a_set_is_limited_over_all_its_records() {
    let claims: Vec<_> = (0..101)
        .map(|host| claim(&format!("a A 192.0.2.{host}")))
        .collect();
    assert_eq!(reasons(&requests(&claims))[99..], ["", "TooLarge"]);
}

#[test]
fn an_edit_of_a_shared_set_holds_only_if_nobody_has_written_there_since() {
    let (sharing, claim) = (
        Sharing::Everything {
            owner: "me".to_owned(),
        },
        claim("www A 192.0.2.1"),
    );
    let absent = Operation::Expect((claim.name.clone(), Type::A), Vec::new());
    let (_, edits) = plan(&Zone::default(), &sharing, &requests(&[claim]));
    assert!(edits[0].operations.contains(&absent));
}

#[test]
fn a_status_from_an_earlier_zone_makes_nothing_ours_on_an_existing_server() {
    let owner = "me".to_owned();
    let claims = [claim("www A 192.0.2.1")];
    let mut requests = requests(&claims);
    requests[0].last_good = Some(claims[0].clone());
    let (placement, edits) = plan(&zone_of(&claims), &Sharing::Everything { owner }, &requests);
    assert_eq!(edits, []);
    let Verdict { served, problem } = &placement.verdicts[0];
    assert_eq!(
        (served, problem.as_ref().unwrap().reason),
        (&None, "Conflict")
    );
}

#[test]
fn the_mark_format_is_fixed() {
    let sharing = Sharing::Everything {
        owner: "me".to_owned(),
    };
    let (_, edits) = plan(
        &Zone::default(),
        &sharing,
        &requests(&[claim("www A 192.0.2.1")]),
    );
    let Operation::Add((name, _), _, mark) = &edits[0].operations[1] else {
        panic!("{edits:?}");
    };
    assert_eq!(
        format!("{name} {}", mark.to_text(Type::TXT)),
        r#"0065a76fcc576138._keelson.example.com. "keelson/1" "me" "www.example.com." "A" "4b8feb9364512928""#
    );
}

proptest! {
    #![proptest_config(testkit::seeded(1024))]

    #[test]
    fn any_history_converges_one_valid_message_at_a_time(history in prop::collection::vec(claims(), 1..4)) {
        let sharing = Sharing::Parts(Vec::new());
        let mut zone = zone_of(&[claim("@ NS seed.org")]);
        let mut served: Vec<Option<Arc<Claim>>> = Vec::new();
        for claims in history {
            let mut requests = requests(&claims);
            for (request, served) in requests.iter_mut().zip(&served) {
                request.last_good.clone_from(served);
            }
            let (placement, edits) = plan(&zone, &sharing, &requests);
            edits.iter().for_each(|edit| apply_strictly(&mut zone, edit));
            prop_assert_eq!(&zone, &placement.zone);

            for (request, verdict) in requests.iter().zip(&placement.verdicts) {
                prop_assert!(verdict.problem.is_some() || verdict.served == request.wanted);
                if let Some(claim) = &verdict.served {
                    prop_assert!([&request.wanted, &request.last_good].contains(&&verdict.served));
                    prop_assert!(zone.get(&claim.name, claim.type_).unwrap().contains(&claim.values[0]));
                    prop_assert!(claim.type_ != Type::DS || zone.get(&claim.name, Type::NS).is_some());
                }
            }
            served = placement.verdicts.into_iter().map(|verdict| verdict.served).collect();
        }
    }

    #[test]
    fn on_a_shared_server_we_come_and_go_without_a_trace(
        theirs in claims(),
        history in prop::collection::vec(claims(), 1..4),
    ) {
        let original = plan(&Zone::default(), &Sharing::Parts(Vec::new()), &requests(&theirs)).0.zone;
        let (mut zone, sharing) = (original.clone(), Sharing::Everything { owner: "me".to_owned() });
        for claims in history.iter().chain([&Vec::new()]) {
            let requests = requests(claims);
            plan(&zone, &sharing, &requests).1.iter().for_each(|edit| apply_strictly(&mut zone, edit));
            prop_assert_eq!(plan(&zone, &sharing, &requests).1, []);
            for ((name, type_), set) in original.sets() {
                prop_assert_eq!(zone.get(name, *type_), Some(set));
            }
        }
        prop_assert_eq!(zone, original);
    }
}
