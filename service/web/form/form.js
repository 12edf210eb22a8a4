// The form that starts a job, made from the catalog of methods.

import { catalog, methodNamed } from "../api/catalog.js";
import { post } from "../api/client.js";
import { isJob } from "../api/records.js";
import { go, watch } from "../state.js";
import { button, fill, h, options } from "../ui/dom.js";
import { errorNotice, whileBusy } from "../ui/feedback.js";
import { shapeOf, words } from "../ui/format.js";
import { addressOf, titleOf } from "../ui/names.js";
import { blameFields, showFaults } from "./fields.js";
import { groupsOf, requestOf } from "./request.js";

const FORM_ID = "job-form";
const PARAMETERS_IN_VIEW = 3;
const KINDS = {
  reducer: "Reduce dimensions",
  clustering: "Find clusters",
  graph: "Find neighbours",
};

/**
 * `inputs` are the records that the job can run on: a dataset, and jobs of its chain. The new job
 * is called `name`. `intercept` is called first on Run, and resolves to true if it took over.
 */
export function jobForm({ draft, inputs, name, intercept }, signal) {
  const [about, parameters, outcome] = [h("p.help"), h("div.rows"), h("div.stack")];
  const folds = {
    more: fold("More parameters"),
    prepare: fold("Prepare the data"),
    sweep: fold("Sweep a parameter"),
    extras: fold("Extras and seed"),
  };
  const run = runButton("Run");
  let [shownFor, fieldsEnd] = [null, null];

  function showFields({ params, prepare, sweep, extras, seed }) {
    fieldsEnd?.abort();
    fieldsEnd = new AbortController();
    const fieldsOf = (group) => group.fields(draft, AbortSignal.any([signal, fieldsEnd.signal]));
    const all = fieldsOf(params);
    about.textContent = methodNamed(draft.get("method")).description;
    fill(parameters, all.slice(0, PARAMETERS_IN_VIEW));
    folds.more.show(all.slice(PARAMETERS_IN_VIEW));
    folds.prepare.show(fieldsOf(prepare));
    folds.sweep.show(fieldsOf(sweep));
    folds.extras.show([...fieldsOf(extras), ...fieldsOf(seed)]);
    fill(outcome);
  }

  function follow() {
    const groups = groupsOf(draft);
    const wanted = `${draft.get("method")} on ${draft.get("input")}`;
    if (wanted !== shownFor) showFields(groups);
    shownFor = wanted;
    const { params, prepare, extras, seed, over } = requestOf(draft).request;
    const folded = groups.params.names.slice(PARAMETERS_IN_VIEW);
    folds.more.count(folded.filter((each) => each in params).length);
    folds.prepare.count(Object.keys(prepare).length);
    folds.sweep.count(Object.values(over ?? {}).flat().length);
    folds.extras.count(extras.length + (seed === undefined ? 0 : 1));
  }

  async function submit() {
    if (await intercept?.()) return;
    const { request, faults } = requestOf(draft);
    showFaults(draft, faults);
    if (Object.keys(faults).length) return;
    const job = await post(request.over ? "/v1/sweeps" : "/v1/jobs", { ...request, name });
    draft.handOn(job.id, (key) => key.startsWith("params/"));
    await go(addressOf(job));
  }

  async function onsubmit(event) {
    event.preventDefault();
    fill(outcome);
    await whileBusy(run, submit).catch((error) => {
      if (blameFields(draft, Object.values(groupsOf(draft)), error)) return;
      fill(outcome, errorNotice(error)).scrollIntoView({ block: "nearest" });
    });
  }

  watch("draft", follow, signal);
  const inputOptions = options(inputs.map((each) => [each.id, inputTitle(each)]));
  const reset = button("Reset", () => draft.reset());
  return h(
    "form.method",
    { id: FORM_ID, onsubmit },
    h(
      "div.scrolling",
      {},
      !isJob(inputs[0]) && sourceLink(inputs[0]),
      (inputs.length > 1 || isJob(inputs[0])) &&
        chooser("input", "Run on", inputOptions, draft, signal),
      chooser("method", "Method", methodOptions(), draft, signal),
      about,
      parameters,
      Object.values(folds).map((each) => each.element),
    ),
    h("footer.stack", {}, outcome, h("div.run", {}, run, reset)),
  );
}

/** Runs the form, from wherever on the page it is placed. */
export function runButton(text) {
  // The second click of a double click can land on the next view's button.
  function onclick(event) {
    if (event.detail > 1) event.preventDefault();
  }
  const element = h("button.primary", { onclick }, text);
  element.setAttribute("form", FORM_ID);
  return element;
}

export const runForm = () => document.getElementById(FORM_ID)?.requestSubmit();

/** Draws the eye to the form, after something else has filled it in. */
export function pointAtForm() {
  const form = document.getElementById(FORM_ID);
  form.scrollIntoView({ block: "nearest" });
  form.querySelector("#method").focus();
  const tint = "color-mix(in srgb, var(--accent) 18%, transparent)";
  form.animate({ backgroundColor: [tint, "transparent"] }, 900);
}

const inputTitle = (record) => (isJob(record) ? `Result of ${titleOf(record)}` : "The data");

const sourceLink = (dataset) =>
  h(
    "a.source",
    { href: addressOf(dataset), title: "See how it was read" },
    h("strong", {}, titleOf(dataset)),
    h("span.muted", {}, shapeOf(dataset)),
  );

function methodOptions() {
  const kinds = Map.groupBy(catalog.methods, (method) => method.kind);
  return [...kinds].map(([kind, methods]) =>
    h(
      "optgroup",
      { label: KINDS[kind] ?? words(kind) },
      options(methods.map((method) => [method.name, method.title])),
    ),
  );
}

function chooser(key, label, choices, draft, signal) {
  const onchange = () => draft.set({ [key]: select.value });
  const select = h("select", { id: key, onchange }, choices);
  watch("draft", () => (select.value = draft.get(key)), signal);
  return h("div.chooser", {}, h("label", { htmlFor: key }, label), select);
}

/** A section that opens, and that says while closed how much is set inside it. */
function fold(title) {
  const [tally, rows] = [h("span.tally"), h("div.rows")];
  const element = h("details", {}, h("summary", {}, title, tally), rows);
  return {
    element,
    show(fields) {
      fill(rows, fields);
      element.hidden = !fields.length;
    },
    count: (n) => (tally.textContent = n || ""),
  };
}
