//! Reads a resource's references, and finds where its records belong and where they may still be.

use std::{collections::BTreeSet, sync::Arc, time::Duration};

use dns_name::DnsName;
use k8s_openapi::api::core::v1::Service;
use kube::ResourceExt;
use operator_core::{Cause, Failure, Key, Next, References, is_object_name, secret};
use secrecy::ExposeSecret;

use super::{Controller, Urgency};
use crate::{
    api::{CloudflareDNSRecord, Content, RecordSpec, Source, Text, ZONES_ANNOTATION, ZoneRef},
    cloudflare::{Account, Lookup, Zone, ZoneId, Zones},
    confinement,
    desired::{Desired, invalid},
    recheck_interval,
    record::RecordType,
    zone::Site,
};

/// Which state of a resource a route was made for.
#[derive(PartialEq)]
pub struct Stamp {
    uid: Option<String>,
    generation: Option<i64>,
    deleting: bool,
}

pub struct Route {
    pub stamp: Stamp,
    /// `None` while the resource is being deleted.
    pub target: Option<Result<(Site, Arc<Desired>), Failure>>,
    /// The other zones that may hold its records.
    pub former: Vec<(ZoneId, Result<Site, Failure>)>,
}

impl Stamp {
    pub fn of(object: &CloudflareDNSRecord) -> Self {
        Self {
            uid: object.uid(),
            generation: object.metadata.generation,
            deleting: object.metadata.deletion_timestamp.is_some(),
        }
    }
}

impl Route {
    pub fn zone(&self) -> Option<ZoneId> {
        match &self.target {
            Some(Ok((site, _))) => Some(site.zone.id.clone()),
            _ => self.former.first().map(|(id, _)| id.clone()),
        }
    }
}

/// The zones that may hold a resource's records. The original left only `status.zone_id`.
pub fn held_zones(object: &CloudflareDNSRecord) -> BTreeSet<&str> {
    let annotated = object.annotations().get(ZONES_ANNOTATION).into_iter();
    let reported = object.status.iter().map(|status| status.zone_id.as_str());
    let ids = annotated.flat_map(|list| list.split(',')).chain(reported);
    ids.map(str::trim).filter(|id| !id.is_empty()).collect()
}

enum Halt {
    /// The zones are being listed; the resource will be woken.
    Pending,
    Failed(Failure),
}

impl From<Failure> for Halt {
    fn from(failure: Failure) -> Self {
        Self::Failed(failure)
    }
}

fn settled<T>(result: Result<T, Halt>) -> Option<Result<T, Failure>> {
    match result {
        Ok(value) => Some(Ok(value)),
        Err(Halt::Failed(failure)) => Some(Err(failure)),
        Err(Halt::Pending) => None,
    }
}

impl Controller {
    pub(super) async fn route(self: Arc<Self>, key: Key) -> Next {
        let Some(object) = self.records.get(&key) else {
            self.keep_claims_in(&key, &[]);
            self.stop_checking(&key);
            self.entries.lock().remove(&key);
            return Next::Idle;
        };
        let router = Router {
            controller: &self,
            spec: &object.spec,
            references: References::new(self.routes.waker(key.clone())),
            key: &key,
        };
        let account = router.account().await;
        let route = router.route(&object, &account).await;
        let next = route
            .as_ref()
            .map_or(Next::Resync, |it| self.next_after(it));
        let mut entries = self.entries.lock();
        let entry = entries.entry(key.clone()).or_default();
        entry.references = Some(router.references);
        entry.named_account = account.ok();
        if let Some(route) = route {
            (entry.route, entry.blocker) = (Some(Arc::new(route)), None);
            drop(entries);
            self.enqueue(key, Urgency::Change);
        }
        next
    }

    fn next_after(&self, route: &Route) -> Next {
        let target = route.target.iter().filter_map(|it| it.as_ref().err());
        let former = route.former.iter().filter_map(|it| it.1.as_ref().err());
        match target.chain(former).next() {
            Some(Failure::Retry {
                after: Some(delay), ..
            }) => Next::After(*delay),
            Some(Failure::Retry { .. } | Failure::Raced) => Next::Backoff,
            // No watch tells of a new zone, or of a token's new permission.
            Some(Failure::Stalled(_)) => Next::Within(recheck_interval(self.resync)),
            // Another token may have to take over the removal.
            None if !route.former.is_empty() => Next::Within(recheck_interval(self.resync)),
            None => Next::Resync,
        }
    }
}

struct Router<'a> {
    controller: &'a Controller,
    key: &'a Key,
    spec: &'a RecordSpec,
    references: References,
}

impl Router<'_> {
    async fn route(
        &self,
        object: &CloudflareDNSRecord,
        account: &Result<Arc<Account>, Failure>,
    ) -> Option<Route> {
        let stamp = Stamp::of(object);
        let mut held = held_zones(object);
        let mut target = None;
        if !stamp.deleting {
            let placed = settled(self.target(account.clone(), &held).await)?;
            match &placed {
                Ok((site, _)) => drop(held.remove(&*site.zone.id)),
                Err(_) => held.clear(),
            }
            target = Some(placed);
        }
        let former = |id: &str| Some((id.into(), settled(self.former(id, account))?));
        Some(Route {
            former: held.into_iter().map(former).collect::<Option<_>>()?,
            stamp,
            target,
        })
    }

    async fn account(&self) -> Result<Arc<Account>, Failure> {
        let Some(named) = &self.spec.api_token_secret_ref else {
            let message =
                "the operator has no API token; give it one, or set spec.apiTokenSecretRef";
            let account = self.controller.own_account.clone();
            return account.ok_or_else(|| Failure::stalled("NoToken", message));
        };
        let (secrets, key) = (&self.controller.secrets, self.key.sibling(&named.name));
        let secret = self.references.read(secrets, &key).await?;
        let secret = secret.ok_or_else(|| missing("Secret", &named.name, &named.key))?;
        let account = self
            .controller
            .accounts
            .of(&secret::text(&secret, &named.key)?);
        account.map_err(|fault| {
            let message = format!("Secret {}: the key {} {fault}", named.name, named.key);
            Failure::stalled("InvalidSecret", message)
        })
    }

    async fn target(
        &self,
        account: Result<Arc<Account>, Failure>,
        held: &BTreeSet<&str>,
    ) -> Result<(Site, Arc<Desired>), Halt> {
        let account = account?;
        let zone = self.zone(&account, held).await?;
        let desired = Desired::new(self.spec, &zone.name, self.service()?.as_deref())?;
        // Cloudflare would silently append the zone to a full name from another zone.
        if let Ok(typed) = self.spec.name.parse::<DnsName>()
            && !typed.is_within(&zone.name)
            && let Some(other) = account.zones().around(&typed)
        {
            let (other, zone) = (&other.name, &zone.name);
            let fault = format!("is in the zone {other}, not {zone}; correct it or spec.zone");
            return Err(invalid("name", fault).into());
        }
        let (namespace, name) = (self.key.namespace(), &desired.name);
        if !confinement::allows(&self.controller.grants, namespace, name) {
            let message = format!(
                "the namespace {namespace} may not publish {name}; ask for it in the operator's allowedZones"
            );
            return Err(Failure::stalled("ZoneNotAllowed", message).into());
        }
        Ok((Site { zone, account }, Arc::new(desired)))
    }

    async fn zone(&self, account: &Arc<Account>, held: &BTreeSet<&str>) -> Result<Arc<Zone>, Halt> {
        let (field, text) = match &self.spec.zone {
            Some(ZoneRef::Name(text)) => ("zone.name", Some(text)),
            Some(ZoneRef::Id(text)) => ("zone.id", Some(text)),
            None => ("zone", None),
        };
        let Some((text, typed)) = text.zip(self.read(text).await?) else {
            let fault = |error| {
                invalid(
                    "name",
                    format!("must be in full without spec.zone: {error}"),
                )
            };
            let name: DnsName = self.spec.name.parse().map_err(fault)?;
            let sought = format!("that {name} ends in");
            let find = |zones: &Zones| infer_zone(zones, &name, self.spec.type_, held);
            return self.find(account, find, &sought);
        };
        // Anyone can point this at any key of a Secret, so what it holds is never repeated.
        let sought = match text {
            Text::From(source) if matches!(**source, Source::Secret(_)) => {
                format!("that matches the Secret in spec.{field}")
            }
            _ => format!("{:?} (spec.{field})", typed.trim()),
        };
        let find = |zones: &Zones| match self.spec.zone {
            Some(ZoneRef::Id(_)) => zones.with_id(&typed.trim().to_lowercase()),
            _ => zones.named(&typed.parse().ok()?),
        };
        self.find(account, find, &sought)
    }

    fn find(
        &self,
        account: &Arc<Account>,
        find: impl FnOnce(&Zones) -> Option<Arc<Zone>>,
        sought: &str,
    ) -> Result<Arc<Zone>, Halt> {
        let patience = recheck_interval(self.controller.resync) / 2;
        match account.find_zone(find, patience, self.references.waker()) {
            Lookup::Found(zone) => Ok(zone),
            Lookup::Pending => Err(Halt::Pending),
            Lookup::Missing => {
                let message =
                    format!("the token sees no zone {sought}; `list-zones` shows its zones");
                Err(Failure::stalled("ZoneNotFound", message).into())
            }
            Lookup::Failed(error, retry) => Err(Halt::Failed(match Failure::from(&error) {
                Failure::Retry { cause, .. } => Failure::Retry {
                    cause,
                    after: Some(retry + Duration::from_millis(10)),
                },
                stalled => stalled,
            })),
        }
    }

    /// `None` if there is no text to read, or an optional one is missing.
    async fn read(&self, text: Option<&Text>) -> Result<Option<String>, Failure> {
        let source = match text {
            None => return Ok(None),
            Some(Text::Value(text)) => return Ok(Some(text.clone())),
            Some(Text::From(source)) => &**source,
        };
        let (Source::ConfigMap(named) | Source::Secret(named)) = source;
        let (key, references) = (self.key.sibling(&named.name), &self.references);
        let (kind, found) = match source {
            // The original's schema lets any text through, and this one goes into a URL.
            _ if !is_object_name(&named.name) => ("object", None),
            Source::ConfigMap(_) => {
                let map = references.read(&self.controller.config_maps, &key).await?;
                let text = map.and_then(|map| map.data.as_ref()?.get(&named.key).cloned());
                ("ConfigMap", text)
            }
            Source::Secret(_) => {
                let secret = references.read(&self.controller.secrets, &key).await?;
                let secret =
                    secret.filter(|it| it.data.iter().any(|it| it.contains_key(&named.key)));
                let text = secret.map(|secret| secret::text(&secret, &named.key));
                let text = text.transpose()?;
                ("Secret", text.map(|text| text.expose_secret().to_owned()))
            }
        };
        match found {
            None if named.optional != Some(true) => Err(missing(kind, &named.name, &named.key)),
            found => Ok(found),
        }
    }

    fn service(&self) -> Result<Option<Arc<Service>>, Failure> {
        let Some(Content::Service(named)) = &self.spec.content else {
            return Ok(None);
        };
        let namespace = named.namespace.as_deref().filter(|name| !name.is_empty());
        let namespace = namespace.unwrap_or(self.key.namespace());
        let watched = &self.controller.watched_namespaces;
        if !watched.is_empty() && !watched.iter().any(|name| name == namespace) {
            let message =
                format!("the namespace {namespace} is not watched; add it to watchNamespaces");
            return Err(Failure::stalled("ServiceNotFound", message));
        }
        let key = Key::new(namespace, &named.name);
        Ok(self.references.get(&self.controller.services, &key))
    }

    /// Only our own records are removed from a former zone, so any token at hand may do it.
    fn former(&self, id: &str, named: &Result<Arc<Account>, Failure>) -> Result<Site, Halt> {
        let entries = self.controller.entries.lock();
        let last_used = entries
            .get(self.key)
            .and_then(|it| it.proven_account.clone());
        drop(entries);
        let mut at_hand = [
            named.clone().ok(),
            last_used,
            self.controller.own_account.clone(),
        ];
        // A revoked token still has its list of zones.
        at_hand.sort_by_key(|account| account.as_ref().is_some_and(|it| it.was_denied()));
        let mut failure = named.clone().err();
        for account in at_hand.into_iter().flatten() {
            let sought = format!("{id}, which may still hold this resource's records");
            match settled(self.find(&account, |zones| zones.with_id(id), &sought)) {
                None => return Err(Halt::Pending),
                Some(Ok(zone)) => return Ok(Site { zone, account }),
                Some(Err(error)) => drop(failure.get_or_insert(error)),
            }
        }
        Err(failure.unwrap_or(Failure::Raced).into())
    }
}

/// The longest zone that `name` ends in, unless going there would stop the records being served.
fn infer_zone(
    zones: &Zones,
    name: &DnsName,
    kind: Option<RecordType>,
    held: &BTreeSet<&str>,
) -> Option<Arc<Zone>> {
    let mut candidates: Vec<_> = zones.above(name).collect();
    // A delegation stands in the parent of the zone that it leads to.
    if matches!(kind, Some(RecordType::Ns | RecordType::Ds)) && candidates.len() > 1 {
        candidates.retain(|zone| zone.name != *name);
    }
    let is_held = |zone: &&Arc<Zone>| held.contains(&*zone.id);
    let is_placed = candidates.iter().any(|zone| is_held(&zone));
    let suits = |zone: &&Arc<Zone>| !is_placed || zone.is_active() || is_held(zone);
    candidates.iter().find(suits).cloned()
}

fn missing(kind: &str, name: &str, key: &str) -> Failure {
    let message = format!("this namespace has no {kind} {name} with the key {key}; create it");
    Failure::Stalled(Cause::new("ReferenceNotFound", message))
}
