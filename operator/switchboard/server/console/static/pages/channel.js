// One Channel: what it needs from a person, then how it stands, then its settings.

import { h } from "../core/dom.js";
import { href } from "../core/router.js";
import { Source } from "../core/source.js";
import { action } from "../parts/actions.js";
import { backLink, card, facts, heading } from "../parts/layout.js";
import { condition, isTroubled, phasePills, summary } from "../parts/phase.js";
import { loaded, notice } from "../parts/states.js";
import { toast } from "../parts/toasts.js";
import { dotted, relative, sentence } from "../parts/words.js";
import { askToDelete } from "./channel-delete.js";
import { pairingCards } from "./channel-pairing.js";
import { repairs } from "./channel-repair.js";
import { agentLink, routesCard } from "./channel-routes.js";
import { settingsCard } from "./channel-settings.js";

const POLL_MS = 1000;

export function channelPage(workspace, signal, { name }) {
  const { api } = workspace;
  const path = `/channels/${name}`;
  const source = new Source(signal, POLL_MS, () => api.get(path));
  const page = { api, path, source, signal, may: workspace.mayOn(name, signal) };
  const pairing = pairingCards(page);
  const settings = settingsCard(page);
  const repair = repairs(page);

  const view = (channel) => [
    heading(channel.name, dotted(channel.title, channel.account), tools(page, channel)),
    channel.warning && page.may("patch channels") && notice("info", sentence(channel.warning), "."),
    source.isLive && pairing.step(channel),
    h(
      "div.columns",
      h("div.stack", status(page, channel, repair), routesCard(page, channel), pairing.addresses(channel)),
      h("div.stack", settings(channel)),
    ),
  ];
  return () => h("div.page", backLink(href("channels"), "Channels"), loaded(source, view));
}

function tools(page, channel) {
  const { api, path, source, may } = page;
  const change = (done, request) => async () => {
    const { warning } = await request();
    toast(done, { key: path, text: sentence(warning ?? "") });
    await source.refresh();
  };
  const { enabled, name } = channel;
  const retry = change(`Asked ${name} to try again`, () => api.post(`${path}/retry`));
  const toggle = change(`${enabled ? "Disabled" : "Enabled"} ${name}`, () =>
    api.patch(path, { enabled: !enabled }),
  );
  const canRetry = enabled && isTroubled(channel) && channel.reason !== "AgentMissing";
  return [
    may("patch channels") && [
      canRetry && action(path, "Retry", retry, { class: "filled" }),
      action(path, enabled ? "Disable" : "Enable", toggle, { class: !enabled && "filled" }),
    ],
    may("delete channels") && action(`${path} delete`, "Delete…", () => askToDelete(page), { class: "danger" }),
  ];
}

function status({ source: { isLive }, may }, channel, repair) {
  const connection = isLive && condition(channel, "Connected");
  const words = summary(channel, isLive);
  return card(
    "Status",
    h(
      "div.stack",
      { role: "status" },
      phasePills(channel, isLive),
      isLive && isTroubled(channel)
        ? notice(channel.phase === "Failed" ? "bad" : "warn", h("strong", channel.reason), h("p", words))
        : h("p", words),
    ),
    isLive && repair(channel),
    facts({
      Connection:
        connection &&
        dotted(connection.status === "True" ? "Up" : "Down", [
          "changed ",
          relative(connection.lastTransitionTime),
        ]),
      Agent: agentLink(may, channel.agent),
      Space: channel.space,
      Secret: channel.secret,
      Webhook: channel.webhookUrl && h("code", channel.webhookUrl),
      "Managed by": channel.managedBy,
      Created: channel.createdAt && relative(channel.createdAt),
    }),
  );
}
