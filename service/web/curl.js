// The command line that does what the page did.

import { button, card, h } from "./dom.js";
import { currentKey } from "./key.js";

const ENDPOINTS = { fit: "/v1/jobs", sweep: "/v1/sweeps" };

const quoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;

const given = (members) =>
  Object.fromEntries(Object.entries(members ?? {}).filter(([, value]) => value != null));

/** Runs the job again or, where its input came with the request, fetches it. */
function commandFor(job) {
  const endpoint = job.dataset && ENDPOINTS[job.operation];
  const { method, dataset, name, extras, seed, over } = job;
  const [params, prepare] = [given(job.params), given(job.prepare)];
  for (const swept of Object.keys(over ?? {})) delete params[swept];
  const body = given({ method, dataset, name, params, prepare, extras, seed, over });
  return [
    `curl ${quoted(`${location.origin}${endpoint || job.links.self}?include=result`)}`,
    currentKey() && '-H "Authorization: Bearer $LOWDIM_KEY"',
    "-H 'Prefer: wait=60'",
    endpoint && `-H 'Content-Type: application/json'`,
    endpoint && `-d ${quoted(JSON.stringify(body))}`,
  ]
    .filter(Boolean)
    .join(" \\\n  ");
}

export function curlCard(job) {
  const code = h("pre", {}, commandFor(job));
  const said = h(
    "span.muted",
    { role: "status" },
    currentKey() && "Set LOWDIM_KEY to your key first.",
  );
  async function copy() {
    try {
      await navigator.clipboard.writeText(code.textContent);
      said.textContent = "Copied.";
    } catch {
      // Browsers offer the clipboard only over HTTPS and on localhost.
      getSelection().selectAllChildren(code);
      said.textContent = "Selected; copy it with your keyboard or menu.";
    }
  }
  return card("From the command line", code, h("div.actions", {}, button("Copy curl", copy), said));
}
