// Calls to the API. All go through fetch, since only fetch can carry the key in a header.

import { parseExactly } from "../ui/format.js";
import { askForKey, currentKey } from "./key.js";

const UNREACHABLE = -1;

/** Dispatches "reached" whenever the service answers a request without fault. */
export const connection = new EventTarget();

export class Problem extends Error {
  constructor({ detail, status = 0, errors = [] }) {
    super(detail);
    Object.assign(this, { status, errors });
  }

  /** Whether the service, or its store, is away for now. */
  get isOutage() {
    return [502, 503, 504, UNREACHABLE].includes(this.status);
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
    throw new Problem({
      status: UNREACHABLE,
      detail: "The service cannot be reached. Check that it is running.",
    });
  });
  if (reply.ok) {
    connection.dispatchEvent(new Event("reached"));
    return reply;
  }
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

/** For replies of many numbers, which `call` would parse several times more slowly. */
export const fetchLarge = async (path, signal) => (await request(path, { signal })).json();

export function postForm(path, members, signal) {
  const body = new FormData();
  for (const [name, value] of Object.entries(members)) if (value != null) body.append(name, value);
  return call(path, { method: "POST", body, signal });
}

/** A path with a query, which leaves out the members that are null or undefined. */
export function withQuery(path, members) {
  const query = new URLSearchParams(Object.entries(members).filter(([, value]) => value != null));
  return query.size ? `${path}?${query}` : path;
}
