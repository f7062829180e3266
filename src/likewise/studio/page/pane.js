// One of the four places of the analogy: its caption, its messages, and what lies over its canvas.

import { $, clamp, element, sentence } from "./dom.js";
import { Surface } from "./surface.js";
import { LETTERS } from "./tasks.js";

const CORNERS = ["Top left", "Top right", "Bottom right", "Bottom left"];
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/** `move` gets where the handle would be, and whether it has been let go. */
function draggable(handle, move) {
  handle.onpointerdown = (event) => handle.setPointerCapture(event.pointerId);
  handle.onpointermove = (event) => handle.hasPointerCapture(event.pointerId) && move(event, false);
  handle.onpointerup = (event) => handle.hasPointerCapture(event.pointerId) && move(event, true);
  handle.onkeydown = (event) => {
    if (!ARROWS[event.key]) return;
    const { left, top, width, height } = handle.getBoundingClientRect();
    const [across, down] = ARROWS[event.key].map((step) => step * (event.shiftKey ? 20 : 2));
    move({ clientX: left + width / 2 + across, clientY: top + height / 2 + down }, true);
    event.preventDefault();
    event.stopPropagation();
  };
  return handle;
}

export class Pane {
  onCorners = () => {};
  onSplit = () => {};

  constructor(slot) {
    this.slot = slot;
    this.element = $("#pane").content.firstElementChild.cloneNode(true);
    this.element.id = slot;
    $("#analogy").append(this.element);
    this.part(".letter").textContent = LETTERS[slot];
    const surface = (this.surface = new Surface(this.part("canvas")));
    this.corners = CORNERS.map((name, number) => draggable(element("button", { className: "corner", ariaLabel: `${name} corner` }), (event, isDone) => {
      const point = surface.pointAt(event).map((share) => Number(clamp(share, 0, 1).toFixed(5)));
      this.onCorners(surface.scene.corners.with(number, point), isDone);
    }));
    this.part(".stage").append(...this.corners);
    draggable(this.part(".split"), ({ clientX }) => {
      const { left, width } = surface.canvas.getBoundingClientRect();
      this.onSplit(clamp((clientX - left) / width, 0, 1));
    });
    surface.onDraw = () => this.#placeOverlays();
  }

  part(selector) {
    return this.element.querySelector(selector);
  }

  describe({ role = "", name = "", size = "", empty = "", takesFiles = false, removable = false }) {
    Object.assign(this, { takesFiles });
    const texts = { ".role": role, ".name": name, ".size": size, ".empty": empty };
    for (const [part, text] of Object.entries(texts)) this.part(part).textContent = text;
    this.part(".name").title = name;
    this.part("canvas").ariaLabel = role;
    this.part(".choose").hidden = !takesFiles;
    this.part(".remove").hidden = !removable;
  }

  /** `part` is ".refusal", of a file that was opened here; ".error"; or ".request". */
  tell(part, message) {
    Object.assign(this.part(part), { textContent: sentence(message ?? ""), hidden: !message });
  }

  /** A circle so many CSS pixels wide around a point, or none. */
  ring(point, width = 18) {
    const ring = this.part(".ring");
    ring.hidden = !point || !this.surface.scene.size;
    if (ring.hidden) return;
    const [x, y] = this.surface.placeOf(point);
    Object.assign(ring.style, { left: `${x}px`, top: `${y}px`, width: `${width}px`, height: `${width}px` });
  }

  #placeOverlays() {
    const { surface } = this;
    const { size, corners, before, split } = surface.scene;
    this.corners.forEach((handle, number) => {
      handle.hidden = !corners || !size;
      if (!handle.hidden) [handle.style.left, handle.style.top] = surface.placeOf(corners[number]).map((at) => `${at}px`);
    });
    Object.assign(this.part(".split"), { hidden: !before, ariaValueNow: Math.round(100 * split) || 0 }).style.left = `${100 * split}%`;
    // A chequered ground shows what is transparent. It stays a pixel inside, so that it never frames the rest.
    const [left, top, width, height] = size ? surface.rectangle : [0, 0, 0, 0];
    const { clientWidth, clientHeight } = surface.canvas;
    const gaps = [top, clientWidth - left - width, clientHeight - top - height, left];
    this.part(".checks").style.inset = gaps.map((gap) => `${Math.max(gap + 1, 0)}px`).join(" ");
    this.part(".zoom").textContent = size ? `${Math.round(100 * surface.scale)}%` : "";
  }
}
