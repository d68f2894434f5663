# A Telegram bot that a Flowise chatflow answers. README.md has each step.
# Put both tokens in a copy that you do not commit.
apiVersion: v1
kind: Secret
metadata: {name: bot}
stringData:
  token: "123456:replace-with-your-token"
---
apiVersion: v1
kind: Secret
metadata: {name: flowise}
stringData:
  token: replace-with-your-key
---
apiVersion: switchboard.chat/v1alpha1
kind: Agent
metadata: {name: assistant}
spec:
  http:
    url: http://flowise:3000/api/v1/prediction/CHATFLOW-ID
    secretRef: {name: flowise}
    body:
      question: ${text}
      chatId: ${conversation}  # Flowise keeps one memory for each id.
      streaming: true
    # A stream has the reply in its "token" events. A flow that cannot stream has it in "text".
    replyPath: event == 'token' && data || text
---
apiVersion: switchboard.chat/v1alpha1
kind: Channel
metadata: {name: telegram}
spec:
  provider: telegram
  agentRef: {name: assistant}
  secretRef: {name: bot}
