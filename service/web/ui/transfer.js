// Files to and from the user's disk.

import { h } from "./dom.js";

const KEEP_DOWNLOAD_MS = 60_000;

export function save(blob, name) {
  const href = URL.createObjectURL(blob);
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), KEEP_DOWNLOAD_MS);
}

/** Resolves to the files that the user picks; to none if they cancel. */
export const pickFiles = ({ multiple = false } = {}) =>
  new Promise((resolve) => {
    const picker = h("input", { type: "file", multiple, hidden: true });
    picker.onchange = picker.oncancel = () => {
      picker.remove();
      resolve([...picker.files]);
    };
    // Safari reports no choice from an input outside the document, and a dialog makes the rest inert.
    (document.querySelector("dialog[open]") ?? document.body).append(picker);
    picker.click();
  });
