// Telling the user that something is under way, or why it failed.

import { connection } from "../api/client.js";
import { button, fill, h } from "./dom.js";
import { inPageWords } from "./format.js";

const STORE_IS_FULL = 507;

export const busy = (text) => h("p.busy", { role: "status" }, text);

/** With `retry`, it offers that. Without, news of an outage goes when the outage does. */
export function errorNotice(error, retry) {
  const notice = h(
    "p.notice.error",
    { role: "alert" },
    inPageWords(error.message),
    error.status === STORE_IS_FULL && h("a", { href: "/?library" }, "Open the library"),
    retry && button("Try again", retry),
  );
  if (error.isOutage && !retry) {
    connection.addEventListener("reached", () => notice.remove(), { once: true });
  }
  return notice;
}

export const warningNotices = (warnings) =>
  warnings.map((text) => h("p.notice", {}, inPageWords(text)));

/** Holds a place for what `load` resolves to. If that fails, it says why and offers a retry. */
export function eventually(text, load) {
  const place = h("div.stack");
  async function attempt() {
    fill(place, busy(text));
    try {
      fill(place, await load());
    } catch (error) {
      fill(place, errorNotice(error, attempt));
    }
  }
  attempt();
  return place;
}

/** Marks a button as busy until `work` ends. If it is busy already, this does nothing. */
export async function whileBusy(pressed, work) {
  if (pressed.ariaBusy === "true") return undefined;
  pressed.ariaBusy = true;
  try {
    return await work();
  } finally {
    pressed.ariaBusy = false;
  }
}

/** A button whose `work` runs once at a time, and whose failure is shown in `outcome`. */
export function actionButton(text, work, outcome, properties) {
  async function onclick({ detail: clicks }) {
    if (clicks > 1) return;
    fill(outcome);
    await whileBusy(pressed, work).catch((error) => fill(outcome, errorNotice(error)));
  }
  const pressed = button(text, onclick, properties);
  return pressed;
}
