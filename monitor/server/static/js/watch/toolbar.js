// Play, seek, speed, zoom and notes.
import { attempt, toast } from "../dialogs.js";
import { $, button, show } from "../dom.js";
import { clock } from "../words.js";
import { playhead } from "./playhead.js";

/** @type {Record<string, number>} */
const SPANS = { "20 s": 20, "2 min": 120, "10 min": 600, All: Infinity };
const seek = $("#seek");
// Made once: a button that is replaced while it is pressed gives no click.
show(
  $("#spans"),
  Object.entries(SPANS).map(([label, spanS]) =>
    button(label, label, () => playhead.showSpan(spanS)),
  ),
);

/** @param {Frame} frame */
function position({ t, end_s, lost }) {
  if (lost) return "No answer";
  return playhead.live && playhead.playing ? `Live ${clock(t)}` : `${clock(t)} of ${clock(end_s)}`;
}

/** @param {Frame} frame */
export function showToolbar(frame) {
  show($("#play"), playhead.playing ? "Pause" : playhead.live ? "Go live" : "Play");
  $("#play").classList.toggle("primary", !playhead.playing);
  seek.max = String(frame.end_s);
  if (!seek.matches(":active")) seek.value = String(playhead.t ?? frame.t);
  seek.ariaValueText = clock(frame.t);
  show($("#clock"), position(frame), frame.loading && " (reading…)");
  $("#speed").hidden = playhead.live;
  if (document.activeElement !== $("#speed")) $("#speed").value = String(playhead.speed);
  $("#note").hidden = !playhead.live;
  for (const each of $("#spans").children)
    each.ariaPressed = String(SPANS[each.textContent] === playhead.spanS);
}

/** @param {string} text */
export async function addNote(text) {
  const added = await attempt("POST", `markers?session=${playhead.session}`, {
    event: "note",
    text,
  });
  if (added) toast("Added to the timeline");
  playhead.onchange();
  return added;
}

$("#play").onclick = () => playhead.toggle();
seek.oninput = () => playhead.seek(seek.valueAsNumber);
$("#speed").onchange = () => playhead.change({ speed: Number($("#speed").value) });
$("#note").onsubmit = async (event) => {
  event.preventDefault();
  const input = $("#note input");
  if (!(await addNote(input.value))) return;
  input.value = "";
  input.blur();
};
