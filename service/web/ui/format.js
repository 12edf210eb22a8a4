// Names and numbers as people read them.

const SPELLINGS = new Map(
  ["PCA", "KL", "BIC", "AIC", "Rand", "Fisher"].map((word) => [word.toLowerCase(), word]),
);
// The API's names that would not explain themselves as labels.
const LABELS = new Map(
  Object.entries({
    ddof: "Divisor (ddof)",
    encode: "Use categories",
    init: "Start",
    log1p: "Logarithm",
    min_dist: "Least distance",
    missing: "Missing values",
    na: "Marks for no value",
    pca: "Principal components",
    tol: "Tolerance",
    top_variable: "Most variable columns",
  }),
);
const BYTE_UNITS = ["bytes", "kB", "MB", "GB", "TB"];

export function words(name) {
  const parts = name.replace(/^n_/, "").split("_");
  const text = parts.map((part) => SPELLINGS.get(part) ?? part).join(" ");
  return LABELS.get(name) ?? text.replace(/^./, (first) => first.toUpperCase());
}

/** One of the service's messages, with the form's labels in place of a request's members. */
export const inPageWords = (message) =>
  message.replace(/\b(?:params|prepare)\.(\w+)(?:\.\d+)*/g, (_, name) => `“${words(name)}”`);

/** Orders text as people do: "class 2" comes before "class 10". */
export const naturally = new Intl.Collator("en", { numeric: true }).compare;

/** Text without case or accents, for searching. */
export const searchable = (text) =>
  String(text).normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();

/** At most `most` characters. Both ends are kept, since like names often differ only there. */
export const shortened = (text, most) =>
  text.length <= most ? text : `${text.slice(0, most / 2)}…${text.slice(1 - most / 2)}`;

export const joined = (...parts) => parts.flat().filter(Boolean).join(" · ");

export const percent = (share) => `${(100 * share).toFixed(share < 0.1 ? 1 : 0)}%`;

export function byteSize(bytes) {
  const power = Math.floor(Math.log10(Math.max(bytes, 1)) / 3);
  return `${number(bytes / 1000 ** power, 3)}\u00a0${BYTE_UNITS[power]}`;
}

export const count = (n) => n.toLocaleString("en");

export const counted = (n, noun) => `${count(n)} ${noun}${n === 1 ? "" : "s"}`;

export const shapeOf = ({ n_rows: rows, n_columns: columns }) =>
  `${counted(rows, "row")} × ${counted(columns, "column")}`;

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
  new Date(time).toLocaleString("en", { dateStyle: "medium", timeStyle: "medium" });

/** JSON in which an integer too long for a double, such as a seed, keeps all its digits. */
export const parseExactly = (text) =>
  JSON.parse(text, (_, value, context) =>
    /^\d{16,}$/.test(context?.source) && !Number.isSafeInteger(value)
      ? JSON.rawJSON(context.source)
      : value,
  );
