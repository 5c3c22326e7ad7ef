//! Services, ConfigMaps, Secrets and tokens. The resync is minutes away, so only watches act here.

use serde_json::{Value, json};
use testkit::Sandbox;

use crate::support::{FREE_ZONE, KIND, World, ZONE, spec, stand_in::Plan, with};

async fn load_balancer(sandbox: &Sandbox, ingress: Value) {
    let spec = json!({
        "type": "LoadBalancer", "allocateLoadBalancerNodePorts": false, "ports": [{"port": 80}],
    });
    let service =
        json!({"apiVersion": "v1", "kind": "Service", "metadata": {"name": "lb"}, "spec": spec});
    sandbox.apply_value(&service).await;
    let status = json!({"loadBalancer": {"ingress": ingress}});
    sandbox.patch_status("Service", "lb", status).await;
}

#[tokio::test]
async fn a_record_follows_a_service_in_any_watched_namespace() {
    let ingress = Sandbox::new("ingress").await;
    let world = World::watching(&[ingress.namespace()]).await;
    let _operator = world.launch.start().await;
    let from = |namespace: &str| {
        let service = json!({"name": "lb", "namespace": namespace});
        json!({"name": "www.example.com", "content": {"service": service}})
    };
    let message = world
        .put_expecting("www", from("default"), "ServiceNotFound")
        .await;
    assert!(message.contains("not watched"), "{message}");
    world
        .put_expecting("www", from(ingress.namespace()), "ServiceNotFound")
        .await;

    let addresses = Vec::from_iter((1..=8).map(|n| json!({"ip": format!("192.0.2.{n}")})));
    load_balancer(&ingress, json!(addresses)).await;
    world.wait_ready(KIND, "www").await;
    let eight = world.cloudflare.records(ZONE);
    assert_eq!(eight.len(), 8);

    world.cloudflare.forget_calls();
    load_balancer(&ingress, json!(Vec::from_iter(addresses.iter().rev()))).await;
    load_balancer(&ingress, json!([])).await;
    world.wait_reason(KIND, "www", "NoAddress").await;
    assert_eq!(world.cloudflare.records(ZONE), eight);
    assert!(world.cloudflare.writes().is_empty());

    load_balancer(&ingress, json!([{"hostname": "lb.example.net"}])).await;
    world
        .wait_lines(ZONE, &["www.example.com CNAME lb.example.net"])
        .await;
    ingress.delete("Service", "lb").await;
    world.wait_reason(KIND, "www", "ServiceNotFound").await;
    assert_eq!(world.lines(ZONE).len(), 1);
    world.unpublish("www").await;
    assert_eq!(world.lines(ZONE).len(), 0);
}

#[tokio::test]
async fn the_zone_comes_by_name_or_id_from_a_value_config_map_or_secret() {
    let world = World::new().await;
    let mut operator = world.launch.start().await;
    let point_at = async |zone: &str| {
        let data =
            json!({"name": format!("{zone}.\r\n"), "id": world.cloudflare.zone_id(zone) + "\n"});
        world.put_secret("zone", data.clone()).await;
        let map = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "zone"}});
        world.apply_value(&with(map, json!({"data": data}))).await;
    };
    let mut labels = Vec::new();
    for key in ["name", "id"] {
        for source in ["configMap", "secret"] {
            let label = format!("{key}-{source}").to_lowercase();
            let zone = json!({"zone": {key: {"from": {source: {"name": "zone", "key": key}}}}});
            let wanted = with(spec(&label, "A", "192.0.2.1"), zone);
            world
                .put_expecting(&label, wanted, "ReferenceNotFound")
                .await;
            labels.push(label);
        }
    }
    for (zone, other) in [(ZONE, FREE_ZONE), (FREE_ZONE, ZONE)] {
        point_at(zone).await;
        let expected = labels
            .iter()
            .map(|label| format!("{label}.{zone} A 192.0.2.1"));
        world.wait_lines(zone, &Vec::from_iter(expected)).await;
        world.wait_lines(other, &[""; 0]).await;
    }

    world
        .put_secret("zone", json!({"name": "hunter2.example"}))
        .await;
    world.wait_reason(KIND, "name-secret", "ZoneNotFound").await;
    world.assert_never_shown(&operator, "hunter2").await;

    world.delete("Secret", "zone").await;
    world.delete("ConfigMap", "zone").await;
    operator.restart().await;
    for label in &labels {
        world.unpublish(label).await;
    }
    assert_eq!(world.cloudflare.record_count(), 0);

    let by_id = json!({"zone": {"id": {"value": world.cloudflare.zone_id(ZONE)}}});
    world
        .publish("by-id", with(spec("@", "A", "192.0.2.1"), by_id))
        .await;
    let gone = json!({"secret": {"name": "zone", "key": "name", "optional": true}});
    let optional = json!({"zone": {"name": {"from": gone}}});
    world
        .publish(
            "optional",
            with(spec("a.example.com", "A", "192.0.2.1"), optional),
        )
        .await;
    assert_eq!(
        world.lines(ZONE),
        ["a.example.com A 192.0.2.1", "example.com A 192.0.2.1"]
    );
}

#[tokio::test]
async fn the_longest_zone_is_inferred_on_any_page_and_once_it_exists() {
    let world = World::new().await;
    for number in 0..60 {
        world
            .cloudflare
            .add_zone(&format!("zone-{number}.example"), Plan::Free);
    }
    world.cloudflare.add_zone("dev.example.com", Plan::Free);
    let _operator = world.restless().start().await;
    world
        .publish("dev", spec("a.dev.example.com", "A", "192.0.2.1"))
        .await;
    assert_eq!(world.lines("dev.example.com").len(), 1);

    let early = spec("a.example.net", "A", "192.0.2.1");
    world.put_expecting("new", early, "ZoneNotFound").await;
    world.cloudflare.add_zone("example.net", Plan::Free);
    world.wait_ready(KIND, "new").await;
}

#[tokio::test]
async fn a_resources_own_token_rotates_without_a_restart_and_outlives_its_secret() {
    let world = World::new().await;
    let cloudflare = &world.cloudflare;
    let launch = world.launch.clone().env("CLOUDFLARE_API_TOKEN", "");
    let operator = launch
        .env("RUST_LOG", "cloudflare_dns_operator=trace")
        .start()
        .await;
    let wanted = |label: &str, value| {
        let token = json!({"apiTokenSecretRef": {"name": label}});
        with(spec(&format!("{label}.{ZONE}"), "A", value), token)
    };
    let set_token =
        async |label, token: &str| world.put_secret(label, json!({"api-token": token})).await;
    world
        .put_expecting("www", spec("www.example.com", "A", "192.0.2.1"), "NoToken")
        .await;

    cloudflare.add_token("s3cret-first", &[ZONE], true);
    set_token("www", "s3cret-first\n").await;
    world.publish("www", wanted("www", "192.0.2.1")).await;

    // A token that may only read gets nothing written through its neighbour's.
    cloudflare.add_token("s3cret-reader", &[ZONE], false);
    set_token("reader", "s3cret-reader").await;
    world
        .put_expecting("reader", wanted("reader", "192.0.2.9"), "Unauthorized")
        .await;
    set_token("reader", "Bearer s3cret").await;
    world.wait_reason(KIND, "reader", "InvalidSecret").await;

    cloudflare.revoke_token("s3cret-first");
    let message = world
        .put_expecting("www", wanted("www", "192.0.2.2"), "Unauthorized")
        .await;
    assert!(message.contains("Invalid access token"), "{message}");
    cloudflare.add_token("s3cret-second", &[ZONE], true);
    set_token("www", "s3cret-second").await;
    world.wait_ready(KIND, "www").await;
    assert_eq!(world.lines(ZONE), ["www.example.com A 192.0.2.2"]);
    world.assert_never_shown(&operator, "s3cret").await;

    world.delete("Secret", "www").await;
    world.wait_reason(KIND, "www", "ReferenceNotFound").await;
    world.unpublish("www").await;
    assert_eq!(cloudflare.record_count(), 0);
}

#[tokio::test]
async fn namespaces_are_confined_to_their_domains() {
    let world = World::new().await;
    let grants = format!("{}=team.example.com,other=*", world.namespace());
    let _operator = world
        .launch
        .clone()
        .env("ALLOWED_ZONES", grants)
        .start()
        .await;
    world
        .publish("www", spec("www.team.example.com", "A", "192.0.2.1"))
        .await;
    for name in ["myteam.example.com", "team.example.org"] {
        world
            .put_expecting("www", spec(name, "A", "192.0.2.1"), "ZoneNotAllowed")
            .await;
    }
    assert_eq!(world.cloudflare.writes().len(), 1);
    world.unpublish("www").await;
    assert_eq!(world.cloudflare.record_count(), 0);
}

#[tokio::test]
async fn a_new_child_zone_takes_records_only_once_it_is_active_and_never_its_delegation() {
    const CHILD: &str = "dev.example.com";
    let world = World::new().await;
    let mut operator = world.restless().start().await;
    let (www, delegation) = (
        "www.dev.example.com A 192.0.2.1",
        "dev.example.com NS ns.example.net",
    );
    world
        .publish("www", spec("www.dev.example.com", "A", "192.0.2.1"))
        .await;
    world
        .publish("ns", spec(CHILD, "NS", "ns.example.net"))
        .await;
    operator.kill();
    world.cloudflare.add_zone(CHILD, Plan::Free);
    world.cloudflare.set_zone_status(CHILD, "pending");
    operator.restart().await;
    world
        .publish(
            "www",
            with(
                spec("www.dev.example.com", "A", "192.0.2.1"),
                json!({"ttl": 60}),
            ),
        )
        .await;
    assert_eq!(world.lines(ZONE), [delegation, www]);

    world.cloudflare.set_zone_status(CHILD, "active");
    world.wait_lines(CHILD, &[www]).await;
    world.wait_listings(CHILD, 2).await;
    world.wait_lines(ZONE, &[delegation]).await;
    assert_eq!(world.lines(CHILD), [www]);
}

#[tokio::test]
async fn a_revoked_token_does_not_hold_up_a_deletion_that_the_operators_own_can_make() {
    let world = World::new().await;
    let _operator = world.restless().start().await;
    world.cloudflare.add_token("team", &[ZONE], true);
    world.put_secret("team", json!({"api-token": "team"})).await;
    let token = json!({"apiTokenSecretRef": {"name": "team"}});
    world
        .publish(
            "www",
            with(spec("www.example.com", "A", "192.0.2.1"), token),
        )
        .await;
    world.cloudflare.revoke_token("team");
    world.delete("Secret", "team").await;
    world.unpublish("www").await;
    assert_eq!(world.cloudflare.record_count(), 0);
}

#[tokio::test]
async fn a_zone_that_is_deleted_and_added_again_gets_its_records_back() {
    let world = World::new().await;
    let _operator = world.restless().start().await;
    let www = spec("www.example.com", "A", "192.0.2.1");
    world.publish("www", www).await;
    let old_id = world.cloudflare.zone_id(ZONE);
    world.cloudflare.replace_zone(ZONE);
    let lines = ["www.example.com A 192.0.2.1"];
    world.wait_lines(ZONE, &lines).await;

    // The operator cannot tell a deleted zone from one that the token may no longer see.
    let message = world.wait_reason(KIND, "www", "ZoneNotFound").await;
    assert!(message.contains(&old_id), "{message}");
    let forget = json!({"metadata": {"annotations": {"dns.cloudflare.com/zones": null}}});
    world.patch(KIND, "www", forget).await;
    world.wait_ready(KIND, "www").await;
}
