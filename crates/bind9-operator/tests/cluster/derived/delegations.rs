use anyhow::ensure;
use serde_json::json;
use testkit::eventually;

use super::{NO_RESYNC, grant, wait_for_derived, with_tenant};
use crate::fixture::{Rig, delv, dig, ds_of, manifest, wait_for_warning, zone};

/// Waits for delv's verdict on a name in the child zone, trusting only the key of example.com.
async fn wait_for_verdict(rig: &Rig, verdict: &str) {
    let (ds, server) = (ds_of(rig, "example").await, rig.service("dns").await);
    eventually(verdict, async || {
        let printed = delv(server, &ds, "ns1.lab.example.com").await?;
        ensure!(
            printed.contains(verdict) && printed.contains("192.0.2."),
            "{printed}"
        );
        Ok(())
    })
    .await;
}

#[tokio::test]
async fn a_signed_child_is_chained_to_its_parent() {
    let (mut rig, tenant) = with_tenant("delegations", "", NO_RESYNC).await;
    let tenants = json!([{"namespaces": [tenant.namespace()]}]);
    rig.patch("Bind9Cluster", "dns", json!({"spec": {"tenants": tenants}}))
        .await;
    let mut team = zone("team", "team.example.com");
    team["spec"]["clusterRef"]["namespace"] = json!(rig.namespace());
    team["spec"]["dnssec"] = json!({"enabled": true});
    tenant.apply_value(&team).await;
    rig.apply_example("bind9-operator/child-zone").await;

    let lab = [
        "lab.example.com. DS example",
        "lab.example.com. NS example",
        "ns1.lab.example.com. A example",
    ];
    wait_for_derived(&rig, &lab).await;
    wait_for_verdict(&rig, "; fully validated").await;

    // A mistyped name server reaches neither the zone nor its delegation, whose glue still follows.
    let list = async |server: &str| {
        let spec = json!({"nameServers": [server]});
        rig.patch("DNSZone", "lab", json!({"spec": spec})).await;
    };
    list("nss1").await;
    rig.wait_reason("DNSZone", "lab", "TargetMissing").await;
    rig.assert_answers("lab.example.com", "NS", &["ns1.lab.example.com."])
        .await;
    let moved = json!({"spec": {"values": ["192.0.2.54"]}});
    rig.patch("DNSRecord", "lab-ns1", moved).await;
    eventually("the glue to follow", async || {
        let records = wait_for_derived(&rig, &lab).await;
        ensure!(
            records
                .iter()
                .any(|it| it["status"]["served"]["values"] == json!(["192.0.2.54"]))
        );
        Ok(())
    })
    .await;

    list("ns1").await;

    // A tenant's zone needs the parent's consent.
    let ds = ds_of(&tenant, "team").await;
    wait_for_warning(&tenant, "team", "NotAllowed").await;
    wait_for_derived(&tenant, &[]).await;
    // From here on, DS records leave the caches quickly. That of `lab` has had an hour.
    rig.patch("DNSZone", "example", json!({"spec": {"ttl": 1}}))
        .await;
    grant(&rig, "example", tenants).await;
    wait_for_derived(
        &tenant,
        &[
            "team.example.com. DS example",
            "team.example.com. NS example",
        ],
    )
    .await;

    // A delegation that someone wrote is left as it is, and gets no DS record while it leads elsewhere.
    rig.add("team", "team", "NS", &["ns.example.net"]).await;
    let message = wait_for_warning(&tenant, "team", "DelegationMismatch").await;
    assert!(message.contains("ns.example.net."), "{message}");
    wait_for_derived(&tenant, &[]).await;
    let edit_team = async |spec| tenant.patch("DNSZone", "team", json!({"spec": spec})).await;
    edit_team(json!({"nameServers": ["NS.example.net"]})).await;
    wait_for_derived(&tenant, &["team.example.com. DS example"]).await;
    rig.wait_for_answers("team.example.com", "DS", &[&ds]).await;
    edit_team(json!({"dnssec": {"enabled": false}})).await;
    rig.wait_for_answers("team.example.com", "DS", &[]).await;
    edit_team(json!({"dnssec": {"dsWithdrawn": true}})).await;

    // A mistake elsewhere in the spec does not keep the DS record.
    rig.operator.kill();
    rig.patch(
        "DNSZone",
        "lab",
        json!({"spec": {"dnssec": {"enabled": false, "dsWithdrawn": true}, "soa": {"email": "no address"}}}),
    )
    .await;
    rig.operator.restart().await;
    rig.wait_for_answers("lab.example.com", "DS", &[]).await;
    rig.wait_reason("DNSZone", "lab", "Invalid").await;

    // Resolvers may still have the DS record, so the child stays signed although the same edit
    // confirmed its withdrawal. The delegation stays, or the parent would deny that the child exists.
    rig.patch("DNSZone", "lab", json!({"spec": {"soa": null}}))
        .await;
    let message = rig.wait_reason("DNSZone", "lab", "DSMayRemain").await;
    assert!(message.contains("3600 seconds"), "{message}");
    wait_for_derived(&rig, &lab[1..]).await;
    wait_for_verdict(&rig, "; unsigned answer").await;

    // A signed namesake on another cluster gets no DS record while the parent's servers have their own.
    let alone = json!({"secondary": {"replicas": 0}});
    rig.apply_value(&manifest("Bind9Cluster", "other", alone))
        .await;
    let mut namesake = zone("namesake", "lab.example.com");
    namesake["spec"]["clusterRef"]["name"] = json!("other");
    namesake["spec"]["dnssec"] = json!({"enabled": true});
    rig.apply_value(&namesake).await;
    let ds = ds_of(&rig, "namesake").await;
    let message = wait_for_warning(&rig, "namesake", "Conflict").await;
    assert!(message.contains("/lab,"), "{message}");
    wait_for_derived(&rig, &lab[1..]).await;
    rig.delete("DNSZone", "lab").await;
    let service = rig.service("dns").await;
    let wait_for_ds = async |expected: &[&str]| {
        eventually("the namesake's DS record", async || {
            let found = dig(service, "lab.example.com", "DS").await?;
            ensure!(found == expected, "{found:?}");
            Ok(())
        })
        .await;
    };
    wait_for_ds(&[&ds]).await;
    rig.delete("DNSZone", "namesake").await;
    wait_for_ds(&[]).await;

    // The tenant's DS record has run out by now. Only the lack of a secondary keeps its zone signed.
    tenant.wait_reason("DNSZone", "team", "StillSigned").await;
}
