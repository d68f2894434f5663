// Shows a Thread. A prompt, a draft and a state each stand at the message that they belong to.

import { h } from "../core/dom.js";
import { action } from "./actions.js";
import { deliveryState, messageView } from "./message.js";
import { promptCard } from "./prompt.js";
import { loaded, showMore } from "./states.js";

const DOING = { Queued: "Waiting for the agent…", Running: "Thinking…" };

/** `tools` is a view of what can be done with one message. */
export function transcript(workspace, thread, whenEmpty, tools) {
  const content = loaded(thread.transcript, (data) => {
    const rows = entries(workspace, thread, data, tools);
    return [
      showMore(thread.transcript, "Show earlier messages"),
      rows.length === 0 && whenEmpty,
      h("div.messages", { role: "log", "aria-label": "Messages" }, rows),
      data.hasLater && h("div.more", action(thread.transcript, "Show later messages", thread.showLater)),
    ];
  });
  requestAnimationFrame(thread.afterLayout);
  const region = { role: "region", "aria-label": "Transcript", tabindex: 0, onscroll: thread.afterLayout };
  const toLatest = thread.transcript.data?.hasLater && action(thread.transcript, "Go to the latest", thread.showLatest);
  return [
    h("div.transcript", region, h("div.column", content)),
    h("div.jumps", h("div.buttons", thread.readMark.view(), toLatest)),
  ];
}

/** Oldest first, less commands, whose text is not kept. */
function entries(workspace, thread, { items, prompts, hasLater }, tools) {
  const messages = items.filter((it) => it.hasText || it.kind !== "control").reverse();
  const turn = thread.turn.isLive ? thread.turn.data : {};
  const lastOfTurn = messages.findLast((it) => it.turn && it.turn.id === turn.id);
  const card = (prompt, question) =>
    h(
      "div",
      { key: prompt.id, "data-message": prompt.message },
      promptCard(workspace, prompt, thread.refresh, deliveryState(question?.delivery)),
    );
  const rows = messages.flatMap((message) => {
    const asked = prompts.filter((prompt) => prompt.message === message.id);
    const waitsFor = turn.id && turn.id !== message.id ? turn : null;
    return [
      message.id === thread.readMark.firstNew && h("p.new", { key: "new" }, "New"),
      ...(asked.length ? asked.map((it) => card(it, message)) : [messageView(thread, message, { waitsFor, tools })]),
      message === lastOfTurn && progress(turn, message),
    ];
  });
  const elsewhere = hasLater ? [] : prompts.filter((it) => !items.some(({ id }) => id === it.message));
  return [...rows, ...elsewhere.map((it) => card(it))].filter(Boolean);
}

/** The draft is hidden from a screen reader, which hears the reply once rather than at every word. */
function progress({ state, draft }, last) {
  const isStored = draft && last.dir === "out" && last.text.startsWith(draft.text.trim());
  const doing = draft ? "Writing…" : DOING[state];
  if (isStored || !doing || ["Retrying", "Ended"].includes(last.turn.state)) return null;
  return h(
    "div.message.out",
    { key: "progress" },
    draft && h("div.bubble.draft", { "aria-hidden": "true" }, draft.body),
    h("p.meta.doing", { role: "status" }, doing),
  );
}
