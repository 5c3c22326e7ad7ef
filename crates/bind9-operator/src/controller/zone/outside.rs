//! A zone on a server that is not ours, where only what carries our mark is changed.

use std::sync::Arc;

use dns_name::DnsName;
use kube::ResourceExt;
use operator_core::{Failure, Key, Next, Outcome, Progress, pause_of};

use super::{
    CHECK_EVERY, Visit,
    converge::{Goal, converge},
    name_of,
    report::{Observation, Reach},
};
use crate::{
    api::{DNSZone, DeletionPolicy, OutsideServer},
    client::{Dns, Error, TsigKey},
    controller::{by_age, replica::Replica},
    named::host_and_port,
    plan::{Apex, Sharing, Tenancy, invalid},
};

pub const FINALIZER: &str = "bind9.keelson.dev/records";
/// Written into each mark. It starts as the UID, so that no two clusters share one, and is kept
/// in an annotation, so that it survives a restore from backup.
const OWNER_ANNOTATION: &str = "bind9.keelson.dev/owner-id";
const LONGEST_OWNER: usize = 200;

/// Whose records a DNSZone takes for its own, and where.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Ownership {
    address: Option<String>,
    zone: DnsName,
    owner: String,
}

impl Ownership {
    pub fn of(object: &DNSZone) -> Option<Self> {
        Some(Self {
            address: host_and_port(&object.spec.server.as_ref()?.address).ok(),
            zone: name_of(object).ok()?,
            owner: owner_id(object),
        })
    }
}

#[derive(Default)]
pub(super) struct State {
    /// Lets the records be removed when the Secret is deleted first, as with a whole namespace.
    last_key: Option<TsigKey>,
}

impl Visit<'_> {
    pub(super) async fn alone(&mut self, key: &Key) -> Next {
        let Some(object) = self
            .world
            .zones
            .get(key)
            .filter(|it| super::Site::of(it) == *self.site)
        else {
            return Next::Idle;
        };
        let (name, server) = match (name_of(&object), &object.spec.server) {
            (Ok(name), Some(server)) => (name, server),
            (name, _) => {
                let cause = name
                    .err()
                    .unwrap_or_else(|| invalid("spec", "set clusterRef or server"));
                let saved = self
                    .report_unserved(&object, Err(Failure::Stalled(cause)))
                    .await;
                return if saved { Next::Resync } else { Next::Backoff };
            }
        };
        let mut seen = self.observe(&object, &name);
        seen.fault = Tenancy::of(&object, &name).fault;
        let outcome = if pause_of(&*object).is_some() {
            Ok(Progress::Done)
        } else if object.metadata.deletion_timestamp.is_none() {
            self.serve_outside(&object, &name, server, &mut seen).await
        } else {
            match self.withdraw(&object, &name, server).await {
                Ok(()) => return Next::Idle,
                Err(failure) => Err(failure),
            }
        };
        self.report(&object, seen, outcome).await
    }

    async fn serve_outside(
        &mut self,
        object: &Arc<DNSZone>,
        name: &DnsName,
        server: &OutsideServer,
        seen: &mut Observation,
    ) -> Outcome {
        if let Some(older) = self.older_twin(object) {
            let message = format!(
                "the older DNSZone {older} has the same zone and owner id; remove the annotation {OWNER_ANNOTATION} from this one"
            );
            return Err(Failure::retry("Conflict", message));
        }
        let owner = [(OWNER_ANNOTATION.to_owned(), owner_id(object))].into();
        self.zones
            .finalizer
            .add_with(object, &owner)
            .await?
            .ok_or(Failure::Raced)?;
        let key = self.key(object, server).await?;
        self.write_outside(object, name, server, key, seen).await?;
        (seen.loaded, seen.reach) = (true, Reach::Everywhere);
        Ok(Progress::DoneFor(CHECK_EVERY))
    }

    async fn withdraw(
        &mut self,
        object: &DNSZone,
        name: &DnsName,
        server: &OutsideServer,
    ) -> Result<(), Failure> {
        let has_records = self.zones.finalizer.is_on(object) && self.older_twin(object).is_none();
        if has_records && server.deletion_policy == DeletionPolicy::Delete {
            let removed = async {
                let key = self.key(object, server).await;
                let key =
                    key.or_else(|failure| self.state.outside.last_key.clone().ok_or(failure))?;
                let mut nothing = Observation::default();
                self.write_outside(object, name, server, key, &mut nothing)
                    .await?;
                nothing
                    .fault
                    .map_or(Ok(()), |cause| Err(Failure::Retry { cause, after: None }))
            };
            if let Err(mut failure) = removed.await {
                if let Failure::Retry { cause, .. } | Failure::Stalled(cause) = &mut failure {
                    cause.message +=
                        ". To leave the records there, set spec.server.deletionPolicy to Retain";
                }
                return Err(failure);
            }
        }
        self.zones.finalizer.remove(object).await
    }

    /// A DNSZone that was copied with its annotations would take the original's records for its own strays.
    fn older_twin(&self, object: &DNSZone) -> Option<Key> {
        let mut twins = self.world.zones_by_ownership.get(&Ownership::of(object)?);
        by_age(&mut twins);
        twins
            .first()
            .map(|oldest| Key::of(&**oldest))
            .filter(|oldest| *oldest != Key::of(object))
    }

    async fn key(&mut self, object: &DNSZone, server: &OutsideServer) -> Result<TsigKey, Failure> {
        let source = Key::of(object).sibling(&server.secret_ref.name);
        let key = self.world.tsig_key(self.references, &source).await?;
        if !key.is_strong() {
            let message = format!(
                "Secret {}: the algorithm is too weak; make a key with hmac-sha256",
                source.name()
            );
            return Err(Failure::stalled("InvalidSecret", message));
        }
        Ok(self.state.outside.last_key.insert(key).clone())
    }

    async fn write_outside(
        &mut self,
        object: &DNSZone,
        name: &DnsName,
        server: &OutsideServer,
        key: TsigKey,
        seen: &mut Observation,
    ) -> Result<(), Failure> {
        let address = host_and_port(&server.address)
            .map_err(|it| Failure::Stalled(invalid("spec.server.address", it)))?;
        self.expire_memory(&address);
        let blame = |error: Error| {
            let hint = match error {
                Error::Refused(_) => {
                    "; check that it has the zone and lets this key transfer and update it"
                }
                _ => "",
            };
            let mut failure = error.at(&format!("the server {address}"));
            if let Failure::Retry { cause, .. } = &mut failure {
                cause.message += hint;
            }
            failure
        };
        let (dns, leadership) = (
            Dns::new(address.clone(), key),
            self.world.operator.leadership(),
        );
        let mut replica = Replica::new(name.into(), dns, &mut self.state.memory, leadership);
        let sharing = Sharing::Everything {
            owner: owner_id(object),
        };
        let goal = Goal {
            default_ttl: Apex::default_ttl(&object.spec),
            sharing: &sharing,
            apex: None,
            inner_zones: &[],
        };
        let converged = converge(&mut replica, &goal, &mut seen.enrolment.requests)
            .await
            .map_err(blame)?;
        seen.take(converged, &mut self.state.roster);
        if replica.changed || seen.serial.is_none() {
            seen.serial = Some(replica.read().await.map_err(blame)?.soa.serial);
        }
        Ok(())
    }
}

fn owner_id(object: &DNSZone) -> String {
    let set = object
        .annotations()
        .get(OWNER_ANNOTATION)
        .map(|id| id.trim());
    let id = set
        .filter(|id| !id.is_empty())
        .or(object.metadata.uid.as_deref())
        .unwrap_or_default();
    id[..id.floor_char_boundary(LONGEST_OWNER)].to_owned()
}
