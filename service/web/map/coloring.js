// From the service's classes or quantity to a colour for each point.

import { themeValue } from "../ui/dom.js";
import { naturally } from "../ui/format.js";
import { extent } from "../ui/scales.js";

const THEME_COLORS = 10;
const MOST_WHOLE_NUMBERS_AS_CLASSES = 5000;
const RAMP_STEPS = 64;
const VIRIDIS = ["#440154", "#414487", "#2a788e", "#22a884", "#7ad151", "#fde725"];

export const channels = (hex) => [1, 3, 5].map((at) => parseInt(hex.slice(at, at + 2), 16));

const toHex = (parts) =>
  `#${parts.map((part) => Math.round(part).toString(16).padStart(2, "0")).join("")}`;

/**
 * Point i has the colour `palette[codes[i]]`, and `valueAt(i)` is its class or quantity, or null.
 * With `classes`, each is `{code, name, size}`, in reading order; the null name comes last.
 * Otherwise the codes are steps across `range`, and `nAbsent` points have no value.
 * `canBeClasses` says that a quantity holds whole numbers, which `asClasses` then lists.
 */
export function colorBy({ classes, values, hasNoise }, asClasses) {
  if (classes) return byClass(values, classes, hasNoise);
  const distinct = [...new Set(values)].filter((value) => value !== null);
  const canBeClasses =
    distinct.length <= MOST_WHOLE_NUMBERS_AS_CLASSES && distinct.every(Number.isInteger);
  if (!(canBeClasses && asClasses))
    return { ...byQuantity(values, extent(distinct)), canBeClasses };
  const codeOf = new Map(distinct.sort((a, b) => a - b).map((value, code) => [value, code]));
  const codes = values.map((value) => codeOf.get(value) ?? null);
  return { ...byClass(codes, distinct), canBeClasses };
}

export const oneColor = (length) => ({ codes: new Uint32Array(length), palette: [classColor(0)] });

/** Noise, if there is any, is the last of the names. */
function byClass(values, names, hasNoise = false) {
  const codes = Uint32Array.from(values, (code) => code ?? names.length);
  const all = [...names, null].map((name, code) => ({ code, name, size: 0 }));
  for (const code of codes) all[code].size += 1;
  const unnamed = all.pop();
  // The service has already put numbers in order, negative ones included.
  if (names.some((name) => typeof name === "string")) all.sort((a, b) => naturally(a.name, b.name));
  return {
    codes,
    classes: [...all, unnamed].filter(({ size }) => size > 0),
    palette: [
      ...names.map((_, code) =>
        hasNoise && code === names.length - 1 ? noiseColor() : classColor(code),
      ),
      absentColor(),
    ],
    valueAt: (point) => names[codes[point]] ?? null,
  };
}

function byQuantity(values, range) {
  const [low, high] = range;
  const step = (value) => Math.round(((value - low) / (high - low || 1)) * (RAMP_STEPS - 1));
  const ramp = Array.from({ length: RAMP_STEPS }, (_, at) => rampColor(at / (RAMP_STEPS - 1)));
  return {
    codes: Uint32Array.from(values, (value) => (value === null ? RAMP_STEPS : step(value))),
    range,
    ramp,
    nAbsent: values.filter((value) => value === null).length,
    palette: [...ramp, absentColor()],
    valueAt: (point) => values[point],
  };
}

export const noiseColor = () => themeValue("--class-noise");

export const absentColor = () => themeValue("--class-missing");

/** The theme's colour-blind-safe colours, then hues a golden angle apart. */
export function classColor(code) {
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
