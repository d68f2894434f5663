// One conversation, beside the list of conversations.

import { h } from "../core/dom.js";
import { BUILT_IN } from "../core/workspace.js";
import { ask } from "../parts/dialog.js";
import { backLink, heading, pill } from "../parts/layout.js";
import { conversationName, origin } from "../parts/names.js";
import { empty } from "../parts/states.js";
import { takeoverControls } from "../parts/takeover.js";
import { Thread } from "../parts/thread.js";
import { transcript } from "../parts/transcript.js";
import { dotted } from "../parts/words.js";
import { chatLink } from "./chat.js";

const blank = empty("chat", "No messages", h("p", "They have been erased, or have aged out."));

/** It begins at the message `found`, if any. `list` has the way `back`, and can be refreshed. */
export function conversationPane(workspace, signal, { id, found }, list) {
  const { api, may } = workspace;
  const thread = new Thread(workspace, signal, () => api.get(`/conversations/${id}`), found);
  const takeover = takeoverControls(workspace, thread);
  const archive = () =>
    ask({
      title: "Archive this conversation?",
      body: () => [
        h("p", h("strong", h("bdi", conversationName(thread.conversation)))),
        h("p", "It is kept, but the Agent no longer sees it. Open prompts are cancelled."),
      ],
      verb: "Archive",
      tone: null,
      async confirm() {
        await api.post(`/conversations/${id}/archive`);
        await Promise.all([thread.refresh(), list.refresh()]);
      },
    });
  const tools = (it) => [
    it.channel === BUILT_IN && it.session && h("a.button", { href: chatLink(it) }, "Open in Chat"),
    may("update conversations") && h("button", { onclick: archive }, "Archive"),
  ];
  const head = (it) =>
    heading(
      h("bdi", conversationName(it)),
      dotted(it.session !== conversationName(it) && it.session, origin(it), it.agent, `space ${it.space}`),
      it.archivedAt ? pill("", "Archived") : tools(it),
    );
  return () =>
    h(
      "section.pane",
      { key: id, "aria-label": "Conversation" },
      backLink(list.back, "Conversations"),
      thread.conversation && head(thread.conversation),
      transcript(workspace, thread, blank),
      takeover(),
    );
}
