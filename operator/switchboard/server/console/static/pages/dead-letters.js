import { h } from "../core/dom.js";
import { href } from "../core/router.js";
import { Listing } from "../core/source.js";
import { action } from "../parts/actions.js";
import { heading } from "../parts/layout.js";
import { empty, listed } from "../parts/states.js";
import { toast } from "../parts/toasts.js";
import { count, dotted, relative, sentence } from "../parts/words.js";

const POLL_MS = 2000;

export function deadLettersPage({ api, may, letters }, signal) {
  const listing = new Listing(signal, POLL_MS, (most) => api.list("/deadletters", {}, most));

  const replay = (letter) => async () => {
    await api.post(`/deadletters/${letter.id}/replay`);
    toast("Queued again", { text: "If the platform refuses it again, it comes back here." });
    await Promise.all([listing.refresh(), letters.refresh()]);
  };

  const row = (letter) => {
    const message = `message ${letter.message}`;
    const about = dotted(
      letter.channel,
      may("list messages")
        ? h("a", { href: href("conversations", letter.conversation) }, message)
        : message,
      letter.chunksSent > 0 && `${count(letter.chunksSent, "part")} sent`,
      relative(letter.refusedAt),
    );
    return h(
      "li.row",
      { key: letter.id },
      h("div.grow", h("strong", sentence(letter.refusal ?? "refused")), h("p.faint", about)),
      may("update deliveries") &&
        action(`letter ${letter.id}`, "Replay", replay(letter), { "aria-label": `Replay ${message}` }),
    );
  };

  const none = empty(
    "letter",
    "No dead letters",
    h("p", "There is nothing to do. A reply that a platform refuses is kept here, to be replayed."),
  );
  return () =>
    h(
      "div.page",
      heading("Dead letters", "Replies that a platform refused. Mend the cause, then replay them."),
      listed(listing, none, (items) => h("ul.rows", items.map(row))),
    );
}
