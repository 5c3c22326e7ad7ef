//! A server in Azure: the course of a pass, and its password.

use std::{sync::Arc, time::Duration};

use operator_core::{Cause, ConditionType, Failure, LocalRef, Outcome, Progress, now};
use reqwest::Method;
use serde_json::{Value, json};
use sql_connection::{Target, TlsMode};

use super::{
    PASSWORD_APPLIED, PROVISIONED, Visit,
    admin::{Wish, username_changed},
    azure_lifecycle::{CREATE, source_of},
};
use crate::{
    api::{Azure, AzureStatus, Creation, DEFAULT_PORT, MySQLServer, Operations},
    azure::{
        Arm, Request, Resumed,
        plan::{self, text},
    },
    secrets::{Endpoint, State},
};

const PASSWORD: &str = "password";

/// Not a step: a server is ready before any firewall rule lets the operator in.
const REACHABLE: ConditionType = "Reachable";
pub(super) const LOOK_AGAIN: Duration = Duration::from_secs(5);

impl Visit<'_> {
    pub(super) async fn azure(&mut self, spec: &Azure, wish: Option<Wish>) -> Outcome {
        let (arm, name) = (self.context.arm()?, self.pass.key().name().to_owned());
        plan::check_name(spec.server_name(&name))?;
        if let Some(progress) = self.resume(arm, spec).await? {
            return Ok(progress);
        }
        let wish = wish.filter(|_| spec.replica_of.is_none());
        let wish = wish.filter(|it| self.unless_unfit(plan::check_login(&it.login)).is_some());
        let id = spec.resource_id(&name);
        let Some(live) = arm.get(&id).await? else {
            return self.create(arm, spec, &id, wish).await;
        };
        if let Some(outcome) = self.take_ownership(arm, spec, &id, &live).await? {
            return outcome;
        }
        self.pass.status.version = Some(format!("MySQL {}", text(&live, "/properties/version")));
        match text(&live, "/properties/state") {
            "Ready" => {}
            state @ ("Stopped" | "Disabled") => {
                let message = format!("the server is {state}; start it in Azure");
                return Ok(Progress::waiting("ServerStopped", message));
            }
            state => return Ok(Operations::progress(state, LOOK_AGAIN)),
        }

        self.note_login(arm, spec, &live, wish).await?;
        if let Some(pending) = self.state.pending.clone() {
            let mut request = Request::new(PASSWORD, Method::PATCH, &id, Some(json!({})));
            request.password = Some(pending);
            if let Some(started) = self.start(arm, PASSWORD_APPLIED, request).await {
                self.complete(PROVISIONED, "the server exists in Azure");
                return started;
            }
        } else {
            self.azure_status().operations.settle(PASSWORD);
            self.complete(PASSWORD_APPLIED, "Azure has accepted the password");
        }
        if let Some(started) = self.converge_settings(arm, spec, &id, &live).await? {
            return started;
        }
        self.complete(PROVISIONED, "the server in Azure agrees with the spec");
        self.try_login(plan::is_replica(&live)).await
    }

    pub(super) fn azure_status(&mut self) -> &mut AzureStatus {
        self.pass.status.azure.get_or_insert_default()
    }

    /// Sends `request`. Returns the pass's outcome if Azure is now at work, else sets `step` back.
    pub(super) async fn start(
        &mut self,
        arm: &Arm,
        step: ConditionType,
        request: Request,
    ) -> Option<Outcome> {
        let outcome = self.send(arm, request).await;
        if self.azure_status().operations.running.is_some() {
            return Some(outcome);
        }
        self.set_back(step, outcome);
        None
    }

    pub(super) async fn send(&mut self, arm: &Arm, request: Request) -> Outcome {
        // An edit, or another password, deserves a try without waiting.
        let password = request.password.as_ref().and(self.state.version.as_ref());
        let inputs = json!([self.pass.object().metadata.generation, password]).to_string();
        (arm.send(&mut self.azure_status().operations, request, &inputs)).await
    }

    /// Ends the pass whenever there was an operation. Its end must be in the status before another
    /// password is staged, or a crash would let its success pass for that one's.
    async fn resume(&mut self, arm: &Arm, spec: &Azure) -> Result<Option<Progress>, Failure> {
        let operations = &mut self.azure_status().operations;
        if operations
            .running
            .as_ref()
            .is_some_and(|it| it.purpose == PASSWORD)
        {
            self.complete(PROVISIONED, "the server exists in Azure");
        }
        let purpose = match arm.resume(&mut self.azure_status().operations).await? {
            Resumed::Nothing => return Ok(None),
            Resumed::Running(progress) => return Ok(Some(progress)),
            Resumed::Failed(failure) => return Err(failure),
            Resumed::Succeeded(purpose) => {
                if purpose == CREATE {
                    let (since, succeeded) = (now(), true);
                    self.azure_status().creation = Some(Creation { since, succeeded });
                }
                if purpose == PASSWORD || (purpose == CREATE && source_of(spec).is_none()) {
                    self.change(State::promote).await?;
                }
                purpose
            }
        };
        Ok(Some(Operations::progress(&purpose, Duration::ZERO)))
    }

    /// Records where the server is and who administers it, and stages a new password.
    async fn note_login(
        &mut self,
        arm: &Arm,
        spec: &Azure,
        live: &Value,
        wish: Option<Wish>,
    ) -> Result<(), Failure> {
        let username = text(live, "/properties/administratorLogin");
        let host = text(live, "/properties/fullyQualifiedDomainName").to_owned();
        let port = DEFAULT_PORT;
        let source = spec.replica_of.as_ref().and_then(|it| self.source(it));
        let source = source.and_then(|source| self.context.state_of(&source));
        self.change(|state| {
            state.username = username.to_owned();
            state.applied = source.and_then(|it| it.applied).or(state.applied.take());
            state.endpoint = Some(Endpoint {
                target: Target { host, port },
                tls: TlsMode::Verified,
                ca: arm.ca().map(str::to_owned),
            });
        })
        .await?;

        let Some(mut wish) = wish else { return Ok(()) };
        if wish.version.is_some() && wish.login.username != username {
            self.set_back(PASSWORD_APPLIED, Err(username_changed(username)));
            return Ok(());
        }
        wish.login.username = username.to_owned();
        let refused = self.azure_status().operations.error(PASSWORD).is_some();
        match self.state.pending {
            None => drop(self.stage(&wish).await?),
            // Azure needs no old password, so one that it would not take can simply be replaced.
            Some(_) if refused => self.make_pending(&wish.login).await?,
            Some(_) => {}
        }
        Ok(())
    }

    /// Azure never shows the password, so only a login can tell that someone has reset it.
    async fn try_login(&mut self, is_replica: bool) -> Outcome {
        let State {
            endpoint: Some(endpoint),
            applied: Some(applied),
            pending: None,
            ..
        } = &self.state
        else {
            return Ok(Progress::Done);
        };
        let login = self.state.login(applied);
        let Err(error) = self.log_in(endpoint, &login).await.map(drop) else {
            self.azure_status().password_resent = false;
            let cause = Cause::new(REACHABLE, "the operator can log in");
            self.pass.note(REACHABLE, true, &cause);
            return Ok(Progress::Done);
        };
        self.pass.find(&self.context.rules, self.pass.key());
        let cause = Cause::new("LoginFailed", error.to_string());
        self.pass.note(REACHABLE, false, &cause);
        if !error.is_wrong_password() || is_replica {
            return Ok(Progress::Done);
        }
        if self.azure_status().password_resent {
            let message = "the server refuses the password that Azure accepted; \
                           check that the parameter aad_auth_only is OFF";
            self.set_back(
                PASSWORD_APPLIED,
                Err(Failure::stalled("AccessDenied", message)),
            );
            return Ok(Progress::Done);
        }
        self.make_pending(&login).await?;
        self.azure_status().password_resent = true;
        Ok(Operations::progress(PASSWORD, Duration::ZERO))
    }

    pub(super) fn source(&self, reference: &LocalRef) -> Option<Arc<MySQLServer>> {
        let state = State::name(&reference.name);
        self.pass.get(self.context.our_secrets.cache(), &state);
        self.pass.get(&self.context.servers, &reference.name)
    }
}
