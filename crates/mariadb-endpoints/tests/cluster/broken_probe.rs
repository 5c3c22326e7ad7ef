//! When the fault is the operator's own, traffic flows as before.

use futures::future::try_join_all;
use serde_json::json;
use sql_connection::mysql_async::prelude::Queryable;
use testkit::{Sandbox, eventually};

use crate::fixtures::*;

#[tokio::test]
async fn no_slice_changes_while_the_probe_is_broken_or_handed_over() {
    let sandbox = Sandbox::new("broken-probe").await;
    let (launch, [primary, first, second]) = tokio::join!(sandbox.operator(BINARY), async {
        Topology::new(&sandbox, "shop").replicated().await
    });
    let launch = launch
        .env("LEADER_ELECTION", true)
        .env("LEASE_DURATION", "60s");
    let mut leader = launch.start().await;
    let set = Set::probing(&sandbox, "shop").await;
    second.sql("STOP ALL SLAVES").await;
    set.out(2, "ReplicationStopped").await;
    set.routes(Some(0), &[1]).await;
    let everywhere = async |statement: &str| {
        for server in [&primary, &first, &second] {
            server
                .sql(&format!("SET sql_log_bin = 0; {statement}"))
                .await;
        }
    };
    let login = async |password: &str| {
        secret(
            &sandbox,
            "monitor",
            json!({"username": "monitor", "password": password}),
        )
        .await;
    };

    let mut operator = launch.start().await;
    leader.stop().await;
    operator.reset();
    first.wait_for_probes(4).await;
    // The probe has nothing to do with root's password.
    everywhere("ALTER USER root@localhost IDENTIFIED BY 'rotated'").await;
    first.wait_for_probes(3).await;
    assert_eq!(operator.writes(), []);

    login("wrong-secret").await;
    assert!(set.reason("AccessDenied").await.contains("probe.secretRef"));
    sandbox.delete("Secret", "monitor").await;
    assert!(
        set.reason("SecretUnusable")
            .await
            .contains("Secret monitor does not exist")
    );
    everywhere("ALTER USER monitor IDENTIFIED BY 'second-secret'").await;
    // As `echo` leaves it.
    login("second-secret\n").await;
    set.reason("Ready").await;

    // Probes ended with a process, with a login and with its Secret. Only the test's own were rude.
    assert!(primary.logged_abort_by("admin").await);
    assert!(!primary.logged_abort_by("monitor").await);

    // The primary is full, and the new process has no connection to it from before.
    let mut admin = primary.connect().await;
    let crowd = try_join_all((0..10).map(|_| connect(&primary.ip, "app"))).await;
    let mut limit = async |connections: u32| {
        let statement = format!("SET GLOBAL max_connections = {connections}");
        admin.query_drop(statement).await.unwrap();
    };
    limit(10).await;
    operator.stop().await;
    operator.restart().await;
    let message = set.reason("TooManyConnections").await;
    assert!(message.contains("shop-0") && message.contains("max_connections"));
    first.wait_for_probes(4).await;
    assert_eq!(slice_writes(&operator), []);
    limit(1000).await;
    drop(crowd.unwrap());
    set.reason("Ready").await;

    everywhere("REVOKE SLAVE MONITOR ON *.* FROM monitor; KILL USER monitor").await;
    assert!(
        set.reason("MissingPrivilege")
            .await
            .contains("GRANT SLAVE MONITOR")
    );
    everywhere("GRANT SLAVE MONITOR ON *.* TO monitor").await;
    set.reason("Ready").await;

    // The servers drop the operator's packets, and no one else's. They must all begin within one
    // timeout, or the first would rightly be taken for dead.
    set.change(json!({"probe": {"timeout": "6s"}})).await;
    let all = [&primary, &first, &second];
    Server::shun(&all, Some(&primary.address_of_client().await)).await;
    assert!(
        set.reason("ServersUnreachable")
            .await
            .contains("shop-0, shop-1, shop-2")
    );
    let client = "mariadb -h shop-write -u app -papp -e 'INSERT INTO shop.orders VALUES ()'";
    eventually("a write", async || first.shell(client).await).await;
    assert_eq!(slice_writes(&operator), []);
    operator.assert_restart_writes_nothing().await;
    Server::shun(&all, None).await;
    set.reason("Ready").await;
    first.wait_for_probes(3).await;
    assert_eq!(slice_writes(&operator), []);

    // It was following the servers again, not just holding.
    second.sql("START ALL SLAVES").await;
    set.routes(Some(0), &[1, 2]).await;
    let seen = format!(
        "{}{}{}",
        leader.log(),
        operator.log(),
        json!(sandbox.list("Event", "").await)
    );
    assert!(!format!("{seen}{}", set.status().await).contains("-secret"));
}
