// How a file was read, and the options that correct it.

import { request, upload } from "./api.js";
import { busy, card, errorNotice, figures, fill, h, warningNotices } from "./dom.js";
import { fieldSet } from "./fields.js";
import { count, counted } from "./format.js";

const MOST_COLUMNS_SHOWN = 40;
const MOST_CHIPS = 24;
const MOST_LABEL_CHOICES = 1000;
const DELIMITERS = { ",": "comma", ";": "semicolon", "\t": "tab", "|": "pipe", " ": "whitespace" };

// The service keeps the table and not the file, so a correction sends the file again.
const sources = new Map();

/** Reads `source.file` with the options `source.chosen`, and offers others if it is refused. */
export function uploadView(source, page) {
  const { file } = source;
  const refused = (error) => corrections(source, null, page, error);
  const body = h("div.stack", {}, busy("Reading the file…"));
  read(source, null, page).catch((error) => fill(body, refused(error)));
  return { title: file.name, content: [h("header.heading", {}, h("h1", {}, file.name)), body] };
}

export function datasetView(dataset, page) {
  const source = sources.get(dataset.id);
  const title = dataset.name || "Dataset";
  const content = [
    h("header.heading", {}, h("div", {}, h("h1", {}, title), h("p.muted", {}, howRead(dataset)))),
    warningNotices(dataset.warnings),
    figures([
      ["Rows", count(dataset.n_rows)],
      ["Numeric columns", count(dataset.n_columns)],
      ["Classes", dataset.classes ? count(dataset.classes.length) : "None"],
      ["Missing values", count(dataset.n_missing)],
    ]),
    card(
      "First rows",
      preview(dataset),
      dataset.classes && chips(["Classes in ", h("b", {}, dataset.label)], dataset.classes),
    ),
    source
      ? corrections(source, dataset, page)
      : h("p.muted", {}, "To change how this file was read, drop it on the page again."),
  ];
  return { title, content };
}

async function read(source, replaced, page) {
  const dataset = await upload(source.file, source.chosen, page.signal);
  sources.set(dataset.id, source);
  // The service refuses this while jobs use the earlier reading, which then rightly stays.
  if (replaced) await request(`/v1/datasets/${replaced.id}`, { method: "DELETE" }).catch(() => {});
  await page.go(`/?dataset=${dataset.id}`, { isCorrection: Boolean(replaced) });
}

function howRead({ read_as: how, sparse, image_shape: image }) {
  return [
    `Read as ${how.format}`,
    how.compression,
    how.variable && `variable ${how.variable}`,
    how.sheet && `sheet ${how.sheet}`,
    how.delimiter && `${DELIMITERS[how.delimiter] ?? how.delimiter}-separated`,
    how.decimal === "," && "decimal comma",
    "header" in how && (how.header ? "with a header" : "no header"),
    how.encoding,
    how.transpose && "transposed",
    sparse && "sparse",
    image && `images of ${image.join(" × ")}`,
  ]
    .filter(Boolean)
    .join(" · ");
}

/** The columns kept beside the numbers come first, where a wide table cannot hide them. */
function preview(dataset) {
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
  const more = beside.length + columns.length - shown.length;
  const heading = ({ name, role }) =>
    h(role ? "th.beside" : "th", { scope: "col", title: name }, name, role && h("small", {}, role));
  const cell = ({ values, role }, row) =>
    h(role ? "td.beside" : "td", {}, values[row] ?? h("span.muted", {}, "missing"));
  const headings = [shown.map(heading), more > 0 && h("th", {}, counted(more, "more column"))];
  const lines = rows.map((_, row) =>
    h(
      "tr",
      {},
      shown.map((column) => cell(column, row)),
    ),
  );
  return h(
    "div.table",
    { tabIndex: 0, role: "region", "aria-label": "First rows" },
    h("table", {}, h("thead", {}, h("tr", {}, headings)), h("tbody", {}, lines)),
  );
}

const rounded = (value) => Number(value.toPrecision(7));

function chips(title, names) {
  const more = names.length - MOST_CHIPS;
  return h(
    "p.chips",
    {},
    h("span.muted", {}, title),
    names.slice(0, MOST_CHIPS).map((name) => h("span.chip", {}, String(name))),
    more > 0 && h("span.muted", {}, `and ${count(more)} more`),
  );
}

function corrections(source, dataset, page, refusal) {
  const fields = fieldSet(optionsFor(dataset), "", "Automatic");
  fields.write(source.chosen);
  const outcome = h("div.stack", {}, refusal && errorNotice(refusal));
  const submit = h("button", {}, "Read again");
  async function onsubmit(event) {
    event.preventDefault();
    submit.disabled = true;
    fields.blame([]);
    fill(outcome, busy("Reading the file…"));
    await read({ file: source.file, chosen: fields.read() }, dataset, page).catch((error) =>
      fill(outcome, !fields.blame(error.errors ?? []) && errorNotice(error)),
    );
    submit.disabled = false;
  }
  return card(
    "Correct the reading",
    h(
      "form.stack",
      { onsubmit },
      outcome,
      h("div.options", {}, fields.elements),
      h("div", {}, submit),
    ),
  );
}

/** A schema of the options that apply to this format; of all, for a file that was refused. */
function optionsFor(dataset) {
  const text = (description) => ({ type: "string", description });
  const choice = (values, description) => ({ enum: values, description });
  const how = dataset?.read_as;
  const names = how?.header
    ? [dataset.label ?? [], dataset.annotations, dataset.columns].flat()
    : [];
  const always = {
    label:
      names.length > 0 && names.length <= MOST_LABEL_CHOICES
        ? choice([...new Set(["none", ...names])], "The column that holds the classes.")
        : text("A column's name or index from 0, a variable, or none."),
    drop: text("Columns to leave out, separated by commas."),
    transpose: choice([true, false], "Whether each column is a sample."),
  };
  const byFormat = Object.entries({
    header: choice([true, false], "Whether the first row names the columns."),
    delimiter: choice(Object.values(DELIMITERS), "What separates the cells."),
    decimal: choice(["point", "comma"], "The decimal mark."),
    encoding: text("Such as windows-1252."),
    sheet: text("A sheet's name, or its index from 0."),
    variable: text("Which matrix, in a file that holds several."),
  }).filter(([name]) => !how || name in how || (name === "encoding" && how.format === "text"));
  return { properties: { ...always, ...Object.fromEntries(byFormat) } };
}
