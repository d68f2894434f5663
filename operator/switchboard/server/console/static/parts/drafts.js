// What has been typed and not sent. It outlasts a reload and a lapsed token, but not signing out.

import { session } from "../core/session.js";

const PREFIX = "switchboard.draft.";

const drafts = new Map();

session.addEventListener("change", () => {
  if (session.token || session.wasRefused) return;
  drafts.clear();
  for (const key of Object.keys(sessionStorage)) if (key.startsWith(PREFIX)) sessionStorage.removeItem(key);
});

/** A page cannot open a file again by itself, so after a reload the draft only names its files. */
export function draftOf(id) {
  if (!drafts.has(id)) {
    const { text = "", attempt = null, names = [] } = JSON.parse(sessionStorage.getItem(PREFIX + id)) ?? {};
    const failure = names.length ? `Attach ${names.join(", ")} again, since a reload drops files.` : null;
    drafts.set(id, { id, text, attempt, failure, files: [] });
  }
  return drafts.get(id);
}

export function save(draft) {
  const { id, text, attempt, files } = draft;
  sessionStorage.removeItem(PREFIX + id);
  if (drafts.get(id) !== draft || (!text && files.length === 0)) return;
  try {
    sessionStorage.setItem(PREFIX + id, JSON.stringify({ text, attempt, names: files.map((it) => it.name) }));
  } catch {
    draft.failure = "The browser has no room for this draft, so a reload would lose it.";
  }
}
