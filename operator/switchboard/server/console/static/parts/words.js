// Times and phrases, as people read them.

import { h } from "../core/dom.js";

const UNITS = [
  ["day", 86_400],
  ["hour", 3600],
  ["minute", 60],
];
const RELATIVE = new Intl.RelativeTimeFormat("en");
const CLOCK = new Intl.DateTimeFormat(undefined, { timeStyle: "short" });
const FULL = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

function time(moment, text) {
  return h("time", { datetime: moment, title: FULL.format(new Date(moment)) }, text);
}

export function relative(moment) {
  const seconds = (new Date(moment) - Date.now()) / 1000;
  const [unit, size] = UNITS.find(([, size]) => Math.abs(seconds) >= size) ?? [];
  const near = seconds > 5 ? "in under a minute" : "just now";
  return time(moment, unit ? RELATIVE.format(Math.round(seconds / size), unit) : near);
}

export function clock(moment) {
  const date = new Date(moment);
  const isToday = date.toDateString() === new Date().toDateString();
  return time(moment, (isToday ? CLOCK : FULL).format(date));
}

/** The API words its messages as clauses. One that begins with a field keeps its spelling. */
export const sentence = (text) => (text.startsWith("spec.") ? text : text.charAt(0).toUpperCase() + text.slice(1));

/** The product's own sentences have `code` between backticks. */
export const withCode = (text) => text.split("`").map((part, at) => (at % 2 ? h("code", part) : part));

export const count = (number, noun, plural = `${noun}s`) =>
  `${number} ${number === 1 ? noun : plural}`;

export const dotted = (...parts) => parts.filter(Boolean).map((part, at) => [at > 0 && " · ", part]);
