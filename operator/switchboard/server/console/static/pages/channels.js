import { h } from "../core/dom.js";
import { href } from "../core/router.js";
import { Source } from "../core/source.js";
import { icon } from "../parts/icons.js";
import { avatar, heading } from "../parts/layout.js";
import { isInSetup, isTroubled, phasePills, summary } from "../parts/phase.js";
import { command, empty, loaded } from "../parts/states.js";
import { count, dotted } from "../parts/words.js";

const POLL_MS = 1500;

export function channelsPage({ api, namespace, may }, signal) {
  const channels = new Source(signal, POLL_MS, () => api.list("/channels"));
  const add = h("a.button", { href: href("channels", null, { add: "channel" }) }, "Add a Channel");
  const list = ({ items }) =>
    items.length ? h("ul.rows", items.map((it) => row(it, channels.isLive))) : none(namespace);
  return () =>
    h(
      "div.page",
      heading("Channels", h("span", { role: "status" }, tally(channels)), may("patch channels") && add),
      loaded(channels, list),
    );
}

function tally({ data, isLive }) {
  if (!isLive || !data.items.length) return "Each connects one chat account to an Agent.";
  const some = (test, words) => {
    const { length } = data.items.filter(test);
    return length > 0 && `${length} ${words}`;
  };
  return dotted(
    count(data.items.length, "Channel"),
    some((it) => isInSetup(it) && !isTroubled(it), "waiting for you"),
    some(isTroubled, "in trouble"),
  );
}

function row(channel, isLive) {
  const { name, title, agent, mode, routes } = channel;
  return h(
    "li",
    { key: name },
    h(
      "a.row.channel",
      { href: href("channels", name) },
      avatar(title),
      h(
        "div.identity",
        h("strong", name),
        h("p.faint", dotted(title, agent, routes.length > 0 && count(routes.length, "route"), mode === "Signal" && "signals only")),
      ),
      h("div.standing", phasePills(channel, isLive), h("p.faint", summary(channel, isLive))),
      icon("next"),
    ),
  );
}

function none(namespace) {
  return empty(
    "channels",
    `No Channels in ${namespace}`,
    h("p", "One that you add from a terminal appears here at once, with its next step."),
    command(`add telegram bot -n ${namespace}`),
  );
}
