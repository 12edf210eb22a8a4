// The rows behind a map's points: their names, their label and their annotations.

import { count, searchable } from "../ui/format.js";

const MOST_CLASSES_IN_AN_ANNOTATION = 30;

/**
 * `notes` is the job's annotations, and `indices` are its rows' places in the source. Each of the
 * `columns` is `{name, values}`, and `classings` are those that sort the rows into classes.
 */
export function mapRows(notes, indices) {
  const { label, labels, row_names: names } = notes;
  const isRowNames = (values) => names?.every((name, point) => name === values[point]);
  const columns = [
    ...(labels ? [{ name: label, values: labels }] : []),
    ...Object.entries(notes.annotations)
      .filter(([, values]) => !isRowNames(values))
      .map(([name, values]) => ({ name, values })),
  ];
  const numbered = (point) => `Row ${count(indices[point] + 1)}`;
  const nameOf = (point) => String(names?.[point] ?? numbered(point));
  const searchTexts = new Map();

  function textsOf(values) {
    const textOf = (value) => searchable(value ?? "");
    if (!searchTexts.has(values)) searchTexts.set(values, values.map(textOf));
    return searchTexts.get(values);
  }

  /** By whole name first, then by number, by part of a name, and by any other column. */
  function* matches(query) {
    const seen = new Set();
    function* among(values, isMatch, detailOf) {
      for (let point = 0; point < values.length; point++) {
        if (seen.has(point) || !isMatch(values[point])) continue;
        seen.add(point);
        yield { text: nameOf(point), detail: detailOf(point), value: point };
      }
    }
    const number = Number(query.replace(/^row\s*|,/g, ""));
    const detailOf = (point) => names && numbered(point);
    if (names) yield* among(textsOf(names), (text) => text === query, detailOf);
    yield* among(indices, (index) => !query || index + 1 === number, detailOf);
    const hasQuery = (text) => text.includes(query);
    if (names) yield* among(textsOf(names), hasQuery, detailOf);
    for (const { values } of columns) yield* among(textsOf(values), hasQuery, (at) => values[at]);
  }

  const classings = columns.filter((column, at) => (labels && at === 0) || holdsClasses(column));
  return { length: indices.length, indices, label, classings, columns, nameOf, matches };
}

function holdsClasses({ values }) {
  const { size } = new Set(values);
  return size > 1 && size <= Math.min(MOST_CLASSES_IN_AN_ANNOTATION, values.length / 2);
}
