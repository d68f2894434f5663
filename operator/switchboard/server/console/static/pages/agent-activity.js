// An Agent's turns, latency, failures and tokens over a period, as charts and as a table.

import { h } from "../core/dom.js";
import { redraw } from "../core/screen.js";
import { Source } from "../core/source.js";
import { columnChart } from "../parts/chart.js";
import { card } from "../parts/layout.js";
import { empty, loaded } from "../parts/states.js";
import { count, withCode } from "../parts/words.js";

const POLL_MS = 30_000;

const CLOCK = new Intl.DateTimeFormat(undefined, { timeStyle: "short" });
const HOUR = new Intl.DateTimeFormat(undefined, { weekday: "short", hour: "numeric", minute: "2-digit" });
const DAY = new Intl.DateTimeFormat(undefined, { day: "numeric", month: "short" });

const PERIODS = {
  "1h": ["Last hour", CLOCK],
  "24h": ["Last 24 hours", HOUR],
  "7d": ["Last 7 days", DAY],
  "30d": ["Last 30 days", DAY],
  "90d": ["Last 90 days", DAY],
};

const number = (value) => value.toLocaleString();

function duration(ms) {
  const [size, unit] = ms < 1000 ? [1, "ms"] : ms < 120_000 ? [1000, "s"] : [60_000, "min"];
  return `${(ms / size).toLocaleString(undefined, { maximumSignificantDigits: 2 })} ${unit}`;
}

const of = (label, field) => ({ label, value: (figures) => figures[field] });

const CHARTS = [
  { title: "Turns", format: number, series: [of("Turns", "turns")] },
  { title: "Latency", format: duration, series: [of("Median", "medianMs"), of("95th percentile", "p95Ms")] },
  { title: "Failures", format: number, series: [of("Failed turns", "failed")] },
  {
    title: "Tokens",
    format: number,
    series: [of("Input tokens", "inputTokens"), of("Output tokens", "outputTokens")],
    isStacked: true,
  },
];

export function activity({ api }, signal, agentName) {
  const charts = CHARTS.map(columnChart);
  let period = "24h";
  let { timeZone } = Intl.DateTimeFormat().resolvedOptions();

  async function load() {
    const asked = period;
    try {
      return { ...(await api.get(`/agents/${agentName}/statistics`, { period, timeZone })), period: asked };
    } catch (error) {
      if (error.status !== 400 || timeZone === "UTC") throw error;
      timeZone = "UTC"; // The browser knows its zone by a name that the dispatcher does not.
      return load();
    }
  }
  const source = new Source(signal, POLL_MS, load);

  const onchange = ({ target }) => {
    period = target.value;
    redraw();
    source.refresh();
  };

  const view = ({ total, intervals, failures, period: shown }) => {
    const name = ({ start }) => PERIODS[shown][1].format(new Date(start));
    if (!total.turns) return empty("chart", "No turns in this period", h("p", "A turn counts once it has ended."));
    return [
      h("div.columns.charts", charts.map((chart) => chart(intervals, total, name))),
      failures.length > 0 && card("Why turns failed", h("ul.lines", failures.map(cause))),
      table(intervals, name),
    ];
  };

  return () =>
    h(
      "section.stack",
      { "aria-label": "Activity" },
      h(
        "div.heading",
        h("h2.grow", "Activity"),
        h(
          "select",
          { "aria-label": "Period", value: period, onchange },
          Object.entries(PERIODS).map(([value, [label]]) => h("option", { value }, label)),
        ),
      ),
      loaded(source, view),
    );
}

function cause({ kind, turns, explanation }) {
  return h(
    "li.cause",
    { key: kind },
    h("div.grow", h("strong", kind), h("p.faint", withCode(explanation))),
    h("span", count(turns, "turn")),
  );
}

function table(intervals, name) {
  const columns = CHARTS.flatMap(({ series, format }) => series.map((it) => ({ ...it, format })));
  const cell = (figures, { value, format }) => h("td", value(figures) === null ? "–" : format(value(figures)));
  const row = (figures) =>
    h("tr", h("th", { scope: "row" }, name(figures)), columns.map((it) => cell(figures, it)));
  return h(
    "details.card",
    h("summary", "The same figures as a table"),
    h(
      "div.figures",
      { tabindex: 0, role: "group", "aria-label": "Figures by interval" },
      h(
        "table",
        h("thead", h("tr", ["From", ...columns.map((it) => it.label)].map((it) => h("th", { scope: "col" }, it)))),
        h("tbody", intervals.map(row).reverse()),
      ),
    ),
  );
}
