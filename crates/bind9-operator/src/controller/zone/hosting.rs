//! The stages that a zone goes through on a cluster: loaded on the primary, opened, propagated.

use std::time::Duration;

use dns_name::DnsName;
use futures::future::join_all;
use operator_core::{Cause, Failure, Leadership};
use tokio::time::Instant;
use zone_data::{Name, Serial, Type};

use super::{
    primary::PrimaryZone,
    report::Reach,
    settings::Keys,
    takeover::{Inheritance, OwnCopy, overtake},
};
use crate::{
    api::{Bind9Cluster, DNSZone, Role},
    client::Error,
    controller::{
        replica::{Memory, Replica},
        servers::{Server, Servers},
        zone_keys::{signing_source, tsig_sources},
    },
    named::{Access, Keyring, ZoneStatement},
};

/// How long a pass waits for the secondaries before it lets newer changes in.
const PATIENCE: Duration = Duration::from_millis(250);
/// A new primary's own NOTIFY leaves before its Service leads to it, so it is repeated.
const ANNOUNCEMENTS: u8 = 3;
const ANNOUNCE_EVERY: Duration = Duration::from_secs(2);

/// The zone, and the pods that serve it.
pub struct Scene<'a> {
    pub cluster: &'a Bind9Cluster,
    pub object: &'a DNSZone,
    pub name: &'a DnsName,
    pub zone: Name,
    pub servers: &'a Servers,
    pub primary: &'a Server,
    pub keyring: &'a Keyring,
}

/// What has been learnt about the zone on the primary.
#[derive(Default)]
pub struct Knowledge {
    statement: Option<ZoneStatement>,
    /// The fingerprint of the zone's keys, once the primary has been seen to have them.
    loaded_keys: Option<String>,
    is_signed: bool,
    /// Has this pass make the zone anew if named has it and does not answer for it.
    pub may_be_damaged: bool,
    /// The run of the primary whose serial has been put above the others'.
    taken_over_by: Option<String>,
    announcements_left: u8,
    announced: Option<Instant>,
}

/// A zone that the primary has, but may not show to anyone yet.
pub struct Loaded {
    statement: ZoneStatement,
    pub is_new: bool,
    /// New, and no pod had a copy to start from.
    pub is_blank: bool,
    /// It should lose its signatures, and cannot without a gap in its answers or a risk to its records.
    pub stays_signed: bool,
    inheritance: Option<Inheritance>,
}

pub struct Hosting<'a> {
    scene: &'a Scene<'a>,
    known: &'a mut Knowledge,
    control: PrimaryZone<'a>,
    pub replica: Replica<'a>,
}

impl Knowledge {
    /// Has the next pass ask the primary again.
    pub fn doubt(&mut self) {
        (self.statement, self.loaded_keys, self.is_signed) = (None, None, false);
    }
}

impl Scene<'_> {
    pub async fn newest_copy(&self) -> Result<Option<(&Server, Serial)>, Failure> {
        self.servers
            .newest_copy(self.primary, &self.zone, self.keyring)
            .await
    }

    /// Whether the primary's copy can be deleted for a moment, in which the operator may die.
    async fn can_spare_primary(&self) -> Result<bool, Failure> {
        if self.primary.admitted && !self.servers.any_serving(Role::Secondary) {
            return Ok(false);
        }
        let source = signing_source(self.object, self.name).to_string();
        let has_key = self.keyring.signing.iter().any(|it| it.source == source);
        // A named that started without the key could not keep the zone signed.
        if self.object.spec.update_keys.is_empty() || !(has_key || self.primary.admitted) {
            return Ok(true);
        }
        // No manifest would bring other writers' records back.
        let own = self.primary.serial(&self.zone, self.keyring).await;
        let own = own.map_err(|error| self.primary.blame(error))?;
        let Some((other, serial)) = self.newest_copy().await? else {
            return Ok(false);
        };
        let caught_up = other.catch_up(&self.zone, own.unwrap_or(serial), self.keyring, PATIENCE);
        Ok(caught_up.await.is_some())
    }
}

impl<'a> Hosting<'a> {
    pub fn new(
        scene: &'a Scene<'a>,
        known: &'a mut Knowledge,
        memory: &'a mut Memory,
        leadership: Leadership,
    ) -> Self {
        let Scene {
            primary,
            keyring,
            zone,
            ..
        } = scene;
        Self {
            scene,
            known,
            control: PrimaryZone::new(primary, keyring, zone, leadership.clone()),
            replica: Replica::new(zone.clone(), primary.dns(keyring), memory, leadership),
        }
    }

    /// named would make a signing key of its own if it were told to sign before it has ours.
    pub async fn has_loaded(&mut self, keys: &Keys) -> Result<bool, Error> {
        let Scene {
            object,
            primary,
            keyring,
            ..
        } = self.scene;
        let sources = tsig_sources(object);
        if keys.signing.is_none() && sources.is_empty() {
            return Ok(true);
        }
        let fingerprint = Some(keyring.fingerprint(&sources, keys.signing.as_ref()));
        if self.known.loaded_keys != fingerprint && primary.has_loaded(keyring).await? {
            self.known.loaded_keys.clone_from(&fingerprint);
        }
        Ok(self.known.loaded_keys == fingerprint)
    }

    /// Sees that the primary has the zone, with the newest contents that any pod has.
    /// `None` if a new zone must wait for its keys. `invalid` is what is wrong with its spec.
    pub async fn load(
        &mut self,
        keys: &Keys,
        paused: bool,
        invalid: Option<&Cause>,
    ) -> Result<Option<Loaded>, Failure> {
        let primary = self.scene.primary;
        let blame = |error| primary.blame(error);
        let shown = match self.known.statement.take() {
            Some(known) => Some(known),
            None => self
                .control
                .show()
                .await
                .map_err(blame)?
                .filter(|shown| shown.file().is_some()),
        };
        let goes_unsigned =
            keys.are_in_place() && keys.signing.is_none() && !paused && invalid.is_none();
        let must_unsign = goes_unsigned && shown.as_ref().is_some_and(ZoneStatement::is_signed);
        let stays_signed = must_unsign && !self.scene.can_spare_primary().await?;
        let is_damaged = self.known.may_be_damaged
            && !self.control.is_loading().await.map_err(blame)?
            && self
                .replica
                .dns
                .serial(&self.scene.zone)
                .await
                .map_err(blame)?
                .is_none();
        let own = match &shown {
            _ if is_damaged => OwnCopy::None,
            // named has no quick way out of signing, so the zone is made anew from its own records.
            _ if must_unsign && !stays_signed => OwnCopy::Doomed,
            Some(shown) if !shown.is_filling() => OwnCopy::Whole,
            _ => OwnCopy::None,
        };
        let is_new = own != OwnCopy::Whole;
        if is_new && !keys.are_in_place() {
            return keys
                .fault
                .clone()
                .filter(|_| keys.lost)
                .map_or(Ok(None), |it| Err(Failure::Stalled(it)));
        }
        let mut inheritance = None;
        if is_new || (!primary.admitted && self.known.taken_over_by.as_ref() != Some(&primary.run))
        {
            inheritance =
                Some(Inheritance::gather(self.scene, own, &self.replica.leadership).await?);
        }
        let contents = inheritance.as_mut().and_then(|it| it.contents.take());
        let is_blank = is_new && contents.is_none();
        if let Some(cause) = invalid.filter(|_| is_blank) {
            return Err(Failure::Stalled(cause.clone()));
        }
        let statement = match shown {
            Some(shown) if own != OwnCopy::Doomed && !is_damaged => shown,
            _ => self.control.create().await.map_err(blame)?,
        };
        if is_new {
            (*self.replica.memory, self.known.is_signed) = Default::default();
        }
        if let Some(contents) = contents {
            self.replica.copy(&contents).await.map_err(blame)?;
        }
        Ok(Some(Loaded {
            statement,
            is_new,
            is_blank,
            stays_signed,
            inheritance,
        }))
    }

    /// Puts the serial ahead and, given `access`, makes the zone's statement what it should be.
    /// Returns whether the zone is fit to be served, which a half-signed one is not.
    pub async fn open(
        &mut self,
        loaded: Loaded,
        access: Option<&Access>,
        keys: &Keys,
    ) -> Result<bool, Error> {
        let Loaded {
            mut statement,
            inheritance,
            is_new,
            ..
        } = loaded;
        if let Some(inheritance) = inheritance {
            inheritance
                .continue_serial(&mut self.replica, self.scene, is_new)
                .await?;
            self.known.taken_over_by = Some(self.scene.primary.run.clone());
            self.known.announcements_left = ANNOUNCEMENTS;
        }
        if let Some(floor) = self.scene.serial_floor()
            && floor.next().is_after(self.replica.read().await?.soa.serial)
        {
            self.replica.raise_serial(floor.next()).await?;
        }
        let file = statement.file().unwrap_or_default();
        let wanted =
            access.map(|access| ZoneStatement::serving(file, access, keys.signing.as_ref()));
        if let Some(wanted) = wanted.filter(|wanted| *wanted != statement) {
            self.control.modify(&wanted).await?;
            statement = wanted;
        }
        let key = keys
            .signing
            .as_ref()
            .filter(|_| statement.is_signed() && !self.known.is_signed);
        self.known.statement = Some(statement);
        let Some(key) = key else {
            return Ok(true);
        };
        let notes = self
            .replica
            .dns
            .lookup(&self.scene.zone, Type::SIGNING_STATE)
            .await?;
        self.known.is_signed = notes.is_some_and(|notes| notes.contains(&key.completion_note()));
        Ok(self.known.is_signed)
    }

    /// Notifies the pods that clients can reach, and finds out whether they all have `serial`.
    pub async fn propagate(&mut self, serial: Serial) -> Result<Reach, Error> {
        let Scene {
            servers,
            primary,
            keyring,
            zone,
            cluster,
            ..
        } = self.scene;
        let pods: Vec<_> = servers
            .others(primary)
            .filter(|it| it.admitted && !it.leaving)
            .collect();
        let serials = join_all(
            pods.iter()
                .map(|pod| pod.catch_up(zone, serial, keyring, PATIENCE)),
        )
        .await;
        let newest = serials
            .iter()
            .flatten()
            .copied()
            .fold(serial, Serial::later);
        if newest != serial && newest.is_after(self.replica.read().await?.soa.serial) {
            overtake(&mut self.replica, primary, keyring, Some(newest)).await?;
            return Err(Error::Outdated);
        }
        self.announce().await?;
        let lagging = pods
            .iter()
            .zip(serials)
            .find(|(_, serial)| serial.is_none());
        let expects_secondaries = cluster.spec.secondary.replicas > 0;
        let message = match lagging {
            Some((pod, _)) => format!("{} does not have the latest change yet", pod.title()),
            None if !primary.is_serving() => "the primary is starting".to_owned(),
            None if expects_secondaries && !servers.any_serving(Role::Secondary) => {
                "no secondary is serving yet".to_owned()
            }
            None => return Ok(Reach::Everywhere),
        };
        Ok(Reach::Partial(Cause::new("Propagating", message)))
    }

    async fn announce(&mut self) -> Result<(), Error> {
        let known = &mut *self.known;
        let is_due = known.announcements_left > 0
            && known
                .announced
                .is_none_or(|at| at.elapsed() >= ANNOUNCE_EVERY);
        if is_due && self.scene.primary.is_serving() && !self.scene.object.spec.transfers.is_empty()
        {
            self.control.announce().await?;
            (known.announcements_left, known.announced) =
                (known.announcements_left - 1, Some(Instant::now()));
        }
        Ok(())
    }
}
