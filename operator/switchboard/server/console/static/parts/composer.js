// The box in which one writes. What is typed stays until the dispatcher has stored it.

import { h } from "../core/dom.js";
import { focus, redraw } from "../core/screen.js";
import { busyProps, perform, submitting } from "./actions.js";
import { draftOf, save } from "./drafts.js";
import { fileSize } from "./files.js";
import { icon } from "./icons.js";
import { notice } from "./states.js";

const MAX_LENGTH = 100_000;
const MAX_FILES = 10;
const MAX_FILE_MIB = 10;
const MAX_MESSAGE_MIB = 25;

const newKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

/** `deliver` takes the text, an idempotency key, and the files in the API's form. */
export function composer(id, label, deliver, { takesFiles = false } = {}) {
  const draft = draftOf(id);
  const submit = () =>
    perform(
      draft,
      () => send(draft, deliver),
      (failure) => (draft.failure = `${failure}. Your message is kept: send it again.`),
    );
  const oninput = (event) => change(draft, { text: event.target.value });
  const onkeydown = (event) => {
    const hasKeyboard = matchMedia("(hover: hover)").matches; // A phone has no Shift+Enter.
    if (event.key !== "Enter" || event.shiftKey || event.isComposing || !hasKeyboard) return;
    event.preventDefault();
    submit();
  };
  const box = { "aria-label": label, placeholder: label, rows: 1, dir: "auto", value: draft.text };
  return h(
    "form.composer.column",
    { onsubmit: submitting(submit), ...(takesFiles && pasteAndDrop(draft)) },
    draft.failure && notice("bad", draft.failure),
    draft.files.length > 0 && h("ul.attached", { "aria-label": "Attached files" }, draft.files.map((it) => chip(draft, it))),
    h(
      "div.box",
      h("textarea", { ...box, oninput, onkeydown }),
      takesFiles && filePicker(draft),
      h("button.filled", { "aria-label": "Send", ...busyProps(draft) }, icon("send")),
    ),
  );
}

function change(draft, fields) {
  save(Object.assign(draft, fields));
  redraw();
}

function filePicker(draft) {
  const onchange = ({ target }) => {
    attach(draft, target.files);
    target.value = ""; // Or picking the same file again would be no change.
  };
  const onclick = () => document.querySelector(".composer [type=file]").click();
  return [
    h("input", { type: "file", multiple: true, hidden: true, onchange }),
    h("button.plain", { type: "button", "aria-label": "Attach files", title: "Attach files", onclick }, icon("attach")),
  ];
}

function pasteAndDrop(draft) {
  const take = (event, { files }) => {
    if (files.length === 0) return;
    event.preventDefault();
    attach(draft, files);
  };
  return {
    // An office program copies a picture of the text together with the text.
    onpaste: (event) => event.clipboardData.types.includes("text/rtf") || take(event, event.clipboardData),
    ondrop: (event) => take(event, event.dataTransfer),
    ondragover: (event) => void (event.dataTransfer.types.includes("Files") && event.preventDefault()),
  };
}

function chip(draft, file) {
  const onclick = () => change(draft, { files: draft.files.filter((it) => it !== file), attempt: null });
  return h(
    "li.file",
    h("bdi", file.name),
    h("span.faint", fileSize(file.size)),
    h("button.plain", { type: "button", "aria-label": `Remove ${file.name}`, onclick }, icon("close")),
  );
}

function attach(draft, picked) {
  const files = [...draft.files];
  const refusals = [];
  for (const file of picked) {
    const reason = refusal(file, files);
    if (reason) refusals.push(`${file.name} was not attached, because ${reason}.`);
    else files.push(file);
  }
  change(draft, { files, attempt: null, failure: refusals.slice(0, MAX_FILES).join(" ") });
  focus(".composer textarea");
}

function refusal({ size }, others) {
  const total = others.reduce((sum, it) => sum + it.size, size);
  if (size === 0) return "it is empty";
  if (size > MAX_FILE_MIB * 2 ** 20) return `it is larger than ${MAX_FILE_MIB} MiB`;
  if (others.length >= MAX_FILES) return `a message carries at most ${MAX_FILES} files`;
  return total > MAX_MESSAGE_MIB * 2 ** 20 && `a message carries at most ${MAX_MESSAGE_MIB} MiB of files`;
}

async function send(draft, deliver) {
  const { text, files } = draft;
  if (!text.trim() && files.length === 0) return;
  if ([...text].length > MAX_LENGTH) {
    draft.failure = `A message can have ${MAX_LENGTH.toLocaleString("en")} characters. Shorten it.`;
    return;
  }
  // The same key again, since an attempt that got no answer may still have been stored.
  const content = JSON.stringify([text, files.map((it) => it.name)]);
  if (draft.attempt?.content !== content) change(draft, { attempt: { content, key: newKey() } });
  const { key } = draft.attempt;
  const attachments = await Promise.all(files.map(encoded));
  if (attachments.includes(null)) {
    draft.failure = `${files[attachments.indexOf(null)].name} cannot be read. Remove it, and attach it again.`;
    return;
  }
  await deliver(text, key, attachments);
  change(draft, {
    text: draft.text.startsWith(text) ? draft.text.slice(text.length) : draft.text,
    files: draft.files.filter((it) => !files.includes(it)),
    attempt: null,
    failure: null,
  });
  focus(".composer textarea");
}

/** Resolves to null for a folder, or for a file that has changed since it was picked. */
function encoded(file) {
  return new Promise((resolve) => {
    const reader = new FileReader();
    reader.onerror = () => resolve(null);
    reader.onload = () => resolve({ name: file.name, contentType: file.type, data: reader.result.split(",").at(-1) });
    reader.readAsDataURL(file);
  });
}
