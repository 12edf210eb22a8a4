// Which axes a map shows, and fetching the points' places on them.

import { fetchLarge, withQuery } from "../api/client.js";
import { pathOf } from "../api/records.js";
import { adjust } from "../state.js";
import { button, h, options } from "../ui/dom.js";

const AXIS_NAMES = ["X", "Y", "Z"];
const firstNumbers = (length) => Array.from({ length }, (_, at) => at + 1);

/**
 * The job's map on `axes`, such as "1,3", or on those of its plot. `numbers` says which these are.
 * New rows are followed in each axis by the `nBehind` rows that their model was fitted on.
 */
export async function loadMap(job, axes, signal) {
  const fetchOf = (id) => fetchLarge(withQuery(`${pathOf(id)}/map`, { axes }), signal);
  const [map, behind] = await Promise.all([fetchOf(job.id), job.parent && fetchOf(job.parent)]);
  return {
    ...map,
    axes: map.axes.map(({ name, values }, at) => ({
      name,
      values: Float64Array.from(behind ? values.concat(behind.axes[at].values) : values),
    })),
    numbers: axes ? axes.split(",").map(Number) : firstNumbers(map.axes.length),
    nBehind: behind?.rows.length ?? 0,
  };
}

/** Menus of the axes and the choice of 2-D or 3-D, for a map that has three axes or more. */
export function axisControls(total) {
  const all = firstNumbers(total);
  let numbers;
  const choose = (chosen) => adjust({ axes: chosen.join() });
  const menus = AXIS_NAMES.map((name, at) => {
    // Choosing an axis that is already shown swaps the two.
    const onchange = () => {
      const wanted = Number(select.value);
      choose(numbers.map((each) => (each === wanted ? numbers[at] : each)).with(at, wanted));
    };
    const select = h("select", { onchange, "aria-label": name }, options(all.map((n) => [n, n])));
    return { select, label: h("label", {}, name, select) };
  });
  const dimensions = [2, 3].map((wanted) =>
    button(`${wanted}-D`, () => choose([...new Set([...numbers, ...all])].slice(0, wanted))),
  );

  function show(shown) {
    numbers = shown;
    menus.forEach(({ select, label }, at) => {
      label.hidden = at >= numbers.length;
      select.value = numbers[at];
    });
    dimensions.forEach((each, at) => (each.ariaPressed = numbers.length === at + 2));
  }

  const content = [menus.map(({ label }) => label), h("div.segments", {}, dimensions)];
  return { element: total >= 3 && h("div.axes", {}, content), show };
}
