//! A pass over a zone on one of our clusters.

use std::{sync::Arc, time::Duration};

use dns_name::DnsName;
use operator_core::{Cause, Failure, Key, Next, Outcome, Progress, pause_of};
use tokio::time::Instant;
use zone_data::{Name, Serial};

use super::{
    CHECK_EVERY, Site, Visit, World, claimants,
    converge::{Goal, converge},
    hosting::{Hosting, Scene},
    primary::PrimaryZone,
    report::Observation,
    settings::{Grants, Settings},
    trouble::{Outlook, SIGNING},
};
use crate::{
    api::{Bind9Cluster, DNSZone},
    client::Error,
    plan::Tenancy,
};

const POLL: Duration = Duration::from_millis(200);

impl Visit<'_> {
    pub(super) async fn host(
        &mut self,
        cluster: &Bind9Cluster,
        name: &DnsName,
        object: &Arc<DNSZone>,
    ) -> Next {
        let key = Key::of(cluster);
        let servers = self.world.servers(self.references, &key);
        let keyring = self.world.keyring(self.references, &key);
        let mut seen = self.observe(object, name);
        seen.fault = Tenancy::of(object, name).fault;
        let outcome = match (servers.primary(), &keyring) {
            (Some(primary), Some(keyring)) => {
                let scene = Scene {
                    cluster,
                    object,
                    name,
                    zone: name.into(),
                    servers: &servers,
                    primary,
                    keyring,
                };
                self.state.trouble.turn_to(&primary.run);
                let outcome = self.serve(&scene, &mut seen).await;
                self.note_trouble(&scene, &outcome).await;
                outcome
            }
            _ => Ok(Progress::waiting(
                "PrimaryUnavailable",
                format!("Bind9Cluster {key} has no running primary"),
            )),
        };
        self.report(object, seen, outcome).await
    }

    pub(super) async fn remove(
        &mut self,
        cluster: &Key,
        name: &DnsName,
        cluster_exists: bool,
    ) -> Result<(), Error> {
        *self.state = super::State::default();
        self.world.held.lock().remove(self.site);
        self.zones.publish_expiry(cluster, name, None);
        let (servers, zone) = (
            self.world.servers(self.references, cluster),
            Name::from(name),
        );
        let keyring = self
            .world
            .keyring(self.references, cluster)
            .filter(|_| cluster_exists);
        if let (Some(primary), Some(keyring)) = (servers.primary(), keyring) {
            let mut control =
                PrimaryZone::new(primary, &keyring, &zone, self.world.operator.leadership());
            if control.is_listed().await? {
                control.remove().await?;
                self.world.gates.wake(cluster.clone());
            }
        }
        Ok(())
    }

    async fn serve(&mut self, scene: &Scene<'_>, seen: &mut Observation) -> Outcome {
        let blame = |error| scene.primary.blame(error);
        if self.expire_memory(&scene.primary.run) {
            self.state.hosting.doubt();
        }
        let (settings, paused) = (
            Settings::read(scene.object, scene.name),
            pause_of(scene.object).is_some(),
        );
        let mut keys = self.keys(scene.object, scene.name, scene.keyring).await?;
        seen.fault = keys.fault.clone().or(seen.fault.take());
        let state = &mut *self.state;
        state.hosting.may_be_damaged = state.trouble.suggests_damage(Instant::now());
        let mut hosting = Hosting::new(
            scene,
            &mut state.hosting,
            &mut state.memory,
            self.world.operator.leadership(),
        );
        keys.pending |= !hosting.has_loaded(&keys).await.map_err(blame)?;

        let Some(loaded) = hosting.load(&keys, paused, settings.as_ref().err()).await? else {
            return Ok(loading_keys());
        };
        // A paused or invalid DNSZone leaves its zone as it is, on whichever pod that is now.
        let active = settings
            .as_ref()
            .ok()
            .filter(|_| !paused || loaded.is_blank);
        if let Some(settings) = active {
            let (inner_zones, cluster) = (inner_zones(self.world, scene), Key::of(scene.cluster));
            let goal = Goal {
                default_ttl: settings.apex.ttl,
                sharing: &settings.sharing,
                apex: Some((&settings.apex, &cluster)),
                inner_zones: &inner_zones,
            };
            let converged =
                converge(&mut hosting.replica, &goal, &mut seen.enrolment.requests).await;
            seen.take(converged.map_err(blame)?, &mut state.roster);
        }
        let stays_signed = loaded.stays_signed;
        if stays_signed {
            let message = "the zone is made anew to lose its signatures, and no other pod could answer \
                           or keep its records meanwhile; add a secondary";
            seen.fault = Some(Cause::new("StillSigned", message));
        }
        let access = Grants::read(scene.object, scene.name).access(scene.keyring);
        let access = (keys.are_in_place() && !stays_signed && (loaded.is_new || active.is_some()))
            .then_some(&access);
        if !hosting.open(loaded, access, &keys).await.map_err(blame)? {
            return Ok(Progress::polling(POLL, SIGNING, "the zone is being signed"));
        }

        let present = hosting.replica.read().await.map_err(blame)?;
        let serial = present.soa.serial;
        self.zones
            .publish_expiry(&Key::of(scene.cluster), scene.name, present.first_expiry);
        hold(self.world, self.site, scene, Some(serial));
        seen.reach = hosting.propagate(serial).await.map_err(blame)?;
        seen.loaded = true;
        if hosting.replica.changed || seen.serial.is_none() {
            seen.serial = Some(serial);
        }
        if keys.are_in_place() && !paused && !stays_signed {
            seen.ds_records = Some(keys.signing.iter().map(|key| key.ds(&scene.zone)).collect());
        }
        if !settings.map_err(Failure::Stalled)?.sharing.is_none() {
            self.zones.lookout.wake(self.site.clone());
        }
        Ok(if keys.pending {
            loading_keys()
        } else {
            Progress::DoneFor(CHECK_EVERY)
        })
    }

    /// Lets new pods go on without a zone that takes too long.
    async fn note_trouble(&mut self, scene: &Scene<'_>, outcome: &Outcome) {
        if outcome
            .as_ref()
            .is_err_and(|it| !matches!(it, Failure::Stalled(_)))
        {
            self.state.hosting.doubt();
        }
        let is_held = self
            .world
            .held
            .lock()
            .get(self.site)
            .is_some_and(|(run, _)| *run == scene.primary.run);
        let gives_up = match self.state.trouble.note(outcome, Instant::now()) {
            _ if is_held => false,
            Outlook::Hopeful => false,
            // A mere wait is no reason to put a pod without the zone beside one that answers for it.
            Outlook::Overdue => !scene.servers.may_serve(&scene.zone, scene.keyring).await,
            Outlook::Hopeless => true,
        };
        if gives_up {
            hold(self.world, self.site, scene, None);
        }
    }
}

fn hold(world: &World, site: &Site, scene: &Scene, serial: Option<Serial>) {
    let run = &scene.primary.run;
    let before = world
        .held
        .lock()
        .insert(site.clone(), (run.clone(), serial));
    if before.is_none_or(|(old_run, old)| old_run != *run || old.is_some() != serial.is_some()) {
        world.gates.wake(Key::of(scene.cluster));
    }
}

fn loading_keys() -> Progress {
    Progress::polling(
        POLL,
        "LoadingKeys",
        "the primary is loading the zone's keys",
    )
}

fn inner_zones(world: &World, scene: &Scene) -> Vec<Name> {
    let inner = world
        .zones_by_ancestor
        .get(&(Key::of(scene.cluster), scene.name.clone()));
    claimants(scene.cluster, inner)
        .iter()
        .map(|(name, _)| name.into())
        .collect()
}
