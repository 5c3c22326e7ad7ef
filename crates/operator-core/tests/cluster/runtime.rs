//! Leader election, the HTTP endpoints and shutdown.

use std::{
    sync::{Arc, mpsc},
    time::Duration,
};

use anyhow::ensure;
use k8s_openapi::api::core::v1::{ConfigMap, Pod};
use operator_core::Operator;
use parking_lot::Mutex;
use serde_json::json;
use testkit::{Relay, condition, eventually, own_loopback};

use crate::{
    harness::{Fixture, Replica},
    widget::{Plain, Probe},
};

async fn leads(replica: &Replica) -> bool {
    replica.metrics().await.sum("keelson_leader", &[]) == 1.0
}

#[tokio::test]
async fn a_standby_writes_nothing_and_takes_over_at_once_from_a_clean_shutdown() {
    let fixture = Fixture::new().await;
    // Neither the lease's term nor the standby's polling can end within a test's patience.
    let flags = ["--lease-duration=2h"];
    let leader = fixture.spawn(&flags, None, Plain::set_up).await;
    fixture.widget("a", json!({})).await;
    fixture.wait_ready("Widget", "a").await;

    let (sender, receiver) = mpsc::channel();
    let standby = fixture.spawn(&flags, None, move |operator, probe| {
        let _ = sender.send(operator.clone());
        Plain::set_up(operator, probe);
    });
    let standby = standby.await;
    standby.wait_until_ready().await;
    fixture.widget("a", json!({"text": "led"})).await;
    fixture.wait_seen("a", Some("led")).await;
    assert!(leads(&leader).await && !leads(&standby).await);
    assert!(standby.probe.passes("a").is_empty());
    let config_maps = receiver.recv().unwrap().api(fixture.namespace());
    let (params, config_map) = (Default::default(), ConfigMap::default());
    let refusal = config_maps.create(&params, &config_map).await.unwrap_err();
    assert!(refusal.to_string().contains("not the leader"), "{refusal}");

    leader.terminate();
    leader.ended().await.unwrap();
    fixture.widget("a", json!({"text": "handed over"})).await;
    fixture.wait_seen("a", Some("handed over")).await;
    assert!(leads(&standby).await);
}

#[tokio::test]
async fn a_leader_that_is_cut_off_stops_writing_before_the_next_starts() {
    let (fixture, relay) = (Fixture::new().await, Relay::to_api_server().await);
    // Stands for a backend, which both replicas can reach throughout.
    let journal = Arc::new(Mutex::new(Vec::new()));
    let writing_as = |name: &'static str| {
        let journal = journal.clone();
        move |operator: &Operator, probe: Arc<Probe>| {
            let leadership = operator.leadership();
            Plain::set_up(operator, probe);
            // A thread outlives `serve`, so only the deadline can stop this one.
            std::thread::spawn(move || {
                while Arc::strong_count(&journal) > 1 && !journal.lock().contains(&"end") {
                    let mut journal = journal.lock();
                    if leadership.is_held() && journal.last() != Some(&name) {
                        journal.push(name);
                    }
                    drop(journal);
                    std::thread::sleep(Duration::from_millis(5));
                }
            });
        }
    };
    let flags = ["--lease-duration=9s"];
    let first = fixture
        .spawn(&flags, Some(&relay), writing_as("first"))
        .await;
    fixture.widget("a", json!({})).await;
    fixture.wait_ready("Widget", "a").await;
    let second = fixture.spawn(&flags, None, writing_as("second")).await;
    second.wait_until_ready().await;

    relay.cut();
    fixture.widget("a", json!({"text": "taken over"})).await;
    fixture.wait_seen("a", Some("taken over")).await;
    let error = first.ended().await.unwrap_err();
    assert!(error.to_string().contains("lost the lease"), "{error}");
    fixture.settle(&second, "a").await;
    journal.lock().push("end");
    assert_eq!(journal.lock()[..3], ["first", "second", "end"]);
}

#[tokio::test]
async fn a_throttled_write_is_not_retried_once_the_lease_has_gone() {
    let fixture = Fixture::new().await;
    // The API server answers an eviction that would break a budget with 429.
    let guarded = "
apiVersion: v1
kind: Pod
metadata: {name: guarded}
spec:
  terminationGracePeriodSeconds: 0
  containers: [{name: idle, image: 'localhost/haproxy:test', command: [sleep, '3600']}]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: guarded}
spec: {minAvailable: 1, selector: {}}";
    fixture.apply(guarded).await;
    let runs = |pod: &serde_json::Value| pod["status"]["phase"] == "Running";
    fixture.wait_for("Pod", "guarded", runs).await;

    // On this runtime, so that the client outlives the leadership.
    let args = fixture.args((own_loopback(), 8080).into(), &["--lease-duration=2h"]);
    let config = fixture.account.config(None).await;
    let throttled = eventually("a throttled write", async || {
        ensure!(fixture.account.writes().iter().any(|it| it.code == 429));
        Ok(())
    });
    let (sender, receiver) = tokio::sync::oneshot::channel();
    let serve = operator_core::serve("widgets", args, config, throttled, async |operator| {
        let pods = operator.api::<Pod>(fixture.namespace());
        operator.spawn(async move {
            let _ = sender.send(pods);
            Ok(())
        });
        Ok(())
    });
    let write = async {
        let pods = receiver.await.unwrap();
        pods.evict("guarded", &Default::default()).await
    };
    let (served, written) = tokio::join!(serve, write);
    served.unwrap();
    let refusal = written.unwrap_err();
    assert!(refusal.to_string().contains("not the leader"), "{refusal}");
}

#[tokio::test]
async fn it_is_healthy_at_once_and_ready_and_working_only_once_synced() {
    let (fixture, relay) = (Fixture::new().await, Relay::to_api_server().await);
    fixture.widget("a", json!({})).await;
    fixture.widget("b", json!({"apply": "Retry"})).await;
    relay.cut();
    let flags = ["--leader-election=false"];
    let replica = fixture.spawn(&flags, Some(&relay), Plain::set_up).await;
    assert_eq!(replica.get("/healthz").await.0, 200);
    assert_eq!(replica.get("/readyz").await.0, 503);

    relay.heal();
    replica.wait_until_ready().await;
    let wait_for_objects = async |ready: f64, unready: f64| {
        eventually("metrics", async || {
            let metrics = replica.metrics().await;
            let objects = |label| metrics.sum("keelson_objects", &["kind=\"Widget\"", label]);
            let counts = (objects("ready=\"true\""), objects("ready=\"false\""));
            ensure!(counts == (ready, unready), "{}", metrics.0);
            ensure!(metrics.sum("keelson_pass_failures_total", &[]) >= 1.0);
            ensure!(metrics.sum("keelson_pass_seconds_count", &["Widget"]) >= 2.0);
            ensure!(metrics.sum("keelson_kubernetes_requests_total", &["PATCH"]) >= 2.0);
            Ok(())
        })
        .await;
    };
    wait_for_objects(1.0, 1.0).await;

    // What changes while the connection is down is caught up with.
    relay.cut();
    fixture.delete("Widget", "b").await;
    fixture.widget("c", json!({})).await;
    relay.heal();
    wait_for_objects(2.0, 0.0).await;
}

async fn terminated_in_mid_pass(fixture: &Fixture) -> Replica {
    let flags = ["--lease-duration=2h"];
    let replica = fixture.spawn(&flags, None, Plain::set_up).await;
    fixture.widget("a", json!({"apply": "Hang"})).await;
    replica.wait_for_hanging(1).await;
    replica.terminate();
    replica
}

#[tokio::test]
async fn shutdown_lets_a_pass_finish_and_starts_no_other() {
    let fixture = Fixture::new().await;
    let replica = terminated_in_mid_pass(&fixture).await;
    fixture.widget("late", json!({})).await;
    let probe = replica.probe.clone();
    probe.release.notify_waiters();
    replica.ended().await.unwrap();

    let widget = fixture.get("Widget", "a").await.unwrap();
    assert_eq!(condition(&widget, "Ready")["status"], "True");
    assert_eq!(fixture.list("Event", "").await.len(), 1);
    assert!(probe.passes("late").is_empty());
}

#[tokio::test]
async fn a_pass_that_never_ends_holds_up_neither_shutdown_nor_the_lease() {
    let fixture = Fixture::new().await;
    let replica = terminated_in_mid_pass(&fixture).await;
    replica.ended().await.unwrap();
    let lease = fixture.get("Lease", "widgets").await.unwrap();
    assert!(lease["spec"]["holderIdentity"].is_null(), "{lease}");
}
