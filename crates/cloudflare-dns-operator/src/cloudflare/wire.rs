//! The JSON that Cloudflare sends and expects. Only what the operator uses is read.

use std::sync::Arc;

use dns_name::DnsName;
use serde::{Deserialize, de::IntoDeserializer};
use serde_json::{Map, Value as Json, json};

use super::Refusal;
use crate::record::{Marker, Record, RecordId, RecordType, Remote, Value, canonical_tags};

/// The Free plan's limit for a batch. Larger ones would only make a refusal dearer to trace.
pub const MOST_OPERATIONS: usize = 200;

pub type ZoneId = Arc<str>;

#[derive(Deserialize)]
pub(super) struct Envelope<T> {
    #[serde(default)]
    pub success: bool,
    pub errors: Option<Vec<Message>>,
    pub result: Option<T>,
    pub result_info: Option<PageInfo>,
}

#[derive(Deserialize)]
pub(super) struct PageInfo {
    pub total_count: usize,
    pub total_pages: Option<usize>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Message {
    pub code: u32,
    pub message: String,
    pub source: Option<Source>,
    error_chain: Vec<Message>,
}

#[derive(Deserialize)]
pub(super) struct Source {
    pub pointer: Option<String>,
}

impl Message {
    pub fn flatten<'a>(&'a self, all: &mut Vec<&'a Self>) {
        all.push(self);
        self.error_chain.iter().for_each(|inner| inner.flatten(all));
    }
}

/// An item of a paged listing.
pub(super) trait Listed: serde::de::DeserializeOwned {
    fn id(&self) -> &Arc<str>;
}

#[derive(Clone, Debug, PartialEq)]
pub struct Zone {
    pub id: ZoneId,
    pub name: DnsName,
    pub status: String,
    /// Such as `free`.
    pub plan: String,
    pub name_servers: Vec<String>,
}

impl Zone {
    pub fn is_active(&self) -> bool {
        self.status == "active"
    }

    pub fn longest_comment(&self) -> usize {
        if self.plan == "free" { 100 } else { 500 }
    }
}

#[cfg(test)]
impl Zone {
    pub fn example(id: &str) -> Self {
        Self {
            id: id.into(),
            name: "example.com".parse().unwrap(),
            status: "active".into(),
            plan: "free".into(),
            name_servers: Vec::new(),
        }
    }
}

#[derive(Deserialize)]
pub(super) struct WireZone {
    id: ZoneId,
    name: String,
    status: Option<String>,
    plan: Option<Plan>,
    name_servers: Option<Vec<String>>,
}

#[derive(Deserialize)]
struct Plan {
    legacy_id: Option<String>,
}

impl Listed for WireZone {
    fn id(&self) -> &Arc<str> {
        &self.id
    }
}

impl WireZone {
    pub fn read(self) -> Option<Zone> {
        let plan = self.plan.and_then(|plan| plan.legacy_id);
        Some(Zone {
            id: self.id,
            name: self.name.parse().ok()?,
            status: self.status.unwrap_or_else(|| "active".to_owned()),
            plan: plan.unwrap_or_else(|| "free".to_owned()),
            name_servers: self.name_servers.unwrap_or_default(),
        })
    }
}

#[derive(Deserialize)]
pub(super) struct WireRecord {
    id: RecordId,
    name: String,
    r#type: String,
    content: Option<String>,
    priority: Option<f64>,
    data: Option<Map<String, Json>>,
    ttl: f64,
    proxied: Option<bool>,
    comment: Option<String>,
    tags: Option<Vec<String>>,
    meta: Option<Meta>,
    created_on: Option<String>,
    modified_on: Option<String>,
}

#[derive(Deserialize)]
struct Meta {
    read_only: Option<bool>,
}

impl Listed for WireRecord {
    fn id(&self) -> &Arc<str> {
        &self.id
    }
}

/// Describes a record whose name or type no resource can have, and so none can own.
pub struct Unsupported(pub String);

impl WireRecord {
    pub fn read(self) -> Result<Remote, Unsupported> {
        let kind: Result<_, serde::de::value::Error> =
            RecordType::deserialize(self.r#type.as_str().into_deserializer());
        let unsupported = |what| {
            let (name, kind) = (self.name.escape_debug(), self.r#type.escape_debug());
            Unsupported(format!(
                "{name} {kind} has a {what} that no resource can have"
            ))
        };
        let name = self.name.parse().map_err(|_| unsupported("name"))?;
        let kind = kind.map_err(|_| unsupported("type"))?;
        let (marker, comment) = Marker::split(&self.comment.unwrap_or_default());
        let content = self.content.unwrap_or_default();
        let priority = self.priority.map(|priority| priority as u16);
        Ok(Remote {
            id: self.id,
            record: Record {
                name,
                value: Value::from_api(kind, &content, priority, self.data.as_ref()),
                ttl: self.ttl as u32,
                proxied: self.proxied.unwrap_or_default(),
                marker,
                comment: comment.into(),
                tags: canonical_tags(&self.tags.unwrap_or_default()),
            },
            read_only: self.meta.is_some_and(|meta| meta.read_only == Some(true)),
            created: self.created_on.and_then(|time| time.parse().ok()),
            modified: self.modified_on.and_then(|time| time.parse().ok()),
        })
    }
}

#[derive(Deserialize)]
pub(super) struct BatchResult {
    pub patches: Option<Vec<WireRecord>>,
    pub posts: Option<Vec<WireRecord>>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Patch {
    pub old: Remote,
    pub new: Record,
}

impl Patch {
    /// Which fields differ, such as `proxied: true, marker`.
    fn changes(&self) -> String {
        let (old, new) = (&self.old.record, &self.new);
        let changes = [
            (old.name != new.name).then(|| "name".to_owned()),
            (old.value != new.value).then(|| "value".to_owned()),
            (old.proxied != new.proxied).then(|| format!("proxied: {}", new.proxied)),
            (old.ttl != new.ttl).then(|| format!("ttl: {}", new.ttl)),
            (old.tags != new.tags).then(|| "tags".to_owned()),
            (old.comment != new.comment).then(|| "comment".to_owned()),
            (old.marker != new.marker).then(|| "marker".to_owned()),
        ];
        Vec::from_iter(changes.into_iter().flatten()).join(", ")
    }
}

/// Operations that Cloudflare applies in this order, all or none.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Batch {
    pub deletes: Vec<Remote>,
    pub patches: Vec<Patch>,
    pub posts: Vec<Record>,
}

impl Batch {
    pub fn operations(&self) -> usize {
        self.deletes.len() + self.patches.len() + self.posts.len()
    }

    /// The records as they will be afterwards.
    pub fn written(&self) -> impl Iterator<Item = &Record> {
        let patched = self.patches.iter().map(|patch| &patch.new);
        patched.chain(&self.posts)
    }

    /// One line for each operation.
    pub fn describe(&self) -> impl Iterator<Item = String> {
        let deletes = (self.deletes.iter()).map(|old| format!("delete {}", old.record));
        let update = |patch: &Patch| format!("update {} ({})", patch.new, patch.changes());
        let patches = self.patches.iter().map(update);
        let posts = self.posts.iter().map(|new| format!("create {new}"));
        deletes.chain(patches).chain(posts)
    }

    /// Which of `parts`, sent as one, a refusal points at.
    pub fn blamed(parts: &[&Self], refusal: &Refusal) -> Option<usize> {
        let mut path = refusal.pointer.as_ref()?.split('/').skip(1);
        let (list, index) = (path.next()?, path.next()?.parse().ok()?);
        let length = |part: &Self| match list {
            "deletes" => part.deletes.len(),
            "patches" => part.patches.len(),
            "posts" => part.posts.len(),
            _ => 0,
        };
        let parts = parts.iter().enumerate();
        (parts.flat_map(|(number, part)| std::iter::repeat_n(number, length(part)))).nth(index)
    }

    pub(super) fn body(parts: &[&Self]) -> Json {
        let (mut deletes, mut patches, mut posts) = (Vec::new(), Vec::new(), Vec::new());
        for part in parts {
            deletes.extend(part.deletes.iter().map(|old| json!({"id": old.id})));
            patches.extend(part.patches.iter().map(|it| fields(&it.new, Some(&it.old))));
            posts.extend(part.posts.iter().map(|new| fields(new, None)));
        }
        let lists = [("deletes", deletes), ("patches", patches), ("posts", posts)];
        let lists = lists.into_iter().filter(|(_, list)| !list.is_empty());
        lists.collect()
    }
}

/// A patch leaves out an unchanged comment, so that it cannot undo a takeover that we have not seen.
fn fields(new: &Record, old: Option<&Remote>) -> Json {
    let was = old.map(|old| &old.record);
    let mut fields = match was {
        Some(was) if was.value == new.value => json!({}),
        _ => new.value.to_api(),
    };
    if let Some(old) = old {
        fields["id"] = json!(old.id);
    }
    fields["name"] = json!(new.name.as_str());
    fields["type"] = json!(new.value.kind());
    fields["ttl"] = json!(new.ttl);
    if new.value.kind().is_proxiable() {
        fields["proxied"] = json!(new.proxied);
    }
    if was.is_none_or(|was| !was.has_comment_of(new)) {
        let marker = new.marker.as_ref().map(Marker::to_string);
        fields["comment"] = json!(format!("{} {}", marker.unwrap_or_default(), new.comment).trim());
    }
    if was.map_or(!new.tags.is_empty(), |was| was.tags != new.tags) {
        fields["tags"] = json!(new.tags);
    }
    fields
}
