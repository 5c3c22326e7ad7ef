//! Sends a plan's writes in as few batches as will hold them, and isolates what Cloudflare refuses.

use std::sync::Arc;

use super::sync::Pass;
use crate::{
    RETRY,
    cloudflare::{Account, Batch, Error, MOST_OPERATIONS, Priority, Refusal},
};

/// A filing's index, and its operations, which always travel together.
type Write = (usize, Batch);

/// What a claim's part in writes that got no usable answer says against it.
///
/// A record that always draws a 5xx looks like an outage. So a pass ends at the first such write,
/// and later passes send the least suspect claims first, in ever smaller batches. An outage then
/// costs no extra calls, and anything else is narrowed down to its cause.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Suspicion {
    unanswered: u32,
    /// How many claims may share a batch with this one, itself included.
    most_together: Option<usize>,
}

impl Pass<'_> {
    /// Fails only if the outcome of a write is unknown.
    pub(super) async fn send(&mut self, mut writes: Vec<Write>) -> Result<(), Error> {
        // Among equals, deletions go first, since they make room under the zone's quota.
        writes.sort_by_cached_key(|(index, batch)| (self.suspicion_of(*index), growth(batch)));
        while let Some((first, _)) = writes.first() {
            let (account, suspicion) = (
                self.filings[*first].account.clone(),
                self.suspicion_of(*first),
            );
            let is_alike = |(index, _): &mut Write| {
                Arc::ptr_eq(&self.filings[*index].account, &account)
                    && self.suspicion_of(*index) == suspicion
            };
            let alike = writes.extract_if(.., is_alike).collect();
            let chunks = chunks(alike, suspicion.most_together.unwrap_or(usize::MAX));
            self.send_as(&account, chunks).await?;
        }
        Ok(())
    }

    async fn send_as(
        &mut self,
        account: &Account,
        mut stack: Vec<Vec<Write>>,
    ) -> Result<(), Error> {
        stack.reverse();
        while self.memory.listed.is_some()
            && let Some(mut chunk) = stack.pop()
        {
            let parts: Vec<_> = chunk.iter().map(|(_, batch)| batch).collect();
            let error = match self.write(account, &parts).await {
                Ok(()) => {
                    for (index, _) in chunk {
                        let history = self.history(index);
                        history.writes += 1;
                        history.suspicion = Suspicion::default();
                    }
                    self.memory.failing_since = None;
                    continue;
                }
                Err(error) => error,
            };
            let wait = match &error {
                Error::Unavailable(_) => {
                    self.suspect(&chunk, &error);
                    return Err(error);
                }
                Error::Throttled(wait) => *wait,
                Error::Denied(_) => self.recheck_interval(chunk[0].0),
                Error::Refused(refusal) => {
                    if refusal.is_about_other_records() && self.reader.is_none() {
                        self.memory.listed = None;
                        break;
                    }
                    self.priority = Priority::Bulk;
                    let alone = (chunk.len() == 1).then_some(0);
                    if let Some(position) = alone.or(Batch::blamed(&parts, refusal)) {
                        let culprit = chunk.remove(position);
                        stack.push(chunk);
                        self.isolate(culprit, refusal, &mut stack);
                    } else {
                        let second_half = chunk.split_off(chunk.len() / 2);
                        stack.extend([second_half, chunk]);
                    }
                    continue;
                }
            };
            for (index, _) in stack.drain(..).flatten().chain(chunk) {
                self.rest(index, (&error).into(), wait);
            }
        }
        Ok(())
    }

    fn suspicion_of(&self, index: usize) -> Suspicion {
        let history = self.history_of(index);
        history.map(|it| it.suspicion).unwrap_or_default()
    }

    /// Notes that `chunk` got no usable answer. A claim that fails alone again and again rests.
    fn suspect(&mut self, chunk: &[Write], error: &Error) {
        for &(index, _) in chunk {
            let history = self.history(index);
            history.suspicion = Suspicion {
                unanswered: history.suspicion.unanswered + 1,
                most_together: Some(chunk.len().div_ceil(2)),
            };
            if chunk.len() == 1 {
                history.refusals += 1;
                let refusals = history.refusals;
                if refusals > 1 {
                    self.rest(index, error.into(), RETRY.after(refusals + 1));
                }
            }
        }
    }

    /// Rests the culprit, and whatever else on the stack is sure to be refused for the same reason.
    fn isolate(&mut self, culprit: Write, refusal: &Refusal, stack: &mut Vec<Vec<Write>>) {
        let tags = |batch: &Batch| batch.written().map(|record| record.tags.len()).max();
        let is_doomed = |(_, other): &mut Write| {
            (refusal.is_about_quota() && growth(other) >= growth(&culprit.1).max(1))
                || (refusal.is_about_tag_count() && tags(other) >= tags(&culprit.1).max(Some(1)))
        };
        let chunks = stack.iter_mut();
        let doomed = chunks.flat_map(|chunk| chunk.extract_if(.., is_doomed));
        let indexes: Vec<_> = doomed.map(|write| write.0).chain([culprit.0]).collect();
        stack.retain(|chunk| !chunk.is_empty());

        let error = Error::Refused(refusal.clone());
        for index in indexes {
            let history = self.history(index);
            history.refusals += 1;
            let refusals = history.refusals;
            let wait = if refusal.is_about_other_records() && refusals <= 3 {
                // Probably a race with another writer.
                RETRY.after(refusals)
            } else if refusal.is_about_quota() {
                self.recheck_interval(index)
            } else {
                self.settings.resync * refusals.min(12)
            };
            self.rest(index, (&error).into(), wait);
        }
    }

    /// Makes one call, and brings the snapshot up to date from its reply.
    pub(super) async fn write(&mut self, account: &Account, parts: &[&Batch]) -> Result<(), Error> {
        self.has_called = true;
        let reply = account.write(&self.zone.id, parts, self.priority).await;
        if matches!(reply, Err(Error::Unavailable(_))) {
            self.memory.listed = None;
        }
        let snapshot = &mut self.memory.snapshot;
        for written in reply? {
            snapshot.records.insert(written.id.clone(), written);
        }
        for part in parts {
            for deleted in &part.deletes {
                snapshot.records.remove(&deleted.id);
            }
            self.settings.metrics.count_applied(part);
            for operation in part.describe() {
                tracing::info!(zone = %self.zone.name, "{operation}");
            }
        }
        Ok(())
    }
}

fn growth(batch: &Batch) -> isize {
    batch.posts.len() as isize - batch.deletes.len() as isize
}

fn chunks(writes: Vec<Write>, most_together: usize) -> Vec<Vec<Write>> {
    let (mut chunks, mut room): (Vec<Vec<Write>>, _) = (Vec::new(), 0);
    for write in writes {
        let size = write.1.operations();
        match chunks
            .last_mut()
            .filter(|it| size <= room && it.len() < most_together)
        {
            Some(chunk) => chunk.push(write),
            None => {
                chunks.push(vec![write]);
                room = MOST_OPERATIONS;
            }
        }
        room = room.saturating_sub(size);
    }
    chunks
}
