// Between a draft and the request for a job. Parameters are kept for each method, and steps of
// preparation for each input, so that trying another and coming back loses nothing.

import { catalog, methodNamed } from "../api/catalog.js";
import { isJobId } from "../api/records.js";
import { words } from "../ui/format.js";
import { FieldGroup } from "./fields.js";
import { armsOf, asText, fromText, Unreadable } from "./values.js";

const MOST_SWEPT_VALUES = 200;
const SEED = {
  type: "integer",
  minimum: 0,
  default: 0,
  description: "The same seed, the same result.",
};
const CHOICE_TITLES = {
  missing: { error: "Refuse", drop: "Drop their rows", mean: "Fill with mean" },
  normalize: { l2: "Unit length", total: "Equal totals" },
};

export const paramsGroup = (method) =>
  new FieldGroup({
    schema: method.params,
    prefix: `params/${method.name}`,
    pointer: "/params",
    examples: method.example,
  });

export function prepareGroup(inputId) {
  const steps = Object.entries(catalog.prepare.properties).map(([name, schema]) => [
    name,
    { ...schema, titles: CHOICE_TITLES[name] },
  ]);
  return new FieldGroup({
    schema: { properties: Object.fromEntries(steps) },
    // Not by the dataset's id, which changes when its file is read again.
    prefix: `prepare/${isJobId(inputId) ? inputId : "dataset"}`,
    pointer: "/prepare",
    blank: "Off",
    examples: { rows: [0, 100] },
  });
}

function extrasGroup({ extras, result_fields: fields }) {
  const property = (extra) => {
    const added = fields.filter((field) => field.extra === extra);
    const names = `${added.map(({ name }) => words(name)).join(", ")}.`;
    const description = added.length === 1 ? added[0].description : names;
    return [extra, { type: "boolean", default: false, description }];
  };
  const schema = { properties: Object.fromEntries(extras.map(property)) };
  return new FieldGroup({ schema, prefix: "extras", pointer: "/extras" });
}

function sweepGroup(method) {
  const isScalar = ([, schema]) => armsOf(schema).some((arm) => arm.type !== "array");
  const names = Object.entries(method.params.properties)
    .filter(isScalar)
    .map(([name]) => name);
  const properties = {
    parameter: {
      enum: names,
      titles: Object.fromEntries(names.map((name) => [name, words(name)])),
      description: "Runs once for each value of this parameter, and recommends one.",
    },
    values: { type: "string", description: "Such as 5, 30, 100, or a range such as 2 to 8." },
  };
  return new FieldGroup({ schema: { properties }, prefix: `sweep/${method.name}`, blank: "None" });
}

const seedGroup = new FieldGroup({ schema: { properties: { seed: SEED } }, prefix: "job" });

/** The groups of fields for the draft's method and input. */
export function groupsOf(draft) {
  const method = methodNamed(draft.get("method"));
  return {
    params: paramsGroup(method),
    prepare: prepareGroup(draft.get("input")),
    extras: extrasGroup(method),
    sweep: sweepGroup(method),
    seed: seedGroup,
  };
}

/** The example of each method's required parameters, so that any method runs as it is offered. */
export function exampleTexts() {
  const texts = catalog.methods.map((method) => {
    const required = (method.params.required ?? []).map((name) => [name, method.example[name]]);
    return paramsGroup(method).texts(Object.fromEntries(required));
  });
  return Object.assign({}, ...texts);
}

/** The draft's keys and texts that stand for a request on an input. */
export function textsOf({ method: name, params, prepare, extras = [], seed, over = {} }, input) {
  const method = methodNamed(name);
  const [[parameter, values] = []] = Object.entries(over);
  return {
    method: name,
    input,
    ...paramsGroup(method).texts(params),
    ...prepareGroup(input).texts(prepare),
    ...extrasGroup(method).texts(Object.fromEntries(extras.map((extra) => [extra, true]))),
    ...sweepGroup(method).texts({ parameter, values }),
    ...seedGroup.texts({ seed }),
  };
}

/** The request, and a message for each key whose text could not be read. */
export function requestOf(draft) {
  const [groups, faults] = [groupsOf(draft), {}];
  const request = {
    method: draft.get("method"),
    dataset: draft.get("input"),
    params: groups.params.read(draft, faults),
    prepare: groups.prepare.read(draft, faults),
    extras: Object.keys(groups.extras.read(draft, faults)),
    ...groups.seed.read(draft, faults),
  };
  const { parameter, values = "" } = groups.sweep.read(draft, faults);
  if (parameter) {
    delete request.params[parameter];
    try {
      request.over = {
        [parameter]: sweptValues(values, groups.params.schema.properties[parameter]),
      };
    } catch (error) {
      if (!(error instanceof Unreadable)) throw error;
      faults[groups.sweep.key("values")] = error.message;
    }
  }
  return { request, faults };
}

function sweptValues(text, schema) {
  const [, first, last] = (text.match(/^(\d+)\s*(?:to|\.\.|[-–])\s*(\d+)$/) ?? []).map(Number);
  const length = Math.min(last - first + 1, MOST_SWEPT_VALUES + 1);
  const parts = length > 0 ? Array.from({ length }, (_, at) => asText(first + at)) : [];
  if (!parts.length) parts.push(...text.split(/[\s;]+|,(?!000)/).filter(Boolean));
  if (!parts.length || parts.length > MOST_SWEPT_VALUES) {
    throw new Unreadable(`Enter 1 to ${MOST_SWEPT_VALUES} values. For example: 2, 3, 5`);
  }
  return parts.map((part) => fromText(part, schema));
}
