// All that the page remembers. Views are built from it, write what the user does into it, and
// follow its changes; none keeps a copy of its own.
//
//   place        what is shown, and how          the URL: survives a reload, and can be shared
//   drafts       what was typed, by record id    sessionStorage: survives a reload
//   readings     the options each file was read with, by dataset id     likewise
//   files        the files behind datasets, by id                       memory
//   selections   the lassoed rows of maps, by job id                    memory

import { withQuery } from "./api/client.js";

const changes = new EventTarget();
let visit;

/** Calls `listener` now, and whenever that part of the state changes until `signal` aborts. */
export function watch(part, listener, signal) {
  changes.addEventListener(part, () => listener(), { signal });
  listener();
}

const announce = (part) => changes.dispatchEvent(new Event(part));

// The place

export const place = () => Object.fromEntries(new URLSearchParams(location.search));

export const urlOf = (where) => withQuery("/", where);

/** `show` builds the view of the current place. */
export function showPlacesWith(show) {
  visit = show;
  addEventListener("popstate", show);
  show();
}

/** Moves to another view, and resolves once it is shown. */
export function go(url, { replace = false } = {}) {
  history[replace ? "replaceState" : "pushState"](null, "", url);
  return visit();
}

export const refresh = () => visit();

/** Changes how the present view looks, such as a map's colour; null restores a default. */
export function adjust(members) {
  history.replaceState(null, "", urlOf({ ...place(), ...members }));
  announce("place");
}

// Drafts and readings

function keptInTab(kind) {
  const entries = new Map();
  return {
    get(id) {
      if (!entries.has(id)) entries.set(id, JSON.parse(sessionStorage.getItem(`${kind}:${id}`)));
      return entries.get(id) ?? {};
    },
    set(id, value) {
      entries.set(id, value);
      try {
        sessionStorage.setItem(`${kind}:${id}`, JSON.stringify(value));
      } catch {
        // The tab's storage is full, so this lasts only until a reload.
      }
    },
  };
}

const drafts = keptInTab("draft");
export const readings = keptInTab("reading");
export const files = new Map();

/**
 * The text of a view's fields, by key. Only what the user typed is kept; any other field shows
 * what `suggest(key, draft)` gives, so that a suggestion is never mistaken for a choice.
 */
export class Draft {
  #faults = {};

  constructor(id, suggest = () => undefined) {
    Object.assign(this, { id, suggest });
  }

  get(key) {
    return drafts.get(this.id)[key] ?? this.suggest(key, this) ?? "";
  }

  set(texts) {
    drafts.set(this.id, { ...drafts.get(this.id), ...texts });
    for (const key of Object.keys(texts)) delete this.#faults[key];
    announce("draft");
  }

  reset() {
    drafts.set(this.id, {});
    this.blame({});
  }

  /** Starts another record's draft with the typed fields whose keys `isKept` accepts. */
  handOn(id, isKept) {
    const typed = Object.entries(drafts.get(this.id));
    drafts.set(id, Object.fromEntries(typed.filter(([key]) => isKept(key))));
  }

  fault(key) {
    return this.#faults[key] ?? "";
  }

  /** Replaces the messages shown beside fields, by key. */
  blame(faults) {
    this.#faults = faults;
    announce("draft");
  }
}

// Selections

const selections = new Map();

/** A 1 for each lassoed point of the job's map; null without a selection. */
export const selectionOf = (job) => selections.get(job.id) ?? null;

export function select(job, mask) {
  selections.set(job.id, mask);
  announce("place");
}
