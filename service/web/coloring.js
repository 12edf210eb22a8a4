// From a column of values to a colour for each point.

import { themeValue } from "./dom.js";
import { extent } from "./scales.js";

const THEME_COLORS = 10;
const MOST_NUMBERS_AS_CLASSES = 12;
export const MOST_NAMED_CLASSES = 30;
const RAMP_STEPS = 64;
const VIRIDIS = ["#440154", "#414487", "#2a788e", "#22a884", "#7ad151", "#fde725"];

export const channels = (hex) => [1, 3, 5].map((at) => parseInt(hex.slice(at, at + 2), 16));

const toHex = (parts) =>
  `#${parts.map((part) => Math.round(part).toString(16).padStart(2, "0")).join("")}`;

/**
 * Point i has the colour `palette[codes[i]]`. With `classes`, each code has a name and a size;
 * otherwise the codes are steps across `range`, as for more than `mostClasses` different numbers.
 */
export function colorBy({ values, mostClasses }, length) {
  if (!values) return { codes: new Uint32Array(length), palette: [classColor(0)] };
  const distinct = [...new Set(values)].filter((value) => value !== null);
  const isNumeric = distinct.length > 0 && distinct.every((value) => typeof value === "number");
  const usual = distinct.every(Number.isInteger) ? MOST_NUMBERS_AS_CLASSES : 0;
  if (isNumeric && distinct.length > (mostClasses ?? usual)) {
    return byQuantity(values, extent(distinct));
  }
  return byClass(
    values,
    distinct.sort((a, b) => (a < b ? -1 : 1)),
  );
}

function byClass(values, names) {
  const codeOf = new Map(names.map((name, code) => [name, code]));
  const codes = Uint32Array.from(values, (value) => codeOf.get(value) ?? names.length);
  const classes = [...names, "missing"].map((name) => ({ name: String(name), size: 0 }));
  for (const code of codes) classes[code].size += 1;
  if (!classes.at(-1).size) classes.pop();
  return { codes, classes, palette: [...names.map((_, code) => classColor(code)), missingColor()] };
}

function byQuantity(values, range) {
  const [low, high] = range;
  const step = (value) => Math.round(((value - low) / (high - low || 1)) * (RAMP_STEPS - 1));
  const ramp = Array.from({ length: RAMP_STEPS }, (_, index) =>
    rampColor(index / (RAMP_STEPS - 1)),
  );
  const codes = Uint32Array.from(values, (value) => (value === null ? RAMP_STEPS : step(value)));
  return { codes, range, ramp, palette: [...ramp, missingColor()] };
}

const missingColor = () => themeValue("--class-missing");

/** The theme's colour-blind-safe colours, then hues a golden angle apart. */
function classColor(code) {
  if (code < THEME_COLORS) return themeValue(`--class-${code}`);
  const level = 120 + 20 * (code % 3);
  return toHex(
    [0, 1, 2].map((third) => level + 85 * Math.cos(2.4 * code + (2 * Math.PI * third) / 3)),
  );
}

function rampColor(share) {
  const position = share * (VIRIDIS.length - 1);
  const index = Math.min(Math.floor(position), VIRIDIS.length - 2);
  const [from, to] = [channels(VIRIDIS[index]), channels(VIRIDIS[index + 1])];
  return toHex(from.map((part, at) => part + (to[at] - part) * (position - index)));
}
