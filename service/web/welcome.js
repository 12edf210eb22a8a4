// The first view: bring a file, pick a sample, or return to recent work.

import { list } from "./api/records.js";
import { openFiles } from "./data/intake.js";
import { fileOf, rowsOf, SAMPLES } from "./data/samples.js";
import { recordRow } from "./library/rows.js";
import { button, h, svg } from "./ui/dom.js";
import { pickFiles } from "./ui/transfer.js";

const RECENT_JOBS = 5;
// Enough to find a few jobs behind a sweep's many.
const JOBS_FETCHED = 50;
const THUMBNAIL_POINTS = 420;

export async function welcomeView(signal) {
  const { items } = await list("jobs", {}, signal, JOBS_FETCHED);
  const jobs = items.filter((job) => !job.sweep).slice(0, RECENT_JOBS);
  const library = h("a", { href: "/?library" }, "All datasets and jobs");
  const content = h(
    "div.welcome",
    {},
    h("h1", {}, "See the shape of your data"),
    h("p.lead", {}, "Turn a table into a map you can explore, and find its clusters."),
    dropZone(),
    h("h2", {}, "Or try a sample"),
    h("div.samples", {}, SAMPLES.map(sampleButton)),
    jobs.length > 0 && [
      h("div.heading", {}, h("h2", {}, "Recent jobs"), library),
      h(
        "ul.records",
        {},
        jobs.map((record) => recordRow({ record })),
      ),
    ],
  );
  return { content };
}

function dropZone() {
  const choose = async () => openFiles(await pickFiles({ multiple: true }));
  return h(
    "div.drop",
    {},
    svg(
      "svg",
      { viewBox: "0 0 24 24", "aria-hidden": true },
      svg("path", { d: "M12 15V4M7.5 8.5 12 4l4.5 4.5M4 14v4a2 2 0 0 0 2 2h12a2 2 0 0 0 2-2v-4" }),
    ),
    h("strong", {}, "Drop a file here"),
    h(
      "p.muted",
      {},
      "CSV, Excel, Parquet, JSON, NumPy, MATLAB or HDF5, with a row for each sample",
    ),
    button("Choose a file", choose, { className: "primary" }),
  );
}

function sampleButton(sample) {
  const rows = rowsOf(sample).slice(0, THUMBNAIL_POINTS);
  const classes = [...new Set(rows.map((row) => row.at(-1)))].sort();
  const dots = rows.map((row) => {
    const [x, y] = sample.sketch(row);
    return svg("circle", {
      cx: x,
      cy: -y,
      r: 0.011,
      fill: `var(--class-${classes.indexOf(row.at(-1))})`,
    });
  });
  const picture = svg("svg", { viewBox: "-0.55 -0.55 1.1 1.1", "aria-hidden": true }, dots);
  const content = [picture, h("strong", {}, sample.name), h("span.muted", {}, sample.about)];
  return button(content, () => openFiles([fileOf(sample)], { label: "label" }));
}
