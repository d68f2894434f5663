// The controls with which a person takes over a conversation, answers in it, and hands it back.

import { h } from "../core/dom.js";
import { href } from "../core/router.js";
import { focus } from "../core/screen.js";
import { Source } from "../core/source.js";
import { BUILT_IN } from "../core/workspace.js";
import { action } from "./actions.js";
import { composer } from "./composer.js";
import { ask } from "./dialog.js";
import { nameOf } from "./people.js";
import { notice } from "./states.js";
import { toast } from "./toasts.js";
import { count, relative } from "./words.js";

const POLL_MS = 5000;

const sources = new WeakMap();

/** What a control message records, for its line in the transcript. */
export const TAKEOVER_EVENTS = {
  Requested: "The agent asked for a person",
  Unanswered: "Nobody took over in time",
  Dismissed: "Dismissed the request",
  Started: "Took over",
  HandedBack: "Handed back",
  Expired: "The takeover ran out",
};

/** The namespace's takeovers and requests. From the first call on, each new request is announced. */
export function takeoversOf(workspace) {
  if (!sources.has(workspace)) {
    const source = new Source(workspace.signal, POLL_MS, () => workspace.api.list("/takeovers"));
    workspace.onMessage(workspace.signal, ({ takeover, conversation, text }) => {
      if (takeover || source.data?.items.some((it) => it.conversation === conversation)) source.refresh();
      if (takeover !== "Requested") return;
      toast("An agent asks for a person", { key: conversation, text, link: href("conversations", conversation) });
    });
    sources.set(workspace, source);
  }
  return sources.get(workspace);
}

/** Whether it waits for the person who is looking. */
export const needsAttention = ({ state, own, waiting }) => state === "Requested" || (own && waiting > 0);

export function takeoverState({ state, own, operator, waiting, requestedAt }) {
  if (state === "Requested") return ["The agent asked for a person ", relative(requestedAt), "."];
  const who = own ? "You have" : [h("bdi", nameOf(operator)), " has"];
  return [who, " taken over.", waiting > 0 && ` ${count(waiting, "message waits", "messages wait")} for an answer.`];
}

/** Returns the view that goes under the transcript of `thread`. */
export function takeoverControls(workspace, thread) {
  const { api, may } = workspace;
  if (!may("list takeovers")) return () => null;
  const source = takeoversOf(workspace);
  const path = () => `/conversations/${thread.conversation.id}/takeover`;
  const thenRefresh = (request) => request.finally(() => Promise.all([source.refresh(), thread.refresh()]));

  async function take(query = "") {
    await thenRefresh(api.post(path() + query));
    focus(".composer textarea");
  }
  const takeFrom = (operator) =>
    ask({
      title: "Take this conversation from its operator?",
      body: () => h("p", h("bdi", nameOf(operator)), " can then no longer write here. The transcript records it."),
      verb: "Take over",
      confirm: () => take("?force=true"),
    });
  async function send(text, key) {
    // A message that the page has not loaded yet must go on waiting for an answer.
    const upTo = Math.max(0, ...thread.transcript.data.items.map((it) => it.id));
    await thenRefresh(api.post(`${path()}/messages`, { text, upTo }, { "Idempotency-Key": key }));
    thread.showLatest();
  }

  const button = (right, label, work, props) => may(right) && action("takeover", label, work, { key: label, ...props });
  const takeButton = (props) => button("create takeovers", "Take over", () => take(), props);
  const endButton = (label) => button("delete takeovers", label, () => thenRefresh(api.delete(path())));

  function bar(takeover) {
    const row = (text, ...buttons) => h("div.takeover-row", h("div.grow", text), h("div.buttons", buttons));
    if (!takeover) return may("create takeovers") && row(h("p.faint", "The agent answers here."), takeButton());
    const state = h("strong", takeoverState(takeover));
    if (takeover.state === "Requested") {
      const text = [state, h("p", { dir: "auto" }, takeover.reason)];
      return notice("warn", row(text, endButton("Dismiss"), takeButton({ class: "filled" })));
    }
    const text = [state, h("p", "Without a message from the operator, the agent returns ", relative(takeover.expiresAt), ".")];
    const other = button("create takeovers", "Take over…", () => takeFrom(takeover.operator));
    return notice("info", row(text, takeover.own ? endButton("Hand back") : other));
  }

  return () => {
    const { conversation } = thread;
    if (!conversation?.session || conversation.channel === BUILT_IN || conversation.archivedAt || !source.data) return null;
    const takeover = source.data.items.find((it) => it.conversation === conversation.id);
    const mayWrite = takeover?.own && may("update takeovers");
    return h(
      "section.takeover",
      { "aria-label": "Takeover", tabindex: -1 },
      h("div.column", bar(takeover)),
      mayWrite && composer(`${workspace.namespace} takeover ${conversation.id}`, "Answer as a person", send),
    );
  };
}
