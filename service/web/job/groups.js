// A map's groups, which are its clusters or else its classes: their sizes, and their profile.

import { post } from "../api/client.js";
import { list } from "../api/records.js";
import { adjust, place, watch } from "../state.js";
import { fill, h, options } from "../ui/dom.js";
import { actionButton, eventually } from "../ui/feedback.js";
import { asJobName } from "../ui/names.js";
import { clusterTable } from "./clusters.js";
import { profileWhenDone } from "./profile.js";

const MOST_CLASSES_PROFILED = 60;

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
    const name = asJobName(`Classes in ${classes.name}`);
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
