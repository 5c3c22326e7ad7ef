//! Keeps Cloudflare DNS records equal to `CloudflareDNSRecord` resources.
//!
//! `api` -> `desired` (a spec's records) -> `plan` (claims + a zone -> operations) -> `cloudflare`.
//! `zone` runs one worker per zone over those, and `controller` joins it to Kubernetes.

mod api;
mod cli;
mod cloudflare;
mod confinement;
mod controller;
mod desired;
mod discovery;
mod export;
mod metrics;
mod plan;
mod propagation;
mod record;
mod zone;

use std::time::Duration;

pub use cli::Command;
use operator_core::Backoff;

const RETRY: Backoff = Backoff {
    first: Duration::from_millis(250),
    longest: Duration::from_secs(60),
};

/// How often to look again at something that a person is probably fixing at Cloudflare.
fn recheck_interval(resync: Duration) -> Duration {
    resync.min(Duration::from_secs(60))
}
