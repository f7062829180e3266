// The document: one history of edits for all tasks, saved as it grows. See docs/formats.md.

import { coalesced } from "./dom.js";
import { ask, askFor } from "./server.js";
import { exampleState } from "./tasks.js";

const RETRY = 2000; // milliseconds
const BATCH = 200; // entries

export const newId = () => Array.from(crypto.getRandomValues(new Uint8Array(8)), (byte) => byte.toString(16).padStart(2, "0")).join("");

function apply(state, { files, options, stroke, clears = [] }) {
  Object.assign(state.files, files);
  Object.assign(state.options, options);
  for (const sheet of clears) delete state.strokes[sheet];
  if (stroke) (state.strokes[stroke.sheet] ??= []).push(stroke.line);
}

export class Work {
  trouble = null; // why the latest changes are not saved
  onSaving = () => {};
  #log = []; // edits, and the places in the history that undo and redo went to
  #edits = [];
  #at = 0;
  #saved = 0;
  #states = {};

  constructor(id, log = []) {
    this.id = id;
    log.forEach((entry) => this.#take(entry));
    this.#saved = log.length;
    // The request outlives the tab, and the server takes no harm from hearing an entry twice.
    addEventListener("pagehide", () => this.isSaved || ask(`works/${this.id}`, { json: this.#unsaved, keepalive: true }));
    addEventListener("beforeunload", (event) => this.trouble && event.preventDefault());
  }

  get isSaved() {
    return this.#saved === this.#log.length;
  }

  get isBlank() {
    return !this.#log.length;
  }

  /** The edits that undo and redo would act on. */
  get last() {
    return this.#edits[this.#at - 1];
  }

  get next() {
    return this.#edits[this.#at];
  }

  /** Files and options by name, and strokes by sheet. */
  state(task) {
    if (this.#states[task]) return this.#states[task];
    const edits = this.#edits.slice(0, this.#at).filter((edit) => edit.task === task);
    const state = exampleState(task);
    for (const edit of edits.slice(edits.findLastIndex((edit) => edit.example) + 1)) apply(state, edit);
    return (this.#states[task] = state);
  }

  edit(edit) {
    this.#add(edit);
  }

  undo() {
    this.#add({ at: this.#at - 1 });
  }

  redo() {
    this.#add({ at: this.#at + 1 });
  }

  /** Resolves once all is saved, or has failed to be. */
  save = coalesced(async () => {
    try {
      while (!this.isSaved) ({ id: this.id, saved: this.#saved } = await askFor(`works/${this.id}`, { json: this.#unsaved }));
      this.trouble = null;
    } catch (error) {
      this.trouble = error.message;
      clearTimeout(this.#retrying);
      this.#retrying = setTimeout(this.save, RETRY);
    }
    this.onSaving();
  });

  #retrying = 0;

  get #unsaved() {
    return { first: this.#saved, entries: this.#log.slice(this.#saved, this.#saved + BATCH) };
  }

  #add(entry) {
    this.#take(entry);
    this.onSaving();
    this.save();
  }

  #take(entry) {
    this.#log.push(entry);
    this.#states = {};
    if (!("at" in entry)) this.#edits.splice(this.#at, Infinity, entry);
    this.#at = entry.at ?? this.#at + 1;
  }
}
