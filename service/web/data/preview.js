// A dataset's first rows and its classes.

import { absent, card, h, table } from "../ui/dom.js";
import { count, counted, naturally, shortened } from "../ui/format.js";

const MOST_COLUMNS_SHOWN = 40;
const MOST_CHIPS = 24;
const LONGEST_NAME = 40;

export const previewCard = (dataset) =>
  card("First rows", firstRows(dataset), dataset.classes && classChips(dataset));

/** The columns kept beside the numbers come first, where a wide table cannot hide them. */
function firstRows(dataset) {
  const { columns, preview: rows, preview_labels: labels } = dataset;
  const beside = Object.entries(dataset.preview_annotations).map(([name, values]) => ({
    name,
    values,
    role: name === dataset.row_names ? "row names" : "annotation",
  }));
  if (labels) beside.unshift({ name: dataset.label, values: labels, role: "label" });
  const shown = [
    ...beside.slice(0, MOST_COLUMNS_SHOWN),
    ...columns
      .slice(0, MOST_COLUMNS_SHOWN)
      .map((name, at) => ({ name, values: rows.map((row) => row[at] && rounded(row[at])) })),
  ];
  const more = beside.length + dataset.n_columns - shown.length;
  const heading = ({ name, role }) =>
    h(role ? "th.beside" : "th", { scope: "col", title: name }, name, role && h("small", {}, role));
  const cell = ({ values, role }, row) => h(role ? "td.beside" : "td", {}, values[row] ?? absent());
  const lines = rows.map((_, row) => shown.map((column) => cell(column, row)));
  return table(
    "First rows",
    [shown.map(heading), more > 0 && h("th", {}, counted(more, "more column"))],
    lines.map((cells) => h("tr", {}, cells)),
  );
}

const rounded = (value) => Number(value.toPrecision(7));

function classChips({ label, classes, n_classes: total }) {
  const more = total - MOST_CHIPS;
  const names = classes.map(String).sort(naturally).slice(0, MOST_CHIPS);
  return h(
    "p.chips",
    {},
    h("span.muted", {}, "Classes in ", h("b", {}, label)),
    names.map((name) => h("span.chip", { title: name }, shortened(name, LONGEST_NAME))),
    more > 0 && h("span.muted", {}, `and ${count(more)} more`),
  );
}
