// The map with its controls, legend and tooltip.

import { colorBy, MOST_NAMED_CLASSES } from "./coloring.js";
import { button, fill, h, options } from "./dom.js";
import { count, counted, number } from "./format.js";
import { ZOOM_STEP } from "./gestures.js";
import { plane } from "./plane.js";
import { scatter } from "./scatter.js";
import { space } from "./space.js";

const MOST_TOOLTIP_NOTES = 8;

/** `axes` are `{name, values}`; `rows` says which of the data's rows the points are, if not all. */
export function explorer({ axes, notes, clusters, rows }, signal) {
  const { length } = axes[0].values;
  const columns = [
    clusters && { name: "Cluster", values: clusters, mostClasses: Infinity },
    notes.labels && { name: notes.label, values: notes.labels, mostClasses: MOST_NAMED_CLASSES },
    ...Object.entries(notes.annotations).map(([name, values]) => ({ name, values })),
  ].filter(Boolean);
  const colorings = [...columns, { name: "Nothing" }];

  const [legend, tooltip] = [h("div.legend"), h("div.tooltip", { hidden: true, role: "status" })];
  const points = scatter(length, describe, signal);
  const surface = h("div.surface", {}, points.elements, tooltip);
  const color = chooser("Colour", colorings, colorings.findIndex(isTelling), recolor);
  const numbered = axes.map((_, at) => ({ name: String(at + 1) }));
  const axisChoosers = ["X", "Y", "Z"]
    .slice(0, axes.length)
    .map((name, index) => chooser(name, numbered, index, () => project(dimensions)));
  const [flat, solid] = [2, 3].map((wanted) => button(`${wanted}-D`, () => project(wanted)));
  let dimensions, shown, coloring, singledOut;

  function project(wanted) {
    dimensions = wanted;
    [flat.ariaPressed, solid.ariaPressed] = [dimensions === 2, dimensions === 3];
    axisChoosers.forEach((each, at) => (each.element.hidden = axes.length < 3 || at >= dimensions));
    shown = axisChoosers.slice(0, dimensions).map((each) => axes[each.chosen()]);
    points.project(dimensions === 3 ? space(shown) : plane(shown));
  }

  function recolor() {
    coloring = colorBy(colorings[color.chosen()], length);
    fill(legend, coloring.classes ? classLegend(coloring, singleOut) : rampLegend(coloring));
    singleOut(null);
  }

  function singleOut(code) {
    singledOut = code === singledOut ? null : code;
    legend
      .querySelectorAll("button")
      .forEach((entry, at) => (entry.ariaPressed = at === singledOut));
    points.color(coloring, singledOut);
  }

  /** Shows the tooltip of a point at (x, y) on the surface, or hides it for null. */
  function describe(point, x, y) {
    tooltip.hidden = point === null;
    if (point === null) return;
    const place = shown.map(({ values }) => number(values[point]));
    const line = (name, value) => [h("dt", {}, name), h("dd", {}, String(value ?? "missing"))];
    fill(
      tooltip,
      h(
        "strong",
        {},
        String(notes.row_names?.[point] ?? `Row ${count((rows?.[point] ?? point) + 1)}`),
      ),
      h(
        "dl",
        {},
        columns.slice(0, MOST_TOOLTIP_NOTES).map(({ name, values }) => line(name, values[point])),
        line("Position", place.join(", ")),
      ),
    );
    const beside = (at, size, room) =>
      Math.max(0, at + 14 + size > room ? at - 14 - size : at + 14);
    tooltip.style.left = `${beside(x, tooltip.offsetWidth, surface.clientWidth)}px`;
    tooltip.style.top = `${beside(y, tooltip.offsetHeight, surface.clientHeight)}px`;
  }

  project(2);
  recolor();
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", recolor, { signal });
  return h(
    "section.card.map",
    { "aria-label": "Map" },
    h(
      "div.toolbar",
      {},
      color.element,
      axisChoosers.map((each) => each.element),
      h("span.muted.total", {}, counted(length, "point")),
      axes.length >= 3 && h("div.segments", {}, flat, solid),
      h(
        "div.segments",
        {},
        button("−", () => points.zoom(1 / ZOOM_STEP), { "aria-label": "Zoom out" }),
        button("+", () => points.zoom(ZOOM_STEP), { "aria-label": "Zoom in" }),
        button("Fit", points.fit),
      ),
    ),
    surface,
    legend,
  );
}

/** Whether colouring by this is a good start, as colouring by the rows' names would not be. */
function isTelling({ values, mostClasses }) {
  if (!values || mostClasses) return true;
  return new Set(values).size <= Math.min(MOST_NAMED_CLASSES, values.length / 2);
}

function chooser(label, choices, first, onchange) {
  const select = h(
    "select",
    { onchange, "aria-label": label },
    options(choices.map(({ name }, at) => [at, name])),
  );
  select.selectedIndex = first;
  return { element: h("label", {}, label, select), chosen: () => select.selectedIndex };
}

function painted(element, background) {
  element.style.background = background;
  return element;
}

function classLegend({ classes, palette }, singleOut) {
  const more = classes.length - MOST_NAMED_CLASSES;
  return [
    classes
      .slice(0, MOST_NAMED_CLASSES)
      .map(({ name, size }, code) =>
        button(
          [painted(h("i"), palette[code]), h("span", {}, name), h("small", {}, `(${count(size)})`)],
          () => singleOut(code),
          { title: `Single out ${name}`, ariaPressed: false },
        ),
      ),
    more > 0 && h("span.muted", {}, `and ${count(more)} more`),
  ];
}

const rampLegend = ({ range, ramp }) =>
  range && [
    number(range[0]),
    painted(h("span.ramp"), `linear-gradient(90deg, ${ramp})`),
    number(range[1]),
  ];
