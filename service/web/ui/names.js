// What a dataset or a job is called, wherever the page mentions one.

import { methodNamed } from "../api/catalog.js";
import { isJob } from "../api/records.js";
import { urlOf } from "../state.js";
import { h } from "./dom.js";
import { joined, scalar, shortened, words } from "./format.js";

const LEADING_PARAMETERS = 2;
const LONGEST_JOB_NAME = 200;
const OPERATION_TITLES = { transform: "New rows", reconstruct: "Reconstruction" };

export const addressOf = (record) => urlOf({ [isJob(record) ? "job" : "dataset"]: record.id });

/** Cut to what the service accepts. */
export const asJobName = (text) => shortened(text, LONGEST_JOB_NAME).toWellFormed();

export function titleOf(record) {
  if (!isJob(record)) return record.name || "Unnamed dataset";
  if (record.parent) return OPERATION_TITLES[record.operation] ?? words(record.operation);
  const { title } = methodNamed(record.method);
  return record.over ? `Sweep of ${title}` : title;
}

function setting([name, value]) {
  const label = words(name).toLowerCase();
  if (value === true) return label;
  if (Array.isArray(value))
    return name === "rows" ? `rows ${value.join(" to ")}` : `${label} (${value.length})`;
  return typeof value === "number" ? `${label} ${scalar(value)}` : `${label}: ${scalar(value)}`;
}

/** What tells a fit from others of its method: its leading numbers, and any changed default. */
export function parametersOf(job) {
  if (job.over) return `over ${words(Object.keys(job.over)[0]).toLowerCase()}`;
  if (job.operation !== "fit") return "";
  const { properties } = methodNamed(job.method).params;
  const isTelling = ([name, value], at) => {
    const usual = properties[name]?.default;
    if (typeof value === "object") return false;
    return usual == null ? at < LEADING_PARAMETERS && typeof value === "number" : value !== usual;
  };
  const seed = job.seed !== 0 && `seed ${JSON.stringify(job.seed)}`;
  return joined(Object.entries(job.params).filter(isTelling).map(setting), seed);
}

/** The steps of preparation that a job took. */
export const stepsOf = (job) =>
  joined(
    Object.entries(job.prepare ?? {})
      .filter(([, value]) => value && value !== "error")
      .map(setting),
  );

export const statusBadge = (job) => h(`span.badge.${job.status}`, {}, words(job.status));
