//! A local stand-in for Cloudflare's DNS API, built from its documents, SDKs and public recordings.
//! It shares no code with the operator.

mod http;
mod listing;
mod record;
mod zone;

use std::{
    collections::{HashMap, VecDeque},
    net::SocketAddr,
    sync::Arc,
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use serde_json::Value;
use tokio::{net::TcpListener, sync::Semaphore, task::AbortHandle};
pub use zone::Plan;
use zone::Zone;

/// Sees and may edit every zone.
pub const TOKEN: &str = "stand-in-token-0123456789";

/// Each is something about Cloudflare that no source confirms, or on which sources differ.
#[derive(Clone, Copy, Debug, Default)]
pub struct Unconfirmed {
    pub errors_point_at_the_operation: bool,
    pub errors_are_wrapped_in_1004: bool,
    /// Otherwise 400.
    pub uncertain_statuses_are_specific: bool,
    pub oversize_batch_has_no_envelope: bool,
    pub batch_results_are_reversed: bool,
    pub deleting_a_missing_id_succeeds: bool,
    pub each_operation_counts_as_a_call: bool,
    pub type_change_is_a_validation_error: bool,
    pub quoted_and_bare_txt_collide: bool,
    pub long_bare_txt_is_split: bool,
    pub srv_duplicates_are_accepted: bool,
    pub names_keep_their_case: bool,
    pub cursors_work: bool,
    pub rate_headers_are_absent: bool,
}

impl Unconfirmed {
    pub fn all(way: bool) -> Self {
        Self::each(|| way)
    }

    pub fn each(mut way: impl FnMut() -> bool) -> Self {
        Self {
            errors_point_at_the_operation: way(),
            errors_are_wrapped_in_1004: way(),
            uncertain_statuses_are_specific: way(),
            oversize_batch_has_no_envelope: way(),
            batch_results_are_reversed: way(),
            deleting_a_missing_id_succeeds: way(),
            each_operation_counts_as_a_call: way(),
            type_change_is_a_validation_error: way(),
            quoted_and_bare_txt_collide: way(),
            long_bare_txt_is_split: way(),
            srv_duplicates_are_accepted: way(),
            names_keep_their_case: way(),
            cursors_work: way(),
            rate_headers_are_absent: way(),
        }
    }
}

#[derive(Clone)]
pub struct Settings {
    pub unconfirmed: Unconfirmed,
    pub latency: Duration,
    /// Passing this many calls in `period` blocks every call for another `period`.
    pub allowance: usize,
    pub period: Duration,
    pub most_records_per_page: usize,
    /// Every call gets an HTML 502.
    pub down: bool,
    /// Every write whose body holds this text gets an HTML 502.
    pub failing_writes: Option<&'static str>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    ListZones,
    /// With the page's number.
    ListRecords(usize),
    Write,
    Other,
}

#[derive(Clone)]
pub enum Fault {
    /// An HTML 502; nothing is applied.
    BadGateway,
    /// The call is applied, and the connection breaks.
    LostReply,
    /// The call is applied, and answered with an HTML 502.
    BadGatewayAfterCommit,
    /// The call is applied, and answered only once this has a permit.
    HeldReply(Arc<Semaphore>),
    /// A 429 that blocks every call for this many seconds.
    Throttle(u64),
    /// The record with this id is deleted first, so that later pages shift.
    Shrink(String),
    /// Like `Shrink`, and this record is added too, so that the count stays the same.
    Shift(String, Value),
}

#[derive(Clone, Debug)]
pub struct Call {
    pub kind: Kind,
    pub token: String,
    pub path: String,
    pub body: Value,
    pub status: u16,
}

#[derive(Clone)]
struct Grant {
    /// All if `None`.
    zones: Option<Vec<String>>,
    may_edit: bool,
}

struct State {
    settings: Settings,
    zones: Vec<Zone>,
    tokens: HashMap<String, Grant>,
    faults: VecDeque<(Kind, Fault)>,
    calls: Vec<Call>,
    spent: VecDeque<Instant>,
    blocked_until: Instant,
}

/// Serves until it is dropped. Zones are named by their names, records by their ids.
pub struct StandIn {
    state: Arc<Mutex<State>>,
    address: SocketAddr,
    server: AbortHandle,
}

impl StandIn {
    pub async fn start(address: SocketAddr) -> Self {
        let everything = Grant {
            zones: None,
            may_edit: true,
        };
        let state = Arc::new(Mutex::new(State {
            settings: Settings {
                unconfirmed: Unconfirmed::default(),
                latency: Duration::ZERO,
                allowance: 1200,
                period: Duration::from_secs(300),
                most_records_per_page: 5000,
                down: false,
                failing_writes: None,
            },
            zones: Vec::new(),
            tokens: [(TOKEN.to_owned(), everything)].into(),
            faults: VecDeque::new(),
            calls: Vec::new(),
            spent: VecDeque::new(),
            blocked_until: Instant::now(),
        }));
        let listener = TcpListener::bind(address).await.unwrap();
        Self {
            address: listener.local_addr().unwrap(),
            server: tokio::spawn(http::serve(listener, state.clone())).abort_handle(),
            state,
        }
    }

    pub fn base_url(&self) -> String {
        format!("http://{}/client/v4", self.address)
    }

    pub fn configure(&self, change: impl FnOnce(&mut Settings)) {
        change(&mut self.state.lock().settings);
    }

    /// Returns the zone's id.
    pub fn add_zone(&self, name: &str, plan: Plan) -> String {
        self.state.lock().zones.push(Zone::new(name, plan));
        self.zone_id(name)
    }

    /// Deletes the zone and adds it again, empty and under a new id.
    pub fn replace_zone(&self, name: &str) {
        self.with_zone(name, |zone, _| *zone = Zone::new(name, zone.plan));
    }

    pub fn zone_id(&self, zone: &str) -> String {
        self.with_zone(zone, |zone, _| zone.id.clone())
    }

    pub fn set_zone_status(&self, zone: &str, status: &'static str) {
        self.with_zone(zone, |zone, _| zone.status = status);
    }

    pub fn add_token(&self, token: &str, zones: &[&str], may_edit: bool) {
        let zones = Some(zones.iter().map(|zone| zone.to_string()).collect());
        let grant = Grant { zones, may_edit };
        self.state.lock().tokens.insert(token.to_owned(), grant);
    }

    pub fn revoke_token(&self, token: &str) {
        self.state.lock().tokens.remove(token);
    }

    /// Applies `fault` to the next call of this kind that no earlier fault is waiting for.
    pub fn inject(&self, kind: Kind, fault: Fault) {
        self.state.lock().faults.push_back((kind, fault));
    }

    pub fn pending_faults(&self) -> usize {
        self.state.lock().faults.len()
    }

    pub fn clear_faults(&self) {
        self.state.lock().faults.clear();
    }

    /// Makes a record as a person at the dashboard would, and returns it. `meta` may be set too.
    pub fn create(&self, zone: &str, record: Value) -> Value {
        self.with_zone(zone, |zone, ways| zone.seed(&record, ways))
    }

    /// Patches a record as a person would. Returns `None` if Cloudflare would refuse.
    pub fn edit(&self, zone: &str, id: &str, patch: Value) -> Option<Value> {
        self.with_zone(zone, |zone, ways| zone.update(id, &patch, true, ways).ok())
    }

    /// Stores a record unchecked, as one that was made under older rules.
    pub fn plant(&self, zone: &str, mut record: Value) {
        (record["id"], record["ttl"]) = (zone::new_id().into(), 1.into());
        self.with_zone(zone, |zone, _| zone.records.push(Arc::new(record)));
    }

    pub fn remove(&self, zone: &str, id: &str) {
        self.with_zone(zone, |zone, _| zone.records.retain(|it| it["id"] != id));
    }

    pub fn records(&self, zone: &str) -> Vec<Value> {
        let copy = |record: &Arc<Value>| Value::clone(record);
        self.with_zone(zone, |zone, _| zone.records.iter().map(copy).collect())
    }

    pub fn record_count(&self) -> usize {
        let state = self.state.lock();
        state.zones.iter().map(|zone| zone.records.len()).sum()
    }

    /// The calls since [`Self::forget_calls`].
    pub fn calls(&self) -> Vec<Call> {
        self.state.lock().calls.clone()
    }

    pub fn writes(&self) -> Vec<Call> {
        let calls = self.calls().into_iter();
        calls.filter(|call| call.kind == Kind::Write).collect()
    }

    pub fn forget_calls(&self) {
        self.state.lock().calls.clear();
    }

    fn with_zone<T>(&self, name: &str, visit: impl FnOnce(&mut Zone, Unconfirmed) -> T) -> T {
        let state = &mut *self.state.lock();
        let zone = state.zones.iter_mut().find(|zone| zone.name == name);
        visit(zone.expect("no such zone"), state.settings.unconfirmed)
    }
}

impl Drop for StandIn {
    fn drop(&mut self) {
        self.server.abort();
    }
}

/// One of Cloudflare's errors.
#[derive(Debug)]
struct Refusal {
    code: u32,
    messages: Vec<String>,
    pointer: Option<String>,
}

fn refuse<T>(code: u32, message: impl Into<String>) -> Result<T, Refusal> {
    Err(Refusal {
        code,
        messages: vec![message.into()],
        pointer: None,
    })
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
