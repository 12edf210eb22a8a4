// The form that starts a job, made from the catalog of methods.

import { post } from "./api.js";
import { button, errorNotice, fill, h, options } from "./dom.js";
import { fieldSet } from "./fields.js";
import { counted, words } from "./format.js";

const PARAMETERS_IN_VIEW = 3;
const KINDS = {
  reducer: "Reduce dimensions",
  clustering: "Find clusters",
  graph: "Find neighbours",
};
const SEED = { type: "integer", default: 0, description: "The same seed gives the same result." };

export function methodForm(dataset, methods, prepareSchema, go) {
  const prepare = fieldSet(prepareSchema, "/prepare", "Off");
  const seed = fieldSet({ properties: { seed: SEED } }, "");
  const chooser = h(
    "select",
    { id: "method", onchange: () => choose(chooser.value) },
    Object.entries(KINDS).map(([kind, label]) =>
      h(
        "optgroup",
        { label },
        options(
          methods.filter((each) => each.kind === kind).map((each) => [each.name, each.title]),
        ),
      ),
    ),
  );
  const [about, parameters, more, extras, outcome] = [
    "p.help",
    "div.rows",
    "div.rows",
    "div.rows",
    "div.stack",
  ].map((selector) => h(selector));
  const folds = {
    more: fold("More parameters", more),
    prepare: fold("Prepare the data", h("div.rows", {}, prepare.elements)),
    extras: fold("Extras and seed", h("div.rows", {}, extras, seed.elements)),
  };
  const run = h("button.primary", {}, "Run");
  let params, wanted;

  function choose(name) {
    const method = methods.find((each) => each.name === name);
    chooser.value = name;
    about.textContent = method.description;
    params = fieldSet(method.params, "/params");
    const required = method.params.required ?? [];
    params.write(Object.fromEntries(required.map((each) => [each, method.example[each]])));
    wanted = fieldSet(extrasSchema(method), "/extras");
    fill(parameters, params.elements.slice(0, PARAMETERS_IN_VIEW));
    fill(more, params.elements.slice(PARAMETERS_IN_VIEW));
    folds.more.hidden = !more.children.length;
    fill(extras, wanted.elements);
    fill(outcome);
  }

  const read = () => ({
    method: chooser.value,
    params: params.read(),
    prepare: prepare.read(),
    extras: Object.keys(wanted.read()),
    ...seed.read(),
  });

  function write(request) {
    choose(request.method);
    if (request.params) params.write(request.params);
    prepare.write(request.prepare);
    wanted.write(Object.fromEntries((request.extras ?? []).map((name) => [name, true])));
    seed.write(request);
    blame([]);
    folds.prepare.open ||= Object.keys(prepare.read()).length > 0;
  }

  const blame = (errors) =>
    [seed, prepare, params].reduce((sum, fields) => sum + fields.blame(errors), 0);

  async function onsubmit(event) {
    event.preventDefault();
    const request = read();
    blame([]);
    fill(outcome);
    run.disabled = true;
    try {
      const job = await post("/v1/jobs", { ...request, dataset: dataset.id, name: dataset.name });
      await go(`/?job=${job.id}`, { request: JSON.stringify(request) });
    } catch (error) {
      const errors = error.errors ?? [];
      if (blame(errors) < Math.max(1, errors.length)) fill(outcome, errorNotice(error));
    }
    run.disabled = false;
  }

  choose(methods[0].name);
  folds.prepare.open = dataset.n_missing > 0;
  const element = h(
    "form.method",
    { onsubmit },
    h(
      "div.scrolling",
      {},
      h(
        "a.source",
        { href: `/?dataset=${dataset.id}`, title: "See how it was read" },
        h("strong", {}, dataset.name || "Dataset"),
        h(
          "span.muted",
          {},
          `${counted(dataset.n_rows, "row")} × ${counted(dataset.n_columns, "column")}`,
        ),
      ),
      h("div.chooser", {}, h("label", { htmlFor: chooser.id }, "Method"), chooser, about),
      parameters,
      Object.values(folds),
    ),
    h(
      "footer.stack",
      {},
      outcome,
      h(
        "div.run",
        {},
        run,
        button("Reset", () => write({ method: chooser.value })),
      ),
    ),
  );
  return { element, dataset, read, write };
}

const fold = (title, content) => h("details", {}, h("summary", {}, title), content);

function extrasSchema({ extras, result_fields: fields }) {
  const property = (extra) => {
    const added = fields.filter((field) => field.extra === extra);
    const description =
      added.length === 1
        ? added[0].description
        : `${added.map(({ name }) => words(name)).join(", ")}.`;
    return [extra, { type: "boolean", default: false, description }];
  };
  return { properties: Object.fromEntries(extras.map(property)) };
}
