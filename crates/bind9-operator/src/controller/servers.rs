//! A cluster's running named processes, and asking them how far they are.

use std::{
    net::{IpAddr, SocketAddr},
    sync::Arc,
    time::Duration,
};

use futures::future::join_all;
use k8s_openapi::api::core::v1::Pod;
use kube::{
    ResourceExt,
    api::{Patch, PatchParams},
};
use operator_core::{Failure, Key, Leadership, References, pod::condition};
use serde_json::{Value, json};
use tokio::time::{Instant, sleep, timeout};
use zone_data::{Name, Serial};

use super::{ROLE_LABEL, World};
use crate::{
    api::Role,
    client::{Dns, Error, Rndc},
    named::{CONTROL_PORT, DNS_PORT, Keyring, Purpose, catalog_zone},
};

/// The readiness gate. Its message names the container that was checked.
pub const GATE: &str = "bind9.keelson.dev/zones-loaded";
/// For a question that a healthy pod answers in a millisecond.
const BRIEF: Duration = Duration::from_secs(2);

#[derive(Clone)]
pub struct Server {
    pub pod: Arc<Pod>,
    pub role: Role,
    ip: IpAddr,
    /// The container's id, which changes whenever named starts anew.
    pub run: String,
    /// Whether this run has been found to hold every zone.
    pub admitted: bool,
    pub leaving: bool,
}

pub struct Servers(pub Vec<Server>);

/// The id of the running named container.
pub fn run_of(pod: &Pod) -> Option<&str> {
    let mut containers = pod.status.as_ref()?.container_statuses.iter().flatten();
    let named = containers.find(|container| container.name == "named")?;
    named.state.as_ref()?.running.as_ref()?;
    named.container_id.as_deref()
}

pub fn gate_message(run: &str) -> String {
    format!("{run} holds every zone")
}

impl World {
    pub(super) fn servers(&self, references: &References, cluster: &Key) -> Servers {
        let pods = references.find(&self.pods_by_cluster, cluster);
        Servers(pods.into_iter().filter_map(Server::of).collect())
    }

    /// Merges `metadata` into this pod's, not into a successor's of the same name.
    pub(super) async fn patch_pod(&self, pod: &Pod, mut metadata: Value) -> Result<(), Failure> {
        metadata["uid"] = json!(pod.uid());
        let (pods, patch) = (
            self.operator.api_of(pod),
            Patch::Merge(json!({"metadata": metadata})),
        );
        match pods
            .patch(&pod.name_any(), &PatchParams::default(), &patch)
            .await
        {
            Ok(patched) => drop(self.pods.remember(patched)),
            Err(kube::Error::Api(status)) if matches!(status.code, 404 | 422) => {}
            Err(error) => return Err(error.into()),
        }
        Ok(())
    }
}

impl Servers {
    /// The one to write to. While a new primary is being filled, the old one still answers.
    pub fn primary(&self) -> Option<&Server> {
        let primaries = self.staying().filter(|server| server.role == Role::Primary);
        primaries.max_by_key(|server| (&server.pod.metadata.creation_timestamp, !server.admitted))
    }

    pub fn staying(&self) -> impl Iterator<Item = &Server> {
        self.0.iter().filter(|server| !server.leaving)
    }

    pub fn others<'a>(&'a self, than: &'a Server) -> impl Iterator<Item = &'a Server> {
        self.0.iter().filter(|server| server.run != than.run)
    }

    pub fn any_serving(&self, role: Role) -> bool {
        self.0
            .iter()
            .any(|server| server.role == role && server.is_serving())
    }

    /// Whether a pod that clients are sent to has the zone, or does not say.
    pub async fn may_serve(&self, zone: &Name, keyring: &Keyring) -> bool {
        let primary_answers = !self.any_serving(Role::Secondary);
        let reached = |it: &&Server| it.admitted && (it.role == Role::Secondary || primary_answers);
        let serials = self
            .0
            .iter()
            .filter(reached)
            .map(|it| it.serial(zone, keyring));
        join_all(serials).await.iter().any(|it| *it != Ok(None))
    }

    /// The server other than `primary` with the newest copy of a zone. Fails rather than report
    /// that there is none while a pod that may have it does not answer.
    pub async fn newest_copy<'a>(
        &'a self,
        primary: &'a Server,
        zone: &Name,
        keyring: &Keyring,
    ) -> Result<Option<(&'a Server, Serial)>, Failure> {
        let ask = |server: &'a Server| async move { (server, server.serial(zone, keyring).await) };
        let (mut newest, mut silent) = (None::<(&Server, Serial)>, None);
        for (server, answer) in join_all(self.others(primary).map(ask)).await {
            match answer {
                Ok(Some(serial)) if newest.is_none_or(|(_, best)| serial.is_after(best)) => {
                    newest = Some((server, serial));
                }
                Err(error) if server.is_serving() => silent = Some(server.blame(error)),
                _ => {}
            }
        }
        match (newest, silent) {
            (None, Some(failure)) => Err(failure),
            (newest, _) => Ok(newest),
        }
    }
}

impl Server {
    fn of(pod: Arc<Pod>) -> Option<Self> {
        condition(&pod, "ContainersReady")?;
        let run = run_of(&pod)?.to_owned();
        let is_primary = pod.labels().get(ROLE_LABEL)? == Role::Primary.as_str();
        Some(Self {
            role: if is_primary {
                Role::Primary
            } else {
                Role::Secondary
            },
            ip: pod.status.as_ref()?.pod_ip.as_ref()?.parse().ok()?,
            admitted: condition(&pod, GATE)
                .is_some_and(|gate| gate.message == Some(gate_message(&run))),
            leaving: pod.metadata.deletion_timestamp.is_some(),
            run,
            pod,
        })
    }

    pub fn is_serving(&self) -> bool {
        self.admitted && !self.leaving && condition(&self.pod, "Ready").is_some()
    }

    pub fn title(&self) -> String {
        format!("pod {}", self.pod.name_any())
    }

    pub fn blame(&self, error: Error) -> Failure {
        error.at(&self.title())
    }

    pub fn dns(&self, keyring: &Keyring) -> Dns {
        let purpose = if self.role == Role::Primary {
            Purpose::Update
        } else {
            Purpose::Transfer
        };
        let mut dns = Dns::new(self.address(DNS_PORT), keyring.key(purpose));
        // A zone of ours that could not be read could be neither changed nor passed to a new primary.
        dns.most_records = None;
        dns
    }

    pub async fn rndc(&self, keyring: &Keyring, leadership: Leadership) -> Result<Rndc, Error> {
        Rndc::connect(
            &self.address(CONTROL_PORT),
            &keyring.key(Purpose::Control),
            leadership,
        )
        .await
    }

    pub async fn has_loaded(&self, keyring: &Keyring) -> Result<bool, Error> {
        let mut dns = Dns::new(self.address(DNS_PORT), keyring.proof(self.role));
        match briefly(dns.serial(&catalog_zone())).await {
            Err(Error::KeyRejected) => Ok(false),
            other => other.map(|_| true),
        }
    }

    pub async fn serial(&self, zone: &Name, keyring: &Keyring) -> Result<Option<Serial>, Error> {
        briefly(self.dns(keyring).serial(zone)).await
    }

    /// Notifies the server if it is behind `wanted`, and returns its serial once it is not.
    /// `None` if that takes longer than `patience`.
    pub async fn catch_up(
        &self,
        zone: &Name,
        wanted: Serial,
        keyring: &Keyring,
        patience: Duration,
    ) -> Option<Serial> {
        const NOTIFY_EVERY: Duration = Duration::from_millis(50);
        let (mut dns, started) = (self.dns(keyring), Instant::now());
        let mut notified: Option<Instant> = None;
        let poll = async {
            loop {
                if let Some(serial) = dns.serial(zone).await.ok()?
                    && !wanted.is_after(serial)
                {
                    return Some(serial);
                }
                // A NOTIFY is lost on a server that has not learnt of the zone yet.
                if notified.is_none_or(|at| at.elapsed() > NOTIFY_EVERY) {
                    dns.notify(zone).await.ok()?;
                    notified = Some(Instant::now());
                }
                sleep(Duration::from_millis(2).max(started.elapsed() / 4)).await;
            }
        };
        timeout(patience, poll).await.ok().flatten()
    }

    fn address(&self, port: u16) -> String {
        SocketAddr::new(self.ip, port).to_string()
    }
}

async fn briefly<T>(question: impl Future<Output = Result<T, Error>>) -> Result<T, Error> {
    let answer = timeout(BRIEF, question).await;
    answer.unwrap_or(Err(Error::Unreachable(std::io::ErrorKind::TimedOut)))
}
