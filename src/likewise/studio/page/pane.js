// One of the four places of the analogy: its caption, its surface, and the pointer on it.

import { Surface, drawStroke } from "./surface.js";

export class Pane {
  /** `studio` supplies the tool and the brush, and hears what happens. */
  constructor(slot, letter, studio) {
    this.slot = slot;
    this.element = document.querySelector("#pane").content.firstElementChild.cloneNode(true);
    this.element.id = slot;
    document.querySelector("#analogy").append(this.element);
    this.part(".letter").textContent = letter;
    this.surface = new Surface(this.part("canvas"));
    this.#takeFiles(studio);
    this.#followPointer(studio);
  }

  part(selector) {
    return this.element.querySelector(selector);
  }

  describe({ role = "", file = "", empty = "", takesFiles = false, removable = false, enlargeable = false }) {
    this.takesFiles = takesFiles;
    this.part(".role").textContent = role;
    this.part(".file").textContent = this.part(".file").title = file;
    this.part(".empty").textContent = empty;
    this.part("canvas").ariaLabel = role;
    this.part(".choose").hidden = !takesFiles;
    this.part(".remove").hidden = !removable;
    this.part(".enlarge").hidden = !enlargeable;
  }

  set error(message) {
    Object.assign(this.part(".error"), { textContent: message ?? "", hidden: !message });
  }

  #takeFiles(studio) {
    const picker = this.part(".picker");
    this.part(".choose").onclick = () => picker.click();
    this.part(".remove").onclick = () => studio.setFile(this, null);
    picker.onchange = () => {
      if (picker.files.length) studio.setFile(this, picker.files[0]);
      picker.value = "";
    };
    const highlight = (on) => this.element.classList.toggle("dropping", on && this.takesFiles);
    this.element.ondragover = () => highlight(true);
    this.element.ondragleave = () => highlight(false);
    this.element.ondrop = ({ dataTransfer }) => {
      highlight(false);
      if (this.takesFiles && dataTransfer.files.length) studio.setFile(this, dataTransfer.files[0]);
    };
  }

  #followPointer(studio) {
    const { surface } = this;
    const { canvas } = surface;
    let stroke = null;
    let dragged = null;
    const toolFor = (event) => {
      if (event.altKey) return "picker";
      if (event.buttons & 32) return "eraser"; // a pen's other end
      const tool = event.buttons & 4 ? "hand" : studio.tool;
      return surface.layer || tool === "picker" ? tool : "hand";
    };
    const extend = (event) => {
      const pressure = event.pointerType === "pen" ? 0.2 + 1.2 * event.pressure : 1;
      stroke.points.push([...surface.pointAt(event), pressure].map((value) => Math.round(value * 10) / 10));
      drawStroke(surface.layer.getContext("2d"), { ...stroke, points: stroke.points.slice(-2) });
    };

    canvas.onpointerdown = (event) => {
      if (!surface.picture || event.button === 2 || !event.isPrimary) return;
      canvas.setPointerCapture(event.pointerId);
      const tool = toolFor(event);
      if (tool === "picker") studio.pick(surface.colorAt(surface.pointAt(event)));
      else if (tool === "hand") dragged = event;
      else {
        stroke = { slot: this.slot, ...studio.brush, erases: tool === "eraser", points: [] };
        extend(event);
        surface.redraw();
      }
    };
    canvas.onpointermove = (event) => {
      if (!surface.picture || !event.isPrimary) return;
      if (dragged) {
        surface.panBy(event.clientX - dragged.clientX, event.clientY - dragged.clientY);
        dragged = event;
      }
      if (stroke) {
        const finer = event.getCoalescedEvents?.();
        (finer?.length ? finer : [event]).forEach(extend);
      }
      const [x, y] = surface.pointAt(event);
      const tool = toolFor(event);
      surface.ring = tool === "brush" || tool === "eraser" ? { x, y, radius: studio.brush.size / 2 } : null;
      canvas.classList.toggle("aiming", tool !== "hand");
      surface.redraw();
      studio.hover(this, [x, y]);
    };
    canvas.onpointerup = canvas.onpointercancel = () => {
      if (stroke) studio.addStroke(stroke);
      stroke = dragged = null;
    };
    canvas.onpointerleave = () => {
      surface.ring = null;
      surface.redraw();
      studio.hover(this, null);
    };
  }
}
