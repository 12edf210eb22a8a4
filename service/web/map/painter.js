// Paints a map on a canvas: its grid, its points and its labels.

import { themeValue } from "../ui/dom.js";
import { clamp } from "../ui/scales.js";
import { packed, paintDots, paintLine } from "./pixels.js";

// Where a sharp picture takes longer than this, a moving map gets one pixel for each CSS pixel.
const SHARP_BUDGET_MS = 6;

export const isInView = ({ width, height }, x, y) => x > 0 && x < width && y > 0 && y < height;

/** `xs` and `ys` are the points' places in CSS pixels, which `paint` keeps up to date. */
export function painter(canvas, xs, ys) {
  const context = canvas.getContext("2d", { alpha: false });
  const [fineXs, fineYs] = [new Float64Array(xs.length), new Float64Array(xs.length)];
  let image;
  let sharpMs = 0;

  /**
   * `coats` are `{codes, colors}`, painted in turn; a colour of 0 leaves its points out.
   * Returns whether the picture is as sharp as the screen.
   */
  function paint(projection, lens, coats, isMoving) {
    const sharp = Math.min(devicePixelRatio, 2);
    const isSharp = !(isMoving && sharp > 1 && sharpMs > SHARP_BUDGET_MS);
    resize(...[lens.width, lens.height].map((side) => Math.round(side * (isSharp ? sharp : 1))));
    const [started, ratio] = [performance.now(), image.width / lens.width];
    const { lines, labels } = projection.guides(lens);
    image.pixels.fill(packed(themeValue("--surface")));
    const grid = packed(themeValue("--grid"));
    const inPixels = (line) => line.map((at) => Math.round(at * ratio));
    for (const line of lines) paintLine(image, inPixels(line), grid);
    paintPoints(projection.project(lens, xs, ys), lens, coats, ratio);
    context.putImageData(image.data, 0, 0);
    writeLabels(context, labels, ratio);
    if (isSharp) sharpMs = performance.now() - started;
    return isSharp;
  }

  function resize(width, height) {
    if (image?.width === width && image.height === height) return;
    const data = new ImageData(width, height);
    image = { data, pixels: new Int32Array(data.data.buffer), width, height };
    Object.assign(canvas, { width, height });
  }

  function paintPoints(layers, lens, coats, ratio) {
    let inView = 0;
    for (let point = 0; point < xs.length; point++) {
      fineXs[point] = xs[point] * ratio;
      fineYs[point] = ys[point] * ratio;
      if (isInView(lens, xs[point], ys[point])) inView++;
    }
    // Dots grow with the room that each has.
    const radius = clamp(0.3 + 0.3 * ((lens.width * lens.height) / inView) ** 0.4, 0.8, 4.5);
    for (const { codes, colors } of coats) {
      const dots = { xs: fineXs, ys: fineYs, codes, colors };
      for (const { order, prominence } of layers) {
        const opacity = prominence * (radius < 2 ? 0.7 : 0.85);
        paintDots(image, dots, order, ratio * radius * Math.sqrt(prominence), opacity);
      }
    }
  }

  return paint;
}

function writeLabels(context, labels, ratio) {
  const { fontFamily } = getComputedStyle(context.canvas);
  context.setTransform(ratio, 0, 0, ratio, 0, 0);
  context.fillStyle = themeValue("--muted");
  context.strokeStyle = themeValue("--surface");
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
