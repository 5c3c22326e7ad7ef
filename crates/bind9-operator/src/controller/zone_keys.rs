//! The Secrets that a DNSZone refers to.

use dns_name::DnsName;
use k8s_openapi::{ByteString, api::core::v1::Secret};
use kube::api::{ObjectMeta, PostParams};
use operator_core::{Failure, Key, References, secret};
use secrecy::ExposeSecret;

use super::World;
use crate::{
    api::{DNSZone, DsHold},
    client::TsigKey,
    named::{OWN_DOMAIN, SigningKey},
};

const HALVES: [&str; 2] = ["privateKey", "publicKey"];

/// The Secrets of the zone's update and transfer keys.
pub fn tsig_sources(zone: &DNSZone) -> Vec<Key> {
    let writers = zone.spec.update_keys.iter().map(|entry| &entry.secret_ref);
    let readers = zone.spec.transfers.iter().map(|entry| &entry.secret_ref);
    writers
        .chain(readers)
        .map(|secret| Key::of(zone).sibling(&secret.name))
        .collect()
}

pub fn signing_source(zone: &DNSZone, name: &DnsName) -> Key {
    let plain = name.as_str().replace(['_', '/'], "0");
    let labels: Vec<_> = plain
        .split('.')
        .map(|label| label.trim_matches('-'))
        .collect();
    Key::of(zone).sibling(&format!("dnssec-{}", labels.join(".")))
}

/// Whether the user has confirmed that no DS record points at the zone any more.
pub fn is_ds_withdrawn(zone: &DNSZone) -> bool {
    let dnssec = zone.spec.dnssec.as_ref();
    dnssec.is_some_and(|dnssec| !dnssec.enabled && dnssec.ds_withdrawn)
}

/// Whether the zone was signed when its status was last written.
pub fn was_signed(zone: &DNSZone) -> bool {
    let status = zone.status.as_ref();
    status.is_some_and(|status| !status.ds_records.is_empty())
}

pub fn may_unsign(zone: &DNSZone) -> bool {
    is_ds_withdrawn(zone) && DsHold::of(zone).is_none()
}

impl World {
    pub(super) async fn tsig_key(
        &self,
        references: &References,
        source: &Key,
    ) -> Result<TsigKey, Failure> {
        let name = source.name();
        let Some(secret) = references.read(&self.user_secrets, source).await? else {
            let message = format!(
                "there is no Secret {name}; create it with the keys name, algorithm and secret"
            );
            return Err(Failure::stalled("SecretNotFound", message));
        };
        let key = TsigKey::from_secret(&secret)?;
        if key.name().ends_with(OWN_DOMAIN) {
            let message =
                format!("Secret {name}: names in {OWN_DOMAIN} are the operator's; choose another");
            return Err(Failure::stalled("InvalidSecret", message));
        }
        Ok(key)
    }

    pub(super) async fn signing_key(
        &self,
        references: &References,
        source: &Key,
        zone: &DnsName,
    ) -> Result<Option<SigningKey>, Failure> {
        let Some(secret) = references.read(&self.user_secrets, source).await? else {
            return Ok(None);
        };
        let [private, public] = HALVES.map(|half| secret::text(&secret, half));
        let key = SigningKey::parse(zone, private?.expose_secret(), public?.expose_secret());
        key.map(Some).ok_or_else(|| {
            let message = format!(
                "Secret {}: {HALVES:?} are not an ECDSA P-256 pair; restore it",
                source.name()
            );
            Failure::stalled("InvalidSecret", message)
        })
    }

    /// Only ever creates, and names no owner: nothing may replace or collect a zone's key.
    pub(super) async fn store_signing_key(
        &self,
        source: &Key,
        key: &SigningKey,
    ) -> Result<(), Failure> {
        let halves = HALVES.into_iter().zip(key.halves());
        let secret = Secret {
            metadata: ObjectMeta {
                name: Some(source.name().to_owned()),
                ..ObjectMeta::default()
            },
            data: Some(
                halves
                    .map(|(name, half)| (name.to_owned(), ByteString(half.into())))
                    .collect(),
            ),
            immutable: Some(true),
            ..Secret::default()
        };
        let created = self
            .operator
            .api(source.namespace())
            .create(&PostParams::default(), &secret)
            .await;
        self.user_secrets.refresh(source);
        Ok(created.map(drop)?)
    }
}
