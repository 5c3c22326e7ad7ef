//! What a DNSZone on a cluster asks for beside its records, and whether its keys are in place.

use std::net::SocketAddr;

use dns_name::DnsName;
use operator_core::{Cause, Failure, Key, pause_of};
use zone_data::{Name, Type};

use super::Visit;
use crate::{
    api::{DNSZone, DsHold},
    controller::zone_keys::{
        is_ds_withdrawn, may_unsign, signing_source, tsig_sources, was_signed,
    },
    named::{Access, Keyring, SigningKey, server_address},
    plan::{Apex, NamePattern, Sharing, invalid},
};

pub struct Settings {
    pub apex: Apex,
    pub sharing: Sharing,
}

/// What others may do with the zone, each with its key's Secret. Entries that cannot be read are left out.
#[derive(Default)]
pub struct Grants {
    writers: Vec<(Key, NamePattern, Vec<Type>)>,
    readers: Vec<(Key, Vec<SocketAddr>)>,
    fault: Option<Cause>,
}

#[derive(Default)]
pub struct Keys {
    pub signing: Option<SigningKey>,
    /// The cluster's keyring does not have all of the zone's keys yet.
    pub pending: bool,
    /// The zone must be signed and cannot be, so a new copy of it must not be served.
    pub lost: bool,
    pub fault: Option<Cause>,
}

impl Settings {
    pub fn read(object: &DNSZone, zone: &DnsName) -> Result<Self, Cause> {
        let grants = Grants::read(object, zone);
        if let Some(fault) = grants.fault {
            return Err(fault);
        }
        let parts = grants
            .writers
            .iter()
            .flat_map(|(_, names, types)| types.iter().map(|it| (names.clone(), *it)));
        Ok(Self {
            apex: Apex::read(&object.spec, zone)?,
            sharing: Sharing::Parts(parts.collect()),
        })
    }
}

impl Grants {
    pub fn read(object: &DNSZone, zone: &DnsName) -> Self {
        let (key, mut grants) = (Key::of(object), Self::default());
        for entry in &object.spec.update_keys {
            let types: Vec<_> = entry.types.iter().map(|type_| type_.0).collect();
            for typed in &entry.names {
                match NamePattern::in_zone(typed, zone) {
                    Ok(names) if types.contains(&Type::NS) && names.matches(&Name::from(zone)) => {
                        let fault = "the zone's own NS records are set by spec.nameServers";
                        grants.fault = Some(invalid("spec.updateKeys", fault));
                    }
                    Ok(names) => grants.writers.push((
                        key.sibling(&entry.secret_ref.name),
                        names,
                        types.clone(),
                    )),
                    Err(error) => grants.fault = Some(invalid("spec.updateKeys.names", error)),
                }
            }
        }
        for entry in &object.spec.transfers {
            let mut addresses = Vec::new();
            for typed in &entry.notify {
                match server_address(typed) {
                    Ok(address) => addresses.push(address),
                    Err(fault) => grants.fault = Some(invalid("spec.transfers.notify", fault)),
                }
            }
            grants
                .readers
                .push((key.sibling(&entry.secret_ref.name), addresses));
        }
        grants
    }

    /// Leaves out whatever has no key in the keyring.
    pub fn access(&self, keyring: &Keyring) -> Access {
        let key_name = |source: &Key| {
            let entry = keyring
                .tsig
                .iter()
                .find(|entry| entry.source == source.to_string())?;
            Some(entry.key.name().to_owned())
        };
        let writers = self
            .writers
            .iter()
            .filter_map(|(key, names, types)| Some((key_name(key)?, names.clone(), types.clone())));
        let readers = self
            .readers
            .iter()
            .filter_map(|(key, addresses)| Some((key_name(key)?, addresses.clone())));
        Access {
            writers: writers.collect(),
            readers: readers.collect(),
        }
    }
}

impl Keys {
    pub fn are_in_place(&self) -> bool {
        !self.pending && !self.lost
    }

    fn note(&mut self, failure: Failure) -> Result<(), Failure> {
        let Failure::Stalled(cause) = failure else {
            return Err(failure);
        };
        self.fault.get_or_insert(cause);
        Ok(())
    }

    fn await_keyring(&mut self, keyring: &Keyring) {
        if keyring.is_full() {
            let message = format!(
                "the cluster holds its most of {} zone keys; use a second cluster",
                Keyring::MOST_ZONE_KEYS
            );
            self.fault.get_or_insert(Cause::new("TooManyKeys", message));
        } else {
            self.pending = true;
        }
    }
}

impl Visit<'_> {
    pub(super) async fn keys(
        &self,
        object: &DNSZone,
        zone: &DnsName,
        keyring: &Keyring,
    ) -> Result<Keys, Failure> {
        let mut keys = Keys::default();
        if !may_unsign(object) {
            self.check_signing_key(object, zone, keyring, &mut keys)
                .await?;
        }
        for source in tsig_sources(object) {
            let key = match self.world.tsig_key(self.references, &source).await {
                Ok(key) => key,
                Err(failure) => {
                    keys.note(failure)?;
                    continue;
                }
            };
            let (secret, source) = (source.name().to_owned(), source.to_string());
            let mut namesakes = keyring
                .tsig
                .iter()
                .filter(|entry| entry.key.name() == key.name());
            if namesakes
                .clone()
                .any(|entry| entry.key != key && entry.source != source)
            {
                let message = format!(
                    "Secret {secret}: another zone has a different key named {}; rename this one",
                    key.name()
                );
                keys.fault.get_or_insert(Cause::new("Conflict", message));
            } else if !namesakes.any(|entry| entry.key == key && entry.source == source) {
                keys.await_keyring(keyring);
            }
        }
        Ok(keys)
    }

    async fn check_signing_key(
        &self,
        object: &DNSZone,
        zone: &DnsName,
        keyring: &Keyring,
        keys: &mut Keys,
    ) -> Result<(), Failure> {
        let source = signing_source(object, zone);
        let (secret, enabled) = (
            source.name(),
            object.spec.dnssec.as_ref().is_some_and(|it| it.enabled),
        );
        let was_signed = was_signed(object);
        let wants_key = enabled && pause_of(object).is_none();
        let in_use = keyring
            .signing
            .iter()
            .find(|entry| entry.source == source.to_string());
        keys.signing = in_use.map(|entry| entry.key.clone());
        match (
            self.world.signing_key(self.references, &source, zone).await,
            &keys.signing,
        ) {
            (Ok(None), None) if !wants_key && !was_signed => return Ok(()),
            (Ok(None), None) if was_signed => {
                let message = format!(
                    "the Secret {secret} is gone; restore it, or withdraw the DS and turn signing off"
                );
                keys.fault = Some(Cause::new("SigningKeyLost", message));
            }
            (Ok(None), in_use) => {
                let key = in_use.clone().or_else(|| SigningKey::generate(zone));
                let key =
                    key.ok_or_else(|| Failure::retry("InternalError", "no key could be made"))?;
                self.world.store_signing_key(&source, &key).await?;
                keys.pending = in_use.is_none();
            }
            (Ok(Some(_)), None) => keys.await_keyring(keyring),
            (Ok(Some(stored)), Some(in_use)) if stored != *in_use => {
                let message = format!(
                    "the Secret {secret} holds another key than the zone is signed with; delete it to get that one back"
                );
                keys.fault = Some(Cause::new("SigningKeyChanged", message));
            }
            (Ok(Some(_)), Some(_)) => {}
            (Err(failure), _) => keys.note(failure)?,
        }
        keys.lost = was_signed && keys.signing.is_none() && !keys.pending;
        if !enabled {
            keys.fault
                .get_or_insert(why_it_stays_signed(object, secret));
        }
        Ok(())
    }
}

fn why_it_stays_signed(object: &DNSZone, secret: &str) -> Cause {
    let message = match DsHold::of(object).filter(|_| is_ds_withdrawn(object)) {
        Some(DsHold { parent, ttl, .. }) => format!(
            "the zone stays signed until its DS record has left DNSZone {parent}, and for that \
             record's TTL of {ttl} seconds; this needs that zone to be ready and not paused"
        ),
        None => format!(
            "the zone stays signed while a DS record may point at the key in Secret {secret}; remove \
             any DS from the parent, wait for its TTL, then set spec.dnssec to \
             {{enabled: false, dsWithdrawn: true}}"
        ),
    };
    Cause::new("DSMayRemain", message)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{client::TsigKey, named::TsigEntry};

    #[test]
    fn a_key_is_waited_for_only_while_the_keyring_has_room() {
        let entry = |number| TsigEntry {
            source: format!("dns/k{number}"),
            key: TsigKey::new(&format!("k{number}").parse().unwrap(), b"secret"),
        };
        for (held, reason) in [(399, None), (400, Some("TooManyKeys"))] {
            let (mut keyring, mut keys) = (Keyring::new(0, None).unwrap(), Keys::default());
            keyring.admit(Vec::new(), (0..held).map(entry).collect());
            keys.await_keyring(&keyring);
            assert_eq!(keys.pending, reason.is_none());
            assert_eq!(keys.fault.map(|cause| cause.reason), reason);
        }
    }
}
