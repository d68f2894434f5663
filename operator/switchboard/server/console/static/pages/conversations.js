// Every conversation of the namespace, by space, and the search through names and messages.

import { h } from "../core/dom.js";
import { go, href } from "../core/router.js";
import { redraw } from "../core/screen.js";
import { Listing, Source } from "../core/source.js";
import { submitting } from "../parts/actions.js";
import { badge } from "../parts/layout.js";
import { renderer } from "../parts/markdown.js";
import { conversationName, origin } from "../parts/names.js";
import { nameOf } from "../parts/people.js";
import { empty, listed } from "../parts/states.js";
import { dotted, relative } from "../parts/words.js";
import { conversationPane } from "./conversation.js";

const POLL_MS = 3000;
const SLOW_POLL_MS = 30_000;
const TYPING_MS = 250;
const MAX_QUERY_LENGTH = 200;

/** What each workspace searches for. It stays out of the URL, and so out of the browser's history. */
const searches = new WeakMap();

/** The list outlives the choice of a conversation, and so keeps its pages and its scrolling. */
export function conversationsSection(workspace, signal, { query }) {
  const filter = { space: query.get("space")?.trim().toLowerCase() || null, archived: query.get("archived") };
  const list = new ConversationList(workspace, signal, filter);
  return (pageSignal, { name }) => {
    // `ID.MESSAGE` leads to one message of a conversation.
    const [id, found] = name?.split(".") ?? [];
    const pane = id && conversationPane(workspace, pageSignal, { id, found: Number(found) || null }, list);
    return () =>
      h(
        "div.split",
        { class: id && "chosen" },
        h("nav.list", { "aria-label": "Conversations" }, h("h1", "Conversations"), list.view(name)),
        pane ? pane() : h("div.pane.centered", unchosen),
      );
  };
}

const unchosen = empty(
  "conversations",
  "Choose a conversation",
  h("p", "Its messages appear as they come, each reply with its delivery state."),
);

class ConversationList {
  #workspace;
  #signal;
  #filter;
  #channels;
  #results;
  #timer;

  constructor(workspace, signal, filter) {
    const { api, may } = workspace;
    this.#workspace = workspace;
    this.#signal = signal;
    this.#filter = filter;
    this.back = href("conversations", null, filter);
    this.#channels = new Source(signal, SLOW_POLL_MS, () => (may("list channels") ? api.list("/channels") : { items: [] }));
    this.#load();
    workspace.onMessage(signal, () => this.#results.q || this.refresh());
  }

  refresh = () => this.#results.conversations.refresh();

  get #typed() {
    return searches.get(this.#workspace) ?? "";
  }

  /** Replaces the results. A search covers archived conversations too. */
  #load() {
    const { api, may } = this.#workspace;
    const { space, archived } = this.#filter;
    const q = this.#typed.replace(/[\s\p{Cc}]+/gu, " ").trim();
    clearTimeout(this.#timer);
    if (q === this.#results?.q || this.#signal.aborted) return;
    this.#results?.lifetime.abort();
    const lifetime = new AbortController();
    const signal = AbortSignal.any([this.#signal, lifetime.signal]);
    const render = renderer(this.#workspace);
    const wanted = q ? { space, q } : { space, archived: archived === "true" };
    const conversations = new Listing(signal, q ? SLOW_POLL_MS : POLL_MS, async (most) => {
      const page = await api.list("/conversations", wanted, most);
      const items = page.items.map((it) => ({ ...it, text: it.lastMessage?.excerpt ?? "" }));
      return { ...page, items: await render(items, (it) => it.lastMessage?.dir === "out") };
    });
    const findsText = q && may("list messages");
    const messages = findsText && new Listing(signal, SLOW_POLL_MS, (most) => api.list("/messages", wanted, most));
    this.#results = { q, lifetime, conversations, messages };
    redraw();
  }

  view(open) {
    const { q, conversations, messages } = this.#results;
    const link = (name, isOpen) => ({ href: href("conversations", name, this.#filter), "aria-current": isOpen });
    const entries = (items) => h("ul", items.map((it) => entry(it, link(it.id, open?.startsWith(it.id)))));
    if (!q) return [this.#filters(), listed(conversations, none(this.#filter), (items) => bySpace(items, entries))];
    const place = (it) => `${it.conversation}.${it.id}`;
    const matches = (items) => h("ul", items.map((it) => match(it, link(place(it), place(it) === open))));
    return [
      this.#filters(),
      group("People and groups", listed(conversations, h("p.group", "No name or address matches."), entries)),
      messages && group("Messages found", listed(messages, h("p.group", "No message matches."), matches)),
    ];
  }

  #filters() {
    const { space, archived } = this.#filter;
    const apply = (change) => go(href("conversations", null, { ...this.#filter, ...change }));
    const oninput = ({ target }) => {
      searches.set(this.#workspace, target.value);
      clearTimeout(this.#timer);
      this.#timer = setTimeout(() => this.#load(), TYPING_MS);
    };
    const known = [this.#channels, this.#results.conversations].flatMap((it) => it.data?.items ?? []);
    const spaces = [...new Set([space, ...known.map((it) => it.space)])].filter(Boolean).sort();
    const label = this.#workspace.may("list messages") ? "Search names and messages" : "Search names";
    const box = { type: "search", "aria-label": label, placeholder: label, maxlength: MAX_QUERY_LENGTH, dir: "auto" };
    return h(
      "form.filters",
      { role: "search", onsubmit: submitting(() => this.#load()) },
      h("input", { ...box, autocapitalize: "none", autocomplete: "off", value: this.#typed, oninput }),
      h(
        "select.grow",
        { "aria-label": "Space", value: space ?? "", onchange: ({ target }) => apply({ space: target.value }) },
        h("option", { value: "", label: "All spaces" }),
        spaces.map((name) => h("option", { key: name }, name)),
      ),
      !this.#results.q &&
        h(
          "label.check",
          h("input", {
            type: "checkbox",
            checked: archived === "true",
            onchange: ({ target }) => apply({ archived: target.checked || null }),
          }),
          "Archived",
        ),
    );
  }
}

function none({ space, archived }) {
  return space || archived
    ? empty("conversations", "Nothing matches", h("p", "Choose another space, or clear the filters."))
    : empty("conversations", "No conversations yet", h("p", "Write to a paired Channel, or use Chat."));
}

const group = (title, content) => h("section", { key: title, "aria-label": title }, h("h2.group", title), content);

function bySpace(conversations, entries) {
  const spaces = [...new Set(conversations.map((it) => it.space))].sort();
  return spaces.map((space) => group(`Space ${space}`, entries(conversations.filter((it) => it.space === space))));
}

function row(conversation, link, ...content) {
  const title = h("strong.line", h("bdi", conversationName(conversation)));
  const lines = h("div.grow", title, content);
  return h("li", { key: conversation.id }, h("a.entry", link, lines, badge(conversation.unread, "unread")));
}

function entry(it, link) {
  const last = it.lastMessage;
  const isShared = it.title || it.participants.length > 1;
  const author = isShared && last?.sender && [h("bdi", nameOf(last.sender)), ": "];
  return row(
    it,
    link,
    last && h("p.preview.line", author, h("bdi", textOf(it.body))),
    h("p.faint.line", dotted(origin(it), it.agent, it.archivedAt && "archived", relative(last?.ts ?? it.activeAt))),
  );
}

function match(it, link) {
  // A cut reply cannot be parsed, so it only loses the marks that are seldom anything but Markdown.
  const plain = (text) => (it.dir === "out" ? text.replace(/\*\*|`+|^#+ /gm, "") : text);
  const { before, match, after } = it.excerpt;
  const author = it.sender ? h("bdi", nameOf(it.sender)) : "Reply";
  return row(
    it,
    link,
    h("p.preview.excerpt", { dir: "auto" }, plain(before), match && h("mark", match), plain(after)),
    h("p.faint.line", dotted(author, origin(it), it.archived && "archived", relative(it.ts))),
  );
}

/** The words of rendered Markdown, on one line. */
function textOf(node) {
  if (!node || typeof node === "string") return node || "";
  if (Array.isArray(node)) return node.map(textOf).join("");
  return textOf(node.children) + (["a", "code", "em", "s", "strong"].includes(node.tag) ? "" : " ");
}
