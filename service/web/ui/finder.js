// A text box that offers matches as one types: a menu for lists too long to scroll through.

import { fill, h } from "./dom.js";
import { searchable } from "./format.js";

const MOST_MATCHES = 60;
let serial = 0;

/**
 * `matches(query)` yields `{text, detail, value}`, best first, and `choose` is given the one that
 * is picked. At rest, the box holds the text last passed to `show`.
 */
export function finder({ label, placeholder, matches, choose }) {
  const id = `finder-${serial++}`;
  const menu = h("ul.matches", { id, role: "listbox", "aria-label": `${label}: matches` });
  const input = h("input", {
    type: "text",
    role: "combobox",
    autocomplete: "off",
    spellcheck: false,
    placeholder,
    "aria-label": label,
    "aria-controls": id,
    "aria-autocomplete": "list",
  });
  let [found, active, resting] = [[], 0, ""];

  function open(query) {
    found = [];
    for (const match of matches(searchable(query.trim()))) {
      if (found.push(match) === MOST_MATCHES) break;
    }
    const item = (match, at) =>
      h(
        "li",
        { id: `${id}-${at}`, role: "option", onclick: () => pick(match) },
        h("span", {}, match.text),
        match.detail && h("small", {}, match.detail),
      );
    fill(menu, found.length ? found.map(item) : h("li.muted", {}, "Nothing matches"));
    [menu.hidden, input.ariaExpanded] = [false, true];
    activate(0);
  }

  function close() {
    [menu.hidden, input.ariaExpanded, input.value] = [true, false, resting];
    fill(menu);
  }

  function activate(at) {
    if (!found.length) return;
    active = (at + found.length) % found.length;
    [...menu.children].forEach((item, index) => (item.ariaSelected = index === active));
    input.setAttribute("aria-activedescendant", `${id}-${active}`);
    menu.children[active].scrollIntoView({ block: "nearest" });
  }

  function pick(match) {
    close();
    input.select();
    choose(match);
  }

  const keys = {
    ArrowDown: () => (menu.hidden ? open("") : activate(active + 1)),
    ArrowUp: () => (menu.hidden ? open("") : activate(active - 1)),
    Enter: () => !menu.hidden && found[active] && pick(found[active]),
    Escape: close,
  };
  input.onkeydown = (event) => {
    if (!keys[event.key] || event.isComposing) return;
    event.preventDefault();
    keys[event.key]();
  };
  input.oninput = () => open(input.value);
  input.onclick = () => {
    if (!menu.hidden) return;
    input.select();
    open("");
  };
  input.onblur = close;
  menu.onmousedown = (event) => event.preventDefault(); // the box keeps the focus
  close();

  function show(text) {
    resting = text;
    if (menu.hidden) input.value = text;
  }
  return { element: h("div.finder", {}, input, menu), show };
}
