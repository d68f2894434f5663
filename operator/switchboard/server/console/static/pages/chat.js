// The built-in chat that every Agent has.

import { h } from "../core/dom.js";
import { href } from "../core/router.js";
import { Source } from "../core/source.js";
import { BUILT_IN, DASHBOARD, DEFAULT_SPACE } from "../core/workspace.js";
import { action } from "../parts/actions.js";
import { composer } from "../parts/composer.js";
import { ask } from "../parts/dialog.js";
import { avatar, backLink, badge, heading } from "../parts/layout.js";
import { command, empty, loaded, notice } from "../parts/states.js";
import { Thread } from "../parts/thread.js";
import { transcript } from "../parts/transcript.js";
import { dotted, sentence } from "../parts/words.js";

const AGENTS_MS = 5000;

export function chatLink({ agent, space, session }) {
  return href("chat", agent, {
    space: space === DEFAULT_SPACE ? null : space,
    session: session === DASHBOARD ? null : session,
  });
}

export function chatPage(workspace, signal, { name, query }) {
  const { api, may } = workspace;
  const agents = new Source(signal, AGENTS_MS, () =>
    may("list agents") ? api.list("/agents") : { items: [] },
  );
  const space = query.get("space") || DEFAULT_SPACE;
  const chat = name && { agent: name, space, session: query.get("session") || DASHBOARD };
  const pane = chat ? chatPane(workspace, signal, chat, agents) : () => unchosen(workspace, agents);
  return () =>
    h(
      "div.split",
      { class: (chat || (agents.data && withChats(workspace, agents.data.items).length === 0)) && "chosen" },
      h(
        "nav.list",
        { "aria-label": "Chats" },
        h("h1", "Chat"),
        loaded(agents, ({ items }) => h("ul", withChats(workspace, items).map((it) => entries(workspace, it, chat)))),
      ),
      pane(),
    );
}

/** The Agents, and any other that has left an unread message, since its badge must lead somewhere. */
function withChats({ chats }, agents) {
  const names = new Set(chats.data?.items.filter((chat) => chat.unread).map((chat) => chat.agent));
  for (const { name } of agents) names.delete(name);
  return [...agents, ...[...names].map((name) => ({ name }))];
}

/** An Agent's usual chat, then those in other spaces and sessions. */
function entries(workspace, agent, open) {
  const usual = { agent: agent.name, space: DEFAULT_SPACE, session: DASHBOARD };
  const known = workspace.chats.data?.items.filter((it) => it.agent === agent.name) ?? [];
  const byLink = new Map([usual, ...known].map((chat) => [chatLink(chat), chat]));
  const entry = ([link, chat], at) =>
    h(
      "a.entry",
      { key: link, href: link, class: at > 0 && "minor", "aria-current": link === (open && chatLink(open)) },
      at === 0 && avatar(agent.name),
      at === 0
        ? h("div.grow", h("strong", agent.name), h("p.faint", describe(agent)))
        : h("div.grow", dotted(chat.space, chat.session)),
      badge(chat.unread, "unread"),
    );
  return h("li", { key: agent.name }, [...byLink].map(entry));
}

const describe = (agent) => dotted(agent.protocol && `${agent.protocol} agent`, agent.ready === false && "not ready");

function unchosen({ namespace }, agents) {
  const advice =
    agents.data?.items.length === 0
      ? empty(
          "chat",
          `No Agents in ${namespace}`,
          h("p", "Every Agent has a chat here, with or without a Channel. To add both:"),
          command(`add telegram bot -n ${namespace}`),
        )
      : empty("chat", "Choose an Agent", h("p", "You write to it as its owner, with all its tools."));
  return h("div.pane.centered", advice);
}

function chatPane(workspace, signal, chat, agents) {
  const { api } = workspace;
  const { agent, space, session } = chat;
  const may = workspace.mayOn(agent, signal);
  const thread = new Thread(workspace, signal, async () => {
    const { items } = await api.get("/conversations", { ...chat, channel: BUILT_IN, archived: false });
    return items[0] ?? null;
  });

  async function write(text, key, attachments) {
    const message = { text, space, session, attachments };
    const post = attachments.length ? api.upload : api.post;
    const stored = await post(`/agents/${agent}/chat`, message, { "Idempotency-Key": key });
    if (signal.aborted) return;
    workspace.reading = stored.conversation;
    thread.showLatest();
  }

  async function cancel(turnId) {
    await api.post(`/agents/${agent}/chat/${turnId}/cancel`);
    await thread.refresh();
  }

  /** The key makes the next turn's button another button, which a late click cannot press. */
  const cancelButton = (label, turnId, props) =>
    may("create messages") && action(thread, label, () => cancel(turnId), { key: turnId, ...props });
  const withdraw = ({ id, turn }) =>
    turn?.id === id &&
    turn.state === "Queued" &&
    id !== (thread.turn.data?.id ?? id) &&
    cancelButton("Withdraw", id, { class: "link" });

  const startAfresh = () =>
    ask({
      title: "Start a new chat?",
      body: () => h("p", `${agent} starts afresh. This chat is archived, under Conversations.`),
      verb: "Start afresh",
      tone: null,
      async confirm() {
        if (thread.conversation) await api.post(`/conversations/${thread.conversation.id}/archive`);
        await thread.refresh();
      },
    });

  const welcome = empty(
    "chat",
    "No messages yet",
    h("p", `Say hello to ${agent}. What it sends with `, h("code", "chat_send"), " waits here too."),
  );

  return () => {
    const known = agents.data?.items.find((it) => it.name === agent);
    const isMissing = agents.isLive && may("list agents") && !known;
    const isAtWork = thread.turn.isLive && thread.turn.data.state !== "Idle";
    return h(
      "section.pane",
      { "aria-label": `Chat with ${agent}` },
      backLink(href("chat"), "Chats"),
      heading(
        agent,
        dotted(`Space ${space}`, session !== DASHBOARD && session),
        isAtWork && cancelButton("Stop", thread.turn.data.id),
        thread.conversation &&
          may("update conversations") &&
          h("button", { onclick: startAfresh }, "New chat"),
      ),
      isMissing && notice("warn", `There is no Agent ${agent} in this namespace.`),
      known?.ready === false && notice("warn", "Not ready. ", sentence(known.message)),
      transcript(workspace, thread, welcome, withdraw),
      may("create messages")
        ? composer(workspace.namespace + chatLink(chat), `Message ${agent}`, write, { takesFiles: true })
        : h("p.composer.column.faint", "Your role can read this chat, but not write in it."),
    );
  };
}
