// What a map can be coloured by, and fetching it.

import { kindOf } from "../api/catalog.js";
import { fetchLarge, withQuery } from "../api/client.js";
import { isJobId, list } from "../api/records.js";
import { joined, searchable } from "../ui/format.js";
import { parametersOf, titleOf } from "../ui/names.js";

const MOST_CLUSTERINGS = 100;
const NAME_OF_IDS = /class|cluster|label|group|type|(^|[^a-z])id$/i;

const isClustering = (job) => kindOf(job) === "clustering" && job.status === "succeeded";

/** The clusterings of the job's dataset, and of each map in its chain. */
export async function clusteringsFor({ job, lineage }, signal) {
  if (job.operation !== "fit") return isClustering(job) ? [job] : [];
  const lists = await Promise.all(
    lineage.map(({ id }) => list("jobs", { dataset: id }, signal, MOST_CLUSTERINGS)),
  );
  const others = lists.reverse().flatMap(({ items }) => items.filter(({ id }) => id !== job.id));
  return [job, ...others].filter((each) => each.operation === "fit" && isClustering(each));
}

/** Each choice is `{text, detail, value}`, where `value` is the API's `color`, or "" for none. */
export function colorChoices({ job, rows, columns, clusterings }, signal) {
  const choices = [
    ...clusterings.map((each) => ({
      text: each.id === job.id ? "Cluster" : joined(titleOf(each), parametersOf(each)),
      detail: "clustering",
      value: each.id,
    })),
    ...rows.columns.map(({ name }) => ({
      text: name,
      detail: name === rows.label ? "label" : "annotation",
      value: name,
    })),
    { text: "Nothing", value: "" },
    ...columns.map((name) => ({ text: name, detail: "column", value: name })),
  ];
  let texts;

  function* matches(query) {
    texts ??= choices.map(({ text }) => searchable(text));
    yield* choices.filter((_, at) => texts[at] === query);
    yield* choices.filter((_, at) => texts[at] !== query && texts[at].startsWith(query));
    yield* choices.filter((_, at) => texts[at].indexOf(query) > 0);
  }

  /** The service's colouring, with the `name` and the word for `absence` that the page shows. */
  async function load(color) {
    if (!color) return { name: "Nothing" };
    const found = await fetchLarge(withQuery(`${job.links.self}/coloring`, { color }), signal);
    if (isJobId(color)) {
      const name = choices.find(({ value }) => value === color)?.text ?? found.name;
      return { ...found, name, hasNoise: found.classes.at(-1) === "noise", absence: "left out" };
    }
    // Whole numbers under such a name are more likely to be ids than amounts.
    const isOfIds = color === rows.label || NAME_OF_IDS.test(color);
    return { ...found, isOfIds, absence: "no value" };
  }

  const usual = isClustering(job) ? job.id : rows.classings[0]?.name;
  return { usual: usual ?? "", matches, load };
}
