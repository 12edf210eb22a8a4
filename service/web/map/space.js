// The projection of three components: a box that turns, seen without perspective and with one
// scale on all axes. Nearer points are painted later and stronger.

import { clamp, extent, ticks } from "../ui/scales.js";

const HOME = { turn: -0.6, tilt: 0.45 };
const RADIANS_PER_PIXEL = 0.008;
const DEPTH_LEVELS = 256;
const LAYER_PROMINENCE = [0.62, 0.72, 0.82, 0.92, 1];
const TICK_SPACING = 55;

export function space(axes) {
  const [dataX, dataY, dataZ] = axes.map((axis) => axis.values);
  const bounds = axes.map((axis) => extent(axis.values));
  const middle = bounds.map(([low, high]) => (low + high) / 2);
  const diagonal = Math.hypot(...bounds.map(([low, high]) => high - low)) || 1;
  const [levels, order] = [new Uint8Array(dataX.length), new Uint32Array(dataX.length)];
  let { turn, tilt } = HOME;

  /** The directions, in the data, of the screen's right and down and of the viewer. */
  function basis() {
    const [cos, sin] = [Math.cos(turn), Math.sin(turn)];
    const [level, rise] = [Math.cos(tilt), Math.sin(tilt)];
    return {
      right: [cos, -sin, 0],
      down: [-sin * rise, -cos * rise, -level],
      near: [-sin * level, -cos * level, rise],
    };
  }

  const scaleOf = ({ width, height, zoom }) =>
    (zoom * Math.min(0.8 * width, 1.04 * height)) / diagonal;

  function project(lens, xs, ys) {
    const { right, down, near } = basis();
    const scale = scaleOf(lens);
    for (let point = 0; point < xs.length; point++) {
      const x = dataX[point] - middle[0];
      const y = dataY[point] - middle[1];
      const z = dataZ[point] - middle[2];
      xs[point] = lens.x + scale * (x * right[0] + y * right[1]);
      ys[point] = lens.y + scale * (x * down[0] + y * down[1] + z * down[2]);
      levels[point] =
        (DEPTH_LEVELS - 1) * (0.5 + (x * near[0] + y * near[1] + z * near[2]) / diagonal);
    }
    sortByLevel(levels, order);
    const start = (layer) => Math.floor((layer * order.length) / LAYER_PROMINENCE.length);
    return LAYER_PROMINENCE.map((prominence, layer) => ({
      prominence,
      order: order.subarray(start(layer), start(layer + 1)),
    }));
  }

  /** A grid on the box's three far walls, and each axis's values along one of their free edges. */
  function guides(lens) {
    const { right, down, near } = basis();
    const scale = scaleOf(lens);
    const along = (direction, spot) =>
      scale * spot.reduce((sum, value, axis) => sum + (value - middle[axis]) * direction[axis], 0);
    const place = (spot) => [lens.x + along(right, spot), lens.y + along(down, spot)];
    const far = bounds.map((ends, axis) => ends[near[axis] > 0 ? 0 : 1]);
    const close = bounds.map((ends, axis) => ends[near[axis] > 0 ? 1 : 0]);
    const [lines, labels] = [[], []];

    axes.forEach(({ name }, axis) => {
      const [low, high] = bounds[axis];
      const room = scale * (high - low) * Math.hypot(right[axis], down[axis]);
      const marks = room < TICK_SPACING ? [] : ticks(low, high, Math.min(room / TICK_SPACING, 40));
      const others = [0, 1, 2].filter((other) => other !== axis);
      const edge = (value, other) => place(far.with(axis, value).with(other, close[other]));
      for (const value of [low, high, ...marks.map(([at]) => at)]) {
        for (const other of others)
          lines.push([...place(far.with(axis, value)), ...edge(value, other)]);
      }

      const [first, second] = others.map((other) => edge(middle[axis], other)[0]);
      const side = axis === 2 && second < first ? others[1] : others[0];
      const [x, y] = edge(middle[axis], side);
      const [dx, dy] =
        axis === 2 ? [-1, 0] : [x - lens.x, y - lens.y].map((d) => 0.7 * Math.sign(d));
      const align = dx < 0 ? "right" : "left";
      for (const [value, text] of marks) {
        const at = edge(value, side);
        labels.push({ text, x: at[0] + 9 * dx, y: at[1] + 14 * dy, align });
      }
      const [titleX, titleY] = axis === 2 ? edge(high, side) : [x + 64 * dx, y + 40 * dy];
      const title = axis === 2 ? { y: titleY - 22 } : { y: titleY, align };
      labels.push({ text: name, x: titleX, isTitle: true, ...title });
    });
    return { lines, labels };
  }

  function rotate(dx, dy) {
    turn += dx * RADIANS_PER_PIXEL;
    tilt = clamp(tilt + dy * RADIANS_PER_PIXEL, -Math.PI / 2, Math.PI / 2);
  }

  return { project, guides, rotate, reset: () => ({ turn, tilt } = HOME) };
}

/** A counting sort, which takes a small part of a frame where a comparison sort takes several. */
function sortByLevel(levels, order) {
  const next = new Uint32Array(DEPTH_LEVELS + 1);
  for (let point = 0; point < levels.length; point++) next[levels[point] + 1]++;
  for (let level = 1; level < DEPTH_LEVELS; level++) next[level] += next[level - 1];
  for (let point = 0; point < levels.length; point++) order[next[levels[point]]++] = point;
}
