# Where Switchboard's resources name others, so that a prefix, a suffix or a hash reaches there too.
nameReference:
  - kind: Secret
    fieldSpecs:
      - {group: switchboard.chat, kind: Channel, path: spec/secretRef/name}
      - {group: switchboard.chat, kind: Agent, path: spec/a2a/secretRef/name}
      - {group: switchboard.chat, kind: Agent, path: spec/a2a/headers/secretKeyRef/name}
      - {group: switchboard.chat, kind: Agent, path: spec/http/secretRef/name}
      - {group: switchboard.chat, kind: Agent, path: spec/http/headers/secretKeyRef/name}
      - {group: switchboard.chat, kind: Agent, path: spec/model/secretRef/name}
      - {group: switchboard.chat, kind: Agent, path: spec/model/headers/secretKeyRef/name}
      - {group: switchboard.chat, kind: Agent, path: spec/model/fallbacks/secretRef/name}
      - {group: switchboard.chat, kind: Agent, path: spec/model/fallbacks/headers/secretKeyRef/name}
      - {group: switchboard.chat, kind: Agent, path: spec/model/mcpServers/secretRef/name}
      - {group: switchboard.chat, kind: Agent, path: spec/model/mcpServers/headers/secretKeyRef/name}
      - {group: switchboard.chat, kind: Agent, path: spec/transcription/secretRef/name}
      - {group: switchboard.chat, kind: Agent, path: spec/transcription/headers/secretKeyRef/name}
  - kind: ServiceAccount
    fieldSpecs:
      - {group: switchboard.chat, kind: Agent, path: spec/serviceAccountName}
  - group: switchboard.chat
    kind: Agent
    fieldSpecs:
      - {group: switchboard.chat, kind: Channel, path: spec/agentRef/name}
      - {group: switchboard.chat, kind: Channel, path: spec/routes/agentRef/name}
      - {group: switchboard.chat, kind: AccessPolicy, path: spec/rules/agents}
      - {group: switchboard.chat, kind: Schedule, path: spec/agentRef/name}
  - group: switchboard.chat
    kind: Channel
    fieldSpecs:
      - {group: switchboard.chat, kind: AccessPolicy, path: spec/rules/channels}
      - {group: switchboard.chat, kind: Schedule, path: spec/channelRef/name}
  - group: switchboard.chat
    kind: Contact
    fieldSpecs:
      - {group: switchboard.chat, kind: AccessPolicy, path: spec/rules/from/contacts}
      - {group: switchboard.chat, kind: Agent, path: spec/approvers/contacts}
      - {group: switchboard.chat, kind: Channel, path: spec/routes/match/from/contacts}
