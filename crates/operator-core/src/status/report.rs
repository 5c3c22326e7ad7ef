//! Turns what a pass found into conditions. Pure: nothing here talks to the API server.

use k8s_openapi::{
    apimachinery::pkg::apis::meta::v1::{Condition, Time},
    jiff::Timestamp,
};

use super::{ConditionType, PAUSED, READY, RECONCILING, Reported, STALLED, Summary};
use crate::{Cause, Failure, Outcome, Progress};

/// Messages may quote a backend's error, which can be of any length.
const LONGEST_MESSAGE: usize = 1000;

/// The next status of one object. It starts as the present one, so whatever is not set, other
/// controllers' conditions included, stays.
pub struct Report<K: Reported> {
    pub status: K::Status,
    pub(crate) generation: i64,
    deleting: bool,
    steps: &'static [ConditionType],
    /// What this pass has said about its steps: whether each is complete, and why.
    findings: Vec<(ConditionType, bool, Cause)>,
    ready_message: String,
    pub(super) failed: bool,
}

impl<K: Reported> Report<K> {
    /// `steps` are the conditions that `Ready` summarises, in order. There may be none.
    pub fn new(object: &K, steps: &'static [ConditionType]) -> Self {
        Self {
            status: object.status().cloned().unwrap_or_default(),
            generation: object.meta().generation.unwrap_or_default(),
            deleting: object.meta().deletion_timestamp.is_some(),
            steps,
            findings: Vec::new(),
            ready_message: String::new(),
            failed: false,
        }
    }

    pub fn complete(&mut self, step: ConditionType, cause: Cause) {
        self.findings.push((step, true, cause));
    }

    /// Marks a step as unfinished while the pass goes on to later ones.
    pub fn incomplete(&mut self, step: ConditionType, cause: Cause) {
        self.findings.push((step, false, cause));
    }

    /// The message of `Ready` if it turns out true.
    pub fn describe_ready(&mut self, message: impl Into<String>) {
        self.ready_message = message.into();
    }

    /// Sets a condition that is not a step. It stays until it is set again or cleared.
    pub fn note(&mut self, type_: ConditionType, holds: bool, cause: &Cause) {
        self.set(type_, if holds { "True" } else { "False" }, cause);
    }

    pub fn clear(&mut self, type_: ConditionType) {
        let conditions = &mut self.status.as_mut().conditions;
        conditions.retain(|condition| condition.type_ != type_);
    }

    /// Sets `Paused` and nothing else. Use it instead of [`Self::conclude`].
    pub fn pause(&mut self, cause: &Cause) {
        self.note(PAUSED, true, cause);
    }

    /// Sets the steps, `Ready`, kstatus's two conditions and `observedGeneration`.
    /// An outcome other than done is charged to the first step that the pass said nothing about.
    pub fn conclude(&mut self, outcome: &Outcome) {
        let stop = match outcome {
            Err(Failure::Raced) => return,
            Ok(Progress::Done | Progress::DoneFor(_)) => None,
            Ok(Progress::Waiting { cause, .. })
            | Err(Failure::Retry { cause, .. } | Failure::Stalled(cause)) => Some(cause),
        };
        self.failed = outcome.is_err();
        self.status.as_mut().observed_generation = self.generation;
        let (completed, first_unfinished) = self.conclude_steps(stop);
        // A failure says more than an earlier step that is merely under way.
        let blocker = match stop {
            Some(cause) if self.failed => Some(cause.clone()),
            _ => first_unfinished.or(stop.cloned()),
        };

        let stalled = matches!(outcome, Err(Failure::Stalled(_)));
        self.clear(PAUSED);
        self.clear(if stalled { RECONCILING } else { STALLED });
        let Some(mut blocker) = blocker else {
            self.clear(RECONCILING);
            let ready = Cause::new(READY, self.ready_message.clone());
            return self.note(READY, true, &ready);
        };
        if !self.deleting && !self.steps.is_empty() {
            let total = self.steps.len();
            blocker.message = format!("{completed} of {total} completed: {}", blocker.message);
        }
        self.note(READY, false, &blocker);
        self.note(if stalled { STALLED } else { RECONCILING }, true, &blocker);
    }

    /// Returns how many steps are complete, and the cause of the first that is not.
    fn conclude_steps(&mut self, stop: Option<&Cause>) -> (usize, Option<Cause>) {
        let (mut completed, mut first_unfinished) = (0, None);
        let mut stopped_at = None;
        for &step in self.steps {
            let finding = self.findings.iter().rfind(|(type_, ..)| *type_ == step);
            let (holds, cause) = match (finding, stop, stopped_at) {
                (Some((_, holds, cause)), ..) => (*holds, cause.clone()),
                (None, None, _) => (true, Cause::new(step, "")),
                (None, Some(cause), None) => {
                    stopped_at = Some(step);
                    (false, cause.clone())
                }
                (None, Some(_), Some(earlier)) => {
                    let cause = Cause::new("Pending", format!("waits for {earlier}"));
                    self.set(step, "Unknown", &cause);
                    continue;
                }
            };
            self.note(step, holds, &cause);
            if holds {
                completed += 1;
            } else {
                first_unfinished.get_or_insert(cause);
            }
        }
        (completed, first_unfinished)
    }

    fn set(&mut self, type_: ConditionType, status: &str, cause: &Cause) {
        let summary: &mut Summary = self.status.as_mut();
        let since = summary.condition(type_).filter(|old| old.status == status);
        let message = &cause.message[..cause.message.floor_char_boundary(LONGEST_MESSAGE)];
        let condition = Condition {
            type_: type_.to_owned(),
            status: status.to_owned(),
            reason: cause.reason.to_owned(),
            message: message.to_owned(),
            observed_generation: Some(self.generation),
            last_transition_time: since.map_or_else(now, |old| old.last_transition_time.clone()),
        };
        match summary.conditions.iter_mut().find(|old| old.type_ == type_) {
            Some(old) => *old = condition,
            None => summary.conditions.push(condition),
        }
    }
}

/// In whole seconds, as the API server stores it.
pub fn now() -> Time {
    Time(Timestamp::from_second(Timestamp::now().as_second()).unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use kube::CustomResource;
    use proptest::prelude::*;
    use schemars::JsonSchema;
    use serde::{Deserialize, Serialize};

    use super::*;

    #[derive(CustomResource, Clone, Debug, Deserialize, Serialize, JsonSchema)]
    #[kube(group = "test", version = "v1", kind = "Thing")]
    #[kube(namespaced, status = "Summary")]
    struct ThingSpec {}

    const STEPS: &[ConditionType] = &["A", "B", "C"];

    fn after(thing: &Thing, completed: usize, outcome: &Outcome) -> Thing {
        let mut report = Report::new(thing, STEPS);
        for step in &STEPS[..completed] {
            report.complete(step, Cause::new("Fine", ""));
        }
        report.conclude(outcome);
        let mut thing = thing.clone();
        thing.status = Some(report.status);
        thing
    }

    fn outcomes() -> impl Strategy<Value = Outcome> {
        prop::sample::select(vec![
            Ok(Progress::Done),
            Ok(Progress::waiting("Slow", "soon")),
            Err(Failure::retry("Down", "no answer")),
            Err(Failure::stalled("Wrong", "fix it")),
        ])
    }

    #[test]
    fn ready_counts_steps_except_while_deleting() {
        let mut thing = Thing::new("a", ThingSpec {});
        let waiting = Ok(Progress::waiting("Slow", "soon"));
        let summary = after(&thing, 1, &waiting).status.unwrap();
        assert_eq!(summary.ready().unwrap().message, "1 of 3 completed: soon");
        assert_eq!(summary.condition("B").unwrap().reason, "Slow");
        assert_eq!(summary.condition("C").unwrap().status, "Unknown");

        thing.metadata.deletion_timestamp = Some(now());
        let summary = after(&thing, 0, &waiting).status.unwrap();
        assert_eq!(summary.ready().unwrap().message, "soon");
    }

    proptest! {
        #![proptest_config(testkit::seeded(256))]

        #[test]
        fn any_history_keeps_the_rules(
            history in prop::collection::vec((0..=3usize, outcomes()), 1..8),
        ) {
            let mut thing = Thing::new("a", ThingSpec {});
            let mut report = Report::new(&thing, &[]);
            report.note("Foreign", true, &Cause::new("Theirs", ""));
            thing.status = Some(report.status);
            let long_ago = Time(Timestamp::UNIX_EPOCH);
            for (completed, outcome) in history {
                for condition in &mut thing.status.as_mut().unwrap().conditions {
                    condition.last_transition_time = long_ago.clone();
                }
                let next = after(&thing, completed, &outcome);
                let (old, new) = (thing.summary().unwrap(), next.summary().unwrap());

                prop_assert_eq!(&after(&next, completed, &outcome).status, &next.status);
                prop_assert_eq!(new.condition("Foreign"), old.condition("Foreign"));
                prop_assert_eq!(new.is_true(READY), outcome == Ok(Progress::Done));
                let states = [READY, RECONCILING, STALLED].map(|type_| new.is_true(type_));
                prop_assert_eq!(states.iter().filter(|holds| **holds).count(), 1);
                for condition in &new.conditions {
                    let was = old.condition(&condition.type_).map(|old| &old.status);
                    let kept = condition.last_transition_time == long_ago;
                    prop_assert_eq!(kept, was == Some(&condition.status));
                }
                thing = next;
            }
        }
    }
}
