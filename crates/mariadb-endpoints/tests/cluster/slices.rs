//! The EndpointSlice contract, ownership, and bad input.

use futures::{StreamExt, stream};
use serde_json::{Value, json};
use testkit::{Sandbox, eventually, parse_manifests, repository_path};

use crate::fixtures::*;

async fn following<'a>(sandbox: &'a Sandbox, name: &'a str) -> Set<'a> {
    Set::create(sandbox, name, json!({"mariaDBRef": {"name": name}})).await
}

/// Binds the chart's cluster-wide rules, which it leaves out when it watches one namespace.
async fn grant_cluster_rules(sandbox: &Sandbox) {
    let rbac = std::fs::read_to_string(repository_path("charts/mariadb-endpoints/rbac.yaml"));
    let (name, version) = (sandbox.namespace(), "rbac.authorization.k8s.io/v1");
    let uid = sandbox.get("Namespace", name).await.unwrap()["metadata"]["uid"].take();
    let owner = json!({"apiVersion": "v1", "kind": "Namespace", "name": name, "uid": uid});
    let metadata = json!({"name": name, "ownerReferences": [owner]});
    let rules = parse_manifests(&rbac.unwrap())[0]["cluster"].take();
    sandbox.apply_value(&json!({"apiVersion": version, "kind": "ClusterRole", "metadata": metadata, "rules": rules})).await;
    sandbox
        .apply_value(&json!({
            "apiVersion": version, "kind": "ClusterRoleBinding", "metadata": metadata,
            "roleRef": {"kind": "ClusterRole", "name": name},
            "subjects": [{"kind": "ServiceAccount", "name": "mariadb-endpoints", "namespace": name}],
        }))
        .await;
}

#[tokio::test]
async fn endpoints_have_every_field_in_a_slice_per_family() {
    let sandbox = Sandbox::new("slice-contract").await;
    let upstream = Upstream::installed(&sandbox).await;
    grant_cluster_rules(&sandbox).await;
    let mut operator = sandbox.operator(BINARY).await.start().await;
    let node = idle_node(&sandbox).await;
    upstream.with_pods("db", 1).await;
    let mut pod = pod_manifest("db", 1);
    pod["spec"]["nodeName"] = json!(node);
    pod["spec"]["hostname"] = json!("second");
    let pod = upstream.run(&pod, &["192.0.2.2", "2001:db8::2"]).await;
    let set = following(&sandbox, "db").await;
    set.member(1, |it| it["serves"] == json!(["Read"])).await;
    // The zone follows in a later write if the node is slow to be read.
    for slice in ["db-read-ipv4-0", "db-read-ipv6-0"] {
        let has_zone = |slice: &Value| slice["endpoints"][0]["zone"].is_string();
        sandbox.wait_for("EndpointSlice", slice, has_zone).await;
    }

    let slices = set.slices("read").await;
    assert_eq!(slices.len(), 2);
    for (slice, (family, address)) in slices
        .iter()
        .zip([("IPv4", "192.0.2.2"), ("IPv6", "2001:db8::2")])
    {
        let manager = &slice["metadata"]["labels"]["endpointslice.kubernetes.io/managed-by"];
        assert_eq!(manager, "mariadb-endpoints.keelson.dev");
        assert_eq!(slice["addressType"], family);
        assert_eq!(
            slice["ports"],
            json!([{"name": "mariadb", "port": 3306, "protocol": "TCP"}])
        );
        let uid = &pod["metadata"]["uid"];
        let endpoint = json!({
            "addresses": [address], "hostname": "second", "nodeName": node, "zone": "north",
            "conditions": {"ready": true, "serving": true, "terminating": false},
            "targetRef": {"kind": "Pod", "namespace": sandbox.namespace(), "name": "db-1", "uid": uid},
        });
        assert_eq!(slice["endpoints"], json!([endpoint]));
    }
    assert!(sandbox.get("Service", "db-read").await.unwrap()["spec"]["selector"].is_null());
    operator.assert_restart_writes_nothing().await;

    sandbox.delete("Pod", "db-1").await;
    let draining = json!({"ready": false, "serving": true, "terminating": true});
    sandbox
        .wait_for("EndpointSlice", "db-read-ipv6-0", |it| {
            it["endpoints"][0]["conditions"] == draining
        })
        .await;
    set.routes(Some(0), &[0]).await;
    sandbox
        .kubectl(&["delete", "pod", "db-1", "--force"])
        .await
        .unwrap();
    sandbox.delete("Node", node).await;
    sandbox
        .wait_for("EndpointSlice", "db-read-ipv6-0", |it| {
            endpoints_of(it).count() == 0
        })
        .await;
}

#[tokio::test]
async fn slices_split_at_a_hundred_and_join_again() {
    let sandbox = Sandbox::new("slice-split").await;
    let upstream = Upstream::installed(&sandbox).await;
    let _operator = sandbox.operator(BINARY).await.start().await;
    upstream.with_pods("db", 1).await;
    stream::iter(1..=101)
        .for_each_concurrent(8, async |ordinal| {
            upstream
                .run(
                    &pod_manifest("db", ordinal),
                    &[&format!("198.51.100.{ordinal}")],
                )
                .await;
        })
        .await;
    let set = following(&sandbox, "db").await;
    let sizes_are = async |wanted: &[usize]| {
        eventually("the slices' sizes", async || {
            let sizes: Vec<_> = set
                .slices("read")
                .await
                .iter()
                .map(|it| endpoints_of(it).count())
                .collect();
            anyhow::ensure!(sizes == wanted, "they are {sizes:?}");
            Ok(())
        })
        .await
    };
    sizes_are(&[100, 1]).await;
    sandbox.delete("Pod", "db-50").await;
    sizes_are(&[100]).await;
}

#[tokio::test]
async fn anothers_service_is_a_conflict_and_our_own_objects_are_repaired() {
    let sandbox = Sandbox::new("ownership").await;
    let upstream = Upstream::installed(&sandbox).await;
    let _operator = sandbox.operator(BINARY).await.start().await;
    upstream.with_pods("db", 2).await;
    let spec = json!({"ports": [{"port": 80}]});
    let theirs = json!({"apiVersion": "v1", "kind": "Service", "metadata": {"name": "db-read"}, "spec": spec});
    let theirs = sandbox.apply_value(&theirs).await;
    let set = following(&sandbox, "db").await;
    assert!(set.reason("Conflict").await.contains("Service db-read"));
    set.routes(Some(0), &[]).await;
    assert_eq!(set.slices("read").await, [] as [Value; 0]);
    assert_eq!(sandbox.get("Service", "db-read").await, Some(theirs));

    sandbox.delete("Service", "db-read").await;
    set.routes(Some(0), &[1]).await;
    sandbox
        .patch("EndpointSlice", "db-read-ipv4-0", json!({"endpoints": []}))
        .await;
    sandbox.delete("EndpointSlice", "db-write-ipv4-0").await;
    set.routes(Some(0), &[1]).await;
    sandbox.delete("Service", "db-write").await;
    sandbox.wait_for("Service", "db-write", |_| true).await;
}

#[tokio::test]
async fn after_an_edit_that_finds_no_pods_the_earlier_ones_are_still_followed() {
    let sandbox = Sandbox::new("bad-edit").await;
    let upstream = Upstream::installed(&sandbox).await;
    let mut operator = sandbox.operator(BINARY).await.start().await;
    upstream.with_pods("db", 3).await;
    let set = following(&sandbox, "db").await;
    set.routes(Some(0), &[1, 2]).await;

    set.change(json!({"mariaDBRef": {"name": "next"}})).await;
    assert!(
        set.reason("MariaDBNotFound")
            .await
            .contains("go on serving")
    );
    set.routes(Some(0), &[1, 2]).await;
    operator.assert_restart_writes_nothing().await;
    sandbox.delete("Pod", "db-2").await;
    set.routes(Some(0), &[1]).await;

    upstream.with_pods("next", 1).await;
    sandbox.wait_ready(KIND, "db").await;
    assert_eq!(set.ready("write").await, ["next-0"]);
    sandbox.delete("MariaDB", "next").await;
    set.routes(None, &[]).await;
}

#[tokio::test]
async fn bad_specs_are_refused_with_the_cure() {
    let sandbox = Sandbox::new("bad-specs").await;
    let _operator = sandbox.operator(BINARY).await.start().await;
    let (reference, selector) = (json!({"name": "db"}), json!({"matchLabels": {"app": "db"}}));
    let probing = |mut probe: Value| {
        probe["secretRef"] = json!({"name": "monitor"});
        json!({"selector": selector, "probe": probe})
    };
    let selecting = |selector: Value| json!({"selector": selector, "probe": {"secretRef": {"name": "monitor"}}});
    let refusals = [
        ("db", json!({}), "either selector or mariaDBRef"),
        ("db", json!({"selector": selector}), "selector needs probe"),
        (
            "db",
            json!({"mariaDBRef": reference, "port": 3307}),
            "ports come from the MariaDB",
        ),
        ("db", selecting(json!({})), "empty selector"),
        (
            "db",
            selecting(json!({"matchLabels": {"app": "a,b"}})),
            "matchLabels.app",
        ),
        (
            "db",
            selecting(json!({"matchExpressions": [{"key": "a", "operator": "In"}]})),
            "need values",
        ),
        (
            "db",
            probing(json!({"interval": "10ms"})),
            "from 100ms to 5m",
        ),
        ("db", probing(json!({"maxLag": "5"})), "such as 5s"),
        (
            "db",
            probing(json!({"failureThreshold": 1})),
            "failureThreshold",
        ),
        (
            "db",
            probing(json!({"tls": {"mode": "Disabled", "serverName": "a"}})),
            "only in mode Verified",
        ),
        (
            "1.db",
            json!({"mariaDBRef": reference}),
            "start with a letter",
        ),
        (
            &"a".repeat(58),
            json!({"mariaDBRef": reference}),
            "at most 57",
        ),
    ];
    for (name, spec, cure) in refusals {
        let refusal = sandbox
            .try_apply_value(&set_manifest(name, spec))
            .await
            .unwrap_err();
        assert!(refusal.to_string().contains(cure), "{refusal}");
    }

    let set = Set::create(
        &sandbox,
        "db",
        selecting(json!({"matchLabels": {"a/b/c": "d"}})),
    )
    .await;
    assert!(set.reason("InvalidSelector").await.contains("a/b/c"));

    // Pods without an address are members, and are not probed.
    let expressions = json!([
        {"key": "app.kubernetes.io/instance", "operator": "In", "values": ["db", "other"]},
        {"key": "retired", "operator": "DoesNotExist"},
    ]);
    sandbox.apply_value(&pod_manifest("db", 0)).await;
    set.change(
        json!({"selector": {"matchLabels": null, "matchExpressions": expressions}, "port": 3307}),
    )
    .await;
    set.out(0, "NoAddress").await;
    assert_eq!(set.slices("write").await[0]["ports"][0]["port"], 3307);
    let many: Vec<_> = (0..500)
        .map(|ordinal| pod_manifest("other", ordinal))
        .collect();
    testkit::bench::create_all(&sandbox, &many).await;
    assert!(
        set.reason("TooManyPods")
            .await
            .contains("narrow the selector")
    );
}
