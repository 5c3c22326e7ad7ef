# A Secret in the release's namespace with a token that has Zone Read and DNS Edit.
# Without one, each record brings its own through spec.apiTokenSecretRef.
apiTokenSecret:
  name: ""
  key: api-token

# Names this installation in each record's comment. When empty it comes from the UID of kube-system
# or, with watchNamespaces, of the release's namespace. Set it to keep records through a rebuild.
ownerId: ""

# The domains in which each namespace may publish, such as {team-a: [a.example.com]}.
# "*" stands for any namespace or any domain. When empty, everything is allowed.
allowedZones: {}

# Workloads whose hostnames become records: any of services, ingresses (those with an external-dns
# annotation), all-ingresses and routes (Gateway API).
discover: []

# Let those records take over identical ones that have no owner, such as external-dns's.
discoverAdopts: false

# Write nothing to Cloudflare; each record's status says what would be written.
dryRun: false

# Delete this owner's records whose resource has gone, if a zone has no more than this many.
pruneOrphans: 0

# The most calls for each token in five minutes. Half of it can be sustained. Cloudflare allows a user 1200.
apiBudget: 600

dnsCheck:
  # Ask the zone's name servers for each record, and again at this interval. Off when empty.
  interval: ""
  # A resolver that must answer too, such as 10.0.0.2:53.
  nameserver: ""
  # Addresses to ask in place of the name servers that Cloudflare gives for each zone.
  zoneNameservers: []

# Replaces https://api.cloudflare.com/client/v4.
baseUrl: ""
