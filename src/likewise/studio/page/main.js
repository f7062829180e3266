// The studio: every change is an edit of the work, and all that is shown follows from the work.

import { $, describeSize, element, say } from "./dom.js";
import { setUpExport } from "./export.js";
import { setUpKeys } from "./keys.js";
import { Opener } from "./opening.js";
import { makeOptions } from "./options.js";
import { Pane } from "./pane.js";
import { Picture, Pictures } from "./picture.js";
import { Preview } from "./preview.js";
import { layoutSize, scenesOf } from "./scenes.js";
import { View } from "./surface.js";
import { LETTERS, TASKS, isExample, keyFrames, opening, orderOf, placeOf, sheetOf } from "./tasks.js";
import { Timeline } from "./timeline.js";
import { Tools } from "./tools.js";
import { openWork, setUpWorks } from "./works.js";

const CORNERS = [[0.15, 0.15], [0.85, 0.15], [0.85, 0.85], [0.15, 0.85]];

const { work, task: firstTask } = await openWork();
const panes = Object.fromEntries(Object.keys(LETTERS).map((slot) => [slot, new Pane(slot)]));
const paneList = Object.values(panes);
const shown = { task: null, compares: false, tiles: false, split: 0.5, enlarged: false, subjects: {} };
let trial = {}; // options of a slider or a corner that is still held
let showOptions = null;
let exportedClip = null; // the order of a clip that is being exported

function state() {
  const saved = work.state(shown.task);
  return { ...saved, options: { ...saved.options, ...trial } };
}

const studio = {
  get task() {
    return shown.task;
  },
  get frame() {
    return timeline.frame;
  },
  get hovered() {
    return tools.hovered;
  },
  get centre() {
    return views.image.centre;
  },
  get workId() {
    return work.id;
  },
  orderOf: (task) => orderOf(task, work.state(task)),
  showPanes,
  refresh,
  opened({ task, frame, slot }, file, { frames }) {
    const now = work.state(task);
    const place = placeOf(task, now.files, task === "animate" ? (frames ? "image" : "after") : slot, frame);
    pictures.forget(file);
    if (task === shown.task && task === "paint" && slot === "after") shown.enlarged = true; // to label it
    replaceFile(task, place, file);
    if (task === shown.task && preview.problem) preview.retry();
    if (task === shown.task && !frames) timeline.go(frame);
  },
  /** A sketch stands in for a picture of the result's size, or for one box of it. */
  likeness(bitmap, box) {
    const { files, options } = state();
    const { size = [bitmap.width, bitmap.height], picture } = pictures.of(files.image);
    const scaled = (lengths) => lengths.map((length) => Math.round(length * (shown.task === "upscale" ? options.scale : 1)));
    if (box) return picture && Object.assign(new Picture(scaled(size), picture.overview), { patch: { box: scaled(box), bitmap } });
    const own = shown.task === "paint" ? layoutSize(state(), pictures) : options.width && [options.width, options.height];
    return new Picture(own || scaled(size), bitmap);
  },
  exporting(order) {
    exportedClip = order?.task === "animate" && JSON.stringify(order);
    refresh();
  },
};

const redrawAll = () => paneList.forEach((pane) => pane.surface.redraw());
const views = { example: new View(redrawAll), image: new View(redrawAll), texture: new View(redrawAll) };
const pictures = new Pictures(showPanes);
const preview = new Preview(studio);
const opener = (studio.opener = new Opener(paneList, studio));
const timeline = new Timeline(() => {
  tools.cancel();
  showPanes();
  return preview.clip?.count ? preview.showFrame() : pictures.loadingFrame;
});
const tools = new Tools(paneList, {
  begin() {
    timeline.pause();
    preview.pause();
  },
  finish({ slot }, line) {
    if (!line) return refresh();
    performance.mark("stroke");
    edit({ stroke: { sheet: sheetOf(shown.task, state().files, slot, timeline.frame), line } });
  },
  hover(pane, point) {
    if (pane !== panes.result || !preview.field) return;
    const wrapped = point?.map((share) => (pane.surface.scene.repeats > 1 ? share - Math.floor(share) : share));
    panes[preview.field.source].ring(wrapped && preview.sourceOf(wrapped));
  },
});

function edit(change) {
  say($("#note"), "");
  work.edit({ task: shown.task, ...change });
  refresh();
}

function replaceFile(task, place, file) {
  if (task === shown.task) tools.cancel();
  const count = () => Object.values(studio.orderOf(task).strokes).flat().length;
  const before = work.steps(task).undo ? count() : 0; // not those of the bare example
  edit(opening(task, work.state(task), place, file));
  if (count() < before) say($("#note"), "The strokes went with their picture. Undo brings both back.");
}

function setOption(name, value, isDone = true) {
  trial = isDone ? {} : { [name]: value };
  if (isDone && value !== work.state(shown.task).options[name]) edit({ options: { [name]: value } });
  else refresh();
}

/** Undo or redo, at the frame where it shows. */
function step(direction) {
  const { stroke, files = {}, clears = [] } = work.steps(shown.task)[direction];
  say($("#note"), "");
  work.step(shown.task, direction);
  refresh();
  const frame = parseInt(stroke?.sheet ?? clears[0] ?? Object.keys(files)[0], 10);
  if (frame >= 0) timeline.go(frame);
}

function showTask(task) {
  if (task !== shown.task) {
    tools.use(TASKS[task].brush);
    Object.assign(shown, { task, enlarged: false, subjects: {} });
    trial = {};
    showOptions = makeOptions(TASKS[task].options, setOption);
    for (const button of $("#tasks").children) button.ariaPressed = button.value === task;
    $("#about").textContent = TASKS[task].about;
    showAddress();
  }
  refresh();
}

const showAddress = () => history.replaceState(null, "", `#${work.id}/${shown.task}`);

/** The sheets on the screen that have strokes. */
function paintedSheets() {
  const { files, strokes } = state();
  const sheets = Object.keys(TASKS[shown.task].slots).map((slot) => sheetOf(shown.task, files, slot, timeline.frame));
  return [...new Set(sheets)].filter((sheet) => strokes[sheet]);
}

function refresh() {
  const order = orderOf(shown.task, state());
  preview.update(order);
  if (exportedClip === JSON.stringify(order)) preview.pause(); // both would make the same frames
  showPanes();
}

/** A view begins again with a new picture. */
function resetViews({ files }) {
  for (const [view, subject] of Object.entries({ example: files.after?.id, image: files.image?.id, texture: "" })) {
    if (view in shown.subjects && shown.subjects[view] === subject) continue;
    shown.subjects[view] = subject;
    views[view].set();
    if (view === "image") timeline.frame = 0;
  }
}

function showPanes() {
  const { task } = shown;
  const { slots } = TASKS[task];
  const now = state();
  resetViews(now);
  const { frame } = timeline;
  const scenes = scenesOf(task, now, { ...shown, pictures, preview, frame, labelOpacity: $("#opacity").valueAsNumber });
  // A key's trouble is shown on the key's pane at its frame, and any that has no pane on the result's.
  const { kind, place } = preview.problem ?? {};
  const culprit = place in slots ? place : place === String(frame) ? "after" : "result";
  const problem = kind && { kind, message: (culprit === "result" && place ? `Frame ${place}: ` : "") + preview.problem.message };
  for (const [slot, pane] of Object.entries(panes)) {
    pane.element.hidden = !scenes[slot];
    if (!scenes[slot]) continue;
    const view = { before: "example", after: "example", result: task === "texture" && "texture" }[slot] || "image";
    pane.surface.show(scenes[slot], views[view]);
    const file = now.files[placeOf(task, now.files, slot, frame)];
    const { reading, refusal } = opener.status(slot);
    const { size } = scenes[slot];
    const { role = "Result", optional } = slots[slot] ?? {};
    const isAsked = culprit === slot && problem?.kind === "incomplete";
    const isPaintedKey = task === "animate" && slot === "after" && scenes.image.strokes.length > 0;
    const isUnmade = slot === "result" && preview.clip && !size;
    pane.describe({
      role: task === "animate" && slot === "after" ? `Key ${frame}` : role,
      name: reading ? `Reading ${reading}…` : (file?.name ?? ""),
      size: size ? describeSize(size) : "",
      empty: isUnmade ? "This frame is not made yet" : isPaintedKey && !file ? "Painted on B"
        : size || file || !slots[slot] ? "" : `${optional && !isAsked ? "Optional: drop" : "Drop"}, paste or open a picture`,
      takesFiles: slot in slots,
      removable: optional && (file || isPaintedKey),
    });
    pane.tell(".refusal", refusal);
    pane.tell(".request", isAsked && problem.message || null);
    pane.tell(".error", (culprit === slot && problem?.kind === "error" && problem.message) || pictures.of(file).error);
  }
  $("#retry").hidden = kind !== "error";
  const clip = task === "animate" && pictures.of(now.files.image);
  timeline.show(clip.frames ? clip : null, clip ? keyFrames(now) : [], preview.clip?.count ?? 0);
  $("#analogy").ariaBusy = pictures.isLoading;
  showControls(now);
}

function showControls(now) {
  const { task } = shown;
  const { slots } = TASKS[task];
  const [width, height] = (task === "paint" && layoutSize(now, pictures)) || [now.options.width, now.options.height];
  showOptions({ ...now.options, width, height });
  $("#analogy").className = [slots.before ? "pair" : slots.after ? "example" : "alone", shown.enlarged ? "enlarged" : ""].join(" ");
  $("#undo").disabled = !work.steps(task).undo;
  $("#redo").disabled = !work.steps(task).redo;
  $("#clear").disabled = !paintedSheets().length;
  const toggles = {
    "#enlarge": [task === "paint" || task === "filter", shown.enlarged],
    "#compare": [task !== "texture" && task !== "paint", shown.compares],
    "#tiles": [task === "texture", shown.tiles],
    "#corners": [task === "texture", now.options.corners],
  };
  for (const [button, [applies, isOn]] of Object.entries(toggles)) Object.assign($(button), { hidden: !applies, ariaPressed: Boolean(isOn) });
  $("#opacity").parentElement.hidden = task !== "paint";
  $("#save-frame").hidden = task !== "animate";
}

const toggle = (name) => () => {
  shown[name] = !shown[name];
  showPanes();
};
const surface = () => [tools.hovered, panes.result, panes.image].find((pane) => pane?.surface.scene.size)?.surface ?? panes.image.surface;

$("#tasks").append(...Object.entries(TASKS).map(([value, { label }]) => element("button", { value, onclick: () => showTask(value) }, label)));
$("#example").onclick = () => {
  const isOwn = Object.values(state().files).some((file) => file && !isExample(file)) || paintedSheets().length;
  edit({ example: true });
  if (isOwn) say($("#note"), "Undo brings your own pictures, strokes and settings back.");
};
$("#undo").onclick = () => step("undo");
$("#redo").onclick = () => step("redo");
$("#clear").onclick = () => edit({ clears: paintedSheets() });
$("#corners").onclick = () => setOption("corners", state().options.corners ? null : CORNERS);
$("#enlarge").onclick = toggle("enlarged");
$("#compare").onclick = toggle("compares");
$("#tiles").onclick = toggle("tiles");
$("#retry").onclick = () => preview.retry();
$("#opacity").oninput = showPanes;
$("#fit").onclick = () => Object.values(views).forEach((view) => view.set());
$("#actual").onclick = () => surface().scene.size && surface().zoomBy(1 / surface().scale);
$("#options").onsubmit = (event) => event.preventDefault();
$("#save-frame").onclick = () => pictures.download(state().files.image, timeline.frame).catch((error) => say($("#note"), error.message, true));
panes.image.onCorners = (corners, isDone) => setOption("corners", corners, isDone);
panes.result.onSplit = (split) => {
  shown.split = split;
  showPanes();
};
for (const pane of paneList) {
  pane.part(".remove").onclick = () => replaceFile(shown.task, placeOf(shown.task, state().files, pane.slot, timeline.frame), null);
}

setUpExport(studio);
setUpKeys({ tools, timeline, surface });
setUpWorks(work, showAddress);
showTask(firstTask);
