//! MySQLServer: what the three providers have in common.

mod admin;
mod azure;
mod azure_lifecycle;
mod azure_settings;
mod external;
mod in_cluster;

use std::{sync::Arc, time::Duration};

use k8s_openapi::api::{
    apps::v1::StatefulSet,
    core::v1::{PersistentVolumeClaim, Pod, Secret, Service},
};
use operator_core::{
    Cause, Children, ConditionType, Failure, Index, Key, Outcome, Pass, Progress, Reconciler,
};

use super::{Context, FINALIZER, deleted_for};
use crate::{
    api::{DeletionPolicy, Dependent, Identity, MySQLServer, Provider},
    secrets::{State, connection},
};

const PROVISIONED: ConditionType = "Provisioned";
const PASSWORD_APPLIED: ConditionType = "PasswordApplied";

/// How long a deleted server waits for dependents that are being deleted along with it.
const LONGEST_FAREWELL: Duration = Duration::from_secs(60);
/// `kubectl delete -f` deletes the server first and the rest a moment later.
const LULL: Duration = Duration::from_secs(3);

pub struct Servers {
    context: Arc<Context>,
    cluster_domain: String,
    stateful_sets: Children<StatefulSet>,
    services: Children<Service>,
    claims: Children<PersistentVolumeClaim>,
    pods: Children<Pod>,
}

/// One pass over one server.
struct Visit<'a> {
    servers: &'a Servers,
    context: &'a Context,
    pass: &'a mut Pass<MySQLServer>,
    state: State,
    /// The first thing that is amiss without keeping the rest from being looked after.
    setback: Option<Outcome>,
    /// The steps that have had a setback.
    unfinished: Vec<ConditionType>,
}

impl Reconciler for Servers {
    type Object = MySQLServer;
    const STEPS: &[ConditionType] = &[PROVISIONED, PASSWORD_APPLIED];
    const FINALIZER: Option<&str> = Some(FINALIZER);

    async fn apply(&self, pass: &mut Pass<MySQLServer>) -> Outcome {
        let server = pass.object();
        let provider = server.provider()?;
        pass.status.provider = Some(provider.name().to_owned());
        let mut visit = self.visit(pass).await?;
        let wish = visit.read_wish().await?;
        if let (None, None, false) = (&wish, &visit.state.version, server.is_replica()) {
            // Nothing is made until there is a login to make it with.
            return visit.setback.unwrap_or(Ok(Progress::Done));
        }
        let outcome = match provider {
            Provider::InCluster(spec) => visit.in_cluster(spec, wish).await,
            Provider::Azure(spec) => visit.azure(spec, wish).await,
            Provider::External(spec) => visit.external(spec, wish).await,
        };
        if outcome != Err(Failure::Raced) {
            visit.publish().await?;
        }
        match (outcome, visit.setback) {
            (Ok(Progress::Done), Some(setback)) => setback,
            (Ok(Progress::Done), None) => self.context.drop_deleted_users(pass.key()).await,
            (outcome, _) => outcome,
        }
    }

    async fn cleanup(&self, pass: &mut Pass<MySQLServer>) -> Outcome {
        let server = pass.object();
        let destroys = server.spec.deletion_policy == DeletionPolicy::Delete;
        if !destroys && self.dependents_are_leaving(&server) {
            let message = "its users, databases and rules are being cleaned up first";
            let pause = Duration::from_millis(200);
            return Ok(Progress::polling(pause, "WaitingForDependents", message));
        }
        // What a namesake has left behind is not this resource's to destroy.
        let state = self.state_secret(pass).await?.as_deref().map(State::read);
        let identity = server.identity()?;
        if state.as_ref().is_some_and(|it| it.identity != identity) {
            return Ok(Progress::Done);
        }
        let was_ours = state.is_some_and(|it| it.endpoint.is_some());
        match server.provider()? {
            // They need the login when their own turn comes.
            Provider::External(_) if self.context.has_databases_or_users(pass.key()) => {
                let (key, abandoned) = (pass.key(), Some(Identity::ABANDONED.as_str()));
                (self.context.amend_state(key, State::IDENTITY, abandoned)).await?;
                return Ok(Progress::Done);
            }
            Provider::External(_) => {}
            _ if !destroys => return Ok(Progress::Done),
            Provider::InCluster(_) => self.destroy_in_cluster(pass).await?,
            Provider::Azure(spec) => match self.destroy_in_azure(pass, spec, was_ours).await? {
                Progress::Done => {}
                unfinished => return Ok(unfinished),
            },
        }
        for secret in pass.children(&self.context.our_secrets) {
            self.context.our_secrets.delete(&secret).await?;
        }
        Ok(Progress::Done)
    }
}

impl Servers {
    pub fn new(context: Arc<Context>, cluster_domain: String) -> Self {
        let operator = &context.operator;
        Self {
            cluster_domain,
            stateful_sets: operator.children(),
            services: operator.children(),
            claims: operator.children(),
            pods: operator.children(),
            context,
        }
    }

    async fn visit<'a>(&'a self, pass: &'a mut Pass<MySQLServer>) -> Result<Visit<'a>, Failure> {
        let (identity, secret) = (pass.object().identity()?, self.state_secret(pass).await?);
        let mut state = secret.as_deref().map(State::read).unwrap_or_default();
        if state.identity != identity {
            let has_credentials = state.applied.is_some() || state.boot.is_some();
            if state.identity != Identity::ABANDONED && has_credentials {
                let message = format!(
                    "Secret {} has the credentials of a retained server ({}); \
                     apply that server's spec, choose another name, or delete the Secret",
                    State::name(pass.key().name()),
                    state.identity.as_str()
                );
                return Err(Failure::stalled("Conflict", message));
            }
            state = State {
                identity,
                version: state.version,
                ..State::default()
            };
        }
        Ok(Visit {
            servers: self,
            context: &self.context,
            pass,
            state,
            setback: None,
            unfinished: Vec::new(),
        })
    }

    /// Taking this Secret for absent means new credentials, so the cache's word is not enough.
    async fn state_secret(&self, pass: &Pass<MySQLServer>) -> Result<Option<Arc<Secret>>, Failure> {
        let name = State::name(pass.key().name());
        if let Some(cached) = pass.get(self.context.our_secrets.cache(), &name) {
            return Ok(Some(cached));
        }
        let api = self.context.operator.api(pass.key().namespace());
        Ok(api.get_opt(&name).await?.map(Arc::new))
    }

    /// Dependents need the server's login to drop what is theirs, and never wait for it.
    fn dependents_are_leaving(&self, server: &MySQLServer) -> bool {
        fn leaving<K: Dependent>(index: &Index<K, Key>, server: &Key) -> Vec<bool> {
            let dependents = index.get(server).into_iter();
            Vec::from_iter(dependents.map(|it| it.meta().deletion_timestamp.is_some()))
        }
        let (context, key) = (&self.context, &Key::of(server));
        let dependents = [
            leaving(&context.databases, key),
            leaving(&context.users, key),
            leaving(&context.rules, key),
        ]
        .concat();
        let waited = deleted_for(server);
        let more_may_follow = waited < LULL || context.pools.was_used_within(key, LULL);
        waited < LONGEST_FAREWELL && dependents.iter().any(|leaving| *leaving || more_may_follow)
    }
}

impl Visit<'_> {
    /// Stores a change, unless someone else has written since the state was read.
    /// [`Self::state`] follows only once it is stored, so nothing is published sooner.
    async fn change(&mut self, change: impl FnOnce(&mut State)) -> Result<(), Failure> {
        let mut state = self.state.clone();
        change(&mut state);
        let secret = state.secret(self.pass.key().name());
        let saved = self.pass.apply_retained(&self.context.our_secrets, secret);
        state.version = saved.await?.metadata.resource_version.clone();
        self.state = state;
        Ok(())
    }

    async fn publish(&mut self) -> Result<(), Failure> {
        let state = &self.state;
        let host = state.endpoint.as_ref().map(|it| it.target.host.clone());
        self.pass.status.host = host;
        if let (Some(endpoint), Some(password)) = (&state.endpoint, &state.applied) {
            let name = connection::name_for_server(self.pass.key().name());
            self.pass
                .describe_ready(format!("the login is in Secret {name}"));
            let secret = connection::secret(name, endpoint, &state.login(password), None);
            self.pass.apply(&self.context.our_secrets, secret).await?;
        }
        Ok(())
    }

    /// Charges `outcome` to `step`, and reports it once the rest of the pass has gone well.
    fn set_back(&mut self, step: ConditionType, outcome: Outcome) {
        if let Ok(Progress::Waiting { cause, .. })
        | Err(Failure::Retry { cause, .. } | Failure::Stalled(cause)) = &outcome
        {
            self.pass.incomplete(step, cause.clone());
        }
        // One that asks for another pass comes before one that would wait for the resync.
        let returns = |it: &Outcome| {
            !matches!(
                it,
                Err(Failure::Stalled(_)) | Ok(Progress::Waiting { poll: None, .. })
            )
        };
        if self
            .setback
            .as_ref()
            .is_none_or(|old| returns(&outcome) && !returns(old))
        {
            self.setback = Some(outcome);
        }
        self.unfinished.push(step);
    }

    /// Marks `step` as done, unless this pass has found something amiss with it.
    fn complete(&mut self, step: ConditionType, message: &str) {
        if !self.unfinished.contains(&step) {
            self.pass.complete(step, Cause::new(step, message));
        }
    }
}
