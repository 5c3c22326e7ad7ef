//! Turns Services, Ingresses and Gateway API routes into A, AAAA and CNAME records.
//!
//! `sources` reads what an object wishes for, `wish` sets that against the records it already
//! has, and `controller` keeps one child object for each record. A DNS operator supplies a
//! [`Publisher`], which says what those children look like.

mod annotations;
mod child;
mod controller;
mod record;
mod sources;
mod wish;

use std::sync::Arc;

pub use annotations::{Annotations, LONGEST_TTL};
pub use child::{back_off, child_name, source_of};
use clap::ValueEnum;
use controller::{Revisit, Shared};
use dns_name::DnsName;
use operator_core::{Cause, Children, Failure, Operator, Reported, Wake};
pub use record::{Record, RecordKind};
use serde::Serialize;
use sources::{Gateways, GrpcRoute, HttpRoute, Ingresses, Services, TcpRoute, TlsRoute};

#[derive(clap::Args, Clone, Debug, Default)]
#[group(id = "discovery")]
pub struct Args {
    /// Workloads whose hostnames become records, separated by commas [default: none]
    #[arg(long, env = "DISCOVER", value_delimiter = ',', ignore_case = true)]
    pub discover: Vec<Workloads>,
}

#[derive(ValueEnum, Clone, Copy, Debug, PartialEq, Eq)]
pub enum Workloads {
    /// Services with external-dns's hostname or internal-hostname annotation
    Services,
    /// Ingresses with any of external-dns's annotations
    Ingresses,
    /// Every Ingress
    AllIngresses,
    /// HTTPRoutes, GRPCRoutes, TLSRoutes and TCPRoutes that a Gateway has accepted
    Routes,
}

/// A DNS operator's own resource for a [`Record`].
pub trait Publisher: Send + Sync + 'static {
    type Child: Reported + Serialize;

    /// Whether two children may ask for the same record. If not, the first stands for both.
    const ALLOWS_TWINS: bool;

    /// The child that publishes a record. It needs no metadata.
    fn child(&self, request: &Request) -> Result<Self::Child, Refusal>;

    /// The reverse of [`Self::child`].
    fn record(child: &Self::Child) -> Option<Record>;
}

/// A record that an object asks for.
pub struct Request<'a> {
    pub record: &'a Record,
    pub namespace: &'a str,
    pub annotations: Annotations<'a>,
    /// Whether the record has a child already.
    pub has_child: bool,
    /// Has the publisher asked again.
    pub wake: Wake,
}

/// Why a record gets no child.
#[derive(Debug)]
pub enum Refusal {
    /// The name is in none of this operator's zones. That is worth an event only where an
    /// annotation asked for it: routes often carry names that someone else publishes.
    Elsewhere(Cause),
    /// Any child that it had is deleted.
    Denied(Cause),
    /// Any child that it had stays as it is.
    Mistake(Cause),
    /// The same, and the publisher is asked again after a backoff.
    Unsure(Failure),
}

/// The running discovery.
pub struct Discovery(Vec<Revisit>);

impl Discovery {
    /// Starts the controllers that `args` asks for. With none, nothing is watched.
    pub fn setup<P: Publisher>(
        operator: &Operator,
        args: &Args,
        children: &Children<P::Child>,
        publisher: P,
    ) -> Self {
        let wants = |workloads| args.discover.contains(&workloads);
        let mut controllers = Vec::new();
        if args.discover.is_empty() {
            return Self(controllers);
        }
        let shared = Arc::new(Shared::new(operator, children, publisher));
        if wants(Workloads::Services) {
            let cache = operator.cache_with(sources::watch(Services));
            controllers.push(shared.control(cache, Services));
        }
        let all = wants(Workloads::AllIngresses);
        if all || wants(Workloads::Ingresses) {
            let cache = operator.cache_with(sources::watch(Ingresses { all }));
            controllers.push(shared.control(cache, Ingresses { all }));
        }
        if wants(Workloads::Routes) {
            let gateways = Gateways::new(operator);
            controllers.extend([
                shared.control(gateways.routes::<HttpRoute>(), gateways.clone()),
                shared.control(gateways.routes::<GrpcRoute>(), gateways.clone()),
                shared.control(gateways.routes::<TlsRoute>(), gateways.clone()),
                shared.control(gateways.routes::<TcpRoute>(), gateways.clone()),
            ]);
        }
        Self(controllers)
    }

    /// Asks the publisher again about every name in `domain`. Call it when a zone comes or goes.
    pub fn revisit(&self, domain: &DnsName) {
        self.0.iter().for_each(|revisit| revisit(domain));
    }
}
