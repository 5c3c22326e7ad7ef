//! One worker per zone. Resources file claims with it, and it answers each with a verdict.

mod pacer;
mod send;
mod sync;

use std::{collections::HashMap, sync::Arc, time::Duration};

use operator_core::{Failure, Key, Next, Queue};
use pacer::Pacer;
use parking_lot::Mutex;
use sync::{Memory, Pass};
use tokio::time::Instant;

use crate::{
    cloudflare::{Account, Zone, ZoneId},
    metrics::Metrics,
    plan::{Claim, Conflict, Settled},
    record::{OwnerId, ResourceHash},
};

/// A zone, and the account through which one resource reaches it.
#[derive(Clone)]
pub struct Site {
    pub zone: Arc<Zone>,
    pub account: Arc<Account>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Verdict {
    Settled(Settled),
    Conflict(Box<Conflict>),
    /// What a dry run left undone.
    Planned(String),
    Failed(Failure),
    /// The zone could not be read, so the claim may well be met.
    Unknown(Failure),
}

pub struct Settings {
    pub owner: OwnerId,
    pub dry_run: bool,
    /// A zone's orphans are deleted if there are no more than this.
    pub prune_orphans: usize,
    pub resync: Duration,
    pub metrics: Metrics,
    pub resource_named: Box<dyn Fn(ResourceHash) -> Option<Key> + Send + Sync>,
}

pub struct ZoneWorkers {
    pub queue: Queue<ZoneId>,
    settings: Settings,
    zones: Mutex<HashMap<ZoneId, Worker>>,
}

struct Worker {
    zone: Arc<Zone>,
    filings: HashMap<Key, Filing>,
    revisions: u64,
    pacer: Pacer,
    /// A pass takes it away while it runs, so one that panics leaves a clean slate.
    memory: Memory,
}

#[derive(Clone)]
struct Filing {
    claim: Arc<Claim>,
    account: Arc<Account>,
    /// Changes with the claim's intent or account; a verdict on an earlier one is void.
    revision: u64,
    verdict: Option<Arc<Verdict>>,
}

impl ZoneWorkers {
    pub fn new(settings: Settings) -> Self {
        Self {
            queue: Queue::default(),
            settings,
            zones: Mutex::default(),
        }
    }

    /// Files or renews a claim. Returns the verdict on it, once there is one.
    pub fn file(&self, site: &Site, claim: Claim) -> Option<Arc<Verdict>> {
        let mut zones = self.zones.lock();
        let worker = zones.entry(site.zone.id.clone()).or_insert_with(|| Worker {
            zone: site.zone.clone(),
            filings: HashMap::new(),
            revisions: 0,
            pacer: Pacer::default(),
            memory: Memory::default(),
        });
        worker.zone = site.zone.clone();
        let claim = Arc::new(claim);
        if let Some(filed) = worker.filings.get_mut(&claim.key)
            && filed.claim.intent == claim.intent
            && Arc::ptr_eq(&filed.account, &site.account)
        {
            filed.claim = claim;
            return filed.verdict.clone();
        }
        worker.revisions += 1;
        let filing = Filing {
            claim: claim.clone(),
            account: site.account.clone(),
            revision: worker.revisions,
            verdict: None,
        };
        worker.filings.insert(claim.key.clone(), filing);
        let scarce = site.account.is_short_of_calls();
        worker.pacer.arrive(Instant::now(), scarce);
        self.queue.wake(site.zone.id.clone());
        None
    }

    /// Withdraws a claim. Its records stay as they are.
    pub fn withdraw(&self, zone: &ZoneId, key: &Key) {
        if let Some(worker) = self.zones.lock().get_mut(zone) {
            worker.filings.remove(key);
            if worker.filings.is_empty() {
                self.queue.wake(zone.clone());
            }
        }
    }

    /// One pass over a zone. Also returns the resources whose verdict has changed.
    pub async fn pass(&self, id: &ZoneId) -> (Next, Vec<Key>) {
        let mut pass = match self.begin(id) {
            Ok(pass) => pass,
            Err(next) => return (next, Vec::new()),
        };
        let verdicts = pass.run().await;

        let (mut zones, mut changed) = (self.zones.lock(), Vec::new());
        let next = Next::After(pass.memory.until_due());
        let Some(worker) = zones.get_mut(id) else {
            return (Next::Idle, changed);
        };
        worker.pacer.end(pass.has_called);
        worker.memory = pass.memory;
        for (judged, verdict) in pass.filings.iter().zip(verdicts) {
            if let Some(filing) = worker.filings.get_mut(&judged.claim.key)
                && filing.revision == judged.revision
                && verdict.is_some()
                && filing.verdict.as_deref() != verdict.as_ref()
            {
                filing.verdict = verdict.map(Arc::new);
                changed.push(judged.claim.key.clone());
            }
        }
        (next, changed)
    }

    fn begin(&self, id: &ZoneId) -> Result<Pass<'_>, Next> {
        let mut zones = self.zones.lock();
        let Some(worker) = zones.get_mut(id).filter(|it| !it.filings.is_empty()) else {
            if let Some(worker) = zones.remove(id) {
                self.settings.metrics.set_orphans(&worker.zone, 0);
            }
            return Err(Next::Idle);
        };
        let priority = worker.pacer.begin(Instant::now()).map_err(Next::After)?;
        let mut filings: Vec<_> = worker.filings.values().cloned().collect();
        filings
            .sort_by(|a, b| (a.claim.created, &a.claim.key).cmp(&(b.claim.created, &b.claim.key)));
        let (zone, memory) = (worker.zone.clone(), std::mem::take(&mut worker.memory));
        Ok(Pass::new(&self.settings, zone, filings, memory, priority))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;
    use tokio::net::TcpListener;

    use super::*;
    use crate::{
        cloudflare::{Accounts, Endpoint},
        desired::Desired,
        plan::Intent,
    };

    const RESYNC: Duration = Duration::from_secs(3600);

    /// How long each of six zones waits after one pass, if every call gets this reply.
    async fn waits(reply: serde_json::Value) -> Vec<Duration> {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let base = format!("http://{}", listener.local_addr().unwrap());
        let server = axum::Router::new().fallback(async move || reply.to_string());
        tokio::spawn(axum::serve(listener, server).into_future());
        let endpoint = Endpoint::new(base.parse().unwrap(), 20, || true, Metrics::default());
        let accounts = Accounts::new(endpoint.unwrap());
        let account = accounts.of(&"token".into()).unwrap();
        let workers = ZoneWorkers::new(Settings {
            owner: "us".parse().unwrap(),
            dry_run: false,
            prune_orphans: 0,
            resync: RESYNC,
            metrics: Metrics::default(),
            resource_named: Box::new(|_| None),
        });
        let mut waits = Vec::new();
        for id in ["a", "b", "c", "d", "e", "f"] {
            let (zone, account) = (Arc::new(Zone::example(id)), account.clone());
            let spec = json!({"name": "www", "content": {"value": "192.0.2.1"}});
            let desired = Desired::new(&serde_json::from_value(spec).unwrap(), &zone.name, None);
            let key = Key::new("ns", id);
            let claim = Claim {
                resource: ResourceHash::of(&key),
                key,
                created: 0,
                intent: Intent::Present(Arc::new(desired.unwrap())),
                known: None,
            };
            workers.file(&Site { zone, account }, claim);
            if let (Next::After(wait), _) = workers.pass(&id.into()).await {
                waits.push(wait);
            }
        }
        waits
    }

    #[tokio::test]
    async fn zones_in_trouble_are_looked_at_early_only_while_calls_are_plentiful() {
        let rival = json!({
            "id": "1", "name": "www.example.com", "type": "A", "content": "198.51.100.1", "ttl": 1,
        });
        for reply in [
            json!({"success": true, "result": [rival], "result_info": {"total_count": 1}}),
            json!({"errors": [{"code": 10000}]}),
        ] {
            let waits = waits(reply).await;
            assert!(waits[0] <= Duration::from_secs(60), "{waits:?}");
            assert!(waits[5] > RESYNC / 2, "{waits:?}");
        }
    }
}
