// What each task shows, and the example that it opens with.

const choice = (label, choices) => ({ label, choices });
const range = (label, min, max, step, value) => ({ label, min, max, step, value });
const toggle = (label, value = false) => ({ label, value });
const side = (label) => ({ label, min: 8, max: 8192, value: 1024 });

const quality = choice("Quality", { normal: "Normal", draft: "Draft", best: "Best" });
const seed = { label: "Variation", min: 0, max: 9999, value: 0 };
const coherence = range("Coherence", 0, 10, 0.5, 1);
const color_from = choice("Colours", { auto: "The image’s", example: "The example’s" });
const MASK = "#ff2d78";

// A slot with `derived` has no file: it shows the after-picture through that CSS filter.
export const TASKS = {
  filter: {
    label: "Filter",
    about: "Whatever turned A into A′ is done to B.",
    slots: { before: { role: "Before" }, after: { role: "After" }, image: { role: "Image" } },
    options: {
      method: choice("Method", { "": "Automatic", fit: "Fit only", patches: "Patches only", classic: "Classic (2001)" }),
      color_from, coherence, quality, seed,
    },
    example: { before: "coffee.jpg", after: "coffee-oil.jpg", image: "cat.jpg" },
  },
  stylize: {
    label: "Stylize",
    about: "B is repainted with the marks of a painting or a texture.",
    slots: { before: { role: "Smoothed", derived: "blur(2px)" }, after: { role: "Style" }, image: { role: "Image" } },
    options: { strength: range("Strength", 0, 2, 0.1, 1), scale: range("Stroke size", 0.3, 4, 0.1, 1), color_from, quality, seed },
    example: { after: "coffee-oil.jpg", image: "astronaut.jpg" },
  },
  paint: {
    label: "Paint",
    about: "Paint on B with the colours of A.",
    slots: {
      before: { role: "Labels", paints: "labels", optional: true },
      after: { role: "Photo" },
      image: { role: "New labels", paints: "labels", optional: true },
    },
    options: { coherence, flip: toggle("Use mirror images"), quality, seed },
    swatches: ["#f0d23c", "#28aa3c", "#c82828", "#2864dc", "#a040c0"],
    brush: 44,
    example: { before: "garden-labels.png", after: "garden.jpg", image: "garden-plan.png" },
  },
  colorize: {
    label: "Colorize",
    about: "A stroke on B colours its own object.",
    slots: {
      before: { role: "In grey", derived: "grayscale(1)" },
      after: { role: "Reference", optional: true },
      image: { role: "Photo and hints", paints: "hints" },
    },
    options: {
      method: choice("Method", { semantic: "Semantic (downloads 88 MB once)", local: "Local" }),
      saturation: range("Saturation", 0, 2, 0.05, 1),
    },
    swatches: ["#5a9ad8", "#5f8f3c", "#dca284", "#7a5230", "#c03030", "#e6c84a", "#888888"],
    brush: 8,
    example: { after: "cat.jpg", image: "cat-grey.jpg" },
    exampleOptions: { method: "local" },
  },
  texture: {
    label: "Texture",
    about: "Paint over whatever should be left out.",
    slots: {
      before: { note: "A texture needs no guide." },
      after: { note: "The example, on the right, is all that it learns from." },
      image: { role: "Example", paints: "mask" },
    },
    options: {
      width: side("Width"), height: side("Height"), tile: toggle("Seamless", true),
      flip: toggle("Flips"), rotate: toggle("Turns"), quality, seed,
    },
    color: MASK,
    brush: 50,
    example: { image: "gravel.jpg" },
  },
  fill: {
    label: "Fill",
    about: "Paint over whatever should go.",
    slots: {
      before: { note: "A hole is filled from its surroundings, or from an example." },
      after: { role: "Example", optional: true },
      image: { role: "Image and mask", paints: "mask" },
    },
    options: { quality, seed },
    color: MASK,
    brush: 30,
    example: { image: "rocket.jpg" },
    exampleStroke: { size: 40, points: [[196, 112], [196, 392]] },
  },
  upscale: {
    label: "Upscale",
    about: "The preview shows the middle of the picture.",
    slots: {
      before: { role: "Reduced", derived: "blur(1.5px)" },
      after: { role: "Sharp", optional: true },
      image: { role: "Image" },
    },
    options: { scale: range("Scale", 1.25, 8, 0.25, 3), detail: toggle("Invent detail from the example"), quality },
    example: { image: "cat.jpg" },
  },
};

export const BLANK_LABEL = "#28aa3c";
export const BLANK_PLAN = [640, 480];

/** A task's state as its example has it. */
export function exampleState(name) {
  const task = TASKS[name];
  const files = Object.entries(task.example).map(([slot, file]) => [slot, { id: `example-${file}`, name: file }]);
  const options = Object.entries(task.options).map(([key, o]) => [key, o.choices ? Object.keys(o.choices)[0] : o.value]);
  const strokes = task.exampleStroke ? [{ slot: "image", color: task.color, ...task.exampleStroke }] : [];
  return {
    files: Object.fromEntries(files),
    options: { ...Object.fromEntries(options), ...task.exampleOptions },
    color: task.color ?? task.swatches?.[0],
    size: task.brush,
    strokes,
    undone: [],
  };
}
