//! The zones that a token can see. Lookups never wait, so a hung token holds up no other.

use std::{collections::HashMap, sync::Arc, time::Duration};

use dns_name::DnsName;
use operator_core::Wake;
use parking_lot::Mutex;
use tokio::time::Instant;

use super::{Account, Error, Priority, Zone, ZoneId};
use crate::RETRY;

#[derive(Default)]
pub struct Zones {
    by_id: HashMap<ZoneId, Arc<Zone>>,
    by_name: HashMap<DnsName, Arc<Zone>>,
}

impl Zones {
    pub fn new(mut listed: Vec<Zone>) -> Self {
        // Two accounts can hold a zone of one name. The active one comes last, and so wins.
        listed.sort_by_key(Zone::is_active);
        let mut zones = Self::default();
        for zone in listed.into_iter().map(Arc::new) {
            zones.by_id.insert(zone.id.clone(), zone.clone());
            zones.by_name.insert(zone.name.clone(), zone);
        }
        zones
    }

    pub fn with_id(&self, id: &str) -> Option<Arc<Zone>> {
        self.by_id.get(id).cloned()
    }

    pub fn named(&self, name: &DnsName) -> Option<Arc<Zone>> {
        self.by_name.get(name).cloned()
    }

    /// The longest zone that `name` ends in.
    pub fn around(&self, name: &DnsName) -> Option<Arc<Zone>> {
        self.above(name).next()
    }

    /// The zones that `name` ends in, longest first.
    pub fn above(&self, name: &DnsName) -> impl Iterator<Item = Arc<Zone>> {
        name.ancestors().filter_map(|name| self.named(&name))
    }
}

pub enum Lookup {
    Found(Arc<Zone>),
    Missing,
    /// The zones could not be listed; the next try is due after this long.
    Failed(Error, Duration),
    /// The zones are being listed, and the caller will be woken.
    Pending,
}

#[derive(Default)]
pub(super) struct Directory(Mutex<State>);

#[derive(Default)]
struct State {
    zones: Arc<Zones>,
    listed: Option<Instant>,
    /// The last listing's error, and when to try again.
    failure: Option<(Error, Instant)>,
    failures: u32,
    /// Set while a listing is under way.
    waiting: Option<Vec<Wake>>,
}

impl Account {
    /// The zones as last listed.
    pub fn zones(&self) -> Arc<Zones> {
        self.directory.0.lock().zones.clone()
    }

    /// A zone is missing only if a listing younger than `patience` lacks it.
    pub fn find_zone(
        self: &Arc<Self>,
        find: impl FnOnce(&Zones) -> Option<Arc<Zone>>,
        patience: Duration,
        wake: Wake,
    ) -> Lookup {
        let mut state = self.directory.0.lock();
        if let Some(zone) = find(&state.zones) {
            return Lookup::Found(zone);
        }
        self.relist(&mut state, patience, Priority::Prompt);
        if let Some(waiting) = &mut state.waiting {
            waiting.push(wake);
            return Lookup::Pending;
        }
        match &state.failure {
            Some((error, retry)) => Lookup::Failed(error.clone(), *retry - Instant::now()),
            None => Lookup::Missing,
        }
    }

    /// Lists the zones again in the background, if the last listing is older than `age`.
    pub fn refresh_zones(self: &Arc<Self>, age: Duration) {
        self.relist(&mut self.directory.0.lock(), age, Priority::Bulk);
    }

    fn relist(self: &Arc<Self>, state: &mut State, age: Duration, priority: Priority) {
        let due = match &state.failure {
            Some((_, retry)) => *retry <= Instant::now(),
            None => state.listed.is_none_or(|at| at.elapsed() >= age),
        };
        if due && state.waiting.is_none() {
            state.waiting = Some(Vec::new());
            let account = self.clone();
            tokio::spawn(async move {
                let listed = account.list_zones(priority).await;
                let waiting = account.directory.0.lock().finish(listed);
                waiting.iter().for_each(|wake| wake());
            });
        }
    }
}

impl State {
    fn finish(&mut self, listed: Result<Vec<Zone>, Error>) -> Vec<Wake> {
        match listed {
            Ok(zones) => {
                self.zones = Arc::new(Zones::new(zones));
                (self.listed, self.failure, self.failures) = (Some(Instant::now()), None, 0);
            }
            Err(error) => {
                tracing::warn!(%error, "the zones could not be listed");
                self.failures += 1;
                let wait = match error {
                    Error::Throttled(wait) => wait,
                    // Long enough for everyone who waited to learn of the failure.
                    _ => RETRY.after(self.failures + 2),
                };
                self.failure = Some((error, Instant::now() + wait));
            }
        }
        self.waiting.take().unwrap_or_default()
    }
}
