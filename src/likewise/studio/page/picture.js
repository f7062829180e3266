// Pictures of any size: an overview, and the part in view fetched as sharp as the screen can show.

import { clamp, coalesced, element } from "./dom.js";
import { ask, askFor, bitmapOf } from "./server.js";

const REST = 100; // milliseconds without zooming or panning, before a part is fetched
const MOST_HELD = 24;

export class Picture {
  patch = null; // { box, bitmap }, for a picture of which only that much is made yet
  #layers = []; // the same, for sketches that lie over it
  #parts = new WeakMap(); // by surface

  /** `fetchPart({ box, size })` gives a bitmap. Without it, the overview is all there is. */
  constructor(size, overview, fetchPart = null) {
    Object.assign(this, { size, overview, fetchPart });
  }

  /** Into a rectangle of the canvas, in its own pixels. */
  draw(context, [left, top, width, height], surface) {
    const across = width / this.size[0];
    const down = height / this.size[1];
    const paint = (bitmap, [x0, y0, x1, y1]) => {
      const [x, y] = [Math.round(left + x0 * across), Math.round(top + y0 * down)];
      const place = [x, y, Math.round(left + x1 * across) - x, Math.round(top + y1 * down) - y];
      Object.assign(context, { imageSmoothingEnabled: across < 3 || bitmap.width < x1 - x0, imageSmoothingQuality: "high" });
      context.drawImage(bitmap, ...place);
      return place;
    };
    const part = this.#parts.get(surface)?.held ?? this.patch;
    context.save();
    if (part) {
      // The overview must not show through a transparent part.
      const around = new Path2D();
      around.rect(0, 0, context.canvas.width, context.canvas.height);
      around.rect(...paint(part.bitmap, part.box));
      context.clip(around, "evenodd");
    }
    paint(this.overview, [0, 0, ...this.size]);
    context.restore();
    for (const { bitmap, box } of this.#layers) paint(bitmap, box);
  }

  /** A copy with layers over it, and with the sharp parts that this one has. */
  under(layers) {
    const copy = new Picture(this.size, this.overview, this.fetchPart);
    [copy.#layers, copy.#parts] = [layers, this.#parts];
    return copy;
  }

  /** Fetch what is in view of that rectangle, if the overview is too coarse for it. */
  sharpen([left, top, width, height], surface) {
    if (!this.fetchPart) return;
    if (!this.#parts.has(surface)) this.#parts.set(surface, {});
    const state = this.#parts.get(surface);
    const [across, down] = [width / this.size[0], height / this.size[1]];
    const { canvas } = surface;
    const box = [
      Math.floor(-left / across), Math.floor(-top / down), Math.ceil((canvas.width - left) / across), Math.ceil((canvas.height - top) / down),
    ].map((edge, n) => clamp(edge, 0, this.size[n % 2]));
    const size = [box[2] - box[0], box[3] - box[1]].map((length) => Math.round(length * Math.min(across, 1)));
    const isNeeded = this.overview.width < Math.min(width, this.size[0]) && Math.min(...size) > 0;
    const wanted = isNeeded ? String([box, size]) : "";
    if (wanted === state.wanted) return;
    clearTimeout(state.timer);
    state.wanted = wanted;
    if (!isNeeded) {
      state.held = null;
      return;
    }
    state.timer = setTimeout(async () => {
      const bitmap = await this.fetchPart({ box, size }).catch(() => null); // it may have been replaced
      if (!bitmap || state.wanted !== wanted) return;
      state.held = { box, bitmap };
      surface.redraw();
    }, REST);
  }
}

async function load(file, size, frame) {
  const fetchPart = (part) => bitmapOf("files/picture", { json: { file, frame, part } });
  return new Picture(size, await fetchPart(), fetchPart);
}

/** The files' pictures. Asking never waits: `onLoad` is called when there is more to show. */
export class Pictures {
  #held = new Map();
  #frame = { wanted: null, shown: null };

  constructor(onLoad) {
    this.onLoad = onLoad;
  }

  /** { size, picture }, with a clip's facts in place of the picture; or { error }; or {} so far. */
  of(file) {
    if (!file) return {};
    const entry = this.#held.get(file.id) ?? this.#begin(file);
    this.#held.delete(file.id);
    this.#held.set(file.id, entry);
    if (this.#held.size > MOST_HELD) this.#held.delete(this.#held.keys().next().value);
    return entry;
  }

  get isLoading() {
    const { wanted, shown } = this.#frame;
    return wanted !== (shown?.of ?? null) || [...this.#held.values()].some(({ size, error }) => !size && !error);
  }

  /** After a file has been opened anew, which may mend it. */
  forget(file) {
    if (this.#held.get(file.id)?.error) this.#held.delete(file.id);
  }

  /** That frame of a clip, or the last one that was loaded until it comes. */
  frame(file, number) {
    const { wanted, shown } = this.#frame;
    if (wanted?.file.id !== file.id || wanted.number !== number) {
      this.#frame.wanted = { file, number, size: this.of(file).size };
      this.loadingFrame = this.#loadFrame();
    }
    return shown?.of.file.id === file.id ? shown.picture : null;
  }

  /** A frame at full size, to be painted in another program. */
  async download(file, frame) {
    const response = await ask("files/frame", { json: { file, frame } });
    const href = URL.createObjectURL(await response.blob());
    element("a", { href, download: `${file.name.replace(/\.[^.]*$/, "")}-${frame}.png` }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  }

  #loadFrame = coalesced(async () => {
    const { wanted } = this.#frame;
    this.#frame.shown = { of: wanted, picture: await load(wanted.file, wanted.size, wanted.number).catch(() => null) };
    this.onLoad();
  });

  #begin(file) {
    const entry = {};
    askFor("files/facts", { json: file })
      .then(async (facts) => Object.assign(entry, facts, { picture: facts.frames ? null : await load(file, facts.size) }))
      .catch((error) => (entry.error = error.message))
      .then(this.onLoad);
    return entry;
  }
}
