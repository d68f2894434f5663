// Every conversation of the namespace, by space.

import { h } from "../core/dom.js";
import { go, href } from "../core/router.js";
import { Listing } from "../core/source.js";
import { BUILT_IN } from "../core/workspace.js";
import { submitting } from "../parts/actions.js";
import { ask } from "../parts/dialog.js";
import { backLink, badge, heading, pill } from "../parts/layout.js";
import { empty, listed } from "../parts/states.js";
import { Thread } from "../parts/thread.js";
import { transcript } from "../parts/transcript.js";
import { dotted, relative } from "../parts/words.js";
import { chatLink } from "./chat.js";

const POLL_MS = 3000;

const title = (conversation) => conversation.session ?? "A turn of the Agent's own";
const origin = ({ channel }) => (channel === BUILT_IN ? "Built-in chat" : channel);

/** The list outlives the choice of a conversation, and so keeps its pages and its scrolling. */
export function conversationsSection(workspace, signal, { query }) {
  const filter = { space: query.get("space"), archived: query.get("archived") };
  const wanted = { space: filter.space, archived: filter.archived === "true" };
  const listing = new Listing(signal, POLL_MS, (most) =>
    workspace.api.list("/conversations", wanted, most),
  );
  workspace.onMessage(signal, () => listing.refresh());
  let typed = filter.space ?? "";

  const apply = (change) =>
    go(href("conversations", null, { ...filter, space: typed.trim().toLowerCase(), ...change }));
  const filters = () =>
    h(
      "form.filters",
      { role: "search", onsubmit: submitting(() => apply()) },
      h("input.grow", {
        type: "search",
        "aria-label": "Space",
        placeholder: "All spaces",
        autocapitalize: "none",
        value: typed,
        oninput: (event) => (typed = event.target.value) || apply(),
      }),
      h(
        "label.check",
        h("input", {
          type: "checkbox",
          checked: wanted.archived,
          onchange: () => apply({ archived: wanted.archived ? null : true }),
        }),
        "Archived",
      ),
    );

  return (pageSignal, { name }) => {
    const pane = name && conversationPane(workspace, pageSignal, name, listing, filter);
    return () =>
      h(
        "div.split",
        { class: name && "chosen" },
        h(
          "nav.list",
          { "aria-label": "Conversations" },
          h("h1", "Conversations"),
          filters(),
          listed(listing, none(filter), (items) => bySpace(items, name, filter)),
        ),
        pane ? pane() : h("div.pane.centered", unchosen),
      );
  };
}

const unchosen = empty(
  "conversations",
  "Choose a conversation",
  h("p", "Its messages appear as they come, each reply with its delivery state."),
);

function none({ space, archived }) {
  return space || archived
    ? empty("conversations", "Nothing matches", h("p", "Give a space's whole name, or clear the filters."))
    : empty("conversations", "No conversations yet", h("p", "Write to a paired Channel, or use Chat."));
}

function bySpace(conversations, openId, filter) {
  const entry = (it) =>
    h(
      "li",
      { key: it.id },
      h(
        "a.entry",
        { href: href("conversations", it.id, filter), "aria-current": it.id === openId },
        h("div.grow", h("strong", title(it)), h("p.faint", dotted(origin(it), it.agent, relative(it.activeAt)))),
        badge(it.unread, "unread"),
      ),
    );
  const spaces = [...new Set(conversations.map((it) => it.space))].sort();
  return spaces.map((space) =>
    h(
      "section",
      { key: space, "aria-label": `Space ${space}` },
      h("h2.group", "Space ", h("strong", space)),
      h("ul", conversations.filter((it) => it.space === space).map(entry)),
    ),
  );
}

function conversationPane(workspace, signal, id, listing, filter) {
  const { api, may } = workspace;
  const thread = new Thread(workspace, signal, () => api.get(`/conversations/${id}`));
  const archive = () =>
    ask({
      title: "Archive this conversation?",
      body: () => h("p", "It is kept, but the Agent no longer sees it. Open prompts are cancelled."),
      verb: "Archive",
      tone: null,
      async confirm() {
        await api.post(`/conversations/${id}/archive`);
        await Promise.all([thread.refresh(), listing.refresh()]);
      },
    });
  const tools = (it) => [
    it.channel === BUILT_IN && it.session && h("a.button", { href: chatLink(it) }, "Open in Chat"),
    may("update conversations") && h("button", { onclick: archive }, "Archive"),
  ];
  const head = (it) =>
    heading(
      title(it),
      dotted(origin(it), it.agent, `space ${it.space}`),
      it.archivedAt ? pill("", "Archived") : tools(it),
    );
  const blank = empty("chat", "No messages", h("p", "They have been erased, or have aged out."));
  return () =>
    h(
      "section.pane",
      { key: id, "aria-label": "Conversation" },
      backLink(href("conversations", null, filter), "Conversations"),
      thread.conversation && head(thread.conversation),
      transcript(workspace, thread, blank),
    );
}
