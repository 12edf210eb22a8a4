// A job, from the queue to its end, beside the form that starts the next one.

import { kindOf } from "../api/catalog.js";
import { call } from "../api/client.js";
import { follow, hasEnded, isJob, lineageOf } from "../api/records.js";
import { jobForm } from "../form/form.js";
import { exampleTexts, textsOf } from "../form/request.js";
import { Draft, refresh } from "../state.js";
import { fill, h } from "../ui/dom.js";
import { errorNotice, eventually, warningNotices } from "../ui/feedback.js";
import { counted, duration, joined, moment, words } from "../ui/format.js";
import { addressOf, statusBadge, stepsOf, titleOf } from "../ui/names.js";
import { curlCard } from "./curl.js";
import { progressCard } from "./progress.js";
import { resultView } from "./result.js";

const isFitOrSweep = (record) => ["fit", "sweep"].includes(record.operation);

const canBeInput = (record) =>
  !isJob(record) || (record.operation === "fit" && kindOf(record) !== "clustering");

export async function jobView(id, signal) {
  const lineage = await lineageOf(id, signal);
  const job = lineage.at(-1);
  // A job's own `params` has the defaults filled in, which the form must not take as typed.
  const fetchOptions = async (each) => [
    each.id,
    await call(`${each.links.self}/options`, { signal }),
  ];
  const options = new Map(await Promise.all(lineage.filter(isFitOrSweep).map(fetchOptions)));
  const inputs = isFitOrSweep(job) ? lineage.filter(canBeInput) : [];
  const draft = inputs.length > 0 ? draftFor(job, lineage, options, inputs) : null;

  const [subtitle, status, body] = [h("p.muted"), h("div", { role: "status" }), h("div.stack")];

  function describe(now) {
    // A sweep's own time is only that of comparing its jobs.
    const took = now.timings && !now.over && `computed in ${duration(now.timings.compute)}`;
    const attempt = now.attempt > 1 && `attempt ${now.attempt}`;
    const name = now.name !== lineage.at(-2)?.name && now.name;
    fill(subtitle, joined(name, stepsOf(now), moment(now.created_at), took, attempt));
    if (status.textContent !== words(now.status)) fill(status, statusBadge(now));
  }

  function finish(ended) {
    describe(ended);
    const scene = { job: ended, lineage, options, draft };
    const command = curlCard(ended, options.get(id));
    fill(body, notesOn(ended, lineage), ending(scene, signal), command);
  }

  if (hasEnded(job)) {
    finish(job);
  } else {
    const progress = progressCard(job);
    const update = (now) => {
      describe(now);
      progress.update(now);
    };
    update(job);
    fill(body, progress.element);
    follow(job, signal, update, progress.showAway).then(finish, (error) =>
      fill(body, errorNotice(error, refresh)),
    );
  }
  const title = titleOf(job);
  const heading = h("div", {}, trail(lineage), h("h1", {}, title), subtitle);
  return {
    title,
    content: [h("header.heading", {}, heading, status), body],
    form: draft && jobForm({ draft, inputs, name: lineage[0].name }, signal),
  };
}

/** Suggests the job's own request, and for the rest of its chain what each link was given. */
function draftFor(job, lineage, options, inputs) {
  const requests = lineage
    .filter((each) => each.dataset && (each === job || each.operation === "fit"))
    .map((each) => textsOf(options.get(each.id), each.dataset));
  const earlier = Object.entries(Object.assign({}, ...requests.slice(0, -1)));
  const texts = {
    ...exampleTexts(),
    ...Object.fromEntries(earlier.filter(([key]) => key.startsWith("prepare/"))),
    // Inline data cannot be run on again, but its map can.
    ...(job.dataset ? requests.at(-1) : { method: job.method, input: inputs.at(-1).id }),
  };
  return new Draft(job.id, (key) => texts[key]);
}

function trail(lineage) {
  const links = lineage
    .slice(0, -1)
    .map((each) => h("a", { href: addressOf(each) }, titleOf(each)));
  return links.length > 0 && h("nav.trail", { "aria-label": "Made from" }, links);
}

/** Those that the job inherits were shown on the way here, and are folded away. */
function notesOn({ warnings }, lineage) {
  const isInherited = (text) => lineage.at(-2)?.warnings.includes(text);
  const inherited = warnings.filter(isInherited);
  const summary = h("summary", {}, `${counted(inherited.length, "earlier note")} on this data`);
  return [
    inherited.length > 0 &&
      h("details.notes", {}, summary, h("div.stack", {}, warningNotices(inherited))),
    warningNotices(warnings.filter((text) => !isInherited(text))),
  ];
}

function ending(scene, signal) {
  const { status, error } = scene.job;
  if (status === "failed") return errorNotice({ message: error.detail });
  if (status === "canceled") return h("p.empty", {}, "This job was canceled, so it has no result.");
  return eventually("Fetching the result…", () => resultView(scene, signal));
}
