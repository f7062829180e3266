// Keeping the result's pane up to date.

import { describeStage, say } from "./controls.js";
import { frames } from "./server.js";

const $ = (selector) => document.querySelector(selector);

const READY = "Up to date. Scroll to zoom, and hold Space to pan.";

export class Preview {
  field = null;
  before = null; // what the server says to compare with, if not B
  #running = null;

  constructor(panes, onPicture) {
    this.panes = panes;
    this.onPicture = onPicture;
  }

  stop() {
    this.#running?.abort();
    this.field = null;
    document.body.dataset.state = "working";
  }

  async render(order) {
    this.stop();
    const { signal } = (this.#running = new AbortController());
    for (const pane of Object.values(this.panes)) pane.error = null;
    let state = "failed";
    try {
      for await (const frame of frames("render", order, signal)) {
        const isPicture = ["preview", "before", "result"].includes(frame.kind);
        const bitmap = isPicture && (await createImageBitmap(new Blob([frame.data])));
        signal.throwIfAborted();
        this.#take(frame, bitmap);
        if (frame.kind === "result") state = "done";
      }
    } catch (error) {
      if (!signal.aborted) say($("#status"), error.message, true);
    }
    if (!signal.aborted) document.body.dataset.state = state;
  }

  #take(frame, bitmap) {
    if (frame.kind === "progress") {
      $("#progress").value = frame.fraction;
      say($("#status"), describeStage(frame.stage));
    } else if (frame.kind === "error") {
      say($("#status"), frame.slot ? "" : frame.message, true);
      if (frame.slot) this.panes[frame.slot].error = frame.message;
      this.onPicture(null);
    } else if (frame.kind === "field") {
      if ($("#status").textContent === READY) $("#status").append(" Hover over the result to see where it came from.");
      this.field = { ...frame, places: new Uint16Array(frame.data.buffer) };
    } else if (frame.kind === "before") {
      this.before = bitmap;
    } else {
      this.onPicture(bitmap);
      performance.mark(frame.kind);
      if (frame.notices) say($("#status"), frame.notices.map((text) => text.replace(/^found/, "Found")).join("\n") || READY);
    }
  }

  /** Ring the place in the example that the result's pixel came from. */
  trace(point) {
    const { field } = this;
    const result = this.panes.result.surface.picture;
    if (!field || !result) return;
    const source = this.panes[field.source].surface;
    source.ring = null;
    if (point && source.picture) {
      const wrap = this.panes.result.surface.repeats > 1 ? (share) => share - Math.floor(share) : (share) => share;
      const [across, down] = [wrap(point[0] / result.width), wrap(point[1] / result.height)];
      if (Math.min(across, down) >= 0 && Math.max(across, down) < 1) {
        const at = 2 * (Math.floor(down * field.height) * field.width + Math.floor(across * field.width));
        const [y, x] = field.places.subarray(at, at + 2);
        source.ring = { x: (x / 0xffff) * source.picture.width, y: (y / 0xffff) * source.picture.height, radius: 0 };
      }
    }
    source.redraw();
  }
}
