//! Replicas leave the readers when they are unfit, and return when they are fit.

use anyhow::ensure;
use serde_json::json;
use sql_connection::mysql_async::{Row, prelude::Queryable};
use testkit::{Sandbox, eventually};

use crate::fixtures::*;

#[tokio::test]
async fn stopped_hung_and_dead_replicas_leave_and_return() {
    let sandbox = Sandbox::new("readers").await;
    let (launch, [primary, first, second]) = tokio::join!(sandbox.operator(BINARY), async {
        Topology::new(&sandbox, "shop").replicated().await
    });
    let mut operator = launch.start().await;
    let set = Set::probing(&sandbox, "shop").await;
    set.routes(Some(0), &[1, 2]).await;
    set.reason("Ready").await;

    // A healthy set under load costs one connection to each server, and no writes.
    operator.assert_restart_writes_nothing().await;
    first.wait_for_probes(1).await;
    let connections = first.probe_connections().await;
    for _ in 0..5 {
        primary.write().await;
        first.wait_for_probes(1).await;
    }
    assert_eq!(connections.len(), 1);
    assert_eq!(first.probe_connections().await, connections);
    // That is one bad sample.
    first.sql(&format!("KILL {}", connections[0])).await;
    first.wait_for_probes(3).await;
    assert_eq!(operator.writes(), []);

    // The servers are still probed after an edit that finds no pod.
    let selecting = |app, port| json!({"selector": {"matchLabels": {"app": app}}, "port": port});
    set.change(selecting("shpo", 3307)).await;
    assert!(set.reason("NoPods").await.contains("go on serving"));
    first.sql("STOP SLAVE IO_THREAD").await;
    set.out(1, "ReplicationStopped").await;
    set.routes(Some(0), &[2]).await;
    set.change(selecting("shop", 3306)).await;
    set.reason("Ready").await;
    let labels = [
        "member=\"shop-1\"",
        "role=\"Replica\"",
        "reason=\"ReplicationStopped\"",
    ];
    eventually("the metric", async || {
        ensure!(
            operator
                .metrics()
                .await
                .sum("keelson_mariadb_member_info", &labels)
                == 1.0
        );
        Ok(())
    })
    .await;

    second.sql("STOP SLAVE 'named' SQL_THREAD").await;
    set.routes(Some(0), &[0]).await;
    set.change(json!({"readFallback": "None"})).await;
    assert!(
        set.reason("NoReaders")
            .await
            .contains("shop-2: ReplicationStopped")
    );
    assert_eq!(endpoints_of(&set.slices("read").await[0]).count(), 0);
    operator.assert_restart_writes_nothing().await;

    // What RESET SLAVE leaves of the default connection must not count against the named one.
    second
        .sql("CHANGE MASTER TO MASTER_HOST = 'unused'; RESET SLAVE; START SLAVE 'named'")
        .await;
    first.sql("START SLAVE").await;
    set.routes(Some(0), &[1, 2]).await;

    // One server hangs, within its long timeout, while another's change shows.
    first.signal("STOP").await;
    second.sql("STOP SLAVE 'named'").await;
    set.routes(Some(0), &[1]).await;
    second.sql("START SLAVE 'named'").await;
    set.change(json!({"probe": {"timeout": "1s"}})).await;
    set.out(1, "Unreachable").await;
    set.routes(Some(0), &[2]).await;
    first.signal("CONT").await;
    set.routes(Some(0), &[1, 2]).await;

    first.signal("KILL").await;
    set.routes(Some(0), &[2]).await;
    first.revive().await;
    set.routes(Some(0), &[1, 2]).await;

    first.set_ready(false).await;
    set.out(1, "NotReady").await;
    set.routes(Some(0), &[2]).await;

    // Deleting the set ends its probes, and takes its Services along.
    sandbox.delete(KIND, "shop").await;
    sandbox.wait_gone("Service", "shop-read").await;
    sandbox
        .wait_gone("EndpointSlice", "shop-write-ipv4-0")
        .await;
    eventually("the probes to end", async || {
        ensure!(primary.probe_connections().await.is_empty());
        ensure!(!operator.metrics().await.0.contains("set=\"shop\""));
        Ok(())
    })
    .await;
}

#[tokio::test]
async fn lag_is_caught_whatever_the_replica_reports() {
    let sandbox = Sandbox::new("lag").await;
    let (launch, [primary, first, second]) = tokio::join!(sandbox.operator(BINARY), async {
        Topology::new(&sandbox, "shop").replicated().await
    });
    let mut operator = launch.start().await;
    let set = Set::probing(&sandbox, "shop").await;
    set.change(json!({"probe": {"maxLag": "1s"}})).await;
    set.routes(Some(0), &[1, 2]).await;

    // Nothing arrives, so the replica sees nothing wrong for a minute.
    Server::shun(&[&first], Some(&primary.ip)).await;
    primary.write().await;
    assert_eq!(set.out(1, "Lagging").await["lag"], "OverLimit");
    let report: Row = first
        .connect()
        .await
        .query_first("SHOW SLAVE STATUS")
        .await
        .unwrap()
        .unwrap();
    assert_eq!(report.get("Slave_IO_Running"), Some("Yes".to_owned()));
    assert_eq!(report.get("Seconds_Behind_Master"), Some(0));
    second.catch_up_with(&primary).await;
    second.wait_for_probes(3).await;
    set.routes(Some(0), &[2]).await;
    assert_eq!(set.member(2, |_| true).await["lag"], "WithinLimit");
    let metrics = operator.metrics().await;
    let lag = |member| metrics.sum("keelson_mariadb_member_lag_seconds", &[member]);
    assert!(
        lag("\"shop-1\"") > 1.0 && lag("\"shop-2\"") == 0.0,
        "{}",
        metrics.0
    );
    // A new process has seen none of this, and must still not let it back in.
    operator.assert_restart_writes_nothing().await;
    Server::shun(&[&first], None).await;
    first.sql("STOP SLAVE; START SLAVE").await;
    set.routes(Some(0), &[1, 2]).await;

    // It receives, but cannot apply.
    let mut lock = second.connect().await;
    lock.query_drop("LOCK TABLES shop.orders READ")
        .await
        .unwrap();
    primary.write().await;
    set.out(2, "Lagging").await;
    set.routes(Some(0), &[1]).await;
    lock.disconnect().await.unwrap();
    set.routes(Some(0), &[1, 2]).await;

    // An idle delayed replica reports no lag either.
    first
        .sql("STOP SLAVE; CHANGE MASTER TO MASTER_DELAY = 3600; START SLAVE")
        .await;
    set.out(1, "Delayed").await;
    second.sql("STOP SLAVE 'named'; CHANGE MASTER 'named' TO MASTER_PASSWORD = 'wrong'; START SLAVE 'named'").await;
    set.out(2, "Disconnected").await;
    set.routes(Some(0), &[0]).await;
}
