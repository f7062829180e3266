// The export dialog. An export goes on when the dialog closes, and each task keeps its latest.

import { $, describeStage, element, say, sentence } from "./dom.js";
import { messages } from "./server.js";
import { TASKS } from "./tasks.js";

const STILLS = { png: "PNG", tif: "TIFF", jpg: "JPEG", webp: "WebP", avif: "AVIF" };
const CLIPS = { mp4: "MP4", mov: "MOV", webm: "WebM", gif: "GIF", webp: "Animated WebP" };

/** Enough to tell whether the work has changed, and small enough to store. */
const fingerprint = (order) => [...JSON.stringify(order)].reduce((hash, letter) => (Math.imul(hash, 31) + letter.codePointAt(0)) | 0, 0);

/** `studio` has task, workId, opener, orderOf(task), and exporting(order), which is given null at the end. */
export function setUpExport(studio) {
  const shelf = `${location.pathname} ${studio.workId}`;
  const offers = JSON.parse(sessionStorage.getItem(shelf)) ?? {}; // they outlast a reload
  const formats = Object.fromEntries(Object.entries(offers).map(([task, { format }]) => [task, format]));
  let task = null; // the dialog's, which stays that of an export under way
  let running = null;

  function show(message = "", bad = false) {
    const offer = offers[task];
    const isOffered = !running && offer?.format === $("#format").value;
    $("#start-export").disabled = $("#format").disabled = Boolean(running);
    $("#cancel-export").hidden = $("#export-progress").hidden = !running;
    $("#open-export").textContent = running ? "Exporting…" : "Export…";
    $("#exported").hidden = !isOffered;
    if (!isOffered) return say($("#export-status"), message, bad);
    const { id, name, command, size, notices, order } = offer;
    Object.assign($("#download"), { href: `exports/${id}/result`, download: name, textContent: name });
    Object.assign($("#bundle"), { href: `exports/${id}/files`, download: `likewise-${id.slice(0, 6)}.zip` });
    $("#command").textContent = command;
    const isOld = order !== fingerprint(studio.orderOf(task));
    const done = isOld ? "This was made before your latest changes. Render again to have them." : `Done: ${size} pixels.`;
    say($("#export-status"), (message ? [message, "The link is to an earlier export."] : [done, ...notices]).map(sentence).join("\n"), bad || isOld);
  }

  async function run(format, signal) {
    if (studio.opener.isReading) show("Waiting for a file to be read…");
    const cancelled = new Promise((resolve) => (signal.onabort = resolve));
    const isRead = await Promise.race([studio.opener.settled(), cancelled]);
    signal.throwIfAborted();
    if (!isRead) throw new Error("A file could not be read, so nothing was exported.");
    const order = studio.orderOf(task);
    studio.exporting(order);
    for await (const message of messages("export", { order, format }, signal)) {
      if (message.kind === "exported") {
        offers[task] = { ...message, format, data: null, order: fingerprint(order) };
        sessionStorage.setItem(shelf, JSON.stringify(offers));
      } else if (message.kind === "progress") {
        $("#export-progress").value = message.fraction;
        show(describeStage(message.stage));
      } else {
        throw new Error(message.kind === "incomplete" ? "There is no result yet; see what the pictures ask for." : message.message);
      }
    }
  }

  $("#open-export").onclick = () => {
    if (!running) {
      ({ task } = studio);
      const choices = task === "animate" ? CLIPS : STILLS;
      const animation = task === "animate" && studio.orderOf(task).files.image.name.toLowerCase().match(/\.(gif|webp)$/)?.[1];
      $("#export-title").textContent = `Export from ${TASKS[task].label}`;
      $("#format").replaceChildren(...Object.entries(choices).map(([value, text]) => element("option", { value }, text)));
      $("#format").value = formats[task] ?? (animation || Object.keys(choices)[0]);
      show();
    }
    $("#export").showModal();
  };
  $("#format").onchange = () => {
    formats[task] = $("#format").value;
    show();
  };
  $("#cancel-export").onclick = ({ detail }) => detail < 2 && running?.abort(); // not the end of a double click
  $("#copy").onclick = () => navigator.clipboard.writeText($("#command").textContent);
  $("#start-export").onclick = async ({ detail }) => {
    if (detail > 1) return;
    running = new AbortController();
    show(describeStage("starting"));
    const failure = await run((formats[task] = $("#format").value), running.signal).catch((error) => error);
    running = null;
    studio.exporting(null);
    const isCancelled = failure?.name === "AbortError";
    show(isCancelled ? "Cancelled." : failure?.message, Boolean(failure) && !isCancelled);
    if (!$("#export").open) say($("#note"), failure?.message ?? `${offers[task].name} is ready under Export, in ${TASKS[task].label}.`, Boolean(failure));
  };
}
