//! `mysqlstate-<name>`: the operator's own record of how to get into a server.
//!
//! It is retained with the data, so its keys are a stored format: add to them, never change them.

use k8s_openapi::api::core::v1::Secret;
use kube::ResourceExt;
use operator_core::Key;
use secrecy::{ExposeSecret, SecretString};
use sql_connection::{Credentials, Roots, Target, Tls, TlsMode};

use super::{CA, exact, manifest};
use crate::{
    api::Identity,
    in_cluster::Boot,
    sql::{Access, owners::OWN_NAME},
};

const PREFIX: &str = "mysqlstate-";
const DELETED_USER: &str = "drop-user.";

#[derive(Clone, Debug, Default)]
pub struct State {
    pub identity: Identity,
    /// Set once the server is known to be this resource's.
    pub endpoint: Option<Endpoint>,
    pub username: String,
    /// The administrator's password that the server was last seen to accept.
    pub applied: Option<SecretString>,
    /// Stored before the server hears of it, so that it may be the server's from then on.
    pub pending: Option<SecretString>,
    pub rejection: Option<Rejection>,
    pub boot: Option<Boot>,
    /// The resource version that this was read at.
    pub version: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Endpoint {
    pub target: Target,
    pub tls: TlsMode,
    /// PEM; the public authorities are trusted without it.
    pub ca: Option<String>,
}

/// A password that the server refused, remembered so that it is not tried over and over.
#[derive(Clone, Debug)]
pub struct Rejection {
    /// The versions of the admin Secret and of the spec.
    pub of: String,
    pub message: String,
}

impl State {
    pub const IDENTITY: &str = "identity";

    pub fn name(server: &str) -> String {
        format!("{PREFIX}{server}")
    }

    /// The server whose state `secret` holds, if it is such a Secret.
    pub fn server_of(secret: &Secret) -> Option<Key> {
        let name = secret.metadata.name.as_ref()?.strip_prefix(PREFIX)?;
        Some(Key::of(secret).sibling(name))
    }

    /// The key that holds the name of a deleted MySQLUser's user, until that has been dropped.
    /// Such keys are added and removed one by one, and [`Self::secret`] leaves them alone.
    pub fn deleted_user_key(resource: &str) -> String {
        format!("{DELETED_USER}{resource}")
    }

    /// Each one's resource and user name.
    pub fn deleted_users(secret: &Secret) -> Vec<(&str, &str)> {
        let keys = secret.data.iter().flatten().map(|(key, _)| key);
        let users = keys.filter_map(|key| key.strip_prefix(DELETED_USER).zip(exact(secret, key)));
        users.collect()
    }

    pub fn read(secret: &Secret) -> Self {
        let text = |key| exact(secret, key).map(str::to_owned);
        let endpoint = || {
            let (host, port) = (text("host")?, text("port")?.parse().ok()?);
            let tls = match exact(secret, "tls") {
                Some("Disabled") => TlsMode::Disabled,
                Some("Unverified") => TlsMode::Unverified,
                _ => TlsMode::Verified,
            };
            let (target, ca) = (Target { host, port }, text(CA));
            Some(Endpoint { target, tls, ca })
        };
        let boot = || {
            Some(Boot {
                operator_password: text("operator-password")?.into(),
                ca: text(Boot::CA)?,
                certificate: text(Boot::CERTIFICATE)?,
                key: text(Boot::KEY)?.into(),
            })
        };
        let rejection = text("rejected").zip(text("rejected-because"));
        Self {
            identity: Identity::stored(text(Self::IDENTITY).unwrap_or_default()),
            endpoint: endpoint(),
            username: text("username").unwrap_or_default(),
            applied: text("applied").map(Into::into),
            pending: text("pending").map(Into::into),
            rejection: rejection.map(|(of, message)| Rejection { of, message }),
            boot: boot(),
            version: secret.resource_version(),
        }
    }

    /// Applies only over the version that was read.
    pub fn secret(&self, server: &str) -> Secret {
        let (endpoint, boot) = (self.endpoint.as_ref(), self.boot.as_ref());
        let port = endpoint.map(|it| it.target.port.to_string());
        let tls = endpoint.map(|it| match it.tls {
            TlsMode::Verified => "Verified",
            TlsMode::Unverified => "Unverified",
            TlsMode::Disabled => "Disabled",
        });
        let (rejection, init) = (self.rejection.as_ref(), boot.map(Boot::init_sql));
        let operator_password = boot.map(|it| it.operator_password.expose_secret());
        let data = [
            (Self::IDENTITY, Some(self.identity.as_str())),
            ("host", endpoint.map(|it| it.target.host.as_str())),
            ("port", port.as_deref()),
            ("tls", tls),
            (CA, endpoint.and_then(|it| it.ca.as_deref())),
            ("username", Some(self.username.as_str())),
            (
                "applied",
                self.applied.as_ref().map(|it| it.expose_secret()),
            ),
            (
                "pending",
                self.pending.as_ref().map(|it| it.expose_secret()),
            ),
            ("rejected", rejection.map(|it| it.of.as_str())),
            ("rejected-because", rejection.map(|it| it.message.as_str())),
            ("operator-password", operator_password),
            (Boot::CA, boot.map(|it| it.ca.as_str())),
            (Boot::CERTIFICATE, boot.map(|it| it.certificate.as_str())),
            (Boot::KEY, boot.map(|it| it.key.expose_secret())),
            (Boot::INIT, init.as_deref()),
        ];
        let mut secret = manifest(Self::name(server), data);
        secret.metadata.resource_version.clone_from(&self.version);
        secret
    }

    pub fn login(&self, password: &SecretString) -> Credentials {
        Credentials {
            username: self.username.clone(),
            password: password.clone(),
        }
    }

    /// The administrator's logins that may work, the likelier first.
    pub fn logins(&self) -> Vec<Credentials> {
        let passwords = self.pending.iter().chain(&self.applied);
        passwords.map(|password| self.login(password)).collect()
    }

    /// How the operator gets in: by its own account where it has one, else as the administrator.
    pub fn access(&self) -> Option<Access> {
        let logins = match &self.boot {
            Some(boot) => vec![Credentials {
                username: OWN_NAME.to_owned(),
                password: boot.operator_password.clone(),
            }],
            None => self.applied.as_ref().map(|_| self.logins())?,
        };
        Some(self.endpoint.as_ref()?.access(logins))
    }

    pub fn promote(&mut self) {
        self.applied = self.pending.take().or(self.applied.take());
    }
}

impl Endpoint {
    pub fn access(&self, logins: Vec<Credentials>) -> Access {
        let own = self
            .ca
            .as_ref()
            .map(|pem| Roots::Pem(pem.as_bytes().into()));
        let tls = match self.tls {
            TlsMode::Disabled => Tls::Disabled,
            TlsMode::Unverified => Tls::Unverified,
            TlsMode::Verified => Tls::Verified {
                roots: own.unwrap_or(Roots::System),
                server_name: None,
            },
        };
        let target = self.target.clone();
        Access {
            target,
            tls,
            logins,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_releases_format_opens_whole() {
        let stored = [
            ("identity", "inCluster/MariaDB"),
            ("host", "main.shop.svc.cluster.local"),
            ("port", "3306"),
            ("tls", "Verified"),
            ("ca.crt", "ca"),
            ("username", "dbadmin"),
            ("applied", "old\n"),
            ("pending", "new"),
            ("rejected", "7/1"),
            ("rejected-because", "too short"),
            ("operator-password", "own"),
            ("tls-ca.crt", "ca"),
            ("tls.crt", "certificate"),
            ("tls.key", "key"),
        ];
        let stored = manifest(State::name("main"), stored.map(|(key, it)| (key, Some(it))));
        let mut written = State::read(&stored).secret("main");
        assert!(written.data.as_mut().unwrap().remove("init.sql").is_some());
        assert_eq!(written, stored);

        let noted = manifest(State::name("main"), [("drop-user.a.b", Some("app"))]);
        assert_eq!(State::deleted_users(&noted), [("a.b", "app")]);
    }
}
