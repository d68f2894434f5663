// Past approvals, with who asked and who decided.

import { h } from "../core/dom.js";
import { go, href } from "../core/router.js";
import { Listing } from "../core/source.js";
import { submitting } from "../parts/actions.js";
import { heading, pill } from "../parts/layout.js";
import { renderer } from "../parts/markdown.js";
import { nameAndAddress } from "../parts/people.js";
import { empty, listed } from "../parts/states.js";
import { clock, dotted } from "../parts/words.js";

const POLL_MS = 5000;
const TONES = { Approved: "good", Denied: "bad", Expired: "warn", Cancelled: null };
const TEXT_FILTERS = {
  tool: ["Tool", ""],
  askedBy: ["Asked by", "telegram:4242"],
  decidedBy: ["Decided by", "telegram:4242"],
};
const FILTERS = ["outcome", ...Object.keys(TEXT_FILTERS), "from", "to"];

export function approvalsPage(workspace, signal, { query }) {
  const { api, may } = workspace;
  const render = renderer(workspace);
  const chosen = Object.fromEntries(FILTERS.map((name) => [name, query.get(name) || null]));
  const { from, to, ...others } = chosen;
  const wanted = { ...others, since: startOf(from, 0), until: startOf(to, 1) };
  const listing = new Listing(signal, POLL_MS, async (most) => {
    const page = await api.list("/approvals", wanted, most);
    return { ...page, items: await render(page.items) };
  });
  const form = filterForm(chosen);

  const row = (approval) => {
    const { channel, conversation, decidedBy, outcome, closedAt } = approval;
    const where = may("list messages") ? h("a", { href: href("conversations", conversation) }, channel) : channel;
    const asked = dotted(["Asked by ", nameAndAddress(approval.askedBy)], clock(approval.askedAt), approval.agent, where);
    const decided = dotted([outcome, decidedBy && [" by ", nameAndAddress(decidedBy)]], closedAt && clock(closedAt));
    return h(
      "li.row",
      { key: approval.id },
      h(
        "div.grow",
        approval.tool && h("code", approval.tool),
        h("div.question", approval.body),
        h("p.faint", asked),
        h("p.faint", decided),
      ),
      pill(TONES[outcome], outcome),
    );
  };

  const none = Object.values(chosen).some(Boolean)
    ? empty("check", "No approval matches", h("p", h("a", { href: href("approvals") }, "Clear the filters")))
    : empty("check", "No past approvals", h("p", "An approval is listed here once it is no longer open."));
  return () =>
    h(
      "div.page",
      heading("Approvals", "What Agents asked to be allowed, and who decided."),
      form,
      listed(listing, none, (items) => h("ul.rows.approvals", items.map(row))),
    );
}

/** The local midnight that begins a date, or a later day. */
function startOf(date, daysLater) {
  const moment = new Date(`${date}T00:00`);
  moment.setDate(moment.getDate() + daysLater);
  return Number.isNaN(moment.getTime()) ? null : moment.toISOString();
}

/** It is described once, so that a redraw leaves what is being typed alone. */
function filterForm(chosen) {
  const apply = (form) =>
    go(href("approvals", null, Object.fromEntries(FILTERS.map((name) => [name, form.get(name).trim() || null]))));
  const field = (name, label, props) =>
    h("label.field", label, h("input", { name, value: chosen[name] ?? "", ...props }));
  const outcomes = Object.keys(TONES).map((outcome) => h("option", outcome));
  return h(
    "form.approval-filters",
    { key: JSON.stringify(chosen), "aria-label": "Filters", onsubmit: submitting(apply) },
    h(
      "label.field",
      "Outcome",
      h("select", { name: "outcome", value: chosen.outcome ?? "" }, h("option", { value: "" }, "Any"), outcomes),
    ),
    Object.entries(TEXT_FILTERS).map(([name, [label, placeholder]]) =>
      field(name, label, { placeholder, autocapitalize: "none" }),
    ),
    field("from", "First day", { type: "date" }),
    field("to", "Last day", { type: "date" }),
    h("button", "Filter"),
  );
}
