// The console's sections. `open` is called once for a section and its query, and what it returns
// once for each page within them. That in turn returns the page's view.

import { accessPage } from "./access.js";
import { approvalsPage } from "./approvals.js";
import { agentPage, agentsPage } from "./agents.js";
import { addChannelPage } from "./channel-add.js";
import { channelPage } from "./channel.js";
import { channelsPage } from "./channels.js";
import { chatPage } from "./chat.js";
import { conversationsSection } from "./conversations.js";
import { deadLettersPage } from "./dead-letters.js";
import { schedulesPage } from "./schedules.js";
import { takeoverCount, takeoversPage } from "./takeovers.js";
import { waitingPage } from "./waiting.js";

const each = (page) => (workspace) => (signal, place) => page(workspace, signal, place);
const size = (source) => source.data?.items.length;

export const SECTIONS = {
  channels: {
    title: "Channels",
    icon: "channels",
    rights: ["list channels"],
    isOpenByName: true, // A role may be narrowed to one Channel.
    open: each((workspace, signal, place) => {
      const unnamed = place.query.has("add") ? addChannelPage : channelsPage;
      return (place.name ? channelPage : unnamed)(workspace, signal, place);
    }),
  },
  agents: {
    title: "Agents",
    icon: "agent",
    rights: ["list agents"],
    open: each((workspace, signal, place) => (place.name ? agentPage : agentsPage)(workspace, signal, place)),
  },
  chat: {
    title: "Chat",
    icon: "chat",
    rights: ["list messages"],
    count: (workspace) => [workspace.unread, "unread"],
    open: each(chatPage),
  },
  conversations: {
    title: "Conversations",
    icon: "conversations",
    rights: ["list conversations"],
    open: conversationsSection,
  },
  takeovers: {
    title: "Takeovers",
    icon: "person",
    rights: ["list takeovers"],
    count: (workspace) => [takeoverCount(workspace), "waiting"],
    open: each(takeoversPage),
  },
  waiting: {
    title: "Waiting",
    icon: "clock",
    rights: ["list prompts", "list watches"],
    count: (workspace) => [size(workspace.prompts), "open"],
    open: each(waitingPage),
  },
  approvals: {
    title: "Approvals",
    icon: "check",
    rights: ["list approvals"],
    open: each(approvalsPage),
  },
  access: {
    title: "Access",
    icon: "lock",
    rights: ["list accessrequests", "list accessgrants", "list accesspolicies"],
    count: (workspace) => [size(workspace.requests), "asking"],
    open: each(accessPage),
  },
  schedules: {
    title: "Schedules",
    icon: "calendar",
    rights: ["list schedules", "list reminders"],
    open: each(schedulesPage),
  },
  "dead-letters": {
    title: "Dead letters",
    icon: "letter",
    rights: ["list deliveries", "list failedturns"],
    count: (workspace) => [size(workspace.letters), "refused", "bad"],
    open: each(deadLettersPage),
  },
};

/** Any one of a section's rights opens it. */
export const offered = ({ may }) => Object.keys(SECTIONS).filter((id) => SECTIONS[id].rights.some(may));
