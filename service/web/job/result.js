// What a job that has succeeded shows. Showing it only reads: no job is started until asked for.
//
// Its parts are given a `scene`: the `job`, its `lineage`, the `options` that the fits among those
// were given, by id, and the form's `draft`, which is null where there is no form.

import { kindOf, methodNamed } from "../api/catalog.js";
import { call, fetchLarge } from "../api/client.js";
import { loadMap } from "../map/axes.js";
import { clusteringsFor } from "../map/choices.js";
import { explorer } from "../map/explorer.js";
import { mapRows } from "../map/rows.js";
import { place } from "../state.js";
import { figures } from "../ui/dom.js";
import { eventually } from "../ui/feedback.js";
import { scalar, words } from "../ui/format.js";
import { correlationsCard } from "./correlations.js";
import { downloadsCard } from "./downloads.js";
import { groupsCard } from "./groups.js";
import { nextSteps } from "./next.js";
import { plotsCard } from "./plots.js";
import { profileOf } from "./profile.js";
import { selectionTools } from "./selection.js";
import { sweepCard } from "./sweep.js";

const HAS_METHOD_FIELDS = ["fit", "transform", "reconstruct"];

export async function resultView(scene, signal) {
  const { job } = scene;
  const fields = HAS_METHOD_FIELDS.includes(job.operation)
    ? methodNamed(job.method).result_fields.filter(({ name }) => job.result_fields.includes(name))
    : null;
  const result = await fetchSummary(job, fields, signal);
  const scores = scoreFigures(result, fields);
  // The plots wait for the map, since the service draws both with the same few processes.
  const mapDrawn = Promise.withResolvers();
  const hasMap = "embedding" in job.links.plots;
  if (!hasMap) mapDrawn.resolve();
  const drawMap = () => mapSections(scene, scores, signal).finally(mapDrawn.resolve);
  return [
    hasMap ? eventually("Drawing the map…", drawMap) : scores,
    job.operation === "sweep" && sweepCard(job, result),
    job.operation === "profile" && profileOf(result),
    plotsCard(job, mapDrawn.promise, signal),
    downloadsCard(job, fields?.filter(({ axes }) => axes.length > 0) ?? []),
  ];
}

/** The result without its large arrays. */
function fetchSummary(job, fields, signal) {
  const names = fields
    ? fields.filter(({ axes }) => !axes.length).map(({ name }) => name)
    : job.result_fields.filter((name) => !["means", "costs", "cost_iterations"].includes(name));
  return names.length ? call(`${job.links.result}?fields=${names}`, { signal }) : {};
}

function scoreFigures(result, fields) {
  const entries = Object.entries(result)
    .filter(([, value]) => typeof value !== "object")
    .map(([name, value]) => [
      words(name),
      name === "criterion" ? words(value) : scalar(value),
      fields?.find((field) => field.name === name).description,
    ]);
  return entries.length > 0 && figures(entries);
}

async function mapSections(scene, scores, signal) {
  const { job } = scene;
  const [map, notes, clusterings, clusters] = await Promise.all([
    loadMap(job, place().axes, signal),
    fetchLarge(job.links.annotations, signal),
    clusteringsFor(scene, signal),
    kindOf(job) === "clustering" && fetchLarge(`${job.links.result}/labels.json`, signal),
  ]);
  const rows = mapRows(notes, map.rows);
  const selection = selectionTools(scene, rows, map.columns.length, signal);
  return [
    await explorer({ job, map, rows, clusterings, onShown: selection.toolsFor }, signal),
    selection.element,
    nextSteps(scene, rows),
    correlationsCard(scene, map.columns, signal),
    scores,
    groupsCard(job, rows, clusters, signal),
  ];
}
