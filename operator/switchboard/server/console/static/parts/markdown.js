// The dispatcher parses Markdown into a tree, and this builds it from a fixed set of elements.

import { h } from "../core/dom.js";
import { outsideLink } from "./layout.js";

const MAX_TEXTS = 200;
const MAX_CHARACTERS = 100_000;
const EXCERPT_LENGTH = 200;
const PLAIN = new Set("p em strong s code ul blockquote br hr thead tbody tr".split(" "));

const plainText = (text) => h("div.verbatim", { dir: "auto" }, text);

/** Returns a function that gives each item a `body`. It asks only about texts that are new to it. */
export function renderer({ api, may }) {
  let bodies = new Map();
  return async (items, isMarkdown = () => true) => {
    const texts = new Set(may("list messages") ? items.filter(isMarkdown).map((it) => it.text) : []);
    bodies = new Map([...bodies].filter(([text]) => texts.has(text)));
    for (const batch of batches([...texts].filter((text) => !bodies.has(text)))) {
      const trees = await api.trees(batch);
      trees.forEach((tree, at) => bodies.set(batch[at], h("div.markdown", tree.map(build))));
    }
    const bodyOf = (item) => (isMarkdown(item) && bodies.get(item.text)) || plainText(item.text);
    return items.map((item) => ({ ...item, body: bodyOf(item) }));
  };
}

/** Resolves to the rendered start of a text, or to null if the dispatcher cannot parse it for us. */
export async function excerpt({ api, may }, text) {
  const [tree] = may("list messages") ? await api.trees([text]).catch(() => []) : [];
  return tree ? h("div.markdown", shorten(tree, { left: EXCERPT_LENGTH }).map(build)) : null;
}

/** The tree is cut rather than the text, since half of a pair of markers would show as it is. */
function shorten(nodes, budget) {
  return nodes.flatMap((node) => {
    if (budget.left < 0) return [];
    if (typeof node !== "string") return { ...node, children: shorten(node.children, budget) };
    const characters = [...node];
    const kept = characters.slice(0, budget.left).join("");
    budget.left -= characters.length;
    return budget.left < 0 ? `${kept}…` : kept;
  });
}

function* batches(texts) {
  let batch = [];
  let size = 0;
  for (const text of texts) {
    if (batch.length === MAX_TEXTS || (batch.length && size + text.length > MAX_CHARACTERS)) {
      yield batch;
      [batch, size] = [[], 0];
    }
    batch.push(text);
    size += text.length;
  }
  if (batch.length) yield batch;
}

function build(node) {
  if (typeof node === "string") return node;
  const { tag } = node;
  const children = node.children.map(build);
  if (PLAIN.has(tag)) return h(tag, { dir: tag === "p" ? "auto" : null }, children);
  if (tag === "a") return outsideLink(node.href, children);
  if (tag === "ol") return h(tag, { start: node.start }, children);
  if (tag === "li") return h(tag, { value: node.value }, children);
  if (tag === "pre") return h(tag, h("code", children));
  if (tag === "table") return h("div.wide", h(tag, children));
  if (tag === "th" || tag === "td") return h(tag, { "data-align": node.align }, children);
  // A message's headings rank below the page's own.
  if (/^h[1-6]$/.test(tag)) return h(tag < "h3" ? "h3" : "h4", { dir: "auto" }, children);
  return children;
}
