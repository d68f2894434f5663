// The files of messages. They are fetched with the token, and then shown from the browser's memory.

import { h } from "../core/dom.js";
import { redraw } from "../core/screen.js";
import { action } from "./actions.js";
import { icon } from "./icons.js";
import { dotted, sentence } from "./words.js";

const RETRY_MS = 10_000;
const DOWNLOAD_MS = 60_000;

// A blob has the console's origin, so it gets its stated type only if no such file can hold a script.
const PICTURE = /^image\/(gif|jpeg|png|webp)$/;
const RECORDING = /^(audio\/(aac|mp4|mpeg|ogg|wav|webm|x-wav)|video\/(mp4|quicktime|webm))$/;
const DOWNLOAD = "application/octet-stream";

// How the text of a message describes a file, for an agent's history.
const KINDS = "photo|video|audio|file|document|animation|voice message|video message|video note";
const BARE_NOTE = new RegExp(`^\\[(${KINDS})\\]\\s?`, "m");
const NOTE = { in: new RegExp(`^\\[(${KINDS})(: .*)?\\]`), out: /^\[file: .*\]$/ };

/** The text of a message, less the descriptions of the files that are shown with it. */
export function withoutFileNotes({ text, attachments }) {
  for (const { name } of attachments) {
    const named = KINDS.split("|").map((kind) => `[${kind}: ${name}]`);
    text = text.replace(named.find((note) => text.includes(note)) ?? BARE_NOTE, "");
  }
  return attachments.length ? text.trim() : text;
}

export function fileSize(bytes) {
  if (bytes < 2 ** 10) return `${bytes} B`;
  return bytes < 2 ** 20 ? `${Math.round(bytes / 2 ** 10)} KiB` : `${(bytes / 2 ** 20).toFixed(1)} MiB`;
}

/** Shows the files of one transcript, and frees their memory with `signal`. */
export class Files {
  #api;
  #signal;
  #media = new Map();
  #wanted = [];
  #isFetching = false;

  constructor({ api }, signal) {
    this.#api = api;
    this.#signal = signal;
    signal.addEventListener("abort", () => this.#media.forEach(({ url }) => URL.revokeObjectURL(url)));
  }

  view(conversation, message) {
    const path = (file) => `/conversations/${conversation.id}/files/${file.id}`;
    if (message.attachments.length) {
      return h("div.files", message.attachments.map((file) => this.#one({ ...file, path: path(file) })));
    }
    return NOTE[message.dir].test(message.text) && h("p.faint", "No file is stored for this message.");
  }

  #one(file) {
    const { id, name, contentType, state } = file;
    if (state !== "Stored") return row(file, absence(file));
    const download = () => action(file.path, icon("download"), () => this.#download(file), downloadProps(name));
    const media = PICTURE.test(contentType) ? this.#picture(file) : this.#media.get(id);
    const onerror = () => {
      media.isBroken = true;
      redraw();
    };
    if (media?.isBroken) return row(file, dotted(fileSize(file.size), "It cannot be shown here"), download());
    if (media?.failure) return row(file, media.failure, download());
    if (PICTURE.test(contentType)) {
      const image = media.url && h("img", { src: media.url, alt: name, onerror });
      const onclick = () => {
        media.isLarge = !media.isLarge;
        redraw();
      };
      const zoom = { "aria-pressed": String(media.isLarge ?? false), "aria-label": `Enlarge ${name}`, onclick };
      const shown = image && [h("button.zoom", zoom, image), download()];
      return h("div.picture", { key: id, class: media.isLarge && "large" }, shown);
    }
    if (media?.url) {
      const props = { src: media.url, controls: true, autoplay: true, "aria-label": name, onerror };
      return h("div.recording", { key: id }, h(contentType.split("/")[0], props), download());
    }
    const load = async () => this.#media.set(id, { url: await this.#fetch(file, contentType) });
    const play = RECORDING.test(contentType) && action(file.path, "Play", load, { "aria-label": `Play ${name}` });
    return row(file, fileSize(file.size), play, download());
  }

  #picture(file) {
    const known = this.#media.get(file.id);
    if (known && !(known.retryAt < Date.now())) return known;
    this.#media.set(file.id, {});
    this.#wanted.push(file);
    queueMicrotask(() => this.#fetchPictures());
    return {};
  }

  /** One at a time and the newest first, so that the page's other requests still get a connection. */
  async #fetchPictures() {
    if (this.#isFetching) return;
    this.#isFetching = true;
    for (let file; !this.#signal.aborted && (file = this.#wanted.pop()); ) {
      const media = await this.#fetch(file, file.contentType).then(
        (url) => ({ url }),
        (error) => ({ failure: sentence(error.message), retryAt: Date.now() + RETRY_MS }),
      );
      this.#media.set(file.id, media);
      redraw();
    }
    this.#isFetching = false;
  }

  async #fetch(file, type) {
    const content = await this.#api.blob(file.path);
    return this.#signal.aborted ? "" : URL.createObjectURL(new Blob([content], { type }));
  }

  async #download(file) {
    const href = URL.createObjectURL(new Blob([await this.#api.blob(file.path)], { type: DOWNLOAD }));
    Object.assign(document.createElement("a"), { href, download: file.name }).click();
    setTimeout(() => URL.revokeObjectURL(href), DOWNLOAD_MS);
  }
}

const downloadProps = (name) => ({ class: "plain", "aria-label": `Download ${name}`, title: "Download" });

function absence({ state, error }) {
  if (state === "Pending") return "It is on its way…";
  return state === "Expired" ? "This file is no longer stored." : `This file did not arrive: ${error}.`;
}

function row({ id, name }, about, ...tools) {
  return h("div.file", { key: id }, icon("file"), h("div.grow", h("bdi", name), h("p.faint", about)), tools);
}
