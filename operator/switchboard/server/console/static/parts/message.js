// One message of a transcript, with its files, its state and the way to its turn's record.

import { h } from "../core/dom.js";
import { href } from "../core/router.js";
import { nameOf } from "./people.js";
import { TAKEOVER_EVENTS } from "./takeover.js";
import { clock, dotted } from "./words.js";

const KINDS = { signal: "Signal, not answered", control: "Switchboard" };
const OUTCOMES = { Cancelled: "Cancelled", Silent: "The agent chose not to reply", Failed: "Failed", TakenOver: "Answered by a person" };

/** `waitsFor` is the unfinished turn ahead of this message's own. `tools` is a view of a message. */
export function messageView(thread, message, { waitsFor, tools }) {
  const { conversation, files, records } = thread;
  const { id, sender, turn, attachments } = message;
  const author = sender ? nameOf(sender) : message.dir === "out" && message.kind === "text" && (conversation.agent ?? "Agent");
  const name = author && h("bdi", { title: sender?.address }, author);
  const role = roleOf(message);
  const state = turn?.id === id && turnState(turn, waitsFor);
  const hasRecord = turn && (message.dir === "out" || (state && turn.state !== "Queued"));
  return h(
    "article.message",
    { key: id, "data-message": id, class: `${message.dir} ${message.kind} ${id === thread.found ? "found" : ""}` },
    h(
      "div.bubble",
      attachments.length > 0 && files.view(conversation, message),
      message.text ? message.body : attachments.length === 0 && h("em.faint", "No text"),
      attachments.length === 0 && files.view(conversation, message),
    ),
    h(
      "p.meta",
      dotted(name, role, clock(message.ts), deliveryState(message.delivery), state, tools?.(message), hasRecord && records.toggle(message)),
    ),
    records.view(message),
  );
}

function roleOf({ dir, kind, question, sender, takeover }) {
  if (dir === "in") return question ? "Answer" : KINDS[kind];
  return TAKEOVER_EVENTS[takeover] ?? (sender ? "Operator" : KINDS[kind]);
}

function turnState({ state, outcome }, waitsFor) {
  const shown = (tone, text) => text && h("span.state", { class: tone }, text);
  if (state === "Ended") return shown(outcome === "Failed" && "bad", OUTCOMES[outcome]);
  if (state === "Retrying") return shown("warn", "The agent failed, and will be asked again");
  if (state !== "Queued" || !waitsFor) return null;
  return shown("warn", waitsFor.state === "Paused" ? "Waits until the question is answered" : "Waits for the earlier reply");
}

export function deliveryState(delivery) {
  switch (delivery?.state) {
    case "Pending":
      return h("span.delivery.warn", "Pending");
    case "Sent":
      return h("span.delivery.good", delivery.deliveredAt ? "Delivered" : "Sent");
    case "Refused":
      return h("a.delivery.bad", { href: href("dead-letters") }, "Refused: ", delivery.refusal);
    default:
      return null;
  }
}
