// The brush and its fellows: their buttons, and what a pointer does with them on a pane.

import { $, clamp, element } from "./dom.js";

const PEN_ERASER = 32, MIDDLE_BUTTON = 4; // bits of `buttons`
const LEAST_STEP = 1.5; // CSS pixels between a stroke's points
const rounded = (value, digits) => Number(value.toFixed(digits));

export class Tools {
  isSpaceHeld = false;
  hovered = null; // the pane under the pointer
  #tool = "brush";
  #brushes = new Map();
  #brush = null;
  #drawing = null; // the pane with a stroke in progress

  /** `listener` has begin(), finish(pane, stroke), where a null stroke was given up, and hover(pane, point). */
  constructor(panes, listener) {
    this.listener = listener;
    for (const pane of panes) this.#follow(pane);
    for (const button of document.querySelectorAll("[data-tool]")) button.onclick = () => this.choose(button.dataset.tool);
    $("#size").oninput = (event) => (this.#brush.size = event.target.valueAsNumber);
    $("#color").onchange = (event) => this.pick(event.target.value);
  }

  /** Take up a task's brush as it was left. */
  use(spec) {
    this.cancel();
    if (spec && !this.#brushes.has(spec)) this.#brushes.set(spec, { color: spec.swatches?.[0], ...spec });
    this.#brush = this.#brushes.get(spec);
    $("#tools").hidden = !spec;
    $("#colors").hidden = $('[data-tool="picker"]').hidden = !spec?.swatches;
    $("#swatches").replaceChildren(...(spec?.swatches ?? []).map((color, number) => {
      const swatch = element("button", { title: `${color} (${number + 1})`, ariaLabel: color, onclick: () => this.pick(color) });
      swatch.style.background = color;
      return swatch;
    }));
    this.choose("brush");
  }

  choose(tool) {
    if (!this.#brush || (tool === "picker" && !this.#brush.swatches)) return;
    this.#tool = tool;
    for (const button of document.querySelectorAll("[data-tool]")) button.ariaPressed = button.dataset.tool === tool;
    $("#size").value = this.#brush.size;
    $("#color").value = this.#brush.color;
  }

  pick(color) {
    if (color && this.#brush?.swatches) this.#brush.color = color;
    this.choose("brush");
  }

  resize(factor) {
    if (!this.#brush) return;
    const size = Math[factor > 1 ? "ceil" : "floor"](this.#brush.size * factor);
    $("#size").value = this.#brush.size = clamp(size, $("#size").min, $("#size").max);
  }

  /** Give up the stroke in progress. Returns whether there was one. */
  cancel() {
    return this.#end(false);
  }

  #end(isKept) {
    const pane = this.#drawing;
    if (!pane) return false;
    const { stroke } = pane.surface;
    this.#drawing = pane.surface.stroke = null;
    pane.surface.redraw();
    this.listener.finish(pane, isKept ? stroke : null);
    return true;
  }

  #toolFor(pane, event) {
    if (this.isSpaceHeld || event.buttons & MIDDLE_BUTTON || !this.#brush) return "hand";
    if (this.#brush.swatches && (event.altKey || this.#tool === "picker")) return "picker";
    if (!pane.surface.scene.strokes) return "hand";
    return event.buttons & PEN_ERASER ? "eraser" : this.#tool;
  }

  /** The eraser is a little wider, so that a hand that is not quite steady leaves no sliver. */
  #width(tool) {
    return tool === "eraser" ? 1.1 * this.#brush.size + 5 : this.#brush.size;
  }

  #follow(pane) {
    const { surface } = pane;
    const { canvas } = surface;
    let last = null; // the event of the last point, or of the last move of a pan
    let isPanning = false;
    const extend = (event) => {
      const { stroke } = surface;
      if (stroke.points.length && Math.hypot(event.clientX - last.clientX, event.clientY - last.clientY) < LEAST_STEP) return;
      const pressure = event.pointerType === "pen" && !stroke.erases ? 0.2 + 0.8 * event.pressure : 1;
      stroke.points.push([...surface.pointAt(event).map((share) => rounded(share, 5)), rounded(pressure, 2)]);
      last = event;
      surface.redraw(true);
    };

    let pointer = null; // the one that is down: a palm on the screen must not join the pen's stroke
    const isOther = (event) => pointer !== null && event.pointerId !== pointer;
    canvas.onpointerdown = (event) => {
      if (!surface.scene.size || event.button === 2 || isOther(event) || this.#drawing) return;
      canvas.setPointerCapture((pointer = event.pointerId));
      const tool = this.#toolFor(pane, event);
      last = event;
      if (tool === "picker") this.pick(surface.colorAt(event));
      else if (tool === "hand") isPanning = true;
      else {
        const [, , width, height] = surface.rectangle;
        const share = Number((this.#width(tool) / Math.sqrt(width * height)).toPrecision(4));
        surface.stroke = { color: this.#brush.color, width: share, erases: tool === "eraser", points: [] };
        this.#drawing = pane;
        this.listener.begin();
        extend(event);
      }
    };
    canvas.onpointermove = (event) => {
      if (!surface.scene.size || isOther(event)) return;
      if (isPanning) {
        surface.panBy(event.clientX - last.clientX, event.clientY - last.clientY);
        last = event;
      }
      if (surface.stroke) {
        const finer = event.getCoalescedEvents?.();
        (finer?.length ? finer : [event]).forEach(extend);
      }
      const tool = this.#toolFor(pane, event);
      const paints = tool === "brush" || tool === "eraser";
      pane.ring(paints && surface.pointAt(event), paints && this.#width(tool));
      canvas.classList.toggle("aiming", tool !== "hand");
      this.listener.hover(pane, surface.pointAt(event));
    };
    canvas.onpointerup = canvas.onpointercancel = (event) => {
      if (event.pointerId !== pointer) return;
      pointer = null;
      isPanning = false;
      this.#end(true);
    };
    canvas.onpointerleave = () => {
      pane.ring(null);
      this.listener.hover(pane, null);
    };
    pane.element.onpointerenter = () => (this.hovered = pane);
    pane.element.onpointerleave = () => (this.hovered = null);
  }
}
