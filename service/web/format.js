// Names and numbers as people read them.

const SPELLINGS = new Map(
  ["PCA", "KL", "BIC", "Rand", "Fisher"].map((word) => [word.toLowerCase(), word]),
);

export function words(name) {
  const parts = name.replace(/^n_/, "").split("_");
  const text = parts.map((part) => SPELLINGS.get(part) ?? part).join(" ");
  return text.replace(/^./, (first) => first.toUpperCase());
}

export const count = (n) => n.toLocaleString("en");

export const counted = (n, noun) => `${count(n)} ${noun}${n === 1 ? "" : "s"}`;

export function number(value, digits = 4) {
  if (value < 0) return `−${number(-value, digits)}`;
  if (value === 0) return "0";
  if (value < 1e-4 || value >= 1e9) return value.toExponential(digits - 1).replace(/\.?0+e/, "e");
  if (value >= 10 ** digits) return count(Math.round(value));
  return value.toLocaleString("en", { maximumSignificantDigits: digits });
}

export function scalar(value) {
  if (typeof value === "boolean") return value ? "Yes" : "No";
  return typeof value === "number" ? number(value) : String(value);
}

export function duration(seconds) {
  if (seconds < 1) return `${Math.max(1, Math.round(seconds * 1000))}\u00a0ms`;
  if (seconds < 60) return `${seconds.toFixed(1)}\u00a0s`;
  return `${Math.floor(seconds / 60)} min ${Math.floor(seconds % 60)} s`;
}

export const moment = (time) =>
  new Date(time).toLocaleString("en", { dateStyle: "medium", timeStyle: "short" });

/** JSON in which an integer too long for a double, such as a seed, keeps all its digits. */
export const parseExactly = (text) =>
  JSON.parse(text, (_, value, context) =>
    /^\d{16,}$/.test(context?.source) && !Number.isSafeInteger(value)
      ? JSON.rawJSON(context.source)
      : value,
  );
