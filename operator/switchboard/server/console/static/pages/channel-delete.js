// The dialog that deletes a Channel. It names and counts everything that will go with it.

import { h } from "../core/dom.js";
import { go, href } from "../core/router.js";
import { ask } from "../parts/dialog.js";
import { notice } from "../parts/states.js";
import { toast } from "../parts/toasts.js";
import { count, sentence } from "../parts/words.js";
import { setUp, shellCommand } from "./channel-fields.js";

const COMES_BACK = { refusal: "the Channel may come back from its manifest" };
const LIST = new Intl.ListFormat("en");

export async function askToDelete({ api, path, source, signal }) {
  const channel = source.data;
  const cleanup = { action: "deleteSecret", channel: channel.name, secret: channel.secret };
  const [{ spaces }, secret] = await Promise.all([
    api.get(`${path}/deletion`),
    channel.secret && (channel.managedBy ? COMES_BACK : setUp(api, { ...cleanup, dryRun: true })),
  ]);
  if (signal.aborted) return;
  const own = spaces.filter((it) => !it.sharedWith.length);
  const choice = { deletesSecret: true };
  ask({
    title: `Delete ${channel.name}?`,
    body: () => [
      h("p", "Its adapter stops. Its pairings, its reminders and a linked device's keys are deleted for good."),
      channel.warning && notice("warn", sentence(channel.warning), "."),
      spaceOption(spaces, own),
      channel.deletionPolicy === "DeleteSpace" &&
        h("p.faint", "Its deletionPolicy is DeleteSpace, but here the box decides."),
      secret && secretOption(channel.secret, secret, choice),
    ],
    verb: "Delete Channel",
    async confirm(form) {
      // Always stated, so that an unticked box keeps the chats whatever the deletionPolicy.
      const { spaceDeleted } = await api.delete(path, { withSpace: form.has("withSpace") });
      const fates = [spaceDeleted ? `The ${named(own)} ${gone(own)}.` : `The ${named(spaces)} ${kept(spaces)}.`];
      if (form.has("withSecret")) {
        const { refusal } = await setUp(api, cleanup).catch((error) => ({ refusal: error.message }));
        fates.push(`The Secret ${channel.secret} ${refusal ? `stays, because ${refusal}` : "is deleted"}.`);
      }
      toast(`Deleted ${channel.name}`, { key: path, text: fates.join(" ") });
      go(href("channels"));
    },
  });
}

const named = (spaces) => `${spaces.length > 1 ? "spaces" : "space"} ${LIST.format(spaces.map((it) => it.name))}`;
const its = (spaces) => (spaces.length > 1 ? "their" : "its");
const gone = (spaces) => `${spaces.length > 1 ? "go" : "goes"} too, with ${its(spaces)} chats`;
const kept = (spaces) => `and ${its(spaces)} chats are kept`;

function spaceOption(spaces, own) {
  const offered = own.length ? own : spaces;
  const losses = ({ name, sharedWith, histories }) => {
    if (sharedWith.length) return [`The space ${name} stays while it is also used by ${LIST.format(sharedWith)}.`];
    const where = spaces.length > 1 ? ` in ${name}` : "";
    return histories.length ? histories.map((it) => `${owner(it)}${where}: ${contents(it)}`) : [`Nothing is stored in ${name}.`];
  };
  return h(
    "label.option",
    h("input", { type: "checkbox", name: "withSpace", disabled: !own.length }),
    h(
      "span",
      `Also delete the ${named(offered)} with all ${its(offered)} chats`,
      h("span.faint.losses", spaces.flatMap(losses).map((line) => h("span", line))),
      own.length > 0 && h("span.faint.losses", "Archived chats go too. This cannot be undone."),
    ),
  );
}

function owner({ channel, agent, deleted }) {
  return agent ? `The built-in chat of ${agent}` : `The ${deleted ? "deleted " : ""}Channel ${channel}`;
}

function contents({ conversations, messages, reminders, watches }) {
  return LIST.format(
    [
      count(conversations, "conversation"),
      count(messages, "message"),
      reminders && count(reminders, "reminder"),
      watches && count(watches, "open watch", "open watches"),
    ].filter(Boolean),
  );
}

function secretOption(name, { refusal, command }, choice) {
  if (refusal) {
    return [
      h("p.faint", "The Secret ", h("strong", name), ` stays, because ${refusal}.`),
      command && [h("p.faint", "This command also deletes it, if it was added with the Channel:"), shellCommand(command)],
    ];
  }
  const onchange = (event) => (choice.deletesSecret = event.target.checked);
  return h(
    "label.option",
    h("input", { type: "checkbox", name: "withSecret", checked: choice.deletesSecret, onchange }),
    h(
      "span",
      `Also delete the Secret ${name}`,
      h("span.faint.block", "It was stored with a Channel, and nothing else uses it."),
    ),
  );
}
