//! The resources of `db.keelson.dev/v1alpha1`.

mod azure;
mod database;
mod firewall_rule;
mod identity;
mod in_cluster;
mod server;
mod user;

pub use azure::*;
pub use database::*;
pub use firewall_rule::*;
pub use identity::Identity;
pub use in_cluster::*;
use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::{
    CustomResourceDefinition, ValidationRule,
};
use operator_core::{Key, LocalRef, Reported, Summary, crd, has_summary};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
pub use server::*;
pub use user::*;

/// What deleting the resource does to the data.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
pub enum DeletionPolicy {
    #[default]
    Retain,
    Delete,
}

/// What the operator last observed.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct OwnerStatus {
    #[serde(flatten)]
    pub summary: Summary,
    /// The last generation at which this resource owned its namesake on the server.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub owned_generation: Option<i64>,
}

has_summary!(OwnerStatus, MySQLServerStatus, MySQLFirewallRuleStatus);

/// A resource that lives on a [`MySQLServer`].
pub trait Dependent: Reported {
    fn server_ref(&self) -> &LocalRef;

    fn server_key(&self) -> Key {
        Key::of(self).sibling(&self.server_ref().name)
    }

    /// Whether it has ever owned its namesake on the server.
    fn has_owned(&self) -> bool
    where
        Self: Reported<Status = OwnerStatus>,
    {
        (self.status()).is_some_and(|it| it.owned_generation.is_some())
    }
}

/// A server's setting, which YAML lets people write as text, a number or a boolean.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(transparent)]
pub struct Setting(serde_json::Value);

impl Setting {
    /// YAML reads a bare `ON` or `OFF` as a boolean, so booleans are spelled that way again.
    pub fn text(&self) -> String {
        match &self.0 {
            serde_json::Value::String(text) => text.clone(),
            serde_json::Value::Bool(true) => "ON".to_owned(),
            serde_json::Value::Bool(false) => "OFF".to_owned(),
            other => other.to_string(),
        }
    }
}

impl JsonSchema for Setting {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> std::borrow::Cow<'static, str> {
        "Setting".into()
    }

    fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
        schemars::json_schema!({"x-kubernetes-preserve-unknown-fields": true})
    }
}

/// Servers read a setting's name in any letter case, with `-` or `_`.
pub fn setting_name(name: &str) -> String {
    let name = name.trim().trim_start_matches('-');
    name.to_ascii_lowercase().replace('-', "_")
}

/// Whether a result of [`setting_name`] is safe in a URL and on a command line.
pub fn is_setting_name(name: &str) -> bool {
    let plain = |character: char| character.is_ascii_alphanumeric() || "_.".contains(character);
    name.starts_with(|first: char| first.is_ascii_alphabetic()) && name.chars().all(plain)
}

pub fn definitions() -> anyhow::Result<Vec<CustomResourceDefinition>> {
    let fits_a_secret = (
        "size(self.metadata.name) <= 240",
        "the name has at most 240 characters, since a Secret is named after it",
    );
    let fits_a_service = (
        "!has(self.spec.inCluster) || self.metadata.name.matches('^[a-z]([-a-z0-9]{0,42}[a-z0-9])?$')",
        "an in-cluster server's name becomes a Service's: at most 44 letters, digits and hyphens, \
         the first a letter",
    );
    let names_a_database = (
        "has(self.spec.name) || size(self.metadata.name) <= 64",
        "a database's name has at most 64 characters; set spec.name",
    );
    let names_a_user = (
        "has(self.spec.name) || size(self.metadata.name) <= 80",
        "a user's name has at most 80 characters; set spec.name",
    );
    let names_a_rule = (
        "size(self.metadata.name) <= 72",
        "the name has at most 72 characters, since the rule in Azure is named after it",
    );
    Ok(vec![
        with_rules(
            crd::definition::<MySQLServer>()?,
            &[fits_a_secret, fits_a_service],
        ),
        with_rules(crd::definition::<MySQLDatabase>()?, &[names_a_database]),
        with_rules(
            crd::definition::<MySQLUser>()?,
            &[fits_a_secret, names_a_user],
        ),
        with_rules(crd::definition::<MySQLFirewallRule>()?, &[names_a_rule]),
    ])
}

/// Only rules at the root can see `metadata.name`.
fn with_rules(
    mut definition: CustomResourceDefinition,
    rules: &[(&str, &str)],
) -> CustomResourceDefinition {
    let versions = definition.spec.versions.iter_mut();
    for schema in versions.filter_map(|it| it.schema.as_mut()?.open_api_v3_schema.as_mut()) {
        let rules = rules.iter().map(|(rule, message)| ValidationRule {
            rule: (*rule).to_owned(),
            message: Some((*message).to_owned()),
            ..ValidationRule::default()
        });
        schema.x_kubernetes_validations = Some(rules.collect());
    }
    definition
}
