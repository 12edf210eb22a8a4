// What sets each group of rows apart, as a profile job tells it.

import { call, Problem } from "../api/client.js";
import { follow } from "../api/records.js";
import { absent, h, meter } from "../ui/dom.js";
import { count, counted, number, percent } from "../ui/format.js";

const MOST_GROUPS = 60;
const MOST_LINES = 6;
const MOST_TYPICAL_ROWS = 3;
const MS_PER_DAY = 86_400_000;
// An area under the curve of one half tells nothing, and one this near it next to nothing.
const LEAST_TELLING_AREA = 0.05;
const LEAST_TELLING_EXCESS = 0.05;

/** Waits for a profile job, and shows it. `rows`, from `mapRows`, names its typical rows. */
export async function profileWhenDone(started, rows, signal, titleOf) {
  const job = await follow(started, signal);
  if (job.status !== "succeeded") throw new Problem(job.error ?? { detail: "It was canceled." });
  const result = await call(`${job.links.result}?fields=groups`, { signal });
  return profileOf(result, (index) => rows.nameOf(rows.indices.indexOf(index)), titleOf);
}

export function profileOf(
  { groups },
  nameOfRow = (index) => `Row ${count(index + 1)}`,
  titleOf = String,
) {
  const more = groups.length - MOST_GROUPS;
  const section = ({ group, size, columns, categories, typical_rows: typical }) => {
    const lines = [...columns.map(columnLine), ...categories.map(categoryLine)]
      .filter(Boolean)
      .sort((a, b) => b.strength - a.strength)
      .slice(0, MOST_LINES);
    const names = typical.slice(0, MOST_TYPICAL_ROWS).map(nameOfRow);
    return h(
      "section.group",
      {},
      groups.length > 1 &&
        h(
          "h3",
          {},
          group === null ? absent() : titleOf(group),
          h("span.muted", {}, counted(size, "row")),
        ),
      lines.length ? h("ul", {}, lines.map(traitLine)) : h("p.muted", {}, "Nothing stands out."),
      names.length > 0 && h("p.help", {}, `Typical: ${names.join(", ")}`),
    );
  };
  return [
    h("div.profile", {}, groups.slice(0, MOST_GROUPS).map(section)),
    h(
      "p.help",
      {},
      "Each line sets the group's mean or share against that of the other rows. ",
      "The longer its bar, the better it tells them apart.",
      more > 0 && ` The profile's job, in the library, has ${counted(more, "more group")}.`,
    ),
  ];
}

const asDate = (days) => new Date(days * MS_PER_DAY).toISOString().slice(0, 10);

const columnLine = ({ name, mean, rest_mean: rest, auc, is_date: isDate }) =>
  Math.abs(auc - 0.5) >= LEAST_TELLING_AREA && {
    name,
    isHigher: auc > 0.5,
    strength: 2 * Math.abs(auc - 0.5),
    values: [mean, rest].map((value) => (isDate ? asDate(value) : number(value, 3))),
  };

// For a yes-or-no column, the difference of shares is the same measure as a column's strength.
const categoryLine = ({ column, value, share, rest_share: rest }) =>
  share - rest >= LEAST_TELLING_EXCESS && {
    name: [`${column}: `, value === null ? absent() : String(value)],
    isHigher: true,
    strength: share - rest,
    values: [share, rest].map(percent),
  };

/** One line of a group: `strength` is from 0 to 1, and `values` are its own and the rest's. */
export const traitLine = ({ name, isHigher, strength, values: [own, rest] }) =>
  h(
    `li.${isHigher ? "higher" : "lower"}`,
    {},
    h(
      "span.arrow",
      { role: "img", "aria-label": isHigher ? "higher" : "lower" },
      isHigher ? "↑" : "↓",
    ),
    h("span.trait", {}, name),
    h("span.values", {}, own, rest && h("span.muted", {}, ` vs ${rest}`)),
    meter(strength),
  );
