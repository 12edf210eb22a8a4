// Reading a dataset's file again with other options. The service keeps the table and not the
// file, so the file is sent again.

import { request } from "../api/client.js";
import { pathOf } from "../api/records.js";
import { blameFields } from "../form/fields.js";
import { files, go, readings } from "../state.js";
import { button, card, fill, h } from "../ui/dom.js";
import { busy, errorNotice, whileBusy } from "../ui/feedback.js";
import { addressOf } from "../ui/names.js";
import { pickFiles } from "../ui/transfer.js";
import { FileGone, readFile, READING_PREFIX, readingGroup } from "./reading.js";

const COMMON_OPTIONS = ["label", "drop", "sheet", "variable", "transpose"];

/** The card, whether it has changes that are not yet read, and `apply`, which reads them. */
export function corrections(dataset, draft, signal) {
  const group = readingGroup(dataset);
  const isFromThisVisit = files.has(dataset.id);
  const applied = group.texts(readings.get(dataset.id));
  const [outcome, submit] = [h("div.stack"), h("button", {}, "Read again")];

  async function replaceDataset() {
    const source = files.get(dataset.id);
    if (!source) {
      throw new FileGone({
        detail: "The service keeps no file. To read it anew, choose it again.",
      });
    }
    const next = await readFile(source, group.read(draft), signal);
    draft.handOn(next.id, (key) => !key.startsWith(`${READING_PREFIX}/`));
    // An older dataset may be wanted as it is. One that jobs use stays too: the service refuses.
    if (isFromThisVisit) await request(pathOf(dataset.id), { method: "DELETE" }).catch(() => {});
    await go(addressOf(next), { replace: true });
  }

  /** Resolves to true if the page now shows the new reading. */
  const apply = () => whileBusy(submit, readAgain);

  async function readAgain() {
    draft.blame({});
    fill(outcome, busy("Reading the file…"));
    try {
      await replaceDataset();
      return true;
    } catch (error) {
      fill(outcome);
      if (!blameFields(draft, [group], error)) {
        const again = error instanceof FileGone && button("Choose the file again", chooseAgain);
        fill(outcome, errorNotice(error), again && h("div", {}, again));
        outcome.scrollIntoView({ block: "center" });
      }
      return false;
    }
  }

  async function chooseAgain() {
    const [file] = await pickFiles();
    if (!file) return;
    files.set(dataset.id, { ...files.get(dataset.id), file });
    await apply();
  }

  function onsubmit(event) {
    event.preventDefault();
    apply();
  }

  const fieldsOf = (isCommon) => {
    const names = group.names.filter((name) => COMMON_OPTIONS.includes(name) === isCommon);
    return h("div.options", {}, group.fields(draft, signal, names));
  };
  const fields = [
    fieldsOf(true),
    h("details", {}, h("summary", {}, "More options"), fieldsOf(false)),
  ];
  const form = h("form.stack", { onsubmit }, fields, outcome, h("div", {}, submit));
  const isChanged = (key) => draft.get(key).trim() !== (applied[key] ?? "");
  return {
    element: card("Correct the reading", form),
    isPending: () => group.names.some((name) => isChanged(group.key(name))),
    apply,
  };
}
