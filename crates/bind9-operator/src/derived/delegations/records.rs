//! The records that a child zone needs in its parent: NS, glue and DS.

use std::{collections::BTreeMap, sync::Arc};

use dns_name::DnsName;
use hostname_discovery::{child_name, source_of};
use operator_core::{Cause, Key, References, Reported};
use zone_data::Type;

use super::{Delegations, is_signed};
use crate::{
    api::{DNSRecord, DNSZone, parse_key},
    derived::{
        directory::{Applicant, Homeless, is_refused},
        record_in,
    },
};

/// What one pass knows of the child zone.
pub(super) struct Delegation<'a> {
    pub zone: &'a DNSZone,
    pub name: &'a DnsName,
    pub servers: &'a [String],
    pub inner_servers: &'a [String],
    /// The records that it has in the parent now.
    pub children: &'a [Arc<DNSRecord>],
    pub references: &'a References,
}

impl Delegation<'_> {
    fn published(&self, type_: Type) -> Option<&DNSRecord> {
        let mut children = self.children.iter().map(Arc::as_ref);
        children.find(|it| it.spec.type_.0 == type_)
    }

    /// Why the DS records would not describe every server that the parent sends resolvers to.
    /// `in_parent` are the NS records that the parent serves for the child.
    fn mismatch(&self, in_parent: &[Arc<DNSRecord>]) -> Option<Cause> {
        let own = self.published(Type::NS).and_then(Reported::summary);
        let mut others = in_parent
            .iter()
            .filter(|it| source_of::<DNSZone>(&***it) != Some(Key::of(self.zone)));
        let stranger = others.find_map(|record| {
            let mut servers = record.served()?.values.iter();
            Some((
                Key::of(&**record),
                servers.find(|it| !self.servers.contains(it))?,
            ))
        });
        let fault = match (stranger, own.and_then(|it| it.ready())) {
            (Some((record, server)), _) => format!(
                "DNSRecord {record} delegates it to {server}, which is not one of its name \
                 servers; correct that record, or add the server to spec.nameServers"
            ),
            (None, Some(ready)) if ready.reason == "Conflict" => "the parent has other records at \
                that name; remove them or, if they delegate to this zone's servers, write the DS \
                record yourself"
                .to_owned(),
            _ => return None,
        };
        let message = format!("the DS records of {} are not published: {fault}", self.name);
        Some(Cause::new("DelegationMismatch", message))
    }
}

impl Delegations {
    pub(super) fn wanted(
        &self,
        delegation: &Delegation,
        warnings: &mut Vec<Cause>,
    ) -> Vec<DNSRecord> {
        let Delegation {
            zone,
            name,
            references,
            ..
        } = *delegation;
        let applicant = Applicant {
            namespace: zone.metadata.namespace.as_deref().unwrap_or_default(),
            name,
            type_: Type::DS,
            near: zone.cluster(),
        };
        let parent = match self.directory.choose(&applicant) {
            Ok(parent) if !is_refused(zone) => parent,
            Err(Homeless::NotAllowed(cause)) if is_signed(zone) => {
                warnings.push(cause);
                return Vec::new();
            }
            _ => return Vec::new(),
        };
        let record = |name: &str, type_: Type, values: &[String]| {
            let mut record = record_in(&parent, name, type_, None, values.to_vec());
            record.metadata.name = Some(child_name(zone, &format!("{name}/{type_}")));
            record
        };
        let in_parent =
            references.find(&self.name_servers, &(Key::of(&*parent), format!("{name}.")));
        let published_ds = delegation.published(Type::DS);

        let reported = zone.status.as_ref().map(|it| &it.ds_records);
        // A status that was lost, as in a restore from backup, says nothing about the key.
        let mut digests = (reported.filter(|it| !it.is_empty()))
            .or(published_ds.map(|it| &it.spec.values))
            .filter(|_| is_signed(zone));
        let obstacle =
            (self.namesake(delegation, &parent)).or_else(|| delegation.mismatch(&in_parent));
        if let Some(cause) = obstacle
            && digests.take().is_some()
        {
            warnings.push(cause);
        }

        let mut wanted = Vec::new();
        // The delegation outlasts the DS records: without it a signed parent would prove that the
        // zone does not exist, and validating resolvers would refuse all of it.
        let is_written = in_parent
            .iter()
            .any(|it| source_of::<DNSZone>(&**it).is_none());
        let delegates =
            !is_written && (digests.is_some() || delegation.published(Type::NS).is_some());
        if delegates {
            wanted.push(record(name.as_str(), Type::NS, delegation.servers));
        }
        // After the NS records, without which it would be reported as misplaced. NS records that
        // were written later may rely on it too.
        if delegates
            || delegation
                .children
                .iter()
                .any(|it| it.spec.type_.0.is_address())
        {
            let glue = self.addresses(zone, delegation.inner_servers).into_iter();
            wanted.extend(glue.map(|((server, type_), values)| record(&server, type_, &values)));
        }
        // Only once the parent serves our NS records is it known that it has no others.
        let is_there = |ds: &DNSRecord| ds.spec.zone_ref.resolve(ds) == Key::of(&*parent);
        if !in_parent.is_empty() || published_ds.is_some_and(is_there) {
            wanted.extend(digests.map(|values| record(name.as_str(), Type::DS, values)));
        }
        wanted
    }

    fn namesake(
        &self,
        Delegation { zone, name, .. }: &Delegation,
        parent: &DNSZone,
    ) -> Option<Cause> {
        let other = self.directory.served_beside(parent, name)?;
        let message = format!(
            "the parent zone's servers answer for {name} from DNSZone {other}, so this zone's DS \
             records are not published; they will be once that one is deleted"
        );
        (other != Key::of(*zone)).then(|| Cause::new("Conflict", message))
    }

    /// Goes through the zone's records, which is cheaper than an index of all for the sake of a few.
    pub(super) fn addresses(
        &self,
        zone: &DNSZone,
        servers: &[String],
    ) -> BTreeMap<(String, Type), Vec<String>> {
        let mut glue = BTreeMap::<_, Vec<_>>::new();
        if servers.is_empty() {
            return glue;
        }
        let zone = Key::of(zone);
        let records = self.records_by_zone.get(&zone);
        for served in records.iter().filter_map(|it| it.served()) {
            if served.type_.0.is_address()
                && servers.contains(&served.name)
                && parse_key(&served.zone) == zone
            {
                let values = glue.entry((served.name.clone(), served.type_.0));
                values.or_default().extend(served.values.iter().cloned());
            }
        }
        glue
    }
}
