// The command line that does what the page did.

import { currentKey } from "../api/key.js";
import { button, card, h } from "../ui/dom.js";

const ENDPOINTS = { fit: "/v1/jobs", sweep: "/v1/sweeps" };

const quoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;

/** Runs the job again or, where its input came with the request, fetches it. */
function commandFor(job, options) {
  const endpoint = job.dataset && ENDPOINTS[job.operation];
  const curl = `curl -fsS${currentKey() ? ' -H "Authorization: Bearer $LOWDIM_KEY"' : ""}`;
  const body = { ...options, dataset: job.dataset, name: job.name ?? undefined };
  // Piped in, since a long `subset` would be too much for one argument of a program.
  const submit = [
    `job=$(printf %s ${quoted(JSON.stringify(body))}`,
    `${curl} ${location.origin}${endpoint} -H 'Content-Type: application/json' -d @-`,
    `cut -d'"' -f4)`,
  ];
  const url = `${location.origin}/v1/jobs/$job`;
  // The stream of events ends when the job does, however long that takes.
  return [
    endpoint ? submit.join(" |\n  ") : `job=${job.id}`,
    `${curl} "${url}/events" > /dev/null`,
    `${curl} "${url}?include=result"`,
  ].join(" &&\n");
}

export function curlCard(job, options) {
  const code = h("pre", {}, commandFor(job, options));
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
