//! A namespace with the operator and a Bind9Cluster `dns`, and ways to ask its pods.

use std::{net::SocketAddr, ops::Deref};

use anyhow::{Context, ensure};
use bind9_operator::named::{DNS_PORT, Keyring};
use serde_json::{Value, json};
use testkit::{Process, Sandbox, condition, eventually, repository_path, try_run};

pub const BINARY: &str = env!("CARGO_BIN_EXE_bind9-operator");
pub const API_VERSION: &str = "bind9.keelson.dev/v1alpha1";

/// Dereferences to its sandbox.
pub struct Rig {
    pub operator: Process,
    pub sandbox: Sandbox,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Pod {
    pub name: String,
    pub uid: String,
    pub address: SocketAddr,
}

impl Deref for Rig {
    type Target = Sandbox;

    fn deref(&self) -> &Sandbox {
        &self.sandbox
    }
}

/// `KEELSON_BIND_IMAGE` names another image for every cluster, to try another BIND.
pub fn manifest(kind: &str, name: &str, mut spec: Value) -> Value {
    if let ("Bind9Cluster", Ok(image)) = (kind, std::env::var("KEELSON_BIND_IMAGE")) {
        spec["image"] = json!(image);
    }
    json!({"apiVersion": API_VERSION, "kind": kind, "metadata": {"name": name}, "spec": spec})
}

/// A DNSRecord in the DNSZone `example`.
pub fn record(object: &str, name: &str, type_: &str, values: &[&str]) -> Value {
    let spec =
        json!({"zoneRef": {"name": "example"}, "name": name, "type": type_, "values": values});
    manifest("DNSRecord", object, spec)
}

/// A DNSZone on the cluster `dns`.
pub fn zone(object: &str, zone_name: &str) -> Value {
    manifest(
        "DNSZone",
        object,
        json!({"zoneName": zone_name, "clusterRef": {"name": "dns"}}),
    )
}

impl Rig {
    /// The operator alone, in a namespace that enforces the restricted Pod Security Standard.
    pub async fn empty(prefix: &str) -> Self {
        let sandbox = Sandbox::new(prefix).await;
        sandbox.restrict().await;
        let operator = sandbox.operator(BINARY).await.start().await;
        Self { operator, sandbox }
    }

    /// With a ready cluster of this many secondaries, and the DNSZone `example` for example.com.
    pub async fn serving(prefix: &str, secondaries: u8) -> Self {
        let rig = Self::empty(prefix).await;
        rig.serve(json!({"secondary": {"replicas": secondaries}}))
            .await;
        rig
    }

    pub async fn serve(&self, cluster_spec: Value) {
        self.apply_value(&manifest("Bind9Cluster", "dns", cluster_spec))
            .await;
        self.apply_value(&zone("example", "example.com")).await;
        self.settle().await;
    }

    /// Waits for the cluster and the zone, and for the Service to answer.
    pub async fn settle(&self) {
        self.wait_for_servers().await;
        self.wait_ready("DNSZone", "example").await;
        let service = self.service("dns").await;
        eventually("the Service to answer", async || {
            ensure!(!dig(service, "example.com", "SOA").await?.is_empty());
            Ok(())
        })
        .await;
    }

    /// Waits for the cluster and for each of its instances, whose statuses are written apart.
    pub async fn wait_for_servers(&self) {
        let cluster = self.wait_ready("Bind9Cluster", "dns").await;
        for name in cluster["status"]["instances"].as_array().unwrap() {
            self.wait_ready("Bind9Instance", name.as_str().unwrap())
                .await;
        }
    }

    /// The Service follows a moment after a secondary turns ready.
    pub async fn wait_until_secondaries_take_queries(&self) {
        self.wait_for("Service", "dns", |it| {
            it["spec"]["selector"]["bind9.keelson.dev/role"] == "secondary"
        })
        .await;
    }

    /// Applies a DNSRecord in the zone `example` and waits until it is ready.
    pub async fn add(&self, object: &str, name: &str, type_: &str, values: &[&str]) {
        self.apply_value(&record(object, name, type_, values)).await;
        self.wait_ready("DNSRecord", object).await;
    }

    /// Pauses an object and waits until the operator has seen that, or lets it go on.
    pub async fn pause(&self, kind: &str, name: &str, paused: bool) {
        let annotations = json!({"keelson.dev/paused": paused.then_some("true")});
        self.patch(
            kind,
            name,
            json!({"metadata": {"annotations": annotations}}),
        )
        .await;
        self.wait_for(kind, name, |it| {
            (condition(it, "Paused")["status"] == "True") == paused
        })
        .await;
    }

    pub async fn service(&self, name: &str) -> SocketAddr {
        let service = self.wait_for("Service", name, |_| true).await;
        SocketAddr::new(
            service["spec"]["clusterIP"]
                .as_str()
                .unwrap()
                .parse()
                .unwrap(),
            53,
        )
    }

    pub async fn pods(&self, role: Option<&str>) -> Vec<Pod> {
        ready_pods(self, role).await
    }

    pub async fn pod(&self, role: &str) -> Pod {
        eventually(role, async || {
            self.pods(Some(role)).await.pop().context("none is ready")
        })
        .await
    }

    /// Deletes a pod of this role, and waits until another has taken its place.
    pub async fn replace(&self, role: &str) -> Pod {
        let before = self.pods(Some(role)).await;
        self.delete("Pod", &before[0].name).await;
        eventually("a new pod", async || {
            let now = self.pods(Some(role)).await;
            now.into_iter()
                .find(|pod| !before.contains(pod))
                .context("none is ready")
        })
        .await
    }

    /// Asserts, without waiting, that every ready pod gives these values.
    pub async fn assert_answers(&self, name: &str, type_: &str, expected: &[&str]) {
        self.check_answers(name, type_, expected).await.unwrap();
    }

    pub async fn wait_for_answers(&self, name: &str, type_: &str, expected: &[&str]) {
        eventually(name, async || {
            self.check_answers(name, type_, expected).await
        })
        .await;
    }

    async fn check_answers(
        &self,
        name: &str,
        type_: &str,
        expected: &[&str],
    ) -> anyhow::Result<()> {
        let (pods, mut expected) = (self.pods(None).await, expected.to_vec());
        ensure!(!pods.is_empty(), "no pod is ready");
        expected.sort();
        for pod in pods {
            let found = dig(pod.address, name, type_).await?;
            ensure!(
                found == expected,
                "{} answers {found:?} for {name} {type_}, not {expected:?}",
                pod.name
            );
        }
        Ok(())
    }

    /// The operator's own keys, for changing things behind its back.
    pub async fn keyring(&self) -> Keyring {
        let secret = self.get("Secret", "dns-keys").await.unwrap();
        Keyring::from_secret(&serde_json::from_value(secret).unwrap()).unwrap()
    }
}

/// The ready pods that are not being deleted: all of them, or those of one role.
pub async fn ready_pods(sandbox: &Sandbox, role: Option<&str>) -> Vec<Pod> {
    let label = "bind9.keelson.dev/role";
    let selector = role.map_or(label.to_owned(), |role| format!("{label}={role}"));
    let mut pods = sandbox.list("Pod", &selector).await;
    pods.retain(|pod| {
        condition(pod, "Ready")["status"] == "True"
            && pod["metadata"]["deletionTimestamp"].is_null()
    });
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let describe = |pod: &Value| Pod {
        name: text(&pod["metadata"]["name"]),
        uid: text(&pod["metadata"]["uid"]),
        address: SocketAddr::new(text(&pod["status"]["podIP"]).parse().unwrap(), DNS_PORT),
    };
    pods.iter().map(describe).collect()
}

/// Runs dig against one server.
pub async fn dig_with(server: SocketAddr, arguments: &[&str]) -> anyhow::Result<String> {
    let (host, port) = (format!("@{}", server.ip()), server.port().to_string());
    try_run(
        &[
            &["dig", &host, "-p", &port, "+time=3", "+nosplit"],
            arguments,
        ]
        .concat(),
        "",
    )
    .await
}

/// The answer's values as dig prints them, sorted.
pub async fn dig(server: SocketAddr, name: &str, type_: &str) -> anyhow::Result<Vec<String>> {
    let printed = dig_with(server, &["+short", "+norecurse", "-q", name, "-t", type_]).await?;
    let mut values: Vec<_> = printed
        .lines()
        .filter(|line| !line.starts_with(';'))
        .map(str::to_owned)
        .collect();
    values.sort();
    Ok(values)
}

/// All of example.com as dig prints it. `key` is a key statement of named.conf.
pub async fn transfer(server: SocketAddr, key: &str) -> anyhow::Result<String> {
    let key = temporary_file(key);
    let key = key.path().to_str().unwrap();
    let arguments = ["-k", key, "+noall", "+answer", "example.com", "AXFR"];
    let printed = dig_with(server, &arguments).await?;
    ensure!(printed.matches("\tSOA\t").count() == 2, "{printed}");
    Ok(printed)
}

/// What delv says of `name`, trusting only the DS record `ds` for example.com.
pub async fn delv(server: SocketAddr, ds: &str, name: &str) -> anyhow::Result<String> {
    let (fields, digest) = ds.rsplit_once(' ').unwrap();
    let anchor = temporary_file(&format!(
        "trust-anchors {{ example.com static-ds {fields} \"{digest}\"; }};"
    ));
    let (host, port) = (format!("@{}", server.ip()), server.port().to_string());
    let (anchor, root) = (anchor.path().to_str().unwrap(), "+root=example.com");
    try_run(&["delv", &host, "-p", &port, "-a", anchor, root, name], "").await
}

/// Waits until the DNSZone reports its one DS record.
pub async fn ds_of(sandbox: &Sandbox, zone: &str) -> String {
    let is_signed = |zone: &Value| zone["status"]["dsRecords"].is_array();
    let zone = sandbox.wait_for("DNSZone", zone, is_signed).await;
    let [ds] = serde_json::from_value::<[String; 1]>(zone["status"]["dsRecords"].clone()).unwrap();
    ds
}

/// Returns the event's message.
pub async fn wait_for_warning(sandbox: &Sandbox, object: &str, reason: &str) -> String {
    let selector =
        format!("--field-selector=type=Warning,involvedObject.name={object},reason={reason}");
    let messages = "--output=jsonpath={.items[*].message}";
    eventually(reason, async || {
        let message = sandbox
            .kubectl(&["get", "events", &selector, messages])
            .await?;
        ensure!(!message.is_empty(), "there is no such event");
        Ok(message)
    })
    .await
}

/// The text of a file under examples/bind9-operator.
pub fn example(path: &str) -> String {
    std::fs::read_to_string(repository_path("examples/bind9-operator").join(path)).unwrap()
}

pub async fn serial(server: SocketAddr, zone: &str) -> u32 {
    eventually("a serial", async || {
        let soa = dig(server, zone, "SOA").await?.pop().context("no SOA")?;
        Ok(soa.split(' ').nth(2).context("no serial")?.parse()?)
    })
    .await
}

/// Sends `commands` for example.com, signed if `key` is a key statement of named.conf.
pub async fn nsupdate(
    server: SocketAddr,
    key: Option<&str>,
    commands: &str,
) -> anyhow::Result<String> {
    let script = format!(
        "server {} {}\nzone example.com\n{commands}\nsend\n",
        server.ip(),
        server.port()
    );
    let file = temporary_file(key.unwrap_or_default());
    let signed = ["-k", file.path().to_str().unwrap()];
    let arguments = [
        &["nsupdate", "-v", "-t", "10"][..],
        if key.is_some() { &signed[..] } else { &[] },
    ]
    .concat();
    try_run(&arguments, &script).await
}

pub fn temporary_file(text: &str) -> tempfile::NamedTempFile {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, text).unwrap();
    file
}

/// The process id of a pod's named, as the test sees it.
pub async fn process_of(rig: &Rig, pod: &Pod) -> u32 {
    let pod = rig.get("Pod", &pod.name).await.unwrap();
    testkit::main_process(&pod).await
}
