// Scrubbing and playing a clip, with its keys marked.

import { $, clamp, element, sleep } from "./dom.js";

export class Timeline {
  frame = 0;
  #clip = null;
  #made = 0;
  #marked = "";
  #playing = null;

  /** `onFrame` returns a promise of the frame being on the screen. */
  constructor(onFrame) {
    this.onFrame = onFrame;
    $("#frame").oninput = (event) => this.go(event.target.valueAsNumber);
    $("#play").onclick = () => (this.#playing ? this.pause() : this.#play());
  }

  /** `clip` has frames, rate and suggested, or is null. `made` frames of the result can be played. */
  show(clip, keys, made) {
    if (clip !== this.#clip) this.pause();
    [this.#clip, this.#made] = [clip, made];
    $("#timeline").hidden = !clip;
    if (!clip) return;
    const last = clip.frames - 1;
    Object.assign($("#frame"), { max: last, value: this.frame });
    $("#frame-number").value = `Frame ${this.frame} / ${last}`;
    Object.assign($("#made"), { max: clip.frames, value: made });
    const marked = JSON.stringify([keys, clip.suggested, last]);
    if (marked === this.#marked) return;
    this.#marked = marked;
    $("#keys").replaceChildren(...[...new Set([...keys, ...clip.suggested])].map((frame) => {
      const [className, what] = keys.includes(frame) ? ["key", "has a key"] : ["wanted", "would be a good key"];
      const title = `Frame ${frame} ${what}`;
      const mark = element("button", { className, title, ariaLabel: title, onclick: () => this.go(frame) });
      mark.style.left = `${(100 * frame) / Math.max(last, 1)}%`;
      return mark;
    }));
  }

  go(frame) {
    if (!this.#clip) return;
    this.pause();
    this.frame = clamp(frame, 0, this.#clip.frames - 1);
    this.onFrame();
  }

  pause() {
    this.#playing = null;
    $("#play").textContent = "Play";
  }

  /** Over and over, through what is made so far. A slow machine plays slower, and skips nothing. */
  async #play() {
    const turn = (this.#playing = {});
    $("#play").textContent = "Pause";
    for (let due = performance.now(); this.#playing === turn; ) {
      this.frame = this.frame + 1 < (this.#made > 1 ? this.#made : this.#clip.frames) ? this.frame + 1 : 0;
      due = Math.max(due + 1000 / this.#clip.rate, performance.now());
      await this.onFrame();
      await sleep(due - performance.now());
    }
  }
}
