// One gesture is one action, on the item that the person saw. This holds for every page, since the
// events are stopped before they reach any handler.
//
// A guarded control ignores the pointer for a moment. A control is guarded while it is where a click
// has just landed, and after it has taken another button's place.

const GUARD_MS = 600; // Systems count two clicks as a double click for up to 500 ms.
const DRIFT_PX = 10;
const TRIGGERS = "button, a";
const CONTROLS = `${TRIGGERS}, label, input, select, textarea, summary`;

const releases = new WeakMap();
let lastKey = null;

/** The latest use of a button or a link. It has a `point` unless the keyboard made it. */
let gesture = null;

const isRecent = () => gesture !== null && performance.now() - gesture.at < GUARD_MS;

function guard(control, ms) {
  const earlier = releases.get(control);
  const at = performance.now() + ms;
  if (earlier?.at >= at) return;
  clearTimeout(earlier?.timer);
  control.toggleAttribute("data-guarded", true);
  releases.set(control, { at, timer: setTimeout(() => control.removeAttribute("data-guarded"), ms) });
}

const overlap = (one, other) =>
  one.left < other.right && other.left < one.right && one.top < other.bottom && other.top < one.bottom;

const around = ({ x, y }) => new DOMRect(x - DRIFT_PX, y - DRIFT_PX, 2 * DRIFT_PX, 2 * DRIFT_PX);

/** Frame by frame, because the next item, a dialog or another page can arrive at any time. */
function guardPoint(click) {
  if (gesture !== click || !isRecent()) return;
  const area = around(click.point);
  for (const control of document.querySelectorAll(CONTROLS)) {
    const isThere = overlap(area, control.getBoundingClientRect());
    if (isThere) guard(control, click.at + GUARD_MS - performance.now());
  }
  requestAnimationFrame(() => guardPoint(click));
}

function note(event) {
  const point = event.detail ? { x: event.clientX, y: event.clientY } : null;
  gesture = { at: performance.now(), point };
  if (point) guardPoint(gesture);
  else guard(event.target, GUARD_MS);
}

function isRepeat(event) {
  if (!isRecent()) return false;
  if (!gesture.point) return event.detail === 0;
  const { x, y } = gesture.point;
  return Math.max(Math.abs(event.clientX - x), Math.abs(event.clientY - y)) < DRIFT_PX;
}

function onClick(event) {
  if (!event.isTrusted) return; // The page's own call of `click()` is a part of the first gesture.
  const repeats = isRepeat(event);
  if (repeats) {
    event.preventDefault();
    event.stopPropagation();
  }
  if (repeats || event.target.closest(TRIGGERS)) note(event);
}

function onKeyDown(event) {
  if (event.key !== lastKey) gesture = null;
  lastKey = event.key;
  // A held key can wait longer than the guard lasts before it begins to repeat.
  if (event.key === "Enter" && event.repeat && !event.target.matches("textarea")) event.preventDefault();
}

function buttonPlaces() {
  const screen = new DOMRect(0, 0, innerWidth, innerHeight);
  return [...document.querySelectorAll("button")]
    .map((button) => ({ button, label: button.textContent, box: button.getBoundingClientRect() }))
    .filter(({ box }) => overlap(box, screen));
}

/** Changes the page, and guards each button that is now where a different one was. */
export function guardingReplacements(change) {
  const before = buttonPlaces();
  change();
  for (const { button, label, box } of buttonPlaces()) {
    const isSame = (it) => it.button === button && it.label === label;
    const wasThere = before.filter((it) => overlap(it.box, box));
    const hasStayed = wasThere.some((it) => isSame(it) && it.box.top === box.top);
    if (!hasStayed && !wasThere.every(isSame)) guard(button, GUARD_MS);
  }
}

const FIRST = { capture: true };
addEventListener("click", onClick, FIRST);
addEventListener("keydown", onKeyDown, FIRST);
addEventListener("input", () => (gesture = null), FIRST);
// The second press of a double click would otherwise move the focus, or select text.
addEventListener("mousedown", (event) => isRepeat(event) && event.preventDefault(), FIRST);
