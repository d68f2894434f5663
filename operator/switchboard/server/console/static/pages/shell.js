// What surrounds every page once one is signed in.

import { h } from "../core/dom.js";
import { focus } from "../core/screen.js";
import { go, href, place } from "../core/router.js";
import { signOut } from "../core/session.js";
import { outage } from "../core/source.js";
import { ask } from "../parts/dialog.js";
import { icon } from "../parts/icons.js";
import { badge } from "../parts/layout.js";
import { userName } from "../parts/people.js";
import { sentence } from "../parts/words.js";
import { offered, SECTIONS } from "./sections.js";

const OTHER = "Another…";

export function shell(identity, workspace, content) {
  const name = identity && userName(identity.username);
  return h(
    "div.shell",
    h("button.skip", { onclick: () => focus("main") }, "Skip to content"),
    h(
      "header.top",
      h("p.brand", h("img", { src: "logo.svg", alt: "" }), h("span", "Switchboard")),
      workspace && namespacePicker(identity?.namespaces ?? [], workspace.namespace),
    ),
    h("nav.sections", { "aria-label": "Sections" }, workspace && links(workspace)),
    h(
      "footer.account",
      h("span.grow", { title: name }, name),
      h("button.plain", { "aria-label": "Sign out", title: "Sign out", onclick: signOut }, icon("leave")),
    ),
    h("main", { tabindex: -1 }, h("div", { role: "alert" }, lostBanner()), content),
  );
}

function links(workspace) {
  return offered(workspace).map((id) => {
    const section = SECTIONS[id];
    return h(
      "a",
      { key: id, href: href(id), "aria-current": id === place().section && "page" },
      icon(section.icon),
      h("span.grow", section.title),
      section.count && badge(...section.count(workspace)),
    );
  });
}

function namespacePicker(known, current) {
  const enter = (namespace) => go(href(place().section, null, {}, namespace));
  const onchange = ({ target }) => (target.value === OTHER ? askForNamespace(enter) : enter(target.value));
  const names = [...new Set([...known, current])].sort();
  return h(
    "div.field",
    h("label", { for: "namespace" }, "Namespace"),
    h(
      "select",
      { id: "namespace", value: current, onchange },
      [...names, OTHER].map((name) => h("option", { key: name }, name)),
    ),
  );
}

function askForNamespace(enter) {
  const input = { name: "name", required: true, pattern: "\\s*[a-zA-Z0-9][a-zA-Z0-9\\-]{0,62}\\s*" };
  ask({
    title: "Open another namespace",
    body: () => [
      h("p", "The list has only those with a Channel or an Agent in which you may list Channels."),
      h("label.field", "Name", h("input", { ...input, autocapitalize: "none" })),
    ],
    verb: "Open",
    tone: null,
    confirm: (form) => enter(form.get("name").trim().toLowerCase()),
  });
}

function lostBanner() {
  const problem = outage();
  const advice = problem?.status
    ? `${sentence(problem.message)}.`
    : "Check that the command that opened the console still runs.";
  return (
    problem &&
    h(
      "p.lost",
      icon("alert"),
      h("span", h("strong", "Lost the dispatcher. "), `This page is out of date, and keeps trying. ${advice}`),
    )
  );
}
