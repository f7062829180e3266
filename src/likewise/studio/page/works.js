// Which work is open, whether it is saved, and the list from which others are opened or deleted.

import { $, element, say, sentence } from "./dom.js";
import { ask, askFor, watch } from "./server.js";
import { TASKS } from "./tasks.js";
import { Work, newId } from "./work.js";

/** The work and the task that the address names; or else the latest work, where it was left. */
export async function openWork() {
  const [, named, task] = location.hash.match(/^#([0-9a-f]{16})(?:\/(\w+))?$/) ?? [];
  let work;
  try {
    const id = named ?? (await askFor("works/latest")).id ?? newId();
    work = new Work(id, await askFor(`works/${id}`));
  } catch (error) {
    say($("#note"), error.message, true);
    work = new Work(newId());
  }
  return { work, task: Object.hasOwn(TASKS, task) ? task : (work.lastTask ?? "paint") };
}

/** `onMove` is called when the work goes on under another identifier. */
export function setUpWorks(work, onMove) {
  let { id } = work;
  let isAlive = true;

  function show() {
    $("#saving").textContent = work.trouble ? "Not saved" : work.isBlank ? "" : work.isSaved ? "Saved" : "Saving…";
    Object.assign($("#unsaved"), { hidden: !work.trouble || !isAlive, textContent: `Your latest changes are not saved. ${sentence(work.trouble ?? "")}` });
    $("#fate").textContent = work.isSaved ? "Your work is saved." : "Your work is saved, but for the latest changes.";
    // Nothing that is done without the server could be kept.
    if (isAlive) $("#stopped").close();
    else if (!$("#stopped").open) $("#stopped").showModal();
    if (id !== work.id) {
      id = work.id;
      say($("#note"), "This work was changed in another tab, so this tab goes on as a copy. Both are under Works.");
      onMove();
    }
  }

  async function go(other) {
    await ask(`works/${other}`, { json: { first: 0, entries: [] } }).catch(() => {}); // the next start opens it too
    history.replaceState(null, "", `#${other}`);
    location.reload();
  }

  async function remove(other) {
    if (!confirm("Delete this work, with its history and the studio’s copies of its pictures? Your own files stay.")) return;
    await ask(`works/${other}`, { method: "DELETE" });
    if (other === work.id) return go(newId());
    work.save(); // there may be room again
    await list();
  }

  async function list() {
    await work.save();
    const { folder, works } = await askFor("works");
    $("#folder").textContent = folder;
    $("#work-list").replaceChildren(...works.map(({ id: other, changed, bytes, names, tasks }) => {
      const title = names.toReversed().join(", ") || tasks.map((task) => TASKS[task]?.label).join(", ") || "Unreadable";
      const facts = `${new Date(1000 * changed).toLocaleString()} · ${(bytes / 1e6).toFixed(1)} MB${other === work.id ? " · open here" : ""}`;
      return element("li", {},
        element("span", {}, element("b", { title }, title), element("span", { className: "note" }, facts)),
        element("button", { disabled: other === work.id, onclick: () => go(other) }, "Open"),
        element("button", { onclick: () => remove(other).catch(complain) }, "Delete"));
    }));
  }

  const complain = (error) => say($("#works-status"), error.message, true);
  $("#open-works").onclick = () => {
    say($("#works-status"), "");
    $("#works").showModal();
    list().catch(complain);
  };
  $("#new-work").onclick = () => go(newId());
  $("#stopped").onclose = work.onSaving = show;
  watch((answer) => {
    isAlive = answer;
    show();
  });
}
