// The live view's keys.
import { $ } from "../dom.js";
import { playhead } from "./playhead.js";
import { addNote } from "./toolbar.js";

/** @type {Record<string, (event: KeyboardEvent) => unknown>} */
const KEYS = {
  " ": () => playhead.toggle(),
  arrowleft: () => playhead.step(-0.1),
  arrowright: () => playhead.step(0.1),
  "+": () => playhead.zoom(0.5),
  "=": () => playhead.zoom(0.5),
  "-": () => playhead.zoom(2),
  b: () => $("#blind").click(),
  n: () => $("#note input").focus(),
  m: (event) => playhead.live && !event.repeat && addNote("Mark"),
};

addEventListener("keydown", (event) => {
  const { key } = event;
  const target = /** @type {HTMLElement} */ (event.target);
  if (
    $("#page-watch").hidden ||
    $("dialog[open]") ||
    event.ctrlKey ||
    event.metaKey ||
    event.altKey
  )
    return;
  if (key === "Escape") return target.blur();
  const taken =
    target.matches("input:not([type]), select") ||
    (key === " " && target.matches("button, [type=checkbox]"));
  if (taken || !KEYS[key.toLowerCase()]) return;
  event.preventDefault();
  KEYS[key.toLowerCase()](event);
});
