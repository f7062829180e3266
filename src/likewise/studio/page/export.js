// The export dialog.

import { describeStage, element, say } from "./controls.js";
import { frames } from "./server.js";

const $ = (selector) => document.querySelector(selector);
const KINDS = { result: "the result", layer: "what you painted", example: "from the example" };

export function setUpExport(currentOrder) {
  let running = null;
  const busy = (on) => {
    $("#start-export").hidden = on;
    $("#cancel-export").hidden = $("#export-progress").hidden = !on;
  };

  $("#open-export").onclick = () => {
    $("#exported").hidden = true;
    say($("#export-status"), "");
    $("#export").showModal();
  };
  $("#cancel-export").onclick = $("#export").onclose = () => running?.abort();
  $("#copy").onclick = () => navigator.clipboard.writeText($("#command").textContent);
  $("#start-export").onclick = async () => {
    running = new AbortController();
    $("#exported").hidden = true;
    busy(true);
    try {
      for await (const frame of frames("export", { ...currentOrder(), format: $("#format").value }, running.signal)) {
        if (frame.kind === "error") throw new Error(frame.message);
        if (frame.kind === "exported") offer(frame);
        else {
          $("#export-progress").value = frame.fraction;
          say($("#export-status"), describeStage(frame.stage));
        }
      }
    } catch (error) {
      const cancelled = error.name === "AbortError";
      say($("#export-status"), cancelled ? "Cancelled." : error.message, !cancelled);
    } finally {
      busy(false);
    }
  };
}

function offer({ files, command, size, notices }) {
  const row = ({ id, name, kind }) =>
    element("li", {}, element("a", { href: `files/${id}`, download: name }, name), element("span", { className: "note" }, KINDS[kind]));
  $("#downloads").replaceChildren(...files.map(row));
  $("#command").textContent = command;
  $("#exported").hidden = false;
  say($("#export-status"), [`Done: ${size} pixels.`, ...notices].join("\n"));
}
