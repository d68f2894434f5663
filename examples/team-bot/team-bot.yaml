# A Slack bot that a team may talk to, and whose deployments only the leads may approve.
# docs/guides/team-bot.md has each step. Put both tokens in a copy that you do not commit.
apiVersion: v1
kind: Secret
metadata:
  name: slack-app
stringData:
  botToken: xoxb-replace-with-your-bot-token
  appToken: xapp-replace-with-your-app-level-token
---
apiVersion: switchboard.chat/v1alpha1
kind: Agent
metadata:
  name: team-bot
spec:
  model:
    name: openai:qwen3
    baseUrl: http://localhost:11434/v1
    instructions: You help the platform team with its deployments. Be brief.
    mcpServers:
      - name: deployer  # This is ../assistant/deployer.py.
        url: http://localhost:8000/mcp
        requireApproval: ["deploy_*"]
  approvers:
    self: true  # The owner.
    contactSelector:
      matchLabels: {role: lead}
---
apiVersion: switchboard.chat/v1alpha1
kind: Channel
metadata:
  name: slack
spec:
  provider: slack
  agentRef:
    name: team-bot
  secretRef:
    name: slack-app
  retentionDays: 90
---
apiVersion: switchboard.chat/v1alpha1
kind: Contact
metadata:
  name: alice
  labels: {role: lead}
spec:
  displayName: Alice
  addresses: ["slack:U0000ALICE"]
---
apiVersion: switchboard.chat/v1alpha1
kind: AccessPolicy
metadata:
  name: platform-team
spec:
  rules:
    - effect: Allow
      actions: [receive_message]
      from:
        groups: ["slack:team/T0WORKSPACE"]  # Or a user group, as in slack:usergroup/S012AB3CD.
      channels: [slack]
