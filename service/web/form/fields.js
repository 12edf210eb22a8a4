// Form fields from a JSON Schema, which show and edit a draft.

import { watch } from "../state.js";
import { h, options } from "../ui/dom.js";
import { inPageWords, scalar, words } from "../ui/format.js";
import { armsOf, asText, choicesOf, fromText, Unreadable, whatIsWanted } from "./values.js";

// How the service begins a message about a value that its schema rules out.
const SCHEMA_FAULT = /^(seed|(params|prepare)\.\S+) ((\w+ )?should|is required)/;
let serial = 0;

/**
 * One object of a request, such as a method's parameters. Its fields' keys in a draft start with
 * `prefix`; `pointer` is where it sits in the request; `blank` is what an empty field means.
 */
export class FieldGroup {
  constructor({ schema, prefix, pointer = "", blank = "Auto", examples = {} }) {
    Object.assign(this, { schema, prefix, pointer, blank, examples });
    this.names = Object.keys(schema.properties);
  }

  key(name) {
    return `${this.prefix}/${name}`;
  }

  /** The draft's keys and texts that stand for these values. */
  texts(values = {}) {
    const entries = Object.entries(values).map(([name, value]) => [this.key(name), asText(value)]);
    return Object.fromEntries(entries);
  }

  /** The values that differ from the defaults. Adds to `faults`, by key, what cannot be read. */
  read(draft, faults = {}) {
    const values = {};
    for (const [name, property] of Object.entries(this.schema.properties)) {
      try {
        const value = fromText(draft.get(this.key(name)), property, this.examples[name]);
        if (value !== undefined && value !== property.default) values[name] = value;
      } catch (error) {
        if (!(error instanceof Unreadable)) throw error;
        faults[this.key(name)] = error.message;
      }
    }
    return values;
  }

  /** `[key, message]` if one of the service's errors is about one of these fields. */
  locate({ pointer, detail }) {
    const name = this.names.find((each) => `${pointer}/`.startsWith(`${this.pointer}/${each}/`));
    if (name === undefined) return undefined;
    const wanted = whatIsWanted(this.schema.properties[name], this.examples[name]);
    return [this.key(name), SCHEMA_FAULT.test(detail) ? wanted : inPageWords(detail)];
  }

  /** An element for each of `names`. `help` replaces the schema's descriptions, by name. */
  fields(draft, signal, names = this.names, help = {}) {
    return names.map((name) => {
      const schema = this.schema.properties[name];
      const blank = this.schema.required?.includes(name) ? "Required" : this.blank;
      const about = help[name] ?? schema.description ?? "";
      return field({ name, key: this.key(name), schema, blank, about }, draft, signal);
    });
  }
}

/** Shows the service's errors beside their fields, and tells whether that left none over. */
export function blameFields(draft, groups, { errors = [] }) {
  const located = errors.map((error) => groups.map((group) => group.locate(error)).find(Boolean));
  showFaults(draft, Object.fromEntries(located.filter(Boolean)));
  return located.length > 0 && located.every(Boolean);
}

/** Shows messages beside their fields, by key, and brings the first into view. */
export function showFaults(draft, faults) {
  draft.blame(faults);
  const first = (document.querySelector("dialog[open]") ?? document).querySelector(
    '[aria-invalid="true"]',
  );
  first?.closest("details")?.setAttribute("open", "");
  first?.focus({ preventScroll: true });
  first?.closest(".field").scrollIntoView({ block: "nearest" });
}

function field({ name, key, schema, blank, about }, draft, signal) {
  const id = `field-${serial++}`;
  const { input, suggestions, read, write } = controlFor(schema, blank, id);
  Object.assign(input, { id, name, oninput: () => draft.set({ [key]: read() }) });
  input.setAttribute("aria-describedby", `${id}-fault ${id}-help`);
  const fault = h("p.fault", { id: `${id}-fault`, role: "alert" });
  function follow() {
    if (read() !== draft.get(key)) write(draft.get(key));
    if (fault.textContent !== draft.fault(key)) fault.textContent = draft.fault(key);
    input.ariaInvalid = Boolean(draft.fault(key));
  }
  watch("draft", follow, signal);
  return h(
    "div.field",
    {},
    h("label", { htmlFor: id }, words(name)),
    input,
    suggestions,
    fault,
    h("p.help", { id: `${id}-help` }, inPageWords(about).replaceAll("`", "")),
  );
}

function controlFor(schema, blank, id) {
  const arms = armsOf(schema);
  const choices = arms.flatMap((arm) => choicesOf(arm) ?? []);
  if (typeof schema.default === "boolean" && arms.length === 1) return toggle(schema.default);
  if (arms.every(choicesOf)) return menu(choices, schema, blank);
  return textBox(choices, asText(schema.default).replace("[]", "") || blank, id);
}

function toggle(usual) {
  const input = h("input", { type: "checkbox" });
  return {
    input,
    read: () => String(input.checked),
    write: (text) => (input.checked = text ? text === "true" : usual),
  };
}

function menu(choices, { default: usual, titles }, blank) {
  const title = (choice) => titles?.[choice] ?? scalar(choice);
  const pairs = choices.map((choice) => [String(choice), title(choice)]);
  const input = h("select", {}, options(usual == null ? [["", blank], ...pairs] : pairs));
  return {
    input,
    read: () => input.value,
    write: (text) => (input.value = text || asText(usual)),
  };
}

function textBox(choices, placeholder, id) {
  const suggestions =
    choices.length > 0 &&
    h("datalist", { id: `${id}-list` }, options(choices.map((choice) => [choice])));
  const input = h("input", {
    type: "text",
    autocomplete: "off",
    spellcheck: false,
    placeholder,
    list: suggestions ? suggestions.id : undefined,
  });
  return { input, suggestions, read: () => input.value, write: (text) => (input.value = text) };
}
