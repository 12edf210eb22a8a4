// The map with its controls, legend and tooltip. The place holds its `axes`, its `color`, whether
// that is shown `as` classes or a scale, and the class that is singled out, `only`.

import { adjust, place, select, selectionOf, watch } from "../state.js";
import { button, fill, h } from "../ui/dom.js";
import { actionButton, errorNotice } from "../ui/feedback.js";
import { finder } from "../ui/finder.js";
import { counted } from "../ui/format.js";
import { save } from "../ui/transfer.js";
import { axisControls, loadMap } from "./axes.js";
import { colorChoices } from "./choices.js";
import { colorBy, oneColor } from "./coloring.js";
import { ZOOM_STEP } from "./gestures.js";
import { legend, singledOut } from "./legend.js";
import { pictureOf } from "./picture.js";
import { plane } from "./plane.js";
import { scatter } from "./scatter.js";
import { space } from "./space.js";
import { tooltip } from "./tooltip.js";

const TOOLS = { turn: "Turn", move: "Move", lasso: "Lasso" };

/**
 * `map` is from `loadMap` for the present place, and `rows` from `mapRows`. `onShown` is given the
 * points that are lassoed or singled out, or null, and returns what to show for them.
 */
export async function explorer({ job, map, rows, clusterings, onShown }, signal) {
  const colors = colorChoices({ job, rows, columns: map.columns, clusterings }, signal);
  const [key, chosen, outcome] = [h("div.legend"), h("div.chosen"), h("div.stack")];
  const [tools, axes] = [toolButtons(), axisControls(map.n_axes)];
  let source = { name: "Nothing" };
  let coloring, markSingledOut;

  const tip = tooltip(rows, () => ({ axes: map.axes, coloring }));
  const points = scatter(
    {
      length: rows.length,
      nBehind: map.nBehind,
      describe: tip.describe,
      onSelect: (mask) => select(job, mask),
      tool: tools.current,
    },
    signal,
  );
  const colorFinder = finder({
    label: "Colour",
    placeholder: "Find a column",
    matches: colors.matches,
    choose: ({ value }) => adjust({ color: value, as: null, only: null }),
  });
  const rowFinder = finder({
    label: "Find a row",
    placeholder: "Find a row",
    matches: rows.matches,
    choose: ({ value }) => points.pin(value),
  });

  function project(loaded) {
    map = loaded;
    axes.show(map.numbers);
    tools.offer(map.axes.length === 3);
    points.project(map.axes.length === 3 ? space(map.axes) : plane(map.axes));
  }

  function recolor(loaded) {
    source = loaded;
    const asClasses = place().as ? place().as === "classes" : source.isOfIds;
    const painted = source.values ? colorBy(source, asClasses) : oneColor(rows.length);
    coloring = { name: source.name, absence: source.absence, ...painted };
    colorFinder.show(source.name);
    const made = legend(coloring);
    markSingledOut = made.markSingledOut;
    fill(key, made.elements);
    highlight();
  }

  function highlight() {
    const [code, lassoed] = [singledOut(coloring), selectionOf(job)];
    const isShown = (point) =>
      (code === null || coloring.codes[point] === code) && (!lassoed || lassoed[point] === 1);
    const isAll = code === null && !lassoed;
    const mask = isAll ? null : new Uint8Array(rows.length).map((_, point) => isShown(point));
    markSingledOut();
    points.color(coloring, mask);
    fill(chosen, onShown(mask && [...mask.keys()].filter((point) => mask[point])));
  }

  function followPlace() {
    if (followAxes.isStale()) followAxes.load();
    if (followColor.isStale()) followColor.load();
    else highlight();
  }

  const wantedAxes = () => [place().axes];
  const wantedColor = () => [place().color ?? colors.usual, place().as];
  const followAxes = follower(wantedAxes, (axes) => loadMap(job, axes, signal), project, outcome);
  const followColor = follower(wantedColor, colors.load, recolor, outcome);
  project(map);
  recolor(source);
  await followColor.load();
  watch("place", followPlace, signal);
  const theme = matchMedia("(prefers-color-scheme: dark)");
  theme.addEventListener("change", () => recolor(source), { signal });

  const savePicture = async () =>
    save(await pictureOf(points.snapshot(), coloring), `${job.method}-map.png`);
  const total = counted(rows.length, map.nBehind ? "new point" : "point");
  return h(
    "section.card.map",
    { "aria-label": "Map" },
    h(
      "div.toolbar",
      {},
      h("div.colour", {}, h("span.muted", {}, "Colour"), colorFinder.element),
      h("div.search", {}, rowFinder.element),
      axes.element,
      h("span.muted.total", {}, total),
      actionButton("Save picture", savePicture, outcome),
    ),
    outcome,
    h(
      "div.viewport",
      {},
      h("div.surface", {}, points.elements, tip.element),
      h("div.tools", {}, tools.element, zoomButtons(points)),
    ),
    key,
    chosen,
  );
}

/** `load` fetches with `fetchFor(...wanted())`, and shows the latest answer alone. */
function follower(wanted, fetchFor, show, outcome) {
  let asked = JSON.stringify(wanted());
  async function load() {
    const mine = (asked = JSON.stringify(wanted()));
    fill(outcome);
    try {
      const loaded = await fetchFor(...wanted());
      if (asked === mine) show(loaded);
    } catch (error) {
      if (asked === mine) fill(outcome, errorNotice(error, load));
    }
  }
  return { load, isStale: () => asked !== JSON.stringify(wanted()) };
}

function toolButtons() {
  let current;
  const buttons = Object.entries(TOOLS).map(([value, text]) =>
    button(text, () => use(value), { value }),
  );
  function use(tool) {
    current = tool;
    for (const each of buttons) each.ariaPressed = each.value === tool;
  }
  function offer(canTurn) {
    buttons[0].hidden = !canTurn;
    use(canTurn ? "turn" : "move");
  }
  const element = h("div.segments", { role: "group", "aria-label": "What a drag does" }, buttons);
  return { element, offer, current: () => current };
}

const zoomButtons = (points) =>
  h(
    "div.segments",
    {},
    button("−", () => points.zoom(1 / ZOOM_STEP), { "aria-label": "Zoom out" }),
    button("+", () => points.zoom(ZOOM_STEP), { "aria-label": "Zoom in" }),
    button("Fit", points.fit),
  );
