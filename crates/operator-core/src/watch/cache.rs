//! A store of one kind that never goes back in time, not even behind our own writes.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    sync::Arc,
};

use kube::runtime::watcher::Event;
use parking_lot::{Mutex, RwLock};

use super::{Trim, Unread, Wanted, version_of};
use crate::{Key, Object, references::Dependents};

type Listener<K> = Box<dyn Fn(Option<&Arc<K>>, Option<&Arc<K>>) + Send + Sync>;

pub struct Cache<K>(Arc<Shared<K>>);

struct Shared<K> {
    objects: RwLock<BTreeMap<Key, Arc<K>>>,
    /// The newest version that each namespace's watch has delivered; `None` is the whole cluster.
    /// Held while the store changes, so that listeners hear of changes in order.
    delivered: Mutex<HashMap<Option<String>, u128>>,
    indexes: RwLock<Vec<Listener<K>>>,
    listeners: RwLock<Vec<Listener<K>>>,
    dependents: Dependents<Key>,
    trim: Trim<K>,
}

impl<K> Clone for Cache<K> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<K: Object> Cache<K> {
    pub(super) fn new(trim: Trim<K>) -> Self {
        Self(Arc::new(Shared {
            objects: RwLock::default(),
            delivered: Mutex::default(),
            indexes: RwLock::default(),
            listeners: RwLock::default(),
            dependents: Dependents::default(),
            trim,
        }))
    }

    pub fn get(&self, key: &Key) -> Option<Arc<K>> {
        self.0.objects.read().get(key).cloned()
    }

    /// Every object, in key order.
    pub fn all(&self) -> Vec<Arc<K>> {
        self.0.objects.read().values().cloned().collect()
    }

    /// Calls `listener` with the old and new state of every change, from the first listing on and
    /// after the indexes have been updated. Register during set-up. It must not write to this cache.
    pub fn on_change(
        &self,
        listener: impl Fn(Option<&Arc<K>>, Option<&Arc<K>>) + Send + Sync + 'static,
    ) {
        self.0.listeners.write().push(Box::new(listener));
    }

    /// Stores the API server's reply to a write, so that the next pass need not wait for the watch.
    pub fn remember(&self, object: K) -> Arc<K> {
        let (object, delivered) = (self.compact(object), self.0.delivered.lock());
        let (key, version) = (Key::of(&*object), version_of(&*object));
        let watch = delivered.get(&None);
        let watch = watch.or_else(|| delivered.get(&object.meta().namespace));
        // If the watch is already past this version, it may have delivered the deletion too.
        if watch.is_some_and(|newest| *newest < version) && self.is_news(&key, version) {
            self.replace(key, Some(object.clone()));
        }
        object
    }

    pub(super) fn add_index(&self, update: Listener<K>) {
        self.0.indexes.write().push(update);
    }

    pub(crate) fn dependents(&self) -> &Dependents<Key> {
        &self.0.dependents
    }

    pub(super) fn feed(&self, namespace: Option<String>, wanted: Wanted<K>) -> Feed<K> {
        self.0.delivered.lock().insert(namespace.clone(), 0);
        Feed {
            cache: self.clone(),
            namespace,
            wanted,
            unlisted: HashSet::new(),
        }
    }

    fn compact(&self, mut object: K) -> Arc<K> {
        (self.0.trim)(&mut object);
        // A parsed list has room to grow, and its clone has none.
        Arc::new(object.clone())
    }

    fn is_news(&self, key: &Key, version: u128) -> bool {
        self.get(key).is_none_or(|old| version_of(&*old) < version)
    }

    fn replace(&self, key: Key, new: Option<Arc<K>>) {
        let old = match &new {
            Some(new) => self.0.objects.write().insert(key.clone(), new.clone()),
            None => self.0.objects.write().remove(&key),
        };
        if old.is_none() && new.is_none() {
            return;
        }
        let (indexes, listeners) = (self.0.indexes.read(), self.0.listeners.read());
        for listener in indexes.iter().chain(listeners.iter()) {
            listener(old.as_ref(), new.as_ref());
        }
        self.0.dependents.wake(&key);
    }
}

/// One watch's way into a cache.
pub(super) struct Feed<K> {
    cache: Cache<K>,
    namespace: Option<String>,
    wanted: Wanted<K>,
    /// Cached objects that the listing under way has not shown yet.
    unlisted: HashSet<Key>,
}

impl<K: Object> Feed<K> {
    pub(super) fn receive(&mut self, event: &Event<Unread>) {
        let cache = &self.cache;
        let mut delivered = cache.0.delivered.lock();
        if let Event::Apply(object) | Event::InitApply(object) | Event::Delete(object) = event
            && let Some(newest) = delivered.get_mut(&self.namespace)
        {
            *newest = version_of(object).max(*newest);
        }
        match event {
            Event::Init => {
                let namespace = self.namespace.as_deref();
                let ours = |key: &&Key| namespace.is_none_or(|ours| ours == key.namespace());
                let objects = cache.0.objects.read();
                self.unlisted = objects.keys().filter(ours).cloned().collect();
            }
            Event::InitDone => {
                for key in std::mem::take(&mut self.unlisted) {
                    cache.replace(key, None);
                }
            }
            Event::Delete(object) => {
                let key = Key::of(object);
                if cache.is_news(&key, version_of(object).saturating_add(1)) {
                    cache.replace(key, None);
                }
            }
            Event::Apply(object) | Event::InitApply(object) => {
                let (key, version) = (Key::of(object), version_of(object));
                // A listing is believed even if it is older: etcd may have been restored.
                let relisted = self.unlisted.remove(&key)
                    && cache.get(&key).map(|old| version_of(&*old)) != Some(version);
                if !relisted && !cache.is_news(&key, version) {
                    return;
                }
                match object.read() {
                    Ok(object) if (self.wanted)(&object) => {
                        cache.replace(key, Some(cache.compact(object)));
                    }
                    Ok(_) => cache.replace(key, None),
                    Err(error) => tracing::error!(
                        kind = %K::kind(&()), object = %key, %error,
                        "unreadable; its last readable state stays in force",
                    ),
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use k8s_openapi::api::core::v1::ConfigMap;
    use kube::api::ObjectMeta;
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;
    use crate::Watch;

    fn object(name: &str, version: usize) -> ConfigMap {
        let metadata = ObjectMeta {
            namespace: Some("ns".into()),
            name: Some(name.into()),
            resource_version: Some(version.to_string()),
            ..ObjectMeta::default()
        };
        ConfigMap {
            metadata,
            ..ConfigMap::default()
        }
    }

    fn seen(name: &str, version: usize) -> Unread {
        serde_json::from_value(json!(object(name, version))).unwrap()
    }

    fn cache() -> (Cache<ConfigMap>, Feed<ConfigMap>) {
        let cache = Cache::new(Watch::default().trim);
        let feed = cache.feed(None, Arc::new(|it: &ConfigMap| it.immutable.is_none()));
        (cache, feed)
    }

    #[test]
    fn a_broken_listing_removes_nothing_and_a_whole_one_does() {
        let (cache, mut feed) = cache();
        let by_name = cache.index(|object| object.metadata.name.clone());
        feed.receive(&Event::Apply(seen("kept", 1)));
        feed.receive(&Event::Apply(seen("gone", 2)));
        feed.receive(&Event::Init);
        feed.receive(&Event::Init);
        feed.receive(&Event::InitApply(seen("kept", 1)));
        assert_eq!(cache.all().len(), 2);

        feed.receive(&Event::InitDone);
        assert_eq!(cache.all(), [Arc::new(object("kept", 1))]);
        assert_eq!(by_name.values(), ["kept"]);
    }

    #[test]
    fn an_unreadable_object_keeps_its_last_state_and_an_unwanted_one_goes() {
        let (cache, mut feed) = cache();
        let edit = |version, immutable| {
            let mut object = json!(object("a", version));
            object["immutable"] = immutable;
            Event::Apply(serde_json::from_value(object).unwrap())
        };
        feed.receive(&Event::Apply(seen("a", 1)));
        feed.receive(&edit(2, json!("not a boolean")));
        assert_eq!(cache.all(), [Arc::new(object("a", 1))]);
        feed.receive(&edit(3, json!(true)));
        assert_eq!(cache.all(), []);
    }

    proptest! {
        #![proptest_config(testkit::seeded(256))]

        /// The history of one name, where `false` is a deletion, reaches the cache through the
        /// watch in order and through replies to our own writes at any time.
        #[test]
        fn replies_never_undo_the_watch(
            history in prop::collection::vec(any::<bool>(), 1..12),
            replies in prop::collection::vec((0..13usize, 0..12usize), 0..12),
        ) {
            let (cache, mut feed) = cache();
            let key = Key::new("ns", "a");
            let mut newest = 0;
            for moment in 0..=history.len() {
                for (_, index) in replies.iter().filter(|(at, _)| *at == moment) {
                    if history.get(*index) == Some(&true) {
                        cache.remember(object("a", index + 1));
                    }
                }
                match history.get(moment) {
                    Some(true) => feed.receive(&Event::Apply(seen("a", moment + 1))),
                    Some(false) => feed.receive(&Event::Delete(seen("a", moment + 1))),
                    None => {}
                }
                if let Some(cached) = cache.get(&key) {
                    prop_assert!(version_of(&*cached) >= newest);
                    newest = version_of(&*cached);
                }
            }
            let last = history[history.len() - 1].then_some(history.len() as u128);
            prop_assert_eq!(cache.get(&key).map(|cached| version_of(&*cached)), last);
        }
    }
}
