// The service's plots and the result's files, fetched with the key and handed over as blobs.

import { request } from "./api.js";
import { button, card, errorNotice, eventually, fill, h } from "./dom.js";
import { words } from "./format.js";

const KEEP_DOWNLOAD_MS = 60_000;

const blobUrl = async (path, signal) =>
  URL.createObjectURL(await (await request(path, { signal })).blob());

/** A row of buttons, one for each format; `pathOf(format)` is where that file is. */
function saveButtons(job, name, pathOf, formats) {
  const outcome = h("div.stack");
  const save =
    (format) =>
    async ({ currentTarget: pressed }) => {
      if (pressed.ariaBusy === "true") return;
      pressed.ariaBusy = true;
      fill(outcome);
      try {
        const href = await blobUrl(pathOf(format));
        h("a", { href, download: `${job.method}-${name}.${format}` }).click();
        setTimeout(() => URL.revokeObjectURL(href), KEEP_DOWNLOAD_MS);
      } catch (error) {
        fill(outcome, errorNotice(error));
      }
      pressed.ariaBusy = false;
    };
  const buttons = formats.map((format) =>
    button(format.toUpperCase(), save(format), {
      "aria-label": `Download ${name} as ${format.toUpperCase()}`,
    }),
  );
  return [h("div.formats", {}, buttons), outcome];
}

export function plotsCard(job, signal) {
  const plots = Object.entries(job.links.plots ?? {}).map(([name, path]) => {
    const picture = blobUrl(path, signal).then((src) => {
      signal.addEventListener("abort", () => URL.revokeObjectURL(src));
      const onload = () =>
        figure.style.setProperty("--aspect", image.naturalWidth / image.naturalHeight);
      const image = h("img", { src, onload, alt: `${words(name)} plot` });
      return h("a", { href: src, target: "_blank", title: "Open at full size" }, image);
    });
    const figure = h(
      "figure",
      {},
      eventually("Drawing…", picture),
      h(
        "figcaption.file",
        {},
        h("strong", {}, words(name)),
        saveButtons(job, `${name}-plot`, (format) => path.replace(/png$/, format), ["png", "svg"]),
      ),
    );
    return figure;
  });
  return plots.length > 0 && card("Plots", h("div.plots", {}, plots));
}

export function downloadsCard(job, fields) {
  const row = (name, description, pathOf, formats) =>
    h(
      "li.file",
      {},
      h("div", {}, h("strong", {}, words(name)), h("p.help", {}, description)),
      saveButtons(job, name, pathOf, formats),
    );
  const { result } = job.links;
  return card(
    "Downloads",
    h(
      "ul.downloads",
      {},
      fields.map(({ name, description }) =>
        row(name, description, (format) => `${result}/${name}.${format}`, ["csv", "npy", "json"]),
      ),
      row("result", "Every field, in one object.", () => result, ["json"]),
    ),
  );
}
