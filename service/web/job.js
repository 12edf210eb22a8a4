// A job, from the queue to its end.

import { follow, hasEnded, post } from "./api.js";
import { costCurve } from "./costs.js";
import { curlCard } from "./curl.js";
import { button, errorNotice, eventually, fill, h, warningNotices } from "./dom.js";
import { count, duration, moment, number, words } from "./format.js";
import { resultView } from "./result.js";

export function titleOf(job, methods) {
  const title = methods.find((method) => method.name === job.method)?.title ?? job.method;
  return job.operation === "fit" ? title : `${title}: ${job.operation}`;
}

export const statusBadge = (job) => h(`span.badge.${job.status}`, {}, words(job.status));

export function jobView(job, dataset, page) {
  const title = titleOf(job, page.methods);
  const [subtitle, status, body] = [h("p.muted"), h("div", { role: "status" }), h("div.stack")];

  function describe(now) {
    // A sweep's own time is only that of comparing its jobs.
    const took = now.timings && !now.over && `computed in ${duration(now.timings.compute)}`;
    const attempt = now.attempt > 1 && `attempt ${now.attempt}`;
    fill(subtitle, [now.name, moment(now.created_at), took, attempt].filter(Boolean).join(" · "));
    if (status.textContent !== words(now.status)) fill(status, statusBadge(now));
  }

  function finish(ended) {
    describe(ended);
    fill(body, warningNotices(ended.warnings), ending(ended, dataset, page), curlCard(ended));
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
    follow(job, page.signal, update, progress.showAway).then(finish, (error) =>
      fill(body, errorNotice(error)),
    );
  }
  const heading = h("header.heading", {}, h("div", {}, h("h1", {}, title), subtitle), status);
  return { title, content: [heading, body] };
}

function ending(job, dataset, page) {
  if (job.status === "failed") return errorNotice({ message: job.error.detail });
  if (job.status === "canceled")
    return h("p.empty", {}, "This job was canceled, so it has no result.");
  return eventually("Fetching the result…", resultView(job, dataset, page));
}

function progressCard(job) {
  const [stage, detail, outcome] = [h("h2"), h("p.muted"), h("div.stack")];
  const bar = h("progress", { "aria-label": "Progress" });
  const curve = costCurve();
  const cancel = button("Cancel", () =>
    post(job.links.cancel).catch((error) => fill(outcome, errorNotice(error))),
  );
  let [costs, costsStage] = [new Map(), null];

  function update({ status, progress }) {
    const { step, total, cost } = progress;
    const isCounting = status === "running" && total > 1;
    stage.textContent = status === "queued" ? "Waiting for a worker" : words(progress.stage);
    detail.textContent = [
      isCounting && `${count(step)} of ${count(total)}`,
      cost !== null && `cost ${number(cost)}`,
    ]
      .filter(Boolean)
      .join(" · ");
    if (isCounting) bar.value = step / total;
    else bar.removeAttribute("value");
    if (cost === null) return;
    if (progress.stage !== costsStage) [costs, costsStage] = [new Map(), progress.stage];
    // A cost is repeated until the next is measured, which would draw as a staircase.
    if (cost !== [...costs.values()].at(-1)) costs.set(step, cost);
    curve.draw([...costs].sort(([a], [b]) => a - b));
  }

  return {
    element: h(
      "section.card.progress",
      {},
      h("div.heading", {}, h("div", {}, stage, detail), cancel),
      bar,
      outcome,
      curve.element,
    ),
    update,
    showAway: () => (stage.textContent = "Reconnecting to the service…"),
  };
}
