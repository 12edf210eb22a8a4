// The cost curve that grows while a job runs.

import { fill, h, svg } from "../ui/dom.js";
import { extent, ticks } from "../ui/scales.js";

const HEIGHT = 300;
const MARGIN = { top: 14, right: 22, bottom: 44 };
const FEWEST_STEPS_SHOWN = 10;
const CHARACTER_WIDTH = 7;

export function costCurve() {
  const element = h("div.curve", { hidden: true });

  /** `points` are `[step, cost]` in order of step. */
  function draw(points) {
    element.hidden = false;
    const width = element.clientWidth;
    if (!width) return;
    const [low, high] = extent(points.map(([, cost]) => cost));
    const last = Math.max(points.at(-1)[0], FEWEST_STEPS_SHOWN);
    const levels = ticks(low, high, 5);
    const left = 32 + CHARACTER_WIDTH * Math.max(...levels.map(([, text]) => text.length), 1);
    const [right, bottom] = [width - MARGIN.right, HEIGHT - MARGIN.bottom];
    const x = (step) => left + (step / last) * (right - left);
    const y = (cost) =>
      bottom - (high > low ? (cost - low) / (high - low) : 0.5) * (bottom - MARGIN.top);
    const text = (content, at, anchor = "middle") =>
      svg("text", { ...at, "text-anchor": anchor }, content);
    const [step, cost] = points.at(-1);
    fill(
      element,
      svg(
        "svg",
        { width, height: HEIGHT, role: "img", "aria-label": "Cost by iteration" },
        levels.map(([level, name]) => [
          svg("line", { x1: left, x2: right, y1: y(level), y2: y(level) }),
          text(name, { x: left - 8, y: y(level) + 4 }, "end"),
        ]),
        ticks(0, last, Math.min(width / 80, FEWEST_STEPS_SHOWN)).map(([at, name]) =>
          text(name, { x: x(at), y: bottom + 20 }),
        ),
        text("Iteration", { x: (left + right) / 2, y: HEIGHT - 4 }),
        text("Cost", { transform: `translate(12 ${bottom / 2}) rotate(-90)` }),
        svg("polyline", { points: points.map(([at, value]) => [x(at), y(value)]).join(" ") }),
        svg("circle", { cx: x(step), cy: y(cost), r: 4 }),
      ),
    );
  }

  return { element, draw };
}
