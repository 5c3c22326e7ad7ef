# Written by `cargo xtask gen-crds`. Do not edit.
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  labels:
    cluster.x-k8s.io/v1beta2: v1alpha1
  name: dockerclusters.infrastructure.keelson.dev
spec:
  group: infrastructure.keelson.dev
  names:
    categories:
    - cluster-api
    - keelson
    kind: DockerCluster
    plural: dockerclusters
    singular: dockercluster
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .metadata.ownerReferences[?(@.kind=="Cluster")].name
      name: Cluster
      type: string
    - jsonPath: .spec.controlPlaneEndpoint.host
      name: Endpoint
      type: string
    - jsonPath: .status.loadBalancer.backendCount
      name: Backends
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
          The infrastructure of a Cluster API cluster whose nodes are Docker containers: a load balancer
          in front of its control plane, at an address that never changes.
        properties:
          spec:
            description: |-
              The infrastructure of a Cluster API cluster whose nodes are Docker containers: a load balancer
              in front of its control plane, at an address that never changes.
            properties:
              controlPlaneEndpoint:
                description: Where the cluster's API is reached. Leave it out, and the operator fills it in.
                nullable: true
                properties:
                  host:
                    default: ""
                    description: >-
                      The load balancer's IPv4 address. Set it yourself to ask for one in the
                      network's subnet.
                    maxLength: 512
                    type: string
                  port:
                    default: 0
                    description: The load balancer's port; 6443 when 0. Nodes are always reached on 6443.
                    format: int64
                    maximum: 65535.0
                    minimum: 0.0
                    type: integer
                type: object
              failureDomains:
                description: >-
                  Copied to the status, from which Cluster API spreads machines. They mean
                  nothing to Docker.
                items:
                  properties:
                    attributes:
                      additionalProperties:
                        type: string
                      description: Free-form facts about it.
                      nullable: true
                      type: object
                    controlPlane:
                      description: Whether control-plane machines may be placed in it.
                      nullable: true
                      type: boolean
                    name:
                      description: The name by which machines refer to it.
                      maxLength: 256
                      minLength: 1
                      type: string
                  required:
                  - name
                  type: object
                maxItems: 100
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              loadBalancer:
                default:
                  image: docker.io/library/haproxy:3.2
                description: The load balancer's settings.
                properties:
                  image:
                    default: docker.io/library/haproxy:3.2
                    description: |-
                      An image with `sh`, the core utilities and HAProxy 2.6 or later. A new one is tried out
                      first; it then replaces the container, which ends open connections.
                    maxLength: 512
                    pattern: ^[a-zA-Z0-9][a-zA-Z0-9_.:/@-]*$
                    type: string
                type: object
              network:
                default: kind
                description: >-
                  The Docker bridge network of the load balancer and the nodes. It is made if it
                  is missing.
                maxLength: 128
                pattern: ^[a-zA-Z0-9][a-zA-Z0-9_.-]*$
                type: string
                x-kubernetes-validations:
                - message: name a network that gives each container an address, such as kind
                  rule: "!(self in ['host', 'none', 'default'])"
            type: object
            x-kubernetes-validations:
            - message: "controlPlaneEndpoint and network cannot change once the endpoint is set: the address is in every kubeconfig and certificate"
              rule: "!has(oldSelf.controlPlaneEndpoint) || oldSelf.controlPlaneEndpoint.host == '' || (self.network == oldSelf.network && (!has(self.controlPlaneEndpoint) || (self.controlPlaneEndpoint.host in ['', oldSelf.controlPlaneEndpoint.host] && (oldSelf.controlPlaneEndpoint.port == 0 || self.controlPlaneEndpoint.port in [0, oldSelf.controlPlaneEndpoint.port]))))"
          status:
            default:
              observedGeneration: -1
            description: What the operator last observed.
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
              failureDomains:
                description: A copy of `spec.failureDomains`.
                items:
                  properties:
                    attributes:
                      additionalProperties:
                        type: string
                      description: Free-form facts about it.
                      nullable: true
                      type: object
                    controlPlane:
                      description: Whether control-plane machines may be placed in it.
                      nullable: true
                      type: boolean
                    name:
                      description: The name by which machines refer to it.
                      maxLength: 256
                      minLength: 1
                      type: string
                  required:
                  - name
                  type: object
                type: array
              initialization:
                description: What Cluster API waits for before it makes machines.
                nullable: true
                properties:
                  provisioned:
                    description: >-
                      True from the first time that the load balancer ran. `Ready` says whether it
                      runs now.
                    type: boolean
                required:
                - provisioned
                type: object
              loadBalancer:
                description: The load balancer as it last ran.
                nullable: true
                properties:
                  address:
                    description: The address, with the prefix length from which a removed network is made again.
                    type: string
                  backendCount:
                    description: The length of `backends`.
                    format: int64
                    maximum: 4294967295.0
                    minimum: 0.0
                    type: integer
                  backends:
                    description: The nodes in the configuration. Each takes traffic while its `/healthz` answers.
                    items:
                      properties:
                        address:
                          description: Its address on the network.
                          format: ipv4
                          type: string
                        name:
                          description: The node container's name.
                          type: string
                      required:
                      - address
                      - name
                      type: object
                    type: array
                  container:
                    description: The container's name.
                    type: string
                  image:
                    description: The image.
                    type: string
                  network:
                    description: The Docker network.
                    type: string
                required:
                - address
                - backendCount
                - container
                - image
                - network
                type: object
              observedGeneration:
                default: -1
                description: >-
                  The `metadata.generation` that this status describes; -1 until the operator has
                  seen it.
                format: int64
                type: integer
            type: object
        required:
        - spec
        title: DockerCluster
        type: object
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  labels:
    cluster.x-k8s.io/v1beta2: v1alpha1
  name: dockerclustertemplates.infrastructure.keelson.dev
spec:
  group: infrastructure.keelson.dev
  names:
    categories:
    - cluster-api
    - keelson
    kind: DockerClusterTemplate
    plural: dockerclustertemplates
    singular: dockerclustertemplate
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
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
        description: What a ClusterClass makes DockerClusters from.
        properties:
          spec:
            description: What a ClusterClass makes DockerClusters from.
            properties:
              template:
                description: The DockerCluster to make.
                properties:
                  metadata:
                    description: Its labels and annotations.
                    nullable: true
                    properties:
                      annotations:
                        additionalProperties:
                          type: string
                        description: Annotations to give it.
                        nullable: true
                        type: object
                      labels:
                        additionalProperties:
                          type: string
                        description: Labels to give it.
                        nullable: true
                        type: object
                    type: object
                  spec:
                    description: Its spec.
                    properties:
                      controlPlaneEndpoint:
                        description: Where the cluster's API is reached. Leave it out, and the operator fills it in.
                        nullable: true
                        properties:
                          host:
                            default: ""
                            description: >-
                              The load balancer's IPv4 address. Set it yourself to ask for one in the
                              network's subnet.
                            maxLength: 512
                            type: string
                          port:
                            default: 0
                            description: The load balancer's port; 6443 when 0. Nodes are always reached on 6443.
                            format: int64
                            maximum: 65535.0
                            minimum: 0.0
                            type: integer
                        type: object
                      failureDomains:
                        description: >-
                          Copied to the status, from which Cluster API spreads machines. They mean
                          nothing to Docker.
                        items:
                          properties:
                            attributes:
                              additionalProperties:
                                type: string
                              description: Free-form facts about it.
                              nullable: true
                              type: object
                            controlPlane:
                              description: Whether control-plane machines may be placed in it.
                              nullable: true
                              type: boolean
                            name:
                              description: The name by which machines refer to it.
                              maxLength: 256
                              minLength: 1
                              type: string
                          required:
                          - name
                          type: object
                        maxItems: 100
                        type: array
                        x-kubernetes-list-map-keys:
                        - name
                        x-kubernetes-list-type: map
                      loadBalancer:
                        default:
                          image: docker.io/library/haproxy:3.2
                        description: The load balancer's settings.
                        properties:
                          image:
                            default: docker.io/library/haproxy:3.2
                            description: |-
                              An image with `sh`, the core utilities and HAProxy 2.6 or later. A new one is tried out
                              first; it then replaces the container, which ends open connections.
                            maxLength: 512
                            pattern: ^[a-zA-Z0-9][a-zA-Z0-9_.:/@-]*$
                            type: string
                        type: object
                      network:
                        default: kind
                        description: >-
                          The Docker bridge network of the load balancer and the nodes. It is made if it
                          is missing.
                        maxLength: 128
                        pattern: ^[a-zA-Z0-9][a-zA-Z0-9_.-]*$
                        type: string
                        x-kubernetes-validations:
                        - message: name a network that gives each container an address, such as kind
                          rule: "!(self in ['host', 'none', 'default'])"
                    type: object
                    x-kubernetes-validations:
                    - message: "controlPlaneEndpoint and network cannot change once the endpoint is set: the address is in every kubeconfig and certificate"
                      rule: "!has(oldSelf.controlPlaneEndpoint) || oldSelf.controlPlaneEndpoint.host == '' || (self.network == oldSelf.network && (!has(self.controlPlaneEndpoint) || (self.controlPlaneEndpoint.host in ['', oldSelf.controlPlaneEndpoint.host] && (oldSelf.controlPlaneEndpoint.port == 0 || self.controlPlaneEndpoint.port in [0, oldSelf.controlPlaneEndpoint.port]))))"
                required:
                - spec
                type: object
            required:
            - template
            type: object
          status:
            default:
              observedGeneration: -1
            description: What the operator last observed.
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
              observedGeneration:
                default: -1
                description: >-
                  The `metadata.generation` that this status describes; -1 until the operator has
                  seen it.
                format: int64
                type: integer
            type: object
        required:
        - spec
        title: DockerClusterTemplate
        type: object
    served: true
    storage: true
    subresources:
      status: {}
