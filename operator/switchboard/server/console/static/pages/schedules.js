// What starts turns by the clock: Schedule resources, and the reminders that people asked for.

import { h } from "../core/dom.js";
import { href } from "../core/router.js";
import { Listing } from "../core/source.js";
import { BUILT_IN } from "../core/workspace.js";
import { ask } from "../parts/dialog.js";
import { facts, heading, pill } from "../parts/layout.js";
import { nameOf } from "../parts/people.js";
import { empty, listed, notice } from "../parts/states.js";
import { toast } from "../parts/toasts.js";
import { clock, dotted, relative, sentence, withCode } from "../parts/words.js";

const POLL_MS = 3000;

const OUTCOMES = { Silent: "no reply", CutShort: "cut short" };

export function schedulesPage(workspace, signal) {
  const { may } = workspace;
  const reminders = may("list reminders") && reminderList(workspace, signal);
  const schedules = may("list schedules") && scheduleList(workspace, signal);
  const needs = (what, right) => h("p.faint", `Seeing ${what} takes the right `, h("code", right), ".");
  const section = (title, view, right) =>
    h("section.stack", { "aria-label": title, tabindex: -1 }, h("h2", title), view ? view() : needs("these", right));
  return () =>
    h(
      "div.page",
      heading("Schedules", "What starts a turn at a set time."),
      !may("list messages") && needs("their texts", "list messages"),
      section("Schedule resources", schedules, "list schedules"),
      section("Reminders", reminders, "list reminders"),
    );
}

function scheduleList({ api }, signal) {
  const listing = new Listing(signal, POLL_MS, (most) => api.list("/schedules", {}, most));
  const row = (schedule) =>
    h(
      "li.row.schedule",
      { key: schedule.name },
      h(
        "div.grow.stack",
        h("p.pills", h("strong", schedule.name), schedule.suspended && pill("", "Suspended")),
        schedule.text && h("p.excerpt", { dir: "auto" }, schedule.text),
        details(schedule, schedule.lastAt),
      ),
    );
  const none = empty("calendar", "No Schedules", h("p", "A Schedule is a manifest, like a CronJob for an Agent."));
  return () => listed(listing, none, (items) => h("ul.rows", items.map(row)));
}

function reminderList({ api, may }, signal) {
  const listing = new Listing(signal, POLL_MS, (most) => api.list("/reminders", {}, most));
  const title = (reminder) => reminder.text ?? `Reminder ${reminder.id.slice(0, 8)}`;

  const cancel = (reminder) =>
    ask({
      title: "Cancel this reminder?",
      body: () => [
        h("p.excerpt", { dir: "auto" }, h("strong", title(reminder))),
        h("p", "It is next due ", clock(reminder.nextAt), ". The person who asked for it is not told."),
      ],
      verb: "Cancel reminder",
      async confirm() {
        await api.delete(`/reminders/${reminder.id}`);
        toast("Cancelled the reminder", { text: title(reminder) });
        await listing.refresh();
      },
    });

  const row = (reminder) => {
    const { author, conversation } = reminder;
    const chat = author && h("a", { href: href("conversations", conversation) }, nameOf(author));
    const button = { "aria-label": `Cancel ${title(reminder)}`, onclick: () => cancel(reminder) };
    return h(
      "li.row.schedule",
      { key: reminder.id },
      h(
        "div.grow.stack",
        h("p.excerpt", { dir: "auto" }, h("strong", title(reminder))),
        details(reminder, reminder.lastRun?.startedAt, chat),
      ),
      may("delete reminders") && h("button", button, "Cancel…"),
    );
  };
  const none = empty("calendar", "No reminders", h("p", "A person makes one by asking an Agent in a chat."));
  return () => listed(listing, none, (items) => h("ul.rows", items.map(row)));
}

function details({ agent, channel, cron, timeZone, nextAt, lastRun, fault }, lastAt, asker) {
  const outcome = lastRun && (OUTCOMES[lastRun.outcome] ?? lastRun.outcome?.toLowerCase() ?? "under way");
  const isOverdue = fault && nextAt && new Date(nextAt) < Date.now();
  const failure = lastRun?.failure;
  return [
    fault && notice("warn", h("strong", fault.reason), h("p", sentence(fault.message))),
    failure && notice("warn", h("strong", `The last run failed: ${failure.kind}`), h("p", withCode(failure.explanation))),
    facts({
      Repeats: cron ? dotted(h("code", cron), timeZone) : "No",
      "Next run": nextAt ? dotted(clock(nextAt), isOverdue ? "overdue" : relative(nextAt)) : "None",
      "Last run": lastAt ? dotted(relative(lastAt), outcome) : "None yet",
      Agent: `${agent}, ${channel === BUILT_IN ? "in the built-in chat" : `on ${channel}`}`,
      "Asked by": asker,
    }),
  ];
}
