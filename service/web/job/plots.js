// The service's plots. They are shown as SVG, whose text the browser can draw in any script.

import { request } from "../api/client.js";
import { button, card, h, openDialog } from "../ui/dom.js";
import { eventually } from "../ui/feedback.js";
import { words } from "../ui/format.js";
import { saveButtons } from "./downloads.js";

/** They are fetched one by one once `ready` resolves, so a user who moves on leaves few to draw. */
export function plotsCard(job, ready, signal) {
  let turn = ready;
  function fetchInTurn(path) {
    const fetched = turn.then(async () => (await request(path, { signal })).blob());
    turn = fetched.catch(() => {});
    return fetched;
  }

  const plots = Object.entries(job.links.plots).map(([name, path]) => {
    const pathOf = (format) => path.replace(/png$/, format);
    async function picture() {
      const src = URL.createObjectURL(await fetchInTurn(pathOf("svg")));
      signal.addEventListener("abort", () => URL.revokeObjectURL(src));
      const onload = () =>
        figure.style.setProperty("--aspect", image.naturalWidth / image.naturalHeight);
      const image = h("img", { src, onload, alt: `${words(name)} plot` });
      return button(image, () => enlarge(image), { className: "plot", title: "Enlarge" });
    }
    const caption = h(
      "figcaption.file",
      {},
      h("strong", {}, words(name)),
      saveButtons(job, `${name}-plot`, pathOf, ["png", "svg"]),
    );
    const figure = h("figure", {}, eventually("Drawing…", picture), caption);
    return figure;
  });
  return plots.length > 0 && card("Plots", h("div.plots", {}, plots));
}

function enlarge({ src, alt }) {
  const dialog = openDialog("dialog.enlarged", alt, h("img", { src, alt }), button("Close"));
  dialog.onclick = () => dialog.close();
}
