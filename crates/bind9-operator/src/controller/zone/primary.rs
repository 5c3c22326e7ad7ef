//! Adds, changes and removes one zone on a running primary. Any step can be cut off and repeated.

use std::time::Duration;

use operator_core::Leadership;
use tokio::time::sleep;
use zone_data::{Name, Type};

use crate::{
    client::{Error, Rndc},
    controller::{listing, servers::Server},
    digest::short_digest,
    named::{Keyring, Purpose, ZoneStatement, ledger_zone},
};

pub struct PrimaryZone<'a> {
    server: &'a Server,
    keyring: &'a Keyring,
    zone: &'a Name,
    leadership: Leadership,
    rndc: Option<Rndc>,
}

impl<'a> PrimaryZone<'a> {
    pub fn new(
        server: &'a Server,
        keyring: &'a Keyring,
        zone: &'a Name,
        leadership: Leadership,
    ) -> Self {
        Self {
            server,
            keyring,
            zone,
            leadership,
            rndc: None,
        }
    }

    pub async fn show(&mut self) -> Result<Option<ZoneStatement>, Error> {
        // One of BIND's own empty zones is shown as an error, and gives way when ours is added.
        let shown = match self.run("showzone", "main", "").await {
            Err(Error::Refused(_)) => None,
            other => other?,
        };
        Ok(shown.map(|text| ZoneStatement::parse(&text)))
    }

    /// Until named has tried every zone's file, one that is still loading looks like one that failed.
    pub async fn is_loading(&self) -> Result<bool, Error> {
        let status = self.connect().await?.run("status").await?;
        Ok(status.contains("reload/reconfig in progress"))
    }

    pub async fn is_listed(&mut self) -> Result<bool, Error> {
        let Some(owner) = listing::owner(&ledger_zone(), self.zone) else {
            return Ok(false);
        };
        let found = self
            .server
            .dns(self.keyring)
            .lookup(&owner, Type::PTR)
            .await?;
        let unloaded = || Error::Refused("that its ledger has not loaded".to_owned());
        Ok(!found.ok_or_else(unloaded)?.is_empty())
    }

    /// Makes the zone anew, empty and hidden.
    pub async fn create(&mut self) -> Result<ZoneStatement, Error> {
        self.list(true).await?;
        self.delete().await?;
        // named removes an old zone's files later, so a name is never used twice.
        let file = format!(
            "{}-{:08x}.db",
            short_digest(&[self.zone.wire()]),
            fastrand::u32(..)
        );
        let copy = ZoneStatement::seed_copy(&file, &self.keyring.key(Purpose::Seed));
        self.run("addzone", "seed", ZoneStatement::seed()).await?;
        self.run("addzone", "main", copy).await?;
        self.wait_for_seed().await?;
        self.run("sync", "main", "").await?;
        self.run("delzone", "seed", "").await?;
        self.run("delzone", "main", "").await?;
        let statement = ZoneStatement::filling(&file);
        // named may still be writing the file, and finishes that even for a deleted zone.
        for pause in pauses() {
            match self.run("addzone", "main", &statement).await {
                Err(Error::Refused(why)) if why.starts_with("file not found") => sleep(pause).await,
                added => return added.map(|_| statement),
            }
        }
        Err(Error::Refused("that the new zone has no file".to_owned()))
    }

    pub async fn modify(&mut self, statement: &ZoneStatement) -> Result<(), Error> {
        self.run("modzone", "main", statement).await.map(drop)
    }

    pub async fn remove(&mut self) -> Result<(), Error> {
        self.delete().await?;
        self.list(false).await
    }

    /// Drops the journal, so that every secondary's next transfer is a full one.
    pub async fn forget_history(&mut self) -> Result<(), Error> {
        self.run("sync -clean", "main", "").await.map(drop)
    }

    /// Sends NOTIFY to the outside secondaries.
    pub async fn announce(&mut self) -> Result<(), Error> {
        self.run("notify", "main", "").await.map(drop)
    }

    async fn delete(&mut self) -> Result<(), Error> {
        // The seed's file is shared, and stays.
        self.run("delzone", "seed", "").await?;
        if self.show().await?.is_some() {
            self.run("delzone -clean", "main", "").await?;
        }
        Ok(())
    }

    async fn wait_for_seed(&mut self) -> Result<(), Error> {
        let mut dns = self.server.dns(self.keyring);
        for pause in pauses() {
            if dns.serial(self.zone).await?.is_some() {
                return Ok(());
            }
            sleep(pause).await;
        }
        Err(Error::Refused(
            "that the new zone has not loaded".to_owned(),
        ))
    }

    async fn list(&mut self, present: bool) -> Result<(), Error> {
        let ledger = ledger_zone();
        let entry = listing::entry(&ledger, self.zone, present);
        self.server
            .dns(self.keyring)
            .update(&ledger, entry.as_slice(), &self.leadership)
            .await
    }

    async fn connect(&self) -> Result<Rndc, Error> {
        (self.server.rndc(self.keyring, self.leadership.clone())).await
    }

    async fn run(
        &mut self,
        verb: &str,
        view: &str,
        statement: impl ToString,
    ) -> Result<Option<String>, Error> {
        let command = format!(
            "{verb} \"{}\" in {view} {}",
            self.zone,
            statement.to_string()
        );
        let mut rndc = match self.rndc.take() {
            Some(rndc) => rndc,
            None => self.connect().await?,
        };
        let printed = rndc.run_on_zone(command.trim_end()).await?;
        self.rndc = Some(rndc);
        Ok(printed)
    }
}

/// Five seconds in all, for what usually takes a few milliseconds.
fn pauses() -> impl Iterator<Item = Duration> {
    (1..100).map(Duration::from_millis)
}
