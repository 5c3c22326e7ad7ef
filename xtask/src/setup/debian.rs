//! Debian's packages, unpacked into the cache. The host's own packages are never touched.

use std::{
    env::consts::ARCH,
    fs::{self, File},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};

use super::cache;
use crate::{
    process::{Run, as_root, command, is_root, on_path},
    workspace::files,
};

/// For programs that run on the host's glibc.
const SUITE: &str = "bookworm";
/// For the servers' images. Its BIND and MariaDB are the versions that the operators default to.
const SERVER_SUITE: &str = "trixie";

const PACKAGES: &str = "containerd,runc,containernetworking-plugins,docker.io,catatonit,\
    iproute2,iptables,conntrack,bind9,bind9-utils,bind9-dnsutils,dnsperf";

/// With bookworm's etcd, or conda-forge's, the API server cannot tell whether its cache is current.
/// It then reads listings from etcd, at more than twice the cost that real clusters have.
const ETCD_SUITE: &str = "trixie";
const ETCD_PACKAGES: &str = "etcd-server,etcd-client";

/// These must match the host's dynamic loader, so the host's own copies are used.
const GLIBC: &[&str] = &[
    "libc",
    "libm",
    "libmvec",
    "libdl",
    "librt",
    "libpthread",
    "libresolv",
    "libutil",
    "libanl",
    "libnss_compat",
    "libnss_dns",
    "libnss_files",
];

pub fn check_host() -> Result<()> {
    ensure!(
        on_path("apt-get").is_some(),
        "the private cluster needs apt: use Debian 12, Ubuntu 24.04 or later, in a VM if need be"
    );
    ensure!(
        Path::new("/usr/share/keyrings/debian-archive-keyring.gpg").exists(),
        "Debian's signing keys are missing: run `sudo apt install debian-archive-keyring`"
    );
    Ok(())
}

/// A tree with the container runtime, network tools and BIND.
pub fn programs() -> Result<PathBuf> {
    let recipe = format!("{SUITE} {PACKAGES} {GLIBC:?}");
    let title = "Downloading containerd, Docker and the DNS tools";
    let entry = cache::entry("debian", &recipe, title, |directory| {
        let tree = directory.join("tree");
        extract(SUITE, PACKAGES, &tree)?;
        for entry in fs::read_dir(&library_path(&tree)[0])? {
            let entry = entry?;
            let name = entry.file_name();
            let name = name.to_string_lossy();
            if name
                .split_once(".so")
                .is_some_and(|(stem, _)| GLIBC.contains(&stem))
            {
                fs::remove_file(entry.path())?;
            }
        }
        Ok(())
    })?;
    Ok(entry.join("tree"))
}

/// The directory with `etcd` and `etcdctl`, which need no library but the host's glibc.
pub fn etcd() -> Result<PathBuf> {
    let recipe = format!("{ETCD_SUITE} {ETCD_PACKAGES}");
    let entry = cache::entry("etcd", &recipe, "Downloading etcd", |directory| {
        extract(ETCD_SUITE, ETCD_PACKAGES, &directory.join("tree"))
    })?;
    Ok(entry.join("tree/usr/bin"))
}

fn extract(suite: &str, packages: &str, tree: &Path) -> Result<()> {
    // Neither runs a package's scripts, but mmdebstrap refuses the second to root.
    let mode = if is_root() {
        "--mode=root"
    } else {
        "--mode=chrootless"
    };
    command!(mmdebstrap()?, mode, "--variant=extract")
        .args([&format!("--include={packages}"), suite])
        .arg(tree)
        .read()
        .map(drop)
}

pub fn library_path(tree: &Path) -> [PathBuf; 2] {
    ["lib", "usr/lib"].map(|parent| tree.join(format!("{parent}/{ARCH}-linux-gnu")))
}

/// `KEELSON_SERVER_SUITE` asks for another release's versions of the servers.
pub fn server_suite() -> String {
    std::env::var("KEELSON_SERVER_SUITE").unwrap_or_else(|_| SERVER_SUITE.to_owned())
}

/// Writes a root file system with `packages` installed and `script` run in it, as a tar file.
pub fn root_file_system(
    suite: &str,
    packages: &[&str],
    script: &str,
    destination: &Path,
) -> Result<()> {
    let script = format!("rm -rf /usr/share/doc /usr/share/man /usr/share/locale\n{script}");
    let mut build = as_root("unshare");
    // Its mounts, and any server that a package starts, end with these namespaces.
    build
        .args(["--mount", "--pid", "--fork", "--kill-child", "--mount-proc"])
        .arg(mmdebstrap()?)
        .args([
            "--mode=root",
            "--variant=essential",
            "--dpkgopt=force-unsafe-io",
        ])
        .arg("--skip=cleanup/run")
        .args(
            packages
                .iter()
                .map(|package| format!("--include={package}")),
        )
        .arg(format!(
            "--customize-hook=chroot \"$1\" sh -ec {}",
            super::quote(&script)
        ))
        .args([suite, "-"])
        .stdout(File::create(destination)?)
        .read()
        .map(drop)
}

/// The one package that comes from the host's sources. It finds Debian's by itself.
fn mmdebstrap() -> Result<PathBuf> {
    let entry = cache::entry("mmdebstrap", "", "Downloading mmdebstrap", |directory| {
        let lists = tempfile::tempdir()?;
        fs::create_dir(lists.path().join("partial"))?;
        let apt = || {
            let mut apt = command!("apt-get", "-oDir::Cache=", "-oAcquire::http::Timeout=20");
            apt.arg(format!("-oDir::State::Lists={}", lists.path().display()));
            apt.current_dir(directory);
            apt
        };
        // A third party's source that does not answer fails the update, but not the download.
        let updated = apt().arg("update").read();
        if let Err(error) = apt().args(["download", "mmdebstrap"]).read() {
            return Err(updated.err().unwrap_or(error));
        }
        let package = files(directory, "deb")?.pop();
        let package = package.context("apt-get downloaded nothing")?;
        command!("dpkg-deb", "--extract", package, directory).run()
    })?;
    Ok(entry.join("usr/bin/mmdebstrap"))
}
