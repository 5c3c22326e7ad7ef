//! Keeps one child for each record that an object asks for.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use dns_name::DnsName;
use kube::{Resource, ResourceExt};
use operator_core::{
    Cache, Cause, Children, Failure, Index, Key, Namespaced, Next, Operator, Queue, References,
    Reported, Warnings, pause_of,
};
use parking_lot::Mutex;

use crate::{
    Annotations, Publisher, Record, Refusal, Request, back_off, child_name, source_of,
    sources::Reader, wish::Wish,
};

/// Wakes the objects that have a name in a domain.
pub type Revisit = Box<dyn Fn(&DnsName) + Send + Sync>;

/// What the controllers of all kinds have in common.
pub struct Shared<P: Publisher> {
    operator: Operator,
    publisher: P,
    children: Children<P::Child>,
    /// Empty where twins are allowed.
    by_name: Index<P::Child, DnsName>,
}

struct Controller<P: Publisher, K, R> {
    shared: Arc<Shared<P>>,
    cache: Cache<K>,
    reader: R,
    by_source: Index<P::Child, Key>,
    queue: Queue<Key>,
    warnings: Warnings,
    last_passes: Mutex<HashMap<Key, Pass>>,
}

struct Pass {
    /// Kept, so that a change to what the pass read wakes the object.
    _references: Arc<References>,
    names: Vec<DnsName>,
}

impl<P: Publisher> Shared<P> {
    pub fn new(operator: &Operator, children: &Children<P::Child>, publisher: P) -> Self {
        let name_of = |child: &P::Child| match P::ALLOWS_TWINS {
            true => None,
            false => Some(P::record(child)?.name),
        };
        Self {
            operator: operator.clone(),
            publisher,
            children: children.clone(),
            by_name: children.cache().index(name_of),
        }
    }

    pub fn control<K: Namespaced>(
        self: &Arc<Self>,
        cache: Cache<K>,
        reader: impl Reader<K>,
    ) -> Revisit {
        let queue = Queue::default();
        let wakes = queue.clone();
        cache.on_change(move |old, new| {
            if let Some(object) = new.or(old) {
                wakes.wake(Key::of(&**object));
            }
        });
        // An object may have lost its annotation while the operator was down.
        let wakes = queue.clone();
        self.children.cache().on_change(move |old, new| {
            if let (None, Some(source)) = (old, new.and_then(|it| source_of::<K>(&**it))) {
                wakes.wake(source);
            }
        });
        let controller = Arc::new(Controller {
            shared: self.clone(),
            cache,
            reader,
            by_source: self.children.cache().index(|child| source_of::<K>(child)),
            queue: queue.clone(),
            warnings: self.operator.warnings(),
            last_passes: Mutex::default(),
        });
        let worker = controller.clone();
        self.operator.work(&K::kind(&()), &queue, move |key| {
            let worker = worker.clone();
            async move { worker.handle(key).await }
        });
        Box::new(move |domain| {
            for (key, pass) in controller.last_passes.lock().iter() {
                if pass.names.iter().any(|name| name.is_within(domain)) {
                    queue.wake(key.clone());
                }
            }
        })
    }

    /// Whether another child publishes `record`, so that `ours` need not exist.
    fn has_twin(&self, record: &Record, ours: Option<&P::Child>, references: &References) -> bool {
        if P::ALLOWS_TWINS {
            return false;
        }
        // One that is served stays, and otherwise the older.
        let rank = |it: &P::Child| (!it.is_ready(), it.creation_timestamp(), Key::of(it));
        let is_same = |it: Record| it.kind == record.kind && it.values == record.values;
        let namesakes = references.find(&self.by_name, &record.name);
        namesakes.iter().any(|other| {
            other.meta().deletion_timestamp.is_none()
                && trouble_of(&**other).is_none()
                && P::record(other).is_some_and(is_same)
                && ours.is_none_or(|ours| rank(other) < rank(ours))
        })
    }
}

impl<P: Publisher, K: Namespaced, R: Reader<K>> Controller<P, K, R> {
    async fn handle(&self, key: Key) -> Next {
        let references = References::new(self.queue.waker(key.clone()));
        let next = match self.cache.get(&key) {
            Some(source) => {
                let published = self.publish(&source, &key, references).await;
                published.map(|()| Next::Resync)
            }
            None => self.withdraw(&key, &references).await.map(|()| Next::Idle),
        };
        next.unwrap_or_else(back_off)
    }

    /// For an object that is not cached. A deleted one's children are the garbage collector's.
    async fn withdraw(&self, key: &Key, references: &References) -> Result<(), Failure> {
        self.last_passes.lock().remove(key);
        self.warnings.forget(key);
        if self.by_source.get(key).is_empty() {
            return Ok(());
        }
        let api = self.shared.operator.api::<K>(key.namespace());
        let source = api.get_opt(key.name()).await?;
        let is_ours_to_clear = |it: &K| !self.reader.is_interested(it) && !is_left_alone(it);
        if let Some(source) = source.filter(is_ours_to_clear) {
            let children = &self.shared.children;
            children.prune(references, &source, |_| false).await?;
        }
        Ok(())
    }

    async fn publish(&self, source: &K, key: &Key, references: References) -> Result<(), Failure> {
        if is_left_alone(source) {
            return Ok(());
        }
        let mut wish = match Annotations::of(source).is_for_another_controller() {
            true => Wish::default(),
            false => self.reader.wish(source, &references),
        };
        let published = self.shared.children.of(&references, source).into_iter();
        let published = published.filter(|child| source_of::<K>(&**child).is_some());
        let published: Vec<_> = published
            .filter(|child| child.meta().deletion_timestamp.is_none())
            .filter_map(|child| Some((P::record(&child)?, child)))
            .collect();
        let records: Vec<_> = published.iter().map(|(it, _)| it.clone()).collect();
        let records = wish.records(&records);

        // Noted before the publisher is asked, so that a zone that comes meanwhile wakes it again.
        let names = records.iter().map(|record| record.name.clone()).collect();
        let references = Arc::new(references);
        let pass = Pass {
            _references: references.clone(),
            names,
        };
        let _earlier = self.last_passes.lock().insert(key.clone(), pass);

        let mut warnings = wish.warnings;
        let plan = pair(source, records, &published);
        let written = self.write(source, plan, &references, &mut warnings).await;
        if written != Err(Failure::Raced) {
            self.warnings.report(source, warnings);
        }
        written
    }

    async fn write(
        &self,
        source: &K,
        plan: Vec<(Record, String)>,
        references: &References,
        warnings: &mut Vec<Cause>,
    ) -> Result<(), Failure> {
        let Shared {
            publisher,
            children,
            ..
        } = &*self.shared;
        let (key, annotations) = (Key::of(source), Annotations::of(source));
        let is_asked_for = annotations
            .get("hostname")
            .or(annotations.get("internal-hostname"))
            .is_some();
        let (mut kept, mut result) = (HashSet::new(), Ok(()));
        for (record, name) in plan {
            let ours = children.cache().get(&key.sibling(&name));
            let request = Request {
                record: &record,
                namespace: key.namespace(),
                annotations,
                has_child: ours.is_some(),
                wake: references.waker(),
            };
            let applied = match publisher.child(&request) {
                Ok(_) if self.shared.has_twin(&record, ours.as_deref(), references) => continue,
                Ok(mut child) => {
                    child.meta_mut().name = Some(name.clone());
                    let applied = children.apply(references, source, child).await;
                    applied.map(|child| trouble_of(&*child))
                }
                Err(Refusal::Elsewhere(_)) if !is_asked_for => continue,
                Err(Refusal::Elsewhere(cause) | Refusal::Denied(cause)) => {
                    warnings.push(cause);
                    continue;
                }
                Err(Refusal::Mistake(cause)) => Ok(Some(cause)),
                Err(Refusal::Unsure(failure)) => Err(failure),
            };
            kept.insert(name);
            match applied {
                Ok(warning) => warnings.extend(warning),
                Err(failure) => {
                    warnings.extend(failure.cause().cloned());
                    result = Err(failure);
                }
            }
        }
        let pruned = children.prune(references, source, |name| kept.contains(name));
        pruned.await.and(result)
    }
}

/// Gives each record the name of its child. A name that changes from A to CNAME keeps its child,
/// so that the DNS server gets one update and is never without an answer.
fn pair<K: Namespaced, C: Resource>(
    source: &K,
    records: Vec<Record>,
    published: &[(Record, Arc<C>)],
) -> Vec<(Record, String)> {
    let mut holders = HashMap::<_, Vec<_>>::new();
    for (record, child) in published {
        let holder = (record.kind, child.name_any());
        holders.entry(&record.name).or_default().push(holder);
    }
    let mut plan = Vec::new();
    for namesakes in records.chunk_by(|a, b| a.name == b.name) {
        let hostname = &namesakes[0].name;
        let holders = holders.remove(hostname).unwrap_or_default();
        let spare = holders
            .iter()
            .filter(|(kind, _)| namesakes.iter().all(|it| it.kind != *kind));
        let unused = (0..).map(|slot| child_name(source, &format!("{hostname}/{slot}")));
        let unused = unused.filter(|name| holders.iter().all(|(_, taken)| taken != name));
        let mut free = spare.map(|(_, name)| name.clone()).chain(unused);
        for record in namesakes {
            let holder = holders.iter().find(|(kind, _)| *kind == record.kind);
            let name = holder.map(|(_, name)| name.clone()).or_else(|| free.next());
            plan.extend(name.map(|name| (record.clone(), name)));
        }
    }
    plan
}

/// An object that is being deleted may be orphaning its children.
fn is_left_alone(source: &impl Resource) -> bool {
    source.meta().deletion_timestamp.is_some() || pause_of(source).is_some()
}

/// What is wrong with a child that needs a person.
fn trouble_of<C: Reported>(child: &C) -> Option<Cause> {
    let summary = child.summary()?;
    let is_current = Some(summary.observed_generation) == child.meta().generation;
    let ready = summary
        .ready()
        .filter(|_| is_current && summary.is_true("Stalled"))?;
    let (kind, name) = (C::kind(&()), child.name_any());
    let message = format!("{kind} {name}: {}: {}", ready.reason, ready.message);
    Some(Cause::new("RecordFailed", message))
}
