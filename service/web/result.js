// What a job that has succeeded shows: its map, its figures, its plots and its downloads.

import { call, fetchColumns, follow, post, Problem, request } from "./api.js";
import { eventually, figures } from "./dom.js";
import { explorer } from "./explorer.js";
import { downloadsCard, plotsCard } from "./files.js";
import { scalar, words } from "./format.js";

const PROJECTION_TTL_SECONDS = 60;
const SHARES = "explained_variance_ratio";

export async function resultView(job, dataset, { methods, signal }) {
  const method = methods.find((each) => each.name === job.method);
  const fields = declaredFields(job, method);
  const scalars = fields
    ? await fetchScalars(job, fields, signal)
    : await call(job.links.result, { signal });
  const entries = Object.entries(scalars)
    .filter(([, value]) => typeof value !== "object")
    .map(([name, value]) => [
      words(name),
      name === "criterion" ? words(value) : scalar(value),
      fields?.find((field) => field.name === name).description,
    ]);

  const rows = await fetchField(job, "rows", signal);
  const hasMap =
    fields?.some(({ name }) => name === "embedding") ||
    (job.operation === "fit" && job.dataset !== null);
  const arrays = fields?.filter(({ axes }) => axes.length > 0);
  return [
    hasMap && eventually("Drawing the map…", mapOf(job, method, dataset, rows, signal)),
    entries.length > 0 && figures(entries),
    plotsCard(job, signal),
    downloadsCard(job, arrays ?? []),
  ];
}

/** The fields that the result holds; null where it has another form, as a sweep's has. */
function declaredFields(job, method) {
  if (["sweep", "check"].includes(job.operation)) return null;
  return method.result_fields.filter(({ name }) => job.result_fields.includes(name));
}

const fetchField = (job, name, signal) =>
  job.result_fields.includes(name)
    ? request(`${job.links.result}/${name}.json`, { signal }).then((reply) => reply.json())
    : null;

// Not the whole result, which may be huge.
function fetchScalars(job, fields, signal) {
  const names = fields.filter(({ axes }) => !axes.length).map(({ name }) => name);
  return names.length ? call(`${job.links.result}?fields=${names}`, { signal }) : {};
}

async function mapOf(job, method, dataset, rows, signal) {
  const isClustering = method.kind === "clustering";
  const [axes, notes, clusters] = await Promise.all([
    isClustering ? principalAxes(job, dataset, signal) : axesOf(job, "Component", signal),
    request(job.links.annotations, { signal }).then((reply) => reply.json()),
    fetchField(job, "labels", signal),
  ]);
  return explorer({ axes, notes, clusters, rows }, signal);
}

async function axesOf(job, noun, signal) {
  const [columns, shares] = await Promise.all([
    fetchColumns(job, "embedding", signal),
    fetchField(job, SHARES, signal),
  ]);
  return columns.map((values, index) => {
    const share = shares ? ` (${(100 * shares[index]).toFixed(1)}%)` : "";
    return { values, name: `${noun} ${index + 1}${share}` };
  });
}

/** A clustering has no coordinates, so a short-lived PCA of the same rows lends them. */
async function principalAxes({ dataset: source, prepare, seed }, dataset, signal) {
  const width =
    dataset && Math.min(prepare.pca ?? dataset.n_columns, prepare.sample ?? dataset.n_rows);
  const params = width >= 3 ? { n_components: 3 } : {};
  const body = {
    method: "pca",
    dataset: source,
    params,
    prepare,
    seed,
    ttl: PROJECTION_TTL_SECONDS,
  };
  const started = await post("/v1/jobs", body);
  try {
    const job = await follow(started, signal);
    if (job.error) throw new Problem(job.error);
    return await axesOf(job, "Principal component", signal);
  } finally {
    await request(started.links.self, { method: "DELETE" });
  }
}
