//! The connection to the engine, and plain requests about containers.

use std::{collections::HashMap, time::Duration};

use bollard::{
    Docker,
    models::{ContainerCreateBody, EndpointSettings},
    query_parameters::{
        CreateContainerOptions, CreateImageOptions, InspectImageOptions, ListContainersOptions,
        RemoveContainerOptions,
    },
};
use futures::TryStreamExt;
use ipnet::Ipv4Net;
use operator_core::{Leadership, Operator};
use prometheus_client::metrics::{counter::Counter, family::Family};

use super::error::{Error, found};
use crate::plan::container::{Container, State};

/// Until a response's headers, so it cuts short neither a pull nor the events.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(60);

#[derive(Clone)]
pub struct Engine {
    host: String,
    leadership: Leadership,
    requests: Family<[(&'static str, &'static str); 1], Counter>,
}

impl Engine {
    pub fn new(operator: &Operator, host: String) -> Self {
        let requests = Family::default();
        let help = "Requests to the Docker engine";
        operator.register_metric("docker_requests", help, requests.clone());
        Self {
            host,
            leadership: operator.leadership(),
            requests,
        }
    }

    /// A client for one request that changes nothing.
    pub(super) fn reader(&self) -> Result<Docker, Error> {
        self.client("read")
    }

    /// A client for one request that changes something.
    pub(super) fn writer(&self) -> Result<Docker, Error> {
        if !self.leadership.is_held() {
            return Err(Error::NotLeader);
        }
        self.client("write")
    }

    /// bollard keeps no connections, so a new client costs nothing and the socket may come later.
    fn client(&self, access: &'static str) -> Result<Docker, Error> {
        self.requests.get_or_create(&[("access", access)]).inc();
        Ok(Docker::connect_with_host(&self.host)?.with_timeout(REQUEST_TIMEOUT))
    }

    /// The containers, stopped ones too, that have a label: `name` or `name=value`.
    pub(super) async fn list(&self, label: &str) -> Result<Vec<Container>, Error> {
        let options = ListContainersOptions {
            all: true,
            filters: Some([("label".to_owned(), vec![label.to_owned()])].into()),
            ..ListContainersOptions::default()
        };
        let listed = self.reader()?.list_containers(Some(options)).await?;
        let containers = listed.into_iter().map(|it| {
            // A link adds a name with a further slash.
            let mut names = it.names.into_iter().flatten();
            let name = names.find(|name| name.rfind('/') == Some(0));
            let networks = it.network_settings.and_then(|it| it.networks);
            container(it.id, name, it.state, it.labels, networks)
        });
        Ok(containers.collect())
    }

    pub(super) async fn inspect(&self, name_or_id: &str) -> Result<Option<Container>, Error> {
        let inspected = found(self.reader()?.inspect_container(name_or_id, None).await)?;
        Ok(inspected.map(|it| {
            let state = it.state.and_then(|state| state.status);
            let labels = it.config.and_then(|config| config.labels);
            let networks = it.network_settings.and_then(|it| it.networks);
            container(it.id, it.name, state, labels, networks)
        }))
    }

    /// Pulls the image if the engine lacks it. Returns the ID.
    pub(super) async fn create(
        &self,
        name: Option<String>,
        body: ContainerCreateBody,
    ) -> Result<String, Error> {
        let options = Some(CreateContainerOptions {
            name,
            ..CreateContainerOptions::default()
        });
        let create = async || -> Result<_, Error> {
            let (options, body) = (options.clone(), body.clone());
            Ok(self.writer()?.create_container(options, body).await?.id)
        };
        match create().await {
            Err(error) if error.to_string().starts_with("No such image") => {
                self.pull(body.image.as_deref().unwrap_or_default()).await?;
                create().await
            }
            other => other,
        }
    }

    pub(super) async fn has_image(&self, image: &str) -> Result<bool, Error> {
        let options = None::<InspectImageOptions>;
        Ok(found(self.reader()?.inspect_image(image, options).await)?.is_some())
    }

    pub(super) async fn pull(&self, image: &str) -> Result<(), Error> {
        tracing::info!(image, "pulling");
        // Without a tag the engine would pull every tag.
        let versioned = image.rsplit('/').next().is_some_and(|it| it.contains(':'));
        let options = CreateImageOptions {
            from_image: Some(image.to_owned()),
            tag: (!versioned).then(|| "latest".to_owned()),
            ..CreateImageOptions::default()
        };
        let progress = self.writer()?.create_image(Some(options), None, None);
        Ok(progress.try_for_each(async |_| Ok(())).await?)
    }

    /// Succeeds too if it has gone.
    pub(super) async fn remove(&self, id: &str) -> Result<(), Error> {
        let options = RemoveContainerOptions {
            force: true,
            v: true,
            link: false,
        };
        found(self.writer()?.remove_container(id, Some(options)).await).map(drop)
    }
}

fn container(
    id: Option<String>,
    name: Option<String>,
    state: Option<impl ToString>,
    labels: Option<HashMap<String, String>>,
    networks: Option<HashMap<String, EndpointSettings>>,
) -> Container {
    let addresses = networks.into_iter().flatten().filter_map(|(name, it)| {
        let (address, prefix) = (it.ip_address?.parse().ok()?, it.ip_prefix_len?);
        Some((name, Ipv4Net::new(address, prefix.try_into().ok()?).ok()?))
    });
    Container {
        id: id.unwrap_or_default(),
        name: name.unwrap_or_default().trim_start_matches('/').to_owned(),
        state: match state.map(|state| state.to_string()).as_deref() {
            Some("running") => State::Running,
            Some("paused") => State::Paused,
            Some("created" | "exited") => State::Stopped,
            _ => State::Broken,
        },
        labels: labels.unwrap_or_default(),
        addresses: addresses.collect(),
    }
}
