// One line of a list of datasets and jobs.

import { isJob } from "../api/records.js";
import { h } from "../ui/dom.js";
import { byteSize, joined, moment, shapeOf } from "../ui/format.js";
import { addressOf, parametersOf, statusBadge, stepsOf, titleOf } from "../ui/names.js";

const DEEPEST_INDENT = 5;

export const detailsOf = (record) =>
  isJob(record) ? joined(parametersOf(record), stepsOf(record)) : shapeOf(record);

export function recordRow({ record, ancestors = [], bytes = record.bytes }, action) {
  const isNameNew = isJob(record) && record.name !== ancestors.at(-1)?.record.name;
  const link = h(
    "a",
    { href: addressOf(record) },
    h("span.what", {}, h("strong", {}, titleOf(record)), isNameNew && record.name),
    h("span.muted.details", {}, detailsOf(record)),
    h("span.muted.when", {}, joined(moment(record.created_at), byteSize(bytes))),
    isJob(record) && record.status !== "succeeded" && statusBadge(record),
  );
  const style = `--depth: ${Math.min(ancestors.length, DEEPEST_INDENT)}`;
  const kind = isJob(record) ? "job" : "dataset";
  return h(`li.${kind}.${ancestors.length ? "branch" : "root"}`, { style }, link, action);
}
