//! HAProxy's configuration, and the scripts that load it. They suit HAProxy 2.6 to 3.2.

use std::fmt::Write;

use crate::api::Backend;

/// In the container's own layer, where any user may write and a restart finds it again.
pub const CONFIG_PATH: &str = "/tmp/keelson/haproxy.cfg";
/// What HAProxy's master prints once its worker listens.
pub const LOADED: &str = "Loading success";

/// The container's entrypoint. Takes the first configuration; a restart keeps the latest.
pub const BOOT: &str = r#"set -e
if [ ! -s /tmp/keelson/haproxy.cfg ]; then
  mkdir -p /tmp/keelson
  printf %s "$1" >/tmp/keelson/haproxy.cfg
fi
exec haproxy -W -db -f /tmp/keelson"#;

/// Takes a configuration, uses all that the scripts need, and starts HAProxy as [`BOOT`] does.
/// Ends after a minute at the latest.
pub const TRIAL: &str = r#"set -e
mkdir -p /tmp/keelson
printf %s "$1" >/tmp/keelson/next
mv /tmp/keelson/next /tmp/keelson/haproxy.cfg
haproxy -c -f /tmp/keelson
sleep 0.01
trap 'exit 1' ALRM
{ sleep 60; kill -ALRM $$; } &
haproxy -W -db -f /tmp/keelson &
wait $!"#;

/// Takes a configuration and a number used once. Old workers keep their connections to the end.
///
/// A master that is busy can miss the signal, so the script waits for proof: a socket that only
/// the new configuration binds. Without proof it marks the file, which then differs from anything
/// that the operator wants. It runs to its end even if the operator dies.
pub const RELOAD: &str = r#"set -e
cd /tmp/keelson
printf %s "$1" >"next-$2"
haproxy -c -f "next-$2" || { rm "next-$2"; exit 1; }
rm -f loaded-*
printf 'frontend proof\n  bind unix@/tmp/keelson/loaded-%s\n' "$2" >"proof-$2"
mv "proof-$2" proof.cfg
mv "next-$2" haproxy.cfg
tries=0
until [ -S "loaded-$2" ]; do
  if [ $tries -eq 750 ]; then
    echo '# not loaded' >>haproxy.cfg
    echo 'HAProxy did not take up the configuration; see its log'
    exit 1
  fi
  [ $((tries % 150)) -ne 0 ] || kill -USR2 1
  tries=$((tries + 1))
  sleep 0.02
done"#;

/// Only numbers go into the text, so no name or label can alter it.
pub fn config(port: u16, backends: &[Backend]) -> String {
    let mut config = format!(
        "\
global
  # Without this HAProxy sizes itself by the limit on open files, which can be a billion.
  maxconn 2000
  nbthread 1
  max-spread-checks 1

defaults
  mode tcp
  timeout connect 2s
  timeout check 5s
  # Watches and shells are silent for long; keep-alives find the peers that have gone.
  timeout client 24h
  timeout server 24h
  timeout client-fin 30s
  timeout server-fin 30s
  option tcpka
  clitcpka-idle 60s
  srvtcpka-idle 60s
  retries 3
  option redispatch 1

frontend control-plane
  bind :{port}
  default_backend nodes

backend nodes
  balance roundrobin
  option httpchk GET /healthz
  # An API server that refuses anonymous requests answers 401.
  http-check expect status 200,401
  default-server check check-ssl verify none inter 2s fastinter 500ms downinter 250ms rise 1 fall 3
"
    );
    for Backend { address, .. } in backends {
        let _ = writeln!(config, "  server {address} {address}:6443");
    }
    config
}
