//! One server's verdict, and the evidence gathering against it.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use super::{Rules, Sample, Standing, Verdict, assess::Finding, history::Note};
use crate::api::{Exclusion, Role};

#[derive(Default)]
pub(super) struct Member {
    pub uid: String,
    pub standing: Standing,
    pub latest: Option<Answer>,
    /// When its latest probe began, unless that met silence.
    pub contact: Option<Instant>,
    /// Probes in a row that brought no sample.
    pub failures: u32,
    pub doubt: Option<Doubt>,
    pub lag: Option<Duration>,
    pub missing: Option<Arc<Note>>,
}

pub(super) struct Answer {
    pub sample: Sample,
    pub began: Instant,
    pub ended: Instant,
}

/// A run of probes that speak against the verdict.
#[derive(Clone, Copy)]
pub(super) struct Doubt {
    pub instead: Verdict,
    pub probes: u32,
    pub since: Instant,
}

/// The lead, as the latest probe found it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Reference {
    Undecided,
    /// It answered a probe that began then.
    Live(Instant),
    /// It refused a probe that began then: it is up, but its position is unknown.
    Unseen(Instant),
    Lost,
    Absent,
}

impl Member {
    pub fn answer(&self) -> Option<&Answer> {
        self.latest.as_ref()
    }

    pub fn as_writer(&self) -> Option<&Answer> {
        self.answer()
            .filter(|it| self.may_write() && it.sample.writable)
    }

    /// When its latest probe began, if it refused that and so is a writer still.
    pub fn refused_as_writer(&self) -> Option<Instant> {
        self.contact
            .filter(|_| self.may_write() && self.latest.is_none())
    }

    fn may_write(&self) -> bool {
        self.standing.is_fit_as(Role::Primary) || self.standing.is_fit_as(Role::Galera)
    }

    pub fn is_silent(&self) -> bool {
        self.contact.is_none() && self.failures > 0
    }

    pub fn serves_in_galera(&self) -> bool {
        self.standing.is_fit() && self.standing.role().is_galera()
    }

    pub fn lose_sight(&mut self) {
        (self.latest, self.lag, self.standing.glimpse) = (None, None, None);
        self.standing.heard = true;
    }

    /// `None` leaves the verdict as it is: lack of proof takes no reader out, and lets none in.
    pub fn verdict_on(&self, finding: Finding, reference: Reference) -> Option<Verdict> {
        use Exclusion::{CatchingUp, Disconnected, Lagging};
        let role = match finding {
            Finding::Clear(verdict) => return Some(verdict),
            Finding::Unproven(role) => role,
        };
        match self.standing.verdict {
            Some(Verdict {
                fault: Some(Lagging),
                ..
            }) => None,
            // Galera's own word that a node is synced is proof enough.
            _ if role.is_galera() => Some(Verdict::fit(role)),
            Some(held) if held.role == role && matches!(held.fault, None | Some(Disconnected)) => {
                None
            }
            None if reference != Reference::Lost => None,
            _ => Some(Verdict::unfit(role, CatchingUp)),
        }
    }

    pub fn question(&mut self, instead: Verdict, at: Instant) {
        // Everything counts against a fit server alike; an unfit one must be fit several times over.
        let continues = |doubt: &Doubt| {
            self.standing.is_fit()
                || doubt.instead == instead
                || (doubt.instead.fault.is_some() && instead.fault.is_some())
        };
        let (probes, since) = self
            .doubt
            .filter(continues)
            .map_or((0, at), |it| (it.probes, it.since));
        self.doubt = Some(Doubt {
            instead,
            probes: probes.saturating_add(1),
            since,
        });
    }

    pub fn probes_needed(&self, instead: Verdict, rules: &Rules, has_lead: bool) -> u32 {
        // A newcomer that is writable could unseat the writer.
        let is_rival = has_lead && instead.role == Role::Primary;
        match self.standing.verdict {
            None if !is_rival && instead.fault != Some(Exclusion::Unreachable) => 1,
            Some(held) if held.fault.is_some() && instead.fault.is_none() => {
                rules.success_threshold
            }
            _ => rules.failure_threshold,
        }
    }
}
