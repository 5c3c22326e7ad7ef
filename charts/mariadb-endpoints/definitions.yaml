# Written by `cargo xtask gen-crds`. Do not edit.
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: mariadbendpointsets.mariadb.keelson.dev
spec:
  group: mariadb.keelson.dev
  names:
    categories:
    - keelson
    kind: MariaDBEndpointSet
    plural: mariadbendpointsets
    shortNames:
    - mdbes
    singular: mariadbendpointset
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.writer
      name: Writer
      type: string
    - jsonPath: .status.readers
      name: Readers
      type: integer
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      priority: 1
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          Keeps two Services, `<name>-read` and `<name>-write`, pointed at the MariaDB servers that are
          fit for reads and for writes.
        properties:
          spec:
            description: |-
              Keeps two Services, `<name>-read` and `<name>-write`, pointed at the MariaDB servers that are
              fit for reads and for writes.
            properties:
              mariaDBRef:
                description: >-
                  A MariaDB of mariadb-operator, whose pods, ports, primary, cordon and CA are
                  followed.
                nullable: true
                properties:
                  name:
                    description: The object's name.
                    maxLength: 253
                    minLength: 1
                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                    type: string
                required:
                - name
                type: object
              port:
                description: With `selector`, the port of the servers and of both Services; 3306 if left out.
                format: int64
                maximum: 65535.0
                minimum: 1.0
                nullable: true
                type: integer
              probe:
                description: Takes roles, replication health and lag from the servers themselves, over SQL.
                nullable: true
                properties:
                  allowWritableReplicas:
                    default: false
                    description: |-
                      Counts a server that replicates as a replica even if `read_only` is off, rather than as a
                      second writer. Not for circular replication.
                    type: boolean
                  availableWhenDonor:
                    default: false
                    description: Keeps a Galera node in service while it is a donor or desynced.
                    type: boolean
                  failureThreshold:
                    default: 2
                    description: How many probes in a row must fail before a server is taken out.
                    format: int64
                    maximum: 100.0
                    minimum: 2.0
                    type: integer
                  interval:
                    default: 1s
                    description: The time between two probes of a server, from `100ms` to `5m`.
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration from 100ms to 5m
                      rule: duration(self) >= duration('100ms') && duration(self) <= duration('5m')
                  maxLag:
                    default: 10s
                    description: How far a reader may be behind the writer.
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration such as 5s
                      rule: duration(self) >= duration('0s')
                  primaryLossGrace:
                    default: 3600s
                    description: How long replicas go on taking reads once the primary is lost.
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration such as 1h
                      rule: duration(self) >= duration('0s')
                  secretRef:
                    description: >-
                      A Secret with the keys `username` and `password`. The account needs only `SLAVE
                      MONITOR`.
                    properties:
                      name:
                        description: The object's name.
                        maxLength: 253
                        minLength: 1
                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                        type: string
                    required:
                    - name
                    type: object
                  successThreshold:
                    default: 2
                    description: How many probes in a row must succeed before a server that is out returns.
                    format: int64
                    maximum: 100.0
                    minimum: 1.0
                    type: integer
                  timeout:
                    default: 2s
                    description: >-
                      How long a server may take to answer before the probe counts as failed, from
                      `100ms` to `30s`.
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration from 100ms to 30s
                      rule: duration(self) >= duration('100ms') && duration(self) <= duration('30s')
                  tls:
                    description: >-
                      TLS for the probe. If left out, it follows the MariaDB with `mariaDBRef`, and
                      is off with `selector`.
                    nullable: true
                    properties:
                      caSecretRef:
                        description: |-
                          The CA that signed the servers' certificates. If left out, the MariaDB's CA bundle with
                          `mariaDBRef`, and the public CAs with `selector`.
                        nullable: true
                        properties:
                          key:
                            default: ca.crt
                            description: The key that holds the PEM certificates.
                            type: string
                          name:
                            description: The object's name.
                            maxLength: 253
                            minLength: 1
                            pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                            type: string
                        required:
                        - name
                        type: object
                      mode:
                        default: Verified
                        description: Whether to encrypt, and to check the server's certificate.
                        enum:
                        - Verified
                        - Unverified
                        - Disabled
                        type: string
                      serverName:
                        description: |-
                          The name that the certificates hold. If left out, each pod's name under the MariaDB's internal
                          Service with `mariaDBRef`, and its IP address with `selector`.
                        maxLength: 254
                        nullable: true
                        pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]*)$
                        type: string
                    type: object
                    x-kubernetes-validations:
                    - message: caSecretRef and serverName apply only in mode Verified
                      rule: self.mode == 'Verified' || !(has(self.caSecretRef) || has(self.serverName))
                required:
                - secretRef
                type: object
              readFallback:
                default: Primary
                description: Where reads go while no replica is fit for them.
                enum:
                - Primary
                - None
                type: string
              selector:
                description: The servers' pods, in this namespace. Pods of Jobs are left out.
                nullable: true
                properties:
                  matchExpressions:
                    description: Conditions that a pod's labels must all meet.
                    items:
                      properties:
                        key:
                          description: The label's name.
                          maxLength: 317
                          pattern: ^([-a-z0-9.]+/)?[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?$
                          type: string
                        operator:
                          description: How the label is tested.
                          enum:
                          - In
                          - NotIn
                          - Exists
                          - DoesNotExist
                          type: string
                        values:
                          description: The values for `In` and `NotIn`.
                          items:
                            maxLength: 63
                            pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$
                            type: string
                          type: array
                      required:
                      - key
                      - operator
                      type: object
                      x-kubernetes-validations:
                      - message: In and NotIn need values; Exists and DoesNotExist take none
                        rule: >-
                          (self.operator in ['In', 'NotIn']) == (has(self.values) && size(self.values) >
                          0)
                    maxItems: 32
                    type: array
                  matchLabels:
                    additionalProperties:
                      maxLength: 63
                      pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$
                      type: string
                    description: Labels that a pod must have.
                    type: object
                type: object
                x-kubernetes-validations:
                - message: "an empty selector would log in to every pod of the namespace: name a label"
                  rule: >-
                    (has(self.matchLabels) && size(self.matchLabels) > 0) ||
                    (has(self.matchExpressions) && size(self.matchExpressions) > 0)
              servicePorts:
                description: With `selector`, further ports of the pods to put on both Services.
                items:
                  properties:
                    name:
                      description: The port's name on the Services.
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                      type: string
                    port:
                      description: Its number, on the pods and on the Services.
                      format: int64
                      maximum: 65535.0
                      minimum: 1.0
                      type: integer
                  required:
                  - name
                  - port
                  type: object
                maxItems: 32
                nullable: true
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
            type: object
            x-kubernetes-validations:
            - message: set either selector or mariaDBRef
              rule: has(self.selector) != has(self.mariaDBRef)
            - message: selector needs probe, since only SQL can tell which server is the primary
              rule: "!has(self.selector) || has(self.probe)"
            - message: "with mariaDBRef the ports come from the MariaDB: remove port and servicePorts"
              rule: "!has(self.mariaDBRef) || !(has(self.port) || has(self.servicePorts))"
          status:
            default:
              observedGeneration: -1
            description: Where traffic goes, and why.
            nullable: true
            properties:
              conditions:
                description: "`Ready` says whether the object works and, if not, why."
                items:
                  description: >-
                    Condition contains details for one aspect of the current state of this API
                    Resource.
                  properties:
                    lastTransitionTime:
                      description: >-
                        lastTransitionTime is the last time the condition transitioned from one status
                        to another. This should be when the underlying condition changed.  If that is not
                        known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: >-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      type: string
                    observedGeneration:
                      description: >-
                        observedGeneration represents the .metadata.generation that the condition was
                        set based upon. For instance, if .metadata.generation is currently 12, but the
                        .status.conditions[x].observedGeneration is 9, the condition is out of date with
                        respect to the current state of the instance.
                      format: int64
                      type: integer
                    reason:
                      description: >-
                        reason contains a programmatic identifier indicating the reason for the
                        condition's last transition. Producers of specific condition types may define expected
                        values and meanings for this field, and whether the values are considered a
                        guaranteed API. The value should be a CamelCase string. This field may not be empty.
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              declaredPrimary:
                description: With `mariaDBRef`, the pod that the MariaDB's status names as its primary.
                nullable: true
                type: string
              lastWriter:
                description: The pod that is the writer, or last was.
                nullable: true
                type: string
              members:
                description: Every server, by name.
                items:
                  properties:
                    lag:
                      description: How a reader's lag compares with `maxLag`. The figure is in the metrics.
                      enum:
                      - WithinLimit
                      - OverLimit
                      - Unknown
                      - null
                      nullable: true
                      type: string
                    message:
                      description: The reason in words.
                      nullable: true
                      type: string
                    name:
                      description: The pod's name.
                      type: string
                    probeError:
                      description: Why it cannot be probed. Meanwhile it keeps its last role and health.
                      nullable: true
                      properties:
                        message:
                          description: Its cause and cure.
                          type: string
                        reason:
                          description: The kind of error.
                          enum:
                          - SecretUnusable
                          - AccessDenied
                          - MissingPrivilege
                          - TLSFailed
                          - TooManyConnections
                          - ServersUnreachable
                          - ProbeFailed
                          type: string
                      required:
                      - message
                      - reason
                      type: object
                    reason:
                      description: Why it is out.
                      enum:
                      - Unreachable
                      - NotReplicating
                      - ReplicationStopped
                      - Disconnected
                      - Delayed
                      - Lagging
                      - CatchingUp
                      - NotSynced
                      - ForeignCluster
                      - RoleUnknown
                      - NoAddress
                      - NotReady
                      - Terminating
                      - Cordoned
                      - MultipleWriters
                      - PromotionUnconfirmed
                      - null
                      nullable: true
                      type: string
                    role:
                      description: What the server was last seen to be.
                      enum:
                      - Primary
                      - Replica
                      - Galera
                      - GaleraReadOnly
                      - Unknown
                      type: string
                    serves:
                      description: The Services that send it new connections.
                      items:
                        enum:
                        - Read
                        - Write
                        type: string
                      type: array
                    uid:
                      description: The pod's UID. What is known of a pod does not pass to its namesake.
                      type: string
                  required:
                  - name
                  - role
                  - uid
                  type: object
                type: array
              observedGeneration:
                default: -1
                description: >-
                  The `metadata.generation` that this status describes; -1 until the operator has
                  seen it.
                format: int64
                type: integer
              origin:
                description: >-
                  Where the members come from. After an edit that finds no pods, it is what the
                  spec said before.
                nullable: true
                properties:
                  mariaDBRef:
                    description: As in the spec.
                    nullable: true
                    properties:
                      name:
                        description: The object's name.
                        maxLength: 253
                        minLength: 1
                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                        type: string
                    required:
                    - name
                    type: object
                  selector:
                    description: As in the spec.
                    nullable: true
                    properties:
                      matchExpressions:
                        description: Conditions that a pod's labels must all meet.
                        items:
                          properties:
                            key:
                              description: The label's name.
                              maxLength: 317
                              pattern: ^([-a-z0-9.]+/)?[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?$
                              type: string
                            operator:
                              description: How the label is tested.
                              enum:
                              - In
                              - NotIn
                              - Exists
                              - DoesNotExist
                              type: string
                            values:
                              description: The values for `In` and `NotIn`.
                              items:
                                maxLength: 63
                                pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$
                                type: string
                              type: array
                          required:
                          - key
                          - operator
                          type: object
                          x-kubernetes-validations:
                          - message: In and NotIn need values; Exists and DoesNotExist take none
                            rule: >-
                              (self.operator in ['In', 'NotIn']) == (has(self.values) && size(self.values) >
                              0)
                        maxItems: 32
                        type: array
                      matchLabels:
                        additionalProperties:
                          maxLength: 63
                          pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$
                          type: string
                        description: Labels that a pod must have.
                        type: object
                    type: object
                    x-kubernetes-validations:
                    - message: "an empty selector would log in to every pod of the namespace: name a label"
                      rule: >-
                        (has(self.matchLabels) && size(self.matchLabels) > 0) ||
                        (has(self.matchExpressions) && size(self.matchExpressions) > 0)
                type: object
              primaryLostAt:
                description: When that pod stopped being a primary, if no other has taken over.
                format: date-time
                nullable: true
                type: string
              readers:
                description: How many pods take reads.
                format: int64
                maximum: 4294967295.0
                minimum: 0.0
                nullable: true
                type: integer
              writer:
                description: The pod that takes writes.
                nullable: true
                type: string
            type: object
        required:
        - spec
        title: MariaDBEndpointSet
        type: object
        x-kubernetes-validations:
        - message: "the name goes into Service names: start with a letter, and use at most 57 letters, digits and hyphens"
          rule: self.metadata.name.matches('^[a-z]([-a-z0-9]{0,55}[a-z0-9])?$')
    served: true
    storage: true
    subresources:
      status: {}
