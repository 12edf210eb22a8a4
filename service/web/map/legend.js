// What the map's colours mean. Pressing a class singles it out.

import { adjust, place } from "../state.js";
import { absent, button, fill, h, swatch } from "../ui/dom.js";
import { count, number, searchable } from "../ui/format.js";

const MOST_CLASSES_WITHOUT_SEARCH = 20;
const MOST_ENTRIES = 1000;

/** The code of the class that is singled out; null for none. */
export function singledOut({ classes }) {
  const code = Number(place().only);
  return classes?.some((each) => each.code === code) ? code : null;
}

/** `markSingledOut` brings its entries up to date with the place. */
export function legend(coloring) {
  const { classes, ramp, canBeClasses } = coloring;
  const entries = h("div.entries");
  const search = h("input", {
    type: "search",
    placeholder: `Search ${count(classes?.length ?? 0)} classes`,
    "aria-label": "Search the classes",
    oninput: listClasses,
  });

  function listClasses() {
    const query = searchable(search.value.trim());
    const found = classes.filter(({ name }) =>
      searchable(name ?? coloring.absence).includes(query),
    );
    // At the end of a long list, the rows without a class would never be seen.
    if (isLong && found.at(-1)?.name === null) found.unshift(found.pop());
    const more = found.length - MOST_ENTRIES;
    fill(
      entries,
      found.slice(0, MOST_ENTRIES).map((each) => classEntry(each, coloring)),
      more > 0 && h("span.muted", {}, `and ${count(more)} more; search to find them`),
      !found.length && h("span.muted", {}, "No class matches"),
    );
    markSingledOut();
  }

  function markSingledOut() {
    const code = String(singledOut(coloring));
    for (const entry of entries.querySelectorAll("button"))
      entry.ariaPressed = entry.value === code;
  }

  const isLong = classes?.length > MOST_CLASSES_WITHOUT_SEARCH;
  if (classes) listClasses();
  else if (ramp) fill(entries, rampEntries(coloring));
  const other = classes ? "scale" : "classes";
  const showOther = () => adjust({ as: other, only: null });
  const swap = button(`Show as ${classes ? "a scale" : other}`, showOther, { className: "quiet" });
  const controls =
    (isLong || canBeClasses) && h("div.actions", {}, isLong && search, canBeClasses && swap);
  return { elements: (classes || ramp) && [controls, entries], markSingledOut };
}

function classEntry({ code, name, size }, coloring) {
  const toggle = () => adjust({ only: singledOut(coloring) === code ? null : code });
  const text = h("span", {}, name === null ? absent(coloring.absence) : String(name));
  const content = [swatch(coloring.palette[code]), text, h("small", {}, count(size))];
  return button(content, toggle, { value: code });
}

const rampEntries = ({ range, ramp, nAbsent, palette }) => [
  number(range[0]),
  h("span.ramp", { style: `background: linear-gradient(90deg, ${ramp})` }),
  number(range[1]),
  nAbsent > 0 &&
    h("span.entry", {}, swatch(palette.at(-1)), absent(), h("small", {}, count(nAbsent))),
];
