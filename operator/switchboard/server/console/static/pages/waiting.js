// What Agents are waiting for: a person's answer, or a signal.

import { h } from "../core/dom.js";
import { href } from "../core/router.js";
import { Listing } from "../core/source.js";
import { ask } from "../parts/dialog.js";
import { heading } from "../parts/layout.js";
import { renderer } from "../parts/markdown.js";
import { nameAndAddress } from "../parts/people.js";
import { promptCard } from "../parts/prompt.js";
import { empty, listed } from "../parts/states.js";
import { count, dotted, relative } from "../parts/words.js";

const POLL_MS = 3000;

export function waitingPage(workspace, signal) {
  const { may } = workspace;
  const prompts = may("list prompts") && promptList(workspace, signal);
  const watches = may("list watches") && may("list agents") && watchList(workspace, signal);
  const section = (title, view, right) =>
    h(
      "section.stack",
      { "aria-label": title, tabindex: -1 },
      h("h2", title),
      view ? view() : h("p.faint", "Seeing these takes the right ", h("code", right), "."),
    );
  return () =>
    h(
      "div.page",
      heading("Waiting", "What Agents wait for: a person's answer, or a signal."),
      section("Open prompts", prompts, "list prompts"),
      section("Open watches", watches, "list watches"),
    );
}

function promptList(workspace, signal) {
  const render = renderer(workspace);
  const listing = new Listing(signal, POLL_MS, async (most) => {
    const page = await workspace.api.list("/prompts", {}, most);
    return { ...page, items: await render(page.items) };
  });
  workspace.onMessage(signal, () => listing.refresh());
  const one = (prompt) => {
    const where = h("a", { href: href("conversations", prompt.conversation) }, prompt.channel);
    const asker = nameAndAddress({ name: prompt.askerName, address: prompt.asker });
    const origin = [`${prompt.agent} asks `, asker, " on ", where];
    return promptCard(workspace, prompt, () => listing.refresh(), origin);
  };
  const none = empty(
    "clock",
    "No open prompts",
    h("p", "When an Agent asks for an approval, a choice or a credential, you can answer here."),
  );
  return () => listed(listing, none, (items) => items.map(one));
}

function watchList({ api, may }, signal) {
  const listing = new Listing(signal, POLL_MS, async (most) => {
    const pages = [];
    for (const { name } of (await api.list("/agents")).items) {
      pages.push(await api.list(`/agents/${name}/watches`, { state: "Open" }, most));
    }
    return { items: pages.flatMap((it) => it.items), hasMore: pages.some((it) => it.hasMore) };
  });
  const cancel = (watch) =>
    ask({
      title: "Cancel this watch?",
      body: () => h("p", `${watch.agent} stops waiting for this signal.`),
      verb: "Cancel watch",
      async confirm() {
        await api.delete(`/agents/${watch.agent}/watches/${watch.id}`);
        await listing.refresh();
      },
    });
  const row = (watch) =>
    h(
      "li.row",
      { key: watch.id },
      h("div.grow", describe(watch)),
      may("delete watches") && h("button", { onclick: () => cancel(watch) }, "Cancel…"),
    );
  const none = empty(
    "clock",
    "No open watches",
    h("p", "An Agent opens one with ", h("code", "await_signal"), ", as for a verification code."),
  );
  return () => listed(listing, none, (items) => h("ul.rows", items.map(row)));
}

function describe({ agent, space, spec, matchCount, expiresAt }) {
  const some = (word, names) => names.length > 0 && `${word} ${names.join(", ")}`;
  const about = dotted(
    agent,
    `space ${space}`,
    spec.instructions && some("tagged", spec.tags),
    some("on", spec.channels),
    some("from", [...spec.contacts, ...spec.addresses]),
    spec.continuous && count(matchCount, "match", "matches"),
    ["expires ", relative(expiresAt)],
  );
  const wanted = spec.instructions || spec.tags.join(", ") || "Any message";
  return [h("strong", { dir: "auto" }, wanted), h("p.faint", about)];
}
