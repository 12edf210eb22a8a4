// What can be done with the rows that are lassoed, or singled out, on a map.

import { kindOf } from "../api/catalog.js";
import { call, post, request, withQuery } from "../api/client.js";
import { isJob, pathOf } from "../api/records.js";
import { adjust, go, select } from "../state.js";
import { button, card, fill, h } from "../ui/dom.js";
import { actionButton, eventually } from "../ui/feedback.js";
import { counted, joined } from "../ui/format.js";
import { addressOf, asJobName } from "../ui/names.js";
import { save } from "../ui/transfer.js";
import { profileWhenDone } from "./profile.js";

// The profile of a passing selection would only clutter the library.
const PROFILE_TTL_SECONDS = 3600;
const MOST_CELLS_DOWNLOADED = 5_000_000;
// A line of CSV, within whose quoted cells there may be line breaks.
const CSV_RECORD = /(?:[^"\n]|"[^"]*")*\n/g;

/** `toolsFor(points)` gives the buttons for some points; `element` then holds their profile. */
export function selectionTools(scene, rows, nColumns, signal) {
  const { job, lineage } = scene;
  const element = h("div.stack");
  let shown = "";

  async function profile(subset) {
    const name = counted(subset.length, "selected row");
    const started = await post(job.links.profile, { subset, name, ttl: PROFILE_TTL_SECONDS });
    const body = eventually("Comparing…", () => profileWhenDone(started, rows, signal));
    fill(element, card(`What sets the ${name} apart`, body)).scrollIntoView({ block: "nearest" });
  }

  async function download(subset) {
    const features = (lineage[0].n_rows ?? rows.length) * nColumns <= MOST_CELLS_DOWNLOADED;
    const reply = await request(withQuery(job.links.rows, { features }));
    const [header, ...lines] = (await reply.text()).match(CSV_RECORD);
    const kept = subset.map((index) => lines[index]);
    save(new Blob([header, ...kept], { type: "text/csv" }), `${job.method}-selection.csv`);
  }

  function clear() {
    select(job, null);
    adjust({ only: null });
  }

  function toolsFor(points) {
    const subset = points?.map((point) => rows.indices[point]);
    if (String(subset) !== shown) fill(element);
    shown = String(subset);
    if (!subset) return null;
    const outcome = h("div.stack");
    const tool = (text, work) =>
      subset.length > 0 && actionButton(text, () => work(subset), outcome);
    return [
      h("strong", { role: "status" }, `${counted(subset.length, "row")} selected`),
      job.links.profile && subset.length < rows.length && tool("Profile", profile),
      tool("Download", download),
      job.operation === "fit" &&
        !isJob(lineage[0]) &&
        tool("Map again", () => mapAgain(scene, subset)),
      button("Clear", clear, { className: "quiet" }),
      outcome,
    ];
  }

  return { element, toolsFor };
}

/** Runs the chain's last map on those rows alone; for a clustering of the data, the proposed map. */
async function mapAgain({ lineage, options }, subset) {
  const [dataset] = lineage;
  const map = lineage.findLast((each) => each.operation === "fit" && kindOf(each) === "reducer");
  const { method, params, prepare, extras, seed } = map
    ? options.get(map.id)
    : await call(`${pathOf(dataset.id)}/proposal`);
  const steps = { ...prepare, subset, rows: undefined, sample: undefined };
  if (steps.pca >= subset.length) steps.pca = subset.length - 1 || undefined;
  const name = asJobName(joined(dataset.name, counted(subset.length, "selected row")));
  const body = { method, params, prepare: steps, extras, seed, name };
  await go(addressOf(await post("/v1/jobs", { ...body, dataset: map?.dataset ?? dataset.id })));
}
