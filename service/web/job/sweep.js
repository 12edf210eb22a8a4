// A sweep's values, each with its score and a way to its job.

import { urlOf } from "../state.js";
import { card, h, table } from "../ui/dom.js";
import { inPageWords, number, scalar, words } from "../ui/format.js";

export function sweepCard(job, { values, jobs, scores, errors, criterion, recommended }) {
  const name = words(Object.keys(job.over)[0]);
  const rows = values.map((value, at) => {
    const isRecommended = JSON.stringify(value) === JSON.stringify(recommended);
    const link = h("a", { href: urlOf({ job: jobs[at] }) }, `${name} ${scalar(value)}`);
    return h(
      "tr",
      {},
      h("td.beside", {}, link, isRecommended && h("span.badge.succeeded", {}, "Recommended")),
      h(
        "td",
        { title: errors[at] ?? "" },
        errors[at] ? inPageWords(errors[at]) : number(scores[at]),
      ),
    );
  });
  const headings = [h("th.beside", {}, "Job"), h("th", {}, words(criterion))];
  return card("Values tried", table("Values tried", headings, rows));
}
