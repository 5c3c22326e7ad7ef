//! CloudflareDNSRecords for Services, Ingresses and routes.

use std::{sync::Arc, time::Duration};

use clap::{ArgAction, builder::BoolishValueParser};
use hostname_discovery::{Annotations, Discovery, Publisher, Record, RecordKind, Refusal, Request};
use operator_core::{Cause, Children, Failure, Operator};

use crate::{
    api::{Adoption, CloudflareDNSRecord, Content, RecordSpec, RecordType},
    cloudflare::{Account, Lookup},
    confinement::{self, Grant},
    desired::nearest_ttl,
};

const PROXIED: &str = "cloudflare-proxied";
const KINDS: [(RecordKind, RecordType); 3] = [
    (RecordKind::A, RecordType::A),
    (RecordKind::Aaaa, RecordType::Aaaa),
    (RecordKind::Cname, RecordType::Cname),
];

#[derive(clap::Args)]
pub struct DiscoveryArgs {
    #[command(flatten)]
    workloads: hostname_discovery::Args,

    /// Let discovered records take over identical ones that have no owner, such as external-dns's
    #[arg(
        long,
        env = "DISCOVER_ADOPTS",
        default_value_t = false,
        default_missing_value = "true"
    )]
    #[arg(num_args = 0..=1, action = ArgAction::Set, value_parser = BoolishValueParser::new())]
    discover_adopts: bool,
}

struct Records {
    account: Arc<Account>,
    grants: Vec<Grant>,
    adoption: Option<Adoption>,
    /// How old a listing of the zones may be, for a name that it lacks.
    patience: Duration,
}

pub fn set_up(
    operator: &Operator,
    args: &DiscoveryArgs,
    account: Option<Arc<Account>>,
    grants: &[Grant],
    children: &Children<CloudflareDNSRecord>,
) -> anyhow::Result<()> {
    if args.workloads.discover.is_empty() {
        return Ok(());
    }
    let Some(account) = account else {
        anyhow::bail!("--discover needs the operator's own token: set CLOUDFLARE_API_TOKEN");
    };
    let records = Records {
        account,
        grants: grants.to_vec(),
        adoption: args.discover_adopts.then_some(Adoption::IfIdentical),
        patience: operator.resync_interval() / 2,
    };
    Discovery::setup(operator, &args.workloads, children, records);
    Ok(())
}

impl Records {
    fn find_zone(&self, request: &Request) -> Result<(), Refusal> {
        let (name, wake) = (&request.record.name, request.wake.clone());
        match (self.account).find_zone(|zones| zones.around(name), self.patience, wake) {
            Lookup::Found(_) => Ok(()),
            Lookup::Missing => {
                let message =
                    format!("the token sees no zone for {name}; `list-zones` shows its zones");
                Err(Refusal::Elsewhere(Cause::new("ZoneNotFound", message)))
            }
            Lookup::Pending => Err(Refusal::Unsure(Failure::Raced)),
            Lookup::Failed(error, _) => Err(Refusal::Unsure(Failure::from(&error))),
        }
    }
}

impl Publisher for Records {
    type Child = CloudflareDNSRecord;

    const ALLOWS_TWINS: bool = false;

    fn child(&self, request: &Request) -> Result<CloudflareDNSRecord, Refusal> {
        let (Record { name, .. }, namespace) = (request.record, request.namespace);
        // A token that loses sight of a zone for a while must not cost the records in it.
        if !request.has_child {
            self.find_zone(request)?;
        }
        if !confinement::allows(&self.grants, namespace, name) {
            let message = format!(
                "the namespace {namespace} may not publish {name}; add it to the operator's allowedZones"
            );
            return Err(Refusal::Denied(Cause::new("NotAllowed", message)));
        }
        let type_ = KINDS.iter().find(|(kind, _)| *kind == request.record.kind);
        let spec = RecordSpec {
            name: name.to_string(),
            type_: type_.map(|(_, type_)| *type_),
            content: Some(Content::Values(request.record.values.clone())),
            ttl: request.record.ttl.map(nearest_ttl).map(i64::from),
            proxied: proxied(request.annotations).map_err(Refusal::Mistake)?,
            adoption: self.adoption,
            ..RecordSpec::default()
        };
        Ok(CloudflareDNSRecord::new("", spec))
    }

    fn record(child: &CloudflareDNSRecord) -> Option<Record> {
        let spec = &child.spec;
        let Some(Content::Values(values)) = &spec.content else {
            return None;
        };
        let (kind, _) = KINDS.iter().find(|(_, type_)| Some(*type_) == spec.type_)?;
        Some(Record {
            name: spec.name.parse().ok()?,
            kind: *kind,
            values: values.clone(),
            ttl: spec.ttl.and_then(|ttl| ttl.try_into().ok()),
        })
    }
}

/// A value that cannot be read publishes nothing: unproxied, the record would reveal the origin.
fn proxied(annotations: Annotations) -> Result<Option<bool>, Cause> {
    match annotations.get(PROXIED).map(str::to_lowercase).as_deref() {
        None => Ok(None),
        Some("true" | "t" | "1") => Ok(Some(true)),
        Some("false" | "f" | "0") => Ok(Some(false)),
        Some(other) => Err(Annotations::mistake(
            PROXIED,
            format_args!("{other:?} is not true or false"),
        )),
    }
}
