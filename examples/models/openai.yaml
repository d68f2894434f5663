apiVersion: v1
kind: Secret
metadata: {name: openai}
stringData:
  token: replace-with-your-openai-key
---
apiVersion: switchboard.chat/v1alpha1
kind: Agent
metadata: {name: assistant}
spec:
  model:
    name: openai:gpt-5.6
    secretRef: {name: openai}
    instructions: You are a personal assistant. Be brief.
