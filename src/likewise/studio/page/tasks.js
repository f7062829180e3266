// What each task shows, the example that it opens with, and what its state asks of the server.

const choice = (label, choices, value = Object.keys(choices)[0]) => ({ label, choices, value });
const range = (label, min, max, step, value) => ({ label, min, max, step, value });
const toggle = (label, value = false) => ({ label, value });
const side = (label, value) => ({ label, min: 8, max: 8192, value });

const quality = choice("Quality", { normal: "Normal", draft: "Draft", best: "Best" });
const seed = { label: "Variation", min: 0, max: 9999, value: 0 };
const coherence = range("Coherence", 0, 10, 0.5, 1);
const strength = range("Strength", 0, 2, 0.1, 1);
const method = choice("Method", { semantic: "Semantic", local: "Local (no download)" });
const MASK = { color: "#ff2d78", opacity: 0.6 };
const INKS = ["#5a9ad8", "#5f8f3c", "#dca284", "#7a5230", "#c03030", "#e6c84a", "#888888"];

export const BLANK_LABEL = "#28aa3c";
export const LETTERS = { before: "A", after: "A′", image: "B", result: "B′" };

export const TASKS = {
  filter: {
    label: "Filter",
    about: "Whatever turned A into A′ is done to B.",
    slots: { before: { role: "Before" }, after: { role: "After" }, image: { role: "Image" } },
    options: {
      method: choice("Method", {
        "": "Automatic", local: "Local (no download)", fit: "Fit only", patches: "Patches only", classic: "Classic (2001)",
      }),
      strength,
      scale: range("Mark size", 0.3, 4, 0.1, 1),
      color_from: choice("Colours", { auto: "The image’s", example: "The example’s" }),
      coherence, quality, seed,
    },
    example: { before: "coffee.jpg", after: "coffee-oil.jpg", image: "cat.jpg" },
  },
  grade: {
    label: "Grade",
    about: "B takes the tone and colour of a finished photo.",
    slots: { after: { role: "Finished photo" }, image: { role: "Image" } },
    options: { strength, method },
    example: { after: "astronaut-graded.jpg", image: "cat.jpg" },
  },
  stylize: {
    label: "Stylize",
    about: "B is repainted with the marks of a painting or a texture.",
    slots: { after: { role: "Style" }, image: { role: "Image" } },
    options: {
      strength,
      scale: range("Mark size", 0.3, 4, 0.1, 1),
      color_from: choice("Colours", { example: "The style’s", image: "The image’s" }),
      method, quality, seed,
    },
    example: { after: "coffee-oil.jpg", image: "cat.jpg" },
  },
  paint: {
    label: "Paint",
    about: "Label the photo on A, then paint on B with the same colours.",
    slots: {
      before: { role: "Labels", paints: true, optional: true },
      after: { role: "Photo" },
      image: { role: "Layout", paints: true, optional: true },
    },
    options: { width: side("Width", null), height: side("Height", null), coherence, flip: toggle("Mirror images"), quality, seed },
    brush: { size: 40, swatches: ["#f0d23c", BLANK_LABEL, "#c82828", "#2864dc", "#a040c0"] },
    example: { before: "garden-labels.png", after: "garden.jpg", image: "garden-plan.png" },
  },
  colorize: {
    label: "Colorize",
    about: "It needs no reference. A stroke on B colours its own object.",
    slots: { after: { role: "Reference", optional: true }, image: { role: "Photo and hints", paints: true } },
    options: {
      method,
      saturation: range("Saturation", 0, 2, 0.05, 1),
      restore_levels: toggle("Restore levels"),
      only_hints: toggle("Only hints"),
    },
    brush: { size: 10, swatches: INKS },
    example: { image: "cat-grey.jpg" },
  },
  texture: {
    label: "Texture",
    about: "Paint over whatever should be left out.",
    slots: { image: { role: "Example", paints: true } },
    options: {
      width: side("Width", 1024), height: side("Height", 1024), tile: toggle("Seamless", true),
      flip: toggle("Flips"), rotate: toggle("Turns"),
      keep_perspective: toggle("Keep perspective"), keep_light: toggle("Keep light"), quality, seed,
    },
    brush: { size: 50, ...MASK },
    example: { image: "gravel.jpg" },
  },
  fill: {
    label: "Fill",
    about: "Paint over whatever should go. With no strokes, what is transparent is filled.",
    slots: { after: { role: "Fill from", optional: true }, image: { role: "Image and mask", paints: true } },
    options: { quality, seed },
    brush: { size: 30, ...MASK },
    example: { image: "rocket.jpg" },
    exampleStroke: { color: MASK.color, width: 0.085, points: [[0.306, 0.262, 1], [0.309, 0.918, 1]] },
  },
  dust: {
    label: "Dust",
    about: "What is found is marked on B. Brush what it missed, and erase what is no dust.",
    slots: { image: { role: "Scan and mask", paints: true } },
    options: { sensitivity: range("Sensitivity", 0, 2, 0.1, 1) },
    brush: { size: 14, ...MASK },
    example: { image: "astronaut-scan.png" },
  },
  upscale: {
    label: "Upscale",
    about: "Zoom in, or press 100%, to see its real pixels.",
    slots: { after: { role: "Sharp example", optional: true }, image: { role: "Image" } },
    options: {
      scale: range("Scale", 1.25, 8, 0.25, 2),
      restore: toggle("Restore", true),
      pixel_art: choice("Pixel art", { "": "If it looks so", true: "Yes", false: "No" }),
      detail: toggle("Invent detail"),
      quality,
    },
    example: { image: "cat.jpg" },
  },
  animate: {
    label: "Animate",
    about: "Choose a frame, then paint on it or drop in a painted copy. The rest follows.",
    slots: { after: { role: "Key", optional: true }, image: { role: "Clip", paints: true } },
    options: { method, seed },
    brush: { size: 20, swatches: INKS },
    example: { image: "cat.webp", "0 example-cat.webp": "cat-key.jpg" },
  },
};

export const isExample = (file) => Boolean(file?.id.startsWith("example-"));

export function exampleState(name) {
  const { example, options, exampleStroke } = TASKS[name];
  const files = Object.fromEntries(Object.entries(example).map(([place, file]) => [place, { id: `example-${file}`, name: file }]));
  return {
    files,
    options: Object.fromEntries(Object.entries(options).map(([key, { value }]) => [key, value])),
    strokes: exampleStroke ? { [sheetOf(name, files, "image")]: [exampleStroke] } : {},
  };
}

/** What strokes on a pane belong to. It names their picture, so that they come and go with it. */
export function sheetOf(task, files, slot, frame) {
  if (task === "animate") return `${frame} ${files.image.id}`;
  return `${slot} ${files[task === "paint" && slot === "before" ? "after" : slot]?.id ?? "blank"}`;
}

/** Where a pane's file is in the state. A key belongs to one frame of one clip. */
export const placeOf = (task, files, slot, frame) => (task === "animate" && slot === "after" ? sheetOf(task, files, slot, frame) : slot);

/** The frames of the open clip that have a key, from a file or painted. */
export function keyFrames({ files, strokes }) {
  const sheets = [...Object.keys(files).filter((place) => files[place]), ...Object.keys(strokes)];
  const own = sheets.map((sheet) => sheet.split(" ")).filter(([, id]) => id === files.image.id);
  return [...new Set(own.map(([frame]) => Number(frame)))];
}

/** The edit that puts `file` in a place, with whatever it makes meaningless. */
export function opening(task, state, place, file) {
  const edit = { task, files: { [place]: file } };
  const { files, options } = state;
  const dropExample = (other) => isExample(files[other]) && other !== place && (edit.files[other] = null);
  if (file && place !== "image" && TASKS[task].slots.before) {
    ["before", "after", ...(task === "paint" ? ["image"] : [])].forEach(dropExample);
  }
  if (task === "paint" && ("image" in edit.files || (place === "after" && !files.image))) edit.options = { width: null, height: null };
  if (task === "animate" && !file) edit.clears = [place];
  if (options.corners) edit.options = { corners: null };
  return edit;
}

/** All that decides the result. */
export function orderOf(task, state) {
  const { files, strokes, options } = state;
  const present = (entries) => Object.fromEntries(entries.filter(([, value]) => (value ?? "") !== ""));
  const slots = Object.keys(TASKS[task].slots);
  const keys = task === "animate" ? keyFrames(state).map((frame) => [frame, sheetOf(task, files, "image", frame)]) : [];
  const sheets = task === "animate" ? keys : slots.map((slot) => [slot, sheetOf(task, files, slot)]);
  return {
    task,
    files: present([...slots.map((slot) => [slot, files[slot]]), ...keys.map(([frame, sheet]) => [frame, files[sheet]])]),
    strokes: present(sheets.map(([place, sheet]) => [place, strokes[sheet]])),
    options: present(Object.entries(options)),
  };
}
