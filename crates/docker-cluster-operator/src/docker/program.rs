//! Running HAProxy and our scripts in containers, and hearing how that went.

use std::{io::Read, time::Duration};

use bollard::{
    container::{AttachContainerResults, LogOutput, StartContainerResult},
    exec::StartExecResults,
    models::{ContainerCreateBody, ExecConfig, HostConfig},
    query_parameters::{AttachContainerOptions, DownloadFromContainerOptions},
};
use futures::{Stream, StreamExt};

use super::{
    Engine,
    error::{Error, found},
};
use crate::plan::haproxy::{CONFIG_PATH, LOADED, RELOAD};

const PATIENCE: Duration = Duration::from_secs(45);
const MOST_OUTPUT: usize = 64 * 1024;
/// An archive with the largest configuration is a tenth of this.
const LARGEST_ARCHIVE: usize = 256 * 1024;

/// A container that runs `script` without root, capabilities or published ports.
pub(super) fn unprivileged(image: &str, script: &str, argument: &str) -> ContainerCreateBody {
    ContainerCreateBody {
        image: Some(image.to_owned()),
        entrypoint: Some(shell(script, &[argument])),
        user: Some("65532:65532".to_owned()),
        stop_signal: Some("SIGTERM".to_owned()),
        host_config: Some(HostConfig {
            cap_drop: Some(vec!["ALL".to_owned()]),
            security_opt: Some(vec!["no-new-privileges".to_owned()]),
            // The reload script signals process 1, whatever the engine's default is.
            init: Some(false),
            ..HostConfig::default()
        }),
        ..ContainerCreateBody::default()
    }
}

fn shell(script: &str, arguments: &[&str]) -> Vec<String> {
    let command = [&["sh", "-c", script, "sh"], arguments].concat();
    command.into_iter().map(str::to_owned).collect()
}

/// A container that has been started, with its output unless it was running already.
pub(super) struct Booting(Option<AttachContainerResults>);

impl Booting {
    /// Waits until HAProxy in it has loaded its configuration.
    pub(super) async fn loaded(self) -> Result<(), Error> {
        let Some(attached) = self.0 else {
            return Ok(());
        };
        match read_until(attached.output, |text| text.contains(LOADED)).await? {
            text if text.contains(LOADED) => Ok(()),
            text => Err(failed("HAProxy did not start", &text)),
        }
    }
}

impl Engine {
    /// Returns once the container has its address.
    pub(super) async fn start(&self, id: &str) -> Result<Booting, Error> {
        let options = AttachContainerOptions {
            stream: true,
            stdout: true,
            stderr: true,
            ..AttachContainerOptions::default()
        };
        let attached = self.reader()?.attach_container(id, Some(options)).await?;
        let result = self.writer()?.start_container(id, None).await?;
        let is_new = result != StartContainerResult::AlreadyStarted;
        Ok(Booting(is_new.then_some(attached)))
    }

    /// Checks `config` and loads it, or leaves the present one serving.
    pub(super) async fn reload(&self, id: &str, config: &str) -> Result<(), Error> {
        let script = ExecConfig {
            cmd: Some(shell(RELOAD, &[config, &fastrand::u64(..).to_string()])),
            attach_stdout: Some(true),
            attach_stderr: Some(true),
            ..ExecConfig::default()
        };
        let exec = self.writer()?.create_exec(id, script).await?.id;
        let text = match self.writer()?.start_exec(&exec, None).await? {
            StartExecResults::Attached { output, .. } => read_until(output, |_| false).await?,
            StartExecResults::Detached => String::new(),
        };
        match self.reader()?.inspect_exec(&exec).await?.exit_code {
            Some(0) => Ok(()),
            _ => Err(failed("the configuration was not loaded", &text)),
        }
    }

    /// The configuration in a container, if it has one that could be ours.
    pub(super) async fn read_config(&self, id: &str) -> Result<Option<String>, Error> {
        let path = CONFIG_PATH.to_owned();
        let options = Some(DownloadFromContainerOptions { path });
        let mut chunks = self.reader()?.download_from_container(id, options);
        let mut archive = Vec::new();
        while let Some(chunk) = chunks.next().await {
            match found(chunk)? {
                Some(chunk) if archive.len() < LARGEST_ARCHIVE => archive.extend(chunk),
                _ => return Ok(None),
            }
        }
        Ok(first_file(&archive))
    }
}

fn first_file(archive: &[u8]) -> Option<String> {
    let (mut archive, mut text) = (tar::Archive::new(archive), String::new());
    let mut file = archive.entries().ok()?.next()?.ok()?;
    file.read_to_string(&mut text).ok()?;
    Some(text)
}

/// What a program prints until that is `enough`, it ends, or our patience does.
async fn read_until(
    output: impl Stream<Item = Result<LogOutput, bollard::errors::Error>>,
    enough: impl Fn(&str) -> bool,
) -> Result<String, Error> {
    let mut output = std::pin::pin!(output.take_until(tokio::time::sleep(PATIENCE)));
    let mut text = String::new();
    while !enough(&text)
        && text.len() < MOST_OUTPUT
        && let Some(chunk) = output.next().await
    {
        text += &chunk?.to_string();
    }
    Ok(text)
}

fn failed(what: &str, output: &str) -> Error {
    let lines = output.lines().filter(|line| !line.starts_with("[NOTICE]"));
    // "[ALERT] (17) : " holds a process ID, which differs with every attempt.
    let lines = lines.map(|line| line.split_once(") : ").map_or(line, |(_, rest)| rest));
    Error::Program(format!("{what}: {}", Vec::from_iter(lines).join(" ")))
}
