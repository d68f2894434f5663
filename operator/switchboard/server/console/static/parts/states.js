// What stands in for content: loading, empty, forbidden and failed.

import { h } from "../core/dom.js";
import { action } from "./actions.js";
import { icon } from "./icons.js";
import { sentence } from "./words.js";

export function empty(picture, title, ...advice) {
  return h("div.empty", icon(picture), h("h2", title), advice);
}

/** One of the plugin's commands. */
export const command = (words) => [
  h("pre.command", h("code", `kubectl switchboard ${words}`)),
  h("p.faint", "Without a cluster, leave out ", h("code", "kubectl"), "."),
];

export function notice(tone, ...content) {
  const role = tone === "bad" ? "alert" : null;
  const picture = icon(tone === "info" ? "info" : "alert");
  return h("div.notice", { class: tone, role }, picture, h("div.grow", content));
}

export function forbidden(right) {
  return empty(
    "lock",
    "Your role does not include this",
    h("p", "It takes the right ", h("code", right), " in this namespace."),
    h("p", "An administrator can bind you to ", h("code", "switchboard-api-owner"), "."),
  );
}

/** `view` of a source's data, or why there is none. An outage has a banner of its own. */
export function loaded(source, view) {
  const { data, error } = source;
  const failure = error && !error.isOutage && sentence(error.message);
  if (data !== null) return [failure && notice("bad", failure), view(data)];
  if (error?.status === 403) return empty("lock", "Your role does not include this", h("p", failure));
  if (failure) return empty("alert", error.status === 404 ? "Not found" : "It failed", h("p", failure));
  return h("p.loading", error ? "Waiting for the dispatcher…" : "Loading…");
}

export function showMore(listing, label = "Show more") {
  return listing.data.hasMore && h("div.more", action(listing, label, listing.extend));
}

/** `view` of a Listing's items, or `none`, and then the way to more. */
export function listed(listing, none, view) {
  return loaded(listing, ({ items }) => [items.length ? view(items) : none, showMore(listing)]);
}
