# A Telegram bot that a kagent agent answers. Put the token in a copy that you do not commit.
apiVersion: v1
kind: Secret
metadata:
  name: kagent-bot
stringData:
  token: "123456:replace-with-your-token"
---
apiVersion: switchboard.chat/v1alpha1
kind: Agent
metadata:
  name: kagent
spec:
  a2a:
    # The path ends in the namespace and the name of the kagent agent.
    url: http://kagent-controller:8083/api/a2a/kagent/k8s-agent/
---
apiVersion: switchboard.chat/v1alpha1
kind: Channel
metadata:
  name: kagent-telegram
spec:
  provider: telegram
  agentRef:
    name: kagent
  secretRef:
    name: kagent-bot
