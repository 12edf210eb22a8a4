// The flat projection, for one or two components. Both axes share a scale, so distances are true.

import { extent, ticks } from "../ui/scales.js";

const PADDING = 36;
const GRID_SPACING = 70;
const GOLDEN_SHARE = 0.618034;

export function plane([across, up]) {
  const { length } = across.values;
  const scattered = across.values.map((_, point) => (point * GOLDEN_SHARE) % 1);
  // A single component is spread out vertically, or its points would hide each other.
  const [dataX, dataY] = [across.values, up?.values ?? scattered];
  const bounds = [extent(dataX), extent(dataY)];
  const [middleX, middleY] = bounds.map(([low, high]) => (low + high) / 2);
  // Painting in a mixed order keeps the last class of a sorted file from covering the rest.
  const order = Uint32Array.from({ length }, (_, point) => point).sort(
    (a, b) => scattered[a] - scattered[b],
  );

  /** Pixels for each unit of the data, along x and y. */
  function scales({ width, height, zoom }) {
    const [x, y] = [width, height].map(
      (room, axis) => (room - 2 * PADDING) / (bounds[axis][1] - bounds[axis][0]),
    );
    const fitting = up ? [Math.min(x, y), Math.min(x, y)] : [x, y / 3];
    return fitting.map((scale) => zoom * (Number.isFinite(scale) ? scale : 1));
  }

  function project(lens, xs, ys) {
    const [scaleX, scaleY] = scales(lens);
    const { x, y } = lens;
    for (let point = 0; point < length; point++) {
      xs[point] = x + (dataX[point] - middleX) * scaleX;
      ys[point] = y - (dataY[point] - middleY) * scaleY;
    }
    return [{ order, prominence: 1 }];
  }

  function guides(lens) {
    const { width, height } = lens;
    const [scaleX, scaleY] = scales(lens);
    const [left, top] = [middleX - lens.x / scaleX, middleY + lens.y / scaleY];
    const columns = ticks(left, left + width / scaleX, width / GRID_SPACING).map(
      ([value, text]) => ({ text, x: (value - left) * scaleX, y: height - 12 }),
    );
    const rows = (up ? ticks(top - height / scaleY, top, height / GRID_SPACING) : []).map(
      ([value, text]) => ({ text, x: 12, y: (top - value) * scaleY, align: "left" }),
    );
    return {
      lines: [
        ...columns.map(({ x }) => [x, 0, x, height]),
        ...rows.map(({ y }) => [0, y, width, y]),
      ],
      labels: [
        ...columns.filter(({ x }) => x > 24 && x < width - 24),
        ...rows.filter(({ y }) => y > 36 && y < height - 28),
        { text: `${across.name} →`, x: width - 12, y: height - 30, align: "right", isTitle: true },
        { text: up ? `↑ ${up.name}` : "", x: 12, y: 18, align: "left", isTitle: true },
      ],
    };
  }

  return { project, guides };
}
