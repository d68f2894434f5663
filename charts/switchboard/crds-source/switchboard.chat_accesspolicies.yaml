# Generated from operator/switchboard/resources by `make generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: accesspolicies.switchboard.chat
spec:
  group: switchboard.chat
  scope: Namespaced
  names:
    kind: AccessPolicy
    listKind: AccessPolicyList
    plural: accesspolicies
    singular: accesspolicy
    categories:
    - switchboard
  versions:
  - name: v1alpha1
    served: true
    storage: true
    additionalPrinterColumns:
    - name: Ready
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].status
    - name: Message
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].message
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
    schema:
      openAPIV3Schema:
        description: An AccessPolicy says who, besides the owner, may write to Channels.
        properties:
          apiVersion:
            type: string
            description: The group and version of this schema.
          kind:
            type: string
            description: The kind of resource.
          metadata:
            type: object
          spec:
            properties:
              rules:
                description: The rules of the policy. Their order does not matter. A rule applies when
                  all of its filters match.
                items:
                  description: A rule allows or denies some actions to some senders.
                  properties:
                    effect:
                      description: Whether the rule allows or denies. A Deny rule always wins, even over
                        the owner.
                      enum:
                      - Allow
                      - Deny
                      type: string
                    actions:
                      description: The actions that the rule covers. With `receive_message`, a message
                        starts a turn. With `receive_signal`, a message is recorded and passed to watches.
                      items:
                        description: What a sender's message may cause.
                        enum:
                        - receive_message
                        - receive_signal
                        type: string
                      maxItems: 256
                      minItems: 1
                      type: array
                    from:
                      description: The senders that the rule covers. A sender needs to match only one
                        of the fields.
                      properties:
                        contacts:
                          items:
                            maxLength: 253
                            pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                            type: string
                          maxItems: 1000
                          minItems: 1
                          type: array
                          description: Matches the Contacts with these names.
                        addresses:
                          items:
                            maxLength: 256
                            pattern: "^[\\s\\v\\x85\\xa0\u1680\u2000-\u200A\L\P\u202F\u205F\u3000]*[A-Za-z][-A-Za-z0-9]*[\\\
                              s\\v\\x85\\xa0\u1680\u2000-\u200A\L\P\u202F\u205F\u3000]*:[\\s\\v\\x85\\\
                              xa0\u1680\u2000-\u200A\L\P\u202F\u205F\u3000]*[^\\s\\v\\x85\\xa0\u1680\u2000\
                              -\u200A\L\P\u202F\u205F\u3000].*[\\s\\v\\x85\\xa0\u1680\u2000-\u200A\L\P\
                              \u202F\u205F\u3000]*$"
                            type: string
                          maxItems: 1000
                          minItems: 1
                          type: array
                          description: Matches the senders with these addresses, such as telegram:4242.
                        contactSelector:
                          description: Matches Contacts by their labels. An empty selector matches every
                            Contact.
                          properties:
                            matchLabels:
                              additionalProperties:
                                type: string
                              type: object
                              description: The labels that a Contact must all have.
                            matchExpressions:
                              items:
                                description: A requirement tests one label of a Contact.
                                properties:
                                  key:
                                    description: The key of the label.
                                    maxLength: 317
                                    type: string
                                  operator:
                                    description: How the label is tested. `In` and `NotIn` compare its
                                      value with `values`.
                                    enum:
                                    - In
                                    - NotIn
                                    - Exists
                                    - DoesNotExist
                                    type: string
                                  values:
                                    items:
                                      type: string
                                    maxItems: 256
                                    minItems: 1
                                    type: array
                                    description: The values for `In` and `NotIn`. The other operators
                                      take no values.
                                required:
                                - key
                                - operator
                                type: object
                                x-kubernetes-validations:
                                - message: In and NotIn need values; Exists and DoesNotExist take none
                                  rule: (self.operator in ['In', 'NotIn']) == has(self.values)
                              maxItems: 32
                              type: array
                              description: The requirements that a Contact must all meet.
                          type: object
                        groups:
                          items:
                            maxLength: 256
                            pattern: "^[\\s\\v\\x85\\xa0\u1680\u2000-\u200A\L\P\u202F\u205F\u3000]*[A-Za-z][-A-Za-z0-9]*[\\\
                              s\\v\\x85\\xa0\u1680\u2000-\u200A\L\P\u202F\u205F\u3000]*:[\\s\\v\\x85\\\
                              xa0\u1680\u2000-\u200A\L\P\u202F\u205F\u3000]*[^\\s\\v\\x85\\xa0\u1680\u2000\
                              -\u200A\L\P\u202F\u205F\u3000].*[\\s\\v\\x85\\xa0\u1680\u2000-\u200A\L\P\
                              \u202F\u205F\u3000]*$"
                            type: string
                          maxItems: 100
                          minItems: 1
                          type: array
                          description: 'Matches the people who, as their platform attests, are in one
                            of these groups: slack:team/ID, slack:usergroup/ID, discord:guild/ID, discord:role/ID
                            or teams:tenant/ID.'
                        self:
                          description: If true, matches the owner, which is any address that is paired
                            with the Channel.
                          type: boolean
                        anyone:
                          description: If true, matches every person. A bot is allowed only by a rule
                            that names it.
                          type: boolean
                      type: object
                      x-kubernetes-validations:
                      - message: 'name someone: set contacts, addresses, contactSelector, groups, self
                          or anyone'
                        rule: has(self.contacts) || has(self.addresses) || has(self.contactSelector) ||
                          has(self.groups) || (has(self.self) && self.self) || (has(self.anyone) && self.anyone)
                    channels:
                      items:
                        maxLength: 253
                        pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                        type: string
                      maxItems: 256
                      minItems: 1
                      type: array
                      description: Limits the rule to these Channels. A rule that allows `anyone` must
                        set this field.
                    providers:
                      items:
                        enum:
                        - custom
                        - discord
                        - signal
                        - slack
                        - sms
                        - teams
                        - telegram
                        - voice
                        - webhook
                        - whatsapp-cloud
                        - whatsapp-personal
                        type: string
                      maxItems: 256
                      minItems: 1
                      type: array
                      description: Limits the rule to Channels with these providers.
                    agents:
                      items:
                        maxLength: 253
                        pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                        type: string
                      maxItems: 256
                      minItems: 1
                      type: array
                      description: Limits the rule to these Agents. An Agent can watch another Agent's
                        Channel only if an Allow rule lists the watching Agent here.
                    spaces:
                      items:
                        maxLength: 63
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                        type: string
                      maxItems: 256
                      minItems: 1
                      type: array
                      description: Limits the rule to Channels in these spaces.
                    chats:
                      items:
                        maxLength: 256
                        pattern: ^[!-~]+$
                        type: string
                      maxItems: 256
                      minItems: 1
                      type: array
                      description: Limits the rule to these chats. Use the platform's chat ids, and write
                        them in quotes.
                    conversationTypes:
                      items:
                        enum:
                        - Direct
                        - Group
                        type: string
                      maxItems: 256
                      minItems: 1
                      type: array
                      description: Limits the rule to direct chats or to groups.
                  required:
                  - effect
                  - actions
                  - from
                  type: object
                  x-kubernetes-validations:
                  - message: a rule that allows anyone must list its channels
                    rule: self.effect == 'Deny' || !(has(self.from.anyone) && self.from.anyone) || has(self.channels)
                maxItems: 256
                type: array
            required:
            - rules
            type: object
            description: The rules that allow or deny senders.
          status:
            description: Reports whether everything that the rules name exists.
            properties:
              observedGeneration:
                description: The generation of the resource that this status describes.
                type: integer
                default: -1
              conditions:
                items:
                  description: A condition reports one aspect of a resource's state.
                  properties:
                    type:
                      description: The name of the condition, such as Ready.
                      type: string
                    status:
                      description: Whether the condition is true.
                      enum:
                      - 'True'
                      - 'False'
                      - Unknown
                      type: string
                    reason:
                      description: Why the condition has this status, as one stable CamelCase word.
                      type: string
                    message:
                      description: Why the condition has this status, in words for people.
                      type: string
                    observedGeneration:
                      description: The generation of the resource that the condition describes.
                      type: integer
                    lastTransitionTime:
                      description: When `status` last changed.
                      format: date-time
                      type: string
                  required:
                  - type
                  - status
                  - reason
                  - message
                  - observedGeneration
                  - lastTransitionTime
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
                description: The Ready condition. When Ready is False, its message gives the cause and
                  the fix, and Reconciling or Stalled is present too.
            type: object
            default:
              observedGeneration: -1
        required:
        - spec
        type: object
    subresources:
      status: {}
