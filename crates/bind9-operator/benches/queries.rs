//! What our configuration costs named, by dnsperf.

use std::net::SocketAddr;

use bind9_operator::named::DNS_PORT;
use serde_json::json;
use testkit::{
    Sandbox,
    bench::{Table, create_all, watch_until},
    condition, eventually, try_run,
};

use crate::fixture::{Rig, dig, record};

const NAMES: usize = 1000;
/// One run differs from the next by more than the 5% that is at stake.
const ROUNDS: usize = 31;

pub async fn run() {
    let rig = Rig::serving("queries", 1).await;
    let names: Vec<_> = (0..NAMES).map(|n| format!("r{n}")).collect();
    let records: Vec<_> = names
        .iter()
        .map(|name| record(name, name, "A", &["192.0.2.1"]))
        .collect();
    create_all(&rig, &records).await;
    watch_until(&rig, "DNSRecord", NAMES, |it| {
        condition(it, "Ready")["status"] == "True"
    })
    .await;
    let sandbox = Sandbox::new("plain").await;
    let servers = [
        rig.pod("secondary").await.address,
        plain_named(&sandbox, &names).await,
    ];

    let questions: String = names
        .iter()
        .map(|name| format!("{name}.example.com A\n"))
        .collect();
    let mut rates = [Vec::new(), Vec::new()];
    for round in 0..ROUNDS {
        // Neither always goes first.
        for turn in [round % 2, 1 - round % 2] {
            rates[turn].push(queries_per_second(servers[turn], &questions).await);
        }
    }
    let [ours, plain] = rates.map(|mut rates| {
        rates.sort_by(f64::total_cmp);
        1e6 / rates[ROUNDS / 2]
    });
    let method = "dnsperf against a secondary, and in turns against a pod of the same image with a \
                  plain named.conf and the same 1,000 records, which is the floor. Medians of 31 runs of 2 s.";
    let mut table = Table::new("bind9-operator", "Queries", method);
    table
        .row("Time for each query", ours, "µs")
        .within(1.0 / 0.95, plain);
    table.finish("bind9-operator-queries");
}

async fn plain_named(sandbox: &Sandbox, names: &[String]) -> SocketAddr {
    let records: String = names
        .iter()
        .map(|name| format!("{name} A 192.0.2.1\n"))
        .collect();
    let config = format!(
        r#"options {{ directory "/tmp"; listen-on port {DNS_PORT} {{ any; }}; recursion no; dnssec-validation no; }};
           zone example.com {{ type primary; file "/plain/zone"; }};"#
    );
    let data = json!({"config": config, "zone": format!("$TTL 3600\n@ SOA a. a. 1 1 1 1 1\n@ NS a.\n{records}")});
    let metadata = json!({"name": "plain"});
    sandbox
        .apply_value(
            &json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data}),
        )
        .await;
    let spec = json!({
        "containers": [{
            "name": "named", "image": "localhost/bind9:test", "command": ["named", "-g", "-c", "/plain/config"],
            "volumeMounts": [{"name": "plain", "mountPath": "/plain"}],
        }],
        "volumes": [{"name": "plain", "configMap": metadata}],
    });
    sandbox
        .apply_value(
            &json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec}),
        )
        .await;
    let pod = sandbox
        .wait_for("Pod", "plain", |pod| pod["status"]["phase"] == "Running")
        .await;
    let address = SocketAddr::new(
        pod["status"]["podIP"].as_str().unwrap().parse().unwrap(),
        DNS_PORT,
    );
    eventually("the plain named", async || {
        anyhow::ensure!(!dig(address, "example.com", "SOA").await?.is_empty());
        Ok(address)
    })
    .await
}

async fn queries_per_second(server: SocketAddr, questions: &str) -> f64 {
    let (host, port, file) = (
        server.ip().to_string(),
        server.port().to_string(),
        crate::fixture::temporary_file(questions),
    );
    let dnsperf = [
        "dnsperf",
        "-s",
        &host,
        "-p",
        &port,
        "-l",
        "2",
        "-c",
        "4",
        "-d",
        file.path().to_str().unwrap(),
    ];
    let printed = try_run(&dnsperf, "").await.unwrap();
    let rate = printed
        .lines()
        .find_map(|line| line.trim().strip_prefix("Queries per second:"));
    rate.unwrap().trim().parse().unwrap()
}
