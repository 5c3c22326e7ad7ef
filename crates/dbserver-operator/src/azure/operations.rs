//! Writes to ARM, which take minutes. Their progress is kept in a resource's status, so that no
//! pass waits for one and a restarted operator picks it up.

use std::time::Duration;

use k8s_openapi::{
    apimachinery::pkg::apis::meta::v1::Time,
    jiff::{SignedDuration, Timestamp},
};
use operator_core::{Cause, Failure, Outcome, Progress, now};
use reqwest::{Method, StatusCode};
use secrecy::{ExposeSecret, SecretString};
use serde_json::{Value, json};

use super::Arm;
use crate::{
    api::{Attempt, Operations, Running},
    digest,
};

const FIRST_PAUSE_SECONDS: i64 = 2;
const LONGEST_PAUSE_SECONDS: i64 = 15 * 60;

pub struct Request {
    /// Requests for one purpose share a backoff, and do not hold up those for another.
    pub purpose: String,
    pub method: Method,
    pub path: String,
    pub body: Option<Value>,
    /// Joins the body at the last moment, so that nothing else can print or digest it.
    pub password: Option<SecretString>,
}

impl Request {
    pub fn new(purpose: &str, method: Method, path: &str, body: Option<Value>) -> Self {
        Self {
            purpose: purpose.to_owned(),
            method,
            path: path.to_owned(),
            body,
            password: None,
        }
    }
}

pub enum Resumed {
    Nothing,
    Running(Progress),
    Succeeded(String),
    /// Or Azure no longer knows of it.
    Failed(Failure),
}

pub fn failure(purpose: &str, error: &str, pause: Duration) -> Failure {
    Failure::Retry {
        cause: Cause::new("AzureOperationFailed", format!("{purpose}: {error}")),
        after: Some(pause),
    }
}

impl Operations {
    pub fn progress(purpose: &str, pause: Duration) -> Progress {
        let message = format!("waiting for Azure to finish: {purpose}");
        Progress::polling(pause, "AzureWorking", message)
    }

    /// Call when there is nothing left to do for `purpose`.
    pub fn settle(&mut self, purpose: &str) {
        self.attempts.remove(purpose);
    }

    /// Why the last request for `purpose` failed, if it did.
    pub fn error(&self, purpose: &str) -> Option<&str> {
        self.attempts.get(purpose)?.error.as_deref()
    }

    /// Success earns a pause too: if its effect never shows, we must not ask again and again.
    fn end(&mut self, purpose: &str, error: Option<String>) -> &Attempt {
        self.running = None;
        let attempt = self.attempts.entry(purpose.to_owned()).or_default();
        let pause = FIRST_PAUSE_SECONDS * 3_i64.pow(attempt.count.clamp(1, 10) - 1);
        attempt.not_before = Some(Time(
            now().0 + SignedDuration::from_secs(pause.min(LONGEST_PAUSE_SECONDS)),
        ));
        attempt.error = error;
        attempt
    }
}

impl Attempt {
    /// What to report while it is too early to try again.
    fn pause(&self, purpose: &str) -> Option<Outcome> {
        let left = Timestamp::now().duration_until(self.not_before.as_ref()?.0);
        let left = Duration::try_from(left).ok()?;
        Some(match &self.error {
            Some(error) => Err(failure(purpose, error, left)),
            None => Ok(Operations::progress(purpose, left)),
        })
    }
}

impl Arm {
    /// Polls the running operation once.
    pub async fn resume(&self, operations: &mut Operations) -> Result<Resumed, Failure> {
        let Some(Running { purpose, poll_url }) = operations.running.clone() else {
            return Ok(Resumed::Nothing);
        };
        let mut end = |error: Option<String>| {
            Ok(match &operations.end(&purpose, error).error {
                None => Resumed::Succeeded(purpose.clone()),
                Some(error) => Resumed::Failed(failure(&purpose, error, Duration::ZERO)),
            })
        };
        // Azure may answer a write with its result, and then there is nothing to poll.
        if poll_url.is_empty() {
            return end(None);
        }
        let Some(url) = self.own_url(&poll_url) else {
            return end(Some("its poll URL is not Azure Resource Manager's".into()));
        };
        let reply = self.call(Method::GET, url, None).await?;
        let running = Resumed::Running(Operations::progress(&purpose, reply.pause));
        // A failed operation is an HTTP 200 too. A `Location` URL has no `status`, and says 202.
        match (reply.status, reply.body["status"].as_str()) {
            (StatusCode::OK, Some("Failed" | "Canceled")) => end(Some(reply.error())),
            (StatusCode::OK | StatusCode::NO_CONTENT, Some("Succeeded") | None) => end(None),
            (StatusCode::OK | StatusCode::ACCEPTED, _) => Ok(running),
            (status, _) if status.is_client_error() => end(Some(reply.error())),
            _ => Err(reply.failure()),
        }
    }

    /// Starts `request`, unless the same one has to wait its backoff out. `inputs` names whatever
    /// else makes it a different request. Never returns `Done`.
    pub async fn send(
        &self,
        operations: &mut Operations,
        request: Request,
        inputs: &str,
    ) -> Outcome {
        let Request {
            purpose, mut body, ..
        } = request;
        let id = digest(&json!([request.path, body, inputs]).to_string());
        let earlier = operations.attempts.get(&purpose);
        let earlier = earlier.filter(|earlier| earlier.request == id);
        if let Some(pause) = earlier.and_then(|earlier| earlier.pause(&purpose)) {
            return pause;
        }
        let attempt = Attempt {
            count: earlier.map_or(0, |it| it.count).saturating_add(1),
            request: id,
            ..Attempt::default()
        };
        let password = request.password.as_ref().map(|it| it.expose_secret());
        if let (Some(body), Some(password)) = (&mut body, password) {
            body["properties"]["administratorLoginPassword"] = json!(password);
        }
        let deletes = request.method == Method::DELETE;
        let url = self.url(&request.path);
        let reply = self.call(request.method, url, body.as_ref()).await?;
        operations.attempts.insert(purpose.clone(), attempt);
        if reply.status.is_success() || (deletes && reply.status == StatusCode::NOT_FOUND) {
            let pause = reply.poll_url.as_ref().map(|_| reply.pause);
            let progress = Operations::progress(&purpose, pause.unwrap_or_default());
            let poll_url = reply.poll_url.unwrap_or_default();
            operations.running = Some(Running { purpose, poll_url });
            return Ok(progress);
        }
        let error = reply.error();
        let error = password.map_or(error.clone(), |it| error.replace(it, "(the password)"));
        let pause = operations.end(&purpose, Some(error)).pause(&purpose);
        pause.unwrap_or(Err(Failure::Raced))
    }
}
