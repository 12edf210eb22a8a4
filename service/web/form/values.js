// Between a field's text and its value in a request, by the field's JSON Schema. The service
// judges the values; this types them, and says what is wanted where the text fits no type.

import { number, parseExactly } from "../ui/format.js";

// "1.000" is a thousand in much of the world, and one in the rest.
const AMBIGUOUS_THOUSANDS = /(^|[\s[])[1-9]\d{0,2}[.,]000(?!\d)/;
const DECIMAL = /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i;
// Bounds beyond this guard against overflow, and would tell a reader nothing.
const LARGEST_TELLING_BOUND = 1e9;

export class Unreadable extends Error {}

export const armsOf = (schema) => (schema.anyOf ?? [schema]).filter((arm) => arm.type !== "null");

export const choicesOf = (arm) =>
  arm.enum ?? ("const" in arm ? [arm.const] : arm.type === "boolean" ? [true, false] : null);

export function asText(value) {
  if (value == null) return "";
  if (typeof value === "string") return value;
  const isBare = (item) => typeof item === "number" || /^[^,[]+$/.test(item?.trim?.() ?? "");
  return Array.isArray(value) && value.length && value.every(isBare)
    ? value.join(", ")
    : JSON.stringify(value);
}

/** Undefined for blank text. Throws `Unreadable` for text that fits none of the schema's types. */
export function fromText(typed, schema, example) {
  const text = typed.trim();
  if (!text) return undefined;
  const isNumeric = (arm) => ["integer", "number"].includes(arm.items?.type ?? arm.type);
  if (armsOf(schema).some(isNumeric) && AMBIGUOUS_THOUSANDS.test(text)) {
    throw new Unreadable("Write numbers without a mark between the thousands, such as 1000.");
  }
  const value = firstFit(text, schema);
  if (value === undefined) throw new Unreadable(whatIsWanted(schema, example));
  return value;
}

const firstFit = (text, schema) =>
  armsOf(schema)
    .map((arm) => fit(text, arm))
    .find((value) => value !== undefined);

function fit(text, arm) {
  if (choicesOf(arm)) return choicesOf(arm).find((choice) => String(choice) === text);
  if (arm.type === "string") return text;
  if (arm.type === "integer" && /^\d{16,}$/.test(text)) return parseExactly(text);
  if (arm.type === "integer" || arm.type === "number") {
    const isOfType = arm.type === "integer" ? Number.isInteger : Number.isFinite;
    return DECIMAL.test(text) && isOfType(Number(text)) ? Number(text) : undefined;
  }
  if (/^[[{]/.test(text)) return fromJson(text);
  if (arm.type !== "array") return undefined;
  const parts = text.split(arm.items.type === "string" ? /\s*,\s*/ : /[\s,;]+/).filter(Boolean);
  const items = parts.map((part) => firstFit(part, arm.items));
  return items.includes(undefined) || arm.items.type === "array" ? undefined : items;
}

function fromJson(text) {
  try {
    return parseExactly(text);
  } catch {
    return undefined;
  }
}

/** A sentence that says what to enter, with an example. */
export function whatIsWanted(schema, example) {
  const arms = armsOf(schema);
  const shown = [example, schema.default, exampleOf(arms[0])].find((each) => each?.length ?? each);
  const such = shown === undefined ? "" : ` For example: ${asText(shown)}`;
  return `Enter ${arms.map(describe).join(", or ")}.${such}`;
}

function describe(arm) {
  if (choicesOf(arm))
    return choicesOf(arm)
      .map((choice) => `“${choice}”`)
      .join(" or ");
  if (arm.type === "integer") return `a whole number${bounds(arm)}`;
  if (arm.type === "number") return `a number${bounds(arm)}`;
  if (arm.type !== "array") return arm.type === "string" ? "some text" : "a JSON object";
  if (arm.items.type === "array") return "rows of numbers, written as [[0, 1], [2, 3]]";
  const noun = { integer: "whole numbers", number: "numbers" }[arm.items.type] ?? "names";
  const howMany =
    arm.maxItems && `${arm.minItems === arm.maxItems ? "" : "up to "}${arm.maxItems} `;
  return `${howMany ?? ""}${noun}${bounds(arm.items)} with commas between them`;
}

function bounds({ minimum, exclusiveMinimum, maximum, exclusiveMaximum }) {
  const isTiny = minimum > 0 && minimum < 1 / LARGEST_TELLING_BOUND;
  const parts = [
    isTiny ? ["above", 0] : ["from", minimum],
    ["above", exclusiveMinimum],
    ["up to", maximum],
    ["and below", exclusiveMaximum],
  ];
  return parts
    .filter(([, bound]) => typeof bound === "number" && Math.abs(bound) < LARGEST_TELLING_BOUND)
    .map(([relation, bound]) => ` ${relation} ${number(bound).replaceAll(",", "")}`)
    .join("");
}

function exampleOf(arm) {
  if (choicesOf(arm)) return choicesOf(arm)[0];
  if (arm.type === "array") return arm.items.type === "integer" ? [10, 50] : undefined;
  const isAllowed = (value) =>
    !(value < arm.minimum || value > arm.maximum || value >= arm.exclusiveMaximum);
  return { integer: [100, 10, 2, 1], number: [0.5, 5] }[arm.type]?.find(isAllowed);
}
