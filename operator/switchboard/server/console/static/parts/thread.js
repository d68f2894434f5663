// Keeps one conversation up to date: its messages, its open prompts and the running turn.

import { Listing, Source } from "../core/source.js";
import { Files, withoutFileNotes } from "./files.js";
import { renderer } from "./markdown.js";
import { messageElement, ReadMark } from "./read-mark.js";
import { TurnRecords } from "./turn-record.js";

const IDLE_MS = 3000;
const PENDING_MS = 1000;
const STREAMING_MS = 250;
const MAX_HELD = 500;
const LATER = 20; // How many later messages the API gives with `around`.
const IDLE = { state: "Idle" };

/** `find` resolves to the conversation, or to null. `found` is the id of a message to begin at. */
export class Thread {
  #workspace;

  /** Which part of the transcript is loaded: its end, or the surroundings of a message. */
  #range;

  constructor(workspace, signal, find, found = null) {
    this.#workspace = workspace;
    this.found = found;
    this.#range = { around: found, block: "center" };
    const [messages, prompts, draft] = [1, 2, 3].map(() => renderer(workspace));
    this.transcript = new Listing(signal, transcriptPause, async (most, before) =>
      this.#loadTranscript(await find(), most, before, { messages, prompts }),
    );
    this.turn = new Source(signal, turnPause, (before) => this.#loadTurn(before, draft));
    this.files = new Files(workspace, signal);
    this.records = new TurnRecords(workspace, signal);
    this.readMark = new ReadMark(workspace, signal, this);
    workspace.onMessage(signal, ({ conversation }) => {
      if ([conversation, undefined].includes(this.conversation?.id)) this.refresh();
    });
  }

  get conversation() {
    return this.transcript.data?.conversation;
  }

  refresh = async () => {
    await this.transcript.refresh();
    await this.turn.refresh();
  };

  showAround(id) {
    return this.#show({ around: id, block: "start" });
  }

  showLater = () =>
    this.#show({ around: this.transcript.data.items[0].id, block: "end", extends: this.#range });

  showLatest = () => {
    document.querySelector(".transcript")?.scrollTo(0, 0); // It is laid out from its end.
    return this.#range.around ? this.#show({ around: null }) : this.refresh();
  };

  #show(range) {
    this.#range = range;
    return this.refresh();
  }

  /** Called after each drawing and each scroll, when the page shows what has been loaded. */
  afterLayout = () => {
    if (!this.transcript.data) return;
    const { range } = this.transcript.data;
    if (range?.around && !range.isShown) {
      messageElement(range.around)?.scrollIntoView({ block: range.block });
      range.isShown = true;
    }
    this.readMark.update();
  };

  async #loadTranscript(conversation, most, before, render) {
    if (!conversation) return { conversation, items: [], prompts: [] };
    const { api, may } = this.#workspace;
    const { id } = conversation;
    const range = this.#range;
    // New messages must not push out the ones that somebody has scrolled up to.
    const continues = before?.conversation?.id === id && [range, range.extends].includes(before.range);
    const oldest = continues && before.items.at(-1);
    const isHeld = (message, at) => oldest && !precedes(message, oldest) && at < most + MAX_HELD;
    const [page, prompts] = await Promise.all([
      api.list(`/conversations/${id}/messages`, { around: range.around }, most, isHeld),
      may("list prompts") ? api.list("/prompts", { conversation: id }) : { items: [] },
    ]);
    const items = page.items.map((it) => ({ ...it, hasText: it.text !== "", text: withoutFileNotes(it) }));
    const loaded = {
      conversation,
      range,
      hasMore: page.hasMore,
      hasLater: items.findIndex((it) => it.id === range.around) >= LATER,
      items: await render.messages(items, (message) => message.dir === "out"),
      prompts: await render.prompts(prompts.items),
    };
    // The turn can be asked for only once `loaded` has become the transcript's data.
    if (before?.conversation?.id !== id) setTimeout(() => this.turn.refresh());
    return loaded;
  }

  async #loadTurn(before, render) {
    if (!this.conversation) return IDLE;
    const turn = await this.#workspace.api.get(`/conversations/${this.conversation.id}/turn`);
    // The reply is fetched before its draft goes, so that the text does not blink.
    if (before && (before.state !== turn.state || before.id !== turn.id)) await this.transcript.refresh();
    const [draft] = await render(turn.draft ? [{ text: turn.draft }] : []);
    return { id: turn.id, state: turn.state, draft };
  }
}

/** A reply sits with the message that it answers, and an answer with its question. */
function precedes(one, other) {
  const apart = (field) => (one[field] ?? one.id) - (other[field] ?? other.id);
  return (apart("answers") || apart("question") || apart("id")) < 0;
}

function transcriptPause(data) {
  const isPending = (it) => [it.delivery, ...it.attachments].some((part) => part?.state === "Pending");
  return data?.items.some(isPending) ? PENDING_MS : IDLE_MS;
}

function turnPause(turn) {
  return { Running: STREAMING_MS, Queued: PENDING_MS / 2 }[turn?.state] ?? IDLE_MS;
}
