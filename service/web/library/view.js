// The library: every dataset and job, to search, reopen or delete.

import { call, request } from "../api/client.js";
import { list, pathOf } from "../api/records.js";
import { adjust, go, place, refresh, urlOf, watch } from "../state.js";
import { button, fill, h, meter, openDialog } from "../ui/dom.js";
import { actionButton } from "../ui/feedback.js";
import { byteSize, count, counted, joined, searchable } from "../ui/format.js";
import { titleOf } from "../ui/names.js";
import { detailsOf, recordRow } from "./rows.js";
import { flatten, growTree } from "./tree.js";

const LINES_ON_A_PAGE = 25;
const RECORDS_AT_A_TIME = 2000;

export async function libraryView(signal) {
  const most = Number(place().most) || RECORDS_AT_A_TIME;
  const [datasets, jobs, usage] = await Promise.all([
    list("datasets", {}, signal, most),
    list("jobs", {}, signal, most),
    call("/v1/usage", { signal }),
  ]);
  const roots = growTree([...datasets.items, ...jobs.items]);
  const [listing, pager] = [h("div"), h("nav.pager", { "aria-label": "Pages" })];
  const search = h("input", {
    type: "search",
    placeholder: "Search by name, method or status",
    "aria-label": "Search the library",
    value: place().q ?? "",
    oninput: () => adjust({ q: search.value || null, page: null }),
  });

  function follow() {
    const terms = searchable(place().q ?? "")
      .split(/\s+/)
      .filter(Boolean);
    const lines = flatten(roots, terms, searchText);
    const last = Math.max(1, Math.ceil(lines.length / LINES_ON_A_PAGE));
    const page = Math.min(Math.max(1, parseInt(place().page) || 1), last);
    const shown = lines.slice((page - 1) * LINES_ON_A_PAGE, page * LINES_ON_A_PAGE);
    // A chain that goes on from the page before is headed by what it was made from.
    const rows = [...(shown[0]?.ancestors ?? []), ...shown].map((line) =>
      recordRow(line, deleteButton(line)),
    );
    const none = terms.length ? "Nothing matches." : "Nothing yet. Drop a file on the page.";
    fill(listing, rows.length ? h("ul.records", {}, rows) : h("p.empty", {}, none));
    fill(pager, last > 1 && pageButtons(page, last));
  }

  watch("place", follow, signal);
  const loadOlder = () => go(urlOf({ ...place(), most: 2 * most }), { replace: true });
  const older = h(
    "p.actions.muted",
    {},
    `Only the newest ${count(most)} datasets and jobs are listed and searched.`,
    button("Load older ones", loadOlder),
  );
  const content = h(
    "div.library.stack",
    {},
    h("header.heading", {}, h("h1", {}, "Library"), usageMeter(usage)),
    search,
    listing,
    pager,
    (datasets.hasMore || jobs.hasMore) && older,
  );
  return { title: "Library", content };
}

const searchText = (record) =>
  searchable(
    joined(
      titleOf(record),
      record.name,
      record.method,
      record.status,
      detailsOf(record),
      record.id,
    ),
  );

function pageButtons(page, last) {
  const turn = (text, to) => {
    const onclick = () => {
      adjust({ page: to });
      scrollTo(0, 0);
      document.querySelector(".records a").focus({ preventScroll: true });
    };
    return button(text, onclick, { disabled: to < 1 || to > last });
  };
  const position = h("span.muted", {}, `Page ${count(page)} of ${count(last)}`);
  return [turn("Previous", page - 1), position, turn("Next", page + 1)];
}

function usageMeter({ bytes, datasets, jobs, available_bytes: available }) {
  return h(
    "div.usage",
    {},
    h("span", {}, joined(counted(datasets, "dataset"), counted(jobs, "job"))),
    meter(bytes / (bytes + available || 1)),
    h("span.muted", {}, joined(`${byteSize(bytes)} used`, `${byteSize(available)} free`)),
  );
}

const deleteButton = (line) =>
  button("Delete", () => confirmDeletion(line), {
    className: "quiet",
    "aria-label": `Delete ${titleOf(line.record)}`,
  });

function confirmDeletion({ record, size, bytes }) {
  const outcome = h("div.stack");
  async function remove() {
    // Without jobs in view, no cascade: the service then refuses if some have been added since.
    await request(`${pathOf(record.id)}?cascade=${size > 0}`, { method: "DELETE" });
    dialog.close();
    const { scrollY: top } = window;
    await refresh();
    scrollTo({ top });
  }
  const others = size > 0 ? `The ${counted(size, "job")} built on it will go too. ` : "";
  const dialog = openDialog(
    "dialog",
    "Delete",
    h(
      "div.stack",
      {},
      h("h2", {}, `Delete ${titleOf(record)}?`),
      h("p.muted", {}, `${others}This frees ${byteSize(bytes)}, and cannot be undone.`),
      outcome,
      h(
        "div.actions",
        {},
        actionButton("Delete", remove, outcome, { className: "primary danger" }),
        button("Keep", () => dialog.close(), { autofocus: true }),
      ),
    ),
  );
}
