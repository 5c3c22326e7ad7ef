//! Gathers what routing needs to know of a set, from its probes or from its MariaDB.

use std::time::Duration;

use kube::ResourceExt;
use operator_core::Reconciler;
use tokio::sync::Semaphore;

use super::{Controller, SetPass, source::Source};
use crate::{
    api::{Pod, ProbeError, ProbeSpec, Role},
    health::{Rules, Standing, Tracker, Verdict},
    routing::{Member, Memory, Routes, Situation},
};

/// A new set's first pass waits this long for first answers, which saves it a round of writes.
const FIRST_ROUND: Duration = Duration::from_millis(250);
/// How many passes may wait so. Silent servers must not take all.
const MOST_FIRST_ROUNDS: usize = Controller::MOST_PASSES / 2;

pub(super) struct FirstRounds(Semaphore);

impl Default for FirstRounds {
    fn default() -> Self {
        Self(Semaphore::new(MOST_FIRST_ROUNDS))
    }
}

impl FirstRounds {
    async fn wait_if_room(&self, round: impl Future<Output = ()>) {
        if let Ok(_place) = self.0.try_acquire() {
            round.await;
        }
    }
}

impl Controller {
    /// Also returns why probes cannot be attempted, if they cannot.
    pub(super) async fn route(
        &self,
        pass: &SetPass,
        source: &Source,
        memory: &Memory<'_>,
    ) -> (Routes, Option<ProbeError>) {
        match &pass.object().spec.probe {
            Some(probe) => self.route_by_probe(pass, probe, source, memory).await,
            None => {
                self.monitors.forget(pass.key());
                (route_as_declared(pass, source, memory), None)
            }
        }
    }

    async fn route_by_probe(
        &self,
        pass: &SetPass,
        probe: &ProbeSpec,
        source: &Source,
        memory: &Memory<'_>,
    ) -> (Routes, Option<ProbeError>) {
        let rules = Rules::from(probe);
        let (endpoints, suspension) = match self.endpoints(pass, probe, source).await {
            Ok(endpoints) => (endpoints, None),
            Err(error) => (Vec::new(), Some(error)),
        };
        let (uid, wake) = (pass.object().uid(), pass.references().waker());
        let monitor = self.monitors.of(pass.key(), uid, rules, wake);
        let reachable = source
            .pods
            .iter()
            .map(|pod| &**pod)
            .filter(|pod| !pod.addresses.is_empty());
        monitor
            .tracker()
            .lock()
            .track(rules, reachable, |pod| memory.standing_of(pod));
        monitor.probe(rules, endpoints);
        match &suspension {
            Some(error) => monitor.tracker().lock().suspend(error),
            None if pass.status.members.is_empty() => {
                let round = monitor.first_round(FIRST_ROUND);
                self.first_rounds.wait_if_room(round).await;
            }
            None => {}
        }

        let mut tracker = monitor.tracker().lock();
        if let Some(primary) = source.declared_primary() {
            let is_new = pass.status.declared_primary.as_ref() != Some(&primary);
            tracker.fall_back_on(&primary, is_new);
        }
        let route = |tracker: &Tracker| {
            situation(pass, source, memory, |pod| tracker.standing(pod.name())).routes()
        };
        let mut routes = route(&tracker);
        // Knowing the writer may be all that the replicas' first verdicts waited for.
        tracker.follow(routes.lead.clone());
        if tracker.take_news() {
            routes = route(&tracker);
            tracker.follow(routes.lead.clone());
        }
        (routes, suspension)
    }
}

fn route_as_declared(pass: &SetPass, source: &Source, memory: &Memory) -> Routes {
    let primary = source.declared_primary();
    let standing_of = |pod: &Pod| {
        let role = match &primary {
            Some(primary) if primary == pod.name() => Some(Role::Primary),
            Some(_) => Some(Role::Replica),
            // Any pod may be about to become the primary, so readers stay but none joins them.
            None => memory
                .standing_of(pod)
                .is_fit_as(Role::Replica)
                .then_some(Role::Replica),
        };
        Standing {
            verdict: role.map(Verdict::fit),
            heard: true,
            ..Standing::default()
        }
    };
    situation(pass, source, memory, standing_of).routes()
}

fn situation(
    pass: &SetPass,
    source: &Source,
    memory: &Memory,
    standing_of: impl Fn(&Pod) -> Standing,
) -> Situation {
    let spec = &pass.object().spec;
    let members = source.pods.iter().map(|pod| Member {
        pod: pod.clone(),
        standing: standing_of(pod),
    });
    Situation {
        members: members.collect(),
        rules: spec.probe.as_ref().map(Rules::from),
        read_fallback: spec.read_fallback,
        cordoned: source.mariadb.as_ref().is_some_and(|it| it.is_cordoned()),
        declared_primary: source.declared_primary(),
        last_writer: memory.last_writer.clone(),
        primary_lost_at: pass.status.primary_lost_at.as_ref().map(|time| time.0),
        now: operator_core::now().0,
    }
}

#[cfg(test)]
mod tests {
    use futures::FutureExt;

    use super::*;

    #[test]
    fn silent_servers_cannot_take_every_pass() {
        let rounds = FirstRounds::default();
        let pass = |_| Box::pin(rounds.wait_if_room(std::future::pending()));
        let mut waiting: Vec<_> = (0..Controller::MOST_PASSES).map(pass).collect();
        waiting.retain_mut(|pass| pass.now_or_never().is_none());
        assert!((1..Controller::MOST_PASSES).contains(&waiting.len()));
    }
}
