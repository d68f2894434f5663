// There is one view of the whole page. Whatever changes some state calls `redraw`.

import { patch } from "./dom.js";
import { guardingReplacements } from "./input-guard.js";

const TICK_MS = 1000;

let draw = () => {};
let isDue = false;

export function mount(root, view) {
  draw = () => {
    const restoreFocus = rememberFocus();
    guardingReplacements(() => patch(root, [view()]));
    restoreFocus();
  };
  setInterval(redraw, TICK_MS); // Time alone makes data stale and codes expire.
  draw();
}

/**
 * Moving or removing an element drops its focus, which would send Tab back to the top. The returned
 * function gives a dropped focus back to that element, or else to the nearest region around it.
 */
export function rememberFocus() {
  const candidates = [document.activeElement, ...landingsAround(document.activeElement)];
  return () => {
    if (!document.activeElement.matches("body, dialog:not([open]) *")) return;
    const target = candidates.find((each) => each.isConnected) ?? document.querySelector("main");
    target?.focus({ preventScroll: true });
  };
}

function* landingsAround(element) {
  while ((element = element.parentElement?.closest("[tabindex]"))) yield element;
}

export function redraw() {
  if (isDue) return;
  isDue = true;
  queueMicrotask(() => {
    isDue = false;
    draw();
  });
}

/** Once the page shows the present state. */
export function focus(selector) {
  redraw();
  queueMicrotask(() => document.querySelector(selector)?.focus());
}
