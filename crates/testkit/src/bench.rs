//! What benchmarks share: the load, the floor and the table of results.

use std::time::{Duration, Instant};

use futures::{StreamExt, stream};
use kube::{
    api::{DynamicObject, ListParams, Patch, PatchParams, PostParams},
    runtime::{WatchStreamExt, watcher},
};
use serde::Serialize;
use serde_json::{Value, json};

use crate::{Process, Sandbox};

/// Concurrent requests of the load and of the floor.
const CLIENTS: usize = 8;

const FLOOR_GROUP: &str = "bench.keelson.dev";

/// Whether the separate, long run was asked for.
pub fn is_large() -> bool {
    std::env::var_os("KEELSON_BENCH_LARGE").is_some()
}

/// Creates manifests of one kind as fast as eight clients can. Returns how long that took.
pub async fn create_all(sandbox: &Sandbox, manifests: &[Value]) -> Duration {
    let api = sandbox.api(manifests[0]["kind"].as_str().unwrap()).await;
    let started = Instant::now();
    stream::iter(manifests)
        .for_each_concurrent(CLIENTS, async |manifest| {
            let object: DynamicObject = serde_json::from_value(manifest.clone()).unwrap();
            api.create(&PostParams::default(), &object).await.unwrap();
        })
        .await;
    started.elapsed()
}

/// Watches until `count` objects of `kind` satisfy `holds`, and returns when that was.
/// Join it with the load: polling would slow down what is being measured.
pub async fn watch_until(
    sandbox: &Sandbox,
    kind: &str,
    count: usize,
    holds: impl Fn(&Value) -> bool,
) -> Instant {
    let events = watcher(sandbox.api(kind).await, watcher::Config::default());
    let mut objects = std::pin::pin!(events.default_backoff().applied_objects());
    let mut satisfied = std::collections::HashSet::new();
    while satisfied.len() < count {
        let next = tokio::time::timeout(Duration::from_secs(300), objects.next()).await;
        let next = next.unwrap_or_else(|_| panic!("only {} of {count} {kind}", satisfied.len()));
        if let Some(Ok(object)) = next
            && holds(&json!(object))
        {
            satisfied.insert(object.metadata.name);
        }
    }
    Instant::now()
}

/// What the API server alone takes.
pub struct Floor {
    pub creates: Duration,
    /// The creates and the status writes.
    pub total: Duration,
}

/// Creates copies of `manifests` as kinds that have the same schemas and that nothing watches,
/// then writes `writes_each` statuses to each. Manifests of one kind must be next to each other.
pub async fn floor(manifests: &[Value], writes_each: usize) -> Floor {
    let sandbox = Sandbox::new("floor").await;
    let (mut creates, mut total) = (Duration::ZERO, Duration::ZERO);
    for alike in manifests.chunk_by(|a, b| a["kind"] == b["kind"]) {
        let (kind, version) = define_twin(&sandbox, &alike[0]["kind"]).await;
        let mut copies = alike.to_vec();
        for copy in &mut copies {
            copy["apiVersion"] = json!(format!("{FLOOR_GROUP}/{version}"));
            copy["kind"] = json!(kind);
        }
        // The API server holds creates back for a moment after a kind has been defined.
        let mut warm_up = copies[0].clone();
        warm_up["metadata"] = json!({"name": "warm-up"});
        create_all(&sandbox, &[warm_up]).await;

        let (api, started) = (sandbox.api(&kind).await, Instant::now());
        creates += create_all(&sandbox, &copies).await;
        for round in 0..writes_each {
            let patch = Patch::Merge(json!({"status": {"observedGeneration": 1, "conditions": [{
                "type": "Ready", "status": "True", "reason": "Ready", "message": round.to_string(),
                "observedGeneration": 1, "lastTransitionTime": "2000-01-01T00:00:00Z",
            }]}}));
            stream::iter(&copies)
                .for_each_concurrent(CLIENTS, async |copy| {
                    let name = copy["metadata"]["name"].as_str().unwrap();
                    api.patch_status(name, &PatchParams::default(), &patch)
                        .await
                        .unwrap();
                })
                .await;
        }
        total += started.elapsed();
    }
    // Deleting them now would load the API server during the measurement that follows.
    FLOORS.lock().push(sandbox);
    Floor { creates, total }
}

/// Returns the twin's kind and version. Checking an object against its schema is much of what a
/// write costs the API server.
async fn define_twin(sandbox: &Sandbox, kind: &Value) -> (String, String) {
    let definitions = sandbox.list("CustomResourceDefinition", "").await;
    let original = definitions
        .iter()
        .find(|it| it["spec"]["names"]["kind"] == *kind);
    let versions = &original.expect("the kind is defined")["spec"]["versions"];
    let kind = format!("Floor{}", kind.as_str().unwrap());
    let plural = format!("{}s", kind.to_lowercase());
    let twin = json!({
        "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
        "metadata": {"name": format!("{plural}.{FLOOR_GROUP}")},
        "spec": {
            "group": FLOOR_GROUP, "scope": "Namespaced", "versions": versions,
            "names": {"kind": kind, "plural": plural},
        },
    });
    sandbox.define(&twin.to_string()).await;
    (kind, versions[0]["name"].as_str().unwrap().to_owned())
}

static FLOORS: parking_lot::Mutex<Vec<Sandbox>> = parking_lot::Mutex::new(Vec::new());

/// Adds a row for the time from the operator's start until `/readyz`, against listing `kinds`.
/// Both are medians of 3 to 9 rounds, taken in turns. Returns when the last start began.
pub async fn restart(
    sandbox: &Sandbox,
    operator: &mut Process,
    kinds: &[&str],
    table: &mut Table,
) -> Instant {
    let (began, mut listings, mut starts) = (Instant::now(), Vec::new(), Vec::new());
    let last_start = loop {
        operator.stop().await;
        listings.push(list_all(sandbox, kinds).await);
        let started = Instant::now();
        operator.respawn();
        starts.push(operator.spin_until_ready().await - started);
        let is_long = began.elapsed() > Duration::from_secs(10);
        if starts.len() == 9 || (is_long && starts.len() >= 3) {
            break started;
        }
    };
    let (start, listing) = (milliseconds(median(starts)), milliseconds(median(listings)));
    let measure = "Restart to ready, against listing the objects";
    table.row(measure, start, "ms").within(2.0, listing);
    last_start
}

/// One kind after another, in pages of kubectl's size, over a connection that is already open.
async fn list_all(sandbox: &Sandbox, kinds: &[&str]) -> Duration {
    let started = Instant::now();
    for kind in kinds {
        let (api, mut page) = (sandbox.api(kind).await, ListParams::default().limit(500));
        loop {
            let next = api.list(&page).await.unwrap().metadata.continue_;
            page.continue_token = next.filter(|token| !token.is_empty());
            if page.continue_token.is_none() {
                break;
            }
        }
    }
    started.elapsed()
}

pub fn median(mut samples: Vec<Duration>) -> Duration {
    samples.sort();
    samples[samples.len() / 2]
}

pub fn milliseconds(duration: Duration) -> f64 {
    duration.as_secs_f64() * 1000.0
}

/// One benchmark's results. `cargo xtask bench` puts them in docs/performance.md.
#[derive(Serialize)]
pub struct Table {
    operator: String,
    title: String,
    method: String,
    rows: Vec<Row>,
}

/// Lower is better. The floor and the limit are in the value's unit.
#[derive(Default, Serialize)]
pub struct Row {
    measure: String,
    value: f64,
    unit: String,
    floor: Option<f64>,
    peer: Option<String>,
    limit: Option<f64>,
}

impl Table {
    pub fn new(operator: &str, title: &str, method: &str) -> Self {
        Self {
            operator: operator.to_owned(),
            title: title.to_owned(),
            method: method.to_owned(),
            rows: Vec::new(),
        }
    }

    pub fn row(&mut self, measure: &str, value: f64, unit: &str) -> &mut Row {
        self.rows.push_mut(Row {
            measure: measure.to_owned(),
            value,
            unit: unit.to_owned(),
            ..Row::default()
        })
    }

    /// Prints the table, and saves it as `<name>.json` if `cargo xtask bench` asked for that.
    pub fn finish(self, name: &str) {
        FLOORS.lock().clear();
        println!("{}", self.title);
        for row in &self.rows {
            let floor = row
                .floor
                .map(|floor| format!(", {:.2} times the floor", row.value / floor));
            let verdict = |limit| if row.value <= limit { "met" } else { "MISSED" };
            let limit = row
                .limit
                .map(|limit| format!(", limit {limit:.2} {}", verdict(limit)));
            let (floor, limit) = (floor.unwrap_or_default(), limit.unwrap_or_default());
            println!(
                "  {}: {:.2} {}{floor}{limit}",
                row.measure, row.value, row.unit
            );
        }
        if let Some(directory) = std::env::var_os("KEELSON_BENCH_DIR") {
            let file = std::path::Path::new(&directory).join(format!("{name}.json"));
            std::fs::write(file, json!(self).to_string()).unwrap();
        }
    }
}

impl Row {
    pub fn floor(&mut self, floor: f64) -> &mut Self {
        self.floor = Some(floor);
        self
    }

    pub fn limit(&mut self, limit: f64) -> &mut Self {
        self.limit = Some(limit);
        self
    }

    /// Sets the floor, and the limit as a multiple of it.
    pub fn within(&mut self, times: f64, floor: f64) -> &mut Self {
        self.floor(floor).limit(times * floor)
    }

    /// The best other tool and its figure, such as `bindy 0.6: 620 ms`.
    pub fn peer(&mut self, peer: &str) -> &mut Self {
        self.peer = Some(peer.to_owned());
        self
    }
}
