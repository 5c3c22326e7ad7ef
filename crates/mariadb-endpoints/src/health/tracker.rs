//! Keeps the verdicts of one set, and moves each only on repeated, corroborated evidence.

use std::{
    collections::BTreeMap,
    time::{Duration, Instant},
};

use super::{
    Lead, Probe, Reply, Rules, Standing, Verdict,
    assess::{Context, Finding, Freshness, assess, cluster_of},
    history::History,
    member::{Answer, Member, Reference},
};
use crate::api::{Exclusion, Pod, ProbeError, ProbeFault, Role};

pub struct Tracker {
    rules: Rules,
    /// Boxed, because the map holds room for eleven, and most sets have three.
    members: BTreeMap<String, Box<Member>>,
    lead: Lead,
    history: History,
    /// Whether a standing has changed since [`Self::take_news`].
    news: bool,
}

impl Tracker {
    pub fn new(rules: Rules) -> Self {
        Self {
            rules,
            members: BTreeMap::new(),
            lead: Lead::Undecided,
            history: History::default(),
            news: false,
        }
    }

    /// Tracks exactly `pods`. `recall` says what is known of one that is new to this tracker.
    pub fn track<'a>(
        &mut self,
        rules: Rules,
        pods: impl Iterator<Item = &'a Pod>,
        recall: impl Fn(&Pod) -> Standing,
    ) {
        self.rules = rules;
        let mut known = std::mem::take(&mut self.members);
        for pod in pods {
            let known = known.remove_entry(pod.name());
            let (name, member) = known
                .filter(|(_, it)| it.uid == pod.uid())
                .unwrap_or_else(|| {
                    let (uid, standing) = (pod.uid().to_owned(), recall(pod));
                    let member = Member {
                        uid,
                        standing,
                        ..Member::default()
                    };
                    (pod.name().to_owned(), Box::new(member))
                });
            self.members.insert(name, member);
        }
    }

    pub fn standing(&self, name: &str) -> Standing {
        self.members
            .get(name)
            .map(|it| it.standing.clone())
            .unwrap_or_default()
    }

    pub fn lags(&self) -> impl Iterator<Item = (&str, Duration)> {
        self.members
            .iter()
            .filter_map(|(name, it)| Some((name.as_str(), it.lag?)))
    }

    pub fn has_heard_all(&self) -> bool {
        self.members.values().all(|it| it.standing.heard)
    }

    pub fn take_news(&mut self) -> bool {
        std::mem::take(&mut self.news)
    }

    pub fn follow(&mut self, lead: Lead) {
        if self.lead == lead {
            return;
        }
        let earlier = self.lead_name().map(str::to_owned);
        self.lead = lead;
        if self.lead_name() != earlier.as_deref() {
            self.forget_history();
            self.note_lead();
        }
        self.settle();
    }

    /// No probe can be made. Every verdict holds until one can.
    pub fn suspend(&mut self, error: &ProbeError) {
        for member in self.members.values_mut() {
            member.lose_sight();
            (member.contact, member.doubt, member.failures) = (None, None, 0);
            member.standing.probe_error = Some(error.clone());
        }
    }

    /// While no server can be probed, takes mariadb-operator's word: for the servers without a
    /// verdict, and against the verdicts only if it has just named another primary.
    pub fn fall_back_on(&mut self, primary: &str, is_new: bool) {
        let standings = || self.members.values().map(|it| &it.standing);
        let gone = |it: &Standing| it.fault() == Some(Exclusion::Unreachable);
        if !standings().all(|it| it.probe_error.is_some() || gone(it)) {
            return;
        }
        let has_primary = standings().any(|it| it.is_fit_as(Role::Primary));
        for (name, member) in &mut self.members {
            let standing = &mut member.standing;
            let unknown = standing.verdict.is_none();
            if standing.role().is_galera() {
                continue;
            } else if name == primary {
                if is_new || (unknown && !has_primary) {
                    standing.verdict = Some(Verdict::fit(Role::Primary));
                }
            } else if unknown || (is_new && standing.is_fit_as(Role::Primary)) {
                standing.verdict = Some(Verdict::fit(Role::Replica));
            }
        }
    }

    /// Returns how many of the server's probes in a row have failed.
    pub fn record(
        &mut self,
        name: &str,
        Probe {
            began,
            ended,
            reply,
        }: Probe,
    ) -> u32 {
        // A server that stalls fills up with waiting clients, so being full is no sign of recovery.
        let was_silent = self.members.get(name).is_some_and(|it| it.is_silent());
        let reply = match reply {
            Reply::Refusal(it) if was_silent && it.reason == ProbeFault::TooManyConnections => {
                Reply::Silence
            }
            reply => reply,
        };
        let is_contact = !matches!(reply, Reply::Silence);
        if is_contact && self.members.values().all(|it| it.contact.is_none()) {
            self.regain_sight();
        }
        let threshold = self.rules.failure_threshold;
        let Some(member) = self.members.get_mut(name) else {
            return 0;
        };
        let before = member.standing.clone();
        member.contact = is_contact.then_some(began);
        member.failures = member.failures.saturating_add(1);
        member.lose_sight();
        match reply {
            Reply::Sample(sample) => {
                member.failures = 0;
                member.standing.probe_error = None;
                member.standing.glimpse = Some(sample.glimpse());
                member.latest = Some(Answer {
                    sample,
                    began,
                    ended,
                });
            }
            Reply::Refusal(error) => {
                member.doubt = None;
                if member.failures >= threshold
                    || before.verdict.is_none()
                    || before.probe_error.is_some()
                {
                    member.standing.probe_error = Some(error);
                }
            }
            Reply::Silence => {
                member.question(Verdict::unfit(before.role(), Exclusion::Unreachable), ended);
            }
        }
        self.news |= member.standing != before;
        let failures = member.failures;
        if self.lead_name() == Some(name) {
            self.note_lead();
        }
        self.judge(name);
        self.settle();
        failures
    }

    /// The silence so far may have been our own, so none of it counts against any server.
    fn regain_sight(&mut self) {
        for member in self.members.values_mut().filter(|it| it.is_silent()) {
            (member.failures, member.doubt) = (0, None);
        }
        for standing in self.members.values_mut().map(|it| &mut it.standing) {
            let blindness = standing
                .probe_error
                .take_if(|it| it.reason == ProbeFault::ServersUnreachable);
            self.news |= blindness.is_some();
        }
    }

    fn lead_name(&self) -> Option<&str> {
        match &self.lead {
            Lead::Server { name, .. } => Some(name),
            Lead::Undecided | Lead::Nobody => None,
        }
    }

    fn reference(&self) -> Reference {
        match &self.lead {
            Lead::Undecided => Reference::Undecided,
            Lead::Nobody => Reference::Absent,
            Lead::Server {
                name,
                grace_is_over,
            } => match self.members.get(name) {
                Some(it) if let Some(answer) = it.as_writer() => Reference::Live(answer.began),
                _ if *grace_is_over => Reference::Absent,
                Some(it) if let Some(began) = it.refused_as_writer() => Reference::Unseen(began),
                _ => Reference::Lost,
            },
        }
    }

    fn forget_history(&mut self) {
        self.history = History::default();
        self.members.values_mut().for_each(|it| it.missing = None);
    }

    fn note_lead(&mut self) {
        let lead = self
            .lead_name()
            .and_then(|name| self.members.get(name)?.as_writer());
        let Some((sample, at)) = lead.map(|it| (it.sample.clone(), it.ended)) else {
            return;
        };
        if self.history.is_contradicted_by(&sample) {
            self.forget_history();
        }
        self.history.note(&sample, at, self.rules.max_lag);
    }

    /// Whether most of the serving Galera nodes are in the cluster of this one.
    fn in_main_cluster(&self, name: &str) -> bool {
        let cluster = |it| cluster_of(&Member::answer(it)?.sample, &self.rules);
        let member = self.members.get(name).map(Box::as_ref);
        let Some(own) = member.and_then(cluster) else {
            return false;
        };
        // A node that we cannot probe serves on, so it counts for those that serve beside it.
        let serves = member.is_some_and(Member::serves_in_galera);
        let agreements = self.members.values().filter_map(|it| match it.answer() {
            Some(_) => cluster(it).map(|theirs| theirs == own),
            None => (it.serves_in_galera() && !it.is_silent()).then_some(serves),
        });
        agreements.map(|it| if it { 1 } else { -1 }).sum::<i32>() > 0
    }

    /// Weighs the server's latest sample, if it has one, against its verdict.
    fn judge(&mut self, name: &str) {
        let (reference, in_main_cluster) = (self.reference(), self.in_main_cluster(name));
        let all_heard = self.has_heard_all();
        let Some(member) = self.members.get_mut(name) else {
            return;
        };
        let Some(Answer {
            sample,
            began,
            ended,
        }) = &member.latest
        else {
            return;
        };
        let lag = match reference {
            Reference::Live(_) => self.history.lag(sample, *began, &mut member.missing),
            _ => None,
        };
        let was_lagging = member.standing.fault() == Some(Exclusion::Lagging);
        let freshness = match (reference, lag) {
            (_, Some(lag)) if lag.at_least > self.rules.max_lag => Freshness::Stale,
            (_, Some(lag)) if lag.bounded => Freshness::Fresh,
            // What a lost primary never sent will never come, and is no reason to stop reading.
            (Reference::Lost, _) if self.history.is_all_applied_by(sample) => Freshness::Fresh,
            (Reference::Absent, _) => Freshness::Fresh,
            // A replica's own word must do, but not against what we saw: it may receive nothing.
            (Reference::Unseen(_), _) if !was_lagging || self.history.is_all_applied_by(sample) => {
                Freshness::Fresh
            }
            _ => Freshness::Unknown,
        };
        let primary_is_missing = matches!(reference, Reference::Lost | Reference::Undecided);
        let context = Context {
            freshness,
            primary_is_missing,
            in_main_cluster,
        };
        let finding = assess(sample, &self.rules, &context);
        member.lag = match finding {
            Finding::Clear(Verdict {
                role: Role::Primary,
                ..
            }) => Some(Duration::ZERO),
            _ => lag.map(|lag| lag.at_least).max(sample.reported_lag()),
        };
        // Which Galera cluster is the main one shows only once every node has been heard.
        if sample.galera.is_some() && member.standing.verdict.is_none() && !all_heard {
            return;
        }
        match member.verdict_on(finding, reference) {
            Some(verdict) if Some(verdict) != member.standing.verdict => {
                member.question(verdict, *ended)
            }
            _ => member.doubt = None,
        }
    }

    /// Adopts each doubt that has enough behind it.
    fn settle(&mut self) {
        // A first verdict need not wait for another probe once what it waited for has come.
        let waiting = self.members.iter().filter(|(_, it)| {
            it.standing.verdict.is_none() && it.doubt.is_none() && it.latest.is_some()
        });
        for name in waiting.map(|(name, _)| name.clone()).collect::<Vec<_>>() {
            self.judge(&name);
        }

        let (rules, reference) = (self.rules, self.reference());
        let last_contact = self.members.values().filter_map(|it| it.contact).max();
        let has_lead = self.lead_name().is_some();
        let silent = |it: &Member| it.is_silent() && it.failures >= rules.failure_threshold;
        let blind = self.members.values().all(|it| silent(it));
        for member in self.members.values_mut() {
            if blind
                && member
                    .standing
                    .probe_error
                    .as_ref()
                    .is_none_or(|it| it.reason != ProbeFault::ServersUnreachable)
            {
                member.standing.probe_error = Some(ProbeFault::ServersUnreachable.because(
                    "no server answers the operator; if they are up, check the port and any NetworkPolicy",
                ));
                self.news = true;
            }
            let Some(doubt) = member.doubt else {
                continue;
            };
            // Only a probe of a later round shows that the trouble is this server's alone.
            let later = |began: Instant| began >= doubt.since + rules.interval / 2;
            let corroborated = match (doubt.instead.fault, reference) {
                (Some(Exclusion::Unreachable), _) => last_contact.is_some_and(later),
                (
                    Some(Exclusion::Disconnected),
                    Reference::Live(began) | Reference::Unseen(began),
                ) => later(began),
                (Some(Exclusion::Disconnected), _) => reference == Reference::Absent,
                _ => true,
            };
            if corroborated && doubt.probes >= member.probes_needed(doubt.instead, &rules, has_lead)
            {
                let before = member.standing.clone();
                member.standing.verdict = Some(doubt.instead);
                member.standing.probe_error = None;
                member.doubt = None;
                self.news |= member.standing != before;
            }
        }
    }
}
