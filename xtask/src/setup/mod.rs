//! Gets everything that the private cluster is made of.

pub mod cache;
pub mod conda;
mod debian;
mod servers;

use std::{
    env,
    fs::{self, Permissions},
    os::unix::fs::{PermissionsExt, symlink},
    path::{Path, PathBuf},
    thread,
};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use crate::{
    process::{require_root, sha256_of_text},
    workspace::write,
};

const FROM_KUBERNETES: &str = "kubectl kube-apiserver kube-controller-manager kube-scheduler \
    kubelet kube-proxy coredns";

const FROM_TOOLS: &str = "helm actionlint cargo-deny openssl";

const FROM_DEBIAN: &str = "containerd containerd-shim-runc-v2 ctr runc docker dockerd \
    docker-proxy ip ss tc conntrack dig delv nsupdate rndc named named-checkconf named-checkzone \
    named-compilezone named-journalprint named-rrchecker tsig-keygen dnssec-cds dnssec-dsfromkey \
    dnssec-importkey dnssec-keygen dnssec-revoke dnssec-settime dnssec-signzone dnssec-verify \
    dnsperf";

#[derive(Serialize, Deserialize)]
pub struct Parts {
    /// Every program that the cluster runs or offers.
    pub bin: PathBuf,
    pub cni_plugins: PathBuf,
    pub pod_images: Vec<PathBuf>,
    pub docker_images: Vec<PathBuf>,
    /// Where containerd's store is kept with `pod_images` unpacked in it.
    pub image_store: PathBuf,
}

pub fn check_host() -> Result<()> {
    ensure!(
        env::consts::OS == "linux",
        "the private cluster needs Linux: use a Debian 12 or Ubuntu 24.04 VM"
    );
    debian::check_host()?;
    require_root()
}

pub fn parts() -> Result<Parts> {
    check_host()?;
    let (kubernetes, tools, helm3) = (conda::kubernetes()?, conda::tools()?, conda::helm3()?);
    let (debian, etcd) = (debian::programs()?, debian::etcd()?);
    let recipe = format!(
        "{kubernetes:?} {FROM_KUBERNETES} {tools:?} {FROM_TOOLS} {helm3:?} {etcd:?} \
         {debian:?} {FROM_DEBIAN}"
    );
    let bin = cache::entry("bin", &recipe, "Linking the programs", |bin| {
        for (environment, names) in [(&kubernetes, FROM_KUBERNETES), (&tools, FROM_TOOLS)] {
            for name in names.split_whitespace() {
                symlink(environment.join("bin").join(name), bin.join(name))?;
            }
        }
        for name in ["etcd", "etcdctl"] {
            symlink(etcd.join(name), bin.join(name))?;
        }
        symlink(helm3.join("bin/helm"), bin.join("helm3"))?;
        link_debian(&debian, bin)
    })?;

    let [bind9, haproxy, mariadb, mysql] = thread::scope(|scope| {
        [
            servers::BIND9,
            servers::HAPROXY,
            servers::MARIADB,
            servers::MYSQL,
        ]
        .map(|server| scope.spawn(move || server.archive()))
        .map(|build| build.join().expect("building an image does not panic"))
    });
    let haproxy = haproxy?;
    let pause = servers::pause(&debian.join("usr/bin/catatonit"))?;
    let pod_images = vec![pause, bind9?, haproxy.clone(), mariadb?, mysql?];
    let store = sha256_of_text(&format!("{pod_images:?}"))?;
    Ok(Parts {
        bin,
        cni_plugins: debian.join("usr/lib/cni"),
        pod_images,
        docker_images: vec![haproxy],
        image_store: cache::root()?.join(format!("store-{}", &store[..12])),
    })
}

/// Debian's programs are not installed, so each gets a script that shows it its libraries.
fn link_debian(tree: &Path, bin: &Path) -> Result<()> {
    let libraries = debian::library_path(tree);
    let variables = format!(
        "LD_LIBRARY_PATH={} XTABLES_LIBDIR={}",
        quote(&env::join_paths(&libraries)?.to_string_lossy()),
        quote(&libraries[1].join("xtables").to_string_lossy()),
    );
    let wrap = |name: &str, program: &str| -> Result<()> {
        let path = ["usr/bin", "usr/sbin", "bin", "sbin"]
            .map(|directory| tree.join(directory).join(program))
            .into_iter()
            .find(|path| path.is_file())
            .with_context(|| format!("Debian's packages have no {program}"))?;
        let path = quote(&path.to_string_lossy());
        let script = format!("#!/bin/sh\n{variables} exec {path} \"$@\"\n");
        write(&bin.join(name), script)?;
        Ok(fs::set_permissions(
            bin.join(name),
            Permissions::from_mode(0o755),
        )?)
    };
    for name in FROM_DEBIAN.split_whitespace() {
        wrap(name, name)?;
    }
    for family in ["iptables", "ip6tables"] {
        for verb in ["", "-save", "-restore"] {
            wrap(&format!("{family}{verb}"), &format!("{family}-nft{verb}"))?;
        }
    }
    for name in ["catatonit", "docker-init"] {
        symlink(tree.join("usr/bin").join(name), bin.join(name))?;
    }
    Ok(())
}

/// `text` as one word for `sh`.
fn quote(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::process::{Run, command};

    #[test]
    fn the_shell_reads_quoted_text_unchanged() {
        for text in ["", "/home/o'brien/my cache", "$HOME `id` \"\\\n'' *"] {
            let script = format!("printf %s {}", quote(text));
            assert_eq!(command!("sh", "-c", script).read().unwrap(), text);
        }
    }
}
