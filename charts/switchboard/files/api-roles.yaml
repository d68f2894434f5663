# Each role's verbs on each of the API's resources.

# Tends deliveries, failed turns and policies, and reads nothing that was said.
api-support:
  channels: [get, list]
  agents: [list]
  statistics: [get]
  reminders: [list]
  accesspolicies: [list]
  deliveries: [get, list, update]
  failedturns: [list, update]
  decisions: [get]

# Reads everything that was said, verification codes included.
api-reader:
  channels: [get, list]
  agents: [list]
  statistics: [get]
  schedules: [list]
  reminders: [list]
  accesspolicies: [list]
  accessrequests: [list]
  accessgrants: [list]
  conversations: [get, list]
  messages: [list, watch]
  takeovers: [list]
  prompts: [list]
  approvals: [list]
  deliveries: [get, list]
  failedturns: [list]

# Reads conversations, and answers in them in place of their agents.
api-staff:
  channels: [get, list]
  agents: [list]
  conversations: [get, list, patch]
  messages: [list, watch]
  takeovers: [list, create, update, delete]

# Also speaks as self, answers prompts, acts as any Agent, pairs, erases, and edits Channels. The last
# holds with kubectl too, and so reaches the namespace's Secrets.
api-owner:
  channels: [get, list, patch, delete]
  agents: [list]
  statistics: [get]
  schedules: [list]
  reminders: [list, delete]
  accesspolicies: [list]
  pairings: [get, create, delete]
  accessrequests: [list, update, delete]
  accessgrants: [list, delete]
  conversations: [get, list, patch, update]
  messages: [list, watch, create]
  prompts: [list, update]
  takeovers: [list, create, update, delete]
  approvals: [list]
  deliveries: [get, list, update]
  failedturns: [list, update]
  decisions: [get]
  turns: [create, update]
  tools: [list, create]
  watches: [get, list, delete]
  addresses: [get, delete]
