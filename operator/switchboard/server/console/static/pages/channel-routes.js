// A Channel's routes, in the order in which a message is tried against them.

import { h } from "../core/dom.js";
import { href } from "../core/router.js";
import { card } from "../parts/layout.js";
import { dotted } from "../parts/words.js";

const TYPES = { Direct: "direct chats", Group: "groups" };

export const agentLink = (may, name) => (may("list agents") ? h("a", { href: href("agents", name) }, name) : name);

export function routesCard({ may }, channel) {
  const line = (key, title, about, agent, space) =>
    h(
      "li.route",
      { key },
      h("div.grow", h("strong", title), h("p.faint", about)),
      h("div.target", agentLink(may, agent), h("p.faint", `space ${space}`)),
    );
  const route = ({ name, match, agentRef, space, tools, groups }) => {
    const about = dotted(...conditions(match), tools && "its own tools", groups && `groups: ${groups}`);
    return line(name, name, about, agentRef.name, space ?? channel.space);
  };
  return (
    channel.routes.length > 0 &&
    card(
      "Routes",
      h("p.faint", "A message takes the first route that matches it."),
      h("ul.lines", channel.routes.map(route), line("", "Everything else", null, channel.agent, channel.space)),
    )
  );
}

function conditions({ chats, conversationTypes, from }) {
  return [
    chats && `in ${chats.join(", ")}`,
    conversationTypes && `in ${conversationTypes.map((it) => TYPES[it] ?? it).join(" and ")}`,
    from && `from ${senders(from).join(", ")}`,
  ];
}

function senders({ self, anyone, contacts, addresses, groups, contactSelector }) {
  const selected = contactSelector && "Contacts chosen by label";
  return [self && "the owner", anyone && "anyone", contacts, addresses, groups, selected].flat().filter(Boolean);
}
