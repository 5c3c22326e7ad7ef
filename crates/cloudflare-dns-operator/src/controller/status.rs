//! What routes and verdicts mean for a resource's status, and what a status tells us back. Pure.

use operator_core::{Cause, ConditionType, Failure, Report, Reported};

use crate::{
    api::{CloudflareDNSRecord, RecordStatus},
    cloudflare::Zone,
    desired::Desired,
    plan::{Known, Settled},
    propagation::{Finding, Probe},
    zone::Verdict,
};

const PROPAGATED: ConditionType = "Propagated";

type Status = Report<CloudflareDNSRecord>;

/// The records that the status names. The original stored no name, so the spec's counts.
/// Another zone's ids match nothing, but say that the name was held, as before an import.
pub fn known(object: &CloudflareDNSRecord, zone: &Zone) -> Option<Known> {
    let status = object.status.as_ref()?;
    let name = status.fqdn.as_ref().unwrap_or(&object.spec.name);
    Some(Known {
        ids: status.record_ids().map(Into::into).collect(),
        name: zone.name.owner(name).ok()?,
        proxied: status.proxied,
        claimed: status.claimed_at.as_ref().and_then(|at| at.parse().ok()),
    })
}

/// `check` is `None` if the DNS check is off, and holds `None` until the check has run.
pub fn settled(
    report: &mut Status,
    object: &CloudflareDNSRecord,
    probe: &Probe,
    records: &Settled,
    check: Option<Option<Finding>>,
) {
    let status = &mut report.status;
    let was_checked = status.summary.condition(PROPAGATED).is_some_and(|checked| {
        checked.observed_generation == object.metadata.generation
            && describes(status, &probe.zone, &probe.desired)
    });
    status.set_record_ids(&records.ids);
    status.zone_id = probe.zone.id.to_string();
    status.fqdn = Some(probe.desired.name.to_string());
    status.type_ = Some(probe.desired.kind);
    status.content = Some(probe.desired.summary());
    status.proxied = Some(records.proxied);
    status.claimed_at = records.claimed.map(|at| at.to_string());
    match check {
        None => {
            status.pending = false;
            report.clear(PROPAGATED);
        }
        // After a restart, the last finding stands until there is a new one.
        Some(None) if was_checked => {}
        Some(finding) => {
            let finding = finding.unwrap_or(Finding::NotYet);
            status.pending = !finding.is_propagated();
            report.note(PROPAGATED, finding.is_propagated(), &finding.cause());
        }
    }
}

pub fn unsettled(
    report: &mut Status,
    object: &CloudflareDNSRecord,
    zone: &Zone,
    desired: &Desired,
    verdict: &Verdict,
) {
    let status = &mut report.status;
    match verdict {
        Verdict::Unknown(_) if object.is_ready() && describes(status, zone, desired) => return,
        Verdict::Conflict(it) if status.zone_id == *zone.id => status.set_record_ids(&it.ids),
        // The original's record got no marker, so after a rename only this name would find it.
        Verdict::Failed(_) if status.zone_id == *zone.id && status.fqdn.is_none() => {
            status.fqdn = Some(desired.name.to_string());
        }
        _ => {}
    }
    if status.record_id.is_empty() {
        status.fqdn = Some(desired.name.to_string());
        status.type_ = Some(desired.kind);
        (status.content, status.proxied, status.claimed_at) = (None, None, None);
    }
    if let Some(failure) = failure_of(verdict) {
        fail(report, failure);
    }
}

/// An outage says nothing against a record that was ready, and must not cost a write for each.
pub fn unrouted(report: &mut Status, object: &CloudflareDNSRecord, failure: &Failure) {
    if !object.is_ready() || matches!(failure, Failure::Stalled(_)) {
        fail(report, failure.clone());
    }
}

pub fn failure_of(verdict: &Verdict) -> Option<Failure> {
    match verdict {
        Verdict::Settled(_) => None,
        Verdict::Conflict(conflict) => Some(Failure::stalled("Conflict", &conflict.why)),
        Verdict::Planned(operations) => Some(dry_run(operations)),
        Verdict::Failed(failure) | Verdict::Unknown(failure) => Some(failure.clone()),
    }
}

pub fn dry_run(operations: &str) -> Failure {
    Failure::stalled("DryRun", format!("would {operations}"))
}

pub fn undeletable(mut failure: Failure) -> Failure {
    if let Failure::Stalled(Cause { reason, message }) = &mut failure
        && *reason != "DryRun"
    {
        message.push_str("; to give up and leave the records, set deletionPolicy: Retain");
    }
    failure
}

fn fail(report: &mut Status, failure: Failure) {
    if report.status.record_id.is_empty() {
        report.status.pending = true;
        report.clear(PROPAGATED);
    }
    report.conclude(&Err(failure));
}

/// A Service or ConfigMap can change what a resource means without changing its generation.
fn describes(status: &RecordStatus, zone: &Zone, desired: &Desired) -> bool {
    status.zone_id == *zone.id && status.content == Some(desired.summary())
}
