// Names and numbers as people read them.

const ACRONYMS = /\b(pca|kl|bic)\b/g;

export function words(name) {
  const text = name.replace(/^n_/, "").replaceAll("_", " ");
  return text.replace(ACRONYMS, (found) => found.toUpperCase()).replace(/^./, (c) => c.toUpperCase());
}

export const count = (n) => n.toLocaleString("en");

export const counted = (n, noun) => `${count(n)} ${noun}${n === 1 ? "" : "s"}`;

export function number(value, digits = 4) {
  const size = Math.abs(value);
  if (size !== 0 && (size < 1e-4 || size >= 1e9)) {
    return value.toExponential(digits - 1).replace(/\.?0+e/, "e");
  }
  const rounding = size >= 10 ** digits ? "maximumFractionDigits" : "maximumSignificantDigits";
  return (value + 0).toLocaleString("en", { [rounding]: size >= 10 ** digits ? 0 : digits });
}

export function scalar(value) {
  if (typeof value === "boolean") return value ? "Yes" : "No";
  return typeof value === "number" ? number(value) : String(value);
}

export function duration(seconds) {
  if (seconds < 1) return `${Math.max(1, Math.round(seconds * 1000))} ms`;
  if (seconds < 60) return `${seconds.toFixed(1)} s`;
  return `${Math.floor(seconds / 60)} min ${Math.floor(seconds % 60)} s`;
}

export const moment = (time) =>
  new Date(time).toLocaleString("en", { dateStyle: "medium", timeStyle: "short" });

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

/** JSON in which an integer too long for a double, such as a seed, keeps all its digits. */
export const parseExactly = (text) =>
  JSON.parse(text, (_, value, context) =>
    /^\d{16,}$/.test(context?.source) && !Number.isSafeInteger(value)
      ? JSON.rawJSON(context.source)
      : value);
