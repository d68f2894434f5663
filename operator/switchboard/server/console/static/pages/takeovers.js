// The conversations that wait for an operator, or that an operator has.

import { h } from "../core/dom.js";
import { href } from "../core/router.js";
import { heading, pill } from "../parts/layout.js";
import { nameOf } from "../parts/people.js";
import { empty, listed } from "../parts/states.js";
import { needsAttention, takeoversOf, takeoverState } from "../parts/takeover.js";
import { dotted } from "../parts/words.js";

export const takeoverCount = (workspace) => takeoversOf(workspace).data?.items.filter(needsAttention).length;

export function takeoversPage(workspace) {
  const none = empty(
    "person",
    "Nobody is waiting for a person",
    h("p", "An Agent asks for one with ", h("code", "request_takeover"), ". You can also take over any conversation."),
  );
  return () =>
    h(
      "div.page",
      heading("Takeovers", "Conversations that wait for a person, or in which a person answers."),
      listed(takeoversOf(workspace), none, (items) => h("ul.rows", items.map(row))),
    );
}

function row(takeover) {
  const { conversation, person, session, channel, reason, state } = takeover;
  return h(
    "li",
    { key: conversation },
    h(
      "a.row",
      { href: href("conversations", conversation) },
      h(
        "div.grow",
        h("strong", h("bdi", person ? nameOf(person) : session)),
        reason && h("p", { dir: "auto" }, reason),
        h("p.faint", dotted(channel, takeoverState(takeover))),
      ),
      pill(state === "Requested" ? "warn" : "good", state),
    ),
  );
}
