//! Runs a queue's keys concurrently, so that no key can hold up or bring down another.

use std::{panic::AssertUnwindSafe, sync::Arc, time::Duration};

use futures::FutureExt;
use tokio::{sync::Semaphore, task::JoinSet, time::Instant};
use tracing::Instrument;

use crate::{Next, Operator, Queue, queue::QueueKey};

/// Passes that compete for the API server at one time.
const BRISK_PASSES: usize = 16;
/// A pass that takes longer is probably waiting on a hung backend, and gives up its place.
const BRISK: Duration = Duration::from_millis(500);
pub(crate) const MOST_PASSES: usize = 1024;

impl Operator {
    /// Handles `queue`'s keys once every cache has synced and this replica leads.
    /// A handler that panics is retried with backoff. Handlers set their own deadlines.
    pub fn work<K, F>(
        &self,
        name: &str,
        queue: &Queue<K>,
        handler: impl Fn(K) -> F + Send + 'static,
    ) where
        K: QueueKey,
        F: Future<Output = Next> + Send + 'static,
    {
        self.work_at_most(MOST_PASSES, name, queue, handler);
    }

    pub(crate) fn work_at_most<K, F>(
        &self,
        most_passes: usize,
        name: &str,
        queue: &Queue<K>,
        handler: impl Fn(K) -> F + Send + 'static,
    ) where
        K: QueueKey,
        F: Future<Output = Next> + Send + 'static,
    {
        let (name, queue) = (Arc::<str>::from(name), queue.clone());
        let metrics = self.metrics().for_queue(&name);
        let (resync, stopping) = (self.resync_interval(), self.stopping());
        self.spawn_draining(async move {
            let brisk = Arc::new(Semaphore::new(BRISK_PASSES));
            let mut passes = JoinSet::new();
            loop {
                while passes.try_join_next().is_some() {}
                if passes.len() >= most_passes {
                    passes.join_next().await;
                }
                let start = async { (brisk.clone().acquire_owned().await, queue.take().await) };
                let Some((place, key)) = stopping.run_until_cancelled(start).await else {
                    passes.join_all().await;
                    return Ok(());
                };
                metrics.set_depth(queue.depth());
                let span = tracing::info_span!("pass", controller = &*name, object = %key);
                // Boxed, or the task would have room for the pass twice.
                let pass = Box::pin(handler(key.clone()).instrument(span));
                let mut pass = AssertUnwindSafe(pass).catch_unwind();
                let (queue, metrics) = (queue.clone(), metrics.clone());
                passes.spawn(async move {
                    let started = Instant::now();
                    let early = tokio::time::timeout(BRISK, &mut pass).await;
                    drop(place);
                    let ended = match early {
                        Ok(ended) => ended,
                        Err(_) => pass.await,
                    };
                    let next = ended.unwrap_or(Next::Backoff);
                    metrics.record_pass(started.elapsed(), next == Next::Backoff);
                    queue.finish(key, next, resync);
                });
            }
        });
    }
}
