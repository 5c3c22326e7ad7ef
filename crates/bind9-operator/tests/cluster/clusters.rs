//! Bind9Clusters and their instances.

use std::collections::HashSet;

use anyhow::ensure;
use serde_json::{Value, json};
use testkit::{condition, eventually, node_ip};

use crate::{
    fixture::{
        Rig, dig, dig_with, example, manifest, nsupdate, temporary_file, wait_for_warning, zone,
    },
    named::{Named, example_key, free_node_address},
    prober::Prober,
};

fn counts(cluster: &Value, count: usize) -> bool {
    cluster["status"]["instanceCount"] == count && cluster["status"]["readyInstances"] == count
}

#[tokio::test]
async fn it_scales_repairs_its_children_and_cleans_up_and_no_query_is_lost() {
    let rig = Rig::serving("scale", 0).await;
    rig.add("www", "www", "A", &["192.0.2.1"]).await;
    let service = rig.service("dns").await;
    let prober = Prober::start(service, "www.example.com.", &["192.0.2.1"]);

    // Services that the API server refuses hold up neither the instances nor the change of selector.
    let refused = json!({"annotations": {"not a key": ""}});
    let spec =
        json!({"secondary": {"replicas": 2}, "service": refused, "primary": {"service": refused}});
    rig.patch("Bind9Cluster", "dns", json!({"spec": spec}))
        .await;
    let spec = json!({"clusterRef": {"name": "dns"}});
    rig.apply_value(&manifest("Bind9Instance", "extra", spec))
        .await;
    let spec = json!({"clusterRef": {"name": "dns"}, "role": "primary"});
    rig.apply_value(&manifest("Bind9Instance", "rival", spec))
        .await;
    let cluster = rig
        .wait_for("Bind9Cluster", "dns", |it| counts(it, 4))
        .await;
    assert_eq!(
        cluster["status"]["instances"],
        json!(["dns-primary", "dns-secondary-0", "dns-secondary-1", "extra"])
    );
    rig.wait_reason("Bind9Instance", "rival", "Invalid").await;
    rig.assert_answers("www.example.com", "A", &["192.0.2.1"])
        .await;
    rig.wait_until_secondaries_take_queries().await;
    rig.wait_reason("Bind9Cluster", "dns", "Rejected").await;
    let spec = json!({"service": null, "primary": null});
    rig.patch("Bind9Cluster", "dns", json!({"spec": spec}))
        .await;
    rig.wait_for_servers().await;

    let pods = rig.pods(None).await;
    for (kind, name, edit, field) in [
        (
            "ConfigMap",
            "dns-config",
            json!({"data": {"secondary.conf": "broken"}}),
            "/data",
        ),
        (
            "Service",
            "dns",
            json!({"spec": {"sessionAffinity": "ClientIP"}}),
            "/spec/sessionAffinity",
        ),
        (
            "PodDisruptionBudget",
            "dns",
            json!({"spec": {"maxUnavailable": 3}}),
            "/spec",
        ),
        (
            "Secret",
            "dns-keys",
            json!({"data": {"signing": "eA=="}}),
            "/data",
        ),
    ] {
        let before = rig.get(kind, name).await.unwrap();
        rig.patch(kind, name, edit).await;
        rig.wait_for(kind, name, |it| it.pointer(field) == before.pointer(field))
            .await;
    }
    assert_eq!(rig.pods(None).await, pods);
    rig.patch(
        "Bind9Instance",
        "dns-secondary-0",
        json!({"spec": {"image": "localhost/absent:1"}}),
    )
    .await;
    rig.wait_for("Bind9Instance", "dns-secondary-0", |it| {
        it["spec"]["image"].is_null()
    })
    .await;
    for (kind, name) in [
        ("Bind9Instance", "dns-secondary-1"),
        ("Deployment", "extra"),
        ("ConfigMap", "dns-config"),
        ("PodDisruptionBudget", "dns"),
        ("Service", "dns-primary"),
        ("Secret", "dns-keys"),
    ] {
        let before = rig.get(kind, name).await.unwrap();
        rig.delete(kind, name).await;
        let after = rig
            .wait_for(kind, name, |it| {
                it["metadata"]["uid"] != before["metadata"]["uid"]
            })
            .await;
        assert_eq!(after["spec"]["clusterIP"], before["spec"]["clusterIP"]);
    }
    rig.add("after", "after", "A", &["192.0.2.2"]).await;
    // Two pods are being replaced meanwhile, and one of them may join at this very moment.
    rig.wait_for_answers("after.example.com", "A", &["192.0.2.2"])
        .await;

    rig.delete("Bind9Instance", "extra").await;
    rig.patch(
        "Bind9Cluster",
        "dns",
        json!({"spec": {"secondary": {"replicas": 0}}}),
    )
    .await;
    rig.wait_for("Bind9Cluster", "dns", |it| counts(it, 1))
        .await;
    wait_for_pod_count(&rig, 1).await;
    prober.assert_all_answered();

    rig.delete("Bind9Cluster", "dns").await;
    rig.wait_reason("DNSZone", "example", "ClusterNotFound")
        .await;
    rig.wait_reason("DNSRecord", "www", "ZoneNotReady").await;
    eventually("the children to go", async || {
        for kind in [
            "Bind9Instance",
            "Deployment",
            "Service",
            "Secret",
            "ConfigMap",
            "PodDisruptionBudget",
        ] {
            ensure!(
                rig.list(kind, "bind9.keelson.dev/cluster").await.is_empty(),
                "a {kind} is left"
            );
        }
        Ok(())
    })
    .await;
}

async fn wait_for_pod_count(rig: &Rig, count: usize) {
    eventually("old pods to end", async || {
        ensure!(rig.list("Pod", "").await.len() == count);
        Ok(())
    })
    .await;
}

#[tokio::test]
async fn a_change_rolls_one_pod_at_a_time_and_a_bad_one_stops_at_the_first() {
    let rig = Rig::serving("roll", 2).await;
    rig.add("www", "www", "A", &["192.0.2.1"]).await;
    let prober = Prober::start(rig.service("dns").await, "www.example.com.", &["192.0.2.1"]);
    let old = rig.pods(None).await;

    rig.patch(
        "Bind9Cluster",
        "dns",
        json!({"spec": {"image": "localhost/absent:1"}}),
    )
    .await;
    rig.wait_reason("Bind9Instance", "dns-primary", "ImageUnavailable")
        .await;
    assert!(
        rig.wait_reason("Bind9Instance", "dns-secondary-1", "AwaitingTurn")
            .await
            .contains("dns-primary")
    );
    rig.add("meanwhile", "meanwhile", "A", &["192.0.2.2"]).await;
    assert_eq!(rig.pods(None).await, old);

    let change = json!({"image": "localhost/bind9:test", "allowQuery": ["10.0.0.0/8"]});
    rig.patch("Bind9Cluster", "dns", json!({"spec": change}))
        .await;
    eventually("the rollout", async || {
        let mut pods = rig.list("Pod", "").await;
        pods.retain(|pod| {
            pod["metadata"]["deletionTimestamp"].is_null()
                && condition(pod, "Ready")["status"] != "True"
        });
        let starting: HashSet<_> = pods
            .iter()
            .map(|pod| &pod["metadata"]["labels"]["bind9.keelson.dev/instance"])
            .collect();
        assert!(
            starting.len() <= 1,
            "{starting:?} are being replaced at once"
        );
        ensure!(
            condition(&rig.get("Bind9Cluster", "dns").await.unwrap(), "Ready")["status"] == "True"
        );
        Ok(())
    })
    .await;
    let new = rig.pods(None).await;
    assert!(new.len() == 3 && new.iter().all(|pod| !old.contains(pod)));
    wait_for_pod_count(&rig, 3).await;
    prober.assert_all_answered();
}

#[tokio::test]
async fn access_is_closed_by_default_and_follows_the_settings() {
    let rig = Rig::serving("access", 1).await;
    let stranger = temporary_file(&example_key("stranger"));
    for pod in rig.pods(None).await {
        assert!(
            nsupdate(pod.address, None, "add x.example.com 1 A 192.0.2.1")
                .await
                .is_err()
        );
        for zone in ["example.com", "catalog.keelson.invalid"] {
            let transfer = dig_with(pod.address, &[zone, "AXFR"]).await.unwrap();
            assert!(transfer.contains("Transfer failed"), "{transfer}");
        }
        for name in ["elsewhere.test", "catalog.keelson.invalid"] {
            assert!(
                dig_with(pod.address, &[name])
                    .await
                    .unwrap()
                    .contains("status: REFUSED")
            );
        }
        let (host, key) = (
            pod.address.ip().to_string(),
            stranger.path().to_str().unwrap(),
        );
        assert!(
            testkit::try_run(
                &["rndc", "-s", &host, "-p", "9953", "-k", key, "status"],
                ""
            )
            .await
            .is_err()
        );
    }
    // What a secondary holds cannot change the primary.
    let transfer_key = rig
        .keyring()
        .await
        .key(bind9_operator::named::Purpose::Transfer)
        .statement();
    let primary = rig.pod("primary").await.address;
    let update = nsupdate(
        primary,
        Some(&transfer_key),
        "add x.example.com 1 A 192.0.2.1",
    )
    .await;
    assert!(update.unwrap_err().to_string().contains("REFUSED"));

    for spec in [
        json!({"recursion": {"allow": ["0.0.0.0/0"]}}),
        json!({"allowQuery": ["any; }"]}),
    ] {
        assert!(
            rig.try_apply_value(&manifest("Bind9Cluster", "open", spec))
                .await
                .is_err()
        );
    }
    let halves = json!({"spec": {"recursion": {"allow": ["2000::/7"]}}});
    rig.patch("Bind9Cluster", "dns", halves).await;
    assert!(
        rig.wait_reason("Bind9Cluster", "dns", "Invalid")
            .await
            .contains("open resolver")
    );
    rig.add("www", "www", "A", &["192.0.2.1"]).await;

    let zone = "@ 60 SOA a. a. 1 1 1 1 1\n@ 60 NS a.\n@ 60 A 192.0.2.77\n";
    let forwarder = Named::start_at(
        free_node_address(),
        "zone elsewhere.test { type primary; file \"zone.db\"; };",
        zone,
    )
    .await;
    // Queries to a pod come from the pod network's gateway, unless they are sent from the node's address.
    let recursion = json!({"allow": [node_ip()], "forwarders": [forwarder.address]});
    rig.patch(
        "Bind9Cluster",
        "dns",
        json!({"spec": {"recursion": recursion, "allowQuery": [node_ip()]}}),
    )
    .await;
    rig.wait_ready("Bind9Cluster", "dns").await;
    let (secondary, node) = (rig.pod("secondary").await.address, node_ip().to_string());
    for (name, answer) in [
        ("elsewhere.test", "192.0.2.77\n"),
        ("www.example.com", "192.0.2.1\n"),
    ] {
        assert_eq!(
            dig_with(secondary, &["-b", &node, "+short", name])
                .await
                .unwrap(),
            answer
        );
        assert!(
            dig_with(secondary, &[name])
                .await
                .unwrap()
                .contains("status: REFUSED")
        );
    }
    rig.add("later", "later", "A", &["192.0.2.2"]).await;

    // A key's holder may write from an address that may not query.
    rig.apply(&example("other-writers/zone.yaml").replace("[192.0.2.54]", "[]"))
        .await;
    rig.wait_ready("DNSZone", "example").await;
    let (primary, key) = (rig.pod("primary").await.address, example_key("acme"));
    nsupdate(
        primary,
        Some(&key),
        "add _acme-challenge.example.com 60 TXT x",
    )
    .await
    .unwrap();
    assert!(
        dig_with(primary, &["www.example.com"])
            .await
            .unwrap()
            .contains("status: REFUSED")
    );
}

#[tokio::test]
async fn the_production_example_sets_what_it_says_and_what_cannot_run_says_why() {
    let mut rig = Rig::empty("production").await;
    rig.apply_example("bind9-operator/production").await;
    rig.wait_for("Bind9Cluster", "dns", |it| counts(it, 3))
        .await;
    rig.apply_value(&zone("private", "10.in-addr.arpa")).await;
    rig.wait_ready("DNSZone", "private").await;
    let service = rig.get("Service", "dns").await.unwrap();
    assert_eq!(service["spec"]["type"], "LoadBalancer");
    assert_eq!(service["spec"]["externalTrafficPolicy"], "Local");
    assert_eq!(
        service["metadata"]["annotations"]["example.com/address-pool"],
        "office"
    );
    let edge = &rig.list("Pod", "bind9.keelson.dev/instance=edge").await[0]["spec"];
    assert_eq!(edge["nodeSelector"]["kubernetes.io/os"], "linux");
    assert_eq!(edge["containers"][0]["resources"]["requests"]["cpu"], "50m");
    assert_eq!(
        rig.get("PersistentVolumeClaim", "dns-primary")
            .await
            .unwrap()["status"]["phase"],
        "Bound"
    );
    // It takes the place of one of the empty zones that a resolver has built in.
    let soa = dig(rig.pod("secondary").await.address, "10.in-addr.arpa", "SOA")
        .await
        .unwrap();
    assert!(soa[0].contains("hostmaster"), "{soa:?}");
    rig.wait_for_servers().await;
    rig.operator.assert_restart_writes_nothing().await;

    let cluster_ref = json!({"name": "dns"});
    let nowhere =
        json!({"clusterRef": cluster_ref, "scheduling": {"nodeSelector": {"no": "node"}}});
    let no_bind = json!({"clusterRef": cluster_ref, "image": "localhost/haproxy:test"});
    for (name, spec) in [("nowhere", nowhere), ("no-bind", no_bind)] {
        rig.apply_value(&manifest("Bind9Instance", name, spec))
            .await;
    }
    rig.wait_reason("Bind9Instance", "nowhere", "Unschedulable")
        .await;
    rig.wait_reason("Bind9Instance", "no-bind", "Crashing")
        .await;

    // Someone takes the Service's address while it is gone.
    let address = rig.service("dns-primary").await.ip();
    rig.operator.kill();
    rig.delete("Service", "dns-primary").await;
    let squatter = json!({
        "apiVersion": "v1", "kind": "Service", "metadata": {"name": "squatter"},
        "spec": {"clusterIP": address, "ports": [{"port": 53}]},
    });
    eventually("the address", async || rig.try_apply_value(&squatter).await).await;
    rig.operator.restart().await;
    wait_for_warning(&rig, "dns", "AddressTaken").await;
    assert_ne!(rig.service("dns-primary").await.ip(), address);
}

#[tokio::test]
async fn keys_rotate_with_no_failed_update_transfer_or_query() {
    let rig = Rig::serving("rotate", 1).await;
    rig.add("www", "www", "A", &["192.0.2.1"]).await;
    let prober = Prober::start(rig.service("dns").await, "www.example.com.", &["192.0.2.1"]);
    let (pods, primary) = (rig.pods(None).await, rig.pod("primary").await.address);
    let secondary = rig.pod("secondary").await;
    let secondarys_log = async || rig.kubectl(&["logs", &secondary.name]).await.unwrap();
    let failures = async || {
        let metrics = rig.operator.metrics().await;
        metrics.sum("keelson_pass_failures_total", &["DNSZone"])
    };
    // A pod that is starting may refuse a request or two.
    let (logged_at_start, failed_at_start) = (secondarys_log().await.len(), failures().await);
    let on_request = json!({"metadata": {"annotations": {"bind9.keelson.dev/rotate-keys": "1"}}});
    for trigger in [on_request, json!({"spec": {"keyRotationInterval": "1s"}})] {
        let update_key = async || {
            rig.keyring()
                .await
                .key(bind9_operator::named::Purpose::Update)
                .statement()
        };
        let (old, mut changes) = (update_key().await, 0);
        rig.patch("Bind9Cluster", "dns", trigger).await;
        eventually("a new key", async || {
            changes += 1;
            rig.add("count", "count", "TXT", &[&changes.to_string()])
                .await;
            ensure!(update_key().await != old);
            Ok(())
        })
        .await;
        rig.patch(
            "Bind9Cluster",
            "dns",
            json!({"spec": {"keyRotationInterval": null}}),
        )
        .await;
        rig.wait_ready("Bind9Cluster", "dns").await;
        assert!(
            nsupdate(primary, Some(&old), "del x.example.com")
                .await
                .is_err()
        );
        rig.add("count", "count", "TXT", &["done"]).await;
    }
    assert_eq!(rig.pods(None).await, pods);
    let log = secondarys_log().await.split_off(logged_at_start);
    assert!(
        !log.contains("tsig indicates error") && !log.contains("NOTAUTH"),
        "{log}"
    );
    assert_eq!(failures().await, failed_at_start, "{}", rig.operator.log());
    prober.assert_all_answered();
}
