// Moves a conversation's read mark, and never past a message that has not been on the screen.

import { h } from "../core/dom.js";
import { redraw } from "../core/screen.js";
import { BUILT_IN } from "../core/workspace.js";
import { action, perform } from "./actions.js";
import { dismiss } from "./toasts.js";
import { count } from "./words.js";

const RETRY_MS = 3000;

export const messageElement = (id) => document.querySelector(`[data-message="${id}"]`);

export class ReadMark {
  #workspace;
  #signal;
  #thread;
  #seen = new Set();
  #markedUpTo = 0;
  #retryAt = 0;

  /** The message that was the first unread one when the conversation was opened. */
  firstNew;

  constructor(workspace, signal, thread) {
    this.#workspace = workspace;
    this.#signal = signal;
    this.#thread = thread;
    signal.addEventListener("abort", () => (workspace.reading = null));
  }

  /** Notes which messages are on the screen now. */
  update() {
    const { conversation } = this.#thread;
    if (!conversation) this.firstNew = null; // One that begins on the screen has no older part.
    if (!conversation || this.#signal.aborted || document.hidden) return;
    if (this.#workspace.reading !== conversation.id) dismiss(conversation.id);
    this.#workspace.reading = conversation.id;
    if (!this.#workspace.may("patch conversations")) return;
    if (this.firstNew === undefined) this.#beginAtFirstUnread();

    const unread = this.#loadedUnread();
    const appeared = unread.filter((id) => !this.#seen.has(id) && isOnScreen(messageElement(id)));
    for (const id of appeared) this.#seen.add(id);
    if (appeared.length) redraw();

    const gap = unread.findIndex((id) => !this.#seen.has(id));
    const upTo = unread[0] === conversation.firstUnread && unread[(gap < 0 ? unread.length : gap) - 1];
    if (upTo > this.#markedUpTo && Date.now() >= this.#retryAt) {
      // An outage has a banner of its own, and the mark is moved once it is over.
      perform(this, () => this.#mark(upTo), () => (this.#retryAt = Date.now() + RETRY_MS));
    }
  }

  /** The buttons that lead to what has not been seen, if there is any. */
  view() {
    const { conversation, transcript } = this.#thread;
    if (this.firstNew === undefined || !conversation?.unread) return null;
    const unread = this.#loadedUnread();
    const unseen = unread.filter((id) => !this.#seen.has(id));
    const number = Math.max(conversation.unread - unread.length, 0) + unseen.length;
    const next = unread[0] === conversation.firstUnread ? unseen[0] : conversation.firstUnread;
    const show = () =>
      messageElement(next)
        ? messageElement(next).scrollIntoView({ block: "start" })
        : this.#thread.showAround(next ?? transcript.data.items[0].id);
    const markAll = () => this.#mark(Math.max(conversation.lastMessage?.id ?? 0, ...unread));
    return (
      number > 0 && [
        h("button.filled", { onclick: show }, count(number, "unread message")),
        action(this.#seen, "Mark as read", markAll),
      ]
    );
  }

  #beginAtFirstUnread() {
    this.firstNew = this.#thread.conversation.firstUnread;
    if (!this.#thread.found) messageElement(this.firstNew)?.scrollIntoView({ block: "start" });
    redraw();
  }

  /** In the order of their ids, since the mark is an id. */
  #loadedUnread() {
    const { conversation, items } = this.#thread.transcript.data;
    const counts = (it) => it.hasText && (it.dir === "out" || conversation.channel !== BUILT_IN);
    const ids = items.filter(counts).map((it) => it.id);
    return ids.filter((id) => id >= (conversation.firstUnread ?? Infinity)).sort((a, b) => a - b);
  }

  async #mark(upTo) {
    await this.#workspace.api.post(`/conversations/${this.#thread.conversation.id}/read`, { upTo });
    this.#markedUpTo = upTo;
    this.#workspace.chats.refresh();
    await this.#thread.transcript.refresh();
  }
}

function isOnScreen(element) {
  if (!element) return false;
  const [box, frame] = [element, element.closest(".transcript")].map((it) => it.getBoundingClientRect());
  const shown = Math.min(box.bottom, frame.bottom) - Math.max(box.top, frame.top);
  return shown > Math.min(box.height, frame.height) / 2;
}
