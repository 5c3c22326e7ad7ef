//! Cleaning up after databases and users, even when their server's resource has gone first.
//!
//! The state Secret outlasts that resource, so a server that still runs is reached through it. A
//! user that cannot be dropped now is noted there, and dropped when its server is back.

use std::{sync::Arc, time::Duration};

use k8s_openapi::{ByteString, api::core::v1::Secret};
use kube::{ResourceExt, api::Patch};
use operator_core::{Cache, Cause, Failure, Key, Outcome, Pass, Progress};
use serde_json::json;
use tokio::sync::Notify;

use super::{Context, deleted_for, user};
use crate::{
    api::{Dependent, Identity, MySQLServer, MySQLUser, OwnerStatus},
    secrets::State,
    sql::Borrowed,
};

/// How long a deletion keeps trying where it must not hang.
const LONGEST_TRY: Duration = Duration::from_secs(60);

impl Context {
    /// `None` if there is nothing to do there: what the dependent has goes with the server, is its
    /// source's, or has changed hands with it.
    pub async fn connect_to_clean_up<K: Dependent<Status = OwnerStatus>>(
        &self,
        pass: &Pass<K>,
    ) -> Result<Option<Borrowed>, Failure> {
        let key = pass.object().server_key();
        self.follow_server(pass, &key);
        let server = self.servers.get(&key);
        if (server.as_ref()).is_some_and(|it| it.is_being_destroyed() || it.is_replica()) {
            return Ok(None);
        }
        let state = self.state_secret(&key).map(|secret| State::read(&secret));
        let is_leftover = server.is_none_or(|it| self.state_of(&it).is_none());
        // A mark on a retained server may be that of an earlier resource of this name.
        if is_leftover && !pass.object().has_owned() {
            return Ok(None);
        }
        if is_leftover
            && let Some(id) = state.as_ref().and_then(|it| it.identity.azure_id())
            && !self.arm()?.is_owned_by(&id, &key).await?
        {
            return Ok(None);
        }
        // A namespace's deletion takes the Secrets at the same moment.
        let access = match state {
            Some(state) => state.access(),
            None => self.pools.last_access(&key),
        };
        let unknown = || Failure::retry("WaitingForServer", "the operator has no login for it");
        let session = self.pools.session(&key, access.ok_or_else(unknown)?);
        Ok(Some(session.await?))
    }

    /// Passes `failure` on if it is worth another try. Only a server that is meant to stay, and on
    /// which the dependent is known to have something, holds a deletion up for long.
    pub fn give_up<K>(&self, dependent: &K, failure: Failure) -> Result<Cause, Failure>
    where
        K: Dependent<Status = OwnerStatus>,
    {
        let Some(cause) = failure.cause() else {
            return Err(failure);
        };
        let key = dependent.server_key();
        let server = self.servers.get(&key);
        let stays = server.is_some_and(|it| {
            it.metadata.deletion_timestamp.is_none() && self.state_of(&it).is_some()
        });
        let state = self.state_secret(&key).map(|secret| State::read(&secret));
        // An in-cluster server stops with its resource.
        let may_answer =
            state.is_some_and(|it| it.access().is_some() && (stays || it.boot.is_none()));
        let patient = (stays && dependent.has_owned()) || deleted_for(dependent) < LONGEST_TRY;
        match may_answer && patient {
            true => Err(failure),
            false => Ok(cause.clone()),
        }
    }

    /// Says that a deleted dependent stays on its server, in an event that outlasts it.
    pub fn warn_of_leftover<K>(&self, dependent: &K, why: &Cause, cure: &str)
    where
        K: Dependent<Status = OwnerStatus>,
    {
        if dependent.has_owned() {
            let (server, why) = (&dependent.server_ref().name, &why.message);
            let message = format!("not dropped from MySQLServer {server} ({why}); {cure}");
            let warnings = self.operator.warnings();
            warnings.report(dependent, vec![Cause::new("LeftOnServer", message)]);
        }
    }

    /// Notes that the user is to be dropped when its server is back. Returns whether it can be.
    pub async fn drop_later(&self, user: &MySQLUser) -> Result<bool, Failure> {
        let key = user.server_key();
        let Some(secret) = self.state_secret(&key) else {
            return Ok(false);
        };
        // An external server's Secret goes with its resource and its last dependent.
        let server = self.servers.get(&key);
        let is_going = server.is_none_or(|it| it.metadata.deletion_timestamp.is_some());
        let identity = State::read(&secret).identity;
        if identity == Identity::ABANDONED || (identity == Identity::EXTERNAL && is_going) {
            return Ok(false);
        }
        let resource = user.name_any();
        let is_noted = State::deleted_users(&secret)
            .iter()
            .any(|(of, _)| *of == resource);
        // That note is an earlier namesake's, which did have an account.
        if is_noted && !user.has_owned() {
            return Ok(false);
        }
        let note = State::deleted_user_key(&resource);
        self.amend_state(&key, &note, Some(user.user_name())).await
    }

    /// Sets or removes one key of a server's state Secret. Returns whether there is such a Secret.
    pub async fn amend_state(
        &self,
        server: &Key,
        key: &str,
        text: Option<&str>,
    ) -> Result<bool, Failure> {
        if self.state_secret(server).is_none() {
            return Ok(false);
        }
        let patch = json!({"data": {key: text.map(|text| ByteString(text.into()))}});
        let api = self.operator.api::<Secret>(server.namespace());
        let (name, patch) = (State::name(server.name()), Patch::Merge(patch));
        match api.patch(&name, &Default::default(), &patch).await {
            Ok(secret) => drop(self.our_secrets.cache().remember(secret)),
            Err(kube::Error::Api(status)) if status.code == 404 => return Ok(false),
            Err(error) => return Err(error.into()),
        }
        Ok(true)
    }

    /// Drops the users that were deleted while the server was away, unless they are back too.
    /// One that cannot be dropped does not keep the server from being ready.
    pub async fn drop_deleted_users(&self, server: &Key) -> Outcome {
        match self.try_to_drop_deleted_users(server).await {
            Ok(()) => Ok(Progress::Done),
            Err(failure) => {
                tracing::warn!(%failure, "deleted users are still on the server");
                Ok(Progress::DoneFor(LONGEST_TRY))
            }
        }
    }

    async fn try_to_drop_deleted_users(&self, server: &Key) -> Result<(), Failure> {
        let secret = self.state_secret(server).unwrap_or_default();
        let deleted = State::deleted_users(&secret);
        let Some(access) = State::read(&secret)
            .access()
            .filter(|_| !deleted.is_empty())
        else {
            return Ok(());
        };
        let (mut session, _) = self.connector.log_in(&access).await?;
        for (resource, name) in deleted {
            let owner = server.sibling(resource);
            let is_back = self.users.get(server).iter().any(|user| {
                let stays = user.metadata.deletion_timestamp.is_none();
                stays && Key::of(&**user) == owner && user.user_name() == name
            });
            if !is_back {
                user::drop_if_owned(&mut session, name, &owner, false).await?;
            }
            (self.amend_state(server, &State::deleted_user_key(resource), None)).await?;
        }
        Ok(())
    }

    pub fn has_databases_or_users(&self, server: &Key) -> bool {
        !self.users.get(server).is_empty() || !self.databases.get(server).is_empty()
    }

    /// Deletes each [`Identity::ABANDONED`] state Secret once the last database or user has gone too.
    pub async fn collect_abandoned(&self, deletions: Arc<Notify>) -> ! {
        loop {
            let mut failed = false;
            for secret in self.our_secrets.cache().all() {
                if let Some(server) = State::server_of(&secret)
                    && self.servers.get(&server).is_none()
                    && !self.has_databases_or_users(&server)
                    && State::read(&secret).identity == Identity::ABANDONED
                {
                    failed |= self.our_secrets.delete(&secret).await.is_err();
                }
            }
            match failed {
                true => tokio::time::sleep(Duration::from_secs(5)).await,
                false => deletions.notified().await,
            }
            // A burst of deletions shares one look at the Secrets.
            tokio::time::sleep(Duration::from_millis(200)).await;
        }
    }

    pub fn state_secret(&self, server: &Key) -> Option<Arc<Secret>> {
        let key = server.sibling(&State::name(server.name()));
        self.our_secrets.cache().get(&key)
    }
}

/// Notified when an object of one of these kinds goes.
pub fn watch_deletions(
    servers: &Cache<MySQLServer>,
    databases: &Cache<impl Dependent>,
    users: &Cache<impl Dependent>,
) -> Arc<Notify> {
    fn watch<K: operator_core::Object>(cache: &Cache<K>, deletions: Arc<Notify>) {
        cache.on_change(move |_, new| {
            if new.is_none() {
                deletions.notify_one();
            }
        });
    }
    let deletions = Arc::new(Notify::new());
    watch(servers, deletions.clone());
    watch(databases, deletions.clone());
    watch(users, deletions.clone());
    deletions
}
