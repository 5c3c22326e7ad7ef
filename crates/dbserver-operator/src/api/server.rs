use kube::{CustomResource, ResourceExt};
use operator_core::{Failure, LocalRef, Summary};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sql_connection::TlsMode;

use super::{Azure, AzureStatus, DeletionPolicy, Identity, InCluster};

/// A MySQL or MariaDB server: in the cluster, on Azure, or one that exists already.
/// Its connection details are published in the Secret `mysqlserver-<name>`.
#[derive(CustomResource, Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[kube(group = "db.keelson.dev", version = "v1alpha1", kind = "MySQLServer")]
#[kube(namespaced, status = "MySQLServerStatus")]
#[kube(printcolumn = r#"{"name":"Provider","type":"string","jsonPath":".status.provider"}"#)]
#[kube(printcolumn = r#"{"name":"Version","type":"string","jsonPath":".status.version"}"#)]
#[kube(printcolumn = r#"{"name":"Host","type":"string","jsonPath":".status.host","priority":1}"#)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = [
    {
        "rule": "[has(self.inCluster), has(self.azure), has(self.external)].exists_one(set, set)",
        "message": "set exactly one of inCluster, azure and external",
    },
    {
        "rule": "has(self.inCluster) == has(oldSelf.inCluster) && has(self.azure) == has(oldSelf.azure)",
        "message": "the provider is immutable",
    },
    {
        "rule": "!has(self.external) || has(self.adminSecret)",
        "message": "an external server needs adminSecret, with the login of an existing account",
    },
    {
        "rule": "!has(self.external) || self.deletionPolicy == 'Retain'",
        "message": "an external server is never deleted; set deletionPolicy on its databases",
    },
    {
        "rule": "!has(self.azure) || !has(self.azure.replicaOf) || !has(self.adminSecret)",
        "message": "a replica has its source's login; leave out adminSecret",
    },
]))]
pub struct MySQLServerSpec {
    /// A Secret in this namespace with the administrator's `username` and `password`. Changing
    /// the password there changes it on the server. A login is generated when this is left out.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 253), pattern(r"^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$"))]
    pub admin_secret: Option<String>,
    /// `Retain` keeps the volume or the Azure server, and the credentials, when this resource is
    /// deleted. `Delete` destroys them.
    #[serde(default)]
    pub deletion_policy: DeletionPolicy,
    /// Runs the server in this namespace.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub in_cluster: Option<Box<InCluster>>,
    /// Runs the server as an Azure Database for MySQL Flexible Server.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub azure: Option<Box<Azure>>,
    /// Manages databases and users on a server that exists already.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub external: Option<External>,
}

/// A server that someone else runs.
#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct External {
    /// A DNS name or an IP address, without a port.
    #[schemars(length(max = 254))]
    #[schemars(pattern(r"^([-A-Za-z0-9_.]+|[0-9A-Fa-f]*:[0-9A-Fa-f]*:[0-9A-Fa-f:.]*)$"))]
    pub host: String,
    /// The TCP port.
    #[serde(default = "default_port")]
    #[schemars(range(min = 1))]
    pub port: u16,
    /// How connections are secured. By default the certificate is verified.
    #[serde(default)]
    pub tls: ExternalTls,
    /// Lets the operator set the administrator's password to the one in `adminSecret`.
    /// Otherwise you change it on the server, and the operator follows once the Secret's works.
    #[serde(default)]
    pub rotate_admin_password: bool,
}

pub const DEFAULT_PORT: u16 = 3306;

fn default_port() -> u16 {
    DEFAULT_PORT
}

#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = [{
    "rule": "!has(self.caSecretRef) || self.mode == 'Verified'",
    "message": "caSecretRef needs the mode Verified",
}]))]
pub struct ExternalTls {
    /// `Verified` checks the certificate and its name, `Unverified` only encrypts, and `Disabled`
    /// sends everything, passwords included, in the clear.
    pub mode: TlsMode,
    /// A Secret whose key `ca.crt` holds the authorities to trust, in place of the public ones.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ca_secret_ref: Option<LocalRef>,
}

/// What the operator last observed.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct MySQLServerStatus {
    #[serde(flatten)]
    pub summary: Summary,
    /// `InCluster`, `Azure` or `External`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub provider: Option<String>,
    /// Where clients connect.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub host: Option<String>,
    /// The version that the server reports.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<String>,
    /// The server in Azure, and the work under way there.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub azure: Option<AzureStatus>,
}

pub enum Provider<'a> {
    InCluster(&'a InCluster),
    Azure(&'a Azure),
    External(&'a External),
}

impl MySQLServer {
    pub fn provider(&self) -> Result<Provider<'_>, Failure> {
        match (&self.spec.in_cluster, &self.spec.azure, &self.spec.external) {
            (Some(spec), None, None) => Ok(Provider::InCluster(spec)),
            (None, Some(spec), None) => Ok(Provider::Azure(spec)),
            (None, None, Some(spec)) => Ok(Provider::External(spec)),
            _ => Err(Failure::stalled(
                "InvalidSpec",
                "set exactly one of inCluster, azure and external",
            )),
        }
    }

    /// Whether all that is on the server is about to go with it.
    pub fn is_being_destroyed(&self) -> bool {
        self.metadata.deletion_timestamp.is_some()
            && self.spec.deletion_policy == DeletionPolicy::Delete
    }

    pub fn is_replica(&self) -> bool {
        let azure = self.spec.azure.as_ref();
        azure.is_some_and(|azure| azure.replica_of.is_some())
    }

    pub fn identity(&self) -> Result<Identity, Failure> {
        Ok(match self.provider()? {
            Provider::InCluster(spec) => Identity::in_cluster(spec.engine),
            Provider::Azure(spec) => Identity::azure(&spec.resource_id(&self.name_any())),
            Provider::External(_) => Identity::EXTERNAL,
        })
    }
}

impl Provider<'_> {
    pub fn name(&self) -> &'static str {
        match self {
            Self::InCluster(_) => "InCluster",
            Self::Azure(_) => "Azure",
            Self::External(_) => "External",
        }
    }
}
