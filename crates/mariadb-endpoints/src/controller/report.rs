//! Turns a routing into the status and its conditions.

use std::time::Duration;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use operator_core::{Cause, ConditionType, Failure};

use super::{
    SetPass,
    publish::is_conflict,
    source::{Source, no_pods},
};
use crate::{
    api::{MemberStatus, ProbeError, SetStatus, Traffic},
    routing::{Election, Routes},
};

const PUBLISHED: ConditionType = "Published";
const PROBED: ConditionType = "Probed";
const WRITABLE: ConditionType = "Writable";
const READABLE: ConditionType = "Readable";
pub(super) const STEPS: &[ConditionType] = &[PUBLISHED, PROBED, WRITABLE, READABLE];

/// Probes and watches wake a set that is in trouble. This is for a Secret that could not be read.
const LOOK_AGAIN: Duration = Duration::from_secs(10);
const MOST_NAMES: usize = 8;

/// The cause of a step's completion, or else of its failure.
type Finding = Result<Cause, Cause>;

pub(super) struct Results<'a> {
    pub source: &'a Source,
    pub routes: Routes,
    /// Why probes cannot even be attempted.
    pub suspension: Option<ProbeError>,
    pub published: [(Traffic, Result<(), Failure>); 2],
}

pub(super) fn cause_of(failure: &Failure) -> Cause {
    let raced = || Cause::new("Raced", failure.to_string());
    failure.cause().cloned().unwrap_or_else(raced)
}

/// A set in trouble gets its next pass `within` that time too.
pub(super) fn conclude(
    pass: &mut SetPass,
    results: Results,
    within: Duration,
) -> Result<(), Failure> {
    let Results {
        source,
        mut routes,
        suspension,
        published,
    } = results;
    for (traffic, result) in &published {
        if result.as_ref().is_err_and(is_conflict) {
            routes
                .members
                .iter_mut()
                .for_each(|it| it.serves.retain(|it| it != traffic));
        }
    }
    let writer = serving(&routes, Traffic::Write)
        .next()
        .map(|it| it.name.clone());
    let readers = serving(&routes, Traffic::Read).count();
    let is_probed = pass.object().spec.probe.is_some();

    let failure = published.into_iter().find_map(|(_, result)| result.err());
    let look_again = |cause| Failure::Retry {
        cause,
        after: Some(LOOK_AGAIN.min(within)),
    };
    let failure = failure.or(source.bad_edit.clone().map(look_again));
    let applied = Cause::new("Applied", "both Services and their slices are current");
    let probed = probed(is_probed, suspension, &routes);
    let closed = closed(source);
    let writable = closed
        .clone()
        .and_then(|()| writable(source, is_probed, &routes));
    let readable = closed.and_then(|()| readable(&routes));
    let conflict = writable
        .clone()
        .err()
        .filter(|it| it.reason == "MultipleWriters");
    let alarm = conflict.or(probed.clone().err());
    if let (Ok(writable), Ok(readable)) = (&writable, &readable) {
        pass.describe_ready(format!("{}; {}", writable.message, readable.message));
    }
    let published = failure.as_ref().map_or(Ok(applied), |it| Err(cause_of(it)));
    for (step, finding) in STEPS.iter().zip([published, probed, writable, readable]) {
        match finding {
            Ok(cause) => pass.complete(step, cause),
            Err(cause) => pass.incomplete(step, cause),
        }
    }
    pass.status = SetStatus {
        summary: std::mem::take(&mut pass.status.summary),
        writer,
        readers: Some(readers as u32),
        members: routes.members,
        last_writer: routes.last_writer,
        primary_lost_at: routes.primary_lost_at.map(Time),
        declared_primary: source.declared_primary(),
        origin: Some(source.origin.clone()),
    };

    match (failure, alarm) {
        (Some(failure), _) => Err(failure),
        // Not stalled: servers that are being set up pass through these states by themselves.
        (None, Some(cause)) => Err(look_again(cause)),
        (None, None) => Ok(()),
    }
}

fn serving(routes: &Routes, traffic: Traffic) -> impl Iterator<Item = &MemberStatus> {
    routes
        .members
        .iter()
        .filter(move |it| it.serves.contains(&traffic))
}

/// Reasons that hold for both Services.
fn closed(source: &Source) -> Result<(), Cause> {
    if let Some(missing) = &source.missing {
        Err(missing.clone())
    } else if source.mariadb.as_ref().is_some_and(|it| it.is_cordoned()) {
        let message = "the MariaDB is cordoned; turn off its spec.maintenance.cordon to resume";
        Err(Cause::new("Cordoned", message))
    } else {
        Ok(())
    }
}

fn probed(is_probed: bool, suspension: Option<ProbeError>, routes: &Routes) -> Finding {
    const MEANWHILE: &str = "meanwhile the last known roles hold";
    if !is_probed {
        return Ok(Cause::new(
            "NoProbe",
            "roles come from the MariaDB's status",
        ));
    }
    if let Some(ProbeError { reason, message }) = suspension {
        return Err(Cause::new(
            reason.reason(),
            format!("{message}; {MEANWHILE}"),
        ));
    }
    let Some(error) = routes.members.iter().find_map(|it| it.probe_error.as_ref()) else {
        return Ok(Cause::new("Probing", "roles come from the servers"));
    };
    let alike = routes
        .members
        .iter()
        .filter(|it| it.probe_error.as_ref() == Some(error));
    let names = list(alike.map(|it| it.name.clone()));
    let message = format!("cannot probe {names}: {}; {MEANWHILE}", error.message);
    Err(Cause::new(error.reason.reason(), message))
}

fn writable(source: &Source, is_probed: bool, routes: &Routes) -> Finding {
    let why_out = |name: &str| {
        let member = routes.members.iter().find(|it| it.name == name);
        member.map_or("the pod does not exist", |it| {
            it.reason.map_or("it is out", |it| it.message())
        })
    };
    let (reason, message) = match &routes.election {
        Election::Writer(name) if routes.write.iter().any(|it| it.is_ready()) => {
            return Ok(Cause::new("WriterReady", format!("{name} takes writes")));
        }
        Election::Writer(name) => (
            "WriterNotReady",
            format!("{name} is the primary, but {}", why_out(name)),
        ),
        Election::Conflict(names) => (
            "MultipleWriters",
            format!(
                "{} are writable independently, so none gets writes; \
                 set read_only on all but the primary, or join them in one Galera cluster",
                list(names.iter().cloned())
            ),
        ),
        Election::Unconfirmed(name) => (
            "PromotionUnconfirmed",
            format!(
                "{name} is writable but may still be a replica; \
                 run STOP ALL SLAVES on it to make it the writer, or set read_only"
            ),
        ),
        _ if !is_probed => match source.declared_primary() {
            Some(name) => (
                "NoPrimary",
                format!("the primary is {name}, but {}", why_out(&name)),
            ),
            None => (
                "NoPrimary",
                "the MariaDB has no status.currentPrimaryPodIndex yet".to_owned(),
            ),
        },
        _ if routes.members.is_empty() => return Err(no_pods()),
        Election::Pending => (
            "Probing",
            "waiting for the servers' first answers".to_owned(),
        ),
        Election::Nobody => (
            "NoPrimary",
            format!("no server is fit to take writes{}", absentees(routes)),
        ),
    };
    Err(Cause::new(reason, message))
}

fn readable(routes: &Routes) -> Finding {
    let readers: Vec<_> = serving(routes, Traffic::Read).collect();
    let (total, out) = (routes.members.len(), absentees(routes));
    match readers[..] {
        [] => Err(Cause::new(
            "NoReaders",
            format!("no server is fit to take reads{out}"),
        )),
        [only] if !only.role.reads() => {
            let message = format!("{} takes reads, as no replica is fit to{out}", only.name);
            Ok(Cause::new("FallingBack", message))
        }
        _ => {
            let message = format!("reads go to {} of {total} servers{out}", readers.len());
            Ok(Cause::new("ReadersReady", message))
        }
    }
}

/// The servers that are out, and why, as a remark in brackets.
fn absentees(routes: &Routes) -> String {
    let out = routes
        .members
        .iter()
        .filter_map(|it| Some(format!("{}: {:?}", it.name, it.reason?)));
    match list(out) {
        none if none.is_empty() => none,
        some => format!(" ({some})"),
    }
}

fn list(mut items: impl Iterator<Item = String>) -> String {
    let shown = items
        .by_ref()
        .take(MOST_NAMES)
        .collect::<Vec<_>>()
        .join(", ");
    match items.count() {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}
