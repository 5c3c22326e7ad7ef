//! DNS records in one canonical form, so that equal records compare equal however they were spelt.

mod fields;
mod marker;
mod text;
mod value;

use std::{fmt, sync::Arc};

use dns_name::DnsName;
use k8s_openapi::jiff::Timestamp;
pub use marker::{Flag, Marker, OwnerId, ResourceHash};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
pub use value::Value;

/// Cloudflare's TTL for "automatic".
pub const AUTOMATIC_TTL: u32 = 1;

pub type RecordId = Arc<str>;

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Deserialize, Serialize, JsonSchema,
)]
#[serde(rename_all = "UPPERCASE")]
pub enum RecordType {
    A,
    Aaaa,
    Caa,
    Cert,
    Cname,
    Dnskey,
    Ds,
    Https,
    Loc,
    Mx,
    Naptr,
    Ns,
    Openpgpkey,
    Ptr,
    Smimea,
    Spf,
    Srv,
    Sshfp,
    Svcb,
    Tlsa,
    Txt,
    Uri,
}

impl RecordType {
    pub fn is_proxiable(self) -> bool {
        matches!(self, Self::A | Self::Aaaa | Self::Cname)
    }

    /// Whether Cloudflare refuses the two types at one name, whatever their values.
    pub fn excludes(self, other: Self, at_apex: bool) -> bool {
        match (self, other) {
            (Self::Ns, other) | (other, Self::Ns) => {
                !at_apex && !matches!(other, Self::Ns | Self::Ds)
            }
            (Self::Cname, other) | (other, Self::Cname) => other.is_proxiable(),
            _ => false,
        }
    }
}

impl From<RecordType> for zone_data::Type {
    fn from(kind: RecordType) -> Self {
        let parsed = kind.to_string().parse();
        parsed.expect("zone-data knows each of Cloudflare's types")
    }
}

impl fmt::Display for RecordType {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(formatter)
    }
}

/// Everything about one record that the operator sets.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Record {
    pub name: DnsName,
    pub value: Value,
    pub ttl: u32,
    pub proxied: bool,
    pub marker: Option<Marker>,
    /// Without the marker.
    pub comment: Box<str>,
    /// As [`canonical_tags`] leaves them.
    pub tags: Box<[String]>,
}

/// A record as Cloudflare holds it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Remote {
    pub id: RecordId,
    pub record: Record,
    /// Managed by a Cloudflare product, such as Email Routing.
    pub read_only: bool,
    pub created: Option<Timestamp>,
    pub modified: Option<Timestamp>,
}

impl Record {
    /// Whether the two comments are the same at Cloudflare, where they include the marker.
    pub fn has_comment_of(&self, other: &Self) -> bool {
        self.marker == other.marker && self.comment == other.comment
    }
}

impl fmt::Display for Record {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let (name, value) = (&self.name, &self.value);
        write!(formatter, "{name} {} {value}", value.kind())
    }
}

/// Tags are a set, their names ignore case, and `name:` is `name`.
pub fn canonical_tags(tags: &[String]) -> Box<[String]> {
    let canonical = |tag: &String| {
        let (name, value) = tag.split_once(':').unwrap_or((tag, ""));
        match (name.trim().to_lowercase(), value.trim()) {
            (name, "") => name,
            (name, value) => format!("{name}:{value}"),
        }
    };
    let mut tags: Vec<_> = tags.iter().map(canonical).collect();
    tags.retain(|tag| !tag.is_empty());
    tags.sort();
    tags.dedup();
    tags.into()
}
