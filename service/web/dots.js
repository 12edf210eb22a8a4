// Paints dots straight into pixels. For many thousands this is far quicker than a canvas path
// for each, and unlike WebGL it is as quick without a graphics card.

import { channels } from "./coloring.js";

const FADED = 0.12;
// Visiting rows in steps of a prime keeps the last class of a sorted file from covering the rest.
const STRIDE = 15_485_863;

/** A colour as ImageData holds it on a little-endian machine. */
export function packed(hex) {
  const [red, green, blue] = channels(hex);
  return (255 << 24) | (blue << 16) | (green << 8) | red;
}

/**
 * `image` is `{pixels, width, height}`; `xs` and `ys` are in its pixels. With `singledOut`, points
 * of other codes are faint and lie underneath.
 */
export function paintDots(image, { xs, ys, codes, colors, singledOut, radius, opacity }) {
  const paint = (strength, isWanted) =>
    paintLayer(image, xs, ys, codes, colors, stamp(radius, strength), isWanted);
  if (singledOut !== null) paint(opacity * FADED, (code) => code !== singledOut);
  paint(opacity, (code) => singledOut === null || code === singledOut);
}

/** The pixels of a soft-edged disc: offsets from its centre, and weights out of 256. */
function stamp(radius, opacity) {
  const reach = Math.ceil(radius);
  const cells = [];
  for (let dy = -reach; dy <= reach; dy++) {
    for (let dx = -reach; dx <= reach; dx++) {
      const cover = Math.min(1, radius + 0.5 - Math.hypot(dx, dy));
      if (cover > 0.05) cells.push(dx, dy, 256 * cover * opacity);
    }
  }
  return { reach, cells: Int32Array.from(cells) };
}

function paintLayer({ pixels, width, height }, xs, ys, codes, colors, { reach, cells }, isWanted) {
  const { length } = xs;
  const stride = STRIDE % length || 1;
  for (let done = 0, point = 0; done < length; done++, point = (point + stride) % length) {
    const x = Math.round(xs[point]);
    const y = Math.round(ys[point]);
    const isInside = x >= reach && x < width - reach && y >= reach && y < height - reach;
    if (!isInside || !isWanted(codes[point])) continue;
    const centre = (y * width + x) | 0;
    // Red and blue are blended in one multiplication, having a spare byte between them.
    const redBlue = colors[codes[point]] & 0xff00ff;
    const green = colors[codes[point]] & 0xff00;
    for (let cell = 0; cell < cells.length; cell += 3) {
      const at = centre + cells[cell] + cells[cell + 1] * width;
      const weight = cells[cell + 2];
      const under = pixels[at];
      pixels[at] = 0xff000000 |
        (((Math.imul(redBlue, weight) + Math.imul(under & 0xff00ff, 256 - weight)) >>> 8) & 0xff00ff) |
        (((green * weight + (under & 0xff00) * (256 - weight)) >>> 8) & 0xff00);
    }
  }
}
