// Follows the token and the URL, and keeps alive just what they call for.

import { request } from "./core/api.js";
import { h } from "./core/dom.js";
import { followSignInLink, href, place, rewrite } from "./core/router.js";
import { focus, mount, redraw } from "./core/screen.js";
import { session, signIn } from "./core/session.js";
import { Source } from "./core/source.js";
import { BUILT_IN, isForConsole, Workspace } from "./core/workspace.js";
import { chatLink } from "./pages/chat.js";
import { offered, SECTIONS } from "./pages/sections.js";
import { shell } from "./pages/shell.js";
import { signInPage } from "./pages/sign-in.js";
import { closeDialog, dialog } from "./parts/dialog.js";
import { excerpt } from "./parts/markdown.js";
import { empty, forbidden, loaded } from "./parts/states.js";
import { dismissAll, toast, toasts } from "./parts/toasts.js";

const IDENTITY_MS = 30_000;

/** What is running, outermost first: the sign-in, the namespace, the section and the page. */
const levels = [];

function endFrom(depth) {
  for (const level of levels.splice(depth)) level.lifetime.abort();
}

/** The same thing for as long as `key` and the levels around it stay the same. */
function keep(depth, key, start) {
  if (levels[depth]?.key !== key) {
    endFrom(depth);
    const lifetime = new AbortController();
    levels[depth] = { key, lifetime, value: start(lifetime.signal) };
  }
  return levels[depth].value;
}

function view() {
  const content = session.token ? signedIn() : signInPage();
  const { section, name } = session.token ? place() : {};
  const unread = levels[1]?.value.unread;
  const title = [section === "conversations" ? null : name, SECTIONS[section]?.title, "Switchboard"];
  document.title = (unread ? `(${unread}) ` : "") + title.filter(Boolean).join(" · ");
  return [content, dialog(), toasts()];
}

function signedIn() {
  const load = () => request("GET", "../api/v1/self");
  const identity = keep(0, session.token, (signal) => new Source(signal, IDENTITY_MS, load));
  if (!identity.data) return shell(null, null, loaded(identity));
  if (!place().namespace) {
    const { namespaces } = identity.data;
    rewrite(`#/${namespaces.includes("default") ? "default" : (namespaces[0] ?? "default")}`);
  }
  const { namespace } = place();
  const workspace = keep(1, namespace, (signal) => openWorkspace(namespace, signal));
  return shell(identity.data, workspace, loaded(workspace.rights, () => page(workspace)));
}

function openWorkspace(namespace, signal) {
  const workspace = new Workspace(namespace, signal);
  signal.addEventListener("abort", dismissAll);
  let announced = Promise.resolve(); // In order, so that a conversation's latest message stays.
  workspace.onMessage(signal, (message) => {
    announced = announced.then(() => announce(workspace, message));
  });
  return workspace;
}

async function announce(workspace, { agent, channel, conversation, dir, space, sessionId, text }) {
  const isNews = channel === BUILT_IN && dir === "out" && isForConsole(sessionId) && text;
  const isUnseen = () => conversation !== workspace.reading && !workspace.signal.aborted;
  if (!isNews || !isUnseen()) return;
  const body = await excerpt(workspace, text);
  const link = chatLink({ agent, space, session: sessionId });
  if (isUnseen()) toast(`Message from ${agent}`, { key: conversation, text, body, link });
}

function page(workspace) {
  const open = offered(workspace);
  if (!Object.hasOwn(SECTIONS, place().section) && open.length) rewrite(href(open[0]));
  const here = place();
  const section = SECTIONS[here.section];
  if (!open.includes(here.section) && !(section?.isOpenByName && here.name)) {
    endFrom(2);
    return open.length ? forbidden(section.rights[0]) : noAccess(workspace.namespace);
  }
  const key = `${here.section}?${here.query} ${[...workspace.rights.data]}`;
  const openPage = keep(2, key, (signal) => section.open(workspace, signal, here));
  const pageView = keep(3, here.name ?? "", (signal) => openPage(signal, here));
  return h("div.content", { key: `${here.namespace}/${here.section}` }, pageView());
}

function noAccess(namespace) {
  return empty(
    "lock",
    `You have no rights in ${namespace}`,
    h("p", "Choose another namespace, or ask an administrator to bind you to one of these roles:"),
    h("p", ["owner", "staff", "reader", "support"].map((it) => [h("code", `switchboard-api-${it}`), " "])),
  );
}

function takeToken() {
  const token = followSignInLink(location.hash);
  if (token !== null) signIn(token);
}

session.addEventListener("change", () => {
  endFrom(0);
  closeDialog();
  redraw();
});

addEventListener("hashchange", () => {
  takeToken();
  closeDialog();
  // A link leads into the page, but a filter or the namespace picker is still being used.
  if (document.activeElement.matches("input, select")) redraw();
  else focus("main");
});

takeToken();
mount(document.getElementById("app"), view);
