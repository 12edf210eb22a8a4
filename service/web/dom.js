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
  element.replaceChildren(...children.flat(2).filter((child) => child != null && child !== false));
  return element;
}

export const button = (text, onclick, properties) =>
  h("button", { type: "button", onclick, ...properties }, text);

export const options = (pairs) => pairs.map(([value, text]) => h("option", { value }, text));

export const busy = (text) => h("p.busy", { role: "status" }, text);

export const errorNotice = (error) => h("p.notice.error", { role: "alert" }, error.message);

export const warningNotices = (warnings) => warnings.map((text) => h("p.notice", {}, text));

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

/** Holds a place for content on its way, and says why if it never comes. */
export function eventually(text, promise) {
  const place = h("div.stack", {}, busy(text));
  promise.then(
    (content) => fill(place, content),
    (error) => fill(place, errorNotice(error)),
  );
  return place;
}

export const themeValue = (name) =>
  getComputedStyle(document.documentElement).getPropertyValue(name).trim();
