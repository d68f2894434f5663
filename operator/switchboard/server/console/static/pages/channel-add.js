// The form for a new Channel. It asks for credentials only once it is known that they can be stored.

import { h } from "../core/dom.js";
import { go, href } from "../core/router.js";
import { focus, redraw } from "../core/screen.js";
import { Source } from "../core/source.js";
import { busyProps, perform, submitting } from "../parts/actions.js";
import { backLink, card, facts, heading } from "../parts/layout.js";
import { loaded, notice } from "../parts/states.js";
import { sentence } from "../parts/words.js";
import { credentialFields, credentialsIn, field, hasFaults, providerSource, refused, setUp } from "./channel-fields.js";

const POLL_MS = 1000;
const AGENTS_MS = 5000;
const TEXT = { autocomplete: "off", autocapitalize: "none", spellcheck: "false" };

const byTitle = (one, other) => one.title.localeCompare(other.title);

export function addChannelPage({ api, may }, signal) {
  const providers = providerSource(api, signal);
  const agents = new Source(signal, AGENTS_MS, async () => (may("list agents") ? (await api.list("/agents")).items : []));

  let typed = { provider: "", settings: {} };
  let faults = {};
  let failure = null;
  let showsMore = false;

  /** The form and the answer of its dry run, once it has no fault. */
  let checked = null;
  let isAdded = false;

  // However the Channel comes to exist, its own page follows it from then on.
  const channels = new Source(signal, POLL_MS, async () => {
    const names = (await api.list("/channels")).items.map((it) => it.name);
    const isAwaited = isAdded || checked?.command;
    if (isAwaited && !signal.aborted && names.includes(checked.form.name)) go(href("channels", checked.form.name));
    return names;
  });

  const provider = () => providers.data.find((it) => it.name === typed.provider);
  const name = () => typed.name ?? typed.provider;
  const agent = () => agents.data.find((it) => it.name === typed.agent)?.name ?? agents.data[0]?.name ?? null;

  function showFaults(found) {
    faults = found;
    failure = found[""] ? sentence(found[""]) : null;
    const optional = provider().settings.filter((it) => !it.required).map((it) => `settings.${it.name}`);
    showsMore ||= [...optional, "space", "secret"].some((it) => found[it]);
    focus("[aria-invalid=true]");
  }

  async function check() {
    const form = { ...typed, name: name().trim(), agent: agent() };
    if (channels.data?.includes(form.name)) return showFaults({ name: "a Channel has this name already; choose another" });
    const result = await setUp(api, { action: "addChannel", dryRun: true, form });
    showFaults(result.faults);
    if (hasFaults(result)) return;
    checked = { ...result, form };
    focus("main form input, main form .command, main form button.filled");
  }

  async function add(data) {
    const credentials = credentialsIn(data, provider());
    const result = await setUp(api, { action: "addChannel", form: checked.form, credentials });
    if (Object.keys(result.faults).some((it) => !it.startsWith("credentials."))) checked = null;
    showFaults(result.faults);
    if (result.refusal) failure = sentence(result.refusal);
    isAdded = !result.refusal && !hasFaults(result);
  }

  const form = (key, work, ...content) => {
    const submit = (data) => perform("add channel", () => work(data), (text) => (failure = text));
    return h("form.stack", { key, onsubmit: submitting(submit) }, content);
  };

  const editing = (key, change) => (event) => {
    change(event.target.value);
    delete faults[key];
    redraw();
  };

  const textField = (key, label, help, value = typed[key] ?? "") =>
    field(`new-${key}`, label, help, faults[key], (props) =>
      h("input", { ...props, ...TEXT, value, oninput: editing(key, (it) => (typed[key] = it)) }),
    );

  const settingField = (setting) => {
    const key = `settings.${setting.name}`;
    const value = typed.settings[setting.name] ?? "";
    const oninput = editing(key, (it) => (typed.settings[setting.name] = it));
    const option = (choice) => h("option", { value: choice === setting.default ? "" : choice }, choice);
    return field(`setting-${setting.name}`, setting.name, setting.description, faults[key], (props) =>
      setting.choices.length
        ? h("select", { ...props, value, oninput }, setting.choices.map(option))
        : h("input", { ...props, ...TEXT, value, oninput, placeholder: setting.default }),
    );
  };

  const providerOption = ({ name: value, title }) => {
    const onchange = () => {
      [typed, faults, failure] = [{ ...typed, provider: value, settings: {}, secret: "" }, {}, null];
      redraw();
    };
    return h(
      "label.option",
      { key: value },
      h("input", { type: "radio", name: "provider", value, checked: typed.provider === value, onchange }),
      h("span", h("strong", sentence(title)), h("span.faint.block", value)),
    );
  };

  const agentField = () =>
    agents.data.length
      ? field("new-agent", "Agent", "It answers the Channel's messages.", null, (props) =>
          h(
            "select",
            { ...props, value: agent(), oninput: editing("agent", (it) => (typed.agent = it)) },
            agents.data.map((it) => h("option", { key: it.name }, it.name)),
          ),
        )
      : notice("info", "There is no Agent yet, so the Channel gets one that repeats what it is told.");

  const details = ({ settings, credentials, linkedDevice }) => [
    textField("name", "Name", "Lower-case letters, digits and dashes.", name()),
    agentField(),
    settings.filter((it) => it.required).map(settingField),
    h(
      "details",
      { open: showsMore, ontoggle: (event) => (showsMore = event.target.open) },
      h("summary", "More settings"),
      h(
        "div.stack",
        textField("space", "Space", "Channels in one space share an Agent's memory. If empty, it is `default`."),
        (credentials.length > 0 || !linkedDevice) &&
          textField("secret", "Existing Secret", "Name one that holds the credentials already, and none are asked for."),
        settings.filter((it) => !it.required).map(settingField),
      ),
    ),
    failure && notice("bad", failure),
    h("div.buttons", h("button.filled", busyProps("add channel"), "Continue")),
  ];

  const firstStep = () =>
    form(
      "details",
      check,
      h("fieldset", h("legend", "Platform"), h("div.providers", providers.data.toSorted(byTitle).map(providerOption))),
      provider() && details(provider()),
    );

  const back = () => {
    [checked, faults, failure] = [null, {}, null];
    focus("#new-name");
  };

  const secondStep = () => {
    const { form: sent, refusal, command } = checked;
    const chosen = provider();
    const credentials = sent.secret?.trim() ? [] : chosen.credentials;
    return form(
      "credentials",
      (data) => !refusal && add(data),
      facts({ Platform: sentence(chosen.title), Name: sent.name, Agent: sent.agent }),
      refusal
        ? [refused(checked), command && [sources(credentials), h("p.faint", "This page follows the Channel once it exists.")]]
        : credentials.length > 0 && credentialFields(chosen, faults),
      chosen.linkedDevice && h("p", "It needs no credentials. You link it by scanning a QR code with the phone."),
      failure && notice("bad", failure),
      h(
        "div.buttons",
        !refusal && h("button.filled", busyProps("add channel"), `Add ${sent.name}`),
        h("button", { type: "button", onclick: back }, "Back"),
      ),
    );
  };

  const view = () => {
    if (isAdded) return h("p.loading", { role: "status" }, `Added ${checked.form.name}. Waiting for it to start…`);
    return checked ? card("Connect it", secondStep()) : card("Describe it", firstStep());
  };

  return () =>
    h(
      "div.page.narrow",
      backLink(href("channels"), "Channels"),
      heading("Add a Channel", "It connects one chat account to an Agent."),
      loaded(providers, () => loaded(agents, view)),
    );
}

function sources(credentials) {
  return facts(Object.fromEntries(credentials.map(({ name, source }) => [name, source])));
}
