// Passing news, in a live region. It stays while it is pointed at or has the focus.

import { h } from "../core/dom.js";
import { redraw } from "../core/screen.js";
import { icon } from "./icons.js";

const SHOWN_MS = 8000;
const MAX_SHOWN = 3;
const MAX_LENGTH = 200;

const shown = new Map();

/** A toast replaces an earlier one with the same key. A rendered `body` stands in for `text`. */
export function toast(title, { text = "", body, link, key = title, tone } = {}) {
  dismiss(key);
  if (shown.size >= MAX_SHOWN) dismiss(shown.keys().next().value);
  shown.set(key, { title, text: [...text].slice(0, MAX_LENGTH).join(""), body, link, tone });
  dismissLater(key);
}

function dismissLater(key) {
  shown.get(key).timer = setTimeout(() => {
    if (document.querySelector(".toast:hover, .toast:focus-within")) dismissLater(key);
    else dismiss(key);
  }, SHOWN_MS);
}

export function dismiss(key) {
  clearTimeout(shown.get(key)?.timer);
  shown.delete(key);
  redraw();
}

export const dismissAll = () => [...shown.keys()].forEach(dismiss);

export function toasts() {
  const region = { role: "status", "aria-label": "Notifications", "aria-atomic": "false" };
  return h("div.toasts", region, [...shown].map(one));
}

function one([key, { title, text, body, link, tone }]) {
  const onclick = () => dismiss(key);
  return h(
    "div.toast",
    { key, class: tone },
    h(
      "div.grow",
      link ? h("a", { href: link, onclick }, title) : h("strong", title),
      body ?? (text && h("p", { dir: "auto" }, text)),
    ),
    h("button.plain", { "aria-label": "Dismiss", onclick }, icon("close")),
  );
}
