//! Which containers are ours, and what they may do.

use serde_json::{Value, json};
use testkit::run;

use crate::support::{
    CLUSTER_LABEL, KIND, Rig,
    docker::{docker, incarnation, inspect},
};

#[tokio::test]
async fn containers_that_others_made_survive_creation_and_deletion() {
    let rig = Rig::new().await;
    let _operator = rig.launch().await.start().await;
    let (squatter, node) = (rig.balancer("dev"), rig.cluster_name("node"));
    let labelled = format!("--network none -l {CLUSTER_LABEL}={}/dev", rig.namespace());
    tokio::join!(
        rig.bystander(&squatter, &labelled),
        rig.bystander(&node, &labelled)
    );
    let before = [incarnation(&squatter).await, incarnation(&node).await];

    rig.apply_value(&rig.manifest("dev").await).await;
    assert!(
        rig.wait_reason(KIND, "dev", "NameTaken")
            .await
            .contains(&squatter)
    );
    rig.delete(KIND, "dev").await;
    rig.wait_gone(KIND, "dev").await;
    assert_eq!(
        [incarnation(&squatter).await, incarnation(&node).await],
        before
    );

    docker(&format!("rm -f {squatter}")).await;
    rig.provision("dev").await;
    rig.delete(KIND, "dev").await;
    rig.wait_gone(KIND, "dev").await;
    assert_eq!(incarnation(&node).await, before[1]);
}

#[tokio::test]
async fn a_moved_object_keeps_its_balancer_and_a_new_namesake_does_not_inherit_it() {
    let rig = Rig::new().await;
    let mut operator = rig.launch().await.start().await;
    let mut manifest = rig.manifest("dev").await;
    rig.apply_value(&manifest).await;
    let (endpoint, balancer) = (rig.endpoint("dev").await, rig.balancer("dev"));
    let before = incarnation(&balancer).await;
    operator.kill();
    rig.move_away("dev").await;
    operator.restart().await;

    rig.apply_value(&manifest).await;
    let message = rig.wait_reason(KIND, "dev", "LeftoverBalancer").await;
    assert!(message.contains(&endpoint.ip().to_string()), "{message}");
    rig.delete(KIND, "dev").await;
    rig.wait_gone(KIND, "dev").await;

    manifest["spec"]["controlPlaneEndpoint"] = json!({"host": endpoint.ip(), "port": 6443});
    rig.apply_value(&manifest).await;
    assert_eq!(rig.endpoint("dev").await, endpoint);
    assert_eq!(incarnation(&balancer).await, before);

    // It is still its own when the endpoint is moved on purpose.
    let pause = async |paused: &str| {
        let metadata = json!({"annotations": {"keelson.dev/paused": paused}});
        rig.patch(KIND, "dev", json!({"metadata": metadata})).await;
    };
    let network = rig.cluster_name("other");
    pause("true").await;
    rig.set_spec("dev", json!({"controlPlaneEndpoint": null}))
        .await;
    rig.set_spec("dev", json!({"network": network})).await;
    pause("false").await;
    assert_ne!(rig.endpoint("dev").await, endpoint);
    let container = inspect(&balancer).await.unwrap();
    assert_eq!(container["HostConfig"]["NetworkMode"], network);
    rig.delete(KIND, "dev").await;
    rig.wait_gone(KIND, "dev").await;
    assert_eq!(inspect(&balancer).await, None);
}

#[tokio::test]
async fn the_balancer_is_unprivileged_bounded_and_listens_on_one_port() {
    let rig = Rig::new().await;
    let _operator = rig.launch().await.start().await;
    let (endpoint, balancer) = (rig.provision("dev").await, rig.balancer("dev"));
    let container = rig.wait_listening("dev", endpoint).await;
    assert_eq!(container["HostConfig"]["Privileged"], false);
    assert_eq!(container["Mounts"], json!([]));
    let ports = container["NetworkSettings"]["Ports"].as_object();
    assert!(
        ports
            .into_iter()
            .flatten()
            .all(|(_, bound)| *bound == Value::Null)
    );

    let read = async |path| run(&["docker", "exec", &balancer, "cat", path]).await;
    let status = read("/proc/1/status").await;
    for line in ["Uid:\t65532", "CapBnd:\t0000000000000000", "NoNewPrivs:\t1"] {
        assert!(status.contains(line), "{status}");
    }
    // Less Docker's own resolver, on 127.0.0.11. State 0A is listening.
    let sockets = read("/proc/net/tcp").await;
    let sockets = sockets
        .lines()
        .map(|line| Vec::from_iter(line.split_whitespace()));
    let listening = sockets.filter(|it| it[3] == "0A" && !it[1].starts_with("0B00007F"));
    assert_eq!(
        Vec::from_iter(listening.map(|it| it[1])),
        [format!("00000000:{:X}", 6443)]
    );
    // This is the first configuration: nothing has been reloaded.
    let config = read("/tmp/keelson/haproxy.cfg").await;
    assert!(
        config.contains("\n  maxconn 2000\n") && !config.contains("stats"),
        "{config}"
    );
}
