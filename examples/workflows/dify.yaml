# A Telegram bot that a Dify chatbot, chatflow or agent answers. README.md has each step.
# Put both tokens in a copy that you do not commit.
apiVersion: v1
kind: Secret
metadata: {name: bot}
stringData:
  token: "123456:replace-with-your-token"
---
apiVersion: v1
kind: Secret
metadata: {name: dify}
stringData:
  token: app-replace-with-your-key
---
apiVersion: switchboard.chat/v1alpha1
kind: Agent
metadata: {name: assistant}
spec:
  http:
    url: https://api.dify.ai/v1/chat-messages
    secretRef: {name: dify}
    body:
      query: ${text}
      user: ${sender.address}
      inputs: {}  # The app's own variables, if it has any.
      conversation_id: ${state}
      response_mode: streaming
    replyPath: answer
    # Dify names each conversation itself, and remembers it only if it gets that id back.
    statePath: conversation_id
---
apiVersion: switchboard.chat/v1alpha1
kind: Channel
metadata: {name: telegram}
spec:
  provider: telegram
  agentRef: {name: assistant}
  secretRef: {name: bot}
