// A Channel's code or QR code, and the addresses that are paired with it.

import { h } from "../core/dom.js";
import { Source } from "../core/source.js";
import { action } from "../parts/actions.js";
import { ask } from "../parts/dialog.js";
import { card, outsideLink } from "../parts/layout.js";
import { nameOf, personLines } from "../parts/people.js";
import { isInSetup } from "../parts/phase.js";
import { loaded, notice } from "../parts/states.js";
import { toast } from "../parts/toasts.js";
import { count, relative } from "../parts/words.js";

const POLL_MS = 1000;
const NOT_ASKED = { addresses: [], waiting: null };

export function pairingCards({ api, path, signal, may }) {
  const url = `${path}/pairing`;
  const pairing = new Source(signal, POLL_MS, async (before) => {
    if (!may("get pairings")) return NOT_ASKED;
    const now = await api.get(url);
    const isNew = ({ address }) => !before.addresses.some((it) => it.address === address);
    if (before?.waiting) now.addresses.filter(isNew).forEach((it) => toast(`Paired ${nameOf(it)}`));
    return now;
  });

  const issue = (body) => async () => {
    await api.post(url, body);
    await pairing.refresh();
  };

  const unpair = ({ address, name }) =>
    ask({
      title: `Unpair ${name || address}?`,
      body: () => h("p", h("code", address), " becomes a stranger to this Channel. What they have said is kept."),
      verb: "Unpair",
      confirm: async () => {
        await api.delete(`${url}/${encodeURIComponent(address)}`);
        await pairing.refresh();
      },
    });

  const row = (owner) => {
    const { address, listed, pairedAt } = owner;
    const button = { "aria-label": `Unpair ${address}`, onclick: () => unpair(owner) };
    return h(
      "li",
      { key: address },
      personLines(owner, pairedAt && ["paired ", relative(pairedAt)]),
      listed
        ? h("span.faint", "Listed in the manifest")
        : may("delete pairings") && h("button.plain", button, "Unpair"),
    );
  };

  const list = (channel, { addresses, waiting }) => [
    addresses.length
      ? h("ul.lines", addresses.map(row))
      : h("p.faint", "Nobody is paired yet. Whoever sends a pairing code becomes an owner."),
    may("create pairings") &&
      channel.enabled &&
      channel.account &&
      !waiting &&
      h("div.buttons", action(url, `Pair ${addresses.length ? "another" : "an"} address`, issue({}))),
  ];

  return {
    step(channel) {
      if (pairing.isLive && pairing.data.waiting && channel.enabled) {
        const renew = may("create pairings") && action(url, "Get a new code", issue({ renew: true }));
        return invitation(channel, pairing.data.waiting, renew);
      }
      const advice = ["Seeing its code takes the right ", h("code", "get pairings"), "."];
      return isInSetup(channel) && !may("get pairings") && notice("info", advice);
    },
    addresses: (channel) =>
      may("get pairings") && card("Paired addresses", loaded(pairing, (it) => list(channel, it))),
  };
}

function invitation(channel, { code, account, link, qr, image, expiresAt, lockedOut }, renew) {
  const steps = qr
    ? [
        h("h2", "Link this device"),
        h("p", "On the phone, open Settings, then Linked devices, and scan this QR code."),
        h("p.faint", "It is renewed for as long as nobody scans it."),
      ]
    : [
        h("h2", isInSetup(channel) ? "Pair with this Channel" : "Pair another address"),
        channel.takesCalls
          ? h("p", "Call ", h("strong", account), " from your own phone, and say or key this code.")
          : h("p", "Send this code to ", h("strong", account), " from your own account."),
        h("p.code", lockedOut ? h("s", code) : code),
        lockedOut > 0 && lockedNotice(lockedOut, renew),
        !lockedOut &&
          link &&
          h("p", outsideLink(link, "Open the chat"), ", or scan the QR code with your phone."),
        !lockedOut && h("p.faint", "It works once, and expires ", relative(expiresAt), "."),
        renew && h("div.buttons", renew),
      ];
  const alt = qr ? "QR code that links the device" : "QR code that opens the chat";
  return h(
    "section.card.invitation",
    { "aria-label": "Next step" },
    h("div.stack.grow", steps),
    image && !lockedOut && h("img.qr", { class: qr && "large", src: image, alt }),
  );
}

function lockedNotice(senders, mayRenew) {
  return notice(
    "warn",
    `This code no longer works for ${count(senders, "sender")} who sent five wrong codes. `,
    mayRenew ? "Get a new code to try again." : "Wait for it to expire, or have it renewed.",
  );
}
