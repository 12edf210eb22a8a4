// What can be done next with a finished map.

import { catalog, kindOf } from "../api/catalog.js";
import { postForm } from "../api/client.js";
import { pointAtForm } from "../form/form.js";
import { paramsGroup } from "../form/request.js";
import { go } from "../state.js";
import { button, h } from "../ui/dom.js";
import { actionButton } from "../ui/feedback.js";
import { addressOf, asJobName } from "../ui/names.js";
import { pickFiles } from "../ui/transfer.js";

// On a map, clusters smaller than this share of the rows are mostly accidents of the layout.
const SMALLEST_CLUSTER_SHARE = 0.02;
const SMALLEST_CLUSTER = 5;

export function nextSteps({ job, draft }, rows) {
  const outcome = h("div.stack");

  async function placeRows() {
    const [file] = await pickFiles();
    if (!file) return;
    await go(addressOf(await postForm(job.links.transform, { name: asJobName(file.name), file })));
  }

  const buttons = [
    job.operation === "fit" &&
      kindOf(job) === "reducer" &&
      button("Cluster this map", () => offerClustering(job, draft, rows.length)),
    job.links.transform && actionButton("Place new rows", placeRows, outcome),
  ].filter(Boolean);
  return buttons.length > 0 && h("div.stack", {}, h("div.actions", {}, buttons), outcome);
}

/** Fills in the form, by preference with a method that finds the number of clusters itself. */
function offerClustering(job, draft, nRows) {
  const methods = catalog.methods.filter(({ kind }) => kind === "clustering");
  const method = methods.find(({ params }) => params.properties.min_cluster_size) ?? methods[0];
  const size = paramsGroup(method).key("min_cluster_size");
  const suited = Math.max(SMALLEST_CLUSTER, Math.round(SMALLEST_CLUSTER_SHARE * nRows));
  draft.set({ input: job.id, method: method.name, [size]: draft.get(size) || String(suited) });
  pointAtForm();
}
