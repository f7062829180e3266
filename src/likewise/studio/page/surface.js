// A canvas that shows a picture, and what is painted over it, at any zoom.

export function drawStroke(context, stroke) {
  if (stroke.clears) return context.clearRect(0, 0, context.canvas.width, context.canvas.height);
  context.globalCompositeOperation = stroke.erases ? "destination-out" : "source-over";
  Object.assign(context, { strokeStyle: stroke.color, lineCap: "round", lineJoin: "round" });
  let last = stroke.points[0];
  for (const point of stroke.points) {
    context.lineWidth = stroke.size * (point[2] ?? 1);
    context.beginPath();
    context.moveTo(last[0], last[1]);
    context.lineTo(point[0] + 0.01, point[1]);
    context.stroke();
    last = point;
  }
}

export class Surface {
  picture = null;
  layer = null; // a canvas of the picture's size, where one may paint
  layerOpacity = 1;
  filter = "none";
  repeats = 1;
  beneath = null; // shown left of `split`
  split = 0;
  ring = null; // { x, y, radius } in the picture's pixels
  #zoom = 1;
  #centre = [0.5, 0.5];
  #due = false;

  constructor(canvas) {
    this.canvas = canvas;
    new ResizeObserver(() => this.redraw()).observe(canvas);
    canvas.addEventListener("wheel", (event) => {
      event.preventDefault();
      const lines = event.deltaMode ? 30 : 1;
      this.zoomBy(Math.exp(-event.deltaY * lines * (event.ctrlKey ? 0.01 : 0.002)), event);
    }, { passive: false });
  }

  /** Screen pixels to one of the picture's, and where its corner lies. */
  get #placement() {
    const { clientWidth, clientHeight } = this.canvas;
    const { width, height } = this.picture;
    const scale = (this.#zoom * Math.min(clientWidth / width, clientHeight / height)) / this.repeats;
    return { scale, left: clientWidth / 2 - this.#centre[0] * width * scale, top: clientHeight / 2 - this.#centre[1] * height * scale };
  }

  pointAt(event) {
    const { scale, left, top } = this.#placement;
    const box = this.canvas.getBoundingClientRect();
    return [(event.clientX - box.left - left) / scale, (event.clientY - box.top - top) / scale];
  }

  fit() {
    this.#zoom = 1;
    this.#centre = [0.5, 0.5];
    this.redraw();
  }

  panBy(across, down) {
    const { scale } = this.#placement;
    this.#centre = [this.#centre[0] - across / scale / this.picture.width, this.#centre[1] - down / scale / this.picture.height];
    this.redraw();
  }

  zoomBy(factor, event) {
    if (!this.picture) return;
    const before = event && this.pointAt(event);
    this.#zoom = Math.min(40, Math.max(0.5, this.#zoom * factor));
    if (event) {
      const [x, y] = this.pointAt(event);
      const { scale } = this.#placement;
      this.panBy((x - before[0]) * scale, (y - before[1]) * scale);
    }
    this.redraw();
  }

  colorAt([x, y]) {
    const probe = new OffscreenCanvas(1, 1).getContext("2d");
    for (const image of [this.picture, this.layer]) if (image) probe.drawImage(image, -Math.floor(x), -Math.floor(y));
    const [red, green, blue, alpha] = probe.getImageData(0, 0, 1, 1).data;
    return alpha ? `#${[red, green, blue].map((value) => value.toString(16).padStart(2, "0")).join("")}` : null;
  }

  redraw() {
    if (this.#due) return;
    this.#due = true;
    requestAnimationFrame(() => {
      this.#due = false;
      this.#draw();
    });
  }

  #draw() {
    const { canvas, picture } = this;
    const context = canvas.getContext("2d");
    canvas.width = canvas.clientWidth * devicePixelRatio;
    canvas.height = canvas.clientHeight * devicePixelRatio;
    if (!picture) return;
    const { scale, left, top } = this.#placement;
    const [width, height] = [picture.width * scale, picture.height * scale];
    context.scale(devicePixelRatio, devicePixelRatio);
    Object.assign(context, { imageSmoothingEnabled: scale < 3, imageSmoothingQuality: "high", filter: this.filter });
    const reach = (this.repeats - 1) / 2;
    const snap = (at) => Math.round(at * devicePixelRatio) / devicePixelRatio; // or tiles would show hairlines
    for (let row = -reach; row <= reach; row++) {
      for (let column = -reach; column <= reach; column++) {
        const [x, y] = [snap(left + column * width), snap(top + row * height)];
        context.drawImage(picture, x, y, snap(left + (column + 1) * width) - x, snap(top + (row + 1) * height) - y);
      }
    }
    if (this.layer) {
      context.globalAlpha = this.layerOpacity;
      context.drawImage(this.layer, left, top, width, height);
      context.globalAlpha = 1;
    }
    if (this.beneath) {
      const divide = this.split * canvas.clientWidth;
      context.save();
      context.beginPath();
      context.rect(0, 0, divide, canvas.clientHeight);
      context.clip();
      context.drawImage(this.beneath, left, top, width, height);
      context.restore();
      context.fillStyle = "#fff";
      context.fillRect(divide - 1, 0, 2, canvas.clientHeight);
    }
    if (this.ring) {
      context.beginPath();
      context.arc(left + this.ring.x * scale, top + this.ring.y * scale, this.ring.radius * scale || 9, 0, 2 * Math.PI);
      for (const [strokeStyle, lineWidth] of [["#000a", 3.5], ["#fff", 1.5]]) {
        Object.assign(context, { strokeStyle, lineWidth });
        context.stroke();
      }
    }
  }
}
