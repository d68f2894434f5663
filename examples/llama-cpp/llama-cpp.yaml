# A Telegram assistant whose language model and speech recognition run on your own machine.
# README.md has each step. Put both tokens in a copy that you do not commit.
apiVersion: v1
kind: Secret
metadata: {name: bot}
stringData:
  token: "123456:replace-with-your-token"
---
apiVersion: v1
kind: Secret
metadata: {name: llama-cpp}
stringData:
  token: replace-with-your-key  # The value of llama-server's --api-key.
---
apiVersion: switchboard.chat/v1alpha1
kind: Agent
metadata: {name: assistant}
spec:
  model:
    # A server that has loaded one model answers with that model, whatever the name.
    name: openai:local
    baseUrl: http://127.0.0.1:8090/v1
    secretRef: {name: llama-cpp}
    instructions: You are a personal assistant. Be brief.
  # Remove this if you do not run whisper-server.
  transcription:
    baseUrl: http://127.0.0.1:8091/v1
    model: whisper
---
apiVersion: switchboard.chat/v1alpha1
kind: Channel
metadata: {name: telegram}
spec:
  provider: telegram
  agentRef: {name: assistant}
  secretRef: {name: bot}
