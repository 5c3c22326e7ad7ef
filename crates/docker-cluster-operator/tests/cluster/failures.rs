//! Bad input and a failing engine: the status says what is wrong, and what works goes on working.

use anyhow::ensure;
use futures::future::join_all;
use serde_json::{Value, json};
use testkit::{condition, eventually, run, try_run};

use crate::support::{
    BINARY, IMAGE, KIND, Rig,
    docker::{docker, incarnation, inspect},
    node::wait_served_by,
    tap::Tap,
};

/// The default image, changed by a script.
async fn variant(rig: &Rig, tag: &str, script: &str) -> String {
    let (image, name) = (
        format!("localhost/{}:{tag}", rig.namespace()),
        rig.cluster_name(tag),
    );
    run(&[
        "docker",
        "run",
        "--network=none",
        "--name",
        &name,
        IMAGE,
        "sh",
        "-c",
        script,
    ])
    .await;
    docker(&format!("commit {name} {image}")).await;
    image
}

/// The default image, in which `script` runs before HAProxy, unless that only checks a file.
async fn starting_with(rig: &Rig, tag: &str, script: &str) -> String {
    let wrapper = format!(r#"[ "$1" = -c ] || {{ {script}; }}; exec real-haproxy "$@""#);
    let install = format!(
        "cd /usr/sbin; mv haproxy real-haproxy
         printf '#!/bin/sh\\n%s' '{wrapper}' >haproxy; chmod +x haproxy"
    );
    variant(rig, tag, &install).await
}

fn with_image(image: &str) -> Value {
    json!({"loadBalancer": {"image": image}})
}

#[tokio::test]
async fn a_failed_pull_shows_dockers_error_and_holds_up_no_other_cluster() {
    let rig = Rig::new().await;
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let image = format!("{}/absent", listener.local_addr().unwrap());
    let empty_registry = axum::Router::new().route("/v2/", axum::routing::get(async || "{}"));
    tokio::spawn(axum::serve(listener, empty_registry).into_future());
    let _operator = rig.launch().await.start().await;
    let mut manifest = rig.manifest("dev").await;
    manifest["spec"]["loadBalancer"] = json!({"image": image});
    rig.apply_value(&manifest).await;
    rig.provision("other").await;
    let says = |object: &Value| {
        let available = condition(object, "LoadBalancerAvailable");
        available["reason"] == "DockerError" && available["message"].to_string().contains("404")
    };
    let object = rig.wait_for(KIND, "dev", says).await;
    assert_eq!(object["spec"]["controlPlaneEndpoint"], Value::Null);

    rig.set_spec("dev", with_image(IMAGE)).await;
    rig.endpoint("dev").await;
}

/// Balancers start one at a time on a network that was made without a subnet.
#[tokio::test]
async fn a_slow_pull_or_start_holds_up_no_repair() {
    let rig = Rig::new().await;
    docker(&format!("network create {}", rig.network())).await;
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let registry_address = listener.local_addr().unwrap();
    let (asked, requests) = tokio::sync::watch::channel(String::new());
    let never_answer = move |uri: axum::http::Uri| async move {
        asked.send_modify(|paths| paths.push_str(uri.path()));
        std::future::pending::<()>().await
    };
    let registry = axum::Router::new().route("/v2/", axum::routing::get(async || "{}"));
    tokio::spawn(axum::serve(listener, registry.fallback(never_answer)).into_future());
    let _operator = rig.launch().await.start().await;
    let endpoint = rig.provision("dev").await;

    // The image of another cluster, and then its own next one.
    for name in ["slow", "dev"] {
        let mut manifest = rig.manifest(name).await;
        manifest["spec"]["loadBalancer"] = json!({"image": format!("{registry_address}/{name}")});
        rig.apply_value(&manifest).await;
        eventually("the pull", async || {
            ensure!(requests.borrow().contains(name));
            Ok(())
        })
        .await;
        docker(&format!("rm -f {}", rig.balancer("dev"))).await;
        rig.wait_listening("dev", endpoint).await;
        let object = rig.get(KIND, name).await.unwrap();
        let reason = condition(&object, "Ready")["reason"].to_string();
        assert!(!reason.contains("Docker"), "the pull ended first: {object}");
    }

    let mut manifest = rig.manifest("mute").await;
    let image = starting_with(&rig, "mute", "sleep 1d").await;
    manifest["spec"]["loadBalancer"] = json!({"image": image});
    rig.apply_value(&manifest).await;
    let mute = rig.balancer("mute");
    eventually("the start", async || {
        ensure!(
            inspect(&mute)
                .await
                .is_some_and(|it| it["State"]["Running"] == true)
        );
        Ok(())
    })
    .await;
    let before = incarnation(&mute).await;
    docker(&format!("rm -f {}", rig.balancer("dev"))).await;
    rig.wait_listening("dev", endpoint).await;
    assert_eq!(incarnation(&mute).await, before, "the wait ended first");
}

#[tokio::test]
async fn a_balancer_that_cannot_start_shows_the_cause_and_repeats_no_write() {
    let rig = Rig::new().await;
    let refusing = "printf '#!/bin/sh\\necho Too many open files; exit 1' >/usr/sbin/haproxy";
    let mut manifest = rig.manifest("dev").await;
    manifest["spec"]["loadBalancer"] = json!({"image": variant(&rig, "bad", refusing).await});
    let operator = rig.launch().await.start().await;
    rig.apply_value(&manifest).await;
    let message = rig.wait_reason(KIND, "dev", "HAProxyFailed").await;
    assert!(message.contains("Too many open files"), "{message}");
    let failed = rig.get(KIND, "dev").await.unwrap();
    assert_eq!(failed["status"]["initialization"], Value::Null);

    let starts = async || {
        operator
            .metrics()
            .await
            .sum("keelson_balancer_starts_total", &[])
    };
    let so_far = starts().await;
    eventually("further attempts", async || {
        ensure!(starts().await >= so_far + 2.0);
        Ok(())
    })
    .await;
    assert_eq!(rig.get(KIND, "dev").await, Some(failed));
    rig.delete(KIND, "dev").await;
    rig.wait_gone(KIND, "dev").await;
    assert_eq!(inspect(&rig.balancer("dev")).await, None);
}

#[tokio::test]
async fn a_bad_image_leaves_the_last_good_one_serving_and_a_good_one_replaces_it() {
    let rig = Rig::new().await;
    let _operator = rig.launch().await.start().await;
    let (endpoint, balancer) = (rig.provision("dev").await, rig.balancer("dev"));
    let before = incarnation(&balancer).await;
    let bad = variant(&rig, "bad", "rm /usr/sbin/haproxy").await;
    rig.set_spec("dev", with_image(&bad)).await;
    let message = rig.wait_reason(KIND, "dev", "HAProxyFailed").await;
    assert!(message.contains("haproxy: not found"), "{message}");
    let unfit = starting_with(&rig, "unfit", "echo Cannot fork; exit 1").await;
    rig.set_spec("dev", with_image(&unfit)).await;
    let message = rig.wait_reason(KIND, "dev", "HAProxyFailed").await;
    assert!(message.contains("Cannot fork"), "{message}");
    let node = rig.node("node", &rig.node_options("dev")).await;
    wait_served_by(endpoint, &[&node]).await;
    assert_eq!(incarnation(&balancer).await, before);
    docker(&format!("rm -f {balancer}")).await;
    wait_served_by(endpoint, &[&node]).await;

    // A trial has no network, so this one passes it.
    let script = "if [ -e /sys/class/net/eth0 ]; then echo Cannot bind; exit 1; fi";
    let sly = starting_with(&rig, "sly", script).await;
    rig.set_spec("dev", with_image(&sly)).await;
    let message = rig.wait_reason(KIND, "dev", "ImageAbandoned").await;
    assert!(message.contains("Cannot bind"), "{message}");
    let container = rig.wait_listening("dev", endpoint).await;
    assert_eq!(container["Config"]["Image"], IMAGE);

    rig.set_spec("dev", with_image("localhost/haproxy:test"))
        .await;
    assert_eq!(rig.endpoint("dev").await, endpoint);
    let container = rig.wait_listening("dev", endpoint).await;
    assert_eq!(container["Config"]["Image"], "localhost/haproxy:test");
    wait_served_by(endpoint, &[&node]).await;
}

#[tokio::test]
async fn a_new_image_waits_while_the_address_could_not_be_had_again() {
    let rig = Rig::new().await;
    docker(&format!("network create {}", rig.network())).await;
    // One more than the operator will start to hold the addresses below the endpoint.
    let lower = Vec::from_iter((0..33).map(|n| rig.cluster_name(&n.to_string())));
    let on_network = format!("--network {}", rig.network());
    for some in lower.chunks(3) {
        join_all(some.iter().map(|name| rig.bystander(name, &on_network))).await;
    }
    let _operator = rig.launch().await.start().await;
    let (endpoint, balancer) = (rig.provision("dev").await, rig.balancer("dev"));
    let before = incarnation(&balancer).await;
    docker(&format!("rm -f {}", lower.join(" "))).await;

    rig.set_spec("dev", with_image("localhost/haproxy:test"))
        .await;
    rig.wait_reason(KIND, "dev", "UnusableNetwork").await;
    assert_eq!(incarnation(&balancer).await, before);
    rig.wait_listening("dev", endpoint).await;
}

#[tokio::test]
async fn an_engine_that_goes_away_is_reported_and_caught_up_with() {
    let (rig, mut tap) = (Rig::new().await, Tap::new());
    tap.close().await;
    let launch = rig.launch().await.env("DOCKER_HOST", tap.host());
    let operator = launch.start().await;
    rig.apply_value(&rig.manifest("dev").await).await;
    let message = rig.wait_reason(KIND, "dev", "DockerUnavailable").await;
    assert!(message.contains("docker.sock"), "{message}");
    tap.open();
    let endpoint = rig.endpoint("dev").await;
    let a = rig.node("a", &rig.node_options("dev")).await;
    rig.wait_backends("dev", &[&a.name]).await;

    tap.close().await;
    rig.wait_reason(KIND, "dev", "DockerUnavailable").await;
    eventually("the metric", async || {
        let metrics = operator.metrics().await;
        ensure!(metrics.sum("keelson_docker_connected", &[]) == 0.0);
        Ok(())
    })
    .await;
    let b = rig.node("b", &rig.node_options("dev")).await;
    wait_served_by(endpoint, &[&a]).await;
    tap.open();
    wait_served_by(endpoint, &[&a, &b]).await;
    rig.endpoint("dev").await;
}

#[tokio::test]
async fn an_endpoint_can_be_chosen_and_never_changed() {
    let rig = Rig::new().await;
    let _operator = rig.launch().await.start().await;
    let first = rig.provision("first").await;
    let choose = async |endpoint: Value| {
        rig.set_spec("dev", json!({"controlPlaneEndpoint": null}))
            .await;
        rig.set_spec("dev", json!({"controlPlaneEndpoint": endpoint}))
            .await;
    };
    let mut manifest = rig.manifest("dev").await;
    manifest["spec"]["controlPlaneEndpoint"] = json!({"host": "api.example.com"});
    rig.apply_value(&manifest).await;
    let message = rig.wait_reason(KIND, "dev", "InvalidEndpoint").await;
    assert!(
        message.contains("spec.controlPlaneEndpoint.host"),
        "{message}"
    );

    // Paused, or the operator would fill in the endpoint between the two edits.
    let pause = async |paused: &str| {
        let annotations = json!({"keelson.dev/paused": paused});
        rig.patch(
            KIND,
            "dev",
            json!({"metadata": {"annotations": annotations}}),
        )
        .await;
    };
    let free = format!("{}.77", subnet_start(&rig).await);
    for (host, reason) in [
        ("192.0.2.1".to_owned(), "AddressOutsideNetwork"),
        (first.ip().to_string(), "AddressTaken"),
        (free.clone(), "Ready"),
    ] {
        pause("true").await;
        choose(json!({"host": host, "port": 7443})).await;
        pause("false").await;
        rig.wait_reason(KIND, "dev", reason).await;
    }
    rig.wait_listening("dev", format!("{free}:7443").parse().unwrap())
        .await;

    for (spec, refusal) in [
        (
            json!({"controlPlaneEndpoint": {"host": "192.0.2.1"}}),
            "cannot change",
        ),
        (
            json!({"controlPlaneEndpoint": {"port": 1}}),
            "cannot change",
        ),
        (json!({"network": "other"}), "cannot change"),
        (
            json!({"network": "other", "controlPlaneEndpoint": null}),
            "cannot change",
        ),
        (
            json!({"network": "host"}),
            "gives each container an address",
        ),
        (json!({"network": "../containers"}), "spec.network"),
        (
            json!({"loadBalancer": {"image": "a b"}}),
            "spec.loadBalancer.image",
        ),
        (
            json!({"failureDomains": [{"name": "a"}, {"name": "a"}]}),
            "Duplicate",
        ),
    ] {
        let patch = json!({"spec": spec}).to_string();
        let error = rig
            .kubectl(&["patch", KIND, "dev", "--type=merge", "-p", &patch])
            .await;
        let error = error.unwrap_err().to_string();
        assert!(error.contains(refusal), "{error}");
    }
}

/// The first three numbers of the network's lowest addresses.
async fn subnet_start(rig: &Rig) -> String {
    let format = "{{(index .IPAM.Config 0).Subnet}}";
    let subnet = run(&["docker", "network", "inspect", "-f", format, rig.network()]).await;
    subnet.rsplit_once('.').unwrap().0.to_owned()
}

#[tokio::test]
async fn an_engine_address_that_cannot_work_is_refused_at_once() {
    let command = [BINARY, "controller", "--docker-host", "/no/scheme"];
    let error = try_run(&command, "").await.unwrap_err().to_string();
    assert!(
        error.contains("write unix://PATH or tcp://HOST:PORT"),
        "{error}"
    );
}
