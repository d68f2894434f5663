// The repair that a Channel in trouble offers, beside the words that explain its trouble.

import { Problem } from "../core/api.js";
import { h } from "../core/dom.js";
import { action } from "../parts/actions.js";
import { ask } from "../parts/dialog.js";
import { isTroubled } from "../parts/phase.js";
import { command } from "../parts/states.js";
import { toast } from "../parts/toasts.js";
import { credentialFields, credentialsIn, hasFaults, providerSource, refused, setUp } from "./channel-fields.js";

/** The reasons that other credentials can cure. */
const OF_CREDENTIALS = new Set([
  ...["SecretMissing", "SecretInvalid", "CredentialsRejected", "PermissionMissing"],
  ...["AccountInUse", "AnotherConsumer", "NumberUnusable", "ProviderRefused"],
]);

export function repairs({ api, path, signal, may }) {
  const providers = providerSource(api, signal);

  /** Why the console cannot store credentials, once that has been found out. */
  let refusal = null;

  async function askForCredentials(channel, provider) {
    const replacing = { action: "replaceCredentials", channel: channel.name, provider: provider.name };
    const checked = await setUp(api, { ...replacing, dryRun: true });
    refusal = checked.refusal ? checked : null;
    if (refusal || signal.aborted) return;
    let faults = {};
    ask({
      title: `Replace the credentials of ${channel.name}`,
      body: () => [
        h(
          "p",
          ["They are stored in the Secret ", h("strong", channel.secret), ". The pairings and the history stay."],
          provider.credentials.length > 1 && " An empty field keeps its value.",
        ),
        credentialFields(provider, faults),
      ],
      verb: "Replace",
      tone: null,
      async confirm(data) {
        const result = await setUp(api, { ...replacing, credentials: credentialsIn(data, provider) });
        faults = result.faults;
        if (result.refusal || hasFaults(result)) throw new Problem(422, result.refusal ?? "nothing was stored");
        const text = "It reconnects by itself. On a cluster, that can take two minutes.";
        toast(`Replaced the credentials of ${channel.name}`, { key: path, text });
      },
    });
  }

  function newCredentials(channel) {
    const provider = providers.data?.find((it) => it.name === channel.provider);
    if (!isTroubled(channel) || !OF_CREDENTIALS.has(channel.reason) || !provider?.credentials.length) return null;
    const label = `Replace the ${provider.credentials.length > 1 ? "credentials" : provider.credentials[0].name}…`;
    const button = action(`${path} repair`, label, () => askForCredentials(channel, provider), { class: "filled" });
    return [h("div.buttons", button), h("div.stack", { role: "status" }, refusal && refused(refusal))];
  }

  const newAgents = ({ missingAgents, namespace }) =>
    missingAgents.map((name) => [h("p", `To create the Agent ${name}:`), command(`add agent ${name} -n ${namespace}`)]);

  return (channel) => may("patch channels") && [newCredentials(channel), newAgents(channel)];
}
