use serde_json::json;

use super::{NO_RESYNC, grant, service, wait_for_derived, with_tenant};
use crate::fixture::{record, zone};

const ONE: &str = "1.2.0.192.in-addr.arpa";
const TWO: &str = "2.2.0.192.in-addr.arpa";

#[tokio::test]
async fn addresses_get_pointers_once_their_zone_opts_in() {
    let (mut rig, tenant) = with_tenant("pointers", "", NO_RESYNC).await;
    // Without `discover`, annotations mean nothing.
    let annotations = json!({
        "external-dns.kubernetes.io/hostname": "web.example.com",
        "external-dns.kubernetes.io/target": "192.0.2.9",
    });
    rig.apply_value(&service("web", annotations)).await;
    rig.apply_value(&zone("wide", "192.in-addr.arpa")).await;
    rig.add("first", "first", "A", &["192.0.2.1"]).await;
    rig.add("second", "second", "A", &["192.0.2.1", "198.51.100.1"])
        .await;
    rig.add("wild", "*.wild", "A", &["192.0.2.3"]).await;
    let metrics = rig.operator.metrics().await;
    assert_eq!(metrics.sum("keelson_pass_seconds_count", &["\"PTR\""]), 0.0);

    rig.apply_example("bind9-operator/reverse").await;
    wait_for_derived(&rig, &["1.2.0.192.in-addr.arpa. PTR reverse"]).await;
    rig.wait_for_answers(ONE, "PTR", &["first.example.com."])
        .await;

    // The next name takes over an address that the oldest has left.
    rig.add("first", "first", "A", &["192.0.2.2"]).await;
    rig.wait_for_answers(ONE, "PTR", &["second.example.com."])
        .await;
    rig.wait_for_answers(TWO, "PTR", &["first.example.com."])
        .await;

    let mut explicit = record("explicit", "1", "PTR", &["mail.example.net"]);
    explicit["spec"]["zoneRef"]["name"] = json!("reverse");
    rig.apply_value(&explicit).await;
    rig.wait_for_answers(ONE, "PTR", &["mail.example.net."])
        .await;
    rig.delete("DNSRecord", "explicit").await;
    rig.wait_for_answers(ONE, "PTR", &["second.example.com."])
        .await;
    rig.delete("DNSRecord", "second").await;
    rig.wait_for_answers(ONE, "PTR", &[]).await;

    // A tenant of the forward zone needs the reverse zone's consent too, also to hold a name.
    let consent = json!([{"namespaces": [tenant.namespace()]}]);
    grant(&rig, "example", consent.clone()).await;
    explicit["spec"]["zoneRef"]["namespace"] = json!(rig.namespace());
    explicit["spec"]["name"] = json!("2");
    tenant.apply_value(&explicit).await;
    tenant
        .wait_reason("DNSRecord", "explicit", "NotAllowed")
        .await;
    let mut guest = record("guest", "guest", "AAAA", &["2001:db8::1"]);
    guest["spec"]["zoneRef"]["namespace"] = json!(rig.namespace());
    rig.apply_value(&zone("six", "8.b.d.0.1.0.0.2.ip6.arpa"))
        .await;
    rig.wait_ready("DNSZone", "six").await;
    tenant.apply_value(&guest).await;
    tenant.wait_ready("DNSRecord", "guest").await;
    rig.assert_answers(TWO, "PTR", &["first.example.com."])
        .await;
    wait_for_derived(&tenant, &[]).await;
    grant(&rig, "six", consent).await;
    let six = format!("1.{}8.b.d.0.1.0.0.2.ip6.arpa", "0.".repeat(23));
    rig.wait_for_answers(&six, "PTR", &["guest.example.com."])
        .await;

    // A restart keeps the pointers, and opting out meanwhile removes them.
    let before = wait_for_derived(&rig, &["2.2.0.192.in-addr.arpa. PTR reverse"]).await;
    rig.operator.restart().await;
    rig.add("third", "third", "A", &["192.0.2.4"]).await;
    rig.wait_for_answers("4.2.0.192.in-addr.arpa", "PTR", &["third.example.com."])
        .await;
    let after = rig
        .get("DNSRecord", before[0]["metadata"]["name"].as_str().unwrap())
        .await;
    assert_eq!(
        after.unwrap()["metadata"]["uid"],
        before[0]["metadata"]["uid"]
    );
    rig.pause("DNSRecord", "third", true).await;
    rig.operator.kill();
    rig.patch("DNSZone", "example", json!({"spec": {"autoPTR": false}}))
        .await;
    rig.operator.restart().await;
    rig.wait_for_answers(TWO, "PTR", &[]).await;
    wait_for_derived(&tenant, &[]).await;
    // That of a paused record waits.
    wait_for_derived(&rig, &["4.2.0.192.in-addr.arpa. PTR reverse"]).await;
    rig.pause("DNSRecord", "third", false).await;
    wait_for_derived(&rig, &[]).await;
}
