// What the forms for a new Channel and for new credentials share.

import { request } from "../core/api.js";
import { h } from "../core/dom.js";
import { Source } from "../core/source.js";
import { outsideLink } from "../parts/layout.js";
import { notice } from "../parts/states.js";
import { sentence, withCode } from "../parts/words.js";

const PROVIDERS_MS = 600_000;

export function providerSource(api, signal) {
  return new Source(signal, PROVIDERS_MS, async () => (await request("GET", `${api.consoleUrl}/providers`)).items);
}

/** Asks whatever has the caller's own rights. Resolves to `{faults, refusal, command}`. */
export const setUp = (api, body) => request("POST", `${api.consoleUrl}/setup`, { body });

export const hasFaults = ({ faults }) => Object.keys(faults).length > 0;

/** `control` is given the props that tie it to its label, its help and its fault. */
export function field(id, label, help, fault, control) {
  const props = { id, "aria-describedby": `${id}-note`, "aria-invalid": Boolean(fault) };
  return h(
    "div.field",
    { key: id },
    h("label", { for: id }, label),
    control(props),
    h("div.faint", { id: `${id}-note` }, fault && h("p.fault", sentence(fault)), help && h("p", withCode(help))),
  );
}

/** A credential stays in its input until it is sent, and is never part of the page's state. */
export function credentialFields(provider, faults) {
  const input = { type: "password", autocomplete: "off", spellcheck: "false" };
  const url = provider.credentialsUrl;
  return [
    provider.credentials.map(({ name, required, source }) =>
      field(`credential-${name}`, required ? name : `${name} (optional)`, source, faults[`credentials.${name}`], (props) =>
        h("input", { ...props, ...input, name: `credentials.${name}` }),
      ),
    ),
    url && h("p", outsideLink(url, `Open ${url.replace(/^https:\/\/|\/$/g, "")}`)),
  ];
}

export function credentialsIn(data, provider) {
  return Object.fromEntries(provider.credentials.map(({ name }) => [name, data.get(`credentials.${name}`) ?? ""]));
}

export const shellCommand = (text) => h("pre.command", { tabindex: 0 }, h("code", text));

/** Why the console cannot do it, and what can. */
export function refused({ refusal, command }) {
  return [
    notice(command ? "info" : "bad", sentence(refusal), "."),
    command && [
      h("p", "Run this with the right to edit the namespace. It asks for any credentials itself."),
      shellCommand(command),
    ],
  ];
}
