// Ranges of numbers, and the marks along them.

import { number } from "./format.js";

export const clamp = (value, low, high) => Math.min(high, Math.max(low, value));

/** About `wanted` round values between two bounds, each `[value, text]`. */
export function ticks(low, high, wanted) {
  const rough = (high - low) / wanted;
  if (!(rough > 0)) return [[low, number(low)]];
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough * 0.999);
  const first = Math.ceil(low / step);
  const digits = Math.ceil(Math.log10(Math.max(-low, high) / step + 1)) + 1;
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, index) => {
    const value = (first + index) * step;
    return [value, number(value, Math.min(17, Math.max(4, digits)))];
  });
}

export function extent(values) {
  let [low, high] = [Infinity, -Infinity];
  for (const value of values) {
    if (value < low) low = value;
    if (value > high) high = value;
  }
  return [low, high];
}
