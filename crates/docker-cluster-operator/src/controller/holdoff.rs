//! Spaces out attempts whose failure would wake the next attempt at once.
//!
//! A container that fails to start causes Docker events, and an event overrides the queue's backoff.

use std::{
    collections::HashMap,
    time::{Duration, Instant},
};

use operator_core::{Backoff, Cause, Failure, Key};
use parking_lot::Mutex;

use crate::plan::balancer::Wanted;

const PAUSE: Backoff = Backoff {
    first: Duration::from_millis(250),
    longest: Duration::from_secs(30),
};

#[derive(Default)]
pub struct Holdoff(Mutex<HashMap<Key, Setback>>);

#[derive(Clone)]
struct Setback {
    generation: i64,
    cause: Cause,
    failures: u32,
    until: Instant,
}

impl Holdoff {
    /// Runs `work`, unless it failed a moment ago for the same spec: then repeats that failure.
    pub async fn attempt<T>(
        &self,
        wanted: &Wanted,
        work: impl Future<Output = Result<T, Failure>>,
    ) -> Result<T, Failure> {
        let (key, generation) = (&wanted.identity.key, wanted.generation);
        let last = self.0.lock().get(key).cloned();
        let last = last.filter(|last| last.generation == generation);
        if let Some(last) = &last
            && let Some(left) = last.until.checked_duration_since(Instant::now())
        {
            let (cause, after) = (last.cause.clone(), Some(left));
            return Err(Failure::Retry { cause, after });
        }
        let result = work.await;
        if let Err(Failure::Retry { cause, .. }) = &result {
            let failures = last.map_or(1, |last| last.failures.saturating_add(1));
            let setback = Setback {
                generation,
                cause: cause.clone(),
                failures,
                until: Instant::now() + PAUSE.after(failures),
            };
            self.0.lock().insert(key.clone(), setback);
        } else {
            self.forget(key);
        }
        result
    }

    pub fn forget(&self, key: &Key) {
        self.0.lock().remove(key);
    }
}
