// The record of a turn: how it ended, how long it took, and which tools and tokens it used.

import { h } from "../core/dom.js";
import { redraw } from "../core/screen.js";
import { Source } from "../core/source.js";
import { facts, pill } from "./layout.js";
import { nameOf } from "./people.js";
import { loaded, notice } from "./states.js";
import { clock, dotted, sentence } from "./words.js";

const UNFINISHED_MS = 1000;
const ENDED_MS = 10_000;
const TONES = { Answered: "good", Succeeded: "good", Failed: "bad", CutShort: "warn", Unknown: "warn" };

/** The records that are open in one transcript, each under the message at which it was opened. */
export class TurnRecords {
  #api;
  #signal;
  #open = new Map();

  constructor({ api }, signal) {
    this.#api = api;
    this.#signal = signal;
  }

  toggle(message) {
    const onclick = () => this.#toggle(message);
    return h("button.link", { "aria-expanded": String(this.#open.has(message.id)), onclick }, "Details");
  }

  view(message) {
    const { source } = this.#open.get(message.id) ?? {};
    return source && h("section.record.stack", { "aria-label": "Turn record" }, loaded(source, turnRecord));
  }

  #toggle({ id, turn }) {
    this.#open.get(id)?.lifetime.abort();
    if (!this.#open.delete(id)) {
      const lifetime = new AbortController();
      const signal = AbortSignal.any([this.#signal, lifetime.signal]);
      const pause = (record) => (record?.state === "Ended" ? ENDED_MS : UNFINISHED_MS);
      this.#open.set(id, { lifetime, source: new Source(signal, pause, () => this.#api.get(`/turns/${turn.id}`)) });
    }
    redraw();
  }
}

export function turnRecord(record) {
  const { failure, inputTokens, outputTokens } = record;
  const since = record.replayedAt ?? record.queuedAt;
  const after = (moment) => moment && new Date(moment) >= new Date(since) && `after ${duration(since, moment)}`;
  const figure = (number) => number.toLocaleString("en");
  return [
    failure && notice("bad", h("strong", words(failure.kind)), ". ", sentence(failure.explanation)),
    facts({
      Outcome: state(record.outcome ?? record.state),
      Agent: record.agent,
      Model: record.model,
      Tokens: inputTokens + outputTokens > 0 && `${figure(inputTokens)} in, ${figure(outputTokens)} out`,
      Received: clock(record.queuedAt),
      Replayed: record.replayedAt && clock(record.replayedAt),
      "First text": after(record.firstTextAt),
      Ended: after(record.endedAt),
      Delivered: record.delivery === "Sent" && after(record.deliveredAt),
      Attempts: record.attempts > 1 && record.attempts,
      Reference: h("code", record.reference),
    }),
    record.toolCalls.length > 0 &&
      h("div", h("h3", "Tool calls"), record.toolCalls.map((call) => toolCall(call, record.approvals))),
    record.approvals.length > 0 &&
      h("div", h("h3", "Approvals"), record.approvals.map((it) => h("p", dotted(it.tool, decision(it))))),
  ];
}

function toolCall(call, approvals) {
  const approval = approvals.find((it) => it.id === call.approval);
  const text = (label, content) => content && [h("p.faint", label), h("pre", h("code", content))];
  return h(
    "details",
    h(
      "summary",
      h("code", call.name),
      " ",
      state(call.state),
      call.endedAt && h("span.faint", ` ${duration(call.startedAt, call.endedAt)}`),
    ),
    approval && h("p.faint", decision(approval)),
    text("Arguments", call.arguments),
    text("Result", call.result),
    call.truncated && h("p.faint", "Only the first 10,000 characters are shown."),
  );
}

function decision({ state, approved, answeredBy }) {
  if (state !== "Answered") return state;
  return [approved ? "Approved" : "Denied", answeredBy && [" by ", h("bdi", nameOf(answeredBy))]];
}

const state = (name) => pill(TONES[name], words(name));

/** `CutShort` gives "Cut short". */
const words = (name) => name.replace(/(?<=[a-z])[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`);

function duration(from, to) {
  const ms = new Date(to) - new Date(from);
  if (ms < 1000) return `${ms} ms`;
  return ms < 120_000 ? `${(ms / 1000).toFixed(1)} s` : `${Math.round(ms / 60_000)} min`;
}
