//! Runs the test operator on a thread of its own, as a process would, under a service account.

use std::{net::SocketAddr, ops::Deref, sync::Arc, thread::JoinHandle};

use anyhow::{Context, ensure};
use clap::Parser;
use kube::{Api, CustomResourceExt};
use operator_core::{CommonArgs, Operator, crd};
use serde_json::{Value, json};
use testkit::{Account, Metrics, Relay, Sandbox, eventually, own_loopback};
use tokio::sync::OnceCell;
use tokio_util::sync::CancellationToken;

use crate::widget::{POKE, Part, Probe, Widget};

pub const NOTHING: [&str; 0] = [];

pub struct Fixture {
    sandbox: Sandbox,
    pub account: Account,
}

pub struct Replica {
    pub probe: Arc<Probe>,
    http: SocketAddr,
    terminate: CancellationToken,
    kill: CancellationToken,
    thread: Option<JoinHandle<anyhow::Result<()>>>,
}

#[derive(Parser)]
struct Flags {
    #[command(flatten)]
    common: CommonArgs,
}

impl Fixture {
    pub async fn new() -> Self {
        static DEFINED: OnceCell<()> = OnceCell::const_new();
        let sandbox = Sandbox::new("core").await;
        let define = async || {
            let (widget, part) = (
                json!(crd::definition::<Widget>().unwrap()),
                json!(Part::crd()),
            );
            sandbox.define(&format!("{widget}\n---\n{part}")).await;
        };
        DEFINED.get_or_init(define).await;
        let children = ["configmaps", "secrets", "services", "deployments", "parts"];
        let rule = |resources: &[&str], verbs: &str| {
            let verbs = Vec::from_iter(verbs.split(' '));
            json!({"apiGroups": ["*"], "resources": resources, "verbs": verbs})
        };
        let rules = json!([
            rule(&["widgets"], "get list watch patch"),
            rule(&["widgets/status"], "patch"),
            rule(&["latecomers"], "list watch"),
            rule(&children, "get list watch create patch delete"),
            rule(&["pods/eviction"], "create"),
            rule(&["events"], "create patch"),
            rule(&["leases"], "get list watch create update"),
        ]);
        let account = sandbox.account("widgets", rules).await;
        Self { sandbox, account }
    }

    /// Starts a replica without leader election, and waits until it is ready.
    pub async fn start(&self, set_up: fn(&Operator, Arc<Probe>)) -> Replica {
        let replica = self.spawn(&["--leader-election=false"], None, set_up).await;
        replica.wait_until_ready().await;
        replica
    }

    pub fn args(&self, http: SocketAddr, flags: &[&str]) -> CommonArgs {
        let (address, namespace) = (http.to_string(), self.namespace());
        let always = ["", "--watch-namespaces", namespace, "--http-addr", &address];
        Flags::parse_from([&always, flags].concat()).common
    }

    pub async fn spawn(
        &self,
        flags: &[&str],
        relay: Option<&Relay>,
        set_up: impl FnOnce(&Operator, Arc<Probe>) + Send + 'static,
    ) -> Replica {
        let http = SocketAddr::from((own_loopback(), 8080));
        let args = self.args(http, flags);
        let config = self.account.config(relay).await;
        let mut replica = Replica {
            probe: Arc::default(),
            http,
            terminate: CancellationToken::new(),
            kill: CancellationToken::new(),
            thread: None,
        };
        let (probe, kill) = (replica.probe.clone(), replica.kill.clone());
        let terminated = replica.terminate.clone().cancelled_owned();
        replica.thread = Some(std::thread::spawn(move || {
            let serve = operator_core::serve("widgets", args, config, terminated, async |it| {
                set_up(it, probe);
                Ok(())
            });
            let mut runtime = tokio::runtime::Builder::new_current_thread();
            let runtime = runtime.enable_all().build()?;
            let ended = runtime.block_on(kill.run_until_cancelled(serve));
            ended.context("killed")?
        }));
        replica
    }

    pub async fn widget(&self, name: &str, spec: Value) -> Value {
        self.widget_with(json!({"name": name}), spec).await
    }

    pub async fn widget_with(&self, metadata: Value, spec: Value) -> Value {
        let version = "test.keelson.dev/v1";
        let widget =
            json!({"apiVersion": version, "kind": "Widget", "metadata": metadata, "spec": spec});
        self.apply_value(&widget).await
    }

    /// Returns once a whole pass over the Widget's present state has ended.
    pub async fn settle(&self, replica: &Replica, name: &str) {
        // Passes over one object never overlap, so the start of the second ends the first.
        for _ in 0..2 {
            let poke = Some(fastrand::u64(..).to_string());
            let patch = json!({"metadata": {"annotations": {POKE: poke}}});
            self.patch("Widget", name, patch).await;
            eventually("a pass", async || {
                ensure!(replica.probe.passes(name).iter().any(|it| it.poke == poke));
                Ok(())
            })
            .await;
        }
    }

    /// The writes since the last call, as `verb resource/name code`, less those of events.
    pub async fn take_writes(&self) -> Vec<String> {
        self.flush_audit_log().await;
        let writes = self.account.writes().into_iter();
        self.account.reset();
        let writes = writes.filter(|it| it.resource != "events");
        let line =
            |it: testkit::Request| format!("{} {} {} {}", it.verb, it.resource, it.name, it.code);
        writes.map(line).collect()
    }

    /// Waits until the audit log shows a request made now, and so all that ended earlier.
    pub async fn flush_audit_log(&self) {
        let client = self.account.config(None).await.try_into().unwrap();
        let marker = format!("marker-{}", fastrand::u64(..));
        let widgets = Api::<Widget>::default_namespaced(client);
        widgets.get_opt(&marker).await.unwrap();
        eventually("the audit log", async || {
            ensure!(self.account.requests().iter().any(|it| it.name == marker));
            Ok(())
        })
        .await;
    }

    pub async fn wait_seen(&self, name: &str, text: Option<&str>) -> Value {
        let seen = |widget: &Value| {
            widget["status"]["observedGeneration"] == widget["metadata"]["generation"]
                && widget["status"]["seen"].as_str() == text
        };
        self.wait_for("Widget", name, seen).await
    }
}

impl Deref for Fixture {
    type Target = Sandbox;

    fn deref(&self) -> &Sandbox {
        &self.sandbox
    }
}

impl Replica {
    /// The status code and the body.
    pub async fn get(&self, path: &str) -> (u16, String) {
        let client = reqwest::Client::builder().no_proxy().tls_certs_only([]);
        let (client, url) = (
            client.build().unwrap(),
            format!("http://{}{path}", self.http),
        );
        let response = eventually(path, async || Ok(client.get(&url).send().await?)).await;
        (response.status().as_u16(), response.text().await.unwrap())
    }

    pub async fn metrics(&self) -> Metrics {
        Metrics(self.get("/metrics").await.1)
    }

    pub async fn wait_until_ready(&self) {
        eventually("readiness", async || {
            ensure!(self.get("/readyz").await.0 == 200);
            Ok(())
        })
        .await;
    }

    pub async fn wait_for_passes(&self, name: &str, count: usize) {
        eventually("passes", async || {
            ensure!(self.probe.passes(name).len() >= count);
            Ok(())
        })
        .await;
    }

    pub async fn wait_for_hanging(&self, count: usize) {
        eventually("passes to hang", async || {
            ensure!(self.probe.hanging.lock().len() >= count);
            Ok(())
        })
        .await;
    }

    /// What SIGTERM does.
    pub fn terminate(&self) {
        self.terminate.cancel();
    }

    pub async fn ended(mut self) -> anyhow::Result<()> {
        eventually("the operator to end", async || {
            ensure!(self.thread.as_ref().unwrap().is_finished());
            Ok(())
        })
        .await;
        self.thread.take().unwrap().join().unwrap()
    }
}

/// Like `kill -9`: nothing is drained or released.
impl Drop for Replica {
    fn drop(&mut self) {
        self.kill.cancel();
        self.thread.take().map(JoinHandle::join);
    }
}

/// An admission policy that refuses some updates in one namespace, until it is dropped.
pub struct Refusal(String);

impl Refusal {
    /// `refused` is a CEL expression. `attempt` is a merge patch that it refuses.
    pub async fn new(
        fixture: &Fixture,
        kind: &str,
        name: &str,
        refused: &str,
        attempt: Value,
    ) -> Self {
        let (namespace, plural) = (fixture.namespace(), format!("{}s", kind.to_lowercase()));
        let policy = format!(
            "
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {{name: {namespace}}}
spec:
  matchConstraints:
    namespaceSelector: {{matchLabels: {{kubernetes.io/metadata.name: {namespace}}}}}
    resourceRules: [{{apiGroups: ['*'], apiVersions: ['*'], operations: [UPDATE], resources: [{plural}]}}]
  validations: [{{expression: \"!({refused})\", message: against the policy}}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {{name: {namespace}}}
spec: {{policyName: {namespace}, validationActions: [Deny]}}"
        );
        fixture.apply(&policy).await;
        let (api, attempt) = (fixture.api(kind).await, kube::api::Patch::Merge(attempt));
        let dry_run = kube::api::PatchParams::default().dry_run();
        eventually("the policy to bite", async || {
            let refusal = api.patch(name, &dry_run, &attempt).await.err();
            ensure!(refusal.is_some_and(|it| it.to_string().contains("against the policy")));
            Ok(())
        })
        .await;
        Self(namespace.to_owned())
    }
}

impl Drop for Refusal {
    fn drop(&mut self) {
        let kinds = "validatingadmissionpolicybinding,validatingadmissionpolicy";
        let mut kubectl = std::process::Command::new("kubectl");
        let _ = kubectl.args(["delete", kinds, &self.0]).output();
    }
}
