// Files that are chosen, dropped or pasted: where each goes, and reading it.

import { $, element } from "./dom.js";
import { askFor, upload } from "./server.js";
import { LETTERS, TASKS } from "./tasks.js";

const GIVEAWAYS = { before: /before|label|original/i, after: /after|edit|style|reference|key/i };

export class Opener {
  #reading = new Map(); // by task and slot: { name, abort, done }
  #refusals = new Map();

  /** `studio` has task, frame and hovered; opened({ task, frame, slot }, file, facts); and showPanes(). */
  constructor(panes, studio) {
    this.studio = studio;
    const paneAt = ({ target }) => panes.find((pane) => pane.element.contains(target));
    const highlight = (chosen) => panes.forEach((pane) => pane.element.classList.toggle("dropping", pane === chosen && pane.takesFiles));
    for (const pane of panes) {
      const picker = pane.part(".picker");
      pane.part(".choose").onclick = () => picker.click();
      picker.onchange = () => {
        this.#take([...picker.files], pane);
        picker.value = "";
      };
      pane.part(".refusal").onclick = () => this.#set(this.#refusals, `${studio.task} ${pane.slot}`, null);
    }
    addEventListener("dragover", (event) => {
      event.preventDefault(); // or the browser would leave the studio for the file
      event.dataTransfer.dropEffect = $("dialog[open]") ? "none" : "copy";
      highlight(paneAt(event));
    });
    addEventListener("dragleave", () => highlight(null));
    addEventListener("drop", (event) => {
      event.preventDefault();
      highlight(null);
      this.#take([...event.dataTransfer.files], paneAt(event));
    });
    addEventListener("paste", ({ clipboardData }) => this.#take([...clipboardData.files], studio.hovered));
  }

  /** Of a pane of the current task: the name of the file being read, and why the last was refused. */
  status(slot) {
    const key = `${this.studio.task} ${slot}`;
    return { reading: this.#reading.get(key)?.name, refusal: this.#refusals.get(key) };
  }

  get isReading() {
    return this.#reading.size > 0;
  }

  /** Resolves once nothing is being read, to whether all of it could be. */
  async settled() {
    let isGood = true;
    while (this.isReading) {
      const outcomes = await Promise.all([...this.#reading.values()].map(({ done }) => done));
      isGood &&= outcomes.every(Boolean);
    }
    return isGood;
  }

  #take(files, pane) {
    if (!files.length || $("dialog[open]")) return;
    if (files.length === 1 && pane?.takesFiles) this.#open(files[0], pane.slot);
    else this.#askWhere(files.toSorted((first, second) => first.name.localeCompare(second.name, "en", { numeric: true })));
  }

  #askWhere(files) {
    const { slots } = TASKS[this.studio.task];
    const named = new Map(Object.entries(files.length > 1 ? GIVEAWAYS : {})
      .map(([slot, pattern]) => [files.find((file) => slot in slots && pattern.test(file.name)), slot]).filter(([file]) => file));
    const free = Object.keys(slots).filter((slot) => ![...named.values()].includes(slot)).slice(named.size - files.length);
    const selects = files.map((file) => {
      const options = Object.entries(slots).map(([value, { role }]) => element("option", { value }, `${LETTERS[value]}: ${role}`));
      const select = element("select", {}, ...options, element("option", { value: "" }, "Leave out"));
      select.value = named.get(file) ?? free.shift() ?? "";
      let held = select.value;
      // A place holds one file, so the two change places.
      select.onfocus = () => (held = select.value);
      select.onchange = () => {
        for (const other of selects) if (other !== select && other.value && other.value === select.value) other.value = held;
        held = select.value;
      };
      return select;
    });
    $("#places").replaceChildren(...files.map((file, number) => element("label", {}, element("span", {}, file.name), selects[number])));
    $("#open-them").onclick = () => files.forEach((file, number) => selects[number].value && this.#open(file, selects[number].value));
    $("#where").showModal();
  }

  /** Of two files for one pane, the later wins. */
  #open(file, slot) {
    const { task, frame } = this.studio;
    const key = `${task} ${slot}`;
    const controller = new AbortController();
    const { signal } = controller;
    const read = async () => {
      try {
        const kept = await upload(file, signal);
        const facts = await askFor("files/facts", { json: kept, signal });
        signal.throwIfAborted();
        this.studio.opened({ task, frame, slot }, kept, facts);
        return true;
      } catch (error) {
        if (!signal.aborted) this.#refusals.set(key, error.message);
        return signal.aborted;
      } finally {
        if (!signal.aborted) this.#set(this.#reading, key, null);
      }
    };
    this.#reading.get(key)?.abort();
    this.#refusals.delete(key);
    this.#set(this.#reading, key, { name: file.name, abort: () => controller.abort(), done: read() });
  }

  #set(map, key, value) {
    if (value) map.set(key, value);
    else map.delete(key);
    this.studio.showPanes();
  }
}
