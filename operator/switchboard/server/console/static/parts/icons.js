import { h } from "../core/dom.js";

const RING = "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18z";

const PATHS = {
  channels: "M9 3v5M15 3v5M6 8h12v4a6 6 0 0 1-12 0zM12 18v3",
  chat: "M6 4h12a2 2 0 0 1 2 2v8a2 2 0 0 1-2 2H9l-5 4V6a2 2 0 0 1 2-2z",
  conversations: "M3 4h13v9H7l-4 3zM20 9h1v11l-4-3H9",
  agent: "M5 8h14v11H5zM12 4v4M9 12v2M15 12v2M2 12v3M22 12v3",
  chart: "M4 4v16h16M9 16v-4M13 16V8M17 16v-6",
  calendar: "M4 6h16v14H4zM4 10h16M8 3v4M16 3v4",
  clock: `${RING}M12 7v5l3 2`,
  letter: "M3 5h18v14H3zM3 7l9 6 9-6",
  alert: "M12 4 2.5 20h19zM12 10v4M12 17v.1",
  info: `${RING}M12 11v5M12 8v.1`,
  check: `${RING}M8 12.5l3 3 5-6`,
  person: "M12 4a4 4 0 1 0 0 8 4 4 0 0 0 0-8zM4.5 20a7.5 5.5 0 0 1 15 0",
  lock: "M5 11h14v9H5zM8 11V8a4 4 0 0 1 8 0v3",
  back: "M14 6l-6 6 6 6",
  next: "M10 6l6 6-6 6",
  close: "M6 6l12 12M18 6 6 18",
  send: "M12 19V5M6 11l6-6 6 6",
  file: "M6 3h8l4 4v14H6zM14 3v4h4",
  attach: "M16 7v9a4 4 0 0 1-8 0V6a2.5 2.5 0 0 1 5 0v9a1 1 0 0 1-2 0V7",
  download: "M12 4v11M7 11l5 5 5-5M5 20h14",
  leave: "M10 4H5v16h5M10 12h10M16 8l4 4-4 4",
};

export function icon(name) {
  return h("svg.icon", { viewBox: "0 0 24 24", "aria-hidden": true }, h("path", { d: PATHS[name] }));
}
