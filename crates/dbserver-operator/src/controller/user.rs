//! MySQLUser.
//!
//! A user's rotation needs no record of intent, since the operator sets the password without
//! knowing the old one. The server is changed first and the Secret after it, and the Secret's seal
//! shows whenever the two have come apart: by a crash in between, or by someone's `ALTER USER`.

use std::{
    collections::{BTreeMap, BTreeSet},
    ops::ControlFlow,
    sync::Arc,
};

use k8s_openapi::api::core::v1::Secret;
use kube::ResourceExt;
use operator_core::{ConditionType, Events, Failure, Key, Outcome, Pass, Progress, Reconciler};
use secrecy::SecretString;
use sql_connection::Credentials;

use super::{Context, FINALIZER};
use crate::{
    api::{Dependent, MySQLUser, MySQLUserSpec},
    password,
    secrets::{Endpoint, connection, exact},
    sql::{
        self, Session,
        accounts::{self, Account, Found, Limits},
        grants,
        owners::{Adoption, Claim},
    },
};

const KIND: &str = "user";

pub struct Users(pub Arc<Context>);

impl Reconciler for Users {
    type Object = MySQLUser;
    const STEPS: &[ConditionType] = &[];
    const FINALIZER: Option<&str> = Some(FINALIZER);
    const EVENTS: Events = Events::OnFailure;

    async fn apply(&self, pass: &mut Pass<MySQLUser>) -> Outcome {
        let (user, owner) = (pass.object(), pass.key().clone());
        let (spec, name) = (&user.spec, user.user_name());
        let published = pass.children(&self.0.our_secrets).pop();
        let last = published.as_deref().and_then(connection::login);
        let last = last.map(|login| login.password);
        // With a Secret that is missing or unfit, the password stays and the rest is kept up.
        let (mut password, mut outcome) = match (self.referenced(pass, spec).await, &last) {
            (ControlFlow::Continue(Some(password)), _) => (password, Ok(Progress::Done)),
            (ControlFlow::Continue(None), None) => (password::generate()?, Ok(Progress::Done)),
            (ControlFlow::Continue(None), Some(last)) => (last.clone(), Ok(Progress::Done)),
            (ControlFlow::Break(outcome), Some(last)) => (last.clone(), outcome),
            (ControlFlow::Break(outcome), None) => return outcome,
        };

        let mut connected = match self.0.connect(pass).await {
            ControlFlow::Continue(connected) => connected,
            ControlFlow::Break(outcome) => return outcome,
        };
        let session = &mut connected.session;
        let claim = Claim::new(KIND, name, &owner);
        if accounts::is_system(name) || name == connected.administrator {
            return Err(claim.conflict("is a system user or the admin; choose another name"));
        }
        let wanted = grants::wanted(&spec.grants, session.dialect())?;
        let hosts: BTreeSet<_> = spec.hosts.iter().map(|it| it.to_lowercase()).collect();

        let found = accounts::find(session, name).await?;
        let seen = claim.read(session).await?;
        let unmarked = found.keys().any(|host| match &seen {
            Some(mark) => hosts.contains(host) && !mark.hosts.contains(host),
            None => true,
        });
        let generation = user.metadata.generation;
        let adoption = Adoption::new(spec.adopt, generation, pass.status.owned_generation);
        claim.judge(seen.as_ref(), unmarked, adoption)?;
        if published.is_none() && !found.is_empty() {
            self.check_secret_is_free(pass).await?;
        }
        let former = seen.as_ref().map(|it| it.hosts.clone()).unwrap_or_default();
        let mark = (claim.record(session, seen.as_ref(), &(&former | &hosts))).await?;

        if !former.is_subset(&hosts) {
            remove(session, name, &(&former - &hosts)).await?;
            claim.record(session, Some(&mark), &hosts).await?;
        }
        let mut accounts = Accounts {
            user: name,
            spec,
            hosts: &hosts,
            found,
            // The published seal is over the accounts as they were before this pass.
            sealed_hosts: &former,
            published: published.as_deref(),
        };
        let mut sealed = accounts.converge(session, &password, Reuse::Refused).await;
        if sealed.as_ref().is_err_and(sql::Error::is_reuse)
            && !last.as_ref().is_some_and(|last| accounts.have(last))
            // A login vouches for one account only.
            && accounts.found.len() == 1
            && self.logs_in(&connected.endpoint, name, &password).await
        {
            sealed = accounts.converge(session, &password, Reuse::Current).await;
        }
        if let (Err(error), Some(last)) = (&sealed, last)
            && error.rejects_password()
        {
            (password, outcome) = (last, Err(error.clone().into()));
            sealed = accounts.converge(session, &password, Reuse::Refused).await;
        }
        if let Err(error) = &sealed
            && error.code().is_some()
            && seen.is_none()
            && accounts.found.is_empty()
        {
            // A mark on nothing would pass for a mark on whatever someone makes there.
            claim.release(session).await?;
        }
        let seal = sealed?;
        pass.status.owned_generation = generation;

        let mut granted = Ok(());
        for host in &hosts {
            let account = Account { user: name, host };
            granted = granted.and(grants::converge(session, account, &wanted).await);
        }
        drop(connected.session);
        // Its Secret was deleted meanwhile, which asks for a new password.
        if published.is_some() && pass.children(&self.0.our_secrets).is_empty() {
            return Err(Failure::Raced);
        }
        // The server has the password by now, whatever became of the grants.
        let username = name.to_owned();
        let (login, secret) = (Credentials { username, password }, secret_name(pass));
        pass.describe_ready(format!("the login is in Secret {secret}"));
        let secret = connection::secret(secret, &connected.endpoint, &login, Some(&seal));
        pass.apply(&self.0.our_secrets, secret).await?;
        granted.and(outcome)
    }

    async fn cleanup(&self, pass: &mut Pass<MySQLUser>) -> Outcome {
        let Err(failure) = self.drop_user(pass).await else {
            return Ok(Progress::Done);
        };
        let user = pass.object();
        let why = self.0.give_up(&*user, failure)?;
        let name = user.user_name();
        let cure = match self.0.drop_later(&user).await? {
            true => format!("the user {name} is dropped when that server is ready again"),
            false => format!("if that server still exists, drop the user {name} by hand"),
        };
        self.0.warn_of_leftover(&*user, &why, &cure);
        Ok(Progress::Done)
    }
}

impl Users {
    async fn drop_user(&self, pass: &Pass<MySQLUser>) -> Result<(), Failure> {
        let Some(mut session) = self.0.connect_to_clean_up(pass).await? else {
            return Ok(());
        };
        let user = pass.object();
        drop_if_owned(&mut session, user.user_name(), pass.key(), user.has_owned()).await
    }

    /// The password in `passwordSecretRef`, if the spec has one.
    async fn referenced(
        &self,
        pass: &Pass<MySQLUser>,
        spec: &MySQLUserSpec,
    ) -> ControlFlow<Outcome, Option<SecretString>> {
        let Some(reference) = &spec.password_secret_ref else {
            return ControlFlow::Continue(None);
        };
        let name = &reference.secret.name;
        let read = |secret: Arc<Secret>| password::read(&secret, &reference.key);
        let secret = pass.read(&self.0.their_secrets, name).await;
        match secret.and_then(|secret| secret.map(read).transpose()) {
            Ok(None) => {
                ControlFlow::Break(Ok(super::waiting_for_secret("passwordSecretRef", name)))
            }
            Ok(password) => ControlFlow::Continue(password),
            Err(failure) => ControlFlow::Break(Err(failure)),
        }
    }

    async fn logs_in(&self, endpoint: &Endpoint, user: &str, password: &SecretString) -> bool {
        let (username, password) = (user.to_owned(), password.clone());
        let access = endpoint.access(vec![Credentials { username, password }]);
        self.0.connector.log_in(&access).await.is_ok()
    }

    /// A password that could not be published must not replace one that is in use.
    async fn check_secret_is_free(&self, pass: &Pass<MySQLUser>) -> Result<(), Failure> {
        let name = secret_name(pass);
        match pass.read(&self.0.their_secrets, &name).await? {
            Some(secret) if !is_child_of(&secret, &pass.object()) => Err(Failure::retry(
                "Conflict",
                format!("Secret {name} exists and does not belong to this MySQLUser; delete it"),
            )),
            _ => Ok(()),
        }
    }
}

fn is_child_of(secret: &Secret, user: &MySQLUser) -> bool {
    let mut owners = secret.owner_references().iter();
    owners.any(|owner| Some(&owner.uid) == user.metadata.uid.as_ref())
}

fn secret_name(pass: &Pass<MySQLUser>) -> String {
    connection::name_for_user(pass.key().name())
}

/// Drops the user's accounts and its mark, if that names `owner`.
pub(super) async fn drop_if_owned(
    session: &mut Session,
    user: &str,
    owner: &Key,
    has_owned: bool,
) -> Result<(), Failure> {
    let claim = Claim::new(KIND, user, owner);
    if let Some(mark) = claim.held(session, has_owned).await? {
        // An external server's admin Secret may have come to name this very user.
        if user != session.username() {
            remove(session, user, &mark.hosts).await?;
        }
        claim.release(session).await?;
    }
    Ok(())
}

async fn remove(
    session: &mut Session,
    user: &str,
    hosts: &BTreeSet<String>,
) -> Result<(), Failure> {
    for host in hosts {
        Account { user, host }.remove(session).await?;
    }
    Ok(accounts::end_sessions(session, user).await?)
}

/// What it means when the server says that an account has had a password before.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Reuse {
    Refused,
    /// A login has shown that it is the present one, as after a crash before it was published.
    Current,
}

/// One user's accounts, all of which are its own by now.
struct Accounts<'a> {
    user: &'a str,
    spec: &'a MySQLUserSpec,
    hosts: &'a BTreeSet<String>,
    found: BTreeMap<String, Found>,
    sealed_hosts: &'a BTreeSet<String>,
    published: Option<&'a Secret>,
}

impl Accounts<'_> {
    /// Gives every account `password` and the limits. Returns the seal to publish.
    async fn converge(
        &mut self,
        session: &mut Session,
        password: &SecretString,
        reuse: Reuse,
    ) -> Result<String, sql::Error> {
        let limits = Limits {
            at_once: self.spec.max_connections,
            per_hour: self.spec.max_connections_per_hour,
        };
        let intact = self.have(password);
        let (user, mut written) = (self.user, Ok(0));
        let mut changed = false;
        for host in self.hosts {
            let account = Account { user, host };
            match self.found.get(host) {
                None => written = account.create(session, password, limits).await,
                Some(_) if intact && self.sealed_hosts.contains(host) => continue,
                Some(_) => match account.set_password(session, password).await {
                    Err(error) if error.is_reuse() && reuse == Reuse::Current => continue,
                    other => written = other,
                },
            }
            if written.is_err() {
                break;
            }
            changed = true;
        }
        if changed {
            self.found = accounts::find(session, user).await?;
        }
        written?;
        for (host, found) in &self.found {
            if self.hosts.contains(host) && found.limits != limits {
                Account { user, host }.set_limits(session, limits).await?;
            }
        }
        Ok(self.seal(password, self.hosts))
    }

    /// Whether the published seal shows that the accounts have `password`.
    fn have(&self, password: &SecretString) -> bool {
        let seal = self.published.and_then(|it| exact(it, connection::SEAL));
        seal == Some(&self.seal(password, self.sealed_hosts))
    }

    fn seal(&self, password: &SecretString, hosts: &BTreeSet<String>) -> String {
        let found = hosts.iter().filter_map(|host| self.found.get(host));
        password::seal(password, found.map(|it| it.authentication.as_str()))
    }
}
