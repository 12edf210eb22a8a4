// A clustering's table: the size of each cluster, and its rows by class.

import { classColor, noiseColor } from "../map/coloring.js";
import { adjust } from "../state.js";
import { absent, button, h, meter, swatch, table } from "../ui/dom.js";
import { count, naturally, percent, shortened } from "../ui/format.js";

const NOISE = -1;
const MOST_CLUSTERS_LISTED = 200;
const MOST_CLASSES_LISTED = 30;
const LONGEST_HEADING = 24;

function tally(values) {
  const counts = new Map();
  for (const value of values) counts.set(value, (counts.get(value) ?? 0) + 1);
  return counts;
}

const commonest = (counts, most) =>
  [...counts.keys()].sort((a, b) => counts.get(b) - counts.get(a)).slice(0, most);

/** Each cluster's size and, where there are labels, how many of its rows are of each class. */
export function clusterTable(job, clusters, { values: labels } = {}) {
  const [sizes, classSizes] = [tally(clusters), tally(labels ?? [])];
  const classes = commonest(classSizes, MOST_CLASSES_LISTED).sort(
    (a, b) => (a === null) - (b === null) || naturally(a, b),
  );
  const listed = commonest(sizes, MOST_CLUSTERS_LISTED).sort(
    (a, b) => (a === NOISE) - (b === NOISE) || a - b,
  );
  const members = Map.groupBy(labels ?? [], (_, point) => clusters[point]);

  function line(cluster) {
    const [size, counts] = [sizes.get(cluster), tally(members.get(cluster) ?? [])];
    const cell = (n) => h("td.heat", { style: `--share: ${n / size}` }, count(n));
    return h(
      "tr",
      {},
      h("th.beside", { scope: "row" }, clusterName(job, cluster)),
      h("td", {}, count(size)),
      h("td.share", {}, percent(size / clusters.length), meter(size / clusters.length)),
      classes.map((name) => cell(counts.get(name) ?? 0)),
    );
  }

  const heading = (name) =>
    h(
      "th",
      { scope: "col", title: name ?? "" },
      name === null ? absent() : shortened(String(name), LONGEST_HEADING),
    );
  const headings = [h("th.beside", {}, "Cluster"), ["Rows", "Share", ...classes].map(heading)];
  const cuts = [
    classSizes.size > classes.length && `Only the ${classes.length} largest classes are listed.`,
    sizes.size > listed.length && `Only the ${listed.length} largest clusters are listed.`,
  ].filter(Boolean);
  return [
    table("Clusters", headings, listed.map(line)),
    cuts.length > 0 && h("p.help", {}, cuts.join(" ")),
  ];
}

function clusterName(job, cluster) {
  if (cluster === NOISE) return h("span.entry", {}, swatch(noiseColor()), "noise");
  function singleOut() {
    adjust({ color: job.id, as: null, only: cluster });
    document.querySelector(".map").scrollIntoView({ block: "nearest" });
  }
  const properties = { className: "entry", title: "Single out on the map" };
  return button([swatch(classColor(cluster)), String(cluster)], singleOut, properties);
}
