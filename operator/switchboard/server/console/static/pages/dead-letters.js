// What has been given up and waits for a person: dead letters, and beside them failed turns.

import { h } from "../core/dom.js";
import { href } from "../core/router.js";
import { Listing } from "../core/source.js";
import { action } from "../parts/actions.js";
import { ask } from "../parts/dialog.js";
import { heading } from "../parts/layout.js";
import { empty, forbidden, listed } from "../parts/states.js";
import { toast } from "../parts/toasts.js";
import { count, dotted, relative, sentence } from "../parts/words.js";

const POLL_MS = 2000;

const LETTERS = {
  title: "Dead letters",
  about: "Replies that could not be delivered. Mend the cause and replay them, or dismiss them.",
  none: "There is nothing to do. A reply that a platform refuses is kept here, to be replayed.",
  noun: "dead letter",
  path: "/deadletters",
  resource: "deliveries",
  replayed: "Each chat gets its replies in the order in which they were written.",
  dismissed: "A dismissed reply is never sent. Its transcript still shows that it was refused.",
  name: (letter) => `message ${letter.message} to ${letter.recipientName ?? letter.recipient}`,
  describe: (letter, link) => [
    h("strong", "To ", h("bdi", letter.recipientName ?? letter.recipient)),
    h("p", sentence(letter.refusal ?? "refused")),
    letter.obstacle && h("p.faint", "It cannot be replayed now. ", sentence(letter.obstacle), "."),
    h(
      "p.faint",
      dotted(
        letter.recipientName && letter.recipient,
        letter.channel,
        link(`message ${letter.message}`),
        letter.chunksSent > 0 && `${count(letter.chunksSent, "part")} sent`,
        relative(letter.refusedAt),
      ),
    ),
  ],
};

const TURNS = {
  page: "failed-turns",
  title: "Failed turns",
  about: "Messages that an Agent could not answer. Mend the cause and replay them, or dismiss them.",
  none: "There is nothing to do. A turn that is given up is kept here for a week, to be replayed.",
  noun: "failed turn",
  path: "/failedturns",
  resource: "failedturns",
  replayed: "They run oldest first, and repeat no tool call.",
  dismissed: "A dismissed turn is never answered. Its message and its record are kept.",
  name: (turn) => `turn ${turn.id}`,
  describe: (turn, link) => [
    h("strong", dotted(turn.agent, turn.failure?.kind ?? "Failed")),
    turn.failure && h("p", sentence(turn.failure.explanation)),
    h("p.faint", dotted(turn.channel, link(`turn ${turn.id}`), relative(turn.failedAt))),
  ],
};

export function deadLettersPage(workspace, signal, { name }) {
  const open = [LETTERS, TURNS].filter((it) => workspace.may(`list ${it.resource}`));
  const kind = name === TURNS.page ? TURNS : open[0];
  if (!open.includes(kind)) return () => forbidden(`list ${kind.resource}`);
  const list = queue(workspace, signal, kind);
  const tab = (it) =>
    h("a", { href: href("dead-letters", it.page), "aria-current": it === kind && "page" }, it.title);
  return () =>
    h(
      "div.page",
      { key: kind.path },
      heading(kind.title, kind.about, list.tools()),
      open.length > 1 && h("nav.tabs", { "aria-label": "Kinds of failure" }, open.map(tab)),
      list.view(),
    );
}

function queue({ api, may, letters }, signal, kind) {
  const { noun, path } = kind;
  const listing = new Listing(signal, POLL_MS, (most) => api.list(path, {}, most));
  const mayChange = may(`update ${kind.resource}`);

  const post = (url, body) =>
    api.post(url, body).finally(() => Promise.all([listing.refresh(), letters.refresh()]));

  const replay = (item) => async () => {
    await post(`${path}/${item.id}/replay`);
    toast(`Queued ${kind.name(item)} again`, { key: path, text: "If it fails again, it comes back here." });
  };

  const dismiss = (item) => () =>
    ask({
      title: `Dismiss ${kind.name(item)}?`,
      body: () => h("p", kind.dismissed),
      verb: `Dismiss ${noun}`,
      confirm: () => post(`${path}/${item.id}/dismiss`),
    });

  /** The dialog counts all of them, and what fails while it is open is left alone. */
  const forAll = (verb, consequence, tone, report) => async () => {
    const { items } = await api.list(path);
    if (items.length === 0 || signal.aborted) return;
    const upTo = items.reduce((highest, it) => Math.max(highest, it.id), 0);
    ask({
      title: `${verb} ${count(items.length, noun)}?`,
      body: () => h("p", consequence),
      verb,
      tone,
      confirm: async () => report(await post(`${path}/${verb.toLowerCase()}`, { upTo })),
    });
  };
  const replayAll = forAll("Replay", kind.replayed, null, ({ replayed, skipped }) => {
    const text = skipped.map((it) => `${it.count} left: ${it.obstacle}.`).join(" ");
    toast(`Queued ${count(replayed, noun)} again`, { key: path, text, tone: text && "warn" });
  });
  const dismissAll = forAll("Dismiss", kind.dismissed, "danger", ({ dismissed }) =>
    toast(`Dismissed ${count(dismissed, noun)}`, { key: path }),
  );

  const row = (item) => {
    const link = (words) =>
      may("list messages") ? h("a", { href: href("conversations", item.conversation) }, words) : words;
    const named = (verb) => ({ "aria-label": `${verb} ${kind.name(item)}` });
    return h(
      "li.row.wrapping",
      { key: item.id },
      h("div.grow", kind.describe(item, link)),
      mayChange &&
        h(
          "div.buttons",
          !item.obstacle && action(`${path}/${item.id}`, "Replay", replay(item), named("Replay")),
          h("button.plain", { onclick: dismiss(item), ...named("Dismiss") }, "Dismiss…"),
        ),
    );
  };

  const none = empty("letter", `No ${noun}s`, h("p", kind.none));
  return {
    tools: () =>
      mayChange &&
      listing.data?.items.length > 1 && [
        action(path, "Replay all…", replayAll),
        action(path, "Dismiss all…", dismissAll, { class: "danger" }),
      ],
    view: () => listed(listing, none, (items) => h("ul.rows", items.map(row))),
  };
}
