// Datasets and jobs: finding them, their chains, and following a job to its end.

import { parseExactly } from "../ui/format.js";
import { call, request, withQuery } from "./client.js";

const RECONNECT_MS = 1000;
const LARGEST_PAGE = 1000;

export const isJobId = (id) => id.startsWith("job_");

export const isJob = (record) => isJobId(record.id);

export const hasEnded = (job) => job.status !== "queued" && job.status !== "running";

export const pathOf = (id) => `/v1/${isJobId(id) ? "jobs" : "datasets"}/${encodeURIComponent(id)}`;

/** The id of what a record was made from; null for a dataset, and for a fit of inline data. */
export const madeFrom = (record) => record.sweep ?? record.parent ?? record.dataset ?? null;

/** The records that led to this one, from the dataset on, and then this one. */
export async function lineageOf(id, signal) {
  const record = await call(pathOf(id), { signal });
  return madeFrom(record) ? [...(await lineageOf(madeFrom(record), signal)), record] : [record];
}

/** The newest `most` or so of a list, and whether there are older ones. */
export async function list(kind, filters, signal, most = LARGEST_PAGE) {
  const items = [];
  let cursor = null;
  do {
    const query = { ...filters, limit: Math.min(most, LARGEST_PAGE), cursor };
    const page = await call(withQuery(`/v1/${kind}`, query), { signal });
    items.push(...page.items);
    cursor = page.next;
  } while (cursor && items.length < most);
  return { items, hasMore: cursor !== null };
}

/** Resolves to the job once it has ended, reconnecting for as long as the service is away. */
export async function follow(job, signal, onProgress = () => {}, onAway = () => {}) {
  while (!hasEnded(job)) {
    try {
      for await (job of events(await request(job.links.events, { signal }))) {
        if (hasEnded(job)) return job;
        onProgress(job);
      }
    } catch (error) {
      if (signal.aborted || (error.status >= 400 && error.status < 500)) throw error;
    }
    onAway();
    await new Promise((resolve) => setTimeout(resolve, RECONNECT_MS));
  }
  return job;
}

async function* events(reply) {
  const reader = reply.body.pipeThrough(new TextDecoderStream()).getReader();
  let pending = "";
  for (let part = await reader.read(); !part.done; part = await reader.read()) {
    const lines = (pending + part.value).split("\n");
    pending = lines.pop();
    for (const line of lines) if (line.startsWith("data: ")) yield parseExactly(line.slice(6));
  }
}
