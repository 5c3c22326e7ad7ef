//! From a zone's records to the specs that make the operator serve them.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    sync::Arc,
};

use anyhow::Context;
use dns_name::DnsName;
use operator_core::{Cause, Key};
use zone_data::{Location, Name, Rdata, Record, SetKey, Soa, Type, Zone};

use super::{Original, names};
use crate::{
    api::{DNSRecordSpec, DNSZone, DNSZoneSpec, LONGEST_TTL, RecordType, Reference, SoaSettings},
    migrate::{counted, findings::Findings, forecast::place_alone},
    plan::{Apex, Claim, Request},
};

/// As many as `spec.nameServers` takes.
const MOST_NAME_SERVERS: usize = 16;

pub struct Converted {
    pub zone: DNSZone,
    pub records: Vec<RecordObject>,
}

/// The parts of a DNSRecord that are not the same throughout the zone.
pub struct RecordObject {
    pub key: Key,
    pub name: String,
    pub type_: Type,
    pub ttl: u32,
    pub values: Vec<String>,
}

pub fn convert(
    mut original: Original,
    cluster: &Reference,
    findings: &mut Findings,
) -> anyhow::Result<Converted> {
    shorten_ttls(&mut original.records, findings);
    let apex = Name::from(&original.zone);
    let (soa_record, soa) = find_soa(&original, &apex)?;
    let mut converter = Converter::new(&original, &apex);
    let mut signing = BTreeMap::new();
    for record in &original.records {
        let Record {
            at, name, type_, ..
        } = record;
        if type_.is_made_by_signing() {
            signing.entry(*type_).or_insert((at, 0)).1 += 1;
        } else if *type_ == Type::SOA && *name == apex && record.data == soa_record.data {
            // A saved transfer has it twice.
        } else if let Err(fault) = converter.add(record, findings) {
            findings.problem(at, format!("{name} {type_}: {fault}"));
        }
    }
    for (type_, (first, count)) in signing {
        let records = counted(count, &format!("{type_} record"));
        let cure =
            "set spec.dnssec.enabled to sign with a new key, which needs a new DS at the parent";
        findings.problem(
            first,
            format!("{records}: DNSSEC is not carried over; {cure}"),
        );
    }
    let mut records = converter.keep_what_is_served(findings);

    let mut spec = DNSZoneSpec {
        zone_name: original.zone.to_string(),
        cluster_ref: Some(cluster.clone()),
        // The SOA record has no TTL of its own.
        ttl: Some(soa_record.ttl),
        soa: Some(soa_settings(&soa, &original.zone, &soa_record.at, findings)),
        ..DNSZoneSpec::default()
    };
    if let Some(position) = records.iter().position(|it| {
        let fits = it.ttl == soa_record.ttl && it.values.len() <= MOST_NAME_SERVERS;
        it.type_ == Type::NS && it.name == "@" && fits
    }) {
        spec.name_servers = records.remove(position).values;
    }
    let mut zone = DNSZone::new(&original.name, spec);
    zone.metadata.namespace = original.namespace.clone();
    Ok(Converted { zone, records })
}

/// The API server would refuse the whole manifest.
fn shorten_ttls(records: &mut [Record], findings: &mut Findings) {
    for record in records.iter_mut().filter(|it| it.ttl > LONGEST_TTL) {
        let ttl = std::mem::replace(&mut record.ttl, LONGEST_TTL);
        let (name, type_) = (&record.name, record.type_);
        let message = format!("the TTL {ttl} of {name} {type_}; a year, the most, takes its place");
        findings.problem(&record.at, message);
    }
}

fn find_soa<'a>(original: &'a Original, apex: &Name) -> anyhow::Result<(&'a Record, Soa)> {
    let mut all = original.records.iter().filter(|it| it.type_ == Type::SOA);
    let Some(record) = all.clone().find(|it| it.name == *apex) else {
        let fault = match all.next() {
            Some(Record { at, name, .. }) => at.fault(format!(
                "the SOA record is for {name}, but --zone says {apex}"
            )),
            None => original
                .at
                .fault("there is no SOA record, so the serial is unknown; add one"),
        };
        return Err(fault.into());
    };
    let data = record
        .data
        .as_ref()
        .map_err(|error| record.at.fault(error))?;
    let soa = Soa::read(data).with_context(|| record.at.fault("not a valid SOA record"))?;
    Ok((record, soa))
}

fn soa_settings(soa: &Soa, zone: &DnsName, at: &Location, findings: &mut Findings) -> SoaSettings {
    let served = |settings| {
        let spec = DNSZoneSpec {
            soa: Some(settings),
            ..DNSZoneSpec::default()
        };
        let apex = Apex::read(&spec, zone).ok()?;
        Some(apex.soa(&Zone::default(), soa.serial, None))
    };
    let mut kept = |title: &str, name: &Name, text: String, comes_back: bool| {
        if !comes_back {
            findings.problem(
                at,
                format!("the SOA's {title} {name} is not valid; the default takes its place"),
            );
        }
        comes_back.then_some(text)
    };
    let (primary, email) = (soa.primary.to_string(), email(&soa.mailbox));
    let with_primary = served(SoaSettings {
        primary: Some(primary.clone()),
        ..SoaSettings::default()
    });
    let with_email = served(SoaSettings {
        email: Some(email.clone()),
        ..SoaSettings::default()
    });
    SoaSettings {
        primary: kept(
            "primary",
            &soa.primary,
            primary,
            with_primary.is_some_and(|it| it.primary == soa.primary),
        ),
        email: kept(
            "contact",
            &soa.mailbox,
            email,
            with_email.is_some_and(|it| it.mailbox == soa.mailbox),
        ),
        serial_above: Some(soa.serial.0),
        refresh: Some(soa.refresh),
        retry: Some(soa.retry),
        expire: Some(soa.expire),
        negative_ttl: Some(soa.negative_ttl),
    }
}

fn email(mailbox: &Name) -> String {
    let domain = mailbox.parent().filter(|domain| *domain != Name::root());
    match mailbox.labels().next().zip(domain) {
        Some((user, domain)) => {
            let address = format!("{}@{domain}", String::from_utf8_lossy(user));
            address.trim_end_matches('.').to_owned()
        }
        None => mailbox.to_string(),
    }
}

/// Asks for each value by itself, so that a bad one is named by its line and spares its set.
struct Converter<'a> {
    original: &'a Original,
    apex: &'a Name,
    objects: Vec<RecordObject>,
    object_of: HashMap<SetKey, usize>,
    /// The values after each set's first, so that a line repeated many times is placed twice at most.
    later_values: HashSet<(usize, Rdata)>,
    requests: Vec<Request>,
    /// For each request: its record, its object's position, and its text.
    values: Vec<(&'a Record, usize, String)>,
}

impl<'a> Converter<'a> {
    fn new(original: &'a Original, apex: &'a Name) -> Self {
        let count = original.records.len();
        Self {
            original,
            apex,
            objects: Vec::with_capacity(count),
            object_of: HashMap::with_capacity(count),
            later_values: HashSet::new(),
            requests: Vec::with_capacity(count),
            values: Vec::with_capacity(count),
        }
    }

    fn add(&mut self, record: &'a Record, findings: &mut Findings) -> Result<(), String> {
        let Record {
            at,
            name,
            type_,
            ttl,
            ..
        } = record;
        let (mut spec, claim) = self.spec_for(record)?;
        let known_sets = self.objects.len();
        let position = self.object_of.entry((name.clone(), *type_));
        let position = *position.or_insert_with(|| {
            let namespace = self.original.namespace.as_deref().unwrap_or("default");
            self.objects.push(RecordObject {
                key: Key::new(
                    namespace,
                    &names::of_record(&self.original.name, name, *type_),
                ),
                name: spec.name,
                type_: *type_,
                ttl: *ttl,
                values: Vec::new(),
            });
            self.objects.len() - 1
        });
        let object = &mut self.objects[position];
        if std::mem::replace(&mut object.ttl, *ttl) != *ttl {
            findings.note(
                at,
                format!("{name} {type_} had another TTL before; the whole set gets {ttl}"),
            );
        }
        if position < known_sets
            && !self
                .later_values
                .insert((position, claim.values[0].clone()))
        {
            return Ok(());
        }
        self.requests.push(Request {
            from: object.key.clone(),
            wanted: Some(Arc::new(claim)),
            last_good: None,
        });
        self.values
            .push((record, position, spec.values.swap_remove(0)));
        Ok(())
    }

    /// A spec that the operator reads as exactly this record.
    fn spec_for(&self, record: &Record) -> Result<(DNSRecordSpec, Claim), String> {
        let (zone, type_) = (&self.original.zone, record.type_);
        if !record.name.is_within(self.apex) {
            return Err(format!(
                "the name is outside {zone}, so BIND ignores it too"
            ));
        } else if type_ == Type::SOA {
            return Err("a zone has one SOA record, at its own name".to_owned());
        } else if !RecordType::SUPPORTED.contains(&type_) {
            return Err("a DNSRecord cannot have this type".to_owned());
        }
        let data = record.data.as_ref().map_err(ToString::to_string)?;
        let spec = DNSRecordSpec {
            zone_ref: Reference::default(),
            name: relative(&record.name, zone),
            type_: RecordType(type_),
            ttl: None,
            values: vec![value_text(type_, data)],
        };
        if spec.name.contains('\\') {
            return Err(
                "a DNSRecord's name holds only letters, digits, '-', '_' and '/'".to_owned(),
            );
        }
        let claim = Claim::from_spec(&spec, zone).map_err(without_field)?;
        // A transfer keeps the letter case of some targets, which text does not.
        if claim.name != record.name || !claim.values[0].wire().eq_ignore_ascii_case(data.wire()) {
            return Err("a DNSRecord cannot spell this record".to_owned());
        }
        Ok((spec, claim))
    }

    fn keep_what_is_served(mut self, findings: &mut Findings) -> Vec<RecordObject> {
        let placement = place_alone(self.apex, 0, &[], &self.requests);
        for (verdict, (record, position, text)) in placement.verdicts.iter().zip(self.values) {
            let values = &mut self.objects[position].values;
            let Record {
                at, name, type_, ..
            } = record;
            match (&verdict.served, &verdict.problem) {
                _ if values.contains(&text) => continue,
                (None, Some(cause)) => {
                    findings.problem(at, format!("{name} {type_}: {}", cause.message))
                }
                (Some(_), Some(cause)) => {
                    findings.note(at, format!("{name} {type_} is kept, but {}", cause.message))
                }
                (_, None) => {}
            }
            values.extend(verdict.served.is_some().then_some(text));
        }
        self.objects.retain(|object| !object.values.is_empty());
        self.objects
    }
}

/// Short, unless that would be read as a full name.
fn relative(name: &Name, zone: &DnsName) -> String {
    let mut text = name.to_string();
    let in_zone = |text: &str| {
        let prefix = text.strip_suffix(zone.as_str())?;
        (prefix.is_empty() || prefix.ends_with('.')).then_some(prefix.len())
    };
    match in_zone(&text[..text.len() - 1]) {
        Some(0) => "@".clone_into(&mut text),
        Some(length) if in_zone(&text[..length - 1]).is_none() => text.truncate(length - 1),
        _ => {}
    }
    text
}

/// A TXT record of one plain string is written as that string.
fn value_text(type_: Type, data: &Rdata) -> String {
    let text = data.to_text(type_);
    let inner = text.strip_prefix('"').and_then(|it| it.strip_suffix('"'));
    match inner.filter(|it| !it.contains(['"', '\\'])) {
        Some(plain) if type_ == Type::TXT => plain.to_owned(),
        _ => text,
    }
}

/// The user has not seen the manifest whose field the cause names.
fn without_field(cause: Cause) -> String {
    let parts = cause.message.split_once(": ");
    parts
        .map_or(cause.message.as_str(), |(_, fault)| fault)
        .to_owned()
}
