// The outline that the user draws around points.

import { svg } from "../ui/dom.js";

const FEWEST_CORNERS = 3;

export function lasso() {
  const outline = svg("polygon", {});
  let corners = null;

  function show(now) {
    corners = now;
    outline.setAttribute("points", corners?.join(" ") ?? "");
  }

  return {
    element: svg("svg", { class: "lasso", "aria-hidden": true }, outline),
    start: (at) => show([at]),
    extend: (at) => corners && show([...corners, at]),
    /** Ends the stroke, and gives a test of whether (x, y) is inside; null if nothing was drawn. */
    close() {
      const drawn = corners;
      show(null);
      return drawn?.length >= FEWEST_CORNERS ? (x, y) => encloses(drawn, x, y) : null;
    },
  };
}

/** The even-odd rule: a ray from a point inside crosses the outline an odd number of times. */
function encloses(corners, x, y) {
  let isInside = false;
  for (let at = 0, last = corners.length - 1; at < corners.length; last = at++) {
    const from = corners[last];
    const to = corners[at];
    if (from[1] > y === to[1] > y) continue;
    if (x < from[0] + ((y - from[1]) * (to[0] - from[0])) / (to[1] - from[1])) isInside = !isInside;
  }
  return isInside;
}
