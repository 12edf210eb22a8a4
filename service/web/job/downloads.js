// A result's files, fetched with the key and handed over as blobs.

import { request } from "../api/client.js";
import { card, h } from "../ui/dom.js";
import { actionButton } from "../ui/feedback.js";
import { words } from "../ui/format.js";
import { save } from "../ui/transfer.js";

/** A row of buttons, one for each format; `pathOf(format)` is where that file is. */
export function saveButtons(job, name, pathOf, formats) {
  const outcome = h("div.stack");
  const buttons = formats.map((format) => {
    const download = async () =>
      save(await (await request(pathOf(format))).blob(), `${job.method}-${name}.${format}`);
    return actionButton(format.toUpperCase(), download, outcome, {
      "aria-label": `Download ${name} as ${format.toUpperCase()}`,
    });
  });
  return [h("div.formats", {}, buttons), outcome];
}

export function downloadsCard(job, fields) {
  const row = (name, description, pathOf, formats) =>
    h(
      "li.file",
      {},
      h("div", {}, h("strong", {}, words(name)), h("p.help", {}, description)),
      saveButtons(job, name, pathOf, formats),
    );
  const { self, result, rows, model } = job.links;
  const main = [
    rows &&
      row(
        "rows_table",
        "Each row of your file, with its results.",
        (format) => `${self}/rows.${format}`,
        ["csv", "xlsx", "parquet"],
      ),
    model && row("model", "Places new rows with no server.", () => model, ["lowdim"]),
    row("result", "Every field, in one object.", () => result, ["json"]),
  ];
  const single = fields.map(({ name, description }) =>
    row(name, description, (format) => `${result}/${name}.${format}`, ["csv", "npy", "json"]),
  );
  return card(
    "Downloads",
    h("ul.downloads", {}, main),
    single.length > 0 &&
      h("details", {}, h("summary", {}, "Single fields"), h("ul.downloads", {}, single)),
  );
}
