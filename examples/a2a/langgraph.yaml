# A Telegram bot that a graph on LangGraph Server answers. Put the token in a copy that you do not commit.
apiVersion: v1
kind: Secret
metadata:
  name: langgraph-bot
stringData:
  token: "123456:replace-with-your-token"
---
apiVersion: switchboard.chat/v1alpha1
kind: Agent
metadata:
  name: langgraph
spec:
  a2a:
    # The path ends in an assistant's id. This is the id of a graph that is named "agent".
    url: http://my-graph:8000/a2a/fe096781-5601-53d2-b2f6-0d3403f7e9ca
---
apiVersion: switchboard.chat/v1alpha1
kind: Channel
metadata:
  name: langgraph-telegram
spec:
  provider: telegram
  agentRef:
    name: langgraph
  secretRef:
    name: langgraph-bot
