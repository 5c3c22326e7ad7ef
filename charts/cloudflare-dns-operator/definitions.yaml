# Written by `cargo xtask gen-crds`. Do not edit.
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: cloudflarednsrecords.dns.cloudflare.com
spec:
  group: dns.cloudflare.com
  names:
    categories:
    - keelson
    kind: CloudflareDNSRecord
    plural: cloudflarednsrecords
    shortNames:
    - cfdns
    singular: cloudflarednsrecord
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.fqdn
      name: Hostname
      type: string
    - jsonPath: .status.type
      name: Type
      type: string
    - jsonPath: .status.content
      name: Content
      type: string
    - jsonPath: .status.proxied
      name: Proxied
      type: boolean
    - jsonPath: .status.pending
      name: Pending
      priority: 1
      type: boolean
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
        description: The DNS records of one name and type at Cloudflare.
        properties:
          spec:
            description: The DNS records of one name and type at Cloudflare.
            properties:
              adoptFrom:
                description: >-
                  An owner id whose records `adoption` may take too. Without it, only unmarked
                  ones.
                maxLength: 32
                nullable: true
                pattern: ^[a-z0-9][-a-z0-9]{0,31}$
                type: string
              adoption:
                description: |-
                  What to do about existing records in the way: Never touch them (the default), take over
                  those that have this value and proxy setting (IfIdentical), or replace them (Overwrite).
                enum:
                - Never
                - IfIdentical
                - Overwrite
                - null
                nullable: true
                type: string
              apiTokenSecretRef:
                description: >-
                  A Secret in this namespace with the API token to use in place of the operator's
                  own.
                nullable: true
                properties:
                  key:
                    default: api-token
                    description: The key that holds the token.
                    type: string
                  name:
                    description: The Secret's name.
                    maxLength: 253
                    minLength: 1
                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                    type: string
                required:
                - name
                type: object
              comment:
                description: >-
                  Shown at Cloudflare after the ownership marker, and cut to the length that the
                  plan allows.
                nullable: true
                type: string
              content:
                description: What the name answers with. Set this or `data`.
                nullable: true
                oneOf:
                - required:
                  - value
                - required:
                  - values
                - required:
                  - service
                properties:
                  service:
                    description: A Service's load balancer addresses or hostname, or else its external IPs.
                    properties:
                      name:
                        description: The Service's name.
                        type: string
                      namespace:
                        description: Any namespace that the operator watches; this resource's if left out.
                        nullable: true
                        type: string
                    required:
                    - name
                    type: object
                  value:
                    description: |-
                      One value, as in a zone file: `192.0.2.1`, `10 mail.example.com`. A TXT value is the text
                      itself, unless it is written as quoted strings.
                    type: string
                  values:
                    description: Several values, each of which becomes a record.
                    items:
                      type: string
                    maxItems: 100
                    minItems: 1
                    type: array
                type: object
              data:
                description: "One value in parts, named as in Cloudflare's API. For SRV: priority, weight, port, target."
                type: object
                x-kubernetes-preserve-unknown-fields: true
              deletionPolicy:
                description: >-
                  Whether deleting this resource deletes the records (Delete, the default) or not
                  (Retain).
                enum:
                - Delete
                - Retain
                - null
                nullable: true
                type: string
              name:
                description: "The record's name: in full, relative to `zone`, or `@` for the zone itself."
                type: string
              priority:
                description: |-
                  The priority of MX, SRV, URI, HTTPS and SVCB values that do not begin with one.
                  For MX it is 10 if left out.
                format: int64
                maximum: 65535.0
                minimum: 0.0
                nullable: true
                type: integer
              proxied:
                description: >-
                  Whether traffic goes through Cloudflare. It has an effect on A, AAAA and CNAME
                  only.
                nullable: true
                type: boolean
              shared:
                description: |-
                  Lets these values stand beside other people's of the same name and type. Another resource,
                  in this cluster or any other, must set it too.
                nullable: true
                type: boolean
              tags:
                description: Tags, each `name:value`. Cloudflare's Free plan has none.
                items:
                  type: string
                nullable: true
                type: array
              ttl:
                description: |-
                  Seconds that resolvers may keep the answer: 60 to 86400 (from 30 on Enterprise), or 1 for
                  automatic, which is the default and all that a proxied record can have.
                format: int64
                nullable: true
                type: integer
              type:
                description: |-
                  The record's type; A if left out. With a Service it then follows what the Service has: A,
                  else CNAME, else AAAA. SPF is published as TXT.
                enum:
                - A
                - AAAA
                - CAA
                - CERT
                - CNAME
                - DNSKEY
                - DS
                - HTTPS
                - LOC
                - MX
                - NAPTR
                - NS
                - OPENPGPKEY
                - PTR
                - SMIMEA
                - SPF
                - SRV
                - SSHFP
                - SVCB
                - TLSA
                - TXT
                - URI
                - null
                nullable: true
                type: string
              zone:
                description: >-
                  The Cloudflare zone. If left out, the longest of the token's zones that `name`
                  ends in.
                nullable: true
                oneOf:
                - required:
                  - name
                - required:
                  - id
                properties:
                  id:
                    description: The zone's id, from its overview page at Cloudflare.
                    oneOf:
                    - required:
                      - value
                    - required:
                      - from
                    properties:
                      from:
                        description: Where to read the text, in this namespace.
                        oneOf:
                        - required:
                          - configMap
                        - required:
                          - secret
                        properties:
                          configMap:
                            description: A key of a ConfigMap.
                            properties:
                              key:
                                description: The key that holds the text.
                                type: string
                              name:
                                description: The object's name.
                                type: string
                              optional:
                                description: >-
                                  If true and the object or key is missing, the zone is inferred from the
                                  record's name.
                                nullable: true
                                type: boolean
                            required:
                            - key
                            - name
                            type: object
                          secret:
                            description: A key of a Secret.
                            properties:
                              key:
                                description: The key that holds the text.
                                type: string
                              name:
                                description: The object's name.
                                type: string
                              optional:
                                description: >-
                                  If true and the object or key is missing, the zone is inferred from the
                                  record's name.
                                nullable: true
                                type: boolean
                            required:
                            - key
                            - name
                            type: object
                        type: object
                      value:
                        description: The text itself.
                        type: string
                    type: object
                  name:
                    description: The zone's name, such as example.com.
                    oneOf:
                    - required:
                      - value
                    - required:
                      - from
                    properties:
                      from:
                        description: Where to read the text, in this namespace.
                        oneOf:
                        - required:
                          - configMap
                        - required:
                          - secret
                        properties:
                          configMap:
                            description: A key of a ConfigMap.
                            properties:
                              key:
                                description: The key that holds the text.
                                type: string
                              name:
                                description: The object's name.
                                type: string
                              optional:
                                description: >-
                                  If true and the object or key is missing, the zone is inferred from the
                                  record's name.
                                nullable: true
                                type: boolean
                            required:
                            - key
                            - name
                            type: object
                          secret:
                            description: A key of a Secret.
                            properties:
                              key:
                                description: The key that holds the text.
                                type: string
                              name:
                                description: The object's name.
                                type: string
                              optional:
                                description: >-
                                  If true and the object or key is missing, the zone is inferred from the
                                  record's name.
                                nullable: true
                                type: boolean
                            required:
                            - key
                            - name
                            type: object
                        type: object
                      value:
                        description: The text itself.
                        type: string
                    type: object
                type: object
            required:
            - name
            type: object
            x-kubernetes-validations:
            - message: set exactly one of content and data
              rule: has(self.content) != has(self.data)
            - message: "adoptFrom needs adoption: IfIdentical or Overwrite"
              rule: "!has(self.adoptFrom) || (has(self.adoption) && self.adoption != 'Never')"
          status:
            default:
              observedGeneration: -1
            description: What is at Cloudflare.
            nullable: true
            properties:
              claimedAt:
                description: |-
                  When the records came to this name, by Cloudflare's clock. They give way to one that turns
                  out to have been there before.
                nullable: true
                type: string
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
              content:
                description: The values, abridged if they are long.
                nullable: true
                type: string
              fqdn:
                description: The record's full name.
                nullable: true
                type: string
              observedGeneration:
                default: -1
                description: >-
                  The `metadata.generation` that this status describes; -1 until the operator has
                  seen it.
                format: int64
                type: integer
              otherRecordIds:
                description: Cloudflare's ids of the other records, if there are several.
                items:
                  type: string
                type: array
              pending:
                default: false
                description: >-
                  True until the record is at Cloudflare and, if the DNS check is on, name
                  servers answer with it.
                type: boolean
              proxied:
                description: Whether traffic goes through Cloudflare.
                nullable: true
                type: boolean
              record_id:
                default: ""
                description: Cloudflare's id of the record; of the first, if there are several.
                type: string
              type:
                description: The record's type.
                enum:
                - A
                - AAAA
                - CAA
                - CERT
                - CNAME
                - DNSKEY
                - DS
                - HTTPS
                - LOC
                - MX
                - NAPTR
                - NS
                - OPENPGPKEY
                - PTR
                - SMIMEA
                - SPF
                - SRV
                - SSHFP
                - SVCB
                - TLSA
                - TXT
                - URI
                - null
                nullable: true
                type: string
              zone_id:
                default: ""
                description: Cloudflare's id of the zone.
                type: string
            type: object
        required:
        - spec
        title: CloudflareDNSRecord
        type: object
    served: true
    storage: true
    subresources:
      status: {}
