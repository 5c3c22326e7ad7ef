//! The tracker and the routing together, on a simulated set with a simulated clock.

use std::sync::Arc;

use k8s_openapi::jiff::Timestamp;
use proptest::prelude::*;

use super::*;
use crate::{
    api::{Pod, ProbeFault, ReadFallback, Traffic},
    routing::{Election, Member, Routes, Situation},
};

const SECOND: Duration = Duration::from_secs(1);

impl Rules {
    pub const EXAMPLE: Self = Self {
        interval: SECOND,
        timeout: SECOND,
        max_lag: Duration::from_secs(5),
        failure_threshold: 2,
        success_threshold: 2,
        primary_loss_grace: Duration::from_secs(60),
        allow_writable_replicas: false,
        available_when_donor: false,
    };
}

fn position(sequence: u64) -> sample::Gtids {
    format!("0-1-{sequence}").parse().unwrap()
}

fn primary(sequence: u64) -> Reply {
    Reply::Sample(Sample {
        writable: true,
        logged: position(sequence),
        ..Sample::default()
    })
}

fn replica_with(sequence: u64, change: impl FnOnce(&mut Sample)) -> Reply {
    let channel = Channel {
        link: Link::Connected,
        applying: true,
        uses_gtid: true,
        positioned: true,
        reported_lag: Some(Duration::ZERO),
        delay: Duration::ZERO,
    };
    let mut sample = Sample {
        applied: position(sequence),
        channels: vec![channel],
        ..Sample::default()
    };
    change(&mut sample);
    Reply::Sample(sample)
}

fn replica(sequence: u64) -> Reply {
    replica_with(sequence, |_| {})
}

fn linked(link: Link, writable: bool) -> Reply {
    replica_with(1, |it| {
        it.writable = writable;
        it.channels[0].link = link;
        it.channels[0].applying = link != Link::Stopped;
        it.channels[0]
            .reported_lag
            .take_if(|_| link != Link::Connected);
    })
}

/// A replica without `read_only` whose I/O thread has ended on an error.
fn broken_off() -> Reply {
    replica_with(1, |it| {
        (it.writable, it.channels[0].link) = (true, Link::Stopped);
    })
}

fn spike() -> Reply {
    replica_with(1, |it| it.channels[0].reported_lag = Some(62996 * SECOND))
}

fn denied() -> Reply {
    Reply::Refusal(ProbeFault::AccessDenied.because("denied"))
}

fn full() -> Reply {
    Reply::Refusal(ProbeFault::TooManyConnections.because("full"))
}

fn node(cluster: &str) -> Reply {
    let galera = Galera {
        state: GaleraState::Synced,
        cluster: cluster.into(),
        last_committed: 1,
    };
    Reply::Sample(Sample {
        writable: true,
        galera: Some(galera),
        ..Sample::default()
    })
}

fn healthy() -> [Reply; 3] {
    [primary(1), replica(1), replica(1)]
}

fn any_reply() -> impl Strategy<Value = Reply> {
    let links = [Link::Connected, Link::Connecting, Link::Stopped];
    let mut replies = vec![
        primary(1),
        primary(0),
        replica(0),
        spike(),
        denied(),
        Reply::Silence,
        node("a"),
    ];
    replies.extend(
        links
            .into_iter()
            .flat_map(|link| [linked(link, true), linked(link, false)]),
    );
    prop::sample::select(replies)
}

fn any_order() -> impl Strategy<Value = [usize; 3]> {
    Just([0, 1, 2]).prop_shuffle()
}

struct Simulation {
    tracker: Tracker,
    situation: Situation,
    now: Instant,
    /// The order in which the servers' replies arrive in each round.
    order: [usize; 3],
    /// Every routing that was published, as the indexes of the writer and the readers.
    published: Vec<(String, String)>,
}

impl Simulation {
    fn new(rules: Rules, order: [usize; 3], first: [Reply; 3]) -> Self {
        let mut situation = Situation::example(3);
        situation.rules = Some(rules);
        let mut tracker = Tracker::new(rules);
        tracker.track(rules, situation.members.iter().map(|it| &*it.pod), |_| {
            Standing::default()
        });
        let mut simulation = Self {
            tracker,
            situation,
            now: Instant::now(),
            order,
            published: Vec::new(),
        };
        simulation.rounds(1, first);
        simulation.published.drain(..simulation.published.len() - 1);
        simulation
    }

    fn healthy(order: [usize; 3]) -> Self {
        let simulation = Self::new(Rules::EXAMPLE, order, healthy());
        assert_eq!(simulation.history(), [("0", "12")]);
        simulation
    }

    fn rounds(&mut self, count: u32, replies: [Reply; 3]) {
        for _ in 0..count {
            self.now += SECOND;
            self.situation.now += SECOND;
            for index in self.order {
                self.now += Duration::from_millis(1);
                let probe = Probe {
                    began: self.now,
                    ended: self.now,
                    reply: replies[index].clone(),
                };
                self.tracker.record(&format!("db-{index}"), probe);
                let lead = self.route().lead;
                self.tracker.follow(lead);
                self.publish();
            }
        }
    }

    fn route(&mut self) -> Routes {
        for member in &mut self.situation.members {
            member.standing = self.tracker.standing(member.pod.name());
        }
        self.situation.routes()
    }

    fn publish(&mut self) {
        let routes = self.route();
        let indexes = |traffic| {
            routes
                .backends(traffic)
                .iter()
                .map(|it| &it.pod.name()[3..])
                .collect()
        };
        self.published
            .push((indexes(Traffic::Write), indexes(Traffic::Read)));
        self.published.dedup();
        self.situation.last_writer = routes.last_writer;
        self.situation.primary_lost_at = routes.primary_lost_at;
    }

    fn history(&self) -> Vec<(&str, &str)> {
        self.published
            .iter()
            .map(|(write, read)| (&**write, &**read))
            .collect()
    }

    fn latest(&self) -> (&str, &str) {
        self.history().pop().unwrap()
    }
}

impl Situation {
    /// Ready pods of which nothing is known.
    pub fn example(pods: usize) -> Self {
        let member = |index| Member {
            pod: Arc::new(Pod::example(index)),
            standing: Standing::default(),
        };
        Self {
            members: (0..pods).map(member).collect(),
            rules: Some(Rules::EXAMPLE),
            read_fallback: ReadFallback::Primary,
            cordoned: false,
            declared_primary: None,
            last_writer: None,
            primary_lost_at: None,
            now: Timestamp::UNIX_EPOCH,
        }
    }
}

proptest! {
    #![proptest_config(testkit::seeded(256))]

    #[test]
    fn single_bad_samples_change_nothing(
        order in any_order(),
        glitches in prop::collection::vec(prop::array::uniform3(any_reply()), 1..6),
    ) {
        let mut set = Simulation::healthy(order);
        for glitch in glitches {
            set.rounds(1, glitch);
            set.rounds(1, healthy());
        }
        prop_assert_eq!(set.history(), [("0", "12")]);
    }

    #[test]
    fn whatever_came_before_three_good_rounds_restore_the_routing(
        order in any_order(),
        chaos in prop::collection::vec((1..4u32, prop::array::uniform3(any_reply())), 1..8),
    ) {
        let mut set = Simulation::healthy(order);
        for (count, replies) in chaos {
            set.rounds(count, replies);
        }
        prop_assert!(set.history().iter().all(|(write, _)| write.len() <= 1));
        // The primary is trusted again first, and then the replicas can be compared with it.
        set.rounds(3, healthy());
        prop_assert_eq!(set.latest().0, "0");
        set.rounds(2, healthy());
        prop_assert_eq!(set.latest(), ("0", "12"));
    }

    /// It begins and ends in the middle of a round, at any server.
    #[test]
    fn a_broken_probe_changes_nothing(
        order in any_order(),
        fault in prop::sample::select(vec![Reply::Silence, denied()]),
        edges in any::<[[bool; 3]; 2]>(),
    ) {
        let partly = |broken: [bool; 3]| {
            std::array::from_fn(|it| if broken[it] { fault.clone() } else { healthy()[it].clone() })
        };
        let mut set = Simulation::healthy(order);
        set.rounds(1, partly(edges[0]));
        set.rounds(9, partly([true; 3]));
        prop_assert!(set.route().members.iter().all(|it| it.probe_error.is_some()));
        set.rounds(1, partly(edges[1]));
        set.rounds(3, healthy());
        prop_assert_eq!(set.history(), [("0", "12")]);
        prop_assert!(set.route().members.iter().all(|it| it.probe_error.is_none()));
    }

    #[test]
    fn a_faulty_replica_leaves_within_two_rounds_and_needs_two_good_ones(
        order in any_order(),
        fault in prop::sample::select(vec![linked(Link::Stopped, false), spike()]),
    ) {
        let mut set = Simulation::healthy(order);
        for _ in 0..3 {
            set.rounds(2, [primary(1), fault.clone(), replica(1)]);
            set.rounds(1, healthy());
        }
        prop_assert_eq!(set.history(), [("0", "12"), ("0", "2")]);
        set.rounds(1, healthy());
        prop_assert_eq!(set.latest(), ("0", "12"));
    }

    #[test]
    fn a_silent_or_disconnected_replica_leaves_within_three_rounds(
        order in any_order(),
        fault in prop::sample::select(vec![linked(Link::Connecting, false), Reply::Silence]),
    ) {
        let mut set = Simulation::healthy(order);
        set.rounds(3, [primary(1), fault, replica(1)]);
        prop_assert_eq!(set.history(), [("0", "12"), ("0", "2")]);
    }

    #[test]
    fn a_full_server_stays_unless_it_fell_silent_first(order in any_order()) {
        let mut set = Simulation::healthy(order);
        set.rounds(1, [full(), Reply::Silence, replica(1)]);
        set.rounds(9, [full(), full(), replica(1)]);
        prop_assert_eq!(set.history(), [("0", "12"), ("0", "2")]);
    }

    #[test]
    fn a_primary_that_refuses_the_probe_is_not_lost(order in any_order()) {
        let mut set = Simulation::healthy(order);
        // As after a restart, nothing is known of the primary's position.
        let earlier = std::mem::replace(&mut set.tracker, Tracker::new(Rules::EXAMPLE));
        let pods = set.situation.members.iter().map(|it| &*it.pod);
        set.tracker.track(Rules::EXAMPLE, pods, |pod| earlier.standing(pod.name()));
        for fault in [linked(Link::Connecting, false), Reply::Silence] {
            set.rounds(4, [full(), fault, replica(1)]);
            prop_assert_eq!(set.latest(), ("0", "2"));
            set.rounds(2, [full(), replica(1), replica(1)]);
            prop_assert_eq!(set.latest(), ("0", "12"));
        }
    }

    /// The replica that receives nothing is also the only one that misses a change of password.
    #[test]
    fn a_primary_that_refuses_the_probe_lets_no_stalled_replica_back(order in any_order()) {
        let mut set = Simulation::healthy(order);
        set.rounds(9, [primary(2), replica(1), replica(2)]);
        set.rounds(9, [denied(), replica(1), denied()]);
        prop_assert_eq!(set.history(), [("0", "12"), ("0", "2")]);
        set.rounds(2, [denied(), replica(2), denied()]);
        prop_assert_eq!(set.latest(), ("0", "12"));
    }

    #[test]
    fn a_switchover_shows_within_two_rounds_and_is_no_conflict(order in any_order()) {
        let mut set = Simulation::healthy(order);
        set.rounds(2, [replica(1), primary(1), replica(1)]);
        prop_assert_eq!(set.latest().0, "1");
        set.rounds(2, [replica(1), primary(1), replica(1)]);
        prop_assert_eq!(set.latest(), ("1", "02"));
        prop_assert!(set.history().iter().all(|(_, read)| read.contains('2')));
    }

    /// The primary dies, at any point of a round, with a transaction that it never sent.
    #[test]
    fn replicas_outlive_the_primary_for_the_grace(order in any_order(), noticed in any::<[bool; 2]>()) {
        let orphan = || linked(Link::Connecting, false);
        let [first, second] = noticed.map(|it| if it { orphan() } else { replica(1) });
        let mut set = Simulation::healthy(order);
        set.rounds(1, [primary(2), first, second]);
        set.rounds(55, [Reply::Silence, orphan(), orphan()]);
        prop_assert_eq!(set.history(), [("0", "12"), ("", "12")]);
        set.rounds(12, [Reply::Silence, orphan(), orphan()]);
        prop_assert_eq!(set.latest(), ("", ""));
    }

    #[test]
    fn a_replica_that_receives_nothing_is_lagging_though_it_reports_zero(order in any_order()) {
        let mut set = Simulation::healthy(order);
        for sequence in 2..10 {
            prop_assert!(sequence > 6 || set.latest() == ("0", "12"));
            set.rounds(1, [primary(sequence), replica(1), replica(sequence - 1)]);
        }
        set.rounds(1, [primary(9), replica(1), replica(9)]);
        prop_assert_eq!(set.history(), [("0", "12"), ("0", "2")]);
    }

    #[test]
    fn the_writer_of_a_circular_pair_is_never_held_to_its_lag(order in any_order()) {
        let mut set = Simulation::new(Rules::EXAMPLE, order, [linked(Link::Connected, true), replica(1), replica(1)]);
        set.rounds(9, [linked(Link::Connecting, true), Reply::Silence, replica(1)]);
        prop_assert_eq!(set.history(), [("0", "12"), ("0", "2")]);
    }

    #[test]
    fn a_replica_without_read_only_is_never_promoted_by_accident(
        order in any_order(),
        link in prop::sample::select(vec![Link::Connected, Link::Connecting]),
    ) {
        let mut set = Simulation::healthy(order);
        set.rounds(3, [primary(1), linked(Link::Connected, true), replica(1)]);
        prop_assert_eq!(set.route().election, Election::Conflict(vec!["db-0".into(), "db-1".into()]));
        set.rounds(9, [Reply::Silence, linked(link, true), replica(1)]);
        prop_assert_eq!(set.route().election, Election::Unconfirmed("db-1".into()));
        set.rounds(1, [Reply::Silence, linked(Link::Stopped, true), replica(1)]);
        prop_assert_eq!(set.latest().0, "1");
    }

    #[test]
    fn a_replication_error_is_no_promotion(order in any_order(), allowed in any::<bool>()) {
        let rules = Rules { allow_writable_replicas: allowed, ..Rules::EXAMPLE };
        let mut set = Simulation::new(rules, order, healthy());
        set.rounds(4, [primary(1), broken_off(), replica(1)]);
        prop_assert_eq!(set.latest(), (if allowed { "0" } else { "" }, "2"));
        set.rounds(9, [Reply::Silence, broken_off(), replica(1)]);
        prop_assert_eq!(set.latest(), ("", "2"));
    }

    #[test]
    fn a_pod_that_is_being_set_up_does_not_succeed_a_lost_primary(order in any_order()) {
        let orphan = || linked(Link::Connecting, false);
        let set_ready = |set: &mut Simulation, ready| {
            Arc::make_mut(&mut set.situation.members[2].pod).ready = ready;
        };
        let mut set = Simulation::healthy(order);
        set_ready(&mut set, false);
        set.rounds(3, [primary(1), replica(1), primary(0)]);
        set.rounds(9, [Reply::Silence, orphan(), primary(0)]);
        set.rounds(3, [primary(1), replica(1), primary(0)]);
        prop_assert_eq!(set.history(), [("0", "12"), ("0", "1"), ("", "1"), ("0", "1")]);

        set.rounds(9, [Reply::Silence, orphan(), primary(0)]);
        set_ready(&mut set, true);
        prop_assert_eq!(set.route().election, Election::Writer("db-2".into()));
    }

    /// A password that is changed in one cluster stays as it was in the other.
    #[test]
    fn a_broken_probe_does_not_make_a_foreign_galera_node_the_majority(order in any_order()) {
        let mut set = Simulation::new(Rules::EXAMPLE, order, [node("b"), node("a"), node("a")]);
        set.rounds(9, [node("b"), node("a"), denied()]);
        set.rounds(9, [node("b"), denied(), denied()]);
        prop_assert_eq!(set.history().len(), 1);
        prop_assert_eq!(set.latest().1, "12");
    }

    #[test]
    fn only_the_larger_galera_cluster_serves(order in any_order()) {
        let mut set = Simulation::new(Rules::EXAMPLE, order, [node("b"), node("a"), node("a")]);
        prop_assert_eq!(set.latest().1, "12");
        prop_assert!(["1", "2"].contains(&set.latest().0));
        set.rounds(4, [node("b"), node("a"), Reply::Silence]);
        prop_assert_eq!(set.route().election, Election::Conflict(vec!["db-0".into(), "db-1".into()]));
    }
}

#[test]
fn writable_replicas_can_be_allowed() {
    let rules = Rules {
        allow_writable_replicas: true,
        ..Rules::EXAMPLE
    };
    let set = Simulation::new(
        rules,
        [0, 1, 2],
        [primary(1), linked(Link::Connected, true), replica(1)],
    );
    assert_eq!(set.latest(), ("0", "12"));
}

#[test]
fn positions_that_cannot_be_reached_do_not_count_as_lag() {
    let by_file = || {
        replica_with(0, |it| {
            (it.applied, it.channels[0].uses_gtid) = Default::default()
        })
    };
    let mut set = Simulation::new(
        Rules::EXAMPLE,
        [0, 1, 2],
        [primary(7), by_file(), replica(7)],
    );
    set.rounds(9, [primary(7), by_file(), replica(7)]);
    // RESET MASTER.
    set.rounds(9, [primary(1), by_file(), replica(1)]);
    assert_eq!(set.history(), [("0", "12")]);
    set.rounds(9, [primary(2), by_file(), replica(2)]);
    assert_eq!(set.latest(), ("0", "2"));
}

#[test]
fn replicas_of_a_server_outside_the_set_go_by_their_own_word() {
    let set = Simulation::new(
        Rules::EXAMPLE,
        [0, 1, 2],
        [replica(1), spike(), linked(Link::Connecting, false)],
    );
    assert_eq!(set.latest(), ("", "0"));
}
