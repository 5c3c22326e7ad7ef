//! One pass over one zone: list it if need be, then plan and write until nothing is left to do.

use std::{collections::HashMap, sync::Arc, time::Duration};

use operator_core::{Failure, Key};
use tokio::time::Instant;

use super::{Filing, Settings, Verdict, send::Suspicion};
use crate::{
    RETRY,
    cloudflare::{Account, Batch, Error, MOST_OPERATIONS, Priority, Zone},
    plan::{Intent, Planner, Snapshot, Step},
    recheck_interval,
};

/// A new name is claimed from a snapshot no older than this. The next listing checks the claim.
const WARM: Duration = Duration::from_secs(60);
/// A write can free a name that another claim waits for, so a pass plans again after writing.
const MOST_ROUNDS: usize = 16;
/// Writes for one claim, with no listing that finds it met, before we suspect a rival writer.
const MOST_REPAIRS: u32 = 5;

/// What a zone's worker keeps between passes.
#[derive(Default)]
pub struct Memory {
    pub(super) snapshot: Snapshot,
    /// `None` while the snapshot cannot be trusted.
    pub(super) listed: Option<Instant>,
    next_listing: Option<Instant>,
    histories: HashMap<Key, History>,
    /// Since when every pass has failed without getting a write through.
    pub(super) failing_since: Option<Instant>,
}

/// What has become of the writes for one revision of a claim.
#[derive(Default)]
pub(super) struct History {
    revision: u64,
    pub writes: u32,
    pub refusals: u32,
    pub suspicion: Suspicion,
    /// Why nothing is written for the claim, and until when.
    rest: Option<Box<(Failure, Instant)>>,
}

impl Memory {
    pub fn until_due(&self) -> Duration {
        let rests = (self.histories.values()).filter_map(|history| Some(history.rest.as_ref()?.1));
        let due = rests
            .filter(|_| self.failing_since.is_none())
            .chain(self.next_listing);
        due.min().map_or(Duration::ZERO, |due| due - Instant::now())
    }
}

pub struct Pass<'a> {
    pub(super) settings: &'a Settings,
    pub(super) zone: Arc<Zone>,
    /// Oldest first.
    pub(super) filings: Vec<Filing>,
    pub(super) memory: Memory,
    pub(super) priority: Priority,
    /// The account that listed the zone, if this pass has.
    pub(super) reader: Option<Arc<Account>>,
    pub(super) has_called: bool,
    /// The claims that the last plan would write for.
    unmet: Vec<usize>,
}

impl<'a> Pass<'a> {
    pub(super) fn new(
        settings: &'a Settings,
        zone: Arc<Zone>,
        filings: Vec<Filing>,
        mut memory: Memory,
        priority: Priority,
    ) -> Self {
        let mut current = HashMap::new();
        for filing in &filings {
            let history = memory.histories.remove(&filing.claim.key);
            if let Some(mut history) = history.filter(|it| it.revision == filing.revision) {
                history.rest.take_if(|rest| rest.1 <= Instant::now());
                current.insert(filing.claim.key.clone(), history);
            }
        }
        memory.histories = current;
        Self {
            settings,
            zone,
            filings,
            memory,
            priority,
            reader: None,
            has_called: false,
            unmet: Vec::new(),
        }
    }

    /// A verdict for each filing, or `None` where the last one stands.
    pub(super) async fn run(&mut self) -> Vec<Option<Verdict>> {
        match self.converge().await {
            Ok(steps) => {
                self.memory.failing_since = None;
                if self.reader.is_some() {
                    self.tend_orphans().await;
                }
                let judge = |(index, step)| self.judge(index, step);
                steps.into_iter().enumerate().map(judge).collect()
            }
            Err(error) => self.give_up(&error),
        }
    }

    async fn converge(&mut self) -> Result<Vec<Step>, Error> {
        let is_due = |at: Instant| at <= Instant::now();
        let mut must_list = self.memory.next_listing.is_none_or(is_due);
        for _ in 0..MOST_ROUNDS {
            let lists = must_list || self.memory.listed.is_none();
            if lists {
                self.list().await?;
            }
            let steps = self.plan(lists);
            must_list = self.reader.is_none() && self.needs_a_fresh_look(&steps);
            if must_list {
                continue;
            }
            let mut writes = Vec::new();
            for (index, step) in steps.iter().enumerate() {
                if let Step::Write(batch) = step
                    && !self.settings.dry_run
                    && self.may_write(index)
                {
                    writes.push((index, batch.clone()));
                }
            }
            if writes.is_empty() {
                return Ok(steps);
            }
            drop(steps);
            self.send(writes).await?;
        }
        // A long chain of renames goes on in the next pass.
        self.memory.next_listing = Some(Instant::now());
        Ok(self.plan(false))
    }

    /// Any token that one of the zone's resources brings will do for reading it.
    async fn list(&mut self) -> Result<(), Error> {
        self.has_called = true;
        let mut tried: Vec<&Arc<Account>> = Vec::new();
        let mut last_error = Error::Unavailable("no token".to_owned());
        for account in self.filings.iter().map(|filing| &filing.account) {
            if tried.iter().any(|other| Arc::ptr_eq(other, account)) {
                continue;
            }
            tried.push(account);
            match account.list_records(&self.zone.id, self.priority).await {
                Ok(records) => {
                    let by_id = records.into_iter().flatten().map(|it| (it.id.clone(), it));
                    self.memory.snapshot.records = by_id.collect();
                    let jittered = self.settings.resync.mul_f64(1.0 - fastrand::f64() / 5.0);
                    self.memory.listed = Some(Instant::now());
                    self.memory.next_listing = Some(Instant::now() + jittered);
                    self.reader = Some(account.clone());
                    for filing in &self.filings {
                        filing.account.refresh_zones(self.settings.resync);
                    }
                    return Ok(());
                }
                Err(error @ Error::Unavailable(_)) => return Err(error),
                Err(error @ Error::Throttled(_)) => last_error = error,
                Err(error) => {
                    // A zone that was deleted and added again is there under another id.
                    account.refresh_zones(self.settings.resync);
                    last_error = error;
                }
            }
        }
        Err(last_error)
    }

    fn planner(&self) -> Planner<'_> {
        Planner {
            owner: &self.settings.owner,
            zone: &self.zone,
            resource_named: &self.settings.resource_named,
        }
    }

    fn plan(&mut self, just_listed: bool) -> Vec<Step> {
        let claims: Vec<_> = self.filings.iter().map(|filing| &*filing.claim).collect();
        let resting = |index| self.rest_of(index).is_some();
        let steps = self.planner().plan(&claims, &self.memory.snapshot, resting);
        self.unmet.clear();
        for (index, (claim, step)) in claims.iter().zip(&steps).enumerate() {
            match step {
                Step::Write(_) => self.unmet.push(index),
                Step::Settled(_) if just_listed => {
                    self.memory.histories.remove(&claim.key);
                }
                Step::Settled(_) => {}
                // Nothing tells us when a foreign record is removed.
                Step::Conflict(_) => {
                    let soon = Instant::now() + self.recheck_interval(index);
                    self.memory.next_listing = self.memory.next_listing.min(Some(soon));
                }
            }
        }
        steps
    }

    /// Looking again early is a courtesy, and must not use up the calls that changes need.
    pub(super) fn recheck_interval(&self, index: usize) -> Duration {
        match self.filings[index].account.is_short_of_calls() {
            true => self.settings.resync,
            false => recheck_interval(self.settings.resync),
        }
    }

    /// Deleting, writing a marker, and declaring a record gone or in the way need first-hand sight.
    fn needs_a_fresh_look(&self, steps: &[Step]) -> bool {
        let is_warm = self.memory.listed.is_some_and(|at| at.elapsed() < WARM);
        let is_bold = |batch: &Batch| {
            let mut patches = batch.patches.iter().map(|it| (&it.old.record, &it.new));
            !batch.deletes.is_empty()
                || (!is_warm && !batch.posts.is_empty())
                || patches.any(|(old, new)| {
                    !old.has_comment_of(new) || (!is_warm && old.name != new.name)
                })
        };
        let mut steps = self.filings.iter().zip(steps).enumerate();
        steps.any(|(index, (filing, step))| match step {
            Step::Write(batch) => self.rest_of(index).is_none() && is_bold(batch),
            Step::Conflict(_) => filing.verdict.is_none(),
            Step::Settled(_) => {
                let verdict = filing.verdict.as_deref();
                filing.claim.intent == Intent::Absent
                    && !matches!(verdict, Some(Verdict::Settled(_)))
            }
        })
    }

    fn may_write(&mut self, index: usize) -> bool {
        let history = self.history(index);
        if history.rest.is_none() && history.writes >= MOST_REPAIRS {
            // One more try after each rest.
            history.writes = MOST_REPAIRS - 1;
            let message = "the record keeps differing after each write; stop whatever else \
                writes to it, or spell the value as Cloudflare shows it";
            let rest = (self.settings.resync * 4).max(WARM);
            self.rest(index, Failure::stalled("Contested", message), rest);
        }
        self.rest_of(index).is_none()
    }

    pub(super) fn history(&mut self, index: usize) -> &mut History {
        let filing = &self.filings[index];
        let history = self.memory.histories.entry(filing.claim.key.clone());
        history.or_insert_with(|| History {
            revision: filing.revision,
            ..History::default()
        })
    }

    pub(super) fn rest(&mut self, index: usize, failure: Failure, duration: Duration) {
        self.history(index).rest = Some(Box::new((failure, Instant::now() + duration)));
    }

    pub(super) fn history_of(&self, index: usize) -> Option<&History> {
        self.memory.histories.get(&self.filings[index].claim.key)
    }

    fn rest_of(&self, index: usize) -> Option<&Failure> {
        self.history_of(index)?.rest.as_ref().map(|rest| &rest.0)
    }

    fn judge(&self, index: usize, step: Step) -> Option<Verdict> {
        match step {
            Step::Settled(settled) => Some(Verdict::Settled(settled)),
            Step::Conflict(conflict) => Some(Verdict::Conflict(conflict)),
            Step::Write(batch) if self.settings.dry_run => {
                let operations: Vec<_> = batch.describe().collect();
                Some(Verdict::Planned(operations.join("; ")))
            }
            Step::Write(_) => self.rest_of(index).cloned().map(Verdict::Failed),
        }
    }

    fn give_up(&mut self, error: &Error) -> Vec<Option<Verdict>> {
        tracing::warn!(zone = %self.zone.name, %error, "the zone is not in sync");
        // One lost call is not worth a write to every resource.
        let is_blip = matches!(error, Error::Unavailable(_)) && self.memory.failing_since.is_none();
        // What this pass has seen or done itself stands, whatever became of its last write.
        let seen = self.reader.is_some().then(|| self.plan(false));
        let mut seen = seen.into_iter().flatten();
        let since = *self.memory.failing_since.get_or_insert_with(Instant::now);
        let is_short = |filing: &Filing| filing.account.is_short_of_calls();
        let wait = match error {
            Error::Throttled(wait) => *wait,
            Error::Denied(_) if self.filings.iter().all(is_short) => self.settings.resync,
            // By time and not by count, since every edit during an outage makes a pass fail.
            _ => (since.elapsed() + RETRY.first).min(RETRY.longest),
        };
        self.memory.listed = None;
        self.memory.next_listing = Some(Instant::now() + wait);
        let verdict = |(index, filing): (usize, &Filing)| {
            if let Some(verdict) = seen.next().and_then(|step| self.judge(index, step)) {
                return Some(verdict);
            }
            let failure = Failure::from(error);
            let is_unmet = self.unmet.binary_search(&index).is_ok();
            match filing.verdict.as_deref() {
                _ if is_blip => None,
                _ if is_unmet || matches!(failure, Failure::Stalled(_)) => {
                    Some(Verdict::Failed(failure))
                }
                None | Some(Verdict::Unknown(_)) => Some(Verdict::Unknown(failure)),
                Some(_) => None,
            }
        };
        self.filings.iter().enumerate().map(verdict).collect()
    }

    async fn tend_orphans(&mut self) {
        let orphans = self.planner().orphans(&self.memory.snapshot);
        let (zone, count) = (&self.zone.name, orphans.len());
        if self.settings.metrics.set_orphans(&self.zone, count) != count {
            for orphan in &orphans {
                let (name, id) = (&orphan.record.name, &*orphan.id);
                tracing::warn!(%zone, %name, id, "a record with our marker has no resource");
            }
        }
        let prunes = (1..=self.settings.prune_orphans).contains(&count) && !self.settings.dry_run;
        if let Some(account) = self.reader.clone().filter(|_| prunes) {
            let batch = Batch {
                deletes: orphans.into_iter().take(MOST_OPERATIONS).cloned().collect(),
                ..Batch::default()
            };
            if let Err(error) = self.write(&account, &[&batch]).await {
                tracing::warn!(zone = %self.zone.name, %error, "orphans were not pruned");
            }
        }
    }
}
