//! Short-lived containers. Each ends and removes itself, even if the operator dies.

use futures::future::join_all;
use operator_core::Failure;

use super::{Engine, error::Error, program::unprivileged};
use crate::plan::{balancer::Wanted, container::HELPER_OF, haproxy::TRIAL};

impl Engine {
    /// Succeeds if the wanted image can run the wanted configuration. Gives way to `other_work`.
    pub(super) async fn try_image(
        &self,
        wanted: &Wanted,
        other_work: impl Future<Output = ()>,
    ) -> Result<(), Failure> {
        let trial = async {
            let id = self.helper(wanted, &wanted.image, TRIAL, "none").await?;
            self.start(&id).await?.loaded().await
        };
        let verdict = tokio::select! {
            biased;
            () = other_work => Err(Failure::Raced),
            verdict = trial => verdict.map_err(Failure::from),
        };
        self.remove_helpers(&wanted.identity.uid).await?;
        verdict
    }

    /// Takes the `count` lowest free addresses of the network until the helpers are removed.
    pub(super) async fn occupy(
        &self,
        wanted: &Wanted,
        image: &str,
        count: usize,
    ) -> Result<(), Error> {
        let occupy_one = async || -> Result<(), Error> {
            let network = &wanted.identity.network;
            let id = self.helper(wanted, image, "sleep 120", network).await?;
            self.writer()?.start_container(&id, None).await?;
            Ok(())
        };
        let results = join_all((0..count).map(|_| occupy_one())).await;
        results.into_iter().collect()
    }

    pub(super) async fn remove_helpers(&self, uid: &str) -> Result<(), Error> {
        let helpers = self.list(&format!("{HELPER_OF}={uid}")).await?;
        let removals = join_all(helpers.iter().map(|helper| self.remove(&helper.id))).await;
        let removing_itself = |result: &Result<_, Error>| match result {
            Err(error) => error.has_status(409),
            Ok(()) => false,
        };
        let others = removals.into_iter().filter(|it| !removing_itself(it));
        others.collect()
    }

    async fn helper(
        &self,
        wanted: &Wanted,
        image: &str,
        script: &str,
        network: &str,
    ) -> Result<String, Error> {
        let mut body = unprivileged(image, script, &wanted.config);
        body.labels = Some([(HELPER_OF.to_owned(), wanted.identity.uid.clone())].into());
        let host = body.host_config.get_or_insert_default();
        host.auto_remove = Some(true);
        host.network_mode = Some(network.to_owned());
        self.create(None, body).await
    }
}
