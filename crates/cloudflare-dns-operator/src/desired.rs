//! Turns a spec into the records that it asks for. Pure: references have been read already.

use std::net::IpAddr;

use dns_name::DnsName;
use k8s_openapi::api::core::v1::Service;
use kube::ResourceExt;
use operator_core::Failure;

use crate::{
    api::{Adoption, Content, MOST_VALUES, RecordSpec},
    record::{AUTOMATIC_TTL, Marker, RecordType, Value, canonical_tags},
};

/// How much of the values `kubectl get` shows.
const LONGEST_SUMMARY: usize = 60;

/// A setting is `None` where the spec says nothing.
#[derive(Clone, Debug, PartialEq)]
pub struct Desired {
    pub name: DnsName,
    pub kind: RecordType,
    /// Sorted, distinct and never empty.
    pub values: Box<[Value]>,
    pub ttl: Option<u32>,
    pub proxied: Option<bool>,
    pub comment: Option<Box<str>>,
    pub tags: Option<Box<[String]>>,
    pub adoption: Adoption,
    pub adopt_from: Option<Box<str>>,
    pub shared: bool,
    pub retained: bool,
}

pub fn invalid(field: &str, fault: impl std::fmt::Display) -> Failure {
    Failure::stalled("InvalidSpec", format!("spec.{field} {fault}"))
}

impl Desired {
    /// `service` is the one that the content names, if it exists.
    pub fn new(
        spec: &RecordSpec,
        zone: &DnsName,
        service: Option<&Service>,
    ) -> Result<Self, Failure> {
        let name = zone.owner(&spec.name);
        let name = name.map_err(|error| invalid("name", error))?;
        let mut values = values(spec, zone, service)?;
        values.sort();
        values.dedup();
        let Some(kind) = values.first().map(Value::kind) else {
            return Err(invalid("content", "has no value; give it one"));
        };
        if values.len() > MOST_VALUES {
            let fault = format!("has more than {MOST_VALUES} values; use fewer");
            return Err(invalid("content", fault));
        }
        if kind == RecordType::Cname && values.len() > 1 {
            return Err(invalid("content", "has several values; a CNAME has one"));
        }
        let comment = spec.comment.as_deref();
        Ok(Self {
            name,
            kind,
            values: values.into(),
            ttl: spec.ttl.map(ttl).transpose()?,
            proxied: spec.proxied,
            comment: comment.map(|text| Marker::split(text).1.into()),
            tags: spec.tags.as_deref().map(canonical_tags),
            adoption: spec.adoption.unwrap_or_default(),
            adopt_from: spec.adopt_from.as_deref().map(Into::into),
            shared: spec.shared.unwrap_or_default(),
            retained: spec.retains(),
        })
    }

    /// The values on one short line.
    pub fn summary(&self) -> String {
        let values: Vec<_> = self.values.iter().map(Value::as_str).collect();
        let mut summary = values.join(", ");
        if summary.len() > LONGEST_SUMMARY {
            summary.truncate(summary.floor_char_boundary(LONGEST_SUMMARY - 3));
            summary.push_str("...");
        }
        summary
    }
}

fn ttl(seconds: i64) -> Result<u32, Failure> {
    match u32::try_from(seconds) {
        Ok(0) => Ok(AUTOMATIC_TTL),
        Ok(seconds) if nearest_ttl(seconds) == seconds => Ok(seconds),
        _ => Err(invalid(
            "ttl",
            "must be 1 (automatic) or from 60 to 86400; Enterprise zones allow 30",
        )),
    }
}

/// Only Enterprise zones go below 60 seconds, so that is what a shorter one is raised to.
pub fn nearest_ttl(seconds: u32) -> u32 {
    match seconds {
        AUTOMATIC_TTL | 30..=86400 => seconds,
        ..30 => 60,
        _ => 86400,
    }
}

fn values(
    spec: &RecordSpec,
    zone: &DnsName,
    service: Option<&Service>,
) -> Result<Vec<Value>, Failure> {
    let kind = spec.type_.unwrap_or(RecordType::A);
    let parse = |field: &str, typed: &str| {
        Value::parse(kind, typed, spec.priority, Some(zone)).map_err(|fault| invalid(field, fault))
    };
    match (&spec.content, &spec.data) {
        (Some(Content::Value(typed)), _) => Ok(vec![parse("content.value", typed)?]),
        (Some(Content::Values(typed)), _) => (typed.iter().enumerate())
            .map(|(index, typed)| parse(&format!("content.values[{index}]"), typed))
            .collect(),
        (Some(Content::Service(named)), _) => match service {
            Some(service) => service_values(service, spec.type_),
            None => Err(Failure::stalled(
                "ServiceNotFound",
                format!(
                    "the Service {} does not exist; create it, or correct spec.content.service",
                    named.name
                ),
            )),
        },
        (None, Some(data)) => {
            let value = Value::from_data(kind, data, spec.priority, Some(zone));
            let value = value.map_err(|fault| invalid("data", fault))?;
            match data.keys().find(|key| !Value::has_part(kind, key)) {
                Some(key) => Err(invalid("data", format!("has {key}, which {kind} has not"))),
                None => Ok(vec![value]),
            }
        }
        (None, None) => Ok(Vec::new()),
    }
}

fn service_values(service: &Service, kind: Option<RecordType>) -> Result<Vec<Value>, Failure> {
    use RecordType::{A, Aaaa, Cname};
    let kinds = match &kind {
        None => &[A, Cname, Aaaa][..],
        Some(kind @ (A | Aaaa | Cname)) => std::slice::from_ref(kind),
        Some(_) => return Err(invalid("type", "must be A, AAAA or CNAME with a Service")),
    };
    let offered = public_addresses(service);
    for &kind in kinds {
        let suits = |text: &&&String| text.parse::<IpAddr>().is_ok() != (kind == Cname);
        let parse = |text: &&String| Value::parse(kind, text, None, None).ok();
        let mut values: Vec<_> = offered.iter().filter(suits).filter_map(parse).collect();
        if kind == Cname {
            values.sort();
            values.truncate(1);
        }
        if !values.is_empty() {
            return Ok(values);
        }
    }
    let fault = match kind {
        Some(kind) if !offered.is_empty() => {
            format!("nothing that suits the type {kind}; change spec.type or leave it out")
        }
        _ => "no load balancer address or external IP; any record stays until it has".to_owned(),
    };
    let message = format!("the Service {} has {fault}", service.name_any());
    Err(Failure::stalled("NoAddress", message))
}

fn public_addresses(service: &Service) -> Vec<&String> {
    let Some(spec) = &service.spec else {
        return Vec::new();
    };
    let status = service.status.as_ref();
    let ingress = status.and_then(|status| status.load_balancer.as_ref()?.ingress.as_ref());
    match ingress {
        Some(ingress) if spec.type_.as_deref() == Some("LoadBalancer") && !ingress.is_empty() => {
            let both = ingress.iter().flat_map(|at| [&at.ip, &at.hostname]);
            both.flatten().collect()
        }
        _ => spec.external_ips.iter().flatten().collect(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value as Json, from_value, json};

    use super::*;

    fn desired(spec: Json, ingress: Json) -> Result<String, String> {
        let service = json!({
            "spec": {"type": "LoadBalancer"},
            "status": {"loadBalancer": {"ingress": ingress}},
        });
        let (spec, service) = (from_value(spec).unwrap(), from_value(service).unwrap());
        let desired = Desired::new(&spec, &"example.com".parse().unwrap(), Some(&service));
        let desired = desired.map_err(|failure| failure.to_string())?;
        Ok(format!("{} {}", desired.kind, desired.summary()))
    }

    #[test]
    fn a_service_gives_what_suits_the_type() {
        let of = |kind: Json, ingress: &Json| {
            let spec = json!({"name": "@", "type": kind, "content": {"service": {"name": "lb"}}});
            desired(spec, ingress.clone())
        };
        let both = json!([{"ip": "192.0.2.2"}, {"ip": "2001:db8::1"}, {"ip": "192.0.2.1"}]);
        let host = json!([{"hostname": "lb.example.net"}]);
        assert_eq!(of(Json::Null, &both).unwrap(), "A 192.0.2.1, 192.0.2.2");
        assert_eq!(of(json!("AAAA"), &both).unwrap(), "AAAA 2001:db8::1");
        assert_eq!(of(Json::Null, &host).unwrap(), "CNAME lb.example.net");
        assert!(of(json!("A"), &host).unwrap_err().contains("spec.type"));
        assert!(of(json!("CNAME"), &both).unwrap_err().contains("NoAddress"));
    }

    #[test]
    fn any_ttl_has_a_nearest_that_is_accepted() {
        for (asked, nearest) in [(1, 1), (2, 60), (30, 30), (86400, 86400), (86401, 86400)] {
            assert_eq!(ttl(nearest_ttl(asked).into()), Ok(nearest));
            assert_eq!(ttl(asked.into()).is_ok(), asked == nearest);
        }
    }

    #[test]
    fn a_fault_names_its_field() {
        let fault = |spec| desired(spec, Json::Null).unwrap_err();
        let values = json!({"name": "a", "content": {"values": ["192.0.2.1", "x"]}});
        assert!(fault(values).contains("spec.content.values[1]"));
        let ttl = json!({"name": "a", "ttl": -5, "content": {"value": "192.0.2.1"}});
        assert!(fault(ttl).contains("spec.ttl"));
        let data = json!({"flags": 0, "tag": "issue", "value": "ca", "valeu": "x"});
        assert!(fault(json!({"name": "a", "type": "CAA", "data": data})).contains("valeu"));
    }
}
