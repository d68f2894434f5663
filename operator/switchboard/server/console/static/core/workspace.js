// What every page of one namespace shares: the caller's rights, the counts, and the event stream.

import { Api } from "./api.js";
import { Source } from "./source.js";
import { followMessages } from "./stream.js";

export const BUILT_IN = "chat";
export const DASHBOARD = "dashboard";
export const DEFAULT_SPACE = "default";

const RIGHTS_MS = 60_000;
const COUNTS_MS = 5000;
const MAX_COUNTED = 100;
const NOTHING = { items: [], hasMore: false };

export class Workspace extends EventTarget {
  #following = null;

  /** The conversation that is open on the page, if any. */
  reading = null;

  constructor(namespace, signal) {
    super();
    this.namespace = namespace;
    this.signal = signal;
    this.api = new Api(namespace);
    this.rights = new Source(signal, RIGHTS_MS, () => this.#loadRights());
    this.chats = this.#counted("list conversations", () => this.#loadChats());
    this.prompts = this.#counted("list prompts", () => this.api.list("/prompts", {}, MAX_COUNTED));
    this.requests = this.#counted("list accessrequests", () => this.api.list("/accessrequests", {}, MAX_COUNTED));
    this.letters = this.#counted("list deliveries", () =>
      this.api.list("/deadletters", {}, MAX_COUNTED),
    );
    this.onMessage(signal, (message) => {
      if (message.channel === BUILT_IN) this.chats.refresh();
      this.prompts.refresh();
    });
  }

  may = (right) => this.rights.data?.has(right) ?? false;

  /** Like `may`, with the rights that are narrowed to one Agent or Channel. */
  mayOn(name, signal) {
    const named = new Source(signal, RIGHTS_MS, () => this.api.rights(name));
    return (right) => this.may(right) || (named.data?.has(right) ?? false);
  }

  onMessage(signal, listener) {
    this.addEventListener("message", (event) => listener(event.detail), { signal });
  }

  get unread() {
    const chats = this.chats.data?.items.filter((chat) => isForConsole(chat.session)) ?? [];
    return chats.reduce((sum, chat) => sum + chat.unread, 0);
  }

  async #loadRights() {
    const rights = await this.api.rights();
    if (rights.has("watch messages")) {
      this.#following ??= followMessages(this.api, this.signal, (detail) =>
        this.dispatchEvent(new CustomEvent("message", { detail })),
      );
    }
    return rights;
  }

  #counted(right, load) {
    const known = this.rights.refresh();
    return new Source(this.signal, COUNTS_MS, async () => {
      await known;
      return this.may(right) ? load() : NOTHING;
    });
  }

  /** Dashboards and unread chats are asked for apart, since others could crowd them out of the latest. */
  async #loadChats() {
    const query = { channel: BUILT_IN, archived: false, hasSession: true };
    const lists = await Promise.all([
      this.api.list("/conversations", { ...query, session: DASHBOARD }),
      this.api.list("/conversations", { ...query, unread: true }),
      this.api.list("/conversations", query, MAX_COUNTED),
    ]);
    const byId = new Map(lists.flatMap(({ items }) => items).map((chat) => [chat.id, chat]));
    return { items: [...byId.values()] };
  }
}

/** What is said in a terminal has been read there. */
export const isForConsole = (session) => Boolean(session) && !session.startsWith("cli:");
