// What a map's axes mean: the columns that rise and fall along each.

import { fetchLarge } from "../api/client.js";
import { isJobId } from "../api/records.js";
import { card, h } from "../ui/dom.js";
import { eventually } from "../ui/feedback.js";
import { traitLine } from "./profile.js";

const MOST_AXES = 3;
const MOST_COLUMNS = 5;

/** For a fit that has the extra `column_correlations`, and whose columns are the source's. */
export function correlationsCard({ job }, sourceColumns, signal) {
  const has = (name) => job.result_fields.includes(name);
  if (!has("column_correlations") || isJobId(job.dataset ?? "")) return null;
  const fetchField = (name) => fetchLarge(`${job.links.result}/${name}.json`, signal);

  async function axes() {
    const [correlations, names] = await Promise.all([
      fetchField("column_correlations"),
      has("columns") ? fetchField("columns") : sourceColumns,
    ]);
    const sections = correlations[0].slice(0, MOST_AXES).map((_, axis) => {
      const lines = correlations
        .map((row, column) => [names[column], row[axis] ?? 0])
        .sort(([, a], [, b]) => Math.abs(b) - Math.abs(a))
        .slice(0, MOST_COLUMNS)
        .map(([name, r]) =>
          traitLine({
            name,
            isHigher: r > 0,
            strength: Math.abs(r),
            values: [r.toFixed(2).replace("-", "−")],
          }),
        );
      return h("section.group", {}, h("h3", {}, `Component ${axis + 1}`), h("ul", {}, lines));
    });
    const about = "The columns that correlate most with each axis: ↑ rises along it, and ↓ falls.";
    return [h("div.profile", {}, sections), h("p.help", {}, about)];
  }

  return card("What the axes mean", eventually("Fetching…", axes));
}
