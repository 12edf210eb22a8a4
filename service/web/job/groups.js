// A map's groups, which are its clusters or else its classes: their sizes, and their profile.

import { post } from "../api/client.js";
import { list } from "../api/records.js";
import { classColor, noiseColor } from "../map/coloring.js";
import { adjust, place, watch } from "../state.js";
import { absent, button, fill, h, meter, options, swatch, table } from "../ui/dom.js";
import { actionButton, eventually } from "../ui/feedback.js";
import { count, naturally, percent, shortened } from "../ui/format.js";
import { profileWhenDone } from "./profile.js";

const NOISE = -1;
const MOST_CLUSTERS_LISTED = 200;
const MOST_CLASSES_LISTED = 30;
const MOST_CLASSES_PROFILED = 60;
const LONGEST_HEADING = 24;
const LONGEST_JOB_NAME = 200;

/** `clusters` has each point's cluster, for a clustering. The place's `by` names the classes. */
export function groupsCard(job, rows, clusters, signal) {
  const usable = (each) => clusters || new Set(each.values).size <= MOST_CLASSES_PROFILED;
  const classings = rows.classings.filter(usable);
  if (!clusters && !(classings.length > 0 && job.links.profile)) return null;
  const body = h("div.stack");
  const menu = h(
    "select",
    { onchange: () => adjust({ by: menu.value }) },
    options(classings.map(({ name }) => [name, name])),
  );
  let shown = null;

  function follow() {
    const classes = classings.find(({ name }) => name === place().by) ?? classings[0];
    if (classes === shown) return;
    shown = classes;
    menu.value = classes?.name;
    if (clusters) return fill(body, clusterTable(job, clusters, classes));
    const name = shortened(`Classes in ${classes.name}`, LONGEST_JOB_NAME);
    const ask = { text: "Explain the classes", body: { name, by: classes.name } };
    fill(body, profileSection(job, rows, ask, String, signal));
  }

  watch("place", follow, signal);
  const ask = { text: "Explain the clusters", body: { name: "Clusters" } };
  const chooser = h("label.inline", {}, clusters ? "Counted by" : "In the column", menu);
  return h(
    "section.card",
    {},
    h(
      "div.heading",
      {},
      h("h2", {}, clusters ? "Clusters" : "Classes"),
      classings.length > 0 && chooser,
    ),
    body,
    clusters && profileSection(job, rows, ask, (group) => `Cluster ${group}`, signal),
  );
}

/** The profile that was made before under this name, or else a button that makes it. */
function profileSection(job, rows, { text, body }, titleOf, signal) {
  if (!job.links.profile) return null;
  const show = (profile) =>
    eventually("Comparing…", () => profileWhenDone(profile, rows, signal, titleOf));
  return eventually("", async () => {
    const { items } = await list("jobs", { parent: job.id, name: body.name }, signal);
    const made = items.find(({ status }) => !["failed", "canceled"].includes(status));
    if (made) return show(made);
    const [section, outcome] = [h("div.stack"), h("div.stack")];
    const start = async () => fill(section, show(await post(job.links.profile, body)));
    const about = h("span.muted", {}, "Finds the columns that set each one apart.");
    return fill(section, h("div.actions", {}, actionButton(text, start, outcome), about), outcome);
  });
}

function tally(values) {
  const counts = new Map();
  for (const value of values) counts.set(value, (counts.get(value) ?? 0) + 1);
  return counts;
}

const commonest = (counts, most) =>
  [...counts.keys()].sort((a, b) => counts.get(b) - counts.get(a)).slice(0, most);

/** Each cluster's size and, where there are labels, how many of its rows are of each class. */
function clusterTable(job, clusters, { values: labels } = {}) {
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
    const cell = (name) =>
      h(
        "td.heat",
        { style: `--share: ${(counts.get(name) ?? 0) / size}` },
        count(counts.get(name) ?? 0),
      );
    return h(
      "tr",
      {},
      h("th.beside", { scope: "row" }, clusterName(job, cluster)),
      h("td", {}, count(size)),
      h("td.share", {}, percent(size / clusters.length), meter(size / clusters.length)),
      classes.map(cell),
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
