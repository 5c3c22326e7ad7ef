//! How long a zone has been in trouble on the present run of the primary.

use std::time::Duration;

use operator_core::{Failure, Outcome, Progress};
use tokio::time::Instant;

pub const SIGNING: &str = "Signing";
/// After failing for this long, a zone that named has but does not load is made anew.
const REBUILD: Duration = Duration::from_secs(10);
/// After this long, a zone no longer keeps new pods, and so every other zone, out of service.
const GIVE_UP: Duration = Duration::from_secs(20);
const GIVE_UP_SIGNING: Duration = Duration::from_secs(300);

#[derive(Default)]
pub struct Trouble {
    run: String,
    failing_since: Option<Instant>,
    /// With the reason. A failure in between does not end the wait.
    waiting_since: Option<(&'static str, Instant)>,
}

#[derive(Debug, PartialEq)]
pub enum Outlook {
    Hopeful,
    /// It has waited too long, though nothing has failed.
    Overdue,
    Hopeless,
}

impl Trouble {
    /// What went wrong with one run says nothing of the next.
    pub fn turn_to(&mut self, run: &str) {
        if self.run != run {
            *self = Self {
                run: run.to_owned(),
                ..Self::default()
            };
        }
    }

    pub fn suggests_damage(&self, now: Instant) -> bool {
        self.failing_since.is_some_and(|it| now - it > REBUILD)
    }

    pub fn note(&mut self, outcome: &Outcome, now: Instant) -> Outlook {
        let (since, allowance, outlook) = match outcome {
            Err(Failure::Stalled(_)) => return Outlook::Hopeless,
            Err(_) => (
                *self.failing_since.get_or_insert(now),
                GIVE_UP,
                Outlook::Hopeless,
            ),
            Ok(Progress::Waiting { cause, .. }) => {
                self.failing_since = None;
                self.waiting_since
                    .take_if(|(reason, _)| *reason != cause.reason);
                let (reason, since) = *self.waiting_since.get_or_insert((cause.reason, now));
                let allowance = if reason == SIGNING {
                    GIVE_UP_SIGNING
                } else {
                    GIVE_UP
                };
                (since, allowance, Outlook::Overdue)
            }
            Ok(_) => {
                (self.failing_since, self.waiting_since) = (None, None);
                return Outlook::Hopeful;
            }
        };
        if now - since > allowance {
            outlook
        } else {
            Outlook::Hopeful
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_run_and_each_wait_gets_its_own_time() {
        let (mut trouble, start) = (Trouble::default(), Instant::now());
        for (second, run, reason, damaged, expected) in [
            (0, "old", None, false, Outlook::Hopeful),
            (21, "old", None, true, Outlook::Hopeless),
            (60, "new", None, false, Outlook::Hopeful),
            (61, "new", Some("LoadingKeys"), false, Outlook::Hopeful),
            (80, "new", None, false, Outlook::Hopeful),
            (82, "new", Some("LoadingKeys"), false, Outlook::Overdue),
            (83, "new", Some(SIGNING), false, Outlook::Hopeful),
            (383, "new", Some(SIGNING), false, Outlook::Hopeful),
            (384, "new", Some(SIGNING), false, Outlook::Overdue),
            (385, "next", Some(SIGNING), false, Outlook::Hopeful),
        ] {
            let now = start + Duration::from_secs(second);
            let outcome = reason
                .map(|it| Progress::waiting(it, ""))
                .ok_or(Failure::Raced);
            trouble.turn_to(run);
            assert_eq!(trouble.suggests_damage(now), damaged, "{second}");
            assert_eq!(trouble.note(&outcome, now), expected, "{second}");
        }
    }
}
