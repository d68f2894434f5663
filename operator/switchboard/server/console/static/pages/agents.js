// The list of Agents, and one Agent's status and activity.

import { h } from "../core/dom.js";
import { href } from "../core/router.js";
import { Source } from "../core/source.js";
import { icon } from "../parts/icons.js";
import { avatar, backLink, card, facts, heading, pill } from "../parts/layout.js";
import { command, empty, loaded, notice } from "../parts/states.js";
import { count, dotted, sentence, withCode } from "../parts/words.js";
import { activity } from "./agent-activity.js";

const POLL_MS = 2000;

const PROTOCOLS = { a2a: "A2A agent", model: "Language model", http: "HTTP agent", echo: "Echo" };

const hasFault = (agent) => agent.reason !== null && agent.reason !== "Ready";

export function agentsPage({ api, namespace }, signal) {
  const agents = new Source(signal, POLL_MS, () => api.list("/agents"));
  const none = empty(
    "agent",
    `No Agents in ${namespace}`,
    h("p", "Add one from a terminal. It is tested before it is created."),
    command(`add agent assistant -n ${namespace}`),
  );
  const list = ({ items }) => (items.length ? h("ul.rows", items.map((it) => row(it, agents.isLive))) : none);
  return () => h("div.page", heading("Agents", "The programs and models that answer."), loaded(agents, list));
}

export function agentPage(workspace, signal, { name }) {
  const agents = new Source(signal, POLL_MS, () => workspace.api.list("/agents"));
  const may = workspace.mayOn(name, signal);
  let charts = null;

  const view = ({ items }) => {
    const agent = items.find((it) => it.name === name);
    if (!agent) return empty("alert", "Not found", h("p", `There is no Agent ${name} in this namespace.`));
    return [
      heading(name, PROTOCOLS[agent.protocol], may("list messages") && h("a.button", { href: href("chat", name) }, "Open chat")),
      status(agent, agents.isLive, workspace.may("get channels")),
      may("get statistics")
        ? (charts ??= activity(workspace, signal, name))()
        : h("p.faint", "Seeing its activity takes the right ", h("code", "get statistics"), "."),
    ];
  };
  return () => h("div.page", backLink(href("agents"), "Agents"), loaded(agents, view));
}

function readiness(agent, isLive) {
  if (!isLive) return pill("", "Unknown");
  if (agent.ready === null) return pill("", "Not checked yet");
  if (!agent.ready) return pill("bad", "Not ready");
  return hasFault(agent) ? pill("warn", "Degraded") : pill("good", "Ready");
}

function row(agent, isLive) {
  const words = hasFault(agent) ? withCode(sentence(agent.message)) : `Answers on ${count(agent.channels.length, "Channel")}`;
  return h(
    "li",
    { key: agent.name },
    h(
      "a.row.channel",
      { href: href("agents", agent.name) },
      avatar(agent.name),
      h("div.identity", h("strong", agent.name), h("p.faint", agent.models[0] ?? PROTOCOLS[agent.protocol])),
      h("div.standing", h("span.pills", readiness(agent, isLive)), h("p.faint", words)),
      icon("next"),
    ),
  );
}

function status(agent, isLive, mayOpenChannels) {
  const channel = (name) => (mayOpenChannels ? h("a", { href: href("channels", name) }, name) : name);
  const [model, ...fallbacks] = agent.models;
  return card(
    "Status",
    h(
      "div.stack",
      { role: "status" },
      h("span.pills", readiness(agent, isLive)),
      isLive &&
        hasFault(agent) &&
        notice(agent.ready ? "warn" : "bad", h("strong", agent.reason), h("p", withCode(sentence(agent.message)))),
    ),
    facts({
      Model: model,
      Fallbacks: fallbacks.join(", "),
      Channels: agent.channels.length ? dotted(...agent.channels.map(channel)) : "None. It answers in Chat.",
    }),
  );
}
