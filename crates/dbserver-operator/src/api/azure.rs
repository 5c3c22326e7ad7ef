use std::collections::{BTreeMap, BTreeSet};

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use operator_core::LocalRef;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Setting;

const GUID: &str = "^[0-9A-Fa-f]{8}(-[0-9A-Fa-f]{4}){3}-[0-9A-Fa-f]{12}$";
const RESOURCE_ID: &str = r"^/[Ss]ubscriptions/\S+$";

/// An Azure Database for MySQL Flexible Server. Settings that are left out stay as Azure has them.
#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = [
    {"rule": "self.subscriptionId == oldSelf.subscriptionId", "message": "subscriptionId is immutable"},
    {"rule": "self.resourceGroup == oldSelf.resourceGroup", "message": "resourceGroup is immutable"},
    {"rule": "self.location == oldSelf.location", "message": "location is immutable"},
    {"rule": "has(self.name) ? has(oldSelf.name) && self.name == oldSelf.name : !has(oldSelf.name)", "message": "name is immutable"},
    {"rule": "has(self.network) ? has(oldSelf.network) && self.network == oldSelf.network : !has(oldSelf.network)", "message": "network is immutable"},
    {"rule": "has(self.restore) ? has(oldSelf.restore) && self.restore == oldSelf.restore : !has(oldSelf.restore)", "message": "restore is immutable"},
    {
        "rule": "has(self.geoRedundantBackup) ? has(oldSelf.geoRedundantBackup) && self.geoRedundantBackup == oldSelf.geoRedundantBackup : !has(oldSelf.geoRedundantBackup)",
        "message": "geoRedundantBackup is immutable",
    },
    {
        "rule": "!has(self.replicaOf) || (has(oldSelf.replicaOf) && self.replicaOf == oldSelf.replicaOf)",
        "message": "replicaOf is immutable, except that removing it promotes the replica",
    },
    {
        "rule": "!has(self.storageGB) || self.storageGB >= oldSelf.?storageGB.orValue(0)",
        "message": "storageGB cannot shrink",
    },
    {
        "rule": "!has(self.replicaOf) || !has(self.restore)",
        "message": "set at most one of replicaOf and restore",
    },
    {
        "rule": "!self.sku.lowerAscii().startsWith('standard_b') || (!has(self.replicaOf) && self.?highAvailability.orValue('Disabled') == 'Disabled')",
        "message": "a Burstable sku has neither high availability nor replicas",
    },
    {
        "rule": "self.?storageAutoGrow.orValue(true) || self.?highAvailability.orValue('Disabled') == 'Disabled'",
        "message": "highAvailability needs storageAutoGrow",
    },
    {
        "rule": "!has(self.tags) || !('keelson-owner' in self.tags)",
        "message": "the tag keelson-owner is the operator's own",
    },
]))]
pub struct Azure {
    /// The subscription. Immutable.
    #[schemars(length(max = 36), pattern(GUID))]
    pub subscription_id: String,
    /// An existing resource group. Immutable.
    #[schemars(length(max = 90), pattern(r"^[-\p{L}\p{N}_().]*[-\p{L}\p{N}_()]$"))]
    pub resource_group: String,
    /// The region, such as `westeurope`. Immutable.
    #[schemars(length(max = 64), pattern(r"^[A-Za-z][A-Za-z0-9 ]*$"))]
    pub location: String,
    /// The server's name, unique in all of Azure; the resource's name when left out. Immutable.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 63), pattern(r"^[a-z0-9][-a-z0-9]+[a-z0-9]$"))]
    pub name: Option<String>,
    /// The machine size, such as `Standard_B1ms` or `Standard_D2ds_v4`. Its series sets the tier:
    /// B is Burstable, D is GeneralPurpose and E is MemoryOptimized.
    #[schemars(length(max = 64), pattern(r"^[Ss]tandard_[BDEbde][0-9A-Za-z_]+$"))]
    pub sku: String,
    /// The least MySQL version, such as `"8.0.21"` or `"8.4"`; 8.4 for a new server when left out.
    /// Raising it upgrades the server in place.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 16), pattern(r"^[0-9]+\.[0-9]+(\.[0-9]+)?$"))]
    pub version: Option<String>,
    /// The least storage, in GB; 20 for a new server when left out. Azure may grow it further.
    #[serde(rename = "storageGB", skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 20, max = 32768))]
    pub storage_gb: Option<u32>,
    /// Whether Azure grows the storage as it fills.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub storage_auto_grow: Option<bool>,
    /// How many days back a restore can go.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 1, max = 35))]
    pub backup_retention_days: Option<u32>,
    /// Whether backups are copied to the paired region. Immutable.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub geo_redundant_backup: Option<bool>,
    /// Whether there is a standby, and where.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub high_availability: Option<HighAvailability>,
    /// The zone in which the server is created. A failover may move it, and it is left there.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 2), pattern("^[0-9]+$"))]
    pub availability_zone: Option<String>,
    /// Puts the server in a private subnet, with no public address. Immutable.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub network: Option<AzureNetwork>,
    /// Tags to set. Those that others add are left alone.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    #[schemars(extend("maxProperties" = 49))]
    pub tags: BTreeMap<String, String>,
    /// Server parameters, such as `max_connections: 500`. One that is removed from here returns
    /// to its default.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    #[schemars(extend("maxProperties" = 100))]
    pub parameters: BTreeMap<String, Setting>,
    /// A Microsoft Entra user or group that administers the server.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub entra_administrator: Option<EntraAdministrator>,
    /// Makes this a read replica of an Azure MySQLServer in this namespace.
    /// Removing it promotes the replica to a server of its own, for good.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub replica_of: Option<LocalRef>,
    /// Creates the server from another one's backups. Immutable.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub restore: Option<Restore>,
    /// Takes over a server of this name that exists already, and sets its administrator's password.
    /// The server's tag `keelson-owner` must name this namespace.
    #[serde(default)]
    pub adopt: bool,
}

impl Azure {
    pub fn server_name<'a>(&'a self, resource_name: &'a str) -> &'a str {
        self.name.as_deref().unwrap_or(resource_name)
    }

    pub fn resource_id(&self, resource_name: &str) -> String {
        let name = self.server_name(resource_name);
        resource_id(&self.subscription_id, &self.resource_group, name)
    }
}

pub(super) fn resource_id(subscription: &str, group: &str, server: &str) -> String {
    format!(
        "/subscriptions/{subscription}/resourceGroups/{group}/providers/Microsoft.DBforMySQL/flexibleServers/{server}"
    )
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
pub enum HighAvailability {
    Disabled,
    SameZone,
    ZoneRedundant,
}

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AzureNetwork {
    /// The resource ID of a subnet that is delegated to `Microsoft.DBforMySQL/flexibleServers`.
    #[schemars(length(max = 512), pattern(RESOURCE_ID))]
    pub subnet_id: String,
    /// The resource ID of the private DNS zone that holds the server's address.
    #[schemars(length(max = 512), pattern(RESOURCE_ID))]
    pub private_dns_zone_id: String,
}

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct EntraAdministrator {
    /// The name with which the user or group logs in.
    #[schemars(length(min = 1, max = 256))]
    pub login: String,
    /// The user's or group's object ID.
    #[schemars(pattern(GUID))]
    pub object_id: String,
    /// The Entra tenant.
    #[schemars(pattern(GUID))]
    pub tenant_id: String,
    /// The resource ID of a user-assigned identity with which the server may read the directory.
    #[schemars(length(max = 512), pattern(RESOURCE_ID))]
    pub identity_id: String,
}

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Restore {
    /// The Azure MySQLServer, in this namespace, whose backups are restored.
    pub source_ref: LocalRef,
    /// The moment to restore, such as `2027-01-31T08:00:00Z`.
    pub point_in_time: Time,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct AzureStatus {
    /// The server's resource ID, once it has been seen in Azure.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resource_id: Option<String>,
    /// When Azure created it, which tells it from a later server of the same name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub created_at: Option<String>,
    /// The last generation at which this resource owned the server.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub owned_generation: Option<i64>,
    /// Azure's word for the server's state, such as `Ready` or `Stopped`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub state: Option<String>,
    /// Set from just before the server is asked for until it has been seen.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub creation: Option<Creation>,
    /// What the operator has set, and so undoes when it leaves the spec.
    pub managed: Managed,
    /// Whether the password was sent again because the server refused it.
    pub password_resent: bool,
    /// Requests to Azure that have not settled yet.
    pub operations: Operations,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
pub struct Creation {
    /// When the server was asked for or, once that has succeeded, when it did.
    pub since: Time,
    /// Whether Azure has reported success.
    pub succeeded: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Managed {
    /// The names of tags.
    #[schemars(with = "Vec<String>")]
    pub tags: BTreeSet<String>,
    /// The names of server parameters.
    #[schemars(with = "Vec<String>")]
    pub parameters: BTreeSet<String>,
    /// Whether the Entra administrator is the operator's.
    pub entra_administrator: bool,
    /// Whether the server is a replica at this resource's request.
    pub replica: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Operations {
    /// The operation that Azure is working on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub running: Option<Running>,
    /// Requests that failed or have not shown their effect yet, by purpose.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub attempts: BTreeMap<String, Attempt>,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Running {
    /// What it is for, such as `create` or `password`.
    pub purpose: String,
    /// Where Azure reports its progress.
    pub poll_url: String,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Attempt {
    /// A digest of the request, less any password.
    pub request: String,
    /// How often it has been sent.
    pub count: u32,
    /// The earliest time to send it again.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub not_before: Option<Time>,
    /// Azure's code and message, if it failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}
