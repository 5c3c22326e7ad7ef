//! Keeps local copies of Kubernetes objects current.

mod api_group;
mod cache;
mod index;
mod on_demand;
mod selected;
mod unread;

use std::{fmt::Debug, pin::pin, sync::Arc, time::Duration};

pub use api_group::ApiGroup;
pub use cache::Cache;
use futures::StreamExt;
pub use index::Index;
use kube::{
    Api, Resource, ResourceExt,
    api::ApiResource,
    runtime::watcher::{self, Event},
};
pub use on_demand::OnDemand;
pub use selected::Selected;
use serde::de::DeserializeOwned;
use tokio_util::task::task_tracker::TaskTrackerToken;

use self::unread::Unread;
use crate::{Backoff, Namespaced, Object, Operator};

/// The longest pause after a failed watch, and so how soon a new CRD is noticed.
const LONGEST_PAUSE: Duration = Duration::from_secs(3);
/// Also how long a connection that died silently can go unnoticed.
const WATCH_SECONDS: u32 = 120;
/// A page is held whole, so its size sets the peak memory of a start.
const PAGE_SIZE: u32 = 500;
/// Parsed objects take several times the room of their text.
const PARSED_PAGE_SIZE: u32 = 150;
const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

type Trim<K> = Arc<dyn Fn(&mut K) + Send + Sync>;
type Wanted<K> = Arc<dyn Fn(&K) -> bool + Send + Sync>;
type Receiver<K> = Box<dyn FnMut(Event<K>) + Send>;

/// Which objects of a kind to cache, and how much of each.
pub struct Watch<K> {
    config: watcher::Config,
    optional: bool,
    wanted: Wanted<K>,
    trim: Trim<K>,
}

impl<K: Object> Default for Watch<K> {
    /// Everything in the watched namespaces, less managed fields and kubectl's copy of the manifest.
    fn default() -> Self {
        Self {
            config: watcher::Config::default()
                .timeout(WATCH_SECONDS)
                .page_size(PAGE_SIZE),
            optional: false,
            wanted: Arc::new(|_| true),
            trim: Arc::new(|object| {
                let meta = object.meta_mut();
                meta.managed_fields = None;
                if let Some(annotations) = &mut meta.annotations {
                    annotations.remove(LAST_APPLIED);
                }
                meta.annotations.take_if(|map| map.is_empty());
            }),
        }
    }
}

impl<K: Object> Watch<K> {
    pub fn labels(mut self, selector: &str) -> Self {
        self.config = self.config.labels(selector);
        self
    }

    pub fn fields(mut self, selector: &str) -> Self {
        self.config = self.config.fields(selector);
        self
    }

    /// Counts the kind as empty while its CRD is not installed, and follows it once it is.
    pub fn optional(mut self) -> Self {
        self.optional = true;
        self
    }

    /// Counts other objects as absent. For what no selector can ask, such as an annotation.
    pub fn only(mut self, wanted: impl Fn(&K) -> bool + Send + Sync + 'static) -> Self {
        self.wanted = Arc::new(wanted);
        self
    }

    /// Drops more of each object before it is stored.
    pub fn trim(mut self, trim: impl Fn(&mut K) + Send + Sync + 'static) -> Self {
        let earlier = self.trim;
        self.trim = Arc::new(move |object| {
            earlier(object);
            trim(object);
        });
        self
    }

    /// Stores what `trim` leaves, in place of the default trimming.
    pub(crate) fn trim_only(mut self, trim: impl Fn(&mut K) + Send + Sync + 'static) -> Self {
        self.trim = Arc::new(trim);
        self
    }

    fn receiver(&self, cache: &Cache<K>, namespace: Option<String>) -> Receiver<Unread> {
        let mut feed = cache.feed(namespace, self.wanted.clone());
        Box::new(move |event| feed.receive(&event))
    }
}

impl Operator {
    /// Caches every object of a kind in the watched namespaces.
    pub fn cache<K: Namespaced>(&self) -> Cache<K> {
        self.cache_with(Watch::default())
    }

    pub fn cache_with<K: Namespaced>(&self, watch: Watch<K>) -> Cache<K> {
        let cache = Cache::new(watch.trim.clone());
        self.follow_unread(&watch, |namespace| watch.receiver(&cache, namespace));
        cache
    }

    /// Caches every object of a kind and, from the same watch, those that have `label`, trimmed as
    /// `part` says. For a watch of their own, the API server would read every object again.
    pub(crate) fn cache_with_part<K: Namespaced>(
        &self,
        label: (&'static str, &'static str),
        part: Watch<K>,
    ) -> (Cache<K>, Cache<K>) {
        let whole = Watch::default();
        let caches = (
            Cache::new(whole.trim.clone()),
            Cache::new(part.trim.clone()),
        );
        let is_in_part =
            move |it: &Unread| it.labels().get(label.0).is_some_and(|it| it == label.1);
        self.follow_unread(&whole, |namespace| {
            let mut to_whole = caches.0.feed(namespace.clone(), whole.wanted.clone());
            let mut to_part = caches.1.feed(namespace, part.wanted.clone());
            Box::new(move |event| {
                to_whole.receive(&event);
                match event {
                    Event::Apply(it) | Event::InitApply(it) if !is_in_part(&it) => {
                        to_part.receive(&Event::Delete(it));
                    }
                    event => to_part.receive(&event),
                }
            })
        });
        caches
    }

    fn follow_unread<K: Namespaced>(
        &self,
        watch: &Watch<K>,
        receiver: impl Fn(Option<String>) -> Receiver<Unread>,
    ) {
        let resource = ApiResource::erase::<K>(&());
        for namespace in self.watch_scopes() {
            let api = Unread::api(self.client(), namespace.as_deref(), &resource);
            let receive = receiver(namespace);
            self.follow(api, &resource.kind, &watch.config, watch.optional, receive);
        }
    }

    /// Each watched namespace, or `None` for the whole cluster.
    fn watch_scopes(&self) -> Vec<Option<String>> {
        match self.watched_namespaces() {
            [] => vec![None],
            namespaces => namespaces.iter().cloned().map(Some).collect(),
        }
    }

    /// For a `K` that reads whatever the API server sends, and that no cache holds.
    fn follow_kind<K: Namespaced>(&self, receive: impl Fn(Event<K>) + Clone + Send + 'static) {
        let config = Watch::<K>::default().config.page_size(PARSED_PAGE_SIZE);
        for namespace in self.watch_scopes() {
            let api = namespace.map_or_else(|| Api::all(self.client()), |it| self.api(&it));
            let receive = Box::new(receive.clone());
            self.follow(api, &K::kind(&()), &config, false, receive);
        }
    }

    /// Feeds a watch's events to `receive`. No work starts before its first listing is complete.
    fn follow<K: Resource + Clone + Debug + DeserializeOwned + Send + 'static>(
        &self,
        api: Api<K>,
        kind: &str,
        config: &watcher::Config,
        optional: bool,
        mut receive: Receiver<K>,
    ) {
        let (kind, config) = (kind.to_owned(), config.clone());
        let mut unsynced = Some(self.hold_until_synced());
        self.spawn_on_standby(async move {
            keep_following(api, &config, &kind, optional, &mut unsynced, &mut receive).await;
            Ok(())
        });
    }
}

/// Never ends. Drops `unsynced` after the first complete listing.
async fn keep_following<K>(
    api: Api<K>,
    config: &watcher::Config,
    kind: &str,
    optional: bool,
    unsynced: &mut Option<TaskTrackerToken>,
    receive: &mut Receiver<K>,
) where
    K: Resource + Clone + Debug + DeserializeOwned + Send + 'static,
{
    let mut failures = 0;
    loop {
        let mut events = pin!(watcher::watcher(api.clone(), config.clone()));
        while let Some(event) = events.next().await {
            let error = match event {
                Ok(event) => {
                    if matches!(event, Event::InitDone | Event::Apply(_)) {
                        failures = 0;
                        receive(event);
                        unsynced.take();
                    } else {
                        receive(event);
                    }
                    continue;
                }
                Err(error) => error,
            };
            let absent = is_absent_kind(&error);
            if absent && optional && unsynced.take().is_some() {
                tracing::info!(kind, "not installed; waiting for its CRD");
            } else if !(absent && optional) {
                tracing::warn!(kind, %error, "watch interrupted");
            }
            failures += 1;
            tokio::time::sleep(Backoff::BRISK.after(failures).min(LONGEST_PAUSE)).await;
            if absent {
                // A reinstalled CRD needs a new listing, not the old watch resumed.
                break;
            }
        }
    }
}

fn is_absent_kind(error: &watcher::Error) -> bool {
    use watcher::Error::{InitialListFailed, WatchFailed, WatchStartFailed};
    matches!(
        error,
        InitialListFailed(kube::Error::Api(status))
            | WatchStartFailed(kube::Error::Api(status))
            | WatchFailed(kube::Error::Api(status)) if status.code == 404
    )
}

/// Resource versions of one kind are ordered integers on every conformant API server.
fn version_of(object: &impl Resource) -> u128 {
    let version = object.meta().resource_version.as_deref();
    version.and_then(|text| text.parse().ok()).unwrap_or(0)
}
