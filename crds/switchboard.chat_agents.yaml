# Generated from operator/switchboard/resources by `make generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: agents.switchboard.chat
spec:
  group: switchboard.chat
  scope: Namespaced
  names:
    kind: Agent
    listKind: AgentList
    plural: agents
    singular: agent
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
        description: An Agent says how to reach the program or model that answers one or more Channels.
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
              a2a:
                description: Connects to an agent that speaks A2A 1.0 or 0.3. Its agent card is looked
                  up under the URL.
                properties:
                  url:
                    description: The URL of the server. A private address must belong to a Service in
                      this namespace, or be in a range that the installation allows.
                    maxLength: 2048
                    pattern: "^https?://[^\\s\\v\\x85\\xa0\u1680\u2000-\u200A\L\P\u202F\u205F\u3000/?#@:][^\\\
                      s\\v\\x85\\xa0\u1680\u2000-\u200A\L\P\u202F\u205F\u3000/?#@]*([/?][^\\s\\v\\x85\\\
                      xa0\u1680\u2000-\u200A\L\P\u202F\u205F\u3000#]*)?$"
                    type: string
                  secretRef:
                    description: The Secret whose key `token` is sent to the server as a bearer token.
                    properties:
                      name:
                        description: The name of the resource, which must be in the same namespace.
                        maxLength: 253
                        pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                        type: string
                    required:
                    - name
                    type: object
                  headers:
                    description: Further headers for the server, such as an API key that is not a bearer
                      token.
                    items:
                      description: An HTTP header that is sent with every request to the server.
                      properties:
                        name:
                          description: The name of the header.
                          maxLength: 128
                          pattern: ^[-!#$%&'*+.^_`|~0-9A-Za-z]+$
                          type: string
                        value:
                          maxLength: 4096
                          pattern: ^[ -~]*$
                          type: string
                          description: The literal value, in ASCII. For a credential, use `secretKeyRef`
                            instead.
                        secretKeyRef:
                          description: The key of a Secret that holds the value.
                          properties:
                            name:
                              description: The name of the Secret, which must be in the same namespace.
                              maxLength: 253
                              pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                              type: string
                            key:
                              description: The key whose value is used.
                              maxLength: 253
                              pattern: ^[-._a-zA-Z0-9]+$
                              type: string
                          required:
                          - name
                          - key
                          type: object
                      required:
                      - name
                      type: object
                      x-kubernetes-validations:
                      - message: set exactly one of value and secretKeyRef
                        rule: has(self.value) != has(self.secretKeyRef)
                      - message: Switchboard sets this header itself; remove it
                        rule: '!(self.name.lowerAscii() in [''accept-encoding'', ''connection'', ''content-encoding'',
                          ''content-length'', ''host'', ''transfer-encoding'', ''content-type'', ''proxy-authorization'',
                          ''upgrade''])'
                    maxItems: 16
                    type: array
                    x-kubernetes-validations:
                    - message: has two headers of the same name; remove one
                      rule: self.all(a, self.exists_one(b, a.name.lowerAscii() == b.name.lowerAscii()))
                    default: []
                required:
                - url
                type: object
              model:
                description: Uses a language model as the agent. The dispatcher gives it the history and
                  the tools.
                properties:
                  name:
                    description: The model to use. Write `openai:MODEL` for any OpenAI-compatible server,
                      or `anthropic:MODEL`.
                    maxLength: 256
                    pattern: "^(openai|anthropic):[^\\s\\v\\x85\\xa0\u1680\u2000-\u200A\L\P\u202F\u205F\
                      \u3000]+$"
                    type: string
                  baseUrl:
                    maxLength: 2048
                    pattern: "^https?://[^\\s\\v\\x85\\xa0\u1680\u2000-\u200A\L\P\u202F\u205F\u3000/?#@:][^\\\
                      s\\v\\x85\\xa0\u1680\u2000-\u200A\L\P\u202F\u205F\u3000/?#@]*([/?][^\\s\\v\\x85\\\
                      xa0\u1680\u2000-\u200A\L\P\u202F\u205F\u3000#]*)?$"
                    type: string
                    description: The URL of the model server, such as http://ollama:11434/v1. Its query
                      is sent with every request. If unset, the vendor's own server is used.
                  secretRef:
                    description: The Secret whose key `token` holds the API key.
                    properties:
                      name:
                        description: The name of the resource, which must be in the same namespace.
                        maxLength: 253
                        pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                        type: string
                    required:
                    - name
                    type: object
                  headers:
                    description: Further headers for the server, such as those that a gateway asks for.
                    items:
                      description: An HTTP header that is sent with every request to the server.
                      properties:
                        name:
                          description: The name of the header.
                          maxLength: 128
                          pattern: ^[-!#$%&'*+.^_`|~0-9A-Za-z]+$
                          type: string
                        value:
                          maxLength: 4096
                          pattern: ^[ -~]*$
                          type: string
                          description: The literal value, in ASCII. For a credential, use `secretKeyRef`
                            instead.
                        secretKeyRef:
                          description: The key of a Secret that holds the value.
                          properties:
                            name:
                              description: The name of the Secret, which must be in the same namespace.
                              maxLength: 253
                              pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                              type: string
                            key:
                              description: The key whose value is used.
                              maxLength: 253
                              pattern: ^[-._a-zA-Z0-9]+$
                              type: string
                          required:
                          - name
                          - key
                          type: object
                      required:
                      - name
                      type: object
                      x-kubernetes-validations:
                      - message: set exactly one of value and secretKeyRef
                        rule: has(self.value) != has(self.secretKeyRef)
                      - message: Switchboard sets this header itself; remove it
                        rule: '!(self.name.lowerAscii() in [''accept-encoding'', ''connection'', ''content-encoding'',
                          ''content-length'', ''host'', ''transfer-encoding'', ''content-type'', ''proxy-authorization'',
                          ''upgrade''])'
                    maxItems: 16
                    type: array
                    x-kubernetes-validations:
                    - message: has two headers of the same name; remove one
                      rule: self.all(a, self.exists_one(b, a.name.lowerAscii() == b.name.lowerAscii()))
                    default: []
                  settings:
                    description: The settings that are sent with each request, such as the temperature.
                    properties:
                      temperature:
                        maximum: 2
                        minimum: 0
                        type: number
                        description: How much the model's choice of words varies. Anthropic's API takes
                          at most 1.
                      topP:
                        maximum: 1
                        minimum: 0
                        type: number
                        description: The share of the most likely tokens from which the model chooses.
                      maxTokens:
                        maximum: 10000000
                        minimum: 1
                        type: integer
                        description: The most tokens in one response, including its reasoning.
                      stop:
                        items:
                          maxLength: 256
                          minLength: 1
                          type: string
                        maxItems: 16
                        type: array
                        description: The texts at which the model stops writing.
                      seed:
                        type: integer
                        description: Makes responses repeatable, as far as the server can. Anthropic's
                          API has no seed.
                      reasoningEffort:
                        enum:
                        - none
                        - minimal
                        - low
                        - medium
                        - high
                        - xhigh
                        - max
                        type: string
                        description: How much a reasoning model thinks before it answers.
                      extraBody:
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                        description: Further fields for the JSON of each request, under the names that
                          the server knows.
                    type: object
                    default: {}
                  contextTokens:
                    maximum: 100000000
                    minimum: 1024
                    type: integer
                    description: How many tokens the server allows for a request and its answer together.
                      If unset, a request is shortened only after the server has refused it.
                  fallbacks:
                    description: The models that are asked, in this order, while this model cannot answer.
                      They inherit none of its key, headers and settings.
                    items:
                      description: A language model, and the server that runs it.
                      properties:
                        name:
                          description: The model to use. Write `openai:MODEL` for any OpenAI-compatible
                            server, or `anthropic:MODEL`.
                          maxLength: 256
                          pattern: "^(openai|anthropic):[^\\s\\v\\x85\\xa0\u1680\u2000-\u200A\L\P\u202F\
                            \u205F\u3000]+$"
                          type: string
                        baseUrl:
                          maxLength: 2048
                          pattern: "^https?://[^\\s\\v\\x85\\xa0\u1680\u2000-\u200A\L\P\u202F\u205F\u3000\
                            /?#@:][^\\s\\v\\x85\\xa0\u1680\u2000-\u200A\L\P\u202F\u205F\u3000/?#@]*([/?][^\\\
                            s\\v\\x85\\xa0\u1680\u2000-\u200A\L\P\u202F\u205F\u3000#]*)?$"
                          type: string
                          description: The URL of the model server, such as http://ollama:11434/v1. Its
                            query is sent with every request. If unset, the vendor's own server is used.
                        secretRef:
                          description: The Secret whose key `token` holds the API key.
                          properties:
                            name:
                              description: The name of the resource, which must be in the same namespace.
                              maxLength: 253
                              pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                              type: string
                          required:
                          - name
                          type: object
                        headers:
                          description: Further headers for the server, such as those that a gateway asks
                            for.
                          items:
                            description: An HTTP header that is sent with every request to the server.
                            properties:
                              name:
                                description: The name of the header.
                                maxLength: 128
                                pattern: ^[-!#$%&'*+.^_`|~0-9A-Za-z]+$
                                type: string
                              value:
                                maxLength: 4096
                                pattern: ^[ -~]*$
                                type: string
                                description: The literal value, in ASCII. For a credential, use `secretKeyRef`
                                  instead.
                              secretKeyRef:
                                description: The key of a Secret that holds the value.
                                properties:
                                  name:
                                    description: The name of the Secret, which must be in the same namespace.
                                    maxLength: 253
                                    pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                                    type: string
                                  key:
                                    description: The key whose value is used.
                                    maxLength: 253
                                    pattern: ^[-._a-zA-Z0-9]+$
                                    type: string
                                required:
                                - name
                                - key
                                type: object
                            required:
                            - name
                            type: object
                            x-kubernetes-validations:
                            - message: set exactly one of value and secretKeyRef
                              rule: has(self.value) != has(self.secretKeyRef)
                            - message: Switchboard sets this header itself; remove it
                              rule: '!(self.name.lowerAscii() in [''accept-encoding'', ''connection'',
                                ''content-encoding'', ''content-length'', ''host'', ''transfer-encoding'',
                                ''content-type'', ''proxy-authorization'', ''upgrade''])'
                          maxItems: 16
                          type: array
                          x-kubernetes-validations:
                          - message: has two headers of the same name; remove one
                            rule: self.all(a, self.exists_one(b, a.name.lowerAscii() == b.name.lowerAscii()))
                        settings:
                          description: The settings that are sent with each request, such as the temperature.
                          properties:
                            temperature:
                              maximum: 2
                              minimum: 0
                              type: number
                              description: How much the model's choice of words varies. Anthropic's API
                                takes at most 1.
                            topP:
                              maximum: 1
                              minimum: 0
                              type: number
                              description: The share of the most likely tokens from which the model chooses.
                            maxTokens:
                              maximum: 10000000
                              minimum: 1
                              type: integer
                              description: The most tokens in one response, including its reasoning.
                            stop:
                              items:
                                maxLength: 256
                                minLength: 1
                                type: string
                              maxItems: 16
                              type: array
                              description: The texts at which the model stops writing.
                            seed:
                              type: integer
                              description: Makes responses repeatable, as far as the server can. Anthropic's
                                API has no seed.
                            reasoningEffort:
                              enum:
                              - none
                              - minimal
                              - low
                              - medium
                              - high
                              - xhigh
                              - max
                              type: string
                              description: How much a reasoning model thinks before it answers.
                            extraBody:
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                              description: Further fields for the JSON of each request, under the names
                                that the server knows.
                          type: object
                        contextTokens:
                          maximum: 100000000
                          minimum: 1024
                          type: integer
                          description: How many tokens the server allows for a request and its answer
                            together. If unset, a request is shortened only after the server has refused
                            it.
                      required:
                      - name
                      type: object
                    maxItems: 4
                    type: array
                    default: []
                  instructions:
                    description: The system prompt for the model.
                    maxLength: 100000
                    type: string
                    default: ''
                  mcpServers:
                    description: The MCP servers whose tools the model may use. They must support streamable
                      HTTP.
                    items:
                      description: An MCP server whose tools the model may use.
                      properties:
                        url:
                          description: The URL of the server. A private address must belong to a Service
                            in this namespace, or be in a range that the installation allows.
                          maxLength: 2048
                          pattern: "^https?://[^\\s\\v\\x85\\xa0\u1680\u2000-\u200A\L\P\u202F\u205F\u3000\
                            /?#@:][^\\s\\v\\x85\\xa0\u1680\u2000-\u200A\L\P\u202F\u205F\u3000/?#@]*([/?][^\\\
                            s\\v\\x85\\xa0\u1680\u2000-\u200A\L\P\u202F\u205F\u3000#]*)?$"
                          type: string
                        secretRef:
                          description: The Secret whose key `token` is sent to the server as a bearer
                            token.
                          properties:
                            name:
                              description: The name of the resource, which must be in the same namespace.
                              maxLength: 253
                              pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                              type: string
                          required:
                          - name
                          type: object
                        headers:
                          description: Further headers for the server, such as an API key that is not
                            a bearer token.
                          items:
                            description: An HTTP header that is sent with every request to the server.
                            properties:
                              name:
                                description: The name of the header.
                                maxLength: 128
                                pattern: ^[-!#$%&'*+.^_`|~0-9A-Za-z]+$
                                type: string
                              value:
                                maxLength: 4096
                                pattern: ^[ -~]*$
                                type: string
                                description: The literal value, in ASCII. For a credential, use `secretKeyRef`
                                  instead.
                              secretKeyRef:
                                description: The key of a Secret that holds the value.
                                properties:
                                  name:
                                    description: The name of the Secret, which must be in the same namespace.
                                    maxLength: 253
                                    pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                                    type: string
                                  key:
                                    description: The key whose value is used.
                                    maxLength: 253
                                    pattern: ^[-._a-zA-Z0-9]+$
                                    type: string
                                required:
                                - name
                                - key
                                type: object
                            required:
                            - name
                            type: object
                            x-kubernetes-validations:
                            - message: set exactly one of value and secretKeyRef
                              rule: has(self.value) != has(self.secretKeyRef)
                            - message: Switchboard sets this header itself; remove it
                              rule: '!(self.name.lowerAscii() in [''accept-encoding'', ''connection'',
                                ''content-encoding'', ''content-length'', ''host'', ''transfer-encoding'',
                                ''content-type'', ''proxy-authorization'', ''upgrade''])'
                          maxItems: 16
                          type: array
                          x-kubernetes-validations:
                          - message: has two headers of the same name; remove one
                            rule: self.all(a, self.exists_one(b, a.name.lowerAscii() == b.name.lowerAscii()))
                          default: []
                        name:
                          description: The name of the server in status messages and logs.
                          maxLength: 63
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                          type: string
                        requireApproval:
                          description: Glob patterns for the tools that run only after a person approves
                            the tool call.
                          items:
                            maxLength: 128
                            minLength: 1
                            type: string
                          maxItems: 256
                          type: array
                          default: []
                      required:
                      - url
                      - name
                      type: object
                    maxItems: 32
                    type: array
                    x-kubernetes-list-map-keys:
                    - name
                    x-kubernetes-list-type: map
                    default: []
                  summarize:
                    description: If true, the model keeps a summary of the messages that are too old to
                      be sent as history.
                    type: boolean
                    default: true
                required:
                - name
                type: object
              http:
                description: Connects to an agent that receives each turn as JSON over HTTP and answers
                  with JSON.
                properties:
                  url:
                    description: The URL of the server. A private address must belong to a Service in
                      this namespace, or be in a range that the installation allows.
                    maxLength: 2048
                    pattern: "^https?://[^\\s\\v\\x85\\xa0\u1680\u2000-\u200A\L\P\u202F\u205F\u3000/?#@:][^\\\
                      s\\v\\x85\\xa0\u1680\u2000-\u200A\L\P\u202F\u205F\u3000/?#@]*([/?][^\\s\\v\\x85\\\
                      xa0\u1680\u2000-\u200A\L\P\u202F\u205F\u3000#]*)?$"
                    type: string
                  secretRef:
                    description: The Secret whose key `token` is sent to the server as a bearer token.
                    properties:
                      name:
                        description: The name of the resource, which must be in the same namespace.
                        maxLength: 253
                        pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                        type: string
                    required:
                    - name
                    type: object
                  headers:
                    description: Further headers for the server, such as an API key that is not a bearer
                      token.
                    items:
                      description: An HTTP header that is sent with every request to the server.
                      properties:
                        name:
                          description: The name of the header.
                          maxLength: 128
                          pattern: ^[-!#$%&'*+.^_`|~0-9A-Za-z]+$
                          type: string
                        value:
                          maxLength: 4096
                          pattern: ^[ -~]*$
                          type: string
                          description: The literal value, in ASCII. For a credential, use `secretKeyRef`
                            instead.
                        secretKeyRef:
                          description: The key of a Secret that holds the value.
                          properties:
                            name:
                              description: The name of the Secret, which must be in the same namespace.
                              maxLength: 253
                              pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                              type: string
                            key:
                              description: The key whose value is used.
                              maxLength: 253
                              pattern: ^[-._a-zA-Z0-9]+$
                              type: string
                          required:
                          - name
                          - key
                          type: object
                      required:
                      - name
                      type: object
                      x-kubernetes-validations:
                      - message: set exactly one of value and secretKeyRef
                        rule: has(self.value) != has(self.secretKeyRef)
                      - message: Switchboard sets this header itself; remove it
                        rule: '!(self.name.lowerAscii() in [''accept-encoding'', ''connection'', ''content-encoding'',
                          ''content-length'', ''host'', ''transfer-encoding'', ''content-type'', ''proxy-authorization'',
                          ''upgrade''])'
                    maxItems: 16
                    type: array
                    x-kubernetes-validations:
                    - message: has two headers of the same name; remove one
                      rule: self.all(a, self.exists_one(b, a.name.lowerAscii() == b.name.lowerAscii()))
                    default: []
                  body:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    description: The JSON to send instead of the usual request. Its strings may have placeholders
                      for the fields of that request, such as `${text}` and `${sender.address}`.
                  replyPath:
                    maxLength: 256
                    pattern: "[^\\s\\v\\x85\\xa0\u1680\u2000-\u200A\L\P\u202F\u205F\u3000]"
                    type: string
                    description: A JMESPath expression that finds the reply's text in the answer, or in
                      each event of a stream. If unset, the answer must have the usual fields.
                  statePath:
                    maxLength: 256
                    pattern: "[^\\s\\v\\x85\\xa0\u1680\u2000-\u200A\L\P\u202F\u205F\u3000]"
                    type: string
                    description: A JMESPath expression that finds a value in the answer, such as the agent's
                      own id for the conversation. The same sender's next turn in that conversation has
                      it as `${state}`.
                  lateAnswerSeconds:
                    description: How many seconds a turn stays open after the agent has answered 202.
                    maximum: 604800
                    minimum: 1
                    type: integer
                    default: 3600
                required:
                - url
                type: object
              echo:
                description: Replies to each message with the same text. Use this agent to check a Channel.
                properties: {}
                type: object
              timeZone:
                description: The IANA name of the time zone in which the agent's conversations take place,
                  such as Europe/Berlin. The `timeZone` of a sender's Contact overrides it.
                maxLength: 64
                minLength: 1
                type: string
                default: UTC
              transcription:
                description: Turns voice notes into text before the agent is asked. If unset, a `model`
                  Agent says that it cannot listen, and any other agent gets the recording.
                properties:
                  baseUrl:
                    description: The URL of the server, such as https://api.openai.com/v1. Its query is
                      sent with every request.
                    maxLength: 2048
                    pattern: "^https?://[^\\s\\v\\x85\\xa0\u1680\u2000-\u200A\L\P\u202F\u205F\u3000/?#@:][^\\\
                      s\\v\\x85\\xa0\u1680\u2000-\u200A\L\P\u202F\u205F\u3000/?#@]*([/?][^\\s\\v\\x85\\\
                      xa0\u1680\u2000-\u200A\L\P\u202F\u205F\u3000#]*)?$"
                    type: string
                  model:
                    description: The name of the speech model, as the server knows it.
                    maxLength: 256
                    pattern: "^[^\\s\\v\\x85\\xa0\u1680\u2000-\u200A\L\P\u202F\u205F\u3000]+$"
                    type: string
                  secretRef:
                    description: The Secret whose key `token` holds the API key.
                    properties:
                      name:
                        description: The name of the resource, which must be in the same namespace.
                        maxLength: 253
                        pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                        type: string
                    required:
                    - name
                    type: object
                  headers:
                    description: Further headers for the server, such as those that a gateway asks for.
                    items:
                      description: An HTTP header that is sent with every request to the server.
                      properties:
                        name:
                          description: The name of the header.
                          maxLength: 128
                          pattern: ^[-!#$%&'*+.^_`|~0-9A-Za-z]+$
                          type: string
                        value:
                          maxLength: 4096
                          pattern: ^[ -~]*$
                          type: string
                          description: The literal value, in ASCII. For a credential, use `secretKeyRef`
                            instead.
                        secretKeyRef:
                          description: The key of a Secret that holds the value.
                          properties:
                            name:
                              description: The name of the Secret, which must be in the same namespace.
                              maxLength: 253
                              pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                              type: string
                            key:
                              description: The key whose value is used.
                              maxLength: 253
                              pattern: ^[-._a-zA-Z0-9]+$
                              type: string
                          required:
                          - name
                          - key
                          type: object
                      required:
                      - name
                      type: object
                      x-kubernetes-validations:
                      - message: set exactly one of value and secretKeyRef
                        rule: has(self.value) != has(self.secretKeyRef)
                      - message: Switchboard sets this header itself; remove it
                        rule: '!(self.name.lowerAscii() in [''accept-encoding'', ''connection'', ''content-encoding'',
                          ''content-length'', ''host'', ''transfer-encoding'', ''content-type'', ''proxy-authorization'',
                          ''upgrade''])'
                    maxItems: 16
                    type: array
                    x-kubernetes-validations:
                    - message: has two headers of the same name; remove one
                      rule: self.all(a, self.exists_one(b, a.name.lowerAscii() == b.name.lowerAscii()))
                    default: []
                required:
                - baseUrl
                - model
                type: object
              timeoutSeconds:
                description: How many seconds one attempt at a turn may take.
                maximum: 3600
                minimum: 1
                type: integer
                default: 120
              retrySeconds:
                description: For how many seconds a turn is tried again while the agent is down or limits
                  the rate. With 0, the first failure ends the turn.
                maximum: 604800
                minimum: 0
                type: integer
                default: 3600
              followUps:
                enum:
                - Queue
                - Merge
                - Steer
                type: string
                description: What happens to the messages that a person sends while their turn runs. If
                  unset, it is `Steer` for `model`, `Merge` for `a2a`, and `Queue` for `http` and `echo`.
              maxConcurrentTurns:
                description: How many turns each dispatcher replica runs on this Agent at once. Further
                  turns wait.
                maximum: 1000
                minimum: 1
                type: integer
                default: 32
              historyMessages:
                description: How many earlier messages of the conversation are sent to the agent with
                  each turn.
                maximum: 1000
                minimum: 0
                type: integer
                default: 20
              retentionDays:
                maximum: 36500
                minimum: 1
                type: integer
                description: How many days the built-in chat and the turns that belong to no chat are
                  kept. If unset, there is no time limit. Messages on a Channel follow that Channel's
                  `retentionDays`.
              headless:
                description: If true, turns do not include the list of the Agent's Channels.
                type: boolean
                default: false
              approvers:
                description: The only people who may approve. If unset, only the owner may approve a tool
                  call, and the person who was asked may also answer the agent's own questions.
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
                        s\\v\\x85\\xa0\u1680\u2000-\u200A\L\P\u202F\u205F\u3000]*:[\\s\\v\\x85\\xa0\u1680\
                        \u2000-\u200A\L\P\u202F\u205F\u3000]*[^\\s\\v\\x85\\xa0\u1680\u2000-\u200A\L\P\
                        \u202F\u205F\u3000].*[\\s\\v\\x85\\xa0\u1680\u2000-\u200A\L\P\u202F\u205F\u3000\
                        ]*$"
                      type: string
                    maxItems: 1000
                    minItems: 1
                    type: array
                    description: Matches the senders with these addresses, such as telegram:4242.
                  contactSelector:
                    description: Matches Contacts by their labels. An empty selector matches every Contact.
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
                              description: How the label is tested. `In` and `NotIn` compare its value
                                with `values`.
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
                              description: The values for `In` and `NotIn`. The other operators take no
                                values.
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
                        s\\v\\x85\\xa0\u1680\u2000-\u200A\L\P\u202F\u205F\u3000]*:[\\s\\v\\x85\\xa0\u1680\
                        \u2000-\u200A\L\P\u202F\u205F\u3000]*[^\\s\\v\\x85\\xa0\u1680\u2000-\u200A\L\P\
                        \u202F\u205F\u3000].*[\\s\\v\\x85\\xa0\u1680\u2000-\u200A\L\P\u202F\u205F\u3000\
                        ]*$"
                      type: string
                    maxItems: 100
                    minItems: 1
                    type: array
                    description: 'Matches the people who, as their platform attests, are in one of these
                      groups: slack:team/ID, slack:usergroup/ID, discord:guild/ID, discord:role/ID or
                      teams:tenant/ID.'
                  self:
                    description: If true, matches the owner, which is any address that is paired with
                      the Channel.
                    type: boolean
                    default: false
                  anyone:
                    description: If true, matches every person. A bot is allowed only by a rule that names
                      it.
                    type: boolean
                    default: false
                type: object
                x-kubernetes-validations:
                - message: 'name someone: set contacts, addresses, contactSelector, groups, self or anyone'
                  rule: has(self.contacts) || has(self.addresses) || has(self.contactSelector) || has(self.groups)
                    || (has(self.self) && self.self) || (has(self.anyone) && self.anyone)
              ownTools:
                description: Glob patterns for Switchboard's tools that an API request may use without
                  naming a turn. Otherwise such a request gets only the tools that every sender who can
                  reach the Agent would get.
                items:
                  maxLength: 128
                  minLength: 1
                  type: string
                maxItems: 256
                type: array
                default: []
              serviceAccountName:
                maxLength: 253
                pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                type: string
                description: The name of a ServiceAccount in this namespace that may call the API as this
                  Agent.
            type: object
            x-kubernetes-validations:
            - message: 'set exactly one of a2a, model, http, echo; for echo, write echo: {}'
              rule: '[has(self.a2a), has(self.model), has(self.http), has(self.echo)].exists_one(it, it)'
            - message: only a model can be steered during its turn; set followUps to Merge
              rule: has(self.model) || !has(self.followUps) || self.followUps != 'Steer'
            description: Says how to reach the agent. Set exactly one of `a2a`, `model`, `http` and `echo`.
          status:
            description: Reports whether the Agent can be used.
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
