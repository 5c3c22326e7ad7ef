//! A server in a StatefulSet.

use std::{sync::Arc, time::Duration};

use k8s_openapi::{
    api::{apps::v1::StatefulSet, core::v1::Pod},
    jiff::Timestamp,
};
use kube::ResourceExt;
use operator_core::{Failure, Outcome, Pass, Progress};
use sql_connection::{Target, TlsMode};

use super::{PASSWORD_APPLIED, PROVISIONED, Servers, Visit, admin::Wish};
use crate::{
    api::{DEFAULT_PORT, InCluster, MySQLServer},
    in_cluster::{Boot, TRIED_ANNOTATION, Workload, claim_name, trouble},
    secrets::Endpoint,
    sql::accounts,
};

/// How long a Service may take to reach a pod that has become ready.
const ROUTING_LAG: Duration = Duration::from_secs(30);

impl Visit<'_> {
    pub(super) async fn in_cluster(&mut self, spec: &InCluster, wish: Option<Wish>) -> Outcome {
        let key = self.pass.key().clone();
        let (name, domain) = (key.name(), &self.servers.cluster_domain);
        let host = format!("{name}.{}.svc.{domain}", key.namespace());
        let boot = match self.state.boot.clone() {
            Some(boot) => boot,
            None => Boot::generate(&host)?,
        };
        let port = DEFAULT_PORT;
        let endpoint = Endpoint {
            target: Target { host, port },
            tls: TlsMode::Verified,
            ca: Some(boot.ca.clone()),
        };
        self.change(|state| {
            state.boot = Some(boot.clone());
            state.endpoint = Some(endpoint.clone());
        })
        .await?;

        let workload = Workload { name, spec };
        (self.pass.apply(&self.servers.services, workload.service()?)).await?;
        let stateful_set = match self.run(&workload, &boot).await? {
            Ok(stateful_set) => stateful_set,
            Err(outcome) => return outcome,
        };
        let pod = self
            .pass
            .get(self.servers.pods.cache(), &format!("{name}-0"));
        if let Some(outcome) = still_starting(&stateful_set, pod.as_deref()) {
            return outcome;
        }
        let outcome = self.administer(&endpoint, wish).await;
        if let Err(Failure::Retry { cause, .. }) = &outcome
            && cause.reason == "ServerUnreachable"
            && pod
                .as_deref()
                .and_then(ready_for)
                .is_some_and(|it| it < ROUTING_LAG)
        {
            let message = format!("waiting for pod {name}-0");
            return Ok(Progress::polling(
                Duration::from_millis(200),
                "Starting",
                message,
            ));
        }
        self.complete(PROVISIONED, "the server is running");
        outcome
    }

    async fn administer(&mut self, endpoint: &Endpoint, wish: Option<Wish>) -> Outcome {
        let wish = wish.and_then(|wish| self.unless_unfit(allowed(wish)));
        self.rotate(wish.as_ref()).await?;
        if let Some(applied) = self.state.applied.as_ref().map(|it| self.state.login(it)) {
            match self.log_in(endpoint, &applied).await {
                Ok(session) => self.pass.status.version = Some(session.dialect().describe()),
                // Someone has changed or dropped the account, or the volume is a new one.
                Err(error) if error.is_wrong_password() || error.may_be_unknown_user() => {
                    self.restore(endpoint, &applied).await?;
                }
                Err(error) => return Err(error.into()),
            }
        }
        self.complete(PASSWORD_APPLIED, "the server accepts the login");
        Ok(Progress::Done)
    }

    /// Applies the volume and the StatefulSet. A change that fails leaves a running server alone,
    /// and is only a setback.
    async fn run(
        &mut self,
        workload: &Workload<'_>,
        boot: &Boot,
    ) -> Result<Result<Arc<StatefulSet>, Outcome>, Failure> {
        let (servers, name) = (self.servers, workload.name);
        let running = self.pass.children(&servers.stateful_sets).pop();
        let claim = self.pass.get(servers.claims.cache(), &claim_name(name));
        if claim
            .as_ref()
            .is_some_and(|it| it.metadata.deletion_timestamp.is_some())
        {
            let message = format!("the volume {} is being deleted", claim_name(name));
            let waiting = Ok(Progress::waiting("VolumeDeleted", message));
            return Ok(self.carry_on(running, waiting));
        }
        let wanted = workload.claim(claim.as_deref())?;
        match self.pass.apply_retained(&servers.claims, wanted).await {
            Err(Failure::Retry { cause, .. } | Failure::Stalled(cause))
                if claim.is_some() && cause.reason != "Conflict" =>
            {
                let message = format!("inCluster.storage.size: {}", cause.message);
                self.set_back(PROVISIONED, Err(Failure::retry("VolumeNotGrown", message)));
            }
            other => drop(other?),
        }

        let applied = async {
            let tried = running
                .as_ref()
                .map(|it| it.annotations().get(TRIED_ANNOTATION));
            if tried.is_some_and(|tried| tried != workload.settings().ok().as_ref()) {
                if let (Some(running), Some(_)) = (&running, &self.state.applied) {
                    workload.check_layout(running)?;
                }
                let trial = self.pass.apply(&servers.pods, workload.trial()?).await?;
                if let Some(outcome) = verdict(&trial) {
                    return outcome.map(Err);
                }
            }
            let wanted = workload.stateful_set(boot)?;
            self.pass
                .apply(&servers.stateful_sets, wanted)
                .await
                .map(Ok)
        };
        let applied = applied.await;
        self.pass.prune(&servers.pods).await?;
        Ok(match applied {
            Ok(Ok(stateful_set)) => Ok(stateful_set),
            Ok(Err(waiting)) => self.carry_on(running, Ok(waiting)),
            Err(failure) => self.carry_on(running, Err(failure)),
        })
    }

    fn carry_on(
        &mut self,
        running: Option<Arc<StatefulSet>>,
        outcome: Outcome,
    ) -> Result<Arc<StatefulSet>, Outcome> {
        let running = running.ok_or_else(|| outcome.clone())?;
        self.set_back(PROVISIONED, outcome);
        Ok(running)
    }
}

impl Servers {
    pub(super) async fn destroy_in_cluster(&self, pass: &Pass<MySQLServer>) -> Result<(), Failure> {
        pass.prune(&self.stateful_sets).await?;
        for claim in pass.children(&self.claims) {
            self.claims.delete(&claim).await?;
        }
        Ok(())
    }
}

fn allowed(wish: Wish) -> Result<Wish, Failure> {
    let name = &wish.login.username;
    if name.is_empty() || (accounts::is_system(name) && name != "root") {
        let message =
            format!("the username \"{name}\" is reserved; put another in the admin Secret");
        return Err(Failure::stalled("InvalidSecret", message));
    }
    Ok(wish)
}

/// `None` once the trial has passed.
fn verdict(trial: &Pod) -> Option<Outcome> {
    let phase = trial.status.as_ref().and_then(|it| it.phase.as_deref());
    let trouble = trouble(trial).or((phase == Some("Failed")).then(|| "it failed".to_owned()));
    Some(match (phase, trouble) {
        (Some("Succeeded"), _) => return None,
        (_, Some(trouble)) => Err(Failure::stalled(
            "ChangeRefused",
            format!(
                "the server runs on unchanged, because pod {} could not try the new image and \
                 options: {trouble}",
                trial.name_any()
            ),
        )),
        (_, None) => Ok(Progress::waiting(
            "TryingChange",
            "a pod is trying the new image and options out",
        )),
    })
}

fn ready_for(pod: &Pod) -> Option<Duration> {
    let ready = operator_core::pod::condition(pod, "Ready")?;
    let since = ready.last_transition_time.as_ref()?.0;
    Some(Timestamp::now().duration_since(since).unsigned_abs())
}

/// `None` once the pod is the current one and is ready.
fn still_starting(stateful_set: &StatefulSet, pod: Option<&Pod>) -> Option<Outcome> {
    let status = stateful_set.status.clone().unwrap_or_default();
    let current = pod.filter(|pod| {
        let revision = pod.labels().get("controller-revision-hash");
        let mut owners = pod.owner_references().iter();
        status.observed_generation == stateful_set.metadata.generation
            && revision == status.update_revision.as_ref()
            && owners.any(|owner| Some(&owner.uid) == stateful_set.metadata.uid.as_ref())
            && pod.metadata.deletion_timestamp.is_none()
    });
    if current.and_then(ready_for).is_some() {
        return None;
    }
    let pod_name = format!("{}-0", stateful_set.name_any());
    Some(Ok(match current.and_then(trouble) {
        Some(trouble) => Progress::waiting("PodNotRunning", format!("pod {pod_name}: {trouble}")),
        None => Progress::waiting("Starting", format!("waiting for pod {pod_name}")),
    }))
}
