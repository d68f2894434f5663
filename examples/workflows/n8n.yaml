# A Telegram bot that an n8n workflow answers. README.md has each step.
# Put both tokens in a copy that you do not commit.
apiVersion: v1
kind: Secret
metadata: {name: bot}
stringData:
  token: "123456:replace-with-your-token"
---
apiVersion: v1
kind: Secret
metadata: {name: n8n}
stringData:
  token: replace-with-your-key
---
apiVersion: switchboard.chat/v1alpha1
kind: Agent
metadata: {name: assistant}
spec:
  http:
    url: http://n8n:5678/webhook/assistant
    headers:
      - name: X-Api-Key  # The name in the Webhook node's Header Auth credential.
        secretKeyRef: {name: n8n, key: token}
    body:
      chatInput: ${text}
      sessionId: ${conversation}
      sender: ${sender.address}
    # The last node's first item, whether n8n sends it alone or in a list.
    replyPath: output || [0].output
---
apiVersion: switchboard.chat/v1alpha1
kind: Channel
metadata: {name: telegram}
spec:
  provider: telegram
  agentRef: {name: assistant}
  secretRef: {name: bot}
