//! The command line. It keeps the original operator's subcommands, flags and variables.

use std::{
    io::Write,
    net::{IpAddr, SocketAddr},
    sync::Arc,
    time::Duration,
};

use anyhow::Context;
use clap::{ArgAction, Args, Parser, builder::BoolishValueParser};
use operator_core::{CommonArgs, Leadership, crd};
use secrecy::{ExposeSecret, SecretString};
use url::Url;

use crate::{
    api::CloudflareDNSRecord,
    cloudflare::{Account, Accounts, Endpoint, Priority},
    confinement::Grant,
    controller,
    discovery::DiscoveryArgs,
    export,
    metrics::Metrics,
    record::OwnerId,
};

/// Keeps Cloudflare DNS records equal to your manifests.
#[derive(Parser)]
#[command(version)]
pub enum Command {
    /// Run the operator.
    Controller(Box<ControllerArgs>),
    /// Print the resource definition.
    Crds,
    /// Print the zones that the token can see.
    ListZones {
        #[command(flatten)]
        api: ApiArgs,
        // The original takes these here too, so a script may pass them.
        #[arg(long, hide = true)]
        dns_check: Option<String>,
        #[arg(long, hide = true)]
        nameserver: Option<String>,
    },
    /// Print a zone's records as manifests that adopt them.
    Export {
        #[command(flatten)]
        api: ApiArgs,
        /// The zone's name or id
        #[arg(long)]
        zone: String,
        /// The namespace to write into the manifests
        #[arg(long, short)]
        namespace: Option<String>,
    },
}

#[derive(Args)]
pub struct ControllerArgs {
    #[command(flatten)]
    pub api: ApiArgs,

    /// Names this installation in each record's comment [default: from a namespace's UID]
    #[arg(long, env = "OWNER_ID")]
    pub owner_id: Option<OwnerId>,

    /// Which namespaces may publish where, as namespace=domain,... with * for any [default: all]
    #[arg(long, env = "ALLOWED_ZONES", value_delimiter = ',')]
    pub allowed_zones: Vec<Grant>,

    /// Write nothing to Cloudflare; each resource's status says what would be written
    #[arg(
        long,
        env = "DRY_RUN",
        default_value_t = false,
        default_missing_value = "true"
    )]
    #[arg(num_args = 0..=1, action = ArgAction::Set, value_parser = BoolishValueParser::new())]
    pub dry_run: bool,

    /// Delete our records whose resource has gone, if a zone has no more than this many
    #[arg(long, env = "PRUNE_ORPHANS", default_value_t = 0)]
    pub prune_orphans: usize,

    #[command(flatten)]
    pub check: CheckArgs,

    #[command(flatten)]
    pub discovery: DiscoveryArgs,

    #[command(flatten)]
    pub common: CommonArgs,
}

#[derive(Args)]
pub struct ApiArgs {
    /// A token with Zone Read and DNS Edit; the variable keeps it out of the process list
    #[arg(long, env = "CLOUDFLARE_API_TOKEN", hide_env_values = true)]
    cloudflare_api_token: Option<SecretString>,

    /// Where Cloudflare's API is
    #[arg(long, env = "CLOUDFLARE_BASE_URL")]
    #[arg(default_value = "https://api.cloudflare.com/client/v4")]
    cloudflare_base_url: Url,

    /// The most calls for each token in five minutes, of which half can be sustained; Cloudflare
    /// allows a user 1200
    #[arg(long, env = "API_BUDGET", default_value_t = 600)]
    #[arg(value_parser = clap::value_parser!(u32).range(10..))]
    api_budget: u32,
}

#[derive(Args)]
pub struct CheckArgs {
    /// Ask name servers for each record, and again at this interval [default: off]
    #[arg(long, env = "CHECK_DNS_RESOLUTION", value_parser = humantime::parse_duration)]
    pub dns_check: Option<Duration>,

    /// A resolver that must answer too, once the zone's own name servers do
    #[arg(long, env = "NAMESERVER_FOR_DNS_CHECK", value_parser = name_server)]
    pub nameserver: Option<SocketAddr>,

    /// Addresses to ask in place of the name servers that Cloudflare gives for each zone
    #[arg(long, env = "ZONE_NAMESERVERS", value_delimiter = ',', value_parser = name_server)]
    pub zone_nameservers: Vec<SocketAddr>,
}

impl Command {
    pub async fn run(self) -> anyhow::Result<()> {
        match self {
            Self::Controller(args) => {
                let common = args.common.clone();
                let set_up = async |operator: &_| controller::set_up(operator, *args).await;
                operator_core::run("cloudflare-dns-operator", common, set_up).await
            }
            Self::Crds => crd::print(&[crd::definition::<CloudflareDNSRecord>()?]),
            Self::ListZones { api, .. } => list_zones(&*api.account()?).await,
            Self::Export {
                api,
                zone,
                namespace,
            } => export::run(&*api.account()?, &zone, namespace).await,
        }
    }
}

impl ApiArgs {
    pub(crate) fn accounts(
        &self,
        leader: Leadership,
        metrics: Metrics,
    ) -> anyhow::Result<Accounts> {
        let base = self.cloudflare_base_url.clone();
        let is_leading = move || leader.is_held();
        Endpoint::new(base, self.api_budget, is_leading, metrics).map(Accounts::new)
    }

    pub(crate) fn own_account(&self, accounts: &Accounts) -> anyhow::Result<Option<Arc<Account>>> {
        let token = self.cloudflare_api_token.as_ref();
        let token = token.filter(|token| !token.expose_secret().trim().is_empty());
        let account = token.map(|token| accounts.of(token)).transpose();
        account.map_err(|fault| anyhow::anyhow!("CLOUDFLARE_API_TOKEN {fault}"))
    }

    fn account(&self) -> anyhow::Result<Arc<Account>> {
        let accounts = self.accounts(Leadership::unconditional(), Metrics::default())?;
        let account = self.own_account(&accounts)?;
        account.context("set CLOUDFLARE_API_TOKEN to a token with Zone Read")
    }
}

async fn list_zones(account: &Account) -> anyhow::Result<()> {
    let mut zones = account.list_zones(Priority::Prompt).await?;
    zones.sort_by(|a, b| a.name.cmp(&b.name));
    let mut out = std::io::stdout().lock();
    writeln!(out, "{:34}{:14}{:12}NAME", "ID", "STATUS", "PLAN")?;
    for zone in zones {
        let (id, status, plan, name) = (zone.id, zone.status, zone.plan, zone.name);
        writeln!(out, "{id:34}{status:14}{plan:12}{name}")?;
    }
    Ok(())
}

fn name_server(typed: &str) -> anyhow::Result<SocketAddr> {
    let typed = typed.trim();
    let on_port_53 = |_| typed.parse().map(|ip: IpAddr| SocketAddr::new(ip, 53));
    let address = typed.parse().or_else(on_port_53);
    address.context("give an IP address, with or without a port")
}
