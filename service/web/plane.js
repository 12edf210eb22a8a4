// The flat map. It is a plain canvas because Plotly's fast 2-D scatter needs eval, which the
// page's Content-Security-Policy forbids. Both axes share one scale, so distances are true.

import { h, themeValue } from "./dom.js";
import { packed, paintDots } from "./dots.js";
import { extent, ticks } from "./format.js";
import { listenForKeys, listenForPointers } from "./gestures.js";

const PADDING = 44;
const KEY_PAN = 48;
const HOVER_REACH = 14;
const ZOOM_LIMITS = [0.25, 10_000];
const KEYS = "Arrows pan, + and − zoom, 0 fits, N and P step through the rows";

const clamp = (value, low, high) => Math.min(high, Math.max(low, value));

export function plane(describe, signal) {
  const canvas = h("canvas", { tabIndex: 0, role: "application", "aria-label": `Map of the rows. ${KEYS}.` });
  const ring = h("div.ring", { hidden: true });
  const element = h("div.plane", {}, canvas, ring, h("p.keys", { "aria-hidden": true }, KEYS));
  const context = canvas.getContext("2d", { alpha: false });
  let axes, bounds, paint, image, frame;
  let [width, height] = [0, 0];
  let view = { x: 0, y: 0, zoom: 1 };
  let marked = null;

  /** CSS pixels for each unit of the data, along x and y. */
  function scales() {
    const [across, up] = [width, height].map((room, axis) =>
      (room - 2 * PADDING) / (bounds[axis][1] - bounds[axis][0]));
    const finite = (scale) => view.zoom * (Number.isFinite(scale) ? scale : 1);
    return axes[1].name ? Array(2).fill(finite(Math.min(across, up))) : [finite(across), finite(up / 3)];
  }

  function toScreen(x, y) {
    const [across, up] = scales();
    return [width / 2 + (x - view.x) * across, height / 2 - (y - view.y) * up];
  }

  function render() {
    frame = null;
    if (!image || !axes) return;
    const ratio = image.width / width;
    const [across, up] = scales();
    const { xs, ys } = paint;
    const [[left, top], [dataX, dataY]] = [[width / 2, height / 2], axes.map((axis) => axis.values)];
    const { x, y } = view;
    let visible = 0;
    for (let point = 0; point < xs.length; point++) {
      xs[point] = ratio * (left + (dataX[point] - x) * across);
      ys[point] = ratio * (top - (dataY[point] - y) * up);
      if (xs[point] > 0 && xs[point] < image.width && ys[point] > 0 && ys[point] < image.height) visible++;
    }
    const marks = [
      ticks(x - left / across, x + left / across, width / 130),
      axes[1].name ? ticks(y - top / up, y + top / up, height / 130) : [],
    ];
    paintGrid(marks, ratio);
    const radius = clamp(0.3 * Math.sqrt((width * height) / visible) ** 0.8 + 0.3, 0.8, 4.5);
    paintDots(image, { ...paint, radius: radius * ratio, opacity: radius < 2 ? 0.65 : 0.82 });
    context.putImageData(image.data, 0, 0);
    writeAxes(marks, ratio);
  }

  function paintGrid([columns, rows], ratio) {
    const line = packed(themeValue("--grid"));
    const first = image.pixels.subarray(0, image.width).fill(packed(themeValue("--surface")));
    for (const [value] of columns) first[Math.round(ratio * toScreen(value, 0)[0])] = line;
    for (let row = 1; row < image.height; row++) image.pixels.set(first, row * image.width);
    for (const [value] of rows) {
      const start = Math.round(ratio * toScreen(0, value)[1]) * image.width;
      image.pixels.fill(line, start, start + image.width);
    }
  }

  function writeAxes([columns, rows], ratio) {
    context.setTransform(ratio, 0, 0, ratio, 0, 0);
    const { fontFamily } = getComputedStyle(canvas);
    Object.assign(context, { fillStyle: themeValue("--muted"), strokeStyle: themeValue("--surface") });
    Object.assign(context, { font: `11px ${fontFamily}`, lineWidth: 4, lineJoin: "round" });
    const write = (text, x, y, align) => {
      context.textAlign = align;
      context.strokeText(text, x, y);
      context.fillText(text, x, y);
    };
    for (const [value, text] of columns) {
      const [x] = toScreen(value, 0);
      if (x > 24 && x < width - 24) write(text, x, height - 8, "center");
    }
    for (const [value, text] of rows) {
      const [, y] = toScreen(0, value);
      if (y > 40 && y < height - 28) write(text, 12, y + 4, "left");
    }
    context.font = `600 11px ${fontFamily}`;
    write(`${axes[0].name} →`, width - 12, height - 26, "right");
    if (axes[1].name) write(`↑ ${axes[1].name}`, 12, 22, "left");
  }

  function move(change) {
    view = { ...view, ...change };
    mark(null);
    frame ??= requestAnimationFrame(render);
  }

  function pan(dx, dy) {
    const [across, up] = scales();
    move({ x: view.x - dx / across, y: view.y + dy / up });
  }

  function zoom(factor, [x, y] = [width / 2, height / 2]) {
    pan(width / 2 - x, height / 2 - y);
    move({ zoom: clamp(view.zoom * factor, ...ZOOM_LIMITS) });
    pan(x - width / 2, y - height / 2);
  }

  function fit() {
    const [x, y] = bounds.map(([low, high]) => (low + high) / 2);
    move({ x, y, zoom: 1 });
  }

  const placeOf = (point) => toScreen(axes[0].values[point], axes[1].values[point]);

  function mark(point) {
    marked = point;
    ring.hidden = point === null;
    if (point === null) return describe(null);
    const [x, y] = placeOf(point);
    ring.style.translate = `${x}px ${y}px`;
    describe(point, x, y);
  }

  function nearest([x, y]) {
    const ratio = image.width / width;
    const { xs, ys, codes, singledOut } = paint;
    let [best, least] = [null, (HOVER_REACH * ratio) ** 2];
    for (let point = 0; point < xs.length; point++) {
      const distance = (xs[point] - x * ratio) ** 2 + (ys[point] - y * ratio) ** 2;
      if (distance < least && (singledOut ?? codes[point]) === codes[point]) [best, least] = [point, distance];
    }
    return best;
  }

  function step(by) {
    const point = ((marked ?? Math.min(-by, 0)) + by + paint.xs.length) % paint.xs.length;
    const [x, y] = placeOf(point);
    if (x < 0 || x > width || y < 0 || y > height) pan(width / 2 - x, height / 2 - y);
    mark(point);
  }

  const sizes = new ResizeObserver(([{ contentRect }]) => {
    if (!contentRect.width) return;
    ({ width, height } = contentRect);
    const ratio = Math.min(devicePixelRatio, 2);
    [canvas.width, canvas.height] = [Math.round(width * ratio), Math.round(height * ratio)];
    const data = new ImageData(canvas.width, canvas.height);
    image = { data, pixels: new Int32Array(data.data.buffer), width: data.width, height: data.height };
    render();
  });
  sizes.observe(element);
  signal.addEventListener("abort", () => sizes.disconnect());
  listenForPointers(canvas, { pan, zoom, fit, point: (at) => mark(at && nearest(at)) });
  listenForKeys(canvas, { zoom, fit, nudge: (dx, dy) => pan(dx * KEY_PAN, dy * KEY_PAN) },
    { n: () => step(1), p: () => step(-1), Escape: () => mark(null) });

  function draw([across, up], { codes, palette }, singledOut) {
    const hasMoved = across !== axes?.[0] || (up && up !== axes[1]);
    const [xs, ys] = [0, 1].map(() => new Float64Array(codes.length));
    paint = { xs, ys, codes, colors: Int32Array.from(palette, packed), singledOut };
    if (!hasMoved) return move({});
    // A single component is spread out vertically, or its points would hide each other.
    axes = [across, up ?? { values: xs.map((_, point) => (point * 0.618034) % 1) }];
    bounds = axes.map((axis) => extent(axis.values));
    fit();
  }

  return { element, draw, zoom, fit };
}
