apiVersion: v1
kind: Secret
metadata: {name: anthropic}
stringData:
  token: replace-with-your-anthropic-key
---
apiVersion: switchboard.chat/v1alpha1
kind: Agent
metadata: {name: assistant}
spec:
  model:
    name: anthropic:claude-sonnet-5-5
    secretRef: {name: anthropic}
    settings: {maxTokens: 8000, reasoningEffort: low}
    instructions: You are a personal assistant. Be brief.
