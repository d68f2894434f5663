// A Channel's mode and retry policy.

import { h } from "../core/dom.js";
import { focus, redraw } from "../core/screen.js";
import { busyProps, perform, submitting } from "../parts/actions.js";
import { card } from "../parts/layout.js";
import { notice } from "../parts/states.js";
import { toast } from "../parts/toasts.js";
import { sentence } from "../parts/words.js";

const DAY_MS = 86_400_000;

const MODES = {
  Message: "The Agent answers what people write.",
  Signal: "Messages are only recorded for watches. Nothing is answered.",
};

const FIELDS = {
  initialBackoffMs: { label: "First wait (ms)", least: 1, most: DAY_MS },
  maxBackoffMs: { label: "Longest wait (ms)", least: 1, most: DAY_MS },
  backoffMultiplier: { label: "Multiplier", least: 1, most: 100, hasFraction: true },
  maxRetries: { label: "Most retries", least: 0, most: 1e9 },
};

const WAITS = ["initialBackoffMs", "maxBackoffMs"];

export function settingsCard({ api, path, source, may }) {
  // Only what was touched. It lies over each poll's values, and is all that a save sends.
  let edits = {};
  let faults = {};
  let failure = null;

  const edit = (name) => (event) => {
    edits[name] = event.target.value;
    for (const cleared of WAITS.includes(name) ? WAITS : [name]) delete faults[cleared];
    redraw();
  };

  const discard = () => {
    [edits, faults, failure] = [{}, {}, null];
    redraw();
  };

  async function save() {
    const sent = { ...edits };
    const { mode, ...typed } = sent;
    const retry = mapValues(typed, (text, name) => parse(text, FIELDS[name]));
    faults = mapValues(retry, (value, name) => fault(value, FIELDS[name]));
    failure = null;
    if (!Object.values(faults).some(Boolean)) faults = orderFaults(source.data, retry);
    if (Object.values(faults).some(Boolean)) return focus("[aria-invalid=true]");
    const change = { mode, retry: Object.keys(retry).length ? retry : undefined };
    const { warning } = await api.patch(path, change);
    await source.refresh();
    for (const name in sent) if (edits[name] === sent[name]) delete edits[name];
    toast("Settings saved", { key: path, text: sentence(warning ?? "") });
  }

  const modeOption = (channel, [value, help]) => {
    const checked = (edits.mode ?? channel.mode) === value;
    return h(
      "label.option",
      h("input", { type: "radio", name: "mode", value, checked, onchange: edit("mode") }),
      h("span", h("strong", value), h("span.faint.block", help)),
    );
  };

  const retryField = (channel, [name, { label, hasFraction }]) => {
    const value = edits[name] ?? String(channel.retry[name] ?? "");
    const inherited = String(channel.inheritedRetry[name] ?? "no limit");
    const note = faults[name] ?? (name === WAITS[0] && !WAITS.some((it) => it in edits) && unusedWait(channel));
    const origin = value.trim() ? `Overrides ${inherited}` : `Inherited: ${inherited}`;
    return h(
      "div.field",
      h("label", { for: name }, label),
      h("input", {
        id: name,
        value,
        placeholder: inherited,
        inputmode: hasFraction ? "decimal" : "numeric",
        autocomplete: "off",
        "aria-describedby": `${name}-note`,
        "aria-invalid": Boolean(faults[name]),
        oninput: edit(name),
      }),
      h("p.faint", { id: `${name}-note`, class: note && "fault" }, note || origin),
    );
  };

  return (channel) => {
    const disabled = !may("patch channels");
    const isEdited = Object.keys(edits).length > 0;
    const submit = () => isEdited && perform(save, save, (text) => (failure = text));
    const form = h(
      "form.stack",
      { onsubmit: submitting(submit) },
      h(
        "fieldset",
        { disabled },
        h("legend", "Mode"),
        Object.entries(MODES).map((it) => modeOption(channel, it)),
      ),
      h(
        "fieldset",
        { disabled },
        h("legend", "Retry policy"),
        h("p.faint", "An empty field inherits the installation's value."),
        h("div.fields", Object.entries(FIELDS).map((it) => retryField(channel, it))),
      ),
      failure && notice("bad", failure),
      disabled
        ? h("p.faint", "Your role can see these settings, but not change them.")
        : h(
            "div.buttons",
            h("button.filled", isEdited ? busyProps(save) : { "aria-disabled": true }, "Save"),
            isEdited && h("button.plain", { type: "button", onclick: discard }, "Discard"),
          ),
    );
    return card("Settings", form);
  };
}

function mapValues(object, change) {
  return Object.fromEntries(Object.entries(object).map(([key, it]) => [key, change(it, key)]));
}

/** Takes `60 000`, `60,000` and `1,5` as people mean them. Empty is null, and nonsense is NaN. */
function parse(text, { hasFraction }) {
  const bare = text.normalize("NFKC").replace(/[\s_']/g, "");
  if (bare === "") return null;
  const digits = hasFraction ? bare.replace(",", ".") : bare.replace(/[,.](?=\d{3}\b)/g, "");
  return (hasFraction ? /^\d+(\.\d+)?$/ : /^\d+$/).test(digits) ? Number(digits) : NaN;
}

function fault(value, { least, most, hasFraction }) {
  if (value === null || (value >= least && value <= most)) return null;
  return `Give a ${hasFraction ? "" : "whole "}number from ${least} to ${most.toLocaleString("en")}`;
}

/** Compares the waits that would apply, whether they are typed, saved or inherited. */
function orderFaults(channel, typed) {
  const changed = WAITS.find((name) => name in typed);
  const own = { ...channel.retry, ...typed };
  const [first, longest] = WAITS.map((name) => own[name] ?? channel.inheritedRetry[name]);
  if (!changed || first <= longest) return {};
  const shown = (name, ms) => `${(own[name] ?? null) === null ? "inherited as " : ""}${ms.toLocaleString("en")}`;
  return changed === "initialBackoffMs"
    ? { [changed]: `The first wait cannot be longer than the longest wait, which is ${shown(WAITS[1], longest)}` }
    : { [changed]: `The longest wait cannot be shorter than the first wait, which is ${shown(WAITS[0], first)}` };
}

/** A manifest can still set such a wait, since the API server does not know what is inherited. */
function unusedWait({ retry, inheritedRetry }) {
  const longest = retry.maxBackoffMs ?? inheritedRetry.maxBackoffMs;
  return retry.initialBackoffMs > longest && `Not used, because the longest wait is ${longest.toLocaleString("en")}`;
}
