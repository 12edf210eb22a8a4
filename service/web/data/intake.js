// Bringing files in. All of it happens in a dialog, so a refused file leaves the page as it was.

import { loadCatalog } from "../api/catalog.js";
import { Draft, go } from "../state.js";
import { button, fill, h, openDialog } from "../ui/dom.js";
import { busy, errorNotice } from "../ui/feedback.js";
import { addressOf } from "../ui/names.js";
import { pickFiles } from "../ui/transfer.js";
import { FileGone, readFile, readingGroup } from "./reading.js";

let current = null;

/** Reads a file into a dataset and shows it. Of several files, it asks which. */
export function openFiles(dropped, options = {}) {
  if (!dropped.length) return;
  current?.close();
  const dialog = (current = openDialog("dialog.intake", "Reading a file"));
  const closing = new AbortController();
  const { signal } = closing;
  dialog.addEventListener("close", () => closing.abort());
  const leave = (text) => button(text, () => dialog.close());
  const draft = new Draft("intake");
  draft.reset();

  async function read(source, chosen) {
    fill(dialog, h("div.stack", {}, busy(`Reading ${source.file.name}…`), leave("Cancel")));
    try {
      await loadCatalog();
      const dataset = await readFile(source, chosen, signal);
      dialog.close();
      await go(addressOf(dataset));
    } catch (error) {
      if (!signal.aborted) showRefusal(source, chosen, error);
    }
  }

  /** Offers only the options that the refusal names, and those already tried. */
  function showRefusal(source, chosen, error) {
    const group = readingGroup(null);
    const said = [error.message, ...(error.errors ?? []).map(({ pointer }) => pointer)].join(" ");
    const isNamed = (name) => name in chosen || new RegExp(`\\b${name}\\b`).test(said);
    const names = group.names.filter(isNamed);
    draft.set(group.texts(chosen));
    function onsubmit(event) {
      event.preventDefault();
      read(source, group.read(draft));
    }
    async function chooseAgain() {
      const [file] = await pickFiles();
      if (file) read({ ...source, file }, group.read(draft));
    }
    const isGone = error instanceof FileGone;
    const canRetry = !isGone && (names.length > 0 || error.isOutage);
    const form = h(
      "form.stack",
      { onsubmit },
      h("h2", {}, `${source.file.name} could not be read`),
      errorNotice(error),
      names.length > 0 && h("div.options", {}, group.fields(draft, signal, names)),
      h(
        "div.actions",
        {},
        canRetry && h("button.primary", {}, "Read again"),
        button(isGone ? "Choose the file again" : "Choose another file", chooseAgain),
        leave("Close"),
      ),
    );
    fill(dialog, form);
    form.querySelector("input, select, button").focus();
  }

  const choose = (source) => read(source, options);
  if (dropped.length === 1) choose({ file: dropped[0] });
  else fill(dialog, whichFile(dropped, choose, leave("Cancel")));
}

function whichFile(dropped, choose, cancel) {
  const [file, labels] = dropped.toSorted((a, b) => b.size - a.size);
  return h(
    "div.stack",
    {},
    h("h2", {}, "Which file holds the data?"),
    h("p.muted", {}, "A dataset is read from one file. Its labels can come in a second."),
    h(
      "div.choices",
      {},
      dropped.map((each) => button(each.name, () => choose({ file: each }))),
      dropped.length === 2 &&
        button(`${file.name}, with the labels in ${labels.name}`, () => choose({ file, labels })),
    ),
    h("div.actions", {}, cancel),
  );
}
