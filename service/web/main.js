// Shows the view that the URL names: a job, a dataset, the library or the welcome.

import { loadCatalog } from "./api/catalog.js";
import { openFiles } from "./data/intake.js";
import { datasetView } from "./data/view.js";
import { jobView } from "./job/view.js";
import { libraryView } from "./library/view.js";
import { go, place, showPlacesWith } from "./state.js";
import { fill, h } from "./ui/dom.js";
import { errorNotice } from "./ui/feedback.js";
import { welcomeView } from "./welcome.js";

const stage = document.getElementById("stage");
const panel = document.getElementById("panel");
let visit = null;

/** A view is `{title, content, form}`. `signal` ends its work when the user moves on. */
async function buildView(signal) {
  await loadCatalog();
  const { job, dataset, library } = place();
  if (job) return jobView(job, signal);
  if (dataset) return datasetView(dataset, signal);
  return library === undefined ? welcomeView(signal) : libraryView(signal);
}

const failureView = (error) => ({
  content: [
    h("h1", {}, "That could not be opened"),
    errorNotice(error, show),
    h("p", {}, h("a", { href: "/?library" }, "Go to the library")),
  ],
});

async function show() {
  const isFirst = visit === null;
  visit?.abort();
  const { signal } = (visit = new AbortController());
  // The view that is leaving must not be typed into, or run again.
  stage.inert = panel.inert = true;
  const view = await buildView(signal).catch(failureView);
  if (signal.aborted) return;
  stage.inert = panel.inert = false;
  panel.hidden = !view.form;
  fill(panel, view.form);
  fill(stage, view.content);
  document.title = view.title ? `${view.title} · lowdim` : "lowdim";
  scrollTo(0, 0);
  if (!isFirst) stage.focus({ preventScroll: true });
}

document.getElementById("to-method").onclick = () => {
  panel.scrollIntoView();
  panel.querySelector("a, select").focus();
};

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
  openFiles([...event.dataTransfer.files]);
});

showPlacesWith(show);
