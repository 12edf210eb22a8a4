// Calls to the API. All go through fetch, since only fetch can carry the key in a header.

import { parseExactly } from "./format.js";
import { askForKey, currentKey } from "./key.js";

const RECONNECT_MS = 1000;

export class Problem extends Error {
  constructor({ detail, status = 0, errors = [] }) {
    super(detail);
    Object.assign(this, { status, errors });
  }
}

export async function request(path, { json, ...init } = {}) {
  const key = currentKey();
  const headers = { ...init.headers };
  if (key) headers.Authorization = `Bearer ${key}`;
  if (json) headers["Content-Type"] = "application/json";
  const body = json ? JSON.stringify(json) : init.body;
  const reply = await fetch(path, { ...init, headers, body }).catch(() => {
    init.signal?.throwIfAborted();
    throw new Problem({ detail: "The service cannot be reached. Check that it is running." });
  });
  if (reply.ok) return reply;
  if (reply.status !== 401 && !(reply.status === 403 && key)) throw await problemOf(reply);
  if (key !== currentKey() || (await askForKey())) return request(path, { json, ...init });
  throw new Problem({
    status: 401,
    detail: "This service needs a key. Reload the page to enter one.",
  });
}

async function problemOf(reply) {
  const { status } = reply;
  const isOurs = reply.headers.get("Content-Type") === "application/problem+json";
  const detail = `Something between this page and the service answered with status ${status}.`;
  return new Problem(isOurs ? await reply.json() : { status, detail });
}

export const call = async (path, init) => parseExactly(await (await request(path, init)).text());

export const post = (path, json, init) => call(path, { method: "POST", json, ...init });

/** For `.catch`: null in place of what does not exist. */
export function nullIfAbsent(error) {
  if (error.status !== 404) throw error;
  return null;
}

export function upload(file, readOptions, signal) {
  const body = new FormData();
  for (const [name, value] of Object.entries(readOptions)) body.append(name, value);
  body.append("file", file);
  return call("/v1/datasets", { method: "POST", body, signal });
}

/** A numeric result field as one Float64Array per column; NPY spares parsing a large JSON. */
export async function fetchColumns(job, field, signal) {
  const reply = await request(`${job.links.result}/${field}.npy`, { signal });
  const buffer = await reply.arrayBuffer();
  const start = 10 + new DataView(buffer).getUint16(8, true);
  const header = new TextDecoder().decode(buffer.slice(10, start));
  const [rows, width] = header
    .match(/\((\d+), (\d+)\)/)
    .slice(1)
    .map(Number);
  const [down, across] = header.includes("'fortran_order': True") ? [1, rows] : [width, 1];
  const cells = new Float64Array(buffer, start);
  return Array.from({ length: width }, (_, column) =>
    new Float64Array(rows).map((_, row) => cells[row * down + column * across]),
  );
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

export const hasEnded = (job) => job.status !== "queued" && job.status !== "running";

async function* events(reply) {
  const reader = reply.body.pipeThrough(new TextDecoderStream()).getReader();
  let pending = "";
  for (let part = await reader.read(); !part.done; part = await reader.read()) {
    const lines = (pending + part.value).split("\n");
    pending = lines.pop();
    for (const line of lines) if (line.startsWith("data: ")) yield parseExactly(line.slice(6));
  }
}
