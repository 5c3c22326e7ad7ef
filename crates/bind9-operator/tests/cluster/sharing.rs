//! Other writers, outside secondaries, tenants and signing, on our own clusters.

use anyhow::ensure;
use bind9_operator::{
    client::Dns,
    named::{Purpose, SigningKey},
};
use serde_json::json;
use testkit::{Sandbox, eventually};

use crate::{
    fixture::{
        BINARY, Rig, delv, dig, dig_with, ds_of, example, manifest, nsupdate, record, serial,
        temporary_file, zone,
    },
    named::{Named, example_key, free_node_address},
};

#[tokio::test]
async fn other_writers_records_outlive_the_primary_and_outside_secondaries_follow() {
    let rig = Rig::serving("writers", 1).await;
    let pods = rig.pods(None).await;
    rig.add("ours", "_acme-challenge.www", "TXT", &["ours"])
        .await;
    let address = free_node_address();
    rig.apply(&example("other-writers/zone.yaml").replace("192.0.2.54", &address.to_string()))
        .await;
    rig.wait_ready("DNSZone", "example").await;
    assert_eq!(rig.pods(None).await, pods);

    let (primary, acme) = (rig.service("dns-primary").await, example_key("acme"));
    let config = format!(
        "{} zone example.com {{ type secondary; primaries {{ {} key provider; }};
            allow-notify {{ key provider; }}; try-tcp-refresh no; }};",
        example_key("provider"),
        primary.ip(),
    );
    let provider = Named::start_at(address, &config, "").await;
    let provider_has = async |name: &str, value: &str| {
        eventually("the outside secondary", async || {
            ensure!(
                dig(provider.address, name, "TXT").await? == [value],
                "{}",
                provider.log()
            );
            Ok(())
        })
        .await;
    };
    provider_has("_acme-challenge.www.example.com", "\"ours\"").await;
    let transfer = dig_with(
        primary,
        &[
            "-k",
            temporary_file(&acme).path().to_str().unwrap(),
            "example.com",
            "AXFR",
        ],
    )
    .await;
    assert!(transfer.unwrap().contains("Transfer failed"));

    const CHALLENGE: &str = "_acme-challenge.example.com";
    nsupdate(
        primary,
        Some(&acme),
        &format!("add {CHALLENGE} 60 TXT token"),
    )
    .await
    .unwrap();
    for beyond in [
        "add x.example.com 60 TXT x".to_owned(),
        format!("add {CHALLENGE} 60 MX 1 a.org"),
    ] {
        assert!(nsupdate(primary, Some(&acme), &beyond).await.is_err());
    }
    rig.wait_for_answers(CHALLENGE, "TXT", &["\"token\""]).await;
    provider_has(CHALLENGE, "\"token\"").await;
    rig.apply_value(&record("clash", CHALLENGE, "TXT", &["mine"]))
        .await;
    rig.wait_reason("DNSRecord", "clash", "Conflict").await;

    // Another zone cannot take the key's name, and a changed Secret takes effect.
    let twin = json!({"name": "acme", "algorithm": "hmac-sha256", "secret": "b3RoZXI="});
    rig.apply_value(&json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "twin"}, "stringData": twin})).await;
    let mut other = zone("other", "other.test");
    other["spec"]["transfers"] = json!([{"secretRef": {"name": "twin"}}]);
    rig.apply_value(&other).await;
    rig.wait_reason("DNSZone", "other", "Conflict").await;
    rig.patch("Secret", "twin", json!({"stringData": {"name": "twin"}}))
        .await;
    rig.wait_ready("DNSZone", "other").await;
    let twin = dig_with(
        primary,
        &["-y", "hmac-sha256:twin:b3RoZXI=", "other.test", "AXFR"],
    )
    .await;
    assert!(twin.unwrap().contains("XFR size"));

    // A missing Secret is reported, and takes nothing away.
    rig.delete("Secret", "acme").await;
    rig.wait_reason("DNSZone", "example", "SecretNotFound")
        .await;
    rig.replace("primary").await;
    rig.delete("DNSRecord", "ours").await;
    rig.wait_for_answers("_acme-challenge.www.example.com", "TXT", &[])
        .await;
    rig.assert_answers(CHALLENGE, "TXT", &["\"token\""]).await;

    // Without a leaving primary to copy from, a secondary has them.
    let old = rig.pod("primary").await;
    rig.kubectl(&["delete", "pod", &old.name, "--force", "--grace-period=0"])
        .await
        .unwrap();
    rig.add("new", "new", "TXT", &["new"]).await;
    rig.assert_answers(CHALLENGE, "TXT", &["\"token\""]).await;
    provider_has("new.example.com", "\"new\"").await;
    eventually("an update", async || {
        nsupdate(primary, Some(&acme), &format!("del {CHALLENGE} TXT")).await
    })
    .await;
    rig.wait_ready("DNSRecord", "clash").await;

    let secret = acme.split('"').nth(1).unwrap();
    let visible = rig
        .kubectl(&["get", "keelson,events,pods,configmaps", "-o", "json"])
        .await
        .unwrap();
    assert!(!visible.contains(secret) && !rig.operator.log().contains(secret));
}

#[tokio::test]
async fn tenants_get_what_they_are_granted_and_lose_it_with_the_grant() {
    let (sandbox, shop) = (Sandbox::new("owner").await, Sandbox::new("shop").await);
    let namespaces = format!(
        "watchNamespaces={{{},{}}}",
        sandbox.namespace(),
        shop.namespace()
    );
    let operator = sandbox
        .chart(BINARY)
        .set(&namespaces)
        .launch()
        .await
        .start()
        .await;
    let rig = Rig { operator, sandbox };
    rig.serve(json!({"secondary": {"replicas": 1}})).await;
    let theirs = |name| json!({"name": name, "namespace": rig.namespace()});
    let records = [
        ("in", "www.shop", "A"),
        ("name", "www", "A"),
        ("type", "shop", "TXT"),
    ];
    for (object, name, type_) in records {
        let spec = json!({"zoneRef": theirs("example"), "name": name, "type": type_, "values": ["192.0.2.1"]});
        shop.apply_value(&manifest("DNSRecord", object, spec)).await;
        shop.wait_reason("DNSRecord", object, "NotAllowed").await;
    }
    for (object, name) in [("in", "shop.example.net"), ("out", "shop.example.org")] {
        shop.apply_value(&manifest(
            "DNSZone",
            object,
            json!({"zoneName": name, "clusterRef": theirs("dns")}),
        ))
        .await;
        shop.wait_reason("DNSZone", object, "NotAllowed").await;
    }

    rig.apply(&example("tenants/consent.yaml").replace(
        "namespaces: [shop]",
        &format!("namespaces: [{}]", shop.namespace()),
    ))
    .await;
    shop.wait_ready("DNSRecord", "in").await;
    shop.wait_ready("DNSZone", "in").await;
    rig.assert_answers("www.shop.example.com", "A", &["192.0.2.1"])
        .await;
    rig.assert_answers("www.example.com", "A", &[]).await;
    rig.assert_answers("shop.example.com", "TXT", &[]).await;
    rig.assert_answers("shop.example.org", "SOA", &[]).await;
    serial(rig.service("dns").await, "shop.example.net").await;

    rig.patch("DNSZone", "example", json!({"spec": {"tenants": null}}))
        .await;
    rig.patch("Bind9Cluster", "dns", json!({"spec": {"tenants": null}}))
        .await;
    rig.wait_for_answers("www.shop.example.com", "A", &[]).await;
    rig.wait_for_answers("shop.example.net", "SOA", &[]).await;
    shop.wait_reason("DNSRecord", "in", "NotAllowed").await;
}

/// Validates an answer and a denial from every pod, trusting only `ds`.
async fn assert_validates(rig: &Rig, ds: &str) {
    for pod in rig.pods(None).await {
        for name in ["www.example.com", "absent.example.com"] {
            let printed = delv(pod.address, ds, name).await.unwrap();
            assert!(
                printed.contains("fully validated"),
                "{name} on {}: {printed}",
                pod.name
            );
        }
    }
}

#[tokio::test]
async fn a_signed_zone_keeps_its_key_through_everything_until_its_ds_is_withdrawn() {
    let mut rig = Rig::serving("dnssec", 1).await;
    rig.add("www", "www", "A", &["192.0.2.1"]).await;
    rig.apply_example("bind9-operator/dnssec").await;
    let ds = ds_of(&rig, "example").await;
    assert_validates(&rig, &ds).await;
    rig.add("www", "www", "A", &["192.0.2.2"]).await;
    assert_validates(&rig, &ds).await;
    let metrics = rig.operator.metrics().await;
    rig.chart(BINARY).assert_monitors_only(&metrics).await;
    let expiry = metrics.sum("keelson_dnssec_signature_expiry_seconds", &["example.com"]);
    assert!(expiry > k8s_openapi::jiff::Timestamp::now().as_second() as f64 + 86_400.0);

    // The limit on a transfer counts the NS and the A record, and not what signing adds.
    let (primary, keyring) = (rig.pod("primary").await.address, rig.keyring().await);
    let name: dns_name::DnsName = "example.com".parse().unwrap();
    for (most, fits) in [(1, false), (2, true)] {
        let mut dns = Dns::new(primary.to_string(), keyring.key(Purpose::Update));
        dns.most_records = Some(most);
        assert_eq!(dns.transfer(&(&name).into()).await.is_ok(), fits);
    }

    // Another key in the Secret is reported and not used. Deleting it brings the right one back.
    let other = SigningKey::generate(&"example.com".parse().unwrap()).unwrap();
    let [private, public] = other.halves();
    rig.operator.kill();
    rig.delete("Secret", "dnssec-example.com").await;
    rig.apply_value(&json!({
        "apiVersion": "v1", "kind": "Secret", "metadata": {"name": "dnssec-example.com"},
        "stringData": {"privateKey": private, "publicKey": public},
    }))
    .await;
    rig.operator.restart().await;
    rig.wait_reason("DNSZone", "example", "SigningKeyChanged")
        .await;
    assert_validates(&rig, &ds).await;
    rig.delete("Secret", "dnssec-example.com").await;
    rig.wait_for("Secret", "dnssec-example.com", |_| true).await;
    rig.wait_ready("DNSZone", "example").await;
    rig.replace("primary").await;
    rig.add("www", "www", "A", &["192.0.2.3"]).await;
    assert_validates(&rig, &ds).await;

    rig.delete("DNSZone", "example").await;
    rig.wait_for_answers("example.com", "SOA", &[]).await;
    rig.wait_reason("DNSRecord", "www", "ZoneNotFound").await;
    // Written again without `dnssec`, as by someone who forgot.
    rig.apply_value(&zone("example", "example.com")).await;
    assert_eq!(ds_of(&rig, "example").await, ds);
    rig.wait_reason("DNSZone", "example", "DSMayRemain").await;
    assert_validates(&rig, &ds).await;
    rig.wait_for_servers().await;
    rig.wait_ready("DNSRecord", "www").await;
    rig.operator.assert_restart_writes_nothing().await;

    let mut both = zone("both", "both.test");
    both["spec"]["dnssec"] = json!({"enabled": true, "dsWithdrawn": true});
    assert!(rig.try_apply_value(&both).await.is_err());
    rig.patch(
        "DNSZone",
        "example",
        json!({"spec": {"dnssec": {"enabled": false, "dsWithdrawn": true}}}),
    )
    .await;
    assert!(rig.wait_ready("DNSZone", "example").await["status"]["dsRecords"].is_null());
    rig.wait_for_answers("example.com", "DNSKEY", &[]).await;
    rig.assert_answers("www.example.com", "A", &["192.0.2.3"])
        .await;
    assert!(rig.get("Secret", "dnssec-example.com").await.is_some());
}

#[tokio::test]
async fn the_only_copy_of_other_writers_records_is_not_deleted_to_unsign_it() {
    const CHALLENGE: &str = "_acme-challenge.example.com";
    let rig = Rig::empty("only-copy").await;
    rig.apply(&example("other-writers/zone.yaml").replace("[192.0.2.54]", "[]"))
        .await;
    let edit = async |kind, name, spec| rig.patch(kind, name, json!({"spec": spec})).await;
    edit("DNSZone", "example", json!({"dnssec": {"enabled": true}})).await;
    let alone = json!({"primary": {"storage": {"size": "1Gi"}}, "secondary": {"replicas": 0}});
    rig.apply_value(&manifest("Bind9Cluster", "dns", alone))
        .await;
    ds_of(&rig, "example").await;
    rig.settle().await;
    let (primary, update) = (
        rig.pod("primary").await,
        format!("add {CHALLENGE} 60 TXT token"),
    );
    nsupdate(primary.address, Some(&example_key("acme")), &update)
        .await
        .unwrap();

    let withdrawn = json!({"dnssec": {"enabled": false, "dsWithdrawn": true}});
    edit("DNSZone", "example", withdrawn).await;
    rig.wait_reason("DNSZone", "example", "StillSigned").await;
    let primary = rig.replace("primary").await;
    rig.add("www", "www", "A", &["192.0.2.1"]).await;
    assert_eq!(
        dig(primary.address, "example.com", "DNSKEY")
            .await
            .unwrap()
            .len(),
        1
    );

    edit("Bind9Cluster", "dns", json!({"secondary": {"replicas": 1}})).await;
    rig.wait_ready("DNSZone", "example").await;
    rig.wait_for_answers("example.com", "DNSKEY", &[]).await;
    rig.wait_for_answers(CHALLENGE, "TXT", &["\"token\""]).await;
}
