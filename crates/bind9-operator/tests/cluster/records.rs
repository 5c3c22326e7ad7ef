//! DNSRecords and DNSZones on a cluster.

use serde_json::{Value, json};
use testkit::{bench::create_all, condition, eventually};

use crate::{
    fixture::{Rig, dig, dig_with, manifest, record, serial, zone},
    prober::Prober,
};

const DIGEST: &str = "2BB183AF5F22588179A53B0A98631FAD1A292118B1E2F3A4C5D6E7F8091A2B3C";

#[tokio::test]
async fn the_examples_and_every_type_are_served_whatever_the_order() {
    let mut rig = Rig::empty("types").await;
    let (ds, sshfp, tlsa) = (
        format!("1 13 2 {DIGEST}"),
        format!("4 2 {DIGEST}"),
        format!("3 1 1 {DIGEST}"),
    );
    let (long, split) = (
        "x".repeat(300),
        format!("\"{}\" \"{}\"", "x".repeat(255), "x".repeat(45)),
    );
    let rows = [
        ("WWW2.Example.COM.", "www2", "a", "192.0.2.7", "192.0.2.7"),
        (
            "bücher",
            "xn--bcher-kva",
            "CNAME",
            "Shop.example.org",
            "shop.example.org.",
        ),
        ("long", "long", "TXT", &long, &split),
        ("two", "two", "TXT", r#""a b" "c\"d""#, r#""a b" "c\"d""#),
        ("ptr", "ptr", "PTR", "www", "www.example.com."),
        (
            "caa",
            "caa",
            "CAA",
            r#"0 issue "ca.example; x=1""#,
            r#"0 issue "ca.example; x=1""#,
        ),
        (
            "web",
            "web",
            "HTTPS",
            "1 . port=8443 alpn=h2,h3",
            r#"1 . alpn="h2,h3" port=8443"#,
        ),
        (
            "_svc",
            "_svc",
            "SVCB",
            "1 www ipv4hint=192.0.2.1",
            "1 www.example.com. ipv4hint=192.0.2.1",
        ),
        (
            "_443._tcp",
            "_443._tcp",
            "TLSA",
            &tlsa.to_lowercase(),
            &tlsa,
        ),
        ("ssh", "ssh", "SSHFP", &sshfp, &sshfp),
        (
            "sip",
            "sip",
            "NAPTR",
            r#"1 2 "u" "sip" "!^(.*)$!\\1!" ."#,
            r#"1 2 "u" "sip" "!^(.*)$!\\1!" ."#,
        ),
        (
            "uri",
            "uri",
            "URI",
            "1 2 https://example.com/",
            r#"1 2 "https://example.com/""#,
        ),
        ("sub", "sub", "DS", &ds, &ds),
    ];
    for (number, (name, _, type_, value, _)) in rows.iter().enumerate() {
        rig.apply_value(&record(&format!("r{number}"), name, type_, &[value]))
            .await;
    }
    rig.wait_reason("DNSRecord", "r0", "ZoneNotFound").await;
    rig.apply_value(&record("delegation", "sub", "NS", &["ns.sub.example.com"]))
        .await;
    rig.apply_value(&record("glue", "ns.sub", "A", &["192.0.2.99"]))
        .await;
    let mut reverse = record("reverse", "1", "PTR", &["www.example.com"]);
    reverse["spec"]["zoneRef"]["name"] = json!("reverse");
    rig.apply_value(&reverse).await;
    rig.apply_value(&zone("reverse", "2.0.192.IN-ADDR.ARPA."))
        .await;
    rig.apply_example("bind9-operator").await;

    rig.settle().await;
    for object in rig.list("DNSRecord", "").await {
        rig.wait_ready("DNSRecord", object["metadata"]["name"].as_str().unwrap())
            .await;
    }
    for (_, name, type_, _, expected) in rows {
        rig.assert_answers(&format!("{name}.example.com"), type_, &[expected])
            .await;
    }
    rig.assert_answers("www.example.com", "A", &["192.0.2.1", "192.0.2.2"])
        .await;
    rig.assert_answers("www.example.com", "AAAA", &["2001:db8::1"])
        .await;
    rig.assert_answers("example.com", "MX", &["10 mail.example.com."])
        .await;
    rig.assert_answers("example.com", "NS", &["ns1.example.com."])
        .await;
    rig.assert_answers("any.apps.example.com", "CNAME", &["www.example.com."])
        .await;
    rig.assert_answers(
        "_submission._tcp.example.com",
        "SRV",
        &["0 1 587 mail.example.com."],
    )
    .await;
    rig.assert_answers("1.2.0.192.in-addr.arpa", "PTR", &["www.example.com."])
        .await;
    let service = rig.service("dns").await;
    let referral = dig_with(service, &["+norecurse", "x.sub.example.com"])
        .await
        .unwrap();
    assert!(
        referral.contains("ns.sub.example.com.\t3600\tIN\tA\t192.0.2.99"),
        "{referral}"
    );
    let soa = dig(service, "example.com", "SOA").await.unwrap();
    assert!(
        soa[0].starts_with("ns1.example.com. dns.example.com. "),
        "{soa:?}"
    );

    rig.wait_for("DNSZone", "example", |zone| zone["status"]["records"] == 23)
        .await;
    rig.wait_ready("DNSZone", "reverse").await;
    rig.wait_for("DNSZone", "reverse", |zone| zone["status"]["records"] == 1)
        .await;
    let before = serial(service, "example.com").await;
    rig.operator.assert_restart_writes_nothing().await;
    rig.add("www", "www", "A", &["192.0.2.2", "192.0.2.1"])
        .await;
    rig.patch("DNSRecord", "www", json!({"spec": {"ttl": 300}}))
        .await;
    rig.wait_ready("DNSRecord", "www").await;
    rig.add("mx", "Example.com", "MX", &["10 MAIL"]).await;
    // Two for the TTL there and back; none for the restart, the new order or the new spelling.
    assert_eq!(
        serial(rig.pod("primary").await.address, "example.com").await,
        before + 2
    );
}

#[tokio::test]
async fn what_bind_would_drop_or_refuse_fails_alone_and_says_why() {
    let rig = Rig::serving("faults", 1).await;
    let unknown_type = rig.try_apply_value(&record("x", "x", "AAA", &["1"])).await;
    assert!(
        unknown_type
            .unwrap_err()
            .to_string()
            .contains("Unsupported value")
    );
    let hundred: Vec<_> = (0..101).map(|host| format!("192.0.2.{host}")).collect();
    let hundred: Vec<_> = hundred.iter().map(String::as_str).collect();
    assert!(
        rig.try_apply_value(&record("x", "x", "A", &hundred))
            .await
            .is_err()
    );

    rig.add("alias", "alias", "CNAME", &["a.org"]).await;
    rig.add("data", "data", "TXT", &["x"]).await;
    rig.add("full", "full", "A", &hundred[..100]).await;
    rig.add("cut", "cut", "NS", &["ns.other.org"]).await;
    let ds = format!("1 13 2 {DIGEST}");
    let faults = [
        (
            "a_b",
            "A",
            "192.0.2.1",
            "Invalid",
            "spec.name: a_b.example.com. is not a host name",
        ),
        ("@", "CNAME", "a.org", "Invalid", "cannot be a CNAME"),
        ("*", "NS", "ns.a.org", "Invalid", "wildcard"),
        ("x.org.", "A", "192.0.2.1", "Invalid", "outside the zone"),
        ("v", "A", "192.0.2", "Invalid", "spec.values[0]"),
        ("alias", "CNAME", "b.org", "Conflict", "/alias"),
        ("alias", "A", "192.0.2.1", "Conflict", "/alias"),
        ("data", "CNAME", "b.org", "Conflict", "/data"),
        ("child", "DS", &ds, "DelegationMissing", "add an NS record"),
        (
            "@",
            "MX",
            "1 nowhere",
            "TargetMissing",
            "nowhere.example.com.",
        ),
        (
            "@",
            "NS",
            "nowhere",
            "TargetMissing",
            "nowhere.example.com.",
        ),
        ("full", "A", hundred[100], "TooLarge", "100 values"),
        ("x.cut", "TXT", "x", "Delegated", "cut.example.com."),
        // Only BIND itself knows that this expression is broken.
        (
            "n",
            "NAPTR",
            r#"1 1 u sip "!(!x!" ."#,
            "Refused",
            "n.example.com. NAPTR",
        ),
    ];
    let mut all: Vec<_> = faults
        .iter()
        .enumerate()
        .map(|(number, (name, type_, value, ..))| {
            record(&format!("z{number}"), name, type_, &[value])
        })
        .collect();
    all.push(record("good", "good", "A", &["192.0.2.9"]));
    all.push(record("mx-to-alias", "m", "MX", &["1 alias"]));
    create_all(&rig, &all).await;
    for (number, (.., reason, hint)) in faults.iter().enumerate() {
        let message = rig
            .wait_reason("DNSRecord", &format!("z{number}"), reason)
            .await;
        assert!(message.contains(hint), "{message}");
    }
    rig.wait_ready("DNSRecord", "good").await;
    rig.wait_ready("DNSRecord", "mx-to-alias").await;
    rig.assert_answers("good.example.com", "A", &["192.0.2.9"])
        .await;
    rig.assert_answers("alias.example.com", "CNAME", &["a.org."])
        .await;
    let zone = rig
        .wait_for("DNSZone", "example", |zone| {
            zone["status"]["failingRecords"] == faults.len()
        })
        .await;
    assert_eq!(condition(&zone, "Ready")["status"], "True");

    // What waited for something else follows by itself.
    rig.add("nowhere", "nowhere", "A", &["192.0.2.8"]).await;
    rig.delete("DNSRecord", "data").await;
    for object in ["z7", "z9", "z10"] {
        rig.wait_ready("DNSRecord", object).await;
    }
    rig.assert_answers("example.com", "NS", &["nowhere.example.com."])
        .await;
    // Deleting needed glue takes the name server with it, and the zone keeps one.
    rig.delete("DNSRecord", "nowhere").await;
    let service = format!("dns.{}.svc.cluster.local.", rig.namespace());
    rig.wait_for_answers("example.com", "NS", &[&service]).await;
    rig.assert_answers("nowhere.example.com", "A", &[]).await;
    rig.assert_answers("example.com", "MX", &["1 nowhere.example.com."])
        .await;
    rig.delete("DNSRecord", "z0").await;
    rig.wait_gone("DNSRecord", "z0").await;
}

#[tokio::test]
async fn edits_take_one_message_and_bad_ones_leave_the_last_good_state() {
    let mut rig = Rig::serving("edits", 1).await;
    let (service, primary) = (rig.service("dns").await, rig.pod("primary").await.address);
    rig.add("www", "www", "A", &["192.0.2.1"]).await;
    rig.add("other", "other", "A", &["192.0.2.2"]).await;
    let prober = Prober::start(service, "www.example.com.", &["192.0.2.1", "192.0.2.2"]);
    let before = serial(primary, "example.com").await;
    for _ in 0..3 {
        rig.add("www", "www", "CNAME", &["other"]).await;
        rig.assert_answers("www.example.com", "CNAME", &["other.example.com."])
            .await;
        rig.add("www", "www", "A", &["192.0.2.1"]).await;
    }
    assert_eq!(serial(primary, "example.com").await, before + 6);

    rig.apply_value(&record("www", "w_w", "A", &["192.0.2.3"]))
        .await;
    rig.wait_reason("DNSRecord", "www", "Invalid").await;
    rig.operator.restart().await;
    rig.patch(
        "DNSRecord",
        "www",
        json!({"spec": {"name": "www", "zoneRef": {"name": "typo"}}}),
    )
    .await;
    rig.wait_reason("DNSRecord", "www", "ZoneNotFound").await;
    rig.patch(
        "DNSZone",
        "example",
        json!({"spec": {"soa": {"email": "a b@"}}}),
    )
    .await;
    assert!(
        rig.wait_reason("DNSZone", "example", "Invalid")
            .await
            .contains("spec.soa.email")
    );
    rig.patch(
        "DNSZone",
        "example",
        json!({"spec": {"soa": {"email": "first.last@example.org"}, "ttl": 77}}),
    )
    .await;
    rig.wait_ready("DNSZone", "example").await;
    let soa = dig_with(service, &["+noall", "+answer", "example.com", "SOA"])
        .await
        .unwrap();
    assert!(
        soa.contains("\t77\t") && soa.contains(r"first\.last.example.org."),
        "{soa}"
    );
    prober.assert_all_answered();

    let paused = |value: Value| json!({"metadata": {"annotations": {"keelson.dev/paused": value}}});
    rig.patch("DNSRecord", "other", paused(json!("true"))).await;
    rig.patch(
        "DNSRecord",
        "other",
        json!({"spec": {"values": ["192.0.2.4"]}}),
    )
    .await;
    rig.wait_for("DNSRecord", "other", |it| {
        condition(it, "Paused")["status"] == "True"
    })
    .await;
    rig.assert_answers("other.example.com", "A", &["192.0.2.2"])
        .await;
    rig.patch("DNSRecord", "other", paused(Value::Null)).await;
    rig.wait_ready("DNSRecord", "other").await;
    rig.assert_answers("other.example.com", "A", &["192.0.2.4"])
        .await;

    rig.add("one", "@", "TXT", &["one"]).await;
    let mut two = record("two", "@", "TXT", &["two"]);
    two["spec"]["ttl"] = json!(5);
    rig.apply_value(&two).await;
    rig.wait_ready("DNSRecord", "two").await;
    let both = dig_with(service, &["+noall", "+answer", "example.com", "TXT"])
        .await
        .unwrap();
    assert_eq!(both.matches("\t5\tIN\tTXT").count(), 2, "{both}");
    rig.delete("DNSRecord", "two").await;
    rig.wait_for_answers("example.com", "TXT", &["\"one\""])
        .await;

    for servers in [["a.org.", "b.org."], ["c.org.", "d.org."]] {
        rig.patch(
            "DNSZone",
            "example",
            json!({"spec": {"nameServers": servers}}),
        )
        .await;
        rig.wait_for_answers("example.com", "NS", &servers).await;
    }
}

#[tokio::test]
async fn zones_come_and_go_without_a_restart_and_the_older_object_wins() {
    let mut rig = Rig::serving("zones", 1).await;
    let pods = rig.pods(None).await;
    rig.add("www", "www", "A", &["192.0.2.1"]).await;
    rig.apply_value(&zone("a-twin", "Example.COM.")).await;
    let spec =
        json!({"zoneRef": {"name": "a-twin"}, "name": "www", "type": "A", "values": ["192.0.2.2"]});
    rig.apply_value(&manifest("DNSRecord", "twin", spec)).await;
    assert!(
        rig.wait_reason("DNSZone", "a-twin", "Conflict")
            .await
            .contains("/example")
    );
    rig.wait_reason("DNSRecord", "twin", "ZoneNotReady").await;
    rig.assert_answers("www.example.com", "A", &["192.0.2.1"])
        .await;
    assert!(
        rig.try_apply_value(&zone("example", "example.org"))
            .await
            .is_err()
    );

    rig.delete("DNSZone", "example").await;
    rig.wait_ready("DNSRecord", "twin").await;
    rig.assert_answers("www.example.com", "A", &["192.0.2.2"])
        .await;
    rig.wait_reason("DNSRecord", "www", "ZoneNotFound").await;

    for (object, name) in [
        ("classless", "0/26.2.0.192.in-addr.arpa"),
        ("books", "bücher.example"),
    ] {
        rig.apply_value(&zone(object, name)).await;
        rig.wait_ready("DNSZone", object).await;
    }
    rig.delete("DNSZone", "classless").await;
    rig.wait_for_answers("0/26.2.0.192.in-addr.arpa", "SOA", &[])
        .await;
    rig.operator.kill();
    rig.delete("DNSZone", "a-twin").await;
    // Its successor serves nothing, so the record's Ready from before must not stand.
    let server = json!({"address": "127.0.0.1:1", "secretRef": {"name": "absent"}});
    let spec = json!({"zoneName": "example.com", "server": server});
    rig.apply_value(&manifest("DNSZone", "a-twin", spec)).await;
    rig.operator.restart().await;
    rig.wait_reason("DNSRecord", "twin", "ZoneNotReady").await;
    rig.wait_for_answers("example.com", "SOA", &[]).await;
    serial(rig.service("dns").await, "xn--bcher-kva.example").await;
    assert_eq!(rig.pods(None).await, pods);
}

#[tokio::test]
async fn a_zone_of_many_messages_costs_one_write_for_each_record() {
    const COUNT: usize = 300;
    let mut rig = Rig::serving("burst", 1).await;
    let (text, primary) = ("x".repeat(600), rig.pod("primary").await.address);
    let all: Vec<_> = (0..COUNT)
        .map(|n| record(&format!("r{n}"), &format!("r{n}"), "TXT", &[&text]))
        .collect();
    let before = serial(primary, "example.com").await;
    rig.operator.kill();
    create_all(&rig, &all).await;
    rig.operator.reset();
    rig.operator.restart().await;

    rig.wait_for("DNSZone", "example", |zone| {
        zone["status"]["records"] == COUNT
    })
    .await;
    eventually("every record", async || {
        let records = rig.list("DNSRecord", "").await;
        anyhow::ensure!(
            records
                .iter()
                .all(|it| condition(it, "Ready")["status"] == "True")
        );
        Ok(())
    })
    .await;
    let writes = rig.operator.writes();
    assert!(writes.len() <= COUNT * 11 / 10, "{} writes", writes.len());
    // 190 KB of records fill three messages.
    assert_eq!(serial(primary, "example.com").await, before + 3);
    rig.operator.assert_restart_writes_nothing().await;
    assert_eq!(serial(primary, "example.com").await, before + 3);
}
