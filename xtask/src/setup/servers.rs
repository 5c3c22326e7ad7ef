//! Images of the servers that the operators manage, built here so that no registry is needed.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::{cache, conda, debian};
use crate::{
    image::{Image, Layer},
    process::{Run, command},
};

pub struct Server {
    name: &'static str,
    /// The image that the operator asks for by default, which this one stands in for.
    official: &'static str,
    packages: &'static [&'static str],
    /// Brings Debian's defaults in line with the official image's.
    script: &'static str,
    /// A conda environment to put in /usr/local.
    conda: Option<fn() -> Result<PathBuf>>,
}

pub const BIND9: Server = Server {
    name: "bind9",
    official: "docker.io/internetsystemsconsortium/bind9:9.20",
    packages: &["bind9", "bind9-utils", "bind9-dnsutils"],
    script: "",
    conda: None,
};

pub const HAPROXY: Server = Server {
    name: "haproxy",
    official: "docker.io/library/haproxy:3.2",
    packages: &["haproxy"],
    script: "mkdir -p /usr/local/etc/haproxy",
    conda: None,
};

pub const MARIADB: Server = Server {
    name: "mariadb",
    official: "docker.io/library/mariadb:11.8",
    packages: &[
        "mariadb-server",
        "mariadb-client",
        "mariadb-backup",
        "galera-4",
        "rsync",
        "socat",
    ],
    script: r"rm -rf /var/lib/mysql
        install -d -m 1777 /var/lib/mysql /run/mysqld
        sed -i -E '/^(bind-address|user)\s/d' /etc/mysql/mariadb.conf.d/50-server.cnf",
    conda: None,
};

pub const MYSQL: Server = Server {
    name: "mysql",
    official: "docker.io/library/mysql:8.4",
    packages: &[],
    script: r"install -d -m 1777 /var/lib/mysql /run/mysqld
        printf '%s\n' [mysqld] basedir=/usr/local datadir=/var/lib/mysql \
            lc-messages-dir=/usr/local/share/mysql plugin-dir=/usr/local/lib/plugin \
            socket=/run/mysqld/mysqld.sock pid-file=/run/mysqld/mysqld.pid secure-file-priv=NULL \
            character-set-server=utf8mb4 collation-server=utf8mb4_0900_ai_ci \
            [client] socket=/run/mysqld/mysqld.sock >/etc/my.cnf",
    conda: Some(conda::mysql),
};

impl Server {
    pub fn archive(&self) -> Result<PathBuf> {
        let Self {
            name,
            official,
            packages,
            script,
            ..
        } = self;
        let environment = self.conda.map(|download| download()).transpose()?;
        let suite = debian::server_suite();
        let recipe = format!("{official} {suite} {packages:?} {script} {environment:?}");
        let title = format!("Building the {name} image");
        let entry = cache::entry(&format!("image-{name}"), &recipe, &title, |directory| {
            let scratch = tempfile::tempdir_in(directory)?;
            let mut layers = vec![scratch.path().join("debian.tar")];
            debian::root_file_system(&suite, packages, script, &layers[0])?;
            if let Some(environment) = environment {
                layers.push(scratch.path().join("conda.tar"));
                command!(
                    "tar",
                    "--create",
                    "--file",
                    layers[1],
                    "--directory",
                    environment
                )
                .args(["--owner=0", "--group=0", "--mode=a+rX"])
                .args(["--transform=s,^,usr/local/,S", "bin", "lib", "share"])
                .run()?;
            }
            let image = Image {
                names: vec![format!("localhost/{name}:test"), official.to_string()],
                layers: layers.into_iter().map(Layer::of).collect::<Result<_>>()?,
                entrypoint: Vec::new(),
                user: "",
            };
            image.write(&directory.join("image.tar"))
        })?;
        Ok(entry.join("image.tar"))
    }
}

/// The image that holds each pod's namespaces open.
pub fn pause(catatonit: &Path) -> Result<PathBuf> {
    let recipe = catatonit.to_string_lossy();
    let entry = cache::entry(
        "image-pause",
        &recipe,
        "Building the pause image",
        |directory| {
            let files = [("/pause".into(), catatonit.to_owned())];
            let image = Image {
                names: vec!["localhost/pause:test".into()],
                layers: vec![Layer::from_files(
                    files.into(),
                    directory.join("layer.tar"),
                )?],
                entrypoint: vec!["/pause".into(), "-P".into()],
                user: "65535:65535",
            };
            image.write(&directory.join("image.tar"))
        },
    )?;
    Ok(entry.join("image.tar"))
}
