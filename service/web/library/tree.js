// Datasets and jobs as a tree, in which a job stands under what it was made from.

import { madeFrom } from "../api/records.js";

/**
 * The roots, as nodes `{record, children, size, bytes}`: `size` counts the jobs built on a record,
 * and `bytes` includes theirs. The most recently used root comes first, and jobs newest first.
 */
export function growTree(records) {
  const ids = new Set(records.map((record) => record.id));
  const byOrigin = Map.groupBy(records, (each) =>
    ids.has(madeFrom(each)) ? madeFrom(each) : null,
  );
  function nodesUnder(id) {
    const nodes = (byOrigin.get(id) ?? []).map((record) => {
      const below = nodesUnder(record.id);
      const total = (measure) => below.reduce((sum, node) => sum + measure(node), 0);
      const latest = below[0]?.latest > record.created_at ? below[0].latest : record.created_at;
      return {
        record,
        latest,
        // A sweep lists its own jobs; they show here only once something is built on them.
        children: below.filter((node) => !node.record.sweep || node.size > 0),
        size: total((node) => 1 + node.size),
        bytes: record.bytes + total((node) => node.bytes),
      };
    });
    return nodes.sort((a, b) => (a.latest < b.latest ? 1 : -1));
  }
  return nodesUnder(null);
}

/**
 * The nodes in reading order, each with its `ancestors`. It keeps those whose text, together with
 * their ancestors', has every one of `terms`, and the ancestors that lead to them.
 */
export function flatten(nodes, terms, textOf, ancestors = []) {
  return nodes.flatMap((node) => {
    const text = terms.length ? textOf(node.record) : "";
    const unmet = terms.filter((term) => !text.includes(term));
    const line = { ...node, ancestors };
    const below = flatten(node.children, unmet, textOf, [...ancestors, line]);
    return unmet.length && !below.length ? [] : [line, ...below];
  });
}
