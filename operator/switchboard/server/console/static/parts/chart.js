// A column chart, drawn as paths. The pointer or the arrow keys read out one interval.

import { h } from "../core/dom.js";
import { redraw } from "../core/screen.js";

const HEIGHT = 100;
const GAP = 0.14;
const KEY_STEPS = { ArrowLeft: -1, ArrowRight: 1, Home: -Infinity, End: Infinity };

/**
 * Returns the view of a chart. Each of `series` has a `label` and reads its `value` from a point.
 * They are stacked, or else drawn with the first in front.
 */
export function columnChart({ title, series, format, isStacked = false }) {
  let chosen = null;

  const choose = (index) => {
    chosen = index;
    redraw();
  };

  const tops = (point) => {
    let below = 0;
    return series.map(({ value }) => (below = (isStacked ? below : 0) + (value(point) ?? 0)));
  };

  const values = (point) =>
    series.map(({ label, value }) => `${label}: ${value(point) === null ? "none" : format(value(point))}`);

  /** `total` is the point for the whole period, and `name` gives an interval's words. */
  return (points, total, name) => {
    const last = points.length - 1;
    const within = (index) => Math.max(0, Math.min(last, index));
    const at = chosen === null ? null : within(chosen);
    const scale = roundUp(Math.max(...points.flatMap(tops)));
    const columns = (layer) =>
      points.map((point, x) => column(x, (tops(point)[layer] / scale) * HEIGHT)).join("");

    const onkeydown = (event) => {
      if (!Object.hasOwn(KEY_STEPS, event.key)) return;
      event.preventDefault();
      choose(within((at ?? last) + KEY_STEPS[event.key]));
    };
    const point = (event) => {
      const { left, width } = event.currentTarget.getBoundingClientRect();
      choose(within(Math.floor(((event.clientX - left) / width) * points.length)));
    };
    const plot = {
      tabindex: 0,
      role: "slider",
      "aria-label": `${title} by interval`,
      "aria-valuemin": 0,
      "aria-valuemax": last,
      "aria-valuenow": at ?? last,
      "aria-valuetext": [name(points[at ?? last]), ...values(points[at ?? last])].join(", "),
      onkeydown,
      onpointermove: point,
      onpointerdown: point,
      onpointerleave: (event) => event.pointerType === "mouse" && choose(null),
      onfocus: () => choose(at ?? last),
      onblur: () => choose(null),
    };
    const drawing = { viewBox: `0 0 ${points.length} ${HEIGHT}`, preserveAspectRatio: "none" };
    return h(
      "section.card.chart",
      { "aria-label": title },
      h("header", h("h2", title), h("span.faint", at === null ? "Whole period" : name(points[at]))),
      h(
        "ul.legend",
        values(at === null ? total : points[at]).map((text, layer) => h("li", { class: `layer-${layer}` }, text)),
      ),
      h(
        "div.plot",
        plot,
        h("span.faint.scale", format(scale)),
        h(
          "svg",
          { ...drawing, "aria-hidden": true },
          h("path.chosen", { d: at === null ? "" : `M${at} 0h1v${HEIGHT}h-1z` }),
          series.map((_, layer) => h("path", { class: `layer-${layer}`, d: columns(layer) })).reverse(),
        ),
      ),
      h("p.faint.ends", { "aria-hidden": true }, h("span", name(points[0])), h("span", name(points[last]))),
    );
  };
}

/** A value above zero always shows, however small it is. */
function column(x, height) {
  return height > 0 ? `M${x + GAP} ${HEIGHT}v${-Math.max(height, 1)}h${1 - 2 * GAP}V${HEIGHT}z` : "";
}

function roundUp(most) {
  const power = 10 ** Math.floor(Math.log10(Math.max(most, 1)));
  return [1, 2, 3, 4, 5, 6, 8, 10].find((step) => step * power >= most) * power;
}
