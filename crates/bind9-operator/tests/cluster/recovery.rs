//! Lost pods and disks, changes behind our back, and no operator at all.

use anyhow::ensure;
use bind9_operator::named::Purpose;
use serde_json::json;
use testkit::{Signal, condition, eventually, run};

use crate::{
    fixture::{Pod, Rig, dig, ds_of, nsupdate, process_of, record, serial, temporary_file, zone},
    prober::Prober,
};

const WWW: &[&str] = &["192.0.2.1"];

async fn rndc(rig: &Rig, primary: &Pod, command: &[&str]) {
    let key = temporary_file(&rig.keyring().await.key(Purpose::Control).statement());
    let (host, key) = (
        primary.address.ip().to_string(),
        key.path().to_str().unwrap(),
    );
    run(&[&["rndc", "-s", &host, "-p", "9953", "-k", key], command].concat()).await;
}

async fn wait_until_gone(rig: &Rig, pod: &Pod) {
    eventually("the old pod to end", async || {
        ensure!(
            rig.get("Pod", &pod.name)
                .await
                .is_none_or(|it| it["metadata"]["uid"] != *pod.uid)
        );
        Ok(())
    })
    .await;
}

#[tokio::test]
async fn any_pod_can_be_replaced_and_a_new_one_gets_no_query_until_it_is_complete() {
    let mut rig = Rig::serving("replace", 1).await;
    rig.add("www", "www", "A", WWW).await;
    let service = rig.service("dns").await;
    let prober = Prober::start(service, "www.example.com.", WWW);
    let (secondary, before) = (
        rig.pod("secondary").await,
        serial(service, "example.com").await,
    );
    rig.replace("secondary").await;
    rig.assert_answers("www.example.com", "A", WWW).await;
    wait_until_gone(&rig, &secondary).await;
    rig.wait_until_secondaries_take_queries().await;

    // With no operator, the new primary stays empty, and the secondary must never learn of that.
    rig.operator.kill();
    let primary = rig.pod("primary").await;
    rig.delete("Pod", &primary.name).await;
    wait_until_gone(&rig, &primary).await;
    assert_eq!(rig.pods(Some("primary")).await, []);
    rig.apply_value(&record("late", "late", "A", WWW)).await;
    rig.operator.restart().await;
    rig.wait_ready("DNSRecord", "late").await;
    rig.assert_answers("late.example.com", "A", WWW).await;
    rig.assert_answers("www.example.com", "A", WWW).await;
    assert!(serial(service, "example.com").await > before);
    prober.assert_all_answered();
}

#[tokio::test]
async fn a_primary_without_secondaries_is_replaced_with_no_gap() {
    let rig = Rig::serving("alone", 0).await;
    rig.add("www", "www", "A", WWW).await;
    let prober = Prober::start(rig.service("dns").await, "www.example.com.", WWW);
    let old = rig.pod("primary").await;
    rig.patch(
        "Bind9Cluster",
        "dns",
        json!({"spec": {"image": "localhost/bind9:test"}}),
    )
    .await;
    wait_until_gone(&rig, &old).await;
    prober.assert_all_answered();
}

#[tokio::test]
async fn a_primary_that_comes_back_with_older_data_never_takes_the_serial_backwards() {
    let rig = Rig::empty("older").await;
    let storage = json!({"storage": {"size": "1Gi"}});
    rig.serve(json!({"primary": storage, "secondary": {"replicas": 1}}))
        .await;
    rig.add("www", "www", "A", WWW).await;
    rig.add("moves", "moves", "A", &["192.0.2.2"]).await;
    rig.apply_value(&zone("brief", "brief.example")).await;
    rig.wait_ready("DNSZone", "brief").await;
    let service = rig.service("dns").await;
    let prober = Prober::start(service, "www.example.com.", WWW);

    // The volume stays behind while a primary without one carries on.
    rig.patch(
        "Bind9Cluster",
        "dns",
        json!({"spec": {"primary": {"storage": null}}}),
    )
    .await;
    rig.wait_ready("Bind9Cluster", "dns").await;
    rig.wait_gone("Pod", "dns-primary-0").await;
    rig.delete("DNSZone", "brief").await;
    rig.add("moves", "moves", "A", &["192.0.2.3"]).await;
    let before = serial(service, "example.com").await;
    let moved = Prober::start(service, "moves.example.com.", &["192.0.2.3"]);

    rig.patch("Bind9Cluster", "dns", json!({"spec": {"primary": storage}}))
        .await;
    rig.wait_ready("Bind9Cluster", "dns").await;
    assert_eq!(rig.pod("primary").await.name, "dns-primary-0");
    rig.add("new", "new", "A", WWW).await;
    rig.assert_answers("moves.example.com", "A", &["192.0.2.3"])
        .await;
    rig.assert_answers("brief.example", "SOA", &[]).await;
    assert!(serial(service, "example.com").await > before);

    rig.replace("primary").await;
    rig.add("newer", "newer", "A", WWW).await;
    rig.assert_answers("moves.example.com", "A", &["192.0.2.3"])
        .await;
    moved.assert_all_answered();
    prober.assert_all_answered();
}

#[tokio::test]
async fn changes_behind_our_back_are_repaired() {
    let mut rig = Rig::serving("drift", 1).await;
    rig.add("www", "www", "A", WWW).await;
    rig.add("gone", "gone", "A", WWW).await;
    let (primary, key) = (
        rig.pod("primary").await,
        rig.keyring().await.key(Purpose::Update).statement(),
    );
    let vandalism = "del www.example.com\nadd www.example.com 1 CNAME a.org\nadd odd\\032name.example.com 1 LOC 1 N 1 E 1m";
    nsupdate(primary.address, Some(&key), vandalism)
        .await
        .unwrap();
    rig.wait_for_answers("www.example.com", "A", WWW).await;
    rig.wait_for_answers("odd\\032name.example.com", "LOC", &[])
        .await;

    // The same serial with other contents, or a lower one, must not fool the secondary.
    rig.operator.kill();
    let before = serial(primary.address, "example.com").await;
    rndc(
        &rig,
        &primary,
        &["delzone", "-clean", "example.com", "in", "main"],
    )
    .await;
    rig.delete("DNSRecord", "gone").await;
    rig.operator.restart().await;
    rig.wait_for_answers("gone.example.com", "A", &[]).await;
    rig.wait_for_answers("www.example.com", "A", WWW).await;
    assert!(serial(primary.address, "example.com").await > before);

    // A named that restarts in its pod finds its zones on disk, and is checked before it serves.
    for pod in rig.pods(None).await {
        let _ = rig
            .kubectl(&["exec", &pod.name, "--", "sh", "-c", "kill 1"])
            .await;
        rig.wait_for("Pod", &pod.name, |it| {
            it["status"]["containerStatuses"][0]["restartCount"] == 1
        })
        .await;
    }
    rig.add("after", "after", "A", WWW).await;
    rig.wait_for_answers("www.example.com", "A", WWW).await;
}

#[tokio::test]
async fn ready_waits_for_a_lagging_pod_and_a_long_outage_is_not_held_against_the_primary() {
    let rig = Rig::serving("outage", 1).await;
    let (primary, secondary) = (rig.pod("primary").await, rig.pod("secondary").await);
    rig.add("www", "www", "A", WWW).await;

    // The secondary's own network namespace holds the rule, so it ends with the pod.
    let process = process_of(&rig, &secondary).await.to_string();
    let service = rig.service("dns-primary").await.ip().to_string();
    let partition = async |verb| {
        run(&[
            "nsenter", "-t", &process, "-n", "iptables", verb, "INPUT", "-s", &service, "-j",
            "DROP",
        ])
        .await;
    };
    partition("-A").await;
    rig.apply_value(&record("late", "late", "A", WWW)).await;
    assert!(
        rig.wait_reason("DNSRecord", "late", "Propagating")
            .await
            .contains(&secondary.name)
    );
    rig.wait_ready("DNSRecord", "www").await;
    // This is the point at which named would start to shun its primary for ten minutes.
    eventually("named to give up a refresh", async || {
        ensure!(
            rig.kubectl(&["logs", &secondary.name])
                .await?
                .contains("retry limit for primary")
        );
        Ok(())
    })
    .await;
    partition("-D").await;
    rig.wait_ready("DNSRecord", "late").await;

    // A frozen primary is reported, and its zone is served meanwhile.
    let frozen = process_of(&rig, &primary).await;
    testkit::signal(frozen, Signal::SIGSTOP);
    rig.apply_value(&record("frozen", "frozen", "A", WWW)).await;
    // The first lasts only until the kubelet's probe fails too.
    rig.wait_for("DNSZone", "example", |zone| {
        let reason = condition(zone, "Ready")["reason"].as_str();
        matches!(reason, Some("Unreachable" | "PrimaryUnavailable"))
    })
    .await;
    assert_eq!(
        dig(secondary.address, "www.example.com", "A")
            .await
            .unwrap(),
        WWW
    );
    testkit::signal(frozen, Signal::SIGCONT);
    rig.wait_ready("DNSRecord", "frozen").await;
}

#[tokio::test]
async fn a_zone_that_cannot_be_loaded_holds_up_no_other_and_a_damaged_one_is_rebuilt() {
    let mut rig = Rig::empty("broken").await;
    rig.serve(json!({"secondary": {"replicas": 1, "storage": {"size": "1Gi"}}}))
        .await;
    rig.add("www", "www", "A", WWW).await;
    let mut signed = zone("signed", "signed.test");
    signed["spec"]["dnssec"] = json!({"enabled": true});
    rig.apply_value(&signed).await;
    ds_of(&rig, "signed").await;

    // Both copies of the signing key are lost, and then the primary.
    rig.operator.kill();
    rig.delete("Secret", "dnssec-signed.test").await;
    rig.delete("Secret", "dns-keys").await;
    rig.operator.restart().await;
    rig.wait_reason("DNSZone", "signed", "SigningKeyLost").await;
    rig.wait_ready("Bind9Cluster", "dns").await;
    let primary = rig.replace("primary").await;
    rig.add("after", "after", "A", WWW).await;
    let secondary = rig.pod("secondary").await.address;
    assert_eq!(
        dig(secondary, "signed.test", "DNSKEY").await.unwrap().len(),
        1
    );

    let damage = "cd /var/lib/keelson; for file in *-*.db; do echo junk > $file; done; kill 1";
    rndc(&rig, &primary, &["sync", "-clean"]).await;
    let _ = rig
        .kubectl(&["exec", &primary.name, "--", "sh", "-c", damage])
        .await;
    rig.wait_for("Pod", &primary.name, |it| {
        it["status"]["containerStatuses"][0]["restartCount"] == 1
    })
    .await;
    rig.add("rebuilt", "rebuilt", "A", WWW).await;

    // A secondary comes back with its disk, and the primary answers meanwhile.
    let prober = Prober::start(rig.service("dns").await, "www.example.com.", WWW);
    rig.replace("secondary").await;
    rig.assert_answers("rebuilt.example.com", "A", WWW).await;
    prober.assert_all_answered();
}

#[tokio::test]
async fn a_new_zone_whose_key_never_arrives_holds_up_no_new_pod() {
    let rig = Rig::serving("keyless", 0).await;
    let signed = |name: &str| {
        let mut signed = zone(name, &format!("{name}.test"));
        signed["spec"]["dnssec"] = json!({"enabled": true});
        signed
    };
    let mut paused = signed("paused");
    paused["metadata"]["annotations"] = json!({"keelson.dev/paused": "true"});
    rig.apply_value(&paused).await;
    rig.pause("Bind9Cluster", "dns", true).await;
    rig.apply_value(&signed("waiting")).await;
    rig.wait_reason("DNSZone", "waiting", "LoadingKeys").await;
    rig.replace("primary").await;
    rig.add("www", "www", "A", WWW).await;

    rig.pause("Bind9Cluster", "dns", false).await;
    ds_of(&rig, "waiting").await;
    assert_eq!(rig.get("Secret", "dnssec-paused.test").await, None);
}

#[tokio::test]
async fn a_primary_whose_serials_are_behind_a_secondarys_overtakes_it() {
    let mut rig = Rig::serving("behind", 1).await;
    rig.operator.kill();
    let (primary, key) = (
        rig.pod("primary").await,
        rig.keyring().await.key(Purpose::Update).statement(),
    );
    // Serials wrap around, so two long steps forwards end a little behind.
    for zone in ["example.com", "catalog.keelson.invalid"] {
        let start = serial(rig.pod("secondary").await.address, "example.com").await;
        for step in [i32::MAX as u32 - 100_000, u32::MAX - 200_000] {
            let soa = format!(
                "zone {zone}\nadd {zone} 60 SOA a. a. {} 60 10 86400 60",
                start.wrapping_add(step)
            );
            nsupdate(primary.address, Some(&key), &soa).await.unwrap();
        }
    }
    rig.operator.restart().await;
    rig.add("www", "www", "A", WWW).await;
    rig.assert_answers("www.example.com", "A", WWW).await;
    rig.apply_value(&zone("new", "new.test")).await;
    rig.wait_ready("DNSZone", "new").await;
}
