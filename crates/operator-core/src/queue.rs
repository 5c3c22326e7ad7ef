//! A work queue that runs each key alone, merges repeated wakes, and backs off per key.
//!
//! kube's `Controller` is not used: it is keyed by objects (a DNS zone's worker is not), starts
//! before secondary caches have synced, and has no per-object backoff.

use std::{
    collections::{BTreeMap, HashMap, VecDeque},
    fmt::Display,
    hash::Hash,
    sync::Arc,
    time::Duration,
};

use parking_lot::Mutex;
use tokio::{sync::Notify, time::Instant};

use crate::{Backoff, Wake, backoff::jittered};

/// Delays can come from outside (`Retry-After`), and a huge one would overflow the clock.
const LONGEST_DELAY: Duration = Duration::from_secs(24 * 3600);

/// When a key runs again, unless something wakes it first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Next {
    /// Never: the key is forgotten.
    Idle,
    /// After the resync interval, jittered.
    Resync,
    /// After this long or at the resync, whichever is sooner.
    Within(Duration),
    After(Duration),
    /// After a delay that doubles with each consecutive `Backoff`.
    Backoff,
}

pub trait QueueKey: Clone + Eq + Hash + Display + Send + Sync + 'static {}

impl<T: Clone + Eq + Hash + Display + Send + Sync + 'static> QueueKey for T {}

pub struct Queue<K>(Arc<Shared<K>>);

struct Shared<K> {
    state: Mutex<State<K>>,
    changed: Notify,
}

/// The serial number keeps apart two timers that are due at one instant.
type Timer = (Instant, u64);

struct State<K> {
    entries: HashMap<K, Entry>,
    ready: VecDeque<K>,
    timers: BTreeMap<Timer, K>,
    timers_made: u64,
}

#[derive(Default)]
struct Entry {
    woken: bool,
    running: bool,
    timer: Option<Timer>,
    failures: u32,
}

impl<K> Clone for Queue<K> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<K> Default for Queue<K> {
    fn default() -> Self {
        Self(Arc::new(Shared {
            state: Mutex::new(State {
                entries: HashMap::new(),
                ready: VecDeque::new(),
                timers: BTreeMap::new(),
                timers_made: 0,
            }),
            changed: Notify::new(),
        }))
    }
}

impl<K: QueueKey> Queue<K> {
    /// Runs `key` as soon as possible; once more afterwards if it is running now.
    pub fn wake(&self, key: K) {
        self.0.state.lock().wake(key);
        self.0.changed.notify_one();
    }

    pub fn waker(&self, key: K) -> Wake {
        let queue = self.clone();
        Arc::new(move || queue.wake(key.clone()))
    }

    pub(crate) fn depth(&self) -> usize {
        self.0.state.lock().ready.len()
    }

    /// Waits for a key and marks it as running until [`Self::finish`]. For one consumer only.
    pub(crate) async fn take(&self) -> K {
        loop {
            let next_timer = {
                let mut state = self.0.state.lock();
                if let Some(key) = state.take(Instant::now()) {
                    return key;
                }
                state.timers.first_key_value().map(|((due, _), _)| *due)
            };
            let changed = self.0.changed.notified();
            match next_timer {
                Some(due) => drop(tokio::time::timeout_at(due, changed).await),
                None => changed.await,
            }
        }
    }

    pub(crate) fn finish(&self, key: K, next: Next, resync: Duration) {
        self.0.state.lock().finish(key, next, resync);
        self.0.changed.notify_one();
    }
}

impl<K: QueueKey> State<K> {
    fn wake(&mut self, key: K) {
        let entry = self.entries.entry(key.clone()).or_default();
        if let Some(timer) = entry.timer.take() {
            self.timers.remove(&timer);
        }
        if !std::mem::replace(&mut entry.woken, true) && !entry.running {
            self.ready.push_back(key);
        }
    }

    fn take(&mut self, now: Instant) -> Option<K> {
        while let Some(timer) = self.timers.first_entry()
            && timer.key().0 <= now
        {
            let key = timer.remove();
            self.wake(key);
        }
        let key = self.ready.pop_front()?;
        let entry = self.entries.entry(key.clone()).or_default();
        entry.woken = false;
        entry.running = true;
        Some(key)
    }

    fn finish(&mut self, key: K, next: Next, resync: Duration) {
        let entry = self.entries.entry(key.clone()).or_default();
        entry.running = false;
        entry.failures = match next {
            Next::Backoff => entry.failures.saturating_add(1),
            _ => 0,
        };
        if entry.woken {
            self.ready.push_back(key);
            return;
        }
        let delay = match next {
            Next::Idle => {
                self.entries.remove(&key);
                return;
            }
            Next::Resync => jittered(resync),
            Next::Within(delay) => delay.min(jittered(resync)),
            Next::After(delay) => delay,
            Next::Backoff => Backoff::BRISK.after(entry.failures),
        };
        self.timers_made += 1;
        let timer = (Instant::now() + delay.min(LONGEST_DELAY), self.timers_made);
        entry.timer = Some(timer);
        self.timers.insert(timer, key);
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use proptest::prelude::*;

    use super::*;

    const RESYNC: Duration = Duration::from_secs(300);

    proptest! {
        #![proptest_config(testkit::seeded(256))]

        #[test]
        fn no_wake_is_lost_and_no_key_runs_twice_at_once(
            script in prop::collection::vec((0..3u8, 0..4u8), 0..80),
        ) {
            let queue = Queue::<u8>::default();
            let mut state = queue.0.state.lock();
            let (mut owed, mut running) = (HashSet::new(), HashSet::new());
            for (action, key) in script {
                match action {
                    0 => {
                        state.wake(key);
                        owed.insert(key);
                    }
                    1 => match state.take(Instant::now()) {
                        Some(key) => prop_assert!(owed.remove(&key) && running.insert(key)),
                        None => prop_assert!(owed.is_subset(&running)),
                    },
                    _ if running.remove(&key) => state.finish(key, Next::Idle, RESYNC),
                    _ => {}
                }
            }
            prop_assert_eq!(state.entries.len(), owed.union(&running).count());
        }
    }

    #[test]
    fn one_keys_failures_do_not_delay_another_and_success_resets_them() {
        let queue = Queue::<u8>::default();
        let mut state = queue.0.state.lock();
        for _ in 0..8 {
            state.wake(1);
            state.take(Instant::now());
            state.finish(1, Next::Backoff, RESYNC);
        }
        state.finish(2, Next::Backoff, RESYNC);
        let soon = Instant::now() + Backoff::BRISK.first;
        assert_eq!((state.take(soon), state.take(soon)), (Some(2), None));

        assert_eq!(state.take(soon + Backoff::BRISK.longest), Some(1));
        state.finish(1, Next::Resync, RESYNC);
        assert_eq!(state.entries[&1].failures, 0);
    }
}
