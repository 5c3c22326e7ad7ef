//! Foreign records, adoption, sharing, retention and orphans.

use anyhow::ensure;
use serde_json::{Value, json};
use testkit::eventually;

use crate::support::{KIND, World, ZONE, by_hand, spec, stand_in::TOKEN, text, with};

#[tokio::test]
async fn foreign_records_are_a_conflict_and_are_never_written() {
    let world = World::new().await;
    let cloudflare = &world.cloudflare;
    let worker = json!({"meta": {"read_only": true}});
    let foreign = [
        by_hand("alias", "CNAME", "other.example.net"),
        by_hand("same", "A", "192.0.2.1"),
        by_hand("other", "A", "198.51.100.1"),
        by_hand("child", "NS", "ns.example.net"),
        with(by_hand("worker", "AAAA", "100::"), worker),
        with(
            by_hand("@", "MX", "mail.example.net"),
            json!({"priority": 1}),
        ),
        by_hand("@", "TXT", "v=spf1 -all"),
    ]
    .map(|record| cloudflare.create(ZONE, record));
    let _operator = world.restless().start().await;

    for label in ["alias", "same", "other", "child"] {
        let wanted = spec(&format!("{label}.{ZONE}"), "A", "192.0.2.1");
        let message = world.put_expecting(label, wanted, "Conflict").await;
        assert!(message.contains("set adoption"), "{message}");
    }
    let wanted = spec("worker.example.com", "AAAA", "2001:db8::1");
    let wanted = with(wanted, json!({"adoption": "Overwrite"}));
    world.put_expecting("worker", wanted, "Conflict").await;
    for label in ["alias", "same", "child", "worker"] {
        world.unpublish(label).await;
    }
    assert!(cloudflare.writes().is_empty());

    world.publish("v4", spec(ZONE, "A", "192.0.2.1")).await;
    world.publish("v6", spec(ZONE, "AAAA", "2001:db8::1")).await;
    assert_eq!(cloudflare.record_count(), foreign.len() + 2);
    world.unpublish("v4").await;
    world.unpublish("v6").await;
    assert_eq!(cloudflare.records(ZONE), foreign);

    cloudflare.remove(ZONE, text(&foreign[2]["id"]));
    world.wait_ready(KIND, "other").await;
}

#[tokio::test]
async fn what_changed_since_the_last_listing_is_respected() {
    let world = World::new().await;
    let (cloudflare, _operator) = (&world.cloudflare, world.launch.start().await);
    world
        .publish("keep", spec("keep.example.com", "A", "192.0.2.1"))
        .await;

    // Cloudflare's refusal shows that a record exists, and not that it is ours.
    let twin = cloudflare.create(ZONE, by_hand("twin", "A", "192.0.2.1"));
    let wanted = spec("twin.example.com", "A", "192.0.2.1");
    world.put_expecting("twin", wanted, "Conflict").await;
    assert_eq!(world.record(ZONE, "twin.example.com"), twin);

    // Cloudflare accepts this one, so it takes the next listing to find that we came second.
    let first = cloudflare.create(ZONE, by_hand("late", "A", "198.51.100.1"));
    world
        .publish("late", spec("late.example.com", "A", "192.0.2.1"))
        .await;

    let id = world.record(ZONE, "keep.example.com")["id"].take();
    let takeover = json!({"comment": "k8s:them:0123456789abcdef"});
    let taken = cloudflare.edit(ZONE, text(&id), takeover).unwrap();
    world.unpublish("keep").await;
    assert_eq!(world.record(ZONE, "keep.example.com"), taken);
    world.wait_reason(KIND, "late", "Conflict").await;
    assert_eq!(world.record(ZONE, "late.example.com"), first);
}

#[tokio::test]
async fn a_name_that_was_not_free_is_given_back_even_after_a_crash() {
    let world = World::new().await;
    let mut operator = world.launch.start().await;
    let wanted = |label: &str| spec(&format!("{label}.{ZONE}"), "A", "192.0.2.1");
    let rival = |label| (world.cloudflare).create(ZONE, by_hand(label, "A", "198.51.100.1"));
    for label in ["holder", "renamed"] {
        world.publish(label, wanted(label)).await;
    }
    rival("holder");
    let edited = with(wanted("holder"), json!({"ttl": 300}));
    world.publish("holder", edited).await;
    for (resource, label) in [("renamed", "x"), ("new", "y")] {
        rival(label);
        world.put(resource, wanted(label)).await;
        // On a slow machine the listing is too old to rely on, and the conflict shows at once.
        let is_judged =
            |it: &Value| it["status"]["observedGeneration"] == it["metadata"]["generation"];
        world.wait_for(KIND, resource, is_judged).await;
    }

    operator.kill();
    operator.restart().await;
    for (resource, label) in [("renamed", "x"), ("new", "y")] {
        world.wait_reason(KIND, resource, "Conflict").await;
        let left = world.record(ZONE, &format!("{label}.{ZONE}"));
        assert_eq!(left["content"], "198.51.100.1");
    }
    assert!((world.lines(ZONE)).contains(&format!("holder.{ZONE} A 192.0.2.1")));
}

#[tokio::test]
async fn adoption_takes_only_what_its_policy_names() {
    let world = World::new().await;
    let settings = json!({"proxied": true, "comment": "ask Ops", "tags": ["team:ops"]});
    let theirs = json!({"comment": "k8s:old-cluster:0123456789abcdef"});
    let [same, differs, marked, _] = [
        with(by_hand("same", "A", "192.0.2.1"), settings),
        by_hand("differs", "A", "198.51.100.1"),
        with(by_hand("marked", "A", "192.0.2.1"), theirs),
        by_hand("alias", "CNAME", "other.example.net"),
    ]
    .map(|record| world.cloudflare.create(ZONE, record));
    let _operator = world.launch.start().await;
    let wanted = |label: &str, policy: &str| {
        let plain = spec(&format!("{label}.{ZONE}"), "A", "192.0.2.1");
        with(plain, json!({"adoption": policy}))
    };

    let unproxied = with(wanted("same", "IfIdentical"), json!({"proxied": false}));
    world.put_expecting("same", unproxied, "Conflict").await;
    world.publish("same", wanted("same", "IfIdentical")).await;
    let adopted = world.record(ZONE, "same.example.com");
    for field in ["id", "proxied", "tags"] {
        assert_eq!(adopted[field], same[field]);
    }
    let comment = text(&adopted["comment"]);
    assert!(comment.starts_with("k8s:") && comment.ends_with(" ask Ops"));
    world
        .put_expecting("thief", wanted("same", "Overwrite"), "Conflict")
        .await;

    world
        .put_expecting("differs", wanted("differs", "IfIdentical"), "Conflict")
        .await;
    let status = world
        .publish("differs", wanted("differs", "Overwrite"))
        .await;
    assert_eq!(status["status"]["record_id"], differs["id"]);
    world.publish("alias", wanted("alias", "Overwrite")).await;

    let grab = wanted("marked", "Overwrite");
    let message = world
        .put_expecting("marked", grab.clone(), "Conflict")
        .await;
    assert!(message.contains("adoptFrom: \"old-cluster\""), "{message}");
    let status = world
        .publish("marked", with(grab, json!({"adoptFrom": "old-cluster"})))
        .await;
    assert_eq!(status["status"]["record_id"], marked["id"]);
    let expected =
        ["alias", "differs", "marked", "same"].map(|it| format!("{it}.{ZONE} A 192.0.2.1"));
    assert_eq!(world.lines(ZONE), expected);
}

#[tokio::test]
async fn two_installations_share_a_name_only_if_both_agree() {
    let (east, west) = (World::new().await, World::new().await);
    let _east = east.restless().start().await;
    let same_cloudflare = (west.restless())
        .env("CLOUDFLARE_BASE_URL", east.cloudflare.base_url())
        .env("CLOUDFLARE_API_TOKEN", TOKEN);
    let _west = same_cloudflare.start().await;
    let www = |value, shared: bool| {
        with(
            spec("www.example.com", "A", value),
            json!({"shared": shared}),
        )
    };

    east.publish("www", www("192.0.2.1", false)).await;
    west.put_expecting("www", www("192.0.2.2", true), "Conflict")
        .await;
    east.publish("www", www("192.0.2.1", true)).await;
    west.wait_ready(KIND, "www").await;
    assert_eq!(east.lines(ZONE).len(), 2);

    west.put_expecting("www", www("192.0.2.1", true), "Conflict")
        .await;
    east.unpublish("www").await;
    west.wait_ready(KIND, "www").await;
    assert_eq!(east.lines(ZONE), ["www.example.com A 192.0.2.1"]);
}

#[tokio::test]
async fn retained_records_stay_and_orphans_go_only_on_request() {
    let world = World::new().await;
    let mut operator = world.restless().start().await;
    let wanted = |label: &str| spec(&format!("{label}.{ZONE}"), "A", "192.0.2.1");
    for label in ["live", "kept", "lost-1", "lost-2"] {
        world.publish(label, wanted(label)).await;
    }
    operator.kill();
    let retain = json!({"spec": {"deletionPolicy": "Retain"}});
    world.patch(KIND, "kept", retain).await;
    world.delete(KIND, "kept").await;
    for label in ["lost-1", "lost-2"] {
        let stripped = json!({"metadata": {"finalizers": null}});
        world.patch(KIND, label, stripped).await;
        world.unpublish(label).await;
    }

    operator.restart().await;
    world.wait_gone(KIND, "kept").await;
    eventually("orphans to be counted", async || {
        ensure!(
            operator
                .metrics()
                .await
                .sum("keelson_cloudflare_orphans", &[])
                == 2.0
        );
        Ok(())
    })
    .await;
    drop(operator);
    let too_few = world.restless().arg("--prune-orphans=1").start().await;
    world.wait_listings(ZONE, 2).await;
    assert_eq!(world.lines(ZONE).len(), 4);
    drop(too_few);

    let _operator = world.restless().arg("--prune-orphans=3").start().await;
    let left = [
        "kept.example.com A 192.0.2.1",
        "live.example.com A 192.0.2.1",
    ];
    world.wait_lines(ZONE, &left).await;
    let id = world.record(ZONE, "kept.example.com")["id"].take();
    let again = world.publish("kept", wanted("kept")).await;
    assert_eq!(again["status"]["record_id"], id);
}

#[tokio::test]
async fn letting_go_of_a_record_does_not_undo_its_takeover() {
    let world = World::new().await;
    let _operator = world.launch.start().await;
    let www = spec("www.example.com", "A", "192.0.2.1");
    let id = world.publish("www", www.clone()).await["status"]["record_id"].take();
    let takeover = json!({"comment": "k8s:them:0123456789abcdef"});
    let taken = world.cloudflare.edit(ZONE, text(&id), takeover).unwrap();

    let retaining = with(www, json!({"deletionPolicy": "Retain"}));
    world.put_expecting("www", retaining, "Conflict").await;
    world.unpublish("www").await;
    assert_eq!(world.cloudflare.records(ZONE), [taken]);
}
