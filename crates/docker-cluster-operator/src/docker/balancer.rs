//! Makes, repairs, reconfigures and removes balancer containers.

use std::{
    collections::{HashMap, HashSet},
    net::Ipv4Addr,
    time::{Duration, Instant},
};

use bollard::models::{
    ContainerCreateBody, EndpointIpamConfig, EndpointSettings, NetworkingConfig, RestartPolicy,
    RestartPolicyNameEnum,
};
use ipnet::Ipv4Net;
use operator_core::{Failure, Key, Operator};
use parking_lot::Mutex;
use prometheus_client::metrics::counter::Counter;

use super::{
    Engine,
    error::{Error, HAPROXY_FAILED},
    program::{Booting, unprivileged},
};
use crate::plan::{
    address::Network,
    balancer::{Action, Identity, Running, Wanted},
    container::{ADDRESS, CLUSTER, Container, IMAGE, KIND_CLUSTER, KIND_ROLE, MADE_FOR, PINNED},
    haproxy::BOOT,
};

/// How often a serving balancer is given up for an image that passes its trial and then fails.
/// More than once, because the image may not be to blame.
const MOST_OUTAGES: u32 = 3;

/// Lists every address that some DockerCluster has published.
type Published = Box<dyn Fn() -> HashSet<Ipv4Addr> + Send + Sync>;

pub struct Balancers {
    engine: Engine,
    published: Published,
    /// Addresses that have been chosen, and may not be published yet.
    chosen: Mutex<HashMap<Key, Ipv4Addr>>,
    /// The IDs of networks on which the engine lets nobody choose an address.
    unpinnable: Mutex<HashSet<String>>,
    /// On such a network, what a balancer gets depends on what else starts meanwhile.
    steering: tokio::sync::Mutex<()>,
    outages: Mutex<HashMap<Key, Outages>>,
    loaded: Mutex<HashMap<Key, Loaded>>,
    /// How long [`Loaded`] is believed: short enough that each resync reads the container.
    trust: Duration,
    starts: Counter,
}

/// How a new balancer comes by its address.
enum Placement {
    /// The engine is told.
    Pinned(Ipv4Addr),
    /// It is the next that the engine gives out.
    Steered(Ipv4Addr),
}

/// The failed changes of image that ended a serving balancer, since the spec was last edited.
#[derive(Clone)]
struct Outages {
    generation: i64,
    count: u32,
    last_error: String,
}

struct Loaded {
    container: String,
    config: String,
    since: Instant,
}

impl Balancers {
    pub fn new(operator: &Operator, engine: Engine, published: Published) -> Self {
        let starts = Counter::default();
        let help = "Times that a load balancer was started, at first or to repair it";
        operator.register_metric("balancer_starts", help, starts.clone());
        Self {
            engine,
            published,
            chosen: Mutex::default(),
            unpinnable: Mutex::default(),
            steering: tokio::sync::Mutex::default(),
            outages: Mutex::default(),
            loaded: Mutex::default(),
            trust: operator.resync_interval() / 2,
            starts,
        }
    }

    /// The balancer's container. Fails if one that is not ours has its name.
    pub async fn find(&self, identity: &Identity) -> Result<Option<Container>, Failure> {
        let found = self.engine.inspect(&identity.container_name()).await?;
        found.iter().try_for_each(|it| identity.check_owns(it))?;
        Ok(found)
    }

    /// Gets a balancer running at the wanted address, from whatever state it was found in.
    pub async fn revive(
        &self,
        wanted: &Wanted,
        found: Option<Container>,
    ) -> Result<Running, Failure> {
        if let Some(container) = &found {
            match self.resume(wanted, container).await {
                Ok(Some(running)) => return Ok(running),
                Ok(None) | Err(Error::Refused { .. } | Error::Program(_)) => {}
                Err(error) => return Err(error.into()),
            }
            // It may be at another balancer's address, and each would wait for the other to leave.
            if wanted.has_strayed(container) {
                self.discard(&container.id).await?;
            }
        }
        let new = &wanted.image;
        let (first, fallbacks) = match wanted.last_good_image.as_ref().filter(|it| *it != new) {
            // The new image's pull or start may hang, so one mishap is no reason to turn to it.
            Some(good) if self.engine.has_image(good).await? => (good, vec![good, new]),
            good => (new, Vec::from_iter(good)),
        };
        let mut made = self.replace(wanted, first, found.as_ref()).await;
        for image in fallbacks {
            if matches!(made, Err(Failure::Retry { .. })) {
                made = self.replace(wanted, image, found.as_ref()).await;
            }
        }
        made
    }

    /// Moves to the wanted image, if a trial shows that it works before there is `other_work`.
    pub async fn change_image(
        &self,
        wanted: &Wanted,
        old: &Running,
        other_work: impl Future<Output = ()>,
    ) -> Result<Running, Failure> {
        let (key, generation) = (&wanted.identity.key, wanted.generation);
        let so_far = self.outages.lock().get(key).cloned();
        let so_far = so_far.filter(|it| it.generation == generation);
        if let Some(outages) = so_far.as_ref().filter(|it| it.count >= MOST_OUTAGES) {
            let message = format!(
                "spec.loadBalancer.image: {} passed its trial but failed {MOST_OUTAGES} times as \
                 the load balancer, so {} serves on; name another. {}",
                wanted.image, old.image, outages.last_error
            );
            return Err(Failure::stalled("ImageAbandoned", message));
        }
        self.engine.try_image(wanted, other_work).await?;
        let old = self.engine.inspect(&old.id).await?;
        let replaced = self.replace(wanted, &wanted.image, old.as_ref()).await;
        if let Err(Failure::Retry { cause, .. }) = &replaced
            && cause.reason == HAPROXY_FAILED
        {
            let outages = Outages {
                generation,
                count: so_far.map_or(1, |it| it.count + 1),
                last_error: cause.message.clone(),
            };
            self.outages.lock().insert(key.clone(), outages);
        }
        replaced
    }

    /// Makes the running balancer use the wanted configuration. Changes nothing if it does.
    pub async fn configure(&self, wanted: &Wanted, running: &Running) -> Result<(), Failure> {
        let key = &wanted.identity.key;
        let trusted = |it: &Loaded| it.container == running.id && it.since.elapsed() < self.trust;
        // Taken out, because after a failure nobody knows what is loaded.
        let known = self.loaded.lock().remove(key).filter(trusted);
        let current = match known {
            Some(known) if known.config == wanted.config => {
                self.loaded.lock().insert(key.clone(), known);
                return Ok(());
            }
            Some(_) => false,
            None => self.engine.read_config(&running.id).await?.as_ref() == Some(&wanted.config),
        };
        if !current {
            self.engine.reload(&running.id, &wanted.config).await?;
        }
        self.note_loaded(wanted, &running.id);
        Ok(())
    }

    /// Removes what was made for `identity`, and leaves any other container of that name.
    pub async fn remove(&self, identity: &Identity) -> Result<(), Failure> {
        let found = self.engine.inspect(&identity.container_name()).await?;
        if let Some(ours) = found.filter(|it| identity.check_owns(it).is_ok()) {
            self.discard(&ours.id).await?;
        }
        Ok(self.engine.remove_helpers(&identity.uid).await?)
    }

    pub fn forget(&self, key: &Key) {
        self.chosen.lock().remove(key);
        self.outages.lock().remove(key);
        self.loaded.lock().remove(key);
    }

    async fn resume(&self, wanted: &Wanted, found: &Container) -> Result<Option<Running>, Error> {
        match wanted.action(found) {
            Action::Keep(running) => return Ok(Some(running)),
            Action::Replace => return Ok(None),
            Action::Unpause => self.engine.writer()?.unpause_container(&found.id).await?,
            Action::Start => {
                tracing::info!(container = found.name, "starting the stopped load balancer");
                self.starts.inc();
                self.engine.start(&found.id).await?.loaded().await?;
            }
        }
        self.running(wanted, &found.id).await
    }

    async fn running(&self, wanted: &Wanted, id: &str) -> Result<Option<Running>, Error> {
        let container = self.engine.inspect(id).await?;
        Ok(match container.map(|container| wanted.action(&container)) {
            Some(Action::Keep(running)) => Some(running),
            _ => None,
        })
    }

    /// `old` goes only once the address is known to be usable.
    async fn replace(
        &self,
        wanted: &Wanted,
        image: &str,
        old: Option<&Container>,
    ) -> Result<Running, Failure> {
        let identity = &wanted.identity;
        let around = |address| Ipv4Net::new_assert(address, 24);
        let subnet = wanted.last_subnet.or(identity.address.map(around));
        let network = self.engine.network(&identity.network, subnet).await?;
        let address = self.address(identity, &network)?;
        // The old one may tell what a restart of the operator has made us forget.
        if old.is_some_and(|old| old.was_steered_to(&network.name, address))
            || self.unpinnable.lock().contains(&network.id)
        {
            return self.steer(wanted, image, old).await;
        }
        if let Some(old) = old {
            self.discard(&old.id).await?;
        }
        match self.launch(wanted, image, Placement::Pinned(address)).await {
            Err(error) if error.forbids_pinning() => {
                self.unpinnable.lock().insert(network.id);
                self.steer(wanted, image, None).await
            }
            launched => Ok(self.confirm(wanted, launched?).await?),
        }
    }

    fn address(&self, identity: &Identity, network: &Network) -> Result<Ipv4Addr, Failure> {
        let (name, subnet) = (&identity.network, network.subnet);
        let Some(address) = identity.address else {
            let (mut reserved, mut chosen) = ((self.published)(), self.chosen.lock());
            chosen.remove(&identity.key);
            reserved.extend(chosen.values());
            let address = network.choose(&identity.uid, &reserved);
            let address = address.ok_or_else(|| no_free_address(name))?;
            chosen.insert(identity.key.clone(), address);
            return Ok(address);
        };
        if !network.is_assignable(address) {
            let message = format!(
                "spec.controlPlaneEndpoint.host: {address} is not in {subnet}, the subnet of the \
                 network {name}; remove the network so that it is made again, or correct the \
                 endpoint by removing it first"
            );
            return Err(Failure::retry("AddressOutsideNetwork", message));
        }
        match network.used.get(&address) {
            Some(user) if *user != identity.container_name() => Err(Failure::retry(
                "AddressTaken",
                format!("{user} has the address {address}; stop it or take it off {name}"),
            )),
            _ => Ok(address),
        }
    }

    /// For networks such as kind's own, which were not given their IPv4 subnet. There the engine
    /// always gives the lowest free address, so the lower ones are occupied for a moment.
    async fn steer(
        &self,
        wanted: &Wanted,
        image: &str,
        old: Option<&Container>,
    ) -> Result<Running, Failure> {
        // Neither the pull nor the wait for HAProxy is under the lock, or one bad image would hold
        // up every cluster. `old` serves until our turn has come.
        if !self.engine.has_image(image).await? {
            self.engine.pull(image).await?;
        }
        let alone = self.steering.lock().await;
        let identity = &wanted.identity;
        self.engine.remove_helpers(&identity.uid).await?;
        if let Some(old) = old {
            if let Some(address) = identity.address {
                let network = self.engine.network(&identity.network, None).await?;
                network.check_replaceable(old, address)?;
            }
            self.discard(&old.id).await?;
        }
        let network = self.engine.network(&identity.network, None).await?;
        // A new balancer must pass over the address of one that is down.
        let unpublished = || network.lowest_free(&(self.published)());
        let address = identity.address.or_else(unpublished);
        let address = address.ok_or_else(|| no_free_address(&identity.network))?;
        let lower = network.placeholders_for(address)?;
        let launched = match self.engine.occupy(wanted, image, lower).await {
            Ok(()) => {
                self.launch(wanted, image, Placement::Steered(address))
                    .await
            }
            Err(error) => Err(error),
        };
        let vacated = self.engine.remove_helpers(&identity.uid).await;
        drop(alone);
        let running = self.confirm(wanted, launched?).await?;
        vacated?;
        Ok(running)
    }

    /// Makes and starts the container, or leaves none behind.
    async fn launch(
        &self,
        wanted: &Wanted,
        image: &str,
        placement: Placement,
    ) -> Result<(String, Booting), Error> {
        let name = wanted.identity.container_name();
        tracing::info!(container = name, image, "starting a load balancer");
        self.starts.inc();
        let body = container(wanted, image, placement);
        let id = self.engine.create(Some(name), body).await?;
        let started = self.engine.start(&id).await;
        if started.is_err() {
            self.engine.remove(&id).await?;
        }
        Ok((id, started?))
    }

    /// Waits for HAProxy. Removes a container that fails, or the engine would restart it for ever.
    async fn confirm(
        &self,
        wanted: &Wanted,
        (id, booting): (String, Booting),
    ) -> Result<Running, Error> {
        let error = match booting.loaded().await {
            Ok(()) => match self.running(wanted, &id).await? {
                Some(running) => {
                    self.note_loaded(wanted, &id);
                    return Ok(running);
                }
                None => Error::Program("it stopped at once or got another address".to_owned()),
            },
            Err(error) => error,
        };
        self.engine.remove(&id).await?;
        Err(error)
    }

    async fn discard(&self, id: &str) -> Result<(), Failure> {
        match self.engine.remove(id).await {
            // Someone else is removing it, and its last event brings another pass.
            Err(error) if error.has_status(409) => Err(Failure::Raced),
            other => Ok(other?),
        }
    }

    fn note_loaded(&self, wanted: &Wanted, id: &str) {
        let loaded = Loaded {
            container: id.to_owned(),
            config: wanted.config.clone(),
            since: Instant::now(),
        };
        let key = wanted.identity.key.clone();
        self.loaded.lock().insert(key, loaded);
    }
}

fn no_free_address(network: &str) -> Failure {
    let message = format!("spec.network: {network} has no free address; name another");
    Failure::retry("UnusableNetwork", message)
}

fn container(wanted: &Wanted, image: &str, placement: Placement) -> ContainerCreateBody {
    let identity = &wanted.identity;
    let (address, pinned) = match placement {
        Placement::Pinned(address) => (address.to_string(), true),
        Placement::Steered(address) => (address.to_string(), false),
    };
    let labels = [
        (KIND_CLUSTER, wanted.cluster_name.clone()),
        (KIND_ROLE, "external-load-balancer".to_owned()),
        (CLUSTER, identity.key.to_string()),
        (MADE_FOR, identity.uid.clone()),
        (IMAGE, image.to_owned()),
        (ADDRESS, address.clone()),
        (PINNED, pinned.to_string()),
    ];
    let endpoint = EndpointSettings {
        ipam_config: pinned.then(|| EndpointIpamConfig {
            ipv4_address: Some(address),
            ..EndpointIpamConfig::default()
        }),
        ..EndpointSettings::default()
    };
    let mut body = unprivileged(image, BOOT, &wanted.config);
    body.labels = Some(labels.map(|(name, value)| (name.into(), value)).into());
    body.networking_config = Some(NetworkingConfig {
        endpoints_config: Some([(identity.network.clone(), endpoint)].into()),
    });
    let host = body.host_config.get_or_insert_default();
    host.network_mode = Some(identity.network.clone());
    // So that it is back after a crash or a reboot even while the operator is not.
    host.restart_policy = Some(RestartPolicy {
        name: Some(RestartPolicyNameEnum::UNLESS_STOPPED),
        maximum_retry_count: None,
    });
    body
}
