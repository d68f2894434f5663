// The one modal dialog. The browser traps the focus, and closes on Escape.

import { h } from "../core/dom.js";
import { redraw, rememberFocus } from "../core/screen.js";
import { busyProps, perform, submitting } from "./actions.js";
import { notice } from "./states.js";

let asked = null;
let restoreFocus = () => {};

const element = () => document.querySelector("dialog");

/** `body` is a view. `confirm` gets the form's data; if it fails, the dialog stays and says why. */
export function ask({ title, body, verb, tone = "danger", confirm }) {
  if (!element().open) restoreFocus = rememberFocus();
  asked = { title, body, verb, tone, confirm, failure: null, key: performance.now() };
  redraw();
  queueMicrotask(() => element().showModal());
}

export const closeDialog = () => element()?.close();

export function dialog() {
  const onclose = (event) => {
    if (event.target.open) return;
    asked = null;
    // The browser gives the focus back only if the button that opened the dialog is still there.
    restoreFocus();
    redraw();
  };
  return h("dialog", { "aria-labelledby": "dialog-title", onclose }, asked && form(asked));
}

function form(question) {
  const submit = (data) =>
    perform(
      "dialog",
      async () => {
        await question.confirm(data);
        if (asked === question) closeDialog();
      },
      (failure) => (question.failure = failure),
    );
  return h(
    "form.stack",
    { key: question.key, onsubmit: submitting(submit) },
    h("h2", { id: "dialog-title" }, question.title),
    question.body(),
    question.failure && notice("bad", question.failure),
    h(
      "div.buttons.end",
      h("button", { type: "button", onclick: closeDialog }, "Cancel"),
      h("button.filled", { class: question.tone, ...busyProps("dialog") }, question.verb),
    ),
  );
}
