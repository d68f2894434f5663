apiVersion: v1
kind: Secret
metadata: {name: openrouter}
stringData:
  token: replace-with-your-openrouter-key
---
apiVersion: switchboard.chat/v1alpha1
kind: Agent
metadata: {name: assistant}
spec:
  model:
    name: openai:anthropic/claude-sonnet-5.5
    baseUrl: https://openrouter.ai/api/v1
    secretRef: {name: openrouter}
    headers:
      - {name: X-Title, value: Switchboard}
    settings:
      extraBody:
        provider: {data_collection: deny}
    instructions: You are a personal assistant. Be brief.
