//! The pass: pause, finalizer, apply or cleanup, status, requeue.

use std::{collections::HashMap, panic::AssertUnwindSafe, sync::Arc, time::Duration};

use futures::FutureExt;
use kube::{Resource, ResourceExt};
use parking_lot::Mutex;

use crate::{
    Cache, Cause, ConditionType, Events, Failure, Finalizer, Key, Next, Operator, Outcome, Pass,
    Progress, Queue, References, Report, Reported, StatusWriter, workers,
};

/// With any value but `false`, the operator leaves the object alone, its deletion included.
pub const PAUSED_ANNOTATION: &str = "keelson.dev/paused";

/// An operator's logic for one kind.
pub trait Reconciler: Send + Sync + 'static {
    type Object: Reported;

    /// The conditions that `Ready` summarises, in order.
    const STEPS: &[ConditionType];
    /// Only for kinds that leave something behind that owner references do not collect.
    const FINALIZER: Option<&str> = None;
    const EVENTS: Events = Events::OnTransition;
    /// A pass that takes longer is cancelled and retried. Long operations poll instead.
    const DEADLINE: Duration = Duration::from_secs(60);
    /// Slow passes make room for others, up to this many at one time. Lower it only if no pass can
    /// hang on a backend of its own.
    const MOST_PASSES: usize = workers::MOST_PASSES;

    fn apply(&self, pass: &mut Pass<Self::Object>) -> impl Future<Output = Outcome> + Send;

    /// Runs while the object is being deleted. The finalizer goes only when this is done.
    fn cleanup(&self, _pass: &mut Pass<Self::Object>) -> impl Future<Output = Outcome> + Send {
        async { Ok(Progress::Done) }
    }

    /// Runs before anything is written, for reasons to hold off other than [`PAUSED_ANNOTATION`].
    fn gate(&self, _object: &Self::Object, _references: &References) -> Gate {
        Gate::Open
    }

    /// Drops what the reconciler keeps in memory for an object that has gone.
    fn forget(&self, _key: &Key) {}
}

pub enum Gate {
    Open,
    /// Write only the `Paused` condition.
    Paused(Cause),
    /// Write nothing at all.
    Ignored,
}

/// Why the object is paused, if it carries [`PAUSED_ANNOTATION`].
pub fn pause_of(object: &impl Resource) -> Option<Cause> {
    let value = object.annotations().get(PAUSED_ANNOTATION)?;
    let message = format!("remove the annotation {PAUSED_ANNOTATION} to resume");
    (!value.trim().eq_ignore_ascii_case("false")).then(|| Cause::new("Paused", message))
}

/// Whether a change calls for a pass. Our own status and finalizer writes do not, or a failing
/// object would escape its backoff; a status that someone erased does.
pub fn affects_outcome<K: Reported>(old: Option<&Arc<K>>, new: Option<&Arc<K>>) -> bool {
    let (Some(old), Some(new)) = (old, new) else {
        return true;
    };
    let ready = |object: &K| object.summary().is_some_and(|it| it.ready().is_some());
    let (was, is) = (old.meta(), new.meta());
    was.generation != is.generation
        || was.uid != is.uid
        || was.deletion_timestamp != is.deletion_timestamp
        || was.annotations != is.annotations
        || was.labels != is.labels
        || was.owner_references != is.owner_references
        || old.finalizers().len() > new.finalizers().len()
        || (ready(old) && !ready(new))
}

impl Operator {
    /// Reconciles every object in `cache`. The returned queue wakes one for any other reason.
    pub fn control<R: Reconciler>(&self, cache: &Cache<R::Object>, reconciler: R) -> Queue<Key> {
        let queue = Queue::default();
        let wakes = queue.clone();
        cache.on_change(move |old, new| {
            if let Some(object) = new.or(old)
                && affects_outcome(old, new)
            {
                wakes.wake(Key::of(&**object));
            }
        });
        let controller = Arc::new(Controller {
            reconciler,
            cache: cache.clone(),
            queue: queue.clone(),
            finalizer: R::FINALIZER.map(|name| Finalizer::new(self, cache, name)),
            status: StatusWriter::new(self, cache, R::EVENTS),
            references: Mutex::default(),
        });
        self.work_at_most(R::MOST_PASSES, &R::Object::kind(&()), &queue, move |key| {
            let controller = controller.clone();
            async move { controller.handle(key).await }
        });
        queue
    }
}

struct Controller<R: Reconciler> {
    reconciler: R,
    cache: Cache<R::Object>,
    queue: Queue<Key>,
    finalizer: Option<Finalizer<R::Object>>,
    status: StatusWriter<R::Object>,
    /// What each object's last pass read.
    references: Mutex<HashMap<Key, References>>,
}

impl<R: Reconciler> Controller<R> {
    async fn handle(&self, key: Key) -> Next {
        let Some(object) = self.cache.get(&key) else {
            self.references.lock().remove(&key);
            self.reconciler.forget(&key);
            return Next::Idle;
        };
        let references = References::new(self.queue.waker(key.clone()));
        let gate = match (
            self.reconciler.gate(&object, &references),
            pause_of(&*object),
        ) {
            (Gate::Open, Some(cause)) => Gate::Paused(cause),
            (gate, _) => gate,
        };
        let report = Report::new(&*object, R::STEPS);
        let mut pass = Pass::new(object, report, references);
        let next = match gate {
            Gate::Ignored => Ok(Next::Idle),
            Gate::Paused(cause) => {
                pass.pause(&cause);
                self.save(&pass).await.map(|()| Next::Resync)
            }
            Gate::Open if pass.object().meta().deletion_timestamp.is_some() => {
                self.finalize(&mut pass).await
            }
            Gate::Open => self.converge(&mut pass).await,
        };
        self.references.lock().insert(key, pass.references);
        next.unwrap_or_else(|failure| {
            if failure != Failure::Raced {
                tracing::warn!(%failure, "the object could not be written");
            }
            Next::Backoff
        })
    }

    async fn converge(&self, pass: &mut Pass<R::Object>) -> Result<Next, Failure> {
        if let Some(finalizer) = &self.finalizer {
            match finalizer.add(&pass.object()).await {
                // If the spec changed meanwhile, that change has already asked for its own pass.
                Ok(Some(held)) if !affects_outcome(Some(&pass.object()), Some(&held)) => {
                    pass.carry_on_with(held);
                }
                Ok(_) => return Ok(Next::Backoff),
                Err(failure) => return self.conclude(pass, Err(failure)).await,
            }
        }
        let outcome = guarded(R::DEADLINE, self.reconciler.apply(pass)).await;
        self.conclude(pass, outcome).await
    }

    async fn finalize(&self, pass: &mut Pass<R::Object>) -> Result<Next, Failure> {
        let object = pass.object();
        let Some(finalizer) = self.finalizer.as_ref().filter(|it| it.is_on(&object)) else {
            return Ok(Next::Idle);
        };
        match guarded(R::DEADLINE, self.reconciler.cleanup(pass)).await {
            Ok(Progress::Done | Progress::DoneFor(_)) => match finalizer.remove(&object).await {
                Ok(()) => Ok(Next::Idle),
                Err(failure) => self.conclude(pass, Err(failure)).await,
            },
            unfinished => self.conclude(pass, unfinished).await,
        }
    }

    async fn conclude(
        &self,
        pass: &mut Pass<R::Object>,
        outcome: Outcome,
    ) -> Result<Next, Failure> {
        if let Some(delay) = pass.postponed {
            return Ok(Next::After(delay));
        }
        pass.conclude(&outcome);
        self.save(pass).await?;
        Ok(Next::from(&outcome))
    }

    async fn save(&self, pass: &Pass<R::Object>) -> Result<(), Failure> {
        self.status.save(&pass.origin, pass).await.map(drop)
    }
}

/// Turns an overrun or a panic into a failure of this one object.
async fn guarded(deadline: Duration, work: impl Future<Output = Outcome>) -> Outcome {
    match tokio::time::timeout(deadline, AssertUnwindSafe(work).catch_unwind()).await {
        Ok(Ok(outcome)) => outcome,
        Ok(Err(_)) => Err(Failure::retry(
            "InternalError",
            "the operator hit a bug on this object; please report it with the operator's log",
        )),
        Err(_) => Err(Failure::retry(
            "Timeout",
            format!("no result within {}", humantime::format_duration(deadline)),
        )),
    }
}
