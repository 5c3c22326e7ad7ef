//! What the operator reports. `record_id`, `zone_id` and `pending` keep the original's spelling.

use operator_core::{ConditionType, Summary};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::RecordType;

pub const SYNCED: ConditionType = "Synced";

/// What is at Cloudflare.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default)]
pub struct RecordStatus {
    /// Cloudflare's id of the record; of the first, if there are several.
    pub record_id: String,
    /// Cloudflare's ids of the other records, if there are several.
    #[serde(rename = "otherRecordIds", skip_serializing_if = "Vec::is_empty")]
    pub other_record_ids: Vec<String>,
    /// Cloudflare's id of the zone.
    pub zone_id: String,
    /// True until the record is at Cloudflare and, if the DNS check is on, name servers answer with it.
    pub pending: bool,
    /// The record's full name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fqdn: Option<String>,
    /// The record's type.
    #[serde(rename = "type", skip_serializing_if = "Option::is_none")]
    pub type_: Option<RecordType>,
    /// The values, abridged if they are long.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub content: Option<String>,
    /// Whether traffic goes through Cloudflare.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub proxied: Option<bool>,
    /// When the records came to this name, by Cloudflare's clock. They give way to one that turns
    /// out to have been there before.
    #[serde(rename = "claimedAt", skip_serializing_if = "Option::is_none")]
    pub claimed_at: Option<String>,
    #[serde(flatten)]
    pub summary: Summary,
}

operator_core::has_summary!(RecordStatus);

impl RecordStatus {
    pub fn record_ids(&self) -> impl Iterator<Item = &str> {
        let ids = std::iter::once(&self.record_id).chain(&self.other_record_ids);
        ids.map(String::as_str).filter(|id| !id.is_empty())
    }

    pub fn set_record_ids(&mut self, ids: &[impl AsRef<str>]) {
        let mut ids = ids.iter().map(|id| id.as_ref().to_owned());
        self.record_id = ids.next().unwrap_or_default();
        self.other_record_ids = ids.collect();
    }
}
