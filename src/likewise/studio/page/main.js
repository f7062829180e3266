// The studio's state, and everything that changes it.

import { control, element, say } from "./controls.js";
import { setUpExport } from "./export.js";
import { Pane } from "./pane.js";
import { Preview } from "./preview.js";
import { picture, upload } from "./server.js";
import { drawStroke } from "./surface.js";
import { BLANK_LABEL, BLANK_PLAN, TASKS, exampleState } from "./tasks.js";

const $ = (selector) => document.querySelector(selector);
const SLOTS = ["before", "after", "image"];

// Session storage outlasts a reload, and each tab has its own.
const saved = JSON.parse(sessionStorage.getItem(location.pathname)) ?? { task: "paint", tasks: {} };
const state = () => (saved.tasks[saved.task] ??= exampleState(saved.task));
const view = { tool: "brush", spaceHeld: false, compare: false, tiles: false, hovered: null, loading: 0 };

function save() {
  try {
    sessionStorage.setItem(location.pathname, JSON.stringify(saved));
  } catch {
    say($("#status"), "There is too much painted to keep through a reload; export it.", true);
  }
}

const studio = {
  get tool() {
    return view.spaceHeld ? "hand" : view.tool;
  },
  get brush() {
    return { color: state().color, size: state().size };
  },
  pick(color) {
    if (color && !TASKS[saved.task].color) state().color = color;
    view.tool = "brush";
    showTools();
    save();
  },
  addStroke(stroke) {
    performance.mark("stroke");
    state().strokes.push(stroke);
    state().undone = [];
    changed();
  },
  hover(pane, point) {
    view.hovered = point && pane;
    if (pane === panes.result) preview.trace(point);
  },
  async setFile(pane, file) {
    const now = state();
    try {
      if (file) say($("#status"), `Reading ${file.name}…`);
      if (file) now.files[pane.slot] = await upload(file);
      else delete now.files[pane.slot];
    } catch (error) {
      say($("#status"), "");
      pane.error = error.message;
      return;
    }
    // What was painted belonged to the old picture, and so did a photo's labels.
    const stale = saved.task === "paint" && pane.slot === "after" ? ["after", "before"] : [pane.slot];
    if (stale.length > 1 && now.files.before?.id.startsWith("example-")) delete now.files.before;
    now.strokes = now.strokes.filter((stroke) => !stale.includes(stroke.slot));
    now.undone = [];
    await load();
  },
};

const letters = { before: "A", after: "A′", image: "B", result: "B′" };
const panes = Object.fromEntries(Object.entries(letters).map(([slot, letter]) => [slot, new Pane(slot, letter, studio)]));
const preview = new Preview(panes, (bitmap) => {
  panes.result.surface.picture = bitmap;
  showView();
});

function order() {
  const { files, options, strokes } = state();
  const painted = SLOTS.filter((slot) => panes[slot].surface.layer && strokes.some((stroke) => stroke.slot === slot));
  return {
    task: saved.task,
    files: Object.fromEntries(Object.entries(files).map(([slot, file]) => [slot, file.id])),
    layers: Object.fromEntries(painted.map((slot) => [slot, panes[slot].surface.layer.toDataURL().split(",")[1]])),
    options: Object.fromEntries(Object.entries(options).filter(([, value]) => value !== "")),
  };
}

function changed() {
  preview.render(order());
  showTools();
  save();
}

function blankCanvas(width, height, color) {
  const canvas = element("canvas", { width, height });
  const context = canvas.getContext("2d", { willReadFrequently: true });
  if (color) Object.assign(context, { fillStyle: color }).fillRect(0, 0, width, height);
  return canvas;
}

function repaintLayers() {
  for (const slot of SLOTS) {
    const { surface } = panes[slot];
    const context = surface.layer?.getContext("2d");
    if (context) [{ clears: true }, ...state().strokes.filter((s) => s.slot === slot)].forEach((s) => drawStroke(context, s));
    surface.redraw();
  }
}

/** Show the current task from its state. */
async function load() {
  const turn = ++view.loading;
  const task = TASKS[saved.task];
  const now = state();
  preview.stop();
  preview.before = panes.result.surface.picture = null;
  for (const button of $("#tasks").children) button.ariaPressed = button.value === saved.task;
  $("#about").textContent = $("#about").title = task.about;
  $("#options").replaceChildren(...Object.entries(task.options).map(([name, spec]) =>
    control(name, spec, now.options[name], (value) => {
      now.options[name] = value;
      changed();
    })));
  // A picture that cannot be had is reported by the render, beside its place.
  const found = await Promise.all(SLOTS.map((slot) => now.files[slot] && picture(now.files[slot].id).catch(() => null)));
  if (turn !== view.loading) return;
  const example = found[1]?.bitmap;
  SLOTS.forEach((slot, number) => {
    const spec = task.slots[slot];
    const { surface } = panes[slot];
    let shown = spec.derived ? example : found[number]?.bitmap;
    if (!shown && spec.paints === "labels" && example) {
      shown = blankCanvas(...(slot === "before" ? [example.width, example.height] : BLANK_PLAN), BLANK_LABEL);
    }
    const layer = shown && spec.paints ? blankCanvas(shown.width, shown.height) : null;
    Object.assign(surface, { picture: shown, layer, ring: null, filter: spec.derived ?? "none", layerOpacity: spec.paints === "mask" ? 0.6 : 1 });
    const takesFiles = !spec.derived && !spec.note;
    panes[slot].describe({
      role: spec.role,
      file: found[number] ? `${now.files[slot].name} · ${found[number].size}` : "",
      empty: spec.note ?? (shown || !takesFiles ? "" : `${spec.optional ? "Optional: drop" : "Drop"}, paste or open a picture`),
      takesFiles,
      removable: spec.optional && found[number],
      enlargeable: slot === "before" && shown,
    });
  });
  panes.result.describe({ role: "Result" });
  for (const pane of Object.values(panes)) pane.surface.fit();
  repaintLayers();
  showView();
  changed();
}

function showTools() {
  const task = TASKS[saved.task];
  const now = state();
  $("#tools").hidden = !task.brush;
  $("#colors").hidden = $('[data-tool="picker"]').hidden = !task.swatches;
  for (const button of document.querySelectorAll("[data-tool]")) button.ariaPressed = button.dataset.tool === view.tool;
  $("#size").value = now.size;
  $("#color").value = now.color ?? "#000000";
  $("#undo").disabled = $("#clear").disabled = !now.strokes.length;
  $("#redo").disabled = !now.undone.length;
  $("#swatches").replaceChildren(...(task.swatches ?? []).map((color, number) => {
    const swatch = element("button", { title: `${color} (${number + 1})`, ariaLabel: color, onclick: () => studio.pick(color) });
    swatch.style.background = color;
    return swatch;
  }));
}

function showView() {
  const { surface } = panes.result;
  const slider = panes.result.part(".slider");
  const isTexture = saved.task === "texture";
  const comparing = view.compare && !isTexture;
  $("#compare").disabled = isTexture;
  $("#tiles").disabled = !isTexture;
  $("#compare").ariaPressed = comparing;
  $("#tiles").ariaPressed = view.tiles && isTexture;
  slider.hidden = !comparing;
  surface.repeats = view.tiles && isTexture ? 3 : 1;
  surface.beneath = comparing ? preview.before ?? panes.image.surface.picture : null;
  surface.split = slider.valueAsNumber;
  surface.redraw();
}

function step(from, to) {
  if (!from.length) return;
  to.push(from.pop());
  repaintLayers();
  changed();
}

function setTool(tool) {
  view.tool = tool;
  showTools();
}

function setSize(size) {
  state().size = Math.min(160, Math.max(2, size));
  showTools();
  save();
}

const surfaces = () => (view.hovered ? [view.hovered] : Object.values(panes)).map((pane) => pane.surface);
const toggle = (name) => () => {
  view[name] = !view[name];
  showView();
};

$("#tasks").append(...Object.entries(TASKS).map(([value, { label }]) => element("button", {
  value,
  onclick() {
    saved.task = value;
    view.tool = "brush";
    load();
  },
}, label)));
$("#example").onclick = () => {
  const mine = state().strokes.length > exampleState(saved.task).strokes.length;
  if (mine && !confirm("Go back to the example, and lose what you painted here?")) return;
  delete saved.tasks[saved.task];
  load();
};
for (const button of document.querySelectorAll("[data-tool]")) button.onclick = () => setTool(button.dataset.tool);
$("#size").oninput = (event) => setSize(event.target.valueAsNumber);
$("#color").onchange = (event) => studio.pick(event.target.value);
$("#undo").onclick = () => step(state().strokes, state().undone);
$("#redo").onclick = () => step(state().undone, state().strokes);
$("#clear").onclick = () => step([{ slot: state().strokes.at(-1).slot, clears: true }], state().strokes);
$("#compare").onclick = toggle("compare");
$("#tiles").onclick = toggle("tiles");
$("#fit").onclick = () => Object.values(panes).forEach((pane) => pane.surface.fit());
$("#options").onsubmit = window.ondragover = window.ondrop = (event) => event.preventDefault();
panes.result.part(".slider").oninput = showView;
panes.before.part(".enlarge").onclick = (event) => {
  event.target.textContent = $("#analogy").classList.toggle("example-large") ? "Shrink" : "Enlarge";
};
document.onpaste = ({ clipboardData }) => {
  if (clipboardData.files.length) studio.setFile(view.hovered?.takesFiles ? view.hovered : panes.image, clipboardData.files[0]);
};

const pan = (across, down) => () => surfaces().forEach((surface) => surface.picture && surface.panBy(across, down));
const zoom = (factor) => () => surfaces().forEach((surface) => surface.zoomBy(factor));
const KEYS = {
  b: () => setTool("brush"), e: () => setTool("eraser"), i: () => setTool("picker"), h: () => setTool("hand"),
  "[": () => setSize(Math.floor(state().size / 1.2)), "]": () => setSize(Math.ceil(state().size * 1.2)),
  c: () => $("#compare").click(), t: () => $("#tiles").click(), 0: () => $("#fit").click(),
  "+": zoom(1.25), "=": zoom(1.25), "-": zoom(0.8),
  arrowleft: pan(40, 0), arrowright: pan(-40, 0), arrowup: pan(0, 40), arrowdown: pan(0, -40),
};
document.onkeydown = (event) => {
  const key = event.key.toLowerCase();
  const typing = event.target.matches("select, [type=number]") || (event.target.matches("input") && key.startsWith("arrow"));
  if (typing || $("#export").open) return;
  let action = KEYS[key];
  if (event.ctrlKey || event.metaKey) action = { z: () => $(event.shiftKey ? "#redo" : "#undo").click(), y: () => $("#redo").click() }[key];
  else if (key === " " && view.hovered) action = () => (view.spaceHeld = true);
  else if (/^[1-9]$/.test(key)) action = () => $("#swatches").children[key - 1]?.click();
  if (action) event.preventDefault();
  action?.();
};
document.onkeyup = window.onblur = () => (view.spaceHeld = false);

setUpExport(order);
load();
