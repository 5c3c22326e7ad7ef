//! Programs from conda-forge, at pinned versions.

use std::path::PathBuf;

use anyhow::{Context, Result};

use super::cache;
use crate::process::{Run, command, on_path};

pub fn kubernetes() -> Result<PathBuf> {
    let packages = [
        "kubernetes-server=1.34.3",
        "kubernetes-client=1.34.3",
        "coredns=1.8.4",
    ];
    environment("kubernetes", "Kubernetes", &packages)
}

/// What packaging and the checks need, with or without a cluster.
pub fn tools() -> Result<PathBuf> {
    let packages = [
        "kubernetes-helm=4.2.0",
        "actionlint=1.7.12",
        "cargo-deny=0.19.0",
        "openssl=3.6",
        // Unpinned: images should get the newest roots.
        "ca-certificates",
    ];
    environment("tools", "Helm 4 and the linters", &packages)
}

pub fn helm3() -> Result<PathBuf> {
    environment("helm3", "Helm 3", &["kubernetes-helm=3.19.0"])
}

pub fn mysql() -> Result<PathBuf> {
    let packages = ["mysql-server=8.4.2", "mysql-client=8.4.2"];
    environment("mysql", "MySQL", &packages)
}

pub fn client() -> Result<PathBuf> {
    let found = ["micromamba", "mamba", "conda"]
        .into_iter()
        .find_map(on_path);
    // Shell integration often makes the client a function, and leaves its path in a variable.
    let hinted = || {
        ["MAMBA_EXE", "CONDA_EXE"]
            .into_iter()
            .find_map(std::env::var_os)
    };
    found.or_else(|| hinted().map(PathBuf::from)).context(
        "no conda client is on PATH: install micromamba (https://mamba.readthedocs.io), mamba or conda",
    )
}

fn environment(name: &str, title: &str, packages: &[&str]) -> Result<PathBuf> {
    let title = format!("Downloading {title}");
    let entry = cache::entry(name, &packages.join(" "), &title, |directory| {
        // Clients share one package cache, and not all of them wait for each other.
        let _lock = cache::lock(&cache::root()?.join("conda.lock"))?;
        command!(client()?, "create", "--prefix", directory.join("env"))
            .args([
                "--yes",
                "--quiet",
                "--override-channels",
                "--channel=conda-forge",
            ])
            .args(packages)
            .read()
            .map(drop)
    })?;
    Ok(entry.join("env"))
}
