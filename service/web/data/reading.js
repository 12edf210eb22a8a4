// Reading a file into a dataset, and the options that say how.

import { catalog } from "../api/catalog.js";
import { postForm, Problem } from "../api/client.js";
import { FieldGroup } from "../form/fields.js";
import { files, readings } from "../state.js";
import { joined } from "../ui/format.js";

const MOST_LABEL_CHOICES = 1000;
const DELIMITERS = { ",": "comma", ";": "semicolon", "\t": "tab", "|": "pipe", " ": "whitespace" };
const YES_OR_NO = [true, false];
const CHOICES = {
  transpose: YES_OR_NO,
  header: YES_OR_NO,
  day_first: YES_OR_NO,
  delimiter: Object.values(DELIMITERS),
  decimal: ["point", "comma"],
  kind: ["features", "distances"],
};
// Where a menu makes the API's account of what to type needless.
const MENU_HELP = {
  label: "The column that holds the classes.",
  delimiter: "What separates the cells.",
  decimal: "The decimal mark.",
  sheet: "Which sheet of the workbook to read.",
};
// These apply only to the formats whose `read_as` reports them, or another that is named here.
const REPORTED_AS = {
  header: "header",
  delimiter: "delimiter",
  decimal: "decimal",
  encoding: "delimiter",
  sheet: "sheet",
  variable: "variable",
  indices: "indices",
};

export const READING_PREFIX = "read";

/** The browser no longer holds the file: it changed on disk, or the page was reloaded. */
export class FileGone extends Problem {}

/** Uploads `source`, which is `{file, labels}`, with the options `chosen`. */
export async function readFile(source, chosen, signal) {
  for (const file of Object.values(source)) {
    // A browser refuses a file that has changed, and `fetch` would report that as an outage.
    await file
      .slice(0, 1)
      .arrayBuffer()
      .catch(() => {
        throw new FileGone({ detail: `${file.name} has changed or moved. Choose it again.` });
      });
  }
  const dataset = await postForm("/v1/datasets", { ...chosen, ...source }, signal);
  // As the file spells it, since a name in another case, or an index, is accepted too.
  const label = chosen.label && (dataset.label ?? "none");
  files.set(dataset.id, source);
  readings.set(dataset.id, { ...chosen, label });
  return dataset;
}

/** The fields of the reading options: all, or those that apply to a dataset's format. */
export function readingGroup(dataset) {
  const applies = ([name]) =>
    !dataset || !REPORTED_AS[name] || REPORTED_AS[name] in dataset.read_as;
  const { sheet, other_sheets: otherSheets } = dataset?.read_as ?? {};
  const choices = {
    ...CHOICES,
    label: dataset && labelChoices(dataset),
    sheet: otherSheets && [sheet, ...otherSheets],
  };
  const properties = Object.entries(catalog.reading.properties)
    .filter(applies)
    .map(([name, schema]) => {
      const description = MENU_HELP[name] ?? schema.description;
      return [name, choices[name] ? { enum: choices[name], description } : schema];
    });
  const schema = { properties: Object.fromEntries(properties) };
  return new FieldGroup({ schema, prefix: READING_PREFIX, blank: "Automatic" });
}

function labelChoices({ read_as: how, label, annotations, columns }) {
  const names = [...new Set(["none", label ?? "none", ...annotations, ...columns])];
  return how.header && names.length <= MOST_LABEL_CHOICES && names;
}

export const howRead = ({ read_as: how, sparse, image_shape: image, kind }) =>
  joined(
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
    kind === "distances" && "distances",
  );
