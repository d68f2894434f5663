// How people are named. A name is what its bearer chose, so it is set apart from what surrounds it.

import { h } from "../core/dom.js";
import { dotted } from "./words.js";

/** As `caller_name` in domain/access/callers.py names a user of the API. */
export function userName(user) {
  if (user === "local") return "Owner";
  const [, namespace, account] = user.match(/^system:serviceaccount:([^:]*):(.*)/) ?? [];
  return account ? `${account} (service account in ${namespace})` : user.replace(/^https:\/\/[^#]+#(?=.)/, "");
}

const CALLER = "kubernetes:";

export const isCaller = (address) => address.startsWith(CALLER);

/** The name of a sender, or else their address. A caller of the API is never shown by address. */
export function nameOf({ name, contact, address }) {
  return name?.trim() || contact || (isCaller(address) ? userName(address.slice(CALLER.length)) : address);
}

/** A person's name with their address after it, for a place where a chosen name could mislead. */
export const nameAndAddress = (who) => [h("bdi", nameOf(who)), who.name && !isCaller(who.address) && ` (${who.address})`];

/** A person's name, and below it their address and the details. */
export function personLines({ name, address }, ...details) {
  const id = h("code", address);
  return h(
    "div.grow",
    name ? h("strong", h("bdi", name)) : id,
    h("p.faint", dotted(name && id, ...details)),
  );
}
