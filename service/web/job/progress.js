// A job that is queued or running.

import { post } from "../api/client.js";
import { h } from "../ui/dom.js";
import { actionButton } from "../ui/feedback.js";
import { count, joined, number, words } from "../ui/format.js";
import { costCurve } from "./costs.js";

export function progressCard(job) {
  const [stage, detail, outcome] = [h("h2"), h("p.muted"), h("div.stack")];
  const bar = h("progress", { "aria-label": "Progress" });
  const curve = costCurve();
  const cancel = actionButton("Cancel", () => post(job.links.cancel), outcome);
  let [costs, costsStage] = [new Map(), null];

  function update({ status, progress }) {
    const { step, total, cost } = progress;
    const isCounting = status === "running" && total > 1;
    stage.textContent = status === "queued" ? "Waiting for a worker" : words(progress.stage);
    const steps = isCounting && `${count(step)} of ${count(total)}`;
    detail.textContent = joined(steps, cost !== null && `cost ${number(cost)}`);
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
