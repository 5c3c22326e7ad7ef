//! The containers that carry kind's cluster label, kept current from the engine's events.

use std::{
    collections::{BTreeSet, HashMap},
    pin::pin,
    time::{Duration, SystemTime},
};

use bollard::{
    models::{EventMessage, EventMessageTypeEnum},
    query_parameters::EventsOptions,
};
use futures::StreamExt;
use operator_core::Operator;
use prometheus_client::metrics::gauge::Gauge;
use tokio::{
    sync::{broadcast, watch},
    time::Instant,
};

use super::{Engine, error::Error};
use crate::plan::container::{Container, HELPER_OF, KIND_CLUSTER, State};

const RECONNECT_PAUSE: Duration = Duration::from_secs(1);
/// Events are replayed from this long before a listing, so that none falls between the two.
const OVERLAP: Duration = Duration::from_secs(2);
const ACTIONS: &str = "start die destroy pause unpause rename connect disconnect";

/// By ID.
type Containers = HashMap<String, Container>;

#[derive(Clone)]
pub struct Inventory {
    /// `None` until the engine has first answered or failed.
    state: watch::Sender<Option<Result<Containers, Error>>>,
    /// The name in each [`Change::Cluster`].
    changes: broadcast::Sender<String>,
}

pub enum Change<'a> {
    /// A container with this value of kind's cluster label.
    Cluster(&'a str),
    /// The engine came or went.
    Everything,
}

impl Inventory {
    pub fn new() -> Self {
        Self {
            state: watch::Sender::new(None),
            changes: broadcast::Sender::new(1024),
        }
    }

    /// Ends once a container of the Cluster called `name` has, or may have, changed since this call.
    pub fn next_change(&self, name: &str) -> impl Future<Output = ()> {
        let mut changes = self.changes.subscribe();
        async move { while changes.recv().await.is_ok_and(|changed| changed != name) {} }
    }

    /// The containers of the Cluster called `name`. Fails while they cannot be known.
    pub async fn of_cluster(&self, name: &str) -> Result<Vec<Container>, Error> {
        let _ = self.state.subscribe().wait_for(Option::is_some).await;
        let state = self.state.borrow();
        let containers = state.as_ref().map(Result::as_ref).transpose();
        let containers = containers.map_err(Error::clone)?.into_iter().flatten();
        let ours = containers.filter(|(_, it)| it.label(KIND_CLUSTER) == Some(name));
        Ok(ours.map(|(_, container)| container.clone()).collect())
    }

    /// Follows the engine while this replica leads.
    pub fn follow(
        &self,
        operator: &Operator,
        engine: Engine,
        on_change: impl Fn(Change) + Send + Sync + 'static,
    ) {
        let connected = Gauge::default();
        let help = "Whether the Docker engine's events are being followed";
        operator.register_metric("docker_connected", help, connected.clone());
        let follower = Follower {
            inventory: self.clone(),
            engine,
            connected,
            on_change: Box::new(on_change),
        };
        let resync = operator.resync_interval();
        operator.spawn(async move {
            loop {
                if let Err(error) = follower.list_and_follow(resync).await {
                    follower.replace(Err(error));
                    tokio::time::sleep(RECONNECT_PAUSE).await;
                }
            }
        });
    }
}

struct Follower {
    inventory: Inventory,
    engine: Engine,
    connected: Gauge,
    on_change: Box<dyn Fn(Change) + Send + Sync>,
}

impl Follower {
    async fn list_and_follow(&self, how_long: Duration) -> Result<(), Error> {
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        let actions = ACTIONS.split(' ').map(str::to_owned).collect();
        let options = EventsOptions {
            since: Some(now.saturating_sub(OVERLAP).as_secs().to_string()),
            until: None,
            filters: Some([("event".to_owned(), actions)].into()),
        };
        let listed = self.engine.list(KIND_CLUSTER).await?.into_iter();
        let listed = listed.filter(|it| is_of_interest(&it.labels));
        self.replace(Ok(listed.map(|it| (it.id.clone(), it)).collect()));

        let events = self.engine.reader()?.events(Some(options));
        let end = Instant::now() + how_long;
        let mut events = pin!(events.take_until(tokio::time::sleep_until(end)));
        while let Some(event) = events.next().await {
            self.receive(event?).await?;
        }
        if Instant::now() < end {
            return Err(Error::Unreachable("it ended the event stream".to_owned()));
        }
        Ok(())
    }

    async fn receive(&self, event: EventMessage) -> Result<(), Error> {
        let attributes = event.actor.as_ref().and_then(|it| it.attributes.as_ref());
        let cluster = attributes.and_then(|it| it.get(KIND_CLUSTER)).cloned();
        let Some(id) = self.container_in(event) else {
            return Ok(());
        };
        // Unlike a listing, this waits until the engine has finished with the container.
        let container = self.engine.inspect(&id).await?;
        let is_gone = container.is_none();
        self.update(id, container);
        // One that came and went before we looked changes nothing here, but a pass may have seen it.
        if let Some(cluster) = cluster.filter(|_| is_gone) {
            self.announce_cluster(cluster.trim());
        }
        Ok(())
    }

    /// The ID of the container that the event is about, if it is one of interest.
    fn container_in(&self, event: EventMessage) -> Option<String> {
        let actor = event.actor?;
        let mut attributes = actor.attributes?;
        if event.typ != Some(EventMessageTypeEnum::NETWORK) {
            return actor.id.filter(|_| is_of_interest(&attributes));
        }
        // These name no labels. One that is starting has an event of its own to come.
        let id = attributes.remove("container")?;
        let state = self.inventory.state.borrow();
        let known = state.as_ref()?.as_ref().ok()?.get(&id)?;
        (known.state == State::Running).then_some(id)
    }

    fn update(&self, id: String, new: Option<Container>) {
        let mut old = None;
        self.inventory.state.send_modify(|state| {
            if let Some(Ok(containers)) = state {
                old = containers.remove(&id);
                containers.extend(new.clone().map(|new| (id, new)));
            }
        });
        if old != new {
            self.announce(old.iter().chain(&new));
        }
    }

    fn replace(&self, new: Result<Containers, Error>) {
        self.connected.set(new.is_ok().into());
        match (self.inventory.state.send_replace(Some(new.clone())), new) {
            (Some(Ok(old)), Ok(new)) => {
                let changed = |it: &&Container| old.get(&it.id) != new.get(&it.id);
                self.announce(old.values().chain(new.values()).filter(changed));
            }
            (Some(old), new) if old != new => (self.on_change)(Change::Everything),
            _ => {}
        }
    }

    fn announce<'a>(&self, changed: impl Iterator<Item = &'a Container>) {
        for name in BTreeSet::from_iter(changed.filter_map(|it| it.label(KIND_CLUSTER))) {
            self.announce_cluster(name);
        }
    }

    fn announce_cluster(&self, name: &str) {
        (self.on_change)(Change::Cluster(name));
        let _ = self.inventory.changes.send(name.to_owned());
    }
}

/// A helper inherits kind's labels from an image that has them, and a trial must not interrupt itself.
fn is_of_interest(labels: &HashMap<String, String>) -> bool {
    labels.contains_key(KIND_CLUSTER) && !labels.contains_key(HELPER_OF)
}
