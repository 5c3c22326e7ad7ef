//! A cluster's keyring: gathering the zones' keys, delivering them to the pods, and rotation.

use std::{net::IpAddr, time::Duration};

use futures::future::join_all;
use k8s_openapi::{api::core::v1::Secret, jiff::Timestamp};
use kube::ResourceExt;
use operator_core::{Failure, Outcome, Pass, Progress};
use serde_json::json;

use super::Clusters;
use crate::{
    api::{Bind9Cluster, ROTATE_KEYS_ANNOTATION},
    controller::{
        child_metadata, claimants, keys_name,
        servers::{Server, Servers},
        zone_keys::{may_unsign, signing_source, tsig_sources, was_signed},
    },
    named::{Keyring, SigningEntry, TsigEntry},
};

/// Changing a pod makes its kubelet refresh its volumes now, not within the next minute or two.
const NUDGE_ANNOTATION: &str = "bind9.keelson.dev/keys-offered-at";
const NUDGE_EVERY_SECONDS: i64 = 3;
const POLL: Duration = Duration::from_millis(300);

impl Clusters {
    pub(super) async fn apply_keys(
        &self,
        pass: &mut Pass<Bind9Cluster>,
        primary: IpAddr,
    ) -> Result<Keyring, Failure> {
        let cluster = pass.object();
        let mut keyring = match self.world.keyring(pass.references(), pass.key()) {
            Some(keyring) => (*keyring).clone(),
            None => self.unlabelled_or_new(pass).await?,
        };
        let (references, world) = (pass.references(), &self.world);
        let (mut signing, mut tsig) = (Vec::new(), Vec::new());
        for (name, zone) in claimants(&cluster, pass.find(&world.zones_by_cluster, pass.key())) {
            // Until the signatures have gone, named takes no update without the key.
            if !may_unsign(&zone) || was_signed(&zone) {
                // The parent's DS points at the key in use, so that one stays whatever the Secret holds.
                let source = signing_source(&zone, &name);
                let stored = world.signing_key(references, &source, &name).await;
                let source = source.to_string();
                let in_use = keyring
                    .signing
                    .iter()
                    .find(|it| it.source == source)
                    .cloned();
                signing.extend(
                    in_use.or(stored
                        .ok()
                        .flatten()
                        .map(|key| SigningEntry { source, key })),
                );
            }
            for source in tsig_sources(&zone) {
                let read = world.tsig_key(references, &source).await.ok();
                let source = source.to_string();
                let last_good = keyring.tsig.iter().find(|it| it.source == source).cloned();
                tsig.extend(read.map(|key| TsigEntry { source, key }).or(last_good));
            }
        }
        keyring.admit(signing, tsig);
        self.store(pass, &keyring, primary).await?;
        Ok(keyring)
    }

    /// A Secret that has only lost its label is not in the cache, and its keys are still in use.
    async fn unlabelled_or_new(&self, pass: &Pass<Bind9Cluster>) -> Result<Keyring, Failure> {
        let secrets = self.world.operator.api::<Secret>(pass.key().namespace());
        let stored = secrets.get_opt(&keys_name(pass.key().name())).await?;
        let request = pass
            .object()
            .annotations()
            .get(ROTATE_KEYS_ANNOTATION)
            .cloned();
        stored
            .as_ref()
            .and_then(Keyring::from_secret)
            .map_or_else(|| Keyring::new(now(), request), Ok)
    }

    async fn store(
        &self,
        pass: &mut Pass<Bind9Cluster>,
        keyring: &Keyring,
        primary: IpAddr,
    ) -> Result<(), Failure> {
        let cluster = pass.key().name();
        let secret = Secret {
            metadata: child_metadata(cluster, &keys_name(cluster)),
            data: Some(keyring.files(primary)?),
            ..Secret::default()
        };
        pass.apply(&self.world.cluster_secrets, secret).await?;
        pass.status.keys_made_at = Timestamp::from_second(keyring.made_at)
            .ok()
            .map(|at| at.to_string());
        Ok(())
    }

    /// Sees that the pods load the keyring, and takes a rotation a step further once they all have.
    pub(super) async fn deliver_keys(
        &self,
        pass: &mut Pass<Bind9Cluster>,
        servers: &Servers,
        mut keyring: Keyring,
        primary: IpAddr,
    ) -> Outcome {
        let known = self.loaded.lock().remove(pass.key()).unwrap_or_default();
        let checks = servers.staying().map(async |server| {
            let mark = (
                server.run.clone(),
                keyring.proof(server.role).name().to_owned(),
            );
            let loaded = if known.contains(&mark) {
                Ok(true)
            } else {
                server.has_loaded(&keyring).await
            };
            (server, mark, loaded)
        });
        let (mut marks, mut behind) = (Vec::new(), None);
        for (server, mark, loaded) in join_all(checks).await {
            match loaded {
                Ok(true) => marks.push(mark),
                Ok(false) => behind = Some(self.nudge(server).await),
                Err(error) => behind = behind.or(Some(Err(server.blame(error)))),
            }
        }
        self.loaded.lock().insert(pass.key().clone(), marks);
        if let Some(outcome) = behind {
            return outcome;
        }

        let cluster = pass.object();
        let request = cluster.annotations().get(ROTATE_KEYS_ANNOTATION);
        let interval = cluster
            .spec
            .key_rotation_interval
            .as_deref()
            .and_then(|it| humantime::parse_duration(it).ok());
        let age = Duration::from_secs((now() - keyring.made_at).try_into().unwrap_or(0));
        let due_in = interval.map(|interval| interval.saturating_sub(age));
        if !keyring.is_rotating() {
            let requested = request.is_some() && request != keyring.request.as_ref();
            if !requested && due_in != Some(Duration::ZERO) {
                return Ok(due_in.map_or(Progress::Done, Progress::DoneFor));
            }
            keyring.request = request.cloned();
        }
        keyring.rotate(now())?;
        self.store(pass, &keyring, primary).await?;
        Ok(loading())
    }

    async fn nudge(&self, server: &Server) -> Outcome {
        let last = server
            .pod
            .annotations()
            .get(NUDGE_ANNOTATION)
            .and_then(|it| it.parse::<i64>().ok());
        if last.is_none_or(|last| (now() - last).abs() >= NUDGE_EVERY_SECONDS) {
            let nudge = json!({"annotations": {NUDGE_ANNOTATION: now().to_string()}});
            self.world.patch_pod(&server.pod, nudge).await?;
        }
        Ok(loading())
    }
}

fn loading() -> Progress {
    Progress::polling(
        POLL,
        "LoadingKeys",
        "the pods are loading new keys, and serve meanwhile",
    )
}

fn now() -> i64 {
    Timestamp::now().as_second()
}
