// The first view: bring a file, pick a sample, or return to a recent job.

import { call } from "./api.js";
import { button, h, svg } from "./dom.js";
import { moment } from "./format.js";
import { statusBadge, titleOf } from "./job.js";
import { fileOf, rowsOf, SAMPLES } from "./samples.js";

const RECENT_JOBS = 6;
const THUMBNAIL_POINTS = 420;

export async function welcomeView(page) {
  const { items: jobs } = await call(`/v1/jobs?limit=${RECENT_JOBS}`, { signal: page.signal });
  const content = h(
    "div.welcome",
    {},
    h("h1", {}, "See the shape of your data"),
    h("p.lead", {}, "Turn a table of numbers into a map you can explore, or find its clusters."),
    dropZone(page),
    h("h2", {}, "Or try a sample"),
    h(
      "div.samples",
      {},
      SAMPLES.map((sample) => sampleButton(sample, page)),
    ),
    jobs.length > 0 && [
      h("h2", {}, "Recent jobs"),
      h(
        "ul.recent",
        {},
        jobs.map((job) => recentJob(job, page.methods)),
      ),
    ],
  );
  return { content };
}

function dropZone({ openFile }) {
  const picker = h("input", {
    type: "file",
    hidden: true,
    onchange: () => openFile(picker.files[0]),
  });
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
    button("Choose a file", () => picker.click(), { className: "primary" }),
    picker,
  );
}

function sampleButton(sample, { openFile }) {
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
  return button(content, () => openFile(fileOf(sample), { label: "label" }));
}

const recentJob = (job, methods) =>
  h(
    "li",
    {},
    h(
      "a",
      { href: `/?job=${job.id}` },
      h("strong", {}, titleOf(job, methods)),
      h("span.muted.name", {}, job.name ?? ""),
      h("span.muted.when", {}, moment(job.created_at)),
      statusBadge(job),
    ),
  );
