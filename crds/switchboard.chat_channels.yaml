# Generated from operator/switchboard/resources by `make generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: channels.switchboard.chat
spec:
  group: switchboard.chat
  scope: Namespaced
  names:
    kind: Channel
    listKind: ChannelList
    plural: channels
    singular: channel
    categories:
    - switchboard
  versions:
  - name: v1alpha1
    served: true
    storage: true
    additionalPrinterColumns:
    - name: Provider
      type: string
      jsonPath: .spec.provider
    - name: Agent
      type: string
      jsonPath: .spec.agentRef.name
    - name: Mode
      type: string
      jsonPath: .spec.mode
    - name: Phase
      type: string
      jsonPath: .status.phase
    - name: Ready
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].status
      priority: 1
    - name: Account
      type: string
      jsonPath: .status.adapter.account
      priority: 1
    - name: Message
      type: string
      jsonPath: .status.message
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
    schema:
      openAPIV3Schema:
        description: A Channel connects one account on a chat platform to an Agent, through a pod of its
          own.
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
              provider:
                description: The chat platform that the Channel connects to. It cannot be changed later.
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
                x-kubernetes-validations:
                - message: provider cannot be changed; create another Channel
                  rule: self == oldSelf
              agentRef:
                description: The Agent that answers the messages that match no route. Many Channels may
                  share one Agent.
                properties:
                  name:
                    description: The name of the resource, which must be in the same namespace.
                    maxLength: 253
                    pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                    type: string
                required:
                - name
                type: object
              routes:
                description: Gives some chats or senders to other Agents. The first route that matches
                  applies.
                items:
                  description: Gives some of a Channel's messages to another Agent, or to the same one
                    with other tools.
                  properties:
                    name:
                      description: The name of the route. Its conversations belong to this name, so a
                        new name starts new conversations.
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                      type: string
                    match:
                      description: The messages that take this route.
                      properties:
                        chats:
                          items:
                            maxLength: 256
                            pattern: ^[!-~]+$
                            type: string
                          maxItems: 256
                          minItems: 1
                          type: array
                          description: Matches the chats with these ids, as the platform gives them, and
                            their threads.
                        conversationTypes:
                          items:
                            enum:
                            - Direct
                            - Group
                            type: string
                          maxItems: 2
                          minItems: 1
                          type: array
                          description: Matches direct chats, or groups.
                        from:
                          description: Matches these senders. This gives them no access, which only an
                            AccessPolicy does.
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
                                pattern: "^[\\s\\v\\x85\\xa0\u1680\u2000-\u200A\L\P\u202F\u205F\u3000\
                                  ]*[A-Za-z][-A-Za-z0-9]*[\\s\\v\\x85\\xa0\u1680\u2000-\u200A\L\P\u202F\
                                  \u205F\u3000]*:[\\s\\v\\x85\\xa0\u1680\u2000-\u200A\L\P\u202F\u205F\u3000\
                                  ]*[^\\s\\v\\x85\\xa0\u1680\u2000-\u200A\L\P\u202F\u205F\u3000].*[\\\
                                  s\\v\\x85\\xa0\u1680\u2000-\u200A\L\P\u202F\u205F\u3000]*$"
                                type: string
                              maxItems: 1000
                              minItems: 1
                              type: array
                              description: Matches the senders with these addresses, such as telegram:4242.
                            contactSelector:
                              description: Matches Contacts by their labels. An empty selector matches
                                every Contact.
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
                                        description: How the label is tested. `In` and `NotIn` compare
                                          its value with `values`.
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
                                    - message: In and NotIn need values; Exists and DoesNotExist take
                                        none
                                      rule: (self.operator in ['In', 'NotIn']) == has(self.values)
                                  maxItems: 32
                                  type: array
                                  description: The requirements that a Contact must all meet.
                              type: object
                            groups:
                              items:
                                maxLength: 256
                                pattern: "^[\\s\\v\\x85\\xa0\u1680\u2000-\u200A\L\P\u202F\u205F\u3000\
                                  ]*[A-Za-z][-A-Za-z0-9]*[\\s\\v\\x85\\xa0\u1680\u2000-\u200A\L\P\u202F\
                                  \u205F\u3000]*:[\\s\\v\\x85\\xa0\u1680\u2000-\u200A\L\P\u202F\u205F\u3000\
                                  ]*[^\\s\\v\\x85\\xa0\u1680\u2000-\u200A\L\P\u202F\u205F\u3000].*[\\\
                                  s\\v\\x85\\xa0\u1680\u2000-\u200A\L\P\u202F\u205F\u3000]*$"
                                type: string
                              maxItems: 100
                              minItems: 1
                              type: array
                              description: 'Matches the people who, as their platform attests, are in
                                one of these groups: slack:team/ID, slack:usergroup/ID, discord:guild/ID,
                                discord:role/ID or teams:tenant/ID.'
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
                          - message: 'name someone: set contacts, addresses, contactSelector, groups,
                              self or anyone'
                            rule: has(self.contacts) || has(self.addresses) || has(self.contactSelector)
                              || has(self.groups) || (has(self.self) && self.self) || (has(self.anyone)
                              && self.anyone)
                      type: object
                      x-kubernetes-validations:
                      - message: set chats, conversationTypes or from; spec.agentRef answers everything
                          else
                        rule: has(self.chats) || has(self.conversationTypes) || has(self.from)
                    agentRef:
                      description: The Agent that answers them.
                      properties:
                        name:
                          description: The name of the resource, which must be in the same namespace.
                          maxLength: 253
                          pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                          type: string
                      required:
                      - name
                      type: object
                    space:
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                      type: string
                      description: The space of the route's conversations. If unset, it is the Channel's.
                    tools:
                      description: Replaces the Channel's `tools` on this route.
                      properties:
                        allow:
                          description: Glob patterns for the tools that the agent may use. The agent gets
                            Switchboard's own tools, such as `await_signal` and `schedule`, only when
                            the owner sent the message, unless they are listed here by their full names.
                            Only `request_takeover` is for everyone.
                          items:
                            maxLength: 128
                            minLength: 1
                            type: string
                          maxItems: 256
                          type: array
                        deny:
                          description: Glob patterns for the tools that the agent may not use, even if
                            `allow` matches them.
                          items:
                            maxLength: 128
                            minLength: 1
                            type: string
                          maxItems: 256
                          type: array
                      type: object
                    groups:
                      description: Replaces the Channel's `groups` on this route.
                      enum:
                      - Mention
                      - Always
                      - Ignore
                      type: string
                  required:
                  - name
                  - match
                  - agentRef
                  type: object
                maxItems: 64
                type: array
                x-kubernetes-validations:
                - message: has two entries of the same name; rename or remove one
                  rule: self.all(a, self.exists_one(b, a.name == b.name))
                default: []
              secretRef:
                description: The Secret that holds the platform's credentials. When it changes, the adapter
                  reconnects.
                properties:
                  name:
                    description: The name of the resource, which must be in the same namespace.
                    maxLength: 253
                    pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                    type: string
                required:
                - name
                type: object
              enabled:
                description: If false, the adapter is stopped. Pairings and history are kept.
                type: boolean
                default: true
              mode:
                description: With `Message`, the agent replies to messages. With `Signal`, the Channel
                  only records the messages that arrive, and never replies.
                enum:
                - Message
                - Signal
                type: string
                default: Message
              space:
                description: The space to which the Channel's conversations belong. The agent receives
                  this name, so that it can keep a separate memory for each space.
                maxLength: 63
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                type: string
                default: default
              retry:
                description: Controls how the adapter reconnects. A field that is unset takes the installation's
                  value.
                properties:
                  initialBackoffMs:
                    maximum: 86400000
                    minimum: 1
                    type: integer
                    description: How many milliseconds to wait before the first retry.
                  backoffMultiplier:
                    maximum: 100
                    minimum: 1
                    type: number
                    description: The factor by which each wait is longer than the previous wait.
                  maxBackoffMs:
                    maximum: 86400000
                    minimum: 1
                    type: integer
                    description: The longest wait between two retries, in milliseconds.
                  maxRetries:
                    maximum: 1000000000
                    minimum: 0
                    type: integer
                    description: How many retries in a row may fail before the Channel becomes Failed.
                      With 0, the adapter makes only one attempt.
                type: object
                x-kubernetes-validations:
                - message: initialBackoffMs must not be greater than maxBackoffMs
                  rule: '!has(self.initialBackoffMs) || !has(self.maxBackoffMs) || self.initialBackoffMs
                    <= self.maxBackoffMs'
              pairing:
                description: Controls who the owner of the Channel is.
                properties:
                  required:
                    description: 'If true, the Channel accepts nothing but the pairing code until it has
                      an owner. If false, no code is issued. That alone lets nobody in: use an AccessPolicy
                      to allow senders.'
                    type: boolean
                    default: true
                  addresses:
                    description: Addresses that count as the owner without a pairing code, such as telegram:4242.
                    items:
                      maxLength: 256
                      type: string
                    maxItems: 256
                    type: array
                    default: []
                type: object
                default:
                  required: true
                  addresses: []
              strangers:
                description: With `Ignore`, a stranger's message vanishes. With `Ask`, a stranger's direct
                  message raises a request for access, which the owner can allow or deny.
                enum:
                - Ignore
                - Ask
                type: string
                default: Ignore
              groups:
                description: Controls which messages the Channel accepts in groups. A reply to the bot
                  counts as a mention.
                enum:
                - Mention
                - Always
                - Ignore
                type: string
                default: Mention
              groupContext:
                description: Gives a turn in a group up to 50 messages of the last day that did not address
                  the bot, and the earlier messages of its thread. `Allowed` takes only those of senders
                  who may talk to the agent. `Everyone` includes strangers and bots.
                enum:
                - Allowed
                - Everyone
                - None
                type: string
                default: Allowed
              progress:
                description: Controls what people see when a turn takes longer than a second. If the platform
                  cannot edit messages, `Placeholder` shows a typing indicator instead.
                enum:
                - Placeholder
                - Typing
                - Silent
                type: string
                default: Placeholder
              tools:
                description: Controls which tools the agent has in this Channel's turns.
                properties:
                  allow:
                    description: Glob patterns for the tools that the agent may use. The agent gets Switchboard's
                      own tools, such as `await_signal` and `schedule`, only when the owner sent the message,
                      unless they are listed here by their full names. Only `request_takeover` is for
                      everyone.
                    items:
                      maxLength: 128
                      minLength: 1
                      type: string
                    maxItems: 256
                    type: array
                    default:
                    - '*'
                  deny:
                    description: Glob patterns for the tools that the agent may not use, even if `allow`
                      matches them.
                    items:
                      maxLength: 128
                      minLength: 1
                      type: string
                    maxItems: 256
                    type: array
                    default: []
                type: object
                default:
                  allow:
                  - '*'
                  deny: []
              limits:
                description: Limits how much guests may send, and how many turns one chat may start.
                properties:
                  perSenderPerHour:
                    maximum: 1000000
                    minimum: 1
                    type: integer
                    description: How many messages one guest may send in any hour. If unset, the limit
                      is 60, and messages that only feed watches are not counted.
                  turnsPerDay:
                    maximum: 1000000
                    minimum: 1
                    type: integer
                    description: How many turns all guests together may start in any 24 hours. If unset,
                      the limit is 5,000.
                  queuedTurns:
                    maximum: 1000000
                    minimum: 1
                    type: integer
                    description: How many turns of guests may wait for the agent at once. If unset, the
                      limit is 1,000.
                  turnsPerConversationPerHour:
                    maximum: 1000000
                    minimum: 1
                    type: integer
                    description: How many turns one chat may start in any hour, including the owner's
                      turns. If unset, the limit is 120 on platforms that do not mark messages from bots.
                      Other platforms, and the `webhook` provider, then have no limit.
                  tokensPerDay:
                    maximum: 1000000000000
                    minimum: 1
                    type: integer
                    description: How many tokens a `model` Agent may use for this Channel in any 24 hours,
                      counting input and output, and including the owner's turns. If unset, there is no
                      limit.
                type: object
                default: {}
              notices:
                description: Replaces the fixed sentences that Switchboard itself writes in a chat, for
                  example to put them in another language.
                properties:
                  paired:
                    description: Answers a pairing code.
                    maxLength: 1000
                    minLength: 1
                    type: string
                  alreadyPaired:
                    description: Answers a pairing code that an owner has sent.
                    maxLength: 1000
                    minLength: 1
                    type: string
                  messageLimit:
                    description: Sent once an hour to a guest who is over a limit.
                    maxLength: 1000
                    minLength: 1
                    type: string
                  chatLimit:
                    description: Sent once an hour to a chat that is over `limits.turnsPerConversationPerHour`.
                    maxLength: 1000
                    minLength: 1
                    type: string
                  welcome:
                    description: Answers `/start`, before the list of commands.
                    maxLength: 1000
                    minLength: 1
                    type: string
                  help:
                    description: Begins the list of commands that answers `/help`.
                    maxLength: 1000
                    minLength: 1
                    type: string
                  helpSlashReserved:
                    description: Ends that list on a platform that keeps a leading slash for itself, such
                      as Slack.
                    maxLength: 1000
                    minLength: 1
                    type: string
                  statusIdle:
                    description: Answers `/status` when there is no turn that the person may know of.
                    maxLength: 1000
                    minLength: 1
                    type: string
                  statusWorking:
                    description: Answers `/status` while a turn runs.
                    maxLength: 1000
                    minLength: 1
                    type: string
                  statusPaused:
                    description: Answers `/status` while a turn waits for a prompt.
                    maxLength: 1000
                    minLength: 1
                    type: string
                  statusDelayed:
                    description: Answers `/status` while a turn waits for an agent that is down.
                    maxLength: 1000
                    minLength: 1
                    type: string
                  statusQueued:
                    description: Counts the queued turns in the answer to `/status`.
                    maxLength: 1000
                    minLength: 1
                    type: string
                  cancelled:
                    description: Answers `/cancel` and `/stop`.
                    maxLength: 1000
                    minLength: 1
                    type: string
                  nothingToCancel:
                    description: Answers `/cancel` and `/stop` when there is no turn.
                    maxLength: 1000
                    minLength: 1
                    type: string
                  cannotCancel:
                    description: Answers a guest's `/cancel` of someone else's turn.
                    maxLength: 1000
                    minLength: 1
                    type: string
                  newConversation:
                    description: Answers `/new`.
                    maxLength: 1000
                    minLength: 1
                    type: string
                  unfinishedCancelled:
                    description: Added when a new conversation has ended turns of the old one.
                    maxLength: 1000
                    minLength: 1
                    type: string
                  cannotStartNew:
                    description: Answers a guest's `/new` while someone else has a turn or a watch.
                    maxLength: 1000
                    minLength: 1
                    type: string
                  fileNotSent:
                    description: Names a file of a reply that could not be sent. The `{reason}` is in
                      English.
                    maxLength: 1000
                    minLength: 1
                    type: string
                  moreFilesNotSent:
                    description: Counts the files that could not be sent, after the first ten.
                    maxLength: 1000
                    minLength: 1
                    type: string
                  fileNotSeen:
                    description: Names a file that the agent could not be shown. The `{reason}` is in
                      English.
                    maxLength: 1000
                    minLength: 1
                    type: string
                  moreFilesNotSeen:
                    description: Counts the files that the agent could not be shown, after the first ten.
                    maxLength: 1000
                    minLength: 1
                    type: string
                  cannotListen:
                    description: Answers a voice note that a model or a remote agent cannot take without
                      `transcription`.
                    maxLength: 1000
                    minLength: 1
                    type: string
                  notTranscribed:
                    description: Sent when a turn is given up because the transcription server has failed.
                    maxLength: 1000
                    minLength: 1
                    type: string
                  transcriptionFailed:
                    description: Tells the owner the kind of the transcription server's failure.
                    maxLength: 1000
                    minLength: 1
                    type: string
                  approve:
                    description: The label of the button that approves. It also counts as a typed answer.
                    maxLength: 20
                    pattern: "[^\\s\\v\\x85\\xa0\u1680\u2000-\u200A\L\P\u202F\u205F\u3000]"
                    type: string
                  deny:
                    description: The label of the button that denies. It also counts as a typed answer.
                    maxLength: 20
                    pattern: "[^\\s\\v\\x85\\xa0\u1680\u2000-\u200A\L\P\u202F\u205F\u3000]"
                    type: string
                  decline:
                    description: Stands in the transcript for the answer that picks none of the options.
                    maxLength: 1000
                    minLength: 1
                    type: string
                  replyYesOrNo:
                    description: Ends an approval that has no buttons.
                    maxLength: 1000
                    minLength: 1
                    type: string
                  quoteYesOrNo:
                    description: Ends an approval whose answer must quote it.
                    maxLength: 1000
                    minLength: 1
                    type: string
                  replyYesOrNoWithNumber:
                    description: Ends an approval whose answer must repeat a number. It must contain `{number}`.
                    maxLength: 1000
                    minLength: 1
                    pattern: \{number\}
                    type: string
                  sayYesOrNo:
                    description: Ends an approval on a phone call.
                    maxLength: 1000
                    minLength: 1
                    type: string
                  replyOption:
                    description: Ends a choice that has no buttons.
                    maxLength: 1000
                    minLength: 1
                    type: string
                  quoteOption:
                    description: Ends a choice whose answer must quote it.
                    maxLength: 1000
                    minLength: 1
                    type: string
                  replyOptionWithNumber:
                    description: Ends a choice whose answer must repeat a number. It must contain `{number}`.
                    maxLength: 1000
                    minLength: 1
                    pattern: \{number\}
                    type: string
                  sayOption:
                    description: Ends a choice on a phone call.
                    maxLength: 1000
                    minLength: 1
                    type: string
                  credentialLink:
                    description: Ends a credential prompt. It must contain `{url}`.
                    maxLength: 1000
                    minLength: 1
                    pattern: \{url\}
                    type: string
                  credentialLinkSent:
                    description: Ends a credential prompt in a group.
                    maxLength: 1000
                    minLength: 1
                    type: string
                  noCredentialLink:
                    description: Ends a credential prompt for which no link can be offered.
                    maxLength: 1000
                    minLength: 1
                    type: string
                  aboutMessage:
                    description: Begins the copy of a prompt that is sent to an approver.
                    maxLength: 1000
                    minLength: 1
                    type: string
                  onlyAskerOrOwner:
                    description: Says who may answer a prompt that needs no approver.
                    maxLength: 1000
                    minLength: 1
                    type: string
                  onlyApprovers:
                    description: Says who may approve.
                    maxLength: 1000
                    minLength: 1
                    type: string
                  nobodyCanAnswer:
                    description: Sent in reply to an answer while the prompt's Agent is missing.
                    maxLength: 1000
                    minLength: 1
                    type: string
                  theOwner:
                    description: Stands for the owner among the `{names}` of approvers.
                    maxLength: 1000
                    minLength: 1
                    type: string
                  anApprover:
                    description: Stands for the `{names}` of approvers if none can be named.
                    maxLength: 1000
                    minLength: 1
                    type: string
                  anotherApprover:
                    description: Stands for the approvers after the fifth.
                    maxLength: 1000
                    minLength: 1
                    type: string
                  oneOrOther:
                    description: Joins the `{names}` of approvers.
                    maxLength: 1000
                    minLength: 1
                    type: string
                  answerClosed:
                    description: Sent in reply to an answer to a closed prompt.
                    maxLength: 1000
                    minLength: 1
                    type: string
                  answerAmbiguous:
                    description: Sent in reply to an answer that could belong to several questions.
                    maxLength: 1000
                    minLength: 1
                    type: string
                  answerByButton:
                    description: Says how to answer a prompt that has buttons.
                    maxLength: 1000
                    minLength: 1
                    type: string
                  answerByQuote:
                    description: Says how to answer a prompt by quoting it.
                    maxLength: 1000
                    minLength: 1
                    type: string
                  answerWithNumber:
                    description: Says how to answer a prompt that shows a number.
                    maxLength: 1000
                    minLength: 1
                    type: string
                  answerByLink:
                    description: Says how to answer a credential prompt.
                    maxLength: 1000
                    minLength: 1
                    type: string
                  wrongNumber:
                    description: Sent in reply to an approval with a wrong number.
                    maxLength: 1000
                    minLength: 1
                    type: string
                  tooManyWrongNumbers:
                    description: Sent in reply to the fifth wrong number.
                    maxLength: 1000
                    minLength: 1
                    type: string
                  waitingForYou:
                    description: Sent to a person who writes something else while a prompt waits for their
                      answer.
                    maxLength: 1000
                    minLength: 1
                    type: string
                  waitingForOther:
                    description: Sent to a person whose message waits behind a prompt that they cannot
                      answer.
                    maxLength: 1000
                    minLength: 1
                    type: string
                  howToCancel:
                    description: Added to those two notices for a person who may cancel the paused turn.
                    maxLength: 1000
                    minLength: 1
                    type: string
                  howToCancelOnCall:
                    description: Takes the place of `howToCancel` on a phone call.
                    maxLength: 1000
                    minLength: 1
                    type: string
                  shownApproved:
                    description: Added to a prompt that was approved, where messages can be edited.
                    maxLength: 1000
                    minLength: 1
                    type: string
                  shownDenied:
                    description: Added to a prompt that was denied.
                    maxLength: 1000
                    minLength: 1
                    type: string
                  shownDeclined:
                    description: Added to a prompt of which no option was picked.
                    maxLength: 1000
                    minLength: 1
                    type: string
                  shownChosen:
                    description: Added to a choice that was answered.
                    maxLength: 1000
                    minLength: 1
                    type: string
                  shownCredentialChosen:
                    description: Added to a credential prompt that was answered.
                    maxLength: 1000
                    minLength: 1
                    type: string
                  shownBy:
                    description: Joins one of those five outcomes with the name of the person who answered.
                    maxLength: 1000
                    minLength: 1
                    type: string
                  shownExpired:
                    description: Added to a prompt that has expired.
                    maxLength: 1000
                    minLength: 1
                    type: string
                  shownCancelled:
                    description: Added to a prompt that was cancelled.
                    maxLength: 1000
                    minLength: 1
                    type: string
                  confirmApproved:
                    description: Confirms an approver's approval, where messages cannot be edited.
                    maxLength: 1000
                    minLength: 1
                    type: string
                  confirmDenied:
                    description: Confirms an approver's denial, where messages cannot be edited.
                    maxLength: 1000
                    minLength: 1
                    type: string
                  confirmChosen:
                    description: Confirms an approver's choice, where messages cannot be edited.
                    maxLength: 1000
                    minLength: 1
                    type: string
                  questionExpired:
                    description: Follows an expired prompt in the transcript. It is also sent where messages
                      cannot be edited.
                    maxLength: 1000
                    minLength: 1
                    type: string
                  questionCancelled:
                    description: Follows a cancelled prompt in the transcript.
                    maxLength: 1000
                    minLength: 1
                    type: string
                  couldNotAsk:
                    description: Sent when a turn ends because its prompt cannot be shown or delivered.
                    maxLength: 1000
                    minLength: 1
                    type: string
                  rerouted:
                    description: Ends a turn whose sender's messages now take another route.
                    maxLength: 1000
                    minLength: 1
                    type: string
                  questionDropped:
                    description: Spoken when a turn ends because its prompt was not heard, or belongs
                      to an earlier phone call.
                    maxLength: 1000
                    minLength: 1
                    type: string
                  accessRequest:
                    description: Puts a stranger's request to the owner. It must contain `{address}`.
                    maxLength: 1000
                    minLength: 1
                    pattern: \{address\}
                    type: string
                  accessRequestName:
                    description: Follows that sentence if the stranger has a name.
                    maxLength: 1000
                    minLength: 1
                    type: string
                  allow:
                    description: The label of the button that allows a request. It also counts as a typed
                      answer.
                    maxLength: 20
                    pattern: "[^\\s\\v\\x85\\xa0\u1680\u2000-\u200A\L\P\u202F\u205F\u3000]"
                    type: string
                  replyAllowOrDeny:
                    description: Ends a request that has no buttons. It must contain `{number}`.
                    maxLength: 1000
                    minLength: 1
                    pattern: \{number\}
                    type: string
                  shownAllowed:
                    description: Added to a request that was allowed, where messages can be edited.
                    maxLength: 1000
                    minLength: 1
                    type: string
                  confirmAllowed:
                    description: Confirms that the owner has allowed a request.
                    maxLength: 1000
                    minLength: 1
                    type: string
                  accessRequestClosed:
                    description: Sent in reply to an answer to a request that is decided, expired or unknown.
                    maxLength: 1000
                    minLength: 1
                    type: string
                  tooManyGrants:
                    description: Sent to the owner when a request cannot be allowed.
                    maxLength: 1000
                    minLength: 1
                    type: string
                  accessGranted:
                    description: Tells a person that their request was allowed.
                    maxLength: 1000
                    minLength: 1
                    type: string
                  thinking:
                    description: The placeholder that is shown while a turn runs.
                    maxLength: 1000
                    minLength: 1
                    type: string
                  usingTool:
                    description: Shown to the owner while a tool runs.
                    maxLength: 1000
                    minLength: 1
                    type: string
                  working:
                    description: Shown to a guest while a tool runs.
                    maxLength: 1000
                    minLength: 1
                    type: string
                  runTool:
                    description: Asks for the approval of a `model` Agent's tool call. It must contain
                      `{tool}`.
                    maxLength: 1000
                    minLength: 1
                    pattern: \{tool\}
                    type: string
                  failed:
                    description: Sent when a turn is given up.
                    maxLength: 1000
                    minLength: 1
                    type: string
                  scheduledFailed:
                    description: Sent when a scheduled turn is given up. `{schedule}` is the start of
                      a reminder's text, or the name of a Schedule.
                    maxLength: 1000
                    minLength: 1
                    type: string
                  reference:
                    description: Ends each notice about a failure.
                    maxLength: 1000
                    minLength: 1
                    type: string
                  delayed:
                    description: Sent once to a chat whose turns wait for an agent that is down.
                    maxLength: 1000
                    minLength: 1
                    type: string
                  cutShort:
                    description: Ends a reply that the agent did not finish.
                    maxLength: 1000
                    minLength: 1
                    type: string
                  toolsRan:
                    description: Tells the owner which tools a failed or cancelled turn has run.
                    maxLength: 1000
                    minLength: 1
                    type: string
                  toolsStarted:
                    description: Tells the owner which tool calls of a failed or cancelled turn have no
                      result.
                    maxLength: 1000
                    minLength: 1
                    type: string
                  partlyDone:
                    description: Tells a guest that a failed or cancelled turn has run tools.
                    maxLength: 1000
                    minLength: 1
                    type: string
                  unavailable:
                    description: Tells the owner of the failure `Unavailable`.
                    maxLength: 1000
                    minLength: 1
                    type: string
                  rateLimited:
                    description: Tells the owner of the failure `RateLimited`.
                    maxLength: 1000
                    minLength: 1
                    type: string
                  quotaExhausted:
                    description: Tells the owner of the failure `QuotaExhausted`.
                    maxLength: 1000
                    minLength: 1
                    type: string
                  keyRejected:
                    description: Tells the owner of the failure `KeyRejected`.
                    maxLength: 1000
                    minLength: 1
                    type: string
                  modelNotFound:
                    description: Tells the owner of the failure `ModelNotFound`.
                    maxLength: 1000
                    minLength: 1
                    type: string
                  misconfigured:
                    description: Tells the owner of the failure `Misconfigured`.
                    maxLength: 1000
                    minLength: 1
                    type: string
                  tooLong:
                    description: Tells the owner of the failure `TooLong`.
                    maxLength: 1000
                    minLength: 1
                    type: string
                  timeout:
                    description: Tells the owner of the failure `Timeout`.
                    maxLength: 1000
                    minLength: 1
                    type: string
                  noLateAnswer:
                    description: Tells the owner of the failure `NoLateAnswer`.
                    maxLength: 1000
                    minLength: 1
                    type: string
                  outputLimit:
                    description: Tells the owner of the failure `OutputLimit`.
                    maxLength: 1000
                    minLength: 1
                    type: string
                  emptyAnswer:
                    description: Tells the owner of the failure `EmptyAnswer`.
                    maxLength: 1000
                    minLength: 1
                    type: string
                  refused:
                    description: Tells the owner of the failure `Refused`.
                    maxLength: 1000
                    minLength: 1
                    type: string
                  requestRejected:
                    description: Tells the owner of the failure `RequestRejected`.
                    maxLength: 1000
                    minLength: 1
                    type: string
                  invalidAnswer:
                    description: Tells the owner of the failure `InvalidAnswer`.
                    maxLength: 1000
                    minLength: 1
                    type: string
                  taskFailed:
                    description: Tells the owner of the failure `TaskFailed`.
                    maxLength: 1000
                    minLength: 1
                    type: string
                  tooManySteps:
                    description: Tells the owner of the failure `TooManySteps`.
                    maxLength: 1000
                    minLength: 1
                    type: string
                  tokenLimit:
                    description: Tells the owner of the failure `TokenLimit`.
                    maxLength: 1000
                    minLength: 1
                    type: string
                  crashed:
                    description: Tells the owner of the failure `Crashed`.
                    maxLength: 1000
                    minLength: 1
                    type: string
                  internal:
                    description: Tells the owner of the failure `Internal`.
                    maxLength: 1000
                    minLength: 1
                    type: string
                  takeoverStarted:
                    description: Sent when an operator takes over.
                    maxLength: 1000
                    minLength: 1
                    type: string
                  takeoverCancelsQuestion:
                    description: Added to that if the takeover has cancelled a prompt.
                    maxLength: 1000
                    minLength: 1
                    type: string
                  takeoverEnded:
                    description: Sent when the operator hands back, or has not written for an hour.
                    maxLength: 1000
                    minLength: 1
                    type: string
                  takeoverActive:
                    description: Answers `/status` during a takeover.
                    maxLength: 1000
                    minLength: 1
                    type: string
                  takeoverPreventsNew:
                    description: Follows that sentence in the answer to `/new`.
                    maxLength: 1000
                    minLength: 1
                    type: string
                  takeoverUnanswered:
                    description: Sent when the agent has asked for an operator, and none has come within
                      five minutes.
                    maxLength: 1000
                    minLength: 1
                    type: string
                  takeoverRequested:
                    description: Tells the owner that the agent has asked for an operator.
                    maxLength: 1000
                    minLength: 1
                    type: string
                  fullReply:
                    description: Ends a reply that was cut to fit one message. It is plain text, and must
                      contain `{url}`.
                    maxLength: 100
                    minLength: 1
                    pattern: \{url\}
                    type: string
                  openList:
                    description: The label of the button that opens a list of options, on WhatsApp Cloud.
                    maxLength: 20
                    pattern: "[^\\s\\v\\x85\\xa0\u1680\u2000-\u200A\L\P\u202F\u205F\u3000]"
                    type: string
                  menuHelp:
                    description: Describes `/help`, in its answer and in the platform's menu. It is plain
                      text.
                    maxLength: 100
                    minLength: 1
                    type: string
                  menuStatus:
                    description: Describes `/status` in the same places.
                    maxLength: 100
                    minLength: 1
                    type: string
                  menuCancel:
                    description: Describes `/cancel` in the same places.
                    maxLength: 100
                    minLength: 1
                    type: string
                  menuStop:
                    description: Describes `/stop` in the same places.
                    maxLength: 100
                    minLength: 1
                    type: string
                  menuNew:
                    description: Describes `/new` in the same places.
                    maxLength: 100
                    minLength: 1
                    type: string
                  pinRequest:
                    description: Asks a caller for the PIN.
                    maxLength: 1000
                    minLength: 1
                    type: string
                  pinWrong:
                    description: Spoken after a wrong PIN.
                    maxLength: 1000
                    minLength: 1
                    type: string
                  pinLocked:
                    description: Spoken while no PIN is accepted.
                    maxLength: 1000
                    minLength: 1
                    type: string
                  pinAccepted:
                    description: Spoken after the right PIN.
                    maxLength: 1000
                    minLength: 1
                    type: string
                  pinSkipped:
                    description: Spoken when a caller skips the PIN.
                    maxLength: 1000
                    minLength: 1
                    type: string
                  pinFailed:
                    description: Spoken after a caller's last try, before the phone call ends.
                    maxLength: 1000
                    minLength: 1
                    type: string
                type: object
              retentionDays:
                maximum: 36500
                minimum: 1
                type: integer
                description: How many days messages are kept. If unset, there is no time limit.
              files:
                description: Controls for how long, and up to what size, the files that people send are
                  kept.
                properties:
                  retentionDays:
                    description: How many days a file is kept, so that the console can show it and a `model`
                      Agent can see it in later turns. With 0, a file is kept only for its turn or its
                      delivery.
                    maximum: 36500
                    minimum: 0
                    type: integer
                    default: 7
                  maxMiB:
                    description: How many MiB of files are kept, including those for the replay of failed
                      turns. The oldest files are deleted first.
                    maximum: 1000000
                    minimum: 0
                    type: integer
                    default: 512
                type: object
                default:
                  retentionDays: 7
                  maxMiB: 512
              deletionPolicy:
                description: With `DeleteSpace`, deleting the Channel also deletes the conversations of
                  its space, unless another Channel uses that space. With `Retain`, they are kept.
                enum:
                - Retain
                - DeleteSpace
                type: string
                default: Retain
              pod:
                properties:
                  resources:
                    description: Replaces the installation's requests and limits for adapters.
                    properties:
                      requests:
                        additionalProperties:
                          pattern: ^[0-9]+(\.[0-9]+)?([KMGTPE]i|[mkMGTPE])?$
                          x-kubernetes-int-or-string: true
                        type: object
                        description: 'The resources that the scheduler reserves for the container, such
                          as `memory: 80Mi`.'
                      limits:
                        additionalProperties:
                          pattern: ^[0-9]+(\.[0-9]+)?([KMGTPE]i|[mkMGTPE])?$
                          x-kubernetes-int-or-string: true
                        type: object
                        description: The most resources that the container may use.
                    type: object
                  nodeSelector:
                    additionalProperties:
                      type: string
                    type: object
                    description: The labels that the pod's node must have.
                  tolerations:
                    items:
                      description: A toleration lets the pod run on nodes that have a matching taint.
                      properties:
                        key:
                          type: string
                          description: The key of the taint. If it is unset and the operator is `Exists`,
                            every taint matches.
                        operator:
                          enum:
                          - Exists
                          - Equal
                          type: string
                          description: With `Exists`, any value of the taint matches. With `Equal`, only
                            `value` matches.
                        value:
                          type: string
                          description: The value of the taint.
                        effect:
                          enum:
                          - NoSchedule
                          - PreferNoSchedule
                          - NoExecute
                          type: string
                          description: The effect of the taint. If unset, every effect matches.
                        tolerationSeconds:
                          type: integer
                          description: How many seconds the pod stays on a node that has a `NoExecute`
                            taint.
                      type: object
                    maxItems: 64
                    type: array
                    description: The node taints that the pod tolerates.
                  affinity:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    description: The pod's scheduling constraints, in the same form as in a Pod.
                  priorityClassName:
                    maxLength: 253
                    pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                    type: string
                    description: The name of the pod's PriorityClass.
                  labels:
                    additionalProperties:
                      type: string
                    type: object
                    description: Extra labels for the pod. The operator's own labels take precedence.
                  annotations:
                    additionalProperties:
                      type: string
                    type: object
                    description: Extra annotations for the pod.
                  env:
                    items:
                      description: An environment variable for the adapter.
                      properties:
                        name:
                          description: The name of the variable.
                          maxLength: 253
                          pattern: ^[A-Za-z_][A-Za-z0-9_]*$
                          type: string
                        value:
                          description: The literal value of the variable. Put credentials in the Channel's
                            Secret instead.
                          maxLength: 32768
                          type: string
                      required:
                      - name
                      - value
                      type: object
                      x-kubernetes-validations:
                      - message: names that start with SWITCHBOARD_ are set by the operator; choose another
                        rule: '!self.name.startsWith(''SWITCHBOARD_'')'
                    maxItems: 64
                    type: array
                    description: Extra environment variables, such as HTTPS_PROXY. A variable that could
                      make the pod run other code is refused.
                    x-kubernetes-list-map-keys:
                    - name
                    x-kubernetes-list-type: map
                type: object
                description: Sets the resources, the scheduling and other options of the adapter's pod.
              custom:
                description: Settings for the provider custom.
                properties:
                  image:
                    description: The adapter's image. It must be on the installation's list, adapter.customImages.
                    maxLength: 512
                    pattern: ^[A-Za-z0-9][-A-Za-z0-9._:/@]*$
                    type: string
                  platform:
                    description: The part of an address before the colon. The adapter can speak for no
                      other sender.
                    maxLength: 32
                    pattern: ^[a-z][-a-z0-9]*$
                    type: string
                    default: custom
                  title:
                    maxLength: 64
                    pattern: ^[^\x00-\x1f]+$
                    type: string
                    description: The platform's name, as the agent is told it. Unset means `platform`.
                  settings:
                    maxProperties: 64
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    description: 'Whatever the adapter asks for: up to 64 keys, 16 levels and 16 KiB of
                      JSON. Credentials belong in the Channel''s Secret.'
                  abilities:
                    properties:
                      buttons:
                        description: The adapter shows buttons. Without them, prompts are answered in
                          words.
                        type: boolean
                        default: false
                      edits:
                        description: The adapter can change and delete its own messages.
                        type: boolean
                        default: false
                      typing:
                        description: The adapter can show that the agent is typing.
                        type: boolean
                        default: false
                      groups:
                        description: The adapter takes part in groups.
                        type: boolean
                        default: false
                      memberships:
                        description: The adapter can look up who is in a group that a rule names, such
                          as `zulip:role/admin`.
                        type: boolean
                        default: false
                      quotes:
                        description: A message can say which message it answers.
                        type: boolean
                        default: false
                      longReplies:
                        description: False makes a reply one message, cut and ended with a link to the
                          rest.
                        type: boolean
                        default: true
                      files:
                        description: The adapter carries attachments in both directions.
                        type: boolean
                        default: false
                      uploads:
                        description: False gives the adapter a URL for the platform to fetch, in place
                          of a file's bytes.
                        type: boolean
                        default: true
                      flagsBots:
                        description: The adapter says which senders are bots. Without this, each conversation
                          has a default limit on turns, which stops two bots that answer each other.
                        type: boolean
                        default: false
                      orderedIds:
                        description: The ids of a chat's messages, the bot's own included, are decimal
                          numbers that grow with time.
                        type: boolean
                        default: false
                      forgeableSenders:
                        description: Anyone can send a message in another's name, so a tool approval needs
                          the number that its prompt showed.
                        type: boolean
                        default: false
                      machines:
                        description: The senders are programs, so there may be nobody to answer a prompt.
                        type: boolean
                        default: false
                    type: object
                    description: What the adapter can do. It is asked for nothing else.
                    default:
                      buttons: false
                      edits: false
                      typing: false
                      groups: false
                      memberships: false
                      quotes: false
                      longReplies: true
                      files: false
                      uploads: true
                      flagsBots: false
                      orderedIds: false
                      forgeableSenders: false
                      machines: false
                  webhooks:
                    description: The adapter takes webhooks, so it gets a Service and a route.
                    type: boolean
                    default: false
                  linkedDevice:
                    description: The adapter is linked by a QR code, so it gets a volume for its keys.
                    type: boolean
                    default: false
                required:
                - image
                type: object
              discord:
                description: Settings for the provider discord.
                properties:
                  messageContent:
                    description: 'Asks for the Message Content intent, which must be on in the Developer
                      Portal. Without it the bot reads only direct messages and mentions, so `groups:
                      Always` needs it.'
                    type: boolean
                    default: false
                  apiUrl:
                    description: The REST API.
                    maxLength: 2048
                    pattern: "^https?://[^\\s\\v\\x85\\xa0\u1680\u2000-\u200A\L\P\u202F\u205F\u3000/?#@:][^\\\
                      s\\v\\x85\\xa0\u1680\u2000-\u200A\L\P\u202F\u205F\u3000/?#@]*([/?][^\\s\\v\\x85\\\
                      xa0\u1680\u2000-\u200A\L\P\u202F\u205F\u3000#]*)?$"
                    type: string
                    default: https://discord.com/api/v10
                  gatewayUrl:
                    description: The gateway.
                    maxLength: 2048
                    pattern: "^wss?://[^\\s\\v\\x85\\xa0\u1680\u2000-\u200A\L\P\u202F\u205F\u3000@#]+$"
                    type: string
                    default: wss://gateway.discord.gg
                type: object
              signal:
                description: Settings for the provider signal.
                properties:
                  apiUrl:
                    description: The HTTP address of the signal-cli daemon. With any but the default there
                      is no sidecar.
                    maxLength: 2048
                    pattern: "^https?://[^\\s\\v\\x85\\xa0\u1680\u2000-\u200A\L\P\u202F\u205F\u3000/?#@:][^\\\
                      s\\v\\x85\\xa0\u1680\u2000-\u200A\L\P\u202F\u205F\u3000/?#@]*([/?][^\\s\\v\\x85\\\
                      xa0\u1680\u2000-\u200A\L\P\u202F\u205F\u3000#]*)?$"
                    type: string
                    default: http://127.0.0.1:7583
                type: object
              slack:
                description: Settings for the provider slack.
                properties:
                  format:
                    description: Whether replies keep their formatting.
                    enum:
                    - Markdown
                    - Plain
                    type: string
                    default: Markdown
                  apiUrl:
                    description: The Web API.
                    maxLength: 2048
                    pattern: "^https?://[^\\s\\v\\x85\\xa0\u1680\u2000-\u200A\L\P\u202F\u205F\u3000/?#@:][^\\\
                      s\\v\\x85\\xa0\u1680\u2000-\u200A\L\P\u202F\u205F\u3000/?#@]*([/?][^\\s\\v\\x85\\\
                      xa0\u1680\u2000-\u200A\L\P\u202F\u205F\u3000#]*)?$"
                    type: string
                    default: https://slack.com/api
                type: object
              sms:
                description: Settings for the provider sms.
                properties:
                  number:
                    description: Your Twilio number, in quotes and with its country code, or your short
                      code.
                    maxLength: 48
                    pattern: ^([+][1-9]([ ().-]{0,2}[0-9]){6,14}|[0-9]{3,8})$
                    type: string
                  apiUrl:
                    description: The REST API.
                    maxLength: 2048
                    pattern: "^https?://[^\\s\\v\\x85\\xa0\u1680\u2000-\u200A\L\P\u202F\u205F\u3000/?#@:][^\\\
                      s\\v\\x85\\xa0\u1680\u2000-\u200A\L\P\u202F\u205F\u3000/?#@]*([/?][^\\s\\v\\x85\\\
                      xa0\u1680\u2000-\u200A\L\P\u202F\u205F\u3000#]*)?$"
                    type: string
                    default: https://api.twilio.com
                required:
                - number
                type: object
              teams:
                description: Settings for the provider teams.
                properties:
                  tenantId:
                    description: The Directory (tenant) ID of the bot's app registration. Other tenants
                      are refused.
                    maxLength: 64
                    pattern: "^[\\s\\v\\x85\\xa0\u1680\u2000-\u200A\L\P\u202F\u205F\u3000]*[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}[\\\
                      s\\v\\x85\\xa0\u1680\u2000-\u200A\L\P\u202F\u205F\u3000]*$"
                    type: string
                  checkWebhook:
                    description: The adapter calls its own webhook every minute, to notice a broken route.
                      Turn this off if its pod cannot reach the public URL.
                    type: boolean
                    default: true
                  apiUrl:
                    description: The Bot Connector API, until Teams has named the one for your region.
                    maxLength: 2048
                    pattern: "^https?://[^\\s\\v\\x85\\xa0\u1680\u2000-\u200A\L\P\u202F\u205F\u3000/?#@:][^\\\
                      s\\v\\x85\\xa0\u1680\u2000-\u200A\L\P\u202F\u205F\u3000/?#@]*([/?][^\\s\\v\\x85\\\
                      xa0\u1680\u2000-\u200A\L\P\u202F\u205F\u3000#]*)?$"
                    type: string
                    default: https://smba.trafficmanager.net/teams
                  loginUrl:
                    description: Microsoft Entra, which is given the client secret.
                    maxLength: 2048
                    pattern: "^https?://[^\\s\\v\\x85\\xa0\u1680\u2000-\u200A\L\P\u202F\u205F\u3000/?#@:][^\\\
                      s\\v\\x85\\xa0\u1680\u2000-\u200A\L\P\u202F\u205F\u3000/?#@]*([/?][^\\s\\v\\x85\\\
                      xa0\u1680\u2000-\u200A\L\P\u202F\u205F\u3000#]*)?$"
                    type: string
                    default: https://login.microsoftonline.com
                  keysUrl:
                    description: The keys that Teams signs its calls with. Whoever serves this can write
                      as anyone.
                    maxLength: 2048
                    pattern: "^https?://[^\\s\\v\\x85\\xa0\u1680\u2000-\u200A\L\P\u202F\u205F\u3000/?#@:][^\\\
                      s\\v\\x85\\xa0\u1680\u2000-\u200A\L\P\u202F\u205F\u3000/?#@]*([/?][^\\s\\v\\x85\\\
                      xa0\u1680\u2000-\u200A\L\P\u202F\u205F\u3000#]*)?$"
                    type: string
                    default: https://login.botframework.com/v1/.well-known/keys
                required:
                - tenantId
                type: object
              telegram:
                description: Settings for the provider telegram.
                properties:
                  transport:
                    description: How updates arrive. Polling needs no public address; Webhook needs `publicUrl`.
                    enum:
                    - Polling
                    - Webhook
                    type: string
                    default: Polling
                  apiUrl:
                    description: The Bot API server. Change it if you run your own, which needs a web
                      server in front of it to serve the files that people send.
                    maxLength: 2048
                    pattern: "^https?://[^\\s\\v\\x85\\xa0\u1680\u2000-\u200A\L\P\u202F\u205F\u3000/?#@:][^\\\
                      s\\v\\x85\\xa0\u1680\u2000-\u200A\L\P\u202F\u205F\u3000/?#@]*([/?][^\\s\\v\\x85\\\
                      xa0\u1680\u2000-\u200A\L\P\u202F\u205F\u3000#]*)?$"
                    type: string
                    default: https://api.telegram.org
                type: object
              voice:
                description: Settings for the provider voice.
                properties:
                  number:
                    description: Your Twilio number, in quotes and with its country code.
                    maxLength: 48
                    pattern: ^[+][1-9]([ ().-]{0,2}[0-9]){6,14}$
                    type: string
                  greeting:
                    description: What every caller hears first, strangers too. Empty for silence.
                    maxLength: 1000
                    type: string
                    default: Hello.
                  language:
                    description: The language that Twilio hears and speaks, as in `de-DE`.
                    maxLength: 6
                    pattern: ^[a-z]{2,3}-[A-Z]{2}$
                    type: string
                    default: en-US
                  apiUrl:
                    description: The REST API.
                    maxLength: 2048
                    pattern: "^https?://[^\\s\\v\\x85\\xa0\u1680\u2000-\u200A\L\P\u202F\u205F\u3000/?#@:][^\\\
                      s\\v\\x85\\xa0\u1680\u2000-\u200A\L\P\u202F\u205F\u3000/?#@]*([/?][^\\s\\v\\x85\\\
                      xa0\u1680\u2000-\u200A\L\P\u202F\u205F\u3000#]*)?$"
                    type: string
                    default: https://api.twilio.com
                required:
                - number
                type: object
              webhook:
                description: Settings for the provider webhook.
                properties:
                  replyUrl:
                    maxLength: 2048
                    pattern: "^https?://[^\\s\\v\\x85\\xa0\u1680\u2000-\u200A\L\P\u202F\u205F\u3000/?#@:][^\\\
                      s\\v\\x85\\xa0\u1680\u2000-\u200A\L\P\u202F\u205F\u3000/?#@]*([/?][^\\s\\v\\x85\\\
                      xa0\u1680\u2000-\u200A\L\P\u202F\u205F\u3000#]*)?$"
                    type: string
                    description: Where signed replies are posted. Without it they can only be read through
                      the API.
                type: object
              whatsappCloud:
                description: Settings for the provider whatsapp-cloud.
                properties:
                  phoneNumberId:
                    description: Meta's id for your number, in quotes. It is not the number itself.
                    maxLength: 32
                    pattern: ^[0-9]+$
                    type: string
                  apiUrl:
                    description: The Graph API, without a version.
                    maxLength: 2048
                    pattern: "^https?://[^\\s\\v\\x85\\xa0\u1680\u2000-\u200A\L\P\u202F\u205F\u3000/?#@:][^\\\
                      s\\v\\x85\\xa0\u1680\u2000-\u200A\L\P\u202F\u205F\u3000/?#@]*([/?][^\\s\\v\\x85\\\
                      xa0\u1680\u2000-\u200A\L\P\u202F\u205F\u3000#]*)?$"
                    type: string
                    default: https://graph.facebook.com
                required:
                - phoneNumberId
                type: object
              whatsappPersonal:
                description: Settings for the provider whatsapp-personal.
                properties: {}
                type: object
            required:
            - provider
            - agentRef
            type: object
            x-kubernetes-validations:
            - message: the block custom belongs to provider custom; remove it
              rule: self.provider == 'custom' || !has(self.custom)
            - message: provider custom needs custom.image
              rule: self.provider != 'custom' || has(self.custom)
            - message: each of pairing.addresses must be PLATFORM:ID, as the adapter reports it
              rule: self.provider != 'custom' || self.pairing.addresses.all(a, a.matches('^[a-z][-a-z0-9]*:[!-~]+$'))
            - message: the block discord belongs to provider discord; remove it
              rule: self.provider == 'discord' || !has(self.discord)
            - message: 'provider discord needs secretRef: name a Secret that holds token'
              rule: self.provider != 'discord' || has(self.secretRef)
            - message: each of pairing.addresses must be the numeric user id, as in discord:80351110224678912,
                and never a name
              rule: self.provider != 'discord' || self.pairing.addresses.all(a, a.matches('^[\t-\r \u00a0\u200b-\u200f\u202a-\u202f\ufeff]*[dD][iI][sS][cC][oO][rR][dD][\t-\r
                \u00a0\u200b-\u200f\u202a-\u202f\ufeff]*:[\t-\r \u00a0\u200b-\u200f\u202a-\u202f\ufeff]*([1-9][0-9]*)[\t-\r
                \u00a0\u200b-\u200f\u202a-\u202f\ufeff]*$'))
            - message: 'groups: Always needs discord.messageContent: true, or Discord hides the text'
              rule: self.provider != 'discord' || (has(self.discord) && self.discord.messageContent) ||
                (self.groups != 'Always' && self.routes.all(it, !has(it.groups) || it.groups != 'Always'))
            - message: the block signal belongs to provider signal; remove it
              rule: self.provider == 'signal' || !has(self.signal)
            - message: each of pairing.addresses must be a number with its country code, as in signal:+15555550101,
                or a UUID
              rule: self.provider != 'signal' || self.pairing.addresses.all(a, a.matches('^[\t-\r \u00a0\u200b-\u200f\u202a-\u202f\ufeff]*[sS][iI][gG][nN][aA][lL][\t-\r
                \u00a0\u200b-\u200f\u202a-\u202f\ufeff]*:[\t-\r \u00a0\u200b-\u200f\u202a-\u202f\ufeff]*(([+][\t-\r
                \u00a0\u200b-\u200f\u202a-\u202f\ufeff().\u2010-\u2015-]*[1-9]([\t-\r \u00a0\u200b-\u200f\u202a-\u202f\ufeff().\u2010-\u2015-]*[0-9]){6,14}|[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}))[\t-\r
                \u00a0\u200b-\u200f\u202a-\u202f\ufeff]*$'))
            - message: the block slack belongs to provider slack; remove it
              rule: self.provider == 'slack' || !has(self.slack)
            - message: 'provider slack needs secretRef: name a Secret that holds botToken and appToken'
              rule: self.provider != 'slack' || has(self.secretRef)
            - message: each of pairing.addresses must be the member id, as in slack:U012AB3CD, and never
                a name
              rule: self.provider != 'slack' || self.pairing.addresses.all(a, a.matches('^[\t-\r \u00a0\u200b-\u200f\u202a-\u202f\ufeff]*[sS][lL][aA][cC][kK][\t-\r
                \u00a0\u200b-\u200f\u202a-\u202f\ufeff]*:[\t-\r \u00a0\u200b-\u200f\u202a-\u202f\ufeff]*([UW][A-Z0-9]+)[\t-\r
                \u00a0\u200b-\u200f\u202a-\u202f\ufeff]*$'))
            - message: the block sms belongs to provider sms; remove it
              rule: self.provider == 'sms' || !has(self.sms)
            - message: provider sms needs sms.number
              rule: self.provider != 'sms' || has(self.sms)
            - message: 'provider sms needs secretRef: name a Secret that holds accountSid and authToken'
              rule: self.provider != 'sms' || has(self.secretRef)
            - message: each of pairing.addresses must be a number with its country code, as in sms:+15555550101,
                a short code or a sender id
              rule: self.provider != 'sms' || self.pairing.addresses.all(a, a.matches('^[\t-\r \u00a0\u200b-\u200f\u202a-\u202f\ufeff]*[sS][mM][sS][\t-\r
                \u00a0\u200b-\u200f\u202a-\u202f\ufeff]*:[\t-\r \u00a0\u200b-\u200f\u202a-\u202f\ufeff]*(([+][\t-\r
                \u00a0\u200b-\u200f\u202a-\u202f\ufeff().\u2010-\u2015-]*[1-9]([\t-\r \u00a0\u200b-\u200f\u202a-\u202f\ufeff().\u2010-\u2015-]*[0-9]){6,14}|[0-9]{3,8}|[0-9
                ]{0,10}[A-Za-z][A-Za-z0-9 &+_.-]{0,10}))[\t-\r \u00a0\u200b-\u200f\u202a-\u202f\ufeff]*$'))
            - message: 'provider sms cannot tell who asks for access; remove strangers: Ask, and use an
                AccessPolicy'
              rule: self.provider != 'sms' || self.strangers != 'Ask'
            - message: the block teams belongs to provider teams; remove it
              rule: self.provider == 'teams' || !has(self.teams)
            - message: provider teams needs teams.tenantId
              rule: self.provider != 'teams' || has(self.teams)
            - message: 'provider teams needs secretRef: name a Secret that holds clientId and clientSecret'
              rule: self.provider != 'teams' || has(self.secretRef)
            - message: each of pairing.addresses must be the person's object id in Entra, as in teams:6f1c2b9e-3a4d-4e5f-8a7b-0c1d2e3f4a5b,
                and never an e-mail address
              rule: self.provider != 'teams' || self.pairing.addresses.all(a, a.matches('^[\t-\r \u00a0\u200b-\u200f\u202a-\u202f\ufeff]*[tT][eE][aA][mM][sS][\t-\r
                \u00a0\u200b-\u200f\u202a-\u202f\ufeff]*:[\t-\r \u00a0\u200b-\u200f\u202a-\u202f\ufeff]*([0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12})[\t-\r
                \u00a0\u200b-\u200f\u202a-\u202f\ufeff]*$'))
            - message: the block telegram belongs to provider telegram; remove it
              rule: self.provider == 'telegram' || !has(self.telegram)
            - message: 'provider telegram needs secretRef: name a Secret that holds token'
              rule: self.provider != 'telegram' || has(self.secretRef)
            - message: each of pairing.addresses must be the numeric user id, as in telegram:4242, and
                never a @username
              rule: self.provider != 'telegram' || self.pairing.addresses.all(a, a.matches('^[\t-\r \u00a0\u200b-\u200f\u202a-\u202f\ufeff]*[tT][eE][lL][eE][gG][rR][aA][mM][\t-\r
                \u00a0\u200b-\u200f\u202a-\u202f\ufeff]*:[\t-\r \u00a0\u200b-\u200f\u202a-\u202f\ufeff]*([1-9][0-9]*)[\t-\r
                \u00a0\u200b-\u200f\u202a-\u202f\ufeff]*$'))
            - message: the block voice belongs to provider voice; remove it
              rule: self.provider == 'voice' || !has(self.voice)
            - message: provider voice needs voice.number
              rule: self.provider != 'voice' || has(self.voice)
            - message: 'provider voice needs secretRef: name a Secret that holds accountSid and authToken'
              rule: self.provider != 'voice' || has(self.secretRef)
            - message: each of pairing.addresses must be a number with its country code, as in voice:+15555550101
              rule: self.provider != 'voice' || self.pairing.addresses.all(a, a.matches('^[\t-\r \u00a0\u200b-\u200f\u202a-\u202f\ufeff]*[vV][oO][iI][cC][eE][\t-\r
                \u00a0\u200b-\u200f\u202a-\u202f\ufeff]*:[\t-\r \u00a0\u200b-\u200f\u202a-\u202f\ufeff]*([+][\t-\r
                \u00a0\u200b-\u200f\u202a-\u202f\ufeff().\u2010-\u2015-]*[1-9]([\t-\r \u00a0\u200b-\u200f\u202a-\u202f\ufeff().\u2010-\u2015-]*[0-9]){6,14})[\t-\r
                \u00a0\u200b-\u200f\u202a-\u202f\ufeff]*$'))
            - message: the block webhook belongs to provider webhook; remove it
              rule: self.provider == 'webhook' || !has(self.webhook)
            - message: 'provider webhook needs secretRef: name a Secret that holds token'
              rule: self.provider != 'webhook' || has(self.secretRef)
            - message: each of pairing.addresses must be the sender that a call names, in ASCII with no
                space or colon, as in webhook:caller or webhook:alertmanager
              rule: self.provider != 'webhook' || self.pairing.addresses.all(a, a.matches('^[\t-\r \u00a0\u200b-\u200f\u202a-\u202f\ufeff]*[wW][eE][bB][hH][oO][oO][kK][\t-\r
                \u00a0\u200b-\u200f\u202a-\u202f\ufeff]*:[\t-\r \u00a0\u200b-\u200f\u202a-\u202f\ufeff]*(([!-9;-~]{1,128}|[+][\t-\r
                \u00a0\u200b-\u200f\u202a-\u202f\ufeff().\u2010-\u2015-]*[1-9]([\t-\r \u00a0\u200b-\u200f\u202a-\u202f\ufeff().\u2010-\u2015-]*[0-9]){6,14}))[\t-\r
                \u00a0\u200b-\u200f\u202a-\u202f\ufeff]*$'))
            - message: 'provider webhook cannot tell who asks for access; remove strangers: Ask, and use
                an AccessPolicy'
              rule: self.provider != 'webhook' || self.strangers != 'Ask'
            - message: the block whatsappCloud belongs to provider whatsapp-cloud; remove it
              rule: self.provider == 'whatsapp-cloud' || !has(self.whatsappCloud)
            - message: provider whatsapp-cloud needs whatsappCloud.phoneNumberId
              rule: self.provider != 'whatsapp-cloud' || has(self.whatsappCloud)
            - message: 'provider whatsapp-cloud needs secretRef: name a Secret that holds accessToken
                and appSecret and verifyToken'
              rule: self.provider != 'whatsapp-cloud' || has(self.secretRef)
            - message: each of pairing.addresses must be a number with its country code, as in whatsapp:+15555550101,
                a business-scoped user id, as in whatsapp:US.1234567890, or a LID, as in whatsapp:1234567890@lid
              rule: self.provider != 'whatsapp-cloud' || self.pairing.addresses.all(a, a.matches('^[\t-\r
                \u00a0\u200b-\u200f\u202a-\u202f\ufeff]*[wW][hH][aA][tT][sS][aA][pP][pP][\t-\r \u00a0\u200b-\u200f\u202a-\u202f\ufeff]*:[\t-\r
                \u00a0\u200b-\u200f\u202a-\u202f\ufeff]*(([+][\t-\r \u00a0\u200b-\u200f\u202a-\u202f\ufeff().\u2010-\u2015-]*[1-9]([\t-\r
                \u00a0\u200b-\u200f\u202a-\u202f\ufeff().\u2010-\u2015-]*[0-9]){6,14}|[A-Z]{2}[.](ENT[.])?[A-Za-z0-9]{1,128}|[0-9]{1,20}@lid))[\t-\r
                \u00a0\u200b-\u200f\u202a-\u202f\ufeff]*$'))
            - message: the block whatsappPersonal belongs to provider whatsapp-personal; remove it
              rule: self.provider == 'whatsapp-personal' || !has(self.whatsappPersonal)
            - message: each of pairing.addresses must be a number with its country code, as in whatsapp:+15555550101,
                a business-scoped user id, as in whatsapp:US.1234567890, or a LID, as in whatsapp:1234567890@lid
              rule: self.provider != 'whatsapp-personal' || self.pairing.addresses.all(a, a.matches('^[\t-\r
                \u00a0\u200b-\u200f\u202a-\u202f\ufeff]*[wW][hH][aA][tT][sS][aA][pP][pP][\t-\r \u00a0\u200b-\u200f\u202a-\u202f\ufeff]*:[\t-\r
                \u00a0\u200b-\u200f\u202a-\u202f\ufeff]*(([+][\t-\r \u00a0\u200b-\u200f\u202a-\u202f\ufeff().\u2010-\u2015-]*[1-9]([\t-\r
                \u00a0\u200b-\u200f\u202a-\u202f\ufeff().\u2010-\u2015-]*[0-9]){6,14}|[A-Z]{2}[.](ENT[.])?[A-Za-z0-9]{1,128}|[0-9]{1,20}@lid))[\t-\r
                \u00a0\u200b-\u200f\u202a-\u202f\ufeff]*$'))
            - message: each of pairing.addresses must start with custom.platform and a colon
              rule: '!has(self.custom) || self.pairing.addresses.all(a, a.startsWith(self.custom.platform
                + '':''))'
            - message: 'an adapter with forgeableSenders or machines cannot tell who asks for access;
                remove strangers: Ask, and use an AccessPolicy'
              rule: self.strangers != 'Ask' || !has(self.custom) || !(self.custom.abilities.forgeableSenders
                || self.custom.abilities.machines)
            description: The desired state of the Channel.
          status:
            properties:
              observedGeneration:
                description: The generation of the Channel that this status describes.
                type: integer
                default: -1
              phase:
                description: A one-word summary for people. Programs should read the conditions instead.
                enum:
                - Disconnected
                - Failed
                - Linking
                - Pairing
                - Connected
                - Reconnecting
                - Connecting
                type: string
              reason:
                type: string
                description: Why the Channel is in this phase, as one stable CamelCase word.
              message:
                type: string
                description: Says what is happening and, if a person must act, what to do.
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
                description: The conditions are Ready, Connected and Paired. A linked device also has
                  Linked, and a Channel with a webhook has WebhookRegistered. GroupsResolved is present
                  only while it is false, and Reconciling and Stalled only while they are true.
              webhookUrl:
                type: string
                description: The URL to which the platform sends its requests, if the Channel uses webhooks.
              disabledGeneration:
                type: integer
                description: The latest generation at which the Channel was disabled. Earlier failures
                  are ignored.
              adapter:
                description: What the dispatcher knows about the adapter.
                properties:
                  connection:
                    description: The adapter's latest report. It is unset until the adapter has reported,
                      and while the Channel is disabled.
                    properties:
                      podUid:
                        description: The uid of the pod that made the report.
                        type: string
                      revision:
                        description: A digest of the connection settings that the pod was started with.
                        type: string
                      state:
                        enum:
                        - Connecting
                        - Blocked
                        - Linking
                        - Connected
                        - Reconnecting
                        - Failed
                        type: string
                        description: The state of the connection to the platform.
                      since:
                        description: When the connection entered that state.
                        format: date-time
                        type: string
                      reason:
                        type: string
                        description: Why the adapter is not connected, as one stable CamelCase word.
                      message:
                        type: string
                        description: Why the adapter is not connected, in words for people.
                      retry:
                        type: integer
                        description: The number of the retry that the adapter is making or waiting to
                          make.
                      maxRetries:
                        type: integer
                        description: How many retries the adapter may make. If unset, there is no limit.
                      nextAttemptAt:
                        format: date-time
                        type: string
                        description: When the adapter will try to connect again.
                      webhookDrift:
                        type: string
                        description: How the webhook that is registered with the platform differs from
                          `status.webhookUrl`.
                      lastHandledRetry:
                        type: string
                        description: The last value of the annotation `switchboard.chat/retry` that the
                          adapter acted on.
                    required:
                    - podUid
                    - revision
                    - state
                    - since
                    type: object
                  account:
                    type: string
                    description: The platform account that the Channel last claimed, such as @my_bot.
                  hasConnected:
                    description: Whether the adapter has connected to that account since the Channel was
                      last enabled.
                    type: boolean
                    default: false
                  awaitsScan:
                    type: boolean
                    description: True while a linked device has no keys and waits for a person to scan
                      its QR code.
                  pairedAddresses:
                    description: How many addresses have been paired with that account by a pairing code.
                    type: integer
                    default: 0
                  groupFaults:
                    items:
                      description: A group of people that a rule, a route or an Agent names, and that
                        cannot be looked up.
                      properties:
                        group:
                          description: The group, such as slack:usergroup/S012AB3CD.
                          type: string
                        message:
                          description: The cause and the cure.
                          type: string
                      required:
                      - group
                      - message
                      type: object
                    type: array
                    description: The groups that cannot be looked up on this Channel. They allow nobody,
                      and a Deny or a route that depends on one refuses everyone whom it may mean.
                type: object
            type: object
            description: The observed state of the Channel.
            default:
              observedGeneration: -1
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - message: a Channel's name is up to 52 lower-case letters, digits and dashes, and starts with
            a letter
          rule: self.metadata.name.matches('^[a-z]([-a-z0-9]{0,50}[a-z0-9])?$')
        - message: the name "chat" is reserved for the built-in chat; choose another
          rule: self.metadata.name != 'chat'
    subresources:
      status: {}
