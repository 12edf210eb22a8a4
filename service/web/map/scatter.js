// The canvas of points, and what can be done on it. Where they fall is up to a projection:
//   project(lens, xs, ys)   fills in each point's place, and gives layers of points, back to front
//   guides(lens)            gives the lines and labels of the axes
//   rotate(dx, dy), reset() turn it and undo that, if it is one that turns
// The lens has the canvas's `width` and `height`, the `x` and `y` on it of the data's middle, and
// a `zoom`. Places are in CSS pixels.

import { h, themeValue } from "../ui/dom.js";
import { clamp } from "../ui/scales.js";
import { absentColor } from "./coloring.js";
import { listenForKeys, listenForPointers } from "./gestures.js";
import { lasso } from "./lasso.js";
import { isInView, painter } from "./painter.js";
import { blend, packed } from "./pixels.js";

const KEY_DRAG = 40;
const HOVER_REACH = 14;
const ZOOM_LIMITS = [0.25, 10_000];
const FADED_WEIGHT = 44;
const AT_REST_MS = 200;
const KEYS = "Arrows move, + and − zoom, 0 fits, N and P step through the rows, Escape clears";

/**
 * The first `length` points are the map's own; `nBehind` more are a grey backdrop.
 * `describe(point, x, y)` is told which point is marked, or null. `onSelect` is given a 1 for each
 * lassoed point, or null. `tool()` says what a drag does: "move", "turn" or "lasso".
 */
export function scatter({ length, nBehind, describe, onSelect, tool }, signal) {
  const canvas = h("canvas", {
    tabIndex: 0,
    role: "application",
    "aria-label": `Map of the rows. ${KEYS}.`,
  });
  const [ring, outline] = [h("div.ring", { hidden: true }), lasso()];
  const [xs, ys] = [new Float64Array(length + nBehind), new Float64Array(length + nBehind)];
  const paint = painter(canvas, xs, ys);
  const lens = { width: 0, height: 0, x: 0, y: 0, zoom: 1 };
  let projection, coats, frame, resting;
  // A point is marked while it is pointed at; one that was searched for, until the next press.
  let [marked, pinned, shown] = [null, null, null];

  const isShown = (point) => !shown || shown[point] === 1;
  const isVisible = (point) => isInView(lens, xs[point], ys[point]);

  function render(isMoving = false) {
    cancelAnimationFrame(frame);
    clearTimeout(resting);
    frame = null;
    if (!lens.width || !projection || !coats) return;
    if (!paint(projection, lens, coats, isMoving)) resting = setTimeout(render, AT_REST_MS);
    mark(marked);
  }

  function redraw(isMoving) {
    marked = null;
    frame ??= requestAnimationFrame(() => render(isMoving));
  }

  function pan(dx, dy) {
    lens.x += dx;
    lens.y += dy;
    redraw(true);
  }

  function turn(dx, dy) {
    projection.rotate(dx, dy);
    redraw(true);
  }

  function zoom(factor, [x, y] = [lens.width / 2, lens.height / 2]) {
    const growth = clamp(lens.zoom * factor, ...ZOOM_LIMITS) / lens.zoom;
    lens.x = x + (lens.x - x) * growth;
    lens.y = y + (lens.y - y) * growth;
    lens.zoom *= growth;
    redraw(true);
  }

  function fit() {
    Object.assign(lens, { x: lens.width / 2, y: lens.height / 2, zoom: 1 });
    projection.reset?.();
    redraw();
  }

  function mark(wanted) {
    marked = wanted;
    const point = marked ?? pinned;
    ring.hidden = point === null || !isVisible(point);
    if (ring.hidden) return describe(null);
    ring.style.translate = `${xs[point]}px ${ys[point]}px`;
    describe(point, xs[point], ys[point]);
  }

  function nearest([x, y]) {
    let [best, least] = [null, HOVER_REACH ** 2];
    for (let point = 0; point < length; point++) {
      const distance = (xs[point] - x) ** 2 + (ys[point] - y) ** 2;
      if (distance < least && isShown(point)) [best, least] = [point, distance];
    }
    return best;
  }

  /** Marks the next point, or the one before, among those that are shown and in view. */
  function step(by) {
    let point = marked ?? pinned ?? Math.min(-by, 0);
    if (frame) render();
    for (let tried = 0; tried < length; tried++) {
      point = (point + by + length) % length;
      if (isShown(point) && isVisible(point)) return mark(point);
    }
  }

  /** Keeps a point marked, and brings it into view; null lets go. */
  function pin(point) {
    [marked, pinned] = [null, point];
    if (point !== null && !isVisible(point)) {
      pan(lens.width / 2 - xs[point], lens.height / 2 - ys[point]);
    }
    render();
  }

  function release(isComplete) {
    const isInside = outline.close();
    if (!isInside || !isComplete) return;
    const mask = new Uint8Array(length).map((_, point) => isInside(xs[point], ys[point]));
    onSelect(mask.includes(1) ? mask : null);
  }

  /** The points for which `mask` holds 0 are faded, and can be neither pointed at nor stepped to. */
  function color({ codes, palette }, mask) {
    // Two more colours: none, and that of the backdrop.
    const colors = Int32Array.from([...palette.map(packed), 0, packed(absentColor())]);
    const [none, backdrop] = [palette.length, palette.length + 1];
    // Paler rather than more transparent, or a crowd of faded points would add up to full colour.
    const surface = packed(themeValue("--surface"));
    const faded = colors.map((each) => each && blend(surface, each, FADED_WEIGHT));
    const coat = (codeOf, shades = colors) => ({
      codes: new Uint32Array(length + nBehind).map((_, point) => codeOf(point)),
      colors: shades,
    });
    shown = mask;
    coats = [
      nBehind > 0 && coat((point) => (point < length ? none : backdrop)),
      mask && coat((point) => (point < length && !mask[point] ? codes[point] : none), faded),
      coat((point) => (point < length && isShown(point) ? codes[point] : none)),
    ].filter(Boolean);
    redraw();
  }

  const sizes = new ResizeObserver(([{ contentRect }]) => {
    const { width, height } = contentRect;
    if (!width) return;
    lens.x += (width - lens.width) / 2;
    lens.y += (height - lens.height) / 2;
    Object.assign(lens, { width, height });
    render();
  });
  sizes.observe(canvas);
  signal.addEventListener("abort", () => sizes.disconnect());

  const drags = { move: pan, turn, lasso: (dx, dy, at) => outline.extend(at) };
  listenForPointers(canvas, {
    press(at) {
      pinned = null;
      mark(marked);
      if (tool() === "lasso") outline.start(at);
    },
    drag: (...stroke) => drags[tool()](...stroke),
    point: (at) => mark(at && nearest(at)),
    release,
    pan,
    zoom,
    fit,
  });
  listenForKeys(canvas, {
    nudge: (dx, dy, isShifted) =>
      (projection.rotate && !isShifted ? turn : pan)(dx * KEY_DRAG, dy * KEY_DRAG),
    clear() {
      pin(null);
      onSelect(null);
    },
    zoom,
    fit,
    step,
  });

  return {
    elements: [canvas, outline.element, ring, h("p.keys", { "aria-hidden": true }, KEYS)],
    zoom,
    fit,
    pin,
    color,
    project(chosen) {
      projection = chosen;
      fit();
    },
    /** The canvas, sharp and up to date. */
    snapshot() {
      render();
      return canvas;
    },
  };
}
