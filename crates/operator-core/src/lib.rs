//! The reconcile pass and runtime that every Keelson operator shares.
//!
//! An operator supplies a [`Reconciler`]. Core runs each pass: it honours the pause annotation,
//! keeps the finalizer, calls `apply` or `cleanup`, saves the status once and only if it changed,
//! and schedules the next pass. Whatever a pass reads or applies through its [`Pass`] wakes the
//! object when it changes, so there are no watches to wire up.
//!
//! An operator whose unit of work is not one object, such as a DNS zone, uses the parts alone:
//! [`Queue`] with [`Operator::work`], [`References`], [`StatusWriter`] and [`Finalizer`].
//!
//! # A complete operator
//!
//! ```no_run
#![doc = include_str!("../examples/greeter.rs")]
//! ```

mod backoff;
mod burst;
mod children;
mod controller;
pub mod crd;
mod finalizer;
mod key;
mod outcome;
mod pass;
pub mod pod;
mod queue;
mod references;
mod runtime;
pub mod secret;
mod status;
mod watch;
mod workers;
pub mod workload;

pub use backoff::Backoff;
pub use burst::{Burst, BurstRule};
pub use children::{Children, MANAGED_BY_LABEL, OWNER_ANNOTATION};
pub use controller::{Gate, PAUSED_ANNOTATION, Reconciler, affects_outcome, pause_of};
pub use finalizer::Finalizer;
pub use key::{Key, LocalRef, Namespaced, Object, is_dns_label, is_object_name};
pub use outcome::{Cause, Failure, Outcome, Progress};
pub use pass::Pass;
pub use queue::{Next, Queue};
pub use references::{References, Wake};
pub use runtime::{CommonArgs, Leadership, LogFormat, Operator, main, run, serve};
pub use status::{ConditionType, Events, Report, Reported, StatusWriter, Summary, Warnings, now};
pub use watch::{ApiGroup, Cache, Index, OnDemand, Selected, Watch};
