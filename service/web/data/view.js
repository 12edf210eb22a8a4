// A dataset: how its file was read, and a proposed first map of it.

import { methodNamed } from "../api/catalog.js";
import { call } from "../api/client.js";
import { pathOf } from "../api/records.js";
import { jobForm, runButton, runForm } from "../form/form.js";
import { exampleTexts, prepareGroup, textsOf } from "../form/request.js";
import { Draft, readings, watch } from "../state.js";
import { figures, h } from "../ui/dom.js";
import { warningNotices } from "../ui/feedback.js";
import { count } from "../ui/format.js";
import { titleOf } from "../ui/names.js";
import { corrections } from "./corrections.js";
import { previewCard } from "./preview.js";
import { howRead, readingGroup } from "./reading.js";

export async function datasetView(id, signal) {
  const [dataset, proposal] = await Promise.all(
    [pathOf(id), `${pathOf(id)}/proposal`].map((path) => call(path, { signal })),
  );
  const draft = new Draft(id, suggestionsFor(dataset, proposal));
  const reading = corrections(dataset, draft, signal);

  /** Run first reads the file again if its options were changed, and then runs on that. */
  async function intercept() {
    if (!reading.isPending()) return false;
    if (await reading.apply()) runForm();
    return true;
  }

  const title = titleOf(dataset);
  const content = [
    h("header.heading", {}, h("div", {}, h("h1", {}, title), h("p.muted", {}, howRead(dataset)))),
    warningNotices(dataset.warnings),
    figures([
      ["Rows", count(dataset.n_rows)],
      ["Numeric columns", count(dataset.n_columns)],
      ["Classes", dataset.n_classes ? count(dataset.n_classes) : "None"],
      ["Missing values", count(dataset.n_missing)],
    ]),
    proposalCard(proposal, draft, signal),
    previewCard(dataset),
    reading.element,
  ];
  const form = jobForm({ draft, inputs: [dataset], name: dataset.name, intercept }, signal);
  return { title, content, form };
}

function suggestionsFor(dataset, proposal) {
  const texts = {
    ...exampleTexts(),
    ...textsOf(proposal, dataset.id),
    ...readingGroup(dataset).texts(readings.get(dataset.id)),
  };
  const steps = prepareGroup(dataset.id);
  // Proposed steps that would work against another choice of the user's.
  const withdrawnWhen = {
    // Shares of variance would be those of the kept components, and no longer of the data.
    [steps.key("pca")]: (draft) =>
      methodNamed(draft.get("method")).result_fields.some(
        ({ name }) => name === "explained_variance_ratio",
      ),
    // Only the named columns would be encoded, and they are all numeric.
    [steps.key("columns")]: (draft) => draft.get(steps.key("encode")) === "true",
  };
  return (key, draft) => (withdrawnWhen[key]?.(draft) ? "" : texts[key]);
}

function proposalCard({ method, reasons }, draft, signal) {
  const [heading, why, run] = [h("h2"), h("p.muted"), runButton("Make the map")];
  function follow() {
    const chosen = methodNamed(draft.get("method"));
    const isProposed = chosen.name === method;
    heading.textContent = `${isProposed ? "Proposed" : "Your choice"}: ${chosen.title}`;
    why.textContent = isProposed ? reasons.method : chosen.description;
    run.hidden = chosen.kind !== "reducer";
  }
  watch("draft", follow, signal);
  const group = prepareGroup(draft.get("input"));
  const steps = group.names.filter((name) => name in reasons);
  return h(
    "section.card.proposal",
    { "aria-label": "Proposal" },
    h("div.heading", {}, h("div", {}, heading, why), run),
    steps.length > 0 && h("div.steps", {}, group.fields(draft, signal, steps, reasons)),
  );
}
