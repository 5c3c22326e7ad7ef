//! DNSRecords for Services, Ingresses and routes.

use hostname_discovery::{Args, Discovery, Publisher, Record, RecordKind, Refusal, Request};
use operator_core::{Cause, Children, Operator};
use zone_data::Type;

use super::{
    directory::{Applicant, Directory, Homeless},
    record_in,
};
use crate::api::{DNSRecord, LONGEST_TTL};

// A child that the API server refuses would stop following its address.
const _: () = assert!(hostname_discovery::LONGEST_TTL <= LONGEST_TTL);

pub fn setup(
    operator: &Operator,
    args: &Args,
    directory: &Directory,
    children: &Children<DNSRecord>,
) {
    let discovery = Discovery::setup(operator, args, children, directory.clone());
    directory.on_change(move |zone, _| discovery.revisit(zone));
}

impl Publisher for Directory {
    type Child = DNSRecord;

    const ALLOWS_TWINS: bool = true;

    fn child(&self, request: &Request) -> Result<DNSRecord, Refusal> {
        let (record, namespace) = (request.record, request.namespace);
        let Record { name, ttl, .. } = record;
        let type_ = match record.kind {
            RecordKind::A => Type::A,
            RecordKind::Aaaa => Type::AAAA,
            RecordKind::Cname => Type::CNAME,
        };
        match self.choose(&Applicant {
            namespace,
            name,
            type_,
            near: None,
        }) {
            Ok(zone) => Ok(record_in(
                &zone,
                name.as_str(),
                type_,
                *ttl,
                record.values.clone(),
            )),
            Err(Homeless::NotAllowed(cause)) => Err(Refusal::Denied(cause)),
            Err(Homeless::NoZone) => {
                let message = format!("no DNSZone holds {name}; create one or correct the name");
                Err(Refusal::Elsewhere(Cause::new("ZoneNotFound", message)))
            }
        }
    }

    fn record(child: &DNSRecord) -> Option<Record> {
        let kind = match child.spec.type_.0 {
            Type::A => RecordKind::A,
            Type::AAAA => RecordKind::Aaaa,
            Type::CNAME => RecordKind::Cname,
            _ => return None,
        };
        Some(Record {
            name: child.spec.name.parse().ok()?,
            kind,
            values: child.spec.values.clone(),
            ttl: child.spec.ttl,
        })
    }
}
