// Form fields from a JSON Schema. The service alone judges the values; this only types them.

import { h, options } from "./dom.js";
import { parseExactly, scalar, words } from "./format.js";

let serial = 0;

/** A field for each property. `pointer` is where the object sits in a request. */
export function fieldSet(schema, pointer, blank = "Auto") {
  const fields = Object.entries(schema.properties).map(([name, property]) =>
    field(name, property, schema.required?.includes(name) ? "Required" : blank),
  );
  return {
    elements: fields.map((each) => each.element),
    /** The values that differ from the defaults. */
    read: () =>
      Object.fromEntries(
        fields.map((each) => [each.name, each.read()]).filter(([, value]) => value !== undefined),
      ),
    write: (values) => fields.forEach((each) => each.write(values?.[each.name])),
    /** Shows each error beside its field, and tells how many found one. */
    blame: (errors) =>
      fields.filter((each) =>
        each.blame(
          errors.find((error) => `${error.pointer}/`.startsWith(`${pointer}/${each.name}/`)),
        ),
      ).length,
  };
}

function field(name, schema, blank) {
  const id = `field-${serial++}`;
  const control = controlFor(schema, blank, id);
  const { input } = control;
  Object.assign(input, { id, name });
  input.setAttribute("aria-describedby", `${id}-fault ${id}-help`);
  const fault = h("p.fault", { id: `${id}-fault`, role: "alert" });
  const element = h(
    "div.field",
    {},
    h("label", { htmlFor: id }, words(name)),
    input,
    control.suggestions,
    fault,
    h("p.help", { id: `${id}-help` }, schema.description),
  );
  const isDefault = (value) => JSON.stringify(value) === JSON.stringify(schema.default);
  const write = (value) => control.write(value === null || isDefault(value) ? undefined : value);
  write(undefined);
  return {
    name,
    element,
    write,
    read: () => (isDefault(control.read()) ? undefined : control.read()),
    blame(error) {
      fault.textContent = error?.detail ?? "";
      input.ariaInvalid = Boolean(error);
      if (error) {
        element.closest("details")?.setAttribute("open", "");
        input.focus({ preventScroll: true });
        element.scrollIntoView({ block: "nearest" });
      }
      return Boolean(error);
    },
  };
}

function controlFor(schema, blank, id) {
  const arms = (schema.anyOf ?? [schema]).filter((arm) => arm.type !== "null");
  const choicesOf = (arm) =>
    arm.enum ?? ("const" in arm ? [arm.const] : arm.type === "boolean" ? [true, false] : null);
  const choices = arms.flatMap((arm) => choicesOf(arm) ?? []);
  if (typeof schema.default === "boolean" && schema.type === "boolean")
    return toggle(schema.default);
  if (arms.every(choicesOf)) return menu(choices, schema.default, blank);
  return textBox(new Set(arms.map((arm) => arm.type)), choices, schema.default, blank, id);
}

function toggle(usual) {
  const input = h("input", { type: "checkbox" });
  return { input, read: () => input.checked, write: (value = usual) => (input.checked = value) };
}

function menu(choices, usual, blank) {
  const values = usual == null ? [undefined, ...choices] : choices;
  const named = (value) => (typeof value === "boolean" ? scalar(value) : String(value ?? blank));
  const input = h("select", {}, options(values.map((value) => [value ?? "", named(value)])));
  return {
    input,
    read: () => values[input.selectedIndex],
    write: (value = usual) => (input.selectedIndex = Math.max(0, values.indexOf(value))),
  };
}

function textBox(types, choices, usual, blank, id) {
  const suggestions =
    choices.length > 0 &&
    h("datalist", { id: `${id}-list` }, options(choices.map((choice) => [choice])));
  const input = h("input", {
    type: "text",
    autocomplete: "off",
    spellcheck: false,
    placeholder: usual == null ? blank : asText(usual),
    list: suggestions ? suggestions.id : undefined,
  });
  return {
    input,
    suggestions,
    read: () => (input.value.trim() ? fromText(input.value.trim(), types, choices) : undefined),
    write: (value) => (input.value = value === undefined ? "" : asText(value)),
  };
}

const asText = (value) => (typeof value === "string" ? value : JSON.stringify(value));

/** Text that fits none of the types goes as it is, for the service to explain. */
function fromText(text, types, choices) {
  const isNumeric = types.has("number") || types.has("integer");
  if (choices.includes(text) || (types.size === 1 && types.has("string"))) return text;
  if (isNumeric && !Number.isNaN(Number(text)) && !/^\d{16,}$/.test(text)) {
    return Number.isFinite(Number(text)) ? Number(text) : text;
  }
  const isBareList = types.has("array") && !text.startsWith("[");
  try {
    return parseExactly(isBareList ? `[${text.split(/[\s,]+/).filter(Boolean)}]` : text);
  } catch {
    return text;
  }
}
