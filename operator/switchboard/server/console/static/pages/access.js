// Who may write: the requests for access, the grants, and the rules of each AccessPolicy.

import { h } from "../core/dom.js";
import { Listing } from "../core/source.js";
import { action } from "../parts/actions.js";
import { ask } from "../parts/dialog.js";
import { heading, pill } from "../parts/layout.js";
import { nameOf, personLines } from "../parts/people.js";
import { empty, listed, notice } from "../parts/states.js";
import { toast } from "../parts/toasts.js";
import { dotted, relative, sentence } from "../parts/words.js";

const POLL_MS = 3000;
const MAX_LISTED = 12;

const ACTIONS = { receive_message: "talk to the Agent", receive_signal: "feed watches" };
const FILTERS = {
  channels: "Channels",
  providers: "Providers",
  agents: "Agents",
  spaces: "Spaces",
  chats: "Chats",
  conversationTypes: "Chat types",
};
const OPERATORS = { In: "in", NotIn: "not in", Exists: "exists", DoesNotExist: "does not exist" };

export function accessPage(workspace, signal) {
  const { api, may } = workspace;
  const listing = (right, path, query = {}) =>
    may(right) && new Listing(signal, POLL_MS, (most) => api.list(path, query, most));
  const open = listing("list accessrequests", "/accessrequests");
  const denied = listing("list accessrequests", "/accessrequests", { state: "Denied" });
  const grants = listing("list accessgrants", "/accessgrants");
  const policies = listing("list accesspolicies", "/accesspolicies");

  const refresh = () =>
    Promise.all([open, denied, grants, workspace.requests].filter(Boolean).map((it) => it.refresh()));
  const context = { api, may, refresh };
  const rows = (source, none, view) => listed(source, none, (items) => h("ul.rows", items.map((it) => view(context, it))));

  return () =>
    h(
      "div.page.access",
      heading("Access", "Who may write to your Channels, besides their owners."),
      section("Requests", "list accessrequests", open && rows(open, noRequests(), requestRow)),
      section("Grants", "list accessgrants", grants && rows(grants, noGrants(), grantRow)),
      denied && denied.data?.items.length > 0 && section("Denied", null, rows(denied, null, deniedRow)),
      section("Rules", "list accesspolicies", policies && listed(policies, noRules(), (it) => it.map(policyCard))),
    );
}

function section(title, right, content) {
  return h(
    "section.stack",
    { key: title, "aria-label": title, tabindex: -1 },
    h("h2", title),
    content || h("p.faint", "Seeing these takes the right ", h("code", right), "."),
  );
}

const noRequests = () =>
  h("p.faint", "Nobody is asking. On a Channel with ", h("code", "strangers: Ask"), ", a stranger's message shows up here.");
const noGrants = () => h("p.faint", "Nobody has a grant. Allowing a request makes the person a guest.");
const noRules = () =>
  empty("lock", "No AccessPolicy", h("p", "Only owners, and people with a grant, reach an Agent."));

const keyOf = ({ channel, address }) => `${channel} ${address}`;
const pathOf = (resource, { channel, address }) => `/channels/${channel}/${resource}/${encodeURIComponent(address)}`;

function requestRow({ api, may, refresh }, request) {
  const button = (label, outcome, props) => {
    const decide = async () => {
      try {
        await api.post(`${pathOf("accessrequests", request)}/decision`, { allow: label === "Allow" });
        toast(`${outcome} ${request.address} on ${request.channel}`);
      } finally {
        await refresh();
      }
    };
    const name = `${label} ${request.address} on ${request.channel}`;
    return action(`request ${keyOf(request)}`, label, decide, { "aria-label": name, ...props });
  };
  return h(
    "li.row",
    { key: keyOf(request) },
    personLines(request, request.channel, ["asked ", relative(request.createdAt)]),
    may("update accessrequests") &&
      h("div.buttons", button("Allow", "Allowed", { class: "filled" }), button("Deny", "Denied")),
  );
}

function deniedRow({ api, may, refresh }, request) {
  const reset = async () => {
    await api.delete(pathOf("accessrequests", request));
    toast(`${request.address} can ask again`);
    await refresh();
  };
  const name = { "aria-label": `Let ${request.address} ask again on ${request.channel}` };
  return h(
    "li.row",
    { key: keyOf(request) },
    personLines(request, request.channel),
    may("delete accessrequests") && action(`request ${keyOf(request)}`, "Let ask again", reset, name),
  );
}

function grantRow({ api, may, refresh }, grant) {
  const { address, channel, grantedAt, grantedBy, overruledBy } = grant;
  const revoke = () =>
    ask({
      title: "Revoke this grant?",
      body: () => [
        personLines(grant, channel),
        h("p", "Unless a rule admits them, their unfinished work ends. They cannot ask again for 90 days."),
      ],
      verb: "Revoke",
      async confirm() {
        await api.delete(pathOf("accessgrants", grant));
        await refresh();
      },
    });
  const allowed = ["allowed ", relative(grantedAt), grantedBy && [" by ", h("bdi", nameOf(grantedBy))]];
  const button = { "aria-label": `Revoke ${address} on ${channel}`, onclick: revoke };
  return h(
    "li.row",
    { key: keyOf(grant) },
    personLines(grant, channel, allowed),
    overruledBy && pill("bad", `Overruled by ${overruledBy}`),
    may("delete accessgrants") && h("button", button, "Revoke…"),
  );
}

function policyCard({ name, fault, rules }) {
  return h(
    "article.card.stack",
    { key: name, "aria-label": `AccessPolicy ${name}` },
    h("h3", name),
    fault && faultNotice(fault),
    rules.length ? h("ol.rules", rules.map(ruleItem)) : h("p.faint", "It has no rules."),
  );
}

function ruleItem({ rule, faults }, index) {
  const actions = rule.actions.map((it) => ACTIONS[it] ?? it).join(" and ");
  const filters = Object.entries(FILTERS).map(([field, title]) => rule[field] && [`${title}: `, codes(rule[field])]);
  return h(
    "li",
    pill(rule.effect === "Allow" ? "good" : "bad", rule.effect),
    h(
      "div.stack.grow",
      h("p", subjects(rule.from), ` may ${rule.effect === "Allow" ? "" : "not "}${actions}`),
      h("p.faint", dotted(`rules[${index}]`, ...(filters.some(Boolean) ? filters : ["Every Channel"]))),
      faults.map(faultNotice),
    ),
  );
}

/** A fault puts the names of fields between backticks. */
function faultNotice(fault) {
  const parts = `${sentence(fault)}.`.split("`");
  return notice("bad", parts.map((part, at) => (at % 2 ? h("code", part) : part)));
}

function subjects({ anyone, self, contacts, addresses, groups, contactSelector }) {
  const named = [
    anyone && "Anyone",
    self && "The owner",
    addresses && codes(addresses),
    contacts && ["Contacts ", codes(contacts)],
    groups && ["Members of ", codes(groups)],
    contactSelector && selected(contactSelector),
  ];
  return named.filter(Boolean).map((part, at) => [at > 0 && "; ", part]);
}

function selected({ matchLabels, matchExpressions }) {
  const tests = [
    ...Object.entries(matchLabels ?? {}).map(([key, value]) => `${key}=${value}`),
    ...(matchExpressions ?? []).map(
      ({ key, operator, values }) => `${key} ${OPERATORS[operator]}${values ? ` (${values.join(", ")})` : ""}`,
    ),
  ];
  return tests.length ? ["Contacts with ", codes(tests)] : "Every Contact";
}

function codes(values) {
  const shown = values.slice(0, MAX_LISTED).map((value, at) => [at > 0 && ", ", h("code", value)]);
  const rest = values.slice(MAX_LISTED);
  return [shown, rest.length > 0 && h("span", { title: rest.join(", ") }, ` and ${rest.length} more`)];
}
