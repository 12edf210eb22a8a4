// Routing: the URL names a job, a dataset or nothing, and the page shows that.

import { call, nullIfAbsent } from "./api.js";
import { errorNotice, fill, h } from "./dom.js";
import { methodForm } from "./form.js";
import { parseExactly } from "./format.js";
import { jobView } from "./job.js";
import { datasetView, uploadView } from "./reading.js";
import { welcomeView } from "./welcome.js";

const stage = document.getElementById("stage");
const panel = document.getElementById("panel");
let visit = new AbortController();
let catalog = null;
let form = null;

/** Shows the view that `build(page)` gives. `page.signal` ends its work when the user moves on. */
async function show(build) {
  visit.abort();
  const { signal } = (visit = new AbortController());
  const isFirst = !catalog;
  let view;
  try {
    catalog ??= (await call("/v1/methods")).items;
    view = await build({ signal, methods: catalog, go, openFile });
    if (view.dataset && form?.dataset.id !== view.dataset.id) {
      const { schemas } = (await call("/openapi.json", { signal })).components;
      const draft = view.isCorrection ? form?.read() : null;
      form = methodForm(view.dataset, catalog, schemas.Prepare, go);
      if (draft) form.write(draft);
    }
  } catch (error) {
    const back = h("p", {}, h("a", { href: "/" }, "Start again"));
    view = { content: [h("h1", {}, "That could not be opened"), errorNotice(error), back] };
  }
  if (signal.aborted) return;
  if (view.dataset && view.request) form.write(view.request);
  panel.hidden = !view.dataset;
  if (view.dataset && !panel.contains(form.element)) fill(panel, form.element);
  fill(stage, view.content);
  document.title = view.title ? `${view.title} · lowdim` : "lowdim";
  scrollTo(0, 0);
  if (!isFirst) stage.focus({ preventScroll: true });
}

const route = () =>
  show(async (page) => {
    const query = new URLSearchParams(location.search);
    const find = (kind, id) =>
      call(`/v1/${kind}/${encodeURIComponent(id)}`, { signal: page.signal });
    if (query.get("job")) {
      const job = await find("jobs", query.get("job"));
      const dataset = job.dataset && (await find("datasets", job.dataset).catch(nullIfAbsent));
      // The request as it was typed leaves defaults open, where the job has them filled in.
      const typed = history.state?.request && parseExactly(history.state.request);
      return { ...jobView(job, dataset, page), dataset, request: typed ?? job };
    }
    if (query.get("dataset")) {
      const dataset = await find("datasets", query.get("dataset"));
      return { ...datasetView(dataset, page), dataset, isCorrection: history.state?.isCorrection };
    }
    return welcomeView(page);
  });

function go(url, state = null) {
  history[state?.isCorrection ? "replaceState" : "pushState"](state, "", url);
  return route();
}

const openFile = (file, chosen = {}) => show((page) => uploadView({ file, chosen }, page));

document.getElementById("to-method").onclick = () => {
  panel.scrollIntoView();
  panel.querySelector("a").focus();
};

addEventListener("popstate", route);
addEventListener("click", (event) => {
  const link = event.target.closest('a[href="/"], a[href^="/?"]');
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  go(link.href);
});

addEventListener("dragover", (event) => {
  if (!event.dataTransfer.types.includes("Files")) return;
  event.preventDefault();
  document.body.classList.add("dragging");
});
addEventListener("dragleave", () => document.body.classList.remove("dragging"));
addEventListener("drop", (event) => {
  document.body.classList.remove("dragging");
  if (!event.dataTransfer.files.length) return;
  event.preventDefault();
  openFile(event.dataTransfer.files[0]);
});

route();
