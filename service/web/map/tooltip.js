// What is known of the row under the pointer.

import { absent, fill, h } from "../ui/dom.js";
import { number, shortened } from "../ui/format.js";

const MOST_LINES = 8;
const LONGEST_TEXT = 240;
const GAP = 14;

/** `rows` is from `mapRows`; `current()` gives the `axes` and the `coloring` now on the map. */
export function tooltip(rows, current) {
  const element = h("div.tooltip", { hidden: true, role: "status" });

  /** Shows a point's row beside (x, y), or nothing for null. */
  function describe(point, x, y) {
    element.hidden = point === null;
    if (point === null) return;
    const { axes, coloring } = current();
    const lines = [
      ...(coloring.valueAt ? [[coloring.name, coloring.valueAt(point), coloring.absence]] : []),
      ...rows.columns
        .filter(({ name }) => name !== coloring.name)
        .map(({ name, values }) => [name, values[point]]),
    ].slice(0, MOST_LINES);
    lines.push(["Position", axes.map(({ values }) => number(values[point])).join(", ")]);
    fill(element, h("strong", {}, written(rows.nameOf(point))), h("dl", {}, lines.map(line)));
    const { clientWidth, clientHeight } = element.parentElement;
    element.style.left = `${beside(x, element.offsetWidth, clientWidth)}px`;
    element.style.top = `${beside(y, element.offsetHeight, clientHeight)}px`;
  }

  return { element, describe };
}

const beside = (at, size, room) => Math.max(0, at + GAP + size > room ? at - GAP - size : at + GAP);

const written = (value) =>
  typeof value === "number" && !Number.isInteger(value)
    ? number(value, 7)
    : shortened(String(value), LONGEST_TEXT);

const line = ([name, value, absence]) => [
  h("dt", {}, written(name)),
  h("dd", {}, value === null ? absent(absence) : written(value)),
];
