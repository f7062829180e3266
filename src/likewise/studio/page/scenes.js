// What each pane shows, from the task's state and whatever has been loaded or made so far.

import { BLANK_LABEL, TASKS, placeOf, sheetOf } from "./tasks.js";

const LARGEST_SIDE = 8192;

/** B's size in Paint: as set, or else that of its file, or else that of the photo. */
export function layoutSize({ files, options }, pictures) {
  const { size } = pictures.of(files.image ?? files.after);
  const factor = size && Math.min(1, LARGEST_SIDE / Math.max(...size));
  return size && [options.width ?? Math.round(size[0] * factor), options.height ?? Math.round(size[1] * factor)];
}

/** The scenes of a task's slots and of its result, as `Surface` takes them. */
export function scenesOf(task, state, { pictures, preview, frame, labelOpacity, split, compares, tiles }) {
  const { slots, brush } = TASKS[task];
  const { files } = state;
  const scenes = {};
  for (const [slot, { paints }] of Object.entries(slots)) {
    const { size, picture } = pictures.of(files[placeOf(task, files, slot, frame)]);
    const strokes = paints ? (state.strokes[sheetOf(task, files, slot, frame)] ?? []) : null;
    scenes[slot] = { size, picture, strokes, opacity: brush?.opacity };
  }
  const { before, after, image } = scenes;
  if (task === "paint") {
    const base = ({ picture }, slot) => (files[slot] ? picture : BLANK_LABEL);
    Object.assign(image, { size: layoutSize(state, pictures), base: base(image, "image"), picture: null });
    Object.assign(before, {
      size: after.size ?? before.size,
      base: base(before, "before"),
      picture: after.picture,
      opacity: files.after ? labelOpacity : 1,
    });
  }
  if (task === "dust") image.marks = preview.dust;
  if (task === "texture") image.corners = state.options.corners;
  if (task === "animate" && image.size) Object.assign(image, { picture: pictures.frame(files.image, frame), base: after.picture });
  const picture = preview.layers.length ? (preview.picture ?? image.picture)?.under(preview.layers) : preview.picture;
  const compared = compares && picture && task !== "texture" && image.picture;
  scenes.result = { size: picture?.size, picture, before: compared || null, split, repeats: tiles && task === "texture" ? 3 : 1 };
  return scenes;
}
