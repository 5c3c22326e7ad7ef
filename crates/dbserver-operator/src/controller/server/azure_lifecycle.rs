//! Creating, adopting and deleting a server in Azure.

use std::time::Duration;

use k8s_openapi::jiff::Timestamp;
use operator_core::{Failure, Key, LocalRef, Outcome, Pass, Progress, now};
use reqwest::Method;
use serde_json::Value;

use super::{Servers, Visit, admin::Wish, azure::LOOK_AGAIN};
use crate::{
    api::{Azure, AzureStatus, Creation, MySQLServer, Operations},
    azure::{
        Arm, Request, Resumed, failure, ownership,
        plan::{self, text},
    },
    sql::owners::Adoption,
};

pub(super) const CREATE: &str = "create";
const ADOPT: &str = "adopt";
const DELETE: &str = "delete";

/// How long a server that we asked for may stay out of sight before it counts as absent.
const LONGEST_UNSEEN: Duration = Duration::from_secs(30 * 60);

impl Visit<'_> {
    pub(super) async fn create(
        &mut self,
        arm: &Arm,
        spec: &Azure,
        id: &str,
        wish: Option<Wish>,
    ) -> Outcome {
        let key = self.pass.key().clone();
        if awaited(arm, spec, &key, self.azure_status()).await? {
            // A creation that failed can go on holding the name.
            if let Some(error) = self.azure_status().operations.error(CREATE) {
                return Err(failure(CREATE, error, LOOK_AGAIN));
            }
            let message = "Azure does not show the new server yet";
            let pause = Duration::from_secs(2);
            return Ok(Progress::polling(pause, "AzureWorking", message));
        }
        // A PUT would overwrite a server that is there but out of sight.
        if !name_is_free(arm, spec, &key).await? {
            let name = spec.server_name(key.name());
            let message = format!("a server elsewhere in Azure is called {name}; set azure.name");
            return Err(Failure::retry("NameTaken", message));
        }
        let mut source = None;
        if let Some(reference) = source_of(spec) {
            let found = self.source(reference);
            source = found.and_then(|it| it.status.as_ref()?.azure.as_ref()?.resource_id.clone());
            let name = &reference.name;
            let Some(source_id) = &source else {
                let message = format!("MySQLServer {name} is not in Azure yet");
                return Ok(Progress::waiting("WaitingForSource", message));
            };
            // A copy gives away all of the source's data.
            if !arm.is_owned_by(source_id, &key.sibling(name)).await? {
                let message = format!("MySQLServer {name} no longer owns its server in Azure");
                return Err(Failure::retry("WaitingForSource", message));
            }
        } else if let Some(wish) = wish.filter(|it| self.state.logins().first() != Some(&it.login))
        {
            // There is no server, so no earlier password can be in force.
            self.change(|state| state.applied = None).await?;
            self.make_pending(&wish.login).await?;
        }
        let body = plan::creation(
            spec,
            &key.to_string(),
            &self.state.username,
            source.as_deref(),
        );
        let mut request = Request::new(CREATE, Method::PUT, id, Some(body));
        if source.is_none() {
            request.password = self.state.pending.clone().or(self.state.applied.clone());
            if request.password.is_none() {
                return self.setback.take().unwrap_or(Err(Failure::Raced));
            }
        }

        let status = self.azure_status();
        (status.resource_id, status.state) = (None, None);
        status.managed.tags.extend(spec.tags.keys().cloned());
        status.managed.replica = spec.replica_of.is_some();
        // Stored a pass ahead, so that a deletion after a crash knows that a server may be coming.
        if status.creation.as_ref().is_none_or(|it| !is_recent(it)) {
            let (since, succeeded) = (now(), false);
            status.creation = Some(Creation { since, succeeded });
            return Ok(Operations::progress(CREATE, Duration::ZERO));
        }
        self.send(arm, request).await
    }

    /// `None` if the server is this resource's, and marked so.
    pub(super) async fn take_ownership(
        &mut self,
        arm: &Arm,
        spec: &Azure,
        id: &str,
        live: &Value,
    ) -> Result<Option<Outcome>, Failure> {
        let (key, generation) = (
            self.pass.key().clone(),
            self.pass.object().metadata.generation,
        );
        let status = self.azure_status();
        let owner = ownership::owner(live);
        let adoption = Adoption::new(spec.adopt, generation, status.owned_generation);
        let fault = ownership::refusal(&key, owner.as_deref(), adoption);
        let fault = fault.filter(|_| !is_ours(&key, status, live));
        if let Some(fault) = fault {
            (status.resource_id, status.created_at, status.creation) = (None, None, None);
            if self.state.version.is_some() {
                self.change(|state| (state.endpoint, state.applied) = (None, None))
                    .await?;
            }
            let name = spec.server_name(key.name());
            return Err(Failure::stalled(
                "Conflict",
                format!("the Azure server {name} {fault}"),
            ));
        }
        plan::check_immutable(spec, live)?;
        if owner != Some(key.to_string()) {
            let tags = plan::retagging(spec, &status.managed, &key.to_string(), live);
            let request = Request::new(ADOPT, Method::PATCH, id, tags);
            return Ok(Some(self.send(arm, request).await));
        }
        status.operations.settle(CREATE);
        status.operations.settle(ADOPT);
        status.creation = None;
        status.resource_id = Some(id.to_owned());
        status.created_at = Some(text(live, "/systemData/createdAt").to_owned());
        status.owned_generation = generation;
        status.state = Some(text(live, "/properties/state").to_owned());
        Ok(None)
    }
}

impl Servers {
    /// `was_ours` is the state Secret's word. It knows of a retained server that this resource
    /// has not seen yet.
    pub(super) async fn destroy_in_azure(
        &self,
        pass: &mut Pass<MySQLServer>,
        spec: &Azure,
        was_ours: bool,
    ) -> Outcome {
        let key = pass.key().clone();
        let status = pass.status.azure.get_or_insert_default();
        let adopting = status.operations.attempts.contains_key(ADOPT);
        if status.resource_id.is_none() && status.creation.is_none() && !adopting && !was_ours {
            return Ok(Progress::Done);
        }
        let (arm, id) = (self.context.arm()?, spec.resource_id(key.name()));
        match arm.resume(&mut status.operations).await? {
            Resumed::Running(progress) => return Ok(progress),
            Resumed::Succeeded(purpose) if purpose == DELETE => return Ok(Progress::Done),
            _ => {}
        }
        match arm.get(&id).await? {
            None if awaited(arm, spec, &key, status).await? => {
                Ok(Operations::progress(CREATE, LOOK_AGAIN))
            }
            Some(live) if text(&live, "/properties/state") == "Dropping" => {
                Ok(Operations::progress(DELETE, LOOK_AGAIN))
            }
            Some(live) if is_ours(&key, status, &live) => {
                (status.creation, status.resource_id) = (None, Some(id.clone()));
                let request = Request::new(DELETE, Method::DELETE, &id, None);
                arm.send(&mut status.operations, request, "").await
            }
            _ => Ok(Progress::Done),
        }
    }
}

pub(super) fn source_of(spec: &Azure) -> Option<&LocalRef> {
    let restored = spec.restore.as_ref().map(|it| &it.source_ref);
    spec.replica_of.as_ref().or(restored)
}

/// A server that has merely lost its tag is known by the moment of its creation.
fn is_ours(key: &Key, status: &AzureStatus, live: &Value) -> bool {
    let created_at = text(live, "/systemData/createdAt");
    match ownership::owner(live) {
        Some(owner) => owner == key.to_string(),
        None => !created_at.is_empty() && status.created_at.as_deref() == Some(created_at),
    }
}

fn is_recent(creation: &Creation) -> bool {
    Timestamp::now()
        .duration_since(creation.since.0)
        .unsigned_abs()
        < LONGEST_UNSEEN
}

/// Whether a server that Azure does not show is one that we asked for, and is still to appear.
async fn awaited(
    arm: &Arm,
    spec: &Azure,
    key: &Key,
    status: &AzureStatus,
) -> Result<bool, Failure> {
    match status.creation.as_ref().filter(|it| is_recent(it)) {
        Some(creation) => Ok(creation.succeeded || !name_is_free(arm, spec, key).await?),
        None => Ok(false),
    }
}

async fn name_is_free(arm: &Arm, spec: &Azure, key: &Key) -> Result<bool, Failure> {
    let (region, name) = (plan::region(&spec.location), spec.server_name(key.name()));
    arm.name_is_free(&spec.subscription_id, &region, name).await
}
