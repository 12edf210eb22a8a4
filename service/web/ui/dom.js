// Building blocks. Strings become text nodes, so nothing a user wrote is ever parsed as HTML.

/** `h("a.quiet", {href}, ...children)`: a tag with classes, properties and children. */
export function h(selector, properties, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  fill(element, ...children);
  for (const [name, value] of Object.entries(properties ?? {})) {
    if (value === undefined) continue;
    if (name.includes("-") || name === "list") element.setAttribute(name, value);
    else element[name] = value;
  }
  return element;
}

export function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return fill(element, ...children);
}

/** Replaces the children, leaving out the null and the false. */
export function fill(element, ...children) {
  element.replaceChildren(
    ...children.flat(Infinity).filter((child) => child != null && child !== false),
  );
  return element;
}

export const button = (text, onclick, properties) =>
  h("button", { type: "button", onclick, ...properties }, text);

export const options = (pairs) => pairs.map(([value, text]) => h("option", { value }, text));

export const card = (title, ...children) => h("section.card", {}, h("h2", {}, title), ...children);

/** Large figures, each `[name, value, explanation]`. */
export const figures = (entries) =>
  h(
    "dl.figures",
    {},
    entries.map(([name, value, title]) =>
      h("div", { title }, h("dt", {}, name), h("dd", {}, value)),
    ),
  );

export const table = (label, headings, rows) =>
  h(
    "div.table",
    { tabIndex: 0, role: "region", "aria-label": label },
    h("table", {}, h("thead", {}, h("tr", {}, headings)), h("tbody", {}, rows)),
  );

export const swatch = (background) => h("i.swatch", { style: `background: ${background}` });

/** A bar that is filled to a share from 0 to 1. */
export const meter = (share) => h("span.meter", { style: `--share: ${share}` });

/** Stands for an empty cell, and cannot be mistaken for a class of any name. */
export const absent = (text = "no value") => h("em.absent", {}, text);

/** Shows a modal dialog, which leaves the document once it is closed. */
export function openDialog(selector, label, ...children) {
  const dialog = h(selector, { "aria-label": label }, ...children);
  dialog.addEventListener("close", () => dialog.remove());
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

export const themeValue = (name) =>
  getComputedStyle(document.documentElement).getPropertyValue(name).trim();
