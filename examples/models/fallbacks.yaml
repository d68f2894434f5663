apiVersion: v1
kind: Secret
metadata: {name: anthropic}
stringData:
  token: replace-with-your-anthropic-key
---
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
    name: anthropic:claude-sonnet-5-5
    secretRef: {name: anthropic}
    fallbacks:
      - name: openai:gpt-5.6
        secretRef: {name: openai}
      - name: openai:qwen3
        baseUrl: http://ollama:11434/v1
        contextTokens: 8192
    instructions: You are a personal assistant. Be brief.
