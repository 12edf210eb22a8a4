// The canvas of points, and what can be done on it. Where they fall is up to a projection:
//   drag(dx, dy, lens)      answers a drag, by moving the lens or by turning itself
//   reset()                 undoes any turning
//   project(lens, xs, ys)   fills in each point's place, and gives layers of points, back to front
//   guides(lens)            gives the lines and labels of the axes
// The lens has the canvas's `width` and `height`, the `x` and `y` on it of the data's middle, and
// a `zoom`. Places are in CSS pixels.

import { h, themeValue } from "./dom.js";
import { listenForKeys, listenForPointers } from "./gestures.js";
import { packed, paintDots, paintLine } from "./pixels.js";
import { clamp } from "./scales.js";

const KEY_DRAG = 40;
const HOVER_REACH = 14;
const FADED = 0.12;
const ZOOM_LIMITS = [0.25, 10_000];
// Where a sharp picture takes longer than this, a moving map gets one pixel for each CSS pixel.
const SHARP_BUDGET_MS = 6;
const AT_REST_MS = 200;
const KEYS = "Arrows move, + and − zoom, 0 fits, N and P step through the rows";

/** `describe(point, x, y)` is told which point is marked, or null. */
export function scatter(length, describe, signal) {
  const canvas = h("canvas", {
    tabIndex: 0,
    role: "application",
    "aria-label": `Map of the rows. ${KEYS}.`,
  });
  const ring = h("div.ring", { hidden: true });
  const context = canvas.getContext("2d", { alpha: false });
  const [xs, ys, fineXs, fineYs] = Array.from({ length: 4 }, () => new Float64Array(length));
  const lens = { width: 0, height: 0, x: 0, y: 0, zoom: 1 };
  let projection, coloring, image, frame, resting;
  let sharpMs = 0;
  let [marked, singledOut] = [null, null];

  const isInView = (point) =>
    xs[point] > 0 && xs[point] < lens.width && ys[point] > 0 && ys[point] < lens.height;

  function render(isMoving = false) {
    cancelAnimationFrame(frame);
    clearTimeout(resting);
    frame = null;
    if (!lens.width) return;
    const sharp = Math.min(devicePixelRatio, 2);
    const isCoarse = isMoving && sharp > 1 && sharpMs > SHARP_BUDGET_MS;
    const [width, height] = [lens.width, lens.height].map((side) =>
      Math.round(side * (isCoarse ? 1 : sharp)),
    );
    if (image?.width !== width || image.height !== height) {
      const data = new ImageData(width, height);
      image = { data, pixels: new Int32Array(data.data.buffer), width, height };
      Object.assign(canvas, { width, height });
    }
    const started = performance.now();
    paintAll(width / lens.width);
    if (isCoarse) resting = setTimeout(render, AT_REST_MS);
    else sharpMs = performance.now() - started;
  }

  function paintAll(ratio) {
    const { lines, labels } = projection.guides(lens);
    image.pixels.fill(packed(themeValue("--surface")));
    const grid = packed(themeValue("--grid"));
    for (const line of lines)
      paintLine(
        image,
        line.map((at) => Math.round(at * ratio)),
        grid,
      );
    paintPoints(projection.project(lens, xs, ys), ratio);
    context.putImageData(image.data, 0, 0);
    writeLabels(context, labels, ratio);
  }

  function paintPoints(layers, ratio) {
    let inView = 0;
    for (let point = 0; point < length; point++) {
      fineXs[point] = xs[point] * ratio;
      fineYs[point] = ys[point] * ratio;
      if (isInView(point)) inView++;
    }
    // Dots grow with the room that each has.
    const radius = clamp(0.3 + 0.3 * ((lens.width * lens.height) / inView) ** 0.4, 0.8, 4.5);
    function paint(isWanted, strength) {
      const colors = coloring.colors.map((color, code) => (isWanted(code) ? color : 0));
      const dots = { xs: fineXs, ys: fineYs, codes: coloring.codes, colors };
      for (const { order, prominence } of layers) {
        const opacity = strength * prominence * (radius < 2 ? 0.7 : 0.85);
        paintDots(image, dots, order, ratio * radius * Math.sqrt(prominence), opacity);
      }
    }
    if (singledOut !== null) paint((code) => code !== singledOut, FADED);
    paint(isShown, 1);
  }

  const isShown = (code) => singledOut === null || code === singledOut;

  function redraw(isMoving) {
    mark(null);
    frame ??= requestAnimationFrame(() => render(isMoving));
  }

  function drag(dx, dy) {
    projection.drag(dx, dy, lens);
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
    projection.reset();
    redraw();
  }

  function mark(point) {
    marked = point;
    ring.hidden = point === null;
    if (point === null) return describe(null);
    ring.style.translate = `${xs[point]}px ${ys[point]}px`;
    describe(point, xs[point], ys[point]);
  }

  function nearest([x, y]) {
    let [best, least] = [null, HOVER_REACH ** 2];
    for (let point = 0; point < length; point++) {
      const distance = (xs[point] - x) ** 2 + (ys[point] - y) ** 2;
      if (distance < least && isShown(coloring.codes[point])) [best, least] = [point, distance];
    }
    return best;
  }

  function step(by) {
    const point = ((marked ?? Math.min(-by, 0)) + by + length) % length;
    if (frame) render();
    if (!isInView(point)) {
      lens.x += lens.width / 2 - xs[point];
      lens.y += lens.height / 2 - ys[point];
      render();
    }
    mark(point);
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
  listenForPointers(canvas, { drag, zoom, fit, point: (at) => mark(at && nearest(at)) });
  listenForKeys(canvas, { zoom, fit, step, nudge: (dx, dy) => drag(dx * KEY_DRAG, dy * KEY_DRAG) });

  return {
    elements: [canvas, ring, h("p.keys", { "aria-hidden": true }, KEYS)],
    zoom,
    fit,
    project(chosen) {
      projection = chosen;
      fit();
    },
    color({ codes, palette }, code) {
      [coloring, singledOut] = [{ codes, colors: Int32Array.from(palette, packed) }, code];
      redraw();
    },
  };
}

function writeLabels(context, labels, ratio) {
  const { fontFamily } = getComputedStyle(context.canvas);
  context.setTransform(ratio, 0, 0, ratio, 0, 0);
  Object.assign(context, {
    fillStyle: themeValue("--muted"),
    strokeStyle: themeValue("--surface"),
  });
  Object.assign(context, { lineWidth: 3, lineJoin: "round", textBaseline: "middle" });
  for (const { text, x, y, align = "center", isTitle } of labels) {
    Object.assign(context, { textAlign: align, font: `${isTitle ? 600 : 400} 11px ${fontFamily}` });
    const { width } = context.measureText(text);
    const before = width * { left: 0, center: 0.5, right: 1 }[align];
    const last = context.canvas.width / ratio - 4 - width;
    const at = isTitle ? before + clamp(x - before, 4, last) : x;
    context.strokeText(text, at, y);
    context.fillText(text, at, y);
  }
}
