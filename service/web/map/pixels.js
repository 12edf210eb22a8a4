// Paints straight into an image's pixels. For many thousands of dots this is far quicker than a
// canvas path for each, and unlike WebGL it is as quick without a graphics card.

import { channels } from "./coloring.js";

/** A colour as ImageData holds it on a little-endian machine. */
export function packed(hex) {
  const [red, green, blue] = channels(hex);
  return (255 << 24) | (blue << 16) | (green << 8) | red;
}

/** `weight` is out of 256. Red and blue, a byte apart, share one multiplication. */
export function blend(under, over, weight) {
  const redBlue = Math.imul(over & 0xff00ff, weight) + Math.imul(under & 0xff00ff, 256 - weight);
  const green = (over & 0xff00) * weight + (under & 0xff00) * (256 - weight);
  return 0xff000000 | ((redBlue >>> 8) & 0xff00ff) | ((green >>> 8) & 0xff00);
}

/** A smooth line, one pixel wide. Only the part within the image costs any time. */
export function paintLine({ pixels, width, height }, [x1, y1, x2, y2], color) {
  const isSteep = Math.abs(y2 - y1) > Math.abs(x2 - x1);
  const [from, side, to, lastSide] = isSteep ? [y1, x1, y2, x2] : [x1, y1, x2, y2];
  const [length, breadth, along, across] = isSteep
    ? [height, width, width, 1]
    : [width, height, 1, width];
  const slope = (lastSide - side) / (to - from);
  const end = Math.min(length, Math.max(from, to));
  for (let step = Math.max(0, Math.ceil(Math.min(from, to))); step < end; step++) {
    const exact = side + slope * (step - from);
    if (!(exact >= 0 && exact < breadth - 1)) continue;
    const at = step * along + Math.floor(exact) * across;
    const share = (256 * (exact % 1)) | 0;
    pixels[at] = blend(pixels[at], color, 256 - share);
    pixels[at + across] = blend(pixels[at + across], color, share);
  }
}

/** Paints the points that `order` lists, each in `colors[codes[point]]` unless that is 0. */
export function paintDots(
  { pixels, width, height },
  { xs, ys, codes, colors },
  order,
  radius,
  opacity,
) {
  const reach = Math.ceil(radius);
  const [offsets, weights] = disc(radius, opacity, width);
  for (let turn = 0; turn < order.length; turn++) {
    const point = order[turn];
    const x = Math.floor(xs[point] + 0.5);
    const y = Math.floor(ys[point] + 0.5);
    const color = colors[codes[point]];
    if (!(color && x >= reach && x < width - reach && y >= reach && y < height - reach)) continue;
    const centre = (y * width + x) | 0;
    for (let cell = 0; cell < offsets.length; cell++) {
      const at = centre + offsets[cell];
      pixels[at] = blend(pixels[at], color, weights[cell]);
    }
  }
}

/** The pixels of a soft-edged disc: their offsets from its centre, and their weights. */
function disc(radius, opacity, width) {
  const reach = Math.ceil(radius);
  const [offsets, weights] = [[], []];
  for (let dy = -reach; dy <= reach; dy++) {
    for (let dx = -reach; dx <= reach; dx++) {
      const cover = Math.min(1, radius + 0.5 - Math.hypot(dx, dy));
      if (cover < 0.05) continue;
      offsets.push(dy * width + dx);
      weights.push(256 * cover * opacity);
    }
  }
  return [Int32Array.from(offsets), Int32Array.from(weights)];
}
