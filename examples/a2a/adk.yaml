# A Telegram bot that a Google ADK agent answers. Put the token in a copy that you do not commit.
apiVersion: v1
kind: Secret
metadata:
  name: adk-bot
stringData:
  token: "123456:replace-with-your-token"
---
apiVersion: switchboard.chat/v1alpha1
kind: Agent
metadata:
  name: adk
spec:
  a2a:
    # The Service in front of the app that ADK's to_a2a() returns.
    url: http://my-agent:8000
---
apiVersion: switchboard.chat/v1alpha1
kind: Channel
metadata:
  name: adk-telegram
spec:
  provider: telegram
  agentRef:
    name: adk
  secretRef:
    name: adk-bot
